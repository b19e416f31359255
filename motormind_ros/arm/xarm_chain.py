"""Where the xArm6's joints go during a step. The driver has no service that would say."""

import math

import numpy as np

from motormind_ros.arm.kinematics import JOINT_LIMITS_RAD, JOINT_ORIGINS
from motormind_ros.arm.serial import strides
from motormind_ros.core.envelope_margins import SPACING_M, Sweep
from motormind_ros.core.envelope_sizes import Refusal
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array, Pose, from_rotvec, length
from motormind_ros.core.rig import Rig

_SOLVED = 1e-4  # metres and radians
_ITERATIONS = 12
_DAMPING = 1e-6 * np.eye(6)
_MAX_SWING_RAD = 1.0  # in one stride; more means a singularity, where the arm faults with overspeed
# The 1305 model's second and third joints stop a little short of the description's limits.
_LIMITS_RAD = JOINT_LIMITS_RAD.copy()
_LIMITS_RAD[1:3] = np.radians([(-117, 116), (-219, 10)])

_FIXED = np.tile(np.eye(4), (6, 1, 1))
_FIXED[:, :3, :3] = [from_rotvec([roll, 0, 0]) for _, roll in JOINT_ORIGINS]
_FIXED[:, :3, 3] = [xyz for xyz, _ in JOINT_ORIGINS]
# No joint is farther from the flange than the links after it are long.
_LEVERS_M = np.array([sum(length(xyz) for xyz, _ in JOINT_ORIGINS[i + 1 :]) for i in range(6)])


def _frames(joints_rad: Array) -> Array:
    """Each link's homogeneous transform, for any number of joint vectors at once."""
    cos, sin = np.cos(joints_rad)[..., None], np.sin(joints_rad)[..., None]
    frames = np.empty((*joints_rad.shape, 4, 4))
    frames[..., 0] = _FIXED[..., 0] * cos + _FIXED[..., 1] * sin
    frames[..., 1] = _FIXED[..., 1] * cos - _FIXED[..., 0] * sin
    frames[..., 2:] = _FIXED[..., 2:]
    for link in range(1, 6):
        frames[..., link, :, :] = frames[..., link - 1, :, :] @ frames[..., link, :, :]
    return frames


class XArmChain:
    def __init__(self, rig: Rig) -> None:
        self.home_rad: Array = np.radians(rig.arm.home_joints_deg)
        self._tool_m = rig.arm.tcp_offset_m
        if beyond := _beyond_limits(self.home_rad):
            raise UsageError(f"arm.home_joints_deg has {beyond}")

    def tcp(self, joints_rad: Array) -> Pose:
        return self._sweep(joints_rad[None]).pose(0)

    def way_home(self, joints_rad: Array, radius_m: float) -> Sweep:
        travel_m = np.abs(self.home_rad - joints_rad) @ (_LEVERS_M + self._tool_m + radius_m)
        return self._sweep(np.linspace(joints_rad, self.home_rad, int(travel_m / SPACING_M) + 2))

    def follow(self, joints_rad: Array, sweep: Sweep) -> Array:
        for pose, where in strides(sweep):
            solved = self._solve(joints_rad, pose)
            if solved is None or np.abs(solved - joints_rad).max() > _MAX_SWING_RAD:
                raise Refusal(
                    f"would stretch the arm out or straighten its wrist {where}; "
                    "stay lower or nearer to the base, or tilt less"
                )
            if beyond := _beyond_limits(solved, joints_rad):
                raise Refusal(f"would put {beyond} {where}; shorten it, turn back, or go home")
            joints_rad = solved
        return joints_rad

    def _sweep(self, joints_rad: Array) -> Sweep:
        flanges = _frames(joints_rad)[:, -1, :3]
        return Sweep(flanges[..., 3] + self._tool_m * flanges[..., 2], flanges[..., :3])

    def _solve(self, joints_rad: Array, target: Pose) -> Array | None:
        flange = Pose(target.position - self._tool_m * target.rotation[:, 2], target.rotation)
        for _ in range(_ITERATIONS):
            frames = _frames(joints_rad)[:, :3]
            axes, origins = frames[..., 2], frames[..., 3]
            error = np.concatenate(Pose(origins[-1], frames[-1, :, :3]).offset_to(flange))
            if np.abs(error).max() < _SOLVED:
                return joints_rad
            jacobian = np.hstack([np.cross(axes, origins[-1] - origins), axes])  # a row a joint
            normal = jacobian @ jacobian.T + _DAMPING
            joints_rad = joints_rad + np.linalg.solve(normal, jacobian @ error)
        return None


def _beyond_limits(joints_rad: Array, before_rad: Array | None = None) -> str:
    """Names a joint that is beyond its limit, unless it is on its way back."""
    low, high = _LIMITS_RAD.T
    if before_rad is not None:
        low, high = np.minimum(low, before_rad), np.maximum(high, before_rad)
    excess = np.maximum(low - joints_rad, joints_rad - high)
    if excess.max() <= _SOLVED:
        return ""
    return f"joint {excess.argmax() + 1} {math.degrees(excess.max()):.1f} degrees beyond its limit"
