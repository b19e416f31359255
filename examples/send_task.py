#!/usr/bin/env python3
"""Sends a task to a running graph, prints its progress, and exits with 0 if it succeeded.

    python examples/send_task.py "put the blue cube in the bowl"

Ctrl-C cancels the mission. For another namespace, add `--ros-args -r __ns:=/left_arm`.
"""

import signal
import sys

import rclpy
from motormind_ros.action import RunTask
from rclpy.action import ActionClient
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args


def show(message: RunTask.Impl.FeedbackMessage) -> None:
    event = message.feedback.event
    print(f"{event.source} {event.kind}: {event.text!r}", flush=True)


def main() -> int | str:
    # By default Ctrl-C would shut ROS down, and the mission would go on without us.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("send_task", namespace="/motormind")
    client = ActionClient(node, RunTask, "run_task")
    if not client.wait_for_server(timeout_sec=20.0):
        return f"no supervisor in {node.get_namespace()}: is the graph up?"

    interrupts = []
    signal.signal(signal.SIGINT, lambda *_: interrupts.append(True))
    goal = RunTask.Goal(instruction=" ".join(remove_ros_args()[1:]))
    sent = client.send_goal_async(goal, feedback_callback=show)
    rclpy.spin_until_future_complete(node, sent, timeout_sec=20.0)
    if not (sent.done() and sent.result().accepted):
        return "the supervisor did not take the task"

    ended = sent.result().get_result_async()
    while not ended.done():
        rclpy.spin_once(node, timeout_sec=0.2)
        if interrupts:
            interrupts.clear()
            sent.result().cancel_goal_async()
        if not client.server_is_ready():
            return "the supervisor went away"
    result = ended.result().result.result
    print(f"{result.outcome}: {result.reason}")
    return 0 if result.outcome == "succeeded" else 1


if __name__ == "__main__":
    sys.exit(main())
