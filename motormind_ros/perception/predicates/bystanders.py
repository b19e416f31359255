"""Finds and tracks the objects that the task does not name, once they have moved.

Each gets a track under a phrase of its own, whose `first` is where it stood at the start. The
source of boxes is asked only if one cannot be found, or if something unknown lies in a receiver.

What lay in a receiver is compared at the receiver's old place. A drawer that was shut at the start
has none, so only what has left a known place can be new in it. The front of furniture that the
robot has worked is not reported, and what reaches in from outside, as a hand does, is no object.
"""

import asyncio
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.perception.localization.boxes import EVERYTHING
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.predicates.counting import find_all
from motormind_ros.perception.predicates.newcomers import boxes_in, is_refuted, lies_on, new_in
from motormind_ros.perception.predicates.refreshing import Refresher
from motormind_ros.perception.scene.difference import Snapshot
from motormind_ros.perception.tracking import assignment
from motormind_ros.perception.tracking.inventory import (
    DetectionsByFrame,
    Inventory,
    KnownBoxes,
    has_left,
)
from motormind_ros.perception.tracking.matching import coincide
from motormind_ros.perception.tracking.reacquisition import TrackStatus, TrackUpdate, follow
from motormind_ros.perception.tracking.tracks import Track, key

_FRONT_M = 0.03  # what stands this near to a handle, at any height, is the same furniture
_SAME_SIDE_M = 0.012  # between two measurements of a length
_UNNAMED = "object"  # for what has no label


@dataclass
class ObjectLocations:
    """Where the objects are in one observation, by a phrase's key or a counted member's name."""

    named: dict[str, TrackUpdate]  # those of the task's objects that are located
    found: dict[str, TrackUpdate]  # the others that have a track
    origins: dict[str, Solid]  # where each stood at the start, if that is known
    missing: dict[str, Track] = field(default_factory=dict)  # as they were at the start
    unexplained: list[str] = field(default_factory=list)  # receivers that hold something unknown
    needs_a_question: bool = False

    @property
    def tracks(self) -> list[Track]:
        """The tracks of all located objects."""
        return [each.track for each in (self.named | self.found).values()]


