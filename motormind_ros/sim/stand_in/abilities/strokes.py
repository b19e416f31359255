"""The stand-in's answers for pressing, tracing and wiping.

No image shows a press or a path. So it judges them as a model must: by the log of measured moves,
laid over where the images show the tool and the objects.
"""

import re
from typing import Any

import numpy as np

from motormind_ros.core.formatting import DIRECTIONS
from motormind_ros.core.geometry import Array, vector
from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import close_ups, judges, marking
from motormind_ros.sim.stand_in import executor as moves
from motormind_ros.sim.stand_in import planner as plans
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.grammar import Clause
from motormind_ros.sim.tasks.strokes import ToolSample, is_traced
from motormind_ros.sim.tasks.truth import ObjectState

_FORMS = (forms.Press, forms.Trace, forms.Wipe)
_OVER_LINE_MM = 5
_OVER_CAP_M = 0.012  # half of the closed fingers


def planner(question: Question) -> dict[str, Any] | None:
    """One press or trace. A wiper is picked up first, and set down afterwards."""
    if (clause := question.only_form(*_FORMS)) is None:
        return None
    if absent := [e for e in clause.phrases() if question.resolve(e) not in question.visible()]:
        return plans.plan_of(question, [], [], impossible=f'no image shows "{absent[0]}"')
    task, form = question.quote("Task"), clause.form
    done = plans.end_state(Clause(Relation.OTHER, clause.subject)) | {"text": f"done: {task}"}
    if isinstance(form, forms.Press):
        press = plans.step("press", task, 0, clause.subject, fields={"times": form.times})
        button = question.state(clause.subject)
        if button.upright:
            return plans.plan_of(question, [done], [press])
        cap = marking.marked(question, f"the {clause.subject}", _cap(button))
        return plans.plan_of(
            question, [done], [press | {"target": "", "places": [0]}], places=[cap]
        )
    wiping = isinstance(form, forms.Wipe)
    line = question.state(clause.reference if wiping else clause.subject)
    if not line.item.points_m:
        return plans.plan_of(question, [], [], impossible="the stand-in follows only lines")
    bends = line.pose.apply([(*at, -line.size_m[2] / 2) for at in line.item.points_m])
    places = [marking.marked(question, f"bend {n} of the line", e) for n, e in enumerate(bends)]
    fields = {"height_mm": 0 if wiping else _OVER_LINE_MM}
    trace = plans.step("trace", task, 0, fields=fields, places=list(range(len(places))))
    if not wiping:
        return plans.plan_of(question, [done], [trace], places=places)
    wiper = Clause(Relation.RELEASED, clause.subject)
    held = question.resolve(clause.subject) in question.held()
    steps = [*[plans.pick_step(wiper, 0)] * (not held), trace, plans.put_step(wiper, 1)]
    return plans.plan_of(question, [done, plans.end_state(wiper)], steps, places=places)


def executor(question: Question) -> dict[str, Any] | None:
    """The last anchor on offer, or the hover while the aim is provisional."""
    if question.line("Skill") not in ("press", "trace"):
        return None
    anchors = re.findall(r"^- (\w+): ", question.text.partition("\nAnchors:")[2], re.MULTILINE)
    goal = anchors[-1] if question.line("Aim") == "final" else anchors[0]
    return moves.proposal(f"Go to {goal}.", moves.go(question, goal, ""), f"It reaches {goal}.")


def verifier(question: Question) -> dict[str, Any] | None:
    """Whether the logged path does what the task asks."""
    clause = question.only_form(*_FORMS)
    if clause is None or not any(how is Relation.OTHER for how, _, _ in question.requirements()):
        return None
    reply = judges.verify(question)
    holds = _was_done(question, clause)
    if close_ups.is_close_up(question):
        return reply | {"finding": "as_asked" if holds else "elsewhere"}
    return judges.with_finding(question, reply, Relation.OTHER, holds)


def _was_done(question: Question, clause: Clause) -> bool:
    states, path = question.states("at the start") | question.states(), _logged_path(question)
    wiping = isinstance(clause.form, forms.Wipe)
    thing = states.get(question.resolve(clause.reference if wiping else clause.subject) or "")
    if thing is None or not len(path):
        return False
    if isinstance(clause.form, forms.Press):
        offsets = (path - _cap(thing)) @ thing.pose.rotation
        over = np.hypot(*offsets.T[:2]) < thing.size_m[0] / 2 + _OVER_CAP_M
        down = over & (offsets[:, 2] < 0)
        return int((down[1:] & ~down[:-1]).sum()) == clause.form.times
    if wiping:  # the wiper is wide, and keeps the tool above the line
        path = path - vector(z=path[:, 2].min() - thing.pose.position[2])
    return is_traced(thing, [ToolSample(0.0, each, {}) for each in path])


def _cap(button: ObjectState) -> Array:
    """The middle of its face, when it is not pressed."""
    return button.pose.apply(vector(z=button.size_m[2] / 2 + button.travel_m))


def _logged_path(question: Question) -> Array:
    """The TCP's positions (N, 3): on from the start, or back from now if the log is cut."""
    log = re.search(r"^Measured motion(, after.*)?:\n((?:- .*\n)+)", question.text, re.MULTILINE)
    start, now = question.seen("at the start"), question.seen("now")
    if log is None or not now:
        return np.empty((0, 3))
    forwards = bool(start) and not log[1]
    parts = re.split(r"\bhome\b", log[2])  # where that leads is not logged
    shifts = [
        sum((DIRECTIONS[way] * int(size) / 1000 for way, size in found), vector())
        for move in re.split("[;\n]", parts[0] if forwards else parts[-1])
        if (found := re.findall(rf"\b({'|'.join(DIRECTIONS)}) (\d+) mm", move))
    ]
    path = np.cumsum([vector(), *shifts], axis=0)
    return np.asarray(
        path + (start[0].tool.position if forwards else now[0].tool.position - path[-1])
    )
