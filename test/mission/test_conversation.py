"""An answer is checked as a success is, an unclear task moves nothing, and little is remembered."""

import asyncio
import math
from dataclasses import replace

import pytest
from support.logic import (
    IDS,
    PICK,
    PLACE,
    ScriptedAsker,
    arm_at,
    in_loop,
    observation,
    planner_of,
    text_of,
)
from support.scripted_roles import DONE, NOT_DONE, PLAN, Roles, mission, named
from support.verifying import World, close_up, task, verifier

from motormind_ros.core.earlier import EarlierMission, EarlierPose
from motormind_ros.core.geometry import vector
from motormind_ros.core.observations import Fix, Survey
from motormind_ros.core.places import EARLIER, Place
from motormind_ros.core.plan import MissionState, Need, Outcome, Plan, Relation, Requirement, Stages
from motormind_ros.core.values import Ids, Truth
from motormind_ros.mission.recent import MOST_CHARACTERS, RecentMissions
from motormind_ros.perception.predicates.counting import measure_count
from motormind_ros.roles.planner.planning import SoFar


def counted(number):
    fact = Requirement("so many", Relation.AT_REST, "red thing", count=number)
    return Plan((fact,), (), answer=f"Es sind {number}.")


def fix(x):
    return Fix("brick", vector(x, 0.1, 0.05), vector(0.08, 0.03, 0.02), 0.4, 0.006, 0, "depth", ())


@in_loop
async def test_a_refuted_answer_is_corrected_and_nothing_moves():
    roles = Roles([counted(2), counted(3)], verdicts=[NOT_DONE, DONE])
    end = await mission(roles).run()
    assert (end.outcome, end.answer, roles.tried) == (Outcome.SUCCEEDED, "Es sind 3.", [])
    assert [each.answer for each in roles.stages] == ["Es sind 2.", "Es sind 3."]


@pytest.mark.parametrize("then", [[counted(2)], [PLAN], [counted(n) for n in range(3, 20)]])
@in_loop
async def test_a_refuted_answer_is_not_repeated_made_true_or_guessed_for_ever(then):
    roles = Roles([counted(2), *then], verdicts=[NOT_DONE] * 12)
    end = await mission(roles).run()
    assert (named(end)[0], end.answer, roles.tried) == ("unverified", "", [])


@in_loop
async def test_a_question_moves_the_arm_only_to_look_and_leaves_its_load_alone():
    roles = Roles([counted(2)] * 2, verdicts=[NOT_DONE | {"needs": Need.EVIDENCE}] * 2)
    assert named(await mission(roles).run())[0] == "unverified"
    assert roles.tried == ["withdraw"]


@in_loop
async def test_an_answer_that_geometry_has_no_say_in_is_refused():
    end = await mission(Roles([Plan((Requirement("so"),), (), answer="Done.")])).run()
    assert (end.outcome, end.answer) == (Outcome.FAILED, "")


@pytest.mark.parametrize(
    ("measured", "words", "done"),
    [(Truth.TRUE, "yes", True), (Truth.FALSE, "yes", False), (Truth.TRUE, "no", False)],
)
@in_loop
async def test_either_witness_refutes_an_answer_even_with_the_jaws_full(measured, words, done):
    asker, facts = ScriptedAsker(task("yes", words)), [*counted(2).requirements, Requirement("w")]
    judge = verifier(World(measured, Truth.UNKNOWN, hold=Truth.TRUE), asker)
    verdict = await judge.judge_task(IDS, "Wie viele?", facts, (), stages=Stages(answer="2"))
    assert (verdict.done, verdict.needs) == (done, Need.NOTHING)


def test_a_kind_that_no_view_shows_confirms_only_a_count_of_none():
    found = [measure_count(counted(n).requirements[0], [], []).truth for n in (0, 1)]
    assert found == [Truth.TRUE, Truth.UNKNOWN]


@in_loop
async def test_the_planner_must_tie_its_number_to_a_measured_count():
    def reply(text, how_many, count, relation="at_rest"):
        fact = {"text": "t", "relation": relation, "subject": "s", "reference": "", "count": count}
        answer = {"text": text, "how_many": how_many}
        plan = {"rationale": "r", "requirements": [fact], "subgoals": [], "impossible": None}
        return plan | {"answer": answer}

    wrong = [reply("2", 2, 2, "other"), reply("2", 2, 3), reply("赤は３個", 2, 2)]
    asker = ScriptedAsker(wrong[0], *wrong, reply("赤は\n2個", 2, 2), tries=4)
    plan = await planner_of(asker, observation(arm_at())).plan(IDS, "赤はいくつ", SoFar())
    assert (plan.answer, len(asker.corrections)) == ("赤は 2個", 3)


