"""The loop for one instruction: plan, attempt, verify, carry on, retry and replan."""

from collections.abc import Sequence
from dataclasses import replace

from motormind_ros.core.formatting import quoted
from motormind_ros.core.observations import ChangeKind
from motormind_ros.core.plan import (
    Basis,
    Ending,
    Need,
    ObjectionState,
    Outcome,
    Plan,
    Relation,
    Requirement,
    Stages,
    Subgoal,
    Trend,
    Verdict,
)
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.values import Clock, EventKind, Truth
from motormind_ros.mission.answering import still_standing, with_reply_required
from motormind_ros.mission.context import MissionContext
from motormind_ros.mission.outcome import Cause, MissionEnd, ambiguous, give_up
from motormind_ros.mission.progress import Progress
from motormind_ros.mission.time_budget import TimeBudget
from motormind_ros.skills.home import PARK, WITHDRAW
from motormind_ros.skills.registry import skill_of

_MORE = "; then plan again"


class TaskLoop:
    """Chooses a mission's next step from the latest plan and verdict."""

    def __init__(
        self, context: MissionContext, settings: MissionSettings, clock: Clock, budget: TimeBudget
    ) -> None:
        self._context = context
        self._settings = settings
        self._clock, self._budget = clock, budget
        self._progress = Progress(settings)
        self._remaining: Plan | None = None
        self._stages = 0
        self._passed: tuple[str, ...] = ()
        self._achieved = False  # some requirement's last subgoal has been carried out

    def renew(self, afresh: bool) -> None:
        """Let the next `run` try as hard as the first. `afresh` forgets the requirements too."""
        self._progress.renew()
        self._context.objections = ()  # the operator has seen to them
        self._stages = 0
        self._remaining = None if afresh else self._remaining

    async def run(self) -> MissionEnd:
        """The ending of a task that is done. Raises `MissionEnd` if it will not be."""
        plan = await self._plan(self._remaining)
        while not plan.answer:
            while plan.subgoals:
                subgoal, *rest = plan.subgoals
                verdict = await self._carry_out(subgoal, plan.requirements)
                if not verdict.done:
                    break
                plan = self._remaining = replace(plan, subgoals=tuple(rest))
                if all(later.requirement != subgoal.requirement for later in rest):
                    self._progress.met[subgoal.requirement] = self._achieved = True
            else:
                verdict = await self._verify(plan)
                if verdict.done and plan.more:
                    plan = await self._next_stage(plan.requirements)
                    continue
                if verdict.done:
                    return MissionEnd(Outcome.SUCCEEDED, verdict.reason)
            plan = await self._replan(plan, verdict)
        return await self._answer(plan)

    async def _answer(self, plan: Plan) -> MissionEnd:
        """A refuted answer may be corrected. Nothing is moved to make it true."""
        context, refuted = self._context, set[str]()
        self._remaining = None
        while True:
            verdict = await self._verify_answer(plan)
            if verdict.done:
                return MissionEnd(Outcome.SUCCEEDED, verdict.reason, answer=plan.answer)
            refuted.add(plan.answer)
            unverified = give_up(Cause.UNVERIFIED, f"no answer is borne out: {verdict.reason}")
            if len(refuted) > self._settings.replans:
                raise unverified
            plan, self._remaining = await self._plan(None), None
            if not plan.answer or plan.answer in refuted:  # asking again would be no new evidence
                raise unverified
            context.objections = still_standing(context.objections, plan)

    async def _verify_answer(self, plan: Plan) -> Verdict:
        context, stages = self._context, Stages(False, self._passed, plan.answer)
        verdict = await context.verify(plan.requirements, stages=stages)
        if verdict.needs is Need.EVIDENCE:
            moved = context.moved
            await context.attempt(WITHDRAW, again="for a better look")
            context.moved = moved  # or giving up would set down what the jaws hold
            context.reopen_objections()
            verdict = await context.verify(plan.requirements, stages=stages)
        context.record(None, verdict)
        return verdict

    async def _replan(self, plan: Plan, verdict: Verdict) -> Plan:
        """If the model's no is all that stands against the task, it ends `unverified`."""
        disputed = bool(verdict.met) and verdict.basis == Basis.MODEL
        try:
            self._progress.replanning(verdict.reason)
        except MissionEnd:
            if disputed and any(e.state is ObjectionState.CONFIRMED for e in verdict.objections):
                raise give_up(Cause.UNVERIFIED, verdict.reason) from None
            raise
        # If all that was required holds, then the requirements themselves were wrong.
        misread = disputed and all(each is Truth.TRUE for each in verdict.met)
        if misread:
            plan = await self._plan(None)
        repairs = _not_yet_required(verdict.repairs, plan.requirements)
        if not plan.answer and (repairs or not misread):  # what is in the way comes out first
            self._progress.met[:0] = [False] * len(repairs)
            plan = self._remaining = replace(plan, requirements=(*repairs, *plan.requirements))
            plan = await self._plan(plan)
        if disputed and not (plan.subgoals or plan.answer):  # asking again is no new evidence
            raise give_up(Cause.UNVERIFIED, f"{verdict.reason}; the planner sees nothing to do")
        return plan

    async def _next_stage(self, passed: Sequence[Requirement]) -> Plan:
        """What comes next could not be known before, so it has requirements of its own."""
        self._passed += tuple(each.text for each in passed)
        self._stages += 1
        if self._stages >= self._settings.max_stages:
            reason = f"more was to come after each of {self._stages} stages (mission.max_stages)"
            raise give_up(Cause.RETRY_BUDGET, reason)
        self._remaining, self._context.objections = None, ()
        plan = await self._plan(None)
        self._progress.renew()
        return plan

    async def _plan(self, previous: Plan | None) -> Plan:
        context = self._context
        plan = await context.plan(previous, self._progress.met)
        if plan.impossible:
            raise give_up(Cause.IMPOSSIBLE, f"the planner found it impossible: {plan.impossible}")
        if plan.question:
            raise ambiguous(plan.question)
        if previous is None and plan.answer:
            context.tell(context.ids, EventKind.PLAN, f"check the answer {quoted(plan.answer)}")
            return with_reply_required(plan)
        # Whichever planner is plugged in, a replan cannot change what the task requires.
        requirements, more = (previous or plan).requirements, (previous or plan).more
        if not requirements or any(s.requirement >= len(requirements) for s in plan.subgoals):
            raise MissionEnd(
                Outcome.FAILED, "the plan does not say which end state each subgoal serves"
            )
        for subgoal in plan.subgoals:
            skill_of(subgoal)  # an unknown one ends the mission before anything moves
        if previous is None:
            self._progress.require(len(requirements))
        self._budget.planned(replace(plan, requirements=requirements), previous is not None)
        steps = "; ".join(f"{n}. {each.text}" for n, each in enumerate(plan.subgoals, 1))
        context.tell(context.ids, EventKind.PLAN, (steps or "nothing is left to do") + _MORE * more)
        self._remaining = Plan(requirements, plan.subgoals, more=more)
        return self._remaining

    async def _carry_out(self, subgoal: Subgoal, requirements: Sequence[Requirement]) -> Verdict:
        context, settings = self._context, self._settings
        retries, resumes = settings.retries, settings.resumes
        advice = again = ""
        so_far: tuple[str, ...] = ()  # of a free move, which must not start again from zero
        while True:
            report = await context.attempt(subgoal, advice, again)
            report = replace(report, log=so_far + report.log)
            if report.moved or report.log:  # or the same close-ups would be asked again
                context.reopen_objections()
            verdict = await context.verify(requirements, subgoal, report)
            context.record(subgoal, verdict)
            stopped = report.ending is Ending.STOPPED and not (verdict.done or verdict.replan)
            stopped |= context.blocked and report.ending is Ending.NO_ANCHOR and not verdict.done
            dropped = ChangeKind.PAYLOAD_DROPPED in context.changes and not verdict.done
            if dropped:
                context.trending(Trend.UNDOING)
            if context.blocked:
                if stopped and not resumes:
                    raise give_up(Cause.UNSAFE_SCENE, f"the way stays blocked: {report.reason}")
                await self._clock.sleep(settings.blocked_pause_s)
            if stopped and resumes:  # the world changed, which is no failure of the attempt
                resumes -= 1
                # Advice makes the executor distrust every track. A measured change names its own.
                measured = context.changes - {ChangeKind.ELSEWHERE}
                advice, again = "" if measured else verdict.reason, "carrying on"
            else:
                trend = self._progress.attempted(subgoal, report, verdict)
                context.trending(Trend.UNDOING if dropped else trend)
                if verdict.done or verdict.replan or not retries:
                    return verdict
                retries -= 1
                advice, again = verdict.reason, "retry"
                carries = skill_of(subgoal).hold_before is not Truth.FALSE  # and home may tip it
                if report.ending is Ending.NOT_FOUND and context.moved and not carries:
                    await context.attempt(WITHDRAW, again="since the arm may hide the object")
            if skill_of(subgoal).open_ended and (so_far := report.log):
                advice = f"{verdict.reason}. Already carried out: {' '.join(so_far)}"

    async def _verify(self, plan: Plan) -> Verdict:
        """Of the task, or its stage. Raises `MissionEnd` if no evidence can decide it."""
        context, requirements = self._context, plan.requirements
        stages = Stages(plan.more, self._passed)
        verdict = await context.verify(requirements, stages=stages)
        if verdict.needs is Need.EMPTY_JAWS:
            await context.attempt(PARK, again="since the task asks for no load")
            context.reopen_objections()
            verdict = await context.verify(requirements, stages=stages)
        if verdict.needs is Need.EVIDENCE or _is_unmeasured(plan, verdict):
            if context.moved:
                await context.attempt(WITHDRAW, again="for a better look")
            verdict = await context.verify(requirements, stages=stages)
        while verdict.done and context.unexamined:  # the monitor's answer came late
            verdict = await context.verify(requirements, stages=stages)
        if verdict.done and verdict.basis == Basis.MODEL and not (self._achieved or plan.more):
            reason = "the model calls the task done, but nothing was carried out or measured"
            verdict = Verdict(context.ids, False, reason, Basis.MEASURED)
        if not (verdict.done and plan.more):
            context.record(None, verdict)
            context.trending(self._progress.verified(verdict))
        if verdict.needs is Need.EVIDENCE and not _nobody_sees_it(verdict):
            raise give_up(Cause.UNVERIFIED, verdict.reason)
        return verdict


def _not_yet_required(
    repairs: Sequence[Requirement], requirements: Sequence[Requirement]
) -> list[Requirement]:
    """Each once, and none for two objects that a requirement already relates."""

    def pair(each: Requirement) -> tuple[str, str]:
        return each.subject.casefold(), each.reference.casefold()

    related = set(map(pair, requirements))
    return list({pair(each): each for each in repairs if pair(each) not in related}.values())


def _is_unmeasured(plan: Plan, verdict: Verdict) -> bool:
    """Geometry could not tell what it usually can, and nothing is refuted."""
    unmeasured = any(
        truth is Truth.UNKNOWN and each.relation not in (Relation.OTHER, Relation.HELD)
        for each, truth in zip(plan.requirements, verdict.measured, strict=False)
    )
    settled = plan.more or verdict.repairs or Truth.FALSE in verdict.met
    return unmeasured and not settled


def _nobody_sees_it(verdict: Verdict) -> bool:
    """Neither side says that some requirement holds, so there may be work left for the planner."""
    measured = verdict.measured or [Truth.UNKNOWN] * len(verdict.met)
    return any(
        truth is found is Truth.UNKNOWN for truth, found in zip(verdict.met, measured, strict=True)
    )
