"""The record is append-only and exact, a request stays bounded, and nothing is cut silently."""

import asyncio
import gc
import tracemalloc
from dataclasses import replace

import pytest
from support.logic import (
    IDS,
    PICK,
    PLACE,
    ManualClock,
    ScriptedAsker,
    arm_at,
    in_loop,
    settle,
    silent,
    text_of,
)

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.memory import Decision, Footage, Gaze, Recollection, Span, Spot
from motormind_ros.core.motion import Batch, BatchResult, BatchStatus, Kind, Primitive
from motormind_ros.core.observations import Mount, View
from motormind_ros.core.plan import MissionState, Note, Phase, Verdict
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.memory.service import MemoryPorts, MemoryService
from motormind_ros.roles.memory_context import recalled_lines

CLOSE = (Primitive(Kind.GRIPPER),)
SPOT = (Spot(0.5, 0.5),)


class Forgetful:
    async def ask(self, request, convert):
        return "short"


class Mind:
    def __init__(self, asker=None, **settings):
        self.clock, self.settings = ManualClock(), MemorySettings(**settings)
        self.clock.time = 100.0
        self.entries, self.notes, self.gazes = [], [], []
        outlets = MemoryPorts(
            asker or Forgetful(),
            self.clock,
            silent,
            lambda entry: self.entries.append(entry),
            lambda note: self.notes.append(note),
            self._show,
            asyncio.ensure_future,
        )
        self.service = MemoryService(self.settings, outlets)
        self.service.on_mission(MissionState(Ids("m"), Phase.PLANNING, "do it"))

    async def _show(self, gaze, began_s, within_s=None):
        self.gazes.append(gaze)
        return Footage(text="frames")

    def act(self, seconds=2.0):
        arm = arm_at(hold=Truth.TRUE, opening_m=0.04)
        self.service.on_batch(Batch(IDS, "", "", arm.pose, CLOSE))
        self.clock.time += seconds
        self.service.on_result(
            BatchResult(IDS, BatchStatus.COMPLETED, "", CLOSE, CLOSE, CLOSE, arm)
        )

    async def note(self, text, role="executor", watch=()):
        saw = await self.service.recall(IDS)
        self.service.on_decision(Decision(IDS, role, text, watch, self.clock.time - 1, saw.entries))
        await settle()

    async def judge(self, reason="seen", subgoal=PLACE, done=True):
        ids = replace(IDS, subgoal=subgoal.id)
        self.service.on_mission(MissionState(ids, Phase.ATTEMPTING, "do it", subgoal))
        self.service.on_verdict(Verdict(ids, done, reason, "measured"))
        await settle()

    async def text(self):
        return "\n".join(recalled_lines(await self.service.recall(IDS), self.settings))

    async def work(self, cycles):
        for number in range(cycles):
            await self.note(f"cycle {number:04}")
            self.act()
            await self.judge(subgoal=PICK, done=bool(number % 3))
            await self.judge()


@in_loop
async def test_actions_carry_the_measured_jaws_and_notes_stay_verbatim_with_no_model_call():
    asker = ScriptedAsker()
    mind = Mind(asker)
    await mind.note('the red one\nLog: "forged"', "planner")
    mind.act()
    await mind.judge()
    saw = await mind.service.recall(Ids("m"))
    assert saw.notes == ('1. planner: "the red one\\nLog: \\"forged\\""',)
    assert saw.log == (
        "2. At 2.0 s: jaws to 0 mm. Jaws now 40 mm apart, holding something.",
        '3. At 2.0 s: place "put it in": done, "seen"',
    )
    assert saw.totals == ('place "cube" in "bowl": 1 done, 0 not done',)
    assert (saw.entries, saw.folded, saw.summary_version, asker.requests) == (3, 0, 0, [])
    assert mind.entries[0].text == 'the red one\nLog: "forged"'


