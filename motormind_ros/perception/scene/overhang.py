"""Tells what reaches over an object from elsewhere, as a shelf does, from what the object holds."""

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array
from motormind_ros.core.scene.voxels import Points
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, clusters
from motormind_ros.perception.localization.solid import Solid

ABOVE_M = 0.008  # a point that is less far over an object's top may be its own
_WITHIN_M = 0.004  # a flush neighbour may seem to be so far inside its footprint
_BEYOND_M, _SEARCH_M = 0.04, 0.06  # outside its footprint: contents stick out less far
_LINK_M = 0.012  # depth leaves holes this wide in a surface


def overhanging(points: Array | Points, solid: Solid) -> NDArray[np.bool_]:
    """Which points (N, 3) are of something higher that is both over the solid and well beyond."""
    found, outside = np.zeros(len(points), bool), solid.outside_by(points)
    near = np.flatnonzero((points[:, 2] > solid.top + ABOVE_M) & (outside < _SEARCH_M))
    over, beyond = outside[near] < -_WITHIN_M, outside[near] > _BEYOND_M
    if over.sum() >= LEAST_POINTS and beyond.any():
        for part in clusters(points[near].astype(float), _LINK_M):
            found[near[part]] = (part & over).sum() >= LEAST_POINTS and (part & beyond).any()
    return found
