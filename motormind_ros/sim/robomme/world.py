"""One RoboMME episode as the rig describes it: its Panda, its cameras and its verdict."""

import math

import numpy as np

from motormind_ros.arm.panda.arm import RESPONSE, STEP_S, Command
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.perception.camera.frame import Frame, Intrinsics
from motormind_ros.sim.robomme.catalogue import Task, check_episode, has_oracle
from motormind_ros.sim.robomme.client import Worker
from motormind_ros.sim.robomme.oracle import Oracle
from motormind_ros.sim.robomme.worker import ONGOING, Message

_JOINTS = 7
# Each joint and finger is a spring and damper with a time constant of 0.1 s. In one step it
# covers this share of the way to its goal.
_COVERED = 1 - math.exp(-STEP_S / 0.1)
_FINGER_RANGE_M = -0.01, 0.04  # the goals that the actions -1 and 1 stand for
_DAMPING = 1e-3  # of the inverse kinematics, so that a stretched arm slows down and does not flail
_STILL_M, _STILL_RAD = 0.0005, 0.003  # in one step; the engine's velocities jitter in a grip


def frame_stride(settings: Settings) -> int:
    """The steps between two frames for the memory."""
    return max(round(1 / (STEP_S * settings.memory.frame_rate_hz)), 1)


class Episode:
    """It goes on only when it is stepped. Each method may wait for the worker, and raise."""

    def __init__(
        self, worker: Worker, task: Task, number: int, rig: Rig, settings: Settings
    ) -> None:
        check_episode(number, settings.robomme.split)
        if task.stick == bool(rig.gripper.max_opening_m):
            tool = "a stick, with `gripper.max_opening_m: 0`" if task.stick else "a gripper"
            raise UsageError(f"{task.scene} needs a rig with {tool}")
        self.task, self.number, self._worker, self._rig = task, number, worker, rig
        self._size_px = settings.robomme.image_px
        watched = settings.memory.enabled and not has_oracle(settings)
        self._state = worker.call(
            "reset",
            task=task.name,
            split=settings.robomme.split,
            episode=number,
            size_px=self._size_px,
            stride=frame_stride(settings) if watched else 0,
        )
        self.instruction: str = self._state["instruction"]
        self.oracle = Oracle() if has_oracle(settings) else None
        self.steps = 0
        self.ended_at: int | None = None  # the step at which the benchmark gave its verdict
        self._opening_m, self._command_id = rig.gripper.max_opening_m, ""
        self._kept_rad, self._moved = self._joints_rad, False
        self._frames: dict[str, tuple[int, Frame]] = {}

    @property
    def status(self) -> str:
        """The benchmark's own: `ongoing`, `success`, `fail` or `timeout`."""
        return str(self._state["status"])

    @property
    def _joints_rad(self) -> Array:
        return np.array(self._state["positions"][:_JOINTS])

    @property
    def _gap_m(self) -> float:
        return max(float(sum(self._state["positions"][_JOINTS:])), 0.0)

    def _tcp(self) -> Pose:
        return self._rig.arm.model.flange(self._joints_rad) @ self._rig.arm.tcp_in_flange

    def _jacobian(self) -> Array:
        """The TCP's linear and angular velocity for each joint, (6, 7)."""
        frames = self._rig.arm.model.frames(self._joints_rad)[:, :3]
        axes = frames[..., 2]
        return np.hstack([np.cross(axes, self._tcp().position - frames[..., 3]), axes]).T

    def step(self, command: Command) -> None:
        """One step, at the velocity that the command asks for."""
        travel = np.concatenate([command.shift_m, command.turn_rad]) * RESPONSE * STEP_S
        jacobian, (low, high) = self._jacobian(), self._rig.arm.model.soft_limits_rad.T
        turns = _turns(jacobian, travel)
        if (stopped := (self._joints_rad + turns < low) | (self._joints_rad + turns > high)).any():
            turns = _turns(jacobian * ~stopped, travel)
        if command.opening_m is not None:
            self._opening_m = command.opening_m
        self._act(self._joints_rad + turns / _COVERED)
        self._command_id, self._kept_rad = command.id, self._joints_rad

    def wait(self) -> None:
        """One step in which the arm keeps its pose."""
        self._act(self._kept_rad)

    def _act(self, goal_rad: Array) -> None:
        least_m, most_m = _FINGER_RANGE_M
        gap_m = self._gap_m + (self._opening_m - self._gap_m) / _COVERED
        finger_m = gap_m / 2 if self._opening_m else least_m
        jaws = np.interp(finger_m, [least_m, most_m], [-1.0, 1.0])
        joints_rad = np.clip(goal_rad, *self._rig.arm.model.limits_rad.T)
        tcp_before, gap_before_m = self._tcp(), self._gap_m
        self._state = self._worker.call("step", action=[*joints_rad.tolist(), float(jaws)])
        shift_m, turn_rad = map(length, tcp_before.offset_to(self._tcp()))
        travel_m = max(shift_m, abs(self._gap_m - gap_before_m))
        self._moved = travel_m > _STILL_M or turn_rad > _STILL_RAD
        self.steps += 1
        if self.ended_at is None and self.status != ONGOING:
            self.ended_at = self.steps

    def report(self, time_s: float, stepping: bool) -> ArmState:
        """With the id of the last command as its epoch. Between steps nothing moves."""
        joints_rad = tuple(self._joints_rad.tolist())
        moving = stepping and self._moved
        return ArmState(
            time_s, self._tcp(), joints_rad, self._gap_m, moving=moving, epoch=self._command_id
        )

    def frame(self, camera: str) -> Frame:
        """Its image and depth in metres. It is drawn only if something has moved since the last."""
        drawn_at, frame = self._frames.get(camera, (-1, None))
        if frame is None or drawn_at != self.steps:
            drawn = self._worker.call("draw", camera=camera, labelled=bool(self.oracle))
            frame = self._frame_of(camera, drawn) if drawn or frame is None else frame
            if self.oracle:
                told = self._worker.call("oracle") | {"status": self.status}
                self.oracle.note(frame, drawn.get("segmentation"), told, self._rig, self._tcp())
            self._frames[camera] = self.steps, frame
        return frame

    def _frame_of(self, camera: str, drawn: Message) -> Frame:
        size, half = self._size_px, self._size_px / 2  # the field of view is a right angle
        lens = Intrinsics(size, size, half, half, half - 0.5, half - 0.5)
        return Frame(camera, lens, drawn["rgb"], drawn["depth"].astype(np.float32) / 1000)


def _turns(jacobian: Array, travel: Array) -> Array:
    """The joints' least turns that move the TCP so, by damped least squares."""
    damped = jacobian @ jacobian.T + _DAMPING * np.eye(6)
    return np.asarray(jacobian.T @ np.linalg.solve(damped, travel))
