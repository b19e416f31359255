"""Bin packing: where the payload goes in a container that is short of room for what is to follow.

A beam search sets all the loads, in their order, on a grid of the container's heights. Each goes
into a corner of the free floor or on a flat top, with room for the gripper. It only proposes:
`Landing` checks the payload's spot in full, and the next load has a new search.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.solid import Solid, turning, wrapped
from motormind_ros.perception.poses.landing import (
    LEVEL_M,
    NOISE_M,
    TOOL_ABOVE_M,
    TOOL_MARGIN_M,
    Landing,
    Options,
    feet,
)
from motormind_ros.perception.poses.release import drop_m
from motormind_ros.perception.poses.spots import floor_z, inner_ball, rolls
from motormind_ros.perception.scene.occupancy import CELL_M, HeightMap
from motormind_ros.perception.scene.robot_geometry import tool

Grid = NDArray[np.float32]  # heights over the container's floor, along its own axes
Kernel = NDArray[np.uint8]
Move = tuple[int, int, int]  # the row and the column of a load's centre, and quarter turns

_GAPS_M = 0.012, 0.008  # around a load; the narrower is for when that lets more fit
_SMEAR_M = 0.003  # the height map will show a load this much larger on each side
_BORDER_M = 0.04  # of the grid, around the container
_UNDER_RIM_M = 0.01  # a load that ends any higher is not in the container
_GRIPPED, _DEEPEST_M = 0.4, 0.029  # a later load's grasp: a share of its height; below its top
_LOW_M = 0.035  # what lands higher has to sit firmly
_BEAM, _MOST_LOADS, _PROPOSED = 40, 10, 4
_ALIKE_M = 0.012  # of two heights
_PILE_FALL_M = 0.025  # from higher up, a load may bounce off what it is set on
_SMALL_CELLS = 42  # a load goes to the middle of so few places
_OBLONG = 0.92  # of its bounds, which a disc does not fill
_LOOSE_SHARE = 0.6  # of a floor: loads that keep clear of the walls leave the rest in strips
_RANK_COST = 1.0  # outweighs all of a landing's own costs


def is_tight(heights: HeightMap, container: Solid, held: Solid, later: Sequence[Solid]) -> bool:
    """Whether loads are to follow, and all may not fit side by side on the free floor."""
    if not later:
        return False
    floor_m = floor_z(heights, container) - float(heights.rig.table.z_at(container.xy))
    bare = (container.outside_by(heights.centres) < 0) & (heights.above < floor_m + 2 * NOISE_M)
    side = math.ceil((min(e.width for e in (held, *later)) + _GAPS_M[0]) / CELL_M)  # of any use
    free = cv2.morphologyEx(bare.view(np.uint8), cv2.MORPH_OPEN, np.ones((side, side))).sum()
    around_m, free = 2 * _GAPS_M[0], free * CELL_M**2
    needed = sum((e.length + around_m) * (e.width + around_m) for e in (held, *later))
    stacks = len(later) == 1 and not rolls(held)  # if the last load finds no floor
    return bool(needed > free * (1 if stacks else _LOOSE_SHARE))


def packed(landing: Landing, container: Solid, later: Sequence[Solid]) -> Options:
    """The payload's spots after which most of the later loads fit, best first."""
    held = landing.load.solid
    loads = [(held, landing.gap_m), *((_gripped(e), e.width) for e in later[:_MOST_LOADS])]
    box, ends = _Bin.of(landing, container), list[_State]()
    for gap_m in _GAPS_M:
        ends += box.filled(loads, gap_m)
        if ends and not ends[0].left_out:
            break
    ends.sort(key=lambda each: each.left_out)
    if not (moves := list(dict.fromkeys(each.moves[0] for each in ends))[:_PROPOSED]):
        raise NoAnchor("the receiver is full")
    rows = [
        (box.cells[row, column], wrapped(container.yaw + turn * math.pi / 2 - landing.yaw), rank)
        for rank, (row, column, quarter) in enumerate(moves)
        for turn in (quarter, quarter + 2)
    ]
    spots, turns, ranks = map(np.array, zip(*rows, strict=True))
    return Options(spots, turns, _RANK_COST * ranks + CELL_M * np.abs(turns))


