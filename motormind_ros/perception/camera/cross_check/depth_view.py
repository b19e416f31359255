"""One camera's depth, small and undistorted, and whether it shows the rig's table."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Camera, Rig
from motormind_ros.perception.camera.frame import Frame, Intrinsics
from motormind_ros.perception.camera.plane_fit import (
    MEASURING_M,
    fit_plane,
    on_largest_plane,
    spread_m,
)

# A rig states a typical error, and a sound camera may have half as much again.
ERROR_FACTOR = 1.5

_FOCAL_PX = 160.0  # a pixel is 4 mm wide at 0.6 m
_FAR_M = np.float32(1e3)
_WINDOW = np.ones((3, 3), np.uint8)
_SMOOTH = 0.04  # of its depth: the most that a surface recedes across the window, at 72°
_SURFACE_M = 0.005  # between two depths of one surface, besides their noise
_TABLE_STEP = 4  # pixels
_TABLE_BAND_M = 0.2  # nothing farther from the rig's table is taken for it
_MOST_LEAN_RAD = math.radians(45)  # a wrist camera that leans more sees a sliver of the table
_MAX_SLOPE = 0.6
_ON_PLANE_M = 0.005
_LEAST_TABLE_POINTS = 100
_LEAST_TABLE_SHARE = 0.3
_SECOND_PLANE_SHARE = 0.1  # the table may show only around a tray or a board
_LEAST_SPREAD_M = 0.05  # a narrower patch says little about tilt
# What a stereo camera's own calibration adds to a plane's tilt, usually and at worst, and to its
# distance.
_DEPTH_TILT_DEG, _MOST_DEPTH_TILT_DEG, _DEPTH_SCALE = 0.4, 0.9, 0.01


@lru_cache(maxsize=8)
def _pinhole(lens: Intrinsics) -> tuple[NDArray[np.int16], Array]:
    """The lens's pixel for each of the small image's, and that image's principal point."""
    scale = _FOCAL_PX / np.array([lens.fx, lens.fy])
    centre = scale * [lens.cx, lens.cy]
    width, height = (scale * [lens.width, lens.height]).astype(int).tolist()
    matrix = np.array([[_FOCAL_PX, 0, centre[0]], [0, _FOCAL_PX, centre[1]], [0, 0, 1]])
    pixels, _ = cv2.initUndistortRectifyMap(
        lens.matrix, np.array(lens.distortion), np.eye(3), matrix, (width, height), cv2.CV_32FC2
    )
    return np.rint(pixels).astype(np.int16), centre


@dataclass(frozen=True, eq=False)
class DepthView:
    """Depth along the optical axis in m, and NaN where there is none. `pose` is in the base."""

    camera: Camera
    pose: Pose
    depth_m: NDArray[np.float32]
    centre_px: Array
    noise_at_1m_m: float

    @classmethod
    def of(cls, frame: Frame, rig: Rig, tcp: Pose, noise_at_1m_m: float) -> "DepthView":
        """From a frame with depth, at the pose that the rig gives its camera."""
        assert frame.depth_m is not None
        pixels, centre = _pinhole(frame.intrinsics)
        small = cv2.remap(frame.depth_m, pixels, None, cv2.INTER_NEAREST)
        small[~(small > 0)] = np.nan
        pose = rig.camera_in_base(frame.camera, tcp)
        return cls(rig.cameras[frame.camera], pose, small, centre, noise_at_1m_m)

    @cached_property
    def _nearest_m(self) -> NDArray[np.float32]:
        """The least depth around each pixel, so that an edge is never taken for free space."""
        nearest = cv2.erode(np.fmin(self.depth_m, _FAR_M), _WINDOW)
        return np.where(np.isnan(self.depth_m), np.float32("nan"), nearest)

    def points(self, step: int = 1) -> Array:
        """The base-frame points (N, 3) of every `step`th pixel that is not at an edge."""
        depth = self.depth_m[::step, ::step]
        farthest = cv2.dilate(np.fmax(self.depth_m, np.float32(0)), _WINDOW)
        rows, columns = np.nonzero((farthest - self._nearest_m)[::step, ::step] < _SMOOTH * depth)
        flat = (np.column_stack([columns, rows]) * step - self.centre_px) / _FOCAL_PX
        rays = np.column_stack([flat, np.ones(len(flat))])
        return self.pose.apply(rays * depth[rows, columns, None])

    def compare(self, points: Array) -> tuple[Array, Array]:
        """How far in m the depth passes beyond base-frame points (..., 3), and what noise allows.

        It is negative behind a surface, and NaN where nothing was measured.
        """
        optical = self.pose.inverse().apply(points)
        depth = np.maximum(optical[..., 2], 1e-3)
        columns = np.rint(optical[..., 0] / depth * _FOCAL_PX + self.centre_px[0]).astype(np.intp)
        rows = np.rint(optical[..., 1] / depth * _FOCAL_PX + self.centre_px[1]).astype(np.intp)
        height, width = self.depth_m.shape
        shown = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
        at = (rows * width + columns) * shown
        # Free space goes by the nearest depth around the pixel, and occlusion by the pixel's own.
        beyond = np.maximum(self._nearest_m.take(at) - depth, 0)
        beyond += np.minimum(self.depth_m.take(at) - depth, 0)
        return np.where(shown, beyond, np.nan), _SURFACE_M + 3 * self.noise_at_1m_m * depth**2

    def unchanged_since(self, earlier: "DepthView") -> "DepthView":
        """Without the depth of whatever has moved between two frames from one pose."""
        if earlier.depth_m.shape != self.depth_m.shape:
            return self
        limit_m = _SURFACE_M + 3 * self.noise_at_1m_m * self.depth_m**2
        same = np.abs(self.depth_m - earlier.depth_m) < limit_m
        return replace(self, depth_m=np.where(same, self.depth_m, np.float32("nan")))

    def level_error_m(self, point: Array) -> float:
        """How far along the table the rig admits that it places this point, once levelled."""
        return self.camera.error_m(length((point - self.pose.position)[:2]))


