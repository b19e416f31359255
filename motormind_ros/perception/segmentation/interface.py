"""The `Segmenter` seam: which pixels of a frame are the object that a box or a point means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import Array
from motormind_ros.core.values import Ids
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.scene.robot_geometry import RobotGeometry

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class BoxPrompt:
    """A box around the object's visible part, in the frame's pixels."""

    box: Array  # left, top, right, bottom
    sigma_px: Array  # the standard deviation of each of those edges
    neighbours: tuple[Array, ...] = ()  # the boxes of other objects that reach into it, if known


@dataclass(frozen=True, eq=False)
class PointPrompt:
    """A pixel on the object."""

    pixel: Array  # column, row


Prompt = BoxPrompt | PointPrompt


@dataclass(frozen=True, eq=False)
class SegmentRequest:
    """Every prompt about one frame, so that work on the whole image is done once."""

    ids: Ids
    posed: PosedFrame
    robot: RobotGeometry  # the robot when the frame was taken
    prompts: tuple[Prompt, ...]


class Segmenter(Protocol):
    """Gives masks only. Deprojecting them and judging their quality is the same for all."""

    async def segment(self, request: SegmentRequest) -> Sequence[Mask | None]:
        """For each prompt a mask (height, width) of the frame, or None if it finds no object.

        It is awaited on the thread that also detects changes, so it must compute elsewhere.
        For a heavy network, `SamSegmenter(settings, load)` runs any `sam_worker.Network` in a
        process. Raise `MotorMindError` for a failed request, and `UsageError` from the
        constructor for a wrong setting. If it can take many seconds, add its deadlines to
        `segmenter_start_s` and `segmenter_wait_s` in `core/settings/perception.py`.
        """
        ...


async def masks_from(segmenter: Segmenter, request: SegmentRequest) -> Sequence[Mask | None]:
    """Raises `MotorMindError` for masks that would be read as other pixels than were meant."""
    masks, shape = await segmenter.segment(request), request.posed.frame.rgb.shape[:2]
    gave = f"{type(segmenter).__name__} gave"
    if len(masks) != len(request.prompts):
        message = f"{gave} {len(masks)} masks for {len(request.prompts)} prompts"
        raise MotorMindError(Code.SEGMENTER_FAILED, message)
    for mask in (np.asarray(each) for each in masks if each is not None):
        if mask.shape != shape or mask.dtype != bool:
            message = f"{gave} a mask of {mask.dtype} {mask.shape}, but must give bool {shape}"
            raise MotorMindError(Code.SEGMENTER_FAILED, message)
    return masks
