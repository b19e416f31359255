"""One depth frame as evidence for the scene model: what is there, and what it sees through."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array
from motormind_ros.core.observations import Mount
from motormind_ros.core.scene.voxels import Indices, Points
from motormind_ros.perception.camera.frame import Intrinsics
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.scene.narrow_holes import filled
from motormind_ros.perception.scene.robot_body import RobotBody

Mask = NDArray[np.bool_]
Image = NDArray[np.float32]

_CLOUD_PIXELS = 80_000
_FAR_M = np.float32(100)  # stands for a hole
_THIN_PX = 5  # the filters that remove flying pixels also remove what is narrower than this
_RAMP_PX = 5  # a stereo matcher spreads an edge over its window
_RAMP_FOOT_M = 0.014  # so low, that ramp cannot be told from the table by its depth
_STANDS_OUT_M = 0.03  # in front of what is on both sides of it
_SMOOTH_M = 0.012  # between two neighbouring pixels of one thin thing
_LEAST_THIN_PX = 12  # a shorter streak is noise
_CALIBRATION_RAD = 0.017  # two cameras place one thing up to 10 mm apart, at 0.6 m
_MOST_HOLES = 0.15  # of a window that is seen through; more may be something thin or dark
_LOW_M = 0.025  # so near the table, a wide window always has some of it in front
_BEYOND_M = 0.05  # what lies this far below the table is the floor beyond its edge
_FRINGE_PX = 31  # of the grid: the robot's fringe and its holes are no wider
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class DepthView:
    """Points are in the base frame, in metres."""

    posed: PosedFrame
    hits: Points  # on things, which are neither the table nor the robot
    bare: Array  # on the table
    robot: Mask  # the grid's pixels on the robot, or so near to it that their depth floats

    @classmethod
    def of(cls, posed: PosedFrame, body: RobotBody) -> "DepthView":
        assert posed.noise_m is not None
        table = body.rig.table
        points, measured = posed.grid(_CLOUD_PIXELS)
        above = points[:, 2] - table.z_at(points)
        raised = np.flatnonzero(above > 4 * posed.noise_m)
        raised = raised[above[raised] >= posed.least_height(points[raised])]
        own = raised[body.covers(points[raised])]
        robot = _robot_pixels(measured, own, posed.camera.mount is Mount.WRIST)
        step, before_m = _step(posed), _before_the_robot_m(posed, measured, own)
        robot &= ~(posed.depth_m[::step, ::step] < before_m)
        behind_edge, flying = (each[measured][raised] for each in _smeared_pixels(posed))
        smear = flying | (behind_edge & (above[raised] < _RAMP_FOOT_M))
        hits = points[raised[~(robot[measured][raised] | smear)]]
        rows, columns = _thin_pixels(posed)
        at = rows // step, columns // step
        apart = ~robot[at] | (_raw_m(posed)[rows, columns] < before_m[at])
        thin = _deprojected(posed, rows[apart], columns[apart])
        thin = thin[thin[:, 2] - table.z_at(thin) > posed.least_height(thin) + _STANDS_OUT_M / 3]
        every = np.vstack([hits, thin[~body.covers(thin)]]).astype(np.float32)
        bare = np.delete(points[:, :2], np.append(raised, np.flatnonzero(above < -_BEYOND_M)), 0)
        return cls(posed, every, bare, robot)

    def sight(self, points: NDArray[Any]) -> tuple[Mask, Mask]:
        """Which points (N, 3) it sees through, and which lie behind a thing or a hole in depth.

        Any other is out of view or behind the robot, which says nothing of what may be there.
        """
        at, depth_m = self._pixels(points)
        surface_m, is_thing = self._surface
        free = surface_m.take(at) > depth_m
        return free, is_thing.take(at) & ~free

    def shows(self, points: Points) -> Mask:
        """Which points it would show now if they were still there, since nothing hides them."""
        at, depth_m = self._pixels(points)
        return np.asarray(self._nearest.take(at) > depth_m - self._tolerance_m(depth_m))

    def refutes(self, points: Points, heights_m: Array) -> Mask:
        """Which of another view's points it sees through, by more than calibration explains."""
        at, depth_m = self._pixels(points)
        nearest_m = np.where(heights_m < _LOW_M, self._nearest.take(at), self._widely.take(at))
        return np.asarray(nearest_m > depth_m + self._tolerance_m(depth_m) / 3)

    def _tolerance_m(self, depth_m: Image) -> Array:
        return self.posed.depth_tolerance_m(depth_m.astype(float))

    @cached_property
    def _surface(self) -> tuple[Image, Mask]:
        """The depth, which is 0 in a hole, and where it hides what is behind."""
        step = _step(self.posed)
        frame, grid = self.posed.frame, np.s_[::step, ::step]
        depth_m = np.nan_to_num(self.posed.depth_m[grid])
        likely_m = filled(depth_m, frame.rgb[grid], frame.intrinsics.fx / step)
        depth_m = np.where(self.robot, depth_m, likely_m)
        is_thing = ~self.robot
        if self.posed.camera.mount is Mount.WRIST:  # most of its holes are only too near
            is_thing &= depth_m > 0
        return self._undistorted(depth_m), self._undistorted(is_thing.view(np.uint8)).view(bool)

    @cached_property
    def _pooled(self) -> tuple[Image, Mask]:
        """The least raw depth around each pixel of the grid, and where some is missing."""
        raw, step = _raw_m(self.posed), _step(self.posed)
        square = np.ones((step + 1, step + 1), np.uint8)
        holes = cv2.dilate((raw == _FAR_M).view(np.uint8), square)[::step, ::step]
        return cv2.erode(raw, square)[::step, ::step], holes > 0

    @cached_property
    def _nearest(self) -> Image:
        least_m, holes = self._pooled
        return self._undistorted(np.where(holes | self.robot, np.float32(0), least_m))

    @cached_property
    def _widely(self) -> Image:
        least_m, holes = self._pooled
        side = 2 * round(_CALIBRATION_RAD * self.posed.frame.intrinsics.fx / _step(self.posed)) + 1
        patchy = cv2.blur(holes.astype(np.float32), (side, side)) > _MOST_HOLES
        least_m = cv2.erode(least_m, np.ones((side, side), np.uint8))
        return self._undistorted(np.where(patchy | self.robot, np.float32(0), least_m))

    def _undistorted(self, image: NDArray[Any]) -> NDArray[Any]:
        """An image of the grid as a pinhole camera would take it, with a border of 0."""
        source = _pinhole(self.posed.frame.intrinsics, _step(self.posed))[1]
        return np.asarray(cv2.remap(image, source, None, cv2.INTER_NEAREST))

    def _pixels(self, points: NDArray[Any]) -> tuple[Indices, Image]:
        """Each point's index in an undistorted image, and its depth."""
        matrix, source = _pinhole(self.posed.frame.intrinsics, _step(self.posed))
        pose, (height, width) = self.posed.pose, source.shape[:2]
        onto = (matrix @ pose.rotation.T).astype(np.float32)
        across, down, depth_m = onto @ (points.T - pose.position[:, None]).astype(np.float32)
        behind = depth_m < 0.01
        depth_m[behind] = _FAR_M
        columns = np.clip(across / depth_m + 0.5, 0, width - 1).astype(np.intp)
        rows = np.clip(down / depth_m + 0.5, 0, height - 1).astype(np.intp)
        return np.where(behind, 0, rows * width + columns), depth_m


