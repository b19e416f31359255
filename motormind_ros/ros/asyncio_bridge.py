"""Runs rclpy and asyncio as one thread of control.

Helper threads wait for ROS to have work, and follow `/clock`. Every other callback and coroutine
runs on the asyncio thread, so logic needs no locks, and has asyncio's deadlines and cancellation.
"""

import asyncio
import contextlib
import faulthandler
import os
import signal
from collections.abc import AsyncIterator, Sequence
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from motormind_ros.ros.middleware import middleware_environment
from motormind_ros.ros.wait_sets import NodeWaiter

_LEAVE_S = 8.0
_STDERR = 2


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
    crashed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
    waiter = NodeWaiter(node, crashed)
    waiter.start()
    try:
        yield crashed
    finally:
        await asyncio.to_thread(waiter.close)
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
