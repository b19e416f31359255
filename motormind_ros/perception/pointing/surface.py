"""What one view's depth shows under a mark: one surface, or several if the mark is on an edge."""

import math
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.perception.camera.posed_frame import PosedFrame

_LEAST_RADIUS_PX = 3  # a single pixel may be a hole or a flying one
_MOST_SAMPLES = 24  # along each side of a window
_LEAST_MEASURED = 0.3  # of the window's weight; with less, the mark is on a hole
_LEAST_SHARE = 0.25  # of the measured weight; a surface with less only grazes the mark
_STEP_M = 0.008  # two surfaces differ in range by more than this, and by more than the noise
_PLANE_RADIUS_M = 0.015  # half of a button's cap, and enough points for a normal
_LEAST_PLANE_POINTS = 12
_LEAST_COSINE = 0.25  # at a more grazing angle, a small error in the plane moves the point far


@dataclass(frozen=True, eq=False)
class SurfacePoint:
    """A point of a surface, in the base frame, and the share of the mark that the surface fills."""

    point: Array
    normal: Array | None  # towards the camera; None where too little of it shows
    share: float


def surfaces_at(posed: PosedFrame, pixel: Array, radius_px: float) -> list[SurfacePoint]:
    """Those within a radius of a pixel, the largest first. None if depth has a hole there.

    No point mixes two surfaces, since their mean would hang in the air between them.
    """
    radius_px = max(radius_px, _LEAST_RADIUS_PX)
    points, apart_px = _window(posed, pixel, radius_px)
    weights = np.exp(-2 * (apart_px / radius_px) ** 2)
    measured = np.isfinite(points[:, 2])
    if weights[measured].sum() <= _LEAST_MEASURED * weights.sum():
        return []
    points, weights, apart_px = points[measured], weights[measured], apart_px[measured]
    ranges = posed.depth_of(points)
    order = np.argsort(ranges)
    step_m = max(_STEP_M, 2 * float(posed.depth_sigma(float(np.median(ranges)))))
    found = []
    for group in np.split(order, np.flatnonzero(np.diff(ranges[order]) > step_m) + 1):
        if (share := float(weights[group].sum() / weights.sum())) >= _LEAST_SHARE:
            central = group[np.argsort(apart_px[group])[: max(len(group) // 4, 5)]]
            seed = np.median(points[central], axis=0)
            found.append(SurfacePoint(*_on_plane(posed, pixel, seed), share))
    return sorted(found, key=lambda each: -each.share)


def fitted_plane(points: Array, least_m: float) -> tuple[Array, Array]:
    """A point and the unit normal of the plane that most points (N, 3) lie on.

    Points within `least_m` of it are never taken for outliers.
    """
    kept = np.ones(len(points), dtype=bool)
    for _ in range(4):
        middle = points[kept].mean(axis=0)
        normal = np.linalg.eigh(np.cov(points[kept].T))[1][:, 0]
        misses = np.abs((points - middle) @ normal)
        kept = misses <= max(2 * float(np.median(misses)), least_m)
    return middle, normal


def _window(posed: PosedFrame, pixel: Array, radius_px: float) -> tuple[Array, Array]:
    """The points (N, 3) around a pixel, NaN at holes, and how many pixels each is from it."""
    steps = np.linspace(-radius_px, radius_px, min(2 * math.ceil(radius_px) + 1, _MOST_SAMPLES))
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    inside = ((pixel + offsets > -0.5) & (pixel + offsets < posed.size_px - 0.5)).all(axis=1)
    offsets = offsets[inside]
    return posed.deproject(*posed.nearest_pixels(pixel + offsets)), np.hypot(*offsets.T)


def _on_plane(posed: PosedFrame, pixel: Array, seed: Array) -> tuple[Array, Array | None]:
    """Where the pixel's ray meets the plane around a measured point, and that plane's normal."""
    origin, ray = posed.pose.position, posed.directions(pixel)[0]
    at_range = origin + ray * length(seed - origin)
    points, _ = _window(posed, pixel, _PLANE_RADIUS_M / posed.metres_per_pixel(seed))
    points = points[np.linalg.norm(points - seed, axis=1) < _PLANE_RADIUS_M]
    if len(points) < _LEAST_PLANE_POINTS:
        return at_range, None
    middle, normal = fitted_plane(points, 0.001)
    normal = -normal if normal @ ray > 0 else normal
    if -normal @ ray < _LEAST_COSINE:
        return at_range, None
    met = origin + ray * float((middle - origin) @ normal / (ray @ normal))
    return met if length(met - seed) < _PLANE_RADIUS_M else at_range, normal
