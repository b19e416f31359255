"""Success needs both witnesses on fresh evidence, and only new evidence ends an objection."""

import itertools
from dataclasses import replace

import pytest
from support.logic import CUBE_IN_BOWL, IDS, PICK, ScriptedAsker, in_loop, text_of
from support.verifying import OTHER, World, close_up, images_of, judge_task, task, verifier

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.observations import EffectKind, SideEffect
from motormind_ros.core.plan import (
    AttemptReport,
    Ending,
    Ground,
    Need,
    Objection,
    ObjectionState,
    Relation,
    Requirement,
    Stages,
)
from motormind_ros.core.values import Truth

TRUE, FALSE, UNKNOWN = Truth.TRUE, Truth.FALSE, Truth.UNKNOWN
WAVED = replace(CUBE_IN_BOWL, relation=Relation.OTHER)
HELD = Requirement("it is held", Relation.HELD, "cube")
SO, NOT_SO, BLIND = close_up(), close_up("elsewhere"), close_up("cannot_tell", 0, 0)
LOOKALIKE = close_up("elsewhere", OTHER)


def states(verdict):
    return [each.state.value for each in verdict.objections]


@pytest.mark.parametrize("ground", ["none", "another_object", "other_relation", "not_there"])
@in_loop
async def test_a_no_is_overcome_only_by_two_close_ups_that_outnumber_any_denial(ground):
    for answers in itertools.product([SO, NOT_SO, LOOKALIKE, BLIND], repeat=3):
        verdict = await judge_task(World(TRUE), ScriptedAsker(task("no", ground=ground), *answers))
        confirmed = max(answers.count(NOT_SO), answers.count(LOOKALIKE)) >= 2
        assert verdict.done == (answers.count(SO) >= 2)
        assert (states(verdict) == ["confirmed"]) == confirmed
        assert (verdict.needs is Need.EVIDENCE) == (states(verdict) == ["open"])
        assert "measured: by ruler" in verdict.reason and '"by eye"' in verdict.reason


@in_loop
async def test_a_later_yes_does_not_undo_a_no_and_no_viewpoint_is_asked_twice():
    first = await judge_task(World(TRUE), ScriptedAsker(task("no"), SO, NOT_SO, LOOKALIKE))
    asker = ScriptedAsker(task("yes"))
    again = await judge_task(World(TRUE), asker, objections=first.objections)
    assert (again.done, again.needs, len(asker.requests)) == (False, Need.EVIDENCE, 1)
    moved = World(TRUE, views="abd")
    assert (
        await judge_task(moved, ScriptedAsker(task("no"), SO), objections=first.objections)
    ).done


@in_loop
async def test_close_ups_that_cleared_a_repair_count_where_geometry_cannot_tell():
    loose = Objection(IDS, Ground.OTHER_RELATION, replace(CUBE_IN_BOWL, text="earlier"), "too far")
    asker = ScriptedAsker(task("yes"), SO, SO, SO, task("yes"))
    first = await judge_task(World(UNKNOWN), asker, objections=[loose])
    assert (await judge_task(World(UNKNOWN), asker, objections=first.objections)).done


@in_loop
async def test_a_lookalike_is_renamed_and_must_come_out_of_the_receiver():
    world, asker = World(TRUE), ScriptedAsker(task("no"), LOOKALIKE, LOOKALIKE, BLIND)
    verdict = await judge_task(world, asker)
    assert (verdict.met, world.identified) == ((FALSE,), [("cube", OTHER, "purple cube")])
    (repair,) = verdict.repairs
    assert (repair.subject, repair.relation) == ("purple cube", Relation.OUT_OF)
    assert images_of(asker.requests[1])[-1] == b"sheet"
    assert "by ruler" not in text_of(asker.requests[1]) and "by eye" not in text_of(
        asker.requests[1]
    )


@pytest.mark.parametrize(("chosen", "counts"), [("corn", False), ("Cube", True)])
@in_loop
async def test_a_choice_that_goes_against_the_replys_own_names_is_no_evidence(chosen, counts):
    world, reply = World(TRUE), LOOKALIKE | {"names": ["cube", "bowl", chosen]}
    verdict = await judge_task(world, ScriptedAsker(task("no"), reply, reply, reply))
    assert (verdict.done, states(verdict)) == (False, ["confirmed" if counts else "open"])
    assert bool(world.identified) == counts


