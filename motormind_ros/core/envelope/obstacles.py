"""The robot's shapes against the scene: what may be touched, and how near the rest may come.

Gaps are to a voxel's centre. They are wide enough for the cameras' calibration, except around the
work, where the cameras that measured the target also measured its neighbours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.envelope.margins import FINGERS, PAYLOAD, Sweep
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.formatting import position_words, quoted
from motormind_ros.core.geometry import Array, Pose, vector
from motormind_ros.core.scene.model import How, Obstruction, SceneModel, Touch
from motormind_ros.core.scene.proximity import Near, Shapes, box_distances, near_voxels
from motormind_ros.core.scene.voxels import Indices, Points, decode

MAX_BOXES = 300
PUSHED = "pushed"  # starts the name of such a part
_FINGER, _PAYLOAD, _HAND, _LINK, _PUSHED = range(5)
# By the kind of part. A link's capsules are wider than the link itself. The box around a payload
# or a pushed object is swollen by noise, and such a thing may begin against its neighbour.
MARGIN_M = 0.01
_GAPS_M = np.array([MARGIN_M, MARGIN_M, MARGIN_M, 0.008, -0.003])
_GAPS_AT_WORK_M = np.array([0.001, -0.002, 0.003, 0.008, -0.003])
_AT_WORK_M = 0.13  # from a `Touch`: as far as the palm and the wrist camera reach
_HAND_ON_TOUCHED_M = -0.004  # the noise on top of what the palm comes down over
# So near to a `Touch`, a part may enter unseen space: the object's own shadow, or a container's.
_INTO_UNSEEN_M = np.array([0.05, 0.05, 0.02, -np.inf, np.inf])
_INTO_UNSEEN_BLIND_M = np.array([_AT_WORK_M, _AT_WORK_M, _AT_WORK_M, -np.inf, np.inf])
_GRAZE_M = 0.002  # a surface is this rough, for a part that slides along it
_LEFT_M = 0.012  # a part that has gone this far with nothing near has left what it began beside
# It may end this much nearer, and no more than this share of its way, so that it cannot creep in.
_ROUNDING_M, _DRIFT = 0.0002, 0.02
_NAMED_WITHIN_M = 0.015


def check_scene(scene: SceneModel, touches: Sequence[Touch]) -> None:
    """Raises `Refusal` unless the scene can be read, and what may be touched can be real."""
    if max(len(touches), len(scene.objects)) > MAX_BOXES:
        raise Refusal(f"the batch names over {MAX_BOXES} objects or things to touch")
    for each in touches:
        if not (each.pose.is_finite and ((each.size_m >= 0) & np.isfinite(each.size_m)).all()):
            raise Refusal("what may be touched has a number that is negative or not finite")
    try:
        decode(scene.voxels)
    except MotorMindError as error:
        raise Refusal(error.message) from None


def work_at(tcp: Pose) -> Touch:
    """Leave to touch nothing, and to come as near to things around here as work takes."""
    return Touch("", tcp, vector())


def outside_of(touch: Touch, points: Array | Points) -> Array:
    """The signed distance of base-frame points (N, 3) from its box."""
    local = (points - touch.pose.position) @ touch.pose.rotation
    return box_distances(local, touch.size_m / 2, touch.round)


@dataclass(frozen=True, eq=False)
class SceneCheck:
    """Checks shapes along a path. `spare_m` widens every gap."""

    scene: SceneModel
    touches: Sequence[Touch] = ()
    spare_m: float = 0.0

    def check(self, moving: Shapes, sweep: Sweep, withdrawing: bool = False) -> None:
        """Raises `Refusal` if a shape comes too near to something, as the TCP makes this sweep.

        One that begins too near may slide along or draw away, but gets no nearer. One that is
        `withdrawing`, straight up or back along the tool's axis, may do so however deep it begins.
        """
        if withdrawing:
            self = replace(self, touches=(*self.touches, work_at(sweep.pose(0))))
        count, last = len(moving.names), len(moving.centres_m) - 1
        at_start, left_at = np.full(count, -_GRAZE_M), np.zeros(count)
        unreal, seen_at_start = np.empty(0, np.intp), at_start.copy()
        is_unseen = decode(self.scene.voxels).is_unseen
        for near in self._near(moving):
            if not withdrawing:
                unreal = np.append(unreal, self._inside_at_start(moving, near))
                near = near.without(unreal)
            short, along = near.short_m - _GRAZE_M, moving.travel_m[near.poses, near.shapes]
            first = near.poses == 0
            np.maximum.at(at_start, near.shapes[first], short[first])
            # To begin in unseen space is no leave to go as deep into something that is seen.
            seen = ~is_unseen[near.voxels]
            np.maximum.at(seen_at_start, near.shapes[first & seen], short[first & seen])
            began = np.where(seen, seen_at_start[near.shapes], at_start[near.shapes])
            for shape in np.unique(near.shapes[at_start[near.shapes] > -_GRAZE_M]):
                way = np.unique(np.append(along[near.shapes == shape], left_at[shape]))
                left_at[shape] = way[np.argmax(np.append(np.diff(way), np.inf) > _LEFT_M)]
            at_end = np.minimum(_ROUNDING_M, _DRIFT * along)
            allowed = began + np.where(near.poses == last, at_end, _GRAZE_M)
            allowed[along > left_at[near.shapes]] = 0.0
            self._refuse(moving, sweep, near, (short > np.maximum(allowed, 0.0)) & ~first)

    def check_standing(self, standing: Shapes, sweep: Sweep) -> None:
        """Raises `Refusal` if a shape is too near to something, however it came to be there."""
        for near in self._near(standing):
            self._refuse(standing, sweep, near, near.short_m > _GRAZE_M)

    def _near(self, moving: Shapes) -> Iterator[Near]:
        """Whatever lacks its gap, or is within `_GRAZE_M` of that."""
        kinds, extra_m = _kinds(moving), self.spare_m + _GRAZE_M
        bottoms = moving.bottoms_m.min(axis=0)
        most_m = float(_GAPS_M[kinds].max(initial=0.0)) + extra_m
        voxels = decode(self.scene.voxels)
        least_m = -moving.half_m.min(axis=1) / 2  # or a thin shape would pass through a surface

        def needed_m(shapes: Indices, voxel: Indices) -> Array:
            gaps_m = self._needed_m(kinds, bottoms, shapes, voxel)
            return np.where(gaps_m > -np.inf, np.maximum(gaps_m, least_m[shapes]), gaps_m) + extra_m

        return near_voxels(voxels, moving, needed_m, most_m)

    def _inside_at_start(self, moving: Shapes, near: Near) -> Indices:
        """The pairs whose voxel is well inside its shape, where nothing can really be."""
        first = np.flatnonzero(near.poses == 0)
        points = decode(self.scene.voxels).points_m[near.voxels[first]]
        depth_m = -moving.distances(near.poses[first], near.shapes[first], points)
        return near.pairs[first[depth_m > _GRAZE_M]]

    def _needed_m(self, kinds: Indices, bottoms: Array, shapes: Indices, voxel: Indices) -> Array:
        voxels, kind = decode(self.scene.voxels), kinds[shapes]
        points, nearest = voxels.points_m[voxel], np.full(len(voxel), np.inf)
        allowed, under_hand, too_deep = np.zeros((3, len(voxel)), bool)
        for touch in self.touches:
            outside = outside_of(touch, points)
            nearest, inside = np.minimum(nearest, outside), outside < 0
            if touch.how is How.TOUCH:
                floor = touch.pose.position[2] - np.abs(touch.pose.rotation[2]) @ touch.size_m / 2
                allowed |= inside & (kind <= _PAYLOAD) & (bottoms[shapes] >= floor)
                too_deep |= inside & (kind <= _PAYLOAD)
                allowed |= inside & (kind == _PUSHED)
                under_hand |= inside & (kind == _HAND)
            else:
                allowed |= inside & (kind != _LINK)
        needed = np.where(nearest < _AT_WORK_M, _GAPS_AT_WORK_M[kind], _GAPS_M[kind])
        needed[under_hand] = _HAND_ON_TOUCHED_M
        needed[too_deep] = _GRAZE_M
        into_unseen = _INTO_UNSEEN_BLIND_M if self.scene.blind else _INTO_UNSEEN_M
        allowed |= voxels.is_unseen[voxel] & (nearest < into_unseen[kind])
        return np.where(allowed, -np.inf, needed)

    def _refuse(
        self, moving: Shapes, sweep: Sweep, near: Near, breached: NDArray[np.bool_]
    ) -> None:
        if not breached.any():
            return
        voxels, hits = decode(self.scene.voxels), np.flatnonzero(breached)
        # The first, and of those that come at about the same time, one that was seen.
        along_m = moving.travel_m[near.poses[hits], near.shapes[hits]]
        hit = hits[np.argmin(along_m + _LEFT_M * voxels.is_unseen[near.voxels[hits]])]
        place = voxels.points_m[near.voxels[hit]].astype(float)
        part, unseen = moving.names[near.shapes[hit]], bool(voxels.is_unseen[near.voxels[hit]])
        share = near.poses[hit] / max(len(moving.centres_m) - 1, 1)
        tcp, name = sweep.pose(round(share * (len(sweep.positions) - 1))), self._name_at(place)
        what = quoted(name) if name else "space that no camera sees" if unseen else "something"
        where = position_words(place)
        subject = part if part.startswith("link") else f"the {part}"
        obstruction = Obstruction(
            f"{subject} would hit {what} at {where}", part, name, place, tcp, unseen
        )
        raise Refusal(f"would take {subject} into {what} at {where}", obstruction)

    def _name_at(self, place: Array) -> str:
        gaps = [
            (abs(outside_of(Touch("", each.pose, each.size_m), place[None])[0]), each.label)
            for each in self.scene.objects
        ]
        gap_m, label = min(gaps, default=(np.inf, ""))
        return label if gap_m < _NAMED_WITHIN_M else ""


def _kinds(shapes: Shapes) -> Indices:
    by_word = {FINGERS: _FINGER, PAYLOAD: _PAYLOAD, "link": _LINK, PUSHED: _PUSHED}
    return np.array([by_word.get(name.split()[0], _HAND) for name in shapes.names], np.intp)
