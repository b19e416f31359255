"""The stand-in with oracle subgoals: it plans and judges by the benchmark's own list.

So it remembers nothing, and tests only our perception and skills.
"""

import re
from collections.abc import Callable
from typing import Any

from motormind_ros.sim.robomme.oracle import Oracle
from motormind_ros.sim.robomme.oracle_steps import Step, stage
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.stand_in.server import ANSWERS, Answers

_GOAL = "the oracle subgoals up to number {} are done"
_NUMBER = re.compile(_GOAL.format(r"(\d+)"))


def answers(oracle: Callable[[], Oracle]) -> Answers:
    """The twin's answers, but for plans and verdicts. The oracle changes on a reset."""
    return {
        **ANSWERS,
        "planner": lambda question: plan(question, oracle()),
        "verifier": lambda question: verify(question, oracle()),
    }


def plan(question: Question, oracle: Oracle) -> dict[str, Any]:
    """The subgoals that are left, as far as their objects are in their places by then."""
    now_s = float(question.line("Time now").removesuffix(" s"))
    steps = stage(oracle, "holding something" in question.line("Jaws"), now_s)
    reply = {
        "rationale": "These are the benchmark's own subgoals, from its oracle.",
        "note": "",
        "look": None,
        "subgoals": [_written(each) for each in steps],
        "impossible": None,
    }
    if question.line("Requirement 0"):
        return reply
    reached = max((each.reaches for each in steps), default=oracle.done)
    ends = [{"text": _GOAL.format(reached), "relation": "other", "subject": "", "reference": ""}]
    more = reached < len(oracle.subgoals)
    if steps and steps[-1].skill == "pick":
        ends[0] |= {"relation": "held", "subject": steps[-1].target}
    return reply | {"requirements": ends, "more": more}


def _written(step: Step) -> dict[str, Any]:
    return {
        "skill": step.skill,
        "text": step.text,
        "criterion": _GOAL.format(step.reaches),
        "target": step.target,
        "receiver": step.receiver,
        "relation": step.relation,
        "requirement": 0,
        **({"fields": {"of": step.skill, **step.fields}} if step.fields else {}),
    }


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
