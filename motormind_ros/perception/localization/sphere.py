"""Fits a sphere to one view of a ball or a fruit.

Depth loses a ball's flanks, so the bounds of its points are too small and too near the camera. Off
its middle, the jaws squeeze it out.
"""

import numpy as np
from scipy.spatial.distance import pdist

from motormind_ros.core.geometry import Array, vector
from motormind_ros.perception.localization.point_cloud import thinned

_MOST_POINTS, _FIT_STEPS = 300, 6
_RADII_M = 0.017, 0.06  # stereo rounds a smaller cube off as much
_FITTING = 0.8  # of the points must lie on it
_SEEN_WIDTH = 0.53  # of its diameter: a smaller cap may be the shoulder of a tall can
# Shares of the radius: the misfit of such a point, and that of the centre's height.
_MISFIT, _OFF_HEIGHT = 0.085, 0.14
_CROWN, _CROWN_REACH = 0.2, 0.8  # a ball's points so near to its top reach 0.6; a can's reach 1


def sphere_centre(points: Array, bottom: float, top: float) -> Array | None:
    """The x and y of a ball between these heights on which the points (N, 3) lie; or None."""
    radius_m = (top - bottom) / 2
    if not _RADII_M[0] < radius_m < _RADII_M[1]:
        return None
    points = thinned(points, _MOST_POINTS)
    centre = vector(*points[points[:, 2] >= np.percentile(points[:, 2], 85), :2].mean(axis=0))
    centre[2] = bottom + radius_m
    for _ in range(_FIT_STEPS):
        distances = np.linalg.norm(points - centre, axis=1).clip(1e-6)
        misses = distances - radius_m
        weights = 1 / (1 + (misses / (_MISFIT * radius_m)) ** 2) ** 0.5
        normals = (points - centre) / distances[:, None]
        centre += np.linalg.lstsq(normals * weights[:, None], misses * weights, rcond=None)[0]
    crown = points[points[:, 2] > top - _CROWN * radius_m, :2]
    near = np.abs(misses) < _MISFIT * radius_m
    fits = (
        near.mean() > _FITTING
        and pdist(points[near, :2]).max() > _SEEN_WIDTH * 2 * radius_m
        # A flat lid also lies close to a large ball, but closer to a plane.
        and np.median(np.abs(misses[near])) < _off_plane_m(points[near])
        and abs(centre[2] - bottom - radius_m) < _OFF_HEIGHT * radius_m
        and np.linalg.norm(crown - centre[:2], axis=1).max(initial=0.0) < _CROWN_REACH * radius_m
    )
    return centre[:2] if fits else None


def _off_plane_m(points: Array) -> float:
    """The median distance of points (N, 3) from a level plane, or from the best fit if less.

    A few points of a can's wall tilt that fit away from its lid.
    """
    normal = np.linalg.eigh(np.cov(points.T, bias=True))[1][:, 0]
    along = np.array([points[:, 2], points @ normal])
    return float(np.median(np.abs(along - np.median(along, axis=1)[:, None]), axis=1).min())


def surface_of(xy: Array, bottom: float, top: float) -> Array:
    """Points (N, 3) that are spread evenly over such a ball."""
    rise = np.linspace(-1, 1, _MOST_POINTS)
    angles = np.arange(_MOST_POINTS) * np.pi * (3 - np.sqrt(5))
    around = np.sqrt(1 - rise**2)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    unit = np.column_stack([around, rise])
    return np.append(xy, (top + bottom) / 2) + unit * (top - bottom) / 2
