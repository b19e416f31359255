"""The clock of those who wait for the world to go on, as opposed to a timeout or a timer."""

from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from motormind_ros.ros import topics
from motormind_ros.ros.node import Link


class WorldClock:
    """A node's clock, which announces each wait to a simulator that otherwise stands still."""

    def __init__(self, node: Link) -> None:
        self._node = node
        self._awaited = node.create_publisher(Clock, topics.AWAITED_TIME, topics.EVERY)

    def now(self) -> float:
        return self._node.now()

    async def sleep(self, seconds: float) -> None:
        now_s = self._node.get_clock().now().nanoseconds * 1e-9  # not traced: it decides nothing
        self._awaited.publish(Clock(clock=Time(seconds=now_s + max(seconds, 0.0)).to_msg()))
        await self._node.sleep(seconds)