@in_loop
async def test_an_unclear_task_ends_unmoved_with_its_question_or_waits_for_the_reply():
    asking = Plan((), (), question="Welcher Würfel?")
    roles = Roles([asking])
    end = await mission(roles).run()
    assert (named(end)[0], end.question, roles.tried) == ("ambiguous", "Welcher Würfel?", [])
    assert "Welcher Würfel?" in end.reason
    waiting = mission(roles := Roles([asking]), help_wait_s=60)
    running = asyncio.ensure_future(waiting.run())
    while not waiting.question:
        await asyncio.sleep(0)
    waiting.instruct("der linke")
    assert (await running).outcome is Outcome.SUCCEEDED
    assert roles.first_plans[-1][0] == "der linke"


def test_the_memory_has_where_a_thing_stood_and_how_far_the_jaws_turned_it():
    recent, ids = RecentMissions(2), Ids("m", PICK.id)
    recent.on_mission(MissionState(ids, subgoal=PICK))
    for x in (0.4, 0.405, 0.5):  # the last is after a push
        recent.on_survey(Survey(ids, "", fix(x)))
    held = arm_at(hold=Truth.TRUE)
    recent.on_arm_state(held)
    recent.add(EarlierMission("x" * 999, Outcome.SUCCEEDED))
    recent.on_mission(MissionState(Ids("n", PLACE.id), subgoal=PLACE))
    for turn in (1, 2, 3, 4):
        recent.on_arm_state(replace(held, pose=held.pose.moved(vector(), vector(z=turn))))
    ((pose,),) = (each.poses for each in recent.missions)
    assert (pose.fix.centre_m[0], pose.turned_rad) == pytest.approx((0.405, 4))
    assert len(recent.missions[0].instruction) == MOST_CHARACTERS
    for name in "abc":
        recent.add(EarlierMission(name, Outcome.FAILED))
    assert [(each.instruction, each.poses) for each in recent.missions] == [("b", ()), ("c", ())]
    recent.forget()
    assert recent.missions == ()


@in_loop
async def test_an_earlier_pose_becomes_a_place_and_costs_a_first_mission_nothing():
    earlier = [
        EarlierMission(words, Outcome.SUCCEEDED, poses=(EarlierPose("brick", fix(x), turn),))
        for words, x, turn in (("turn it", 0.4, math.pi / 2), ("again", 0.5, 0.5))
    ]
    end = {"text": "t", "relation": "at", "subject": "brick", "reference": "", "place": 0}
    back = {"rationale": "r", "requirements": [end], "subgoals": [], "impossible": None}
    replies = [back | {"requirements": [], "needs": ["places"]}]
    replies += [back | {"places": [{"text": "before", "earlier": n}]} for n in (3, 1)]
    asker = ScriptedAsker(*replies, back | {"impossible": "no", "requirements": []})
    asker.boxes = lambda role: type("Boxes", (), {"describe": lambda *_: ""})()
    planner = planner_of(asker, observation(arm_at()))
    (required,) = (await planner.plan(IDS, "undo both", SoFar(earlier=earlier))).requirements
    assert required.place.point_m == pytest.approx((0.4, 0.1, 0.04))
    assert (required.place.heading_rad, required.place.turn_rad) == (0.4, -math.pi / 2 - 0.5)
    assert "no earlier pose 3" in asker.corrections[0]
    await planner.plan(Ids("first"), "x", SoFar())
    assert "Earlier" not in asker.requests[-1].system + text_of(asker.requests[-1])


@in_loop
async def test_the_verifier_gets_no_earlier_outcome_and_cannot_vouch_for_an_earlier_pose():
    back = Requirement("back", Relation.AT, "cube", place=Place("before", method=EARLIER))
    earlier = [EarlierMission("move it", Outcome.SUCCEEDED, "an answer")]
    asker, world = ScriptedAsker(task("yes"), task("yes"), *[close_up()] * 3), World()
    judge, verdict = verifier(world, asker), None
    for _ in range(2):
        objections = verdict.objections if verdict else ()
        verdict = await judge.judge_task(
            IDS, "x", [back], ["moved"], "", Stages(), objections, earlier
        )
        assert not verdict.done
    text = text_of(asker.requests[0])
    assert ['"move it"' in text, "succeeded" in text, "an answer" in text] == [True, False, False]
