"""Answers the planner's request to measure its places."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import quoted
from motormind_ros.core.places import ImageMark, Place
from motormind_ros.core.plan import Relation, Subgoal
from motormind_ros.core.values import Ids
from motormind_ros.perception.localization.boxes import EVERYTHING, Detection, Query
from motormind_ros.perception.localization.finder import Hint
from motormind_ros.perception.pointing.destination import check_reach, resolved
from motormind_ros.perception.pointing.marks import pointed, sighting_of
from motormind_ros.perception.pointing.supports import object_under
from motormind_ros.perception.predicates.counting import find_all
from motormind_ros.perception.scene.difference import Difference, Snapshot
from motormind_ros.perception.tracking.association import associate
from motormind_ros.perception.tracking.inventory import has_left
from motormind_ros.perception.tracking.tracker import Tracker
from motormind_ros.perception.tracking.tracks import IDENTIFIED, Track, key


@dataclass(frozen=True)
class _MarkedBoxes:
    """The planner's marks, as the source of one phrase's boxes."""

    phrase: str
    marks: tuple[ImageMark, ...]

    async def find(self, query: Query) -> Mapping[str, Detection]:
        mark = next(each for each in self.marks if each.camera == query.posed.name)
        return {self.phrase: Detection(self.phrase, (mark.left, mark.top, mark.right, mark.bottom))}


async def find_place(ids: Ids, place: Place, now: Snapshot, tracker: Tracker) -> tuple[Place, str]:
    """The place resolved on this observation, or as it came with why it cannot be used.

    With both marks and an object, that phrase means the marked object from now on.
    """
    try:
        found = await _found(ids, place, now, tracker)
        if not (place.marks and place.objects):  # or it may be only a landmark
            check_reach(found, now.robot.rig)
    except NoAnchor as error:
        return place, error.message
    if place.marks and not place.objects:
        tracker.supports.mark(found, now)
    return found, ""


async def find_supports(ids: Ids, subgoal: Subgoal, tracker: Tracker, now: Snapshot) -> list[str]:
    """Track what its places were marked on. Returns those objects' phrases, the first time.

    A destination is followed until the last verdict. Other marks are used at once, so they are
    left alone unless their object has left its place, and are `lost` if it cannot be followed.
    """
    supports, is_destination = tracker.supports, subgoal.relation is Relation.AT
    mover = tracker.get(subgoal.target) if is_destination else None
    phrases = []
    for then, places in supports.unattached(subgoal.places).items():
        difference = Difference(then, now)
        if not (is_destination or await asyncio.to_thread(_has_changed, difference)):
            continue
        members = await find_all(ids, then.frame_set, then.robot, tracker, EVERYTHING)
        listed = [each.track for each in members]
        left = cache(partial(_has_left, listed, difference))
        for place in places:
            if not (is_destination or await asyncio.to_thread(left, object_under(place, listed))):
                continue
            if track := supports.attach(place, listed, mover):
                if tracker.get(track.label) is None:
                    tracker.keep(ids, track.label, replace(track, votes=IDENTIFIED))
                phrases.append(track.label)
            elif not is_destination:
                supports.lost.add(place.point_m)
    return list(dict.fromkeys(phrases))


def _has_changed(difference: Difference) -> bool:
    return difference.found


def _has_left(listed: Sequence[Track], difference: Difference, track: Track | None) -> bool:
    """Whether the frames show it, since two estimates of a half hidden mat can be far apart."""
    others = [each.located.solid for each in listed if each is not track]
    return track is not None and has_left(track, difference, (), others)


async def _found(ids: Ids, place: Place, now: Snapshot, tracker: Tracker) -> Place:
    frame_set, robot, grip = now.frame_set, now.robot, tracker.grasp_state.grip
    held = grip.load.phrase if grip else None
    if place.marks and place.objects:
        await _identify(ids, place, now, tracker)
    elif place.marks:
        place = await asyncio.to_thread(pointed, place, frame_set.posed_frames, robot)
    else:
        free = [each for each in place.objects if key(each) != held]
        await tracker.ensure(ids, frame_set, robot, free, (), False)
    if (found := resolved(place, tracker.located)) is None:
        lost = " or ".join(quoted(each) for each in place.objects if not tracker.located(each))
        raise NoAnchor(f"no camera finds {lost}")
    return found


async def _identify(ids: Ids, place: Place, now: Snapshot, tracker: Tracker) -> None:
    frame_set, robot, phrase = now.frame_set, now.robot, place.objects[0]
    frames = [sighting_of(each, frame_set.posed_frames).posed for each in place.marks]
    finder = replace(tracker.finder, source=_MarkedBoxes(phrase, place.marks))
    results = (await finder.ask(ids, frame_set, robot, frames, {phrase: Hint()}))[phrase]
    events = tracker.grasp_state.grasp_events
    track = await asyncio.to_thread(associate, (), results, frame_set, robot, events, False)
    if track is None:
        raise NoAnchor("no object is measured within its box")
    if track.rivals:
        raise NoAnchor("its two boxes are on different objects: mark the same one in both")
    tracker.keep(ids, phrase, replace(track, votes=IDENTIFIED, confirmed=True))
