"""Inverse kinematics by damped least squares, for a target near the present pose.

It shares only the URDF's figures with the nodes' kinematics, so that it can contradict them.
"""

from functools import cache

import numpy as np

from motormind_ros.core.arm_model import ArmModel
from motormind_ros.core.geometry import Array, Pose

_TOLERANCE = 1e-5  # metres and radians
_MAX_ITERATIONS = 12
_DAMPING = 1e-6 * np.eye(6)
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


@cache
def _terms(model: ArmModel) -> tuple[Array, Array, Array]:
    """A turn about z is linear in its cosine and sine, so all joints take one expression."""
    return (
        model.origins @ np.diag([0.0, 0.0, 1.0, 1.0]),
        model.origins @ np.diag([1.0, 1.0, 0.0, 0.0]),
        model.origins @ np.array([[0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]),
    )


class Posture:
    """Joint angles with their frames, in a form quick enough for every tick."""

    def __init__(self, model: ArmModel, joints: Array) -> None:
        self.model, self.joints = model, joints
        constant, cosine, sine = _terms(model)
        angles = joints[:, None, None]
        self._frames = frames = constant + np.cos(angles) * cosine + np.sin(angles) * sine
        for link in range(1, len(frames)):
            frames[link] = frames[link - 1] @ frames[link]
        self.flange = Pose(frames[-1, :3, 3], frames[-1, :3, :3]) @ model.flange_in_last_link

    def reaching(self, flange: Pose) -> "Posture | None":
        """The nearest posture with its flange there, if there is one."""
        posture = self
        for _ in range(_MAX_ITERATIONS):
            error = posture._error(flange)
            if error @ error < _TOLERANCE**2:
                return posture
            jacobian = posture._jacobian()
            step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + _DAMPING, error)
            posture = Posture(self.model, posture.joints + step)
        return None

    def _error(self, flange: Pose) -> Array:
        turn = flange.rotation @ self.flange.rotation.T
        small_rotvec = (turn - turn.T)[_LAST, _NEXT] / 2
        return np.concatenate([flange.position - self.flange.position, small_rotvec])

    def _jacobian(self) -> Array:
        axes = self._frames[:, :3, 2].T
        levers = (self.flange.position - self._frames[:, :3, 3]).T
        return np.concatenate([axes[_NEXT] * levers[_LAST] - axes[_LAST] * levers[_NEXT], axes])
