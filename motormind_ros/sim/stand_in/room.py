"""The stand-in's revision after a refusal: it first does what the refusal advises."""

import re
from typing import Any

from motormind_ros.sim.scene import Shape
from motormind_ros.sim.stand_in.question import Question

Step = dict[str, Any]

_ADVICE = re.compile(r"^- \w+ .*: not done, .*To make room: (.*)$", re.MULTILINE)
_MANY = 6  # things for one container, which will then lie on one another
_STEP = re.compile(r"(pick|push_aside) '([^']+)'")


def with_room_made(question: Question, steps: list[Step]) -> list[Step]:
    """What has to be moved anyway goes straight to its place, and anything else to a free spot."""
    advice = _ADVICE.findall(question.text.partition("So far, oldest first")[2])
    last = _packed_last(question, steps)
    steps = sorted(steps, key=lambda each: each["target"] in last)
    if not (advice and steps):
        return steps
    first, rest = list[Step](), list(steps)
    for skill, phrase in _STEP.findall(advice[-1]):
        name = question.resolve(phrase)
        own = [each for each in rest if name and question.resolve(each["target"]) == name]
        if (
            skill == "pick"
            and [each["skill"] for each in own] == ["pick", "place"]
            and own[0]["target"] not in last
        ):
            first, rest = first + own, [each for each in rest if each not in own]
            continue
        words = {"pick": "pick up the {}", "place": "put the {} aside"}
        for each, text in words.items() if skill == "pick" else [(skill, "push the {} aside")]:
            text = text.format(phrase)
            aside = {"skill": each, "text": text, "criterion": f"done: {text}", "target": phrase}
            first.append(steps[0] | aside | {"receiver": "", "relation": "other", "places": []})
    return first + rest


def _packed_last(question: Question, steps: list[Step]) -> set[str]:
    """Balls, and what stands out of a container that will be full: nothing lies well on them."""
    places = [each for each in steps if each["skill"] == "place" and each["relation"] == "in"]
    if max(len(places), len(question.requirements())) < _MANY:
        return set()
    states, picked = question.states(), {e["target"] for e in steps if e["skill"] == "pick"}

    def is_awkward(step: Step) -> bool:
        own, base = (states.get(question.resolve(step[e]) or "") for e in ("target", "receiver"))
        return bool(
            own and base and (own.item.shape is Shape.FRUIT or own.size_m[2] > base.size_m[2])
        )

    return {each["target"] for each in places if is_awkward(each)} & picked
