"""Estimates the height of the surface that an object stands on.

Too high an answer would drive the object into its next support, so this errs low.
"""

import numpy as np
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.point_cloud import (
    LEAST_POINTS,
    bounds,
    clusters,
    thinned,
    top_of,
    view_axes,
)
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.segmentation.window import Window

_ON_TABLE_M = 0.015  # the lowest points that stand out from the table lie about this high
_CONTACT_M = 0.02  # between an object's lowest points and its support's, across a crease
_FLUSH_M = 0.012  # a point this near to the footprint counts as under it
_LEVEL_M = 0.005  # points this near in height are on one level
_PLANAR = 0.6  # of the points within three such bands lie in the middle one; on a slope, a third
_FOREIGN = 0.4  # of what lies underneath; less may be the object's own base
_SOME = LEAST_POINTS // 2


def support_height(
    points: Array, others: Array, foreign: Mask, window: Window, table_z: float, hollow: bool
) -> float:
    """The base-frame height of what the object with these points (N, 3) stands on.

    `others` are the points around it. The `foreign` ones among them lie outside its box, and have
    other colours.

    A neighbour that hides its base touches its lowest points too. But a support is a level surface
    that reaches back along both its sides, or else something of another colour that lies under it.
    What is level with its top is a flush neighbour, which may be all around it.
    """
    lowest = float(np.percentile(points[:, 2], 1))
    near_base = (others[:, 2] > lowest - 2 * _CONTACT_M) & (others[:, 2] < lowest + _CONTACT_M)
    if lowest < table_z + _ON_TABLE_M or near_base.sum() < LEAST_POINTS:
        return table_z
    others, foreign = others[near_base], foreign[near_base]
    base = points[points[:, 2] < lowest + _CONTACT_M]
    touching = cKDTree(base).query(others, distance_upper_bound=_CONTACT_M)[0] < 1
    below = others[:, 2] < lowest + 0.008
    touching &= below
    under = cKDTree(thinned(points, 600)[:, :2]).query(others[:, :2])[0] < _FLUSH_M
    axes = view_axes(points, window.viewpoint)
    (near, right), (far, left) = bounds(points[:, :2] @ axes.T)
    away, aside = (others[:, :2] @ axes.T).T
    side = (aside - (left + right) / 2) / max(left - right, 1e-3)
    for part in clusters(others, 2 * window.cell_m):
        # A bowl may show only its inside, which is far from all that shows of its support.
        apart = (touching & part).sum() < _SOME
        contact = part & (under & below if apart else touching)
        if contact.sum() < _SOME:
            continue
        level = float(np.percentile(others[contact, 2], 70))
        if level > top_of(points) - _LEVEL_M:
            continue
        flat = part & (np.abs(others[:, 2] - level) < _LEVEL_M)
        beside = flat & (away > near + 0.3 * (far - near))
        around = min((beside & (side > 0.25)).sum(), (beside & (side < -0.25)).sum()) >= _SOME
        # A bowl's wall passes through that level too, but no more of it lies there than beside it.
        band = part & ~under & (np.abs(others[:, 2] - level) < 3 * _LEVEL_M)
        planar = (flat & ~under).sum() >= max(LEAST_POINTS, _PLANAR * band.sum())
        # A container's lowest points are on its floor, which no neighbour hides.
        if (around and planar) or (hollow and not apart and (flat & under).sum() >= LEAST_POINTS):
            return min(level, lowest)
        if apart:
            continue
        if under[part & below].mean() > 0.8 and foreign[part & below].mean() > _FOREIGN:
            # The top of what lies flush under it is lost in the crease.
            return min(float(np.percentile(others[part & below, 2], 98)) + _LEVEL_M, lowest)
    return table_z
