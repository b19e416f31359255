"""The executor: one attempt at a subgoal, as cycles of observe, locate, propose and execute."""

from dataclasses import replace

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Asker, Rejected, Role
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.formatting import quoted, result_words
from motormind_ros.core.geometry import vector
from motormind_ros.core.memory import Brief, Memory
from motormind_ros.core.motion import ArmState, BatchResult, BatchStatus, Kind, Primitive, Stop
from motormind_ros.core.observations import Anchor, Mount, Observation, Survey
from motormind_ros.core.plan import AttemptReport, Ending, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes.planner import NoRoute
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Clock, EventKind, Ids, Narrator, Truth
from motormind_ros.roles.executor import homing
from motormind_ros.roles.executor.actions import Proposal
from motormind_ros.roles.executor.attempt_io import AttemptEnd, AttemptIo, AttemptPorts, progressed
from motormind_ros.roles.executor.intercept import intercept
from motormind_ros.roles.executor.motion_builder import closing, resolve, strays, way_to
from motormind_ros.roles.executor.request import executor_request
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.roles.executor.timing import on_time
from motormind_ros.roles.memory_context import check_words, decision, filmed_lines, recalled_lines
from motormind_ros.roles.requests import brief_lines
from motormind_ros.skills.base import AttemptState
from motormind_ros.skills.registry import skill_of

