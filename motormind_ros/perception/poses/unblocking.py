"""Searches for the fewest lifts, and if need be a push, after which the jaws can take an object.

It works on bounding solids alone, so it is quick and only advises: each step is planned and
checked in full when its turn comes. Objects are named by their index, and the target's is 0.
"""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.jaws import LEAST_PLAY_M
from motormind_ros.perception.localization.solid import Located, Solid, heading
from motormind_ros.perception.poses.footprints import footprint, gap_m, moved, swept, travel_m
from motormind_ros.perception.poses.neighbours import lies_on
from motormind_ros.perception.poses.strokes import (
    MOST_SKEW_RAD,
    Stroke,
    approaches,
    skew_rad,
    would_topple,
)
from motormind_ros.perception.scene.robot_geometry import (
    in_base,
    lowest_tcp_z,
    pointing_down,
    reachable,
    tool,
)

Order = tuple[int, ...]

NEIGHBOUR_M = 0.047  # what stands farther from the target is not moved for its sake
_PLAY_M = 0.014  # of the open jaws
_DEPTH_M, _BELOW_WIDEST_M, _WIDEST = 0.014, 0.006, 0.85  # of a grasp; that share of the width
_ROUND_YAWS, _SLIDES = 6, (0.0, -0.3, 0.3)
_ABOVE_M = 0.003
_MOST_CHECKED = 8  # pushes; each takes routes for the whole arm
_SWELL_M = 0.006  # two solids of objects that only touch may overlap by this much
_RUBBED_M = 0.012  # depth and its error bar swell two objects this far towards each other
_PUSHES_M = np.arange(0.03, 0.16, 0.012)
_OVERRUN_M = 0.02  # what is pushed may end this far from where it is meant to
_CENTRED = 0.6  # of a pusher's half width: what it meets further off centre would spin
_CRAMPED_M = 0.015  # what is this near may be why the grasp planner has refused an object
_SURER_M = 0.004  # more margin around where a push is only predicted to leave things
_SQUARE_RAD = 1.5 * MOST_SKEW_RAD  # what is shoved further off square would turn aside
# In lifts. An object that cannot be lifted yet needs a push at least.
_STUCK_COST, _SHOVED_COST, _PUSH_COST_PER_M, _FAULT_PER_M = 5.0, 0.3, 3.0, 20.0
_PACKED_COST = 0.6  # each neighbour that cannot be lifted, since it may block the next push
_CLEAR_M, _SHORT_COST_PER_M = 0.035, 15.0  # what ends nearer to the rest still cramps a grasp
_ROLLS_COST = 1.5  # a round thing rolls or veers


@dataclass(frozen=True, eq=False)
class Remedy:
    """Objects to lift away in this order, and then perhaps one to push."""

    lifts: Order
    pushed: int | None = None
    strokes: tuple[Stroke, ...] = ()  # ways to make that push, best first
    cost: float = 0.0


def grasp_parts(solid: Solid, rig: Rig) -> list[list[Solid]]:
    """For each plain grasp from above, the fingers and the palm in the base frame."""
    gripper, points, grasps = rig.gripper, solid.points()[0], []
    turns = np.arange(_ROUND_YAWS) / _ROUND_YAWS if solid.round else (0.0, 0.5)
    for yaw in solid.yaw + math.pi * np.array(turns):
        along, across = heading(yaw), heading(yaw + math.pi / 2)
        span_m, long_m = 2 * solid.radius_towards(across), 2 * solid.radius_towards(along)
        if span_m > gripper.max_opening_m - LEAST_PLAY_M:
            continue
        wide = np.abs((points[:, :2] - solid.xy) @ across) > _WIDEST * span_m / 2
        widest_z = np.percentile(points[wide, 2], 95) if wide.any() else solid.centre[2]
        z = min(solid.top - _DEPTH_M, widest_z - _BELOW_WIDEST_M)
        parts = tool(rig, min(span_m + _PLAY_M, gripper.max_opening_m))[:3]
        # Closing on it, they must miss what is flush with it, however poorly the two are parted.
        parts += [replace(e, length=e.length + 2 * _SWELL_M) for e in tool(rig, span_m)[:2]]
        for slide in _SLIDES[: 1 if solid.round else None]:
            if reachable(rig, xy := solid.xy + slide * long_m * along):
                tcp = pointing_down(xy, max(z, lowest_tcp_z(rig, xy)), yaw)
                grasps.append([in_base(each, tcp) for each in parts])
    return grasps


