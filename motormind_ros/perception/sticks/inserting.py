"""The way of a payload's free end into a hole.

An arm that does not yield faults on a rim, so it enters only a hole that depth shows to be wide
and deep enough. One that yields may try the middle of a face that no camera sees into.
"""

import math
from collections.abc import Iterator

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, from_rotvec, length, vector
from motormind_ros.core.motion import Payload
from motormind_ros.core.rig import Rig
from motormind_ros.perception.sticks.gripping import FreeEnd, free_end
from motormind_ros.perception.sticks.holes import PLAY_M
from motormind_ros.perception.sticks.openings import Face, Opening

_OUTSIDE_M = 0.02  # the tip lines up so far from the face
_FROM_FACE_M = 0.005  # the fingers stay so far off it
_ROLLS_RAD = np.radians([0, 90, -90, 180])


def mouth_of(
    face: Face,
    opening: Opening | None,
    near: Array | None,
    payload: Payload,
    depth_m: float,
    rig: Rig,
) -> Array:
    """The base-frame point at which the tip enters. Raises `NoAnchor` if that is not safe."""
    end, gripper = free_end(payload), rig.gripper
    fingers_m = np.abs(end.axis) @ [gripper.finger_width_m / 2, 0, gripper.tip_beyond_tcp_m]
    if (room_m := end.free_m - fingers_m - _FROM_FACE_M) < depth_m:
        raise NoAnchor(f"only {mm(room_m)} of it stands clear of the jaws: grip it nearer its end")
    half_m = max(end.across_m) / 2 if payload.round else math.hypot(*end.across_m) / 2
    if rig.arm.compliant:
        if opening and opening.radius_m > half_m:  # or only a corner of the hole shows
            return opening.centre
        aside = vector() if near is None else face.pose.inverse().apply(near)
        return face.pose.apply(aside * [1, 1, 0])
    if opening is None:
        raise NoAnchor("no camera sees into a hole on that side, and this arm faults on a rim")
    if opening.radius_m < half_m + PLAY_M:
        raise NoAnchor(
            f"the hole is seen to be {mm(2 * opening.radius_m)} wide, and an arm that does not "
            f"yield needs {mm(2 * (half_m + PLAY_M))}"
        )
    if opening.depth_m < depth_m:
        raise NoAnchor(f"the hole is seen to go only {mm(opening.depth_m)} deep")
    return opening.centre


def insertions(
    end: FreeEnd, mouth: Array, inwards: Array, depth_m: float, tcp: Pose
) -> Iterator[tuple[Pose, Pose]]:
    """The TCP's poses before the hole and at full depth, the least turn first."""
    pointing = tcp.rotation @ end.axis
    axis = np.cross(pointing, inwards)
    angle = math.atan2(length(axis), float(pointing @ inwards))
    if abs(inwards[2]) < length(inwards[:2]) and abs(pointing[2]) < length(pointing[:2]):
        # Both lie level: a turn about the vertical keeps the tool upright, however far it goes.
        yaw = math.atan2(axis[2], float(pointing[:2] @ inwards[:2]))
        nearest, rolls = from_rotvec(vector(z=yaw)) @ tcp.rotation, _ROLLS_RAD[:1]
    else:
        turn = angle * axis / max(length(axis), 1e-9)
        nearest, rolls = from_rotvec(turn) @ tcp.rotation, _ROLLS_RAD
    for roll in rolls:
        rotation = from_rotvec(roll * inwards) @ nearest
        outside, inside = (
            Pose(mouth + each * inwards - rotation @ end.tip, rotation)
            for each in (-_OUTSIDE_M, depth_m)
        )
        yield outside, inside
