"""A plan's places and a skill's own fields are checked, measured, and reach the subgoals."""

import math
from dataclasses import replace

import pytest
from support.logic import (
    IDS,
    RIG,
    ScriptedAsker,
    ScriptedMemory,
    Seeing,
    arm_at,
    in_loop,
    observation,
    silent,
    text_of,
)

from motormind_ros.core.asking import Role
from motormind_ros.core.places import ImageMark
from motormind_ros.core.plan import Plan, Relation
from motormind_ros.core.settings import load_settings
from motormind_ros.model.image_size import BoxConvention
from motormind_ros.roles.planner.planning import Planner, SoFar
from motormind_ros.ros.convert import from_message, to_message
from motormind_ros.skills.registry import skill_of

SETTINGS = load_settings({"model.boxes": "yxyx_1000"})
CORNER = {"text": "corner", "camera": "Scene", "box": [100, 300, 120, 340], "heading_deg": 90}
AT = {"text": "there", "relation": "at", "subject": "cube", "reference": "", "place": 0}
OTHER = AT | {"relation": "other", "place": None}


def step(skill, **changes):
    plain = {"skill": skill, "text": skill, "criterion": "c", "target": "cube", "receiver": ""}
    return plain | {"relation": "other", "requirement": 0} | changes


def reply(*steps, places=(CORNER,), ends=(AT,)):
    given = {"rationale": "r", "places": list(places), "subgoals": list(steps), "impossible": None}
    return given | ({"requirements": list(ends)} if ends is not None else {})


MOVE = step("pick"), step("place", relation="at", places=[0])
PRESS = step("press", fields={"of": "press", "times": 3})
NEEDS = reply(places=(), ends=()) | {"needs": ["press", "trace"]}


class Pointing(Seeing):
    def __init__(self, *problems):
        super().__init__(observation(arm_at()))
        self.problems, self.asked = list(problems), []

    async def point(self, ids, observation_id, places):
        self.asked += places
        problem = self.problems.pop(0) if self.problems else ""
        found = [replace(each, objects=(), point_m=(0.4, 0.1, 0.0)) for each in places]
        return found, [problem] * len(places)


class Asker(ScriptedAsker):
    def boxes(self, role):
        return BoxConvention(SETTINGS.model.endpoint(Role.PLANNER))


def planner_for(senses, *replies):
    asker = Asker(NEEDS, *replies)
    return asker, Planner(asker, senses, ScriptedMemory(), RIG, SETTINGS, silent)


async def planned(*replies, senses=None):
    asker, planner = planner_for(senses or Pointing(), *replies)
    return asker, await planner.plan(IDS, "do it", SoFar())


@in_loop
async def test_a_box_is_read_in_the_models_convention_and_its_point_reaches_every_node():
    asker, plan = await planned(reply(*MOVE))
    assert "Write a box as [y1, x1, y2, x2]" in text_of(asker.requests[1])
    place = plan.requirements[0].place
    assert place.marks == (ImageMark("scene", 0.3, 0.1, 0.34, 0.12),)
    assert (place.point_m, place.heading_rad) == ((0.4, 0.1, 0.0), math.pi / 2)
    assert skill_of(plan.subgoals[1]).end_state().place == place
    assert from_message(to_message(plan), Plan) == plan


@pytest.mark.parametrize(("landmark", "at_once"), [("bowl", False), ("Cube", True)])
@in_loop
async def test_a_place_follows_its_object_unless_that_is_the_one_to_go_there(landmark, at_once):
    offset = {"text": "beside", "objects": [landmark], "left_mm": 100}
    _, plan = await planned(reply(*MOVE, places=[offset]))
    assert bool(plan.subgoals[1].places[0].point_m) is at_once


@in_loop
async def test_an_unusable_place_goes_back_to_the_model_and_in_the_end_is_the_reason():
    asker, plan = await planned(*[reply(*MOVE)] * 3, senses=Pointing("too far", "too far", "hot"))
    assert '- the place "corner": too far' in text_of(asker.requests[2])
    assert (plan.subgoals, plan.impossible) == ((), 'the place "corner": hot')


@in_loop
async def test_a_revision_goes_to_the_place_that_is_required():
    other = CORNER | {"box": [500, 500, 520, 520]}
    senses = Pointing()
    _, planner = planner_for(senses, reply(*MOVE), reply(*MOVE, places=[other], ends=None))
    first = await planner.plan(IDS, "do it", SoFar())
    revised = await planner.plan(IDS, "do it", SoFar(first, [False]))
    assert revised.subgoals[1].places == (first.requirements[0].place,)
    assert len(senses.asked) == 1


@in_loop
async def test_a_skill_gets_its_fields_and_measures_the_requirement_that_it_serves():
    _, plan = await planned(reply(PRESS, places=(), ends=[OTHER]))
    (end,), (press,) = plan.requirements, plan.subgoals
    assert skill_of(press).fields.times == 3
    assert (end.text, end.relation, end.subgoal) == ("there", Relation.BY_SKILL, press)


@pytest.mark.parametrize(
    ("bad", "correction"),
    [
        (reply(*MOVE, places=[CORNER | {"camera": "top"}]), 'the cameras are "scene", "wrist"'),
        (reply(*MOVE, places=[CORNER | {"box": [1, 2, 3]}]), "4 numbers"),
        (reply(*MOVE, places=[{"text": "nowhere"}]), "needs a box, or objects"),
        (reply(*MOVE, places=[CORNER] * 33), "at most 32 places"),
        (reply(*MOVE, ends=[AT | {"place": -1}]), "there is no place -1"),
        (reply(*MOVE, ends=[AT | {"place": None}]), "needs a subject and a place"),
        (reply(step("pick"), step("place", places=[0])), "relation at"),
        (reply(step("pick"), step("place")), "relation at"),
        (
            reply(*MOVE, places=[CORNER, CORNER | {"text": "b"}], ends=[AT | {"place": 1}]),
            "the same place",
        ),
        (reply(step("press"), ends=[OTHER]), 'needs fields, with "of": "press"'),
        (reply(PRESS | {"fields": {"of": "press", "times": 0}}, ends=[OTHER]), "times"),
        (reply(PRESS | {"target": ""}, ends=[OTHER]), "a target, or one place"),
        (reply(step("trace", places=[0], fields={"of": "trace"}), ends=[OTHER]), "two places"),
    ],
)
@in_loop
async def test_an_unworkable_place_or_field_goes_back_for_correction(bad, correction):
    asker, plan = await planned(bad, reply(*MOVE))
    assert correction in asker.corrections[0] and len(plan.subgoals) == 2
