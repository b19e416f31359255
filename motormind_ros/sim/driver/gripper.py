"""The xArm Gripper's own servo. It counts pulses: 0 is closed and 850 open."""

from motormind_ros.core.settings.twin import TwinSettings
from motormind_ros.sim.driver.plant import Plant

OPEN_PULSES = 850
ACTION_SPEED = 2000
_PULSES_PER_RAD = 1000
_STILL_AFTER_S = 0.1


def pulses_for(drive_rad: float) -> float:
    """The driver's conversion. An angle past closed opens the fingers again."""
    return abs(OPEN_PULSES - _PULSES_PER_RAD * drive_rad)


def drive_at(pulses: float) -> float:
    """The drive joint's angle, in radians."""
    return abs(OPEN_PULSES - pulses) / _PULSES_PER_RAD


class Gripper:
    """Drives the plant's fingers towards a target, at a set speed."""

    def __init__(self, settings: TwinSettings) -> None:
        self._pulses_per_s_per_speed = OPEN_PULSES / settings.gripper_stroke_s / ACTION_SPEED
        self.enabled = False
        self.speed = 1500.0

    def reset(self, plant: Plant) -> None:
        self._plant = plant
        self.error = 0
        self._measure()
        self._target = self._commanded = self._last_change = float(self.pulses)
        self._still_s = _STILL_AFTER_S

    @property
    def moving(self) -> bool:
        """False once the fingers rest, at the target or on an object."""
        return self._still_s < _STILL_AFTER_S

    @property
    def arrived(self) -> bool:
        return self._commanded == self._target and abs(self.pulses - self._target) <= 1

    def set_speed(self, speed: float) -> None:
        """In the vendor's unit, which runs from 1 to 5000."""
        self.speed = min(max(speed, 1), 5000)

    def move_to(self, pulses: float) -> None:
        """Ignored unless the gripper is enabled and sound."""
        if not self.enabled or self.error:
            return
        self._target = min(max(pulses, 0), OPEN_PULSES)
        # While squeezing, the command lies inside the object. Opening starts from the fingers.
        if self._commanded < self.pulses <= self._target:
            self._commanded = self.pulses - 1
        self._last_change, self._still_s = self.pulses, 0.0

    def halt(self) -> None:
        """Fingers that already hold something keep their grip."""
        if self.moving:
            self._target = self._commanded

    def fail(self, error: int) -> None:
        """Raise an error code, which halts and disables the fingers."""
        self.error, self.enabled, self._target = error, False, self._commanded

    def tick(self, dt: float) -> None:
        self._measure()
        self._still_s += dt
        # Only progress counts, since the physics lets fingers chatter on a thin, light object.
        if abs(self.pulses - self._target) < abs(self._last_change - self._target) - 1:
            self._last_change, self._still_s = self.pulses, 0.0
        if self._commanded != self._target:
            step = self.speed * self._pulses_per_s_per_speed * dt
            self._commanded = min(max(self._target, self._commanded - step), self._commanded + step)
            self._plant.command_drive(drive_at(self._commanded))

    def _measure(self) -> None:
        self.pulses = round(OPEN_PULSES - _PULSES_PER_RAD * float(self._plant.drive()))
