"""The moves that the arm runs one after another without stopping: timed ones, and an approach."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.settings.motion import MotionSettings

MAX_TIMED_MOVES = 64  # in a batch, beside its other steps; openpi's longest chunk has 50
_STRAIGHT = 1e-6  # the sine of the angle between two parts of one line


def is_timed(step: Primitive) -> bool:
    """Whether it is a move that takes at least `duration_s`, and runs on into the next such."""
    return step.kind is Kind.MOVE and step.duration_s > 0


def top_speeds(step: Primitive, limits: MotionSettings) -> tuple[float, float]:
    """The fastest that it may shift and turn, in m/s and rad/s."""
    share = limits.slow_fraction if step.slow or step.kind is Kind.PUSH else 1.0
    return limits.speed_m_s * share, limits.turn_speed_rad_s * share


def travel_s(step: Primitive, limits: MotionSettings) -> float:
    """How long its shift and its turn take at those speeds."""
    linear_m_s, angular_rad_s = top_speeds(step, limits)
    return max(length(step.translation_m) / linear_m_s, length(step.rotation_rad) / angular_rad_s)


def _slows(step: Primitive, then: Primitive) -> bool:
    """Whether two plain moves are the fast and the slow part of one straight line."""
    plain = all(
        each.kind is Kind.MOVE and not (each.duration_s or each.rotation_rad.any())
        for each in (step, then)
    )
    one, other = step.translation_m, then.translation_m
    straight = length(np.cross(one, other)) < _STRAIGHT * float(one @ other)
    return plain and then.slow and not step.slow and straight


def stretches(
    steps: Sequence[Primitive], most_m: float, most_rad: float, approaches: bool = True
) -> list[range]:
    """The indices of the steps between one rest of the arm and the next.

    Consecutive timed moves share a stretch for as long as their path is within both limits. With
    `approaches`, so do the fast and the slow part of a line.
    """
    found: list[range] = []
    path_m = turned_rad = 0.0
    for index, step in enumerate(steps):
        shift_m, turn_rad = length(step.translation_m), length(step.rotation_rad)
        path_m, turned_rad = path_m + shift_m, turned_rad + turn_rad
        before = steps[index - 1]
        runs_on = (is_timed(before) and is_timed(step)) or (approaches and _slows(before, step))
        if index and runs_on and path_m <= most_m and turned_rad <= most_rad:
            found[-1] = range(found[-1].start, index + 1)
        else:
            found.append(range(index, index + 1))
            path_m, turned_rad = shift_m, turn_rad
    return found


def net(stretch: Sequence[Primitive]) -> Primitive:
    """One step that ends where and when these do."""
    if len(stretch) == 1:
        return stretch[0]
    end = Pose()
    for step in stretch:
        end = end.moved(step.translation_m, step.rotation_rad)
    shift, turn = Pose().offset_to(end)
    duration_s = sum(step.duration_s for step in stretch)
    return replace(stretch[0], translation_m=shift, rotation_rad=turn, duration_s=duration_s)


def condensed(steps: Sequence[Primitive]) -> list[Primitive]:
    """For a reader: the steps, with each run of timed moves as one."""
    runs = ((timed, list(run)) for timed, run in groupby(steps, is_timed))
    return [each for timed, run in runs for each in ([net(run)] if timed else run)]
