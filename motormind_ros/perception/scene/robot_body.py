"""Tells the robot from the scene, by the same shapes that the envelope checks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.envelope.margins import Sweep, carried, rigid_bodies
from motormind_ros.core.envelope.shapes import each_finger, link_shapes, tool_shapes
from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.proximity import Shapes
from motormind_ros.perception.scene.robot_geometry import CABLE_RADIUS_M, RobotGeometry

_LINK_SKIN_M = 0.015  # calibration error and depth noise around a link
_JOINED_M = 0.045  # from a link, the tool or the payload: the skin, and the fringe that is left out
_LOOM_M = 0.08  # cables stand off from a link by no more than this


@dataclass(frozen=True, eq=False)
class RobotBody:
    """The robot at one observation. Points (N, 3) are in the base frame."""

    robot: RobotGeometry

    @property
    def rig(self) -> Rig:
        return self.robot.rig

    @cached_property
    def _links(self) -> Shapes:
        joints = self.robot.arm.joints_rad or np.radians(self.rig.arm.home_joints_deg)
        return link_shapes(self.rig.arm.model, np.array([joints]), first=0)

    @cached_property
    def _tool(self) -> Shapes:
        arm, load = self.robot.arm, self.robot.load
        boxes = [*each_finger(self.rig, arm.opening_m), *rigid_bodies(self.rig)]
        boxes += [carried(load.payload, 0.0)] if load else []
        return tool_shapes(Sweep(arm.pose.position[None], arm.pose.rotation[None]), boxes)

    def covers(self, points: Array) -> NDArray[np.bool_]:
        """Which of a frame's points may be on the robot or its payload."""
        covered = self._links.gaps(points, _LINK_SKIN_M) < _LINK_SKIN_M
        near = np.flatnonzero(~covered & self._by_the_tool(points))
        covered[near] = self.robot.covers(points[near], links=False)
        return covered

    def displaces(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        """Which points the tool or its payload is in, so that nothing else can be."""
        return self._tool.gaps(points, 0.0) < 0

    def attachments(self, points: NDArray[Any]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """Which points are where brackets and cables may hang, and which next to the robot."""
        from_links = self._links.gaps(points, _LOOM_M)
        joined = np.minimum(from_links, self._tool.gaps(points, _JOINED_M)) < _JOINED_M
        return (from_links < _LOOM_M) | self._by_the_tool(points), joined

    def _by_the_tool(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        tool, tcp = self._tool, self.robot.arm.pose.position
        reach_m = (np.linalg.norm(tool.centres_m[0] - tcp, axis=1) + tool.radii_m).max()
        away = points - tcp
        return np.asarray(
            np.einsum("ij,ij->i", away, away) < max(reach_m + _JOINED_M, CABLE_RADIUS_M) ** 2
        )
