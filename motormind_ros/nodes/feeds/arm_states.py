"""The controller's states as perception hears them, and since when the robot has been at rest."""

import math
import time
from typing import NamedTuple

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.waiting import Notifier
from motormind_ros.ros.calls import DISCOVERY_S

# Far less than perception could tell, so that an arm which still brakes is not at rest.
_RESTING_M, _RESTING_RAD = 5e-5, 3e-4
_JUST_NOW_S = 0.25  # a resting arm's states come more often


class Heard(NamedTuple):
    """A state, and when it came by the monotonic clock."""

    arm: ArmState
    wall_s: float


class ArmStates:
    """Give it every state."""

    def __init__(self) -> None:
        self._latest = self._unmoved = Heard(ArmState(), -math.inf)
        self._arrival: Heard | None = None
        self._moved = False
        self._notifier = Notifier()

    @property
    def latest(self) -> ArmState:
        return self._latest.arm

    @property
    def has_heard(self) -> bool:
        return self._latest.wall_s > -math.inf

    def hear(self, arm: ArmState) -> None:
        self._latest = Heard(arm, time.monotonic())
        if not _is_unmoved(self._unmoved.arm, arm):
            self._unmoved, self._arrival, self._moved = self._latest, None, True
        if arm.moving:
            self._arrival = None
        elif self._moved:
            self._arrival, self._moved = self._unmoved, False
        self._notifier.tell()

    def take_arrival(self) -> Heard | None:
        """The first state with the tool and the jaws as they are now, if they have just stopped.

        A move is known to have ended only some time after that, and frames from between show its
        result. It is given once, so whoever observes again gets new frames.
        """
        arrival, self._arrival = self._arrival, None
        return arrival if arrival and time.monotonic() - arrival.wall_s < _JUST_NOW_S else None

    async def current(self) -> ArmState:
        """The one in hand if the arm rests, since the start of a move is published at once.

        One of a moving arm may predate the end of the move that the caller has just seen end.
        """
        return await self.since(time.monotonic() - (0.0 if self.latest.moving else _JUST_NOW_S))

    async def since(self, wall_s: float) -> ArmState:
        """The latest, once one has come after that time. Raises `MotorMindError` if none does."""
        if not await self._notifier.until(lambda: self._latest.wall_s >= wall_s, DISCOVERY_S):
            message = f"no arm state for {DISCOVERY_S:g} s; is the controller running?"
            raise MotorMindError(Code.ARM_STALE, message)
        return self.latest


def _is_unmoved(then: ArmState, now: ArmState) -> bool:
    shift, turn = map(length, then.pose.offset_to(now.pose))
    return max(shift, abs(then.opening_m - now.opening_m)) < _RESTING_M and turn < _RESTING_RAD
