"""The order of the verifier's work: measure, ask, settle objections, and measure again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from motormind_ros.core.asking import Asker
from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.errors import MODEL_CODES, Code, MotorMindError
from motormind_ros.core.formatting import quoted
from motormind_ros.core.memory import Memory, Recollection
from motormind_ros.core.observations import Measurement, Observation, Observer, SceneReport
from motormind_ros.core.plan import (
    AttemptReport,
    Basis,
    Ending,
    Ground,
    Need,
    Objection,
    ObjectionState,
    Relation,
    Requirement,
    Stages,
    Subgoal,
    Verdict,
)
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.verifier import VerifierSettings
from motormind_ros.core.values import Clock, Ids, Truth
from motormind_ros.roles.requests import listed, requirement_line, subgoal_lines
from motormind_ros.roles.verifier.attempts import failure_by_jaws, is_spent
from motormind_ros.roles.verifier.consulting import Case, Consultant
from motormind_ros.roles.verifier.disputes import Examiner, Magnifier, dispute_words
from motormind_ros.roles.verifier.replies import AttemptJudgment, task_judgment
from motormind_ros.roles.verifier.weighing import (
    UNMEASURED,
    Findings,
    objected,
    on_a_new_scene,
    weigh,
)
from motormind_ros.roles.verifier.wording import task_lines
from motormind_ros.skills.registry import skill_of

_EARLIER_STAGES = "Required by earlier stages, which passed ({} in all, latest last)"
_ONE_STAGE = "These are of one stage, and more follows: what is left for later is not missing."
_SHOWN_STAGES = 12
_WHOLE_TASK = Stages()


class Senses(Observer, Magnifier, Protocol):
    """Perception, as the verifier sees it."""

    async def measure(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> Sequence[Measurement]: ...

    async def inspect(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> SceneReport: ...


@dataclass(eq=False)
class _Task:
    """All that is kept between verdicts. A new mission or instruction starts it afresh."""

    name: tuple[str, str]
    start: Observation
    checklist: Sequence[str] | None = None


class Verifier:
    """Each verdict returns the objections that it was given, with any that it adds."""

    def __init__(
        self,
        senses: Senses,
        asker: Asker,
        rig: Rig,
        settings: VerifierSettings,
        clock: Clock,
        memory: Memory | None = None,
    ) -> None:
        self._memory = memory
        self._senses = senses
        self._consultant = Consultant(asker, rig, settings.route)
        self._examiner = Examiner(senses, asker, rig)
        self._settings = settings
        self._clock = clock
        self._task: _Task | None = None

    def begin(self, ids: Ids, instruction: str, start: Observation) -> None:
        """Give the scene before the work. Otherwise it is the first that a verdict sees."""
        self._task_of(ids, instruction, start)

    async def judge_attempt(
        self,
        ids: Ids,
        instruction: str,
        subgoal: Subgoal,
        report: AttemptReport,
        objections: Sequence[Objection] = (),
    ) -> Verdict:
        """An objection to what the jaws hold is settled first, before that is set down."""
        now = await self._senses.observe(ids)
        task = self._task_of(ids, instruction, report.before or now)
        case = Case(
            ids,
            instruction,
            subgoal_lines(instruction, subgoal),
            "Judge this attempt.",
            (subgoal.target, subgoal.receiver),
            now,
            start=report.before,
            log=report.log,
            about_motion=skill_of(subgoal).open_ended,
        )
        kept = list(objections) if self._settings.measure_requirements else []
        held = now.arm.hold is Truth.TRUE
        unsettled = [each for each in kept if each.state is ObjectionState.OPEN]
        urgent = [e for e in unsettled if held and e.requirement.relation is Relation.HELD]
        try:
            if urgent:
                kept = [each for each in kept if each not in urgent]
                since_start = replace(case, start=task.start)
                urgent, _ = await self._examiner.examine(since_start, case.heading[:1], urgent, {})
            if wrong := [each for each in urgent if each.state is ObjectionState.CONFIRMED]:
                reason = f"the jaws hold the wrong object: {dispute_words(wrong[0])}"
                verdict = Verdict(ids, False, reason, Basis.MODEL, replan=True)
            else:
                verdict = await self._judge_attempt(case, subgoal, report)
        except MotorMindError as error:
            verdict = Verdict(ids, False, _unanswered(error), Basis.MODEL, needs=Need.MODEL)
        return replace(verdict, objections=(*kept, *urgent))

    async def _judge_attempt(self, case: Case, subgoal: Subgoal, report: AttemptReport) -> Verdict:
        ids, hold, skill = case.ids, case.now.arm.hold, skill_of(subgoal)
        if failure := failure_by_jaws(skill, report, hold):
            lost = skill.hold_before is Truth.TRUE and hold is Truth.FALSE
            return Verdict(ids, False, failure, Basis.MEASURED, replan=lost)
        spent = is_spent(skill, hold)

        def verdict(done: bool, reason: str, basis: str, plan_at_fault: bool = False) -> Verdict:
            if not done and report.ending not in (Ending.CLAIMED_DONE, Ending.MEASURED_DONE):
                reason = f"{report.reason}; {reason}"
            return Verdict(ids, done, reason, basis, not done and (plan_at_fault or spent))

        settings, measured = self._settings, UNMEASURED
        if (settings.measure_requirements or settings.facts) and (aim := skill.end_state()):
            try:
                (measured,) = await self._senses.measure(ids, case.now.id, [aim])
            except MotorMindError as error:  # the locator is a model too
                measured = Measurement(Truth.UNKNOWN, _unusable(error))
        if settings.measure_requirements and measured.truth is not Truth.UNKNOWN:
            return verdict(measured.truth is Truth.TRUE, measured.evidence, Basis.MEASURED)
        motion = Recollection(footage=(await self._frames(ids)).footage)
        case = replace(case, facts=self._facts([measured]), frames=motion)
        try:
            judgment = await self._consultant.judge(case, AttemptJudgment)
        except MotorMindError as error:
            return verdict(False, _unusable(error), Basis.MODEL)
        basis = Basis.BOTH if spent else Basis.MODEL
        return verdict(judgment.done, judgment.evidence, basis, judgment.plan_at_fault)

    async def judge_task(
        self,
        ids: Ids,
        instruction: str,
        requirements: Sequence[Requirement],
        log: Sequence[str],
        criteria: str = "",
        stages: Stages = _WHOLE_TASK,
        objections: Sequence[Objection] = (),
        earlier: Sequence[EarlierMission] = (),
    ) -> Verdict:
        """Of the whole task or, if `stages.more`, of one stage."""
        measuring = self._settings.measure_requirements
        if stages.more and not measuring:
            return Verdict(ids, True, "its subgoals have each been judged", Basis.MODEL)
        standing = tuple(objections) if measuring else ()
        findings = Findings(ids, requirements, objections=standing, stage=stages.more)
        stated = task_lines(instruction, criteria, requirements, stages.answer, earlier)
        try:
            now, seen_s = await self._senses.observe(ids), self._clock.now()
            case = self._case(findings, instruction, stated, stages, now, log)
            # A task on which the arm never moved is never called done on the model's word alone.
            binding, report = measuring or not log, None
            if binding or self._settings.facts:
                report = await self._inspect(ids, now.id, requirements)
            findings = replace(findings, report=report if binding else None)
            findings = on_a_new_scene(findings) if report and report.changed else findings
            unknown = [
                each
                for each, found in zip(requirements, findings.measured, strict=True)
                if found.truth is Truth.UNKNOWN
            ]
            if findings.is_refuted_by_geometry and not unknown:
                return weigh(findings)  # no answer could change this
            if measuring and not stages.answer and _must_set_down(findings, instruction, now):
                remark = "the jaws still hold something, which the task does not ask for"
                return weigh(findings, remark, Need.EMPTY_JAWS)

            case = replace(case, checklist=await self._checklist(case))
            # The time that measuring took counts, so the wait is often over already.
            if unknown and (gap_s := max(self._settings.earlier_s, *(e.seconds for e in unknown))):
                await self._clock.sleep(max(seen_s + gap_s - self._clock.now(), 0.0))
                case = replace(case, earlier=now, now=await self._senses.observe(ids))
            facts = self._facts(report.measurements if report else ())
            case = replace(case, facts=facts, frames=await self._frames(ids))
            judgment = await self._consultant.judge(case, task_judgment(len(requirements)))
            findings = replace(findings, judgment=judgment)
            if measuring:
                findings = objected(findings)
                findings = await self._examined(findings, case, stated, standing)
            verdict = weigh(findings)
            if verdict.done and measuring and not stages.more:
                return await self._measured_again(findings)
            return verdict
        except MotorMindError as error:
            needs = Need.EVIDENCE if error.code == Code.MODEL_REPLY else Need.MODEL
            return weigh(findings, _unanswered(error), needs)

    def _case(
        self,
        findings: Findings,
        instruction: str,
        stated: Sequence[str],
        stages: Stages,
        now: Observation,
        log: Sequence[str],
    ) -> Case:
        requirements, passed = findings.requirements, stages.passed
        start = self._task_of(findings.ids, instruction, now).start
        heading = [*stated, *(requirement_line(*each) for each in enumerate(requirements))]
        heading += [_ONE_STAGE] * stages.more
        heading += listed(_EARLIER_STAGES.format(len(passed)), map(quoted, passed[-_SHOWN_STAGES:]))
        return Case(
            findings.ids,
            instruction,
            heading,
            "Judge the whole task.",
            [phrase for each in requirements for phrase in (each.subject, each.reference)],
            now,
            start=None if start is now else start,
            log=log,
            relations=[each.relation for each in requirements],
            about_motion=any(
                each.relation in (Relation.OTHER, Relation.BY_SKILL) for each in requirements
            ),
        )

    async def _examined(
        self, findings: Findings, case: Case, stated: Sequence[str], standing: Sequence[Objection]
    ) -> Findings:
        """What geometry cannot tell gets a better look first, which costs no question."""
        due = [
            each
            for each in findings.objections
            if each.state is ObjectionState.OPEN
            and (
                each.ground is not Ground.UNMEASURED
                or each in standing
                or each.requirement.relation is Relation.HELD
            )
        ]
        if not due or findings.is_refuted_by_geometry:
            return findings
        pairs = zip(findings.requirements, findings.measured, strict=True)
        words = {requirement: found.evidence for requirement, found in pairs}
        whole_log = replace(case, earlier=None, facts=(), about_motion=True)
        examined, repairs = await self._examiner.examine(whole_log, stated, due, words)
        rest = [each for each in findings.objections if each not in due]
        return replace(findings, objections=(*rest, *examined), repairs=tuple(repairs))

    async def _measured_again(self, findings: Findings) -> Verdict:
        """The model may have taken long. What had to last for a while has done so already."""
        lasted = [replace(each, seconds=0.0) for each in findings.requirements]
        now = await self._senses.observe(findings.ids)
        report = await self._inspect(findings.ids, now.id, lasted)
        pairs = list(zip(findings.measured, report.measurements, strict=True))
        fresh = tuple(then if now.truth is then.truth else now for then, now in pairs)
        findings = replace(findings, report=replace(report, measurements=fresh))
        by_model = [then.truth for then, now in pairs if now.truth is Truth.UNKNOWN]
        if Truth.TRUE in by_model or (by_model and report.changed):
            remark = "the table changed while the model answered"
            return weigh(on_a_new_scene(findings), remark, Need.EVIDENCE)
        return weigh(findings)

    async def _inspect(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> SceneReport:
        try:
            return await self._senses.inspect(ids, observation_id, requirements)
        except MotorMindError as error:  # the locator is a model too
            unknown = Measurement(Truth.UNKNOWN, _unusable(error))
            return SceneReport((unknown,) * len(requirements), changed=True)

    async def _frames(self, ids: Ids) -> Recollection:
        return await self._memory.recall(ids, frames_only=True) if self._memory else Recollection()

    def _task_of(self, ids: Ids, instruction: str, scene: Observation) -> _Task:
        if self._task is None or self._task.name != (ids.mission, instruction):
            self._task = _Task((ids.mission, instruction), scene)
        return self._task

    async def _checklist(self, case: Case) -> Sequence[str]:
        task = self._task_of(case.ids, case.instruction, case.now)
        if self._settings.checklist and task.checklist is None:
            try:
                written = await self._consultant.checklist(case.ids, case.heading, task.start)
            except MotorMindError as error:
                _unusable(error)
                written = []
            task.checklist = written
        return task.checklist or ()

    def _facts(self, measurements: Sequence[Measurement]) -> list[str]:
        """The figures, without what geometry concludes from them."""
        return [each.evidence for each in measurements if self._settings.facts and each.evidence]


def _must_set_down(findings: Findings, instruction: str, now: Observation) -> bool:
    """With no planner the one requirement is the instruction, which may ask for a hold."""
    asked = any(
        each.relation is Relation.HELD or each == Requirement(instruction)
        for each in findings.requirements
    )
    unfinished = findings.stage or findings.is_refuted_by_geometry
    return now.arm.hold is Truth.TRUE and not (asked or unfinished)


def _unusable(error: MotorMindError) -> str:
    """Words for an unusable reply. Any other fault is raised."""
    if error.code != Code.MODEL_REPLY:
        raise error
    return _unanswered(error)


def _unanswered(error: MotorMindError) -> str:
    """Words for a model that gave no usable reply, or none at all. Any other fault is raised."""
    if error.code not in MODEL_CODES:
        raise error
    return f"no usable answer from the model: {error.message}"
