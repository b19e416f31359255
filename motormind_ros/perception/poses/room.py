"""Making room: says which neighbours are in the way and how to move them, and remembers why."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import dropwhile

import numpy as np

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.formatting import position_words
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.poses.neighbours import (
    above,
    below,
    holds,
    lies_on,
    neighbourhood,
    own_in,
    with_tips,
)
from motormind_ros.perception.poses.release import first_clear
from motormind_ros.perception.poses.strokes import Stroke
from motormind_ros.perception.poses.unblocking import (
    NEIGHBOUR_M,
    Crowd,
    Remedy,
    grasp_parts,
)
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.tracking.reacquisition import lies_still
from motormind_ros.perception.tracking.tracks import Track, key

_MARGINS_M = 0.005, 0.012, 0.02  # widened until the solids explain why there was no grasp
_PUSH_MARGIN_M = _MARGINS_M[0]  # a push is inexact, so none is made where a grasp nearly fits
_LANE_SPOTS = 6
_UNMOVED_M = 0.012  # two measurements of a packed object differ by less
_AS_SURE_M = 0.002  # of two error bars
_WAYS = 4  # to make each push, that the whole arm is checked for
_WORKING_M = 0.09  # the gripper takes up this much around what it works on
_STANDS_UP_M, _OWN_M = 0.008, 0.008
_COVERED, _RESTING_M = 0.2, 0.025  # a share of its top; a wider gap above that is a shelf's
_LIFT = "pick {} and place it elsewhere"
_STRUCK_M = 0.004  # a cell this near to an object's footprint is that object's


@dataclass
class Room:
    """One mission's. Naming neighbours takes a list of all objects, which costs the model a call.

    So a method that lacks `listed` sets `wants_list` and raises, and is to be called again with it.
    """

    rig: Rig
    listed: Sequence[Track] | None = None  # in the present observation
    wants_list: bool = False
    reserved: list[Solid] = field(default_factory=list)  # nothing is to be set aside there
    planned: Collection[str] = ()  # the labels of what the plan moves anyway, however far off
    subjects: Collection[str] = ()  # the labels of what the task is about
    viewpoints: list[Array] = field(default_factory=list)  # that the arm has been sent to
    _hemmed: Track | None = None  # the object that room is being made for
    _advised: tuple[Track, Sequence[Stroke]] | None = None  # the push for it, until that is taken
    _earlier: Sequence[Track] = ()

    def take(self, listed: Sequence[Track], frame_set: FrameSet) -> None:
        """A new list. Of an object that has not moved, the better measurement is kept."""

        def better(now: Track) -> Track:
            then = own_in(now, [e for e in self._earlier if e.confirmed and e.label == now.label])
            if then is None or (now.confirmed and _is_better(now, then)):
                return now
            return then if lies_still(then, frame_set) else now

        listed = [below(each, listed) for each in listed]
        chosen = list(dict.fromkeys(map(better, listed)))
        fresh = [each for each in chosen if each.confirmed and each in listed]
        self.listed = self._earlier = [
            each
            for each in chosen  # one view's doubtful part of an object brings back no second one
            if each in listed or not own_in(each, [e for e in fresh if e.label == each.label])
        ]

    def forget_covered(self) -> None:
        """Something has been lifted away. What lay under another was measured only in part."""
        solids = [each.located.solid for each in self._earlier]
        self._earlier = [
            each
            for each, own in zip(self._earlier, solids, strict=True)
            if not any(lies_on(e, own) or _overhangs(e, own) for e in solids)
        ]

    def remeasured(self, track: Track, others: Iterable[Track], frame_set: FrameSet) -> Track:
        """A target with what the latest list and its neighbours add to its estimate, if anything.

        Every camera is asked for a list, so that parts flush objects better than a phrase does.
        """
        if track.is_moving or track.stale:
            return track
        alike = [e for e in self._earlier if e.confirmed and key(e.label) == key(track.label)]
        own = own_in(track, alike)
        if own and self._corrects(own, track) and lies_still(own, frame_set):
            found = own.located
            if found.solid.height < _STANDS_UP_M:  # its neighbours passed for what it lies on
                bottom = min(found.solid.bottom, track.located.solid.bottom)
                found = replace(found, solid=replace(found.solid, bottom=bottom))
            track = replace(track, located=found, blobs=own.blobs, seen_s=own.seen_s)
        return above(track, [*others, *(e for e in self.listed or () if e is not own)])

    def _corrects(self, own: Track, track: Track) -> bool:
        """Whether the listed one is surer, or lies under another whose top the track has taken."""
        listed, top = own.located.solid, track.located.solid.top
        covers = (e.located.solid for e in self._earlier if key(e.label) != key(own.label))
        taken = any(lies_on(e, listed) and abs(e.top - top) < _STANDS_UP_M for e in covers)
        return own.located.error_m < track.located.error_m or (
            taken and top > listed.top + 2 * _STANDS_UP_M
        )

    def for_grasp(
        self,
        target: Track,
        cause: NoAnchor,
        heights: HeightMap,
        yaw: float,
        is_open: Callable[[Stroke, Sequence[Located]], bool] = lambda *_: True,
        has_grasp: Callable[[Located], bool] = lambda _: True,
    ) -> NoAnchor:
        """A refusal to grasp, with any neighbours that are in the way, and the remedy.

        `is_open` says whether the arm can make a stroke, once those objects have been lifted away.
        `has_grasp` says whether the grasp planner can take a neighbour as things stand.
        """
        solid = target.located.solid
        others = heights.without(solid, _OWN_M)
        level_z = min(solid.bottom + _STANDS_UP_M, solid.top - _STANDS_UP_M)
        level_m = max(level_z - float(self.rig.table.z_at(solid.xy)), _STANDS_UP_M)
        standing = others.centres[others.above > level_m]
        if self.listed is None and not (solid.outside_by(standing) < NEIGHBOUR_M).any():
            return cause
        tracks = with_tips(neighbourhood(target, listed := self._listed(cause)), heights)
        crowd = next((each for each in self._crowds(tracks, yaw) if each.blockers()), None)
        if crowd is None:
            return _naming(cause, [each for each in listed if holds(each.located.solid, solid)])
        named = list(map(_named, tracks))
        words = f"{cause.message}. In the way: {', '.join(named[e] for e in crowd.blockers())}"

        hemmed_in = crowd.margin_m <= _PUSH_MARGIN_M

        def is_clear(push: Remedy) -> Remedy | None:
            if not hemmed_in:
                return None
            gone = [_with_smear(tracks[each].located) for each in push.lifts]
            ways = list(dropwhile(lambda each: not is_open(each, gone), push.strokes[:_WAYS]))
            return replace(push, strokes=tuple(ways)) if ways else None

        asked = set[int]()
        while remedy := crowd.remedy(is_clear):
            lifts = set(crowd.direct(remedy.lifts)) - asked
            asked |= lifts
            if not (refused := {each for each in lifts if not has_grasp(crowd.objects[each])}):
                break
            crowd = replace(crowd, refused={*crowd.refused, *refused})
        contained = any(holds(each.located.solid, solid) for each in listed)
        if remedy is None or (contained and remedy.pushed is not None):  # that would go along
            return NoAnchor(words)
        self._hemmed, self._advised = target, None
        self.reserved = [_grown(crowd.objects[each].solid) for each in (*crowd.near, *remedy.lifts)]
        steps = [_LIFT.format(named[each]) for each in remedy.lifts]
        if remedy.pushed is not None:
            self.reserved.append(_lane(remedy.strokes[0]))
            self._advised = tracks[remedy.pushed], remedy.strokes
            steps.append(f"push_aside {named[remedy.pushed]}")
        return _advising(words, steps)

    def check_uncovered(self, target: Track, heights: HeightMap) -> None:
        """Raises `NoAnchor` if another object lies on this one. A container's go along with it."""
        solid = target.located.solid
        over = heights.above[solid.outside_by(heights.centres) < -_STRUCK_M]
        level_m = solid.top - float(self.rig.table.z_at(solid.xy)) + 2 * _STANDS_UP_M
        if solid.hollow or (self.listed is None and (over > level_m).sum() <= _COVERED * len(over)):
            return
        cause = NoAnchor("something lies on it")
        own, *others = (each.located.solid for each in neighbourhood(target, self._listed(cause)))
        if any(lies_on(each, own) and _bears_on(each, own) for each in others):
            raise cause

    def for_push(self, target: Track, receiver: Track | None, cause: InTheWay) -> NoAnchor:
        """A refusal to push, with the objects that stand in the lane."""
        if not (struck := self._struck(cause, target, receiver)):
            return cause
        named, words = list(map(_named, struck)), _naming(cause, struck).message
        if not all(grasp_parts(each.located.solid, self.rig) for each in struck):
            return NoAnchor(words)
        solid, farthest = target.located.solid, (receiver or struck[-1]).located.solid
        spots = *np.linspace(solid.xy, farthest.xy, _LANE_SPOTS), *np.array(cause.route_m)
        lane = [solid.at(each) for each in spots]
        self.reserved = [_grown(each) for each in (*lane, *(e.located.solid for e in struck))]
        return _advising(words, map(_LIFT.format, named))

    def check_not_under(self, lane: Solid, tracks: Iterable[Track]) -> None:
        """Raises `NoAnchor` if a drawer that fills this lane would cover what is to be taken."""
        under = [
            each
            for each in tracks
            if not (each.moved or each.stale) and each.located.solid.top < lane.bottom
            if lane.gap_to(each.located.solid) < 0 or lane.outside_by(each.located.solid.xy) < 0
        ]
        cause = NoAnchor("the open drawer would cover what has to be picked up")
        if under and self._listed(cause):
            under = [each for each in under if key(each.label) in self.planned]
        if under:
            self.reserved = [_grown(each) for each in (lane, *(e.located.solid for e in under))]
            raise _advising(cause.message, (_LIFT.format(_named(each)) for each in under))

    def for_place(self, receiver: Track | None, cause: InTheWay) -> NoAnchor:
        """A refusal to set down, with the objects that are in or over the receiver."""
        return _naming(cause, self._struck(cause, receiver))

    def _struck(self, cause: InTheWay, *ends: Track | None) -> list[Track]:
        """The objects at the cause's places, apart from those that the step is about."""
        return [
            each
            for each in (self._listed(cause) if cause.places_m else ())
            if each.confirmed
            and not any(own_in(end, [each]) for end in ends if end)
            and (each.located.solid.outside_by(cause.places_m) < _STRUCK_M).any()
        ]

    def push_aside(
        self, thing: Track, heights: HeightMap, yaw: float, in_the_way: Callable[[Stroke], str]
    ) -> Stroke:
        """Its push that does most for the object that lacked room, or else for itself."""
        advised, self._advised = self._advised, None
        if advised and length(advised[0].located.solid.xy - thing.located.solid.xy) < _UNMOVED_M:
            with suppress(NoAnchor):
                return first_clear(advised[1], in_the_way)
        cause = NoAnchor("no free push of it makes room")
        listed = self._listed(cause)
        tracks, index = neighbourhood(thing, listed), 0
        if self._hemmed and own_in(self._hemmed, listed):
            around = neighbourhood(self._hemmed, listed)
            if own := own_in(thing, around):
                tracks, index = around, around.index(own)
        for crowd in self._crowds(with_tips(tracks, heights), yaw):
            if pushes := crowd.pushes_of(index):
                return first_clear((e for each in pushes for e in each.strokes[:_WAYS]), in_the_way)
        raise cause

    def _listed(self, cause: NoAnchor) -> Sequence[Track]:
        if self.listed is None:
            self.wants_list = True
            raise cause
        return self.listed

    def _crowds(self, tracks: Sequence[Track], yaw: float) -> list[Crowd]:
        anyway, subjects = (
            [i for i, each in enumerate(tracks) if key(each.label) in labels]
            for labels in (self.planned, self.subjects)
        )
        objects = [each.located for each in tracks]
        return [Crowd(objects, anyway, subjects, self.rig, yaw, each) for each in _MARGINS_M]


