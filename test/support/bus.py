"""ROS without a middleware: unchanged nodes on one event loop, which never waits.

When nothing can run, the clock jumps to the next timer. Computing takes no time by that clock.
"""

import asyncio
import contextlib
import contextvars
import selectors
import time
import traceback
from collections import defaultdict
from functools import partial
from types import SimpleNamespace
from unittest import mock

from action_msgs.msg import GoalStatus
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from support.bags import serialised

from motormind_ros.arm_drivers.xarm import link as xarm_link
from motormind_ros.ros import calls
from motormind_ros.ros.discovery.published import type_name

_LATENCY_S = 1e-4  # so that what is caused comes later than its cause


class _Jumping(selectors.SelectSelector):
    time_s = 1000.0

    def select(self, timeout=None):
        assert timeout is not None, "the test would hang"
        self.time_s += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._jumping = _Jumping()
        super().__init__(self._jumping)

    def time(self):
        return self._jumping.time_s

    def run_in_executor(self, executor, func, *args):
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


def _later(callback, *arguments):
    """In order, and as in another process: with none of the sender's context variables."""
    asyncio.get_running_loop().call_soon(callback, *arguments, context=contextvars.Context())


def _remotely(work):
    """A future of `work()`, which runs on even if nobody waits for it any more."""

    async def run():
        await asyncio.sleep(_LATENCY_S)
        return await work()

    return asyncio.shield(contextvars.Context().run(asyncio.ensure_future, run()))


def _profile(qos):
    return QoSProfile(depth=qos) if isinstance(qos, int) else qos


def _is_latched(qos):
    return _profile(qos).durability == DurabilityPolicy.TRANSIENT_LOCAL


class _Publisher:
    def __init__(self, bus, node, kind, topic, qos, **_):
        self.topic, self._bus, self.last = node.resolve_topic_name(topic), bus, None
        self.node_name, self.node_namespace = node.get_name(), node.get_namespace()
        self.topic_type, self.qos_profile = type_name(kind), _profile(qos)
        self.endpoint_gid = id(self).to_bytes(8, "little")
        bus.publishers[self.topic].append(self)

    def publish(self, message):
        self.last = message
        for each in self._bus.subscriptions[self.topic]:
            each.deliver(message)

    def get_subscription_count(self):
        return len(self._bus.subscriptions[self.topic])


class _Subscription:
    def __init__(self, bus, node, kind, topic, callback, qos, raw=False, **_):
        self.topic, self._callback, self._raw = node.resolve_topic_name(topic), callback, raw
        bus.subscriptions[self.topic].append(self)
        for each in bus.publishers[self.topic]:
            if each.last is not None and _is_latched(qos) and _is_latched(each.qos_profile):
                self.deliver(each.last)

    def deliver(self, message):
        raw = self._raw and serialised(message, type_name(type(message)))
        _later(self._callback, raw or message)


class _Client:
    def __init__(self, bus, node, kind, name, **_):
        self.srv_type, self._bus, self._name = kind, bus, node.resolve_topic_name(name)

    def service_is_ready(self):
        return self._name in self._bus.servers

    def call_async(self, request):
        return _remotely(partial(self._bus.servers[self._name], request, self.srv_type.Response()))

    def remove_pending_request(self, _):
        pass


class _Goal:
    """Both ends' handle."""

    accepted, is_cancel_requested, status = True, False, GoalStatus.STATUS_EXECUTING

    def __init__(self, server, request, feedback, goal_id):
        self.request, self.goal_id, self._feedback = request, goal_id, feedback
        execute, self._cancel = server
        self._ended = _remotely(partial(execute, self))

    def publish_feedback(self, feedback):
        if self._feedback:
            _later(self._feedback, SimpleNamespace(feedback=feedback))

    def succeed(self):
        self.status = GoalStatus.STATUS_SUCCEEDED

    def abort(self):
        self.status = GoalStatus.STATUS_ABORTED

    def canceled(self):
        self.status = GoalStatus.STATUS_CANCELED

    def cancel_goal_async(self):
        self.is_cancel_requested = True
        _later(self._cancel, self)

    async def get_result_async(self):
        result = await asyncio.shield(self._ended)
        return SimpleNamespace(result=result, status=self.status)


