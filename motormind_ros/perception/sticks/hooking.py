"""Strokes in which the side of a level stick slides an object. The stick lies across the way."""

import math
from collections.abc import Iterator

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import Payload
from motormind_ros.core.rig import Rig
from motormind_ros.perception.localization.solid import Located, Solid, turning, wrapped
from motormind_ros.perception.scene.robot_geometry import corners, lowest_tcp_z
from motormind_ros.perception.sticks.gripping import free_end

_LEVEL = 0.2  # the sine of the steepest slope at which a stick still meets a low object
_OVER_TABLE_M = 0.005  # or a stick that droops would scrape
_RUN_UP_M = 0.015
_BEYOND_M = 0.015  # the tip reaches so far past the object, which may slide along the stick
_FROM_FINGERS_M = 0.01
_LEAST_OVERLAP_M = 0.005


def hook_strokes(
    target: Located, goal: Array, stick: Payload, tcp: Pose, rig: Rig
) -> Iterator[tuple[Pose, Pose]]:
    """The TCP's start and end, with the tip to either side, the lesser turn first.

    `goal` is where the object's centre goes, (x, y). Raises `NoAnchor` if the stick will not do.
    """
    solid, end = target.solid, free_end(stick)
    pointing, way = tcp.rotation @ end.axis, goal - solid.xy
    if abs(pointing[2]) > _LEVEL:
        raise NoAnchor("what the jaws hold does not lie level, so it cannot hook")
    if length(way) < target.error_m:
        raise NoAnchor("it is there already")
    along = way / length(way)
    half_m = solid.radius_towards(np.array([-along[1], along[0]]))
    least_m = rig.gripper.finger_width_m / 2 + _FROM_FINGERS_M + 2 * half_m
    if end.free_m < least_m:
        raise NoAnchor(
            f"the stick stands {mm(end.free_m)} out from the jaws, and this takes {mm(least_m)}: "
            "grip it nearer to its end"
        )
    contact = end.tip - end.axis * (half_m + min(_BEYOND_M, end.free_m - least_m))
    hang_m = -float((corners(stick.pose_in_tcp, stick.size_m) @ tcp.rotation[2]).min())
    z = max(solid.bottom + _OVER_TABLE_M + hang_m, lowest_tcp_z(rig, solid.xy))
    if z - hang_m > solid.top - _LEAST_OVERLAP_M:
        raise NoAnchor("it is too flat for the stick to catch")
    thick_m = max(end.across_m) / 2
    meets = solid.xy - along * (solid.radius_towards(along) + thick_m)
    leaves = goal - along * (_squared_m(solid, along) / 2 + thick_m)
    ahead = math.atan2(along[1], along[0]) - math.atan2(pointing[1], pointing[0])
    for turn in sorted((wrapped(ahead + side * math.pi / 2) for side in (-1, 1)), key=abs):
        rotation = tcp.moved(vector(), vector(z=turn)).rotation
        start, finish = (
            Pose(np.append(xy - (rotation @ contact)[:2], z), rotation)
            for xy in (meets - along * (_RUN_UP_M + target.error_m), leaves)
        )
        yield start, finish


def _squared_m(solid: Solid, along: Array) -> float:
    """A box's length along a stroke, once the stick has turned it square.

    It comes to lie on the side through which the stroke's line leaves its centre.
    """
    lengthwise, crosswise = np.abs(turning(solid.yaw) @ along)
    return solid.length if lengthwise * solid.width > crosswise * solid.length else solid.width
