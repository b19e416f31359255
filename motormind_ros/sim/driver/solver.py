"""Inverse kinematics by damped least squares, for a target near the present pose."""

import numpy as np

from motormind_ros.arm.kinematics import JOINT_ORIGINS
from motormind_ros.core.geometry import Array, Pose, from_rotvec

_TOLERANCE = 1e-5  # metres and radians
_MAX_ITERATIONS = 12
_DAMPING = 1e-6 * np.eye(6)
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]

_FIXED = np.tile(np.eye(4), (6, 1, 1))
_FIXED[:, :3, 3] = [xyz for xyz, _ in JOINT_ORIGINS]
_FIXED[:, :3, :3] = [from_rotvec([roll, 0, 0]) for _, roll in JOINT_ORIGINS]
# A turn about z is linear in its cosine and sine, so all six joints take one expression.
_CONSTANT = _FIXED @ np.diag([0.0, 0.0, 1.0, 1.0])
_COSINE = _FIXED @ np.diag([1.0, 1.0, 0.0, 0.0])
_SINE = _FIXED @ np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]])


class Posture:
    """Joint angles with their frames: `link_poses` in a form quick enough for every tick."""

    def __init__(self, joints: Array) -> None:
        self.joints = joints
        angles = joints[:, None, None]
        self._frames = frames = _CONSTANT + np.cos(angles) * _COSINE + np.sin(angles) * _SINE
        for link in range(1, 6):
            frames[link] = frames[link - 1] @ frames[link]
        self.flange = Pose(frames[5, :3, 3], frames[5, :3, :3])

    def reaching(self, flange: Pose) -> "Posture | None":
        """The nearest posture with its flange there, if there is one."""
        posture = self
        for _ in range(_MAX_ITERATIONS):
            error = posture._error(flange)
            if error @ error < _TOLERANCE**2:
                return posture
            jacobian = posture._jacobian()
            step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error)
            posture = Posture(posture.joints + step)
        return None

    def _error(self, flange: Pose) -> Array:
        turn = flange.rotation @ self.flange.rotation.T
        small_rotvec = (turn - turn.T)[_LAST, _NEXT] / 2
        return np.concatenate([flange.position - self.flange.position, small_rotvec])

    def _jacobian(self) -> Array:
        axes = self._frames[:, :3, 2].T
        levers = (self.flange.position - self._frames[:, :3, 3]).T
        return np.concatenate([axes[_NEXT] * levers[_LAST] - axes[_LAST] * levers[_NEXT], axes])