def _gripped(solid: Solid) -> Solid:
    """In the tool's level frame, as a plain grasp across it would hold it."""
    hang_m = max(_GRIPPED * solid.height, solid.height - _DEEPEST_M)
    if not solid.round and solid.length < 2 * solid.width:  # neighbours in its mask pass for a dome
        solid = replace(solid, surface=None)
    return replace(solid, xy=np.zeros(2), yaw=0.0, bottom=-hang_m, top=solid.height - hang_m)


@dataclass(frozen=True, eq=False)
class _State:
    heights: Grid
    bearing: Grid  # the same, but 0 over what is rounded
    moves: tuple[Move, ...] = ()
    left_out: int = 0


@dataclass(frozen=True, eq=False)
class _Shape:
    """A held load at one heading, as kernels about its centre."""

    solid: Solid
    ball: list[tuple[Kernel, float]]  # like `tool`, for `inner_ball`; empty unless it rolls
    quarter: int
    smeared: Kernel  # as the map will show it, which misses the low flanks of what is rounded
    spaced: Kernel  # with the gap around it
    feet: Kernel
    tool: list[tuple[Kernel, float]]  # each part, and the height of its bottom over the load's


@dataclass(frozen=True, eq=False)
class _Bin:
    """A container with its present contents."""

    landing: Landing
    cells: Array  # (rows, columns, 2), in the base frame
    inside_m: Array  # each cell's distance from the outside
    start: _State
    depth_m: float

    @classmethod
    def of(cls, landing: Landing, container: Solid) -> _Bin:
        halves = (container.length / 2 + _BORDER_M, container.width / 2 + _BORDER_M)
        cells = container.xy + _offsets(*halves) @ turning(container.yaw)
        floor, spots = floor_z(landing.heights, container), cells.reshape(-1, 2)

        def sampled(heights: HeightMap) -> Grid:
            z = heights.z_at(spots) - floor
            return np.where(z > NOISE_M, z, 0).astype(np.float32).reshape(cells.shape[:2])

        start = _State(sampled(landing.heights), sampled(landing.bearing))
        return cls(landing, cells, -container.outside_by(cells), start, container.top - floor)

    def filled(self, loads: Sequence[tuple[Solid, float]], gap_m: float) -> list[_State]:
        """The best ways to set these in, each with the jaws' gap. None leaves out the first."""
        states = [self.start]
        for index, (solid, jaws_m) in enumerate(loads):
            shapes = [self._shape(solid, jaws_m, quarter, gap_m) for quarter in (0, 1)]
            after = list[_State]()
            for state in states:
                fits = [each for shape in shapes for each in self._set_in(state, shape)]
                after += fits or [replace(state, left_out=state.left_out + 1)] * (index > 0)
            widest_m = max((e.width for e, _ in loads[index + 1 :]), default=solid.width)
            disc = Solid(np.zeros(2), 0.0, 0.0, widest_m, widest_m, round=True)
            states = self._best(after, _kernel([disc], 0, gap_m))
        return states

    def _best(self, states: Sequence[_State], next_load: Kernel) -> list[_State]:
        """Those that leave most low places for a load of that footprint."""
        inside = self.inside_m > 0

        def rank(state: _State) -> tuple[int, float]:
            landings = cv2.dilate(state.heights, next_load)[inside]
            return state.left_out, -float(np.maximum(_LOW_M - landings, 0).sum())

        unlike = dict[bytes, _State]()  # many differ only in the gripper's heading, or by a cell
        for each in sorted(states, key=rank):
            coarse = (each.heights[::3, ::3] / _ALIKE_M).astype(np.int8)
            unlike.setdefault(coarse.tobytes(), each)
            if len(unlike) == _BEAM:
                break
        return list(unlike.values())

    def _shape(self, solid: Solid, jaws_m: float, quarter: int, gap_m: float) -> _Shape:
        landing, centred = self.landing, solid.at(np.zeros(2))
        opening_m = jaws_m + landing.openings_m[-1] - landing.gap_m
        left, right, palm, *_ = tool(landing.heights.rig, opening_m)
        parts = [
            (_kernel([e.at(e.xy - solid.xy) for e in each], quarter, TOOL_MARGIN_M), each[0].bottom)
            for each in ([left, right], [palm])
        ]
        points = [Solid(each, 0.0, 0.0, CELL_M / 2, CELL_M / 2) for each in feet(centred)]
        return _Shape(
            solid,
            [(_kernel([e], 0, 0.0), e.bottom) for e in inner_ball(solid) if rolls(solid)],
            quarter,
            _kernel([centred], quarter, _SMEAR_M - CELL_M / 2 - CELL_M * rolls(solid)),
            _kernel([centred], quarter, gap_m),
            _kernel(points, quarter, 0.0),
            [(kernel, bottom - solid.bottom) for kernel, bottom in parts],
        )

    def _set_in(self, state: _State, shape: _Shape) -> Iterator[_State]:
        """The state after each good move of one load."""
        settings, solid = self.landing.settings, shape.solid
        lands = cv2.dilate(state.heights, shape.spaced)
        lows = [cv2.dilate(state.heights, e) + TOOL_ABOVE_M - up_m for e, up_m in shape.tool]
        released = np.maximum.reduce([lands + drop_m(self.landing.heights.rig, settings), *lows])
        fits = lands < self.depth_m - _UNDER_RIM_M
        if shape.ball:
            ends = np.maximum.reduce(
                [cv2.dilate(state.heights, e) - up_m for e, up_m in shape.ball]
            )
            rests = max(ends[self.inside_m > solid.width / 2].min(initial=np.inf) - CELL_M, 0.0)
            fits &= (lands == 0) | (solid.length < 2 * solid.width)  # a rod would roll far
        else:
            fits &= cv2.erode(state.bearing, shape.feet) > lands - LEVEL_M
            rests = lands
        fits &= released - rests + NOISE_M / 2 < settings.max_fall_m
        fits &= (lands == 0) | (released - lands < _PILE_FALL_M)
        fits &= self.inside_m > solid.width / 2
        for row, column in _corners(fits):
            covered = np.zeros(fits.shape, np.uint8)
            covered[row, column] = 1
            under = cv2.dilate(covered, shape.smeared).view(bool)
            top = np.float32(lands[row, column] + solid.height)
            yield _State(
                np.where(under, top, state.heights),
                np.where(under, top * np.float32(not shape.ball), state.bearing),
                (*state.moves, (row, column, shape.quarter)),
                state.left_out,
            )


