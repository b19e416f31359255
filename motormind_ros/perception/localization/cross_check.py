"""Checks one view's mask against another view's box, which shows where a neighbour has crept in.

A box bounds all that its view shows of an object. So a point that the view sees outside its box
is another object's: a flush one of the same colour, or one that stands in front in the first view.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.boxes import Sighting
from motormind_ros.perception.localization.point_cloud import thinned
from motormind_ros.perception.segmentation.interface import Mask

_STRAY_SHARE = 0.005  # of a view's points; so few do not move its solid
_OUTSIDE_SIGMAS = 1.5
_SAME_SURFACE_M = 0.012
_SAMPLES = 400


def _seen_by(points: Array, sighting: Sighting, by_mask: bool = False) -> tuple[Mask, Mask]:
    """Which points (N, 3) a view sees inside its box or mask, and which plainly outside."""
    pixels, box = sighting.posed.project(points), sighting.box
    beyond = (np.maximum(box[:2] - pixels, pixels - box[2:]) / sighting.sigma_px[:2]).max(axis=1)
    if by_mask and sighting.mask is not None:
        apart_px = cv2.distanceTransform((~sighting.mask).view(np.uint8), cv2.DIST_L2, 3)
        off = (apart_px[sighting.posed.nearest_pixels(pixels)] - 0.5) / sighting.sigma_px.mean()
        beyond = np.maximum(beyond, off)
    shown = sighting.posed.depth_beyond(points) > -_SAME_SURFACE_M
    return shown & (beyond < 0), shown & (beyond > _OUTSIDE_SIGMAS)


def disputed_share(points: Array, sighting: Sighting) -> float:
    """The share of the points (N, 3) that a view sees plainly outside its box."""
    return float(_seen_by(thinned(points, _SAMPLES), sighting)[1].mean())


def without_disputed(
    own: Sighting, points: Array, others: Sequence[Sighting], by_mask: bool
) -> Mask | None:
    """The mask without what the others see outside their boxes. None if they dispute too little.

    `points` are the mask's. One that no other view sees goes with the nearest that one does.
    """
    points = thinned(points, 4 * _SAMPLES)
    inside, outside = np.any([_seen_by(points, each, by_mask) for each in others], axis=0)
    if outside.mean() < _STRAY_SHARE:
        return None
    assert own.mask is not None
    rows, columns = np.nonzero(own.mask)
    masked, told = own.posed.deproject(rows, columns), inside | outside
    kept = np.isfinite(masked[:, 0])
    kept[kept] = ~outside[told][cKDTree(points[told]).query(masked[kept])[1]]
    mask = np.zeros_like(own.mask)
    mask[rows[kept], columns[kept]] = True
    return mask
