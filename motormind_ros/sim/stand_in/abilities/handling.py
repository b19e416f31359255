"""The stand-in's answers for reorienting, pouring and drawers."""

import math
import re
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import close_ups, judges, marking
from motormind_ros.sim.stand_in import executor as moves
from motormind_ros.sim.stand_in import planner as plans
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.question import Question, Unanswerable
from motormind_ros.sim.stand_in.task_check import START
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.form_checks import Evidence, form_holds
from motormind_ros.sim.tasks.goals import ways_to
from motormind_ros.sim.tasks.grammar import Clause
from motormind_ros.sim.tasks.truth import is_in

Reply = dict[str, Any]

_FORMS = (forms.Facing, forms.Turn, forms.Lying, forms.Pour, forms.Drawer)
_SKILLS = ("reorient", "pour", "hook_drawer")
_HEADINGS_DEG = {"left": 90, "right": -90}
_AFTER: dict[str, Reply] = {
    "grasp": {"action": "gripper", "command": "close"},
    "place": {"action": "gripper", "command": "open"},
    "tipped": {"action": "wait", "seconds": 2},
}


def _clauses(question: Question) -> list[Clause]:
    """Those of the task, if it is about this ability."""
    clauses = [each for way in ways_to(question.scene, question.quote("Task"))[:1] for each in way]
    stood_up = len(clauses) == 1 and clauses[0].relation is Relation.UPRIGHT
    return clauses if stood_up or any(isinstance(e.form, _FORMS) for e in clauses) else []


def planner(question: Question) -> Reply | None:
    """One step for a turn or a pour. A drawer is shut in a stage after what goes into it."""
    if not (clauses := _clauses(question)):
        return None
    last, visible = clauses[-1], question.visible()
    if absent := [each for each in last.phrases() if question.resolve(each) not in visible]:
        return plans.plan_of(question, [], [], impossible=f'no image shows "{absent[0]}"')
    if any(isinstance(each.form, forms.Drawer) for each in clauses):
        return _with_a_drawer(question, clauses)
    if len(clauses) > 1:
        return None
    task, form, places = question.quote("Task"), last.form, []
    end = plans.end_state(Clause(Relation.OTHER, last.subject, last.reference)) | {"text": task}
    step = plans.step("pour", task, 0, last.subject, receiver=last.reference)
    if not isinstance(form, forms.Pour):
        to, degrees = _orientation(question, last)
        if isinstance(form, forms.Facing):
            places = [_front(question, last.subject)]
        fields, marks = {"to": to, "degrees": degrees}, list(range(len(places)))
        step = plans.step(
            "reorient", task, 0, last.subject, receiver=last.reference, fields=fields, places=marks
        )
    return plans.plan_of(question, [end], [*_emptying(question), step], places=places)


def _front(question: Question, phrase: str) -> Reply:
    """A mark where a mug has its handle, in the images in which its body does not hide that.

    If that mark has been refused, it marks the rim over the handle.
    """
    state, text = question.state(phrase), f"the front of the {phrase}"
    refused = text in question.text
    out, up = (0.46, 0.5) if refused else (0.7, 0.23)
    axis, front = (state.pose.apply(state.size_m * [each, 0.0, up]) for each in (0.0, out))
    ring = [(math.cos(each), math.sin(each)) for each in np.linspace(0, math.tau, 16)]
    body = state.pose.apply(np.array([(*xy, z) for xy in ring for z in (-1, 1)]) * state.size_m / 2)

    def showing(truth: FrameTruth | None) -> FrameTruth | None:
        if truth is None or truth.project is None:
            return truth
        outline = cv2.convexHull(np.array([truth.project(each) for each in body], np.float32))
        nearer = truth.project(front)[1] > truth.project(axis)[1]
        beside = cv2.pointPolygonTest(outline, [*map(float, truth.project(front))], False) < 0
        shown = refused or nearer or beside
        return replace(truth, objects={}) if shown else replace(truth, project=None)

    seen = replace(question, truths=tuple(map(showing, question.truths)))
    return marking.marked(seen, text, front)


def _emptying(question: Question) -> list[Reply]:
    """Sets down whatever a failed attempt has left in the jaws."""
    if "holding something" not in question.line("Jaws"):
        return []
    names = [question.scene.objects[each].phrases[0] for each in sorted(question.held())]
    return [plans.put_step(Clause(Relation.RELEASED, [*names, "object in the jaws"][0]), 0)]


