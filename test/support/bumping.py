"""Moves a simulated camera, and runs the cameras' cross-check without ROS."""

import asyncio
import math

import numpy as np

from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.values import Ids
from motormind_ros.perception.camera.cross_check.checker import CameraChecker
from motormind_ros.sim.modelling.mjcf import Layer


def bump(cameras, name, shift_m=(0, 0, 0), turn_deg=(0, 0, 0)):
    """Along and about the axes of what the camera is mounted on."""
    turn_rad = np.array(turn_deg) * math.pi / 180
    cameras._in_parent[name] = cameras._in_parent[name].moved(shift_m, turn_rad)
    cameras._views.pop(name, None)
    if name in cameras._backgrounds:
        data, pose = cameras.world.data, cameras.true_pose(name)
        cameras._backgrounds[name] = cameras._renderer.background(data, pose, Layer.WOODEN_TABLE)


class Checking:
    """A checker in a mission, on the frame sets that `capture` gives."""

    def __init__(self, rig, settings, capture):
        self.changes, self._capture = [], capture
        self._checker = CameraChecker(rig, settings, self.changes.append)
        self.begin("first")

    def begin(self, mission):
        self._checker.on_mission(MissionState(Ids(mission), Phase.PLANNING))

    def look(self):
        """The names of the cameras that are used."""

        async def capture():
            return self._capture()

        return list(asyncio.run(self._checker.checked(capture)).frames)
