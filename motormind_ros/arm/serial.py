"""What the kinematics of every arm share: a series of joints that each turn about their own z."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from motormind_ros.core.envelope_margins import Sweep
from motormind_ros.core.geometry import Pose

_STRIDE = 25  # poses of a sweep between two solutions: at most 50 mm


def frames_along(origins: Sequence[Pose], joints_rad: ArrayLike) -> list[Pose]:
    """Each link's frame in the base frame. An origin is a joint's frame in the link before it."""
    poses, pose = [], Pose()
    for origin, angle in zip(origins, np.asarray(joints_rad, dtype=float), strict=True):
        cos, sin = math.cos(angle), math.sin(angle)
        turn = np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])
        pose = pose @ Pose(origin.position, origin.rotation @ turn)
        poses.append(pose)
    return poses


def strides(sweep: Sweep) -> Iterator[tuple[Pose, str]]:
    """The poses at which to solve for the joints, and where each lies in words for a refusal."""
    last = len(sweep.positions) - 1
    for index in np.linspace(0, last, math.ceil(last / _STRIDE) + 1).astype(int)[1:]:
        yield sweep.pose(index), f"at {100 * index / last:.0f}% of its length"
