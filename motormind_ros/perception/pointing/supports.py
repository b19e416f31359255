"""The object that a place was marked on, so that a tray's corner goes along with the tray."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from motormind_ros.core.geometry import Array, from_rpy, length
from motormind_ros.core.places import Place
from motormind_ros.perception.localization.solid import Located, Solid, wrapped
from motormind_ros.perception.pointing.destination import heading_period, resolved
from motormind_ros.perception.scene.difference import Snapshot
from motormind_ros.perception.scene.turns import Turns
from motormind_ros.perception.tracking.tracks import Track, key, same_object

_ON_M = 0.01  # a mark's height may be this far beyond its object's
_UNMOVED_M = 0.012  # two measurements of a large object that has not moved differ by less

Point = tuple[float, ...]  # a measured place's `point_m`, which tells it from any other


@dataclass
class Supports:
    """One mission's. What lies under a mark is looked for only once a subgoal uses it."""

    turns: Turns = field(default_factory=Turns)
    pending: dict[Point, Snapshot] = field(default_factory=dict)  # on which each was marked
    lost: set[Point] = field(default_factory=set)  # their object has left, and cannot be followed
    _releases: dict[Point, int] = field(default_factory=dict)  # of `turns`, when each was marked
    _under: dict[Point, Track] = field(default_factory=dict)  # as it stood then

    def mark(self, place: Place, now: Snapshot) -> None:
        """This place has been measured on this observation."""
        self.pending[place.point_m], self._releases[place.point_m] = now, self.turns.releases
        self.lost.discard(place.point_m)

    def unattached(self, places: Sequence[Place]) -> dict[Snapshot, list[Place]]:
        """Those for which that is still to do, by the observation on which they were marked."""
        marked: dict[Snapshot, list[Place]] = {}
        for each in places:
            if then := self.pending.get(each.point_m):
                marked.setdefault(then, []).append(each)
        return marked

    def attach(self, place: Place, listed: Sequence[Track], mover: Track | None) -> Track | None:
        """The object under the place, which it follows from now on.

        That is never the `mover`, which is to go there, nor one that shares its label with
        another, since it could not be told from that one after a move.
        """
        self.pending.pop(place.point_m, None)
        if (track := object_under(place, listed)) is None:
            return None
        if sum(key(each.label) == key(track.label) for each in listed) > 1 or not key(track.label):
            return None
        if mover and same_object(
            replace(mover.located, solid=mover.first or mover.located.solid), track.located
        ):
            return None
        self._under[place.point_m] = track
        return track

    def landmarks(self, places: Sequence[Place]) -> list[str]:
        """The phrases of the objects that these places follow."""
        under = [self._under[each.point_m].label for each in places if each.point_m in self._under]
        return [*(phrase for each in places for phrase in each.objects), *under]

    def resolved(self, place: Place, located: Callable[[str], Located | None]) -> Place | None:
        """As `destination.resolved`, and moved as the object under it has been."""
        found, under = resolved(place, located), self._under.get(place.point_m)
        if found is None or under is None:
            return found
        if (now := located(under.label)) is None:
            return None
        phrase, then = key(under.label), under.located.solid
        marked = self._releases.get(place.point_m, 0)
        before_rad = self.turns.of(phrase, then, slice(marked)) or 0.0
        after_rad = self.turns.of(phrase, now.solid, slice(marked, None))
        if after_rad is None and length(now.solid.xy - then.xy) < now.error_m - _UNMOVED_M:
            return found  # so poor an estimate does not show a move
        return _carried(
            found, then, now.solid, 0.0 if after_rad is None else after_rad - before_rad
        )


def object_under(place: Place, listed: Sequence[Track]) -> Track | None:
    """The smallest of all the objects that a place lies on."""
    under = [each for each in listed if each.confirmed and _bears(each.located.solid, place)]
    return min(under, key=lambda each: each.located.solid.length, default=None)


def _bears(solid: Solid, place: Place) -> bool:
    lowest = solid.top if solid.hollow is False else solid.bottom
    level = lowest - _ON_M < place.point_m[2] < solid.top + _ON_M
    return bool(level and solid.outside_by(place.position) < 0)


def _carried(place: Place, then: Solid, now: Solid, turn_rad: float) -> Place:
    """An outline does not tell a half turn, so it only corrects the turn that the jaws made."""
    if not then.round:
        turn_rad += wrapped(now.yaw - then.yaw - turn_rad, heading_period(then))
    rotation = from_rpy(0.0, 0.0, turn_rad)

    def moved(xy: Array) -> Array:
        return np.asarray((xy - then.xy) @ rotation[:2, :2].T + now.xy)

    xy = moved(place.position[:2])
    if length(xy - place.position[:2]) < _UNMOVED_M:
        return place
    return replace(
        place,
        point_m=(*xy.tolist(), place.point_m[2] + now.top - then.top),
        normal=tuple((rotation @ place.normal).tolist()) if place.normal else (),
        outline_m=tuple(moved(place.outline).ravel().tolist()),
    )
