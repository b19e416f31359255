"""The locator's mistakes that every view shares, so that no comparison of views reveals them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from motormind_ros.sim.modelling.layout import radius_of
from motormind_ros.sim.stand_in.locator import asked, listed
from motormind_ros.sim.stand_in.question import Question

Reply = dict[str, Any]

_ADJACENT_M = 0.015  # between the circles around two objects that can pass for one


def confused(question: Question, reply: Reply, taken_for: Mapping[str, str]) -> Reply:
    """With each key's look-alike chosen in its place, and labelled as it.

    Only a wrist camera that shows the true object without its look-alike gets it right.
    """
    names, scene = listed(question), question.scene
    objects, choices = [dict(each) for each in reply["objects"]], list(reply["choices"])

    def relabel(target: str) -> None:
        if taken_for[target] in names:
            objects[names.index(taken_for[target])]["label"] = (
                reply["objects"][names.index(target)]["label"]
                if target in names
                else scene.objects[target].phrases[0]
            )

    for target in taken_for:
        relabel(target)
    for number, phrase, _ in asked(question):
        if (target := scene.resolve(phrase) or "") not in taken_for:
            continue
        other = taken_for[target]
        if other in names or "wrist" not in question.line("Camera"):
            relabel(target)
            choices = [each for each in choices if each["phrase"] != number]
            position = names.index(other) + 1 if other in names else 0
            choices.append({"phrase": number, "object": position})
    return {"objects": objects, "choices": sorted(choices, key=lambda each: each["phrase"])}


def merged(question: Question, reply: Reply, pairs: Sequence[tuple[str, str]]) -> Reply:
    """With one box over the first of these pairs that stands together, under its first's label."""
    names = listed(question)
    together = (pair for pair in pairs if _adjacent(question, *pair))
    if (pair := next(together, None)) is None:
        return reply
    kept, lost = map(names.index, pair)
    objects = [dict(each) for each in reply["objects"]]
    one, two = objects[kept]["box"], objects[lost]["box"]
    objects[kept]["box"] = [*map(min, one[:2], two[:2]), *map(max, one[2:], two[2:])]
    del objects[lost]

    def renumbered(position: int) -> int:
        position = kept + 1 if position == lost + 1 else position
        return position - (position > lost + 1)

    chosen = dict.fromkeys((c["phrase"], renumbered(c["object"])) for c in reply["choices"])
    return {"objects": objects, "choices": [{"phrase": n, "object": at} for n, at in chosen]}


def _adjacent(question: Question, one: str, other: str) -> bool:
    truth = question.truths[0] if question.truths else None
    if truth is None or not {one, other} <= truth.positions.keys():
        return False
    reach_m = sum(radius_of(question.scene.objects[name]) for name in (one, other))
    return math.dist(truth.positions[one], truth.positions[other]) < reach_m + _ADJACENT_M
