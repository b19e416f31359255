"""The stand-in's plans and verdicts for a corner, a spot between two objects, and a row."""

from typing import Any

import numpy as np

from motormind_ros.core.geometry import length, vector
from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import close_ups, judges, marking
from motormind_ros.sim.stand_in import planner as plans
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.form_checks import Evidence, form_holds
from motormind_ros.sim.tasks.grammar import Clause

Goal = tuple[str, dict[str, Any]]  # an object's phrase, and the place that it goes to

_FORMS = (forms.Corner, forms.Between, forms.Row)
_ROOM_M = 0.028  # between an object in a corner and the edge: a finger, and a wall
_ROW_GAP_M = 0.04
_ROW_CLEAR_M = 0.07  # of a spot in the row, from the centre of any other object


def planner(question: Question) -> dict[str, Any] | None:
    """A pick, and a place at a named place, for each object that must move."""
    if (clause := question.only_form(*_FORMS)) is None:
        return None
    if absent := [e for e in clause.phrases() if question.resolve(e) not in question.visible()]:
        return plans.plan_of(question, [], [], impossible=f'no image shows "{absent[0]}"')
    goals = _goals(question, clause)
    ends, steps = [], []
    for index, (phrase, place) in enumerate(goals):
        text = f"the {phrase} is at {place['text']}"
        ends.append(plans.end_state(Clause(Relation.AT, phrase)) | {"text": text, "place": index})
        if question.resolve(phrase) not in question.held():
            steps.append(plans.pick_step(Clause(Relation.AT, phrase), index))
        command = f"put the {phrase} at {place['text']}"
        steps.append(plans.step("place", command, index, phrase, relation="at", places=[index]))
    return plans.plan_of(question, ends, steps, places=[place for _, place in goals])


def _goals(question: Question, clause: Clause) -> list[Goal]:
    form, subject, reference = clause.form, clause.subject, clause.reference
    if isinstance(form, forms.Row):
        return _row(question, form.members)
    if isinstance(form, forms.Between):
        text = f"the middle between the {reference} and the {form.other}"
        return [(subject, marking.place(text, objects=[reference, form.other]))]
    assert isinstance(form, forms.Corner)
    base, thing = question.state(reference), question.state(subject)
    towards = np.sign(vector(form.far - 0.5, form.left - 0.5) @ base.pose.rotation)
    inner = towards * (base.size_m / 2 - thing.size_m.max() / 2 - _ROOM_M)
    floor_m = base.size_m[2] / 2 * (-1 if base.item.is_container else 1)
    text = f"the {('near', 'far')[form.far]} {('right', 'left')[form.left]} corner"
    point = base.pose.apply(vector(inner[0], inner[1], floor_m))
    return [(subject, marking.marked(question, f"{text} of the {reference}", point))]


def _row(question: Question, members: tuple[str, ...]) -> list[Goal]:
    """From left to right through the member that leaves the most room, which stays."""
    states = [question.state(each) for each in members]
    step_m = max(each.size_m.max() for each in states) + _ROW_GAP_M
    if listed := [subject for _, subject, _ in question.requirements()]:
        stays = next(index for index, each in enumerate(members) if each not in listed)
    else:

        def cost_m(stays: int) -> float:
            centre = states[stays].pose.position
            spots = [centre + vector(y=(stays - n) * step_m) for n in range(len(members))]
            crowded = sum(
                length(spot - other.pose.position) < _ROW_CLEAR_M
                for n, spot in enumerate(spots)
                for other in states[n + 1 :]
                if n != stays and other is not states[stays]
            )
            return crowded + max(abs(spot[1]) for spot in spots)

        stays = min(range(len(members)), key=cost_m)
    return [
        (
            phrase,
            marking.place(
                f"spot {n + 1} of the row through the {members[stays]}",
                objects=[members[stays]],
                left_mm=round((stays - n) * step_m * 1000),
            ),
        )
        for n, phrase in enumerate(members)
        if n != stays
    ]


def verifier(question: Question) -> dict[str, Any] | None:
    """Whether the objects are where the task wants them, whatever place the plan has named."""
    clause = question.only_form(*_FORMS)
    if clause is None or not any(how is Relation.AT for how, _, _ in question.requirements()):
        return None
    now = question.states()
    holds = form_holds(question.scene, clause, Evidence(now, now))
    reply = judges.verify(question)
    if close_ups.is_close_up(question):
        if "reference" in reply and reply["finding"] != "cannot_tell":
            reply["finding"] = "as_asked" if holds else "elsewhere"
        return reply
    return judges.with_finding(question, reply, Relation.AT, holds)
