"""A camera's live picture, with the latest fixes and anchors on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cv_bridge import CvBridge
from PIL import Image, ImageDraw, ImageFont
from sensor_msgs import msg as sensor_msgs

from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import Survey
from motormind_ros.episodes.overlay import COLOURS, Mark, marks, paint, projection
from motormind_ros.nodes.display.fixes import header_of
from motormind_ros.nodes.display.markers import with_error
from motormind_ros.perception.camera.frame import Frame

_LINES_IN_A_PICTURE = 36
_GAP_PX = 6


def annotated(
    frame: Frame, frame_id: str, camera: Pose | None, survey: Survey | None
) -> sensor_msgs.Image:
    """`camera` is its pose in the base frame, if that is known."""
    picture = Image.fromarray(frame.rgb)
    if survey and camera:
        target, receiver = (
            fix and replace(fix, label=with_error(fix)) for fix in (survey.target, survey.receiver)
        )
        found = marks(
            replace(survey, target=target, receiver=receiver), projection(frame.intrinsics, camera)
        )
        paint(picture, found)
        _label(picture, found)
    return CvBridge().cv2_to_imgmsg(np.asarray(picture), "rgb8", header_of(frame, frame_id))


def _label(picture: Image.Image, found: Sequence[Mark]) -> None:
    """Each name goes down from its mark until it covers no other."""
    line_px = max(picture.height // _LINES_IN_A_PICTURE, 9)
    font, draw = ImageFont.load_default(line_px), ImageDraw.Draw(picture)
    taken: list[tuple[float, float, float]] = []
    for mark in found:
        text = " ".join(mark.label.split())
        x, y = mark.at
        if not (mark.lines or (0 <= x < picture.width and 0 <= y < picture.height)):
            continue
        x, y = (x, y + 2) if mark.lines else (x + _GAP_PX, y - line_px / 2)
        width = font.getlength(text)
        x = max(min(x, picture.width - width), 0)
        y = max(min(y, picture.height - line_px - 2), 0)
        while any(
            x < right and left < x + width and abs(y - top) < line_px for left, right, top in taken
        ):
            y += line_px / 2
        taken.append((x, x + width, y))
        draw.text((x, y), text, COLOURS[mark.kind], font, stroke_width=2, stroke_fill="black")
