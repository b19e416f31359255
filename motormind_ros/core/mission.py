"""One mission: plan, attempt, verify, retry, replan, and know when to end."""

import asyncio
import itertools
from collections.abc import Sequence
from typing import Any, Protocol

from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.plan import (
    AttemptReport,
    Ending,
    MissionState,
    Outcome,
    Phase,
    Plan,
    Requirement,
    Subgoal,
    Verdict,
)
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.values import Clock, Ids, Narrator, Truth
from motormind_ros.core.words import quoted


class Crew(Protocol):
    """The roles that a mission calls on. Each raises `MotorMindError` if it cannot answer."""

    async def plan(
        self,
        ids: Ids,
        instruction: str,
        previous: Plan | None,
        met: Sequence[bool],
        history: Sequence[str],
    ) -> Plan: ...

    async def attempt(
        self, ids: Ids, instruction: str, subgoal: Subgoal, advice: str
    ) -> AttemptReport: ...

    async def verify(
        self,
        ids: Ids,
        instruction: str,
        requirements: Sequence[Requirement],
        subgoal: Subgoal | None,
        report: AttemptReport | None,
        log: Sequence[str],
    ) -> Verdict: ...

    def announce(self, state: MissionState) -> None:
        """Make known which attempt is current. Whatever belongs to any other is void."""


def check_instruction(instruction: str, settings: MissionSettings) -> str:
    if len(instruction) > settings.max_instruction_chars:
        raise UsageError(
            f"the instruction has {len(instruction)} characters, and the limit is "
            f"{settings.max_instruction_chars} (mission.max_instruction_chars)"
        )
    if not any(character.isalnum() for character in instruction):
        raise UsageError(
            'the instruction is empty: say what to do, as in "put the cube in the bowl"'
        )
    return " ".join(instruction.split())


class _End(Exception):
    def __init__(self, outcome: Outcome, reason: str) -> None:
        self.outcome = outcome
        self.reason = reason


