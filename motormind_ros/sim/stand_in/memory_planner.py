"""The stand-in as planner of a task that the present does not settle: look, recall, or guess.

Told to watch, it asks for one live look. If a demonstration's skim does not show the answer, it
inspects the whole clip once. It notes the plain task that it has learnt, for a revision to read.
If no frame shows the answer, it guesses by the seed: it is never told which variant was drawn.
"""

import random
import re
from dataclasses import dataclass
from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import memory_lines
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.memory_tasks import (
    DEMONSTRATION,
    LIVE,
    MEMORY_TASKS,
    MemoryTask,
    TaskEvidence,
)
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.tasks.forms import NUMBER, number
from motormind_ros.sim.tasks.grammar import words

_FEED = re.compile(f"put (?P<kind>.+) in (?P<receiver>.+) as they come and stop after {NUMBER}")
_MEANS = re.compile(r"the task is to ([^.]+)\.")
_TURN = re.compile(r"Now number (\d+) of")
_FEED_WAIT_S = 3.0
_MOST_POINTS = 8


@dataclass(frozen=True)
class Interpretation:
    """What to do next about such a task: a look, or a plan for the plain instruction."""

    plain: str = ""  # empty in a revision that has only its requirements to go by
    note: str = ""
    look: dict[str, Any] | None = None
    more: bool = False
    wait_s: int = 0  # for what it was told to watch, and cannot
    impossible: str = ""


def read(question: Question) -> Interpretation | None:
    """None if the task needs no memory."""
    task = " ".join(words(question.quote("Task")))
    if found := _FEED.fullmatch(task):
        return _feed(question, found["kind"], found["receiver"], number(found[3]))
    for memory_task in MEMORY_TASKS:
        if found := memory_task.form.fullmatch(task):
            return _solve(question, memory_task, found.groupdict())
    return None


def is_disputed(question: Question) -> bool:
    """Whether the request tells of a verdict against the whole task."""
    return "the whole task: not done" in question.text


def note_of(plain: str) -> str:
    """The note by which a later plan knows what the frames showed."""
    return f"By the frames, the task is to {plain}."


def _solve(question: Question, memory_task: MemoryTask, said: dict[str, str]) -> Interpretation:
    # A demonstration can be watched again, so a new plan after a verdict does not trust the note.
    doubted = memory_task.source == DEMONSTRATION and is_disputed(question)
    doubted &= not question.requirements() and (
        _may_look(question, DEMONSTRATION) or _has_looked(question, DEMONSTRATION)
    )
    if not doubted and (known := _MEANS.search(memory_lines.learnt(question))):
        return Interpretation(known[1])
    if question.requirements():
        return Interpretation()
    if (present := _watched_view(question)) is None:
        return Interpretation(impossible="no image shows the table")
    truths = question.seen("earlier" if memory_task.source == LIVE else DEMONSTRATION)
    evidence = TaskEvidence(said, question.scene, truths, present)
    looked, may_look = (
        _has_looked(question, memory_task.source),
        _may_look(question, memory_task.source),
    )
    enough = (
        looked
        or memory_task.from_few_frames
        or (memory_task.source == DEMONSTRATION and not may_look)
    )
    if enough and (plain := memory_task.solve(evidence)):
        return Interpretation(plain, note_of(plain))
    seconds = int(said.get("seconds", 0))
    if may_look and not looked:
        length = re.match(r"([\d.]+) s long", question.line("Demonstration"))
        end_s = seconds or float(length[1] if length else 3600)
        return Interpretation(look=_look(memory_task.source, 0.0, end_s, _points(evidence)))
    if not (choices := memory_task.choices(evidence)):
        return Interpretation(impossible="no image shows the objects that the task is about")
    plain = random.Random(f"{question.seed} {said}").choice(choices)
    note = f"Nothing showed the answer. As a guess, the task is to {plain}."
    return Interpretation(plain, note, wait_s=0 if looked else seconds)


def _feed(question: Question, kind: str, receiver: str, wanted: int) -> Interpretation:
    if question.requirements():
        return Interpretation()
    scene = question.scene
    shown = sorted(question.visible().intersection(scene.fitting(kind)))
    there = [name for name in shown if question.shows(Relation.IN, name, receiver)]
    waiting = [name for name in shown if name not in there]
    counted = sum(
        times
        for command, times in memory_lines.done(question).items()
        if (put := re.fullmatch("put the (.+) in the (.+)", command))
        and scene.resolve(put[1]) in scene.fitting(kind)
        and scene.resolve(put[2]) == scene.resolve(receiver)
    )
    turn = _TURN.search(memory_lines.learnt(question))
    # A new stage is asked for only when the one that the note announced is done.
    delivered = max(counted, int(turn[1]) if turn else 0)
    if there and not (delivered or turn):
        delivered = random.Random(f"{question.seed} {there}").randrange(1, max(wanted, 2))
    if delivered >= wanted and there:
        return Interpretation(f"put the {scene.objects[there[0]].phrases[0]} in the {receiver}")
    if not waiting and _may_look(question, LIVE):
        now_s = float(question.line("Time now").removesuffix(" s"))
        return Interpretation(look=_look(LIVE, now_s, now_s + _FEED_WAIT_S, []))
    if not waiting:
        return Interpretation(impossible=f"no more {kind} have come")
    plain = f"put the {scene.objects[waiting[0]].phrases[0]} in the {receiver}"
    return Interpretation(
        plain, f"Now number {delivered + 1} of {wanted}.", more=delivered + 1 < wanted
    )


def _watched_view(question: Question) -> FrameTruth | None:
    views, camera = question.seen("now"), question.quote("Watched camera")
    return min(views, key=lambda truth: truth.camera != camera, default=None)


def _may_look(question: Question, source: str) -> bool:
    return source in question.line("Looks allowed")


def _has_looked(question: Question, source: str) -> bool:
    return bool(re.search(rf"^- {source}, [\d.]+ to ", question.text, re.MULTILINE))


def _points(evidence: TaskEvidence) -> list[dict[str, int]]:
    """The lamp, or the places to visit, or else the objects among which the answer lies."""
    part = next(each for each in ("lamp", "places", "kind") if each in evidence.said)
    names = set(evidence.scene.fitting(evidence.said[part]))
    boxes = [box for name, box in evidence.present.boxes.items() if name in names]
    if part == "kind" and len(boxes) == 1:  # it may go anywhere
        return []
    return [
        {"across_pct": round(50 * (left + right)), "down_pct": round(50 * (top + bottom))}
        for left, top, right, bottom in sorted(boxes)[:_MOST_POINTS]
    ]


def _look(source: str, from_s: float, to_s: float, points: list[dict[str, int]]) -> dict[str, Any]:
    return {"source": source, "spans": [{"from_s": from_s, "to_s": to_s}], "points": points}
