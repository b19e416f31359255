"""Finds a container's rim in its point cloud, and tests whether its top is open."""

import math

import cv2
import numpy as np
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Array
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, thinned, top_of

_LEAST_OPENING_M = 0.03
_SECTORS = 16
_UPPER = 0.25  # of the height
_LEANING_UPPER = 0.6
_LEANS = 0.12, 0.47  # slopes of a rim, from 7 to 25 degrees
_CREST_M = 0.005
_RIM_SHARE = 0.7  # of the sectors must reach the rim's height; a neighbour may hide the rest
_LEAST_DEPTH_M = 0.004  # below the rim, beyond the noise
_PLAINLY = 0.5  # of the lid
_LEAST_SEEN_IN = 0.15  # of the lid; what stands in a container hides much of the rest
_RINGS = np.array([0.15, 0.3, 0.45, 0.6, 0.75])[:, None, None]  # of the way to the rim


def rim_points(points: Array, lowest_z: float, upper: float = _UPPER) -> Array:
    """The outer edge of an object's upper part: up to one point (N, 3) a sector, anticlockwise."""
    top = top_of(points)
    high = thinned(points[points[:, 2] > top - max(upper * (top - lowest_z), 0.006)], 1500)
    if len(high) < LEAST_POINTS:
        return np.empty((0, 3))
    centre, sides, _ = cv2.minAreaRect((high[:, :2] * 1e3).astype(np.float32))
    offsets = high[:, :2] - np.array(centre) / 1e3
    sectors = np.rint(np.arctan2(offsets[:, 1], offsets[:, 0]) / math.tau * _SECTORS) % _SECTORS
    radii, rim = np.linalg.norm(offsets, axis=1), []
    for sector in np.unique(sectors):
        among = (sectors == sector) & (radii > 0.3 * min(sides) / 1e3)
        if among.any():
            # A handle is further out than the rim, but lower.
            crest = among & (high[:, 2] > high[among, 2].max() - _CREST_M)
            crest &= radii > radii[crest].max() - _CREST_M
            rim.append([*high[crest, :2].mean(axis=0), np.percentile(high[crest, 2], 70)])
    return np.array(rim).reshape(-1, 3)


def is_open(points: Array, lowest_z: float, posed: PosedFrame) -> bool | None:
    """Whether the object with these points (N, 3) is open at the top; None if it cannot be told.

    True if a rim runs around it and the camera sees down through an imagined lid on that rim. False
    if the object's own surface is seen where the lid would be.
    """
    edge = rim_points(points, lowest_z)
    if len(edge) < 3:
        return None
    edge[:, 2] = np.median(edge[:, 2])
    level = _sees_through(edge, points, posed)
    if level or (leaning := _leaning_rim(points, lowest_z)) is None:
        return level
    return _sees_through(leaning, points, posed) or level


def _leaning_rim(points: Array, lowest_z: float) -> Array | None:
    """A rim (N, 3) in one sloping plane, as of a bowl that sits askew in another."""
    edge = rim_points(points, lowest_z, _LEANING_UPPER)
    if len(edge) < _RIM_SHARE * _SECTORS:
        return None
    plane = _plane_of(edge)
    z = edge[:, :2] @ plane[:2] + plane[2]
    flat = np.quantile(np.abs(edge[:, 2] - z), _RIM_SHARE) < _CREST_M
    leans = _LEANS[0] < math.hypot(*plane[:2]) < _LEANS[1]
    return np.column_stack([edge[:, :2], z]) if flat and leans else None


def _plane_of(edge: Array) -> Array:
    """The rise along x and along y, and the height at the origin."""
    return np.linalg.lstsq(np.column_stack([edge[:, :2], np.ones(len(edge))]), edge[:, 2], None)[0]


def _sees_through(edge: Array, points: Array, posed: PosedFrame) -> bool | None:
    """`is_open`, for a lid with this edge (N, 3), which lies in one plane."""
    centre, sides, _ = cv2.minAreaRect((edge[:, :2] * 1e3).astype(np.float32))
    if min(sides) < _LEAST_OPENING_M * 1e3:
        return False
    xy = np.array(centre) / 1e3
    middle = np.append(xy, _plane_of(edge) @ [*xy, 1])
    lid = (middle + _RINGS * (edge - middle)).reshape(-1, 3)
    beyond = posed.depth_beyond(lid) / posed.depth_of(lid)
    drop_m = beyond * (posed.pose.position[2] - lid[:, 2])
    least_m = _LEAST_DEPTH_M + (posed.noise_m or 0.0)
    through = drop_m > least_m
    # What stands in it, or before it, says nothing either way.
    met = lid + np.nan_to_num(beyond)[:, None] * (lid - posed.pose.position)
    own = _are_among(met, points) & np.isfinite(drop_m)
    closed = own & ~through
    if closed.mean() > _PLAINLY:
        return False
    hull = cv2.convexHull((points[:, :2] * 1e3).astype(np.float32))
    inside = np.array([cv2.pointPolygonTest(hull, (x, y), True) > -5 for x, y in met[:, :2] * 1e3])
    seen_in = through & inside
    enclosed = len(edge) >= _RIM_SHARE * _SECTORS
    plain = (
        seen_in.mean() > _LEAST_SEEN_IN and seen_in.sum() > 2 * (closed | (through & ~inside)).sum()
    )
    return True if enclosed and plain else None


def _are_among(some: Array, points: Array) -> Array:
    return np.asarray(cKDTree(points).query(some, distance_upper_bound=0.006)[0] < 1)
