"""From TCP poses in the base frame to the controller's primitives, and from those to batches."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from motormind_ros.core.envelope.sizes import Refusal, check_sizes
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.settings.motion import MotionSettings

RADIAN_M = 0.1  # a turn counts as the way of a point this far from its axis
_NEGLIGIBLE_M = 0.0007
_NEGLIGIBLE_RAD = math.radians(0.7)
_ON_THE_LINE_M = 0.004


def moves(shift: Array, turn: Array, limits: MotionSettings, slow: bool = False) -> list[Primitive]:
    """One straight move, in as many equal parts as the limits on a step need."""
    if length(shift) < _NEGLIGIBLE_M and length(turn) < _NEGLIGIBLE_RAD:
        return []
    parts = 1 + int(max(length(shift) / limits.max_step_m, length(turn) / limits.max_step_rad))
    return [Primitive(Kind.MOVE, shift / parts, turn / parts, slow=slow)] * parts


def pushes(shift: Array, limits: MotionSettings) -> list[Primitive]:
    """Likewise for a push."""
    parts = max(math.ceil(length(shift) / limits.max_push_m), 1)
    return [Primitive(Kind.PUSH, translation_m=shift / parts)] * parts


def along(poses: Sequence[Pose], slow_m: float, limits: MotionSettings) -> list[Primitive]:
    """Straight from each pose to the next. The last `slow_m` of the way are slow."""
    offsets = [one.offset_to(other) for one, other in pairwise(poses)]
    spans_m = [max(length(shift), RADIAN_M * length(turn)) for shift, turn in offsets]
    fast_m, steps = sum(spans_m) - slow_m, []
    for (shift, turn), span_m in zip(offsets, spans_m, strict=True):
        fast = float(np.clip(fast_m / span_m, 0, 1)) if slow_m and span_m else 1.0
        fast = fast if fast * span_m > _NEGLIGIBLE_M or not slow_m else 0.0
        steps += moves(fast * shift, fast * turn, limits)
        steps += moves((1 - fast) * shift, (1 - fast) * turn, limits, slow=True)
        fast_m -= span_m
    return steps


def still_ahead(tcp: Pose, poses: Sequence[Pose]) -> list[Pose] | None:
    """Those that a TCP on the lines between them has yet to pass. None if it is not on them."""
    for index, (one, other) in enumerate(pairwise(poses), 1):
        line, here = (np.append(s, RADIAN_M * t) for s, t in map(one.offset_to, (other, tcp)))
        share = np.clip(here @ line / max(float(line @ line), 1e-12), 0, 1)
        if length(here - share * line) < _ON_THE_LINE_M:
            return list(poses[index:])
    return None


def end_of(start: Pose, steps: Sequence[Primitive]) -> Pose:
    """Where moves and pushes leave the TCP."""
    for step in steps:
        start = start.moved(step.translation_m, step.rotation_rad)
    return start


def rise(tcp: Pose, z: float, limits: MotionSettings) -> list[Primitive]:
    """Straight up to that height, unless the TCP is nearly as high."""
    up_m = z - tcp.position[2]
    return moves(vector(z=up_m), vector(), limits) if up_m > _ON_THE_LINE_M else []


def in_batches(
    route: Sequence[Primitive], limits: MotionSettings, max_opening_m: float
) -> tuple[tuple[Primitive, ...], ...]:
    """A route in as few batches as their limits allow. A step that is too large is refused later.

    A push stays in one batch if it can, so that the controller follows what it moves.
    """

    def fits(steps: Sequence[Primitive]) -> bool:
        try:
            check_sizes(steps, limits, max_opening_m)
        except Refusal:
            return False
        return True

    if not all(fits([step]) for step in route):
        return (tuple(route),)
    batches, rest = [], tuple(route)
    while rest:
        count = next(
            n for n in range(min(len(rest), limits.max_primitives), 0, -1) if fits(rest[:n])
        )
        if count < len(rest) and rest[count].kind is Kind.PUSH:
            count = next(
                (n for n in range(count, 0, -1) if rest[n - 1].kind is not Kind.PUSH), count
            )
        batches.append(rest[:count])
        rest = rest[count:]
    return tuple(batches)
