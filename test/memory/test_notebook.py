"""Notes are written in the background, one at a time, and lose no entry."""

import asyncio

from support.logic import IDS, ScriptedAsker, in_loop, settle, silent, text_of

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import MissionState, Note, Phase, Verdict
from motormind_ros.core.values import Ids
from motormind_ros.memory.notebook import Notebook


def started(asker):
    notes = []
    notebook = Notebook(asker, notes.append, silent, 20)
    notebook.on_mission(MissionState(Ids("m"), Phase.PLANNING, "do it"))
    notebook.writer = asyncio.ensure_future(notebook.keep_writing())
    return notebook, notes


async def judge(notebook, reason):
    notebook.on_verdict(Verdict(IDS, False, reason, "model"))
    await settle()


@in_loop
async def test_updates_that_arrive_during_a_write_go_together_into_the_next():
    slow = asyncio.Future()
    asker = ScriptedAsker(slow, {"summary": "second"})
    notebook, notes = started(asker)
    for reason in "alpha", "beta", "gamma":
        await judge(notebook, reason)
    assert notes == []
    slow.set_result({"summary": "first"})
    await settle()
    assert notes == [Note("m", 1, 1, "first"), Note("m", 2, 3, "second")]
    second = text_of(asker.requests[1])
    assert [word in second for word in ("first", "alpha", "beta", "gamma")] == [
        True,
        False,
        True,
        True,
    ]


@in_loop
async def test_entries_of_a_failed_write_stay_pending():
    asker = ScriptedAsker(MotorMindError("model_timeout", "slow"), {"summary": "both"})
    notebook, notes = started(asker)
    await judge(notebook, "alpha")
    await judge(notebook, "beta")
    assert notes == [Note("m", 1, 2, "both")]
    assert "alpha" in text_of(asker.requests[1])


@in_loop
async def test_a_late_note_or_verdict_never_reaches_the_next_mission():
    late = asyncio.Future()
    asker = ScriptedAsker(late)
    notebook, notes = started(asker)
    await judge(notebook, "alpha")
    late.set_result({"summary": "old"})
    notebook.on_mission(MissionState(Ids("next"), Phase.PLANNING, "do more"))
    await judge(notebook, "from the old mission")
    assert (notes, len(asker.requests)) == ([], 1)
