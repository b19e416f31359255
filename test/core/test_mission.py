"""A mission retries, then replans, ends for a named reason, and ignores what comes too late."""

import asyncio
from dataclasses import replace

import pytest
from support.logic import CUBE_IN_BOWL, PICK, PLACE, ManualClock, in_loop, settle, silent

from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.mission import Mission, check_instruction
from motormind_ros.core.plan import (
    AttemptReport,
    Ending,
    Outcome,
    Phase,
    Plan,
    Relation,
    Requirement,
    Verdict,
)
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.values import Ids, Truth

PLAN = Plan((CUBE_IN_BOWL,), (PICK, PLACE))
DONE = {"done": True, "reason": "seen", "basis": "both"}
NOT_DONE = {"done": False, "reason": "missed", "basis": "measured"}


class Crew:
    """Answers from lists. Once a list runs out, everything goes well."""

    def __init__(self, plans=(PLAN,), endings=(), verdicts=()):
        self.plans, self.endings, self.verdicts = list(plans), list(endings), list(verdicts)
        self.replans, self.attempts, self.logs, self.states = [], [], [], []

    async def plan(self, ids, instruction, previous, met, history):
        if previous:
            self.replans.append((previous, met, history))
        return await self._next(self.plans, previous)

    async def attempt(self, ids, instruction, subgoal, advice):
        self.attempts.append((ids, subgoal.id, advice))
        ending = await self._next(self.endings, Ending.MEASURED_DONE)
        if isinstance(ending, AttemptReport):
            return ending
        return AttemptReport(ids, ending, ending.value, (f"moved for {subgoal.id}",), True)

    async def verify(self, ids, instruction, requirements, subgoal, report, log):
        self.logs.append(log)
        return Verdict(**{"ids": ids, **await self._next(self.verdicts, DONE)})

    def announce(self, state):
        self.states.append(state)

    async def _next(self, answers, otherwise):
        answer = answers.pop(0) if answers else otherwise
        if isinstance(answer, Exception):
            raise answer
        return await answer if isinstance(answer, asyncio.Future) else answer

    @property
    def tried(self):
        return [subgoal for _, subgoal, _ in self.attempts]


def mission(crew, clock=None, **settings):
    return Mission("m", "do it", crew, MissionSettings(**settings), clock or ManualClock(), silent)


@in_loop
async def test_each_attempt_and_then_the_whole_task_is_verified():
    crew = Crew()
    assert await mission(crew).run() == (Outcome.SUCCEEDED, "seen")
    assert crew.tried == ["pick-1", "place-2"]
    assert len(crew.logs) == 3
    assert crew.logs[-1] == ("moved for pick-1", "moved for place-2")


@in_loop
async def test_a_failure_is_retried_with_its_reason_under_a_new_attempt_id():
    crew = Crew(verdicts=[NOT_DONE])
    assert (await mission(crew).run())[0] is Outcome.SUCCEEDED
    assert crew.attempts[:2] == [
        (Ids("m", "pick-1", "m/1"), "pick-1", ""),
        (Ids("m", "pick-1", "m/2"), "pick-1", "missed"),
    ]
    assert not crew.replans


@in_loop
async def test_a_failed_retry_leads_to_a_replan():
    crew = Crew(verdicts=[DONE, NOT_DONE, NOT_DONE])
    assert (await mission(crew).run())[0] is Outcome.SUCCEEDED
    ((previous, met, history),) = crew.replans
    assert (previous.subgoals, met, len(history)) == ((PLACE,), (False,), 3)


@in_loop
async def test_a_fault_of_the_plan_skips_the_retry():
    crew = Crew(verdicts=[{**NOT_DONE, "replan": True}])
    await mission(crew).run()
    assert len(crew.replans[0][2]) == 1


@in_loop
async def test_a_replan_keeps_what_is_met_and_cannot_change_the_requirements():
    both = (CUBE_IN_BOWL, Requirement("the corn is in the box", Relation.IN, "corn", "box"))
    second = tuple(replace(each, id=f"{each.id}b", requirement=1) for each in (PICK, PLACE))
    crew = Crew(
        plans=[Plan(both, (PICK, PLACE, *second)), Plan((Requirement("easier"),), second)],
        verdicts=[DONE, DONE, NOT_DONE, NOT_DONE, NOT_DONE, NOT_DONE],
    )
    await mission(crew).run()
    assert [(plan.requirements, met) for plan, met, _ in crew.replans] == [
        (both, (True, False))
    ] * 2


