"""Set-of-mark prompting: numbers the objects for the model, and applies its choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import vector
from motormind_ros.core.observations import CloseUp, Crop, MarkedObject
from motormind_ros.perception.camera.crop_sheet import crop_sheet
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.localization.boxes import area, shared_area
from motormind_ros.perception.tracking.association import voter_id
from motormind_ros.perception.tracking.matching import coincide, measurements_of
from motormind_ros.perception.tracking.tracker import Tracker
from motormind_ros.perception.tracking.tracks import IDENTIFIED, Track, key

MOST_MARKS = 16  # more crops in one picture would be no larger than in the frame
_SLIM = 0.35  # of another named object's width: what is narrower is not that object
_SURER = 1.5  # times smaller, of an error bar
_LEAST_IN_VIEW, _MOSTLY = 0.25, 0.5  # of a box's area


@dataclass(frozen=True, eq=False)
class Mark:
    """A numbered object. Its number is its place in the list of marks, from 1."""

    track: Track
    phrases: tuple[str, ...] = ()
    held: bool = False


def marks_of(
    tracker: Tracker, others: Sequence[Track], wanted: Sequence[str], frame_set: FrameSet
) -> list[Mark]:
    """The tracked objects and the `others`, each once, ordered by position to give no hint."""
    marks, grip = [], tracker.grasp_state.grip
    if grip:
        load = replace(grip.track or Track("", grip.carried(frame_set.arm)), velocity=np.zeros(2))
        marks.append(
            Mark(replace(load, located=grip.carried(frame_set.arm)), (grip.load.phrase,), True)
        )
    keys = list(map(key, wanted))
    tracked = sorted(tracker.tracks.items(), key=lambda each: each[0] not in keys)
    found = [Mark(_as_listed(e, others), (phrase,)) for phrase, e in tracked if not e.stale]
    others = [e for e in others if not any(_is_glimpse_of(e, mark.track) for mark in found)]
    size_m = (marks + found)[0].track.located.solid.length if marks + found else 0.0
    # On a crowded table, those that could most easily be mistaken for it come first.
    found += map(Mark, sorted(others, key=lambda each: abs(each.located.solid.length - size_m)))
    for mark in found:
        same = [n for n, each in enumerate(marks) if _are_one(each, mark, frame_set.time_s)]
        if same:
            marks[same[0]] = replace(marks[same[0]], phrases=marks[same[0]].phrases + mark.phrases)
        else:
            marks.append(mark)
    return sorted(marks[:MOST_MARKS], key=lambda each: tuple(each.track.located.solid.xy))


def _are_one(one: Mark, two: Mark, time_s: float) -> bool:
    """What lies on furniture may be measured down to the table, and is then about as large."""
    solids = one.track.solid_at(time_s), two.track.solid_at(time_s)
    narrow_m, wide_m = sorted(each.width for each in solids)
    return coincide(*solids) and not (one.phrases and two.phrases and narrow_m < _SLIM * wide_m)


def _is_glimpse_of(listed: Track, known: Track) -> bool:
    """Whether one view has listed a piece of a known object, in its place or without depth."""
    solid, seen = known.located.solid, listed.located
    if listed.confirmed or key(listed.label) != key(known.label):
        return False
    if seen.measured and solid.outside_by(seen.solid.xy) > 0:
        return False
    return any(
        shared_area(each.box, each.posed.box_around(solid.hull())) > _MOSTLY * area(each.box)
        for each in listed.blobs
        if (each.posed.name,) == seen.cameras
    )


def _as_listed(track: Track, listed: Sequence[Track]) -> Track:
    """A mask that has run onto a container would give its object a second number."""
    own = measurements_of(track, track.located.solid, listed)[:1]
    surer = [e for e in own if key(e.label) == key(track.label) and e.confirmed]
    if surer and _SURER * surer[0].located.error_m < track.located.error_m:
        return replace(track, located=surer[0].located)
    return track


def with_payload_moved(marks: Sequence[Mark], tracker: Tracker, frame_set: FrameSet) -> list[Mark]:
    """The marks, with the payload's moved to where the jaws are in this observation."""
    if (grip := tracker.grasp_state.grip) is None:
        return list(marks)
    located = grip.carried(frame_set.arm)
    return [replace(e, track=replace(e.track, located=located)) if e.held else e for e in marks]


def close_ups_of(
    marks: Sequence[Mark], frame_set: FrameSet
) -> tuple[list[MarkedObject], list[CloseUp]]:
    """The marked objects, and a sheet of their crops from each camera that has any in view."""
    solids = [each.track.solid_at(frame_set.time_s) for each in marks]
    objects = []
    for number, (mark, solid) in enumerate(zip(marks, solids, strict=True), 1):
        shift_m = vector(*(solid.xy - (mark.track.first or solid).xy))
        objects.append(MarkedObject(number, mark.phrases, shift_m, mark.held))
    close_ups = []
    for posed in frame_set.posed_frames:
        size, boxes = np.tile(posed.size_px, 2), {}
        for number, solid in enumerate(solids, 1):
            whole = posed.box_around(solid.hull())
            box = np.clip(whole, 0, size)
            ahead = posed.depth_of(solid.centre) > 0
            if ahead and area(box) > _LEAST_IN_VIEW * area(whole):
                boxes[number] = box
        if boxes:
            sheet = crop_sheet(posed, boxes, frame_set.settings.jpeg_quality)
            crops = tuple(Crop(number, *(box / size).tolist()) for number, box in boxes.items())
            close_ups.append(CloseUp(voter_id(posed, 0), sheet, crops))
    return objects, close_ups


def reassign(
    tracker: Tracker, marks: Sequence[Mark], phrase: str, number: int, former: str
) -> list[Mark]:
    """Make `phrase` mean mark `number`, or none with 0. Its old object is now called `former`.

    Returns the marks with their new phrases. Raises `MotorMindError` for an unknown number.
    """
    if number > len(marks):
        raise MotorMindError(
            Code.UNKNOWN_MARK, f"there is no marked object {number}; magnify again"
        )
    grasp_state, name = tracker.grasp_state, key(phrase)
    if mistaken := tracker.tracks.pop(name, None):
        tracker.tracks[key(former)] = replace(mistaken, label=former, rivals=())
    if grasp_state.grip and grasp_state.grip.load.phrase == name:
        load = replace(grasp_state.grip.load, phrase=key(former))
        grasp_state.grip = replace(grasp_state.grip, load=load, remarks=())
    if number:
        mark = marks[number - 1]
        tracker.tracks[name] = replace(
            mark.track, label=phrase, votes=IDENTIFIED, rivals=(), confirmed=True, stale=mark.held
        )

    def phrases(index: int, mark: Mark) -> tuple[str, ...]:
        kept = [each for each in mark.phrases if each not in (name, key(former))]
        return (*kept, *[key(former)] * (name in mark.phrases), *[name] * (index == number))

    return [replace(mark, phrases=phrases(index, mark)) for index, mark in enumerate(marks, 1)]
