"""Finds the objects that the task does not name, wherever they have left their places.

Each gets a track under a phrase of its own, whose `first` is where it stood at the start. The
source of boxes is asked only if one cannot be found, or if something unknown lies in a receiver.
"""

import asyncio
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.boxes import EVERYTHING
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.predicates.counting import census
from motormind_ros.perception.predicates.newcomers import is_refuted, new_in
from motormind_ros.perception.predicates.refreshing import Refresher
from motormind_ros.perception.scene.difference import Snapshot
from motormind_ros.perception.tracking.inventory import Inventory, Listed, has_left
from motormind_ros.perception.tracking.matching import (
    coincide,
    measurements_of,
    resemblance,
    size_ratio,
)
from motormind_ros.perception.tracking.reacquisition import Followed, Sign, follow
from motormind_ros.perception.tracking.tracks import Track, key
from motormind_ros.perception.tracking.whereabouts import likely_place

_WHOLE = 0.8  # the least ratio of diagonals by which a search by colour has found all of it
_ONE = 0.85  # of the length of two objects together, the most that one of them has
_NEW_SHARE = 0.15  # of the unexplained points in a receiver must lie on an object that is new
_ON_IT_M = 0.01
_UNNAMED = "object"  # for a source that gives no label


@dataclass(frozen=True, eq=False)
class Whereabouts:
    """What one look shows of the objects that the task does not name."""

    found: Mapping[str, Followed]  # by phrase
    origins: Mapping[str, Solid]  # by the key of a phrase, the named too: its place at the start
    missing: Mapping[str, Track]  # by phrase, as they were at the start
    unexplained: Sequence[str]  # the receivers that hold something which no track accounts for
    needs_a_question: bool


