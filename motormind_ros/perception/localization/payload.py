"""Measures the payload again once it hangs clear of the table, its support and its neighbours.

On the table, its base may have been hidden, and a neighbour may have passed for a part of it. It
may also have slipped, or brought another object along. The earlier estimate stands wherever the
fixed cameras do not plainly contradict it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Mount
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.grasping.jaws import is_rim_grip
from motormind_ros.perception.localization.occlusion import is_free
from motormind_ros.perception.localization.point_cloud import (
    LEAST_POINTS,
    bounds,
    clusters,
)
from motormind_ros.perception.localization.solid import Solid, turning
from motormind_ros.perception.scene.grasp_state import Grip
from motormind_ros.perception.scene.robot_geometry import RobotGeometry, in_base, in_tool

_LEAST_RISE_M = 0.04  # by less, depth may still join it to what it stood on
_STRAIGHT_UP_M, _UNTURNED_RAD = 0.01, 0.05
_SEARCH_M = 0.08  # around its footprint, for what came up with it
_SLIP_M = 0.02  # it may hang this much lower than it stood
_SPACING_M, _LINK_M = 0.002, 0.005  # of the points, and the gap that parts two objects
_BY_THE_JAWS_M = 0.03
_STRAYS = 6  # so many of the lowest points may be noise
_EDGE_M = 0.005  # the height of the band of points that is its lower edge
_UNDER_M, _FREE_SHARE = 0.01, 0.6  # an edge is seen if so much is free this far below it
_FLAT = 0.8  # of its length and width; the crest of a ball or a rod spans less
_CURVES_ON = 0.5  # of the height that is seen; a ball's underside hides less
_NOISE_M = 0.002
_NARROWER_M = 0.001  # than at closing; less may be the pads that settle
_OTHER_HEIGHT_M, _OTHER_SIDE_M = 0.008, 0.012  # less may be smear, or calibration
_MORE_M = 0.02
_MORE = "the payload is larger than the target measured: another object may have come with it"
_SLAB_M, _EMPTY_SHARE = 0.004, 0.9  # a side is refuted slab by slab


@dataclass(frozen=True, eq=False)
class _View:
    """The points (N, 3) that one camera shows of the payload and the fingers, in the base frame."""

    posed: PosedFrame
    points: Array

    @property
    def lowest(self) -> float:
        return float(np.partition(self.points[:, 2], _STRAYS)[_STRAYS])

    def sees_lower_edge(self) -> bool:
        edge = self.points[self.points[:, 2] < self.lowest + _EDGE_M]
        return bool(is_free(edge - [0, 0, _UNDER_M], self.posed).mean() > _FREE_SHARE)


def with_slip(grip: Grip, arm: ArmState) -> Grip:
    """A rounded payload that slides out lets the jaws close. It has slid as far as a ball would.

    Others narrow the gap by turning square or by yielding, and stay where they are.
    """
    solid = grip.load.solid
    if grip.gap_m - arm.opening_m < _NARROWER_M or is_rim_grip(solid, grip.gap_m):
        return grip
    if length(grip.taken_at.offset_to(arm.pose)[1][:2]) > _UNTURNED_RAD:  # which way is unknown
        return grip
    slipped_m = math.sqrt(grip.gap_m**2 - arm.opening_m**2) / 2
    more_m = slipped_m - grip.slipped_m
    if more_m < _NOISE_M or solid.surface is None or _is_flat_topped(solid):
        return grip
    lower = replace(solid, bottom=solid.bottom - more_m, top=solid.top - more_m)
    return replace(grip, load=replace(grip.load, solid=lower), slipped_m=slipped_m)


def remeasured(grip: Grip, frame_set: FrameSet, robot: RobotGeometry) -> Grip:
    """The grip as these frames show it, straight over where it was taken. Otherwise the same."""
    tcp = frame_set.arm.pose
    shift, turn = grip.taken_at.offset_to(tcp)
    lifted = shift[2] > _LEAST_RISE_M and length(shift[:2]) < _STRAIGHT_UP_M
    # What is pinched by its rim swings, and swings back as it lands.
    if not lifted or length(turn) > _UNTURNED_RAD or is_rim_grip(grip.load.solid, grip.gap_m):
        return grip
    known = in_base(grip.load.solid, tcp)
    floor = float(robot.rig.table.z_at(known.xy)) + float(shift[2])  # had it stood on the table
    views = [
        _View(posed, points)
        for posed in frame_set.height_frames
        if posed.camera.mount is Mount.FIXED
        and len(points := _hanging(known, floor - _SLIP_M, posed, grip, robot)) > LEAST_POINTS
    ]
    if not views:
        return grip
    if grip.track and grip.track.support_z is not None:
        over_support = grip.track.support_z + float(shift[2])
        if min(each.lowest for each in views) > over_support - _OTHER_HEIGHT_M:  # or that came too
            floor = over_support
    bottom, error_m = _bottom(known, floor, views, grip.hang_error_m)
    if grip.track and grip.track.located.measured:  # it reaches as low as it was seen to stand
        bottom = min(bottom, max(grip.track.located.solid.underside + shift[2], known.bottom))
    solid = known if bottom == known.bottom else replace(known, bottom=bottom)
    solid = _with_sides(solid, views, robot)
    if solid is known and error_m == grip.hang_error_m:
        return grip
    more = bool(solid.length > known.length + _MORE_M)
    grip = replace(grip, remarks=(*grip.remarks, *[_MORE] * more))
    return replace(grip, load=replace(grip.load, solid=in_tool(solid, tcp)), hang_error_m=error_m)


def _hanging(
    known: Solid, floor: float, posed: PosedFrame, grip: Grip, robot: RobotGeometry
) -> Array:
    """The points above `floor` that join the jaws, without those of what has stayed in place."""
    tcp = robot.arm.pose.position
    top = min(known.top, tcp[2] + robot.rig.gripper.palm_behind_tcp_m)
    wider = replace(known, length=known.length + 2 * _SEARCH_M, width=known.width + 2 * _SEARCH_M)
    box = posed.box_around(replace(wider, bottom=floor, top=top).hull())
    left, upper, right, lower = np.clip(box, 0, np.tile(posed.size_px, 2)).astype(int)
    step = max(round(_SPACING_M / posed.metres_per_pixel(tcp)), 1)
    points = posed.deproject(slice(upper, lower, step), slice(left, right, step)).reshape(-1, 3)
    points = points[(points[:, 2] > floor) & (points[:, 2] < top)]
    points = points[known.outside_by(points) < _SEARCH_M]
    earlier = [each.posed for each in grip.track.blobs] if grip.track else []
    before = next(filter(posed.is_same_camera, earlier), None)
    over = known.outside_by(points) < _OTHER_SIDE_M / 2
    if before is not None and (before := before.for_heights or before).has_depth and len(points):
        beyond = before.depth_beyond(points) / before.depth_tolerance_m(before.depth_of(points))
        stayed = (np.abs(beyond) < 1) & (points[:, 2] < known.bottom)
        over = (over & ~stayed) | (beyond > 1)
    points = points[over]
    if len(points) < LEAST_POINTS:
        return points
    held = np.linalg.norm(points - tcp, axis=1) < grip.gap_m / 2 + _BY_THE_JAWS_M
    parts = [each for each in clusters(points, _LINK_M) if (each & held).any()]
    return points[np.any(parts, axis=0)] if parts else points[:0]


def _bottom(
    known: Solid, floor: float, views: Sequence[_View], error_m: float
) -> tuple[float, float]:
    """The lowest that it may reach, and how much higher it may end."""
    lowest = min(each.lowest for each in views)
    edge = any(each.lowest < lowest + _EDGE_M and each.sees_lower_edge() for each in views)
    if edge and _is_flat_topped(known):  # as blocks and cans are, whose sides end at their base
        bottom = lowest - _NOISE_M
    else:  # it may curve on out of sight, down to where its axis is seen to be free
        heights = np.arange(min(floor, lowest), lowest + _NOISE_M, _NOISE_M)
        axis = np.column_stack([np.tile(known.xy, (len(heights), 1)), heights])
        free = np.any([is_free(axis, each.posed) for each in views], axis=0)
        bottom = min(float(heights[free].max(initial=heights[0])), lowest)
        # A wide, thin thing hides its axis for far longer than it could curve on.
        if edge or abs(lowest - known.bottom) < _OTHER_HEIGHT_M:
            bottom = max(bottom, min(known.bottom, lowest - _CURVES_ON * (known.top - lowest)))
    if lowest > known.bottom - 2 * _NOISE_M and abs(bottom - known.bottom) < _OTHER_HEIGHT_M:
        return known.bottom, min(error_m, max(lowest - bottom, 0.0))
    return bottom, lowest - bottom


def _is_flat_topped(solid: Solid) -> bool:
    if solid.surface is None:
        return False
    top = solid.surface.seen[np.abs(solid.surface.seen[:, 2]) < _EDGE_M / 2, :2]
    sides = np.array([solid.length, solid.width])
    return len(top) > LEAST_POINTS and bool((np.ptp(top, axis=0) > _FLAT * sides).all())


def _with_sides(known: Solid, views: Sequence[_View], robot: RobotGeometry) -> Solid:
    """With each side moved out to the points beyond it, or in over what is seen to be empty."""
    points = np.vstack([each.points for each in views])
    points = points[~replace(robot, load=None).covers(points, links=False)]
    if len(points) < LEAST_POINTS:
        return known
    axes, halves = turning(known.yaw), np.array([known.length, known.width]) / 2
    seen = bounds((np.vstack([points[:, :2], robot.arm.pose.position[:2]]) - known.xy) @ axes.T)
    jaws = axes @ (robot.arm.pose.position[:2] - known.xy)
    ends = np.array([-halves, halves])
    for (end, sign), axis in ((each, axis) for each in enumerate((-1, 1)) for axis in (0, 1)):
        reach_m = max(sign * seen[end, axis], sign * jaws[axis] + _SLAB_M)
        if reach_m < halves[axis]:
            reach_m = _unrefuted_m(known, sign * axes[axis], axes[1 - axis], reach_m, views)
        if abs(reach_m - halves[axis]) > _OTHER_SIDE_M:
            ends[end, axis] = sign * reach_m
    if (ends[1] == halves).all() and (ends[0] == -halves).all():
        return known
    sizes = ends[1] - ends[0]
    return replace(
        known,
        xy=known.xy + ends.mean(axis=0) @ axes,
        length=sizes.max(),
        width=sizes.min(),
        yaw=known.yaw + math.pi / 2 * sizes.argmax(),
        round=False,
        surface=None,
    )


def _unrefuted_m(
    known: Solid, outwards: Array, along: Array, least_m: float, views: Sequence[_View]
) -> float:
    """How far from its centre it may reach that way, before the cameras see through all of it."""
    shares, heights = np.meshgrid(np.linspace(-0.8, 0.8, 5), np.linspace(0.15, 0.85, 4))
    aside = known.xy + shares.reshape(-1, 1) * known.radius_towards(along) * along
    slab = np.column_stack([aside, known.bottom + heights.ravel() * known.height])
    reach_m = known.radius_towards(outwards)
    while reach_m - _SLAB_M > least_m:
        probes = slab + np.append(outwards, 0) * (reach_m - _SLAB_M)
        if np.any([is_free(probes, each.posed) for each in views], axis=0).mean() < _EMPTY_SHARE:
            break
        reach_m -= _SLAB_M
    return reach_m
