"""Straight moves as the control box takes them: of its own tool point, with one speed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motormind_ros.arm.interface import Speed, Waypoint
from motormind_ros.arm.xarm import driver as xarm
from motormind_ros.core.geometry import Pose, length

ARRIVED_M, ARRIVED_RAD = 0.001, math.radians(0.3)
_RAD_PER_M = math.pi  # one speed governs both: 1000 mm/s also means π rad/s
_BOW_M = 0.0002  # how far the TCP may leave its line when the arm moves another point
_SLOWEST_M_S = 0.001  # a timed move's floor, so that its progress shows in the reports


@dataclass(frozen=True, eq=False)
class Line:
    """One `set_position`. `goal` is of the control box's tool point, in the base frame."""

    goal: Pose
    speed_m_s: float
    duration_s: float


def legs(start: Pose, target: Pose, point_in_tcp: Pose) -> list[Pose]:
    """TCP poses along a straight move, up to `target`.

    If the arm moves a point off the axis of the turn, the TCP swings. Short legs bound that.
    """
    translation, rotvec = start.offset_to(target)
    swing = length(np.cross(rotvec, start.rotation @ point_in_tcp.position)) * length(rotvec)
    count = max(math.ceil(math.sqrt(swing / 8 / _BOW_M)), 1)
    return [start.moved(translation * n / count, rotvec * n / count) for n in range(1, count + 1)]


def line(start: Pose, goal: Pose, speed: Speed, least_s: float = 0.0) -> Line | None:
    """Between two poses of the tool point, in no less than `least_s`. None if it is no motion."""
    distance_m, angle_rad = map(length, start.offset_to(goal))
    if distance_m * 1000 < xarm.STILL_MM and angle_rad < xarm.STILL_RAD:
        return None
    way_m = max(distance_m, angle_rad / _RAD_PER_M)
    least_s = min(least_s, way_m / _SLOWEST_M_S)
    value_m_s = way_m / max(distance_m / speed.linear_m_s, angle_rad / speed.angular_rad_s, least_s)
    if distance_m > ARRIVED_M:  # how the firmware shares one speed between both is not known
        value_m_s = min(value_m_s, speed.linear_m_s)
    return Line(goal, value_m_s, way_m / value_m_s)


def lines_through(
    start: Pose, waypoints: Sequence[Waypoint], point_in_tcp: Pose, speed: Speed
) -> list[Line]:
    """The moves that take the TCP from `start` through the waypoints."""
    found: list[Line] = []
    reached = start @ point_in_tcp
    for waypoint in waypoints:
        poses = legs(start, waypoint.pose, point_in_tcp)
        for pose in poses:
            if each := line(reached, pose @ point_in_tcp, speed, waypoint.duration_s / len(poses)):
                found.append(each)
                reached = each.goal
        start = waypoint.pose
    return found
