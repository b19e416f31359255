"""An attempt sends only checked batches, reads their measured result, and obeys stops."""

import asyncio
from dataclasses import replace

import pytest
from support.logic import (
    IDS,
    PICK,
    PLACE,
    ScriptedAsker,
    ScriptedMemory,
    arm_at,
    down_at,
    in_loop,
    settle,
    text_of,
)
from support.scripted_ports import AttemptPorts, attempt, propose, to

from motormind_ros.core.memory import Brief, Footage, Recollection, Spot
from motormind_ros.core.motion import BatchStatus, Kind, Stop, StopCause
from motormind_ros.core.observations import Anchor, Mount, View
from motormind_ros.core.plan import Ending
from motormind_ros.core.values import Ids, Truth
from motormind_ros.skills.home import PARK, WITHDRAW

SPOT = Anchor("place", "Place.", down_at(0.4, 0.1, 0.02), True, 0.06)
CLOSE = {"action": "gripper", "command": "close"}
UP = {"action": "translate", "direction": "up", "distance_mm": 10}


@in_loop
async def test_a_pick_ends_by_measurement_and_the_model_is_told_what_was_measured():
    ports = AttemptPorts(catches=[True])
    asker = ScriptedAsker(propose(to("grasp"), CLOSE), propose(to("lift")))
    report = await attempt(ports, asker, **{"executor.follow_through": False}).run()
    assert (report.ending, report.moved, len(report.log)) == (Ending.MEASURED_DONE, True, 2)
    first, second = map(text_of, asker.requests)
    assert "- grasp: forward 100 mm, left 100 mm, down 285 mm." in first
    assert "give or take 6 mm. The views differ by 3 mm" in first
    assert '"a note"' in first
    assert "Jaws now 40 mm apart, holding something" in second
    assert [(each.epoch, each.observation_id) for each in ports.batches] == [
        ("e1", "o0"),
        ("e1", "o1"),
    ]


@pytest.mark.parametrize(
    ("bad", "correction"),
    [
        (propose({**UP, "distance_mm": -5}), "greater than 0"),
        (propose({**UP, "distance_mm": "5"}), "valid number"),
        (propose({"action": "jump"}), "jump"),
        (propose(to("nowhere")), "above_target, grasp"),
        (propose(UP, done=True), "one or the other"),
        (propose() | {"actions": []}, "from 1 to 6"),
        (propose(*[UP] * 7), "from 1 to 6"),
        (propose(CLOSE), "260 mm above the target"),
    ],
)
@in_loop
async def test_a_bad_proposal_goes_back_before_anything_moves(bad, correction):
    ports, asker = AttemptPorts(), ScriptedAsker(bad, propose(done=True))
    report = await attempt(ports, asker).run()
    assert (report.ending, ports.batches) == (Ending.CLAIMED_DONE, [])
    assert correction in asker.corrections[0]


@in_loop
async def test_a_model_that_never_corrects_itself_stalls_the_attempt():
    ports = AttemptPorts()
    report = await attempt(ports, ScriptedAsker(*[propose()] * 3)).run()
    assert (report.ending, ports.batches) == (Ending.STALLED, [])


@in_loop
async def test_an_empty_close_forces_a_rise_and_a_fresh_look():
    ports = AttemptPorts(catches=[False])
    await attempt(ports, ScriptedAsker(propose(to("grasp"), CLOSE), propose(done=True))).run()
    (rise,) = ports.batches[1].primitives
    assert rise.translation_m == pytest.approx([0, 0, 0.1])
    assert ports.afresh == [False, True]


@in_loop
async def test_the_same_empty_close_is_not_made_for_ever():
    ports, replies = AttemptPorts(catches=[False] * 4), [propose(to("grasp"), CLOSE)] * 4
    report = await attempt(ports, ScriptedAsker(*replies)).run()
    assert (report.ending, len(ports.batches)) == (Ending.STALLED, 6)


@pytest.mark.parametrize(
    ("cause", "ending"), [(StopCause.TASK, Ending.STOPPED), (StopCause.OPERATOR, Ending.FAULTED)]
)
@in_loop
async def test_a_stop_voids_the_proposal_that_is_still_with_the_model(cause, ending):
    ports, late = AttemptPorts(), asyncio.Future()
    subject = attempt(ports, ScriptedAsker(late))
    running = asyncio.ensure_future(subject.run())
    await settle()
    late.set_result(propose(UP))
    subject.on_stop(Stop(cause, "wrong object", IDS if cause is StopCause.TASK else Ids()))
    assert ((await running).ending, ports.batches) == (ending, [])


@in_loop
async def test_a_stop_for_an_ended_attempt_does_nothing():
    ports = AttemptPorts()
    subject = attempt(ports, ScriptedAsker(propose(UP), propose(done=True)))
    subject.on_stop(Stop(StopCause.TASK, "old news", replace(IDS, attempt="m/0")))
    assert ((await subject.run()).ending, len(ports.batches)) == (Ending.CLAIMED_DONE, 1)


