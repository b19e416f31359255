"""A mission carries on after a change, gives up for a named reason, parks, and can be helped."""

import asyncio
from dataclasses import replace

import pytest
from support.logic import CUBE_IN_BOWL, PICK, PLACE, ManualClock, in_loop, settle
from support.scripted_roles import DONE, NOT_DONE, PLAN, Roles, mission, named, outcome_of

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.observations import Change, ChangeKind
from motormind_ros.core.plan import AttemptReport, Ending, Need, Phase, Plan, Requirement, Trend
from motormind_ros.core.values import Truth

UNSAFE = "unsafe stop: a hand is on the table"
NO_BANANA = Plan((), (), impossible="there is no banana")


def stopped_by(kind, missions):
    def ending(ids):
        missions[0].on_change(Change(ids, kind, "cube", "it moved"))
        return AttemptReport(ids, Ending.STOPPED, kind.value, moved=True)

    return ending


async def started(subject):
    task = asyncio.ensure_future(subject.run())
    await settle()
    return task


@in_loop
async def test_measured_shifts_cost_no_retry_and_cast_no_doubt_on_other_tracks():
    missions = []
    roles = Roles(
        endings=[stopped_by(ChangeKind.TARGET_MOVED, missions)] * 3, verdicts=[NOT_DONE] * 3
    )
    missions.append(mission(roles, retries=0))
    assert named(await missions[0].run())[0] == "succeeded"
    assert [(name, advice) for _, name, advice in roles.attempts[:4]] == [("pick-1", "")] * 4
    assert not roles.replans


@in_loop
async def test_a_stop_on_the_models_word_asks_for_a_fresh_look_and_resumes_are_bounded():
    roles = Roles(endings=[Ending.STOPPED] * 3, verdicts=[NOT_DONE] * 3)
    assert (await outcome_of(roles, retries=0, resumes=2))[0] == "succeeded"
    assert [advice for _, _, advice in roles.attempts[:4]] == ["", "missed", "missed", ""]
    assert len(roles.replans) == 1


@in_loop
async def test_a_path_that_stays_blocked_is_waited_for_and_then_the_arm_stays_still():
    missions, clock = [], ManualClock()
    roles = Roles(endings=[stopped_by(ChangeKind.INTRUSION, missions)] * 2, verdicts=[NOT_DONE] * 2)
    missions.append(mission(roles, clock, resumes=1))
    task = await started(missions[0])
    assert roles.tried == ["pick-1"]
    await clock.advance(2)
    assert (named(await task)[0], roles.tried) == ("unsafe_scene", ["pick-1"] * 2)


@in_loop
async def test_a_hand_that_stays_and_leaves_no_route_is_waited_for_and_not_parked_past():
    missions, clock = [], ManualClock()
    endings = [stopped_by(ChangeKind.INTRUSION, missions), *[Ending.NO_ANCHOR] * 2]
    roles = Roles(endings=endings, verdicts=[NOT_DONE, *[NOT_DONE | {"replan": True}] * 2])
    missions.append(mission(roles, clock, resumes=2))
    task = await started(missions[0])
    for _ in range(2):
        await clock.advance(2)
    assert (named(await task)[0], roles.tried) == ("unsafe_scene", ["pick-1"] * 3)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [(Ending.NOT_FOUND, "absent_object"), (Ending.NO_ANCHOR, "unreachable_object")],
)
@in_loop
async def test_a_barrier_that_outlasts_a_retry_and_a_replan_is_named(ending, cause):
    roles = Roles(
        endings=[lambda ids: AttemptReport(ids, ending, "why")] * 3, verdicts=[NOT_DONE] * 3
    )
    assert await outcome_of(roles) == (cause, "why")
    assert (roles.tried, len(roles.replans)) == (["pick-1"] * 3, 1)  # it never moved, so no parking


@in_loop
async def test_a_neighbour_that_is_refused_too_leaves_the_planner_another_try():
    aside = replace(PLAN, subgoals=(replace(PICK, target="neighbour"), PLACE))
    roles = Roles([PLAN, aside, PLAN], endings=[Ending.NO_ANCHOR] * 5, verdicts=[NOT_DONE] * 5)
    assert (await outcome_of(roles))[0] == "succeeded"
    assert len(roles.replans) == 2


@in_loop
async def test_plans_that_fail_alike_are_a_loop():
    roles = Roles(endings=[Ending.STALLED] * 3, verdicts=[NOT_DONE] * 3)
    assert (await outcome_of(roles, retries=0))[0] == "unproductive_loop"
    assert roles.tried == ["pick-1"] * 3 + ["park"]


