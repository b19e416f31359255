"""The routes from evidence to a model's judgment: direct, or by way of a description."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from motormind_ros.core.asking import MOST_IMAGES, Asker, R, Request, Role
from motormind_ros.core.formatting import jaw_words, mm, quoted, tool_words
from motormind_ros.core.geometry import length
from motormind_ros.core.memory import Recollection
from motormind_ros.core.observations import Mount, Observation, View
from motormind_ros.core.plan import Relation
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.verifier import Route
from motormind_ros.core.values import Ids
from motormind_ros.roles.executor.image_directions import camera_directions
from motormind_ros.roles.memory_context import footage_parts, grounding_parts
from motormind_ros.roles.pictures import scaled
from motormind_ros.roles.requests import fixed, labelled, listed, prompt
from motormind_ros.roles.verifier.definitions import definitions, explanations
from motormind_ros.roles.verifier.replies import AttemptJudgment, Checklist, Description

LOG_LINES = 12
_JAWS = "Jaws now "  # how `result_words` begins the end of a line of the log
_START_PX = 448  # of an image that only has to show which object stood where
_STILL_M = 0.002


@dataclass(frozen=True, eq=False)
class Case:
    """One question with its evidence. There is no place in it for a note or a claim."""

    ids: Ids
    instruction: str
    heading: Sequence[str]  # the task, and what in it is to be judged
    question: str
    phrases: Sequence[str]  # of the objects that matter
    now: Observation
    earlier: Observation | None = None  # a moment ago, which shows what still moves
    start: Observation | None = None  # of the attempt or the task, whichever is judged
    log: Sequence[str] = ()
    about_motion: bool = False  # so the whole log matters, and not only what the jaws did
    facts: Sequence[str] = ()
    checklist: Sequence[str] = ()
    relations: Sequence[Relation] = ()  # of the requirements, if those are what is judged
    frames: Recollection = field(default_factory=Recollection)  # only its frames are read


class Consultant:
    """Puts a case to the verifier's model, directly or through a description."""

    def __init__(self, asker: Asker, rig: Rig, route: Route) -> None:
        self._asker = asker
        self._rig = rig
        self._route = route

    async def judge(self, case: Case, reply: type[R]) -> R:
        evidence: Sequence[str | View]
        if self._route == "direct":
            role, evidence = Role.VERIFIER, self._images(case)
        else:
            role, evidence = Role.JUDGE, [f"Description: {quoted(await self._describe(case))}"]
        heading = [*case.heading, *listed("Checklist", map(quoted, case.checklist))]
        parts = ("\n".join(heading), *evidence, "\n".join([*measured_lines(case), case.question]))
        asked = "completion_attempt" if reply is AttemptJudgment else "completion_task"
        prompts = map(prompt, (role.value, "completion", asked))
        said = "\n".join(each for each in parts if isinstance(each, str))
        system = "\n".join([*prompts, definitions(case.relations), *explanations(said)])
        return await self._ask(Request(role, case.ids, system, parts, reply))

    async def checklist(self, ids: Ids, heading: Sequence[str], start: Observation) -> list[str]:
        """From the task and the scene before the work on it."""
        views = fixed(start.views) or start.views
        parts = ("\n".join(heading), *labelled(views, "at the start"), "Write the checklist.")
        request = Request(Role.VERIFIER, ids, prompt("checklist"), parts, Checklist)
        return (await self._ask(request)).checks

    async def _describe(self, case: Case) -> str:
        """The describer is not told what would count as done, so that it cannot tell a story."""
        phrases = dict.fromkeys(filter(None, case.phrases))
        heading = [f"Task: {quoted(case.instruction)}", *listed("Objects", map(quoted, phrases))]
        parts = ("\n".join(heading), *self._images(case), "Describe the scene.")
        request = Request(Role.DESCRIBER, case.ids, prompt("describer"), parts, Description)
        return (await self._ask(request)).description

    def _images(self, case: Case) -> list[str | View]:
        earlier: list[View] = []
        if case.earlier:
            wrists = [view for view in case.earlier.views if view.mount is Mount.WRIST]
            earlier = [*fixed(case.earlier.views)[:1], *wrists[:1]]
        room = max(MOST_IMAGES - len(case.now.views), 0)
        earlier = earlier[:room]
        start = fixed(case.start.views)[: min(room - len(earlier), 1)] if case.start else []
        if case.relations and not (case.about_motion or case.earlier):  # geometry has every state
            start = [scaled(each, _START_PX) for each in start]
        return [
            *grounding_parts(case.frames),
            *labelled(start, "at the start"),
            *footage_parts(case.frames.footage),
            *labelled(earlier, "a moment ago"),
            *labelled(case.now.views, "now"),
            "\n".join(camera_directions(self._rig, case.now.views, case.now.arm.pose)),
        ]

    async def _ask(self, request: Request[R]) -> R:
        return await self._asker.ask(request, lambda reply: reply)


def _history(case: Case) -> list[str]:
    title, lines = "Measured motion", list(case.log)
    if not case.about_motion:
        states = (line.rpartition(_JAWS)[2] for line in lines if _JAWS in line)
        title, lines = "The jaws so far", [state for state, _ in itertools.groupby(states)]
    cut = len(lines) - LOG_LINES
    shown = listed(title + f", after {cut} earlier entries" * (cut > 0), lines[-LOG_LINES:])
    if cut <= 0:
        return shown
    ends = (line.rpartition("holding ")[2] for line in case.log if "holding " in line)
    holds = [held for held, _ in itertools.groupby(["nothing.", *ends])][1:]
    counts = f"{holds.count('something.')} grasps and {holds.count('nothing.')} releases"
    return [*shown, f"In all: {len(case.log)} batches, with {counts}"]


def measured_lines(case: Case) -> list[str]:
    """What the arm did, and its state now."""
    arm, lines = case.now.arm, [*_history(case), *listed("Measured facts", case.facts)]
    if case.earlier:
        then = case.earlier.arm
        shift = length(arm.pose.position - then.pose.position)
        where = "where it is now" if shift < _STILL_M else f"{mm(shift)} from where it is now"
        lines.append(
            f"A moment ago: {arm.stamp_s - then.stamp_s:.1f} s before now. The gripper was "
            f"{where}, with the jaws {jaw_words(then)}"
        )
    return [*lines, f"Gripper: {tool_words(arm)}", f"Jaws: {jaw_words(arm)}"]
