"""The executor: one attempt at a subgoal, as cycles of observe, locate, propose and execute."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Asker, Rejected
from motormind_ros.core.formatting import quoted, result_words
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.memory import Brief, Memory
from motormind_ros.core.motion import ArmState, BatchResult, BatchStatus, Kind, Primitive, Stop
from motormind_ros.core.observations import Anchor, Observation, Survey
from motormind_ros.core.plan import AttemptReport, Ending, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes.planner import NoRoute
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Clock, EventKind, Ids, Narrator, Truth
from motormind_ros.roles.executor import homing
from motormind_ros.roles.executor.actions import Proposal
from motormind_ros.roles.executor.ahead import Ahead
from motormind_ros.roles.executor.attempt_io import AttemptEnd, AttemptIo, AttemptPorts, progressed
from motormind_ros.roles.executor.intercept import intercept
from motormind_ros.roles.executor.motion_builder import closing, resolve, strays, way_to
from motormind_ros.roles.executor.prediction import predicted
from motormind_ros.roles.executor.proposer import Proposer
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.roles.executor.timing import on_time
from motormind_ros.skills.base import REACHED_M, AttemptState
from motormind_ros.skills.registry import skill_of

IDLE_CYCLES = 3  # in a row without motion, before the attempt counts as stalled
HANGING_S = 2.0  # after a longer wait for the model, a load is measured again
MISSES = 3  # empty closes on one spot, likewise


class Attempt:
    """One attempt at a subgoal. What is particular to the kind of subgoal comes from its skill."""

    def __init__(
        self,
        ids: Ids,
        instruction: str,
        subgoal: Subgoal,
        advice: str,
        *,
        brief: Brief,
        ports: AttemptPorts,
        memory: Memory,
        asker: Asker,
        ahead: Ahead,
        clock: Clock,
        tell: Narrator,
        rig: Rig,
        settings: Settings,
    ) -> None:
        self._io = AttemptIo(ids, ports, tell)
        self._subgoal, self._skill = subgoal, skill_of(subgoal)
        self._advice = advice
        self._brief, self._memory = brief, memory
        self._proposer = Proposer(ids, instruction, brief, asker, memory, rig, settings)
        self._ahead, self._task = ahead, (ids.mission, instruction)
        self._clock = clock
        self._rig = rig
        self._settings = settings
        self._afresh = bool(advice)
        self._released = self._felt = self._looked = False
        self._may_follow_through = settings.executor.follow_through
        self._went_to = ""  # unasked; the next survey may put that anchor a little higher
        self._idle_cycles = 0
        self._misses: list[Array] = []
        self._history: list[str] = []

    def on_stop(self, stop: Stop) -> None:
        self._io.on_stop(stop)

    async def run(self) -> AttemptReport:
        io = self._io
        if self._advice or self._skill.goes_home:  # what was asked ahead knew of neither
            self._ahead.drop()
        if self._skill.goes_home:
            going = homing.go_home(io, self._skill, self._rig, self._settings)
            return await io.report(going)
        ending = Ending.VOID
        try:
            ending = (report := await io.report(self._cycles())).ending
            return report
        finally:
            self._ahead.on_end(self._subgoal, ending)

    async def _cycles(self) -> AttemptEnd:
        cycles = self._settings.executor.max_cycles
        for _ in range(cycles):
            await self._cycle()
        await self._survey()  # the last batch may have finished the job
        return AttemptEnd(Ending.OUT_OF_CYCLES, f"not finished after {cycles} turns")

    async def _cycle(self) -> None:
        if self._settings.monitor.enabled and self._settings.monitor.synchronous:
            await self._io.unless_stopped(self._io.ports.monitored())
        observation, survey = await self._survey()
        for unasked in self._feel, self._hover, self._follow_through:
            if await unasked(observation, survey):
                return
        proposal, resolved = await self._io.unless_stopped(self._propose(observation, survey))
        self._io.tell(self._io.ids, EventKind.PROPOSAL, proposal.assessment)
        if resolved is None and proposal.done:
            raise AttemptEnd(Ending.CLAIMED_DONE, proposal.assessment)
        if resolved is None:
            raise AttemptEnd(Ending.STALLED, f"the executor gave up: {quoted(proposal.assessment)}")
        try:
            if self._may_have_slipped(observation.arm):
                observation, survey = await self._survey()
                but = "the load was measured again"
                resolved = self._resolve(proposal, observation.arm, survey)
            if survey.anchors and strays(proposal.actions or []):
                overview = await self._io.overview(observation)
                higher = replace(survey, transit_z_m=overview.transit_z_m)
                but = "that way leads over obstacles"
                resolved = self._resolve(proposal, observation.arm, higher)
        except Rejected as error:
            why = f"{but}, and then {error}"
            self._remember(proposal, f"nothing moved: {why}.")
            self._count_progress(False, why)
            return
        if not resolved.primitives:
            self._remember(proposal, "the gripper was already there, so nothing moved.")
            self._count_progress(False, "the actions asked for no motion")
            return
        if not proposal.watch:  # or the next turn is to see what this batch does
            self._ask_ahead(resolved, observation, survey)
        result = await self._execute(resolved, observation.arm, survey)
        cut = f" Cut short: {resolved.cut}." if resolved.cut else ""
        self._remember(proposal, result_words(result) + cut)
        await self._react(observation.arm, result, survey)

    def _may_have_slipped(self, arm: ArmState) -> bool:
        """Whether a load that is to be set down has hung for long since it was measured."""
        hangs = self._skill.releases and arm.hold is Truth.TRUE
        return hangs and self._clock.now() - arm.stamp_s > HANGING_S

    async def _feel(self, observation: Observation, survey: Survey) -> bool:
        """Half-open jaws may hold something. Closing them tells, and drops nothing."""
        arm = observation.arm
        if arm.hold is not Truth.UNKNOWN or not self._skill.has_payload or self._felt:
            return False
        self._felt = True
        result = await self._execute(closing(arm, survey, self._rig, self._settings), arm, survey)
        self._history.append(f"The robot felt for a load: {result_words(result)}")
        return True

    async def _hover(self, observation: Observation, survey: Survey) -> bool:
        """The model is asked on the way there, or there, and always before contact.

        After a failure, with task notes and in a dry run, it is asked first.
        """
        arm, skill, settings = observation.arm, self._skill, self._settings
        routine = not (self._history or self._advice or self._brief.notes)
        if not (skill.grasps and routine and self._may_follow_through) or settings.safety.dry_run:
            return False
        anchor = survey.anchor(names.ABOVE_TARGET)
        if anchor is None or (survey.settled and not settings.asks_ahead):
            return False

        def way(led: Survey) -> Resolved:
            hover = led.anchor(anchor.name) or anchor
            if arm.opening_m > (hover.opening_m or 0.0):  # the grasp sets the jaws anyway
                hover = replace(hover, opening_m=None)
            return way_to(hover, skill, arm, led, self._rig, settings)

        try:
            route = self._intercept(way, arm, survey)
        except NoRoute:
            if not survey.settled:  # provisional anchors allow only the hover
                raise
            return False
        if route.batches:
            self._ask_ahead(route, observation, survey)
            await self._go_on_to(anchor, route, arm, survey)
        return bool(route.batches)

    async def _follow_through(self, observation: Observation, survey: Survey) -> bool:
        """After a measured hold or release there is nothing to choose, unless this once fails."""
        arm = observation.arm
        anchor = survey.anchor(self._skill.follow_up(self._state(arm, survey)))
        if anchor is None or not self._may_follow_through:
            return False
        route = way_to(anchor, self._skill, arm, survey, self._rig, self._settings)
        if not route.batches:
            return False
        self._may_follow_through = False
        result = await self._go_on_to(anchor, route, arm, survey)
        self._went_to = anchor.name if result.status is BatchStatus.COMPLETED else ""
        # The verifier looks next, so a withdrawal that needs no survey to be judged gets none.
        unseen = self._state(result.arm, Survey(survey.ids, survey.observation_id))
        if self._released and (finished := self._skill.finished(unseen)):
            raise AttemptEnd(Ending.MEASURED_DONE, finished)
        return True

    async def _go_on_to(
        self, anchor: Anchor, route: Resolved, arm: ArmState, survey: Survey
    ) -> BatchResult:
        result = await self._execute(route, arm, survey)
        self._history.append(f"The robot went on to {anchor.name}: {result_words(result)}")
        return result

    async def _survey(self) -> tuple[Observation, Survey]:
        observation = await self._io.observe()
        arm = observation.arm
        if self._skill.hold_before is Truth.TRUE and arm.hold is Truth.FALSE and not self._released:
            raise AttemptEnd(
                Ending.LOST_HOLD, "the jaws are empty, and they did not let go on purpose"
            )
        survey = await self._io.locate(observation, self._subgoal, self._afresh)
        self._afresh = False
        if survey.missing:
            phrases = " or ".join(quoted(phrase) for phrase in survey.missing)
            raise AttemptEnd(Ending.NOT_FOUND, f"no camera finds {phrases}")
        if look := survey.anchor(names.VIEWPOINT):
            route = way_to(look, self._skill, arm, survey, self._rig, self._settings)
            if route.batches and not self._looked:
                self._looked = True
                await self._execute(route, arm, survey)
                return await self._survey()
        if look or not (survey.anchors or (self._skill.open_ended and not survey.obstruction)):
            raise AttemptEnd(
                Ending.NO_ANCHOR, "; ".join(survey.remarks) or "perception gave no anchor"
            )
        if finished := self._skill.finished(self._state(arm, survey)):
            raise AttemptEnd(Ending.MEASURED_DONE, finished)
        return observation, survey

    def _state(self, arm: ArmState, survey: Survey) -> AttemptState:
        return AttemptState(arm, survey, self._released, self._went_to)

    def _ask_ahead(self, route: Resolved, observation: Observation, survey: Survey) -> None:
        """About the turn that will follow this route, if its state can be foreseen."""
        skill, settings = self._skill, self._settings
        following = self._ahead.following(self._subgoal)
        expected = predicted(skill, following, route, observation.arm, survey, settings)
        if expected is not None:
            past = ([], "") if expected.lifted else ([*self._history], self._advice)
            asking = partial(self._proposer.predicted, expected, observation, *past)
            self._ahead.ask(self._task, expected, asking)

    async def _propose(
        self, observation: Observation, survey: Survey
    ) -> tuple[Proposal, Resolved | None]:
        arm = observation.arm
        routes: dict[str, Resolved | NoRoute | None] = {}  # a replay also checks another model's

        def check(proposal: Proposal) -> None:
            reply = proposal.model_dump_json()
            try:
                ends = proposal.done or proposal.actions is None
                routes[reply] = None if ends else self._resolve(proposal, arm, survey)
            except NoRoute as failure:  # the reply was sound
                routes[reply] = failure

        try:
            if answer := await self._ahead.answer(self._task, self._subgoal, arm, survey):
                check(answer.proposal)
        except Rejected as why:
            answer = None
            self._io.tell(self._io.ids, EventKind.INFO, f"an early proposal is dropped: {why}")
        answer = answer or await self._proposer.measured(
            self._skill, observation, survey, self._history, self._advice, check
        )
        self._proposer.adopt(answer)
        if isinstance(resolved := routes[answer.proposal.model_dump_json()], NoRoute):
            raise resolved
        return answer.proposal, resolved

    def _resolve(self, proposal: Proposal, arm: ArmState, survey: Survey) -> Resolved:
        skill, wanted = self._skill, proposal.actions or []
        return self._intercept(
            lambda led: resolve(wanted, skill, arm, led, self._rig, self._settings), arm, survey
        )

    def _intercept(
        self, way: Callable[[Survey], Resolved], arm: ArmState, survey: Survey
    ) -> Resolved:
        age_s = self._clock.now() - arm.stamp_s
        return intercept(way, survey, self._skill, arm, age_s, self._rig, self._settings)

    async def _execute(self, route: Resolved, arm: ArmState, survey: Survey) -> BatchResult:
        if (due_s := self._skill.due_s(self._state(arm, survey))) is not None:
            now_s = (await self._memory.recall(self._io.ids)).time_s
            route = on_time(route, due_s, now_s, self._settings.motion)
        self._went_to = ""
        result = await self._io.follow(route, arm, survey)
        if result.status is not BatchStatus.COMPLETED:
            self._ahead.drop()
        waited = any(step.kind is Kind.WAIT for step in result.executed)
        why_not = result.reason or "the batches moved nothing"
        self._count_progress(progressed(arm, result) or waited, why_not)
        return result

    async def _react(self, before: ArmState, result: BatchResult, survey: Survey) -> None:
        """What a close or a release leads to, whatever the model would say."""
        grips = [step for step in result.accepted if step.kind is Kind.GRIPPER]
        if result.status is not BatchStatus.COMPLETED or not grips:
            return
        if result.arm.hold is not Truth.FALSE:
            return
        if grips[-1].opening_m > 0:
            held = before.hold is Truth.TRUE or self._skill.hold_before is Truth.TRUE
            self._released |= held and self._skill.hold_after is not Truth.TRUE
        elif self._skill.grasps:
            self._ahead.drop()
            rise = Primitive(Kind.MOVE, vector(z=self._settings.executor.rise_after_miss_m))
            risen = await self._execute(Resolved(((rise,),)), result.arm, survey)
            self._history[-1] += f" The close was empty, so the robot rose: {result_words(risen)}"
            self._afresh = True
            here = result.arm.pose.position
            self._misses.append(here)
            if sum(length(each - here) < REACHED_M for each in self._misses) >= MISSES:
                raise AttemptEnd(Ending.STALLED, f"{MISSES} closes on one spot were empty")

    def _remember(self, proposal: Proposal, happened: str) -> None:
        self._history.append(f"You expected {quoted(proposal.expected)}. Measured: {happened}")

    def _count_progress(self, moved: bool, why_not: str) -> None:
        self._idle_cycles = 0 if moved else self._idle_cycles + 1
        if self._idle_cycles >= IDLE_CYCLES:
            raise AttemptEnd(Ending.STALLED, f"no motion in {IDLE_CYCLES} turns: {why_not}")
