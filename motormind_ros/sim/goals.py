"""Turns an instruction into a test of the world's true state."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from motormind_ros.core.plan import Relation
from motormind_ros.sim.scene import Scene, words
from motormind_ros.sim.truth import ObjectState, relations

MAX_INSTRUCTION_CHARACTERS = 2000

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
_VERBS = "put|place|move|stack"
_PUT = re.compile(f"(?:{_VERBS}) (.+)")
_PICK = re.compile(r"pick up (.+)|pick (.+) up")
_JOIN = re.compile(f" (?:and then|and|then) | (?=(?:{_VERBS}|pick) )")


@dataclass(frozen=True)
class Clause:
    """Its phrases are in lower case, without articles. `held` has no reference."""

    relation: Relation
    subject: str
    reference: str = ""


def parse_goal(instruction: str) -> tuple[Clause, ...] | None:
    """The end state that an instruction asks for, or None if it is outside the grammar."""
    if len(instruction) > MAX_INSTRUCTION_CHARACTERS:
        return None
    text = " ".join(word for word in words(instruction) if word != "please")
    clauses: list[Clause] = []
    waiting: list[str] = []  # "put the corn and the battery in the box": subjects so far
    putting = False
    for part in _JOIN.split(text):
        if pick := _PICK.fullmatch(part):
            if waiting or _PREPOSITION.search(part):
                return None
            clauses.append(Clause(Relation.HELD, pick[1] or pick[2]))
            putting = False
            continue
        if put := _PUT.fullmatch(part):
            if waiting:
                return None
            part, putting = put[1], True
        subject, *rest = _PREPOSITION.split(part)
        if not putting or len(rest) > 2:
            return None
        waiting.append(clauses[-1].subject if subject == "it" and clauses else subject)
        if rest:
            # Moving an object again undoes whatever was asked of it before.
            clauses = [clause for clause in clauses if clause.subject not in waiting]
            clauses += [Clause(_PREPOSITIONS[rest[0]], each, rest[1]) for each in waiting]
            waiting = []
    return None if waiting else tuple(clauses)


def goal_holds(scene: Scene, instruction: str, objects: Mapping[str, ObjectState]) -> bool | None:
    """None if the scene has no test for the instruction. An absent object makes it false."""
    listed = [goal for goal in scene.goals if words(instruction) in map(words, goal.instructions)]
    if listed:
        ways = [
            tuple(Clause(each.relation, each.subject, each.reference) for each in way)
            for way in listed[0].any_of
        ]
    elif clauses := parse_goal(instruction):
        ways = [clauses]
    else:
        return None

    facts = relations(objects)

    def met(clause: Clause) -> bool:
        subject = scene.resolve(clause.subject)
        if clause.relation is Relation.HELD:  # a grip on what still stands there is no pick
            return subject is not None and objects[subject].lifted
        return (clause.relation, subject, scene.resolve(clause.reference)) in facts

    return any(all(map(met, way)) for way in ways)
