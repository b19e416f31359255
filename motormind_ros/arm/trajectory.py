"""Runs a stretch of timed moves, no faster than they ask and no faster than the limits allow."""

from collections.abc import Sequence

from motormind_ros.arm.interface import Arm, Follower, Speed, Waypoint
from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import Primitive
from motormind_ros.core.settings.motion import MotionSettings


async def follow(
    arm: Arm, steps: Sequence[Primitive], ends: Sequence[Pose], limits: MotionSettings
) -> bool:
    """Whether the TCP passed through `ends`. An arm that is no `Follower` rests at each."""
    share = limits.slow_fraction if any(step.slow for step in steps) else 1.0
    speed = Speed(limits.speed_m_s * share, limits.turn_speed_rad_s * share)
    if isinstance(arm, Follower):
        timed = zip(ends, (_duration_s(step, speed) for step in steps), strict=True)
        return await arm.follow([Waypoint(*each) for each in timed], speed)
    for end in ends:
        if not await arm.move(end, speed, until_contact=False):
            return False
    return True


def along(start: Pose, waypoints: Sequence[Waypoint], time_s: float) -> Pose:
    """Where the TCP is due, this long after it left `start`."""
    for waypoint in waypoints:
        if time_s < waypoint.duration_s:
            shift, turn = start.offset_to(waypoint.pose)
            share = time_s / waypoint.duration_s
            return start.moved(shift * share, turn * share)
        start, time_s = waypoint.pose, time_s - waypoint.duration_s
    return start


def _duration_s(step: Primitive, speed: Speed) -> float:
    return max(
        step.duration_s,
        length(step.translation_m) / speed.linear_m_s,
        length(step.rotation_rad) / speed.angular_rad_s,
    )
