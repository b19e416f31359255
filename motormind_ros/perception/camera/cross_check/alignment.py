"""Whether a levelled depth view agrees with another, or with the arm, on where things are.

Two cameras see different faces of an object, so their clouds cannot be laid on each other. But
neither may see through a surface that the other has measured. A view is out of place if no move
along the table within the rig's stated errors ends such conflicts, and a larger move does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.cross_check.depth_view import (
    ERROR_FACTOR,
    DepthView,
    in_workspace,
)

# For moves (M, 3) as x, y and yaw: how many points each confirms, and how many it contradicts.
Tally = Callable[[Array], tuple[NDArray[np.intp], NDArray[np.intp]]]

_MOST_POINTS = 250
_LEAST_POINTS = 25  # with fewer, there is no finding
_LEAST_CONFLICTS, _CONFLICT_SHARE = 12, 0.08  # stray depth gives fewer
_EXPLAINED = 1 / 3  # of the conflicts: the most that the larger move may leave
_SEARCH_M, _SEARCH_STEP_M = 0.15, 0.015
_SEARCH_YAWS_RAD = np.radians([-12, -6, 0, 6, 12])
_REFINED = 4  # of the coarse search's best moves
_ABOVE_TABLE_M = 0.008, 0.4
_VOXEL_M = 0.008
_SHAPE_M = 0.010  # by which a real link may differ from the URDF's visual shape
_OCCLUDER_M = 0.08  # a surface that is farther in front of the arm is something else
_FACING = 0.5  # the cosine beyond which a link's surface is too oblique to measure
_RING_STEP_M, _AROUND = 0.012, 20
_ARM_FOUND = 0.7  # the share of its visible points that must match, where it is said to be
_ARM_POINTS = 70  # and their number: a tin or a bottle can pass for a smaller piece of it


@dataclass(frozen=True)
class Alignment:
    """`offset_m` is how far apart the two are, if that is more than the rig admits, or else 0."""

    offset_m: float
    conflict_share: float  # of the points, with neither moved


def surface_points(view: DepthView, rig: Rig) -> Array:
    """An even sample of what stands on the table, in the base frame."""
    points = view.points(2)
    above = points[:, 2] - rig.table.z_at(points)
    low, high = _ABOVE_TABLE_M
    points = points[(above > low) & (above < high)]
    points = points[in_workspace(rig, points)]
    voxels = np.floor(points / _VOXEL_M).astype(np.int64) @ [1 << 40, 1 << 20, 1]
    return _thinned(points[np.unique(voxels, return_index=True)[1]])


def between_views(
    one: DepthView, of_one: Array, other: DepthView, of_other: Array
) -> Alignment | None:
    """From each view and its `surface_points`. None if they share too little."""
    if len(of_one) + len(of_other) < _LEAST_POINTS:
        return None
    middle = np.concatenate([of_one, of_other]).mean(axis=0)

    def tally(moves: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        there = other.compare(_moved(of_one, moves, middle))
        back = one.compare(_moved(of_other, moves, middle, backwards=True))
        beyond, noise = (np.concatenate(each, axis=1) for each in zip(there, back, strict=True))
        return (np.abs(beyond) <= noise).sum(axis=1), (beyond > noise).sum(axis=1)

    allowed_m = one.level_error_m(middle) + other.level_error_m(middle)
    turn_deg = one.camera.angle_error_deg + other.camera.angle_error_deg
    return _aligned(tally, allowed_m, math.radians(turn_deg), 0.0)


def with_arm(view: DepthView, rig: Rig, arm: ArmState) -> Alignment | None:
    """None unless the view shows enough of the links and the fingers."""
    points = _facing_surface(_capsules(rig, arm), view)
    if len(points) < _LEAST_POINTS:
        return None
    middle = points.mean(axis=0)

    def tally(moves: Array) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        beyond, noise = view.compare(_moved(points, moves, middle))
        near = np.abs(beyond) <= noise + _SHAPE_M
        return near.sum(axis=1), (~near & (beyond > -_OCCLUDER_M)).sum(axis=1)

    turn_rad = math.radians(view.camera.angle_error_deg)
    found = max(_ARM_FOUND * float(np.sum(tally(np.zeros((1, 3))))), _ARM_POINTS)
    return _aligned(tally, ERROR_FACTOR * view.level_error_m(middle), turn_rad, found)


def _aligned(tally: Tally, allowed_m: float, turn_rad: float, found: float) -> Alignment | None:
    """`found` is how many points must match after the larger move."""
    (matches,), (conflicts,) = tally(np.zeros((1, 3)))
    if matches + conflicts < _LEAST_POINTS:
        return None
    agreed = Alignment(0.0, float(conflicts / (matches + conflicts)))
    few = max(_LEAST_CONFLICTS, _CONFLICT_SHARE * (matches + conflicts))
    if conflicts < few:
        return agreed
    moves = _grid(allowed_m, allowed_m / 4 or 1.0, np.array([-turn_rad, 0, turn_rad]))
    moves = moves[np.hypot(*moves[:, :2].T) <= allowed_m * 1.001]
    near_matches, near_conflicts = tally(moves)
    if near_conflicts.min() < few:
        return agreed
    move, far_matches, far_conflicts = _best(tally)
    explained = far_conflicts <= _EXPLAINED * near_conflicts.min()
    if explained and far_matches > max(near_matches.max(), found):
        return Alignment(max(length(move[:2]), allowed_m), agreed.conflict_share)
    return None  # glass, a moving object or a cable: it says nothing of the camera


def _best(tally: Tally) -> tuple[Array, int, int]:
    moves, step_m = _grid(_SEARCH_M, _SEARCH_STEP_M, _SEARCH_YAWS_RAD), _SEARCH_STEP_M
    turn_rad = float(np.diff(_SEARCH_YAWS_RAD)[0])
    for _ in range(3):
        matches, conflicts = tally(moves)
        best = np.argsort(conflicts - matches, kind="stable")[:_REFINED]
        found = moves[best[0]], int(matches[best[0]]), int(conflicts[best[0]])
        step_m, turn_rad = step_m / 2, turn_rad / 2
        around = _grid(step_m, step_m, np.array([-turn_rad, 0, turn_rad]))
        moves = (moves[best, None] + around).reshape(-1, 3)
    return found


def _grid(reach_m: float, step_m: float, yaws_rad: Array) -> Array:
    steps = round(reach_m / step_m)
    shifts = step_m * np.arange(-steps, steps + 1)
    return np.stack(np.meshgrid(shifts, shifts, yaws_rad), axis=-1).reshape(-1, 3)


def _moved(points: Array, moves: Array, about: Array, backwards: bool = False) -> Array:
    """The points (N, 3) after each move (M, 3), or its inverse, as (M, N, 3)."""
    flat, centre = points[:, 0] + 1j * points[:, 1], complex(*about[:2])
    shift, turn = moves[:, :1] + 1j * moves[:, 1:2], np.exp(1j * moves[:, 2:])
    flat = (flat - centre - shift) / turn if backwards else (flat - centre) * turn + shift
    flat += centre
    return np.stack([flat.real, flat.imag, np.broadcast_to(points[:, 2], flat.shape)], axis=-1)


def _thinned(points: Array) -> Array:
    return points[np.random.default_rng(0).permutation(len(points))[:_MOST_POINTS]]


def _capsules(rig: Rig, arm: ArmState) -> list[tuple[Array, Array, float]]:
    """The ends and the radius of each link's visual shapes, and of the fingers' pads."""
    model, gripper = rig.arm.model, rig.gripper
    capsules = [(each.start_m, each.end_m, each.radius_m) for each in model.base.visual]
    for joint, pose in zip(model.joints, model.link_poses(arm.joints_rad), strict=True):
        for each in joint.link.visual:
            capsules.append((pose.apply(each.start_m), pose.apply(each.end_m), each.radius_m))
    aside_m, tip_m = (arm.opening_m + gripper.finger_thickness_m) / 2, gripper.tip_beyond_tcp_m
    for y in (-aside_m, aside_m):
        start, end = arm.pose.apply([[0, y, tip_m - gripper.pad_length_m], [0, y, tip_m]])
        capsules.append((start, end, gripper.finger_thickness_m / 2))
    return capsules


def _facing_surface(capsules: list[tuple[Array, Array, float]], view: DepthView) -> Array:
    """Points on the capsules' sides that are in view, and that no other capsule is close before."""
    angles = np.linspace(0, math.tau, _AROUND, endpoint=False)[:, None]
    sides = []
    for start, end, radius_m in capsules:
        if (rings := int(length(end - start) / _RING_STEP_M)) == 0:
            continue
        _, first, second = np.linalg.svd((end - start)[None])[2]
        normals = np.cos(angles) * first + np.sin(angles) * second
        points = np.linspace(start, end, rings + 2)[1:-1, None] + radius_m * normals
        facing = np.einsum("rak,ak->ra", _towards(view, points), normals) > _FACING
        sides.append(points[facing])
    points = np.concatenate(sides)
    points = _thinned(points[np.isfinite(view.compare(points)[0])])
    ahead_m = np.linspace(_SHAPE_M, _OCCLUDER_M, 5)[:, None, None]
    rays, hidden = points + ahead_m * _towards(view, points), np.zeros(len(points), dtype=bool)
    for start, end, radius_m in capsules:
        along = end - start
        share = np.clip((rays - start) @ along / max(float(along @ along), 1e-9), 0, 1)
        away = rays - start - share[..., None] * along
        hidden |= (np.linalg.norm(away, axis=-1) < radius_m).any(axis=0)
    return np.asarray(points[~hidden])


def _towards(view: DepthView, points: Array) -> Array:
    rays = view.pose.position - points
    return np.asarray(rays / np.linalg.norm(rays, axis=-1, keepdims=True))
