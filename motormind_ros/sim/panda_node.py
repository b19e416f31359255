"""What the `sim` nodes of LIBERO and RoboMME share: a Panda's topics, cameras and the clock."""

import asyncio
import os
from collections.abc import Callable

import cv2
from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Joy

from motormind_ros.arm.panda.arm import Command
from motormind_ros.arm_drivers import panda
from motormind_ros.core.waiting import Notifier
from motormind_ros.ros import topics
from motormind_ros.ros.camera.drivers import camera_environment
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.sim.stand_in.server import StandInServer
from motormind_ros.sim.twin.realsense import RealSense


class PandaSimNode(BaseNode):
    """Stands in for the Panda's driver and the cameras. A subclass steps the world."""

    def __init__(self, context: Context, *sections: str) -> None:
        own_time = [Parameter("use_sim_time", value=False)]
        sections = "sim", *sections, "stand_in"
        super().__init__("sim", context, sections, parameter_overrides=own_time)
        self._busy, self._notifier = asyncio.Lock(), Notifier()
        self._command: Command | None = None  # the latest, until a step takes it
        self._server: StandInServer | None = None
        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._report = self.publisher(panda.reports(self.rig))
        self._devices = {
            name: RealSense(name, camera, context) for name, camera in self.rig.cameras.items()
        }
        self.create_subscription(Joy, panda.commands(self.rig), self._on_command, topics.EVERY)

    def _on_command(self, message: Joy) -> None:
        self._command = panda.command_of(message) or self._command
        self._notifier.tell()

    def _publish_clock(self, time_s: float) -> None:
        self._ticks.publish(Clock(clock=Time(seconds=time_s).to_msg()))

    async def close(self) -> None:
        if self._server:
            self._server.close()
        for device in self._devices.values():
            device.node.destroy_node()


def run_simulator(node: Callable[[Context], PandaSimNode]) -> int:
    """Run the node, and return its exit status."""
    cv2.setNumThreads(0)
    os.environ.update(camera_environment(os.environ))
    return run(node, carries_stops=True)
