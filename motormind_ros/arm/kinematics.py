"""The xArm6's chain and its gripper's linkage, with the figures of xarm_ros2's description."""

import math

from numpy.typing import ArrayLike

from motormind_ros.arm.serial import frames_along
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.joint_limits import XARM6_RAD

# Each joint: translate, roll about x, then turn about the local z.
JOINT_ORIGINS = (
    ((0.0, 0.0, 0.267), 0.0),
    ((0.0, 0.0, 0.0), -math.pi / 2),
    ((0.0535, -0.2845, 0.0), 0.0),
    ((0.0775, 0.3425, 0.0), -math.pi / 2),
    ((0.0, 0.0, 0.0), math.pi / 2),
    ((0.076, 0.097, 0.0), -math.pi / 2),
)
JOINT_LIMITS_RAD = XARM6_RAD
_FIXED = [Pose(vector(*xyz), from_rotvec([roll, 0, 0])) for xyz, roll in JOINT_ORIGINS]

DRIVE_CLOSED_RAD = 0.85  # the drive joint; 0 is open
_KNUCKLE_M = math.hypot(0.035465, 0.042039)
_KNUCKLE_RAD = math.atan2(0.042039, 0.035465)
_PAD_FROM_KNUCKLE_BASE_M = 0.035 - 0.026015


def link_poses(joints_rad: ArrayLike) -> list[Pose]:
    """The frames of links 1 to 6 in the base frame. The last is the flange."""
    return frames_along(_FIXED, joints_rad)


def opening_of(drive_rad: float) -> float:
    """The gap between the pads, in metres: 88.9 mm open and 1.6 mm closed."""
    return 2 * (_PAD_FROM_KNUCKLE_BASE_M + _KNUCKLE_M * math.cos(_KNUCKLE_RAD + drive_rad))


def drive_for(opening_m: float) -> float:
    """The drive angle nearest to a gap."""
    cosine = (opening_m / 2 - _PAD_FROM_KNUCKLE_BASE_M) / _KNUCKLE_M
    return min(max(math.acos(min(cosine, 1.0)) - _KNUCKLE_RAD, 0.0), DRIVE_CLOSED_RAD)
