"""The pursuit of one instruction: plan, attempt, verify, carry on, retry and replan."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from motormind_ros.core.course import Course
from motormind_ros.core.ending import Cause, End, give_up
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import (
    WITHDRAW,
    Ending,
    Outcome,
    Plan,
    Relation,
    Requirement,
    Skill,
    Stages,
    Subgoal,
    Trend,
    Verdict,
)
from motormind_ros.core.progress import Progress
from motormind_ros.core.scene import ChangeKind
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.values import Clock, Truth

_MORE = "; then plan again"


class Pursuit:
    def __init__(self, course: Course, settings: MissionSettings, clock: Clock) -> None:
        self._course = course
        self._settings = settings
        self._clock = clock
        self._progress = Progress(settings)
        self._remaining: Plan | None = None
        self._stages = 0
        self._passed: tuple[str, ...] = ()
        self._achieved = False  # some requirement's last subgoal has been carried out

    def renew(self, afresh: bool) -> None:
        """Let the next `run` try as hard as the first. `afresh` forgets the requirements too."""
        self._progress.renew()
        self._stages = 0
        self._remaining = None if afresh else self._remaining

    async def run(self) -> str:
        """Why the task is done. Raises `End` if it will not be."""
        plan = await self._plan(self._remaining)
        while True:
            while plan.subgoals:
                subgoal, *rest = plan.subgoals
                verdict = await self._pursue(subgoal, plan.requirements)
                if not verdict.done:
                    break
                plan = self._remaining = replace(plan, subgoals=tuple(rest))
                if all(later.requirement != subgoal.requirement for later in rest):
                    self._progress.met[subgoal.requirement] = self._achieved = True
            else:
                verify = self._verify_stage if plan.more else self._verify_task
                verdict = await verify(plan.requirements)
                if verdict.done and plan.more:
                    plan = await self._next_stage(plan.requirements)
                    continue
                if verdict.done:
                    return verdict.reason
            self._progress.replanning(verdict.reason)
            # If all that was required holds, then the requirements themselves were wrong.
            misread = bool(verdict.met) and all(each is Truth.TRUE for each in verdict.met)
            plan = await self._plan(None if misread else plan)

    async def _verify_stage(self, requirements: Sequence[Requirement]) -> Verdict:
        verdict = await self._course.verify(requirements, stages=Stages(more=True))
        if not verdict.done:
            self._course.record(None, verdict)
            self._course.trending(self._progress.verified(verdict))
        return verdict

    async def _next_stage(self, passed: Sequence[Requirement]) -> Plan:
        """What comes next could not be known before, so it has requirements of its own."""
        self._passed += tuple(each.text for each in passed)
        self._stages += 1
        if self._stages >= self._settings.max_stages:
            reason = f"more was to come after each of {self._stages} stages (mission.max_stages)"
            raise give_up(Cause.RETRY_BUDGET, reason)
        self._remaining = None
        plan = await self._plan(None)
        self._progress.renew()
        return plan

    async def _plan(self, previous: Plan | None) -> Plan:
        course = self._course
        plan = await course.plan(previous, self._progress.met)
        if plan.impossible:
            raise give_up(Cause.IMPOSSIBLE, f"the planner found it impossible: {plan.impossible}")
        # Whichever planner is plugged in, a replan cannot change what the task requires.
        requirements, more = (previous or plan).requirements, (previous or plan).more
        if not requirements or any(s.requirement >= len(requirements) for s in plan.subgoals):
            raise End(Outcome.FAILED, "the plan does not say which end state each subgoal serves")
        if previous is None:
            self._progress.require(len(requirements))
        steps = "; ".join(f"{n}. {each.text}" for n, each in enumerate(plan.subgoals, 1))
        course.tell(course.ids, "plan", (steps or "nothing is left to do") + _MORE * more)
        self._remaining = Plan(requirements, plan.subgoals, more=more)
        return self._remaining

    async def _pursue(self, subgoal: Subgoal, requirements: Sequence[Requirement]) -> Verdict:
        course, settings = self._course, self._settings
        retries, resumes = settings.retries, settings.resumes
        advice = again = ""
        so_far: tuple[str, ...] = ()  # of a free move, which must not start again from zero
        while True:
            report = await course.attempt(subgoal, advice, again)
            report = replace(report, log=so_far + report.log)
            verdict = await course.verify(requirements, subgoal, report)
            course.record(subgoal, verdict)
            stopped = report.ending is Ending.STOPPED and not (verdict.done or verdict.replan)
            dropped = ChangeKind.PAYLOAD_DROPPED in course.changes and not verdict.done
            if dropped:
                course.trending(Trend.UNDOING)
            if course.blocked:
                if stopped and not resumes:
                    raise give_up(Cause.UNSAFE_SCENE, f"the way stays blocked: {report.reason}")
                await self._clock.sleep(settings.blocked_pause_s)
            if stopped and resumes:  # the world changed, which is no failure of the attempt
                resumes -= 1
                # Advice makes the executor distrust every track. A measured change names its own.
                measured = course.changes - {ChangeKind.ELSEWHERE}
                advice, again = "" if measured else verdict.reason, "carrying on"
            else:
                trend = self._progress.attempted(subgoal, report, verdict)
                course.trending(Trend.UNDOING if dropped else trend)
                if verdict.done or verdict.replan or not retries:
                    return verdict
                retries -= 1
                advice, again = verdict.reason, "retry"
            if subgoal.skill is Skill.MOVE and (so_far := report.log):
                advice = f"{verdict.reason}. Already carried out: {' '.join(so_far)}"

    async def _verify_task(self, requirements: Sequence[Requirement]) -> Verdict:
        course, stages = self._course, Stages(passed=self._passed)
        verdict = await course.verify(requirements, stages=stages)
        if course.moved and _needs_a_better_look(requirements, verdict):
            await course.attempt(WITHDRAW, again="for a better look")
            verdict = await course.verify(requirements, stages=stages)
        elif course.moved and _is_unconfirmed(requirements, verdict):
            await course.attempt(WITHDRAW, again="since the model does not confirm it")
            with contextlib.suppress(MotorMindError):
                again = await course.verify(requirements, stages=stages)
                verdict = again if Truth.FALSE in again.measured else verdict
        if verdict.done and verdict.basis == "model" and not self._achieved:
            reason = "the model calls the task done, but nothing was carried out or measured"
            verdict = Verdict(course.ids, False, reason, "measured")
        course.record(None, verdict)
        course.trending(self._progress.verified(verdict))
        return verdict


def _is_unconfirmed(requirements: Sequence[Requirement], verdict: Verdict) -> bool:
    """Geometry alone calls it done, and what clings to a finger can pass for set down."""
    let_go = any(each.relation is not Relation.HELD for each in requirements)
    return verdict.done and verdict.basis == "measured" and let_go


def _needs_a_better_look(requirements: Sequence[Requirement], verdict: Verdict) -> bool:
    """Geometry could not tell what it usually can, or nobody could, and nothing is refuted."""
    unmeasured = any(
        truth is Truth.UNKNOWN and each.relation not in (Relation.OTHER, Relation.HELD)
        for each, truth in zip(requirements, verdict.measured, strict=False)
    )
    return Truth.FALSE not in verdict.measured and (unmeasured or Truth.UNKNOWN in verdict.met)
