"""Spots for a payload's centre in a container, on a top or on the table.

Spots (N, 2) are in the base frame. Their costs (N) are in metres of landing height.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array
from motormind_ros.core.plan import Relation
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS
from motormind_ros.perception.localization.solid import Located, Solid, turning
from motormind_ros.perception.scene.occupancy import CELL_M, HeightMap

SMALL_TOP_M = 0.12  # a narrower top has one spot
_FREE_STEPS_M = np.linspace(-0.28, 0.28, 15)
_OVER_STEPS = np.linspace(-0.4, 0.4, 13)  # of the receiver's length
_GAP_STEPS = np.linspace(-0.5, 0.5, 51)  # likewise
_LATITUDES_RAD, _SWOLLEN_M = np.radians([20, 45, 65, 90]), 0.008
_INSET = 0.12  # of its width
_WALL_M, _CONTENTS_M = 0.008, 0.012  # a wall's thickness, and the least height of what lies inside
_HOLE_CELLS = 3
_FRINGE_M = 0.01  # how far a map may show an object beyond its solid
_STILL_THERE = 0.25  # of a rounded thing's footprint is about as high as its top
_LEAST_CELLS, _FLOOR_SHARE, _FLOOR_PERCENTILE = 4, 0.25, 10
# For each metre from the middle. A container that is to take more is filled from its walls inwards.
_FREE_COST, _IN_COST, _ON_COST, _SHARED_COST = 0.03, 0.3, 0.6, -0.15
_RESERVED_COST = 0.1
_SLOPE, _SPAN_M = 0.36, 0.024  # a payload may slide from 20 degrees on, as measured over this span
# So far below its top, a ball or a rod is wider by half than at the first depth. A cap is not.
_CREST_M, _SHOULDER_M, _DOMED = 0.003, 0.012, 1.5
_ROD = 0.7  # of its width: a rod is higher than that, and its crest is narrower


def _grid(centre: Array, steps: Array, yaw: float, cost_per_m: float) -> tuple[Array, Array]:
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) @ turning(yaw)
    return centre + offsets, cost_per_m * np.linalg.norm(offsets, axis=1)


def free_spots(
    held: Solid, avoided: Located | None, gap_m: float, reserved: Sequence[Solid]
) -> tuple[Array, Array]:
    """Around the payload. A flat mat passes for table in depth, so what it left is kept out."""
    spots, costs = _grid(held.xy, _FREE_STEPS_M, 0.0, _FREE_COST)
    radius_m = held.length / 2 if held.round else np.hypot(held.length, held.width) / 2
    for each in reserved:
        costs += _RESERVED_COST * (each.outside_by(spots) < radius_m)
    if avoided is None:
        return spots, costs
    if not (clear := avoided.solid.outside_by(spots) > radius_m + gap_m).any():
        raise NoAnchor("no spot nearby is clear of it")
    return spots[clear], costs[clear]


def spots_over(receiver: Solid, relation: Relation, shared: bool) -> tuple[Array, Array]:
    """In or on a receiver. A `shared` one is to take more."""
    small = receiver.hollow is not True and receiver.width < SMALL_TOP_M
    if relation is Relation.CENTRED_ON or small:
        return receiver.xy[None], np.zeros(1)
    cost = _ON_COST if relation is Relation.ON else _IN_COST
    cost = _SHARED_COST if shared and receiver.hollow else cost
    spots, costs = _grid(receiver.xy, _OVER_STEPS * receiver.length, receiver.yaw, cost)
    inside = receiver.outside_by(spots) < -_INSET * receiver.width
    return spots[inside], costs[inside]


def overhang_m(held: Solid, turn: float, spots: Array, container: Solid) -> Array:
    """How far the payload reaches over the wall. It is negative where it stays inside."""
    outline = replace(held, xy=np.zeros(2), yaw=held.yaw + turn).outline(16)
    return np.asarray(container.outside_by(spots[:, None] + outline).max(axis=1) + _WALL_M / 2)


def has_floor(heights: HeightMap, receiver: Solid) -> bool:
    """Whether much of its inside is seen well below its top, however that was judged."""
    inside = heights.above[receiver.outside_by(heights.centres) < -2 * _WALL_M]
    low_m = receiver.top - float(heights.rig.table.z_at(receiver.xy)) - 2 * _CONTENTS_M
    return bool((inside < low_m).sum() > _FLOOR_SHARE * len(inside))


def is_domed(receiver: Solid) -> bool:
    """Whether a small top is seen to be rounded, so that nothing stays on it."""
    if receiver.hollow or receiver.surface is None or receiver.width >= SMALL_TOP_M:
        return False
    seen = receiver.surface.seen
    crest, shoulder = (seen[seen[:, 2] > -each, :2] for each in (_CREST_M, _SHOULDER_M))
    if len(crest) < LEAST_POINTS:
        return False
    return bool((np.ptp(shoulder, axis=0) > _DOMED * np.ptp(crest, axis=0)).any())


def rolls(solid: Solid) -> bool:
    """Whether it is seen to be a ball or a lying rod, whose crest is a narrow strip."""
    if solid.surface is None or solid.hollow or solid.length < 2 * solid.width:
        return is_domed(solid)
    crest = solid.surface.seen[solid.surface.seen[:, 2] > -_CREST_M, 1]
    if len(crest) < LEAST_POINTS or solid.height < _ROD * solid.width:
        return is_domed(solid)
    return bool(np.ptp(np.percentile(crest, [5, 95])) < _ROD * solid.width)


def is_level(heights: HeightMap, spots: Array) -> NDArray[np.bool_]:
    """Which spots slope so little that a payload stays there."""
    probe = Solid(np.zeros(2), 0.0, 0.0, 2 * CELL_M, 2 * CELL_M)
    ring = Solid(np.zeros(2), 0.0, 0.0, 2 * _SPAN_M, 2 * _SPAN_M, round=True).outline(8)
    around = (spots[:, None] + np.vstack([np.zeros(2), ring])).reshape(-1, 2)
    z = heights.lowest_tcp([probe], around, np.zeros(len(around)), 0.0).reshape(len(spots), -1)
    return np.asarray(z[:, 0] - z.min(axis=1) < _SLOPE * _SPAN_M)


def over(heights: HeightMap, receiver: Solid, by_m: float) -> list[list[float]]:
    """The places (x, y) where something stands at least this much higher than its top."""
    level_m = receiver.top - float(heights.rig.table.z_at(receiver.xy)) + by_m
    higher = heights.centres[heights.above > level_m]
    return [list(each) for each in higher[receiver.outside_by(higher) < 0]]


def contents(heights: HeightMap, container: Solid) -> HeightMap:
    """Only what lies in a container. Its own inside is level around, and falls from the rim."""
    inside_m, above = -container.outside_by(heights.centres), np.zeros_like(heights.above)
    cells = np.nonzero((inside_m > _WALL_M) & np.isfinite(heights.above))
    rings, seen, level = (inside_m[cells] / CELL_M).astype(int), heights.above[cells], np.inf
    for ring in np.unique(rings):
        if (among := rings == ring).sum() >= _LEAST_CELLS:
            level = min(level, float(np.percentile(seen[among], 30)))
        seen[among & (seen < level + _CONTENTS_M)] = 0
    above[cells] = seen
    return replace(heights, above=above)


def without_holes(above: NDArray[np.float32]) -> NDArray[np.float32]:
    """Through a hole in the depth of a raised surface, a map still has what was under it."""
    return np.asarray(ndimage.grey_closing(np.nan_to_num(above), size=_HOLE_CELLS))


def bearing(heights: HeightMap, known: Sequence[Solid]) -> HeightMap:
    """What can bear a load. Once something has rolled from its place, only known flat tops can."""
    above, cells = without_holes(heights.above), heights.centres
    flat, rounded = np.zeros((2, *above.shape), bool)
    for each in (e for e in known if not e.hollow):
        outside, over = each.outside_by(cells), above - each.top + heights.rig.table.z_at(each.xy)
        if not rolls(each):
            flat |= (outside < CELL_M) & (np.abs(over) < _SWOLLEN_M)
        elif (over[outside < 0] > -_CONTENTS_M).sum() < _STILL_THERE * (outside < 0).sum():
            rounded[:] = True
        else:
            above[outside < 0] = 0
            rounded |= outside < _FRINGE_M
    above[rounded & ~flat] = 0
    return replace(heights, above=above)


def floor_z(heights: HeightMap, container: Solid) -> float:
    """The base-frame height of the lowest part of its inside; its bottom, if none is seen."""
    inside = (container.outside_by(heights.centres) < -2 * _WALL_M) & np.isfinite(heights.above)
    seen = without_holes(heights.above)[inside]
    if len(seen) < _LEAST_CELLS:
        return container.bottom
    return float(heights.rig.table.z_at(container.xy) + np.percentile(seen, _FLOOR_PERCENTILE))


def inner_ball(solid: Solid) -> list[Solid]:
    """The largest ball within a solid, as discs about the origin. Its bottom is at 0.

    They are narrower by what the height map adds to the things around a gap.
    """
    radius_m = min(solid.width, solid.height) / 2
    sides = np.maximum(2 * radius_m * np.sin(_LATITUDES_RAD) - _SWOLLEN_M, 0.0)
    bottoms = radius_m * (1 - np.cos(_LATITUDES_RAD))
    return [
        Solid(np.zeros(2), bottom, radius_m, side, side, round=True)
        for bottom, side in zip(bottoms, sides, strict=True)
    ]


def deepest_z(heights: HeightMap, container: Solid, load: Solid) -> float:
    """The lowest that a load can slide or roll to: the floor, unless no gap is wide enough."""
    spots, _ = _grid(container.xy, _GAP_STEPS * container.length, container.yaw, 0.0)
    spots = spots[container.outside_by(spots) < -min(load.width, load.height) / 2]
    ends = with_lowest_floor(heights, container).lowest_tcp(
        inner_ball(load), spots, np.zeros(len(spots)), 0.0
    )
    return max(float(ends.min()) - CELL_M if len(ends) else -np.inf, floor_z(heights, container))


def with_lowest_floor(heights: HeightMap, container: Solid) -> HeightMap:
    """With whatever no camera sees of a container's inside at its very bottom."""
    if heights.guessed is None:
        return heights
    floor = np.float32(container.bottom - heights.rig.table.z_at(container.xy))
    return replace(heights, above=np.where(heights.guessed, floor, heights.above))
