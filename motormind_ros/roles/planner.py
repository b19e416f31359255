"""The planner: from an instruction to required end states, and the subgoals that reach them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from motormind_ros.core.asking import Asker, Rejected, Reply, Request, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import Plan, Relation, Requirement, Skill, Subgoal
from motormind_ros.core.recall import SILENCE, Brief, Memory
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Observer
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids, Narrator, Truth
from motormind_ros.core.words import jaw_words, quoted
from motormind_ros.roles.bearings import camera_directions
from motormind_ros.roles.looking import Look, Viewing, words_for
from motormind_ros.roles.prompts import (
    brief_lines,
    fixed,
    labelled,
    listed,
    prompt,
    requirement_line,
)
from motormind_ros.roles.remembering import (
    check_words,
    decision,
    filmed_lines,
    footage_parts,
    recalled_lines,
)

PlaceName = Literal["in", "on", "near", "left_of", "right_of", "in_front_of", "behind"]
StateName = Literal["held", "released", "upright", "at_rest"]
MAX_SECONDS = 120
_STATES = tuple(map(Relation, get_args(StateName)))  # of one object, so with no reference
_PLACELESS = (*_STATES, Relation.OTHER)
_MECHANISMS = (
    "This arm also works drawers and knobs: give one move whose target is the handle or the knob "
    "itself. It grips that, pulls, pushes or turns it, and lets go. The jaws must be empty."
)


class EndState(Reply):
    text: str
    relation: Literal[PlaceName, StateName, "other"]
    subject: str
    reference: str
    count: Annotated[int, Field(ge=0, le=100)] | None = None
    seconds: Annotated[float, Field(ge=0, le=MAX_SECONDS)] = 0


class Step(Reply):
    skill: Literal["pick", "place", "push", "move"]
    text: str
    criterion: str
    target: str
    receiver: str
    relation: Literal[PlaceName, StateName, "other"]
    requirement: int


class FirstPlan(Reply):
    rationale: str
    note: str = ""
    look: Look | None = None
    requirements: list[EndState]
    subgoals: list[Step]
    more: bool = False
    impossible: str | None


class Revision(Reply):
    rationale: str
    note: str = ""
    look: Look | None = None
    subgoals: list[Step]
    impossible: str | None


@dataclass(frozen=True)
class SoFar:
    """How far a mission has come. It has no plan at its start, or after the operator has spoken."""

    plan: Plan | None = None
    met: Sequence[bool] = ()
    history: Sequence[str] = ()
    brief: Brief = field(default_factory=Brief)


class Planner:
    def __init__(
        self,
        asker: Asker,
        observer: Observer,
        memory: Memory,
        rig: Rig,
        settings: Settings,
        tell: Narrator,
    ) -> None:
        self._asker, self._observer, self._memory = asker, observer, memory
        self._rig = rig
        self._max_subgoals = settings.mission.max_subgoals
        self._settings = settings.memory
        self._tell = tell
        self._numbers = itertools.count(1)
        self._planned_for: str | None = None  # the latest mission
        self._staged: tuple[str, str] | None = None  # the latest mission and task with stages

    async def plan(self, ids: Ids, instruction: str, so_far: SoFar) -> Plan:
        """Asks again after each look that the model takes."""
        demonstration = so_far.brief.demonstration
        viewing = Viewing(ids, self._memory, demonstration, self._settings)
        if demonstration and ids.mission != self._planned_for:
            await viewing.skim()
        elif demonstration:
            viewing.parts.append("Demonstration: shown for an earlier plan of this mission.")
        observation = await self._observer.observe(ids)
        recalled = await self._memory.recall(ids)
        if recalled is SILENCE and self._staged == (ids.mission, instruction):
            message = "the memory does not answer, and the next stage rests on what has been done"
            raise MotorMindError("unavailable", message)
        viewing.parts += footage_parts(recalled.footage)
        began_s = observation.arm.stamp_s - recalled.time_s
        while True:
            arm, views = observation.arm, fixed(observation.views)
            lines = [
                f"Task: {quoted(instruction)}",
                *brief_lines(so_far.brief),
                f"Jaws: {jaw_words(arm)}",
                *[_MECHANISMS] * self._rig.works_mechanisms,
                *camera_directions(self._rig, views, arm.pose),
                *recalled_lines(recalled, self._settings),
                *_so_far_lines(so_far),
                f"Time now: {arm.stamp_s - began_s:.1f} s",
                *filmed_lines(self._rig, self._settings),
                *viewing.lines(),
                _question(so_far),
            ]
            parts = (*viewing.parts, *labelled(views, "now"), "\n".join(lines))
            schema: Any = Revision if so_far.plan else FirstPlan
            note, answer = await self._asker.ask(
                Request(Role.PLANNER, ids, prompt("planner"), parts, schema),
                partial(self._read, so_far, viewing, arm.hold, arm.stamp_s - began_s),
            )
            self._memory.decided(decision(ids, Role.PLANNER, note, arm.stamp_s, recalled))
            if isinstance(answer, Plan):
                self._planned_for = ids.mission
                self._staged = (ids.mission, instruction) if answer.more else self._staged
                return answer
            self._tell(ids, "look", words_for(answer))
            await viewing.take(answer, note)
            observation = await self._observer.observe(ids)

    def _read(
        self,
        so_far: SoFar,
        viewing: Viewing,
        hold: Truth,
        now_s: float,
        reply: FirstPlan | Revision,
    ) -> tuple[str, Plan | Look]:
        check_words("note", reply.note, self._settings.max_words)
        if reply.look:
            if reply.subgoals:
                raise Rejected("there is a look and there are subgoals: give one or the other")
            viewing.check(reply.look, now_s)
            return reply.note, reply.look
        if isinstance(reply, FirstPlan):
            return reply.note, self._to_plan(reply, _requirements(reply), (), hold)
        assert so_far.plan is not None
        return reply.note, self._to_plan(reply, so_far.plan.requirements, so_far.met, hold)

    def _to_plan(
        self,
        reply: FirstPlan | Revision,
        requirements: tuple[Requirement, ...],
        met: Sequence[bool],
        hold: Truth,
    ) -> Plan:
        if reply.impossible and reply.impossible.strip():
            return Plan(requirements, (), reply.rationale, reply.impossible)
        if not requirements:
            raise Rejected("give at least one requirement, or say why the task is impossible")
        if max(len(reply.subgoals), len(requirements)) > self._max_subgoals:
            raise Rejected(f"give at most {self._max_subgoals} subgoals and requirements")
        more = isinstance(reply, FirstPlan) and reply.more
        if more and not reply.subgoals:
            raise Rejected("a stage needs a subgoal: to wait for something, ask for a live look")
        subgoals = [self._to_subgoal(step) for step in reply.subgoals]
        _check_purposes(subgoals, requirements, met)
        _check_hands(subgoals, hold)
        return Plan(requirements, _paired(subgoals), reply.rationale, more=more)

    def _to_subgoal(self, step: Step) -> Subgoal:
        skill, relation = Skill(step.skill), Relation(step.relation)
        target, receiver = step.target.strip(), step.receiver.strip()
        if skill is not Skill.MOVE and not target:
            raise Rejected(f"the subgoal {quoted(step.text)} needs a target")
        if skill not in (Skill.PLACE, Skill.PUSH):
            receiver, relation = "", Relation.OTHER
        elif receiver and (relation in _PLACELESS or receiver.lower() == target.lower()):
            raise Rejected(
                f"the subgoal {quoted(step.text)} needs a receiver other than its target, and a "
                "relation that says where the target goes"
            )
        name = f"{skill.value}-{next(self._numbers)}"
        return Subgoal(
            name, skill, step.text, step.criterion, target, receiver, relation, step.requirement
        )


def _so_far_lines(so_far: SoFar) -> list[str]:
    plan = so_far.plan or Plan((), ())
    lines = [
        f"{requirement_line(index, requirement)}: {'met' if met else 'not met'}"
        for index, (requirement, met) in enumerate(zip(plan.requirements, so_far.met, strict=False))
    ]
    lines += listed("So far, oldest first", so_far.history)
    lines += listed("Left of the last plan", (quoted(each.text) for each in plan.subgoals))
    return lines


def _question(so_far: SoFar) -> str:
    if so_far.plan:
        return "Revise the plan." + " It is one stage, and more follows." * so_far.plan.more
    if so_far.history:
        return "Write a new plan, with its requirements, for what remains of this task."
    return "Write the first plan for this task."


def _requirements(reply: FirstPlan) -> tuple[Requirement, ...]:
    requirements = tuple(
        Requirement(
            each.text,
            Relation(each.relation),
            each.subject.strip(),
            each.reference.strip(),
            each.count,
            each.seconds,
        )
        for each in reply.requirements
    )
    for each in requirements:
        complete = each.subject and (each.reference or each.relation in _STATES)
        if each.relation is not Relation.OTHER and not complete and not reply.impossible:
            raise Rejected(f"the requirement {quoted(each.text)} needs a subject and a reference")
    return requirements


def _check_purposes(
    subgoals: Sequence[Subgoal], requirements: Sequence[Requirement], met: Sequence[bool]
) -> None:
    for subgoal in subgoals:
        if not 0 <= subgoal.requirement < len(requirements):
            raise Rejected(f"requirement numbers go from 0 to {len(requirements) - 1}")
        if subgoal.requirement < len(met) and met[subgoal.requirement]:
            raise Rejected(f"requirement {subgoal.requirement} is met: give no subgoal for it")
    for index, requirement in enumerate(requirements):
        skills = {each.skill for each in subgoals if each.requirement == index}
        needed = (
            {Skill.PICK} if requirement.relation is Relation.HELD else {Skill.PLACE, Skill.PUSH}
        )
        free = requirement.relation in (Relation.OTHER, Relation.RELEASED, Relation.AT_REST)
        if skills and not free and not skills & needed:
            names = " or ".join(sorted(skill.value for skill in needed))
            raise Rejected(
                f"the subgoals for requirement {index} cannot reach it without a {names}"
            )


def _check_hands(subgoals: Sequence[Subgoal], hold: Truth) -> None:
    for subgoal in subgoals:
        if subgoal.skill is Skill.MOVE:
            continue
        if subgoal.skill is Skill.PLACE and hold is Truth.FALSE:
            raise Rejected(f"the jaws would be empty at {quoted(subgoal.text)}: pick first")
        if subgoal.skill is not Skill.PLACE and hold is Truth.TRUE:
            raise Rejected(f"the jaws would be full at {quoted(subgoal.text)}: place that first")
        hold = Truth.TRUE if subgoal.skill is Skill.PICK else Truth.FALSE


def _paired(subgoals: list[Subgoal]) -> tuple[Subgoal, ...]:
    """Tell each pick where its object will go, so that an absent receiver is noticed first."""
    for index, (first, second) in enumerate(itertools.pairwise(tuple(subgoals))):
        if (first.skill, second.skill) == (Skill.PICK, Skill.PLACE):
            subgoals[index] = replace(first, receiver=second.receiver, relation=second.relation)
            subgoals[index + 1] = replace(second, target=first.target)
    return tuple(subgoals)
