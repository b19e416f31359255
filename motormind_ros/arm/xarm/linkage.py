"""The xArm Gripper's linkage, with the figures of xarm_ros2's description."""

import math

DRIVE_CLOSED_RAD = 0.85  # the drive joint; 0 is open
_KNUCKLE_M = math.hypot(0.035465, 0.042039)
_KNUCKLE_RAD = math.atan2(0.042039, 0.035465)
_PAD_FROM_KNUCKLE_BASE_M = 0.035 - 0.026015


def opening_of(drive_rad: float) -> float:
    """The gap between the pads, in metres: 88.9 mm open and 1.6 mm closed."""
    return 2 * (_PAD_FROM_KNUCKLE_BASE_M + _KNUCKLE_M * math.cos(_KNUCKLE_RAD + drive_rad))


def drive_for(opening_m: float) -> float:
    """The drive angle nearest to a gap."""
    cosine = (opening_m / 2 - _PAD_FROM_KNUCKLE_BASE_M) / _KNUCKLE_M
    return min(max(math.acos(min(cosine, 1.0)) - _KNUCKLE_RAD, 0.0), DRIVE_CLOSED_RAD)