@in_loop
async def test_work_that_is_undone_again_and_again_is_a_loop():
    undone = {**NOT_DONE, "met": (Truth.FALSE,)}
    roles = Roles([PLAN] * 3, verdicts=[DONE, DONE, undone] * 3)
    assert (await outcome_of(roles))[0] == "unproductive_loop"
    trends = [each.progress for each in roles.states]
    assert list(dict.fromkeys(trends)) == [Trend.UNKNOWN, Trend.CLOSER, Trend.UNDOING]


@in_loop
async def test_meeting_one_more_requirement_renews_the_replans():
    second = tuple(replace(each, requirement=1) for each in (PICK, PLACE))
    plan = Plan((CUBE_IN_BOWL, CUBE_IN_BOWL), (PICK, PLACE, *second))
    roles = Roles([plan], verdicts=[NOT_DONE, DONE, DONE, NOT_DONE])
    assert (await outcome_of(roles, retries=0, replans=1))[0] == "succeeded"
    assert len(roles.replans) == 2


@pytest.mark.parametrize(
    ("requirement", "measured", "met", "looks"),
    [
        (CUBE_IN_BOWL, Truth.UNKNOWN, Truth.TRUE, True),
        (CUBE_IN_BOWL, Truth.TRUE, Truth.TRUE, False),
        (Requirement("it is tidy"), Truth.UNKNOWN, Truth.TRUE, False),
        (Requirement("it is tidy"), Truth.UNKNOWN, Truth.UNKNOWN, True),
    ],
)
@in_loop
async def test_unknown_leads_to_one_better_look(requirement, measured, met, looks):
    first = {**DONE, "done": met is Truth.TRUE, "measured": (measured,), "met": (met,)}
    again = {**first, "done": True, "reason": "seen better"}
    first["needs"] = Need.NOTHING if first["done"] else Need.EVIDENCE
    roles = Roles([Plan((requirement,), (PICK, PLACE))], verdicts=[DONE, DONE, first, again])
    assert await outcome_of(roles) == ("succeeded", "seen better" if looks else "seen")
    assert roles.tried.count("withdraw") == looks


@pytest.mark.parametrize(
    ("tokens", "cost", "cause"), [(101, 0, "token_budget"), (1, 0.6, "cost_budget")]
)
@in_loop
async def test_a_spent_budget_ends_the_attempt_parks_and_asks_for_no_help(tokens, cost, cause):
    attempt, parking = asyncio.Future(), asyncio.Future()
    roles = Roles(endings=[attempt, parking])
    subject = mission(roles, max_tokens=100, max_cost_usd=0.5, help_wait_s=60)
    task = await started(subject)
    subject.spent(100, 0.5)
    await settle()
    assert not attempt.done()
    subject.spent(tokens, cost)
    await settle()
    subject.spent(tokens + 1, cost + 1)  # a late answer does not cut the parking short
    with pytest.raises(MotorMindError, match="ending"):
        subject.instruct("too late")
    parking.set_result(Ending.MEASURED_DONE)
    outcome, reason = named(await task)
    assert (outcome, roles.tried, attempt.cancelled()) == (cause, ["pick-1", "park"], True)
    assert "not parked" not in reason


@pytest.mark.parametrize(
    ("parking", "outcome", "said"),
    [
        (Ending.STALLED, "retry_budget", "not parked: stalled"),
        (MotorMindError("unavailable", "no executor"), "retry_budget", "not parked: no executor"),
        (Ending.FAULTED, "faulted", "missed; then faulted"),
    ],
)
@in_loop
async def test_a_failure_to_park_is_reported(parking, outcome, said):
    roles = Roles(endings=[Ending.STALLED, parking], verdicts=[NOT_DONE])
    result = await outcome_of(roles, retries=0, replans=0)
    assert result[0] == outcome
    assert said in result[1]


@in_loop
async def test_an_unsafe_stop_gives_up_without_another_move():
    roles = Roles(endings=[asyncio.Future()])
    subject = mission(roles)
    task = await started(subject)
    subject.abort(UNSAFE, "unsafe")
    assert (named(await task), roles.tried) == (("unsafe_scene", UNSAFE), ["pick-1"])


@in_loop
async def test_a_new_instruction_voids_the_attempt_and_brings_new_requirements():
    carrying = asyncio.Future()
    other = Plan((Requirement("the cube is in the box"),), (replace(PLACE, id="place-9"),))
    roles = Roles([PLAN, other], endings=[Ending.MEASURED_DONE, carrying])
    subject = mission(roles)
    task = await started(subject)
    subject.instruct("wait")
    subject.instruct("the box instead")
    assert named(await task)[0] == "succeeded"
    assert (carrying.cancelled(), roles.tried) == (True, ["pick-1", "place-2", "place-9"])
    instruction, history = roles.first_plans[1]
    assert instruction == roles.states[-1].instruction == "the box instead"
    assert 'The task was "do it" until now.' in history
    assert len({ids.attempt for ids, _, _ in roles.attempts}) == 3


