"""One attempt by a learned policy: observe, ask for a chunk of actions, and have it run."""

from dataclasses import replace

from motormind_ros.core import anchor_names as names
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.formatting import mm, quoted, result_words
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState, BatchResult, BatchStatus, Kind, Primitive, Stop
from motormind_ros.core.observations import Observation, Survey
from motormind_ros.core.plan import AttemptReport, Ending, Subgoal
from motormind_ros.core.policy.actions import ChunkReader
from motormind_ros.core.policy.mapping import PolicyMapping
from motormind_ros.core.policy.request import Policy, request_for
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.core.settings import Settings
from motormind_ros.core.trajectory import condensed
from motormind_ros.core.values import EventKind, Truth
from motormind_ros.roles.executor.attempt_io import AttemptEnd, AttemptIo, progressed
from motormind_ros.roles.executor.motion_builder import MAX_RELEASE_MISS_M
from motormind_ros.skills.base import AttemptState
from motormind_ros.skills.registry import skill_of

TRIES = 3  # in a row, of replies that are lost or faulty, and of chunks that are refused


class PolicyAttempt:
    """A policy never says that it is done. Measurement, its rest or its budget ends the attempt."""

    def __init__(
        self,
        io: AttemptIo,
        instruction: str,
        subgoal: Subgoal,
        advice: str,
        *,
        policy: Policy,
        mapping: PolicyMapping,
        rig: Rig,
        settings: Settings,
    ) -> None:
        self._io, self._instruction = io, instruction
        self._subgoal, self._skill = subgoal, skill_of(subgoal)
        self._policy, self._mapping, self._reader = policy, mapping, ChunkReader(mapping, rig)
        self._rig, self._settings = rig, settings
        self._afresh = bool(advice)
        self._survey: Survey | None = None
        self._surveyed_at: int | None = None  # the step; None when a new survey is due
        self._steps = self._moved_at = 0
        self._faults = self._refusals = 0
        self._released = False
        self._results: list[BatchResult] = []

    def on_stop(self, stop: Stop) -> None:
        self._io.on_stop(stop)

    async def run(self) -> AttemptReport:
        """Raises `MotorMindError` if the server keeps failing."""
        self._io.tell(self._io.ids, EventKind.INFO, "the learned policy carries this out")
        report = await self._io.report(self._cycles())
        if not self._results:
            return report
        # The verifier is shown this, and a line for each chunk would crowd out the rest.
        done = [step for each in self._results for step in each.executed]
        whole = tuple(condensed([step for step in done if step.kind is not Kind.WAIT]))
        return replace(report, log=(result_words(replace(self._results[-1], executed=whole)),))

    async def _cycles(self) -> AttemptEnd:
        limits = self._settings.policy
        while True:
            spent = self._steps >= limits.max_steps
            rests = self._seconds_since(self._moved_at) >= limits.rest_s
            if spent or rests:  # the last chunk may have finished the job
                self._surveyed_at = None
            observation, survey = await self._look()
            if rests and self._moved_at:
                return AttemptEnd(Ending.CLAIMED_DONE, "the policy has come to rest")
            if rests:
                return AttemptEnd(Ending.STALLED, "the policy's actions move nothing")
            if spent:
                reason = f"not finished after {self._steps} actions (policy.max_steps)"
                return AttemptEnd(Ending.OUT_OF_CYCLES, reason)
            if asked := await self._ask(observation):
                await self._execute(*asked, observation.arm, survey)

    def _seconds_since(self, step: int) -> float:
        return (self._steps - step) / self._mapping.actions.rate_hz

    async def _look(self) -> tuple[Observation, Survey]:
        at, monitor = self._surveyed_at, self._settings.monitor
        due = at is None or self._seconds_since(at) >= self._settings.policy.survey_s
        if due and monitor.enabled and monitor.synchronous:
            await self._io.unless_stopped(self._io.ports.monitored())
        observation = await self._io.observe()
        arm = observation.arm
        if self._skill.hold_before is Truth.TRUE and arm.hold is Truth.FALSE and not self._released:
            raise AttemptEnd(
                Ending.LOST_HOLD, "the jaws are empty, and they did not let go on purpose"
            )
        if due or self._survey is None:
            self._survey, self._surveyed_at = await self._measure(observation), self._steps
            if finished := self._skill.finished(
                AttemptState(arm, self._survey, self._released, "")
            ):
                raise AttemptEnd(Ending.MEASURED_DONE, finished)
        return observation, self._survey

    async def _measure(self, observation: Observation) -> Survey:
        """The policy needs no anchor, and may hide from the cameras what they have once seen."""
        survey = await self._io.locate(observation, self._subgoal, self._afresh)
        self._afresh, earlier = False, self._survey
        if survey.missing and earlier is None:
            phrases = " or ".join(map(quoted, survey.missing))
            raise AttemptEnd(Ending.NOT_FOUND, f"no camera finds {phrases}")
        if survey.missing and earlier is not None:
            target, receiver = survey.target or earlier.target, survey.receiver or earlier.receiver
            survey = replace(survey, target=target, receiver=receiver)
        return replace(survey, touches=self._touches(survey, observation.arm))

    def _touches(self, survey: Survey, arm: ArmState) -> tuple[Touch, ...]:
        """What the skill itself may meet, and its objects from any side. The rest is in the way."""
        touches = [*survey.touches, *(each for one in survey.anchors for each in one.touches)]
        if survey.target and not (self._skill.has_payload and arm.hold is Truth.TRUE):
            pushes = not (self._skill.has_payload or touches)
            touches.append(survey.target.touch(How.PUSH if pushes else How.TOUCH))
        if survey.receiver and self._skill.releases:
            touches.append(survey.receiver.touch())
        return tuple(touches)

    async def _ask(self, observation: Observation) -> tuple[list[Primitive], int] | None:
        """None after a lost or faulty reply. The next question is about a new observation."""
        request = request_for(
            self._mapping, self._rig, observation, self._instruction, self._subgoal.text
        )
        try:
            chunk = await self._io.unless_stopped(self._policy.infer(request))
            left = self._settings.policy.max_steps - self._steps
            asked = self._reader.steps(
                replace(chunk, actions=chunk.actions[:left]), observation.arm
            )
        except MotorMindError as error:
            self._faults += 1
            if self._faults >= TRIES or error.code == Code.MODEL_KEY:
                raise
            self._io.tell(self._io.ids, EventKind.ALERT, f"nothing moved: {error.message}")
            return None
        self._faults = 0
        return asked

    async def _execute(
        self, steps: list[Primitive], actions: int, arm: ArmState, survey: Survey
    ) -> None:
        *way, last = steps
        held = arm.hold is Truth.TRUE or self._skill.hold_before is Truth.TRUE
        opens = last.kind is Kind.GRIPPER and last.opening_m > arm.opening_m
        if opens and held and arm.hold is not Truth.FALSE:
            if way and not await self._run(way, arm, survey):
                return
            self._surveyed_at = None  # what lies below is measured before a release
            observation, survey = await self._look()
            steps, arm = [last], observation.arm
            if (drop_m := _drop_m(arm, survey)) > self._settings.policy.max_drop_m:
                why = f"the load would fall {mm(drop_m)} (policy.max_drop_m)"
                self._io.tell(self._io.ids, EventKind.ALERT, f"the jaws stay shut: {why}")
                self._count_refusal(why)
                return
        if not (result := await self._run(steps, arm, survey)):
            return
        self._refusals, self._steps = 0, self._steps + actions
        if progressed(arm, result):
            self._moved_at = self._steps
        if last.kind is Kind.GRIPPER:
            self._reader.gripped(last.opening_m)
            self._surveyed_at = None
            let_go = held and last.opening_m > 0 and result.arm.hold is Truth.FALSE
            self._released |= let_go and self._skill.hold_after is not Truth.TRUE

    async def _run(
        self, steps: list[Primitive], arm: ArmState, survey: Survey
    ) -> BatchResult | None:
        """None if the controller refuses them."""
        result = await self._io.execute(steps, arm, survey)
        self._results.append(result)
        if result.status is BatchStatus.COMPLETED:
            return result
        self._count_refusal(result.reason)
        return None

    def _count_refusal(self, why: str) -> None:
        self._refusals, self._surveyed_at = self._refusals + 1, None
        if self._refusals >= TRIES:
            reason = f"{TRIES} of the policy's chunks in a row were refused: {why}"
            raise AttemptEnd(Ending.STALLED, reason)


def _drop_m(arm: ArmState, survey: Survey) -> float:
    """To what lies below. Over the planned place, which may be as low as the tool goes, to that."""
    drop_m = survey.clearance_m or 0.0
    if place := survey.anchor(names.PLACE):
        above = arm.pose.position - place.pose.position
        if length(above[:2]) < MAX_RELEASE_MISS_M:
            return min(drop_m, float(above[2]))
    return drop_m