@dataclass
class Bystanders:
    """One mission's record of the objects that its task does not name."""

    inventory: Inventory
    start: Snapshot
    handles: set[tuple[float, ...]] = field(default_factory=set)  # where mechanisms were gripped
    _firsts: dict[str, list[Solid]] = field(default_factory=dict)  # of each phrase's tracks
    _listed: list[Track] | None = None  # the inventory's objects
    _phrases: dict[Track, str] = field(default_factory=dict)  # of those that have left

    def note(self, tracks: Mapping[str, Track]) -> None:
        """Record where these tracks began. Call it after any are made, as they may be dropped."""
        for phrase, track in tracks.items():
            if track.first and track.first not in self._firsts.setdefault(phrase, []):
                self._firsts[phrase].append(track.first)

    async def find(
        self, current: Refresher, named: Mapping[str, TrackUpdate | None], receivers: Iterable[str]
    ) -> ObjectLocations:
        """Locate what has moved, with no query. `named` has all the task's objects, even lost."""
        tracker, time_s = current.tracker, current.frame_set.time_s
        self.note(tracker.tracks)
        others = [phrase for phrase in tracker.tracks if phrase not in named]
        followed = await tracker.follow(current.frame_set, current.robot, others)
        origins = await asyncio.to_thread(self._origins, [*named, *followed])
        where = ObjectLocations(located(named), located(followed), origins)
        theirs = [each.track.solid_at(time_s) for each in where.named.values()]
        aliases = {  # a subgoal may have another phrase for what a requirement names
            phrase: where.found.pop(phrase)
            for phrase, each in list(where.found.items())
            if any(coincide(each.track.solid_at(time_s), other) for other in theirs)
        }
        aliases = {p: each for p, each in aliases.items() if p not in self._phrases.values()}
        left, stayed = await self._departures(current, where, {**named, **aliases})
        latest = list((await current.follow_kind(EVERYTHING)).values())
        spare = assignment.untracked(latest, [*where.tracks, *stayed], time_s)
        for name in [each for each in where.named if each in tracker.tracks]:
            if own := assignment.split_off(where.named[name].track, spare, latest):
                tracker.tracks[name], where.named[name] = (
                    own,
                    TrackUpdate(own, TrackStatus.SEEN, own.blobs),
                )
        for each in left:
            phrase = self._phrase_of(each, where, [*named, *aliases])
            where.origins[phrase] = each.located.solid
            if again := await asyncio.to_thread(_sought, each, where, spare, latest, current.now):
                spare = [other for other in spare if other is not again]
                self._keep(current, where, phrase, again, each.located.solid)
            else:
                where.missing[phrase] = each
        known = [*where.tracks, *stayed, *where.missing.values()]
        spare = [each for each in spare if assignment.is_one_more(each.track, latest, known)]
        for name in (each for each in receivers if each in where.named):
            await self._newcomers(current, where, name, spare, named)
        where.needs_a_question = await _is_worth_asking(current, where)
        return where

    def _origins(self, names: Sequence[str]) -> dict[str, Solid]:
        """Where each object stood at the start. A track may have begun after its object moved."""
        return {
            name: solid
            for name in names
            for solid in self._firsts.get(name, [])
            if not is_refuted(solid, self.start)
        }

    async def _departures(
        self, current: Refresher, where: ObjectLocations, named: Mapping[str, TrackUpdate | None]
    ) -> tuple[list[Track], list[Track]]:
        """The inventory's objects that have left and have no track, and those that have stayed."""
        difference, tracks = await current.since(self.start), where.tracks
        if self._listed is None:
            accounted = self._firsts.keys() <= (located(named) | where.found).keys()
            if accounted and not self.inventory.has_unchosen_in(difference):
                return [], []
            self._listed = await _measured(current, self.start, self.inventory.answers)
        listed, origins = self._listed, list(where.origins.values())
        left = await asyncio.to_thread(
            lambda: [each for each in listed if has_left(each, difference, tracks, origins)]
        )
        stayed = [each for each in listed if each not in left]
        tracked = {name: each.track if each else None for name, each in named.items()}
        tracked |= {name: each.track for name, each in where.found.items()}
        left, more = assignment.unclaimed(left, listed, tracked, where.origins)
        where.origins |= more
        # A list may have another piece of a drawer, far from its handle, under the same label.
        worked = {
            key(each.label)
            for each in listed
            if any(each.located.solid.outside_by(grip) <= _FRONT_M for grip in self.handles)
        }
        return [
            each
            for each in left
            if self._phrases.get(each) not in tracked and key(each.label) not in worked
        ], stayed

    async def _newcomers(
        self,
        current: Refresher,
        where: ObjectLocations,
        name: str,
        spare: Sequence[TrackUpdate],
        named: Iterable[str],
    ) -> None:
        """Give a track to what is new in this receiver, and has left no known place."""
        difference, receiver = await current.since(self.start), where.named[name].track
        solid = receiver.solid_at(current.frame_set.time_s)
        others = [
            e for e in where.tracks if not coincide(e.solid_at(current.frame_set.time_s), solid)
        ]
        new = await asyncio.to_thread(new_in, solid, where.origins.get(name), others, difference)
        if not len(new):
            return
        strays = [each for each in spare if each.track.confirmed and lies_on(new, each.track)]
        asked = current.cache.kinds.get(EVERYTHING)
        if not strays and asked and await current.is_as_in(asked.scene):  # no list has it
            boxes = await asyncio.to_thread(
                boxes_in, solid, where.origins[name], others, difference
            )
            strays = [
                TrackUpdate(each, TrackStatus.SEEN, each.blobs)
                for each in await _measured(current, current.now, boxes)
                if len(each.located.cameras) > 1
                and not any(coincide(each.located.solid, e.located.solid) for e in where.tracks)
            ]
        listed = [each.track for each in current.members(EVERYTHING)]
        for each in strays:
            there = (e.label for e in listed if coincide(e.located.solid, each.track.located.solid))
            label = each.track.label or next(there, "")
            own = _listed_again(label, solid, where, listed)
            if not label and len(strays) == 1:
                own = _merged_with(solid, each.track.located.solid, where)
            if own:
                kept = replace(each.track, first=where.named[own].track.first, moved=True)
                current.tracker.tracks[own], where.named[own] = kept, replace(each, track=kept)
                continue
            taken = [*named, *where.missing, *current.tracker.tracks, *self._phrases.values()]
            self._keep(current, where, _distinct(label, taken), each, None)
        where.unexplained += [] if strays else [name]

    def _phrase_of(self, listed: Track, where: ObjectLocations, named: Iterable[str]) -> str:
        """The phrase for a listed object: that of the lost track that it had, or else its label."""
        if listed not in self._phrases:
            used, solid = {*named, *where.found, *self._phrases.values()}, listed.located.solid
            had = [
                n for n, each in where.origins.items() if n not in used and coincide(each, solid)
            ]
            self._phrases[listed] = (
                had[0] if had else _distinct(listed.label, {*used, *self._firsts})
            )
        return self._phrases[listed]

    def _keep(
        self,
        current: Refresher,
        where: ObjectLocations,
        phrase: str,
        at: TrackUpdate,
        first: Solid | None,
    ) -> None:
        track = replace(at.track, first=first)
        current.tracker.keep(current.ids, phrase, track)
        where.found[phrase] = replace(at, track=track)
        self.note({phrase: track})


