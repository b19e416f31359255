"""The planner skims, looks where it asks to, and carries what it saw in its notes."""

import pytest
from support.logic import (
    IDS,
    ScriptedAsker,
    ScriptedMemory,
    arm_at,
    in_loop,
    observation,
    planner_of,
    text_of,
)

from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.memory import SILENCE, Brief, Footage, Gaze, Span, Spot
from motormind_ros.core.observations import Mount, View
from motormind_ros.roles.planner.planning import SoFar

SKIM = Footage((View("demonstration", Mount.FIXED, 4, 3, b"skim", 0.0),), "20.0 s long.")
CLOSE = Footage((View("demonstration", Mount.FIXED, 4, 3, b"close", 5.0),), "20.0 s long.")
SHOWN = SoFar(brief=Brief("mind the lid", "it is up", "show.mp4"))
PICK = {"skill": "pick", "text": "t", "criterion": "c", "target": "cube", "receiver": ""}
HELD = {"text": "held", "relation": "held", "subject": "cube", "reference": ""}
PLAN = {
    "rationale": "r",
    "requirements": [HELD],
    "subgoals": [PICK | {"relation": "held", "requirement": 0}],
    "impossible": None,
}


def look(source="demonstration", from_s=4, to_s=6, note=""):
    wish = {"source": source, "spans": [{"from_s": from_s, "to_s": to_s}]}
    wish["points"] = [{"across_pct": 50, "down_pct": 10}]
    return PLAN | {"requirements": [], "subgoals": [], "note": note, "look": wish}


def planner(asker, memory, **settings):
    return planner_of(asker, observation(arm_at()), memory, **settings)


def pictures(request):
    return [part.jpeg for part in request.parts if isinstance(part, View)]


@in_loop
async def test_a_skim_then_the_range_asked_for_and_only_the_note_outlives_its_frames():
    asker = ScriptedAsker(look(note="it starts left"), PLAN | {"note": "the left one"})
    memory = ScriptedMemory(footage=[SKIM, CLOSE])
    assert (await planner(asker, memory).plan(IDS, "as shown", SHOWN)).subgoals
    assert memory.gazes == [Gaze("show.mp4"), Gaze("show.mp4", (Span(4, 6),), (Spot(0.5, 0.1),))]
    assert list(map(pictures, asker.requests)) == [
        [b"skim", b"scene", b"wrist"],
        [b"close", b"scene", b"wrist"],
    ]
    second = text_of(asker.requests[1])
    assert 'demonstration, 4.0 to 6.0 s. You noted "it starts left"' in second
    assert 'Task notes: "mind the lid"\nCompletion criteria: "it is up"' in second
    assert [each.text for each in memory.decisions] == ["it starts left", "the left one"]


@in_loop
async def test_only_a_missions_first_plan_gets_the_skim():
    asker, memory = ScriptedAsker(PLAN, PLAN), ScriptedMemory(footage=[SKIM])
    one = planner(asker, memory)
    await one.plan(IDS, "as shown", SHOWN)
    await one.plan(IDS, "as shown", SHOWN)
    assert pictures(asker.requests[1]) == [b"scene", b"wrist"]
    assert "Looks allowed: demonstration, live" in text_of(asker.requests[1])


@pytest.mark.parametrize(
    ("bad", "settings", "correction"),
    [
        (look(), {"memory.skim": False}, "no demonstration look"),
        (look("live"), {"memory.frames": False}, "no live look"),
        (look("live"), {"memory.looks": 0}, "no live look"),
        (look("live", 0, 61), {}, "must end by 60 s"),
        (look("live", 5, 4), {}, "must end after"),
        (look() | {"subgoals": PLAN["subgoals"]}, {}, "one or the other"),
        (PLAN | {"subgoals": [], "more": True}, {}, "a stage needs a subgoal"),
        (PLAN | {"note": "长" * 3000}, {}, "the limit is 200"),
    ],
)
@in_loop
async def test_a_look_that_cannot_be_taken_goes_back_for_correction(bad, settings, correction):
    asker, memory = ScriptedAsker(bad, PLAN), ScriptedMemory(footage=[SKIM])
    await planner(asker, memory, **settings).plan(IDS, "as shown", SHOWN)
    assert correction in asker.corrections[0] and len(memory.gazes) == 1


@in_loop
async def test_a_model_that_only_looks_runs_out_of_looks():
    asker, memory = ScriptedAsker(*[look("live")] * 5), ScriptedMemory(footage=[CLOSE] * 2)
    with pytest.raises(MotorMindError, match="no live look"):
        await planner(asker, memory, **{"memory.looks": 2}).plan(IDS, "watch", SoFar())
    assert "Looks allowed: none" in text_of(asker.requests[2])


@in_loop
async def test_a_bad_demonstration_ends_the_planning_but_a_lost_live_look_is_only_told():
    with pytest.raises(UsageError, match="damaged"):
        memory = ScriptedMemory(footage=[UsageError("damaged")])
        await planner(ScriptedAsker(), memory).plan(IDS, "as shown", SHOWN)
    asker = ScriptedAsker(look("live"), PLAN)
    memory = ScriptedMemory(footage=[MotorMindError("unavailable", "no memory")])
    await planner(asker, memory).plan(IDS, "watch", SoFar())
    assert "Earlier frames: None can be shown: no memory." in text_of(asker.requests[1])


@in_loop
async def test_no_later_stage_is_planned_without_the_record():
    one = planner(ScriptedAsker(PLAN | {"more": True}), ScriptedMemory(SILENCE))
    assert (await one.plan(IDS, "three cubes", SoFar())).more
    with pytest.raises(MotorMindError, match="the next stage"):
        await one.plan(IDS, "three cubes", SoFar(history=["done"]))