@in_loop
async def test_a_wrong_receiver_is_renamed_too():
    world, wrong = World(TRUE), close_up("elsewhere", reference=OTHER)
    verdict = await judge_task(world, ScriptedAsker(task("no"), wrong, wrong, wrong))
    assert (verdict.met, verdict.repairs) == ((FALSE,), ())
    assert world.identified == [("bowl", OTHER, "green bowl")]


@in_loop
async def test_a_loose_relation_is_put_with_its_measurement_and_holds_without_being_done():
    asker = ScriptedAsker(task("no", ground="other_relation"), *[close_up("other_relation")] * 3)
    verdict = await judge_task(World(TRUE), asker)
    assert (verdict.done, verdict.met, verdict.needs) == (False, (TRUE,), Need.NOTHING)
    assert 'Measured: "by ruler"' in text_of(asker.requests[1])


@pytest.mark.parametrize(("finding", "done"), [("nothing_left", True), ("still_to_move", False)])
@in_loop
async def test_an_omission_is_checked_object_by_object(finding, done):
    asker = ScriptedAsker(task("yes", missing=True), *[close_up(finding, OTHER, None)] * 3)
    verdict = await judge_task(World(TRUE), asker)
    assert (verdict.done, verdict.met) == (done, (TRUE,))
    assert "What is left to do?" in text_of(asker.requests[1])


@in_loop
async def test_what_was_wrongly_moved_gets_a_phrase_and_must_come_out():
    world, wrong = World(TRUE), close_up("wrongly_moved", OTHER, None)
    verdict = await judge_task(world, ScriptedAsker(task("yes", missing=True), *[wrong] * 3))
    assert [(each.subject, each.reference) for each in verdict.repairs] == [("blue cube", "bowl")]
    assert world.identified == [("blue cube", OTHER, "")]


@in_loop
async def test_a_number_that_the_close_up_lacks_is_sent_back():
    asker = ScriptedAsker(task("no"), close_up(subject=9), SO, SO, SO)
    assert (await judge_task(World(TRUE), asker)).done
    assert "[1, 2, 3]" in asker.corrections[0]


@pytest.mark.parametrize(("answer", "done"), [(SO, True), (BLIND, False)])
@in_loop
async def test_a_model_that_cannot_tell_is_no_witness_until_a_close_up_tells(answer, done):
    verdict = await judge_task(
        World(TRUE), ScriptedAsker(task("cannot_tell"), BLIND, answer, BLIND)
    )
    assert verdict.done == done


@pytest.mark.parametrize(
    ("later", "more", "done"), [(TRUE, [], True), (UNKNOWN, [BLIND] * 3, False)]
)
@in_loop
async def test_what_geometry_cannot_tell_gets_a_better_look_and_then_close_ups(later, more, done):
    first = await judge_task(World(UNKNOWN), ScriptedAsker(task("yes")))
    assert (first.done, first.needs) == (False, Need.EVIDENCE)
    asker = ScriptedAsker(task("yes"), *more)
    assert (await judge_task(World(later), asker, objections=first.objections)).done == done
    assert not asker.replies


@pytest.mark.parametrize("answered", [[], [task("no")]])
@pytest.mark.parametrize("code", ["model_timeout", "model_server", "model_unreachable"])
@in_loop
async def test_a_model_that_cannot_be_reached_leaves_a_measured_task_unverified(answered, code):
    asker = ScriptedAsker(*answered, *[MotorMindError(code, "down")] * 3)
    verdict = await judge_task(World(TRUE), asker)
    assert (verdict.done, verdict.needs) == (False, Need.MODEL)
    assert "measured: by ruler" in verdict.reason and "down" in verdict.reason


@in_loop
async def test_a_model_that_babbles_is_no_witness():
    verdict = await judge_task(World(TRUE), ScriptedAsker(*[{"task_done": True}] * 3))
    assert (verdict.done, verdict.needs) == (False, Need.EVIDENCE)


class Meddled(ScriptedAsker):
    """The world changes while the last reply is on its way."""

    def __init__(self, world, changes, *replies):
        super().__init__(*replies)
        self._world, self._changes = world, changes

    async def ask(self, request, convert):
        if len(self.replies) == 1:
            vars(self._world).update(self._changes)
        return await super().ask(request, convert)


STRAY = SideEffect(EffectKind.IN_RECEIVER, "corn", "bowl", "'corn' is now in 'bowl'")
CLINGING = SideEffect(EffectKind.CLINGING, "cube", "", "it hangs from the fingers")


