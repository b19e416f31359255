"""Where an arm's joints go during a step, by its URDF. No driver has a service that would say."""

import math
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.envelope.links import LinkCheck
from motormind_ros.core.envelope.margins import SPACING_M, Sweep, straight
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.rig import Rig

_STRIDE = 25  # poses of a sweep between two solutions: at most 50 mm
_MAX_SWING_RAD = 1.0  # in one stride; more means a singularity, where the arm faults with overspeed
_EVEN_SWING_RAD = 0.1  # over no more than this, the joints turn evenly to within a millimetre
# A joint turns at no more than 3 rad/s, even with the TCP at its greatest 0.25 m/s or 0.8 rad/s.
_RAD_PER_M, _RAD_PER_RAD = 3 / 0.25, 3 / 0.8
_UNSOLVED_RAD = 0.005  # what the solver's tolerance can leave
_ON_THE_LIMIT_RAD = 1e-4
_NEXT, _LAST = [1, 2, 0], [2, 0, 1]


@dataclass(frozen=True)
class _Solver:
    """Damped least squares, and what it means when that finds nothing."""

    tolerance: float  # metres and radians
    iterations: int
    damping: float
    avoids_limits: bool
    failure: str


# Six joints have one way to follow a path, so the solution is what the arm will do.
_DETERMINED = _Solver(
    1e-4,
    12,
    1e-6,
    avoids_limits=False,
    failure="would stretch the arm out or straighten its wrist {}; "
    "stay lower or nearer to the base, or tilt less",
)
# With more, the arm's own controller spends the spare ones as it likes, and this is a forecast.
_REDUNDANT = _Solver(
    1e-3,
    30,
    1e-4,
    avoids_limits=True,
    failure="would stretch the arm out or take a joint beyond its limit {}; "
    "shorten it, turn back, or go home",
)


