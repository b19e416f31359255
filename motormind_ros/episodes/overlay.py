"""What perception measured, as lines and points on one camera's picture."""

import itertools
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, Pose, from_rotvec
from motormind_ros.core.scene import Fix, Survey
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.frames import resized

COLOURS = {
    "target": "#35e08b",
    "receiver": "#4db8ff",
    "anchor": "#ffd23f",
    "box": "#ff5fd2",
    "seen": "#e8edf3",
}

Point = tuple[float, float]

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_EDGES = [(a, b) for a, b in itertools.combinations(range(8), 2) if a ^ b in (1, 2, 4)]
_NEAREST_M = 0.02
_WIDEST_RAY = 1.5  # further off the axis, a lens's polynomial folds points back into the picture


@dataclass(frozen=True)
class Mark:
    """An outline with a label at `at`, or with no lines a labelled point. Units are pixels."""

    kind: str
    label: str
    at: Point
    lines: tuple[tuple[Point, Point], ...] = ()


def marks(
    episode: Episode, survey: Survey, camera: str, tcp: Pose, size: tuple[int, int]
) -> list[Mark]:
    """The survey's fixes and anchors on a picture of this size, taken with the TCP at `tcp`."""
    rig, lens = episode.rig, episode.lenses.get(camera)
    if rig is None or camera not in rig.cameras or lens is None or not lens.width * lens.height:
        return []
    project = resized(lens, *size).project
    base_to_camera = rig.camera_in_base(camera, tcp).inverse()

    def pixels(points: Array) -> list[Point]:
        seen = base_to_camera.apply(points)
        depth = seen[:, 2:]
        if not (np.all(depth > _NEAREST_M) and np.all(abs(seen[:, :2]) < _WIDEST_RAY * depth)):
            return []
        return [(round(x, 1), round(y, 1)) for x, y in project(seen).tolist()]

    found = []
    for kind, fix in ("target", survey.target), ("receiver", survey.receiver):
        if fix and (corners := pixels(_corners(fix))):
            foot = min(x for x, _ in corners), max(y for _, y in corners)
            found.append(
                Mark(kind, fix.label, foot, tuple((corners[a], corners[b]) for a, b in _EDGES))
            )
    for anchor in survey.anchors:
        found += [Mark("anchor", anchor.name, at) for at in pixels(anchor.pose.position[None])]
    return found


def _corners(fix: Fix) -> Array:
    return Pose(fix.centre_m, from_rotvec([0, 0, fix.yaw_rad])).apply(_CORNERS * fix.size_m)
