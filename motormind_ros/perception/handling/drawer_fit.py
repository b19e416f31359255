"""Measures a drawer from stereo depth: its axis, its handle, and how far it stands out.

Each view is fitted by itself. Its calibration error then cancels in every distance within the
drawer, and is averaged with the other views' in the drawer's position.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, Pose, from_rpy, length, vector
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.faces import upright_face
from motormind_ros.perception.localization.fusion import SIGMAS_95
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, bounds, clusters, top_of
from motormind_ros.perception.scene.robot_geometry import RobotGeometry

_CLOUD_PIXELS = 310_000
_AROUND_M, _ABOVE_M = 0.13, 0.03  # how far from the handle its face is looked for
_LEAST_FACE_M = 0.1
_STANDS_OUT_M = (0.012, 0.07)  # a handle, from its face
_BAR_M = 0.015  # behind a handle's front, which leaves out its posts
_SKIN_M = 0.004  # the thickness of a surface's points, to each side
_FIT_ERROR_M = 0.001  # a sigma that no number of views removes
_SAME_AXIS_RAD = math.radians(10)
_LAYER_M = 0.005  # of height, in the profile of the furniture's front
_FLUSH_M = 0.003  # one view cannot tell a lower step from the waviness of its depth
_HOLE_M = 0.03  # a narrower gap in a surface is a hole in its depth
_DEEPEST_M = 0.8

Clouds = Sequence[tuple[PosedFrame, Array]]


@dataclass(frozen=True, eq=False)
class Drawer:
    """`frame` is on its front behind the handle's middle, with x outwards and z up. Sizes in m."""

    frame: Pose
    reach_m: float  # from the front to the outside of the handle
    gap_m: float  # from the front to the inside of the handle; 0 if no view shows one
    handle_m: float  # its length
    width_m: float
    error_m: float  # of the frame's position along x; meant to cover the truth 19 times in 20


def clouds_of(frame_set: FrameSet, robot: RobotGeometry) -> Clouds:
    """Each view that has depth, with its base-frame points that are neither table nor robot."""
    clouds = [
        (each, each.cloud(_CLOUD_PIXELS)) for each in frame_set.posed_frames if each.has_depth
    ]
    return [(posed, points[robot.is_foreground(posed, points)]) for posed, points in clouds]


def fit_drawer(near: Array, clouds: Clouds) -> Drawer:
    """The drawer whose handle is nearest to a base-frame point. Raises `NoAnchor`."""
    fits = [fit for posed, points in clouds if (fit := _in_one_view(near, posed, points))]
    if not fits:
        raise NoAnchor("depth shows no handle that stands out from an upright front there")
    best = min(fits, key=lambda each: each.error_m)
    fits = [e for e in fits if length(best.frame.offset_to(e.frame)[1]) < _SAME_AXIS_RAD]
    weights = np.array([each.error_m**-2 for each in fits])
    position = np.average([each.frame.position for each in fits], axis=0, weights=weights)
    x, y, _ = np.average([each.frame.rotation[:, 0] for each in fits], axis=0, weights=weights)
    return Drawer(
        Pose(position, from_rpy(0.0, 0.0, math.atan2(y, x))),
        float(np.median([each.reach_m for each in fits])),
        max(each.gap_m for each in fits),  # depth smears a gap shut, and never open
        float(np.median([each.handle_m for each in fits])),
        max(each.width_m for each in fits),
        math.hypot(weights.sum() ** -0.5, SIGMAS_95 * _FIT_ERROR_M),
    )


def _in_one_view(near: Array, posed: PosedFrame, points: Array) -> Drawer | None:
    offsets = points - near
    level = (np.linalg.norm(offsets[:, :2], axis=1) < _AROUND_M) & (
        np.abs(offsets[:, 2]) < _ABOVE_M
    )
    points = points[level]
    face = upright_face(points, posed.pose.position)
    if face is None or face.width_m < _LEAST_FACE_M:
        return None
    yaw = math.atan2(face.normal[1], face.normal[0])
    plane = Pose(face.points.mean(axis=0), from_rpy(0.0, 0.0, yaw))
    local, seed = plane.inverse().apply(points), plane.inverse().apply(near)
    proud = local[(local[:, 0] > _STANDS_OUT_M[0]) & (local[:, 0] < _STANDS_OUT_M[1])]
    parts = [proud[each] for each in clusters(proud, 0.008)] if len(proud) else []
    if not parts:
        return None
    handle = min(parts, key=lambda each: length(each.mean(axis=0) - seed))
    reach_m = float(np.percentile(handle[:, 0], 95))
    bar = handle[handle[:, 0] > reach_m - _BAR_M]
    (_, left, low), (_, right, _) = bounds(bar)
    middle, top = (left + right) / 2, top_of(bar)
    inside_m = float(
        np.percentile(handle[np.abs(handle[:, 1] - middle) <= (right - left) / 4, 0], 3)
    )
    gap_m = inside_m if inside_m > _STANDS_OUT_M[0] + _SKIN_M else 0.0
    # From above, a bar shows only its top. It is taken to be as tall as it is thick.
    z = top - max(top - low, min(reach_m - inside_m, _BAR_M)) / 2
    frame = plane @ Pose(vector(0.0, middle, z))
    error_m = SIGMAS_95 * posed.calibration_sigma(frame.position)
    return Drawer(frame, reach_m, gap_m, right - left, face.width_m, error_m)


