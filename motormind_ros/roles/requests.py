"""What the roles' requests share."""

from collections.abc import Iterable
from functools import cache
from importlib import resources

from motormind_ros.core.formatting import gap_words, quoted
from motormind_ros.core.memory import Brief
from motormind_ros.core.observations import Mount, View
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.skills.registry import skill_of


@cache
def prompt(name: str) -> str:
    """The text of `prompts/NAME.txt`."""
    return resources.files(__package__).joinpath(f"prompts/{name}.txt").read_text(encoding="utf-8")


def labelled(views: Iterable[View], when: str) -> list[str | View]:
    """Each view, after a line that says when and by which camera it was taken."""
    parts: list[str | View] = []
    for view in views:
        where = "on the gripper" if view.mount is Mount.WRIST else "fixed"
        parts += [f"Image: {when}, camera {quoted(view.camera)} ({where})", view]
    return parts


def fixed(views: Iterable[View]) -> list[View]:
    """The views of the cameras that stand still."""
    return [view for view in views if view.mount is Mount.FIXED]


def listed(title: str, items: Iterable[str]) -> list[str]:
    """A titled list, or no lines at all if it is empty."""
    lines = [f"- {item}" for item in items]
    return [f"{title}:", *lines] if lines else []


def brief_lines(brief: Brief) -> list[str]:
    """The user's task notes and completion criteria, where given."""
    given = {"Task notes": brief.notes, "Completion criteria": brief.criteria}
    return [f"{title}: {quoted(text)}" for title, text in given.items() if text]


def subgoal_lines(instruction: str, subgoal: Subgoal) -> list[str]:
    """The task and one subgoal, as every role is told them."""
    lines = [
        f"Task: {quoted(instruction)}",
        f"Subgoal: {quoted(subgoal.text)}",
        f"Skill: {subgoal.skill}",
        f"Done when: {quoted(subgoal.criterion)}",
    ]
    if subgoal.target:
        lines.append(f"Target: {quoted(subgoal.target)}")
    if subgoal.receiver and not skill_of(subgoal).takes_receiver:
        lines.append(f"Receiver: {quoted(subgoal.receiver)}")
        lines.append("The receiver is where the target goes later, in another subgoal.")
    elif subgoal.receiver:
        lines.append(f"Receiver: {quoted(subgoal.receiver)}")
        if subgoal.relation is not Relation.OTHER:
            lines.append(f"Relation: {subgoal.relation.value}")
        if gap := gap_words(subgoal.min_gap_m, subgoal.max_gap_m):
            lines.append(f"Distance: {gap}")
    if subgoal.places and not skill_of(subgoal).grasps:
        lines.append(f"Places: {', '.join(quoted(each.text) for each in subgoal.places)}")
    if subgoal.fields:
        lines.append(f"Fields: {subgoal.fields}")
    return lines


def requirement_line(index: int, requirement: Requirement) -> str:
    """One requirement with its number, in words and as the relation that is measured."""
    relation, place = requirement.relation, requirement.place
    phrases = requirement.subject, place.text if place else requirement.reference
    named = [quoted(each) for each in phrases if each]
    if relation in (Relation.OTHER, Relation.BY_SKILL):
        parts = ["as worded" + f", about {' and '.join(named)}" * bool(named)]
    else:
        parts = [*named[:1], relation.value, *named[1:]]
    if gap := gap_words(requirement.min_gap_m, requirement.max_gap_m):
        parts.append(gap)
    if requirement.count is not None:
        parts.append(f"for exactly {requirement.count} such objects")
    if requirement.seconds:
        parts.append(f"for {requirement.seconds:g} s")
    return f"Requirement {index}: {quoted(requirement.text)} ({' '.join(parts)})"
