"""The `GraspPlanner` seam: ranked grasps from an object's points and the scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.grasping.clearance import Clearance
from motormind_ros.perception.localization.solid import Located
from motormind_ros.perception.scene.occupancy import HeightMap

_UPRIGHT = math.cos(math.radians(1))


@dataclass(frozen=True, eq=False)
class Grasp:
    """The TCP's pose in the base frame. The jaws point along its z and close along its y."""

    pose: Pose
    opening_m: float  # on the way in
    rim: bool = False  # one finger is inside a container
    cramped: bool = False  # something keeps the fingers from going as deep as they should

    @property
    def is_from_above(self) -> bool:
        """Whether the tool points straight down. Any other starts from `backed_off(pose, rig)`."""
        return bool(-self.pose.rotation[2, 2] >= _UPRIGHT)


@dataclass(frozen=True, eq=False)
class GraspRequest:
    """What to grasp, in the base frame. `target.solid.points()` gives seen and hidden points."""

    target: Located
    scene: HeightMap  # everything on the table, the target included
    tcp: Pose  # where the tool is now
    velocity: Array = field(default_factory=lambda: np.zeros(2))  # of the target, in m/s
    posed_frames: Sequence[PosedFrame] = ()  # the frames with depth, which show what space is free
    square: bool = False  # a flat side should stand out from between the fingers, to touch another

    @property
    def rig(self) -> Rig:
        return self.scene.rig

    @cached_property
    def clearance(self) -> Clearance:
        """The collision checks on this scene, shared by the planner and the final check."""
        return Clearance(self.target, self.scene, self.posed_frames)


class GraspPlanner(Protocol):
    """Proposes grasps. `selection.choose_grasp` checks each before it is used."""

    def plan(self, request: GraspRequest) -> Sequence[Grasp]:
        """Best first. It runs on a worker thread, and raises `NoAnchor` to say why it has none."""
        ...
