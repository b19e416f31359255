"""Where to grip a long object, and which end of it then stands out."""

import math
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import Payload
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.interface import Grasp
from motormind_ros.perception.localization.solid import Located, heading, wrapped
from motormind_ros.perception.scene.robot_geometry import lowest_tcp_z, pointing_down, yaw_of

_LONG = 1.5  # times its width; anything shorter has no ends to speak of
_ON_IT_M = 0.015  # a pointed place may miss a thin object by this much
_PLAYS_M = (0.012, 0.005)  # beside each finger, beyond half the error bar; the second if cramped


def grasps_at(target: Located, point: Array, tcp: Pose, rig: Rig) -> list[Grasp]:
    """From above and across its length, nearest to a base-frame point. Raises `NoAnchor`."""
    solid, gripper = target.solid, rig.gripper
    if solid.round or solid.length < _LONG * solid.width:
        raise NoAnchor("it is not long enough to be gripped by one end: use pick")
    if (off_m := float(solid.outside_by(point))) > _ON_IT_M + target.error_m:
        raise NoAnchor(f"the place to grip is {mm(off_m)} off the target: mark it again")
    if solid.width + target.error_m + 2 * _PLAYS_M[-1] > gripper.max_opening_m:
        raise NoAnchor(f"it is {mm(solid.width)} wide, which leaves the jaws no room")
    along, most_m = heading(solid.yaw), max((solid.length - gripper.finger_width_m) / 2, 0.0)
    xy = solid.xy + along * np.clip((point[:2] - solid.xy) @ along, -most_m, most_m)
    z = max(solid.centre[2], solid.top - gripper.pad_length_m / 2, lowest_tcp_z(rig, xy))
    turn = wrapped(solid.yaw - yaw_of(tcp), math.pi)
    return [
        Grasp(
            pointing_down(xy, z, yaw_of(tcp) + each),
            min(solid.width + target.error_m + 2 * play_m, gripper.max_opening_m),
        )
        for play_m in _PLAYS_M
        for each in (turn, turn - math.copysign(math.pi, turn))
    ]


@dataclass(frozen=True, eq=False)
class FreeEnd:
    """The end of a payload that is farther from the jaws, in the TCP's frame and in metres."""

    tip: Array  # the middle of its end face
    axis: Array  # the unit vector along it, towards the tip
    across_m: tuple[float, float]  # its two other sides

    @property
    def free_m(self) -> float:
        """From the TCP to the tip."""
        return float(self.tip @ self.axis)


def free_end(payload: Payload) -> FreeEnd:
    """Of a payload that is not long, the end that points away from the palm."""
    box, size_m = payload.pose_in_tcp, payload.size_m
    long = size_m.max() >= _LONG * np.median(size_m)
    index = int(size_m.argmax() if long else np.abs(box.rotation[2]).argmax())
    axis = box.rotation[:, index]
    outwards = axis[2] if abs(axis[2]) > length(axis[:2]) else box.position @ axis
    axis = axis if outwards >= 0 else -axis
    one, other = np.delete(size_m, index).tolist()
    return FreeEnd(box.position + axis * size_m[index] / 2, axis, (one, other))
