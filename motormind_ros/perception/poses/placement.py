"""Where to set a payload down: the spots and turns that its relation to the receiver allows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.grasping.jaws import is_flat_dish
from motormind_ros.perception.localization.solid import Located, Solid, wrapped
from motormind_ros.perception.pointing.destination import Destination
from motormind_ros.perception.poses import spots as where
from motormind_ros.perception.poses.abutting import DESCENT_GAP_M, slides
from motormind_ros.perception.poses.beside import ANY_GAP, Gap, spots_beside
from motormind_ros.perception.poses.landing import NOISE_M, TURN_COST, Landing, Options
from motormind_ros.perception.poses.packing import is_tight, packed
from motormind_ros.perception.poses.release import Placement, drop_m, first_clear
from motormind_ros.perception.poses.slopes import leaned, placements_on, slope_of
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    in_base,
    yaw_of,
)

_RELEASE_PLAYS_M = 0.016, 0.008  # the narrower is for where the fingers have little room
_QUARTERS = np.array([-1, 0, 1]) * math.pi / 2
_TURNS = np.radians([0, -20, 20, -45, 45, -70, 70, -90, 90, -135, 135, 180])
_FINER_TURNS = np.setdiff1d(np.radians(np.arange(-170, 180, 10)), _TURNS)
_ON_A_PLATE = 0.22  # of its width: so far off its middle, its floor is still level
_ONTO = (Relation.IN, Relation.ON, Relation.CENTRED_ON, Relation.OTHER)


def plan_place(
    load: Load,
    receiver: Located | None,
    relation: Relation,
    heights: HeightMap,
    tcp: Pose,
    gap_m: float,
    settings: PerceptionSettings,
    gap: Gap = ANY_GAP,
    *,
    destination: Destination | None = None,
    later: Sequence[Solid] = (),
    others: Sequence[Solid] = (),
    reserved: Sequence[Solid] = (),
    in_the_way: Callable[[Placement], str] = lambda _: "",
) -> Placement:
    """The best placement that nothing is `in_the_way` of. Raises `NoAnchor` with the cause.

    `gap_m` is that of the jaws, and `gap` the one to leave beside the receiver. The receiver is
    to take the `later` loads too. Where any spot will do, the `reserved` footprints are left free.
    `others` are the objects that are known, of which the rounded ones bear nothing.
    """
    widest, held = heights.rig.gripper.max_opening_m, in_base(load.solid, tcp)
    openings = [min(gap_m + each, widest) for each in _RELEASE_PLAYS_M]
    onto, aims = receiver if relation in _ONTO else None, gap.aims(settings.beside_m)
    if onto and relation is Relation.ON and (slope := slope_of(onto.solid, settings.max_slope_rad)):
        ways = placements_on(slope, load, tcp, openings[0], drop_m(heights.rig, settings))
        return first_clear(ways, in_the_way)
    floor_z, anywhere = None, False
    if destination:
        onto, floor_z, options = None, destination.surface_z, _at(destination)
    elif onto:
        options = _onto(held, onto, relation, bool(later), _TURNS)
        if not onto.measured and onto.solid.hollow is None and relation is Relation.IN:
            heights = heights.without(onto.solid, 0).with_solids([replace(onto.solid, hollow=True)])
    elif receiver and relation.is_lateral:
        other = receiver.solid
        if gap.most_m is not None and aims[0] < DESCENT_GAP_M:
            ways = slides(load, other, relation, heights, tcp, openings[0], aims[0], settings)
            return first_clear(ways, in_the_way)
        options = Options.of(
            list(_TURNS),
            lambda turn: spots_beside(other, replace(held, yaw=held.yaw + turn), relation, aims),
        )
    else:
        free, anywhere = where.free_spots(held, receiver, settings.beside_m, reserved), True
        options = Options.of([0.0, -math.pi / 2, math.pi / 2], lambda _: free)
    if not (onto or destination):
        heights = heights.lidded().with_unseen(settings.unseen_height_m)
    landing = Landing(load, heights, yaw_of(tcp), gap_m, openings, settings, others)
    if onto:
        return _first_onto(landing, options, held, onto, relation, later, in_the_way)
    taken = (
        f"{destination.words} is occupied" if destination else "no spot there is seen to be free"
    )
    return first_clear(landing.level(options, floor_z, anywhere, taken), in_the_way)


def _first_onto(
    landing: Landing,
    usual: Options,
    held: Solid,
    receiver: Located,
    relation: Relation,
    later: Sequence[Solid],
    in_the_way: Callable[[Placement], str],
) -> Placement:
    """At a usual spot, unless a container is short of room. Raises the refusal of those spots."""

    def first(options: Options) -> Placement:
        return first_clear(landing.onto(options, receiver, relation), in_the_way)

    packs = relation is Relation.IN and receiver.solid.hollow and receiver.measured
    if tight := packs and is_tight(landing.heights, receiver.solid, held, later):
        with suppress(NoAnchor):
            return first(packed(landing, receiver.solid, later))
    try:
        return first(usual)
    except NoAnchor as cause:  # between tall things, the tool may fit at one heading only
        with suppress(NoAnchor):
            return first(_onto(held, receiver, relation, False, _FINER_TURNS))
        if packs and not tight:
            with suppress(NoAnchor):
                return first(packed(landing, receiver.solid, later))
        if packs and (piles := _on_contents(held, receiver.solid, landing.others)):
            with suppress(NoAnchor):
                return first(piles)
        if relation is Relation.ON:
            with suppress(NoAnchor):
                upright = landing.onto(usual, receiver, relation)
                return first_clear(leaned(upright, landing.load, landing.settings), in_the_way)
        raise cause from None


def _on_contents(held: Solid, container: Solid, others: Sequence[Solid]) -> Options | None:
    """Squarely on each thing in the container. The usual spots are too coarse to sit firmly."""
    inside = [e for e in others if container.outside_by(e.xy) < 0 and e.width < container.width / 2]
    if not inside:
        return None
    spots = np.repeat([each.xy for each in inside], len(_QUARTERS), axis=0)
    turns = np.ravel([wrapped(e.yaw - held.yaw, math.pi / 2) + _QUARTERS for e in inside])
    return Options(spots, turns, TURN_COST * np.abs(turns))


def _at(destination: Destination) -> Options:
    turn, period = destination.turn_rad, destination.turn_period_rad
    turns = list(_TURNS)
    if turn is not None:
        turns = [wrapped(turn + each * period) for each in range(round(math.tau / period))]
    return Options.of(turns, lambda _: (destination.spots, destination.costs))


def _onto(
    held: Solid, receiver: Located, relation: Relation, shared: bool, usual: Array
) -> Options:
    solid, turns = receiver.solid, list(usual)
    if relation is Relation.IN and solid.width < held.width / 2:  # or only a sliver of it is seen
        raise NoAnchor(f"the receiver measures only {mm(solid.width)} across, so nothing goes in")
    spots, costs = where.spots_over(solid, relation, shared)
    if square := not (solid.round or held.round):
        turns += [wrapped(solid.yaw - held.yaw + each * math.pi / 2) for each in range(4)]
    options = Options.of(turns, lambda _: (spots, costs))
    if solid.hollow is False:
        askew = np.abs([wrapped(held.yaw + e - solid.yaw, math.pi / 2) for e in options.turns])
        return replace(options, costs=options.costs + 2 * TURN_COST * askew * square)
    over_m = np.concatenate([where.overhang_m(held, each, spots, solid) for each in turns])
    kept = over_m <= (over_m.min() + NOISE_M if over_m.min() > 0 else 0)  # inside, if it fits
    if relation is Relation.ON and is_flat_dish(solid):  # which has no wall to keep within
        kept |= np.linalg.norm(options.spots - solid.xy, axis=1) < _ON_A_PLATE * solid.width
    costs = options.costs + np.maximum(over_m + receiver.error_m, 0)
    return Options(options.spots[kept], options.turns[kept], costs[kept])
