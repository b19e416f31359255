"""The physical world: an arm that follows joint commands, and objects held by friction alone."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.geometry import Array, Pose, length, to_quaternion
from motormind_ros.core.rig import Rig
from motormind_ros.core.validation import nearest
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.modelling.assembly import TIMESTEP_S, Board, build_model
from motormind_ros.sim.modelling.buttons import Button
from motormind_ros.sim.modelling.layout import (
    BELT_TOP_M,
    lay_out,
    off_belt,
    resting_pose,
)
from motormind_ros.sim.modelling.objects import body_name
from motormind_ros.sim.modelling.props import BELT, HAND, HAND_AWAY_M
from motormind_ros.sim.modelling.robot import FLANGE, SERVO_DAMPING_S
from motormind_ros.sim.object_states import read_states
from motormind_ros.sim.scene import Scene, Shape
from motormind_ros.sim.tasks.keyframes import KeyframeAnimation
from motormind_ros.sim.tasks.truth import ObjectState

_ARM, _DRIVE, _GRIPPER = slice(0, 6), 6, slice(6, 10)
UNSEEN_SPEED = 2e-3  # metres or radians a second: to a camera, what is slower is at rest
_STILL = 2e-4  # metres or radians a second
_STILL_STEPS = 50
_SETTLE_STEPS = 750
_START_OVERLAP_M = 0.002


@dataclass(frozen=True, eq=False)
class WorldState:
    """The world's clock in seconds, and MuJoCo's positions and velocities at that time."""

    time: float
    qpos: Array
    qvel: Array


def _nothing() -> None:
    pass


class World:
    """Not thread-safe. Other threads take a `snapshot` and look at it through `at`."""

    timestep = TIMESTEP_S

    def __init__(self, scene: Scene, rig: Rig, seed: int, boards: Sequence[Board] = ()) -> None:
        self.scene, self.rig, self.seed = scene, rig, seed
        self.model = build_model(scene, rig, boards, seed)
        self.data = mujoco.MjData(self.model)
        self.time = 0.0
        self.after_step: Callable[[], None] = _nothing  # called after each that is not `still`
        self.placed: set[str] = set()  # objects put somewhere, until the reader takes them out
        self.bodies = {name: self.model.body(body_name(name)).id for name in scene.objects}
        self._robot = np.flatnonzero(self.model.body_rootid == self.model.body("base").id)
        self._target = self._reached = np.radians(rig.arm.home_joints_deg)
        self._still_steps = 0
        self._belt = self.model.joint(BELT) if scene.belt else None
        self._belt_m_s = 0.0
        self.move_hand(None)
        self._force_n: float | None = None
        laid_out = lay_out(scene, rig.table, seed)
        animation = KeyframeAnimation(
            scene, rig.table, laid_out, scene.with_variant(seed).demonstration
        )
        poses = laid_out | animation.poses_at(animation.length_s)
        self.set_objects({name: at for name, at in poses.items() if scene.objects[name].is_loose})
        self.placed.clear()
        self._buttons = {
            name: Button(item, self.model, self.bodies[name])
            for name, item in scene.objects.items()
            if item.shape is Shape.BUTTON
        }
        self.teleport(self._target, 0.0)
        if posed := [name for name, item in scene.objects.items() if item.is_posed]:
            self._settle(posed)

    def _settle(self, posed: list[str]) -> None:
        """What starts tilted or stacked comes to rest before the clock starts."""
        for name in posed:
            if (deep_m := self.overlap_m(name)) > _START_OVERLAP_M:
                raise UsageError(
                    f"'{name}' starts {deep_m * 1000:.0f} mm inside something else; "
                    "change its position_m or height_m"
                )
        for _ in range(_SETTLE_STEPS):
            self.step()
        self.time = 0.0

    def step(self) -> None:
        """Advance by `timestep`. Once all is still this costs nothing, until the next command."""
        self.time += TIMESTEP_S
        if self.still:
            return
        if self._belt is not None:  # it never gets anywhere, but friction goes by its speed
            self.data.qpos[self._belt.qposadr[0]] = 0
            self.data.qvel[self._belt.dofadr[0]] = self._belt_m_s
        # The lead cancels the servos' damping, so the arm is on its target at the step's end.
        lead = (self._target - self._reached) * (SERVO_DAMPING_S / TIMESTEP_S)
        self.data.ctrl[_ARM] = self._reached + lead
        self._reached = self._target
        self.data.time = 1.0
        mujoco.mj_step(self.model, self.data)
        if self.data.time < 1.0:  # MuJoCo's answer to a divergence is to start afresh, silently
            raise MotorMindError("sim_unstable", "the physics diverged; check the scene's masses")
        self._force_n = None
        for button in self._buttons.values():
            button.update(self.data)
        self._still_steps = self._still_steps + 1 if abs(self.data.qvel).max() < _STILL else 0
        self.after_step()

    @property
    def still(self) -> bool:
        """Whether everything has come to rest, so that a step changes nothing."""
        return self._still_steps >= _STILL_STEPS

    def run_belt(self, speed_m_s: float) -> None:
        """Positive is from the robot's right to its left."""
        self._belt_m_s, self._still_steps = speed_m_s, 0

    def move_hand(self, palm_m: ArrayLike | None) -> None:
        """Put a person's hand there, or take it away. It passes through things."""
        at = self.model.jnt_qposadr[self.model.body(HAND).jntadr[0]]
        self.data.qpos[at : at + 3] = HAND_AWAY_M if palm_m is None else palm_m
        self._still_steps = 0

    def hand_gap_m(self, limit_m: float = 1.0) -> float:
        """From the hand to the robot."""
        mujoco.mj_kinematics(self.model, self.data)
        bodies = self.model.geom_bodyid
        robot = np.flatnonzero(np.isin(bodies, self._robot) & (self.model.geom_contype > 0))
        return min(
            float(mujoco.mj_geomDistance(self.model, self.data, one, other, limit_m, None))
            for one in np.flatnonzero(bodies == self.model.body(HAND).id)
            for other in robot
        )

    def joints(self) -> Array:
        """The arm's true joint angles, in radians."""
        return np.array(self.data.qpos[_ARM])

    def joint_speeds(self) -> Array:
        """In radians a second."""
        return np.array(self.data.qvel[_ARM])

    def command_joints(self, joints_rad: ArrayLike) -> None:
        """Where the arm should be after the next step."""
        target = np.array(joints_rad, dtype=float)
        if (target != self._target).any():
            self._target, self._still_steps = target, 0

    def drive(self) -> float:
        """The gripper's drive angle in radians: 0 is open."""
        return float(self.data.qpos[_DRIVE])

    def drive_speed(self) -> float:
        """In radians a second."""
        return float(self.data.qvel[_DRIVE])

    def command_drive(self, drive_rad: float) -> None:
        """The drive angle that the gripper's servo pulls towards."""
        if drive_rad != self.data.ctrl[_DRIVE]:
            self.data.ctrl[_DRIVE], self._still_steps = drive_rad, 0

    def blocking_force_n(self) -> float:
        """The net contact force on the robot. A grip cancels out; a payload's weight remains."""
        if self._force_n is None:
            mujoco.mj_rnePostConstraint(self.model, self.data)
            self._force_n = length(self.data.cfrc_ext[self._robot, 3:].sum(axis=0))
        return self._force_n

    def flange(self) -> Pose:
        """Its true pose in the base frame."""
        return self._pose_of(self.model.body(FLANGE).id)

    def tcp(self) -> Pose:
        """The tool centre point's true pose in the base frame."""
        return self.flange() @ self.rig.arm.tcp_in_flange

    def teleport(self, joints_rad: ArrayLike, drive_rad: float | None = None) -> None:
        """Put the arm somewhere, at rest, without moving through what lies between."""
        self._target = self._reached = np.array(joints_rad, dtype=float)
        self.data.qpos[_ARM] = self.data.ctrl[_ARM] = self._target
        self.data.qvel[: _GRIPPER.stop] = 0
        if drive_rad is not None:
            self.data.qpos[_GRIPPER] = self.data.ctrl[_DRIVE] = drive_rad
        self._changed()

    def set_object(self, name: str, pose: Pose, velocity_m_s: ArrayLike = (0, 0, 0)) -> None:
        """Put an object's centre at this pose in the base frame, whatever is there."""
        self.set_objects({name: pose}, velocity_m_s)

    def set_objects(self, poses: Mapping[str, Pose], velocity_m_s: ArrayLike = (0, 0, 0)) -> None:
        """All at once. One by one, they could overlap in more contacts than MuJoCo has room for."""
        for name, pose in poses.items():
            body = self._body(name)
            if not self.scene.objects[name].is_loose:
                if length(pose.position - self.object_pose(name).position) > _START_OVERLAP_M:
                    raise UsageError(f"'{name}' is fixed, and cannot be moved")
                continue
            joint = self.model.joint(self.model.body_jntadr[body])
            at, speed = joint.qposadr[0], joint.dofadr[0]
            self.data.qpos[at : at + 7] = *pose.position, *np.roll(to_quaternion(pose.rotation), 1)
            self.data.qvel[speed : speed + 6] = *np.asarray(velocity_m_s), 0, 0, 0
            self.placed.add(name)
        self._changed()

    def place_object(self, name: str, x: float, y: float, yaw_rad: float = 0.0) -> None:
        """Stand an object on the table, or on the belt."""
        self._body(name)
        pose = resting_pose(self.scene.objects[name], self.rig.table, x, y, yaw_rad)
        riding = not off_belt(self.scene, np.array([[x, y]]), 0.0)[0]
        self.set_object(name, pose.moved((0, 0, BELT_TOP_M * riding)))

    def object_pose(self, name: str) -> Pose:
        """Of its centre, in the base frame. Raises `UsageError` for an unknown name."""
        return self._pose_of(self._body(name))

    def overlap_m(self, name: str) -> float:
        """How deep an object is inside anything else."""
        geoms = self.data.contact.geom
        own = (self.model.geom_bodyid[geoms] == self._body(name)).any(axis=1)
        tangible = self.model.geom_contype[geoms].all(axis=1)
        return float(-self.data.contact.dist[own & tangible].min(initial=0.0))

    def objects(self) -> dict[str, ObjectState]:
        """Each object's true state, by name."""
        mujoco.mj_kinematics(self.model, self.data)
        presses = {name: button.presses for name, button in self._buttons.items()}
        return read_states(self.model, self.data, self.scene, self.rig.table, self.bodies, presses)

    def snapshot(self) -> WorldState:
        """A copy of the state, which another thread may keep."""
        return WorldState(self.time, self.data.qpos.copy(), self.data.qvel.copy())

    def at(self, snapshot: WorldState) -> "World":
        """A separate world, as this one was then."""
        other = copy.copy(self)
        other.data, other.time = mujoco.MjData(self.model), snapshot.time
        other.after_step, other.placed = _nothing, set()
        other.data.qpos[:], other.data.qvel[:] = snapshot.qpos, snapshot.qvel
        other._target = other._reached = other.joints()
        other.data.ctrl[:] = snapshot.qpos[: _DRIVE + 1]
        other._changed()
        return other

    def _body(self, name: str) -> int:
        if name not in self.bodies:
            raise UsageError(f"the scene has no object '{name}'; {nearest(name, self.bodies)}")
        return int(self.bodies[name])

    def _pose_of(self, body: int) -> Pose:
        # A step leaves the bodies' poses as they were at its start.
        mujoco.mj_kinematics(self.model, self.data)
        return Pose(self.data.xpos[body].copy(), self.data.xmat[body].reshape(3, 3).copy())

    def _changed(self) -> None:
        mujoco.mj_forward(self.model, self.data)
        self._still_steps, self._force_n = 0, None
