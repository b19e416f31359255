"""How far an object extends from its centre."""

import numpy as np

from motormind_ros.core.geometry import Array, Pose
from motormind_ros.sim.scene import Item, Shape


def reaches_along(item: Item, pose: Pose, directions: Array) -> Array:
    """Along each of these unit vectors (N, 3) of the base frame, in metres."""
    if item.mesh:
        vertices = np.vstack(item.mesh.geometry().hulls) * item.size_m
        return (directions @ pose.rotation @ vertices.T).max(axis=1)
    along, half = np.abs(directions @ pose.rotation), np.array(item.size_m) / 2
    if item.shape is Shape.CORN:  # a capsule
        return along[:, 0] * (half[0] - half[1]) + half[1]
    if item.shape is Shape.BATTERY:  # a cylinder
        return along[:, 0] * half[0] + np.hypot(along[:, 1], along[:, 2]) * half[1]
    if item.shape in (Shape.FRUIT, Shape.BEAD):
        return np.full(len(along), half[0])
    if item.shape.is_round:
        return np.hypot(along[:, 0], along[:, 1]) * half[0] + along[:, 2] * half[2]
    return along @ half