def _step(posed: PosedFrame) -> int:
    """Between the pixels of the grid."""
    return max(1, round(math.sqrt(posed.size_px.prod() / _CLOUD_PIXELS)))


@lru_cache(maxsize=8)
def _pinhole(lens: Intrinsics, step: int) -> tuple[Array, NDArray[np.int16]]:
    """A pinhole camera's matrix, and which pixel of the grid each of its own shows."""
    matrix = lens.matrix / [[step], [step], [1]]
    shifted = matrix + np.array([[0, 0, 1], [0, 0, 1], [0, 0, 0]])
    size = lens.width // step + 2, lens.height // step + 2
    places = cv2.initUndistortRectifyMap(
        matrix, np.array(lens.distortion), np.eye(3), shifted, size, cv2.CV_32FC2
    )[0]
    source = np.rint(places).astype(np.int16)
    source[[0, -1]] = source[:, [0, -1]] = -1
    return shifted, source


def _raw_m(posed: PosedFrame) -> Image:
    assert posed.frame.depth_m is not None
    return np.fmin(posed.frame.depth_m, _FAR_M)


def _smeared_pixels(posed: PosedFrame) -> tuple[Mask, Mask]:
    """Those of the grid just behind an edge, and those of them that fly before what is beyond."""
    step, window = _step(posed), np.ones((_RAMP_PX, _RAMP_PX), np.uint8)
    raw = _raw_m(posed)
    nearest, farthest = (each(raw, window)[::step, ::step] for each in (cv2.erode, cv2.dilate))
    depth_m = posed.depth_m[::step, ::step]
    jump_m = posed.depth_tolerance_m(depth_m.astype(float)) + _SMOOTH_M / 3
    behind_edge = np.asarray(depth_m - nearest > jump_m)
    return behind_edge, behind_edge & (farthest - depth_m > jump_m)