class _ActionClient(_Client):
    server_is_ready = _Client.service_is_ready

    async def send_goal_async(self, request, feedback=None, goal_id=None):
        return _Goal(self._bus.servers[self._name], request, feedback, goal_id)


class Bus:
    """Each `Node` that is made within `in_place_of_ros` is on this, with these parameters."""

    def __init__(self, parameters):
        self.parameters, self.log = parameters, []
        self.now = time.time
        self.publishers, self.subscriptions = defaultdict(list), defaultdict(list)
        self.servers = {}

    def serve_action(self, node, _, name, execute, cancel_callback=lambda _: None, **__):
        self.servers[node.resolve_topic_name(name)] = execute, cancel_callback

    @contextlib.contextmanager
    def in_place_of_ros(self, loop):
        def note(_, context):
            error = context.get("exception")
            self.log.append("".join(traceback.format_exception(error)) if error else str(context))

        def wait(future):
            return asyncio.shield(asyncio.ensure_future(future))

        loop.set_exception_handler(note)
        clients = {"from_ros": wait, "ActionClient": partial(_ActionClient, self)}
        with (
            mock.patch.multiple(Node, **self._node_methods()),
            mock.patch.multiple(xarm_link, **clients),
            mock.patch.multiple(
                calls,
                to_ros=lambda _, task: asyncio.wait([task]),
                ActionServer=self.serve_action,
                **clients,
            ),
            mock.patch("time.monotonic", loop.time),
        ):
            yield

    def _node_methods(self):
        def begin(node, name, namespace="", **_):
            node.own_name, node.own_namespace = name, namespace.rstrip("/")

        def resolve(node, name, **_):
            name = name.replace("~", node.own_name)
            return name if name.startswith("/") else f"{node.own_namespace}/{name}"

        def serve(node, _, name, respond, **__):
            self.servers[resolve(node, name)] = respond

        def repeat(_, period_s, callback, *__, **___):
            def tick():
                asyncio.get_running_loop().call_later(period_s, tick)
                callback()

            _later(tick)

        def parameter(_, name, *__):
            return SimpleNamespace(value=self.parameters.get(name), read_only=True)

        def clock():
            return Time(nanoseconds=round(self.now() * 1e9))

        def logger(node):
            def write(text, **_):
                self.log.append(f"{node.own_name}: {text}")

            return SimpleNamespace(error=write, warning=write, info=write, debug=write)

        def making(kind):
            return lambda *arguments, **options: kind(self, *arguments, **options)

        return {
            "__init__": begin,
            "get_name": lambda node: node.own_name,
            "get_namespace": lambda node: node.own_namespace,
            "get_fully_qualified_name": lambda node: resolve(node, "~"),
            "get_clock": lambda _: SimpleNamespace(now=clock),
            "get_logger": logger,
            "get_parameters_by_prefix": lambda n, _: {k: parameter(n, k) for k in self.parameters},
            **dict.fromkeys(("get_parameter", "get_parameter_or", "describe_parameter"), parameter),
            **dict.fromkeys(("declare_parameter", "destroy_node"), lambda *_, **__: None),
            **dict.fromkeys(("resolve_topic_name", "resolve_service_name"), resolve),
            "create_publisher": making(_Publisher),
            "create_subscription": making(_Subscription),
            "create_client": making(_Client),
            "create_service": serve,
            "create_timer": repeat,
            "destroy_publisher": lambda _, each: self.publishers[each.topic].remove(each),
            "destroy_subscription": lambda _, each: self.subscriptions[each.topic].remove(each),
            "count_publishers": lambda n, name: len(self.publishers[resolve(n, name)]),
            "count_subscribers": lambda n, name: len(self.subscriptions[resolve(n, name)]),
            "get_publishers_info_by_topic": lambda n, name: [*self.publishers[resolve(n, name)]],
            "get_topic_names_and_types": lambda *_, **__: [
                (name, [each[0].topic_type]) for name, each in self.publishers.items() if each
            ],
        }
