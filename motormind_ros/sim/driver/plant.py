"""What the firmware drives."""

from typing import Protocol

from motormind_ros.core.geometry import Array


class Plant(Protocol):
    """Servos and sensors. Only the thread that calls `tick` and `reset` touches them."""

    @property
    def time(self) -> float:
        """The world's time, in seconds."""

    def joints(self) -> Array:
        """The six measured angles."""

    def command_joints(self, joints_rad: Array, /) -> None: ...

    def drive(self) -> float:
        """The gripper's measured drive angle: 0 is open and 0.85 closed."""

    def command_drive(self, drive_rad: float, /) -> None: ...

    def blocking_force_n(self) -> float:
        """How hard the surroundings push back on the arm."""