@in_loop
async def test_the_whole_task_verdict_reopens_a_requirement():
    crew = Crew([PLAN, PLAN], verdicts=[DONE, DONE, {**NOT_DONE, "met": (Truth.FALSE,)}])
    assert (await mission(crew).run())[0] is Outcome.SUCCEEDED
    assert crew.replans[0][1] == (False,)
    assert crew.tried == ["pick-1", "place-2"] * 2


@in_loop
async def test_a_claim_of_done_is_not_success():
    crew = Crew(endings=[Ending.CLAIMED_DONE] * 9, verdicts=[NOT_DONE] * 9)
    outcome, reason = await mission(crew, replans=1).run()
    assert (outcome, len(crew.attempts)) == (Outcome.GAVE_UP, 4)
    assert "missed" in reason


@pytest.mark.parametrize(("basis", "outcome"), [("model", "gave_up"), ("both", "succeeded")])
@in_loop
async def test_an_empty_plan_succeeds_only_by_measurement(basis, outcome):
    crew = Crew([Plan((CUBE_IN_BOWL,), ())], verdicts=[{**DONE, "basis": basis}] * 9)
    assert (await mission(crew).run())[0].value == outcome


@in_loop
async def test_an_impossible_task_gives_up_before_any_attempt():
    crew = Crew([Plan((), (), impossible="there is no banana")])
    outcome, reason = await mission(crew).run()
    assert (outcome, crew.attempts) == (Outcome.GAVE_UP, [])
    assert "banana" in reason


@in_loop
async def test_an_object_that_stays_unfound_after_a_replan_ends_the_mission():
    crew = Crew(endings=[Ending.NOT_FOUND] * 9, verdicts=[NOT_DONE] * 9)
    assert await mission(crew).run() == (Outcome.GAVE_UP, "not_found")
    assert (len(crew.attempts), len(crew.replans)) == (3, 1)


@pytest.mark.parametrize(
    ("script", "outcome"),
    [
        ({"plans": [MotorMindError("model_unreachable", "the cause")]}, Outcome.FAILED),
        ({"verdicts": [MotorMindError("unavailable", "the cause")]}, Outcome.FAULTED),
        ({"endings": [MotorMindError("camera_stale", "the cause")]}, Outcome.FAULTED),
    ],
)
@in_loop
async def test_an_error_ends_the_mission_with_its_cause(script, outcome):
    assert await mission(Crew(**script)).run() == (outcome, "the cause")


@pytest.mark.parametrize(
    ("ending", "outcome"), [(Ending.FAULTED, Outcome.FAULTED), (Ending.DRY_RUN, Outcome.CANCELLED)]
)
@in_loop
async def test_a_fault_or_dry_run_is_never_retried(ending, outcome):
    crew = Crew(endings=[ending])
    assert (await mission(crew).run())[0] is outcome
    assert (len(crew.attempts), crew.logs) == (1, [])


@in_loop
async def test_answers_for_an_earlier_attempt_count_for_nothing():
    earlier = Ids("m", "pick-1", "m/1")
    crew = Crew(
        endings=[Ending.STALLED, AttemptReport(earlier, Ending.MEASURED_DONE, "", ("late",))],
        verdicts=[NOT_DONE, {**DONE, "ids": earlier}],
    )
    assert (await mission(crew, retries=3).run())[0] is Outcome.SUCCEEDED
    assert crew.tried == ["pick-1"] * 4 + ["place-2"]
    assert "late" not in crew.logs[-1]


@pytest.mark.parametrize("how", ["time", "cancel", "fault"])
@in_loop
async def test_ending_early_voids_the_attempt_in_flight(how):
    pending, clock = asyncio.Future(), ManualClock()
    crew = Crew(endings=[pending])
    subject = mission(crew, clock, time_limit_s=10)
    task = asyncio.ensure_future(subject.run())
    await settle()
    assert (crew.states[-1].phase, crew.states[-1].ids.attempt) == (Phase.ATTEMPTING, "m/1")
    if how == "time":
        await clock.advance(10)
    elif how == "cancel":
        task.cancel()
    else:
        subject.abort("collision")
    expected = {"time": Outcome.GAVE_UP, "cancel": Outcome.CANCELLED, "fault": Outcome.FAULTED}
    assert (await task)[0] is expected[how]
    assert pending.cancelled()
    assert crew.states[-1].ids.attempt == ""


@pytest.mark.parametrize("instruction", ["", " \n\t", "\ufeff", "...", "x" * 2001])
def test_an_empty_or_huge_instruction_is_refused(instruction):
    with pytest.raises(UsageError, match="instruction"):
        check_instruction(instruction, MissionSettings())
