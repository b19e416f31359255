"""The stand-in's revision after a refusal: it first does what the refusal advises."""

import re
from typing import Any

from motormind_ros.sim.stand_in.question import Question

Step = dict[str, Any]

_ADVICE = re.compile(r"^- \w+ .*: not done, .*To make room: (.*)$", re.MULTILINE)
_STEP = re.compile(r"(pick|push_aside) '([^']+)'")


def with_room_made(question: Question, steps: list[Step]) -> list[Step]:
    """What has to be moved anyway goes straight to its place, and anything else to a free spot."""
    advice = _ADVICE.findall(question.text.partition("So far, oldest first")[2])
    if not (advice and steps):
        return steps
    first, rest = list[Step](), list(steps)
    for skill, phrase in _STEP.findall(advice[-1]):
        name = question.resolve(phrase)
        own = [each for each in rest if name and question.resolve(each["target"]) == name]
        if skill == "pick" and [each["skill"] for each in own] == ["pick", "place"]:
            first, rest = first + own, [each for each in rest if each not in own]
            continue
        words = {"pick": "pick up the {}", "place": "put the {} aside"}
        for each, text in words.items() if skill == "pick" else [(skill, "push the {} aside")]:
            text = text.format(phrase)
            aside = {"skill": each, "text": text, "criterion": f"done: {text}", "target": phrase}
            first.append(steps[0] | aside | {"receiver": "", "relation": "other", "places": []})
    return first + rest
