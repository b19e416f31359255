"""The stand-in with oracle subgoals: it plans and judges by the benchmark's own list.

So it remembers nothing, and tests only our perception and skills.
"""

import re
from collections.abc import Callable
from typing import Any

from motormind_ros.sim.robomme.oracle import Oracle, phrase
from motormind_ros.sim.robomme.oracle_steps import OPEN_JAWS, RISE, Mark, Step, stage
from motormind_ros.sim.stand_in import executor, locator, marking, planner
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.stand_in.server import ANSWERS, Answers

_HALF_SIDE = 0.006  # of a point's box, as a share of the image
_GOAL = "the oracle subgoals up to number {} are done"
_MOVES: dict[str, dict[str, Any]] = {
    OPEN_JAWS: {"action": "gripper", "command": "open"},
    RISE: {"action": "translate", "direction": "up", "distance_mm": 200},
}
_NUMBER = re.compile(_GOAL.format(r"(\d+)"))


def answers(oracle: Callable[[], Oracle]) -> Answers:
    """The twin's answers, but for plans and verdicts. The oracle changes on a reset."""
    return {
        **ANSWERS,
        "planner": lambda question: plan(question, oracle()),
        "executor": execute,
        "verifier": lambda question: verify(question, oracle()),
    }


def plan(question: Question, oracle: Oracle) -> dict[str, Any]:
    """The subgoals that are left, as far as their objects are in their places by then."""
    steps = stage(oracle, float(question.line("Time now").removesuffix(" s")))
    marks = [mark for each in steps for mark in each.marks]
    reply = {
        "rationale": "These are the benchmark's own subgoals, from its oracle.",
        "subgoals": [_written(each, marks) for each in steps],
        "places": [_place(question, oracle, each) for each in marks],
        "impossible": None,
    }
    if question.line("Requirement 0"):
        return reply
    reached = max((each.reaches for each in steps), default=oracle.done)
    ends = [{"text": _GOAL.format(reached), "relation": "other", "subject": "", "reference": ""}]
    if steps and steps[-1].skill == "pick":
        ends[0] |= {"relation": "held", "subject": steps[-1].target}
    return reply | {"requirements": ends, "more": reached < len(oracle.subgoals)}


def _written(step: Step, marks: list[Mark]) -> dict[str, Any]:
    rest: dict[str, Any] = {"fields": step.fields} if step.fields else {}
    rest |= {"criterion": _GOAL.format(step.reaches), "places": [*map(marks.index, step.marks)]}
    rest |= {"receiver": step.receiver, "relation": step.relation}
    return planner.step(step.skill, step.text, 0, step.target, **rest)


def _place(question: Question, oracle: Oracle, mark: Mark) -> dict[str, Any]:
    """Without a box until the request says how to write one."""
    forward_mm, left_mm, _ = (mark.shift * 1000).round().tolist()
    text = f"{forward_mm:g} mm forward and {left_mm:g} mm left of the {phrase(mark.body)}"
    place = marking.place(text, forward_mm=forward_mm, left_mm=left_mm)
    seen = oracle.sighting(mark.body, mark.point)
    form = seen and re.search(rf'^- .*"{seen[0]}".*: (Write a box.*)$', question.text, re.MULTILINE)
    if not (seen and form):
        return place
    camera, x, y = seen
    box = x - _HALF_SIDE, y - _HALF_SIDE, x + _HALF_SIDE, y + _HALF_SIDE
    return place | {"camera": camera, "box": locator.written(box, form[1])}


def execute(question: Question) -> dict[str, Any]:
    """The twin's answers, and one action for each of our own moves."""
    if (move := _MOVES.get(question.quote("Subgoal"))) is None:
        return ANSWERS["executor"](question)
    actions = [] if "Measured: " in question.text else [move]
    return executor.proposal("One action does it.", actions, "It is done.")


def verify(question: Question, oracle: Oracle) -> dict[str, Any]:
    """Whether the benchmark has counted the subgoals that the criterion or requirement names."""
    evidence = f"The oracle counts {oracle.done} of {len(oracle.subgoals)} subgoals as done."
    named = _NUMBER.search(question.line("Requirement 0") or question.text)
    done = oracle.done >= (int(named[1]) if named else len(oracle.subgoals))
    if question.line("Skill"):
        return {"evidence": evidence, "done": done, "plan_at_fault": not done}
    ground = "none" if done else "not_there"
    return {
        "requirement_0": {"evidence": evidence, "met": "yes" if done else "no", "ground": ground},
        "unlisted": {"evidence": "nothing", "missing": False},
    }
