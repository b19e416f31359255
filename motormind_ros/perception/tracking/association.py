"""Data association: which object a phrase means, by a vote of the views asked so far.

A view votes for the object that it chooses, and against any other that it plainly shows. A model
that is asked the same thing again repeats its mistake, so a camera has one vote until the robot has
changed the scene, or has moved the camera.

When the fixed views disagree, the wrist is asked if it shows a candidate. An unconfirmed target is
asked about again from the hover, and a tied receiver from above it. The fixed views vote again
after the grasp and after the release.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.observations import Mount
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import area, shared_area
from motormind_ros.perception.localization.finder import ViewResult
from motormind_ros.perception.localization.fusion import (
    Evidence,
    Hypothesis,
    hypotheses_from,
    is_payload,
)
from motormind_ros.perception.localization.outline import silhouette
from motormind_ros.perception.localization.solid import Located
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.tracking.appearance import Appearance
from motormind_ros.perception.tracking.colour_search import Blob, find_blob, grid_step
from motormind_ros.perception.tracking.remeasuring import NEAR_M
from motormind_ros.perception.tracking.tracks import Track, same_object

IN_THE_JAWS = "held"  # the method of a track that stands for the payload
_CLEAR_LEAD = 2
_MOST_RIVALS = 3
_SAME_POSE_M = 0.05
_SAME_TOP_M = 0.01
_BEYOND_THE_BOX = 3.0  # edge sigmas; pixels farther out are a neighbour's
_LEAST_FILL = 0.08  # of its box; a pen that lies aslant fills more


def voter_id(posed: PosedFrame, grasp_events: int) -> str:
    """The key of this view's vote. A grasp, a release or a move of the camera changes it."""
    on_wrist = posed.camera.mount is Mount.WRIST
    where = np.rint(posed.pose.position / _SAME_POSE_M).astype(int).tolist() if on_wrist else ""
    return f"{posed.name} {grasp_events} {where}"


def associate(
    existing: Sequence[Track],
    answers: Sequence[ViewResult],
    frame_set: FrameSet,
    robot: RobotGeometry,
    grasp_events: int,
    afresh: bool = False,
) -> Track | None:
    """The best of the existing tracks and of the new answers, with the others as its rivals.

    With `afresh`, an estimate on which several views agree replaces a tracked one, even if that has
    the smaller error bar. None if there is no track and no view found anything.
    """
    tracks = list(existing)
    missed = {name: -1 for each in existing for name in _supporters(each)}
    own: list[list[ViewResult]] = [[] for _ in tracks]
    held = [each for each in existing if each.located.method == IN_THE_JAWS]
    elsewhere = [
        each for each in answers if not (held and _chooses(each, held[0], frame_set, robot))
    ]
    views = [each.evidence for each in elsewhere if each.evidence]
    for found in hypotheses_from(views, robot, not frame_set.use_depth):
        supporters = [each for each in answers if found.rests_on(each.evidence)]
        known = [
            i for i, each in enumerate(existing) if _chooses(supporters[0], each, frame_set, robot)
        ]
        if known:
            tracks[known[0]] = _renewed(tracks[known[0]], found, frame_set, robot, afresh)
            own[known[0]] += supporters
        else:
            tracks.append(replace(track_of(found, frame_set, robot), votes=missed))
            own.append(supporters)
    for index, track in enumerate(tracks):
        cast = {
            voter_id(each.posed, grasp_events): 1
            if each in own[index]
            else _vote(each, track, frame_set, robot)
            for each in answers
        }
        tracks[index] = replace(track, votes={**track.votes, **cast}, rivals=())
    return _winner(tracks, frame_set) if tracks else None


def _winner(tracks: list[Track], frame_set: FrameSet) -> Track:
    # Among equals, the one that stood before comes first.
    best, *rivals = sorted(tracks, key=lambda each: (-each.score, not each.located.measured))
    # What the same boxes stand for is the same object, measured in two ways.
    rivals = [each for each in rivals if not _supporters(each) <= _supporters(best)]
    lead = min(_CLEAR_LEAD, len(frame_set.observation.views))
    confirmed = best.score >= lead and all(each.score < best.score for each in rivals)
    rivals = [replace(each, confirmed=False) for each in rivals[:_MOST_RIVALS]]
    remarks = []
    for other in [] if confirmed else rivals:
        apart = length(other.solid_at(frame_set.time_s).xy - best.solid_at(frame_set.time_s).xy)
        best = replace(best, located=replace(best.located, disagreement_m=apart))
        remarks.append(
            f"the views disagree: {' and '.join(other.located.cameras)} chose "
            f"'{other.label}', {apart * 1e3:.0f} mm away, which was set aside"
        )
    return replace(best, rivals=tuple(rivals), confirmed=confirmed, remarks=tuple(remarks))


def kept_distinct(one: Track, two: Track, frame_set: FrameSet) -> tuple[Track, Track]:
    """A target and its receiver. If they coincide, the less certain takes its next rival."""
    first, second = (each.located_at(frame_set.time_s) for each in (one, two))
    if not same_object(first, second) or abs(first.solid.top - second.solid.top) > _SAME_TOP_M:
        return one, two
    if one.rivals and one.score < two.score:
        return runner_up(one, frame_set), two
    return one, runner_up(two, frame_set) if two.rivals and two.score < one.score else two


def runner_up(track: Track, frame_set: FrameSet) -> Track:
    """The track's best rival. The views that chose the track were mistaken, so they abstain."""
    void = dict.fromkeys(_supporters(track), 0)
    return _winner(
        [replace(each, votes={**each.votes, **void}) for each in track.rivals], frame_set
    )


