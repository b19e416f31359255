"""Decides whether the arm may move, and stops it when it may not.

Everything here runs on one event loop. A stop sends the halt and cancels the running batch in one
step, so no command can slip in between the two.
"""

import asyncio
import math
from collections.abc import Callable

from motormind_ros.arm.approval import Approval, describe
from motormind_ros.arm.execution import Execution, Run
from motormind_ros.arm.interface import Arm, ArmFault
from motormind_ros.arm.interlock import Interlock
from motormind_ros.arm.watchdog import Watchdog
from motormind_ros.core.envelope.check import Envelope
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import (
    ArmState,
    Batch,
    BatchResult,
    BatchStatus,
    Payload,
    Stop,
    StopCause,
)
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SceneModel
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Clock, EventKind, Ids, Narrator, Truth
from motormind_ros.core.waiting import Notifier, finished

START_TOLERANCE_M = 0.002
START_TOLERANCE_RAD = math.radians(0.5)
_MISSION_LAG_S = 0.5  # a batch can overtake the message that announces its attempt
_WATCH_S = 0.05


class _NotRun(Exception):
    def __init__(self, status: BatchStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class Controller:
    """The one authority over the arm: it checks each batch, runs it, and obeys every stop."""

    def __init__(
        self, arm: Arm, rig: Rig, settings: Settings, clock: Clock, tell: Narrator
    ) -> None:
        self._arm, self._settings, self._clock, self._tell = arm, settings, clock, tell
        self._safety = safety = settings.safety
        self._lock = Interlock(arm, rig, safety.dry_run, self._changed, self._alert)
        self.boot = self._lock.boot
        self.watchdog = Watchdog(safety.required_heartbeats, self.boot, safety.heartbeat_timeout_s)
        self.approval = Approval(tell, safety.approve_timeout_s)
        self.on_change: Callable[[], None] = lambda: None  # called whenever `summary` may differ
        self.rival: Callable[[], str] = str  # names another publisher of arm state
        self.jump: Callable[[], str] = str  # tells of a step of the clock
        envelope = Envelope(rig, settings, arm.kinematics)
        self._steps = Execution(arm, envelope, clock, settings.motion, rig.gripper.max_opening_m)
        self._scoped = "supervisor" in safety.required_heartbeats
        self._attempt = ""
        self._payload: Payload | None = None
        self._notifier = Notifier()
        self._run: tuple[Run, asyncio.Task[None]] | None = None

    @property
    def busy(self) -> bool:
        return self._run is not None

    def summary(self) -> tuple[str, Truth, str, bool, bool]:
        """The parts of the state whose changes are published at once."""
        lock, hold = self._lock, self._steps.hold.truth(self._arm.opening_m)
        return lock.epoch, hold, lock.fault, lock.armed, self._arm.moving

    def state(self) -> ArmState:
        epoch, hold, fault, armed, moving = self.summary()
        reading = self._arm.reading()
        if reading is None:
            return ArmState(
                self._clock.now(), fault=fault, epoch=epoch, stop_cause=self._lock.stop_cause
            )
        return ArmState(
            stamp_s=self._clock.now(),
            pose=reading.pose,
            joints_rad=tuple(reading.joints_rad),
            opening_m=reading.opening_m or 0.0,
            hold=hold,
            moving=moving,
            armed=armed,
            fault=fault,
            epoch=epoch,
            motion_s=self._arm.motion_s,
            senses_contact=self._arm.senses_contact,
            stop_cause=self._lock.stop_cause,
        )

    async def watch(self) -> None:
        """Run for as long as the controller does."""
        at_start = [self._lock.arm_unattended()] if self._safety.start_armed else []
        await asyncio.gather(self._arm.watch(self._changed), self._guard(), *at_start)

    def attempt_is(self, attempt: str) -> None:
        if self._scoped and attempt != self._attempt:
            self._attempt = attempt
            self._notifier.tell()
            if self._run and self._run[0].accepted:
                self._interrupt("its attempt ended")

    def stop(self, stop: Stop) -> None:
        reason = f"{stop.cause.value} stop: {stop.reason or 'no reason given'}"
        if stop.cause is not StopCause.TASK:
            self._latch(reason, stop.cause)
        elif stop.ids.attempt == self._attempt:
            self._interrupt(reason, at_boundary=self._safety.task_stop == "boundary")
            self._lock.advance()

    async def unconfirmed(self) -> str:
        """Wait for the latest halt. Empty if it ended in standstill, else the reason for doubt."""
        return await self._lock.unconfirmed()

    async def close(self) -> None:
        reason = "the controller is shutting down"
        if self._lock.armed or self._lock.arming:
            self._latch(reason)
        else:  # the operator may be guiding the arm by hand
            self._interrupt(reason)
            self._lock.latch(reason)
        await self.unconfirmed()

    async def arm(self) -> str:
        """Enable motion, and say what came of it. Raises `MotorMindError` if it stays disabled."""
        if rival := self.rival():
            raise MotorMindError(Code.RIVAL, rival)
        if self._run and self._lock.armed:
            return "already armed"
        await self._lock.arm(clear_faults=True)
        if self._safety.dry_run:
            return "dry run: batches are checked, and the arm stays disarmed"
        return f"armed, at up to {self._settings.motion.speed_m_s * 1000:g} mm/s"

    async def execute(self, batch: Batch, progress: Callable[[int], None]) -> BatchResult:
        """Cancelling this stops the arm without a latch, and it still returns the result."""
        run = Run(batch, progress)
        if self._run is not None:
            return self._result(run, BatchStatus.REFUSED, "another batch is still running")
        task = asyncio.ensure_future(self._admit_and_perform(run))
        self._run = run, task
        ending = asyncio.ensure_future(self._outcome(run, task))
        while not ending.done():
            try:
                await finished(ending)
            except asyncio.CancelledError:
                if self._run and self._run[0] is run:
                    self._interrupt("the goal was cancelled")
        return ending.result()

    def _changed(self) -> None:
        self._steps.hold.measured(self._arm.opening_m)
        self._notifier.tell()
        self.on_change()

    async def _guard(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_S)
            jump = self.jump()
            if not self._lock.armed or self._lock.arming:
                continue
            if fault := self._arm.fault() or self.rival() or jump:
                self._latch(fault)
            elif self._run and self._run[0].started and (doubt := self._doubt()):
                self._latch(f"watchdog stop: {doubt}", StopCause.WATCHDOG)

    def _doubt(self) -> str:
        return self._arm.doubt() or self.watchdog.problem()

    def _latch(self, reason: str, stop_cause: str = "") -> None:
        self._halt()
        self._interrupt(reason)
        self._lock.latch(reason, stop_cause)

    def _alert(self, text: str) -> None:
        self._tell(self._run[0].batch.ids if self._run else Ids(), EventKind.ALERT, text)

    def _interrupt(self, reason: str, at_boundary: bool = False) -> None:
        if self._run is None or self._run[1].done():
            return
        run, task = self._run
        if not (at_boundary and run.started):
            if run.started and not run.halted:
                self._halt()
            task.cancel()
            run.stopped_by = reason
        run.stopped_by = run.stopped_by or reason

    def _halt(self) -> None:
        self._lock.halt()
        if self._run and self._run[0].started:
            self._run[0].halted = True

    async def _admit_and_perform(self, run: Run) -> None:
        batch = run.batch
        await self.unconfirmed()
        await self._notifier.until(lambda: not self._lock.arming, self._safety.stop_timeout_s)
        if self._scoped:
            await self._notifier.until(lambda: batch.ids.attempt == self._attempt, _MISSION_LAG_S)
        else:
            self._attempt = batch.ids.attempt
        if (
            self._lock.armed or self._safety.dry_run
        ):  # nodes that have just started get time to be heard
            await self._notifier.until(lambda: not self._doubt(), self._safety.heartbeat_timeout_s)
        self._admit(batch)
        holding = self.summary()[1] is Truth.TRUE
        run.payload = batch.payload or (self._payload if holding else None)
        ends = await self._steps.check(run)
        run.accepted = batch.primitives
        if self._safety.dry_run:
            plan = describe(batch.primitives, ends)
            raise _NotRun(BatchStatus.DRY_RUN, f"dry run; the arm would do this:\n{plan}")
        if self._safety.approve:
            await self.approval.ask(batch.ids, describe(batch.primitives, ends))
            self._admit(batch)
            ends = await self._steps.check(run)
        self._admit(batch)  # the check took time
        run.started = True
        await self._arm.resume()
        await self._steps.perform(run, ends)

    def _admit(self, batch: Batch) -> None:
        if self._lock.fault:
            raise _NotRun(BatchStatus.FAULTED, f"{self._lock.fault}; `motormind arm` clears this")
        if self._lock.arming or not (self._lock.armed or self._safety.dry_run):
            raise _NotRun(BatchStatus.FAULTED, "the arm is disarmed; run `motormind arm`")
        if doubt := self._doubt() or self.rival():
            raise _NotRun(BatchStatus.FAULTED, doubt)
        if batch.ids.attempt != self._attempt:
            raise _NotRun(BatchStatus.STALE, "the batch's attempt is not the current one")
        if batch.epoch != self._lock.epoch:
            raise _NotRun(BatchStatus.STALE, "a stop or restart came after the batch was decided")
        if stale := self._stale(batch.scene):
            raise _NotRun(BatchStatus.STALE, f"the batch's scene {stale}; locate again")
        shift, turn = map(length, batch.start.offset_to(self._steps.reading().pose))
        if not math.isfinite(shift + turn):
            raise Refusal("the batch's start pose has a number that is not finite")
        if shift > START_TOLERANCE_M or turn > START_TOLERANCE_RAD:
            away = f"{shift * 1000:.1f} mm and {math.degrees(turn):.1f} degrees"
            raise _NotRun(BatchStatus.STALE, f"the arm is {away} from the batch's start pose")

    def _stale(self, scene: SceneModel | None) -> str:
        """An epoch holds this boot's random id, so a recorded scene is void too."""
        if scene is None:
            return ""
        if scene.epoch != self._lock.epoch:
            return "was observed before a stop or restart"
        if not abs(self._clock.now() - scene.stamp_s) <= self._safety.scene_age_s:
            return f"is over {self._safety.scene_age_s:g} s old (safety.scene_age_s)"
        return ""

    async def _outcome(self, run: Run, task: "asyncio.Task[None]") -> BatchResult:
        try:
            await finished(task)
            status, reason = self._judge(run, None if task.cancelled() else task.exception())
            if run.started and status is not BatchStatus.COMPLETED:
                if await self.unconfirmed():
                    status = BatchStatus.UNCONFIRMED
                elif self._arm.fault():
                    status = BatchStatus.FAULTED
                reason = self._lock.fault or reason
                self._steps.record(run)
            if run.started:
                self._payload = run.payload
            return self._result(run, status, reason)
        finally:
            self._run = None

    def _judge(self, run: Run, error: BaseException | None) -> tuple[BatchStatus, str]:
        if error is None:
            if (
                run.stopped_by and run.started and not run.halted
            ):  # the boundary that a task stop waited for
                self._halt()
            return BatchStatus.STOPPED if run.stopped_by else BatchStatus.COMPLETED, run.stopped_by
        if isinstance(error, _NotRun):
            return error.status, str(error)
        if isinstance(error, Refusal):
            return BatchStatus.STOPPED if run.started else BatchStatus.REFUSED, error.message
        said = str(error) if isinstance(error, ArmFault) else f"controller error: {error!r}"
        self._latch(self.jump() or said)  # which makes a move seem late
        return BatchStatus.FAULTED, self._lock.fault

    def _result(self, run: Run, status: BatchStatus, reason: str) -> BatchResult:
        batch = run.batch
        accepted = run.accepted if run.started or status is BatchStatus.DRY_RUN else ()
        steps = batch.primitives, accepted, tuple(run.executed)
        return BatchResult(batch.ids, status, reason, *steps, self.state(), run.obstruction)