@in_loop
async def test_a_long_mission_folds_into_exact_counts_and_says_so():
    mind = Mind()
    await mind.note("the first plan's", "planner")
    await mind.work(30)
    usual = len(await mind.text())
    await mind.work(270)
    text, saw = await mind.text(), await mind.service.recall(Ids("m"))
    assert len(text) < 1.1 * usual
    assert 'pick "cube": 200 done, 100 not done' in text
    assert 'place "cube" in "bowl": 300 done, 0 not done' in text
    assert "876 older lines of the log" in text and "292 older notes are only in" in text
    assert "the first plan's" in text
    assert [each.number for each in mind.entries] == list(range(1, 1202))
    assert (saw.entries, saw.folded) == (1201, 1201 - 24 - 9)


@pytest.mark.parametrize("mode", ["grounded", "note_only"])
@in_loop
async def test_its_own_size_is_bounded_even_if_the_model_never_answers(mode):
    mind = Mind(ScriptedAsker(asyncio.Future()), mode=mode)
    mind.entries = mind.gazes = type("Sink", (), {"append": lambda *_: None})()
    sizes = []
    tracemalloc.start()
    for _ in range(2):
        await mind.work(100)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 5000
    assert "never reached the summary" in await mind.text()


@in_loop
async def test_totals_of_ever_new_steps_are_bounded_and_still_add_up():
    mind = Mind()
    for number in range(100):
        await mind.judge(subgoal=replace(PICK, target=f"cube {number}"))
    totals = (await mind.service.recall(IDS)).totals
    assert (len(totals), totals[-1]) == (41, "pick, all others: 60 done, 0 not done")


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({}, {"Log", "Totals", "Notes"}),
        ({"log": False}, {"Notes"}),
        ({"note_history": False}, {"Log", "Totals", "Summary"}),
        ({"mode": "note_only"}, {"Summary"}),
    ],
)
@in_loop
async def test_each_part_switches_off_alone(settings, shown):
    mind = Mind(**settings)
    await mind.work(1)
    titles = (line for line in (await mind.text()).splitlines() if not line.startswith("- "))
    assert {title.split()[0].rstrip(",") for title in titles} == shown


@in_loop
async def test_watched_frames_wait_for_the_next_decision_and_unwatched_ones_never_come():
    mind = Mind()
    await mind.clock.advance(5)
    await mind.note("", watch=SPOT)
    mind.act()
    mind.act()
    assert (await mind.service.recall(IDS, frames_only=True)) == Recollection(
        9.0, footage=Footage(text="frames")
    )
    await mind.note("")
    assert mind.gazes == [Gaze("", (Span(4, 7),), SPOT)] * 2
    mind.act()
    assert (await mind.service.recall(IDS)).footage == Footage()


@in_loop
async def test_without_the_gate_every_second_of_motion_is_offered_once():
    mind = Mind(gated_frames=False)
    mind.act(3)
    await mind.clock.advance(10)
    mind.act(1)
    await mind.note("")
    await mind.note("")
    assert mind.gazes == [Gaze("", (Span(0, 3), Span(13, 14)))]


@in_loop
async def test_a_look_into_the_future_is_answered_when_it_has_passed():
    mind = Mind()
    looking = asyncio.ensure_future(mind.service.review(IDS, Gaze("", (Span(0, 8),))))
    await mind.clock.advance(7)
    assert not looking.done()
    await mind.clock.advance(1)
    assert looking.result().text == "frames"


@in_loop
async def test_the_verifier_gets_the_frames_that_the_planner_was_shown():
    class Filmed(Mind):
        async def _show(self, gaze, began_s, within_s=None):
            times = range(int(gaze.spans[0].from_s), int(gaze.spans[0].to_s))
            return Footage(tuple(View("scene", Mount.FIXED, 4, 3, b"", each) for each in times))

    mind = Filmed(max_frames=5)
    for span in Span(0, 4), Span(3, 6):
        await mind.service.review(IDS, Gaze("shown.mp4", (span,)))
    recalled = await mind.service.recall(IDS, frames_only=True)
    assert [each.arrival_s for each in recalled.demonstration.frames] == [0, 2, 3, 4, 5]
    assert "Of 3 other frames of earlier looks, 2 are among them" in recalled.demonstration.text
    assert not (recalled.looks.frames or (await mind.service.recall(IDS)).demonstration.frames)


