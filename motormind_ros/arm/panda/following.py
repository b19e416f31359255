"""Takes LIBERO's Panda along waypoints without stopping, one control step at a time."""

from collections.abc import Awaitable, Callable, Sequence

import numpy as np

from motormind_ros.arm.interface import Speed, Waypoint
from motormind_ros.arm.trajectory import along
from motormind_ros.core.geometry import Array, Pose, length

_GAIN = 7.0  # per second, on the error
_LEASH_M, _LEASH_RAD = 0.008, 0.1  # this far behind, the pose that the tool follows waits for it
_PATIENCE = 8  # steps of such waiting in a row, after which the arm is blocked


async def track(
    start: Pose,
    waypoints: Sequence[Waypoint],
    speed: Speed,
    step_s: float,
    step: Callable[[Array], Awaitable[Pose]],
) -> bool:
    """Whether the tool kept up until the last waypoint was due. It is then still moving.

    `step` commands a linear and an angular velocity, (2, 3), for `step_s`, and gives the TCP.
    """
    most = np.array([speed.linear_m_s, speed.angular_rad_s])
    now, time_s, waited = start, 0.0, 0
    while time_s + step_s / 2 < sum(each.duration_s for each in waypoints):
        due = along(start, waypoints, time_s)
        error = np.array(now.offset_to(due))
        velocity = _GAIN * error
        if length(error[0]) < _LEASH_M and length(error[1]) < _LEASH_RAD:
            time_s, waited = time_s + step_s, 0
            velocity += np.array(due.offset_to(along(start, waypoints, time_s))) / step_s
        elif (waited := waited + 1) > _PATIENCE:
            return False
        now = await step(velocity / max(*np.linalg.norm(velocity, axis=1) / most, 1.0))
    return True
