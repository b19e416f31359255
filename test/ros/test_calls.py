"""A goal is followed to its end, and can be cancelled, even if DDS loses an answer."""

import asyncio

import pytest
from rclpy.task import Future
from support.logic import in_loop

from motormind_ros import action
from motormind_ros.core.plan import MissionResult, Outcome
from motormind_ros.ros import calls
from motormind_ros.ros.convert import build
from motormind_ros.ros.runtime import ros_context, spinning
from motormind_ros.ros.shell import Link


def losing_first_answer(send):
    sent = []

    def lose(*args):
        sent.append(send(*args))
        return sent[-1] if len(sent) > 1 else Future()

    return lose


@pytest.mark.parametrize("lost", ["send_goal_async", "_get_result_async"])
@in_loop
async def test_a_lost_answer_neither_hangs_the_caller_nor_runs_the_goal_twice(lost, monkeypatch):
    monkeypatch.setattr(calls, "LOST_S", 0.2)
    cancel, goals = asyncio.Event(), []

    async def work(goal):
        goals.append(goal.request.instruction)
        cancel.set()
        try:
            await asyncio.Future()
        except asyncio.CancelledError:
            return build(action.RunTask.Result, result=MissionResult("m", Outcome.CANCELLED, ""))

    with ros_context() as context:
        link = Link("lossy", context, f"/lossy_{lost.strip('_')}")
        calls.serve_action(link, action.RunTask, "task", work)
        caller = calls.ActionCaller(link, action.RunTask, "task")
        setattr(caller._client, lost, losing_first_answer(getattr(caller._client, lost)))
        async with spinning(link):
            answer = await caller(30, None, cancel, instruction="wave")
    assert (answer.result.outcome, goals) == ("cancelled", ["wave"])
