"""Where and how to take hold of an object from above."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.rig import Rig
from motormind_ros.perception.localization.solid import Located, Solid, heading, wrapped
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    fingers,
    in_tool,
    lowest_tcp_z,
    pointing_down,
    reachable,
    tool,
    yaw_of,
)

_LEAST_PLAY_M = 0.008  # between the object and both open fingers together
_SMALL_M = 0.025  # the jaws take anything this small at any yaw
_NO_TURN_RAD = math.radians(6)
_PALM_GAP_M = 0.015
_RIM_DEPTH_M = 0.02
_RIM_INSET_M = 0.005
_DANGLING = 0.95  # of a plate's width
_MARGIN_M = 0.004
_STILL = np.zeros(2)
_TIMING_S = 1.0  # how early or late the fingers may arrive at a moving object
# Costs are in metres of grasp depth lost to an obstacle.
_SNAG_COST = 0.5  # a metre by which a finger would reach below something that sticks out
_TURN_COST = 0.003  # a radian
_ASKEW_COST = 0.002
_PLAY_COST = 0.15  # a metre of opening given up


class NoAnchor(MotorMindError):
    """Geometry rules the step out. The message says why."""

    def __init__(self, message: str) -> None:
        super().__init__("no_anchor", message)


@dataclass(frozen=True, eq=False)
class Grasp:
    pose: Pose
    opening_m: float  # on the way down
    rim: bool
    cramped: bool = False  # a neighbour keeps the fingers from going as deep as they should


@dataclass(frozen=True, eq=False)
class _Option:
    xy: Array
    yaw: float
    opening_m: float
    cost: float


def plan_grasp(target: Located, heights: HeightMap, tcp: Pose, velocity: Array = _STILL) -> Grasp:
    target = replace(target, error_m=target.error_m + _TIMING_S * length(velocity))
    rig, solid, present = heights.rig, target.solid, yaw_of(tcp)
    rim = solid.width > rig.gripper.max_opening_m - _LEAST_PLAY_M
    if rim and solid.hollow is False:
        raise NoAnchor(
            f"it is {solid.width * 1e3:.0f} mm wide and has no rim to pinch, and the jaws open "
            f"to {rig.gripper.max_opening_m * 1e3:.0f} mm"
        )
    options = (_on_rim if rim else _across)(target, rig, present)
    if rig.arm.yields and not rim:
        options += _askew(solid, rig)
    options = [each for each in options if reachable(rig, each.xy)]
    if not options:
        raise NoAnchor(out_of_reach(rig, solid.xy))
    z = _grasp_z(solid, rig, rim)
    # What lies in a container is in the fingers' way; the container itself is not.
    others = heights.without(solid, 0.008) if not rim else _without_wall(heights, solid)
    lost = np.maximum(_lowest(options, others, tool) - z, 0)
    # What sticks out a little may be smeared depth, or a handle, so it is only best avoided.
    snagged = 0.0 if rim else _lowest(options, heights.without(solid, 0.006, 0.0), fingers) - z
    turns = np.array([abs(wrapped(each.yaw - present)) for each in options])
    # What travels along the gap between the fingers cannot run into one of them.
    crossing = np.abs([heading(each.yaw + math.pi / 2) @ velocity for each in options]) * _TIMING_S
    costs = lost + _SNAG_COST * np.maximum(snagged, 0) + crossing + _TURN_COST * turns
    best = int(np.argmin(costs + [each.cost for each in options]))
    chosen = options[best]
    z = max(z + float(lost[best]), lowest_tcp_z(rig, chosen.xy))
    if lost[best] > 0.004 and z - rig.gripper.tip_beyond_tcp_m > solid.top - 0.004:
        raise NoAnchor("its neighbours leave no room for the fingers on any side")
    return Grasp(pointing_down(chosen.xy, z, chosen.yaw), chosen.opening_m, rim, lost[best] > 0.008)


def _lowest(
    options: Sequence[_Option], heights: HeightMap, parts: Callable[[Rig, float], list[Solid]]
) -> Array:
    """How low the TCP can go in each option before one of the parts touches something."""
    free = np.zeros(len(options))
    for opening in {each.opening_m for each in options}:
        alike = [index for index, each in enumerate(options) if each.opening_m == opening]
        xy = np.array([options[index].xy for index in alike])
        yaws = np.array([options[index].yaw for index in alike])
        free[alike] = heights.lowest_tcp(parts(heights.rig, opening), xy, yaws, _MARGIN_M) + 0.002
    return free


def settable(rig: Rig, opening_m: float) -> float:
    """The least gap that the jaws can be set to and that is no narrower, or else their widest."""
    if step := rig.gripper.opening_step_m:
        opening_m = math.ceil(opening_m / step - 1e-6) * step
    return min(opening_m, rig.gripper.max_opening_m)


def out_of_reach(rig: Rig, xy: Array) -> str:
    return (
        f"it lies at x {xy[0] * 1e3:.0f}, y {xy[1] * 1e3:.0f} mm, outside the workspace or the "
        f"reach of {rig.arm.inner_reach_m * 1e3:.0f} to {rig.arm.reach_m * 1e3:.0f} mm"
    )


def _grasp_z(solid: Solid, rig: Rig, rim: bool) -> float:
    if rim:
        return solid.top - min(_RIM_DEPTH_M, 0.6 * solid.height)
    # Just below the middle, so that the pads span the widest part of a rounded thing.
    deepest = min(rig.gripper.palm_behind_tcp_m - _PALM_GAP_M, 0.75 * rig.gripper.pad_length_m)
    above_support = solid.bottom + rig.gripper.tip_beyond_tcp_m + 0.003
    return max(solid.bottom + 0.4 * solid.height, solid.top - deepest, above_support)


def _without_wall(heights: HeightMap, solid: Solid) -> HeightMap:
    above = heights.above.copy()
    above[np.abs(solid.outside_by(heights.centres) + 0.005) < 0.016] = 0
    return replace(heights, above=above)


def _across(target: Located, rig: Rig, present: float) -> list[_Option]:
    solid, widest = target.solid, rig.gripper.max_opening_m
    if solid.round or solid.length < _SMALL_M:
        yaws = [present + turn for turn in np.radians(np.arange(-180, 180, 15))]
    else:
        quarters = range(4) if solid.length < 1.25 * solid.width else (0, 2)
        yaws = [solid.yaw + quarter * math.pi / 2 for quarter in quarters]
        yaws = [present if abs(wrapped(yaw - present)) < _NO_TURN_RAD else yaw for yaw in yaws]
    options = []
    slides = (0.0, -0.2, 0.2) if solid.length > 2 * rig.gripper.finger_width_m else (0.0,)
    for yaw in yaws:
        span = 2 * solid.radius_towards(heading(yaw + math.pi / 2))
        roomy = min(span + 2 * target.error_m + 0.024, widest)
        for opening in {round(min(gap, roomy), 3) for gap in (roomy, span + 0.024, span + 0.014)}:
            for slide in slides:
                xy = solid.xy + slide * solid.length * heading(solid.yaw)
                cost = _PLAY_COST * (roomy - opening) + 0.03 * abs(slide)
                options.append(_Option(xy, yaw, settable(rig, opening), cost))
    return options


def _askew(solid: Solid, rig: Rig) -> list[_Option]:
    """Off the middle or not square, to fit the palm in. The closing jaws drag the object true."""
    widest, options = rig.gripper.max_opening_m, []
    turns = np.radians(np.arange(0, 180, 15) if solid.round else [0, -12, 12, -24, 24])
    slides = (0.0, -0.3, 0.3) if solid.length > 2 * rig.gripper.finger_width_m else (0.0,)
    for turn, slide, side in itertools.product(
        turns, slides[: 1 if solid.round else 3], (-1, 0, 1)
    ):
        skew = 0.0 if solid.round else abs(turn)
        span = solid.width / math.cos(skew) + rig.gripper.finger_width_m * math.tan(skew)
        if (play := widest - span - _LEAST_PLAY_M) > 0:
            yaw = solid.yaw + turn
            xy = solid.xy + slide * solid.length * heading(solid.yaw)
            xy = xy + side * play / 2 * heading(yaw + math.pi / 2)
            cost = _ASKEW_COST * (1 + 2 * skew + abs(slide) + abs(side) / 2)
            options += [_Option(xy, yaw + half, widest, cost) for half in (0, math.pi)]
    return options


def _on_rim(target: Located, rig: Rig, present: float) -> list[_Option]:
    solid = target.solid
    if solid.round:
        sides = present + np.radians(np.arange(-180, 180, 15))
    else:
        sides = solid.yaw + np.radians(np.arange(0, 360, 90))
    opening = settable(rig, 0.024 + 2 * target.error_m)
    options = []
    for side in sides:
        lever = solid.radius_towards(heading(side)) - _RIM_INSET_M
        xy = solid.xy + lever * heading(side)
        cost = 0.2 * lever + 0.005 * length(xy)  # a short lever, and the side nearer the base
        options += [_Option(xy, side + turn, opening, cost) for turn in (-math.pi / 2, math.pi / 2)]
    return options


def as_held(solid: Solid, tcp: Pose, gap_m: float, rig: Rig) -> Solid:
    """An object in the tool's level frame, once the closing jaws have centred and squared it."""
    held = in_tool(solid, tcp)
    if is_rim_grip(solid, gap_m, rig):
        if rig.arm.yields and is_flat_dish(solid):  # the pads turn its rim upright, so it dangles
            return replace(held, xy=np.zeros(2), bottom=-_DANGLING * solid.width)
        lever = held.radius_towards(np.array([0.0, 1.0])) - _RIM_INSET_M
        return held.at([held.xy[0], math.copysign(lever, held.xy[1])])
    if held.round:
        return held.at([held.xy[0], 0.0])
    squared = held.yaw - wrapped(held.yaw, math.pi / 2)
    return replace(held, xy=np.array([held.xy[0], 0.0]), yaw=squared)


def is_flat_dish(solid: Solid) -> bool:
    return bool(solid.hollow) and solid.height < 0.2 * solid.width


def is_rim_grip(solid: Solid, gap_m: float, rig: Rig) -> bool:
    wide = solid.width > rig.gripper.max_opening_m - _LEAST_PLAY_M
    return wide and gap_m < solid.width / 2
