"""Listening on which no decision rests, so that a replay need not repeat it."""

from collections.abc import Callable
from typing import Any, TypeVar

from rclpy.node import Node
from rclpy.subscription import Subscription

from motormind_ros import msg
from motormind_ros.core.errors import MotorMindError
from motormind_ros.ros.convert import from_message
from motormind_ros.ros.topics import Topic

T = TypeVar("T")


def subscribe_untraced(node: Node, topic: Topic[T], receive: Callable[[T], None]) -> Subscription:
    """Hand each well-formed message to `receive` as a core value."""

    def convert(message: Any) -> None:
        try:
            value = from_message(message, topic.value)
        except MotorMindError:  # whoever acts on the topic reports it
            return
        receive(value)

    kind = getattr(msg, topic.value.__name__)
    return node.create_subscription(
        kind, topic.name, convert, topic.qos, callback_group=topic.group
    )
