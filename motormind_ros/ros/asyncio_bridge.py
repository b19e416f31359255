"""Runs rclpy and asyncio as one thread of control.

A helper thread waits for ROS to have work, and follows `/clock`. Every other callback and coroutine
runs on the asyncio thread, so logic needs no locks, and has asyncio's deadlines and cancellation.
"""

import asyncio
import contextlib
import faulthandler
import math
import os
import signal
import threading
import time
from collections.abc import AsyncIterator, Sequence
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.exceptions import InvalidHandle
from rclpy.executors import ExternalShutdownException, ShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rclpy.time_source import CLOCK_TOPIC

from motormind_ros.ros.middleware import middleware_environment

_EVENTS_PERIOD_S, _EVENTS_WINDOW_S = 1.0, 0.002
_LEAVE_S = 8.0
_STDERR = 2
# rclpy lists an action's client or server with its node before it is whole. Hold this to make one.
BUILDING = threading.Lock()


class _Executor(SingleThreadedExecutor):
    """Building rclpy's wait set is most of a node's idle work, so this keeps the set small."""

    _events_s = -math.inf
    was_woken = False  # by the callback that has just run, as rclpy is after each

    def get_nodes(self) -> list[Node]:
        """None for a wait that is known to end at once."""
        if not self.was_woken:
            return list(super().get_nodes())
        self.was_woken = False
        self.wake()
        return []

    def can_execute(self, entity: Any) -> bool:
        """QoS events only log a warning, and each topic has two, so they get a turn a second.

        Waits for an action's client or server that is just being made.
        """
        if hasattr(entity, "event_type"):
            now_s = time.monotonic()
            if now_s > self._events_s + _EVENTS_PERIOD_S:
                self._events_s = now_s
            elif now_s > self._events_s + _EVENTS_WINDOW_S:
                return False
        with BUILDING:
            return bool(super().can_execute(entity))


@contextlib.contextmanager
def ros_context(args: Sequence[str] | None = None, domain_id: int | None = None) -> Any:
    """A context that outlives Ctrl-C, so that clean-up can still reach the arm."""
    os.environ.update(middleware_environment(os.environ))
    context = Context()
    rclpy.init(
        args=args,
        context=context,
        domain_id=domain_id,
        signal_handler_options=SignalHandlerOptions.NO,
    )
    try:
        yield context
    finally:
        context.try_shutdown()


@contextlib.asynccontextmanager
async def spinning(node: Node) -> AsyncIterator["asyncio.Future[None]"]:
    """Serve a node's callbacks, and destroy it afterwards.

    The future that this yields fails if a callback raises, or the waiting does.
    """
    loop = asyncio.get_running_loop()
    executor = _Executor(context=node.context)
    executor.add_node(node)
    crashed: asyncio.Future[None] = loop.create_future()
    handled = threading.Semaphore(0)
    closing = False

    def crash(error: BaseException) -> None:
        if not crashed.done():
            crashed.set_exception(error)

    def handle(callback: Any) -> None:
        try:
            callback()
            if callback.exception() is not None:
                crash(callback.exception())
        finally:
            handled.release()

    def wait_for_work() -> None:
        while not closing:
            try:
                callback, entity, _ = executor.wait_for_ready_callbacks()
            except InvalidHandle:  # something was destroyed while rclpy still had it listed
                continue
            except (ShutdownException, ExternalShutdownException):
                return
            except Exception as error:  # or the node would live on, and hear nothing
                loop.call_soon_threadsafe(crash, error)
                return
            if getattr(entity, "topic", None) == CLOCK_TOPIC:
                callback()
            else:
                loop.call_soon_threadsafe(handle, callback)
                handled.acquire()
            executor.was_woken = entity is not None and callback.done()

    waiter = threading.Thread(target=wait_for_work, name="ros-wait", daemon=True)
    waiter.start()
    try:
        yield crashed
    finally:
        closing = True
        executor.create_task(lambda: None)
        await asyncio.to_thread(waiter.join, 5.0)
        executor.shutdown(timeout_sec=0)
        _destroy(node)


def _destroy(node: Node) -> None:
    """Ends the process, with its stacks and status 1, if DDS does not let it leave.

    Fast DDS built for a glibc before 2.30, as the wheels are, spins for ever if it is just hearing
    of a peer's coming or going. It holds Python's lock meanwhile, so no signal handler would run.
    """
    faulthandler.dump_traceback_later(_LEAVE_S, exit=True, file=_STDERR)
    try:
        node.destroy_node()
    finally:
        faulthandler.cancel_dump_traceback_later()


async def from_ros(future: Future) -> Any:
    """Await an rclpy future from asyncio."""
    loop = asyncio.get_running_loop()
    done = asyncio.Event()
    future.add_done_callback(lambda _: loop.call_soon_threadsafe(done.set))
    await done.wait()
    return future.result()


def to_ros(node: Node, task: "asyncio.Task[Any]") -> Future:
    """An rclpy future that an rclpy callback can await until an asyncio task has ended."""
    future = Future(executor=node.executor)

    def finish(_: Any) -> None:
        future.set_result(None)
        if node.executor is not None:
            node.executor.wake()

    task.add_done_callback(finish)
    return future


def interrupted() -> asyncio.Event:
    """An event that SIGINT, SIGTERM and SIGHUP set, in place of ending the process."""
    event = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        asyncio.get_running_loop().add_signal_handler(number, event.set)
    return event
