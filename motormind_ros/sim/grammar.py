"""The instructions that the simulator understands, as steps that it can test."""

import re
from dataclasses import dataclass, replace

from motormind_ros.core.plan import Relation

MAX_INSTRUCTION_CHARACTERS = 2000

_ARTICLES = ("the", "a", "an")
_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10}
NUMBER = rf"(\d{{1,3}}|{'|'.join(_NUMBERS)})"
_PREPOSITIONS = {
    "in front of": Relation.IN_FRONT_OF,
    "to left of": Relation.LEFT_OF,
    "left of": Relation.LEFT_OF,
    "to right of": Relation.RIGHT_OF,
    "right of": Relation.RIGHT_OF,
    "behind": Relation.BEHIND,
    "next to": Relation.NEAR,
    "beside": Relation.NEAR,
    "near": Relation.NEAR,
    "on top of": Relation.ON,
    "onto": Relation.ON,
    "on": Relation.ON,
    "inside": Relation.IN,
    "into": Relation.IN,
    "in": Relation.IN,
}
_PREPOSITION = re.compile(f" ({'|'.join(_PREPOSITIONS)}) ")
_VERBS = "put|place|move|stack|stand|push|carry"
_PUT = re.compile(f"({_VERBS}) (.+)")
_ALONE = {
    Relation.HELD: re.compile(r"(?:pick up|lift|hold) (.+)|pick (.+) up"),
    Relation.RELEASED: re.compile(r"(?:put down|let go of|release) (.+)|put (.+) down"),
    Relation.UPRIGHT: re.compile(r"(?:stand|keep) (.+) upright"),
    Relation.AT_REST: re.compile(r"let (.+) come to rest"),
}
_JOIN = re.compile(f" (and then|and|then) | (?=(?:{_VERBS}|pick) )")
_LASTING = re.compile(f"(.+) for {NUMBER} seconds?")
_IN_ALL = " in all"
_COUNTED = re.compile(f"(?:exactly )?{NUMBER} (?:of )?(.+)")


def words(text: str) -> tuple[str, ...]:
    """Text without its letter case, punctuation and articles."""
    return tuple(word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _ARTICLES)


@dataclass(frozen=True)
class Clause:
    """Its phrases are in lower case, without articles."""

    relation: Relation
    subject: str
    reference: str = ""
    count: int | None = None  # exactly this many of the objects that the subject names
    seconds: float = 0.0
    stage: int = 0  # every clause of an earlier stage must be met first
    passing: bool = False  # a later clause undoes it
    pushed: bool = False  # the subject may not be lifted
    carried: bool = False  # it must be lifted, and be set on or in nothing that is not asked for
    in_all: bool = False  # the count includes those that have since been taken away

    def __str__(self) -> str:
        count = "" if self.count is None else f"{self.count} of "
        state = " ".join(filter(None, [self.relation.value.replace("_", " "), self.reference]))
        return f"{count}{self.subject} {state}" + f" for {self.seconds:g} s" * bool(self.seconds)


def description(phrase: str) -> tuple[str, Relation, str] | None:
    """The parts of a phrase such as "one left of bowl"."""
    head, *rest = _PREPOSITION.split(phrase)
    return (head, _PREPOSITIONS[rest[0]], rest[1]) if len(rest) == 2 else None


def parse_goal(instruction: str) -> tuple[Clause, ...] | None:
    """The steps that an instruction asks for, or None if it is outside the grammar."""
    if len(instruction) > MAX_INSTRUCTION_CHARACTERS or re.search(r"\d[.,]\d", instruction):
        return None
    text = " ".join(word for word in words(instruction) if word not in ("please", "instead"))
    pieces = _JOIN.split(text)
    clauses: list[Clause] = []
    waiting: list[str] = []  # "put the corn and the battery in the box": subjects so far
    verb, stage = "", 0
    for joint, part in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        stage += "then" in (joint or "")
        lasting = _LASTING.fullmatch(part)
        part, seconds = (lasting[1], number(lasting[2])) if lasting else (part, 0)
        step = Clause(Relation.OTHER, "", seconds=seconds, stage=stage)
        if part.endswith(_IN_ALL):
            part, step = part.removesuffix(_IN_ALL), replace(step, in_all=True)
        if alone := _alone(part):
            if waiting:
                return None
            clauses = _with(clauses, replace(step, relation=alone[0], subject=alone[1]))
            verb = ""
            continue
        if put := _PUT.fullmatch(part):
            if waiting:
                return None
            verb, part = put.groups()
        *subject, last = _PREPOSITION.split(part)
        if not verb or len(subject) > 4:
            return None
        if not subject:
            waiting.append(last)
            continue
        step = replace(step, relation=_PREPOSITIONS[subject.pop()], reference=last)
        step = replace(step, pushed=verb == "push", carried=verb == "carry")
        for each in (*waiting, " ".join(subject)):
            name = each.removesuffix(" upright")
            clauses = _with(clauses, replace(step, subject=name))
            if name != each or verb == "stand":
                clauses.append(replace(clauses[-1], relation=Relation.UPRIGHT, reference=""))
        waiting = []
    return None if waiting else tuple(clauses)


def number(text: str) -> int:
    return _NUMBERS.get(text) or int(text)


def _alone(part: str) -> tuple[Relation, str] | None:
    """A step that has no reference."""
    for relation, form in _ALONE.items():
        if found := form.fullmatch(part):
            return relation, next(filter(None, found.groups()))
    return None


def _with(clauses: list[Clause], new: Clause) -> list[Clause]:
    if new.subject == "it" and clauses:
        new = replace(new, subject=clauses[-1].subject, count=clauses[-1].count)
    elif (counted := _COUNTED.fullmatch(new.subject)) and not description(new.subject):
        new = replace(new, subject=counted[2], count=number(counted[1]))
    if new.relation in (Relation.UPRIGHT, Relation.AT_REST):
        return [*clauses, new]
    # Moving an object again undoes what was asked of it before. A plain pick goes without saying.
    kept = [
        replace(each, passing=each.passing or each.subject == new.subject)
        for each in clauses
        if each.subject != new.subject or each.relation is not Relation.HELD or each.seconds
    ]
    return [*kept, new]
