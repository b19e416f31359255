"""What the jaws and geometry can tell of one attempt."""

from dataclasses import replace

from motormind_ros.core.plan import AttemptReport, Ending, Relation, Requirement, Skill, Subgoal
from motormind_ros.core.values import Truth

# A pick cannot be retried with full jaws, nor a place with empty ones.
_SPENT = {Skill.PICK: Truth.TRUE, Skill.PLACE: Truth.FALSE}


def is_spent(subgoal: Subgoal, hold: Truth) -> bool:
    """Whether the jaws rule out another try."""
    return hold is _SPENT.get(subgoal.skill)


def end_state(subgoal: Subgoal) -> Requirement | None:
    """What geometry can check of a subgoal."""
    relation, reference = subgoal.relation, subgoal.receiver
    if subgoal.skill is Skill.PICK:
        relation, reference = Relation.HELD, ""
    elif subgoal.skill is Skill.PLACE and not reference and relation is not Relation.UPRIGHT:
        relation = Relation.AT_REST
    if subgoal.skill is Skill.MOVE or relation is Relation.OTHER or not subgoal.target:
        return None
    aim = Requirement(subgoal.criterion, relation, subgoal.target, reference)
    if not reference:
        return aim
    return replace(aim, min_gap_m=subgoal.min_gap_m, max_gap_m=subgoal.max_gap_m)


def failure_by_jaws(subgoal: Subgoal, report: AttemptReport, hold: Truth) -> str:
    """Why the attempt failed, where the arm's own state tells."""
    if report.ending in (Ending.NOT_FOUND, Ending.LOST_HOLD):
        return report.reason
    if subgoal.skill is Skill.PICK and hold is not Truth.TRUE:
        fact = "the jaws hold nothing" if hold is Truth.FALSE else "no hold was measured"
    elif subgoal.skill is Skill.PLACE and hold is not Truth.FALSE:
        fact = "the jaws have not let go"
    elif subgoal.skill in (Skill.PLACE, Skill.PUSH) and not report.moved:
        fact = "the arm did not move"
    else:
        return ""
    return fact if report.ending is Ending.CLAIMED_DONE else f"{fact}: {report.reason}"
