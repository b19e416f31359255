"""A policy's attempt sends only sound chunks, and ends by measurement, rest, budget or stop."""

import asyncio

import numpy as np
import pytest
from support.logic import IDS, PICK, PLACE, RIG, arm_at, down_at, in_loop, settle, silent
from support.policy import DELTAS, Route
from support.scripted_ports import AttemptPorts

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.motion import BatchStatus, Stop, StopCause
from motormind_ros.core.observations import Anchor
from motormind_ros.core.plan import Ending
from motormind_ros.core.policy.mapping import PolicyMapping
from motormind_ros.core.policy.request import Chunk
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor.attempt_io import AttemptIo
from motormind_ros.roles.executor.policy_attempt import PolicyAttempt

UP = Chunk(((0, 0, 0.5, 0, 0, 0, -1),) * 5)
LATE = MotorMindError(Code.MODEL_TIMEOUT, "late")


class Scripted:
    """Gives these replies, and then the last for ever. A function is given the TCP's position."""

    def __init__(self, *replies):
        self._replies, self.requests = list(replies), []

    async def infer(self, request):
        self.requests.append(request)
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        if isinstance(reply, Exception):
            raise reply
        if callable(reply):
            return Chunk(tuple(map(tuple, reply(np.array(request.state["state"])))))
        return await reply if asyncio.isfuture(reply) else reply


def attempt(ports, policy, subgoal=PICK, **settings):
    return PolicyAttempt(
        AttemptIo(IDS, ports, silent),
        "do it",
        subgoal,
        "",
        policy=policy,
        mapping=PolicyMapping.model_validate(DELTAS),
        rig=RIG,
        settings=load_settings({f"policy.{name}": value for name, value in settings.items()}),
    )


@in_loop
async def test_a_pick_ends_by_measurement_and_may_touch_only_its_target():
    ports = AttemptPorts(catches=[True])
    policy = Scripted(Route([((0.4, 0.1, 0.015), 1), ((0.4, 0.1, 0.3), 1)]).actions)
    report = await attempt(ports, policy, survey_s=0).run()
    assert (report.ending, report.moved) == (Ending.MEASURED_DONE, True)
    assert {each.text["prompt"] for each in policy.requests} == {PICK.text}
    assert {touch.label for each in ports.batches for touch in each.touches} == {"cube"}
    assert len(report.log) == 1
    assert report.log[0].startswith("move forward 100 mm, left 100 mm, down 285 mm; jaws to 0 mm")


@in_loop
async def test_the_budget_counts_actions_and_the_scene_is_measured_every_second():
    ports = AttemptPorts()
    report = await attempt(ports, Scripted(UP), max_steps=43).run()
    assert report.ending is Ending.OUT_OF_CYCLES
    assert [len(each.primitives) for each in ports.batches] == [5] * 8 + [3]
    assert len(ports.afresh) == 4


@pytest.mark.parametrize(("first", "ending"), [([UP], Ending.CLAIMED_DONE), ([], Ending.STALLED)])
@in_loop
async def test_a_policy_that_rests_leaves_the_rest_to_the_verifier(first, ending):
    policy = Scripted(*first, Chunk(((0, 0, 0, 0, 0, 0, -1),) * 5))
    assert (await attempt(AttemptPorts(), policy).run()).ending is ending
    assert len(policy.requests) == len(first) + 6


@in_loop
async def test_a_lost_reply_moves_nothing_and_three_in_a_row_end_the_mission():
    ports = AttemptPorts()
    with pytest.raises(MotorMindError, match="late"):
        await attempt(ports, Scripted(LATE, LATE, UP, LATE, LATE, UP, LATE)).run()
    assert len(ports.batches) == 2


@in_loop
async def test_refused_chunks_end_the_attempt_with_the_controllers_reason():
    ports = AttemptPorts(statuses=[BatchStatus.REFUSED] * 3)
    report = await attempt(ports, Scripted(UP)).run()
    assert (report.ending, report.moved) == (Ending.STALLED, False)
    assert "the controller's words" in report.reason


@in_loop
async def test_a_reply_that_comes_with_a_stop_is_dropped():
    ports, reply = AttemptPorts(), asyncio.get_running_loop().create_future()
    running = attempt(ports, Scripted(reply))
    ending = asyncio.ensure_future(running.run())
    await settle()
    reply.set_result(UP)
    running.on_stop(Stop(StopCause.TASK, "the target moved", IDS))
    assert ((await ending).ending, ports.batches) == (Ending.STOPPED, [])


@pytest.mark.parametrize(
    ("clearance_m", "place", "lets_go"),
    [
        (0.2, down_at(0.3, 0.0, 0.1), False),
        (0.2, down_at(0.3, 0.2, 0.3), False),
        (0.2, down_at(0.3, 0.0, 0.3), True),
        (0.02, down_at(0.3, 0.2, 0.1), True),
    ],
    ids=["high", "high_and_beside", "as_low_as_planned", "low"],
)
@in_loop
async def test_the_jaws_do_not_let_a_load_fall(clearance_m, place, lets_go):
    ports = AttemptPorts(clearance_m=clearance_m, anchors=(Anchor("place", "", place),))
    ports.arm = arm_at(hold=Truth.TRUE, opening_m=0.04)
    report = await attempt(ports, Scripted(UP), PLACE, max_steps=1).run()
    assert (ports.arm.hold is Truth.FALSE) == lets_go
    assert ("would fall 200 mm" in report.reason) != lets_go
