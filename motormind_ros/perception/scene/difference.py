"""Frame differencing: what has changed on the table between two observations, but the robot.

Each camera is compared with its own earlier frame. Depth counts only where one frame sees through
what the other measured, so a hole, or whatever is hidden, is unknown and never a change.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.observations import Mount
from motormind_ros.perception.camera.frame_set import FrameSet, same_pose
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.scene.robot_geometry import CABLE_RADIUS_M, RobotGeometry
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.tracking.lighting import (
    REFLECTED_TINT,
    SHADE_WITH_DEPTH,
    SHADE_WITHOUT_DEPTH,
    Light,
    differ,
    sample_of,
)
from motormind_ros.perception.tracking.remeasuring import behind_robot

LEAST_AREA_M2 = 1.5e-4  # of a change; an AA battery shows about four times that
_CELLS = 80_000  # of a frame, as near as a whole step between pixels allows
_EDGE_PX = 2  # an outline flickers by this much from frame to frame
_BORDER_M = 0.1  # the table may go on beyond the workspace
_TALLEST_M = 0.4  # what is higher above the table does not stand on it
_FRINGE_CELLS = 7  # the square by which the robot's image is widened, for its smeared outline
_SIGHT_CELLS = 4  # the spacing of the lines of sight that are tested against the robot
_SAME_PLACE_M = 0.001  # about a pixel
_LOWEST_ROBOT_M = 0.02  # lower points by the base or the fingers are the table
_SAME_VIEW_M, _SAME_VIEW_RAD = 0.02, 0.1  # an arm that has moved less hides the same things


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An observation, with the robot as it was then."""

    frame_set: FrameSet
    robot: RobotGeometry

    @cached_property
    def _foregrounds(self) -> dict[PosedFrame, tuple[Array, Mask]]:
        return {}

    def foreground(self, posed: PosedFrame) -> tuple[Array, Mask]:
        """The point (H, W, 3) of each cell of one of its frames, and which cells show an object.

        The points are in the base frame, and shared: do not write to them.
        """
        if posed not in self._foregrounds:
            grid = slice(None, None, step_of(posed))
            points = posed.deproject(grid, grid)
            cells = _over_table(points, self.robot)
            cells[cells] = self.robot.is_foreground(posed, points[cells])
            cells[cells] = ~_may_be_cables(points[cells], self.robot)
            self._foregrounds[posed] = points, cells
        points, cells = self._foregrounds[posed]
        return points, cells.copy()

    def posed_like(self, posed: PosedFrame) -> PosedFrame | None:
        """Its frame from the same camera, unless the intrinsics have changed."""
        return next(filter(posed.is_same_camera, self.frame_set.posed_frames), None)

    def has_arm_of(self, other: "Snapshot") -> bool:
        """Whether the arm is about where it is in the other."""
        shift, turn = self.frame_set.arm.pose.offset_to(other.frame_set.arm.pose)
        return length(shift) < _SAME_VIEW_M and length(turn) < _SAME_VIEW_RAD


def step_of(posed: PosedFrame) -> int:
    """The pixels from one cell of a frame to the next."""
    return max(1, round(math.sqrt(posed.size_px.prod() / _CELLS)))


def seen_through(
    points: Array, source: PosedFrame, posed: PosedFrame, slack_m: float = 0.0
) -> Mask:
    """Which points (N, 3) that `source` measured lie in space that `posed` shows to be free.

    The space within `slack_m` of a point must be free too.
    """
    if not (len(points) and posed.has_depth):
        return np.zeros(len(points), bool)
    middle = points.mean(axis=0)
    # Levelling differs a little from frame to frame, so one pose serves for both.
    viewer = source if source.name == posed.name and _same_place(source, posed) else posed
    if viewer is not source:
        slack_m += 2 * math.hypot(*(each.calibration_sigma(middle) for each in (source, posed)))
    side = 2 * (_EDGE_PX + min(round(slack_m / viewer.metres_per_pixel(middle)), 40)) + 1
    nearest_m = cv2.erode(np.nan_to_num(posed.depth_m), np.ones((side, side), np.uint8))
    tolerance_m = posed.depth_tolerance_m(viewer.depth_of(points)) + slack_m
    return viewer.depth_beyond(points, nearest_m) > tolerance_m


def large_components(cells: Mask, points: Array, posed: PosedFrame) -> Mask:
    """The cells whose connected component is large enough to be an object's."""
    cells = cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2), np.uint8)) > 0
    labels = cv2.connectedComponents(cells.view(np.uint8))[1]
    ranges_m = np.linalg.norm(np.nan_to_num(points[cells] - posed.pose.position), axis=1)
    sides_m = ranges_m * step_of(posed) / posed.frame.intrinsics.fx
    areas = np.bincount(labels[cells], sides_m**2, minlength=1)
    return np.asarray((areas >= LEAST_AREA_M2)[labels])


@dataclass(frozen=True, eq=False)
class ViewDifference:
    """The changes in one camera's view, as masks of its cells."""

    then: PosedFrame
    now: PosedFrame
    vacated: Mask  # of `then`: surfaces that `now` sees through
    covered: Mask  # of `now`: surfaces in space that was free
    recoloured: Mask  # of both: other colours, where depth tells nothing
    arrived: Array  # points (N, 3): the covered cells', or without depth those under the recoloured


