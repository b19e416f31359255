"""The TCP's poses that take the fingertips, or the payload's underside, through pointed places."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.places import Place
from motormind_ros.perception.pointing.destination import check_reach
from motormind_ros.perception.scene.robot_geometry import (
    RobotGeometry,
    corners,
    is_tilted,
    lowest_tcp_z,
    pointing_down,
    yaw_of,
)

_ONE_LEVEL_M = 0.005  # heights that differ by less are noise on one flat surface
_SHORT_M = 0.001  # an arm that does not yield keeps this far off, for depth's error in height
_PRESSES_M = 0.002  # and one that yields aims this far in
_UNSEEN_M = 0.02  # over a surface that no depth has shown, a lower path might run into it
_LANE = 0.75  # of the tool's width, so that passes overlap
_MOST_LANES = 24
_PAYLOAD_MISS_M = 0.003  # a payload that stays farther off than this does not touch


@dataclass(frozen=True, eq=False)
class Waypoints:
    """A path in the base frame: the TCP's poses, and the points (N, 3) of the surface below."""

    poses: tuple[Pose, ...]
    surface: Array
    height_m: float
    radius_m: float  # of what passes over the surface
    holding: bool


def plan_waypoints(places: Sequence[Place], height_m: float, robot: RobotGeometry) -> Waypoints:
    """At this height over resolved places, without turning the tool. Raises `NoAnchor`."""
    rig, tcp, load = robot.rig, robot.arm.pose, robot.load
    for place in places:
        try:
            check_reach(place, rig)
        except NoAnchor as error:
            raise NoAnchor(f"the place {quoted(place.text)}: {error.message}") from None
        if place.method in ("rays", "plane") and height_m < _UNSEEN_M and not rig.arm.compliant:
            raise NoAnchor(
                f"no depth shows how high the place {quoted(place.text)} is, so the tool must "
                f"keep {mm(_UNSEEN_M)} above it"
            )
    if load:
        rotation, box = tcp.rotation, load.payload
        hull = corners(box.pose_in_tcp, box.size_m) @ rotation.T
        underside = np.append(hull.mean(axis=0)[:2], hull[:, 2].min())
        sides = np.sort(np.ptp(hull[:, :2], axis=0))
        width_m, radius_m = min(load.solid.width, sides[0]), length(sides) / 2
    else:
        upright = pointing_down((0, 0), 0, yaw_of(tcp))
        rotation, height_m = (upright if is_tilted(tcp) else tcp).rotation, max(height_m, 0.0)
        underside = vector(z=-rig.gripper.tip_beyond_tcp_m)
        sides = np.array([rig.gripper.finger_width_m, 2 * rig.gripper.finger_thickness_m])
        width_m, radius_m = sides.min(), length(sides) / 2
    surface = _levelled(np.vstack([_points(each, width_m) for each in places]), robot)
    if height_m >= 0:
        touching = height_m < _SHORT_M and rig.arm.compliant
        height_m = -_PRESSES_M if touching else max(height_m, _SHORT_M)
    positions = surface + vector(z=height_m) - underside
    floors = np.array([lowest_tcp_z(rig, each[:2]) for each in positions])
    if load and (short_m := float((floors - positions[:, 2]).max())) > _PAYLOAD_MISS_M:
        raise NoAnchor(f"the fingers reach {mm(short_m)} too low for what they hold to touch")
    positions[:, 2] = np.maximum(positions[:, 2], floors)
    poses = tuple(Pose(each, rotation) for each in positions)
    return Waypoints(poses, surface, height_m, radius_m, load is not None)


def _levelled(points: Array, robot: RobotGeometry) -> Array:
    """With one height over the table for those that share a surface, and none under it."""
    table = robot.rig.table.z_at(points)
    above = points[:, 2] - table
    level = [np.median(above[np.abs(above - each) < _ONE_LEVEL_M]) for each in above]
    return np.column_stack([points[:, :2], table + np.maximum(level, 0)])


def _points(place: Place, width_m: float) -> Array:
    """Its point, or the ends of the passes that cover its region, along the longer side."""
    if not place.region:
        return place.position[None]
    middle, sides, degrees = cv2.minAreaRect(place.outline.astype(np.float32))
    angle = math.radians(degrees) + (sides[1] > sides[0]) * math.pi / 2
    along, across = (
        vector(math.cos(angle), math.sin(angle)),
        vector(-math.sin(angle), math.cos(angle)),
    )
    half_width, half_length = np.maximum(np.sort(sides) - width_m, 0) / 2
    count = math.ceil(2 * half_width / (_LANE * width_m)) + 1
    if count > _MOST_LANES:
        raise NoAnchor(
            f"the place {quoted(place.text)} takes {count} passes, and the limit is {_MOST_LANES}"
        )
    centre = np.append(middle, place.point_m[2])
    return np.array(
        [
            centre + offset * across + end * (-1) ** lane * half_length * along
            for lane, offset in enumerate(np.linspace(-half_width, half_width, count))
            for end in (-1, 1)
        ]
    )
