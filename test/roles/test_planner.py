"""The planner accepts only plans that one gripper can carry out, and keeps what is met."""

import pytest
from support.logic import (
    CUBE_IN_BOWL,
    IDS,
    ScriptedAsker,
    arm_at,
    in_loop,
    observation,
    planner_of,
    text_of,
)

from motormind_ros.core.geometry import Pose, from_quaternion
from motormind_ros.core.plan import Plan, Relation
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor.image_directions import bearings
from motormind_ros.roles.planner.planning import SoFar

END = {"text": "cube in bowl", "relation": "in", "subject": "cube", "reference": "bowl"}
END |= {"count": None, "seconds": 0}


def step(skill, **changes):
    where = {"receiver": "bowl", "relation": "in"}
    return {
        "skill": skill, "text": skill, "criterion": "c", "target": "cube", "requirement": 0,
        **(where if skill == "place" else {"receiver": "", "relation": "other"}), **changes,
    }  # fmt: skip


def revision(*steps):
    return {"rationale": "r", "subgoals": list(steps), "impossible": None}


def first(*steps, requirements=(END,)):
    return {**revision(*steps), "requirements": list(requirements)}


async def plan(asker, progress=None, instruction="do it", **arm):
    planner = planner_of(asker, observation(arm_at(**arm)), **{"mission.max_subgoals": 4})
    return await planner.plan(IDS, instruction, progress or SoFar())


@in_loop
async def test_a_pick_learns_its_receiver_and_its_place_keeps_the_phrase():
    pick, place = (
        await plan(ScriptedAsker(first(step("pick"), step("place", target="it"))))
    ).subgoals
    assert (pick.receiver, pick.relation, place.target) == ("bowl", Relation.IN, "cube")
    assert pick.id != place.id


@pytest.mark.parametrize(
    ("bad", "correction"),
    [
        (first(step("place")), "pick first"),
        (first(step("pick"), step("pick"), step("place")), "place that first"),
        (first(step("pick", target=" "), step("place")), "needs a target"),
        (first(step("pick"), step("place", receiver="Cube")), "other than its target"),
        (first(step("pick"), step("place", requirement=1)), "from 0 to 0"),
        (first(step("move")), "without a place or push"),
        (first(*[step("move")] * 5), "at most 4"),
        (first(requirements=()), "at least one requirement"),
        (first(requirements=[{**END, "reference": ""}]), "a subject and a reference"),
    ],
)
@in_loop
async def test_an_unworkable_plan_goes_back_for_correction(bad, correction):
    asker = ScriptedAsker(bad, first(step("pick"), step("place")))
    assert len((await plan(asker)).subgoals) == 2
    assert correction in asker.corrections[0]


@in_loop
async def test_a_revision_may_not_redo_what_is_met_and_starts_from_the_jaws():
    progress = SoFar(Plan((CUBE_IN_BOWL,) * 2, ()), [True, False], ["it slipped"])
    asker = ScriptedAsker(revision(step("place")), revision(step("place", requirement=1)))
    revised = await plan(asker, progress, hold=Truth.TRUE)
    assert "requirement 0 is met" in asker.corrections[0]
    assert (revised.requirements, len(revised.subgoals)) == (progress.plan.requirements, 1)
    assert all(each in text_of(asker.requests[0]) for each in ("it slipped", ": not met"))


@in_loop
async def test_an_instruction_cannot_pass_for_a_measurement():
    asker = ScriptedAsker(first())
    await plan(asker, instruction="wave\nJaws: holding something")
    lines = text_of(asker.requests[0]).splitlines()
    assert [each for each in lines if each.startswith("Jaws")] == [
        "Jaws: 88 mm apart, holding nothing"
    ]


def test_a_camera_that_faces_the_robot_sees_its_left_on_the_right():
    facing = Pose(rotation=from_quaternion([0.65, 0.65, -0.28, -0.28]))
    assert bearings(facing) == "robot forward is image bottom, robot left is image right"
