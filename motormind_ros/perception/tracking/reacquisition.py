"""Follows a track from one look to the next by colour and depth, with no question to the model.

A shift is measured within each camera, so that calibration error cancels. One shift may be a
push as well as a conveyor, so a velocity takes three positions on one line.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.scene import Mount
from motormind_ros.perception.camera.frame_set import Look
from motormind_ros.perception.camera.posed_frame import Shot
from motormind_ros.perception.localization.fusion import COVER
from motormind_ros.perception.localization.shape import solid_from
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.scene.robot_geometry import Body
from motormind_ros.perception.tracking.spots import Spot, sees_through, spot
from motormind_ros.perception.tracking.tracks import Track

NEAR_M = 0.03
_FAR_M = 0.3
_DRIFT_M_S = 0.002  # so slow a motion passes unnoticed at first
_LEAST_SHIFT_M = 0.004
_ON_LINE_M = 0.005
_JUMP_M = 0.015  # beyond this it may have turned as well
_PATH_POINTS = 8
_HOUSING_M = 0.04  # a wrist camera is itself a part of the robot


class Sign(Enum):
    STILL = "still"  # a camera shows no change at all since it was last seen
    SEEN = "seen"
    HIDDEN = "hidden"  # no camera shows it, and none shows that it has gone
    LOST = "lost"


@dataclass(frozen=True, eq=False)
class Followed:
    track: Track
    sign: Sign
    spots: tuple[Spot, ...] = ()  # in this look, or in an earlier one that looked the same


def follow(track: Track, look: Look, body: Body) -> Followed:
    if track.looks is None:
        return Followed(track, Sign.LOST if track.stale else Sign.HIDDEN)
    elapsed = look.time_s - track.seen_s
    expected = track.solid_at(look.time_s)
    if lies_still(track, look):
        return Followed(_halted(track, look), Sign.STILL, track.spots)
    gone = _is_gone(track, expected, look)
    unsure = (_DRIFT_M_S + 0.2 * length(track.velocity)) * abs(elapsed)
    near = min(NEAR_M + unsure + expected.length / 4, _FAR_M)
    spots = _spots(track, look, body, expected, near)
    if followed := _explained(track, look, spots, gone):
        return followed
    if not track.spots and (followed := _from_the_wrist(track, look, body)):
        return followed
    if not (gone or track.stale) and _is_screened(expected, look, body):
        return Followed(track, Sign.HIDDEN)
    for each in _spots(track, look, body, expected, _FAR_M):
        if _is_new(each, track):
            there = expected.at(each.place(expected))
            if found := _explained(track, look, _spots(track, look, body, there, NEAR_M), True):
                return found
    return Followed(track, Sign.LOST)


def lies_still(track: Track, look: Look) -> bool:
    """Depth tells where colour cannot, if the object is like what is behind it."""
    return is_unchanged(track.spots, look) and not _is_gone(track, track.located.solid, look)


def is_unchanged(spots: Sequence[Spot], look: Look) -> bool:
    """One camera is enough, since the arm may pass in front of the others."""
    shots = {shot.name: shot for shot in look.mounted(Mount.FIXED)}
    if not any(each.shot.name in shots for each in spots):
        shots = {shot.name: shot for shot in look.shots}
    return any(
        each.looks_the_same(shots[each.shot.name]) for each in spots if each.shot.name in shots
    )


def _spots(track: Track, look: Look, body: Body, solid: Solid, reach_m: float) -> list[Spot]:
    assert track.looks is not None
    shots = look.mounted(Mount.FIXED)
    return [found for shot in shots if (found := spot(shot, body, solid, track.looks, reach_m))]


def _is_gone(track: Track, expected: Solid, look: Look) -> bool:
    shift = expected.centre - track.located.solid.centre
    surfaces = {each.shot.name: each.points for each in track.spots if each.points is not None}
    shots = look.mounted(Mount.FIXED)
    if surfaces:
        return any(sees_through(s, surfaces[s.name] + shift) for s in shots if s.name in surfaces)
    ring = expected.xy + 0.4 * (expected.outline() - expected.xy)
    top = np.column_stack([ring, np.full(len(ring), expected.top)])
    return not expected.hollow and any(sees_through(shot, top) for shot in shots)


def _is_screened(solid: Solid, look: Look, body: Body) -> bool:
    """Whether the robot stands between it and a camera, or depth shows something else there."""
    return any(s.has_depth or _is_behind_robot(solid, s, body) for s in look.mounted(Mount.FIXED))


def _is_behind_robot(solid: Solid, shot: Shot, body: Body) -> bool:
    way = solid.centre - shot.pose.position
    shares = np.arange(_HOUSING_M, length(way), 0.01)[:, None] / length(way)
    return bool(
        body.covers(shot.pose.position + shares * way, links=shot.camera.mount is Mount.FIXED).any()
    )


def _is_new(found: Spot, track: Track) -> bool:
    """What was there while the object was elsewhere is a look-alike."""
    earlier = [each.shot for each in track.spots if each.shot.name == found.shot.name]
    return bool(earlier) and not found.looks_the_same(earlier[0])


def _explained(track: Track, look: Look, spots: list[Spot], gone: bool) -> Followed | None:
    """What the spots say became of it, if they are enough to tell."""
    if not spots:
        return None
    solid, expected = track.located.solid, track.solid_at(look.time_s)
    shift = _shift(track, spots)
    located = None
    if shift is not None and length(solid.xy + shift - expected.xy) < _JUMP_M:
        if length(shift) < _LEAST_SHIFT_M:
            return Followed(_halted(track, look), Sign.SEEN, tuple(spots))
        located = replace(track.located, solid=solid.at(solid.xy + shift))
    elif track.spots and not gone and all(each.lies_within(expected, _JUMP_M) for each in spots):
        return Followed(replace(track, stale=False), Sign.SEEN, tuple(spots))  # a piece of it
    else:
        moved_on = not track.spots or track.is_moving
        arrived = [each for each in spots if moved_on or _is_new(each, track)]
        located = _measured_again(track.located, arrived, bool(track.spots))
        track = replace(track, looked_closely=False)
    if located is None:
        return None
    return Followed(_advanced(track, located, spots, look.time_s), Sign.SEEN, tuple(spots))


def _shift(track: Track, spots: Sequence[Spot]) -> Array | None:
    """By the cameras that see as much of it as they did before, if they agree."""
    solid, before = track.located.solid, {each.shot.name: each for each in track.spots}
    shifts = []
    for now in spots:
        if then := before.get(now.shot.name):
            xy = now.place(solid)
            change = now.shortfall_px(solid.at(xy)) - then.shortfall_px(solid)
            if (np.abs(change) < 2.5 + 0.03 * (now.box[2:] - now.box[:2])).all():
                shifts.append(xy - then.place(solid))
    if not shifts or length(np.ptp(shifts, axis=0)) > 0.006 + 0.1 * length(shifts[0]):
        return None
    return np.asarray(np.mean(shifts, axis=0))


def _measured_again(known: Located, spots: Sequence[Spot], whole: bool) -> Located | None:
    """From the spots alone, with the size that it had. `whole` refuses a mere piece of it."""
    before, cameras = known.solid, tuple(each.shot.name for each in spots)
    patches = [patch for each in spots if (patch := each.patch)]
    if not patches:
        return _placed(known, spots, whole) if spots else None
    middles = np.array([np.median(patch.points[:, :2], axis=0) for patch in patches])
    if length(np.ptp(middles, axis=0)) > before.length + _JUMP_M:
        return None  # two things of one colour
    seen = solid_from(patches)
    sides = sorted((before.length, before.width, before.height))
    if seen.length > 1.15 * length(sides[1:]) + 0.008:
        return None
    hidden = max(before.length - seen.length, 0.0) / 2
    if hidden > (0.12 if whole else 0.35) * before.length + 0.002:
        return None
    if seen.length > 1.45 * before.length + 0.005:  # it has toppled
        solid = replace(seen, bottom=min(seen.bottom, seen.top - sides[0]))
    else:
        # A corner that two cameras see from one side can look round.
        yaw = before.yaw if seen.round else seen.yaw
        bottom = min(seen.bottom, seen.top - before.height)
        solid = replace(before, xy=seen.xy, yaw=yaw, bottom=bottom, top=seen.top)
    sigma = min(each.shot.calibration_sigma(seen.centre) for each in spots)
    return Located(solid, COVER * length([sigma, 0.002]) + hidden, "depth", cameras, measured=True)


def _placed(known: Located, spots: Sequence[Spot], whole: bool) -> Located | None:
    """Without depth: by the outline, at the height that it is believed to have."""
    solid = known.solid
    places = np.array([each.place(solid) for each in spots])
    scale = np.array([each.shot.metres_per_pixel(solid.centre) for each in spots])
    short = [each.shortfall_px(solid.at(xy)).max() for each, xy in zip(spots, places, strict=True)]
    short_m = np.array(short) * scale
    hidden, apart = max(float(short_m.min()), 0.0) / 2, length(np.ptp(places, axis=0))
    if apart > 0.025 + hidden or hidden > (0.2 if whole else 0.35) * solid.length:
        return None
    best = spots[int(short_m.argmin())]
    error = COVER * length([best.shot.calibration_sigma(solid.centre), 0.003]) + hidden
    method = "wrist" if best.shot.camera.mount is Mount.WRIST else "plane"
    cameras = tuple(each.shot.name for each in spots)
    return Located(solid.at(best.place(solid)), error, method, cameras, apart)


def _from_the_wrist(track: Track, look: Look, body: Body) -> Followed | None:
    """What was set down behind a container's wall shows only from above."""
    assert track.looks is not None
    solid = track.located.solid
    for shot in look.mounted(Mount.WRIST):
        found = spot(shot, body, solid, track.looks, 2 * NEAR_M)
        if found and (located := _placed(track.located, [found], False)):
            return Followed(replace(track, located=located, stale=False), Sign.SEEN, (found,))
        if not found and shot.shows(solid.centre) and not _is_behind_robot(solid, shot, body):
            return Followed(track, Sign.LOST)
    return None


