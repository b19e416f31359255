"""The stand-in as locator: the boxes of what the image shows, in the request's convention."""

import json
import math
import random
import re
from typing import Any

from motormind_ros.sim.cameras import Box
from motormind_ros.sim.stand_in.question import ROW, Question, Unanswerable
from motormind_ros.sim.tasks.grammar import words

# An edge's error is in units of a share of the image plus a share of the box's own side.
_OF_IMAGE, _OF_BOX = 0.005, 0.035
_LOOSE, _LOOSE_SPREAD = 0.25, 0.5  # how far out all four edges lie together: mean and deviation
_SCATTER = 0.65  # each edge's own standard deviation
_SLIPS, _SLIP = 0.06, 3.0  # the share of edges that scatter further, and how many times as far
# Each mission multiplies all that by a factor in this range, so perception cannot know the noise.
BOX_NOISE_SCALE = (0.5, 1.5)
WRONG_OBJECT = 0.1
_LEAST_SIDE = 0.004


def noisy_box(box: Box, chance: random.Random, scale: float = 1.0) -> Box:
    """A box as the noisy stand-in draws it: loose or tight as a whole, with an odd edge far off."""
    loose = chance.gauss(_LOOSE, _LOOSE_SPREAD)

    def outwards() -> float:
        return chance.gauss(loose, _SCATTER * (_SLIP if chance.random() < _SLIPS else 1))

    def ends(low: float, high: float) -> tuple[float, float]:
        unit = scale * (_OF_IMAGE + _OF_BOX * (high - low))
        low, high = sorted((low - unit * outwards(), high + unit * outwards()))
        low = min(max(low, 0.0), 1 - _LEAST_SIDE)
        return low, min(max(high, low + _LEAST_SIDE), 1.0)

    (left, right), (top, bottom) = ends(box[0], box[2]), ends(box[1], box[3])
    return left, top, right, bottom


def written(box: Box, convention: str) -> list[int]:
    """A box in the convention that this sentence of a request describes."""
    extents = re.search(r"to (\d+) at its right edge.* to (\d+) at its bottom edge", convention)
    if extents is None:
        raise Unanswerable("the request does not say how to write a box")
    scales = [int(extent) for extent in extents.groups()] * 2
    left, top, right, bottom = (round(edge * by) for edge, by in zip(box, scales, strict=True))
    left, top = min(left, right - 1), min(top, bottom - 1)
    return [top, left, bottom, right] if "[y1, x1" in convention else [left, top, right, bottom]


def _kind(question: Question, phrase: str, camera: str, names: list[str]) -> list[str]:
    """Every visible object that fits. A mistaken view has one too many, or one too few."""
    fitting = set(question.scene.fitting(phrase))
    chance = question.chance(f"kind {camera} {sorted(fitting)}")
    if question.noisy and names and chance.random() < WRONG_OBJECT:
        fitting ^= {chance.choice(sorted(names))}
    return [name for name in names if name in fitting]


def _meant(question: Question, phrase: str, notes: str, boxes: dict[str, Box]) -> str | None:
    """Among look-alikes, where one is expected outranks a row that the image may cut short."""
    place, _, kind = phrase.partition(" ")
    if place not in ROW:
        return question.resolve(phrase)
    alike = [name for name in question.scene.fitting(kind) if name in boxes]
    if not (expected := re.search(r"expected (\d+)% of the way across .* (\d+)% down", notes)):
        close_up = "wrist" in question.line("Camera") and len(alike) < len(ROW)
        return None if close_up else question.resolve(phrase)

    def off(name: str) -> float:
        left, top, right, bottom = boxes[name]
        return math.dist((50 * (left + right), 50 * (top + bottom)), map(int, expected.groups()))

    return min(alike, key=off, default=None)


def listed(question: Question) -> list[str]:
    """The names of the objects in the image, in the order of the reply's `objects`."""
    boxes = question.truths[0].boxes if question.truths and question.truths[0] else {}
    return sorted(boxes, key=lambda name: boxes[name])


def asked(question: Question) -> list[tuple[int, str, str]]:
    """The number, words and notes of each phrase."""
    found = re.findall(r'^Phrase (\d+): (".*")$((?:\n  Note: .*)*)', question.text, re.M)
    return [(int(number), json.loads(quoted), notes) for number, quoted, notes in found]


def _label_for_task(question: Question, camera: str, labels: dict[str, str]) -> None:
    """Give each object the longest of its names that the task uses. It errs as in a choice."""
    task = f" {' '.join(words(question.quote('Task')))} "
    named = []
    for name in labels:
        used = [
            e for e in question.scene.objects[name].phrases if f" {' '.join(words(e))} " in task
        ]
        phrase = max(used, key=len, default="")
        if not set(words(phrase)) <= set(words(labels[name])):
            labels[name] += f", {phrase}"
        named += [name] * (question.resolve(phrase) == name) if used else []
    for name in named:
        others = sorted(labels.keys() - {name})
        chance = question.chance(f"choice {camera} {name}")
        if question.noisy and others and chance.random() < WRONG_OBJECT:
            other = chance.choice(others)
            labels[name], labels[other] = labels[other], labels[name]


def as_list(reply: dict[str, Any]) -> dict[str, Any]:
    """An answer in the form of the list that is asked for while planning."""
    objects = (
        {"label": each["label"], "kind": each["label"].split()[-1], "box": each["box"]}
        for each in reply["objects"]
    )
    return {"objects": list(objects)}


def answer(question: Question) -> dict[str, Any]:
    """A box for every object in the image, and the one that each phrase means."""
    truth = question.truths[0] if question.truths else None
    camera, boxes = (truth.camera, truth.boxes) if truth else ("", {})
    names = listed(question)
    scale = random.Random(f"{question.seed} box noise").uniform(*BOX_NOISE_SCALE)
    labels = {name: question.scene.objects[name].phrases[0] for name in names}
    _label_for_task(question, camera, labels)
    objects = []
    for name in names:
        box = boxes[name]
        if question.noisy:
            box = noisy_box(box, question.chance(f"edges {camera} {name} {box}"), scale)
        objects.append({"label": labels[name], "box": written(box, question.line("Boxes"))})
    choices = []
    for number, phrase, notes in asked(question):
        if "Note: choose every" in notes:
            positions = [names.index(name) + 1 for name in _kind(question, phrase, camera, names)]
            choices += [{"phrase": number, "object": each} for each in positions or [0]]
            continue
        meant = _meant(question, phrase, notes, boxes)
        others = [name for name in sorted(names) if name != meant]
        chance = question.chance(f"choice {camera} {meant}")
        if question.noisy and meant and others and chance.random() < WRONG_OBJECT:
            # It is sincerely mistaken, so the label does not give the mistake away.
            label, meant = question.scene.objects[meant].phrases[0], chance.choice(others)
            objects[names.index(meant)]["label"] = label
        position = names.index(meant) + 1 if meant in names else 0
        choices.append({"phrase": number, "object": position})
    return {"objects": objects, "choices": choices}
