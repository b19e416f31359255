"""The stand-in's own reading of a task, which it holds against the requirements and the images."""

from collections.abc import Callable
from dataclasses import dataclass

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in.memory_tasks import LIVE, MEMORY_TASKS, TaskEvidence
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.tasks.goals import bound, ways_to
from motormind_ros.sim.tasks.grammar import Clause, parse_goal, words

START = "at the start"
_RESTING = (Relation.IN, Relation.ON)


@dataclass(frozen=True)
class Shortfall:
    """Where the images fall short of the task, whatever the requirements say."""

    finding: str  # still_to_move, wrongly_moved or other_relation
    name: str  # of the object; empty if a number of them is wrong
    evidence: str


Check = Callable[[Question], list[Shortfall]]


class SinceTheStart(Question):
    """A phrase such as "leftmost cup" means the one that stood there before the work."""

    def fitting(self, phrase: str) -> list[str]:
        if not (start := self.seen(START)):
            return super().fitting(phrase)
        return Question(self.role, "", tuple(start), self.scene).fitting(phrase)


def shortfalls(question: Question) -> list[Shortfall]:
    """Those of the way to do the task that comes closest. What no image shows is no fault."""
    if "Required by earlier stages" in question.text or "more follows" in question.text:
        return []
    return min((_shortfalls(question, way) for way in _ways(question)), key=len, default=[])


def _ways(question: Question) -> list[list[Clause]]:
    task, starts = question.quote("Task"), question.seen(START) or question.seen("now")
    for memory_task in MEMORY_TASKS:
        if found := memory_task.form.fullmatch(" ".join(words(task))):
            frames = question.seen("watched" if memory_task.source == LIVE else "demonstration")
            if not (frames and starts):
                return []
            plain = memory_task.solve(
                TaskEvidence(found.groupdict(), question.scene, frames, starts[0])
            )
            return [list(parse_goal(plain) or ())] if plain else []
    facts = {fact for truth in starts for fact in truth.relations}
    return [bound(question.scene, way, facts) for way in ways_to(question.scene, task)]


def _shortfalls(question: Question, way: list[Clause]) -> list[Shortfall]:
    listed, visible, found = question.clauses(), question.visible(), []

    def objects(clause: Clause) -> tuple[list[str], list[str]]:
        return question.fitting(clause.subject), question.fitting(clause.reference or "-")

    for clause in way:
        subjects, references = objects(clause)
        shown = visible.issuperset(subjects) and visible.issuperset(references)
        known = subjects and (references or not clause.reference)
        if clause.form or clause.passing or clause.in_all or not (shown and known):
            continue
        there = question.meeting(clause)
        if len(there) == clause.count or (there and clause.count is None):
            continue
        name = subjects[0] if clause.count is None else ""
        same = [each for each in listed if objects(each) == objects(clause)]
        same = [each for each in same if each.count == clause.count]
        if not same:
            found.append(Shortfall("still_to_move", name, f"No requirement says: {clause}."))
        elif clause.count is None and all(map(question.meeting, same)):
            found.append(Shortfall("other_relation", name, f"The task asks for: {clause}."))
    return _strays(question, way) + found


def _strays(question: Question, way: list[Clause]) -> list[Shortfall]:
    subjects = [question.fitting(each.subject) for each in way]
    receivers = {name for e in way if e.reference for name in question.fitting(e.reference)}
    if not all(subjects):
        return []
    strays = [
        Shortfall("wrongly_moved", name, f"The {name} has been put with the {other}.")
        for start in question.seen(START)
        for how, name, other in sorted(question.facts(), key=str)
        if how in _RESTING and other in receivers and not any(name in each for each in subjects)
        if {name, other} <= start.boxes.keys() and (how, name, other) not in start.relations
    ]
    return list(dict.fromkeys(strays))