@in_loop
async def test_batches_keep_the_first_epoch_so_that_an_unheard_stop_still_voids_them():
    ports, first = AttemptPorts(), asyncio.Future()
    running = asyncio.ensure_future(
        attempt(ports, ScriptedAsker(first, propose(UP), propose(done=True))).run()
    )
    await settle()
    ports.arm = replace(ports.arm, epoch="e2")
    first.set_result(propose(UP))
    await running
    assert [each.epoch for each in ports.batches] == ["e1", "e1"]


@pytest.mark.parametrize(
    ("status", "ending"),
    [
        (BatchStatus.STALE, Ending.STOPPED),
        (BatchStatus.STOPPED, Ending.STOPPED),
        (BatchStatus.UNCONFIRMED, Ending.FAULTED),
        (BatchStatus.FAULTED, Ending.FAULTED),
        (BatchStatus.DRY_RUN, Ending.DRY_RUN),
    ],
)
@in_loop
async def test_a_batch_that_did_not_run_its_course_ends_the_attempt(status, ending):
    report = await attempt(AttemptPorts(statuses=[status]), ScriptedAsker(propose(UP))).run()
    assert report.ending is ending


@in_loop
async def test_refusals_reach_the_model_and_three_in_a_row_are_a_stall():
    asker = ScriptedAsker(*[propose(UP)] * 3)
    report = await attempt(AttemptPorts(statuses=[BatchStatus.REFUSED] * 3), asker).run()
    assert (report.ending, report.moved) == (Ending.STALLED, False)
    assert "refused: the controller's words" in text_of(asker.requests[1])


@in_loop
async def test_an_attempt_has_a_bounded_number_of_turns():
    asker = ScriptedAsker(*[propose(UP)] * 2)
    report = await attempt(AttemptPorts(), asker, **{"executor.max_cycles": 2}).run()
    assert report.ending is Ending.OUT_OF_CYCLES


@pytest.mark.parametrize(
    ("survey", "subgoal", "ending", "reason"),
    [
        ({"missing": ("bowl",)}, PICK, Ending.NOT_FOUND, '"bowl"'),
        ({"anchors": (), "remarks": ("out of reach",)}, PICK, Ending.NO_ANCHOR, "out of reach"),
        ({}, PLACE, Ending.LOST_HOLD, "empty"),
    ],
)
@in_loop
async def test_what_measurement_rules_out_is_never_put_to_the_model(
    survey, subgoal, ending, reason
):
    report = await attempt(AttemptPorts(**survey), ScriptedAsker(), subgoal).run()
    assert report.ending is ending
    assert reason in report.reason


@pytest.mark.parametrize(
    ("subgoal", "anchors", "ending", "hold"),
    [
        (WITHDRAW, (), Ending.MEASURED_DONE, Truth.TRUE),
        (PARK, (SPOT,), Ending.MEASURED_DONE, Truth.FALSE),
        (PARK, (), Ending.STALLED, Truth.TRUE),
    ],
)
@in_loop
async def test_going_home_needs_no_model_rises_first_and_never_drops_a_load(
    subgoal, anchors, ending, hold
):
    ports = AttemptPorts(anchors=anchors)
    ports.arm = arm_at(z=0.05, hold=Truth.TRUE, opening_m=0.04)
    report = await attempt(ports, ScriptedAsker(), subgoal, **{"executor.anchors": False}).run()
    assert (report.ending, ports.arm.hold) == (ending, hold)
    rise, home = ports.batches[-1].primitives
    assert (rise.translation_m[2] > 0.09, home.kind) == (True, Kind.HOME)


@pytest.mark.parametrize(("lift", "asked"), [(BatchStatus.COMPLETED, 1), (BatchStatus.REFUSED, 2)])
@in_loop
async def test_a_hold_is_lifted_unasked_and_only_a_refusal_goes_to_the_model(lift, asked):
    ports = AttemptPorts(catches=[True], statuses=[BatchStatus.COMPLETED, lift])
    asker = ScriptedAsker(propose(to("grasp"), CLOSE), propose(to("lift")))
    report = await attempt(ports, asker).run()
    assert (report.ending, len(asker.requests)) == (Ending.MEASURED_DONE, asked)
    assert "move down 285 mm" not in report.log[0]  # it went across first
    assert "move down 135 mm; jaws" in report.log[0]  # the slow end is part of the same descent


@in_loop
async def test_jaws_that_may_hold_something_are_closed_to_find_out_and_never_opened_aloft():
    ports = AttemptPorts(catches=[False], statuses=[BatchStatus.REFUSED], clearance_m=0.28)
    ports.arm = arm_at(opening_m=0.03, hold=Truth.UNKNOWN)
    asker = ScriptedAsker(propose({"action": "gripper", "command": "open"}), propose(done=True))
    await attempt(ports, asker).run()
    assert [step.opening_m for batch in ports.batches for step in batch.primitives] == [0]
    assert "would fall 280 mm" in asker.corrections[0]


