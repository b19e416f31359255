"""The monitor stops only the attempt that it was asked about."""

import asyncio
from dataclasses import replace

import pytest
from support.logic import (
    IDS,
    PLACE,
    ManualClock,
    ScriptedAsker,
    arm_at,
    in_loop,
    observation,
    settle,
    silent,
)

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.motion import Batch, Kind, Primitive, StopCause
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.values import Truth
from motormind_ros.roles.monitor import Monitor

ATTEMPTING = MissionState(IDS, Phase.ATTEMPTING, "do it", PLACE)


def alert(finding):
    return {"because": "so it looks", "finding": finding}


class Watch:
    def __init__(self, *replies, hold=Truth.FALSE):
        self.stops, self.clock, self.asker = [], ManualClock(), ScriptedAsker(*replies)
        self._hold = hold
        self.monitor = Monitor(
            self, self.asker, self.clock, self.stops.append, silent, asyncio.ensure_future, 4.0
        )
        self.monitor.on_mission(ATTEMPTING)

    async def observe(self, ids):
        return observation(arm_at(hold=self._hold))


@pytest.mark.parametrize(
    ("finding", "cause"),
    [("wrong_object", StopCause.TASK), ("dropped", StopCause.TASK), ("unsafe", StopCause.UNSAFE)],
)
@in_loop
async def test_it_keeps_looking_through_errors_until_it_finds_trouble(finding, cause):
    watch = Watch(alert("fine"), MotorMindError("model_reply", ""), alert("unsure"), alert(finding))
    for _ in range(6):
        await watch.clock.advance(4)
    assert [(stop.cause, stop.ids) for stop in watch.stops] == [(cause, IDS)]
    assert len(watch.asker.requests) == 4


@in_loop
async def test_a_late_answer_cannot_stop_the_next_attempt():
    late = asyncio.Future()
    watch = Watch(late, alert("fine"))
    await watch.clock.advance(4)
    watch.monitor.on_mission(replace(ATTEMPTING, ids=replace(IDS, attempt="m/2")))
    late.set_result(alert("wrong_object"))
    await watch.clock.advance(4)
    assert [request.ids.attempt for request in watch.asker.requests] == ["m/1", "m/2"]
    assert watch.stops == []


@pytest.mark.parametrize("released", [False, True])
@in_loop
async def test_a_drop_that_the_jaws_contradict_stops_nothing(released):
    watch = Watch(alert("dropped"), hold=Truth.FALSE if released else Truth.TRUE)
    if released:
        opening = (Primitive(Kind.GRIPPER, opening_m=0.05),)
        watch.monitor.on_batch(Batch(IDS, "e1", "o1", arm_at().pose, opening))
    await watch.clock.advance(4)
    await settle()
    assert (len(watch.asker.requests), watch.stops) == (1, [])
