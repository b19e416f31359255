"""Brings a payload down on each of many spots, and ranks them by how low and how stably it lands.

A floor that no camera sees counts as the container's bottom, and a payload that would tip counts
as falling until it is supported, so that the fall is never understated.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.grasping.jaws import is_flat_dish
from motormind_ros.perception.localization.solid import Located, Solid, turning
from motormind_ros.perception.poses import spots as where
from motormind_ros.perception.poses.release import Placement, drop_m
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    fingers,
    lowest_tcp_z,
    out_of_reach,
    reachable,
    tilted,
    tool,
)

_TIGHT_M, _WARY_M, _USUAL_M, _ROOMY_M = 0.004, 0.012, 0.016, 0.05  # margins around the payload
TOOL_MARGIN_M, TOOL_ABOVE_M = 0.008, 0.003
NOISE_M = 0.008  # of a height
LEVEL_M = 0.006  # between the supports of a payload that stays on a pile
_FEET, _PROBE_M = 0.8, 0.002  # of its sides: over the crest of a rod, or an edge, one finds no hold
_TAKEN_M = 0.012  # what rises this far over a receiver's top is something else
_HEAP_M = 0.03  # what rises this far over a container's rim is no support for what goes in
_TIPS = 0.25  # of a cube's width: with one side lower by more, it may go over
_EDGE_M = 0.01  # how far depth and calibration may put an edge beyond where it is
# Costs are in metres of landing height.
TURN_COST = 0.006  # a radian
_NARROW_COST, _CROWDED_COST, _PILE_COST = 0.003, 0.012, 0.02
_GRAZE_COST, _TALL_M = 0.03, 0.04
_NEAR_COST = 1.0  # a metre by which it goes down beside something
_TIP_COST = 0.3  # a metre that it tips or slides down


@dataclass(frozen=True, eq=False)
class Options:
    """N places for the payload's centre in the base frame, each with a turn of the tool."""

    spots: Array
    turns: Array
    costs: Array

    @classmethod
    def of(cls, turns: Sequence[float], at: Callable[[float], tuple[Array, Array]]) -> Options:
        each = [at(turn) for turn in turns]
        turned = np.repeat(turns, [len(spots) for spots, _ in each])
        costs = np.concatenate([costs for _, costs in each]) + TURN_COST * np.abs(turned)
        return cls(np.vstack([spots for spots, _ in each]), turned, costs)


