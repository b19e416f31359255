"""The part of the envelope that needs no geometry: finite numbers, and sizes within limits."""

import math
from collections.abc import Sequence

import numpy as np

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.motion import Kind, Payload, Primitive
from motormind_ros.core.scene.model import Obstruction
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.core.trajectory import MAX_TIMED_MOVES, is_timed

MAX_PAYLOAD_M = 1.0
_ROUNDING = 1 + 1e-9
_UNITS = {"mm": 1000.0, "degrees": 180 / math.pi, "s": 1.0}


class Refusal(MotorMindError):
    """Why a batch may not run, in words that a model can act on."""

    def __init__(self, message: str, obstruction: Obstruction | None = None) -> None:
        super().__init__(Code.REFUSED, message)
        self.obstruction = obstruction


def step_name(index: int, step: Primitive) -> str:
    """How a refusal refers to the step at this index."""
    return f"step {index + 1} ({step.kind.value})"


def check_sizes(steps: Sequence[Primitive], limits: MotionSettings, max_opening_m: float) -> None:
    """Raises `Refusal` if the batch or a step is too large, or has a number that is not finite."""
    if (timed := sum(map(is_timed, steps))) > MAX_TIMED_MOVES:
        raise Refusal(f"the batch has {timed} timed moves; send at most {MAX_TIMED_MOVES}")
    if not steps or len(steps) - timed > limits.max_primitives:
        raise Refusal(f"the batch has {len(steps)} steps; send 1 to {limits.max_primitives}")
    path_m = turned_rad = 0.0
    for index, step in enumerate(steps):
        name = step_name(index, step)
        numbers = [*step.translation_m, *step.rotation_rad, step.opening_m, step.duration_s]
        if not all(map(math.isfinite, numbers)):
            raise Refusal(f"{name} has a number that is not finite")
        distance, angle = math.hypot(*step.translation_m), math.hypot(*step.rotation_rad)
        if step.kind is Kind.GRIPPER:
            _within(f"{name} opens to", step.opening_m, max_opening_m, "mm")
        elif step.kind is Kind.WAIT:
            _within(f"{name} lasts", step.duration_s, limits.max_wait_s, "s")
        elif step.kind is Kind.PUSH:
            _within(f"{name} travels", distance, limits.max_push_m, "mm")
            _within(f"{name} turns", angle, 0.0, "degrees")
        elif step.kind is Kind.MOVE:
            _within(f"{name} travels", distance, limits.max_step_m, "mm")
            _within(f"{name} turns", angle, limits.max_step_rad, "degrees")
            _within(f"{name} lasts", step.duration_s, limits.max_wait_s, "s")
        if step.kind in (Kind.MOVE, Kind.PUSH):
            path_m, turned_rad = path_m + distance, turned_rad + angle
            _within(f"by {name} the batch travels", path_m, limits.max_batch_m, "mm")
            _within(f"by {name} the batch turns", turned_rad, limits.max_batch_rad, "degrees")


def check_payload(payload: Payload) -> None:
    """Raises `Refusal` unless the payload's pose and size can be real."""
    pose = payload.pose_in_tcp
    if not np.isfinite([*pose.position, *pose.rotation.flat, *payload.size_m]).all():
        raise Refusal("the payload has a number that is not finite")
    for side in payload.size_m:
        _within("a side of the payload is", float(side), MAX_PAYLOAD_M, "mm")
    _within("the payload's offset is", math.hypot(*pose.position), MAX_PAYLOAD_M, "mm")


def _within(what: str, value: float, limit: float, unit: str) -> None:
    shown, most = float(value) * _UNITS[unit], limit * _UNITS[unit]
    if value < 0:
        raise Refusal(f"{what} {shown:.4g} {unit}, which is negative")
    if value > limit * _ROUNDING:
        excess = f"{shown - most:.4g} {unit} over the limit of {most:.4g} {unit}"
        raise Refusal(f"{what} {shown:.4g} {unit}, {excess}")
