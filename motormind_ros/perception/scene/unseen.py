"""The space in which something may be hidden, as a height over each column of the table.

Things stand on something, so a column can hide one only up to the first point that a camera sees
through. Behind a thing or a hole in depth, that is the line of sight. Out of every view, or behind
the robot, it is taken to be `perception.unseen_height_m` over whatever was seen there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.voxels import VOXEL_M, Indices
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.depth_view import DepthView, Image
from motormind_ros.perception.scene.occupancy import BORDER_M

COLUMN_M = 2 * VOXEL_M  # narrower than a finger
_LOWEST_M = 0.01  # the first point of a column, which is clear of the table's noise
_LEVELS_AT_ONCE = 6
_NEW_M = 0.012  # what stands this far over all that was known there has been put there since
_NEW_HIDES_M = 0.06  # and may reach this far behind what is seen of it


@dataclass(frozen=True, eq=False)
class UnseenSpace:
    """A grid of `COLUMN_M` along the base frame's x and y, from the corner at `origin`."""

    rig: Rig
    origin: Array
    height_m: Image  # over the table: the least that any observation has left; inf before any

    @classmethod
    def everywhere(cls, rig: Rig) -> "UnseenSpace":
        low = np.floor((np.array(rig.workspace.min_m[:2]) - BORDER_M) / COLUMN_M) * COLUMN_M
        shape = np.ceil((np.array(rig.workspace.max_m[:2]) + BORDER_M - low) / COLUMN_M)
        return cls(rig, low, np.full(shape.astype(int), np.inf, np.float32))

    @cached_property
    def _floor(self) -> Array:
        """The table's point (columns, 3) in each, at the centre of a voxel."""
        xy = self.origin + np.indices(self.height_m.shape).reshape(2, -1).T * COLUMN_M + VOXEL_M / 2
        return np.column_stack([xy, self.rig.table.z_at(xy)])

    def tops(self, points: NDArray[Any]) -> Image:
        """The highest of these points (N, 3) in each column, over the table."""
        tops = np.zeros(self.height_m.shape, np.float32)
        heights = (points[:, 2] - self.rig.table.z_at(points)).astype(np.float32)
        np.maximum.at(tops.reshape(-1), self._columns(points), heights)
        return tops

    def holds(self, points: NDArray[Any]) -> NDArray[np.bool_]:
        """Which points (N, 3) lie in it."""
        heights = points[:, 2] - self.rig.table.z_at(points)
        return np.asarray(heights < self.height_m.take(self._columns(points)))

    def _columns(self, points: NDArray[Any]) -> Indices:
        cells = np.floor((points[:, :2] - self.origin) / COLUMN_M).astype(np.intp)
        return np.ravel_multi_index(tuple(cells.T), self.height_m.shape, mode="clip")

    def looked_at(
        self, views: Sequence[DepthView], tops_before: Image, tops: Image, assumed_m: float
    ) -> "UnseenSpace":
        """After these views. `tops` are those of what is occupied, now and before them."""
        known = cv2.dilate(np.maximum(self.height_m, tops_before), np.ones((5, 5), np.uint8))
        side = 2 * round(_NEW_HIDES_M / COLUMN_M) + 1
        new = np.where(tops > known + _NEW_M, tops, np.float32(0))
        most = np.maximum(self.height_m, cv2.dilate(new, np.ones((side, side), np.uint8))).ravel()
        workspace, floor = self.rig.workspace, self._floor
        within = np.asarray(((floor > workspace.min_m) & (floor < workspace.max_m))[:, :2].all(1))
        most = np.minimum(most, workspace.max_m[2] - floor[:, 2])
        height, assumed = np.zeros(len(most), np.float32), tops.ravel() + assumed_m
        columns, levels = np.flatnonzero(most >= _LOWEST_M), np.array([_LOWEST_M])
        while len(columns):
            points = (floor[columns, None] + levels[:, None] * [0, 0, 1]).reshape(-1, 3)
            free, hidden = np.zeros((2, len(points)), bool)
            for seen_through, behind in (view.sight(points) for view in views):
                free, hidden = free | seen_through, hidden | behind
            hidden = hidden.reshape(len(columns), -1) & within[columns, None]
            unseen = ~free.reshape(hidden.shape) & (hidden | (levels < assumed[columns, None]))
            unseen &= levels < most[columns, None] + VOXEL_M
            count = np.logical_and.accumulate(unseen, axis=1).sum(axis=1)
            height[columns[count > 0]] = levels[count[count > 0] - 1]
            columns = columns[count == len(levels)]
            levels = levels[-1] + COLUMN_M * np.arange(1, _LEVELS_AT_ONCE + 1)
        return replace(self, height_m=height.reshape(self.height_m.shape))

    def under(self, solids: Iterable[Solid]) -> "UnseenSpace":
        """Knowing that nothing which stands in their columns reaches up into these solids."""
        height = self.height_m.copy()
        for solid in solids:
            under = np.flatnonzero(solid.outside_by(self._floor) < VOXEL_M / 2)
            room = np.maximum(solid.bottom - COLUMN_M - self._floor[under, 2], 0.0)
            height.flat[under] = np.minimum(height.flat[under], room)
        return replace(self, height_m=height)

    def over(self, solids: Iterable[Solid]) -> "UnseenSpace":
        """With the insides of these solids."""
        height = self.height_m.copy()
        for solid in solids:
            inside = np.flatnonzero(solid.outside_by(self._floor) < 0)
            height.flat[inside] = np.maximum(
                height.flat[inside], solid.top - self._floor[inside, 2]
            )
        return replace(self, height_m=height)

    def outside(self) -> Array:
        """Points (N, 3) on its top and its sides, `COLUMN_M` apart."""
        levels = (
            np.floor((self.height_m - _LOWEST_M + 1e-4) / COLUMN_M + 1).clip(0).astype(np.uint16)
        )
        beside = cv2.erode(levels, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        counts = np.minimum(np.maximum(levels - beside, 1), levels).ravel().astype(np.intp)
        columns = np.arange(len(counts)).repeat(counts)
        down = np.arange(len(columns)) - (counts.cumsum() - counts)[columns]
        points = self._floor[columns]
        points[:, 2] += _LOWEST_M + COLUMN_M * (levels.ravel()[columns] - 1 - down)
        return points
