"""The scene as messages carry it, what may be touched in it, and what a path would meet.

Poses and places are in the base frame, in metres.
"""

from dataclasses import dataclass, field
from enum import Enum

from motormind_ros.core.geometry import Array, Pose, vector

SMEAR_M = 0.006  # how far depth spreads an object's edge, and so a `Touch` around it


@dataclass(frozen=True, eq=False)
class SceneObject:
    """A tracked object's box, which names the voxels in it."""

    label: str
    pose: Pose
    size_m: Array


@dataclass(frozen=True, eq=False)
class SceneModel:
    """What is occupied and what is unseen, as of one observation. `voxels.py` reads `voxels`."""

    epoch: str  # the controller's, at the observation
    stamp_s: float
    voxels: str
    objects: tuple[SceneObject, ...] = ()
    blind: bool = False  # no camera has depth, so only located objects are known


class How(Enum):
    """Which parts may enter a `Touch`, and what becomes of the thing in it."""

    TOUCH = "touch"  # the fingers and the payload
    PUSH = "push"  # the tool; the thing slides ahead of it, and is checked as a part of it
    WORK = "work"  # the tool; the thing is built in, and moves with it


@dataclass(frozen=True, eq=False)
class Touch:
    """A box in which the robot is meant to meet something. Its size limits how deep it may go."""

    label: str
    pose: Pose
    size_m: Array
    how: How = How.TOUCH
    round: bool = False  # a cylinder about the box's z


@dataclass(frozen=True, eq=False)
class Obstruction:
    """What a path would meet. `text` says it in words, as in "the palm would hit 'mug' at …"."""

    text: str
    part: str = ""  # empty if nothing collides, and the arm cannot follow the path
    obstacle: str = ""  # a tracked object's phrase, or a limit of the rig; empty if it has no name
    place_m: Array = field(default_factory=vector)
    tcp: Pose = field(default_factory=Pose)  # where the TCP would be then
    unseen: bool = False  # no camera has seen that space
    step: int = 0  # the index of the primitive