class Mission:
    def __init__(
        self,
        mission_id: str,
        instruction: str,
        crew: Crew,
        settings: MissionSettings,
        clock: Clock,
        tell: Narrator,
    ) -> None:
        self._ids = Ids(mission_id)
        self._instruction = instruction
        self._crew = crew
        self._settings = settings
        self._clock = clock
        self._tell = tell
        self._fault: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._attempts = itertools.count(1)
        self._history: list[str] = []  # attempts and verdicts, for the planner
        self._log: list[str] = []  # measurements only, for the verifier
        self._not_found: list[str] = []
        self._met: list[bool] = []
        self._achieved = False  # some requirement's last subgoal has been carried out

    def abort(self, fault: str) -> None:
        """End at once, whichever role is at work, because the arm can no longer move."""
        if not self._fault.done():
            self._fault.set_result(fault)

    async def run(self) -> tuple[Outcome, str]:
        """The outcome and its reason. Cancelling this ends the work in flight first."""
        limit_s = self._settings.time_limit_s
        work = asyncio.ensure_future(self._pursue_task())
        timer = asyncio.ensure_future(self._clock.sleep(limit_s))
        try:
            endings: list[asyncio.Future[Any]] = [work, timer, self._fault]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            if self._fault.done():
                return Outcome.FAULTED, self._fault.result()
            if not work.done():
                return Outcome.GAVE_UP, f"the time limit of {limit_s:g} s passed"
            return Outcome.SUCCEEDED, work.result()
        except asyncio.CancelledError:
            return Outcome.CANCELLED, "the mission was cancelled"
        except _End as end:
            return end.outcome, end.reason
        except MotorMindError as error:
            blames_model = error.code.startswith("model_")
            return Outcome.FAILED if blames_model else Outcome.FAULTED, error.message
        finally:
            self._enter(Phase.VERIFYING, self._ids)  # void the attempt before waiting for it
            timer.cancel()
            work.cancel()
            await asyncio.gather(work, timer, return_exceptions=True)

    async def _pursue_task(self) -> str:
        plan: Plan | None = None
        problem = ""
        for _ in range(self._settings.replans + 1):
            plan = await self._plan(plan)
            while plan.subgoals:
                subgoal, *rest = plan.subgoals
                verdict = await self._pursue_subgoal(subgoal, plan.requirements)
                if not verdict.done:
                    break
                plan = Plan(plan.requirements, tuple(rest))
                if all(later.requirement != subgoal.requirement for later in rest):
                    self._met[subgoal.requirement] = self._achieved = True
            else:
                verdict = await self._verify_task(plan.requirements)
                if verdict.done:
                    return verdict.reason
            problem = verdict.reason
        raise _End(
            Outcome.GAVE_UP, f"still not done after {self._settings.replans} replans: {problem}"
        )

    async def _plan(self, previous: Plan | None) -> Plan:
        self._enter(Phase.PLANNING, self._ids)
        plan = await self._crew.plan(
            self._ids, self._instruction, previous, tuple(self._met), tuple(self._history)
        )
        if plan.impossible:
            raise _End(Outcome.GAVE_UP, f"the planner found it impossible: {plan.impossible}")
        # Whichever planner is plugged in, a replan cannot change what the task requires.
        requirements = plan.requirements if previous is None else previous.requirements
        if not requirements or any(s.requirement >= len(requirements) for s in plan.subgoals):
            raise _End(Outcome.FAILED, "the plan does not say which end state each subgoal serves")
        self._met = self._met or [False] * len(requirements)
        steps = "; ".join(f"{n}. {each.text}" for n, each in enumerate(plan.subgoals, 1))
        self._tell(self._ids, "plan", steps or "nothing is left to do")
        return Plan(requirements, plan.subgoals)

    async def _pursue_subgoal(
        self, subgoal: Subgoal, requirements: Sequence[Requirement]
    ) -> Verdict:
        advice = ""
        for retries_left in range(self._settings.retries, -1, -1):
            attempt = f"{self._ids.mission}/{next(self._attempts)}"
            ids = Ids(self._ids.mission, subgoal.id, attempt)
            self._enter(Phase.ATTEMPTING, ids, subgoal)
            self._tell(ids, "subgoal", subgoal.text + (" (retry)" if advice else ""))
            report = await self._crew.attempt(ids, self._instruction, subgoal, advice)
            self._enter(Phase.VERIFYING, Ids(ids.mission, ids.subgoal), subgoal)
            verdict = await self._judge(ids, subgoal, requirements, report)
            self._record(f"{subgoal.skill.value} {quoted(subgoal.text)}", verdict)
            if verdict.done or verdict.replan or not retries_left:
                break
            advice = verdict.reason
        return verdict

    async def _judge(
        self, ids: Ids, subgoal: Subgoal, requirements: Sequence[Requirement], report: AttemptReport
    ) -> Verdict:
        if report.ids != ids:
            return Verdict(ids, False, "the executor answered for another attempt", "measured")
        self._log += report.log
        if report.ending is Ending.FAULTED:
            raise _End(Outcome.FAULTED, report.reason)
        if report.ending is Ending.DRY_RUN:
            raise _End(Outcome.CANCELLED, f"dry run, so nothing moved: {report.reason}")
        if report.ending is Ending.NOT_FOUND:
            self._not_found.append(report.reason)
            if self._not_found.count(report.reason) > self._settings.retries + 1:
                raise _End(Outcome.GAVE_UP, report.reason)  # a retry and a replan did not help
        return await self._verify(ids, requirements, subgoal, report)

    async def _verify_task(self, requirements: Sequence[Requirement]) -> Verdict:
        self._enter(Phase.VERIFYING, self._ids)
        verdict = await self._verify(self._ids, requirements, None, None)
        if verdict.done and verdict.basis == "model" and not self._achieved:
            reason = "the model calls the task done, but nothing was carried out or measured"
            verdict = Verdict(self._ids, False, reason, "measured")
        for index, truth in enumerate(verdict.met[: len(self._met)]):
            self._met[index] = truth is Truth.TRUE
        self._record("the whole task", verdict)
        return verdict

    async def _verify(
        self,
        ids: Ids,
        requirements: Sequence[Requirement],
        subgoal: Subgoal | None,
        report: AttemptReport | None,
    ) -> Verdict:
        verdict = await self._crew.verify(
            ids, self._instruction, requirements, subgoal, report, tuple(self._log)
        )
        if verdict.ids != ids:
            return Verdict(ids, False, "the verifier answered for another attempt", "measured")
        return verdict

    def _record(self, what: str, verdict: Verdict) -> None:
        status = "done" if verdict.done else "not done"
        self._history.append(f"{what}: {status}, {quoted(verdict.reason)}")
        scope = "subgoal" if verdict.ids.attempt else "task"
        self._tell(verdict.ids, "verdict", f"{scope} {status} ({verdict.basis}): {verdict.reason}")

    def _enter(self, phase: Phase, ids: Ids, subgoal: Subgoal | None = None) -> None:
        self._crew.announce(MissionState(ids, phase, self._instruction, subgoal))
