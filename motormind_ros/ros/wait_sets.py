"""The threads that wait for a node's ROS work, and hand it to the asyncio thread.

rclpy builds its wait set anew for every callback, at a cost that grows with the set and is most of
an idle node's work. So whatever fires often is waited for alone, on a thread of its own, and the
set of everything else is left standing.
"""

import asyncio
import math
import threading
import time
from types import SimpleNamespace
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.executors import ExternalShutdownException, ShutdownException, SingleThreadedExecutor
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.time_source import CLOCK_TOPIC

_EVENTS_PERIOD_S, _EVENTS_WINDOW_S = 1.0, 0.002
_JOIN_S = 5.0
# rclpy lists an action's client or server with its node before it is whole. Hold this to make one.
BUILDING = threading.Lock()


class Frequent(ReentrantCallbackGroup):
    """Marks a subscription or timer to be waited for alone.

    Its callbacks keep their own order, but not their order among the node's others.
    """


def _is_clock(entity: Any) -> bool:
    return getattr(entity, "topic", None) == CLOCK_TOPIC


class _Waiter(SingleThreadedExecutor):
    """Waits on its own thread, and has one callback at a time run. A failure goes to `crashed`."""

    def __init__(self, node: Node, crashed: "asyncio.Future[None]") -> None:
        super().__init__(context=node.context)
        self._node, self._crashed, self._loop = node, crashed, crashed.get_loop()
        self._closing = False
        self._handled = threading.Lock()  # released by the asyncio thread
        self._handled.acquire()
        self._thread = threading.Thread(target=self._wait_for_work, name="ros-wait", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def dismiss(self) -> None:
        """Tell its thread to end."""
        self._closing = True
        self.create_task(lambda: None)

    def close(self) -> None:
        """Blocks until its thread has ended, for which the asyncio thread must be running."""
        self.dismiss()
        self._thread.join(_JOIN_S)
        self.shutdown(timeout_sec=0)

    def _wait_for_work(self) -> None:
        while not self._closing:
            try:
                callback, entity, _ = self.wait_for_ready_callbacks()
            except InvalidHandle:  # something was destroyed while rclpy still had it listed
                continue
            except (ShutdownException, ExternalShutdownException):
                return
            except Exception as error:  # or the node would live on, and hear nothing
                self._loop.call_soon_threadsafe(self._crash, error)
                return
            self._run(callback, entity)

    def _run(self, callback: Any, entity: Any) -> None:
        self._loop.call_soon_threadsafe(self._handle, callback)
        self._handled.acquire()

    def _handle(self, callback: Any) -> None:
        try:
            callback()
            if callback.exception() is not None:
                self._crash(callback.exception())
        finally:
            self._handled.release()

    def _crash(self, error: BaseException) -> None:
        if not self._crashed.done():
            self._crashed.set_exception(error)


class _EntityWaiter(_Waiter):
    """Waits for one subscription or timer."""

    def __init__(self, node: Node, crashed: "asyncio.Future[None]", entity: Any) -> None:
        super().__init__(node, crashed)
        kinds = "subscriptions", "timers", "clients", "services", "guards", "waitables"
        own = kinds[0] if isinstance(entity, Subscription) else kinds[1]
        # The clock is in the node's exclusive group, whose release would not wake this thread.
        entity.callback_group = Frequent()
        entity.callback_group.add_entity(entity)
        self._part = SimpleNamespace(**{kind: [entity] if kind == own else [] for kind in kinds})

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def get_nodes(self) -> list[Any]:
        """In place of the node, the part of it that is this thread's."""
        return [self._part]

    def _run(self, callback: Any, entity: Any) -> None:
        if _is_clock(entity):  # time must pass even while the asyncio thread computes
            callback()
        else:
            super()._run(callback, entity)

    def _crash(self, error: BaseException) -> None:
        if not isinstance(error, InvalidHandle):  # Humble takes from a destroyed subscription
            super()._crash(error)


class NodeWaiter(_Waiter):
    """The node's executor. It starts and ends the others as their entities come and go."""

    def __init__(self, node: Node, crashed: "asyncio.Future[None]") -> None:
        super().__init__(node, crashed)
        self._alone: dict[Any, _EntityWaiter] = {}
        self._dismissed: list[_EntityWaiter] = []
        self._events_s = -math.inf
        self._was_woken = False  # by the callback that has just run, as rclpy is after each
        self.add_node(node)

    def close(self) -> None:
        super().close()
        for each in *self._alone.values(), *self._dismissed:
            each.close()

    def get_nodes(self) -> list[Node]:
        """None for a wait that is known to end at once."""
        if self._was_woken:
            self._was_woken = False
            self.wake()
            return []
        self._share_out()
        return list(super().get_nodes())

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
        elif _waits_alone(entity):
            return False
        with BUILDING:
            return bool(super().can_execute(entity))

    def _run(self, callback: Any, entity: Any) -> None:
        super()._run(callback, entity)
        self._was_woken = entity is not None and callback.done()

    def _share_out(self) -> None:
        present = {*filter(_waits_alone, [*self._node.subscriptions, *self._node.timers])}
        for each in [each for each in self._dismissed if each.has_ended]:
            self._dismissed.remove(each)
            each.close()
        for entity in self._alone.keys() - present:
            self._dismissed.append(self._alone.pop(entity))
            self._dismissed[-1].dismiss()
        for entity in present - self._alone.keys():
            self._alone[entity] = _EntityWaiter(self._node, self._crashed, entity)
            self._alone[entity].start()


def _waits_alone(entity: Any) -> bool:
    return isinstance(getattr(entity, "callback_group", None), Frequent) or _is_clock(entity)
