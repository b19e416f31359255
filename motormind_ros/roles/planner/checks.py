"""The requirements and steps in a planner's reply, and the checks that they must pass."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, get_args

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.formatting import quoted
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.core.values import Truth
from motormind_ros.roles.planner.places import numbered
from motormind_ros.skills.base import Skill
from motormind_ros.skills.registry import skill_named, skill_of

PlaceName = Literal[
    "in", "on", "centred_on", "out_of", "near", "left_of", "right_of", "in_front_of", "behind"
]
StateName = Literal["held", "released", "upright", "at_rest"]
RelationName = Literal[PlaceName, "at", StateName, "other"]
MAX_SECONDS = 120
MAX_GAP_MM = 1000  # more than an arm on a table can put between two objects
_STATES = tuple(map(Relation, get_args(StateName)))  # of one object, so with no reference
_PLACELESS = (*_STATES, Relation.OTHER)
_BEYOND_GEOMETRY = (Relation.OTHER, Relation.UPRIGHT)  # which only an opening or a neck shows
_OF_ANY_SKILL = (Relation.OTHER, Relation.BY_SKILL, Relation.RELEASED, Relation.AT_REST)

Gap = Annotated[float, Field(ge=0, le=MAX_GAP_MM)]


class EndState(Reply):
    """A requirement, as the model writes it."""

    text: str
    relation: RelationName
    subject: str
    reference: str
    place: SkipJsonSchema[int | None] = None
    min_gap_mm: Gap | None = None
    max_gap_mm: Gap | None = None
    count: Annotated[int, Field(ge=0, le=100)] | None = None
    seconds: Annotated[float, Field(ge=0, le=MAX_SECONDS)] = 0


class Step(Reply):
    """A subgoal, as the model writes it."""

    skill: str  # `reply_types` narrows it to the skills on offer
    text: str
    criterion: str
    target: str
    receiver: str
    relation: RelationName
    places: SkipJsonSchema[list[int]] = []  # noqa: RUF012
    fields: SkipJsonSchema[Reply | None] = None
    requirement: int


def to_requirement(end: EndState, possible: bool, places: Sequence[Place] = ()) -> Requirement:
    """Raises `Rejected`. In a task that is not `possible`, an end state may be incomplete."""
    relation, subject, reference = (
        Relation(end.relation),
        end.subject.strip(),
        end.reference.strip(),
    )
    if relation is Relation.AT and possible:
        if not subject or end.place is None:
            raise Rejected(f"the requirement {quoted(end.text)} needs a subject and a place")
        place = numbered(places, end.place)
        return Requirement(end.text, relation, subject, "", end.count, end.seconds, place=place)
    if end.place is not None and possible:
        raise Rejected(f"the requirement {quoted(end.text)} has a place, which goes only with at")
    complete = subject and (reference or relation in _STATES)
    if relation is not Relation.OTHER and not complete and possible:
        raise Rejected(f"the requirement {quoted(end.text)} needs a subject and a reference")
    gaps = _gaps_m(end) if possible else (None, None)
    return Requirement(end.text, relation, subject, reference, end.count, end.seconds, *gaps)


def check_gaps(requirements: Sequence[Requirement]) -> None:
    """Raises `Rejected` if two requirements ask for gaps that exclude each other."""
    for one, other in itertools.permutations(requirements, 2):
        pairs = [{each.subject.lower(), each.reference.lower()} for each in (one, other)]
        named = pairs[0] == pairs[1] and one.count is None and other.count is None
        if named and other.max_gap_m is not None and (one.min_gap_m or 0) > other.max_gap_m:
            raise Rejected(f"no gap meets both {quoted(one.text)} and {quoted(other.text)}")


def _gaps_m(end: EndState) -> tuple[float | None, float | None]:
    least, most, what = end.min_gap_mm, end.max_gap_mm, f"the requirement {quoted(end.text)}"
    if not Relation(end.relation).is_lateral:
        if least or most:
            raise Rejected(
                f"{what} has a gap, which goes only with near, left_of, right_of, in_front_of or "
                "behind: write null, and give the distance a requirement of its own"
            )
        return None, None
    if least and most is not None and least > most:
        raise Rejected(f"{what} has a min_gap_mm above its max_gap_mm: write null for no limit")
    if any(0 < each < 1 for each in (least, most) if each):
        raise Rejected(f"{what} has a gap of less than 1 mm: give millimetres, or 0 for touching")
    return least / 1000 if least else None, None if most is None else most / 1000


def to_subgoal(
    step: Step, number: int, places: Sequence[Place] = (), requirements: Sequence[Requirement] = ()
) -> Subgoal:
    """Raises `Rejected` if the step lacks an object, a place or a field that its skill needs."""
    relation, target, receiver = Relation(step.relation), step.target.strip(), step.receiver.strip()
    skill, what = skill_named(step.skill), f"the subgoal {quoted(step.text)}"
    if skill.needs_target and not target:
        raise Rejected(f"{what} needs a target")
    given = tuple(numbered(places, each) for each in step.places)
    least, most = skill.least_places, skill.most_places
    nowhere = skill.achieves and relation in _PLACELESS
    if relation is Relation.AT and relation in skill.achieves:
        served = requirements[step.requirement : step.requirement + 1]
        given = given or tuple(each.place for each in served if each.place)
        receiver, least, most = "", least + 1, most + 1
    elif not skill.takes_receiver:
        receiver, relation = "", Relation.OTHER
        given = given if most else ()  # a pick may repeat its place's
    elif relation is Relation.AT:
        relation = Relation.OTHER
    elif receiver and (nowhere or receiver.lower() == target.lower()):
        raise Rejected(
            f"{what} needs a receiver other than its target, and a "
            "relation that says where the target goes"
        )
    if not least <= len(given) <= most:
        wanted = f"{least} to {most}" if most > least else most or "the relation at for any"
        raise Rejected(f"{what} has {len(given)} places, and takes {wanted}")
    subgoal = Subgoal(
        f"{step.skill}-{number}",
        step.skill,
        step.text,
        step.criterion,
        target,
        receiver,
        relation,
        step.requirement,
        places=given,
        fields=_own_fields(step, skill),
    )
    skill(subgoal).check_step()
    return subgoal


def _own_fields(step: Step, skill: type[Skill]) -> str:
    if skill.Fields is None:
        return ""
    if step.fields is None or getattr(step.fields, "of", "") != step.skill:
        raise Rejected(f'the subgoal {quoted(step.text)} needs fields, with "of": "{step.skill}"')
    return step.fields.model_dump_json(exclude={"of"})


def check_purposes(
    subgoals: Sequence[Subgoal],
    requirements: Sequence[Requirement],
    met: Sequence[bool],
    skills: Sequence[type[Skill]],
) -> None:
    """Raises `Rejected` unless each subgoal serves an unmet requirement, and can reach it."""
    for subgoal in subgoals:
        if not 0 <= subgoal.requirement < len(requirements):
            raise Rejected(f"requirement numbers go from 0 to {len(requirements) - 1}")
        if subgoal.requirement < len(met) and met[subgoal.requirement]:
            raise Rejected(f"requirement {subgoal.requirement} is met: give no subgoal for it")
    for index, requirement in enumerate(requirements):
        used = {each.skill for each in subgoals if each.requirement == index}
        needed = {each.name for each in skills if requirement.relation in each.achieves}
        free = requirement.relation in _OF_ANY_SKILL
        moves = [e for e in subgoals if e.requirement == index and e.relation is Relation.AT]
        if requirement.place and used & needed and not moves:
            raise Rejected(f"requirement {index} has a place, so a subgoal needs the relation at")
        if requirement.place and moves and moves[-1].places[0] != requirement.place and not met:
            raise Rejected(f"requirement {index} and its last subgoal must name the same place")
        if used and not free and not used & needed:
            names = " or ".join(sorted(needed))
            raise Rejected(
                f"the subgoals for requirement {index} cannot reach it without a {names}"
            )


def check_hands(subgoals: Sequence[Subgoal], hold: Truth) -> None:
    """Raises `Rejected` if the jaws, which start as `hold` says, would not suit some step."""
    for subgoal in subgoals:
        skill = skill_of(subgoal)
        if (skill.hold_before, hold) == (Truth.TRUE, Truth.FALSE):
            raise Rejected(f"the jaws would be empty at {quoted(subgoal.text)}: pick first")
        if (skill.hold_before, hold) == (Truth.FALSE, Truth.TRUE):
            raise Rejected(f"the jaws would be full at {quoted(subgoal.text)}: place that first")
        hold = skill.hold_after or hold


def paired(subgoals: list[Subgoal]) -> list[Subgoal]:
    """Tell each pick where its object will go, so that an absent receiver is noticed first."""
    for index, (first, second) in enumerate(itertools.pairwise(tuple(subgoals))):
        if _is_pair(first, second):
            subgoals[index] = replace(
                first,
                receiver=second.receiver,
                relation=second.relation,
                places=first.places or second.places,
            )
            subgoals[index + 1] = replace(second, target=first.target)
    return subgoals


def with_details(subgoals: Sequence[Subgoal], requirements: Sequence[Requirement]) -> list[Subgoal]:
    """Give the gaps and the centring of each requirement to the steps that bring it about.

    Those are its own last step, whose phrases a revision may have changed, or all of its steps if
    it counts objects, and any step that names the same two objects. A pick shares the details of
    its place, which decide how the object is best held.
    """
    last = {each.requirement: each for each in subgoals if not skill_of(each).open_ended}
    detailed = list(subgoals)
    for index, step in enumerate(subgoals):
        if not (step.receiver and skill_of(step).takes_receiver):
            continue
        own, objects = requirements[step.requirement], (step.target.lower(), step.receiver.lower())
        served = [e for e in requirements if (e.subject.lower(), e.reference.lower()) == objects]
        served += [own] * (last.get(step.requirement) is step or own.count is not None)
        relation, least, most = step.relation, None, None
        if relation.is_lateral:
            least = max((e.min_gap_m for e in served if e.min_gap_m is not None), default=None)
            most = min((e.max_gap_m for e in served if e.max_gap_m is not None), default=None)
        elif relation is Relation.ON and any(e.relation is Relation.CENTRED_ON for e in served):
            relation = Relation.CENTRED_ON
        picked = index > 0 and _is_pair(subgoals[index - 1], step)
        for at in range(index - picked, index + 1):
            detailed[at] = replace(subgoals[at], relation=relation, min_gap_m=least, max_gap_m=most)
    return detailed


def with_own_measures(
    requirements: Sequence[Requirement], subgoals: Sequence[Subgoal]
) -> tuple[Requirement, ...]:
    """Have each requirement that geometry cannot judge measured by the skill that brings it about.

    That is the skill of its last step that measures itself, or else of the last on its subject.
    """
    ends = [end for each in subgoals if (end := skill_of(each).end_state()) and end.subgoal]

    def measured(index: int, requirement: Requirement) -> Requirement:
        own = [each for each in ends if each.subgoal and each.subgoal.requirement == index]
        alike = [each for each in ends if each.subject.lower() == requirement.subject.lower() != ""]
        if requirement.relation not in _BEYOND_GEOMETRY or requirement.count is not None:
            return requirement
        for end in reversed(own or alike * (requirement.relation is Relation.OTHER)):
            return replace(end, text=requirement.text, seconds=requirement.seconds)
        return requirement

    return tuple(measured(*each) for each in enumerate(requirements))


def _is_pair(first: Subgoal, second: Subgoal) -> bool:
    """Whether the second sets down what the first takes up."""
    return skill_of(first).grasps and skill_of(second).releases
