"""Faults on demand. No values raise a fault, and the single value 0 lifts it."""

from collections.abc import Sequence

import numpy as np

from motormind_ros.core.errors import UsageError
from motormind_ros.sim.driver.codes import Err, State
from motormind_ros.sim.driver.link import Link

# Each fault, and the value that it has when none is given.
FAULTS = {
    "collision": 1,
    "emergency_stop": 1,
    "error": Err.KINEMATICS,
    "pause": 1,
    "lost_connection": 1,
    "unanswered": 1,
    "frozen_reports": 1,
    "stuck_reports": 1,
    "slow_replies": 0.5,
    "gripper_fault": 11,
}
_MAX_VALUE = 127  # codes are one byte, and no delay needs more seconds


def inject(link: Link, fault: str, target: str, values: Sequence[float]) -> bool:
    """Whether the fault is one of the arm's. Raises `UsageError` if its values do not fit."""
    if fault == "hand_guide":
        _guide(link, values)
        return True
    if fault not in FAULTS:
        return False
    value = values[0] if len(values) else FAULTS[fault]
    if len(values) > 1 or not 0 <= value <= _MAX_VALUE:
        raise UsageError(f"'{fault}' takes at most one value, from 0 (lift it) to {_MAX_VALUE}")
    if fault != "slow_replies" and value != int(value):
        raise UsageError(f"'{fault}' takes a whole number, not {value}")
    with link.direct() as arm:
        match fault:
            case "collision" | "error" if not value:
                arm.clean_error()
            case "collision":
                arm.fail(Err.COLLISION)
            case "error":
                arm.fail(int(value))
            case "emergency_stop":  # releasing the button leaves the error standing
                arm.button_pressed = bool(value)
                if value:
                    arm.fail(Err.EMERGENCY_STOP)
                    arm.gripper.halt()
            case "pause" if value or arm.state is State.PAUSED:
                arm.set_state(State.PAUSED if value else State.READY)
            case "lost_connection":
                link.connected = not value
            case "unanswered":
                link.answering = not value
            case "frozen_reports":
                link.reporting = not value
            case "stuck_reports":
                link.reports_stuck = bool(value)
            case "slow_replies":
                link.delays_s[target] = value
            case "gripper_fault" if value:
                arm.gripper.fail(int(value))
            case "gripper_fault":
                arm.gripper.error = 0
    return True


def _guide(link: Link, values: Sequence[float]) -> None:
    joints = np.array(values, dtype=float)
    if joints.shape != (6,) or not np.isfinite(joints).all():
        raise UsageError("'hand_guide' takes six joint angles, in radians")
    with link.direct() as arm:
        if not arm.guide(joints):
            raise UsageError("the arm resists a hand: enable it, then set mode 2 and state 0")
