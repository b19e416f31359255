"""What the control box does with a command's numbers, which are in millimetres and radians.

The imitated SDK and the TCP server both act through these. A bad value draws only a warning.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core.geometry import Array, Pose, from_rotvec, from_rpy, to_rotvec, to_rpy
from motormind_ros.sim.driver.codes import Warn
from motormind_ros.sim.driver.firmware import Firmware
from motormind_ros.sim.driver.paths import METRES_PER_RAD, Line, Move, Path, Sweep
from motormind_ros.sim.driver.solver import Posture

_MAX_VALUE = 1e4  # millimetres or radians; the firmware's own bound is unknown
_MODES = range(8)
_SENSITIVITIES = range(6)


def pose_values(pose: Pose, axis_angle: bool = False) -> list[float]:
    """Millimetres, then fixed-axis roll, pitch and yaw, or a rotation vector."""
    angles = to_rotvec(pose.rotation) if axis_angle else to_rpy(pose.rotation)
    return [*(pose.position * 1000).tolist(), *angles.tolist()]


def usable(arm: Firmware, values: Sequence[float] | Array) -> bool:
    """Whether all are finite and of a sane size. If not, the arm gets a warning."""
    return accepted(arm, all(abs(value) < _MAX_VALUE for value in values))


def accepted(arm: Firmware, valid: bool) -> bool:
    """Returns `valid`, and gives the arm a warning if it is false."""
    if not valid:
        arm.warning = Warn.BAD_PARAMETER
    return valid


def set_mode(arm: Firmware, mode: int) -> None:
    """Modes that are not imitated are accepted, and then nothing moves the arm."""
    if accepted(arm, mode in _MODES):
        arm.mode = mode
        arm.reconfigured(keeps_mode=True)


def set_collision_sensitivity(arm: Firmware, sensitivity: int) -> None:
    """From 0, which is off, to 5."""
    if accepted(arm, sensitivity in _SENSITIVITIES):
        arm.sensitivity = sensitivity
        arm.reconfigured()


def set_tcp_offset(arm: Firmware, *offset: float) -> None:
    """The tool point's pose in the flange frame."""
    if usable(arm, offset):
        arm.tcp_in_flange = _pose(np.array(offset))
        arm.reconfigured()


def set_tcp_load(arm: Firmware, weight_kg: float, *centre_mm: float, resets: bool) -> None:
    """Ignored unless the arm is ready."""
    if arm.ready and usable(arm, (weight_kg, *centre_mm)):
        arm.load_kg, arm.load_centre_m = weight_kg, np.array(centre_mm) / 1000
        if resets:
            arm.reconfigured()


def set_reduced_speed(arm: Firmware, speed_mm_s: float) -> None:
    """The TCP's top speed once reduced mode is next set."""
    if 0 < speed_mm_s < math.inf:
        arm.limits = replace(arm.limits, speed_m_s=speed_mm_s / 1000)


def set_boundary(arm: Firmware, *edges_mm: float) -> None:
    """Two edges for each of x, y and z. They apply once reduced or fence mode is next set."""
    low, high = np.sort(np.reshape(edges_mm, (3, 2)) / 1000).T
    arm.limits = replace(arm.limits, low_m=low, high_m=high)


def line_move(
    pose: Array,
    speed_mm_s: float,
    acceleration_mm_s2: float,
    *,
    axis_angle: bool = False,
    relative: bool = False,
    in_tool_frame: bool = False,
    blended: bool = False,
) -> Move:
    """A straight move to a pose in the base frame, or by one in the base or the tool frame.

    Only the first kind is imitated as `blended`, and with a sharp corner whatever the radius.
    """

    def path_from(posture: Posture, tcp_in_flange: Pose) -> Path:
        start, end = posture.flange @ tcp_in_flange, _pose(pose, axis_angle)
        if in_tool_frame:
            end = start @ end
        elif relative:
            end = Pose(start.position + end.position, end.rotation @ start.rotation)
        return Line(start, end, tcp_in_flange)

    end = _pose(pose, axis_angle) if blended and not (relative or in_tool_frame) else None
    return Move(path_from, speed_mm_s / 1000, acceleration_mm_s2 / 1000, end)


def joint_move(
    angles: Array, speed_rad_s: float, acceleration_rad_s2: float, relative: bool = False
) -> Move:
    """A move to six joint angles, or by them."""
    return Move(
        lambda at, _: Sweep(at.joints, at.joints + angles if relative else angles),
        speed_rad_s * METRES_PER_RAD,
        acceleration_rad_s2 * METRES_PER_RAD,
    )


def _pose(values: Array, axis_angle: bool = False) -> Pose:
    return Pose(values[:3] / 1000, from_rotvec(values[3:]) if axis_angle else from_rpy(*values[3:]))
