"""The monitor stops on measurements at once, and on the model's word only where none denies it."""

import asyncio
from dataclasses import replace

import pytest
from support.logic import (
    IDS,
    PLACE,
    RIG,
    ManualClock,
    ScriptedAsker,
    arm_at,
    in_loop,
    observation,
    settle,
    silent,
    text_of,
)
from support.model_server import view

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.motion import Batch, BatchResult, BatchStatus, Kind, Primitive, StopCause
from motormind_ros.core.observations import Change, ChangeKind, Observation, View
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.roles.monitor import TRIES, Monitor

ATTEMPTING = MissionState(IDS, Phase.ATTEMPTING, "do it", PLACE)
NEXT = replace(ATTEMPTING, ids=replace(IDS, attempt="m/2"))
HOLDING = arm_at(hold=Truth.TRUE, opening_m=0.04)
LOST = MotorMindError("model_reply", "no JSON")


def alert(finding):
    return {"because": "so it looks", "finding": finding}


class Watch:
    def __init__(self, *replies, arm=None, views=None, profile="default", **overrides):
        self.views = views or observation(arm).views
        self.stops, self.clock, self.asker = [], ManualClock(), ScriptedAsker(*replies)
        self.objections = []
        self.arm, self.settings = arm or arm_at(), load_settings(overrides, profile)
        self.monitor = Monitor(
            self,
            self.asker,
            self.clock,
            self.stops.append,
            self.objections.append,
            silent,
            asyncio.ensure_future,
            self.settings,
        )
        self.monitor.on_mission(ATTEMPTING)
        self.monitor.on_observation(Observation("o1", self.arm, self.views))

    async def observe(self, ids):
        return Observation("o1", self.arm, self.views)

    async def ring(self):
        await self.clock.advance(self.settings.monitor.period_s)

    def take(self, arm):
        close = (Primitive(Kind.GRIPPER),)
        self.monitor.on_result(BatchResult(IDS, BatchStatus.COMPLETED, "", (), (), close, arm))

    def notice(self, kind):
        self.monitor.on_change(Change(IDS, kind, "cube", "it happened"))

    @property
    def stopped(self):
        return [(stop.cause, stop.reason.partition(":")[0]) for stop in self.stops]


@pytest.mark.parametrize("kind", ["target_moved", "receiver_moved", "payload_dropped"])
@in_loop
async def test_a_measured_change_stops_at_once_and_asks_nothing(kind):
    watch = Watch()
    watch.notice(ChangeKind(kind))
    assert (watch.stopped, watch.stops[0].ids) == ([(StopCause.TASK, kind)], IDS)
    await settle()
    assert watch.asker.requests == []


@in_loop
async def test_a_person_in_the_path_latches_although_the_attempt_has_ended_and_replies_are_lost():
    late = asyncio.Future()
    watch = Watch(LOST, LOST, late)
    watch.notice(ChangeKind.INTRUSION)
    assert watch.stopped == [(StopCause.TASK, "intrusion")]
    watch.monitor.on_mission(MissionState(Ids("m"), Phase.VERIFYING))
    await settle()
    watch.monitor.on_mission(NEXT)
    late.set_result(alert("unsafe"))
    await settle()
    assert watch.stopped[1:] == [(StopCause.UNSAFE, "unsafe")]
    assert "Noticed: it happened" in text_of(watch.asker.requests[0])


@in_loop
async def test_an_intrusion_does_not_wait_for_the_end_of_a_move():
    watch = Watch(alert("fine"), **{"safety.task_stop": "boundary"})
    watch.notice(ChangeKind.INTRUSION)
    assert watch.stopped == [(StopCause.UNSAFE, "intrusion")]


@in_loop
async def test_changes_elsewhere_stop_nothing_and_their_questions_are_spaced_and_bounded():
    watch = Watch(alert("fine"), *[LOST] * TRIES)
    for _ in range(5):
        watch.notice(ChangeKind.ELSEWHERE)
        await settle()
    assert len(watch.asker.requests) == 1
    for _ in range(3):
        await watch.clock.advance(watch.settings.monitor.gap_s)
    assert (len(watch.asker.requests), watch.stops) == (1 + TRIES, [])


@pytest.mark.parametrize("profile", ["default", "paper"])
@in_loop
async def test_the_timer_keeps_looking_through_errors_and_a_safety_finding_always_stops(profile):
    watch = Watch(alert("fine"), LOST, alert("unsure"), alert("unsafe"), profile=profile)
    for _ in range(4):
        assert watch.stops == []
        await watch.ring()
    assert watch.stopped == [(StopCause.UNSAFE, "unsafe")]