def located(followed: Mapping[str, TrackUpdate | None]) -> dict[str, TrackUpdate]:
    """The updates of those objects whose place is known."""
    return {
        name: each
        for name, each in followed.items()
        if each and not each.is_lost and not each.track.stale
    }


def _listed_again(
    label: str, receiver: Solid, where: ObjectLocations, listed: Sequence[Track]
) -> str:
    """The named object that a newcomer is, if any, measured elsewhere in the same receiver.

    The robot has put one with this label there, and the list has only one such in it.
    """

    def is_alike(track: Track) -> bool:
        within = receiver.outside_by(track.located.solid.xy) < track.located.error_m
        return bool(key(track.label) == key(label) != "" and within)

    put = [name for name, each in where.named.items() if each.track.moved and is_alike(each.track)]
    return put[0] if len(put) == 1 and sum(map(is_alike, listed)) == 1 else ""


def _merged_with(receiver: Solid, newcomer: Solid, where: ObjectLocations) -> str:
    """The named object that a lone newcomer is, if that one's mask has run onto the receiver.

    The robot has put it there, and it had the newcomer's footprint before.
    """
    for name, each in where.named.items():
        track, first = each.track, each.track.first
        if track.moved and first and coincide(track.located.solid, receiver):
            misses_m = first.length - newcomer.length, first.width - newcomer.width
            if max(map(abs, misses_m)) < _SAME_SIDE_M < receiver.width - first.width:
                return name
    return ""


def _sought(
    lost: Track,
    where: ObjectLocations,
    spare: Sequence[TrackUpdate],
    latest: Sequence[TrackUpdate],
    now: Snapshot,
) -> TrackUpdate | None:
    along = (
        assignment.found_with_carrier(lost, each.track, where.origins[name], latest)
        for name, each in where.named.items()
        if name in where.origins
    )
    return assignment.found_again(lost, spare, where.tracks, now) or next(filter(None, along), None)


async def _measured(current: Refresher, scene: Snapshot, answers: DetectionsByFrame) -> list[Track]:
    finder = replace(current.tracker.finder, source=KnownBoxes(answers))
    tracker = replace(current.tracker, finder=finder)
    return [
        e.track
        for e in await find_all(current.ids, scene.frame_set, scene.robot, tracker, EVERYTHING)
    ]


async def _is_worth_asking(current: Refresher, where: ObjectLocations) -> bool:
    """What the latest list did not have, though it had already left, is not sought again."""
    asked = current.cache.kinds.get(EVERYTHING)
    if not (asked and (where.missing or where.unexplained)):
        return bool(where.missing or where.unexplained)
    frame_set, robot = asked.scene.frame_set, asked.scene.robot
    unsought = (
        asked.grasp_events != current.tracker.grasp_state.grasp_events
        or await asyncio.to_thread(
            lambda: any(
                follow(each, frame_set, robot).status is TrackStatus.STILL
                for each in where.missing.values()
            )
        )
    )
    return bool(unsought or where.unexplained) and not await current.is_as_in(asked.scene)


def _distinct(label: str, taken: Iterable[str]) -> str:
    label, used = key(label) or _UNNAMED, set(taken)
    numbered = (f"{label} {number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([label], numbered) if each not in used)