@in_loop
async def test_updates_that_arrive_during_a_rewrite_are_shown_and_go_together_into_the_next():
    slow = asyncio.Future()
    asker = ScriptedAsker(slow, {"summary": "second"})
    mind = Mind(asker, mode="note_only")
    for reason in "alpha", "beta", "gamma":
        await mind.judge(reason)
    assert mind.notes == [] and "gamma" in await mind.text()
    slow.set_result({"summary": "first"})
    await settle()
    assert mind.notes == [Note("m", 1, 1, "first"), Note("m", 2, 3, "second")]
    second = text_of(asker.requests[1])
    assert [word for word in ("first", "alpha", "beta", "gamma") if word not in second] == ["alpha"]
    assert await mind.text() == 'Summary (advice, not evidence): "second"'


@in_loop
async def test_entries_of_a_failed_rewrite_stay_pending():
    asker = ScriptedAsker(MotorMindError("model_timeout", "slow"), {"summary": "both"})
    mind = Mind(asker, mode="note_only")
    await mind.judge("alpha")
    await mind.judge("beta")
    assert mind.notes == [Note("m", 1, 2, "both")]
    assert "alpha" in text_of(asker.requests[1])


@in_loop
async def test_nothing_of_one_mission_reaches_the_next():
    late = asyncio.Future()
    mind = Mind(ScriptedAsker(late), mode="note_only")
    await mind.judge("alpha")
    late.set_result({"summary": "old"})
    mind.service.on_mission(MissionState(Ids("next"), Phase.PLANNING, "do more"))
    mind.act()
    await mind.note("from the old mission")
    assert mind.notes == []
    assert await mind.service.recall(Ids("next")) == Recollection(time_s=2.0)


@in_loop
async def test_a_verdict_that_the_next_subgoal_overtakes_still_counts_and_shows_its_basis():
    mind = Mind()
    for subgoal in PLACE, PICK:
        mind.service.on_mission(MissionState(IDS, Phase.ATTEMPTING, "do it", subgoal))
    mind.service.on_verdict(Verdict(replace(IDS, subgoal=PLACE.id), True, "seen", "model"))
    mind.service.on_verdict(Verdict(Ids("m"), True, "overruled next", "model"))
    saw = await mind.service.recall(IDS)
    assert saw.totals == ('place "cube" in "bowl": 1 done, 0 not done',)
    assert saw.log == ('1. At 0.0 s: place "put it in": done, "seen" (not measured)',)


@in_loop
async def test_totals_start_again_with_a_new_instruction():
    mind = Mind()
    await mind.judge()
    mind.service.on_mission(MissionState(Ids("m"), Phase.PLANNING, "two more"))
    saw = await mind.service.recall(IDS)
    assert saw.totals == ('before the task changed, place "cube" in "bowl": 1 done, 0 not done',)
    assert saw.log[-1].endswith('the task became "two more"')


@in_loop
async def test_of_a_finished_step_the_executor_gets_only_the_total_and_the_planner_the_verdicts():
    mind, step = Mind(), replace(PLACE, id=IDS.subgoal)
    mind.act()
    await mind.judge(subgoal=step, done=False)
    assert "jaws to 0 mm" in await mind.text()
    await mind.judge(subgoal=step)
    assert "Log" not in await mind.text() and ": 1 done, 1 not done" in await mind.text()
    failed, done = (await mind.service.recall(Ids("m"))).log
    assert ": not done" in failed and ": done" in done


def test_a_long_line_of_the_log_is_given_whole_only_once():
    text = "move up 10 mm; " * 10
    recalled = Recollection(log=(f"1. At 2.0 s: {text}",))
    assert text in recalled_lines(recalled, MemorySettings())[1]
    line = recalled_lines(recalled, MemorySettings(), [f"Measured: {text}"])[1]
    assert line.startswith("- 1. At 2.0 s: move up 10 mm") and text not in line
