"""A node never lives on deaf: its waiting survives a destroyed handle, or ends the node."""

import asyncio
import itertools
import subprocess
import sys
import threading
import time

import pytest
import rclpy.clock
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node, SubscriptionEventCallbacks
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from support.logic import in_loop

from motormind_ros import action
from motormind_ros.ros.asyncio_bridge import ros_context, spinning
from motormind_ros.ros.calls import ActionCaller
from motormind_ros.ros.wait_sets import Frequent


def fail_once(monkeypatch, error):
    errors, wait = [error], SingleThreadedExecutor._wait_for_ready_callbacks

    def failing(*args, **keywords):
        if errors:
            raise errors.pop()
        yield from wait(*args, **keywords)

    monkeypatch.setattr(SingleThreadedExecutor, "_wait_for_ready_callbacks", failing)


@in_loop
async def test_callbacks_go_on_after_a_destroyed_handle(monkeypatch):
    fail_once(monkeypatch, InvalidHandle("destruction was requested"))
    with ros_context() as context:
        node, ticked = Node("listener", context=context), asyncio.Event()
        node.create_timer(0.01, ticked.set)
        async with spinning(node) as crashed:
            await ticked.wait()
            assert not crashed.done()


@in_loop
async def test_any_other_fault_of_the_waiting_is_the_nodes_crash(monkeypatch):
    fail_once(monkeypatch, RuntimeError("the wait set broke"))
    with ros_context() as context:
        async with spinning(Node("listener", context=context)) as crashed:
            with pytest.raises(RuntimeError, match="the wait set broke"):
                await crashed


@in_loop
async def test_a_qos_event_still_reaches_its_callback():
    with ros_context() as context:
        node, refused = Node("listener", context=context), asyncio.Event()
        node.create_timer(0.01, lambda: None)
        events = SubscriptionEventCallbacks(incompatible_qos=lambda _: refused.set())
        node.create_subscription(String, "words", lambda _: None, 1, event_callbacks=events)
        async with spinning(node):
            await asyncio.sleep(0.05)  # past the first look for events
            node.create_publisher(String, "words", qos_profile_sensor_data)
            await refused.wait()
        assert refused.is_set()


@in_loop
async def test_a_frequent_topic_is_heard_in_order_on_the_loop_and_its_thread_ends_with_it():
    def waiters():
        return sum(each.name == "ros-wait" for each in threading.enumerate())

    with ros_context() as context:
        node, heard, before = Node("listener", context=context), [], waiters()

        def hear(message):
            heard.append((message.data, threading.current_thread()))

        frequent = node.create_subscription(String, "often", hear, 10, callback_group=Frequent())
        publisher = node.create_publisher(String, "often", 10)
        async with spinning(node):
            while not publisher.get_subscription_count():
                await asyncio.sleep(0.01)
            for letter in "abc":
                publisher.publish(String(data=letter))
            while len(heard) < 3:
                await asyncio.sleep(0.01)
            assert heard == [(letter, threading.current_thread()) for letter in "abc"]
            assert waiters() == before + 2
            node.destroy_subscription(frequent)
            while waiters() > before + 1:
                await asyncio.sleep(0.01)


@in_loop
async def test_the_clock_runs_on_during_and_after_a_slow_callback():
    with ros_context() as context:
        simulated = [Parameter("use_sim_time", value=True)]
        node = Node("listener", context=context, parameter_overrides=simulated)
        publisher, ticks = node.create_publisher(Clock, "/clock", 10), itertools.count(1)

        def tick():
            publisher.publish(Clock(clock=Time(seconds=next(ticks)).to_msg()))
            time.sleep(0.02)

        steady = rclpy.clock.Clock(clock_type=rclpy.clock.ClockType.STEADY_TIME)
        node.create_timer(0.03, tick, clock=steady)
        async with spinning(node):
            while node.get_clock().now().nanoseconds < 20e9:
                await asyncio.sleep(0.02)
            assert node.get_clock().now().nanoseconds >= 20e9


LEAVING = """
import asyncio, ctypes, sys, time
from rclpy.node import Node
from motormind_ros.ros import asyncio_bridge

async def main():
    with asyncio_bridge.ros_context() as context:
        node = Node("leaving", context=context)
        asyncio_bridge._LEAVE_S = 0.3
        # PyDLL keeps Python's lock, as rclpy does.
        node.destroy_node = lambda: ctypes.PyDLL(None).sleep(int(sys.argv[1]))
        async with asyncio_bridge.spinning(node):
            pass
    time.sleep(0.6)

asyncio.run(main())
"""


@pytest.mark.parametrize(("stuck_s", "status"), [(600, 1), (0, 0)])
def test_only_a_node_that_dds_will_not_let_go_ends_its_process_and_says_where(stuck_s, status):
    words = [sys.executable, "-c", LEAVING, str(stuck_s)]
    ended = subprocess.run(words, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "in _destroy" in ended.stderr) == (status, bool(status))


@in_loop
async def test_an_action_client_is_not_waited_on_before_it_is_whole():
    with ros_context() as context:
        node, ticked = Node("caller", context=context), asyncio.Event()

        def list_and_dawdle(waitable):
            Node.add_waitable(node, waitable)
            time.sleep(0.2)

        node.add_waitable = list_and_dawdle
        async with spinning(node) as crashed:
            ActionCaller(node, action.RunTask, "run_task")
            node.create_timer(0.01, ticked.set)
            ticking = asyncio.ensure_future(ticked.wait())
            await asyncio.wait([crashed, ticking], return_when=asyncio.FIRST_COMPLETED)
            assert not crashed.done()