@pytest.mark.parametrize("replies", [[task("yes")], [task("no"), SO, SO, SO]])
@pytest.mark.parametrize(
    "changes",
    [{"measured": [FALSE]}, {"measured": [UNKNOWN]}, {"effects": [STRAY]}, {"effects": [CLINGING]}],
)
@in_loop
async def test_the_end_state_is_measured_again_after_the_last_answer(replies, changes):
    world, timed = World(TRUE), replace(CUBE_IN_BOWL, seconds=5.0)
    assert not (await judge_task(world, Meddled(world, changes, *replies), [timed])).done
    assert world.asked == [timed, CUBE_IN_BOWL]


@pytest.mark.parametrize(("requirement", "done"), [(WAVED, False), (CUBE_IN_BOWL, True)])
@in_loop
async def test_a_change_anywhere_voids_only_what_rests_on_the_model(requirement, done):
    world = World(TRUE if done else UNKNOWN)
    asker = Meddled(world, {"changed": True}, task("yes"))
    assert (await judge_task(world, asker, [requirement])).done == done


@in_loop
async def test_a_stray_in_the_receiver_is_to_be_repaired_and_what_only_moved_is_named():
    verdict = await judge_task(World(TRUE, effects=[STRAY]), ScriptedAsker())
    assert (verdict.done, [each.subject for each in verdict.repairs]) == (False, ["corn"])
    moved = SideEffect(EffectKind.MOVED, "corn", "", "'corn' has moved by 30 mm")
    verdict = await judge_task(World(TRUE, effects=[moved]), ScriptedAsker(task("yes")))
    assert verdict.done and moved.text in verdict.reason


@pytest.mark.parametrize(("second", "done"), [(WAVED, False), (HELD, True)])
@in_loop
async def test_the_jaws_must_be_empty_unless_a_hold_is_asked_for(second, done):
    world, asker = World(TRUE, TRUE, hold=TRUE), ScriptedAsker(task("yes", "yes"))
    verdict = await judge_task(world, asker, [CUBE_IN_BOWL, second])
    assert (verdict.done, verdict.needs) == (done, Need.NOTHING if done else Need.EMPTY_JAWS)


@pytest.mark.parametrize(
    ("measured", "replies", "done"),
    [
        (UNKNOWN, [task("cannot_tell", missing=True)], True),
        (FALSE, [], False),
        (TRUE, [task("no"), LOOKALIKE, LOOKALIKE, BLIND], False),
    ],
)
@in_loop
async def test_either_witness_can_fail_a_stage(measured, replies, done):
    judge = verifier(World(measured, hold=TRUE), ScriptedAsker(*replies))
    verdict = await judge.judge_task(IDS, "x", [CUBE_IN_BOWL], ["moved"], "", Stages(more=True))
    assert verdict.done == done


@pytest.mark.parametrize(
    ("answers", "state", "done"),
    [
        ([SO] * 3, "refuted", True),
        ([BLIND] * 3, "open", True),
        ([LOOKALIKE] * 3, "confirmed", False),
    ],
)
@in_loop
async def test_the_monitors_wrong_object_is_settled_by_close_ups_alone(answers, state, done):
    objection = Objection(IDS, Ground.ANOTHER_OBJECT, HELD, "it is purple")
    report = AttemptReport(IDS, Ending.STOPPED, "wrong_object", ("moved",), True)
    judge = verifier(World(TRUE, hold=TRUE), ScriptedAsker(*answers))
    verdict = await judge.judge_attempt(IDS, "x", PICK, report, [objection])
    assert (states(verdict), verdict.done, verdict.replan) == ([state], done, not done)


@in_loop
async def test_the_monitors_objection_still_stands_at_the_end():
    objection = Objection(IDS, Ground.ANOTHER_OBJECT, HELD, "it is purple", ObjectionState.OPEN)
    asker = ScriptedAsker(task("yes"), LOOKALIKE, LOOKALIKE, BLIND)
    verdict = await judge_task(World(TRUE), asker, objections=[objection])
    assert (verdict.done, len(verdict.repairs)) == (False, 1)


@in_loop
async def test_a_lookalike_that_both_monitor_and_verifier_object_to_is_renamed_once():
    objection = Objection(IDS, Ground.ANOTHER_OBJECT, HELD, "it is purple", ObjectionState.OPEN)
    world, asker = World(TRUE), ScriptedAsker(task("no"), *[LOOKALIKE, LOOKALIKE, BLIND] * 2)
    verdict = await judge_task(world, asker, objections=[objection])
    assert world.identified == [("cube", OTHER, "purple cube")]
    assert {each.subject for each in verdict.repairs} == {"purple cube"}
