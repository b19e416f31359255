"""The planner: from an instruction to required end states, and the subgoals that reach them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

from motormind_ros.core.asking import Asker, Rejected, Request, Role
from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.formatting import jaw_words, mm, quoted, tool_words
from motormind_ros.core.memory import SILENCE, Brief, Memory
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Observer
from motormind_ros.core.places import PlaceFinder
from motormind_ros.core.plan import Plan
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import EventKind, Ids, Narrator, Truth
from motormind_ros.roles.executor.image_directions import camera_directions
from motormind_ros.roles.memory_context import (
    check_words,
    decision,
    filmed_lines,
    footage_parts,
    recalled_lines,
)
from motormind_ros.roles.pictures import with_small_context
from motormind_ros.roles.planner.dialogue import earlier_lines, earlier_poses
from motormind_ros.roles.planner.looks import Look, Viewing, words_for
from motormind_ros.roles.planner.places import (
    measured_at_once,
    place_lines,
    span_words,
    with_measured,
)
from motormind_ros.roles.planner.reading import Draft, ReplyReader
from motormind_ros.roles.planner.replies import (
    CIRCUMSTANCES,
    FirstPlan,
    Revision,
    reply_types,
    system_prompt,
)
from motormind_ros.roles.planner.topics import LOOK, PLACES, Offer
from motormind_ros.roles.requests import (
    brief_lines,
    labelled,
    listed,
    requirement_line,
)
from motormind_ros.skills.registry import planned_skills

_POINTING_TRIES = 3  # the model is told what was wrong twice, and then the task is impossible
_NO_JAWS = "none; this robot has a fixed tool, whose tip counts as its closed fingertips"


@dataclass(frozen=True)
class SoFar:
    """How far a mission has come. It has no plan at its start, or after the operator has spoken."""

    plan: Plan | None = None
    met: Sequence[bool] = ()
    history: Sequence[str] = ()
    brief: Brief = field(default_factory=Brief)
    earlier: Sequence[EarlierMission] = ()


@dataclass(frozen=True)
class _Enquiry:
    """A reply that asks for more to be explained, for frames, or for both."""

    offer: Offer
    look: Look | None


class Senses(Observer, PlaceFinder, Protocol):
    """Perception, as the planner sees it."""


class Planner:
    """Asks the model for a plan, and has it correct one that fails a check."""

    def __init__(
        self,
        asker: Asker,
        senses: Senses,
        memory: Memory,
        rig: Rig,
        settings: Settings,
        tell: Narrator,
    ) -> None:
        self._asker, self._senses, self._memory = asker, senses, memory
        self._rig, self._routine = rig, Offer(planned_skills(rig))
        self._max_subgoals = settings.mission.max_subgoals
        self._settings = settings.memory
        self._context_px = settings.perception.context_size_px
        self._tell = tell
        self._numbers = itertools.count(1)
        self._planned_for: str | None = None  # the latest mission
        self._offer = self._routine  # with what that mission has needed
        self._staged: tuple[str, str] | None = None  # the latest mission and task with stages

    async def plan(self, ids: Ids, instruction: str, so_far: SoFar) -> Plan:
        """Asks again after each look, each choice from the index, and each unusable place."""
        demonstration = so_far.brief.demonstration
        viewing = Viewing(ids, self._memory, demonstration, self._settings)
        if demonstration and ids.mission != self._planned_for:
            await viewing.skim()
        elif demonstration:
            viewing.parts.append("Demonstration: shown for an earlier plan of this mission.")
        offer = self._offer if ids.mission == self._planned_for else self._routine
        offer = offer.including([LOOK.name] if demonstration or self._settings.films else [])
        offer = replace(offer, follows_up=bool(so_far.earlier))
        observation = await self._senses.observe(ids)
        recalled = await self._memory.recall(ids)
        if recalled is SILENCE and self._staged == (ids.mission, instruction):
            message = "the memory does not answer, and the next stage rests on what has been done"
            raise MotorMindError(Code.UNAVAILABLE, message)
        viewing.parts += footage_parts(recalled.footage)
        began_s = observation.arm.stamp_s - recalled.time_s
        refused: list[str] = []  # a line for each reply whose places could not be used
        noted: list[str] = []  # by the replies that only named what they need
        while True:
            arm, views = observation.arm, observation.views
            boxes = self._asker.boxes(Role.PLANNER) if PLACES in offer.topics else None
            if offer.chosen <= {LOOK.name} and not (boxes or so_far.plan):
                # For a routine plan, the other cameras only add what the watched one cannot see.
                watched = [self._settings.filmed(self._rig)]
                views = tuple(with_small_context(views, watched, self._context_px))
            lines = [
                f"Task: {quoted(instruction)}",
                *brief_lines(so_far.brief),
                *earlier_lines(so_far.earlier),
                *_robot_lines(self._rig, arm),
                *camera_directions(self._rig, views, arm.pose),
                *(place_lines(views, boxes, self._rig) if boxes else ()),
                *recalled_lines(recalled, self._settings, so_far.history),
                *_so_far_lines(so_far),
                f"Time now: {arm.stamp_s - began_s:.1f} s",
                *filmed_lines(self._rig, self._settings),
                *listed("You have just noted", noted),
                *viewing.lines(),
                *listed("Places of your earlier replies that could not be used", refused),
                _question(so_far),
            ]
            parts = (*viewing.parts, *labelled(views, "now"), "\n".join(lines))
            schema: Any = reply_types(offer)[bool(so_far.plan)]
            system = system_prompt(offer, _circumstances(so_far, arm))
            reader = ReplyReader(
                offer,
                so_far.plan,
                so_far.met,
                observation,
                boxes,
                self._max_subgoals,
                self._numbers,
                earlier_poses(so_far.earlier),
            )
            note, answer = await self._asker.ask(
                Request(Role.PLANNER, ids, system, parts, schema),
                partial(self._read, reader, viewing, arm.stamp_s - began_s),
            )
            self._memory.decided(decision(ids, Role.PLANNER, note, arm.stamp_s, recalled))
            if isinstance(answer, _Enquiry):
                if answer.offer != offer:
                    self._tell(ids, EventKind.INFO, "is asked again, with what it needs explained")
                offer = answer.offer
                if answer.look:
                    self._tell(ids, EventKind.LOOK, words_for(answer.look))
                    await viewing.take(answer.look, note)
                    observation = await self._senses.observe(ids)
                elif note:
                    noted.append(quoted(note))
            else:
                plan, problem = await self._measured(ids, observation.id, answer)
                if not problem:
                    self._planned_for, self._offer = ids.mission, offer
                    self._staged = (ids.mission, instruction) if plan.more else self._staged
                    return plan
                refused.append(problem)
                if len(refused) == _POINTING_TRIES:
                    return Plan(plan.requirements, (), plan.rationale, problem)

    def _read(
        self, reader: ReplyReader, viewing: Viewing, now_s: float, reply: FirstPlan | Revision
    ) -> tuple[str, Draft | _Enquiry]:
        check_words("note", reply.note, self._settings.max_words)
        wider = reader.wider_offer(reply)
        if reply.look:
            if reply.subgoals:
                raise Rejected("there is a look and there are subgoals: give one or the other")
            viewing.check(reply.look, now_s)
        if wider or reply.look:
            return reply.note, _Enquiry(wider or reader.offer, reply.look)
        return reply.note, reader.draft(reply)

    async def _measured(self, ids: Ids, observation_id: str, draft: Draft) -> tuple[Plan, str]:
        """The plan with its places measured, and what is wrong with any of them."""
        if not (asked := measured_at_once(draft.places, draft.plan)):
            return draft.plan, ""
        found, problems = await self._senses.point(ids, observation_id, asked)
        pairs = zip(asked, problems, strict=True)
        words = [f"the place {quoted(each.text)}: {problem}" for each, problem in pairs if problem]
        return with_measured(draft.plan, dict(zip(asked, found, strict=True))), "; ".join(words)


def _robot_lines(rig: Rig, arm: ArmState) -> list[str]:
    reach = f"{mm(rig.arm.inner_reach_m)} to {mm(rig.arm.reach_m)} from the base"
    jaws = jaw_words(arm) if rig.gripper.max_opening_m else _NO_JAWS
    return [
        f"Gripper: {tool_words(arm)}",
        f"Jaws: {jaws}",
        *["What they hold is at the gripper now, which may hide it."] * (arm.hold is Truth.TRUE),
        f"Reach: {reach}, within {span_words(rig.workspace.min_m, rig.workspace.max_m)}",
    ]


def _circumstances(so_far: SoFar, arm: ArmState) -> list[str]:
    """Those of `CIRCUMSTANCES` that hold."""
    holds = {
        "holding": arm.hold is not Truth.FALSE,
        "brief": bool(brief_lines(so_far.brief)),
        "again": bool(so_far.plan or so_far.history),
        "revision": bool(so_far.plan),
    }
    return [each for each in CIRCUMSTANCES if holds[each]]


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
