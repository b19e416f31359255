"""Samples top-down grasp candidates on an object's points, before any collision check."""

import math
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.jaws import LEAST_PLAY_M, RIM_INSET_M, is_flat_dish, settable
from motormind_ros.perception.localization.container import rim_points
from motormind_ros.perception.localization.solid import Located, Solid, heading, turning, wrapped

_TURN_RAD = math.radians(15)
_YAWS = 12
_NO_TURN_RAD = math.radians(6)  # the jaws square an object up by this much, so the wrist need not
_SLIDES = np.array([0, -0.1, 0.1, -0.2, 0.2, -0.33, 0.33])  # along the object, of its length
_PALM_GAP_M = 0.015
_SHALLOW_M = 0.014
_PAST_MIDDLE_M = 0.004  # where the usual depth leaves the fingertips above a large ball's middle
_RIM_DEPTH_M = 0.02
_DEEPER_M = 0.007  # further into a plate that will dangle, or it slips out as it swings down
_CENTRED_M = 0.003  # nearer than this to the solid's middle, the solid is the better estimate
_BAND_M = 0.008  # of height at the fingertips, and of width beside them, in which slope is measured
# How much narrower the object may be 15° further round. Beyond that, the jaws would turn it.
_MOST_SKEW_M = 0.007
_MOST_TAPER_M = 0.012  # how much wider within one band: beyond, the jaws would squeeze it out
_WHOLE = 0.7  # of a container's width: less is a piece of its rim, or what stands in it
_ROOMY_M, _TIGHT_M = 0.024, 0.014  # of play
_STEP_M = 0.004  # of openings, so that candidates share the shape of the tool
# Costs are in metres of grasp depth lost. Each is for one metre of what it names.
_PLAY_COST, _LEVER_COST, _SPAN_COST, _SKEW_COST, _TAPER_COST = 0.15, 0.25, 0.08, 0.6, 0.4
_RIM_COST, _RIM_LEVER_COST = 0.003, 0.2  # a pinched container swings, so across is better
_ROUND_LEVER_COST = 0.7  # off its middle, the jaws squeeze a round thing out
_THICK_COST = 0.5
_STRETCH_COST = 0.3  # up on furniture the arm has less reach, and needs some to hover and lift
# Held by two corners, a block balances there until it slips, so a narrower grip nearby is better.
_CORNER_COST, _WITHIN_45_DEG = 0.25, range(-3, 4)
# Held by its ends, a slender thing pops out of the jaws. That is worse than any turn of the wrist.
_SLENDER, _ENDWISE_COST = 2.0, 0.012
_LEAST_RIM_POINTS = 4
_ASIDE_COST = 0.001


@dataclass(frozen=True, eq=False)
class GraspCandidate:
    """A TCP pose that points down, in the base frame. Half a turn further is the same grasp."""

    xy: Array
    z: float
    yaw: float
    opening_m: float
    cost: float  # in metres of grasp depth lost
    rim: bool = False