def _is_better(one: Track, other: Track) -> bool:
    """Surer or, if they are about as sure, smaller: masks spill over among flush objects."""
    surer_m = other.located.error_m - one.located.error_m
    return surer_m > 0 if abs(surer_m) > _AS_SURE_M else _area(one) <= _area(other)


def _area(track: Track) -> float:
    return track.located.solid.length * track.located.solid.width


def _named(track: Track) -> str:
    return f"'{track.label or 'object'}' ({position_words(track.located.solid.xy)})"


def _naming(cause: NoAnchor, things: Sequence[Track]) -> NoAnchor:
    names = ", ".join(map(_named, things))
    return NoAnchor(f"{cause.message}. In the way: {names}") if names else cause


def _advising(words: str, steps: Iterable[str]) -> NoAnchor:
    return NoAnchor(f"{words}. To make room: {', then '.join(steps)}")


def _grown(solid: Solid) -> Solid:
    return replace(solid, length=solid.length + 2 * _WORKING_M, width=solid.width + 2 * _WORKING_M)


def _with_smear(thing: Located) -> Located:
    """All the depth that goes when it is lifted away, with any base that was hidden."""
    solid, more_m = thing.solid, 2 * _OWN_M
    wider = replace(solid, length=solid.length + more_m, width=solid.width + more_m)
    return replace(thing, solid=replace(wider, bottom=solid.bottom - solid.width))


def _lane(stroke: Stroke) -> Solid:
    """All that the gripper and the pushed row pass through, and their room at the end."""
    start, end = stroke.start.position[:2], stroke.end.position[:2]
    way = end - start
    end = end + way / length(way) * sum(each.solid.length for each in stroke.pushed)
    return _grown(
        Solid((start + end) / 2, 0.0, 0.0, length(end - start), 0.0, math.atan2(way[1], way[0]))
    )


def _overhangs(upper: Solid, lower: Solid) -> bool:
    """Also if all that shows of the lower one is a strip beside the upper one."""
    raised = upper.bottom > max(lower.top - _RESTING_M, lower.bottom + 2 * _STANDS_UP_M)
    return raised and upper.gap_to(lower) < _OWN_M


def _bears_on(upper: Solid, lower: Solid) -> bool:
    """What also reaches far down beside it may stand on legs, and shows by its gap over it."""
    if (gap_m := upper.underside - lower.top) > -_RESTING_M:
        return gap_m < _RESTING_M
    seen = upper.points()[0]
    return bool((seen[lower.outside_by(seen) < 0, 2] < lower.top + 2 * _RESTING_M).any())
