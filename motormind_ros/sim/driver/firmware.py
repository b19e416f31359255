"""The arm's control box: modes, states, the queue of moves and the faults that end them.

Nothing here blocks or locks: callers take turns. Only `tick` and `reset` touch the plant.
"""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from motormind_ros.core.arm_model import ArmModel
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.settings.twin import TwinSettings
from motormind_ros.sim.driver.codes import DISABLING_ERRORS, Err, Mode, State, Warn
from motormind_ros.sim.driver.gripper import Gripper
from motormind_ros.sim.driver.paths import (
    MAX_JOINT_SPEED_RAD_S,
    MAX_SPEED_M_S,
    Line,
    Move,
    Path,
    Progress,
    Sweep,
)
from motormind_ros.sim.driver.plant import Plant
from motormind_ros.sim.driver.solver import Posture

MAX_QUEUE = 512
GRIPPER_KG = 0.82
_GRAVITY_M_S2 = 9.81
_CHECK_STEP_M = 0.005
_HAND_SPEED_M_S = 0.3


@dataclass(frozen=True)
class Limits:
    """Those of reduced mode. The fence uses the same box."""

    speed_m_s: float = MAX_SPEED_M_S
    low_m: Array = field(default_factory=lambda: np.full(3, -math.inf))
    high_m: Array = field(default_factory=lambda: np.full(3, math.inf))


