"""Occlusion: which space a camera shows to be free, and where an object may go on unseen."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Array
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import Sighting
from motormind_ros.perception.localization.point_cloud import (
    LEAST_POINTS,
    bounds,
    thinned,
    top_of,
    view_axes,
)
from motormind_ros.perception.segmentation.interface import Mask

_MOST_POINTS = 600
_TOP_SLAB_M = 0.007
_FREE_M = 0.003  # beyond the noise, depth must pass this far behind a point to show it empty
_STEP_M = 0.005
_LEAST_UNSEEN_M = 0.02  # a top's far edge always hides about this much behind it
_MOST_UNSEEN_M = 0.12
_PLAN_CELL_M, _USUAL_TOP = 0.008, 80  # the percentile, over its footprint, that is an object's top
_TOWER_M = 0.06  # over that; a container's rim is less far above the floor that shows of it
_BROAD_M = 0.095  # wider than any bottle, whose neck is its own


def is_free(points: Array, posed: PosedFrame) -> Mask:
    """Which base-frame points (N, 3) lie in space that the camera sees through."""
    range_m = float(np.linalg.norm(points.mean(axis=0) - posed.pose.position))
    return np.asarray(posed.depth_beyond(points) > _FREE_M + posed.depth_sigma(range_m))


def hidden_points(points: Array, sighting: Sighting, hollow: bool) -> Array:
    """Points (N, 3) where the object may well go on, and this view cannot tell.

    It is taken to be symmetric about the upright axis through its top, as bottles, balls and
    bowls are. If the view does not show where the top ends, it may be as deep as it is wide.
    A container shows its far wall, so only the inside of its near one is hidden.
    """
    posed = sighting.posed
    seen, axes = thinned(points, _MOST_POINTS), view_axes(points, posed.pose.position)
    slab = points if hollow else points[points[:, 2] > top_of(points) - _TOP_SLAB_M]
    (near, right), (far, left) = bounds(points[:, :2] @ axes.T)
    mirrored = seen.copy()
    mirrored[:, :2] = bounds(slab[:, :2] @ axes.T).sum(axis=0) @ axes - seen[:, :2]
    away, aside = (mirrored[:, :2] @ axes.T).T
    within = (
        (away > near) & (away < max(far, near + left - right)) & (aside > right) & (aside < left)
    )
    hidden = [mirrored[within & ~is_free(mirrored, posed) & _on_mask(mirrored, sighting)]]
    room_m = 0.0 if hollow else min(near + left - right - far, _MOST_UNSEEN_M)
    if (depth_m := _unseen_depth(slab, axes, room_m, sighting)) > _LEAST_UNSEEN_M:
        behind = seen + np.append(axes[0], 0) * depth_m
        hidden.append(behind[~is_free(behind, posed)])
    return np.vstack(hidden)


def towers(points: Array) -> Mask:
    """Which of a broad object's points (N, 3) are of something tall that stands before or in it.

    All of a pole's top may lie within the box of a bowl behind it, and so pass for a part of that.
    """
    found = np.zeros(len(points), bool)
    if len(points) < LEAST_POINTS or np.ptp(points[:, 2]) < _TOWER_M:
        return found
    cells, of_point = np.unique(np.floor(points[:, :2] / _PLAN_CELL_M), axis=0, return_inverse=True)
    tops = np.full(len(cells), -np.inf)
    np.maximum.at(tops, of_point, points[:, 2])
    high = tops > np.percentile(tops, _USUAL_TOP) + _TOWER_M
    if not high.any():
        return found
    near = cKDTree(cells[high]).query(cells)[0] < 2
    sides = cv2.minAreaRect(cells[~near].astype(np.float32))[1] if not near.all() else (0, 0)
    return np.asarray(near[of_point]) if min(sides) * _PLAN_CELL_M > _BROAD_M else found


def _on_mask(points: Array, sighting: Sighting) -> Mask:
    posed, mask = sighting.posed, sighting.mask
    assert mask is not None
    return mask[posed.nearest_pixels(posed.project(points))]


def _unseen_depth(slab: Array, axes: Array, most_m: float, sighting: Sighting) -> float:
    """How far behind its seen top the object could go on before the camera would tell."""
    posed, steps = sighting.posed, np.arange(_STEP_M, most_m, _STEP_M)
    if not len(steps):
        return 0.0
    away = slab[:, :2] @ axes[0]
    edge = thinned(slab[away >= np.percentile(away, 80)], 30) - [0, 0, _FREE_M]
    probes = (edge + steps[:, None, None] * np.append(axes[0], 0)).reshape(-1, 3)
    # Another object's surface behind this one's face bounds it as well as free space does.
    clearance_m = posed.depth_beyond(probes)
    behind_face = clearance_m + np.repeat(steps, len(edge)) > 0
    if np.ptp(bounds(away)) < _LEAST_UNSEEN_M / 2:  # no top was seen, so a level one may be its own
        behind_face &= ~is_free(probes + np.array([0, 0, 4 * _FREE_M]), posed)
    told = is_free(probes, posed) | (behind_face & ~_on_mask(probes, sighting))
    # Where depth is missing, the box still bounds its image, unless the picture ends there.
    pixels = np.clip(posed.project(probes), 0, posed.size_px - 1)
    low, high = sighting.box[:2] - sighting.sigma_px[:2], sighting.box[2:] + sighting.sigma_px[:2]
    beyond_box = ((pixels < low) | (pixels > high)).any(axis=1)
    told |= beyond_box & np.isnan(clearance_m)
    bounded = told.reshape(len(steps), -1).mean(axis=1) > 0.3
    return float(steps[bounded.argmax()] - _STEP_M if bounded.any() else steps[-1])
