"""The benchmark's subgoals as steps of our skills, and the places that those point at."""

import itertools
import math
from dataclasses import dataclass, field, replace
from string import digits
from typing import Any

import numpy as np

from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.sim.robomme.oracle import Oracle, OracleSubgoal, phrase, whole
from motormind_ros.sim.stand_in.question import Unanswerable

OPEN_JAWS, RISE = "open the jaws", "rise, since the arm hides the next object"

_DISC_TOP_M, _PEG_TOP_M = 0.005, 0.01  # over the middle of each
_TOWARDS_END_M = 0.008  # from the middle of a peg's half
_SWING_MM, _STICK_MM, _INSERT_MM = 40, 55, 38  # as the task notes have them
_APPEARS_S = 2.0
_DETOUR_M = 0.07


@dataclass(frozen=True, eq=False)
class Mark:
    """A place: a point of a body that an image shows, and a shift from there."""

    body: str
    point: Array
    shift: Array = field(default_factory=vector)


@dataclass(frozen=True)
class Step:
    """One subgoal of the stand-in's plan."""

    skill: str
    text: str
    reaches: int  # how many of the oracle's subgoals are done after it
    target: str = ""
    receiver: str = ""
    relation: str = "other"
    fields: dict[str, Any] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()


def stage(oracle: Oracle, now_s: float) -> list[Step]:
    """The steps from the oracle's present subgoal on, up to one whose object is not there yet."""
    steps: list[Step] = []
    load, left = phrase(oracle.held), list(enumerate(oracle.subgoals, 1))[oracle.done :]
    filling = any("into" in each.text.split() for each in oracle.subgoals)
    for number, subgoal in left:
        if subgoal.text.lower().startswith("pick"):
            if filling and steps:
                break
            if filling and not oracle.shows(subgoal.about[0]):
                subgoal = replace(subgoal, about=(_one_like(oracle, subgoal.about[0]),))
            wait_s = oracle.shuffled_s - now_s if oracle.is_there(subgoal.about[0]) else _APPEARS_S
            if wait_s > 0:
                return steps or [Step("move", f"wait {math.ceil(wait_s)} seconds", number - 1)]
            if phrase(subgoal.about[0]) == load and number == oracle.done + 1:
                steps.append(Step("place", "set it down, to lift it again", number - 1, load))
            load = phrase(subgoal.about[0])
        steps += _steps(oracle, subgoal, number, load)
    if steps and not oracle.held and steps[0].target and not oracle.shows(steps[0].target):
        steps.insert(0, Step("move", RISE, oracle.done))
    return _with_traces_joined(steps)


def _steps(oracle: Oracle, subgoal: OracleSubgoal, number: int, load: str) -> list[Step]:
    words, (first, second, *_) = subgoal.text.lower().split(), [*map(phrase, subgoal.about), "", ""]
    step, opening = Step("", subgoal.text, number, first), Step("move", OPEN_JAWS, number)
    match words:
        case ["pick", *_] if "peg" in words:
            return [replace(step, skill="pick_at", marks=(_on_peg(oracle, subgoal.about[0]),))]
        case ["pick", *_]:
            return [replace(step, skill="pick")]
        case ["put" | "place", *_]:
            relation = ("in" if "into" in words else "on") if first else "other"
            return [replace(step, skill="place", target=load, receiver=first, relation=relation)]
        case ["press", *_] if oracle.press_s > 0:
            timed = {"at_s": oracle.press_s}
            return [replace(step, skill="press_at", target="button", fields=timed)]
        case ["press", *_]:
            return [replace(step, skill="press", fields={"times": 1})]
        case _ if words[0] == "remain" or "prepare" in words:  # the timed press does both
            return []
        case ["move", *_] if first:
            marks = (_on_disc(oracle, subgoal.about[0]),)
            return [Step("trace", subgoal.text, number, fields=_height(_SWING_MM), marks=marks)]
        case ["move", *_]:
            leg = _leg(oracle, oracle.path[number - 1], oracle.path[number], words[-1])
            return [Step("trace", subgoal.text, number, fields=_height(_STICK_MM), marks=leg)]
        case ["insert", *_]:
            how = {"side": "left" if "left" in words else "right", "depth_mm": _INSERT_MM}
            return [Step("insert", subgoal.text, number, load, first, "in", how)]
        case ["hook", *_]:
            hook = Step("hook", subgoal.text, number - 1, first, second, "on")
            down = Step("place", "set the peg down", number - 1, load)
            return [hook, down, opening] if load else [opening]
        case _ if "push" in words:
            push = Step("push", subgoal.text, number - 1, first, second, "on")
            return [push, opening]
    raise Unanswerable(f'the stand-in does not know the subgoal "{subgoal.text:.80}"')


def _one_like(oracle: Oracle, body: str) -> str:
    """To fill a bin, any of the same colour will do."""
    alike = (each for each in oracle.bodies if each.rstrip(digits) == body.rstrip(digits))
    return next(filter(oracle.shows, alike), body)


def _height(height_mm: int) -> dict[str, Any]:
    return {"height_mm": height_mm}


def _on_peg(oracle: Oracle, half: str) -> Mark:
    other = next(each for each in oracle.bodies if whole(each) == whole(half) and each != half)
    outwards = oracle.position(half) - oracle.position(other)
    point = oracle.position(half) + _TOWARDS_END_M * outwards / length(outwards)
    return _shown(oracle, [(half, point), (other, oracle.position(other))], _PEG_TOP_M)


def _on_disc(oracle: Oracle, disc: str) -> Mark:
    others = [each for each in oracle.bodies if "target" in each and each != disc]
    level = [e for e in others if abs(oracle.position(e) - oracle.position(disc))[2] < _DISC_TOP_M]
    return _shown(oracle, [(each, oracle.position(each)) for each in (disc, *level)], _DISC_TOP_M)


def _shown(oracle: Oracle, points: list[tuple[str, Array]], top_m: float) -> Mark:
    """On top of the first point. If that is hidden, it counts from the nearest that is not."""
    (_, wanted), up = points[0], vector(z=top_m)
    for body, point in sorted(points, key=lambda each: length(each[1] - wanted)):
        if oracle.sighting(body, point + up):
            return Mark(body, point + up, wanted - point)
    raise Unanswerable(f"no image shows the {phrase(points[0][0])}")


def _leg(oracle: Oracle, start: str, end: str, way: str) -> tuple[Mark, ...]:
    """From one disc to the next: straight, or round the post between them."""
    leaves, arrives = _on_disc(oracle, start), _on_disc(oracle, end)
    if not way.endswith("clockwise"):
        return leaves, arrives
    left = np.cross(vector(z=1), oracle.position(end) - oracle.position(start))
    aside = left / length(left) * (_DETOUR_M if way == "clockwise" else -_DETOUR_M)
    return leaves, *(replace(e, shift=e.shift + aside) for e in (leaves, arrives)), arrives


def _with_traces_joined(steps: list[Step]) -> list[Step]:
    joined: list[Step] = []
    for is_trace, group in itertools.groupby(steps, lambda each: each.skill == "trace"):
        if not is_trace:
            joined += group
            continue
        first, *rest = group
        legs = (each.marks[len(each.marks) > 1 :] for each in rest)  # a leg starts at the last end
        marks = (*first.marks, *itertools.chain(*legs))
        marks *= 2 if len(marks) == 1 else 1  # a trace takes two
        text = f"{first.text}, and so on" if rest else first.text
        reaches = max(each.reaches for each in (first, *rest))
        joined.append(replace(first, text=text, reaches=reaches, marks=marks))
    return joined
