"""Plans how to push an object to its goal, in straight legs that are square to its sides.

Only the first leg is given. The object is measured again after it, and the rest is planned anew.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import ndimage

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.formatting import position_words
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.plan import Relation
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.grasping.jaws import is_flat_dish
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.pointing.destination import Destination
from motormind_ros.perception.poses import footprints
from motormind_ros.perception.poses.beside import ANY_GAP, Gap
from motormind_ros.perception.poses.dragging import drags, is_dragged, pressing_z
from motormind_ros.perception.poses.push_routes import Route, goals_for, routes_to
from motormind_ros.perception.poses.release import first_clear
from motormind_ros.perception.poses.strokes import (
    MOST_SKEW_RAD,
    Stroke,
    approaches,
    skew_rad,
    would_topple,
)
from motormind_ros.perception.scene.occupancy import CELL_M, HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    out_of_reach,
    reachable,
    tool,
    yaw_of,
)

_OWN_M = 0.008  # the height map's cells this near to an object are that object
_GRAZE_M = 0.002  # footprints may overlap by this much on the way, which is within their error
_LEAST_MARGIN_M, _AMPLE_MARGIN_M = 0.004, 0.016  # around what is pushed
_TOOL_MARGIN_M = 0.004
_VEER, _ASKEW_VEER = 0.01, 0.3  # how far it may stray for each metre, pushed square or not
_STEP_M = 0.008
_STANDS_UP_M = 0.006  # over the pushed object's underside; anything lower is noise
_MAT_M = 0.012
_MOST_ROUTES = 400
_MOST_BLOCKED, _YAWS_TRIED, _ALIKE_M = 6, 2, 0.025  # of later legs; each try is a route for the arm
_TIGHT_COST = 0.5  # metres of cost for a metre of margin that is lacking


def plan_push(
    target: Located,
    receiver: Located | None,
    relation: Relation,
    heights: HeightMap,
    tcp: Pose,
    settings: PerceptionSettings,
    gap: Gap = ANY_GAP,
    *,
    destination: Destination | None = None,
    in_the_way: Callable[[Stroke], str] = lambda _: "",
) -> Stroke:
    """The first leg of the best route. Raises `NoAnchor`, or `InTheWay` of what is pushed."""
    rig, solid = heights.rig, target.solid
    goals = goals_for(solid, receiver, relation, gap, settings.beside_m, destination)
    drag_z = pressing_z(solid, heights) if is_dragged(solid, rig) else None
    if is_flat_dish(solid):  # so wide that its other goals lie a long way round the receiver
        goals = goals.best()
    if would_topple(solid, rig):
        raise NoAnchor("it is so tall that a push would topple it")
    if receiver and slides_onto(receiver, relation, rig):
        heights = heights.without(receiver.solid, _OWN_M)
    landmark = receiver.solid if receiver and relation.is_lateral else None
    others = heights.without(solid, _OWN_M)
    table = _Table(
        target, landmark, goals.least_gap_m, others, yaw_of(tcp), settings.max_fall_m, drag_z
    )
    routes, later = routes_to(goals, solid)[:_MOST_ROUTES], _LaterLegs(target, in_the_way)
    return first_clear(table.strokes(routes, later), in_the_way)


def slides_onto(receiver: Located, relation: Relation, rig: Rig) -> bool:
    """Whether the goal is a mat or a mark. Its edge may catch, so the arm must yield."""
    upon = relation in (Relation.IN, Relation.ON, Relation.CENTRED_ON)
    return upon and rig.arm.compliant and receiver.solid.height < _MAT_M


@dataclass
class _LaterLegs:
    """Checks the whole arm on legs after the first, so that no push leads to a dead end."""

    target: Located
    in_the_way: Callable[[Stroke], str]
    _clear: set[Stroke] = field(default_factory=set)
    _blocked: list[tuple[Array, str]] = field(default_factory=list)  # by the TCP's positions

    def check(self, strokes: Sequence[Stroke]) -> None:
        """Raises `NoAnchor` unless one of a leg's best strokes is clear."""
        if (best := strokes[0]) in self._clear:
            return
        for positions, cause in self._blocked:
            alike = np.abs(positions - best.positions).max() < _ALIKE_M
            if alike or len(self._blocked) == _MOST_BLOCKED:
                raise NoAnchor(cause)
        was = self.target.solid  # where the scene still has it, and its smear
        was = replace(was, length=was.length + 2 * _OWN_M, width=was.width + 2 * _OWN_M)
        rubbed = (replace(self.target, solid=was),)
        for each in strokes[:_YAWS_TRIED]:
            if not (cause := self.in_the_way(replace(each, rubbed=rubbed))):
                self._clear.add(best)
                return
        self._blocked.append((best.positions, cause))
        raise NoAnchor(cause)