def _corners(fits: NDArray[np.bool_]) -> Iterator[tuple[int, int]]:
    """The corner cells of each connected region, or the middle of a small one."""
    count, regions = cv2.connectedComponents(fits.view(np.uint8))
    for label in range(1, count):
        cells = np.argwhere(regions == label)
        if len(cells) <= _SMALL_CELLS:
            chosen = {int(np.abs(cells - cells.mean(axis=0)).sum(axis=1).argmin())}
        else:
            diagonals = cells @ np.array([[1, 1, -1, -1], [1, -1, 1, -1]])
            chosen = set(diagonals.argmax(axis=0).tolist())
        yield from ((int(cells[each, 0]), int(cells[each, 1])) for each in sorted(chosen))


def _offsets(along_m: float, across_m: float) -> Array:
    """A grid (rows, columns, 2) of cells that reaches so far each way from its middle one."""
    counts = np.ceil(np.array([along_m, across_m]) / CELL_M).astype(int)
    return np.asarray((np.moveaxis(np.indices(2 * counts + 1), 0, -1) - counts) * CELL_M)


def _kernel(parts: Sequence[Solid], quarter: int, margin_m: float) -> Kernel:
    """The cells within a margin of parts of the tool's level frame, after quarter turns."""
    reach = np.abs(np.vstack([each.outline(8) for each in parts])).max(axis=0)
    offsets = _offsets(*(np.maximum(reach, parts[0].width / 2) + margin_m + CELL_M))
    near = np.any([each.outside_by(offsets) < margin_m + CELL_M / 2 for each in parts], axis=0)
    near = near[np.ix_(*(_spanned(near.any(axis=each)) for each in (1, 0)))]
    near |= near.mean() > _OBLONG  # a full kernel is far quicker than one with rounded corners
    return np.ascontiguousarray(np.rot90(near, quarter), np.uint8)


def _spanned(used: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Without the ends that are unused on both sides, so that the middle stays the middle."""
    away = np.abs(np.arange(len(used)) - len(used) // 2)
    return np.asarray(away <= away[used].max())