class Chain:
    """The `Kinematics` of a rig's arm. Poses are the TCP's, in the base frame."""

    def __init__(self, rig: Rig) -> None:
        self.home_rad: Array = np.radians(rig.arm.home_joints_deg)
        self._model = model = rig.arm.model
        self._joint_moves = rig.arm.joint_moves
        self._tool = model.flange_in_last_link @ rig.arm.tcp_in_flange
        self._last_link_in_tcp = self._tool.inverse()
        self._solver = _DETERMINED if len(model.joints) == 6 else _REDUNDANT
        self.links = LinkCheck(rig)
        self._levers_m = model.levers_m + length(self._tool.position)
        if beyond := self._beyond_limits(self.home_rad):
            raise UsageError(f"arm.home_joints_deg has {beyond}")

    def tcp(self, joints_rad: Array) -> Pose:
        """Forward kinematics."""
        return self._sweep(joints_rad[None]).pose(0)

    def way_home(self, joints_rad: Array, radius_m: float) -> Sweep:
        """Every joint turns evenly; or a straight line, if the arm takes no joint moves."""
        if not self._joint_moves:
            start = self.tcp(joints_rad)
            return straight(start, *start.offset_to(self.tcp(self.home_rad)), radius_m)
        travel_m = np.abs(self.home_rad - joints_rad) @ (self._levers_m + radius_m)
        sweep = self._sweep(np.linspace(joints_rad, self.home_rad, int(travel_m / SPACING_M) + 2))
        return replace(sweep, joints_rad=np.array([joints_rad, self.home_rad]))

    def follow(self, joints_rad: Array, sweep: Sweep) -> Array:
        """The joints at the end of a sweep. Raises `Refusal` if the arm cannot follow it.

        So it does if a link would collide, wherever the joints' path is known: an arm with spare
        joints spends them as it likes on a straight line. The scene is checked on the forecast.
        """
        path = self.joint_path(joints_rad, sweep) if sweep.joints_rad is None else sweep.joints_rad
        if self._solver is _DETERMINED or sweep.joints_rad is not None:
            self.links.check(path, sweep.tool)
        sweep.check_links(path)
        return np.array(path[-1])

    def check_standing(self, joints_rad: Array) -> None:
        """Raises `Refusal` if a link is in the rig's geometry there, where its place is known."""
        if self._solver is _DETERMINED:
            self.links.check_standing(joints_rad)

    def joint_path(self, joints_rad: Array, sweep: Sweep) -> Array:
        """Joint waypoints (N, n) along a sweep, from its start. Raises `Refusal`."""
        branch, last, path = self._branch(joints_rad), len(sweep.positions) - 1, [joints_rad]
        strides = np.linspace(0, last, math.ceil(last / _STRIDE) + 1).astype(int)
        at, ahead = 0, list(strides[:0:-1])
        while ahead:
            where = f"at {100 * ahead[-1] / last:.0f}% of its length"
            solved = self._step(path[-1], sweep.pose(ahead[-1]), branch, where)
            swing_rad = np.abs(solved - path[-1]).max() if self._solver is _DETERMINED else 0.0
            parts = min(math.ceil(swing_rad / _EVEN_SWING_RAD), ahead[-1] - at)
            if parts > 1:
                ahead += list(np.linspace(ahead[-1], at, parts + 1).astype(int)[1:-1])
                continue
            shift, turn = map(length, sweep.pose(at).offset_to(sweep.pose(ahead[-1])))
            if swing_rad > max(shift * _RAD_PER_M, turn * _RAD_PER_RAD, _UNSOLVED_RAD):
                raise Refusal(self._solver.failure.format(where))
            at = ahead.pop()
            path.append(solved)
        return np.array(path)

    def _step(self, joints_rad: Array, pose: Pose, branch: bool, where: str) -> Array:
        solved = self._solve(joints_rad, pose)
        if solved is None or np.abs(solved - joints_rad).max() > _MAX_SWING_RAD:
            raise Refusal(self._solver.failure.format(where))
        if self._branch(solved) != branch:
            raise Refusal(
                f"would take the arm through a singularity {where}; "
                "go home, and work higher or farther from the base"
            )
        if beyond := self._beyond_limits(solved, joints_rad):
            raise Refusal(f"would put {beyond} {where}; shorten it, turn back, or go home")
        return solved

    def _sweep(self, joints_rad: Array) -> Sweep:
        last = self._model.frames(joints_rad)[:, -1, :3]
        turns = last[..., :3]
        return Sweep(last[..., 3] + turns @ self._tool.position, turns @ self._tool.rotation)

    def _branch(self, joints_rad: Array) -> bool:
        """For six joints, on which side of their singularities they are.

        The solver can step across one between two strides. The arm cannot: unless it hits the
        singularity exactly, its wrist must flip there, and it faults with overspeed.
        """
        if self._solver is not _DETERMINED:
            return True
        return bool(np.linalg.det(_jacobian(self._model.frames(joints_rad)[:, :3])) > 0)

    def _solve(self, joints_rad: Array, target: Pose) -> Array | None:
        solver, goal = self._solver, target @ self._last_link_in_tcp
        damping = solver.damping * np.eye(6)
        for _ in range(solver.iterations):
            frames = self._model.frames(joints_rad)[:, :3]
            error = np.concatenate(Pose(frames[-1, :, 3], frames[-1, :, :3]).offset_to(goal))
            if np.abs(error).max() < solver.tolerance:
                return joints_rad
            jacobian = _jacobian(frames)
            step = jacobian @ np.linalg.solve(jacobian.T @ jacobian + damping, error)
            joints_rad = joints_rad + step
            if solver.avoids_limits:
                joints_rad = np.clip(joints_rad, *self._model.soft_limits_rad.T)
        return None

    def _beyond_limits(self, joints_rad: Array, before_rad: Array | None = None) -> str:
        """Names a joint that is beyond its limit, unless it is on its way back."""
        low, high = self._model.soft_limits_rad.T
        if before_rad is not None:
            low, high = np.minimum(low, before_rad), np.maximum(high, before_rad)
        excess = np.maximum(low - joints_rad, joints_rad - high)
        if excess.max() <= _ON_THE_LIMIT_RAD:
            return ""
        degrees = math.degrees(excess.max())
        return f"joint {excess.argmax() + 1} {degrees:.1f} degrees beyond its limit"


def _jacobian(frames: Array) -> Array:
    """The last link's linear and angular velocity for each joint, (n, 6), from frames (n, 3, 4)."""
    axes, levers = frames[..., 2], frames[-1, :, 3] - frames[..., 3]
    # The cross products, written out, since `np.cross` is slow on arrays this small.
    return np.hstack([axes[:, _NEXT] * levers[:, _LAST] - axes[:, _LAST] * levers[:, _NEXT], axes])