IDLE_CYCLES = 3  # in a row without motion, before the attempt counts as stalled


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
        clock: Clock,
        tell: Narrator,
        rig: Rig,
        settings: Settings,
    ) -> None:
        self._io = AttemptIo(ids, ports, tell)
        self._instruction = instruction
        self._subgoal, self._skill = subgoal, skill_of(subgoal)
        self._advice = advice
        self._brief = replace(brief, criteria="")  # those are the whole task's
        self._asker, self._memory = asker, memory
        self._clock = clock
        self._rig = rig
        self._settings = settings
        self._afresh = bool(advice)
        self._released = self._felt = False
        self._may_follow_through = settings.executor.follow_through
        self._went_to = ""  # unasked; the next survey may put that anchor a little higher
        self._idle_cycles = 0
        self._history: list[str] = []

    def on_stop(self, stop: Stop) -> None:
        self._io.on_stop(stop)

    async def run(self) -> AttemptReport:
        io = self._io
        if self._skill.goes_home:
            going = homing.go_home(io, self._skill, self._rig, self._settings)
            return await io.report(going)
        return await io.report(self._cycles())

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
        arm = observation.arm
        for unasked in self._feel, self._hover_for_wrist_view, self._follow_through:
            if await unasked(arm, survey):
                return
        proposal, resolved = await self._io.unless_stopped(self._propose(observation, survey))
        self._io.tell(self._io.ids, EventKind.PROPOSAL, proposal.assessment)
        if resolved is None:
            raise AttemptEnd(Ending.CLAIMED_DONE, proposal.assessment)
        if survey.anchors and strays(proposal.actions or []):
            overview = await self._io.overview(observation)
            higher = replace(survey, transit_z_m=overview.transit_z_m)
            try:
                resolved = self._resolve(proposal, observation.arm, higher)
            except Rejected as error:
                why = f"that way leads over obstacles, and then {error}"
                self._remember(proposal, f"nothing moved: {why}.")
                self._count_progress(False, why)
                return
        if not resolved.primitives:
            self._remember(proposal, "the gripper was already there, so nothing moved.")
            self._count_progress(False, "the actions asked for no motion")
            return
        result = await self._execute(resolved, observation.arm, survey)
        cut = f" Cut short: {resolved.cut}." if resolved.cut else ""
        self._remember(proposal, result_words(result) + cut)
        await self._react(observation.arm, result, survey)

    async def _feel(self, arm: ArmState, survey: Survey) -> bool:
        """Half-open jaws may hold something. Closing them tells, and drops nothing."""
        if arm.hold is not Truth.UNKNOWN or not self._skill.has_payload or self._felt:
            return False
        self._felt = True
        result = await self._execute(closing(arm, survey, self._rig, self._settings), arm, survey)
        self._history.append(f"The robot felt for a load: {result_words(result)}")
        return True

    async def _hover_for_wrist_view(self, arm: ArmState, survey: Survey) -> bool:
        """Provisional anchors allow only the hover. The model is asked there, before contact.

        After a failure, with task notes and in a dry run, it is asked first.
        """
        anchor = survey.anchor(names.ABOVE_TARGET)
        routine = not (self._history or self._advice or self._brief.notes)
        if anchor is None or survey.settled or not self._skill.grasps:
            return False
        if not (routine and self._may_follow_through) or self._settings.safety.dry_run:
            return False
        route = way_to(anchor, self._skill, arm, survey, self._rig, self._settings)
        if route.batches:
            await self._go_on_to(anchor, route, arm, survey)
        return bool(route.batches)

    async def _follow_through(self, arm: ArmState, survey: Survey) -> bool:
        """After a measured hold or release there is nothing to choose, unless this once fails."""
        anchor = survey.anchor(self._skill.follow_up(self._state(arm, survey)))
        if anchor is None or not self._may_follow_through:
            return False
        route = way_to(anchor, self._skill, arm, survey, self._rig, self._settings)
        if not route.batches:
            return False
        self._may_follow_through = False
        result = await self._go_on_to(anchor, route, arm, survey)
        self._went_to = anchor.name if result.status is BatchStatus.COMPLETED else ""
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
        if not survey.anchors and not self._skill.open_ended:
            raise AttemptEnd(
                Ending.NO_ANCHOR, "; ".join(survey.remarks) or "perception gave no anchor"
            )
        if finished := self._skill.finished(self._state(arm, survey)):
            raise AttemptEnd(Ending.MEASURED_DONE, finished)
        return observation, survey

    def _state(self, arm: ArmState, survey: Survey) -> AttemptState:
        return AttemptState(arm, survey, self._released, self._went_to)

    async def _propose(
        self, observation: Observation, survey: Survey
    ) -> tuple[Proposal, Resolved | None]:
        def convert(proposal: Proposal) -> tuple[Proposal, Resolved | NoRoute | None]:
            check_words("note", proposal.note, self._settings.memory.max_words)
            if proposal.done and proposal.actions:
                raise Rejected("done is true and there are actions: give one or the other")
            if proposal.done:
                return proposal, None
            try:
                return proposal, self._resolve(proposal, observation.arm, survey)
            except NoRoute as failure:  # the reply was sound
                return proposal, failure

        ids, memory = self._io.ids, self._settings.memory
        recalled = await self._memory.recall(ids)
        background = [*brief_lines(self._brief), *filmed_lines(self._rig, memory)]
        background += recalled_lines(recalled, memory)
        if self._advice:
            background.append(f"Why the last attempt failed: {quoted(self._advice)}")
        settings = self._settings.executor
        recent = self._history[max(len(self._history) - settings.history, 0) :]
        request = executor_request(
            self._instruction,
            self._skill,
            self._shown(observation),
            survey,
            background,
            recent,
            recalled.footage,
            self._rig,
            settings,
        )
        try:
            proposal, resolved = await self._asker.ask(request, convert)
        except MotorMindError as error:
            if error.code != Code.MODEL_REPLY:
                raise
            raise AttemptEnd(Ending.STALLED, error.message) from None
        seen_s = observation.arm.stamp_s
        self._memory.decided(
            decision(ids, Role.EXECUTOR, proposal.note, seen_s, recalled, proposal.watch)
        )
        if isinstance(resolved, NoRoute):
            raise resolved
        return proposal, resolved

    def _shown(self, observation: Observation) -> Observation:
        """Geometry has used every view. The model only checks the object and the way."""
        watched = self._settings.memory.filmed(self._rig)
        two = [e for e in observation.views if e.mount is Mount.WRIST or e.camera == watched]
        if self._settings.executor.views == "all" or len(two) < 2:
            return observation
        return replace(observation, views=tuple(two))

    def _resolve(self, proposal: Proposal, arm: ArmState, survey: Survey) -> Resolved:
        skill, wanted = self._skill, proposal.actions or []
        return intercept(
            lambda led: resolve(wanted, skill, arm, led, self._rig, self._settings),
            survey,
            skill,
            self._clock.now() - arm.stamp_s,
            self._settings,
        )

    async def _execute(self, route: Resolved, arm: ArmState, survey: Survey) -> BatchResult:
        if (due_s := self._skill.due_s(self._state(arm, survey))) is not None:
            now_s = (await self._memory.recall(self._io.ids)).time_s
            route = on_time(route, due_s, now_s, self._settings.motion)
        self._went_to = ""
        result = await self._io.follow(route, arm, survey)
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
            rise = Primitive(Kind.MOVE, vector(z=self._settings.executor.rise_after_miss_m))
            risen = await self._execute(Resolved(((rise,),)), result.arm, survey)
            self._history[-1] += f" The close was empty, so the robot rose: {result_words(risen)}"
            self._afresh = True

    def _remember(self, proposal: Proposal, happened: str) -> None:
        self._history.append(f"You expected {quoted(proposal.expected)}. Measured: {happened}")

    def _count_progress(self, moved: bool, why_not: str) -> None:
        self._idle_cycles = 0 if moved else self._idle_cycles + 1
        if self._idle_cycles >= IDLE_CYCLES:
            raise AttemptEnd(Ending.STALLED, f"no motion in {IDLE_CYCLES} turns: {why_not}")
