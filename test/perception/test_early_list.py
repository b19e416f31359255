"""The list that is asked for while planning settles only clear phrases, and holds nobody up."""

import asyncio
from types import SimpleNamespace

import pytest
from support.logic import IDS, ManualClock, in_loop, settle

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.values import Ids
from motormind_ros.perception.localization.boxes import EVERYTHING, Detection, Query, Wanted
from motormind_ros.perception.tracking.early_list import PAUSE_MISSIONS, EarlyList, Entry, chosen

VIEWS = ["scene", "side"]


def entries(*labels):
    """A star marks the kind."""
    kinds = (next((w[1:] for w in each.split() if w[0] == "*"), "") for each in labels)
    boxes = (Detection(each.replace("*", ""), (n, 0, 1, 1)) for n, each in enumerate(labels))
    return list(map(Entry, kinds, boxes))


TABLE = entries("blue *cube", "red *cube", "white *bowl")


@pytest.mark.parametrize(
    ("phrase", "labels", "meant"),
    [
        ("Blue cube", ("red *cube", "small blue *cube"), "small blue cube"),
        ("bowl", ("white *bowl", "*cube"), "white bowl"),
        ("cubo azul", ("*cubo azul", "*cubo rojo"), "cubo azul"),
        ("蓝色方块", ("*蓝色方块", "*红色方块"), "蓝色方块"),
        ("cube", ("blue *cube", "red *cube"), None),
        ("blue cube", ("blue *cube", "blue *cube"), None),
        ("blue cube", ("blue *cube", "*cube"), None),
        ("leftmost blue cube", ("blue *cube", "white *bowl"), None),
        ("cup", ("cup *lid", "white *mug"), None),
        ("orange", ("orange *cube", "*tangerine"), None),
        ("bowl", ("*cube in bowl", "white *dish"), None),
        ("red cup blue lid", ("blue *cup red lid",), None),
        ("केला", ("*काला",), None),
        ("blue cube", ("blue cube",), None),
        ("", ("*cube",), None),
    ],
)
def test_a_phrase_is_settled_only_by_one_label_of_its_own_kind(phrase, labels, meant):
    found = chosen(phrase, entries(*labels))
    assert (found and found.label) == meant


def frames(time_s):
    return SimpleNamespace(time_s=time_s, mounted=lambda _: VIEWS, view=lambda posed: posed)


class Rig:
    """An early list whose replies arrive when the test says."""

    def __init__(self, traced=lambda _, value: value):
        self.clock, self.replies, self.questions = ManualClock(), [], []
        self.early = EarlyList(self, self._list, self._frames_after, self.clock, traced)

    async def _list(self, query, task, needed):
        self.replies.append(asyncio.Future())
        return await self.replies[-1]

    async def _frames_after(self, time_s):
        return frames(time_s)

    async def find(self, query):
        self.questions.append(query)
        return {}

    async def plan(self, mission=IDS.mission, seconds=4.0):
        self.replies = []
        self.early.on_planning(Ids(mission), "do it", frames(self.clock.time))
        await self.clock.advance(0.2)
        await asyncio.sleep(0.02)  # for a thread
        await self.clock.advance(seconds)

    async def answer(self, *lists):
        for reply, listed in zip(self.replies, lists, strict=False):
            reply.set_result(listed)
        await settle()

    def settles(self, *needed, later=(), mission=IDS.mission, changed=False):
        async def changed_since(then):
            return changed

        now = frames(self.clock.time)
        return asyncio.ensure_future(self.early.settles(mission, needed, later, now, changed_since))


@in_loop
async def test_settled_phrases_are_answered_with_no_question():
    rig = Rig()
    await rig.plan()
    await rig.answer(TABLE, TABLE)
    _, phrases = await rig.settles("blue cube", later=["bowl", "cube", "corn"])
    found = await rig.early.find(Query(IDS, None, (Wanted("bowl"),), "side"))
    assert phrases == ["blue cube", "bowl"] and not rig.questions
    assert found["bowl"].label == "white bowl" and len(found[EVERYTHING].others) == 2


@in_loop
async def test_a_look_alike_in_one_view_sends_the_phrase_to_the_locator():
    rig = Rig()
    await rig.plan()
    await rig.answer(TABLE, [*TABLE, *entries("blue *cube")])
    assert await rig.settles("blue cube") is None


@in_loop
async def test_a_failed_list_settles_nothing():
    rig = Rig()
    await rig.plan()
    await rig.answer(TABLE)
    rig.replies[1].set_exception(MotorMindError(Code.MODEL_SERVER, "down"))
    assert await rig.settles("bowl") is None


@in_loop
async def test_a_list_serves_no_other_mission_and_after_a_look_only_an_unchanged_scene():
    rig = Rig()
    await rig.plan()
    await rig.answer(TABLE, TABLE)
    assert await rig.settles("bowl", mission="other") is None
    await rig.plan()
    assert not rig.replies and await rig.settles("bowl", changed=True) is None
    assert await rig.settles("bowl")


@in_loop
async def test_a_real_question_hangs_up_on_the_lists_and_leaves_no_task():
    rig = Rig()
    before = asyncio.all_tasks()
    await rig.plan()
    await rig.early.find(Query(IDS, None, (Wanted("bowl"),), "side"))
    await settle()
    assert rig.questions and [each.cancelled() for each in rig.replies] == [True, True]
    assert asyncio.all_tasks() == before


@in_loop
async def test_a_list_that_is_dropped_while_it_is_waited_for_settles_nothing():
    rig = Rig()
    await rig.plan()
    settled = rig.settles("bowl")
    await rig.answer(TABLE)
    rig.early.drop()
    assert await settled is None


@pytest.mark.parametrize("queued", [True, False])
@in_loop
async def test_only_queued_lists_give_way_to_the_planners_second_request(queued):
    rig = Rig()
    await rig.plan()
    rig.early.give_way()
    await rig.answer(*[TABLE] * (not queued))
    await rig.clock.advance(1.0)
    assert rig.replies[1].cancelled() == queued


@pytest.mark.parametrize(
    ("phrase", "wait_s", "pause"), [("corn", 4, PAUSE_MISSIONS), ("corn", 1, 0), ("bowl", 4, 0)]
)
@in_loop
async def test_lists_pause_only_after_one_that_queued_and_was_of_no_use(phrase, wait_s, pause):
    rig = Rig()
    await rig.plan()
    settled = rig.settles(phrase)
    await rig.clock.advance(wait_s)
    await rig.answer(TABLE, TABLE)
    await settled
    for number in range(pause):
        rig.early.on_planning(Ids(str(number)), "do it", frames(0.0))
        assert await rig.settles("bowl", mission=str(number)) is None
    await rig.plan("last")
    assert len(rig.replies) == 2


@in_loop
async def test_a_replay_repeats_the_pause_that_an_earlier_mission_left():
    rig = Rig(traced=lambda name, value: 3)
    await rig.plan()
    assert not rig.replies