@pytest.mark.parametrize(
    "action", [{"action": "home"}, {**UP, "direction": "left", "distance_mm": 90}]
)
@in_loop
async def test_a_move_off_the_way_to_the_anchors_first_clears_the_whole_table(action):
    class Cluttered(AttemptPorts):
        async def locate(self, ids, observation_id, subgoal, afresh):
            survey = await super().locate(ids, observation_id, subgoal, afresh)
            return survey if subgoal.target else replace(survey, transit_z_m=0.42)

    ports = Cluttered()
    await attempt(ports, ScriptedAsker(propose(action), propose(done=True))).run()
    assert ports.batches[0].primitives[0].translation_m == pytest.approx([0, 0, 0.12])


@in_loop
async def test_a_way_that_is_turned_down_when_high_enough_is_not_taken_lower():
    class Cluttered(AttemptPorts):
        async def locate(self, ids, observation_id, subgoal, afresh):
            survey = await super().locate(ids, observation_id, subgoal, afresh)
            return survey if subgoal.target else replace(survey, transit_z_m=0.42)

    ports = Cluttered()
    ports.arm = arm_at(z=0.01)
    across = {**UP, "direction": "left", "distance_mm": 90}
    asker = ScriptedAsker(
        propose(across, {**UP, "direction": "down", "distance_mm": 140}, CLOSE), propose(done=True)
    )
    await attempt(ports, asker).run()
    assert ports.batches == []


@in_loop
async def test_a_release_with_no_anchor_waits_for_a_look_at_what_lies_below():
    ports = AttemptPorts(anchors=(), clearance_m=0.01)
    ports.arm = arm_at(hold=Truth.TRUE, opening_m=0.04)
    aside = propose({**UP, "direction": "left"}, {"action": "gripper", "command": "open"})
    free = replace(PICK, skill="move")
    await attempt(ports, ScriptedAsker(aside, propose(done=True)), free).run()
    assert ports.arm.hold is Truth.TRUE


@in_loop
async def test_a_proposal_reads_the_memory_and_gives_it_a_note_and_points_to_watch():
    frames = Footage((View("scene", Mount.FIXED, 4, 3, b"then", 2.5),), "One changed.")
    saw = Recollection(9.0, 7, 2, 1, ("totals",), ("6. a line",), ("7. a note",), "", (), frames)
    memory = ScriptedMemory(saw)
    watching = propose(UP) | {"note": "it is left", "watch": [{"across_pct": 25, "down_pct": 50}]}
    wordy = watching | {"note": "word " * 201}
    asker = ScriptedAsker(wordy, watching, propose(done=True))
    brief = Brief("go gently", "the whole task's")
    await attempt(AttemptPorts(), asker, memory=memory, brief=brief).run()
    text = text_of(asker.requests[0])
    assert all(each in text for each in ("- totals", "- 6. a line", "- 7. a note", "go gently"))
    assert "whole task's" not in text
    assert "Image: earlier, 2.5 s" in text and frames.frames[0] in asker.requests[0].parts
    assert "the limit is 200" in asker.corrections[0]
    first = memory.decisions[0]
    assert (first.text, first.watch) == ("it is left", (Spot(0.25, 0.5),))
    assert (first.entries, first.folded, first.summary_version) == (7, 2, 1)


@pytest.mark.parametrize(
    ("given", "unasked"),
    [({}, 1), ({"brief": Brief("come from the left")}, 0), ({"safety.dry_run": True}, 0)],
)
@in_loop
async def test_a_provisional_aim_goes_to_the_hover_unasked_and_no_lower(given, unasked):
    ports, asker = AttemptPorts(settled=False), ScriptedAsker(propose(done=True))
    await attempt(ports, asker, **given).run()
    assert (len(ports.batches), len(asker.requests)) == (unasked, 1)
    assert ports.arm.pose.position[2] == pytest.approx(0.12 if unasked else 0.3)


@in_loop
async def test_fixed_magnitudes_keep_only_the_models_direction_and_it_is_told_so():
    turn = {"action": "rotate", "direction": "turn_left", "degrees": 90}
    ports, asker = AttemptPorts(), ScriptedAsker(propose(UP, turn), propose(done=True))
    await attempt(ports, asker, **{"executor.magnitudes": "fixed"}).run()
    rise, turned = ports.batches[0].primitives
    assert (rise.translation_m[2], turned.rotation_rad[2]) == pytest.approx((0.02, 0.2618), 1e-3)
    assert "each translate or push goes 20 mm" in text_of(asker.requests[0])


@in_loop
async def test_nothing_is_proposed_until_a_synchronous_monitor_has_looked():
    ports, asker, looked = AttemptPorts(), ScriptedAsker(propose(done=True)), asyncio.Event()
    ports.monitored = looked.wait
    running = asyncio.ensure_future(attempt(ports, asker, **{"monitor.synchronous": True}).run())
    await settle()
    assert asker.requests == []
    looked.set()
    assert (await running).ending is Ending.CLAIMED_DONE


@in_loop
async def test_the_model_can_give_a_subgoal_up_and_nothing_moves():
    ports = AttemptPorts()
    reply = propose() | {"assessment": "Two are held."}
    report = await attempt(ports, ScriptedAsker(reply)).run()
    assert (report.ending, ports.batches) == (Ending.STALLED, [])
    assert "Two are held." in report.reason
