"""Runs the steps of one accepted batch, and records what the arm was measured to do."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.arm.hold import UNMOVED_M, Hold
from motormind_ros.arm.interface import Arm, ArmFault, Reading, Speed
from motormind_ros.arm.trajectory import follow
from motormind_ros.core.envelope.check import ArmPosture, Envelope
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import Batch, Kind, Payload, Primitive
from motormind_ros.core.scene.model import Obstruction
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.core.trajectory import is_timed, net, stretches, top_speeds
from motormind_ros.core.values import Clock

_OPENING_M = 0.005  # a command this much wider than the gap must move the fingers


@dataclass
class Run:
    """One batch on its way through the controller."""

    batch: Batch
    progress: Callable[[int], None]
    payload: Payload | None = None
    accepted: tuple[Primitive, ...] = ()
    executed: list[Primitive] = field(default_factory=list)
    started: bool = False  # from here on the arm may be moving
    stopped_by: str = ""
    halted: bool = False
    obstruction: Obstruction | None = None
    # The steps in progress, and where and when they began.
    stretch: tuple[Sequence[Primitive], Pose, float] | None = None


class Execution:
    """Turns primitives into the arm's absolute moves, one in flight at a time."""

    def __init__(
        self,
        arm: Arm,
        envelope: Envelope,
        clock: Clock,
        settings: MotionSettings,
        max_opening_m: float,
    ) -> None:
        self.hold = Hold(settings.empty_gap_m, max_opening_m)
        self._arm = arm
        self._envelope = envelope
        self._clock = clock
        self._settings = settings
        self._max_opening_m = max_opening_m
        self._gripping: asyncio.Task[None] | None = None

    def reading(self) -> Reading:
        reading = self._arm.reading()
        if reading is None:
            raise ArmFault("the arm has not reported its state")
        return reading

    async def check(self, run: Run, first: int = 0) -> list[Pose]:
        """The envelope's verdict on the steps from `first` on, from where the arm is now.

        It is worked out on another thread, so that it delays no stop.
        """
        now, batch = self.reading(), run.batch
        opening_m = self._max_opening_m if now.opening_m is None else now.opening_m
        posture = ArmPosture(
            now.pose, now.joints_rad, opening_m, run.payload, batch.scene, batch.touches
        )
        try:
            return await asyncio.to_thread(self._envelope.check, batch.primitives, posture, first)
        except Refusal as refusal:
            run.obstruction = refusal.obstruction
            raise

    async def perform(self, run: Run, ends: list[Pose]) -> None:
        """Run each step to its checked end, until `run.stopped_by` is set."""
        as_planned, steps, limits = True, run.batch.primitives, self._settings
        # The driver is never given more at once than one move may be.
        most = min(limits.max_step_m, limits.chunk_m), min(limits.max_step_rad, limits.chunk_rad)
        # An arm that yields follows a timed path only roughly, so it begins an approach from rest.
        for stretch in stretches(steps, *most, approaches=not self._arm.senses_contact):
            index, part = stretch.start, slice(stretch.start, stretch.stop)
            step = net(steps[part])
            if run.stopped_by:
                return
            # The way home depends on the joints, which until now were only predicted.
            if not as_planned or (index and step.kind is Kind.HOME):
                ends[index:] = await self.check(run, index)
                if run.stopped_by:
                    return
            run.progress(index)
            run.stretch = steps[part], self.reading().pose, self._clock.now()
            if is_timed(step) or len(stretch) > 1:
                as_planned = await follow(self._arm, steps[part], ends[part], limits)
            else:
                as_planned = await self._take(run, step, ends[index])
            self.record(run)
            if step.kind is Kind.GRIPPER and step.opening_m and self.hold.released:
                run.payload = None

    def record(self, run: Run) -> None:
        """Add the steps in progress to what was executed, as measured now."""
        if run.stretch is None:
            return
        (steps, before, began_s), run.stretch = run.stretch, None
        step, now = net(steps), self.reading()
        if len(steps) > 1 and not is_timed(step):  # an approach, whose parts are kept apart
            fast, step = steps
            if length(before.offset_to(now.pose)[0]) > length(fast.translation_m):
                run.executed.append(fast)
                before = before.moved(fast.translation_m)
            else:
                step = fast
        if step.kind is Kind.GRIPPER:
            measured = Primitive(step.kind, opening_m=now.opening_m or 0.0)
        elif step.kind is Kind.WAIT:
            measured = Primitive(step.kind, duration_s=max(self._clock.now() - began_s, 0.0))
        else:
            translation, rotation = before.offset_to(now.pose)
            measured = replace(step, translation_m=translation, rotation_rad=rotation)
            if is_timed(step):
                measured = replace(measured, duration_s=max(self._clock.now() - began_s, 0.0))
        run.executed.append(measured)

    async def _take(self, run: Run, step: Primitive, end: Pose) -> bool:
        """Whether the step ended exactly where it was planned to."""
        speed = Speed(*top_speeds(step, self._settings))
        if step.kind is Kind.WAIT:
            await self._clock.sleep(step.duration_s)
        elif step.kind is Kind.GRIPPER:
            # Fingers cannot be stopped, so their outcome is noted even if the batch is.
            self.hold.begin()
            self._gripping = asyncio.ensure_future(self._grip(step.opening_m))
            self._gripping.add_done_callback(lambda task: task.cancelled() or task.exception())
            await asyncio.shield(self._gripping)
        elif step.kind is Kind.HOME:
            await self._arm.home(speed)
            return False
        else:
            feel = step.kind is Kind.PUSH and self._arm.senses_contact
            for waypoint in self._waypoints(end):
                if run.stopped_by or not await self._arm.move(waypoint, speed, until_contact=feel):
                    return False
        return True

    def _waypoints(self, end: Pose) -> list[Pose]:
        """The ends of the equal parts of the straight way there, none longer than a chunk."""
        start, limits = self.reading().pose, self._settings
        shift, turn = start.offset_to(end)
        parts = math.ceil(max(length(shift) / limits.chunk_m, length(turn) / limits.chunk_rad))
        return [*(start.moved(shift * n / parts, turn * n / parts) for n in range(1, parts)), end]

    async def _grip(self, asked_m: float) -> None:
        before_m, after_m = self._arm.opening_m, None
        try:
            await self._arm.grip(asked_m)
            gap_m = self._arm.opening_m
            if before_m and gap_m and gap_m - UNMOVED_M < before_m < asked_m - _OPENING_M:
                raise ArmFault(f"the jaws did not open: they are still at {gap_m * 1000:.1f} mm")
            after_m = gap_m
        finally:
            self.hold.end(asked_m, before_m, after_m)
