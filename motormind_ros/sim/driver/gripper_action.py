"""The gripper's action. Each goal has a thread of its own, and does not wait for the arm."""

import contextlib
from collections.abc import Callable
from typing import Any

from control_msgs.action import GripperCommand
from rclpy.action import ActionServer, CancelResponse
from rclpy.action.server import GoalEvent
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from motormind_ros.sim.driver.gripper import ACTION_SPEED, drive_at, pulses_for
from motormind_ros.sim.driver.gripper_sdk import GripperSdk
from motormind_ros.sim.driver.link import CallError
from motormind_ros.sim.driver.reports import Reports

_NEAR_PULSES = 15
_SETTLED_POLLS = 10


class GripperAction:
    """Accepts a cancellation and ignores it. Never sets effort, `stalled` or `reached_goal`."""

    def __init__(
        self,
        node: Node,
        name: str,
        gripper: GripperSdk,
        reports: Reports,
        in_thread: Callable[[Callable[[], None]], None],
        received: Callable[[str, Any], None],
    ) -> None:
        self._node, self._gripper, self._reports = node, gripper, reports
        self._in_thread, self._received = in_thread, received
        self.server = ActionServer(
            node,
            GripperCommand,
            name,
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    async def _execute(self, goal: Any) -> Any:
        self._received("gripper_action", goal.request.command)
        executor = self._node.executor
        ended = Future(executor=executor)

        def work() -> None:
            ended.set_result([self._move(goal)])
            executor.wake()

        self._in_thread(work)
        (pulses,) = await ended
        if pulses is None:
            # The driver drops a goal that it cannot start, which rclcpp then reports as
            # cancelled, with a position of 0: wide open. rclpy has no public way to do that.
            if not goal.is_cancel_requested:
                goal._update_state(GoalEvent.CANCEL_GOAL)
            goal.canceled()
            return GripperCommand.Result()
        goal.succeed()
        return GripperCommand.Result(position=drive_at(pulses))

    def _move(self, goal: Any) -> float | None:
        """Where the fingers were last seen, or None if they could not be started."""
        try:
            pulses = self._gripper.position()
            self._reports.gripper_in_action(pulses)
            self._gripper.enable(True)
            self._gripper.set_speed(ACTION_SPEED)
        except CallError:
            return None
        target, settled = pulses_for(goal.request.command.position), 0
        with contextlib.suppress(CallError):  # a move that fails still counts as a success
            self._gripper.move(target)
            for pulses in self._gripper.polls():
                goal.publish_feedback(GripperCommand.Feedback(position=drive_at(pulses)))
                self._reports.gripper_in_action(pulses)
                settled = settled + 1 if abs(pulses - target) < _NEAR_PULSES else 0
                if settled > _SETTLED_POLLS:
                    break
        return pulses
