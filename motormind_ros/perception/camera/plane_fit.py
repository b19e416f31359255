"""The largest nearly level plane in a point cloud, by RANSAC."""

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array

MEASURING_M = 0.003  # what depth, or one view of a board, adds to a calibration's own error

_TRIES = 200
_VOTERS = 600  # points that choose among the tries
_REFITS = 3


def fit_plane(points: Array) -> Array:
    """The least-squares plane of points (N, 3): its height at the origin, and rise along x, y."""
    rows = np.column_stack([np.ones(len(points)), points[:, :2]])
    return np.linalg.lstsq(rows, points[:, 2], rcond=None)[0].astype(np.float64)


def on_largest_plane(points: Array, max_slope: float, within_m: float) -> NDArray[np.bool_]:
    """Which points (N, 3) lie on it. The same points always give the same answer."""
    if len(points) < 3:
        return np.zeros(len(points), dtype=bool)
    random = np.random.default_rng(0)
    first, second, third = points[random.integers(len(points), size=(3, _TRIES))]
    normals = np.cross(second - first, third - first)
    level = np.abs(normals[:, :2]).max(axis=1) < max_slope * np.abs(normals[:, 2])
    if not level.any():
        return np.zeros(len(points), dtype=bool)
    normals = normals[level] / normals[level, 2:]
    heights = np.einsum("ij,ij->i", normals, first[level])
    voters = points[random.integers(len(points), size=_VOTERS)]
    best = np.argmax((np.abs(voters @ normals.T - heights) < within_m).sum(axis=0))
    inliers = np.abs(points @ normals[best] - heights[best]) < within_m
    for _ in range(_REFITS):
        plane = fit_plane(points[inliers])
        inliers = np.abs(plane[0] + points[:, :2] @ plane[1:] - points[:, 2]) < within_m
    return np.asarray(inliers & (np.abs(plane[1:]).max() < max_slope))


def spread_m(points: Array) -> float:
    """The points' standard deviation along the level direction in which it is least."""
    return float(np.sqrt(max(np.linalg.eigvalsh(np.cov(points[:, :2].T))[0], 0.0)))
