"""The openings that the gripper can take, and an object's pose in it once it has closed."""

import math
from dataclasses import replace

import numpy as np

from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig
from motormind_ros.perception.localization.point_cloud import bounds
from motormind_ros.perception.localization.solid import Solid, wrapped
from motormind_ros.perception.scene.robot_geometry import in_tool

LEAST_PLAY_M = 0.008  # between the object and both open fingers together
RIM_INSET_M = 0.005  # from a rim's outer edge to the middle of the jaws
_RIM_BAND_M = 0.008
_FLAT = 0.25  # of height over width, with what noisy depth adds to a plate's
# Of a plate's width. Let go on its edge, it falls back past the fingers to lie the right way up.
_DANGLING, _FALLS_BACK = 0.95, 0.3
_SQUARED_RAD = math.radians(30)  # closing jaws turn a side that is this near to them flat


def settable(rig: Rig, opening_m: float) -> float:
    """The least gap that the jaws can be set to and that is no narrower, or else their widest."""
    if step := rig.gripper.opening_step_m:
        opening_m = math.ceil(opening_m / step - 1e-6) * step
    return min(opening_m, rig.gripper.max_opening_m)


def as_held(solid: Solid, tcp: Pose, gap_m: float, rig: Rig) -> Solid:
    """An object in the tool's level frame, once the closing jaws have centred and squared it."""
    held = in_tool(solid, tcp)
    if is_rim_grip(solid, gap_m):
        if rig.gripper.dangles_plates and is_flat_dish(solid):
            rest = np.array([0.0, -math.copysign(_FALLS_BACK * solid.width, held.xy[1])])
            return replace(held, xy=rest, bottom=-_DANGLING * solid.width)
        points, inwards = _between_pads(held, rig), math.copysign(1, held.xy[1])
        rim = points[points[:, 2] > points[:, 2].max() - _RIM_BAND_M, 1] * inwards
        return held.at(held.xy - [0, inwards * (np.percentile(rim, 2) + RIM_INSET_M)])
    askew = wrapped(held.yaw, math.pi / 2)
    if not held.round and abs(askew) < _SQUARED_RAD:
        held = replace(held, yaw=held.yaw - askew)
    low, high = bounds(_between_pads(held, rig)[:, 1])
    whole = high - low > 1.6 * held.radius_towards(np.array([0.0, 1.0]))
    return held.at([held.xy[0], 0.0 if whole else held.xy[1] - (low + high) / 2])


def gripped_width_m(held: Solid, rig: Rig) -> float:
    """The width between the pads of an object that is given in the tool's level frame."""
    return float(np.ptp(bounds(_between_pads(held, rig)[:, 1])))


def _between_pads(held: Solid, rig: Rig) -> Array:
    points, gripper = np.vstack(held.points()), rig.gripper
    level = points[:, 2] > -gripper.tip_beyond_tcp_m
    between = level & (np.abs(points[:, 0]) < gripper.finger_width_m / 2)
    return points[between] if between.sum() > 3 else points


def is_flat_dish(solid: Solid) -> bool:
    """Whether it is a container far wider than it is tall, such as a plate."""
    return bool(solid.hollow) and solid.height < _FLAT * solid.width


def is_rim_grip(solid: Solid, gap_m: float) -> bool:
    """Whether jaws that stopped this far apart hold a container's wall."""
    return bool(solid.hollow) and gap_m < solid.width / 2
