"""The scene model's projection onto the table, for ranking many poses of the tool at once."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Rig
from motormind_ros.perception.localization.solid import Solid, turning

CELL_M = 0.004
BORDER_M = 0.12  # the tool overhangs the workspace
_SMEAR_M = 0.022  # how far calibration and smeared edges can spread one object
_SAMPLE_M = 0.006
_RIM_M = 0.004
_HIDING_CELLS = 4, 4  # a narrower gap in the map is a hole in the depth
_WALL_M = 0.01
_HIGHER_M = 0.008  # what rises this far above an object's own surface is something else


@dataclass(frozen=True, eq=False)
class HeightMap:
    """A grid of `CELL_M` cells along the base frame's x and y, from the corner at `origin`."""

    rig: Rig
    origin: Array
    above: NDArray[np.float32]  # the highest surface over each cell, from the table; NaN unseen
    guessed: NDArray[np.bool_] | None = None  # the cells of containers' floors that were not seen

    @classmethod
    def empty(cls, rig: Rig) -> "HeightMap":
        """A map of the workspace and its border, with every cell unseen."""
        low = np.array(rig.workspace.min_m[:2]) - BORDER_M
        shape = np.ceil((np.array(rig.workspace.max_m[:2]) + BORDER_M - low) / CELL_M)
        return cls(rig, low, np.full(shape.astype(int), np.nan, dtype=np.float32))

    def showing(self, points: NDArray[Any], bare: Iterable[Array]) -> "HeightMap":
        """The projection of these occupied points (N, 3), with more of the table (M, 2) seen.

        Where something was and is no more, nothing is known until the table is seen.
        """
        above = np.where(self.above == 0, np.float32(0), np.float32(-1))
        for xy in bare:
            above.flat[self._indices(xy)[0]] = 0
        cells, within = self._indices(points)
        heights = (points[:, 2] - self.rig.table.z_at(points)).astype(np.float32)
        np.maximum.at(above.reshape(-1), cells, heights[within])
        return HeightMap(self.rig, self.origin, np.where(above < 0, np.float32("nan"), above))

    def _indices(self, points: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
        """The flat index of each point that is on the map, and which are."""
        x, y = (np.floor((points[:, i] - self.origin[i]) / CELL_M).astype(np.intp) for i in (0, 1))
        within = (x >= 0) & (x < self.above.shape[0]) & (y >= 0) & (y < self.above.shape[1])
        return (x * self.above.shape[1] + y)[within], within

    @property
    def centres(self) -> Array:
        """Each cell's x and y (rows, columns, 2) in the base frame."""
        return _centres(*self.origin, *self.above.shape)

    def _around(self, solid: Solid, margin_m: float) -> tuple[slice, slice]:
        reach = math.hypot(solid.length, solid.width) / 2 + margin_m
        low, high = (self._cells(solid.xy + side * reach) for side in (-1, 1))
        return slice(low[0], high[0] + 1), slice(low[1], high[1] + 1)

    def _cells(self, xy: Array) -> NDArray[np.intp]:
        cells = np.floor((xy - self.origin) / CELL_M).astype(np.intp)
        return np.clip(cells, 0, np.array(self.above.shape) - 1)

    def with_solids(self, solids: Iterable[Solid]) -> "HeightMap":
        """Fill in what depth missed of known objects: thin rims, and whatever was hidden."""
        above, guessed = self.above.copy(), np.zeros(self.above.shape, bool)
        for solid in solids:
            window = self._around(solid, CELL_M)
            part, outside = above[window], solid.outside_by(self.centres[window])
            top = solid.top - float(self.rig.table.z_at(solid.xy))
            unseen = np.isnan(part) & (outside < 0)
            if solid.hollow:
                part[unseen] = _hidden_floor(part, outside, top - solid.height / 2)[unseen]
                rim = (outside < CELL_M / 2) & (outside > -_RIM_M)
                part[rim] = np.fmax(part[rim], top)
                guessed[window] |= unseen & ~rim
            else:
                part[unseen] = top
        return HeightMap(self.rig, self.origin, above, guessed)

    def with_unseen(self, height_m: float) -> "HeightMap":
        """With something so tall wherever an object could hide. Without depth, nothing is added."""
        unseen = np.isnan(self.above)
        wide = cv2.morphologyEx(unseen.view(np.uint8), cv2.MORPH_OPEN, np.ones(_HIDING_CELLS))
        sees_table = (self.above == 0).any()
        above = np.where(wide.view(bool) & sees_table, np.float32(height_m), self.above)
        return replace(self, above=above)

    def without(self, solid: Solid, margin_m: float, smear_m: float = _SMEAR_M) -> "HeightMap":
        """As if an object were gone, with whatever joins it and ends within `smear_m`.

        What stands higher next to it is something else.
        """
        above = self.above.copy()
        window = self._around(solid, 2 * _SMEAR_M)
        table = float(self.rig.table.z_at(solid.xy))
        part, top = above[window], solid.top - table
        if solid.surface:
            outside, tops = self._around_points(np.vstack(solid.points()), window, margin_m)
            tops = np.where(outside < margin_m, tops - table, top)
        else:
            outside, tops = solid.outside_by(self.centres[window]), np.full(part.shape, top)
        own, islands = outside < margin_m, _islands(part)
        rest = _islands(np.where(own, np.float32(0), part))  # so no neighbour joins up its smear
        own |= np.isin(islands, islands[own]) & ~np.isin(rest, rest[outside > smear_m])
        part[own & (part > 0) & (part <= tops + _HIGHER_M)] = solid.bottom - table
        return HeightMap(self.rig, self.origin, above)

    def _around_points(
        self, points: Array, window: tuple[slice, slice], margin_m: float
    ) -> tuple[Array, Array]:
        """Each cell's distance from the points, and the highest of those about a margin away."""
        tops = np.full(self.above.shape, -np.inf, np.float32)
        np.maximum.at(tops, tuple(self._cells(points[:, :2]).T), points[:, 2].astype(np.float32))
        tops, side = np.ascontiguousarray(tops[window]), 2 * math.ceil(margin_m / CELL_M) + 3
        filled = cv2.morphologyEx(
            np.isfinite(tops).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3))
        )
        cells = cv2.distanceTransform(1 - filled, cv2.DIST_L2, 5)
        return (cells - 0.25) * CELL_M, cv2.dilate(tops, np.ones((side, side), np.uint8))

    def lidded(self) -> "HeightMap":
        """With every container covered, so that its floor does not pass for the table."""
        walls = self.above > _WALL_M
        inside = ndimage.binary_fill_holes(ndimage.binary_closing(walls, iterations=2)) & ~walls
        return HeightMap(self.rig, self.origin, np.where(inside, np.float32(_WALL_M), self.above))

    def surface(self, margin_m: float) -> NDArray[np.float32]:
        """The height of the highest thing within a margin of each cell, keep-out boxes included."""
        above = np.fmax(self.above, np.float32(0))
        for box in self.rig.workspace.keep_out.values():
            table = float(self.rig.table.z_at(box.min_m))
            if box.min_m[2] < table + self.rig.arm.tcp_offset_m:
                low, high = (self._cells(np.array(end[:2])) for end in (box.min_m, box.max_m))
                part = above[low[0] : high[0] + 1, low[1] : high[1] + 1]
                np.maximum(part, box.max_m[2] - table, out=part)
        side = 2 * round(margin_m / CELL_M) + 1
        return (
            above
            if side == 1
            else cv2.dilate(above, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
        )

    def z_at(self, xy: Array, margin_m: float = 0.0) -> Array:
        """The base-frame height of the highest thing within a margin of each position (N, 2)."""
        cells = self._cells(xy + 1e-7)  # a grid of positions on cells' edges falls to one side
        above = self.surface(margin_m)[tuple(cells.T)]
        return np.asarray(above + self.rig.table.z_at(xy))

    def lowest_tcp(self, parts: Sequence[Solid], xy: Array, yaws: Array, margin_m: float) -> Array:
        """For each position (N, 2) and yaw (N), the TCP height at which a part first touches.

        The parts are in the tool's level frame, and the height is in the base frame.
        """
        samples = np.vstack([_underside(part) for part in parts])
        surface = self.surface(margin_m)
        x, y = (samples[:, :2].T / CELL_M).astype(np.float32)
        cos, sin = (turn(yaws).astype(np.float32)[:, None] for turn in (np.cos, np.sin))
        start = ((xy - self.origin) / CELL_M).astype(np.float32)
        rows = np.clip(start[:, :1] + cos * x - sin * y, 0, surface.shape[0] - 1).astype(np.int32)
        columns = np.clip(start[:, 1:] + sin * x + cos * y, 0, surface.shape[1] - 1).astype(
            np.int32
        )
        under = surface.take(rows * surface.shape[1] + columns)
        return (under - samples[:, 2].astype(np.float32)).max(axis=1) + self.rig.table.z_at(xy)

    def clear_along(self, parts: Sequence[Solid], start: Array, end: Array) -> float:
        """The TCP height at which the parts, at any yaw, pass over everything on the way."""
        above = self.surface(0.0)
        occupied = above > 0
        points, heights = self.centres[occupied], above[occupied]
        way = end - start
        share = np.clip((points - start) @ way / max(float(way @ way), 1e-12), 0, 1)
        distances = np.linalg.norm(points - start - share[:, None] * way, axis=1)
        needed = [
            heights[distances < _sweep(part) + 0.02].max(initial=0.0) - part.bottom
            for part in parts
        ]
        return float(max(needed) + self.rig.table.z_at([start, end]).max())

    def clear_everywhere(self, parts: Sequence[Solid]) -> float:
        """The TCP height at which the parts pass over everything in the workspace."""
        workspace = self.rig.workspace
        low, high = (self._cells(np.array(end[:2])) for end in (workspace.min_m, workspace.max_m))
        window = np.s_[low[0] : high[0] + 1, low[1] : high[1] + 1]
        tops = self.surface(0.0)[window] + self.rig.table.z_at(self.centres[window])
        return float(tops.max()) - min(part.bottom for part in parts)


@lru_cache(maxsize=4)
def _centres(x: float, y: float, *shape: int) -> Array:
    return np.array([x, y]) + (np.moveaxis(np.indices(shape), 0, -1) + 0.5) * CELL_M


def _islands(above: NDArray[np.float32]) -> NDArray[np.int32]:
    """A number for each connected group of raised cells; 0 for the table."""
    return np.asarray(cv2.connectedComponents((above > 0).view(np.uint8))[1])


def _hidden_floor(above: NDArray[np.float32], outside: Array, guess: float) -> Array:
    """A container's inside is about equally deep at equal distances from its rim."""
    rings = np.floor(-np.minimum(outside, 0) / CELL_M).astype(int)
    floor, level = np.zeros(above.shape), guess
    for ring in range(rings.max() + 1):
        seen = above[(rings == ring) & (outside < 0) & np.isfinite(above)]
        if len(seen) >= 4:
            level = float(np.percentile(seen, 30))
        floor[rings == ring] = level
    return floor


def _sweep(part: Solid) -> float:
    return float(np.linalg.norm(part.outline(), axis=1).max())


def _underside(part: Solid) -> Array:
    """Points (N, 3) under a part."""
    xy = part.xy + _footprint(part.length, part.width, part.round) @ turning(part.yaw)
    return np.column_stack([xy, np.full(len(xy), part.bottom)])


@lru_cache(maxsize=128)
def _footprint(length: float, width: float, is_round: bool) -> Array:
    """Points (N, 2) about the origin. Large parts are sampled more sparsely."""
    spacing = max(_SAMPLE_M, math.sqrt(length * width) / 12)
    along, across = (
        np.linspace(-size / 2, size / 2, math.ceil(size / spacing) + 1) for size in (length, width)
    )
    grid = np.stack(np.meshgrid(along, across), axis=-1).reshape(-1, 2)
    if not is_round:
        return grid
    disc = Solid(np.zeros(2), 0.0, 0.0, length, width, round=True)
    return np.vstack([grid[disc.outside_by(grid) < 0], disc.outline(48)])