def on_table(view: DepthView, rig: Rig) -> tuple[DepthView | None, str]:
    """The view levelled on the rig's table; or else, in words, what it shows in its place.

    Neither, if it shows too little that is flat.
    """
    if view.camera.mount is Mount.WRIST and -view.pose.rotation[2, 2] < math.cos(_MOST_LEAN_RAD):
        return None, ""
    points = view.points(_TABLE_STEP)
    points[:, 2] -= rig.table.z_at(points)
    points = points[in_workspace(rig, points) & (np.abs(points[:, 2]) < _TABLE_BAND_M)]
    points[:, :2] -= view.pose.position[:2]
    total, fault = len(points), ""
    for share in (_LEAST_TABLE_SHARE, _SECOND_PLANE_SHARE):
        inliers = on_largest_plane(points, _MAX_SLOPE, _ON_PLANE_M)
        flat, points = points[inliers], points[~inliers]
        if len(flat) < max(_LEAST_TABLE_POINTS, share * total) or spread_m(flat) < _LEAST_SPREAD_M:
            break
        plane = fit_plane(flat)
        if (found := _plane_fault(view, plane, flat, rig)) == "":
            pose = view.pose.moved([0, 0, -plane[0]], [-plane[2], plane[1], 0])
            return replace(view, pose=pose), ""
        fault = fault or found or ""
    return None, fault


def in_workspace(rig: Rig, points: Array) -> NDArray[np.bool_]:
    """Which base-frame points (N, 3) are within the workspace's x and y."""
    xy, box = points[:, :2], rig.workspace
    return np.asarray(((xy > box.min_m[:2]) & (xy < box.max_m[:2])).all(axis=1))


def _plane_fault(view: DepthView, plane: Array, points: Array, rig: Rig) -> str | None:
    """Empty if the plane is the rig's table, and None if it may be something else.

    `plane` and `points` are relative to the point of the rig's table under the camera.
    """
    camera, above_m = view.camera, float(view.pose.position[2] - rig.table.z_at(view.pose.position))
    gap_m = float(np.percentile(np.abs(plane[0] + points[:, :2] @ plane[1:]), 95))
    range_m = math.hypot(np.percentile(np.hypot(*points[:, :2].T), 95), above_m)
    near = gap_m <= camera.error_m(range_m) + MEASURING_M  # which doctor allows too
    tilt_deg = math.degrees(math.atan(length(plane[1:])))
    by_depth_deg = _MOST_DEPTH_TILT_DEG if near else _DEPTH_TILT_DEG
    if tilt_deg > ERROR_FACTOR * camera.angle_error_deg + by_depth_deg:
        return f"sees the table tilted by {tilt_deg:.1f}°"
    if near or abs(plane[0]) <= ERROR_FACTOR * camera.position_error_m + _DEPTH_SCALE * above_m:
        return ""
    if plane[0] > 0 and camera.mount is Mount.WRIST:
        return None  # it may see nothing but the top of something large
    return f"sees the table {mm(abs(plane[0]))} too {'high' if plane[0] > 0 else 'low'}"
