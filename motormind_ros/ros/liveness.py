"""Which nodes have fallen silent. DDS itself takes 20 s to notice one that was killed."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from motormind_ros import msg
from motormind_ros.ros import topics
from motormind_ros.ros.graph import ROLES


class Liveness:
    """A node that has never sent a heartbeat is never absent: it may be the user's own."""

    def __init__(self, node: Node, patience_s: float, clock: Callable[[], float]) -> None:
        self._patience_s, self._clock = patience_s, clock
        self._heard_s: dict[str, float] = {}
        # Not through the I/O trace: a replay has the failed call, and needs no more.
        topic = topics.HEARTBEATS
        node.create_subscription(
            msg.Heartbeat, topic.name, self._hear, topic.qos, callback_group=topic.group
        )

    def _hear(self, beat: Any) -> None:
        if beat.node in ROLES:
            self._heard_s[beat.node] = self._clock()

    def _silent(self, node: str) -> bool:
        now_s = self._clock()
        return now_s - self._heard_s.get(node, now_s) > self._patience_s

    def forget_absent(self) -> None:
        """Between missions, one may have been replaced by a node that sends no heartbeat."""
        for node in [*filter(self._silent, self._heard_s)]:
            del self._heard_s[node]

    def absent(self, *nodes: str) -> str:
        """What is wrong with these nodes, or nothing."""
        silent = [*filter(self._silent, nodes)]
        if not silent:
            return ""
        who = f"{' and '.join(silent)} {'nodes have' if silent[1:] else 'node has'}"
        return f"the {who} been silent for more than {self._patience_s:g} s"
