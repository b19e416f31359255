"""Tests the goals of `forms` against a mission's history: when, how often, and what else moved."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from motormind_ros.core.geometry import length
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.tasks.form_checks import form_holds
from motormind_ros.sim.tasks.forms import Press
from motormind_ros.sim.tasks.grammar import Clause
from motormind_ros.sim.tasks.history import History
from motormind_ros.sim.tasks.questions import says, true_answer

Checks = list[tuple[bool, str]]

UNMOVED_M = 0.003  # more than anything creeps while a question is answered


def met_at(scene: Scene, clause: Clause, history: History) -> float:
    """Since when it has held, or, if a later clause undoes it, when it first did; else infinity."""
    moments, at = range(len(history.moments)), math.inf
    for moment in moments if clause.passing else reversed(moments):
        holds = form_holds(scene, clause, history.evidence(moment))
        at = history.moments[moment][0] if holds else at
        if holds == clause.passing:
            break
    return at


def with_presses_summed(scene: Scene, way: Sequence[Clause]) -> list[Clause]:
    """Each press counts those of the same button that come before it too."""
    counts, clauses = Counter[str | None](), []
    for clause in way:
        if isinstance(clause.form, Press):
            counts[name := scene.resolve(clause.subject)] += clause.form.times
            clauses.append(replace(clause, form=Press(counts[name])))
        else:
            clauses.append(clause)
    return clauses


def extra_presses(scene: Scene, way: Sequence[Clause], history: History) -> Checks:
    """A failed check for each button that was pressed more often than was asked."""
    asked = {
        scene.resolve(each.subject): each.form.times
        for each in with_presses_summed(scene, way)
        if isinstance(each.form, Press)
    }
    start, now = history.moments[0][1], history.moments[-1][1]
    return [
        (False, f"{name} pressed {asked.get(name, 0)} times: it was pressed {count}")
        for name in now
        if (count := now[name].presses - start[name].presses) > asked.get(name, 0)
    ]


def answer_checks(scene: Scene, clause: Clause, history: History, answer: str) -> Checks:
    """The answer is true of the table as the mission began, and the robot has left it so."""
    start, now = history.moments[0][1], history.moments[-1][1]
    truth = true_answer(scene, clause, start)
    checks = [(truth is not None and says(scene, clause, answer, truth), f"the answer is {truth}")]
    moved = {n for n in now if length(now[n].pose.position - start[n].pose.position) > UNMOVED_M}
    upset = history.touched | (moved - set(scene.on_belt))
    return checks + [(False, f"{name} left alone") for name in sorted(upset)]