@dataclass(frozen=True, eq=False)
class _Table:
    """What stands around the object that is to be pushed."""

    target: Located
    landmark: Solid | None
    least_gap_m: float  # to the landmark
    others: HeightMap  # with the landmark
    yaw: float  # the tool's, now
    most_fall_m: float
    drag_z: float | None  # the height of the TCP, if it is dragged
    _legs: dict[bytes, list[tuple[float, Stroke]] | NoAnchor] = field(default_factory=dict)

    def strokes(self, routes: list[Route], later: _LaterLegs) -> Iterator[Stroke]:
        """The first legs of the routes that are free throughout, best first."""
        found: list[tuple[float, int, Stroke, list[list[Stroke]]]] = []
        given: set[Stroke] = set()
        causes: list[NoAnchor] = []
        at_the_end: list[InTheWay] = []  # of the routes that are free up to their last leg

        def cheaper_than(cost: float) -> Iterator[Stroke]:
            while found and found[0][0] <= cost:
                _, _, stroke, legs = heapq.heappop(found)
                if stroke in given:
                    continue
                try:
                    for leg in legs:
                        later.check(leg)
                except NoAnchor as cause:
                    causes.append(cause)
                else:
                    given.add(stroke)
                    yield stroke

        for number, route in enumerate(routes):
            yield from cheaper_than(route.cost)  # a check only adds to a cost
            free: list[list[tuple[float, Stroke]]] = []
            try:
                for each in route.legs():
                    free.append(self._leg(*each))
            except NoAnchor as cause:
                causes.append(cause)
                if isinstance(cause, InTheWay) and len(free) == len(route.places) - 2:
                    at_the_end += [cause] * bool(cause.places_m)
                continue
            first, *rest = free
            total = route.cost + sum(each[0][0] for each in rest)
            legs = [[stroke for _, stroke in each] for each in rest]
            for index, (cost, stroke) in enumerate(first):
                entry = (total + cost, number * len(routes) + index, stroke, legs)
                heapq.heappush(found, entry)
        yield from cheaper_than(math.inf)
        if given:
            return
        if not causes:
            raise NoAnchor("it is there already")
        if taken := self._at_every_goal(routes):
            raise taken
        if at_the_end and isinstance(causes[0], InTheWay):
            raise min(at_the_end, key=lambda each: len(each.places_m))  # the least to clear away
        raise causes[0]

    def _at_every_goal(self, routes: list[Route]) -> InTheWay | None:
        """What stands at the best goal, if none is free. That must go, whatever the route."""
        goals = list(dict.fromkeys(tuple(each.places[-1].tolist()) for each in routes))
        ends = (self.target.solid.at(each) for each in goals)
        taken = [self._edges[each.outside_by(self._edges) < 0] for each in ends]
        if not all(map(len, taken)):
            return None
        words = f"{_named(self.others.rig, taken[0][0])} stands where the push is to end"
        return InTheWay(words, taken[0].tolist(), goals[:1])

    def _leg(self, start: Array, end: Array, last: bool) -> list[tuple[float, Stroke]]:
        """Each yaw's best stroke, best first. Raises `NoAnchor` if there is none."""
        known = np.round([*start, *end, last], 4).tobytes()
        if known not in self._legs:
            try:
                self._legs[known] = self._checked(self.target.solid.at(start), end - start, last)
            except NoAnchor as cause:
                self._legs[known] = cause
        if isinstance(leg := self._legs[known], NoAnchor):
            raise leg
        return leg

    def _checked(self, solid: Solid, way: Array, last: bool) -> list[tuple[float, Stroke]]:
        rig = self.others.rig
        self._check_support(solid, way)
        tight = _TIGHT_COST * max(_AMPLE_MARGIN_M - self._margin_m(solid, way), 0.0)
        located = replace(self.target, solid=solid)
        if self.drag_z is not None:
            found = drags(located, way, last, self.drag_z, self.others, self.yaw)
            return [(cost + tight, stroke) for cost, stroke in found]
        ways = approaches(located, way, rig, self.yaw)
        if not (allowed := ways.within_reach(rig, way)).any():
            ends = ways.starts[0], ways.touches[0] + way
            beyond = next(each for each in ends if not reachable(rig, each))
            raise NoAnchor(f"the fingers cannot get to their place: {out_of_reach(rig, beyond)}")
        steps = int(length(way) / (2 * _STEP_M)) + 4
        paths = np.linspace(ways.starts, ways.touches + way, steps, axis=1).reshape(-1, 2)
        yaws = np.repeat(ways.yaws, steps)
        lowest = self.others.lowest_tcp(tool(rig, 0.0), paths, yaws, _TOOL_MARGIN_M)
        z = np.maximum(lowest.reshape(-1, steps).max(axis=1), ways.z)
        if not (allowed := allowed & (z <= ways.highest_z + _GRAZE_M)).any():
            raise NoAnchor("something stands in the way of the gripper")
        costs, best = ways.costs + z - ways.z + tight, dict[float, tuple[float, Stroke]]()
        for i in np.flatnonzero(allowed)[np.argsort(costs[allowed], kind="stable")]:
            stroke = Stroke(*ways.poses(i, way, float(z[i]), rig), (located,), last)
            best.setdefault(ways.yaws[i], (float(costs[i]), stroke))
        return list(best.values())

    def _check_support(self, solid: Solid, way: Array) -> None:
        """Raises `NoAnchor` unless there is something to stand on, to just beyond its centre."""
        if solid.bottom - self.others.rig.table.z_at(solid.xy) > self.most_fall_m:
            end = solid.xy + way * (1 + 2 * _STEP_M / length(way))
            path = np.linspace(solid.xy, end, int(length(way) / _STEP_M) + 3)
            probe = Solid(np.zeros(2), 0.0, 0.0, 2 * _STEP_M, 2 * _STEP_M)
            under_z = self.others.lowest_tcp([probe], path, np.zeros(len(path)), 0.0)
            if solid.bottom - under_z.min() > self.most_fall_m:
                raise NoAnchor("a push would take it off what it stands on: pick and place it")

    @cached_property
    def _edges(self) -> Array:
        """The outlines (N, 2) of all that stands up, but for the landmark and what comes along."""
        heights, solid = self.others, self.target.solid
        if self.landmark:
            heights = heights.without(self.landmark, _OWN_M)
        level_m = solid.bottom - float(heights.rig.table.z_at(solid.xy)) + _STANDS_UP_M
        standing = heights.surface(0.0) > level_m
        cells = heights.centres[standing & ~ndimage.binary_erosion(standing)]
        return np.asarray(cells[solid.outside_by(cells) > 0])

    def _margin_m(self, solid: Solid, way: Array) -> float:
        """The least gap to what it comes nearer to. Raises `NoAnchor` if that is too little."""
        if self.landmark:
            own, other = footprints.footprint(solid), footprints.footprint(self.landmark)
            least_m = min(
                self.least_gap_m, 2 * _LEAST_MARGIN_M, float(footprints.gap_m(own, other))
            )
            if footprints.gap_m(footprints.swept(own, way), other) < least_m - _GRAZE_M:
                raise NoAnchor("the receiver itself stands in the way of the push")
        veer = _VEER if abs(skew_rad(solid, way)) <= MOST_SKEW_RAD else _ASKEW_VEER
        near_m = (0.5 + veer) * length(way) + _AMPLE_MARGIN_M
        cells = self._edges[solid.at(solid.xy + way / 2).outside_by(self._edges) < near_m]
        shares = np.linspace(0, 1, int(length(way) / _STEP_M) + 2)[:, None]
        gaps = solid.outside_by(cells - shares[..., None] * way)
        gaps -= veer * shares * length(way) * (gaps[0] > _LEAST_MARGIN_M)
        # A neighbour that is near already is in the way only if the push brings it nearer.
        nearer = gaps < gaps[0] - _GRAZE_M
        if (hit := nearer & (gaps < _LEAST_MARGIN_M)).any():
            first = cells[np.argwhere(hit)[0, 1]]
            words = f"{_named(self.others.rig, first)} is in the way of what is pushed"
            struck = cells[(nearer & (gaps < 0)).any(axis=0)]
            raise InTheWay(words, struck.tolist(), [(solid.xy + way).tolist()])
        return float(gaps[nearer].min(initial=_AMPLE_MARGIN_M))


def _named(rig: Rig, xy: Array) -> str:
    for name, box in rig.workspace.keep_out.items():
        if (np.abs(np.clip(xy, box.min_m[:2], box.max_m[:2]) - xy) <= CELL_M).all():
            return f"the keep-out box '{name}'"
    return f"something at {position_words(xy[:2])}"
