"""Measurements in the words that actions use: base-frame directions, millimetres and degrees."""

import json
import math
from collections.abc import Sequence

import numpy as np

from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.motion import ArmState, BatchResult, BatchStatus, Kind, Primitive
from motormind_ros.core.plan import Subgoal, Verdict
from motormind_ros.core.values import Truth

_LABEL_CHARS = 60
_STILL = "no distance"
_RADIAN_M = 0.1  # a turn counts as the way of a point this far from its axis
_SHOWN_M = 0.0005  # less along an axis is not put into words
_TRACKING_M = 0.0008  # a measured move is this near to its line; 1 mm or 1 degree is another move

DIRECTIONS = {
    "forward": vector(x=1),
    "back": vector(x=-1),
    "left": vector(y=1),
    "right": vector(y=-1),
    "up": vector(z=1),
    "down": vector(z=-1),
}
# Rotation axes. A tilt is named for the way that the fingertips swing when they point down.
TURNS = {
    "turn_left": vector(z=1),
    "turn_right": vector(z=-1),
    "tilt_forward": vector(y=-1),
    "tilt_back": vector(y=1),
    "tilt_left": vector(x=1),
    "tilt_right": vector(x=-1),
}


def printable(text: str) -> str:
    """Text that cannot steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def short_label(text: str) -> str:
    """A model's or a detector's name for an object, on one short line."""
    return " ".join(text.split())[:_LABEL_CHARS]


def quoted(text: str) -> str:
    """Someone else's text on one line, so that it cannot pass for a line of ours."""
    return json.dumps(text, ensure_ascii=False)


def mm(metres: float) -> str:
    """A length in whole millimetres, with its unit."""
    return f"{metres * 1000:.0f} mm"


def gap_words(min_gap_m: float | None, max_gap_m: float | None) -> str:
    """Such as "touching" or "with a gap of at most 50 mm". Empty if there is no bound."""
    if max_gap_m is None:
        return "" if min_gap_m is None else f"with a gap of at least {mm(min_gap_m)}"
    if max_gap_m == 0:
        return "touching"
    if min_gap_m is None:
        return f"with a gap of at most {mm(max_gap_m)}"
    least = "" if min_gap_m == max_gap_m else f"{mm(min_gap_m)} to "
    return f"with a gap of {least}{mm(max_gap_m)}"


def _along(values: Array, axes: dict[str, Array], unit: str) -> list[str]:
    amounts = {name: float(values @ axis) for name, axis in axes.items()}
    return [f"{name} {amount:.0f} {unit}" for name, amount in amounts.items() if amount > 0.5]


def offset_words(translation_m: Array, rotation_rad: Array | None = None) -> str:
    """Such as "forward 80 mm, right 12 mm, turn_left 20 degrees"."""
    parts = _along(translation_m * 1000, DIRECTIONS, "mm")
    if rotation_rad is not None:
        parts += _along(np.degrees(rotation_rad), TURNS, "degrees")
    return ", ".join(parts) or _STILL


def position_words(point_m: Array) -> str:
    """A base-frame point, with or without its height, such as "forward 380 mm, right 133 mm"."""
    return ", ".join(_along(vector(*point_m) * 1000, DIRECTIONS, "mm")) or "the base"


def tool_words(arm: ArmState) -> str:
    """Where the TCP is, for a model or a log."""
    tilt = math.degrees(math.acos(min(max(-arm.pose.rotation[2, 2], -1.0), 1.0)))
    pointing = "straight down" if tilt < 3 else f"{tilt:.0f} degrees away from straight down"
    return f"{offset_words(arm.pose.position)} from the robot's base, pointing {pointing}"


def jaw_words(arm: ArmState) -> str:
    """How far apart the jaws are, and whether they hold something."""
    hold = {
        Truth.TRUE: "holding something",
        Truth.FALSE: "holding nothing",
        Truth.UNKNOWN: "hold unknown",
    }
    return f"{mm(arm.opening_m)} apart, {hold[arm.hold]}"


def primitive_words(step: Primitive) -> str:
    """One step of a batch, in the directions that actions use."""
    if step.kind is Kind.GRIPPER:
        return f"jaws to {mm(step.opening_m)}"
    if step.kind is Kind.WAIT:
        return f"wait {step.duration_s:.1f} s"
    if step.kind is Kind.HOME:
        return "home"
    shift, turn = offset_words(step.translation_m), offset_words(vector(), step.rotation_rad)
    if _STILL in (shift, turn):
        return f"{step.kind.value} {offset_words(step.translation_m, step.rotation_rad)}"
    return f"{step.kind.value} {shift}, and meanwhile {turn}"


def _continues(first: Primitive, second: Primitive) -> bool:
    """Whether the second is more of the same motion: its shift and its turn, in the same shares."""
    one, two = (np.append(e.translation_m, _RADIAN_M * e.rotation_rad) for e in (first, second))
    if not (first.kind is second.kind is Kind.MOVE and one.any() and two.any()):
        return False
    if ((np.abs(one) > _SHOWN_M) != (np.abs(two) > _SHOWN_M)).any():
        return False
    # The shorter one is held to the longer one's line, so a long move cannot swallow a small one.
    short, long = sorted((one, two), key=length)
    along = float(short @ long) / length(long)
    astray = length(short - along * long / length(long))
    return along > 0 and astray < _TRACKING_M


def _joined(steps: Sequence[Primitive]) -> list[Primitive]:
    """The parts of one motion read as one, however the limits on a step cut it up."""
    joined: list[Primitive] = []
    for step in steps:
        if joined and _continues(last := joined[-1], step):
            shift, turn = (
                last.translation_m + step.translation_m,
                last.rotation_rad + step.rotation_rad,
            )
            joined[-1] = Primitive(Kind.MOVE, shift, turn)
        else:
            joined.append(step)
    return joined


def result_words(result: BatchResult) -> str:
    """One line on what a batch really did. It holds measurements and no judgment."""
    done = "; ".join(map(primitive_words, _joined(result.executed))) or "nothing moved"
    ending = ""
    if result.status is not BatchStatus.COMPLETED:
        ending = f" The batch was not completed ({result.status.value}: {result.reason})."
    return f"{done}.{ending} Jaws now {jaw_words(result.arm)}."


def verdict_words(subgoal: Subgoal | None, verdict: Verdict) -> str:
    """A verdict on a subgoal or, with None, on the whole task, as a line of the log."""
    what = f"{subgoal.skill} {quoted(subgoal.text)}" if subgoal else "the whole task"
    return f"{what}: {'done' if verdict.done else 'not done'}, {quoted(verdict.reason)}"


def travel(result: BatchResult) -> float:
    """How far the tool went, counting a radian as 100 mm."""
    return sum(
        length(s.translation_m) + _RADIAN_M * length(s.rotation_rad) for s in result.executed
    )
