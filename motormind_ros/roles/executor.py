"""The executor: one attempt at a subgoal, as cycles of observe, locate, propose and execute."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Protocol, TypeVar

from motormind_ros.core.asking import Asker, Rejected
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import vector
from motormind_ros.core.motion import (
    ArmState,
    Batch,
    BatchResult,
    BatchStatus,
    Kind,
    Primitive,
    Stop,
    StopCause,
)
from motormind_ros.core.plan import AttemptReport, Ending, Skill, Subgoal
from motormind_ros.core.scene import Observation, Observer, Survey
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids, Narrator, Truth
from motormind_ros.core.words import primitive_words, quoted, result_words, travel
from motormind_ros.roles.actions import Proposal
from motormind_ros.roles.briefing import briefing
from motormind_ros.roles.resolve import Resolved, resolve

T = TypeVar("T")

IDLE_CYCLES = 3  # in a row without motion, before the attempt counts as stalled
CLEAR_M = 0.01  # how near the height of `lift` or `retreat` counts as there
_STILL_M = 0.001


class Body(Observer, Protocol):
    """The executor's eyes and hand."""

    async def locate(
        self, ids: Ids, observation_id: str, subgoal: Subgoal, afresh: bool
    ) -> Survey: ...

    async def execute(self, batch: Batch) -> BatchResult: ...

    def note(self, mission: str) -> str:
        """The memory's latest finished note. It never waits."""
        ...


class _Over(Exception):
    def __init__(self, ending: Ending, reason: str) -> None:
        self.ending = ending
        self.reason = reason


