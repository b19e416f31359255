"""The Franka Panda's chain, with the figures of robosuite's model, which LIBERO uses."""

import math

import numpy as np
from numpy.typing import ArrayLike

from motormind_ros.arm.serial import frames_along, strides
from motormind_ros.core.envelope_margins import Sweep, straight
from motormind_ros.core.envelope_sizes import Refusal
from motormind_ros.core.geometry import Array, Pose, from_rotvec, vector
from motormind_ros.core.joint_limits import JOINT_LIMITS_DEG
from motormind_ros.core.rig import Rig

# Each joint: translate, roll about x by so many quarter turns, then turn about the local z.
_FIXED = [
    Pose(vector(*xyz), from_rotvec([quarters * math.pi / 2, 0, 0]))
    for xyz, quarters in (
        ((0, 0, 0.333), 0),
        ((0, 0, 0), -1),
        ((0, -0.316, 0), 1),
        ((0.0825, 0, 0), 1),
        ((-0.0825, 0.384, 0), -1),
        ((0, 0, 0), 1),
        ((0.088, 0, 0), 1),
    )
]
_FLANGE = Pose(vector(z=0.1065), from_rotvec([0, 0, -math.pi / 4]))
_FOREARM_M = ((0, 0.02, -0.22), (0, 0.07, -0.02))  # in link 5's frame
_LOW_RAD, _HIGH_RAD = np.radians(JOINT_LIMITS_DEG["libero_panda"]).T
_SOLVED = 1e-3  # metres and radians
_ITERATIONS = 30
_DAMPING = 1e-4 * np.eye(6)


def link_poses(joints_rad: ArrayLike) -> list[Pose]:
    """The frames of links 1 to 7 in the base frame, and then the flange."""
    poses = frames_along(_FIXED, joints_rad)
    return [*poses, poses[-1] @ _FLANGE]


def skeleton(joints_rad: ArrayLike) -> list[Pose]:
    """Those frames, and two more that follow the forearm, which bends far to one side."""
    poses = link_poses(joints_rad)
    return [*poses[:4], *(poses[4] @ Pose(vector(*each)) for each in _FOREARM_M), *poses[4:]]


class PandaChain:
    """LIBERO's controller spends the seventh joint as it likes, so these joints are a forecast."""

    def __init__(self, rig: Rig) -> None:
        self.home_rad: Array = np.radians(rig.arm.home_joints_deg)
        self._tool = rig.arm.tcp_in_flange

    def tcp(self, joints_rad: Array) -> Pose:
        return link_poses(joints_rad)[-1] @ self._tool

    def way_home(self, joints_rad: Array, radius_m: float) -> Sweep:
        """A straight line: LIBERO takes no joint commands."""
        start = self.tcp(joints_rad)
        return straight(start, *start.offset_to(self.tcp(self.home_rad)), radius_m)

    def follow(self, joints_rad: Array, sweep: Sweep) -> Array:
        for pose, where in strides(sweep):
            solved = self._solve(joints_rad, pose)
            if solved is None:
                raise Refusal(
                    f"would stretch the arm out or take a joint beyond its limit {where}; "
                    "shorten it, turn back, or go home"
                )
            joints_rad = solved
        return joints_rad

    def _solve(self, joints_rad: Array, target: Pose) -> Array | None:
        for _ in range(_ITERATIONS):
            *links, flange = link_poses(joints_rad)
            tcp = flange @ self._tool
            error = np.concatenate(tcp.offset_to(target))
            if np.abs(error).max() < _SOLVED:
                return joints_rad
            axes = np.array([each.rotation[:, 2] for each in links])
            levers = tcp.position - np.array([each.position for each in links])
            jacobian = np.hstack([np.cross(axes, levers), axes])  # a row a joint
            step = jacobian @ np.linalg.solve(jacobian.T @ jacobian + _DAMPING, error)
            joints_rad = np.clip(joints_rad + step, _LOW_RAD, _HIGH_RAD)
        return None
