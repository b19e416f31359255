"""What every node has: settings, the rig, the world's clock, typed topics and a main function."""

import asyncio
import gc
import itertools
import os
import sys
from collections.abc import Callable, Coroutine, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.context import Context
from rclpy.node import Node
from rclpy.subscription import Subscription
from std_msgs.msg import String

from motormind_ros import msg
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.motion import HEARTBEAT_PERIOD_S, Heartbeat
from motormind_ros.core.rig import Rig, load_rig
from motormind_ros.core.settings import NODE_PARAMETERS, load_settings, walk
from motormind_ros.core.settings.files import read_sections
from motormind_ros.core.settings.motion import BEATING_NODES
from motormind_ros.core.values import Event, Ids
from motormind_ros.ros import topics
from motormind_ros.ros.asyncio_bridge import interrupted, ros_context, spinning
from motormind_ros.ros.convert import from_message, to_message
from motormind_ros.ros.graph import NAMESPACE
from motormind_ros.ros.tracing.io_trace import PLAIN, IoTrace, Tracer
from motormind_ros.ros.tracing.trace_values import DECIDING, NOW

T = TypeVar("T")

_LIVENESS_PERIOD_S = 1.0  # for nodes that only the supervisor waits for
_NOT_SETTINGS = (*NODE_PARAMETERS, "start_type_description_service")
_LEAST_SLEEP_S = 0.001  # or what rounding leaves over is spun away, between a clock's ticks
_SLEEP_POLL_S = 0.05
_CLOCK_SET_S = 60.0  # a longer step, or one backwards, is no time that has passed
_NICENESS = 5
# A stop takes Python's lock from another thread several times; the default is 5 ms a time.
_SWITCH_INTERVAL_S = 0.0005


class Link(Node):
    """A node that speaks core values. Commands and tests use it to join a graph."""

    io_trace: IoTrace = PLAIN

    def __init__(
        self, name: str, context: Context, namespace: str = NAMESPACE, **options: Any
    ) -> None:
        super().__init__(name, context=context, namespace=namespace, **options)

    def publisher(self, topic: topics.Topic[T]) -> Callable[[T], None]:
        """A function that publishes a core value on the topic."""
        publisher = self.create_publisher(getattr(msg, topic.value.__name__), topic.name, topic.qos)

        def publish(value: T) -> None:
            message = to_message(value)
            publisher.publish(message)
            if topic in topics.COMPARED:
                self.io_trace.said(topic.name, message)

        return publish

    def listen(self, topic: topics.Topic[T], receive: Callable[[T], Any]) -> Subscription:
        """Hand each message to `receive` as a core value. A malformed one is logged."""

        def convert(message: Any) -> None:
            try:
                value = from_message(message, topic.value)
            except MotorMindError as error:
                self.get_logger().error(f"ignored a message on {topic.name}: {error}")
            else:
                receive(value)

        message_type = getattr(msg, topic.value.__name__)
        hear = self.io_trace.hearing(topic.name, message_type, convert)
        return self.create_subscription(
            message_type, topic.name, hear, topic.qos, callback_group=topic.group
        )

    def now(self) -> float:
        """ROS time in seconds, which a replay repeats."""
        return self.io_trace.read(NOW, self._clock_s())

    def _clock_s(self) -> float:
        return float(self.get_clock().now().nanoseconds * 1e-9)

    async def sleep(self, seconds: float) -> None:
        """Wait on the world's clock."""
        await self.io_trace.sleep(seconds, lambda: self._sleep(seconds))

    async def _sleep(self, seconds: float) -> None:
        then_s = self._clock_s()
        while seconds > 0:
            await asyncio.sleep(min(max(seconds, _LEAST_SLEEP_S), _SLEEP_POLL_S))
            now_s = self._clock_s()
            if 0 < now_s - then_s < _CLOCK_SET_S:
                seconds -= now_s - then_s
            then_s = now_s