@dataclass
class Bystanders:
    """One mission's."""

    inventory: Inventory
    start: Snapshot
    handles: list[Array] = field(default_factory=list)  # where mechanisms were gripped
    _firsts: dict[str, list[Solid]] = field(default_factory=dict)  # of each phrase's tracks
    _listed: list[Track] | None = None  # the inventory's objects
    _phrases: dict[Track, str] = field(default_factory=dict)  # of those

    def note(self, tracks: Mapping[str, Track]) -> None:
        """Call this whenever tracks may have been made, since they may be dropped again."""
        for phrase, track in tracks.items():
            if track.first and track.first not in self._firsts.setdefault(phrase, []):
                self._firsts[phrase].append(track.first)

    async def find(
        self, present: Refresher, named: Mapping[str, Followed | None], receivers: Sequence[str]
    ) -> Whereabouts:
        """`named` holds what the task names, by the key of each phrase or member. Asks nothing."""
        tracker = present.tracker
        self.note(tracker.tracks)
        difference = await present.since(self.start)
        others = [phrase for phrase in tracker.tracks if phrase not in named]
        followed = await tracker.follow(present.look, present.body, others)
        found = {phrase: each for phrase, each in followed.items() if _is_located(each)}
        known = {name: each for name, each in named.items() if each and _is_located(each)}
        firsts = {name: self._firsts.get(name, []) for name in (*named, *followed)}
        origins = await asyncio.to_thread(self._origins, firsts)
        accounted = all(name in known or name in found for name in self._firsts)
        needed = self._listed or not accounted or self.inventory.has_unchosen_in(difference)
        listed = await self._inventory(present) if needed else []
        tracks = [each.track for each in (known | found).values()]
        left = await asyncio.to_thread(lambda: [e for e in listed if has_left(e, difference, tracks)])
        still = [each for each in listed if each not in left]
        left = [e for e in left if not any(_holds(e.located.solid, at) for at in self.handles)]
        left = _unclaimed(left, listed, dict(named) | found, origins)
        for each in left:
            self._name(each, origins, [*named, *found])
        latest = await present.follow_kind(EVERYTHING)
        spare = _spare(list(latest.values()), tracks, still, present.look.time_s)
        for name in known.keys() & tracker.tracks.keys():
            if own := _apart_from(spare, known[name].track, list(latest.values())):
                tracks[tracks.index(known[name].track)] = tracker.tracks[name] = own
                known[name] = Followed(own, Sign.SEEN, own.spots)
        missing = {}
        for each in left:
            phrase = self._phrases[each]
            origins[key(phrase)] = each.located.solid
            where = await asyncio.to_thread(_found, each, spare, tracks, present.now)
            if where:
                spare = [other for other in spare if other is not where]
                found[phrase] = self._keep(present, phrase, where, each.located.solid)
                tracks.append(where.track)
            else:
                missing[phrase] = each
        unexplained = []
        for name in (each for each in receivers if each in known):
            receiver = known[name].track
            rest = [each for each in tracks if not _same(each, receiver, present.look.time_s)]
            new = await asyncio.to_thread(new_in, receiver, origins.get(name), rest, difference)
            strays = [e for e in spare if e.track.confirmed and _lies_on(new, e.track)]
            for each in strays:
                phrase = _distinct(each.track.label, [*named, *found, *missing, *tracker.tracks])
                found[phrase] = self._keep(present, phrase, each, None)
                tracks.append(each.track)
                spare.remove(each)
            if len(new) and not strays:
                unexplained.append(name)
        asked = present.answered.kinds.get(EVERYTHING)
        wanted = bool(missing or unexplained)
        if asked and wanted:
            unsought = asked.handlings != tracker.hand.handlings or await asyncio.to_thread(
                _any_stood, list(missing.values()), asked.scene
            )
            wanted = (unsought or bool(unexplained)) and not await present.is_as_in(asked.scene)
        time_s, theirs = present.look.time_s, [each.track for each in known.values()]
        found = {
            phrase: each
            for phrase, each in found.items()
            if not any(_same(each.track, other, time_s) for other in theirs)
        }
        return Whereabouts(found, origins, missing, unexplained, wanted)

    def _origins(self, firsts: Mapping[str, Sequence[Solid]]) -> dict[str, Solid]:
        """A track may have been made after its object had moved."""
        return {
            name: solid
            for name, solids in firsts.items()
            for solid in solids
            if not is_refuted(solid, self.start)
        }

    async def _inventory(self, present: Refresher) -> list[Track]:
        if self._listed is None:
            finder = replace(present.tracker.finder, source=Listed(self.inventory))
            tracker, start = replace(present.tracker, finder=finder), self.start
            members = await census(present.ids, start.look, start.body, tracker, EVERYTHING)
            self._listed = [each.track for each in members]
        return self._listed

    def _name(self, listed: Track, origins: Mapping[str, Solid], taken: Sequence[str]) -> None:
        """With the phrase of the lost track that it had, or else with its label."""
        solid, used = listed.located.solid, {key(each) for each in taken}
        if listed in self._phrases and key(self._phrases[listed]) not in used:
            return
        had = [name for name, each in origins.items() if name not in used and coincide(each, solid)]
        every = [*taken, *self._firsts, *self._phrases.values()]
        self._phrases[listed] = had[0] if had else _distinct(listed.label, every)

    def _keep(
        self, present: Refresher, phrase: str, where: Followed, first: Solid | None
    ) -> Followed:
        track = replace(where.track, first=first)
        present.tracker.keep(present.ids, phrase, track)
        self.note({key(phrase): track})
        return replace(where, track=track)


def _is_located(followed: Followed) -> bool:
    return followed.sign is not Sign.LOST and not followed.track.stale


def _same(one: Track, two: Track, time_s: float) -> bool:
    return coincide(one.solid_at(time_s), two.solid_at(time_s))


def _holds(solid: Solid, point: Array) -> bool:
    level = solid.bottom - _ON_IT_M < point[2] < solid.top + _ON_IT_M
    return bool(level and solid.outside_by(point) < 3 * _ON_IT_M)


