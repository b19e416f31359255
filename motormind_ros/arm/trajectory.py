"""Runs a stretch of moves, no faster than they ask and no faster than the limits allow."""

from collections.abc import Sequence

from motormind_ros.arm.interface import Arm, Follower, Speed, Waypoint
from motormind_ros.core.geometry import Pose
from motormind_ros.core.motion import Primitive
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.core.trajectory import top_speeds, travel_s


async def follow(
    arm: Arm, steps: Sequence[Primitive], ends: Sequence[Pose], limits: MotionSettings
) -> bool:
    """Whether the TCP passed through `ends`. An arm that is no `Follower` rests at each."""
    speeds = [Speed(*top_speeds(step, limits)) for step in steps]
    if isinstance(arm, Follower):
        durations_s = (max(step.duration_s, travel_s(step, limits)) for step in steps)
        timed = zip(ends, durations_s, strict=True)
        fastest = max(speeds, key=lambda each: each.linear_m_s)
        return await arm.follow([Waypoint(*each) for each in timed], fastest)
    for end, speed in zip(ends, speeds, strict=True):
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