def antipodal_grasps(
    target: Located,
    points: Array,
    rig: Rig,
    present_yaw: float,
    cramped: bool = False,
    moving: bool = False,
) -> list[GraspCandidate]:
    """Candidates with a finger on each side of a slice of the object, whose sides are opposed.

    Those for a `cramped` place also take a small object off its middle. A conveyor drags the foot
    of a `moving` one until it is lifted, so that is taken as low as the palm allows.
    """
    solid, gripper = target.solid, rig.gripper
    first = present_yaw if solid.round else solid.yaw
    if abs(turn := wrapped(present_yaw - first, math.pi / 2)) < _NO_TURN_RAD:
        first += turn
    yaws = first + _TURN_RAD * np.arange(_YAWS)
    short = solid.length < 1.5 * gripper.finger_width_m and (solid.round or not cramped)
    slides = _SLIDES[: 1 if short else None]
    local = (points[:, :2] - solid.xy) @ np.array([turning(yaw).T for yaw in yaws])
    utmost = gripper.palm_behind_tcp_m - _PALM_GAP_M
    deepest = utmost if moving else min(utmost, 0.75 * gripper.pad_length_m)
    past_middle = solid.centre[2] + gripper.tip_beyond_tcp_m - _PAST_MIDDLE_M
    found, lever_cost = [], _ROUND_LEVER_COST if solid.round else _LEVER_COST
    extents = solid.length * (np.ones(_YAWS) if solid.round else np.cos(yaws - solid.yaw))
    if cramped:  # the room may be at either side of it too
        extents = np.fmax(np.abs(extents), solid.width)
    for along in slides[:, None] * extents:
        beside = np.abs(local[..., 0] - along[:, None]) - gripper.finger_width_m / 2
        tops = np.sort(np.where(beside < 0, points[:, 2], solid.bottom))[:, -3]
        # Just below the middle, so that the pads span the widest part of a rounded thing.
        usual = np.maximum(solid.bottom + 0.4 * (tops - solid.bottom), tops - deepest)
        usual = np.maximum(usual, solid.bottom + gripper.tip_beyond_tcp_m + 0.003)
        heights = [usual, np.maximum(usual, tops - _SHALLOW_M)]
        if not solid.hollow and utmost >= solid.top - past_middle > deepest:
            heights.append(np.minimum(usual, past_middle))
        for z in heights:
            rise = points[:, 2] - (z - gripper.tip_beyond_tcp_m)[:, None]
            low, high = _extent(local[..., 1], (beside < 0.002) & (rise > -0.002))
            spans = high - low
            skews = np.maximum(spans - np.fmin(np.roll(spans, 1), np.roll(spans, -1)), 0)
            corners = spans - np.fmin.reduce([np.roll(spans, each) for each in _WITHIN_45_DEG])
            upper = np.diff(_extent(local[..., 1], (beside < 0) & (rise > _BAND_M)), axis=0)[0]
            wider = np.diff(_extent(local[..., 1], (beside < _BAND_M) & (rise > -0.002)), axis=0)[0]
            tapers = np.fmax(np.fmax(spans - upper, wider - spans - skews), 0)
            sound = (spans <= gripper.max_opening_m - LEAST_PLAY_M) & (tapers < _MOST_TAPER_M)
            sound &= (spans > _WHOLE * solid.width) | (not solid.hollow)
            sound &= (skews < _MOST_SKEW_M) | rig.arm.compliant
            for i in np.flatnonzero(sound & ((z is usual) | (z > usual + 0.004) | (z < usual))):
                middle = (low[i] + high[i]) / 2
                middle *= abs(middle) > _CENTRED_M
                cost = lever_cost * math.hypot(along[i], middle) + _SPAN_COST * spans[i]
                cost += _SKEW_COST * skews[i] + _TAPER_COST * tapers[i] + abs(z[i] - usual[i])
                cost += 0.1 * (solid.top - tops[i])
                cost += _CORNER_COST * corners[i]
                cost += _ENDWISE_COST * (spans[i] > _SLENDER * solid.width)
                xy = solid.xy + np.array([along[i], middle]) @ turning(yaws[i])
                closed = GraspCandidate(xy, z[i], yaws[i], spans[i], cost)
                found += _opened(closed, target.error_m, rig, moving)
    return found


def _extent(values: Array, among: Array) -> Array:
    """The least and the greatest (2, N) in each row, but for a few strays; NaN for too few."""
    counts = among.sum(axis=1)
    ordered, strays = np.sort(np.where(among, values, np.inf)), counts // 200
    ends = np.take_along_axis(ordered, np.column_stack([strays, counts - 1 - strays]), axis=1).T
    return np.where(counts >= 4, ends, np.nan)


