"""The arm calls of UFACTORY's SDK, in millimetres and radians, with its waits and its codes.

A call that returns means ret 0, which proves little. Any other code is a `CallError`.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.core.settings.twin import TwinSettings
from motormind_ros.sim.driver import commands
from motormind_ros.sim.driver.codes import Ret, State
from motormind_ros.sim.driver.firmware import Firmware
from motormind_ros.sim.driver.link import CallError, Link
from motormind_ros.sim.driver.paths import Move

_POLL_S = 0.05
_LINEAR_REPLY_TIMEOUT_S = 10.0


def _first(count: int, values: Sequence[float]) -> Array:
    if len(values) < count:
        raise CallError(Ret.TOO_FEW_VALUES)
    return np.array(values[:count], dtype=float)


def _raise_pending(arm: Firmware) -> None:
    """Calls that pass the controller's reply on act first, and then mention any standing code."""
    if arm.error or arm.warning:
        raise CallError(Ret.HAS_ERROR if arm.error else Ret.HAS_WARNING)


def _positive_or(value: float, last_used: float) -> float:
    return value if 0 < value < math.inf else last_used


class ArmSdk:
    """Each method blocks as its namesake in the C++ SDK does."""

    def __init__(self, link: Link, settings: TwinSettings) -> None:
        self._link, self._settings = link, settings
        self.only_check_type = 0
        self._speed_mm_s, self._acceleration_mm_s2 = 100.0, 2000.0
        self._speed_rad_s, self._acceleration_rad_s2 = 0.35, 8.7

    def read(self, what: Callable[[Firmware], object]) -> object:
        """A getter, which returns 0 even during an error."""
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
            commands.set_mode(arm, mode)

    def clean_error(self) -> None:
        self.configure(Firmware.clean_error)

    def clean_warn(self) -> None:
        self.configure(Firmware.clean_warning)

    def configure(self, change: Callable[[Firmware], object]) -> None:
        """A setter, which acts and then returns any standing error or warning."""
        with self._link.request() as arm:
            change(arm)
            _raise_pending(arm)

    def set_collision_sensitivity(self, sensitivity: int) -> None:
        self._wait_until_at_rest()
        self.configure(lambda arm: commands.set_collision_sensitivity(arm, sensitivity))

    def set_tcp_offset(self, offset: Sequence[float]) -> None:
        values = _first(6, offset)
        self._wait_until_at_rest()
        self.configure(lambda arm: commands.set_tcp_offset(arm, *values))

    def set_tcp_load(self, weight_kg: float, centre_mm: Sequence[float]) -> None:
        centre = _first(3, centre_mm)
        self._wait_while(lambda arm: arm.state is State.PAUSED)
        with self._link.request() as arm:
            if arm.error or not arm.ready:
                raise CallError(Ret.HAS_ERROR if arm.error else Ret.NOT_READY)
            commands.set_tcp_load(arm, weight_kg, *centre, resets=self._settings.load_needs_state_0)

    def set_reduced_max_tcp_speed(self, speed_mm_s: float) -> None:
        self.configure(lambda arm: commands.set_reduced_speed(arm, speed_mm_s))

    def set_reduced_tcp_boundary(self, boundary_mm: Sequence[float]) -> None:
        edges = _first(6, boundary_mm)
        self.configure(lambda arm: commands.set_boundary(arm, *edges))

    def move_line(
        self,
        pose: Sequence[float],
        speed: float = 0,
        acc: float = 0,
        *,
        axis_angle: bool = False,
        relative: bool = False,
        in_tool_frame: bool = False,
        blended: bool = False,
    ) -> None:
        values = _first(6, pose)
        self._speed_mm_s = _positive_or(speed, self._speed_mm_s)
        self._acceleration_mm_s2 = _positive_or(acc, self._acceleration_mm_s2)
        move = commands.line_move(
            values,
            self._speed_mm_s,
            self._acceleration_mm_s2,
            axis_angle=axis_angle,
            relative=relative,
            in_tool_frame=in_tool_frame,
            blended=blended and np.isfinite(values).all().item(),
        )
        # For an absolute set_position, a shadowed variable in the SDK loses the reply's code.
        loses_code = not (axis_angle or relative or in_tool_frame)
        self._send(move, values, _LINEAR_REPLY_TIMEOUT_S, loses_code)

    def move_joints(
        self, angles: Sequence[float], speed: float = 0, acc: float = 0, *, relative: bool = False
    ) -> None:
        values = _first(6, angles)
        self._speed_rad_s = _positive_or(speed, self._speed_rad_s)
        self._acceleration_rad_s2 = _positive_or(acc, self._acceleration_rad_s2)
        move = commands.joint_move(values, self._speed_rad_s, self._acceleration_rad_s2, relative)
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
            idle, needed = (idle + 1, needed) if state in (State.READY, State.IDLE) else (0, 2)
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
                if not commands.usable(arm, values):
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
