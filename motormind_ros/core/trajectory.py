"""Timed moves: moves with a duration, which the arm runs one after another without stopping."""

from collections.abc import Sequence
from dataclasses import replace

from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.motion import Kind, Primitive

MAX_TIMED_MOVES = 64  # in a batch, beside its other steps; openpi's longest chunk has 50


def is_timed(step: Primitive) -> bool:
    """Whether it is a move that takes at least `duration_s`, and runs on into the next such."""
    return step.kind is Kind.MOVE and step.duration_s > 0


def stretches(steps: Sequence[Primitive], most_m: float, most_rad: float) -> list[range]:
    """The indices of the steps between one rest of the arm and the next.

    Consecutive timed moves share a stretch for as long as their path is within both limits.
    """
    found: list[range] = []
    path_m = turned_rad = 0.0
    for index, step in enumerate(steps):
        shift_m, turn_rad = length(step.translation_m), length(step.rotation_rad)
        path_m, turned_rad = path_m + shift_m, turned_rad + turn_rad
        goes_on = index > 0 and is_timed(step) and is_timed(steps[index - 1])
        if goes_on and path_m <= most_m and turned_rad <= most_rad:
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
    whole = stretches(steps, float("inf"), float("inf"))
    return [net(steps[each.start : each.stop]) for each in whole]
