"""How much farther than measured a payload may reach, where that could make it hit something.

Closing jaws centre an object between them, and settle nothing along the level line across that.
What overhangs the object both hides a part of it from above, and stands in the way of its lift. So
its box then grows at both ends of that line, until it hangs clear and the cameras show its ends.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.scene.voxels import Points
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.occlusion import is_free
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS
from motormind_ros.perception.localization.solid import Solid, turning
from motormind_ros.perception.scene.grasp_state import Grip
from motormind_ros.perception.scene.overhang import ABOVE_M, overhanging
from motormind_ros.perception.scene.robot_geometry import in_base

_HIDDEN_M, _MOST_M = 0.02, 0.04  # that a cover adds to the error bar, and the most in all
_OWN_M = 0.008  # points this near to the object are its own
_OPEN_SHARE = 0.4  # of an overhang has free space under it. Of a tall neighbour, only the rim has
_SLAB_M, _EMPTY_SHARE = 0.004, 0.9
_CLEAR_M = 0.04  # it has risen this far from where it stood


def hidden_error_m(grip: Grip) -> float:
    """How far an end of the payload may be from its estimate, if something covered a part of it."""
    return min(_HIDDEN_M + (grip.track.located.error_m if grip.track else _MOST_M), _MOST_M)


def with_error(grip: Grip, occupied: Points, frame_set: FrameSet) -> Grip:
    """The grip with its load's `beyond_m`. `occupied` is the scene before these frames."""
    load, tcp = grip.load, frame_set.arm.pose
    if load.beyond_m is None:
        earlier = [each.posed for each in grip.track.blobs] if grip.track else []
        views = [e.for_heights or e for e in earlier] + list(frame_set.height_frames)
        beyond_m = _as_taken(grip, occupied, [each for each in views if each.has_depth])
    elif any(load.beyond_m) and _hangs_clear(grip, tcp):
        solid = in_base(load.solid, tcp)
        beyond_m = tuple(
            _unrefuted_m(solid, outwards, most_m, frame_set.height_frames)
            for outwards, most_m in zip(_ends(grip, tcp), load.beyond_m, strict=True)
        )
    else:
        return grip
    if beyond_m == load.beyond_m:
        return grip
    return replace(grip, load=replace(load, beyond_m=beyond_m))


def _as_taken(grip: Grip, occupied: Points, views: Sequence[PosedFrame]) -> tuple[float, ...]:
    """Nothing unless it is overhung. A neighbour that it stood beside bounds it on that side."""
    solid, most_m = in_base(grip.load.solid, grip.taken_at), hidden_error_m(grip)
    points = occupied[solid.outside_by(occupied) < 2 * most_m].astype(float)
    higher = points[points[:, 2] > solid.top + ABOVE_M]
    level = (points[:, 2] > solid.bottom + _SLAB_M) & (points[:, 2] < solid.top + ABOVE_M)
    beside = points[level & (solid.outside_by(points) > _OWN_M)]
    overhung, reaches_m = bool(overhanging(occupied, solid).any()), []
    for outwards in _ends(grip, grip.taken_at):
        past_m = _past_end_m(solid, outwards, higher, _MOST_M)  # it hides what is in line with it
        over = higher[(past_m > 0) & (past_m < most_m)]
        overhung |= _is_open_under(over, solid.bottom, views)
        room_m = _past_end_m(solid, outwards, beside).min(initial=np.inf) - _SLAB_M
        reaches_m.append(float(np.clip(room_m, 0.0, most_m)))
    return tuple(each * overhung for each in reaches_m)


def _ends(grip: Grip, tcp: Pose) -> Iterator[Array]:
    """The level base-frame directions out of its two ends, in the order of `beyond_m`."""
    axis, sign = grip.load.unsettled
    ahead = sign * turning(in_base(grip.load.solid, tcp).yaw)[axis]
    yield from (-ahead, ahead)


def _past_end_m(solid: Solid, outwards: Array, points: Array, aside_m: float = 0.0) -> Array:
    """How far each point (N, 3) lies beyond that end; infinite if it is farther to one side."""
    across, offsets = np.array([-outwards[1], outwards[0]]), points[:, :2] - solid.xy
    along = offsets @ outwards
    in_line = (along > 0) & (np.abs(offsets @ across) < solid.radius_towards(across) + aside_m)
    return np.where(in_line, along - solid.radius_towards(outwards), np.inf)


def _is_open_under(points: Array, floor: float, views: Sequence[PosedFrame]) -> bool:
    """Whether the cameras see through the space between these points (N, 3) and that height."""
    if len(points) < LEAST_POINTS or not views:
        return False
    heights = (floor + share * (points[:, 2] - floor) for share in (0.2, 0.4, 0.6, 0.8))
    free = [_is_free(np.column_stack([points[:, :2], z]), views) for z in heights]
    return bool(np.any(free, axis=0).mean() > _OPEN_SHARE)


def _hangs_clear(grip: Grip, tcp: Pose) -> bool:
    """Whether it has risen, and is upright as it stood."""
    upright = abs(grip.load.in_base(tcp).height - grip.load.solid.height) < _SLAB_M
    return bool(upright and tcp.position[2] - grip.taken_at.position[2] > _CLEAR_M)


def _unrefuted_m(
    solid: Solid, outwards: Array, most_m: float, views: Sequence[PosedFrame]
) -> float:
    """How far beyond that end the cameras first see through a whole cross-section."""
    across = np.array([-outwards[1], outwards[0]])
    shares, heights = np.meshgrid(np.linspace(-0.8, 0.8, 5), np.linspace(0.15, 0.85, 4))
    aside = solid.xy + shares.reshape(-1, 1) * solid.radius_towards(across) * across
    slab = np.column_stack([aside, solid.bottom + heights.ravel() * solid.height])
    for beyond_m in np.arange(0.0, most_m, _SLAB_M) if views else ():
        reach_m = solid.radius_towards(outwards) + beyond_m
        if _is_free(slab + np.append(outwards, 0) * reach_m, views).mean() >= _EMPTY_SHARE:
            return float(beyond_m)
    return most_m


def _is_free(points: Array, views: Sequence[PosedFrame]) -> NDArray[np.bool_]:
    return np.asarray(np.any([is_free(points, each) for each in views], axis=0))