def _orientation(question: Question, clause: Clause) -> tuple[str, float]:
    form = clause.form
    if isinstance(form, forms.Turn):
        return "turned", math.degrees(form.angle_rad)
    if not isinstance(form, forms.Facing):
        return "on_side" if form else "upright", 0
    if form.direction == "robot":
        return "facing_robot", 0
    x, y, _ = question.state(clause.subject).pose.position
    away_deg = math.degrees(math.atan2(y, x)) * (form.direction == "away")
    return "facing", _HEADINGS_DEG.get(form.direction, away_deg)


def _with_a_drawer(question: Question, clauses: list[Clause]) -> Reply:
    drawer = next(each for each in clauses if isinstance(each.form, forms.Drawer)).subject

    def slid(to: str) -> Reply:
        fields = {"to": to, "travel_mm": 0, "proud_mm": 0}
        return plans.step("hook_drawer", f"{to} the {drawer}", 0, f"{drawer} handle", fields=fields)

    revised = [subject for how, subject, _ in question.requirements() if how is not Relation.OTHER]
    for clause in (each for each in clauses if each.form is None):
        there = question.resolve(clause.subject) not in question.visible() or question.meeting(
            clause
        )
        if clause.subject in revised or not (there or question.requirements()):
            steps = [plans.pick_step(clause, 0), plans.put_step(clause, 0)]
            if not _holds(question, Clause(Relation.OTHER, drawer, form=forms.Drawer(open=True))):
                steps = [*_emptying(question), slid("open"), *steps]
            elif _emptying(question):
                steps = steps[1:]
            more = {} if question.requirements() else {"more": clause is not clauses[-1]}
            return plans.plan_of(question, [plans.end_state(clause)], steps, **more)
    form = [each.form for each in clauses if isinstance(each.form, forms.Drawer)][-1]
    to = "open" if form.open else "shut"
    end = plans.end_state(Clause(Relation.OTHER, drawer)) | {"text": f"the {drawer} is {to}"}
    return plans.plan_of(question, [end], [*_emptying(question), slid(to)])


def executor(question: Question) -> Reply | None:
    """These skills offer one anchor at a time: it goes there, and does what belongs there."""
    if question.line("Skill") not in _SKILLS:
        return None
    if not (found := re.search(r"^Anchors:\n- (\w+): ([\w ,]+)\. ", question.text, re.MULTILINE)):
        raise Unanswerable("the stand-in was given no anchor")
    name = found[1]
    actions = [*moves.go(question, name, found[2]), *([_AFTER[name]] if name in _AFTER else [])]
    return moves.proposal(f"The next anchor is {name}.", actions, f"The gripper reaches {name}.")


def _holds(question: Question, clause: Clause) -> bool:
    now = question.states()
    name, other = question.resolve(clause.subject), question.resolve(clause.reference or "-")
    if name not in now:
        return False
    if clause.form is None:
        return now[name].upright
    if isinstance(clause.form, forms.Pour):  # the first images may not show into the container
        poured = [each for each in now.values() if each.item.inside == name]
        inside = other in now and all(is_in(each, now[other]) for each in poured)
        return bool(poured) and inside and now[name].upright
    return form_holds(question.scene, clause, Evidence(now, now | question.states(START)))


def verifier(question: Question) -> Reply | None:
    """By the true poses in the images."""
    clauses, skill = _clauses(question), question.line("Skill")
    if not clauses or (skill and skill not in _SKILLS):
        return None
    clause = ([each for each in clauses if each.form] or clauses)[-1]
    if skill == "hook_drawer":
        opened = forms.Drawer(open='"open"' in question.line("Fields"))
        clause = Clause(Relation.OTHER, clause.subject, form=opened)
    holds = _holds(question, clause)
    if skill:
        done = holds ^ question.errs(skill, judges.COMPLETION_RIGHT_RATE)
        evidence = f"It is {'' if done else 'not '}as the subgoal asks."
        return {"evidence": evidence, "done": done, "plan_at_fault": False}
    if not any(how is Relation.OTHER for how, _, _ in question.requirements()):
        return None
    reply = judges.verify(question, check=lambda _: [])
    if not close_ups.is_close_up(question):
        return judges.with_finding(question, reply, Relation.OTHER, holds)
    if "reference" in reply and reply["finding"] != "cannot_tell":
        reply["finding"] = "as_asked" if holds else "elsewhere"
    return reply
