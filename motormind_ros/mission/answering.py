"""What an answer to a question must meet, besides the facts that its plan lists."""

from collections.abc import Sequence
from dataclasses import replace

from motormind_ros.core.plan import Objection, Outcome, Plan, Relation, Requirement
from motormind_ros.mission.outcome import MissionEnd

# The facts may all hold while the words say something else.
_TRUE_REPLY = Requirement(
    "the reply is true, is in the task's language, and is all that the task asks for"
)


def with_reply_required(plan: Plan) -> Plan:
    """An answer's plan, in which the verifier also judges the words. Raises `MissionEnd`."""
    measurable = any(each.relation is not Relation.OTHER for each in plan.requirements)
    if plan.subgoals or plan.more or not measurable:
        reason = "an answer needs a fact that can be measured, and no subgoal or further stage"
        raise MissionEnd(Outcome.FAILED, reason)
    return replace(plan, requirements=(*plan.requirements, _TRUE_REPLY))


def still_standing(objections: Sequence[Objection], plan: Plan) -> tuple[Objection, ...]:
    """The objections to facts that a new answer states again, in whatever words."""
    facts = {replace(each, text="") for each in plan.requirements if each.subject}
    return tuple(each for each in objections if replace(each.requirement, text="") in facts)