class Attempt:
    def __init__(
        self,
        ids: Ids,
        instruction: str,
        subgoal: Subgoal,
        advice: str,
        *,
        body: Body,
        asker: Asker,
        tell: Narrator,
        max_opening_m: float,
        settings: Settings,
    ) -> None:
        self._ids = ids
        self._instruction = instruction
        self._subgoal = subgoal
        self._advice = advice
        self._body = body
        self._asker = asker
        self._tell = tell
        self._max_opening_m = max_opening_m
        self._settings = settings
        self._stop: asyncio.Future[Stop] = asyncio.get_running_loop().create_future()
        self._first: Observation | None = None
        self._afresh = bool(advice)
        self._released = False
        self._moved = False
        self._idle_cycles = 0
        self._log: list[str] = []
        self._history: list[str] = []

    def on_stop(self, stop: Stop) -> None:
        """Void whatever is being decided. A batch in flight is the controller's to end."""
        mine = stop.cause is not StopCause.TASK or stop.ids.attempt == self._ids.attempt
        if mine and not self._stop.done():
            self._stop.set_result(stop)

    async def run(self) -> AttemptReport:
        cycles = self._settings.executor.max_cycles
        try:
            for _ in range(cycles):
                await self._cycle()
            await self._look()  # the last batch may have finished the job
            raise _Over(Ending.OUT_OF_CYCLES, f"not finished after {cycles} turns")
        except _Over as over:
            log = tuple(self._log)
            return AttemptReport(self._ids, over.ending, over.reason, log, self._moved, self._first)

    async def _cycle(self) -> None:
        observation, survey = await self._look()
        proposal, resolved = await self._unless_stopped(self._propose(observation, survey))
        self._tell(self._ids, "proposal", proposal.assessment)
        if resolved is None:
            raise _Over(Ending.CLAIMED_DONE, proposal.assessment)
        if not resolved.primitives:
            self._remember(proposal, "the gripper was already there, so nothing moved.")
            self._count_progress(False, "the actions asked for no motion")
            return
        result = await self._execute(resolved.primitives, observation.id, observation.arm, survey)
        cut = f" Cut short: {resolved.cut}." if resolved.cut else ""
        self._remember(proposal, result_words(result) + cut)
        await self._react(result, observation, survey)

    async def _look(self) -> tuple[Observation, Survey]:
        observation = await self._unless_stopped(self._body.observe(self._ids))
        self._first = self._first or observation
        arm = observation.arm
        if arm.fault:
            raise _Over(Ending.FAULTED, arm.fault)
        if self._subgoal.skill is Skill.PLACE and arm.hold is Truth.FALSE and not self._released:
            raise _Over(Ending.LOST_HOLD, "the jaws are empty, and they did not let go on purpose")
        survey = await self._unless_stopped(
            self._body.locate(self._ids, observation.id, self._subgoal, self._afresh)
        )
        self._afresh = False
        if survey.missing:
            phrases = " or ".join(quoted(phrase) for phrase in survey.missing)
            raise _Over(Ending.NOT_FOUND, f"no camera finds {phrases}")
        if not survey.anchors and self._subgoal.skill is not Skill.MOVE:
            raise _Over(Ending.STALLED, " ".join(survey.remarks) or "perception gave no anchor")
        self._check_finished(arm, survey)
        return observation, survey

    def _check_finished(self, arm: ArmState, survey: Survey) -> None:
        height = arm.pose.position[2]
        clear = {each.name for each in survey.anchors if height > each.pose.position[2] - CLEAR_M}
        if self._subgoal.skill is Skill.PICK and arm.hold is Truth.TRUE and "lift" in clear:
            raise _Over(Ending.MEASURED_DONE, "something is held, and lifted clear")
        if self._released and arm.hold is Truth.FALSE and "retreat" in clear:
            raise _Over(Ending.MEASURED_DONE, "the load is released, and the fingers are clear")

    async def _propose(
        self, observation: Observation, survey: Survey
    ) -> tuple[Proposal, Resolved | None]:
        def convert(proposal: Proposal) -> tuple[Proposal, Resolved | None]:
            if proposal.done and proposal.actions:
                raise Rejected("done is true and there are actions: give one or the other")
            if proposal.done:
                return proposal, None
            return proposal, resolve(
                proposal.actions or [],
                self._subgoal.skill,
                observation.arm,
                survey,
                self._max_opening_m,
                self._settings,
            )

        background = []
        if self._advice:
            background.append(f"Why the last attempt failed: {quoted(self._advice)}")
        if note := self._body.note(self._ids.mission):
            background.append(f"Memory (advice, not evidence): {quoted(note)}")
        settings = self._settings.executor
        recent = self._history[max(len(self._history) - settings.history, 0) :]
        request = briefing(
            self._instruction, self._subgoal, observation, survey, background, recent, settings
        )
        try:
            return await self._asker.ask(request, convert)
        except MotorMindError as error:
            if error.code != "model_reply":
                raise
            raise _Over(Ending.STALLED, error.message) from None

    async def _execute(
        self, primitives: Sequence[Primitive], observation_id: str, arm: ArmState, survey: Survey
    ) -> BatchResult:
        assert self._first is not None
        # The first epoch, not the latest: a stop between two cycles must void the second too.
        epoch = self._first.arm.epoch
        batch = Batch(self._ids, epoch, observation_id, arm.pose, tuple(primitives), survey.payload)
        result = await self._body.execute(batch)
        if result.status is BatchStatus.DRY_RUN:
            raise _Over(Ending.DRY_RUN, "; ".join(map(primitive_words, result.accepted)))
        self._log.append(result_words(result))
        self._tell(self._ids, "motion", self._log[-1])
        jaws_moved = abs(result.arm.opening_m - arm.opening_m) > _STILL_M
        progressed = jaws_moved or travel(result) > _STILL_M
        self._moved |= progressed
        if result.status in (BatchStatus.FAULTED, BatchStatus.UNCONFIRMED) or result.arm.fault:
            raise _Over(Ending.FAULTED, result.arm.fault or result.reason)
        if result.status in (BatchStatus.STOPPED, BatchStatus.STALE):
            raise _Over(Ending.STOPPED, result.reason)
        waited = any(step.kind is Kind.WAIT for step in result.executed)
        self._count_progress(progressed or waited, result.reason or "the batches moved nothing")
        return result

    async def _react(self, result: BatchResult, observation: Observation, survey: Survey) -> None:
        """What a close or a release leads to, whatever the model would say."""
        grips = [step for step in result.accepted if step.kind is Kind.GRIPPER]
        if result.status is not BatchStatus.COMPLETED or not grips:
            return
        if result.arm.hold is not Truth.FALSE:
            return
        if grips[-1].opening_m > 0:
            self._released = self._subgoal.skill is Skill.PLACE
        elif self._subgoal.skill is Skill.PICK:
            rise = Primitive(Kind.MOVE, vector(z=self._settings.executor.rise_after_miss_m))
            risen = await self._execute([rise], observation.id, result.arm, survey)
            self._history[-1] += f" The close was empty, so the robot rose: {result_words(risen)}"
            self._afresh = True

    def _remember(self, proposal: Proposal, happened: str) -> None:
        self._history.append(f"You expected {quoted(proposal.expected)}. Measured: {happened}")

    def _count_progress(self, progressed: bool, why_not: str) -> None:
        self._idle_cycles = 0 if progressed else self._idle_cycles + 1
        if self._idle_cycles >= IDLE_CYCLES:
            raise _Over(Ending.STALLED, f"no motion in {IDLE_CYCLES} turns: {why_not}")

    async def _unless_stopped(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        either: list[asyncio.Future[T] | asyncio.Future[Stop]] = [task, self._stop]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if not self._stop.done():
            return task.result()
        await asyncio.gather(task, return_exceptions=True)
        stop = self._stop.result()
        if stop.cause is StopCause.TASK:
            raise _Over(Ending.STOPPED, stop.reason)
        raise _Over(Ending.FAULTED, f"{stop.cause.value} stop: {stop.reason}")