def _opened(closed: GraspCandidate, error_m: float, rig: Rig, moving: bool) -> list[GraspCandidate]:
    """With the play that the error bar asks for, and with less, for where there is no room."""
    span, widest = closed.opening_m, rig.gripper.max_opening_m
    wanted = _ROOMY_M + 2 * error_m
    # With less, a finger would come down on an object that has yet to arrive.
    plays = (wanted, _ROOMY_M + error_m) if moving else (wanted, _ROOMY_M, _TIGHT_M)
    gaps = {settable(rig, math.ceil((span + play) / _STEP_M) * _STEP_M) for play in plays}
    found = [
        replace(closed, opening_m=gap, cost=closed.cost + _PLAY_COST * max(span + wanted - gap, 0))
        for gap in sorted(gaps)
    ]
    # Off the middle, to fit the palm in: the closing jaws drag the object true.
    if rig.arm.compliant:
        aside = (widest - span - LEAST_PLAY_M) / 2 * heading(closed.yaw + math.pi / 2)
        cost = found[-1].cost + _ASIDE_COST + _PLAY_COST * _TIGHT_M
        found += [
            replace(closed, xy=closed.xy + side * aside, opening_m=widest, cost=cost)
            for side in (-1, 1)
        ]
    return found


def rim_grasps(target: Located, seen: Array, rig: Rig) -> list[GraspCandidate]:
    """Candidates with one finger inside a container and one outside, where its rim was seen."""
    solid = target.solid
    rim = rim_points(seen, solid.bottom)
    found, level = [], float(np.median(rim[:, 2])) if len(rim) else solid.top
    deeper_m = _DEEPER_M * (rig.gripper.dangles_plates and is_flat_dish(solid))
    for before, point, after in zip(np.roll(rim, 1, 0), rim, np.roll(rim, -1, 0), strict=True):
        yaw, bend = _tangent(solid, before, point, after)
        xy = point[:2] + (RIM_INSET_M + deeper_m) * heading(yaw + math.pi / 2)
        z = point[2] - min(_RIM_DEPTH_M, 0.6 * solid.height)
        # A short lever, a straight piece of wall, and the side nearer the base.
        cost = (
            _RIM_COST + _RIM_LEVER_COST * length(xy - solid.xy) + 0.01 * bend + 0.005 * length(xy)
        )
        cost += _STRETCH_COST * max(math.hypot(*xy, z) - rig.arm.reach_m, 0)
        # What leans on the rim, or a handle, makes it higher or thicker there.
        along, inwards = turning(yaw) @ (seen[:, :2] - xy).T
        near = (np.abs(along) < rig.gripper.finger_width_m) & (np.abs(inwards) < 1.5 * _ROOMY_M)
        crest = near & (seen[:, 2] > level - _BAND_M)
        if crest.sum() < _LEAST_RIM_POINTS:
            continue
        cost += max(seen[crest, 2].max() - level, 0) + _THICK_COST * inwards[crest].std()
        wanted = _ROOMY_M + 2 * target.error_m
        for gap in sorted({wanted, min(wanted, 1.5 * _ROOMY_M)}):
            opening = settable(rig, math.ceil((gap + deeper_m) / _STEP_M) * _STEP_M)
            found.append(
                GraspCandidate(xy, z, yaw, opening, cost + _PLAY_COST * (wanted - gap), True)
            )
    return found


def _tangent(solid: Solid, before: Array, point: Array, after: Array) -> tuple[float, float]:
    """The rim's heading, anticlockwise, and by how much it bends there."""
    if solid.round:
        return math.atan2(*(point[:2] - solid.xy)[::-1]) + math.pi / 2, 0.0
    into, out_of = (math.atan2(*way[1::-1]) for way in (point - before, after - point))
    yaw = math.atan2(*(after - before)[1::-1])
    askew = wrapped(yaw - solid.yaw, math.pi / 2)
    return yaw - askew * (abs(askew) < _TURN_RAD), abs(wrapped(out_of - into))