@dataclass(frozen=True, eq=False)
class Difference:
    """The changes between two snapshots. They are computed on first use, which is slow."""

    then: Snapshot
    now: Snapshot

    @cached_property
    def views(self) -> list[ViewDifference]:
        """One for each camera that both have."""
        pairs = [(each, self.now.posed_like(each)) for each in self.then.frame_set.posed_frames]
        return [self._view(then, now) for then, now in pairs if now and now is not then]

    @property
    def found(self) -> bool:
        """Whether anything has come, gone, moved or changed colour."""
        return any((e.vacated | e.covered | e.recoloured).any() for e in self.views)

    @property
    def arrived(self) -> Array:
        """Points (N, 3) in the base frame on what was not there before."""
        return np.vstack([np.empty((0, 3)), *(each.arrived for each in self.views)])

    def _view(self, then: PosedFrame, now: PosedFrame) -> ViewDifference:
        step = step_of(now)
        vacated = covered = recoloured = np.zeros(now.frame.rgb[::step, ::step].shape[:2], bool)
        deep, arrived = then.has_depth and now.has_depth, np.empty((0, 3))
        if deep:
            vacated, _ = _left(then, self.then, now)
            covered, arrived = _left(now, self.now, then)
        if then.camera.mount is Mount.FIXED or same_pose(
            self.then.frame_set.arm, self.now.frame_set.arm
        ):
            recoloured, under = self._recoloured(then, now, vacated | covered, deep)
            arrived = arrived if deep else under
        return ViewDifference(then, now, vacated, covered, recoloured, arrived)

    def _recoloured(
        self, then: PosedFrame, now: PosedFrame, told: Mask, deep: bool
    ) -> tuple[Mask, Array]:
        """The cells that are not yet `told`, and the points that they show."""
        step, table = step_of(now), self.now.robot.rig.table
        before, after = (cv2.blur(e.frame.rgb, (3, 3))[::step, ::step].copy() for e in (then, now))
        light = Light.between(sample_of(then.frame.rgb), sample_of(now.frame.rgb))
        shade = SHADE_WITH_DEPTH if deep else SHADE_WITHOUT_DEPTH
        cells = differ(light.ranges(after), Light().ranges(before), shade, REFLECTED_TINT) & ~told
        cells = cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
        points = np.full((*cells.shape, 3), np.nan)
        if cells.any():
            level = float(table.z_at(self.now.frame_set.arm.pose.position))
            points[cells] = now.on_plane(np.argwhere(cells)[:, ::-1] * float(step), level)
            cells &= _over_table(points, self.now.robot)
        jaws_m = abs(self.then.frame_set.arm.opening_m - self.now.frame_set.arm.opening_m)
        if now.camera.mount is Mount.FIXED or jaws_m > _SAME_PLACE_M:  # or the fingers are alike
            for posed, snapshot in (then, self.then), (now, self.now):
                cells &= ~_robot_in(cells, points, posed, snapshot.robot)
        cells = large_components(cells, points, now)
        return cells, points[cells]


def _left(posed: PosedFrame, seen: Snapshot, other: PosedFrame) -> tuple[Mask, Array]:
    """The cells of a frame whose surfaces the other sees through, and their points (N, 3)."""
    robot, (points, cells) = seen.robot, seen.foreground(posed)
    cells[cells] = seen_through(points[cells], posed, other)
    if cells.any():
        on_robot = np.isfinite(points[..., 0])
        heights = points[on_robot][:, 2] - robot.rig.table.z_at(points[on_robot])
        on_robot[on_robot] = heights > _LOWEST_ROBOT_M
        on_robot[on_robot] = robot.covers(points[on_robot])
        cells = large_components(cells & ~_widened(on_robot), points, posed)
    return cells, points[cells]


def _robot_in(cells: Mask, points: Array, posed: PosedFrame, robot: RobotGeometry) -> Mask:
    """Which of these cells may show the robot, by a sample of their lines of sight."""
    sampled = np.zeros(cells.shape, bool)
    _, first = np.unique(np.argwhere(cells) // _SIGHT_CELLS, axis=0, return_index=True)
    sampled[tuple(np.argwhere(cells)[first].T)] = True
    if sampled.any():
        sampled[sampled] = behind_robot(points[sampled], posed, robot)
    return _widened(_widened(sampled))


def _widened(cells: Mask) -> Mask:
    return np.asarray(cv2.dilate(cells.view(np.uint8), np.ones((_FRINGE_CELLS,) * 2)) > 0)


def _same_place(one: PosedFrame, other: PosedFrame) -> bool:
    if one.camera.mount is Mount.FIXED:
        return True
    shift, turn = one.pose.offset_to(other.pose)
    return length(shift) + _TALLEST_M * length(turn) < _SAME_PLACE_M


def _over_table(points: Array, robot: RobotGeometry) -> Mask:
    (left, near, _), (right, far, _) = robot.rig.workspace.min_m, robot.rig.workspace.max_m
    x, y, z = np.moveaxis(points, -1, 0)
    within = (x > left - _BORDER_M) & (x < right + _BORDER_M)
    within &= (y > near - _BORDER_M) & (y < far + _BORDER_M)
    return np.asarray(within & (z - robot.rig.table.z_at(points) < _TALLEST_M))


def _may_be_cables(points: Array, robot: RobotGeometry) -> Mask:
    x, y, z = robot.arm.pose.inverse().apply(points).T
    return np.asarray(
        (z < -robot.rig.gripper.palm_behind_tcp_m) & (np.hypot(x, y) < CABLE_RADIUS_M)
    )