@in_loop
async def test_a_fault_outranks_a_new_instruction():
    subject = mission(Roles(endings=[asyncio.Future()]))
    task = await started(subject)
    subject.instruct("something else")
    subject.abort("collision")
    assert named(await task) == ("faulted", "collision")


@in_loop
async def test_help_resumes_the_mission_with_the_hint_and_waiting_costs_no_time():
    roles, clock = Roles([NO_BANANA]), ManualClock()
    subject = mission(roles, clock, time_limit_s=10, help_wait_s=100)
    with pytest.raises(MotorMindError, match="not waiting"):
        subject.resume(True, "")
    task = await started(subject)
    subject.abort("operator stop: to reach in")
    await clock.advance(99)
    assert (roles.states[-1].phase, task.done()) == (Phase.WAITING, False)
    subject.resume(True, "it is the yellow one")
    assert named(await task)[0] == "succeeded"
    assert "it is the yellow one" in roles.first_plans[1][1][-1]


@pytest.mark.parametrize("answered", [True, False])
@in_loop
async def test_without_help_it_gives_up_for_the_first_reason(answered):
    clock = ManualClock()
    subject = mission(Roles([NO_BANANA]), clock, help_wait_s=100)
    task = await started(subject)
    if answered:
        subject.resume(False, "")
    else:
        await clock.advance(100)
    assert named(await task)[0] == "impossible"


@in_loop
async def test_it_does_not_park_through_what_has_just_entered_its_path():
    missions, clock = [], ManualClock()
    roles = Roles(endings=[stopped_by(ChangeKind.INTRUSION, missions)])  # but the pick is done
    missions.append(mission(roles, clock, time_limit_s=1))
    task = await started(missions[0])
    await clock.advance(1)
    assert (named(await task)[0], roles.tried) == ("time_budget", ["pick-1"])


@in_loop
async def test_an_instruction_that_cannot_be_followed_leaves_the_arm_where_it_stopped():
    roles = Roles([PLAN, NO_BANANA], endings=[Ending.MEASURED_DONE, asyncio.Future()])
    subject = mission(roles)
    task = await started(subject)
    subject.instruct("hold it right there")
    assert (named(await task)[0], roles.tried) == ("impossible", ["pick-1", "place-2"])


@in_loop
async def test_resuming_with_no_hint_keeps_the_requirements_and_renews_the_retries():
    roles = Roles(verdicts=[DONE, NOT_DONE])
    subject = mission(roles, retries=0, replans=0, help_wait_s=9)
    task = await started(subject)
    subject.resume(True, " ")
    assert named(await task)[0] == "succeeded"
    assert (len(roles.first_plans), roles.replans[0][0].subgoals) == (1, (PLACE,))


@in_loop
async def test_a_free_move_that_was_stopped_is_told_how_far_it_has_come():
    plan = Plan((Requirement("it is 20 cm left"),), (replace(PICK, skill="move"),))
    roles = Roles([plan], endings=[Ending.STOPPED], verdicts=[NOT_DONE])
    await outcome_of(roles)
    assert "Already carried out: moved for pick-1" in roles.attempts[1][2]


@in_loop
async def test_a_drop_is_undoing():
    missions = []
    roles = Roles(endings=[stopped_by(ChangeKind.PAYLOAD_DROPPED, missions)], verdicts=[NOT_DONE])
    missions.append(mission(roles))
    await missions[0].run()
    assert Trend.UNDOING in [each.progress for each in roles.states]


@in_loop
async def test_objects_that_were_found_in_the_end_do_not_add_up_to_an_absent_one():
    roles = Roles(
        [Plan((CUBE_IN_BOWL,), (PICK, PLACE) * 3)],
        endings=[Ending.NOT_FOUND, *[Ending.MEASURED_DONE] * 3] * 3,
        verdicts=[NOT_DONE, DONE, DONE] * 3,
    )
    assert (await outcome_of(roles))[0] == "succeeded"


@pytest.mark.parametrize(("unseen", "between"), [(PICK, ["withdraw"]), (PLACE, [])])
@in_loop
async def test_an_empty_arm_gets_out_of_the_way_of_what_no_camera_finds(unseen, between):
    plan = Plan((CUBE_IN_BOWL,), (unseen,))
    roles = Roles([plan], endings=[Ending.NOT_FOUND], verdicts=[NOT_DONE])
    await outcome_of(roles)
    assert roles.tried == [unseen.id, *between, unseen.id]
