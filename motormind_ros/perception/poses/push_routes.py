"""Where a pushed object may end, and routes of straight legs to there, before any collision check.

Places are those of the object's centre, in the base frame. Costs are in metres.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.plan import Relation
from motormind_ros.perception.localization.solid import Located, Solid, heading, turning, wrapped
from motormind_ros.perception.pointing.destination import Destination
from motormind_ros.perception.poses import footprints
from motormind_ros.perception.poses.beside import DIRECTIONS, Gap, spots_beside
from motormind_ros.perception.poses.strokes import MOST_SKEW_RAD, skew_rad

_FREE_PUSH_M = 0.1
_OVERSHOOT_M = 0.003  # past contact: noise swells each solid by about 1 mm, and shifts it as much
_NEAR_GAPS_M = 0.045, 0.06  # where the usual gap is taken; these are still plainly near
_SKEWS_RAD = np.radians([0, -4, 4, -8, 8, -12, 12])
_FAN_RAD = np.radians(np.arange(-30, 31, 6))  # of a round thing's ways, about the direct one
_WIDEST_BEARING_RAD = math.radians(30)  # off a direction, which ends at 45 degrees
_SIDESTEPS_M = 0.04, -0.04, 0.08, -0.08, 0.12, -0.12, 0.17, -0.17
_DETOURED_GOALS = 8
_SHORTEST_M, _SHORTEST_LEG_M = 0.001, 0.008
# For a metre pushed or of gap beyond the usual, a radian of skew or of bearing, and a further leg.
_LENGTH_COST, _WIDER_COST, _SKEW_COST, _BEARING_COST, _LEG_COST = 0.02, 0.1, 0.02, 0.02, 0.015
_ASKEW_COST = 0.05


@dataclass(frozen=True, eq=False)
class Goals:
    """Places (N, 2) and their costs (N). The nearest leaves `least_gap_m` to the receiver."""

    spots: Array
    costs: Array
    least_gap_m: float = math.inf

    def best(self) -> "Goals":
        """Only the cheapest."""
        index = [int(self.costs.argmin())]
        return Goals(self.spots[index], self.costs[index], self.least_gap_m)


@dataclass(frozen=True, eq=False)
class Route:
    """The places (N, 2) between its legs, from the present one to a goal."""

    places: Array
    cost: float

    def legs(self) -> Iterator[tuple[Array, Array, bool]]:
        """Each one's start and end, and whether it is the last."""
        for number, (start, end) in enumerate(pairwise(self.places), 2):
            yield start, end, number == len(self.places)


def goals_for(
    thing: Solid,
    receiver: Located | None,
    relation: Relation,
    gap: Gap,
    usual_gap_m: float,
    destination: Destination | None,
) -> Goals:
    """At a destination, in a relation to the receiver, or else a little way in a direction."""
    if destination:
        if destination.turn_rad is not None and abs(destination.turn_rad) > MOST_SKEW_RAD:
            raise NoAnchor("a push does not turn it: pick and place it")
        return Goals(destination.spots, destination.costs)
    if receiver is None:
        away = DIRECTIONS.get(relation, thing.xy / max(length(thing.xy), 1e-9))
        ways = [
            each for each in (away, *_ways(thing, away)) if _off(each, away) <= _WIDEST_BEARING_RAD
        ]
        costs = [_BEARING_COST * _off(each, away) for each in ways]
        return Goals(thing.xy + _FREE_PUSH_M * np.array(ways), np.array(costs))
    if relation in (Relation.IN, Relation.ON, Relation.CENTRED_ON):
        return Goals(receiver.solid.xy[None], np.zeros(1))
    gaps_m = [each or -_OVERSHOOT_M for each in gap.aims(usual_gap_m)]
    spots, costs = map(list, spots_beside(receiver.solid, thing, relation, gaps_m))
    if relation not in DIRECTIONS:
        gaps_m = gaps_m[:2] if gap != Gap() else [gaps_m[0], *_NEAR_GAPS_M]
    own, other = footprints.footprint(thing), footprints.footprint(receiver.solid)
    for along in _ways(thing, receiver.solid.xy - thing.xy):  # those that one leg reaches
        for gap_m in gaps_m:
            if not 0 < (travel_m := footprints.travel_m(own, other, along, gap_m)) < math.inf:
                continue
            bearing = (spot := thing.xy + travel_m * along) - receiver.solid.xy
            if (off := _off(bearing, DIRECTIONS.get(relation, bearing))) <= _WIDEST_BEARING_RAD:
                spots.append(spot)
                costs.append(_BEARING_COST * off + _WIDER_COST * abs(gap_m - gaps_m[0]))
    return Goals(np.array(spots), np.array(costs), gaps_m[0])


def _ways(thing: Solid, towards: Array) -> list[Array]:
    """Unit vectors along which it follows the fingers."""
    if thing.round:
        return [heading(math.atan2(towards[1], towards[0]) + each) for each in _FAN_RAD]
    return [heading(thing.yaw + k * math.pi / 2 + each) for k in range(4) for each in _SKEWS_RAD]


def _off(one: Array, other: Array) -> float:
    return abs(wrapped(math.atan2(one[1], one[0]) - math.atan2(other[1], other[0])))


def routes_to(goals: Goals, thing: Solid) -> list[Route]:
    """Straight, round a corner, and round an obstacle; the cheapest first."""
    routes, best = [], set(np.argsort(goals.costs, kind="stable")[:_DETOURED_GOALS].tolist())
    for index, (goal, cost) in enumerate(zip(goals.spots, goals.costs, strict=True)):
        if length(way := goal - thing.xy) < _SHORTEST_M:
            continue
        skew = abs(skew_rad(thing, way))
        routes.append(
            _route(
                [thing.xy, goal],
                cost + (_SKEW_COST * skew if skew <= MOST_SKEW_RAD else _ASKEW_COST),
            )
        )
        axes = turning(math.atan2(way[1], way[0]) if thing.round else thing.yaw)
        for first, second in axes, axes[::-1]:
            ahead, across = (way @ first) * first, (way @ second) * second
            bends = [[ahead]]
            if index in best:
                bends += [[each * first, each * first + across] for each in _SIDESTEPS_M]
                if thing.round and length(across) > length(ahead):  # it takes any corner
                    bends += [[way / 2 + each * first] for each in _SIDESTEPS_M]
            for bend in bends:
                places = [thing.xy, *(thing.xy + each for each in bend), goal]
                if min(length(b - a) for a, b in pairwise(places)) > _SHORTEST_LEG_M:
                    routes.append(_route(places, cost))
    return sorted(routes, key=lambda each: each.cost)


def _route(places: list[Array], cost: float) -> Route:
    pushed_m = sum(length(b - a) for a, b in pairwise(places))
    return Route(np.array(places), cost + _LENGTH_COST * pushed_m + _LEG_COST * (len(places) - 2))