def standing_out_m(drawer: Drawer, clouds: Clouds, within_m: tuple[float, float]) -> float | None:
    """How far its front stands out of the furniture's; None if no view shows it.

    The front is looked for `within_m` of where `drawer` has it, along its x.
    """
    steps = [_step(_strip(drawer, points), within_m) for _, points in clouds]
    found = [each for each in steps if each]
    if not found:
        return None
    # A view that shows nothing of the furniture's front has no step in it either.
    stepped = [(step_m, layers) for step_m, layers, _ in found if layers]
    if sum(layers for _, layers in stepped) < max(0.1 * sum(each[2] for each in found), 1):
        return 0.0
    return float(np.average([e[0] for e in stepped], weights=[e[1] for e in stepped]))


def _strip(drawer: Drawer, points: Array) -> Array:
    """The points in line with the drawer, in its frame."""
    local = drawer.frame.inverse().apply(points)
    return local[np.abs(local[:, 1]) < 0.4 * drawer.width_m]


def _step(local: Array, within_m: tuple[float, float]) -> tuple[float, int, int] | None:
    """In one view: the step back to the furniture, the layers that show it, and all the layers."""
    level = local[(np.abs(local[:, 2]) < _ABOVE_M) & (np.abs(local[:, 2]) > _BAR_M * 0.7), 0]
    edges = np.arange(within_m[0] - _HOLE_M, within_m[1] + _HOLE_M, _SKIN_M)
    counts = np.convolve(np.histogram(level, edges)[0], [1, 1], "valid")
    if counts.max() < 4 * LEAST_POINTS:
        return None
    outermost = edges[np.flatnonzero(counts > counts.max() / 3)[-1] + 1]
    front = float(np.median(level[np.abs(level - outermost) < 2 * _SKIN_M]))
    behind = local[(local[:, 0] < front + 1.5 * _SKIN_M) & (local[:, 0] > front - _DEEPEST_M)]
    layers, depths = np.floor(behind[:, 2] / _LAYER_M), []
    for layer in np.unique(layers):
        if len(x := np.sort(behind[layers == layer, 0])) >= 3 * LEAST_POINTS:
            depths.append(front - np.median(x[x > x[-LEAST_POINTS] - 1.5 * _SKIN_M]))
    back = [each for each in depths if each > _FLUSH_M]
    return float(np.median(back or [0.0])), len(back), len(depths)


def furniture_m(drawer: Drawer, clouds: Clouds, out_m: float) -> tuple[float, float]:
    """How deep the furniture is seen to be, and how far it rises above the handle."""
    above = np.vstack([_strip(drawer, points) for _, points in clouds])
    above = above[(above[:, 2] > 0) & (above[:, 0] < -out_m) & (above[:, 0] > -out_m - _DEEPEST_M)]
    depths = np.sort(-above[:, 0] - out_m)
    ends = np.flatnonzero(np.diff(np.append(depths, math.inf)) > _HOLE_M)
    if not len(ends) or ends[0] < LEAST_POINTS:
        return 0.0, 0.0
    own = -above[:, 0] - out_m <= depths[ends[0]]
    return float(depths[ends[0] - LEAST_POINTS]), top_of(above[own])


def overfull_m(drawer: Drawer, clouds: Clouds, out_m: float) -> float:
    """How far something in the part that stands out rises above its front; 0 if nothing does."""
    rises = [0.0]
    for _, points in clouds:
        local = drawer.frame.inverse().apply(points)
        x, y, z = local[np.abs(local[:, 1]) < drawer.width_m / 2].T
        front, columns = np.abs(x) < 1.5 * _SKIN_M, np.floor(y / _BAR_M)
        # Column by column, since what leans on the front hides only a part of its edge.
        tops = [z[front & (columns == each)].max() for each in np.unique(columns[front])]
        if len(tops) < drawer.width_m / _BAR_M / 2:
            continue
        over = z[(x < 0) & (x > _BAR_M - out_m)] - np.median(tops)
        over = np.sort(over[over > _FLUSH_M])
        if len(over) > 4 * LEAST_POINTS and over[0] < _HOLE_M:  # or it is a shelf above
            rises.append(float(over[-LEAST_POINTS]))
    return max(rises)
