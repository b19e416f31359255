"""What the controller needs from an arm. Another robot is another implementation of this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from motormind_ros.core.envelope.check import Kinematics
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import Array, Pose


class ArmFault(MotorMindError):
    """The arm did not do as it was told, and an operator must look at it."""

    def __init__(self, message: str) -> None:
        super().__init__(Code.ARM_FAULT, message)


class ArmAbsent(ArmFault):
    """The arm's driver is not there, or not yet."""


@dataclass(frozen=True, eq=False)
class Reading:
    """A measurement of the arm, in its base frame."""

    pose: Pose  # of the TCP
    joints_rad: Array
    opening_m: float | None  # None until it has been measured


@dataclass(frozen=True)
class Speed:
    """Neither is exceeded."""

    linear_m_s: float
    angular_rad_s: float


@dataclass(frozen=True, eq=False)
class Waypoint:
    """A TCP pose in the base frame, and the least time from the one before."""

    pose: Pose
    duration_s: float


@runtime_checkable
class Follower(Protocol):
    """An `Arm` that can pass through poses without stopping."""

    async def follow(self, waypoints: Sequence[Waypoint], speed: Speed) -> bool:
        """Go in straight lines with even turns, and rest at the last. False if it was blocked."""


class Arm(Protocol):
    """Each coroutine has a deadline, raises `ArmFault` on failure, and may be cancelled."""

    @property
    def kinematics(self) -> Kinematics: ...

    @property
    def senses_contact(self) -> bool: ...

    @property
    def moving(self) -> bool:
        """Whether the arm or its fingers may be moving."""

    @property
    def motion_s(self) -> float:
        """The world time in which they were measured to move."""

    @property
    def opening_m(self) -> float | None: ...

    def reading(self) -> Reading | None:
        """The latest measurement, however old."""

    def doubt(self) -> str:
        """Why the reading cannot be trusted at the moment. This may pass by itself."""

    def fault(self) -> str:
        """What has gone wrong since `enable`. This does not pass."""

    async def watch(self, measured: Callable[[], None]) -> None:
        """Keep the reading fresh for ever, and call `measured` after each measurement."""

    async def enable(self, clear_faults: bool) -> None:
        """Make the arm ready without moving it. Only an operator may ask to clear faults."""

    async def move(self, target: Pose, speed: Speed, until_contact: bool) -> bool:
        """Take the TCP along a straight line with an even turn. False if contact ended it early."""

    async def home(self, speed: Speed) -> None:
        """Go along `kinematics.way_home`."""

    async def grip(self, opening_m: float) -> None:
        """Return once the fingers have stopped and their gap is measured."""

    def halt(self) -> None:
        """Send the stop before returning. Nothing moves the arm again until `resume`."""

    async def standstill(self) -> None:
        """After `halt`, return once arm and fingers are measured to be still for good."""

    async def resume(self) -> None:
        """Undo `halt`, if it is in force. This never clears a fault."""
