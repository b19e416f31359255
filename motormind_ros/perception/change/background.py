"""Background subtraction for one fixed camera: changes anywhere, and intruders in the path."""

import cv2
import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SceneModel
from motormind_ros.core.scene.voxels import decode
from motormind_ros.perception.change.grid import CELLS_PER_RAD, Cells, Grid, Mask, opened
from motormind_ros.perception.change.robot_motion import SweptPath
from motormind_ros.perception.change.space import Space
from motormind_ros.perception.tracking.lighting import REFLECTED_TINT, Ranges

FEWEST_CELLS = 10  # of a change; an AA battery at 0.6 m has about twenty
_FEWEST_IN_PATH = 4
_TALL_M = 0.1  # above the table, a thing counts as an intruder even if it was always there
_BEYOND_WORKSPACE_M = 0.3
_BLIND_RADIUS_M = 0.04  # about the TCP's path, where there is no depth


class BackgroundModel:
    """Two references for one camera's frames.

    The scene as it was last reported shows changes anywhere. The background, which is the scene
    without intruders, shows what is in the way for as long as it stays there.
    """

    def __init__(self, grid: Grid, first: Cells, rig: Rig) -> None:
        self.grid, self.now = grid, first
        self._surveyed_m = first.depth_m.copy()
        self.robot_mask = self._free = np.zeros(grid.shape, bool)
        self.robot = self._ignored = Space()
        self._intruders: Mask | None = None  # in the latest frame, once somebody has asked
        self._last_colours, self._last_depth_m = first.colours.copy(), first.depth_m.copy()
        self._reported = np.zeros(grid.shape, bool)  # where those two hold
        self._background_colours = first.colours.copy()
        self._has_background = np.zeros(grid.shape, bool)  # where that holds
        low, high = np.array(rig.workspace.min_m), np.array(rig.workspace.max_m)
        farthest = np.maximum(np.abs(low - grid.origin), np.abs(high - grid.origin))
        self._far_m = length(farthest) + _BEYOND_WORKSPACE_M
        tall_z = float(rig.table.z_at((low + high) / 2)) + _TALL_M
        self._unknown_m = np.minimum(grid.depth_to(tall_z), self._far_m)
        self._background_m = self._unknown_m.copy()  # the farthest that each cell has seen
        table_m = grid.depth_to(tall_z - _TALL_M)
        on_plane = (
            grid.origin[:2] + grid.rays[..., :2] * np.minimum(table_m, self._far_m)[..., None]
        )
        self._on_table = ((on_plane > low[:2]) & (on_plane < high[:2])).all(axis=2) & (
            table_m < self._far_m
        )
        # A reflection reads as depth beyond the table, which would make the table an intruder.
        self._deepest_m = np.where(self._on_table, table_m, np.float32(np.inf))

    def survey(self, cells: Cells) -> None:
        """Keep the frame that the next batch is planned on. Its holes keep their earlier depth."""
        self._surveyed_m = np.where(np.isnan(cells.depth_m), self._last_depth_m, cells.depth_m)

    def update(self, cells: Cells, robot: Space, ignored: Space) -> None:
        """Take a new frame. Changes are expected in `ignored`, where the robot or a belt works."""
        self.now, self.robot, self._ignored = cells, robot, ignored
        self._intruders = None
        self.robot_mask, ignored_mask = self.grid.outline(robot), self.grid.outline(ignored)
        self._free = ~(self.robot_mask | ignored_mask)
        self._reported &= ~ignored_mask
        self._report(self._free & ~self._reported)
        if self.grid.has_depth:
            depth_m = np.minimum(cells.depth_m, self._deepest_m)
            farther = depth_m - self._background_m > self.grid.tolerance_m(self._background_m)
            np.copyto(self._background_m, depth_m, where=farther)
        else:
            self._has_background &= ~ignored_mask
            self._learn_background(self._free & ~self._has_background)

    def ignore(self, space: Space) -> None:
        """Ignore a space in the last frame too, which may show what the last attempt worked on."""
        self.update(self.now, self.robot, self._ignored | space)

    def changes(self) -> Mask | None:
        """The cells that have changed since they were last reported, if there are enough."""
        now = self.now
        # Where depth can tell, colour is needed only for flat things, and must be plainly another.
        with_depth = np.isfinite(now.depth_m + self._last_depth_m)
        tint = np.where(with_depth, np.float32(REFLECTED_TINT), np.float32(1))
        changed = self.grid.differ(now.colours, self._last_colours, tint)
        if self.grid.has_depth:
            # A hole that has filled under the same colour shows what was there all along.
            for memory_m in self._last_depth_m, self._surveyed_m:
                np.copyto(memory_m, now.depth_m, where=np.isnan(memory_m) & ~changed & self._free)
            nearest_m = np.fmin(now.depth_m, self._last_depth_m)
            changed |= np.abs(now.depth_m - self._last_depth_m) > self.grid.tolerance_m(nearest_m)
            changed &= (nearest_m < self._far_m) | self._on_table
        changed = opened(changed & self._free, 2)
        if np.count_nonzero(changed) < FEWEST_CELLS:
            return None
        self._report(self._free)
        return changed

    def accept(self) -> None:
        """Take the next frame as the reference, since its changes were reported in another way."""
        self._reported[:] = False

    def forget(self, space: Space) -> None:
        """Learn the background of a space afresh. An intruder in front of it stays one."""
        where = self.grid.outline(space) & ~self._find_intruders()
        np.copyto(self._background_m, self._unknown_m, where=where)

    def intruders_in(self, path: SweptPath, clearance_m: float, scene: SceneModel | None) -> Array:
        """The points (N, 3) of any that depth shows near the path.

        The controller has checked the path against whatever is in its `scene`. Without one, what
        was there at the survey counts only if it is in the path itself.
        """
        intruders, depth_m = self._find_intruders(), self.now.depth_m
        points = self.grid.deproject(intruders, depth_m)
        if not len(points):
            return points
        planned = np.abs(depth_m - self._surveyed_m) < self.grid.tolerance_m(depth_m)
        clearances_m = np.where(opened(intruders & ~planned, 3)[intruders], clearance_m, 0.0)
        points = points[np.flatnonzero(path.meets(points, clearances_m))]
        if scene and len(points):
            points = points[~decode(scene.voxels).is_occupied_near(points)]
        return points if len(points) >= _FEWEST_IN_PATH else points[:0]

    def votes(self, points: Array) -> Array:
        """Without depth: 1 for each point with an intruder on its ray, -1 with none, else 0."""
        intruders = self._find_intruders()
        places, depth_m = self.grid.find(points)
        at, in_view = self.grid.index(places)
        cells_away = cv2.distanceTransform((~intruders).view(np.uint8), cv2.DIST_L2, 3)[at]
        near = cells_away * depth_m < _BLIND_RADIUS_M * CELLS_PER_RAD
        return np.where(near, 1.0, -1.0 * self._free[at]) * (in_view & (depth_m > 0))

    def has_intruders(self) -> bool:
        """Whether the latest frame shows anything in front of the background, but the robot."""
        return bool(self._find_intruders().any())

    def _find_intruders(self) -> Mask:
        if self._intruders is None:
            self._intruders = self._nearer() if self.grid.has_depth else self._recoloured()
        return self._intruders

    def _nearer(self) -> Mask:
        depth_m = self.now.depth_m
        nearer = self._background_m - depth_m > 2 * self.grid.tolerance_m(depth_m)
        doubtful = opened(nearer, 2) & ~self._free
        nearer &= self._free
        known = self.robot | self._ignored
        nearer[doubtful] = known.gaps(self.grid.deproject(doubtful, depth_m)) > 0
        return opened(nearer, 3)

    def _recoloured(self) -> Mask:
        changed = opened(
            self.grid.differ(self.now.colours, self._background_colours) & self._free, 3
        )
        count, labels = cv2.connectedComponents(changed.view(np.uint8))
        square = np.ones((3, 3), np.uint8)
        for label in range(1, count):
            # A thing that has come has an edge now. The place that one has left had it before.
            patch = labels == label
            rim = cv2.morphologyEx(patch.view(np.uint8), cv2.MORPH_GRADIENT, square).view(bool)
            now, before = (
                sum(
                    cv2.morphologyEx(np.log(plane), cv2.MORPH_GRADIENT, square)[
                        rim & self._free
                    ].sum()
                    for plane in colours[3:]
                )
                for colours in (self.now.colours, self._background_colours)
            )
            if before > 2 * now:
                self._learn_background(patch)
                changed &= ~patch
        return changed

    def _report(self, where: Mask) -> None:
        _copy(self.now.colours, where, self._last_colours)
        np.copyto(self._last_depth_m, self.now.depth_m, where=where)
        self._reported |= where

    def _learn_background(self, where: Mask) -> None:
        _copy(self.now.colours, where, self._background_colours)
        self._has_background |= where


def _copy(colours: Ranges, where: Mask, into: Ranges) -> None:
    for plane, target in zip(colours, into, strict=True):
        cv2.copyTo(plane, where.view(np.uint8), target)