@dataclass(frozen=True, eq=False)
class Crowd:
    """The target and what stands around it. The tool keeps `margin_m` from all of them."""

    objects: Sequence[Located]
    moved_anyway: Collection[int]
    subjects: Collection[int]  # of the task; no bystander is pushed into one
    rig: Rig
    yaw: float  # the tool's, now
    margin_m: float
    refused: Collection[int] = ()  # these have less room than their solids show
    _left: dict[Order, float] = field(default_factory=dict, init=False)

    @cached_property
    def _solids(self) -> list[Solid]:
        return [each.solid for each in self.objects]

    @cached_property
    def _shapes(self) -> Array:
        return np.array([footprint(each) for each in self._solids])

    @cached_property
    def _tops(self) -> Array:
        return np.array([each.top for each in self._solids])

    @cached_property
    def near(self) -> list[int]:
        """The target, and then its neighbours by their distance."""
        gaps = gap_m(self._shapes[0], self._shapes)
        return [0, *(int(each) for each in gaps.argsort() if each and gaps[each] < NEIGHBOUR_M)]

    @cached_property
    def _movable(self) -> list[int]:
        return sorted({*self.near, *self.moved_anyway})

    @cached_property
    def _loads(self) -> NDArray[np.bool_]:
        """Whether the object of the column lies on that of the row."""
        return np.array([[lies_on(e, under) for e in self._solids] for under in self._solids])

    @cached_property
    def _grasps(self) -> dict[int, tuple[Array, NDArray[np.bool_]]]:
        """Each one's parts' footprints (G, P, K), and which objects (G, P, N) reach up to them."""
        found = {}
        for index in self._movable:
            if grasps := grasp_parts(self._solids[index], self.rig):
                bottoms = np.array([[part.bottom for part in each] for each in grasps])
                high = bottoms[..., None] < self._tops + _ABOVE_M
                high[..., index] = False
                found[index] = np.array([list(map(footprint, each)) for each in grasps]), high
        return found

    def blockers(self) -> list[int]:
        """All that are in the way of some grasp of the target; none if one grasp is free."""
        each = self._blocked(np.zeros((len(self.objects), 2)), self.margin_m, ()).get(0, [])
        return sorted(set().union(*each)) if all(each) else []

    def remedy(self, is_clear: Callable[[Remedy], Remedy | None]) -> Remedy | None:
        """Lifts if they will do, or else a push, which may only begin the work.

        `is_clear` gives a push with only those strokes that the arm can make, if it has any.
        Without one, a lift still thins the crowd. None if nothing in it can be moved.
        """
        orders, _ = self._lifts(np.zeros((len(self.objects), 2)), self.margin_m, ())
        if 0 in orders:
            return Remedy(orders[0][:-1])
        # What lies on it hides it, so the target itself may seem to be in that one's way.
        lids = tuple(each for each in self._grasps if self._loads[0, each])
        if first := lids or self._due():
            return Remedy(first)
        pushed = dict.fromkeys([0, *self.blockers(), *(e for e in self.near if e not in orders)])
        pushes = (e for index in pushed for e in self._pushes(index, orders))
        ranked = sorted(pushes, key=lambda each: each.cost)[:_MOST_CHECKED]
        loose = [Remedy((each,)) for each in self.near if orders.get(each) == (each,)]
        return next(chain(filter(None, map(is_clear, ranked)), loose), None)

    def _due(self) -> Order:
        """What can be lifted off the crowd's edge. A lift is exact, and gives a push more room.

        Trying one costs little, so the tool keeps no margin here.
        """
        orders, _ = self._lifts(np.zeros((len(self.objects), 2)), 0.0, ())
        free = [e for e in self._movable if e and orders.get(e) == (e,) and e not in self.refused]
        stuck = self._shapes[[e for e in self._movable if e not in free]]
        loose = (e for e in free if e in self.near or e in self.subjects)
        return tuple(e for e in loose if gap_m(self._shapes[e], stuck).min() < _RUBBED_M)

    def direct(self, lifts: Order) -> list[int]:
        """Those of these lifts that count on no other before them."""
        orders, _ = self._lifts(np.zeros((len(self.objects), 2)), 0.0, ())
        return [each for each in lifts if orders.get(each) == (each,)]

    def pushes_of(self, index: int) -> list[Remedy]:
        """Those that help and need nothing lifted first, best first."""
        return sorted(self._pushes(index, {}), key=lambda each: each.cost)

    def _blocked(
        self, shifts: Array, margin_m: float, gone: Collection[int]
    ) -> dict[int, list[set[int]]]:
        """For each grasp of each object, what is in its way once all have shifted so (N, 2)."""
        shapes, blocked = moved(self._shapes, shifts), {}
        for index, (parts, high) in self._grasps.items():
            near = gap_m(moved(parts, shifts[index])[:, :, None], shapes) < margin_m
            rows = (near & high).any(axis=1) | self._loads[index]
            if index in self.refused:
                rows |= gap_m(shapes[index], shapes) < _CRAMPED_M
                rows[:, index] = False
            blocked[index] = [set(np.flatnonzero(row).tolist()).difference(gone) for row in rows]
        return blocked

    def _lifts(
        self, shifts: Array, margin_m: float, gone: Collection[int]
    ) -> tuple[dict[int, Order], float]:
        """For each liftable object the lifts up to its own, and the cost of freeing the target."""
        blocked, orders = self._blocked(shifts, margin_m, gone), dict[int, Order]()
        for _ in blocked:
            before = dict(orders)
            for index, grasps in blocked.items():
                ways = [_joined(e, orders) for e in grasps if 0 not in e and e <= orders.keys()]
                if ways := [each for each in ways if index not in each]:
                    orders[index] = (*min(ways, key=self._effort), index)
            if orders == before:
                break
        left = (
            len(_joined(each & orders.keys(), orders)) + _STUCK_COST * len(each - orders.keys())
            for each in blocked.get(0, [])
        )
        packed = 0 if 0 in orders else len(set(self.near).difference(orders, gone))
        return orders, min(left, default=math.inf) + _PACKED_COST * packed

    def _effort(self, order: Order) -> tuple[int, float]:
        """Of as many lifts, those of low things are the safer."""
        return len(order), sum(self._solids[each].height for each in order)

    def _pushes(self, index: int, orders: dict[int, Order]) -> Iterator[Remedy]:
        """One object's best push each way that, after some of these lifts, loosens the crowd."""
        solid = self._solids[index]
        count = (8 if solid.round else 4) * self._slides(index)
        for turn in range(count):
            pushes = self._along(index, heading(solid.yaw + turn * math.tau / count), orders)
            yield from sorted(pushes, key=lambda each: each.cost)[:1]

    def _along(self, index: int, along: Array, orders: dict[int, Order]) -> Iterator[Remedy]:
        rig, ways = self.rig, approaches(self.objects[index], along, self.rig, self.yaw)
        solid = self._solids[index]
        z = max(ways.z, min(ways.highest_z, solid.centre[2]))  # for the palm to clear the rest
        starts = (pointing_down(xy, z, e) for xy, e in zip(ways.starts, ways.yaws, strict=True))
        parts = [[in_base(part, each) for part in tool(rig, 0.0)] for each in starts]
        shapes = np.array([list(map(footprint, each)) for each in parts])
        high = np.array([part.bottom for part in parts[0]])[:, None] < self._tops + _ABOVE_M
        for push_m in _PUSHES_M:
            shift, (travels, struck) = push_m * along, self._shoved(index, along, push_m)
            paths = swept(shapes, (ways.touches + shift - ways.starts)[:, None])[:, :, None]
            gaps = np.where(high & (travels == 0), gap_m(paths, self._shapes), np.inf).min(axis=1)
            needs = [struck.union(np.flatnonzero(each < self.margin_m).tolist()) for each in gaps]
            able = [
                i
                for i in np.flatnonzero(ways.within_reach(rig, shift))
                if needs[i] <= orders.keys()
            ]
            lifts = min((_joined(needs[i], orders) for i in able), key=self._effort, default=None)
            if lifts is None or any(travels[each] for each in lifts):
                return
            _, then = self._lifts(travels[:, None] * along, self.margin_m + _SURER_M, lifts)
            if then >= self._left_by(lifts):
                continue
            costs = ways.costs - np.delete(gaps, lifts, axis=1).min(
                axis=1, initial=2 * self.margin_m
            )
            best = sorted((int(i) for i in able if needs[i] <= set(lifts)), key=costs.__getitem__)
            row, rubbed = self._touched(travels, along, lifts)
            strokes = [Stroke(*ways.poses(i, shift, z, rig), row, rubbed=rubbed) for i in best]
            cost = len(lifts) + then + _SHOVED_COST * len(row + rubbed) + _PUSH_COST_PER_M * push_m
            cost += _ROLLS_COST * solid.round + _FAULT_PER_M * costs[best[0]]
            short_m = max(_CLEAR_M - self._parted_m(travels, along, lifts), 0.0)
            yield Remedy(lifts, index, tuple(strokes), cost + _SHORT_COST_PER_M * short_m)
            if not (then or short_m):
                return

    def _parted_m(self, travels: Array, along: Array, gone: Order) -> float:
        """The gap between the pushed row, where it ends, and the neighbours that stay."""
        row, stay = travels > 0, [e for e in self.near if not travels[e] and e not in gone]
        ends = moved(self._shapes[row], travels[row, None] * along)
        return float(gap_m(ends[:, None], self._shapes[stay]).min(initial=np.inf))

    def _left_by(self, lifts: Order) -> float:
        """The cost that these lifts alone leave, which a push after them has to lessen."""
        if lifts not in self._left:
            unmoved = np.zeros((len(self.objects), 2))
            self._left[lifts] = self._lifts(unmoved, self.margin_m + _SURER_M, lifts)[1]
        return self._left[lifts]

    def _touched(self, travels: Array, along: Array, gone: Order) -> list[tuple[Located, ...]]:
        """The row that is pushed, and what it slides along."""
        row = travels > 0
        lanes = swept(self._shapes[row], travels[row, None] * along)
        rubbed = ~row & (gap_m(lanes[:, None], self._shapes) < _RUBBED_M).any(axis=0)
        rubbed[list(gone)] = False
        return [tuple(compress(self.objects, each)) for each in (row, rubbed)]

    def _slides(self, index: int) -> bool:
        """Whether it is a neighbour that stands on the table by itself, and stays upright."""
        solid = self._solids[index]
        alone = not (self._loads[index].any() or self._loads[:, index].any())
        return index in self._movable and alone and not would_topple(solid, self.rig)

    def _shoved(self, index: int, along: Array, push_m: float) -> tuple[Array, set[int]]:
        """How far each object goes along a unit vector, and what the row would strike."""
        travels, struck, pushing = np.zeros(len(self.objects)), set[int](), [index]
        travels[index] = push_m
        while pushing:
            own = self._solids[first := pushing.pop()]
            # Narrower, so that what it only rubs along is not in its way.
            core = footprint(replace(own, length=own.length - _SWELL_M, width=own.width - _SWELL_M))
            lane = swept(self._shapes[first], travels[first] * along)
            apart = gap_m(self._shapes[first], self._shapes) > _OVERRUN_M
            apart[self.near] = False
            struck.update(np.flatnonzero(apart & (gap_m(lane, self._shapes) < _OVERRUN_M)).tolist())
            for other, solid in enumerate(self._solids):
                if travels[other] or (solid.xy - own.xy) @ along < 0:
                    continue
                free_m = travel_m(core, self._shapes[other], along, -_SWELL_M / 2) - _SWELL_M
                if free_m >= travels[first]:
                    continue
                aside = np.array([-along[1], along[0]])
                centred = abs((solid.xy - own.xy) @ aside) < _CENTRED * own.radius_towards(aside)
                flat = not (own.round or solid.round) and abs(skew_rad(solid, along)) < _SQUARE_RAD
                low = solid.top < own.bottom + self.rig.gripper.palm_behind_tcp_m
                free = self._slides(other) and (
                    first in self.subjects or other not in self.subjects
                )
                if flat and centred and low and free and free_m < _SWELL_M:
                    travels[other] = travels[first] - max(free_m, 0.0)
                    pushing.append(other)
                else:
                    struck.add(other)
        return travels, struck.difference(np.flatnonzero(travels).tolist())


def _joined(wanted: Collection[int], orders: dict[int, Order]) -> Order:
    """The lifts that take all of these away."""
    return tuple(dict.fromkeys(index for each in sorted(wanted) for index in orders[each]))
