"""One sensor topic, received with whatever QoS its publisher offers."""

import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from motormind_ros.ros.discovery.published import type_name
from motormind_ros.ros.node import Link
from motormind_ros.ros.wait_sets import Frequent

_KEPT = 4  # enough to find a partner when colour and depth arrive out of step
_TIMED = 60
# With a queue of one, the next image evicts one whose lost fragments are still being sent again.
_QUEUED = 5


@dataclass(frozen=True, eq=False)
class Sample:
    """A message, and when it came."""

    message: Any
    stamp_s: float  # the publisher's claim; 0 if it makes none
    arrival_s: float  # the world's clock
    wall_s: float  # the monotonic clock


class Stream:
    """Keeps the newest messages as they came. Call `follow` now and then.

    While `topic` has no publisher, the first of its `alternatives` that has one takes its place.
    With `latched`, a message that its publisher sent before the subscription counts too.
    """

    def __init__(
        self,
        node: Link,
        message_type: Any,
        topic: str,
        arrived: Callable[[], None] = lambda: None,
        compare_data: bool = False,
        alternatives: Sequence[str] = (),
        latched: bool = False,
    ) -> None:
        self.topic = topic
        self.message_type = message_type
        self.samples: deque[Sample] = deque(maxlen=_KEPT)
        self.publishers: list[Any] = []
        self.repeating = False  # the last message was the one before it again
        self.reliability: ReliabilityPolicy | None = None
        self.heard = 0  # messages, repeats included
        self._node = node
        self._listener: Node = node
        self._topics = topic, *alternatives
        self._latched = latched
        self._durability = DurabilityPolicy.VOLATILE
        self._arrived = arrived
        self._compare_data = compare_data
        self._subscription: Any = None
        self._times: deque[tuple[float, float]] = deque(maxlen=_TIMED)

    def follow(self, wanted: bool = True) -> None:
        """Match the publisher that is there now.

        A best-effort subscriber loses most large frames even from a reliable publisher, and a
        reliable one hears nothing from a best-effort publisher.
        """
        before, subscribed = self._identities(), (self.topic, self.reliability, self._durability)
        self.topic, self.publishers = self._published()
        if self._identities() - before:  # a restarted driver may have another lens or size
            self.samples.clear()
            self._times.clear()
        offered = {each.qos_profile.reliability for each in self.publishers}
        reliability = None
        if wanted and offered:
            lossy = ReliabilityPolicy.BEST_EFFORT in offered
            reliability = ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE
        durable = DurabilityPolicy.TRANSIENT_LOCAL
        kept = self._latched and {each.qos_profile.durability for each in self.publishers} == {
            durable
        }
        self._durability = durable if kept else DurabilityPolicy.VOLATILE
        if (self.topic, reliability, self._durability) != subscribed:
            self._subscribe(self._listener, reliability)

    def _published(self) -> tuple[str, list[Any]]:
        for topic in self._topics:
            found = self._node.get_publishers_info_by_topic(topic)
            if found := [each for each in found if each.topic_type == type_name(self.message_type)]:
                return topic, found
        return self.topic, []

    def listen_through(self, listener: Node) -> None:
        """Subscribe on that node from now on."""
        self._subscribe(listener, self.reliability)

    def _subscribe(self, listener: Node, reliability: ReliabilityPolicy | None) -> None:
        if self._subscription is not None:
            self._listener.destroy_subscription(self._subscription)
        self._listener, self.reliability, self._subscription = listener, reliability, None
        if reliability is not None:
            qos = QoSProfile(depth=_QUEUED, reliability=reliability, durability=self._durability)
            # Another node does not have the node's remappings.
            topic = (
                self.topic if listener is self._node else self._node.resolve_topic_name(self.topic)
            )
            self._subscription = listener.create_subscription(
                self.message_type, topic, self._receive, qos, callback_group=Frequent()
            )

    def _identities(self) -> set[bytes]:
        return {bytes(each.endpoint_gid) for each in self.publishers}

    def _receive(self, message: Any) -> None:
        self.heard += 1
        header = getattr(message, "header", None)  # an arm's report need not have one
        stamp_s = header.stamp.sec + header.stamp.nanosec * 1e-9 if header else 0.0
        sample = Sample(message, stamp_s, self._node.now(), time.monotonic())
        self.repeating = bool(self.samples) and self._repeats(self.samples[-1], sample)
        if not self.repeating:
            self.samples.append(sample)
            self._times.append((sample.wall_s, sample.stamp_s - sample.arrival_s))
            self._arrived()

    def _repeats(self, last: Sample, new: Sample) -> bool:
        if new.stamp_s and new.stamp_s == last.stamp_s:  # cameras may share a topic of labels
            return bool(new.message.header.frame_id == last.message.header.frame_id)
        return self._compare_data and new.message.data == last.message.data

    def age_s(self) -> float:
        """Since the last new message arrived. Stamps can be a second off, so they play no part."""
        return time.monotonic() - self.samples[-1].wall_s if self.samples else float("inf")

    def rate_hz(self) -> float:
        """New messages per wall second, lately."""
        if len(self._times) < 2:
            return 0.0
        first, last = self._times[0][0], self._times[-1][0]
        period = (last - first) / (len(self._times) - 1)
        return (len(self._times) - 1) / max(last - first, time.monotonic() - first - period, 1e-6)

    def skew_s(self) -> float | None:
        """The usual stamp less its arrival time: positive for stamps in the future."""
        if not self.samples or not self.samples[-1].stamp_s:
            return None
        return statistics.median(skew for _, skew in self._times)