@dataclass(frozen=True, eq=False)
class Landing:
    """Brings a payload straight down on a height map. Heights are the TCP's, in the base frame."""

    load: Load
    heights: HeightMap
    yaw: float  # the tool's, now
    gap_m: float  # of the jaws, on the way down
    openings_m: Sequence[float]
    settings: PerceptionSettings
    others: Sequence[Solid] = ()  # the objects that are known

    @cached_property
    def bearing(self) -> HeightMap:
        """The heights without what is rounded, since that rolls from under a load."""
        return where.bearing(self.heights, self.others)

    def level(
        self, options: Options, floor_z: float | None, anywhere: bool, taken: str
    ) -> Iterator[Placement]:
        """Onto a free part of the table, or of a surface at `floor_z`. `taken` is the refusal."""
        options, xy, yaws = self._reachable(options)
        heights, parts = self.heights, [self.load.solid]
        floor = heights.rig.table.z_at(xy) if floor_z is None else floor_z
        highest = floor + self.load.hang + NOISE_M
        landing = heights.lowest_tcp(parts, xy, yaws, _TIGHT_M)
        usual = heights.lowest_tcp(parts, xy, yaws, _USUAL_M) < highest
        free = usual if usual.any() or anywhere else landing < highest
        if not free.any():
            raise NoAnchor(taken)
        costs = np.where(free, options.costs, np.inf)
        if anywhere:  # leave room to take it, or its neighbours, up again
            costs += _CROWDED_COST * (heights.lowest_tcp(parts, xy, yaws, _ROOMY_M) > highest)
        return self._ranked(xy, yaws, costs, landing, landing, 0.0)

    def onto(self, options: Options, onto: Located, relation: Relation) -> Iterator[Placement]:
        """Into a container, or onto a top."""
        options, xy, yaws = self._reachable(options)
        heights, load, solid, costs = self.heights, self.load, onto.solid, options.costs
        rest = landing = heights.lowest_tcp([load.solid], xy, yaws, _TIGHT_M)
        top, table_z = solid.top + load.hang, float(heights.rig.table.z_at(solid.xy))
        high = solid.top > table_z + self.settings.max_fall_m
        if high and where.is_domed(solid):
            raise NoAnchor("the receiver's top is rounded, so the load would fall off it")
        if solid.hollow is False:  # its own fit knows the top better than one cell does
            rest = landing = np.where(np.abs(landing - top) < NOISE_M, top, landing)
        else:  # calibration may put what the payload passes on its way down that much nearer
            near = heights.lowest_tcp([load.solid], xy, yaws, _WARY_M)
            costs = costs + _NEAR_COST * (near - landing)
        if solid.hollow is False or relation is Relation.CENTRED_ON:
            costs = np.where(landing > top + _TAKEN_M, np.inf, costs)
            if np.isinf(costs).all():
                raise NoAnchor("something else already stands there")
            if high and solid.hollow is False and solid.width >= where.SMALL_TOP_M:
                costs = np.where(where.is_level(heights, options.spots), costs, np.inf)
                if np.isinf(costs).all():
                    raise NoAnchor("the receiver has no level spot, so the load would slide off")
        elif solid.hollow and onto.measured:
            if (covered := landing > top + _HEAP_M).all():
                raise InTheWay(
                    "the receiver is covered or full", where.over(heights, solid, _HEAP_M)
                )
            costs = np.where(covered, np.inf, costs)
        if onto.measured:  # however it was measured, what depth shows must bear the payload
            rest = self._tipped(xy, yaws, landing, solid)
            if solid.hollow or (solid.hollow is None and relation is Relation.IN):
                # Unless it sits level on the contents, it may slide or roll to the very bottom.
                pile = where.contents(heights, solid).lowest_tcp([load.solid], xy, yaws, 0.0)
                piled = pile > heights.rig.table.z_at(xy) + load.hang + NOISE_M
                floor = np.full(len(xy), where.floor_z(heights, solid) + load.hang)
                if piled.any():  # off a pile it topples too, but may find no gap to fall into
                    lying = where.deepest_z(heights, solid, load.solid) - _topple_m(load.solid)
                    floor[piled] = lying + load.hang
                stays = piled & (rest > landing - NOISE_M)
                stays &= stays.any() and self._sits(xy, yaws, landing)
                rest = np.where(stays, rest, np.minimum(rest, floor))
                costs = costs + _PILE_COST * piled
            costs = costs + _TIP_COST * (landing - rest)
            below_rim = (rest < top - NOISE_M) & np.isfinite(costs)
            into, own = solid.hollow and relation is Relation.IN, load.solid
            if into and below_rim.any():
                costs = np.where(below_rim, costs, np.inf)
            elif into and own.length > solid.length and not is_flat_dish(solid):
                sizes = f"it is {mm(own.length)} long, and the receiver {mm(solid.length)}"
                raise NoAnchor(f"{sizes}, so it would lie on the rim")
        return self._ranked(
            xy, yaws, costs, landing, rest, 0 if onto.measured else onto.error_m / 2
        )

    def _tipped(self, xy: Array, yaws: Array, landing: Array, receiver: Solid) -> Array:
        """The lowest at which the payload may come to rest, if it tips from where it lands."""
        own, heights = self.load.solid, self.heights
        if receiver.hollow:
            heights = where.with_lowest_floor(heights, receiver)
        sides = np.array([heights.lowest_tcp([e], xy, yaws, 0.0) for e in _halves(own)])
        rest = np.minimum(landing, sides.min(axis=0))
        if receiver.hollow and own.length < receiver.width - NOISE_M:  # it would slip off the rim
            middle = replace(own, length=own.length / 2, width=own.width / 2)
            rest = np.minimum(rest, heights.lowest_tcp([middle], xy, yaws, 0.0))
        if receiver.hollow is False:
            rest = np.where(rest > landing - _TAKEN_M, landing, rest)
        # A tall thing goes on to topple, from a slope that is the gentler the taller it is.
        steady_m = max(_TIPS * own.width * min(own.width / own.height, 1), NOISE_M / 2)
        topples = (np.ptp(sides, axis=0) > steady_m) | (landing - rest > own.width / 2)
        return np.asarray(rest - topples * _topple_m(own))

    def _sits(self, xy: Array, yaws: Array, landing: Array) -> NDArray[np.bool_]:
        """Whether it cannot roll, and lands with all of its corners on something."""
        own = self.load.solid
        probes = (Solid(each, own.bottom, own.top, _PROBE_M, _PROBE_M) for each in feet(own))
        under = np.min([self.bearing.lowest_tcp([e], xy, yaws, 0.0) for e in probes], axis=0)
        return np.asarray((under > landing - LEVEL_M) & (not where.rolls(own)))

    def _reachable(self, options: Options) -> tuple[Options, Array, Array]:
        """Those that the TCP may go to, with its positions and yaws."""
        yaws, (x, y) = self.yaw + options.turns, self.load.solid.xy
        cos, sin = np.cos(yaws), np.sin(yaws)
        xy = options.spots - np.column_stack([cos * x - sin * y, sin * x + cos * y])
        if not (kept := reachable(self.heights.rig, xy)).any():
            raise NoAnchor(out_of_reach(self.heights.rig, options.spots[options.costs.argmin()]))
        options = Options(options.spots[kept], options.turns[kept], options.costs[kept])
        return options, xy[kept], yaws[kept]

    def _ranked(
        self, xy: Array, yaws: Array, costs: Array, landing: Array, rest: Array, doubt_m: float
    ) -> Iterator[Placement]:
        """`landing` is where the payload first touches, and `rest` the lowest that it may end."""
        rig, tilt, most_m = self.heights.rig, self.load.tilt, self.settings.max_fall_m
        drop = drop_m(rig, self.settings) + doubt_m
        closed = fingers(rig, self.gap_m, tilt)  # they may stand out beside the payload
        parts = ([*closed, *tool(rig, each, tilt)] for each in self.openings_m)
        lowest = np.array([self.heights.lowest_tcp(e, xy, yaws, TOOL_MARGIN_M) for e in parts])
        lowest = np.maximum(lowest + TOOL_ABOVE_M, landing + drop)
        narrow = lowest[1] + _NARROW_COST < lowest[0]
        z = np.where(narrow, lowest[1], lowest[0])
        costs = costs + z - rig.table.z_at(xy) + _NARROW_COST * narrow
        # On its way down, the check keeps the tool further from what is tall.
        passes = self.heights.lowest_tcp(tool(rig, self.openings_m[1], tilt), xy, yaws, _USUAL_M)
        costs += _GRAZE_COST * (passes > z + _TALL_M)
        fall = z - rest + NOISE_M / 2 * (z - rest > drop + 1e-6)  # a map errs high
        gentle = np.isfinite(costs) & (fall <= max(most_m, drop + 1e-6))
        if not gentle.any():
            raise NoAnchor(
                "the gripper cannot go lower there: the load would fall "
                f"{mm(fall[np.isfinite(costs)].min())}, and the limit is {mm(most_m)} "
                "(perception.max_fall_m)"
            )
        for i in np.flatnonzero(gentle)[np.argsort(costs[gentle], kind="stable")]:
            height = max(float(z[i]), lowest_tcp_z(rig, xy[i]))
            pose, opening_m = tilted(xy[i], height, yaws[i], tilt), self.openings_m[int(narrow[i])]
            yield Placement(pose, opening_m, height - rest[i], height_error_m=2 * doubt_m)


def _topple_m(solid: Solid) -> float:
    """How far its centre comes down as it falls on its side."""
    return max(solid.height - solid.width, 0) / 2


def feet(solid: Solid) -> Array:
    """Four points (4, 2) near its edge. It sits firmly where all are supported."""
    inner = replace(solid, length=_FEET * solid.length, width=_FEET * solid.width)
    return inner.outline(8)[1::2]


def _halves(solid: Solid) -> list[Solid]:
    """The footprint to each side of its centre. It tips until all four are supported.

    A support right under the centre may be only the smear of an edge, and is left out.
    """
    halves = np.array([solid.length, solid.width]) / 2
    sizes = halves - np.minimum(_EDGE_M, halves / 2)
    along, across = turning(solid.yaw) * (halves - sizes / 2)[:, None]
    narrow = 0.87 if solid.round else 1.0  # a disc is this wide halfway to its edge
    short = replace(solid, length=sizes[0], width=solid.width * narrow, round=False)
    thin = replace(solid, length=solid.length * narrow, width=sizes[1], round=False)
    return [
        e.at(solid.xy + side * way)
        for e, way in ((short, along), (thin, across))
        for side in (-1, 1)
    ]
