"""An arm behind xarm_ros2: one bounded absolute motion in flight, judged by measured state."""

import asyncio
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from motormind_ros.arm.interface import ArmFault, Reading, Speed, Waypoint
from motormind_ros.arm.xarm import driver as xarm
from motormind_ros.arm.xarm import readiness, startup
from motormind_ros.arm.xarm.driver import Driver, Report
from motormind_ros.arm.xarm.gripper import XArmGripper
from motormind_ros.arm.xarm.lines import ARRIVED_M, ARRIVED_RAD, Line, legs, line, lines_through
from motormind_ros.arm.xarm.reports import Reports
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Clock
from motormind_ros.core.waiting import finished, wall_s

_STILL_S = 0.04
# With a radius of 0 the control box runs on into the next queued move, and rounds no corner.
_STOPPING, _RUNNING_ON = -1.0, 0.0
_JOINT_ACCELERATION = 8.7
_SLOW_REPORTS_S = 0.06
_ASK_EVERY_S = 0.02
_UNSEEN_MOVE_S = 0.5  # a short move can fall between reports, which stay idle until it starts
_NO_PROGRESS_S = 2.0
_REPEAT_HALT_S = 0.25


class XArm:
    """The `Arm` of a six-joint UFACTORY arm in position mode, with an xArm Gripper."""

    senses_contact = False  # when blocked it raises a collision fault

    def __init__(self, driver: Driver, rig: Rig, settings: Settings, clock: Clock) -> None:
        self.kinematics = Chain(rig)
        self._driver, self._rig, self._settings, self._clock = driver, rig, settings, clock
        self._reports = Reports(driver, rig, clock, settings.safety.report_timeout_s)
        self._gripper = XArmGripper(driver, clock)
        self._discovered = False
        self._ready = False  # the arm was seen idle, and we have not stopped it since
        self._error = 0
        self._unasked_at_halt = ""  # our own stop then hides it from the reports
        self._travelling = False
        self._halted_s = -math.inf
        self._halt_reply: asyncio.Future[Any] | None = None
        self._unanswered: set[asyncio.Future[Any]] = set()  # requests that can start motion
        driver.listen(self._reports.receive)

    @property
    def moving(self) -> bool:
        latest = self._reports.latest
        reported = latest is not None and latest.state == xarm.MOVING
        return reported or self._travelling or self._gripper.moving

    @property
    def motion_s(self) -> float:
        return self._reports.motion_s + self._gripper.motion_s

    @property
    def opening_m(self) -> float | None:
        return self._gripper.opening_m

    def reading(self) -> Reading | None:
        if self._reports.latest is None:
            return None
        return Reading(self._reports.tcp(), self._reports.joints_rad(), self.opening_m)

    def doubt(self) -> str:
        return self._reports.doubt()

    def fault(self) -> str:
        if (now := self._reports.latest) is None:
            return ""
        if error := now.err or self._error:
            return xarm.error_text(error)
        return self._unasked() or self._gripper.fault or self._reports.rival()

    async def watch(self, measured: Callable[[], None]) -> None:
        self._reports.on_measured = self._gripper.on_measured = measured
        await self._gripper.watch(carrying=lambda: self._travelling and self._ready)

    async def enable(self, clear_faults: bool) -> None:
        self._ready = False
        await startup.discover(self._driver, self._reports, first_time=not self._discovered)
        self._discovered = True
        if not clear_faults and (error := await self._reports.pending_error()):
            raise ArmFault(f"{xarm.error_text(error)}; check the arm, then run `motormind arm`")
        await startup.configure(
            self._driver, self._reports, self._rig, self._settings.safety, self._clock, clear_faults
        )
        await self._gripper.enable(clear_faults)
        for request in list(self._unanswered):  # lost, since so many later ones were answered
            request.cancel()
        self._ready, self._error, self._travelling, self._unasked_at_halt = True, 0, False, ""

    async def move(self, target: Pose, speed: Speed, until_contact: bool) -> bool:
        point = self._reports.point_in_tcp()
        for pose in legs(self._reports.tcp(), target, point):
            if leg := line(xarm.to_pose(self._reports.now.pose), pose @ point, speed):
                await self._run_lines([leg], _STOPPING)
        return True

    async def follow(self, waypoints: Sequence[Waypoint], speed: Speed) -> bool:
        """Queues every move at once, so the arm finishes them even if this process dies."""
        start, point = self._reports.tcp(), self._reports.point_in_tcp()
        if lines := lines_through(start, waypoints, point, speed):
            await self._run_lines(lines, _RUNNING_ON)
        return True

    async def home(self, speed: Speed) -> None:
        start, goal = self._reports.joints_rad(), self.kinematics.home_rad
        widest_rad = float(np.abs(goal - start).max())
        path = self.kinematics.way_home(start, 0.0).positions
        peak_m = float(np.linalg.norm(np.diff(path, axis=0), axis=1).max()) * (len(path) - 1)
        duration_s = max(widest_rad / speed.angular_rad_s, peak_m / speed.linear_m_s)
        if widest_rad > xarm.STILL_RAD:
            rates = {"speed": widest_rad / duration_s, "acc": _JOINT_ACCELERATION}
            await self._travel(
                "set_servo_angle",
                [{"angles": goal.tolist(), "radius": _STOPPING, **rates}],
                duration_s,
                lambda: np.abs(self._reports.joints_rad() - goal).max() * 2 / ARRIVED_RAD,
            )

    async def grip(self, opening_m: float) -> None:
        self._refuse_unless_ready()
        await self._gripper.grip(opening_m)

    def halt(self) -> None:
        earlier, self._halt_reply = (
            self._halt_reply,
            self._driver.send("set_state", data=xarm.STOPPED),
        )
        self._unasked_at_halt = self._unasked()
        self._ready, self._halted_s = False, wall_s()
        if earlier is not None:
            earlier.cancel()

    async def standstill(self) -> None:
        deadline = wall_s() + self._settings.safety.stop_timeout_s
        try:
            # Requests on different services can overtake each other, so a move may follow the halt.
            for request in list(self._unanswered):
                if not await finished(request, max(deadline - wall_s(), 0.0)):
                    raise ArmFault("the driver has not answered a move, and may still run it")
                self.halt()
            await self._come_to_rest(deadline)
            await self._gripper.at_rest()
            self._error = self._error or await self._reports.pending_error()
        finally:
            self._travelling = False
            self._reports.on_measured()

    async def resume(self) -> None:
        if not self._ready:
            # State 0 would erase an error.
            self._error = self._error or await self._reports.pending_error()
            if fault := self.fault():
                raise ArmFault(fault)
            readiness.refuse_if_taken_over(self._reports)
            # A stop causes no reset. A setting that was changed since then may have more to come.
            changed = self._reports.now.state == xarm.RECONFIGURED
            hold_s = self._settings.safety.ready_hold_s if changed else 0.0
            await readiness.become_ready(self._driver, self._reports, self._clock, hold_s)
            self._ready = True

    async def _run_lines(self, lines: Sequence[Line], radius: float) -> None:
        def miss() -> float:
            shift, turn = xarm.to_pose(self._reports.now.pose).offset_to(lines[-1].goal)
            return max(length(shift) / ARRIVED_M, length(turn) / ARRIVED_RAD)

        acceleration_m_s2 = self._settings.motion.acceleration_m_s2
        shared = {"acc": acceleration_m_s2 * 1000, "radius": radius}
        moves = [
            {"pose": xarm.from_pose(each.goal), "speed": each.speed_m_s * 1000, **shared}
            for each in lines
        ]
        # A sharp corner may take the arm to rest.
        corners_s = sum(each.speed_m_s for each in lines[1:]) / acceleration_m_s2
        duration_s = sum(each.duration_s for each in lines) + corners_s
        await self._travel("set_position", moves, duration_s, miss)

    async def _travel(
        self,
        service: str,
        moves: Sequence[dict[str, Any]],
        duration_s: float,
        miss: Callable[[], float],
    ) -> None:
        """Send moves and wait for the last. `miss` is what remains of that, in tolerances."""
        self._refuse_unless_ready()
        if self._reports.now.state != xarm.IDLE:
            raise ArmFault("something else is moving the arm")
        short = miss() <= 2
        for fields in moves:  # one request at a time, so that a stop waits behind no more
            self._refuse_unless_ready()
            request = self._driver.send(service, wait=False, **fields)
            self._unanswered.add(request)
            request.add_done_callback(self._unanswered.discard)
            self._travelling = True
            self._reports.on_measured()
            await xarm.reply(self._driver, service, request)
        await self._arrive(duration_s, miss, short)
        self._travelling = False

    async def _arrive(self, duration_s: float, miss: Callable[[], float], short: bool) -> None:
        reports = self._reports
        began_s = active_s = self._clock.now()
        seen, arrivals, pose = reports.count, 0, reports.now.pose
        while True:
            slow = reports.period_s > _SLOW_REPORTS_S
            asks = slow and reports.can_ask
            await reports.notifier.wait(_ASK_EVERY_S if asks else _SLOW_REPORTS_S)
            if asks and reports.count == seen:
                await reports.ask()
            self._refuse_unless_ready()
            now_s = self._clock.now()
            if reports.count != seen:
                seen = reports.count
                if reports.now.pose != pose:
                    active_s, pose = now_s, reports.now.pose
                busy = reports.now.state == xarm.MOVING or reports.now.cmdnum
                if busy or miss() > 1:
                    arrivals, short = 0, short and not busy
                    if now_s - active_s > _NO_PROGRESS_S:
                        raise ArmFault("the arm accepted a move, and reports no progress on it")
                    # Only a report can show that the arm is late: this process may be the late one.
                    if (took_s := now_s - began_s) > 2 * duration_s + 3:
                        raise ArmFault(f"a move of {duration_s:.1f} s took over {took_s:.1f} s")
                elif not short or now_s - began_s > _UNSEEN_MOVE_S:
                    # Idle at a place where it was not before: a second report is only worth
                    # waiting for if it comes soon.
                    arrivals += 1
                    if arrivals >= (1 if slow and not asks else 2):
                        return

    async def _come_to_rest(self, deadline: float) -> None:
        reports = self._reports
        seen, rested, since_s = reports.count, None, 0.0
        heard: list[Report] = []
        accepted = False
        while wall_s() < deadline:
            await reports.notifier.wait(_STILL_S)
            assert self._halt_reply is not None
            answered = self._halt_reply.done()
            if answered:
                await xarm.reply(self._driver, "set_state", self._halt_reply)
                accepted = True
            stopped = reports.latest and reports.now.state in (xarm.STOPPED, xarm.RECONFIGURED)
            if not stopped and wall_s() - self._halted_s > _REPEAT_HALT_S:
                self.halt()
            if reports.count != seen:
                seen = reports.count
                heard.append(reports.now)
                if not (answered and stopped):
                    rested = None
                elif rested is None or not xarm.same_place(rested, reports.now):
                    rested, since_s = reports.now, wall_s()
                elif wall_s() - since_s >= _STILL_S:
                    return
        limit = f"the arm was not seen to stop within {self._settings.safety.stop_timeout_s:g} s"
        if accepted and len(heard) > 1 and heard.count(heard[0]) == len(heard):
            topic = f"{self._driver.namespace}/robot_states"
            limit += f": the driver accepted the stop, but {topic} keeps repeating one report"
        raise ArmFault(reports.doubt() or limit)

    def _unasked(self) -> str:
        """What has taken the arm out of readiness, other than an error or our own stop."""
        if not self._ready:
            return self._unasked_at_halt
        return readiness.why_lost(self._reports.now)

    def _refuse_unless_ready(self) -> None:
        if problem := self.fault() or self.doubt():
            raise ArmFault(problem)
        if not self._ready:
            raise ArmFault("the arm is halted")
