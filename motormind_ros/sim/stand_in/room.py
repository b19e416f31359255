"""The stand-in's revision after a refusal: it first does what the refusal advises."""

import math
import re
from typing import Any

from motormind_ros.sim.scene import Shape
from motormind_ros.sim.stand_in.question import Question

Step = dict[str, Any]
Rank = tuple[bool, bool, float]  # whether it is a ball, whether it is tall, and minus its area

_ADVICE = re.compile(r"^- \w+ .*: not done, .*To make room: (.*)$", re.MULTILINE)
_MANY = 6  # things for one container, which will then lie on one another
_FIRST: Rank = False, False, -math.inf
_STEP = re.compile(r"(pick|push_aside) '([^']+)'")


def with_room_made(question: Question, steps: list[Step]) -> list[Step]:
    """What has to be moved anyway goes to its place, in its turn. All else goes to a free spot."""
    advice = _ADVICE.findall(question.text.partition("So far, oldest first")[2])
    ranks = _packing_ranks(question, steps)
    steps = sorted(steps, key=lambda each: ranks.get(each["target"], _FIRST))
    if not (advice and steps):
        return steps
    first, rest = list[Step](), list(steps)
    for skill, phrase in _STEP.findall(advice[-1]):
        name = question.resolve(phrase)
        own = [each for each in rest if name and question.resolve(each["target"]) == name]
        whole = skill == "pick" and [each["skill"] for each in own] == ["pick", "place"]
        if whole and ranks.get(own[0]["target"], _FIRST) <= ranks.get(rest[0]["target"], _FIRST):
            first, rest = first + own, [each for each in rest if each not in own]
            continue
        words = {"pick": "pick up the {}", "place": "put the {} aside"}
        for each, text in words.items() if skill == "pick" else [(skill, "push the {} aside")]:
            text = text.format(phrase)
            aside = {"skill": each, "text": text, "criterion": f"done: {text}", "target": phrase}
            first.append(steps[0] | aside | {"receiver": "", "relation": "other", "places": []})
    return first + rest


def _packing_ranks(question: Question, steps: list[Step]) -> dict[str, Rank]:
    """By target, for a container that will be full: the largest footprint first.

    Nothing lies well on what stands out of it, or on a ball, so those come last.
    """
    places = [each for each in steps if each["skill"] == "place" and each["relation"] == "in"]
    if max(len(places), len(question.requirements())) < _MANY:
        return {}
    states, picked = question.states(), {e["target"] for e in steps if e["skill"] == "pick"}
    ranks = {}
    for step in places:
        own, base = (states.get(question.resolve(step[e]) or "") for e in ("target", "receiver"))
        if own and base and step["target"] in picked:
            (x, y, z), is_ball = own.item.size_m, own.item.shape is Shape.FRUIT
            ranks[step["target"]] = is_ball, z > base.item.size_m[2], -x * y
    return ranks
