"""The verifier: judges an attempt, and the whole task. It measures first, and then asks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from motormind_ros.core.asking import Asker
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import (
    AttemptReport,
    Ending,
    Relation,
    Requirement,
    Skill,
    Subgoal,
    Verdict,
)
from motormind_ros.core.recall import Brief, Footage, Memory
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Measurement, Observation, Observer
from motormind_ros.core.settings.verifier import VerifierSettings
from motormind_ros.core.values import Clock, Ids, Truth
from motormind_ros.core.words import quoted
from motormind_ros.roles.completion import Case, Consultant
from motormind_ros.roles.completion_replies import AttemptJudgment, task_judgment
from motormind_ros.roles.completion_weighing import UNMEASURED, weigh
from motormind_ros.roles.prompts import brief_lines, listed, requirement_line, subgoal_lines

# A pick cannot be retried with full jaws, nor a place with empty ones.
_SPENT = {Skill.PICK: Truth.TRUE, Skill.PLACE: Truth.FALSE}
_EARLIER_STAGES = "Required by earlier stages, which passed ({} in all, latest last)"
_SHOWN_STAGES = 12


class Senses(Observer, Protocol):
    async def measure(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> Sequence[Measurement]: ...


@dataclass(eq=False)
class _Task:
    """All that is kept between verdicts. A new mission or instruction starts it afresh."""

    name: tuple[str, str]
    start: Observation
    checklist: Sequence[str] | None = None


class Verifier:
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
        self._settings = settings
        self._clock = clock
        self._task: _Task | None = None

    async def judge_attempt(
        self, ids: Ids, instruction: str, subgoal: Subgoal, report: AttemptReport
    ) -> Verdict:
        now = await self._senses.observe(ids)
        self._task_of(ids, instruction, report.before or now)
        if failure := _failure_by_jaws(subgoal, report, now.arm.hold):
            lost = subgoal.skill is Skill.PLACE and now.arm.hold is Truth.FALSE
            return Verdict(ids, False, failure, "measured", replan=lost)
        spent = now.arm.hold is _SPENT.get(subgoal.skill)

        def verdict(done: bool, reason: str, basis: str, plan_at_fault: bool = False) -> Verdict:
            if not done and report.ending not in (Ending.CLAIMED_DONE, Ending.MEASURED_DONE):
                reason = f"{report.reason}; {reason}"
            return Verdict(ids, done, reason, basis, not done and (plan_at_fault or spent))

        settings, measured = self._settings, UNMEASURED
        if (settings.measure_requirements or settings.facts) and (aim := _end_state(subgoal)):
            (measured,) = await self._measure(ids, now, [aim])
        if settings.measure_requirements and measured.truth is not Truth.UNKNOWN:
            return verdict(measured.truth is Truth.TRUE, measured.evidence, "measured")
        case = Case(
            ids,
            instruction,
            subgoal_lines(instruction, subgoal),
            "Judge this attempt.",
            (subgoal.target, subgoal.receiver),
            now,
            start=report.before,
            log=report.log,
            about_motion=subgoal.skill is Skill.MOVE,
            facts=self._facts([measured]),
            footage=await self._footage(ids),
        )
        try:
            judgment = await self._consultant.judge(case, AttemptJudgment)
        except MotorMindError as error:
            return verdict(False, _unjudged(error), "model")
        basis = "both" if spent else "model"
        return verdict(judgment.done, judgment.evidence, basis, judgment.plan_at_fault)

    async def judge_stage(self, ids: Ids, requirements: Sequence[Requirement]) -> Verdict:
        """Its subgoals have each been judged, so only a measurement can still fail it."""
        now = await self._senses.observe(ids)
        found = await self._measure(ids, now, requirements, self._settings.measure_requirements)
        if not any(each.truth is Truth.FALSE for each in found):
            return Verdict(ids, True, "no measurement refutes this stage", "measured")
        verdict = weigh(ids, requirements, found, None)
        met = (Truth.FALSE if each is Truth.FALSE else Truth.TRUE for each in verdict.met)
        return replace(verdict, met=tuple(met))

    async def judge_task(
        self,
        ids: Ids,
        instruction: str,
        requirements: Sequence[Requirement],
        log: Sequence[str],
        criteria: str = "",
        passed: Sequence[str] = (),
    ) -> Verdict:
        now = await self._senses.observe(ids)
        seen_s = self._clock.now()
        task = self._task_of(ids, instruction, now)
        # A task on which the arm never moved is never called done on the model's word alone.
        binding = self._settings.measure_requirements or not log
        found = await self._measure(ids, now, requirements, binding or self._settings.facts)
        measured = found if binding else ()
        truths = [each.truth for each in measured] or [Truth.UNKNOWN] * len(requirements)
        left = [r for r, truth in zip(requirements, truths, strict=True) if truth is Truth.UNKNOWN]
        if Truth.FALSE in truths and not left:
            return weigh(ids, requirements, measured, None)  # no answer could change this

        heading = [f"Task: {quoted(instruction)}", *brief_lines(Brief(criteria=criteria))]
        heading += [requirement_line(index, each) for index, each in enumerate(requirements)]
        heading += listed(_EARLIER_STAGES.format(len(passed)), map(quoted, passed[-_SHOWN_STAGES:]))
        phrases = [phrase for each in requirements for phrase in (each.subject, each.reference)]
        case = Case(
            ids,
            instruction,
            heading,
            "Judge the whole task.",
            phrases,
            now,
            start=None if task.start is now else task.start,
            log=log,
            about_motion=any(each.relation is Relation.OTHER for each in requirements),
        )
        try:
            checklist = await self._checklist(ids, heading, task)
            # The time that measuring took counts, so the wait is often over already.
            if left and (gap_s := max(self._settings.earlier_s, *(r.seconds for r in left))):
                await self._clock.sleep(max(seen_s + gap_s - self._clock.now(), 0.0))
                case = replace(case, earlier=now, now=await self._senses.observe(ids))
                found = await self._confirmed(ids, case.now, requirements, found)
                measured = found if binding else ()
            case = replace(case, facts=self._facts(found), checklist=checklist)
            case = replace(case, footage=await self._footage(ids))
            judgment = await self._consultant.judge(case, task_judgment(len(requirements)))
        except MotorMindError as error:
            settled = bool(measured) and not left
            return weigh(ids, requirements, measured, None, _unjudged(error, settled))
        return weigh(ids, requirements, measured, judgment)

    async def _footage(self, ids: Ids) -> Footage:
        if self._memory is None:
            return Footage()
        return (await self._memory.recall(ids, frames_only=True)).footage

    def _task_of(self, ids: Ids, instruction: str, scene: Observation) -> _Task:
        if self._task is None or self._task.name != (ids.mission, instruction):
            self._task = _Task((ids.mission, instruction), scene)
        return self._task

    async def _checklist(self, ids: Ids, heading: Sequence[str], task: _Task) -> Sequence[str]:
        if self._settings.checklist and task.checklist is None:
            try:
                task.checklist = await self._consultant.checklist(ids, heading, task.start)
            except MotorMindError as error:
                _unjudged(error)
                task.checklist = ()
        return task.checklist or ()

    async def _measure(
        self, ids: Ids, now: Observation, requirements: Sequence[Requirement], wanted: bool = True
    ) -> Sequence[Measurement]:
        if not (wanted and requirements):
            return ()
        try:
            return await self._senses.measure(ids, now.id, requirements)
        except MotorMindError as error:  # the locator is a model too
            return [Measurement(Truth.UNKNOWN, _unjudged(error))] * len(requirements)

    async def _confirmed(
        self,
        ids: Ids,
        now: Observation,
        requirements: Sequence[Requirement],
        found: Sequence[Measurement],
    ) -> list[Measurement]:
        """What held before the wait may have been undone since. Its time has been served."""
        held = [index for index, each in enumerate(found) if each.truth is Truth.TRUE]
        again = await self._measure(ids, now, [replace(requirements[n], seconds=0.0) for n in held])
        fresh = dict(zip(held, again, strict=True))
        return [fresh.get(index, each) for index, each in enumerate(found)]

    def _facts(self, measurements: Sequence[Measurement]) -> list[str]:
        """The figures, without what geometry concludes from them."""
        return [each.evidence for each in measurements if self._settings.facts and each.evidence]


def _end_state(subgoal: Subgoal) -> Requirement | None:
    """What geometry can check of a subgoal."""
    relation, reference = subgoal.relation, subgoal.receiver
    if subgoal.skill is Skill.PICK:
        relation, reference = Relation.HELD, ""
    elif subgoal.skill is Skill.PLACE and not reference and relation is not Relation.UPRIGHT:
        relation = Relation.AT_REST
    if subgoal.skill is Skill.MOVE or relation is Relation.OTHER or not subgoal.target:
        return None
    return Requirement(subgoal.criterion, relation, subgoal.target, reference)


def _failure_by_jaws(subgoal: Subgoal, report: AttemptReport, hold: Truth) -> str:
    """Why the attempt failed, where the arm's own state tells."""
    if report.ending in (Ending.NOT_FOUND, Ending.LOST_HOLD):
        return report.reason
    if subgoal.skill is Skill.PICK and hold is not Truth.TRUE:
        fact = "the jaws hold nothing" if hold is Truth.FALSE else "no hold was measured"
    elif subgoal.skill is Skill.PLACE and hold is not Truth.FALSE:
        fact = "the jaws have not let go"
    elif subgoal.skill in (Skill.PLACE, Skill.PUSH) and not report.moved:
        fact = "the arm did not move"
    else:
        return ""
    return fact if report.ending is Ending.CLAIMED_DONE else f"{fact}: {report.reason}"


def _unjudged(error: MotorMindError, settled: bool = False) -> str:
    """Words for an unusable reply. Any other fault is raised, unless no model was needed."""
    if error.code != "model_reply" and not (settled and error.code.startswith("model_")):
        raise error
    return f"no usable answer: {error.message}"
