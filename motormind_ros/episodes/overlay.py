"""What perception measured, as lines and points on one camera's picture."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from motormind_ros.core.geometry import Array, Pose, from_rotvec
from motormind_ros.core.observations import Fix, Survey
from motormind_ros.perception.camera.frame import Intrinsics

COLOURS = {
    "target": "#35e08b",
    "receiver": "#4db8ff",
    "anchor": "#ffd23f",
    "box": "#ff5fd2",
    "seen": "#e8edf3",
    "planned": "#ffd23f",
    "travelled": "#35e08b",
    "tool": "#4db8ff",
    "struck": "#ff5fd2",
    "obstacle": "#ff4d40",
}

Point = tuple[float, float]
# From base-frame points (N, 3) to pixels (N, 2), which are NaN where one cannot be drawn.
Projection = Callable[[Array], Array]

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
EDGES = [(a, b) for a, b in itertools.combinations(range(8), 2) if a ^ b in (1, 2, 4)]
_NEAREST_M = 0.02
_WIDEST_RAY = 1.5  # further off the axis, a lens's polynomial folds points back into the picture


@dataclass(frozen=True)
class Mark:
    """An outline with a label at `at`, or with no lines a labelled point. Units are pixels."""

    kind: str
    label: str
    at: Point
    lines: tuple[tuple[Point, Point], ...] = ()


def projection(lens: Intrinsics, camera_in_base: Pose) -> Projection:
    """That of a camera at this pose."""

    def project(points: Array) -> Array:
        seen = camera_in_base.inverse().apply(points)
        depth = seen[:, 2:]
        shown = ((depth > _NEAREST_M) & (abs(seen[:, :2]) < _WIDEST_RAY * depth)).all(
            1, keepdims=True
        )
        pixels = lens.project(np.where(shown, seen, [0, 0, 1]))
        return np.where(shown, pixels, np.nan)

    return project


def segments(project: Projection, ends: Array) -> tuple[tuple[Point, Point], ...]:
    """Those of the lines (N, 2, 3) that can be drawn."""
    pixels = project(ends.reshape(-1, 3)).reshape(-1, 4).round(1) if len(ends) else np.zeros((0, 4))
    drawn = pixels[np.isfinite(pixels).all(axis=1)].tolist()
    return tuple(((left, top), (right, bottom)) for left, top, right, bottom in drawn)


def marks(survey: Survey, project: Projection) -> list[Mark]:
    """The survey's fixes and anchors."""

    def pixels(points: Array) -> list[Point]:
        found = project(points)
        return [(x, y) for x, y in found.round(1).tolist()] if np.isfinite(found).all() else []

    found = []
    for kind, fix in ("target", survey.target), ("receiver", survey.receiver):
        if fix and (box := pixels(corners(fix))):
            foot = min(x for x, _ in box), max(y for _, y in box)
            found.append(Mark(kind, fix.label, foot, tuple((box[a], box[b]) for a, b in EDGES)))
    for anchor in survey.anchors:
        found += [Mark("anchor", anchor.name, at) for at in pixels(anchor.pose.position[None])]
    return found


def corners(fix: Fix) -> Array:
    """The corners of an object's oriented box, (8, 3), in metres in the base frame."""
    return box_corners(Pose(fix.centre_m, from_rotvec([0, 0, fix.yaw_rad])), fix.size_m)


def box_corners(pose: Pose, size_m: Array) -> Array:
    """The corners (8, 3) of a box that is centred on a pose, in the order of `EDGES`."""
    return pose.apply(_CORNERS * size_m)


def paint(picture: Image.Image, some: Iterable[Mark]) -> None:
    """Outlines and points, without their labels."""
    draw = ImageDraw.Draw(picture)
    for mark in some:
        for line in mark.lines:
            draw.line(line, COLOURS[mark.kind])
        if not mark.lines:
            x, y = mark.at
            draw.ellipse((x - 3, y - 3, x + 3, y + 3), COLOURS[mark.kind], "black")