class Firmware:
    """Starts as after power-on: stopped, servos off, and no tool configured."""

    def __init__(self, plant: Plant, model: ArmModel, settings: TwinSettings) -> None:
        self._model = model
        self._settings = settings
        self.gripper = Gripper(settings)
        self.mode: int = Mode.POSITION
        self.enabled = False
        self.error: int = Err.NONE
        self.tcp_in_flange = Pose()
        self.load_kg = 0.0
        self.load_centre_m = np.zeros(3)
        self.sensitivity = 3
        self.limits = Limits()  # as last sent: they apply once a mode that uses them is set again
        self._reduced: Limits | None = None
        self._fence: Limits | None = None
        self._held: State | None = State.STOPPED
        self.reset(plant)

    def reset(self, plant: Plant) -> None:
        """Take over another plant. What was ready, or only held up by a fault, is ready."""
        self._plant = plant
        self._queue: deque[Move] = deque()
        self._progress: Progress | None = None
        self._resets: deque[tuple[float, bool]] = deque()  # when due, and whether it keeps the mode
        self._uptime_s = 0.0
        self.collisions = 0  # faults from being blocked, and not injected ones
        if self.error:
            self.enabled = self.enabled or self._enabled_before_error
        if self.enabled and (self.error or self._held in (State.PAUSED, State.DECELERATING)):
            self._held = None
        self._enabled_before_error: bool = False
        self.error = Err.NONE
        self.warning = Warn.NONE
        self.button_pressed = False
        self._measure()
        self._commanded = Posture(self._model, self.joints)
        self.gripper.reset(plant)

    @property
    def ready(self) -> bool:
        """Whether it accepts moves."""
        return self._held in (None, State.PAUSED)

    @property
    def moving(self) -> bool:
        return self._progress is not None and self._progress.speed_m_s > 0

    @property
    def busy(self) -> bool:
        """Whether a move is under way or queued."""
        return self._progress is not None or bool(self._queue)

    @property
    def state(self) -> State:
        """A stop reads as STOPPED at once, while the arm is still braking."""
        moving = State.READY if self._settings.moves_in_state_0 else State.MOVING
        return self._held or (moving if self.moving else State.IDLE)

    @property
    def cmdnum(self) -> int:
        if self._progress is None or self._progress.abandoned:
            return len(self._queue)
        return len(self._queue) + len(self._progress.legs) + self._settings.cmdnum_counts_running

    def tcp(self) -> Pose:
        """The configured tool point, in the base frame."""
        return Posture(self._model, self.joints).flange @ self.tcp_in_flange

    def set_state(self, state: int) -> None:
        if state == State.READY:
            if self._settings.state_0_clears_error and not self.button_pressed:
                self.error = Err.NONE
            if self.enabled and not self.error:
                self._held = None
        elif state == State.PAUSED:
            self._held = self._held or State.PAUSED
        elif state == State.STOPPED:
            self._halt(State.STOPPED)
            if self._settings.stop_halts_fingers:
                self.gripper.halt()
        elif state == State.DECELERATING:
            if self.ready:
                self._halt(State.DECELERATING)
        else:
            self.warning = Warn.BAD_PARAMETER

    def reconfigured(self, keeps_mode: bool = False) -> None:
        """End motion until the next state 0, now and again when a late reset is due."""
        self._system_reset(keeps_mode)
        self._reset_later(keeps_mode)

    def enable(self, on: bool) -> None:
        self.enabled = on and self.error not in DISABLING_ERRORS
        self.reconfigured(keeps_mode=True)

    def clean_error(self) -> None:
        if not self.button_pressed:
            self.error = Err.NONE
        self._halt(State.STOPPED)
        self._reset_later(keeps_mode=True)

    def clean_warning(self) -> None:
        self.warning = Warn.NONE

    def set_reduced(self, on: bool) -> None:
        self._reduced = self.limits if on else None

    def set_fence(self, on: bool) -> None:
        self._fence = self.limits if on else None

    def fail(self, error: int) -> None:
        """Raise an error code, which stops the arm and may switch its servos off."""
        if not self.error:
            self._enabled_before_error = self.enabled
        self.error = error
        self.enabled = self.enabled and error not in DISABLING_ERRORS
        self._halt(State.STOPPED)

    def submit(self, move: Move) -> None:
        """A move in the wrong mode is dropped without a word."""
        if len(self._queue) >= MAX_QUEUE:
            self.warning = Warn.QUEUE_FULL
        elif self.ready and self.mode == Mode.POSITION:
            self._queue.append(move)
            self._begin_next()

    def guide(self, joints: Array) -> bool:
        """A hand takes the arm to these angles, if the arm lets it."""
        if self._held or self.mode != Mode.HAND_GUIDING:
            return False
        self._queue.append(Move(lambda at, _: Sweep(at.joints, joints), _HAND_SPEED_M_S, 1.0))
        return True

    def check(self, move: Move) -> Err:
        """The error that a move from here would meet, found without moving."""
        posture = self._commanded
        path = move.path_from(posture, self.tcp_in_flange)
        steps = math.floor(path.length_m / _CHECK_STEP_M) + 1
        step_s = _CHECK_STEP_M / min(move.speed_m_s, MAX_SPEED_M_S)
        for step in range(1, steps + 1):
            reached = path.at(step / steps, posture)
            if (error := self._objection(posture, reached, step_s)) or reached is None:
                return error
            posture = reached
        return Err.NONE

    def tick(self, dt: float) -> None:
        self._measure()
        self._uptime_s += dt
        while self._resets and self._resets[0][0] <= self._uptime_s:
            self._system_reset(keeps_mode=self._resets.popleft()[1])
        self.gripper.tick(dt)
        self._begin_next()
        if self._progress is not None:
            self._advance(self._progress, dt)
        if self._held is State.DECELERATING and self._progress is None:
            self._held = State.STOPPED if self._settings.state_6_ends_stopped else None

    def _measure(self) -> None:
        self.time = float(self._plant.time)
        self.joints = np.array(self._plant.joints(), dtype=float)

    def _reset_later(self, keeps_mode: bool) -> None:
        if self._settings.reset_delay_s:
            self._resets.append((self._uptime_s + self._settings.reset_delay_s, keeps_mode))

    def _system_reset(self, keeps_mode: bool) -> None:
        self.mode = self.mode if keeps_mode else Mode.POSITION
        self._halt(State.RECONFIGURED if self.enabled and not self.error else State.STOPPED)

    def _halt(self, state: State) -> None:
        self._held = state
        self._queue.clear()
        if self._progress is not None:
            self._progress.abandoned = True

    def _begin_next(self) -> None:
        if self._progress is None and self._queue and not self._held:
            move = self._queue.popleft()
            path = move.path_from(self._commanded, self.tcp_in_flange)
            speed, delay = self._top_speed_m_s(move, path), self._settings.start_delay_s
            self._progress = Progress(path, speed, move.acceleration_m_s2, delay)
            if move.runs_on_at and isinstance(path, Line):
                self._progress.open_end = path
        while (run := self._progress) and run.open_end and not run.abandoned and self._queue:
            if (end := self._queue[0].runs_on_at) is None:
                return
            line = Line(run.open_end.end, end, self.tcp_in_flange)
            run.join(line, self._top_speed_m_s(self._queue.popleft(), line))

    def _top_speed_m_s(self, move: Move, path: Path) -> float:
        reduced = self._reduced if isinstance(path, Line) else None
        return min(move.speed_m_s, MAX_SPEED_M_S, (reduced or move).speed_m_s)

    def _advance(self, progress: Progress, dt: float) -> None:
        if progress.delay_s > 0 and not progress.abandoned:
            progress.delay_s -= dt
            return
        if self._collided(progress):
            self._commanded = Posture(self._model, self.joints)  # stop pressing
            self._plant.command_joints(self.joints)
            self._progress = None
            self.collisions += 1
            self.fail(Err.COLLISION)
            return
        progress.advance(dt, self._braking_m_s2(progress))
        reached = progress.path.at(progress.fraction, self._commanded)
        if (error := self._objection(self._commanded, reached, dt)) or reached is None:
            self._progress = None
            self.fail(self.error or error)
            return
        self._commanded = reached
        self._plant.command_joints(reached.joints)
        if progress.over:
            self._progress = None

    def _braking_m_s2(self, progress: Progress) -> float | None:
        hard = self._settings.stop_deceleration_m_s2
        if self._held is State.DECELERATING:
            return min(hard / 2, progress.acceleration_m_s2)
        return hard if progress.abandoned or self._held else None

    def _collided(self, progress: Progress) -> bool:
        """Only a rise in force counts, so that the arm can back out of a contact."""
        if self.sensitivity == 0 or self.mode == Mode.HAND_GUIDING:
            return False
        force = self._plant.blocking_force_n()
        progress.least_force_n = min(progress.least_force_n, force)
        unexplained_weight = abs(self.load_kg - GRIPPER_KG) * _GRAVITY_M_S2
        threshold = self._settings.collision_force_n * 3 / self.sensitivity
        return force - progress.least_force_n + unexplained_weight > threshold

    def _objection(self, before: Posture, after: Posture | None, dt: float) -> Err:
        if after is None:
            return Err.KINEMATICS
        if np.abs(after.joints - before.joints).max() > 1.01 * MAX_JOINT_SPEED_RAD_S * dt:
            return Err.OVERSPEED
        low, high = self._model.limits_rad.T
        if ((after.joints < low) | (after.joints > high)).any():
            return Err.JOINT_LIMIT
        box = self._fence or self._reduced
        if box is not None and self.mode != Mode.HAND_GUIDING:
            tcp = after.flange.apply(self.tcp_in_flange.position)
            if ((tcp < box.low_m) | (tcp > box.high_m)).any():
                return Err.BOUNDARY
        return Err.NONE
