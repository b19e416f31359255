"""Runs a stretch of moves, no faster than they ask and no faster than the limits allow."""

from collections.abc import Sequence

from motormind_ros.arm.interface import Arm, Follower, Speed, Waypoint
from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.settings.motion import MotionSettings


async def follow(
    arm: Arm, steps: Sequence[Primitive], ends: Sequence[Pose], limits: MotionSettings
) -> bool:
    """Whether the TCP passed through `ends`. An arm that is no `Follower` rests at each."""
    speeds = [speed_of(step, limits) for step in steps]
    if isinstance(arm, Follower):
        timed = zip(ends, map(_duration_s, steps, speeds), strict=True)
        fastest = max(speeds, key=lambda each: each.linear_m_s)
        return await arm.follow([Waypoint(*each) for each in timed], fastest)
    for end, speed in zip(ends, speeds, strict=True):
        if not await arm.move(end, speed, until_contact=False):
            return False
    return True


def speed_of(step: Primitive, limits: MotionSettings) -> Speed:
    """The fastest that it may go."""
    share = limits.slow_fraction if step.slow or step.kind is Kind.PUSH else 1.0
    return Speed(limits.speed_m_s * share, limits.turn_speed_rad_s * share)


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
