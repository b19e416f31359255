"""An object's neighbours from a list of all objects, with solids that do not run into each other.

Between objects that touch, no camera can refute a guessed hidden part, and masks spill over. Left
so, their solids overlap by a centimetre or more.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS
from motormind_ros.perception.localization.solid import Solid, turning, wrapped
from motormind_ros.perception.poses import footprints
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.tracking.matching import coincide
from motormind_ros.perception.tracking.tracks import Track, key

_AROUND_M = 0.25  # what is farther off is no obstacle to a neighbour's move
_HIGHER_M, _FLOOR_M = 0.006, 0.012
_STACKED_M, _STACKED = 0.012, 0.4  # side by side, two overlap by less, or less of the narrower
_TOP_M = 0.012  # of the height, whose points outline a flat-sided object
_MOST = 0.5  # of its footprint
_LEAST_SIDE_M = 0.008
_END = 0.4  # of its length, from its middle
_LONG, _TIP_M = 2.0, 0.02
_FLUSH_M, _PARALLEL_RAD = 0.004, math.radians(8)
_LOOSER = 1.35  # a square's bounds are this much larger at 10 degrees off its heading


def lies_on(upper: Solid, lower: Solid) -> bool:
    """Whether one is over the other, and higher."""
    deep = -_gap_m(upper, lower) > max(_STACKED_M, _STACKED * min(upper.width, lower.width))
    return deep and upper.top > lower.top + _HIGHER_M and not holds(upper, lower)


def holds(container: Solid, thing: Solid) -> bool:
    """Whether a thing stands within a container's walls, and not under its floor."""
    within = container.outside_by(thing.xy) < 0 and thing.length < container.length
    return bool(container.hollow and within and thing.top > container.underside + _FLOOR_M)


def above(track: Track, others: Iterable[Track]) -> Track:
    """The track without what it overhangs and lies on, which the jaws would take along.

    It hides that one's top, so its own ends may show better how far down it reaches.
    """
    solid = track.located.solid
    lower = (e.located.solid for e in others if e.confirmed and not e.stale)
    tops = [
        each.top
        for each in lower
        if each.length < solid.length and solid.outside_by(each.xy) < 0 and not each.hollow
        if each.top < solid.top - _TOP_M
    ]
    if not tops or solid.hollow or solid.surface is None:
        return track
    track = track if track.support_z is not None else replace(track, support_z=max(tops))
    seen, hidden = solid.surface.seen, solid.surface.hidden
    ends = (seen[side * seen[:, 0] > _END * solid.length, 2] for side in (-1, 1))
    lows = [float(np.percentile(each, 2)) for each in ends if len(each) >= LEAST_POINTS]
    bottom = max(*tops, *(solid.top + each for each in lows if each < -_TOP_M), solid.bottom)
    if bottom < solid.bottom + _HIGHER_M:
        return track
    seen, hidden = (each[each[:, 2] > bottom - solid.top] for each in (seen, hidden))
    surface = replace(solid.surface, seen=seen, hidden=hidden)
    return _with_solid(track, replace(solid, bottom=bottom, surface=surface))


def below(track: Track, others: Iterable[Track]) -> Track:
    """The track without another object that lies on it, and that its masks have taken in."""
    solid = track.located.solid
    named = (e.located.solid for e in others if e.confirmed and key(e.label) != key(track.label))
    undersides = [
        each.bottom
        for each in named
        if abs(each.top - solid.top) < _HIGHER_M and each.outside_by(solid.xy) < -_FLUSH_M
        if solid.bottom + 2 * _TOP_M < each.bottom < solid.top - _TOP_M
    ]
    if not undersides or solid.hollow:
        return track
    return _with_solid(track, replace(solid, top=min(undersides), surface=None))


def own_in(track: Track, listed: Sequence[Track]) -> Track | None:
    """The listed object that a track is of. Its label counts for more than its measured shape."""
    solid = track.located.solid
    near = [e for e in listed if _share_a_place(e.located.solid, solid)]
    alike = [each for each in near if key(each.label) == key(track.label)]
    alike = alike or [each for each in near if coincide(each.located.solid, solid)]
    return min(
        alike, key=lambda e: (not e.confirmed, length(e.located.solid.xy - solid.xy)), default=None
    )


def neighbourhood(target: Track, listed: Sequence[Track]) -> list[Track]:
    """The target, and then the objects around it but for a container that holds it."""
    own = own_in(target, listed)
    first = own if own and own.confirmed else target
    solid = first.located.solid
    others = [
        each
        for each in listed
        if each is not own
        and each.located.solid.outside_by(solid.xy) < _AROUND_M
        and not holds(each.located.solid, solid)
    ]
    sure = [first, *(each for each in others if each.confirmed)]
    tracks = sure + [e for e in others if not (e.confirmed or any(_repeats(e, o) for o in sure))]
    solids = _parted(_aligned([_as_seen(each) for each in tracks]))
    return [_with_solid(*each) for each in zip(tracks, solids, strict=True)]


def _share_a_place(one: Solid, other: Solid) -> bool:
    """Either may be only a piece of the other."""
    return length(one.xy - other.xy) < max(one.length, other.length) / 2


