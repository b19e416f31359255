"""The arm calls of UFACTORY's SDK, in millimetres and radians, with its waits and its codes.

A call that returns means ret 0, which proves little. Any other code is a `CallError`.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core.geometry import Array, Pose, from_rotvec, from_rpy, to_rotvec, to_rpy
from motormind_ros.core.settings.twin import TwinSettings
from motormind_ros.sim.driver.codes import Ret, State, Warn
from motormind_ros.sim.driver.firmware import Firmware
from motormind_ros.sim.driver.link import CallError, Link
from motormind_ros.sim.driver.paths import METRES_PER_RAD, Line, Move, Path, Sweep
from motormind_ros.sim.driver.solver import Posture

_POLL_S = 0.05
_LINEAR_REPLY_TIMEOUT_S = 10.0
_MAX_VALUE = 1e4  # millimetres or radians; the firmware's own bound is unknown


def pose_values(pose: Pose, axis_angle: bool = False) -> list[float]:
    angles = to_rotvec(pose.rotation) if axis_angle else to_rpy(pose.rotation)
    return [*(pose.position * 1000).tolist(), *angles.tolist()]


def _pose(values: Array, axis_angle: bool = False) -> Pose:
    return Pose(values[:3] / 1000, from_rotvec(values[3:]) if axis_angle else from_rpy(*values[3:]))


def _first(count: int, values: Sequence[float]) -> Array:
    if len(values) < count:
        raise CallError(Ret.TOO_FEW_VALUES)
    return np.array(values[:count], dtype=float)


def _usable(arm: Firmware, values: Array) -> bool:
    """A bad value draws only a warning."""
    usable = bool((np.abs(values) < _MAX_VALUE).all())
    if not usable:
        arm.warning = Warn.BAD_PARAMETER
    return usable


def _raise_pending(arm: Firmware) -> None:
    """Calls that pass the controller's reply on act first, and then mention any standing code."""
    if arm.error or arm.warning:
        raise CallError(Ret.HAS_ERROR if arm.error else Ret.HAS_WARNING)


def _positive_or(value: float, last_used: float) -> float:
    return value if 0 < value < math.inf else last_used