def _halted(track: Track, look: Look) -> Track:
    """It shows where it was. That ends a motion which should have shown by now."""
    pace = track.velocity if len(track.path) != 2 else apparent_velocity(track)
    if length(pace) * (look.time_s - track.seen_s) > 1.5 * _LEAST_SHIFT_M:
        track = replace(track, velocity=np.zeros(2), path=())
    return replace(track, stale=False) if track.stale else track


def apparent_velocity(track: Track) -> Array:
    elapsed, *shift = track.path[-1] - track.path[0]
    return np.array(shift) / max(elapsed, 1e-3)


def _advanced(track: Track, located: Located, spots: Sequence[Spot], time_s: float) -> Track:
    last = np.array([track.seen_s, *track.located.solid.xy])
    earlier = track.path or ((last,) if track.spots else ())
    path = (*earlier[-_PATH_POINTS:], np.array([time_s, *located.solid.xy]))
    while len(path) > 2 and not _is_straight(np.array(path)):
        path = path[1:]
    track = replace(
        track, located=located, spots=tuple(spots), seen_s=time_s, path=path, stale=False
    )
    return replace(track, velocity=apparent_velocity(track) if len(path) > 2 else np.zeros(2))


def _is_straight(path: Array) -> bool:
    share = (path[:, :1] - path[0, 0]) / max(path[-1, 0] - path[0, 0], 1e-3)
    misses = (path - path[0] - share * (path[-1] - path[0]))[:, 1:]
    return bool(np.linalg.norm(misses, axis=1).max() < _ON_LINE_M)
