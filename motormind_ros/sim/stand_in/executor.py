"""The stand-in as executor. It reads only the request's text: if perception is wrong, it misses."""

import math
import re
from typing import Any

from motormind_ros.core.formatting import DIRECTIONS, TURNS
from motormind_ros.sim.stand_in.question import Question, Unanswerable

WRONG_MOVE_RATE = 0.1
_LONGEST_WAIT_S = 10

Action = dict[str, Any]


def answer(question: Question) -> dict[str, Any]:
    """The next batch: go to the next of the listed anchors, and work the jaws there."""
    anchors = dict(re.findall(r"^- (\w+): ([\w ,]+)\. ", question.text, re.MULTILINE))
    if question.line("Skill") in ("push", "push_aside"):
        return _push(question, anchors)
    if pause := re.fullmatch(r"wait (\d+) seconds", question.quote("Subgoal")):
        return _wait(question, int(pause[1]))
    assessment, goal, grip = _next_step(question, anchors)
    actions: list[Action] = []
    if grip == "close" and not _may_move_to(question):
        actions.append({"action": "gripper", "command": "open"})
    if anchors[goal] != "reached":
        actions += go(question, goal, anchors[goal])
    if grip:
        actions.append({"action": "gripper", "command": grip})
    expected = f"The gripper reaches {goal}" + (f", and the jaws {grip}." if grip else ".")
    return proposal(assessment, actions, expected)


def proposal(assessment: str, actions: list[Action], expected: str) -> dict[str, Any]:
    """An executor's reply. With no actions, it says that the subgoal is done."""
    return {
        "assessment": assessment,
        "done": not actions,
        "actions": actions or None,
        "expected": expected,
        "confidence": 0.9,
        "note": "",  # it reads no images, so it learns nothing and has nothing to watch
        "watch": [],
    }


def _wait(question: Question, seconds: int) -> dict[str, Any]:
    if "Measured: wait " in question.text:
        return proposal("The time has passed.", [], "Nothing moves.")
    parts = math.ceil(seconds / _LONGEST_WAIT_S)
    waits = [{"action": "wait", "seconds": seconds / parts} for _ in range(parts)]
    return proposal("Keep still meanwhile.", waits, "Time passes.")


def _push(question: Question, anchors: dict[str, str]) -> dict[str, Any]:
    if "retreat" in anchors:
        return proposal("It is pushed.", go(question, "retreat", anchors["retreat"]), "It rises.")
    pushed = re.search(r"Measured: .*\bpush (forward|back|left|right) \d", question.text)
    if pushed and "the anchors are for the next leg" not in question.text:
        return proposal("The push has been made.", [], "Nothing moves.")
    if not _may_move_to(question):
        raise Unanswerable("the stand-in pushes only with move_to")
    along = [step for name in ("push_start", "push_end") for step in go(question, name, "")]
    steps = [*along, _move(question, "up", 100)] if "push_end" in anchors else []
    return proposal("Push it along, and rise.", steps, "The target slides to its place.")


def _next_step(question: Question, anchors: dict[str, str]) -> tuple[str, str, str]:
    """An assessment, the anchor to go to, and what the jaws do there."""
    final = question.line("Aim") != "provisional"
    slides = not _may_move_to(question) and anchors.get("beside_place") != "reached"
    steps = [
        ("The jaws hold the target, so lift it.", "lift", ""),
        ("The load is released, so withdraw.", "retreat", ""),
        *[("The aim is final, so go down and grasp.", "grasp", "close")] * final,
        *[("Come down beside the receiver first.", "beside_place", "")] * (final and slides),
        *[("The aim is final, so lower the load and let go.", "place", "open")] * final,
        ("Go above the target for a closer look.", "above_target", ""),
        ("Carry the load above its place.", "above_place", ""),
    ]
    for step in steps:
        if step[1] in anchors:
            return step
    raise Unanswerable("the stand-in can only pick, place and push, and was given no anchor")


def _may_move_to(question: Question) -> bool:
    return "move_to" in question.line("Actions allowed")


def go(question: Question, anchor: str, remaining: str) -> list[Action]:
    """A `move_to` if that is allowed; else single-axis moves by the `remaining` distances."""
    if _may_move_to(question):
        return [{"action": "move_to", "anchor": anchor, "forward_mm": 0, "left_mm": 0, "up_mm": 0}]
    order = ["up", "turn_left", "turn_right", "forward", "back", "left", "right", "down"]
    amounts = {name: int(amount) for name, amount in re.findall(r"(\w+) (\d+) ", remaining)}
    return [_move(question, name, amounts[name]) for name in order if name in amounts]


def _move(question: Question, direction: str, amount: int) -> Action:
    chance = question.chance(f"{question.line('Gripper')} {direction}")
    if question.noisy and chance.random() < WRONG_MOVE_RATE:
        if chance.random() < 0.5:
            amount = max(round(amount * chance.choice([0.5, 1.5])), 1)
        else:
            kind = TURNS if direction in TURNS else DIRECTIONS
            direction = chance.choice([other for other in kind if other != direction])
    if direction in TURNS:
        return {"action": "rotate", "direction": direction, "degrees": amount}
    return {"action": "translate", "direction": direction, "distance_mm": amount}