class ArmSdk:
    def __init__(self, link: Link, settings: TwinSettings) -> None:
        self._link, self._settings = link, settings
        self.only_check_type = 0
        self._speed_mm_s, self._acceleration_mm_s2 = 100.0, 2000.0
        self._speed_rad_s, self._acceleration_rad_s2 = 0.35, 8.7

    def read(self, what: Callable[[Firmware], object]) -> object:
        with self._link.request() as arm:
            return what(arm)

    def motion_enable(self, on: bool) -> None:
        with self._link.request() as arm:
            arm.enable(on)

    def set_state(self, state: int) -> None:
        with self._link.request() as arm:
            arm.set_state(state)

    def set_mode(self, mode: int) -> None:
        self.set_state(State.STOPPED)
        self._link.clock.sleep(0.01)
        with self._link.request() as arm:
            arm.mode = mode
            arm.reconfigured()

    def clean_error(self) -> None:
        with self._link.request() as arm:
            arm.clean_error()
            _raise_pending(arm)

    def clean_warn(self) -> None:
        with self._link.request() as arm:
            arm.warning = Warn.NONE
            _raise_pending(arm)

    def configure(self, change: Callable[[Firmware], object]) -> None:
        with self._link.request() as arm:
            change(arm)
            _raise_pending(arm)

    def set_collision_sensitivity(self, sensitivity: int) -> None:
        self._wait_until_at_rest()
        with self._link.request() as arm:
            if 0 <= sensitivity <= 5:
                arm.sensitivity = sensitivity
                arm.reconfigured()
            else:
                arm.warning = Warn.BAD_PARAMETER
            _raise_pending(arm)

    def set_tcp_offset(self, offset: Sequence[float]) -> None:
        values = _first(6, offset)
        self._wait_until_at_rest()
        with self._link.request() as arm:
            if _usable(arm, values):
                arm.tcp_in_flange = _pose(values)
                arm.reconfigured()
            _raise_pending(arm)

    def set_tcp_load(self, weight_kg: float, centre_mm: Sequence[float]) -> None:
        values = np.append(_first(3, centre_mm), weight_kg)
        self._wait_while(lambda arm: arm.state is State.PAUSED)
        with self._link.request() as arm:
            if arm.error or not arm.ready:
                raise CallError(Ret.HAS_ERROR if arm.error else Ret.NOT_READY)
            if _usable(arm, values):
                arm.load_kg = weight_kg
                if self._settings.load_needs_state_0:
                    arm.reconfigured()

    def set_reduced_max_tcp_speed(self, speed_mm_s: float) -> None:
        with self._link.request() as arm:
            speed = _positive_or(speed_mm_s / 1000, arm.limits.speed_m_s)
            arm.limits = replace(arm.limits, speed_m_s=speed)
            _raise_pending(arm)

    def set_reduced_tcp_boundary(self, boundary_mm: Sequence[float]) -> None:
        low, high = np.sort(_first(6, boundary_mm).reshape(3, 2) / 1000).T
        with self._link.request() as arm:
            arm.limits = replace(arm.limits, low_m=low, high_m=high)
            _raise_pending(arm)

    def move_line(
        self,
        pose: Sequence[float],
        speed: float = 0,
        acc: float = 0,
        *,
        axis_angle: bool = False,
        relative: bool = False,
        in_tool_frame: bool = False,
    ) -> None:
        values = _first(6, pose)
        self._speed_mm_s = _positive_or(speed, self._speed_mm_s)
        self._acceleration_mm_s2 = _positive_or(acc, self._acceleration_mm_s2)

        def path_from(posture: Posture, tcp_in_flange: Pose) -> Path:
            start, end = posture.flange @ tcp_in_flange, _pose(values, axis_angle)
            if in_tool_frame:
                end = start @ end
            elif relative:
                end = Pose(start.position + end.position, end.rotation @ start.rotation)
            return Line(start, end, tcp_in_flange)

        move = Move(path_from, self._speed_mm_s / 1000, self._acceleration_mm_s2 / 1000)
        # For an absolute set_position, a shadowed variable in the SDK loses the reply's code.
        loses_code = not (axis_angle or relative or in_tool_frame)
        self._send(move, values, _LINEAR_REPLY_TIMEOUT_S, loses_code)

    def move_joints(
        self, angles: Sequence[float], speed: float = 0, acc: float = 0, *, relative: bool = False
    ) -> None:
        values = _first(6, angles)
        self._speed_rad_s = _positive_or(speed, self._speed_rad_s)
        self._acceleration_rad_s2 = _positive_or(acc, self._acceleration_rad_s2)
        move = Move(
            lambda at, _: Sweep(at.joints, at.joints + values if relative else values),
            self._speed_rad_s * METRES_PER_RAD,
            self._acceleration_rad_s2 * METRES_PER_RAD,
        )
        self._send(move, values, 2.0, loses_code=False)

    def wait_for_move(self, timeout_s: float = -1) -> None:
        """Ten idle polls, or two once motion has been seen. A pause never ends it."""
        clock = self._link.clock
        deadline = clock.now + _positive_or(timeout_s, math.inf)
        idle, needed = 0, 10
        while clock.now < deadline:
            with self._link.request() as arm:
                state, error = arm.state, arm.error
            if error:
                raise CallError(Ret.HAS_ERROR)
            if state >= State.STOPPED:
                raise CallError(Ret.STOPPED_WHILE_WAITING)
            idle, needed = (idle + 1, needed) if state is State.IDLE else (0, 2)
            if idle >= needed:
                return
            clock.sleep(_POLL_S)
        raise CallError(Ret.WAIT_TIMEOUT)

    def _send(self, move: Move, values: Array, timeout_s: float, loses_code: bool) -> None:
        self._wait_while(lambda arm: arm.state is State.PAUSED)
        try:
            with self._link.request(timeout_s) as arm:
                if arm.error or not arm.ready:
                    told = arm.error and not loses_code
                    raise CallError(Ret.HAS_ERROR if told else Ret.NOT_READY)
                if not _usable(arm, values):
                    return
                if not self.only_check_type:
                    arm.submit(move)
                elif arm.check(move):
                    raise CallError(Ret.HAS_ERROR)
        except CallError as failure:
            if not (loses_code and failure.ret is Ret.REPLY_TIMEOUT):
                raise

    def _wait_until_at_rest(self) -> None:
        self._wait_while(lambda arm: arm.state is State.PAUSED or arm.busy)

    def _wait_while(self, condition: Callable[[Firmware], bool]) -> None:
        while self._link.connected:
            with self._link.direct() as arm:
                if not condition(arm):
                    return
            self._link.clock.sleep(_POLL_S)
