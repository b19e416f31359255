"""LIBERO's Panda as an arm. Each command is one of LIBERO's steps, and waits for its report.

LIBERO's controller pulls the tool towards a goal that is set afresh from where it is at each step.
A command therefore sets a velocity more than a position, and the loop is closed here.
"""

import asyncio
import itertools
import math
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from motormind_ros.arm.interface import ArmAbsent, ArmFault, Reading, Speed, Waypoint
from motormind_ros.arm.panda.following import track
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.waiting import Notifier, wall_s

STEP_S = 0.05
RESPONSE = 5.3  # per second: the steady speed for each metre or radian commanded
_GAIN = 7.0  # per second, on the error
_INTEGRAL_GAIN = 0.1  # per step, once the tool has slowed at the line's end
_LEASH_M = 0.02  # the point that the tool follows waits when it is this far ahead
_LEVER_M = 0.15  # a turn counts as the travel of a point this far from the TCP
_ARRIVED_M = 0.0015
_HEADWAY_M = 0.0004
_RAMP_STEPS = 3
_CRUISE = 0.93  # of the top speed, so that the tool can catch up
_PATIENCE = 8  # steps without headway, after which the arm is blocked
_MOST_GRIP_STEPS = 30
_LEAST_CLOSING_STEPS = 3
_MOST_STOP_STEPS = 20


@dataclass(frozen=True, eq=False)
class Command:
    """One step of LIBERO's controller, in the base frame. The turn is a rotation vector."""

    id: str
    shift_m: Array = field(default_factory=vector)  # of the controller's goal from the TCP
    turn_rad: Array = field(default_factory=vector)
    opening_m: float | None = None  # None leaves the jaws as they were last told


class PandaDriver(Protocol):
    """The connection to the simulator."""

    def listen(self, receive: Callable[[ArmState], None]) -> None:
        """A report's `epoch` is the id of the last command that was carried out."""

    def send(self, command: Command) -> None: ...


def _apart(one: Pose, other: Pose) -> float:
    shift, turn = one.offset_to(other)
    return length(shift) + _LEVER_M * length(turn)


class Panda:
    """It yields to what blocks it: such a move ends short, and is no fault."""

    senses_contact = False

    def __init__(self, driver: PandaDriver, rig: Rig, settings: Settings) -> None:
        self.kinematics = Chain(rig)
        self.motion_s = 0.0
        self._driver, self._safety = driver, settings.safety
        self._report: ArmState | None = None
        self._heard_s = 0.0
        self._notifier = Notifier()
        self._measured: Callable[[], None] = lambda: None
        self._boot, self._numbers = secrets.token_hex(4), itertools.count()
        self._halted = False
        driver.listen(self._receive)

    def _receive(self, report: ArmState) -> None:
        if self._report and report.moving:
            self.motion_s += min(max(report.stamp_s - self._report.stamp_s, 0.0), STEP_S)
        self._report, self._heard_s = report, wall_s()
        self._notifier.tell()
        self._measured()

    @property
    def moving(self) -> bool:
        return bool(self._report and self._report.moving)

    @property
    def opening_m(self) -> float | None:
        return self._report.opening_m if self._report else None

    def reading(self) -> Reading | None:
        if (report := self._report) is None:
            return None
        return Reading(report.pose, np.array(report.joints_rad), report.opening_m)

    def doubt(self) -> str:
        if self._report is None:
            return "LIBERO has not reported its arm; start it with --sim libero_object:0"
        if (silent_s := wall_s() - self._heard_s) > self._safety.report_timeout_s:
            return f"LIBERO has not reported its arm for {silent_s:.1f} s"
        return ""

    def fault(self) -> str:
        return ""

    async def watch(self, measured: Callable[[], None]) -> None:
        self._measured = measured
        await asyncio.Event().wait()

    async def enable(self, clear_faults: bool) -> None:
        if not await self._notifier.until(lambda: not self.doubt(), self._safety.report_timeout_s):
            raise ArmAbsent(self.doubt())
        self._halted = False

    async def move(self, target: Pose, speed: Speed, until_contact: bool) -> bool:
        start = before = now = self._latest().pose
        way = np.array(start.offset_to(target))
        most = np.array([speed.linear_m_s, speed.angular_rad_s])
        seconds = max(*np.linalg.norm(way, axis=1) / most / _CRUISE, STEP_S)
        top_pace = STEP_S / seconds  # the share of the way in one step
        share = pace = 0.0
        stuck, least_m, bias = 0, _apart(start, target), np.zeros((2, 3))
        while stuck < _PATIENCE:
            lead = start.moved(*share * way)
            error, behind_m = np.array(now.offset_to(lead)), _apart(now, lead)
            change = top_pace / _RAMP_STEPS
            pace = min(pace + change, top_pace, math.sqrt(2 * change * (1 - share)), 1 - share)
            pace *= behind_m < _LEASH_M
            share = min(share + pace, 1.0)
            # Friction and a payload leave an error that a velocity does not remove. An overshoot
            # goes by itself, and would wind the integral up.
            if share == 1 and _apart(before, now) < _ARRIVED_M:
                bias += _INTEGRAL_GAIN * error
            velocity = way * pace / STEP_S + _GAIN * (error + bias)
            velocity /= max(*np.linalg.norm(velocity, axis=1) / most, 1.0)
            before, now = now, (await self._step(*velocity / RESPONSE)).pose
            left_m = _apart(now, target)
            if left_m < _ARRIVED_M and _apart(before, now) < _ARRIVED_M:
                return True
            stuck = 0 if left_m < least_m - _HEADWAY_M else stuck + 1
            least_m = least_m if stuck else left_m
        return False

    async def follow(self, waypoints: Sequence[Waypoint], speed: Speed) -> bool:
        async def step(velocity: Array) -> Pose:
            return (await self._step(*velocity / RESPONSE)).pose

        kept_up = await track(self._latest().pose, waypoints, speed, STEP_S, step)
        return kept_up and await self.move(waypoints[-1].pose, speed, False)

    async def home(self, speed: Speed) -> None:
        await self.move(self.kinematics.tcp(self.kinematics.home_rad), speed, False)

    async def grip(self, opening_m: float) -> None:
        held = now = self._latest()
        for count in range(1, _MOST_GRIP_STEPS):
            shift, turn = now.pose.offset_to(held.pose)
            now = await self._step(shift, turn, opening_m)
            if count >= _LEAST_CLOSING_STEPS and not now.moving:
                return

    def halt(self) -> None:
        """The arm goes on only while it is commanded, so there is nothing to send."""
        self._halted = True

    async def standstill(self) -> None:
        for _ in range(_MOST_STOP_STEPS):
            if not (await self._exchange(Command(self._next_id()))).moving:
                return
        raise ArmFault(f"the arm still moves {_MOST_STOP_STEPS} steps after its stop")

    async def resume(self) -> None:
        self._halted = False

    def _latest(self) -> ArmState:
        if self._report is None:
            raise ArmAbsent(self.doubt())
        return self._report

    def _next_id(self) -> str:
        return f"{self._boot}-{next(self._numbers)}"

    async def _step(self, shift: Array, turn: Array, opening_m: float | None = None) -> ArmState:
        if self._halted:
            raise ArmFault("the arm is halted")
        return await self._exchange(Command(self._next_id(), shift, turn, opening_m))

    async def _exchange(self, command: Command) -> ArmState:
        self._driver.send(command)
        limit_s = self._safety.reply_timeout_s
        if not await self._notifier.until(lambda: self._latest().epoch == command.id, limit_s):
            raise ArmFault(f"LIBERO did not take a step within {limit_s:g} s")
        return self._latest()