def with_tips(tracks: Sequence[Track], heights: HeightMap) -> list[Track]:
    """Each long object as far as the height map shows it. A mask misses ends that taper."""
    raised = heights.centres[heights.above > _HIGHER_M]
    outside = np.array([each.located.solid.outside_by(raised) for each in tracks])

    def lengthened(index: int, solid: Solid) -> Solid:
        if solid.hollow or solid.length < _LONG * solid.width:
            return solid
        own = (outside.argmin(axis=0) == index) & (outside[index] < _TIP_M)
        along, across = turning(solid.yaw) @ (raised[own] - solid.xy).T
        along, halves = along[np.abs(across) < solid.width / 2], [solid.length / 2, solid.width / 2]
        low, high = along.min(initial=-halves[0]), along.max(initial=halves[0])
        return _cut(solid, np.array([[low, -halves[1]], [high, halves[1]]]))

    return [_with_solid(e, lengthened(n, e.located.solid)) for n, e in enumerate(tracks)]


def _with_solid(track: Track, solid: Solid) -> Track:
    return replace(track, located=replace(track.located, solid=solid))


def _gap_m(one: Solid, other: Solid) -> float:
    return float(footprints.gap_m(footprints.footprint(one), footprints.footprint(other)))


def _repeats(doubtful: Track, sure: Track) -> bool:
    one, other = doubtful.located.solid, sure.located.solid
    named = key(doubtful.label) == key(sure.label) and _gap_m(one, other) < _STACKED_M
    return named or bool(other.outside_by(one.xy) < 0)


def _as_seen(track: Track) -> Solid:
    """Around the seen points of its top, if several views show that to be most of it."""
    solid = track.located.solid
    if solid.round or solid.hollow or solid.surface is None or not track.confirmed:
        return solid
    seen = solid.surface.seen
    low, high = np.percentile(
        seen[seen[:, 2] > -max(_TOP_M, solid.height / 2), :2], [1, 99], axis=0
    )
    most = np.prod(high - low) > _MOST * solid.length * solid.width
    return _cut(solid, np.array([low, high])) if most else solid


def _aligned(solids: list[Solid]) -> list[Solid]:
    """Flush sides are parallel, and a mask that spills over them gives a poor heading."""

    def aligned(own: Solid) -> Solid:
        flat = (each for each in solids if not (each is own or each.round or each.hollow))
        yaws = [each.yaw for each in flat if _gap_m(own, each) < _FLUSH_M]
        agreed = [a for a, b in combinations(yaws, 2) if _are_parallel(a, b)]
        if own.round or own.hollow or not agreed or any(_are_parallel(own.yaw, e) for e in agreed):
            return own
        seen, hidden = own.points()
        ends = np.percentile((seen[:, :2] - own.xy) @ turning(agreed[0]).T, [2, 98], axis=0)
        if own.surface is None or np.prod(ends[1] - ends[0]) > _LOOSER * own.length * own.width:
            return own
        turned = replace(own, yaw=agreed[0])
        seen, hidden = map(turned.to_own_frame, (seen, hidden))
        return _cut(replace(turned, surface=replace(own.surface, seen=seen, hidden=hidden)), ends)

    return list(map(aligned, solids))


def _are_parallel(one_rad: float, other_rad: float) -> bool:
    return abs(wrapped(one_rad - other_rad, math.pi / 2)) < _PARALLEL_RAD


def _cut(solid: Solid, ends: Array) -> Solid:
    """Between these least and greatest coordinates (2, 2) along its own axes, with its points."""
    sides = np.maximum(ends[1] - ends[0], _LEAST_SIDE_M)
    xy = solid.xy + ends.mean(axis=0) @ turning(solid.yaw)
    yaw = solid.yaw + math.pi / 2 * sides.argmax()
    cut = replace(solid, xy=xy, length=sides.max(), width=sides.min(), yaw=yaw)
    if solid.surface is None:
        return cut
    seen, hidden = map(cut.to_own_frame, solid.points())
    return replace(cut, surface=replace(solid.surface, seen=seen, hidden=hidden))


def _parted(solids: list[Solid]) -> list[Solid]:
    """Two flat sides that overlap each give way by half. The deepest overlap goes first."""

    def gap_m(pair: tuple[int, int]) -> float:
        return _gap_m(solids[pair[0]], solids[pair[1]])

    for pair in sorted(combinations(range(len(solids)), 2), key=gap_m):
        one, two = (solids[each] for each in pair)
        overlap_m = -_gap_m(one, two)
        if overlap_m <= 0 or one.hollow or two.hollow or lies_on(one, two) or lies_on(two, one):
            continue
        for index, own, other in zip(pair, (one, two), (two, one), strict=True):
            if own.round:
                continue
            halves, towards = (
                np.array([own.length, own.width]) / 2,
                turning(own.yaw) @ (other.xy - own.xy),
            )
            reaches = halves + [other.radius_towards(each) for each in turning(own.yaw)]
            ends, axis = np.array([-halves, halves]), int((reaches - np.abs(towards)).argmin())
            ends[int(towards[axis] > 0), axis] -= math.copysign(overlap_m / 2, towards[axis])
            solids[index] = _cut(own, ends)
    return solids
