"""A place as it is now, and the spots where an object may stand to be at it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import quoted
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.places import EARLIER, Place
from motormind_ros.core.rig import Rig
from motormind_ros.perception.localization.solid import Located, Solid, wrapped
from motormind_ros.perception.scene.robot_geometry import out_of_reach, reachable

AT_M = 0.025  # a centre this near to a point is at it: a model points no better
_GIVE_M = 0.012  # a spot may lie this far from a point, to clear a wall or a neighbour
_GRID_M = 0.004
_MOST_STEPS = 15  # along each side of a region
_COST_PER_M = 0.3  # metres of landing height that are worth a metre from the place's middle
LONG = 1.25  # length over width; what is less long has no long axis


@dataclass(frozen=True, eq=False)
class Destination:
    """Where an object's centre may go for a place, in the base frame."""

    words: str  # names the place in a message
    spots: Array  # (N, 2)
    costs: Array  # (N,), in metres of landing height
    turn_rad: float | None  # about z from how the object is now; None if any will do
    turn_period_rad: float  # turns that differ by this are as good
    surface_z: float | None  # where the object must land, or lower; None if it is not known


def resolved(place: Place, located: Callable[[str], Located | None]) -> Place | None:
    """The place at its `position`, with no objects or offset left. None if one is not located."""
    if place.objects:
        things = [each for phrase in place.objects if (each := located(phrase))]
        if len(things) < len(place.objects):
            return None
        first, last = things[0].solid, things[-1].solid
        xy = first.xy + place.share * (last.xy - first.xy)
        error_m = math.hypot(*(each.error_m for each in things)) / len(things)
        point = (*xy.tolist(), min(first.bottom, last.bottom))
        place = replace(place, point_m=point, objects=(), error_m=error_m, method="objects")
    shift = vector(place.forward_m, place.left_m)
    return replace(
        place,
        point_m=tuple((place.position + shift).tolist()),
        normal=() if shift.any() else place.normal,
        outline_m=tuple((place.outline + shift[:2]).ravel().tolist()),
        forward_m=0.0,
        left_m=0.0,
    )


def check_reach(place: Place, rig: Rig) -> None:
    """Raises `NoAnchor` if the tool may not go to any part of a resolved place."""
    spots = _spots(place, 0.0) if place.region else place.position[None, :2]
    if not (allowed := reachable(rig, spots)).any():
        raise NoAnchor(out_of_reach(rig, place.position[:2]))
    for name, box in rig.workspace.keep_out.items():
        over = ((spots >= box.min_m[:2]) & (spots <= box.max_m[:2])).all(axis=1)
        allowed &= ~(over & (place.position[2] <= box.max_m[2]))
        if not allowed.any():
            raise NoAnchor(f"it lies in or under the keep-out box '{name}'")


def inside_by(place: Place, xy: Array) -> float:
    """How far in m a point lies within a resolved place; negative outside."""
    near = AT_M - length(xy - place.position[:2])
    if not place.region:
        return near
    outline = place.outline.astype(np.float32)
    return max(cv2.pointPolygonTest(outline, tuple(xy.tolist()), True), near)


def destination(
    place: Place, thing: Solid, turned_rad: float, moved: bool, rig: Rig
) -> Destination:
    """For an object that is now `thing`, and that the jaws have turned so far in this mission.

    One that the robot had `moved` before may have slipped, so its footprint corrects the turn.
    Raises `NoAnchor` if the place is out of reach.
    """
    words = f"the place {quoted(place.text)}"
    try:
        check_reach(place, rig)
    except NoAnchor as error:
        raise NoAnchor(f"{words} cannot be reached: {error.message}") from None
    spots = _spots(place, thing.length / 2)
    costs = _COST_PER_M * np.linalg.norm(spots - place.position[:2], axis=1)
    turn, period = None, math.tau
    if place.turn_rad is not None:
        turn = wrapped(place.turn_rad - turned_rad)
        if moved and place.heading_rad is not None and not thing.round:
            turn += wrapped(place.heading_rad - thing.yaw - turn, heading_period(thing))
    elif place.heading_rad is not None and not thing.round:
        period = heading_period(thing)
        turn = wrapped(place.heading_rad - thing.yaw, period)
    seen = place.method in ("depth", "objects") or (place.method == EARLIER and place.normal)
    return Destination(words, spots, costs, turn, period, place.point_m[2] if seen else None)


def heading_period(thing: Solid) -> float:
    """The turn in radians after which its footprint lies the same way again."""
    return math.pi if thing.length > LONG * thing.width else math.pi / 2


def _spots(place: Place, margin_m: float) -> Array:
    """Those near its point, and those that lie so far within a region."""
    steps = np.arange(-_GIVE_M, _GIVE_M + _GRID_M / 2, _GRID_M)
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    spots = place.position[:2] + offsets[np.hypot(*offsets.T) <= _GIVE_M + 1e-9]
    if not place.region:
        return np.asarray(spots)
    sides = np.linspace(place.outline.min(axis=0), place.outline.max(axis=0), _MOST_STEPS)
    grid = np.stack(np.meshgrid(*sides.T), axis=-1).reshape(-1, 2)
    return np.vstack([spots, grid[[inside_by(place, each) > margin_m for each in grid]]])
