"""Rare skills and topics are explained on demand, so the routine request does not pay for them."""

import json
import math

import pytest
from support.logic import (
    IDS,
    RIG,
    ScriptedAsker,
    ScriptedMemory,
    arm_at,
    in_loop,
    planner_of,
    text_of,
)
from support.model_server import view

from motormind_ros.core.memory import Brief, Footage
from motormind_ros.core.observations import Mount, Observation, View
from motormind_ros.core.values import Truth
from motormind_ros.model.schema import outline, plain_schema
from motormind_ros.roles.planner.planning import SoFar
from motormind_ros.sim.stand_in.server import CHARACTERS_PER_TOKEN, PIXELS_PER_TOKEN

# The first request for "put the red cube in the bowl" when pick, place, push and move were all the
# skills: its prompt, text and two images, with the schema in outline and in full.
ROUTINE_TOKENS = {outline: 2521, lambda schema: json.dumps(schema, separators=(",", ":")): 2857}
JPEG = view(640, 480).jpeg
VIEWS = tuple(View(name, each.mount, 640, 480, JPEG) for name, each in RIG.cameras.items())
GIVE_UP = {"rationale": "r", "requirements": [], "subgoals": [], "impossible": "no"}


async def requests(*replies):
    asker, memory = ScriptedAsker(*replies, GIVE_UP), ScriptedMemory(footage=[Footage()])
    planner = planner_of(asker, Observation("o", arm_at(), VIEWS), memory)
    await planner.plan(IDS, "put the red cube in the bowl", SoFar())
    return asker


@pytest.mark.parametrize(("written", "most"), ROUTINE_TOKENS.items(), ids=["outline", "whole"])
@in_loop
async def test_the_routine_request_costs_no_more_for_all_the_rare_skills(written, most):
    (request,) = (await requests()).requests
    views = [each for each in request.parts if isinstance(each, View)]
    text = request.system + text_of(request) + written(plain_schema(request.reply))
    pixels = sum(math.prod((each.width, each.height)) for each in views)
    assert Mount.WRIST in {each.mount for each in views}
    assert len(text) // CHARACTERS_PER_TOKEN + pixels // PIXELS_PER_TOKEN <= most


@in_loop
async def test_what_the_model_needs_is_explained_in_a_second_request_and_nothing_else():
    asker = await requests(GIVE_UP | {"needs": [" Answer"], "impossible": None})
    first, second = (set(plain_schema(each.reply)["properties"]) for each in asker.requests)
    assert second - first == {"answer"}
    assert ["how_many" in each.system for each in asker.requests] == [False, True]


@in_loop
async def test_a_name_that_is_not_in_the_index_goes_back_with_those_that_are():
    asker = await requests(GIVE_UP | {"needs": ["juggle"], "impossible": None})
    assert '"juggle" is not in the index, which has places, answer' in asker.corrections[0]


@in_loop
async def test_a_look_needs_no_second_request_and_only_a_routine_plan_gets_small_views():
    routine, wider = (await requests(GIVE_UP | {"needs": ["answer"], "impossible": None})).requests
    assert "look" in plain_schema(routine.reply)["properties"]
    assert [each.width for each in routine.parts if isinstance(each, View)] == [640, 384, 384]
    assert [each.width for each in wider.parts if isinstance(each, View)] == [640] * 3


@in_loop
async def test_a_look_may_come_with_needs_and_no_note_is_lost():
    look = {"source": "live", "spans": [{"from_s": 0, "to_s": 0}], "points": []}
    asking = GIVE_UP | {"impossible": None}
    replies = (
        asking | {"needs": ["ask"], "note": "red is left"},
        asking | {"needs": ["answer"], "look": look},
    )
    last = (await requests(*replies)).requests[2]
    assert "how_many" in last.system
    assert "red is left" in text_of(last) and "live, 0.0 to 0.0 s" in text_of(last)


@pytest.mark.parametrize(
    ("hold", "so_far", "told"),
    [
        (Truth.FALSE, SoFar(), []),
        (Truth.UNKNOWN, SoFar(), ["Start from the jaws"]),
        (Truth.FALSE, SoFar(brief=Brief(notes="soft")), ["Task notes"]),
        (Truth.FALSE, SoFar(history=["a stage"]), ["Count by the log"]),
    ],
)
@in_loop
async def test_a_rule_is_sent_only_in_the_circumstance_that_it_is_for(hold, so_far, told):
    asker = ScriptedAsker(GIVE_UP)
    planner = planner_of(asker, Observation("o", arm_at(hold=hold), VIEWS), ScriptedMemory())
    await planner.plan(IDS, "go on", so_far)
    rules = "Start from the jaws", "Task notes", "Count by the log", "A revision"
    assert [each for each in rules if each in asker.requests[0].system] == told
