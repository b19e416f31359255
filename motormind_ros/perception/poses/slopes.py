"""Setting a payload down on a sloping top that holds it, as a rack does by its ledge.

The payload is tilted to the slope, and let go at its foot, so that it has no room to gain speed.
A slender one would topple from its base, so it is laid down with its top uphill.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.geometry import Array, Pose, from_rotvec, from_rpy, length, vector
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.point_cloud import bounds
from motormind_ros.perception.localization.solid import Solid, wrapped
from motormind_ros.perception.poses.release import Placement
from motormind_ros.perception.scene.robot_geometry import Load, in_base, tilted, yaw_of

_GENTLEST_RAD = math.radians(20)  # anything gentler counts as level
_TRIES = 400  # of the search for a plane
_FLAT_M = 0.004  # the thickness of a surface's points, to each side
_LEAST_SHARE, _LEAST_SIDE_M = 0.25, 0.08  # of the receiver's points, and of the slope
_FROM_EDGE_M = 0.012
_STEP_M = 0.035  # between spots along the foot
_TIPPING = 0.7  # of the slope at which it would just topple


@dataclass(frozen=True, eq=False)
class Slope:
    """`frame` is in the middle of its lower edge, with x uphill and z out of the surface."""

    frame: Pose
    width_m: float

    @property
    def pitch_rad(self) -> float:
        return math.acos(self.frame.rotation[2, 2])


def slope_of(receiver: Solid, steepest_rad: float) -> Slope | None:
    """Its largest flat face that slopes, but no more than so, if that is much of it."""
    if steepest_rad <= _GENTLEST_RAD or receiver.surface is None:
        return None
    points = receiver.points()[0]
    if (plane := _sloping_plane(points, steepest_rad)) is None:
        return None
    x, y, z = plane.inverse().apply(points).T
    (foot, right), (head, left) = bounds(np.column_stack([x, y])[np.abs(z) < _FLAT_M])
    if min(head - foot, left - right) < _LEAST_SIDE_M:
        return None
    return Slope(plane @ Pose(vector(foot, (left + right) / 2, _FLAT_M)), left - right)


def _sloping_plane(points: Array, steepest_rad: float) -> Pose | None:
    """By RANSAC, with x uphill and z upwards."""
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, _TRIES))]
    normals = np.cross(b - a, c - a)
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    pitches = np.arccos(np.minimum(np.abs(normals[:, 2]), 1))
    within = np.abs(points @ normals.T - (a * normals).sum(axis=1)) < _FLAT_M
    counts = within.sum(axis=0) * ((pitches > _GENTLEST_RAD) & (pitches < steepest_rad))
    if counts.max() < _LEAST_SHARE * len(points):
        return None
    own = points[within[:, counts.argmax()]]
    normal = np.linalg.eigh(np.cov(own.T))[1][:, 0]
    x, y, z = normal * np.sign(normal[2])
    if not _GENTLEST_RAD < math.acos(z) < steepest_rad:
        return None
    return Pose(own.mean(axis=0), from_rpy(0.0, -math.acos(z), math.atan2(-y, -x)))


def placements_on(
    slope: Slope, load: Load, tcp: Pose, opening_m: float, drop_m: float
) -> Iterator[Placement]:
    """From the middle of its foot outwards, with the jaws closing along it, and then across it."""
    own, axes = load.solid, slope.frame.rotation
    topples = _topples(own, slope.pitch_rad)
    tip = from_rotvec((math.pi / 2 * topples - slope.pitch_rad) * axes[:, 1])
    rested = tilted(tcp.position[:2], 0.0, yaw_of(tcp), load.tilt)
    uphill = math.atan2(axes[1, 0], axes[0, 0])
    square = yaw_of(tcp) if own.round else in_base(own, tcp).yaw
    turns = [wrapped(uphill - square + each * math.pi / 2) for each in range(4)]
    payload = load.payload
    options = []
    for turn in turns:
        rotation = tip @ from_rpy(0.0, 0.0, turn) @ rested.rotation
        box = Pose(rotation=axes.T @ rotation) @ payload.pose_in_tcp
        half_m = np.abs(box.rotation) @ payload.size_m / 2
        room_m = max(slope.width_m / 2 - half_m[1] - _FROM_EDGE_M, 0.0)
        steps = int(room_m / _STEP_M)
        for aside_m in np.arange(-steps, steps + 1) * _STEP_M:
            centre = vector(half_m[0] + _FROM_EDGE_M, aside_m, half_m[2] + drop_m)
            pose = Pose(slope.frame.apply(centre - box.position), rotation)
            across = abs(rotation[:, 1] @ axes[:, 1]) < math.sqrt(0.5)
            cost = abs(aside_m) + slope.width_m * across + _STEP_M * abs(turn)
            options.append((cost, Placement(pose, opening_m, drop_m)))
    return (each for _, each in sorted(options, key=lambda option: option[0]))


def leaned(
    upright: Iterable[Placement], load: Load, settings: PerceptionSettings
) -> Iterator[Placement]:
    """Those on a level top, with the tool leaning outwards, which takes the forearm off furniture.

    There are none unless the settings let a payload be tilted, and it rights itself from that.
    """
    if settings.max_slope_rad <= _GENTLEST_RAD or _topples(load.solid, _GENTLEST_RAD):
        return
    for each in upright:
        own = in_base(load.solid, each.pose)
        outwards, pivot = own.xy / length(own.xy), np.append(own.xy, own.bottom)
        turn = from_rotvec(_GENTLEST_RAD * vector(-outwards[1], outwards[0]))
        rise_m = own.radius_towards(outwards) * math.sin(_GENTLEST_RAD)
        position = pivot + turn @ (each.pose.position - pivot) + vector(z=rise_m)
        if (fall_m := each.fall_m + rise_m) <= settings.max_fall_m:
            yield replace(each, pose=Pose(position, turn @ each.pose.rotation), fall_m=fall_m)


def _topples(payload: Solid, pitch_rad: float) -> bool:
    """Whether it may fall over from its base, when it is tilted so far."""
    return math.tan(pitch_rad) > _TIPPING * payload.width / payload.height