def _thin_pixels(posed: PosedFrame) -> tuple[Indices, Indices]:
    """The rows and columns of poles and cables: streaks in front of what is on both sides.

    A flying pixel is behind what is on one side of it, and a speck of noise is short.
    """
    raw = _raw_m(posed)
    window = np.ones((_THIN_PX, _THIN_PX), np.uint8)
    behind = cv2.morphologyEx(raw, cv2.MORPH_CLOSE, window)
    thin = (behind - raw > _STANDS_OUT_M) & (raw - cv2.erode(raw, window) < _SMOOTH_M)
    rows, columns = np.divmod(np.flatnonzero(thin), raw.shape[1])
    labels = cv2.connectedComponents(thin.view(np.uint8))[1][rows, columns]
    long = np.bincount(labels)[labels] >= _LEAST_THIN_PX
    return rows[long], columns[long]


def _deprojected(posed: PosedFrame, rows: Indices, columns: Indices) -> Array:
    if not len(rows):
        return np.empty((0, 3))
    assert posed.frame.depth_m is not None
    rays = posed.frame.intrinsics.rays(np.column_stack([columns, rows]))
    return posed.pose.apply(rays * posed.frame.depth_m[rows, columns, None])


def _before_the_robot_m(posed: PosedFrame, measured: Mask, robot: Indices) -> Image:
    """For each pixel of the grid, a depth that no fringe of the robot is nearer than.

    Its fringe floats behind it, so a pole in front of it is real. The wrist camera may be too near
    to measure the robot at all.
    """
    if posed.camera.mount is Mount.WRIST:
        return np.zeros(measured.shape, np.float32)
    step, pixels = _step(posed), np.flatnonzero(measured)[robot]
    depth_m = np.full(measured.shape, _FAR_M)
    depth_m.flat[pixels] = posed.depth_m[::step, ::step].flat[pixels]
    nearest_m = cv2.erode(depth_m, np.ones((_FRINGE_PX, _FRINGE_PX), np.uint8))
    return np.asarray(nearest_m - 2 * _STANDS_OUT_M, np.float32)


def _robot_pixels(measured: Mask, robot: Indices, on_wrist: bool) -> Mask:
    """The pixels of these measured points, and those beside them, where depth floats in mid-air.

    A wide hole that joins the robot counts as the robot too, which may be too near to be measured.
    The wrist camera may see nothing else of it. Other holes lie beside rims and dark things.
    """
    kernel, pixels = np.ones((5, 5), np.uint8), np.flatnonzero(measured)[robot]
    mask = cv2.morphologyEx((~measured).view(np.uint8), cv2.MORPH_OPEN, kernel)
    mask.reshape(-1)[pixels] = 1
    if not on_wrist:
        count, labels = cv2.connectedComponents(cv2.dilate(mask, _SQUARE))
        joined = np.zeros(count, np.uint8)
        joined[labels.reshape(-1)[pixels]] = 1
        mask &= joined[labels]
    return np.asarray(cv2.dilate(mask, kernel) > 0)