@in_loop
async def test_the_timer_waits_for_an_attempt_and_ends_with_the_mission():
    watch = Watch(alert("fine"))
    watch.monitor.on_mission(MissionState(Ids("m"), Phase.PLANNING))
    await watch.ring()
    assert watch.asker.requests == []
    watch.monitor.on_mission(NEXT)
    await settle()
    watch.monitor.on_mission(MissionState(Ids("m"), Phase.ENDED))
    watch.notice(ChangeKind.ELSEWHERE)
    await watch.ring()
    assert [request.ids for request in watch.asker.requests] == [NEXT.ids]


@in_loop
async def test_a_late_task_finding_cannot_stop_the_next_attempt():
    late = asyncio.Future()
    watch = Watch(late, profile="paper")
    await watch.ring()
    watch.monitor.on_mission(NEXT)
    late.set_result(alert("scene_changed"))
    await settle()
    assert (len(watch.asker.requests), watch.stops) == (1, [])


@pytest.mark.parametrize(("profile", "stops"), [("default", 0), ("paper", 1)])
@in_loop
async def test_the_gate_outranks_the_model_on_what_has_moved(profile, stops):
    watch = Watch(alert("scene_changed"), profile=profile)
    await watch.ring()
    assert watch.stopped == [(StopCause.TASK, "scene_changed")] * stops


@pytest.mark.parametrize("story", ["never held", "still held", "released", "lost"])
@in_loop
async def test_a_drop_stops_only_if_the_jaws_agree(story):
    watch = Watch(alert("dropped"), arm=HOLDING if story == "still held" else None)
    if story != "never held":
        watch.take(HOLDING)
    if story == "released":
        opening = (Primitive(Kind.GRIPPER, opening_m=0.05),)
        watch.monitor.on_batch(Batch(IDS, "e1", "o1", arm_at().pose, opening))
    await watch.ring()
    assert len(watch.asker.requests) == 1
    assert watch.stopped == [(StopCause.TASK, "dropped")] * (story == "lost")


@in_loop
async def test_a_wrong_object_goes_to_the_verifier_once_for_each_load():
    watch = Watch(*[alert("wrong_object")] * 4, arm=HOLDING)
    watch.take(HOLDING)
    await watch.ring()
    await watch.ring()
    assert watch.stopped == [(StopCause.TASK, "wrong_object")]
    assert [(each.requirement.subject, each.evidence) for each in watch.objections] == [
        ("cube", "so it looks")
    ]
    watch.take(arm := arm_at())
    watch.arm = arm
    await watch.ring()
    assert len(watch.objections) == 1  # empty jaws hold no wrong object
    watch.take(HOLDING)
    watch.arm = HOLDING
    await watch.ring()
    assert len(watch.objections) == len(watch.stops) == 2


@pytest.mark.parametrize("released", [False, True])
@in_loop
async def test_a_late_wrong_object_stands_and_stops_whichever_attempt_has_the_load(released):
    late = asyncio.Future()
    watch = Watch(late, arm=HOLDING)
    watch.take(HOLDING)
    await watch.ring()
    watch.monitor.on_mission(NEXT)
    if released:
        watch.take(arm_at())
    late.set_result(alert("wrong_object"))
    await settle()
    assert len(watch.objections) == 1
    assert [stop.ids for stop in watch.stops] == [NEXT.ids] * (not released)


@in_loop
async def test_a_synchronous_monitor_looks_when_asked_and_not_on_the_timer():
    watch = Watch(alert("unsafe"), **{"monitor.synchronous": True})
    await watch.ring()
    assert watch.asker.requests == []
    await watch.monitor.check()
    assert [stop.cause for stop in watch.stops] == [StopCause.UNSAFE]


@pytest.mark.parametrize(
    ("trigger", "seen_by", "widths"),
    [
        ("change", None, [640, 384, 384]),
        ("change", ("side",), [384, 384, 640, 384]),
        ("timer", None, [640] * 4),
    ],
)
@in_loop
async def test_it_sees_every_camera_and_in_full_those_that_saw_a_change(trigger, seen_by, widths):
    jpeg = view(640, 480).jpeg
    views = tuple(View(name, each.mount, 640, 480, jpeg) for name, each in RIG.cameras.items())
    watch = Watch(alert("fine"), views=views, **{"monitor.trigger": trigger})
    await settle()
    if seen_by:
        watch.monitor.on_change(Change(IDS, ChangeKind.ELSEWHERE, "", "it happened", seen_by))
        await settle()
    else:
        await watch.ring()
    assert [e.width for e in watch.asker.requests[0].parts if isinstance(e, View)] == widths