def _distinct(label: str, taken: Sequence[str]) -> str:
    label, used = label if key(label) else _UNNAMED, {key(each) for each in taken}
    numbered = (f"{label} {number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([label], numbered) if key(each) not in used)


def _unclaimed(
    left: Sequence[Track],
    listed: Sequence[Track],
    tracked: Mapping[str, Followed | None],
    origins: dict[str, Solid],
) -> list[Track]:
    """Those that have left, and are none of the tracked objects. It adds to `origins`."""
    rest, unplaced = list(left), []
    for name, followed in tracked.items():
        own = []
        if origin := origins.get(name):
            there = [each for each in listed if coincide(each.located.solid, origin)]
            track = followed.track if followed else next(iter(there), None)
            own = measurements_of(track, origin, listed) if track else []
        elif followed and "\n" in name:  # a member of a kind that may never have moved
            own = measurements_of(followed.track, followed.track.located.solid, listed)
            own = [each for each in own if each not in left]
        rest = [each for each in rest if each not in own]
        if followed and not own:
            unplaced.append((name, followed.track))
    placed = [e.track for name, e in tracked.items() if e and name not in dict(unplaced)]
    for name, track in unplaced:
        alias = any(coincide(track.located.solid, each.located.solid) for each in placed)
        best = max(rest, key=lambda each: resemblance(each, track), default=None)
        if best and not alias and name not in origins and resemblance(best, track):
            own = measurements_of(best, best.located.solid, listed)
            rest, origins[name] = [each for each in rest if each not in own], best.located.solid
            placed.append(track)
    distinct: list[Track] = []
    for each in rest:  # views that disagree on its size list it twice
        if not any(each in measurements_of(e, e.located.solid, rest) for e in distinct):
            distinct.append(each)
    return distinct


def _spare(
    latest: Sequence[Followed], tracks: Sequence[Track], still: Sequence[Track], time_s: float
) -> list[Followed]:
    """Those of the latest list that are neither tracked nor in the place that they always had."""
    listed = [each.track for each in latest if each.sign is not Sign.LOST]
    taken = [
        each
        for track in (*tracks, *still)
        for each in measurements_of(track, track.solid_at(time_s), listed)
    ]
    return [each for each in latest if each.track in listed and each.track not in taken]


def _apart_from(
    spare: Sequence[Followed], track: Track, latest: Sequence[Followed]
) -> Track | None:
    """The track of one object, if it has been of two that the latest list tells apart."""
    solid = track.located.solid
    inside = [each for each in spare if measurements_of(track, solid, [each.track])]
    own = measurements_of(track, solid, [each.track for each in latest])
    if solid.hollow or not (inside and own) or own[0].located.solid.length > _ONE * solid.length:
        return None
    return replace(track, located=own[0].located, spots=own[0].spots, seen_s=own[0].seen_s)


def _found(
    listed: Track, spare: Sequence[Followed], tracks: Sequence[Track], now: Snapshot
) -> Followed | None:
    """Near its place, among the spare objects of the latest list, or by its colours."""
    look, body = now.look, now.body

    def is_free(each: Followed) -> bool:
        taken = any(measurements_of(e, e.solid_at(look.time_s), [each.track]) for e in tracks)
        return not taken and size_ratio(each.track.located.solid, listed.located.solid) > _WHOLE

    near = follow(listed, look, body)
    if near.sign in (Sign.STILL, Sign.SEEN) and near.spots and is_free(near):
        return near
    best = max(spare, key=lambda each: resemblance(listed, each.track), default=None)
    if best and resemblance(listed, best.track):
        return best
    if place := likely_place(listed, look, body):
        moved = listed.displaced(replace(listed.located, solid=place), look.time_s, True)
        far = follow(replace(moved, moved=False), look, body)
        if far.sign is Sign.SEEN and far.track.located.measured and is_free(far):
            return far
    return None


def _lies_on(points: Array, track: Track) -> bool:
    solid = track.located.solid
    level = (points[:, 2] > solid.bottom - _ON_IT_M) & (points[:, 2] < solid.top + _ON_IT_M)
    own = level & (solid.outside_by(points) < _ON_IT_M)
    return bool(len(points)) and float(np.mean(own)) > _NEW_SHARE


def _any_stood(missing: Sequence[Track], then: Snapshot) -> bool:
    """Whether one of them was still in its place when the latest list was asked for."""
    return any(follow(each, then.look, then.body).sign is Sign.STILL for each in missing)