def _supporters(track: Track) -> set[str]:
    return {name for name, vote in track.votes.items() if vote > 0}


def _chooses(answer: ViewResult, track: Track, frame_set: FrameSet, robot: RobotGeometry) -> bool:
    sighting, solid = answer.sighting, track.solid_at(frame_set.time_s)
    if sighting is None:
        return False
    patch = answer.evidence.patch if answer.evidence else None
    shared = shared_area(sighting.box, answer.posed.box_around(solid.hull()))
    piece = shared / max(area(sighting.box), 1.0)
    if track.located.method == IN_THE_JAWS:  # the fingers hide some of it
        return is_payload(sighting, robot) or (patch is None and piece > 0.5)
    fits = sighting.fits(solid, track.located.error_m)
    if patch is None or track.appearance is None:
        return fits
    alike = track.appearance.likeness(answer.posed, patch.pixels)
    return bool((fits and alike > 0.3) or (piece > 0.7 and alike > 0.8))


def _vote(answer: ViewResult, track: Track, frame_set: FrameSet, robot: RobotGeometry) -> int:
    if _chooses(answer, track, frame_set, robot):
        return 1
    posed, solid = answer.posed, track.solid_at(frame_set.time_s)
    if answer.sighting is not None:
        return -int(posed.shows(solid.centre))
    if posed.camera.mount is Mount.WRIST:
        edge = np.column_stack([solid.outline(4), np.full(4, solid.top)])
        return -int(robot.load is None and all(map(posed.shows, edge)))
    now = (
        track.appearance
        and not track.moved
        and find_blob(posed, robot, solid, track.appearance, NEAR_M)
    )
    return -int(
        bool(now and now.shortfall_px(solid).max() < 0.25 * (now.box[2:] - now.box[:2]).max())
    )


def track_of(found: Hypothesis, frame_set: FrameSet, robot: RobotGeometry) -> Track:
    """A new track, with its colours and its blob in every fixed view, even one that missed it."""
    solid, fixed = found.located.solid, frame_set.mounted(Mount.FIXED)
    shown = [view for view in found.views if not view.hidden] or found.views
    boxed = {view.sighting.posed: _pixels_of(view) for view in shown}
    appearance = Appearance.of(list(boxed.items()), fixed)
    reach_m = NEAR_M / 2 + found.located.error_m
    blobs = [
        Blob(posed, boxed[posed], solid)
        if posed in boxed
        else find_blob(posed, robot, solid, appearance, reach_m)
        for posed in fixed
    ]
    return Track(
        found.label, found.located, frame_set.time_s, appearance, tuple(filter(None, blobs)), solid
    )


def _pixels_of(view: Evidence) -> Array:
    """The object's pixels; the ellipse in its box if neither depth nor colour outlines it."""
    sighting = view.sighting
    if (pixels := view.patch.pixels if view.patch else silhouette(sighting)) is not None:
        margin = _BEYOND_THE_BOX * sighting.sigma_px[:2]
        inside = (pixels > sighting.box[:2] - margin) & (pixels < sighting.box[2:] + margin)
        pixels = pixels[inside.all(axis=1)]
        if len(pixels) * grid_step(pixels) ** 2 > _LEAST_FILL * area(sighting.box):
            return pixels
    pixels = np.mgrid[sighting.window(0.0)][::-1].reshape(2, -1).T.astype(float)
    halves = np.maximum((sighting.box[2:] - sighting.box[:2]) / 2, 1.0)
    pixels = pixels[np.linalg.norm((pixels - sighting.middle) / halves, axis=1) <= 1]
    return pixels if len(pixels) else np.clip(sighting.middle, 0, sighting.posed.size_px - 1)[None]


def _renewed(
    track: Track, found: Hypothesis, frame_set: FrameSet, robot: RobotGeometry, afresh: bool
) -> Track:
    """The track with a new estimate, if that is better, or the old one led to a miss."""
    before, now = track.located_at(frame_set.time_s), found.located
    unseen = not track.blobs or track.stale
    if not (unseen or now.error_m < before.error_m or (afresh and len(found.views) > 1)):
        return replace(track, wrist_checked=track.wrist_checked and not afresh)
    new = track_of(found, frame_set, robot)
    # One view may have shown only a piece of it, which tells nothing of its height.
    outvoted = afresh and len(before.cameras) == 1 < len(found.views)
    return replace(
        track,
        located=reconciled(now, before, track.stale or outvoted),
        seen_s=new.seen_s,
        appearance=track.appearance or new.appearance,
        blobs=new.blobs,
        wrist_checked=False,
        stale=False,
    )


def reconciled(now: Located, earlier: Located, stale: bool) -> Located:
    """A new estimate, corrected by an earlier one of the same object.

    Depth cannot tell where one stacked thing ends and the next begins, but the earlier height can.
    """
    if not (earlier.measured and same_object(earlier, now)):
        return now
    solid, before = now.solid, earlier.solid
    if not now.measured:
        return replace(now, solid=before.at(solid.xy))
    if abs(solid.top - before.top) < _SAME_TOP_M:
        hollow = solid.hollow or before.hollow  # it may have been filled
        # Among flush neighbours only its top showed, and they passed for what it lay on.
        height = before.height if before.height > _SAME_TOP_M else solid.height
        return replace(now, solid=replace(solid, bottom=solid.top - height, hollow=hollow))
    if solid.top > before.top and not stale:  # something stands on it
        return earlier
    return now
