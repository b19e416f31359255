"""Where the stand-in's answers on LIBERO differ from those on the twin."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.libero.goal import GoalCondition, LiberoGoal
from motormind_ros.sim.stand_in import executor, judges, planner
from motormind_ros.sim.stand_in.question import Question, Unanswerable
from motormind_ros.sim.stand_in.room import with_room_made
from motormind_ros.sim.stand_in.server import ANSWERS, Answers
from motormind_ros.sim.tasks.grammar import Clause, words

_Answer = Callable[[Question], dict[str, Any]]

_GRIPPED, _WORKED, _CLEAR = "The jaws grip it.", "It moves.", "The gripper is clear."
_DEAD_END = re.compile(r"no (anchor|route)(?!.*To make room)")
_VERBS = {"open": "open", "close": "close", "turnon": "turn on", "turnoff": "turn off"}
_SKILLS = dict.fromkeys(("open", "close"), "slide_drawer") | dict.fromkeys(
    ("turnon", "turnoff"), "turn_knob"
)


def answers(libero_goal: Callable[[], LiberoGoal]) -> Answers:
    """The twin's answers, but for plans, drawers and knobs. The goal changes on a reset."""
    return {
        **ANSWERS,
        "planner": lambda question: plan(question, libero_goal()),
        "executor": _for_mechanisms(work, ANSWERS["executor"]),
        "verifier": _for_mechanisms(judge_work, _by_the_requirements),
    }


def _for_mechanisms(answer: _Answer, otherwise: _Answer) -> _Answer:
    return lambda question: (answer if question.line("Skill") in _SKILLS.values() else otherwise)(
        question
    )


def _by_the_requirements(question: Question) -> dict[str, Any]:
    """They are the goal's own predicates, and the twin's grammar would misread the instruction."""
    return judges.verify(question, check=lambda _: [])


def work(question: Question) -> dict[str, Any]:
    """Of a knob it assumes only the custom that anticlockwise is on."""
    anchors = dict(re.findall(r"^- (\w+): ([\w ,]+)\. ", question.text, re.MULTILINE))
    last = ["", *re.findall(r'^- You expected "(.*?)"', question.text, re.MULTILINE)][-1]
    command = question.quote("Subgoal")
    close, release = ({"action": "gripper", "command": each} for each in ("close", "open"))

    def to(*names: str) -> list[executor.Action]:
        return [step for name in names for step in executor.go(question, name, anchors[name])]

    if "holding something" in question.line("Jaws"):
        if last == _WORKED:
            return executor.proposal("It has been worked, so let go.", [release], "The jaws open.")
        if "pulled" in anchors:
            steps = to("pulled" if command.startswith("open") else "pushed")
        else:
            way, degrees = ("turn_left", 60) if " on " in command else ("turn_right", 130)
            steps = [{"action": "rotate", "direction": way, "degrees": degrees}]
        return executor.proposal("The jaws hold it, so work it.", steps, _WORKED)
    if "retreat" in anchors and last != _CLEAR:
        return executor.proposal("It is let go, so withdraw.", to("backed_off", "retreat"), _CLEAR)
    if "grip" in anchors and last != _GRIPPED:
        return executor.proposal("It is lined up, so grip.", [*to("grip"), close], _GRIPPED)
    if "before_grip" in anchors:
        return executor.proposal("Line up with it.", to("before_grip"), "The gripper faces it.")
    return executor.proposal("Nothing more can be done.", [], "Nothing moves.")


def judge_work(question: Question) -> dict[str, Any]:
    """The verdict on working a drawer or a knob, by whether the images show its goal state."""
    target = question.quote("Target")
    done = question.shows(Relation.OTHER, target)
    done ^= question.errs(f"move {target}", judges.COMPLETION_RIGHT_RATE)
    evidence = f"The {target} is {'' if done else 'not '}where the subgoal wants it."
    return {"evidence": evidence, "done": done, "plan_at_fault": False}


def plan(question: Question, libero_goal: LiberoGoal) -> dict[str, Any]:
    """The steps for the goal's unmet conditions. Raises `Unanswerable` for any other task."""
    if words(task := question.quote("Task")) != words(libero_goal.instruction):
        raise Unanswerable(
            f'the stand-in does not know the instruction "{task:.80}": in this scene it knows only '
            f'"{libero_goal.instruction}". {planner.REAL_MODEL}'
        )
    facts, steps = question.facts(), []
    holding = "holding something" in question.line("Jaws")
    for index, condition in enumerate(libero_goal.conditions):
        met = question.line(f"Requirement {index}").endswith(": met")
        if met or (condition.relation, condition.subject, condition.reference) in facts:
            continue
        handle = f"{condition.reference}_handle"
        shut = handle in libero_goal.scene.objects and (Relation.OTHER, handle, "") not in facts
        clause = _clause(libero_goal, condition)
        if "push" in words(task) and not _DEAD_END.search(question.text):  # or else it carries
            clause = replace(clause, pushed=True)
        needs_empty_jaws = condition.relation is Relation.OTHER or clause.pushed
        if holding and (needs_empty_jaws or question.held() - {condition.subject}):
            load = libero_goal.phrase(min(question.held(), default="")) or "object in the jaws"
            steps.append(planner.put_step(Clause(Relation.RELEASED, load), index))
            holding = False
        if condition.relation is Relation.OTHER:
            steps.append(_work(libero_goal, condition.predicate[0], condition.subject, index))
            continue
        if shut and not holding:
            steps.append(_work(libero_goal, "open", handle, index))
        steps += [] if holding or clause.pushed else [planner.pick_step(clause, index)]
        steps.append(planner.put_step(clause, index))
        holding = False
    if "To make room" in question.text.rpartition(": not done, ")[2]:  # older advice is spent
        steps[:1] = with_room_made(question, steps[:1])
    reply = {
        "rationale": "These steps are left, by what the images show.",
        "note": "",
        "look": None,
        "subgoals": steps,
        "impossible": None,
    }
    if question.requirements():
        return reply
    return {
        **reply,
        "requirements": [
            _requirement(libero_goal, condition) for condition in libero_goal.conditions
        ],
    }


def _clause(libero_goal: LiberoGoal, condition: GoalCondition) -> Clause:
    return Clause(
        condition.relation,
        libero_goal.phrase(condition.subject),
        libero_goal.phrase(condition.reference),
    )


def _command(libero_goal: LiberoGoal, how: str, grip: str) -> str:
    return f"{_VERBS[how]} the {libero_goal.phrase(grip).partition(' of the ')[2]}"


def _requirement(libero_goal: LiberoGoal, condition: GoalCondition) -> dict[str, Any]:
    written = planner.end_state(_clause(libero_goal, condition))
    if condition.relation is Relation.OTHER:
        written["text"] = _command(libero_goal, condition.predicate[0], condition.subject)
    return written


def _work(libero_goal: LiberoGoal, how: str, grip: str, requirement: int) -> dict[str, Any]:
    return {
        "skill": _SKILLS[how],
        "text": _command(libero_goal, how, grip),
        "criterion": "that is done, and the gripper has let go",
        "target": libero_goal.phrase(grip),
        "receiver": "",
        "relation": "other",
        "requirement": requirement,
    }