class BaseNode(Link):
    """A node of the graph. `sections` names the settings that it shows as ROS parameters."""

    def __init__(
        self, name: str, context: Context, sections: tuple[str, ...] = (), **options: Any
    ) -> None:
        super().__init__(
            name, context, automatically_declare_parameters_from_overrides=True, **options
        )
        check_parameter_files(sys.argv, self.get_namespace(), self.get_name())
        given = {key: each.value for key, each in self.get_parameters_by_prefix("").items()}
        self._rig_path = given.get("rig", "")
        self.settings = load_settings(
            {
                key: value
                for key, value in given.items()
                if key not in _NOT_SETTINGS and not key.startswith("qos_overrides.")
            },
            given.get("profile", "default"),
        )
        self._declare_read_only(given, sections)
        if self.io_trace is PLAIN and name in DECIDING and self.settings.record.replayable:
            self.io_trace = Tracer(name, self._clock_s, self.publisher(topics.TRACE))
        self._tell = self.publisher(topics.EVENTS)
        self._tasks: set[asyncio.Task[Any]] = set()
        self.failed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def _declare_read_only(self, given: dict[str, Any], sections: tuple[str, ...]) -> None:
        """Every parameter is read once, so setting one later must fail, and not seem to work."""
        shown = {key: (value, "") for key, value in given.items()}
        for key, value, declaration in walk(self.settings):
            if (key in given or key.split(".")[0] in sections) and value not in (None, []):
                shown[key] = value, declaration.description or ""
        for key, (value, description) in shown.items():
            if key in given:
                if self.describe_parameter(key).read_only:
                    continue
                self.undeclare_parameter(key)
            about = ParameterDescriptor(description=description, read_only=True)
            self.declare_parameter(key, value, about, ignore_override=True)

    @cached_property
    def rig(self) -> Rig:
        """The file that the parameter `rig` names. Raises `UsageError`."""
        if not self._rig_path:
            raise UsageError("no rig file: set the parameter `rig` to its path")
        return load_rig(Path(self._rig_path))

    def tell(self, ids: Ids, kind: str, text: str) -> None:
        """Publish one line of the mission's events."""
        self._tell(Event(ids, self.get_name(), kind, text))

    def spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        """Run in the background. An exception ends the node, so that its silence is noticed."""

        def ended(task: "asyncio.Task[Any]") -> None:
            self._tasks.discard(task)
            error = None if task.cancelled() else task.exception()
            if error is not None and not self.failed.done():
                self.failed.set_exception(error)

        task = asyncio.ensure_future(work)
        self._tasks.add(task)
        task.add_done_callback(ended)
        return task

    def beat(self, problem: Callable[[], str] = str) -> None:
        """Keep saying that this node is alive, and what is wrong if anything."""
        boot = ""
        period_s = HEARTBEAT_PERIOD_S if self.get_name() in BEATING_NODES else _LIVENESS_PERIOD_S
        publish = self.publisher(topics.HEARTBEATS)

        def learn(message: String) -> None:
            nonlocal boot
            boot = message.data

        async def keep_beating() -> None:
            while True:
                publish(Heartbeat(self.get_name(), boot, problem()))
                await asyncio.sleep(period_s)

        self.create_subscription(String, topics.CONTROLLER_BOOT, learn, topics.LATCHED)
        self.spawn(keep_beating())

    async def close(self) -> None:
        """Last actions, while ROS still works."""

    async def serve_until(self, end: asyncio.Event) -> None:
        """Serve callbacks until `end` is set, or one raises. Then close and destroy the node."""
        async with spinning(self) as crashed:
            causes: list[asyncio.Future[Any]] = [crashed, self.failed, self.spawn(end.wait())]
            try:
                done, _ = await asyncio.wait(causes, return_when=asyncio.FIRST_COMPLETED)
                for cause in done:
                    cause.result()
            finally:
                await self.close()
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)
                self.io_trace.close()


def check_parameter_files(words: Sequence[str], namespace: str, name: str) -> None:
    """Raises `UsageError` if a `--params-file` names this node only in another namespace.

    ROS skips such a section in silence. `words` are the process's arguments.
    """
    full_name = f"{namespace.rstrip('/')}/{name}"
    for flag, path in itertools.pairwise(words):
        if flag == "--params-file":
            named = [each for each in read_sections(Path(path)) if each.name.endswith(f"/{name}")]
            if named and not any(each.matches(full_name) for each in named):
                raise UsageError(
                    f"{path}: ROS skips {named[0].name:.80}, because this node is {full_name}; "
                    f"write /**/{name}"
                )


def give_way() -> None:
    """Lower this thread's priority, and its children's. Raising the others' would need root."""
    os.nice(_NICENESS)


def run(make: Callable[[Context], BaseNode], carries_stops: bool = False) -> int:
    """The main function of a node's executable."""
    if carries_stops:
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
    else:
        give_way()

    async def serve() -> None:
        end = interrupted()
        with ros_context() as context:
            node = make(context)
            gc.freeze()  # or each full collection stalls the node while it walks every module
            await node.serve_until(end)

    try:
        asyncio.run(serve())
    except MotorMindError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    return 0
