"""Which part of the system a mission's record points at. It reads statuses and distances only."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from motormind_ros.core import anchor_names
from motormind_ros.core.asking import ModelCall
from motormind_ros.core.errors import Code
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import (
    BatchResult,
    BatchStatus,
    Heartbeat,
    Kind,
    Stop,
    StopCause,
)
from motormind_ros.core.observations import Change, ChangeKind, Survey
from motormind_ros.core.plan import Basis, MissionState, Outcome, Plan, Verdict
from motormind_ros.core.values import Ids, Truth
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.fault_source import (
    STOPPED_BY,
    TOPIC_SKEW_S,
    Part,
    fault_source,
    latch_times,
)
from motormind_ros.episodes.incidents.explanation import explain
from motormind_ros.episodes.incidents.incident import incidents
from motormind_ros.episodes.motions import Motion, motions
from motormind_ros.mission.usage import BACKGROUND

ON_ANCHOR_M = 0.015  # jaws that miss this near their anchor went where they were sent
MAX_SHORTFALL_M = 0.005  # a move that ends farther from its goal is the controller's fault
MAX_DISAGREEMENT_M = 0.03


class Weight(IntEnum):
    """How much a finding bears on the mission's outcome."""

    REMARK = 0  # the mission got past it
    FAULT = 1
    DECISIVE = 2


@dataclass(frozen=True)
class Clue:
    """One thing that went wrong, at a recorded time, and the part that it points at."""

    part: Part
    weight: Weight
    time_s: float
    text: str
    ids: Ids = field(default_factory=Ids)
    link: str = ""  # the id of the report's element that shows it


def clues(episode: Episode, truth: bool | None = None) -> list[Clue]:
    """The weightiest first, and among equals the earliest, since causes come before effects.

    `truth` is the simulator's goal test, if a benchmark kept it.
    """
    found = [
        *_from_incidents(episode),
        *_from_ending(episode, truth),
        *_from_calls(episode),
        *_from_surveys(episode),
        *_from_motions(episode),
        *_from_stops(episode),
        *_from_heartbeats(episode),
        *_from_judgments(episode),
    ]
    if truth is not False or episode.outcome != Outcome.SUCCEEDED.value:
        found = [
            replace(clue, weight=Weight.REMARK) if _overcome(clue, episode) else clue
            for clue in found
        ]
    first: dict[tuple[Part, str], Clue] = {}
    for clue in sorted(found, key=lambda clue: (-clue.weight, clue.time_s)):
        first.setdefault((clue.part, clue.text), clue)
    return list(first.values())


def culprit(found: list[Clue]) -> Clue | None:
    """The first of what `clues` found, unless the mission got past everything."""
    return found[0] if found and found[0].weight > Weight.REMARK else None


def _overcome(clue: Clue, episode: Episode) -> bool:
    """Whether the mission succeeded, or the clue's subgoal did later, perhaps after a replan."""
    if episode.outcome == Outcome.SUCCEEDED.value:
        return True
    goals = {
        state.ids.attempt: (state.subgoal.skill, state.subgoal.target)
        for state in episode.values(MissionState)
        if state.subgoal and state.ids.attempt
    }
    return clue.weight is Weight.FAULT and any(
        each.value.done
        and each.time_s >= clue.time_s
        and clue.ids.attempt in goals
        and goals.get(each.value.ids.attempt) == goals[clue.ids.attempt]
        for each in episode.of(Verdict)
    )


def _from_ending(episode: Episode, truth: bool | None) -> Iterator[Clue]:
    result, end_s = episode.result, episode.end_s
    if result is None:
        yield Clue(Part.SYSTEM, Weight.DECISIVE, end_s, "The recording ends before the mission.")
    elif result.outcome is Outcome.SUCCEEDED:
        if truth is False:
            text = (
                "The task was judged done, and the simulator's goal test says that it is not."
                " Check first that the boxes are on the right objects."
            )
            yield Clue(Part.VERDICT, Weight.DECISIVE, end_s, text, link="grounding")
    elif result.outcome is Outcome.CANCELLED:
        # A dry run ends so by design, at its first batch that passes.
        if not any(each.status is BatchStatus.DRY_RUN for each in episode.values(BatchResult)):
            yield Clue(Part.OPERATOR, Weight.DECISIVE, end_s, f"Cancelled: {result.reason}")
    elif result.outcome is Outcome.FAULTED:
        part = fault_source(episode, end_s)
        yield Clue(part, Weight.DECISIVE, end_s, f"A fault ended the mission: {result.reason}")
    elif truth:
        text = "The simulator's goal test holds, but the task was never judged done."
        yield Clue(Part.VERDICT, Weight.DECISIVE, end_s, text)
    else:
        yield Clue(Part.SYSTEM, Weight.FAULT, end_s, f"The mission ended: {result.reason}")


def _from_incidents(episode: Episode) -> Iterator[Clue]:
    """A collision's measurement comes just before the fault that it led to."""
    for each in incidents(episode):
        ids = each.survey.ids if each.survey else Ids()
        if each.collided:
            why, before_s = explain(each), each.time_s - TOPIC_SKEW_S
            yield Clue(
                why.part, Weight.DECISIVE, before_s, f"A collision. {why.text}", ids, each.link
            )
        elif each.survey and each.obstruction and each.obstruction is each.survey.obstruction:
            text = f"No route was found: {each.text}"
            yield Clue(Part.GROUNDING, Weight.FAULT, each.time_s, text, ids, each.link)
    for change in episode.of(Change):
        if change.value.kind is ChangeKind.CAMERA_MOVED:
            text = f"A camera is out of place: {change.value.text}"
            yield Clue(Part.SYSTEM, Weight.FAULT, change.time_s, text, change.value.ids)


def _from_calls(episode: Episode) -> Iterator[Clue]:
    calls = episode.of(ModelCall)
    last = {(each.value.role, each.value.ids): each for each in calls}
    blocking = [each for each in calls if each.value.role not in BACKGROUND]
    for number, each in enumerate(calls, 1):
        call = each.value
        if call.failure.code in ("", Code.MODEL_CANCELLED):
            continue
        final = call.role not in BACKGROUND and each is last[call.role, call.ids]
        weight = Weight.FAULT if final else Weight.REMARK
        if episode.outcome == Outcome.FAILED.value and call.role not in BACKGROUND:
            # Views are located side by side, so the call that ended it need not be the last.
            fatal = call.failure.code != Code.MODEL_REPLY or each is blocking[-1]
            weight = Weight.DECISIVE if fatal else weight
        what = "reply was refused" if call.failure.code == Code.MODEL_REPLY else "call failed"
        text = f"The {call.role.value}'s {what}: {call.failure.message}"
        yield Clue(Part.MODEL, weight, each.time_s, text, call.ids, f"call-{number}")


def _from_surveys(episode: Episode) -> Iterator[Clue]:
    for number, each in enumerate(episode.of(Survey), 1):
        survey, said = each.value, []
        if survey.missing:
            phrases = " or ".join(map(quoted, survey.missing))
            said.append((Weight.FAULT, f"No camera finds {phrases}: it is absent, or was missed."))
        elif survey.target and survey.remarks and not (survey.anchors or survey.obstruction):
            said.append((Weight.FAULT, f"No anchor was found: {' '.join(survey.remarks)}"))
        for fix in filter(None, (survey.target, survey.receiver)):
            if fix.disagreement_m > MAX_DISAGREEMENT_M:
                text = f"The views disagree by {mm(fix.disagreement_m)} on {quoted(fix.label)}."
                said.append((Weight.REMARK, text))
        for weight, text in said:
            yield Clue(Part.GROUNDING, weight, each.time_s, text, survey.ids, f"survey-{number}")


def _from_motions(episode: Episode) -> Iterator[Clue]:
    held = False
    for motion in motions(episode):
        if (result := motion.result) is None:
            continue
        if said := _about(episode, motion, result, held):
            part, weight, text = said
            yield Clue(part, weight, motion.end_s, text, motion.ids, f"motion-{motion.number}")
        held = result.arm.hold is Truth.TRUE


def _about(
    episode: Episode, motion: Motion, result: BatchResult, held: bool
) -> tuple[Part, Weight, str] | None:
    if result.status in (BatchStatus.FAULTED, BatchStatus.UNCONFIRMED):
        text = f"A batch ended {result.status.value}: {result.reason}"
        if result.status is BatchStatus.UNCONFIRMED:
            return Part.CONTROLLER, Weight.DECISIVE, text
        part = fault_source(episode, motion.end_s, bool(result.arm.fault))
        return part, Weight.DECISIVE, text
    if result.status is BatchStatus.REFUSED:
        return Part.MOVE, Weight.FAULT, f"The controller refused a batch: {result.reason}"
    if motion.shortfall_m > MAX_SHORTFALL_M:
        text = f"The arm ended {mm(motion.shortfall_m)} from where the accepted move ends."
        return Part.CONTROLLER, Weight.FAULT, text
    if result.arm.hold is not Truth.FALSE:
        return None
    grips = [step for step in result.accepted if step.kind is Kind.GRIPPER]
    if not grips:
        return (Part.MOVE, Weight.FAULT, "The load slipped out of the jaws.") if held else None
    if result.status is not BatchStatus.COMPLETED:
        return None
    if not grips[-1].opening_m and motion.survey and motion.survey.anchor(anchor_names.GRASP):
        return _miss("The jaws closed on nothing", motion, result)
    if held and motion.verdict and not motion.verdict.done and motion.verdict.basis != Basis.MODEL:
        return _miss("The load was released in the wrong place", motion, result)
    return None


def _miss(what: str, motion: Motion, result: BatchResult) -> tuple[Part, Weight, str]:
    """A miss is perception's if the tool was where perception said, and else the executor's."""
    anchors = [each for each in motion.survey.anchors if each.contact] if motion.survey else []
    if not anchors:
        return Part.MOVE, Weight.FAULT, f"{what}, with no anchor to move to."
    gap, name = min((length(a.pose.position - result.arm.pose.position), a.name) for a in anchors)
    if gap <= ON_ANCHOR_M:
        text = f"{what} at the anchor {quoted(name)} ({mm(gap)} off), so that anchor was wrong."
        return Part.GROUNDING, Weight.FAULT, text
    return Part.MOVE, Weight.FAULT, f"{what}, {mm(gap)} from the anchor {quoted(name)}."


def _from_stops(episode: Episode) -> Iterator[Clue]:
    changes = episode.values(Change)
    disturbed = {each.ids.attempt for each in changes if each.kind is not ChangeKind.ELSEWHERE}
    for each in episode.of(Stop):
        stop = each.value
        weight = Weight.FAULT if stop.cause is StopCause.TASK else Weight.DECISIVE
        text = f"Stop ({stop.cause.value}): {stop.reason}"
        part = STOPPED_BY[stop.cause]
        if part is Part.MONITOR and stop.ids.attempt in disturbed:
            part = Part.SCENE
        yield Clue(part, weight, each.time_s, text, stop.ids)


def _from_heartbeats(episode: Episode) -> Iterator[Clue]:
    """A node's problem is decisive if it still stood when a fault of the system ended it all."""
    beats, result, end_s = episode.of(Heartbeat), episode.result, episode.end_s
    fatal = (
        result is not None
        and result.outcome is Outcome.FAULTED
        and fault_source(episode, end_s) is Part.SYSTEM
    )
    until_s = (latch_times(episode, end_s)[1] or end_s) + TOPIC_SKEW_S
    standing = {each.value.node: each for each in beats if each.time_s <= until_s}
    for beat in beats:
        if beat.value.problem:
            decisive = fatal and standing.get(beat.value.node) is beat
            weight = Weight.DECISIVE if decisive else Weight.REMARK
            yield Clue(Part.SYSTEM, weight, beat.time_s, f"{beat.value.node}: {beat.value.problem}")


def _from_judgments(episode: Episode) -> Iterator[Clue]:
    for plan in episode.of(Plan):
        if plan.value.question:
            text = f"The planner finds the instruction ambiguous: {plan.value.question}"
            yield Clue(Part.PLAN, Weight.FAULT, plan.time_s, text, link="story")
        if plan.value.impossible:
            text = f"The planner calls the task impossible: {plan.value.impossible}"
            yield Clue(Part.PLAN, Weight.FAULT, plan.time_s, text, link="story")
    stopped = {each.ids.attempt for each in episode.values(Stop)} - {""}  # each stop is a clue
    for each in episode.of(Verdict):
        verdict = each.value
        if verdict.done or verdict.ids.attempt in stopped:
            continue
        if verdict.replan:
            part, text = Part.PLAN, "The verifier asks for another plan"
        elif not verdict.ids.attempt:
            part, text = Part.VERDICT, "Every subgoal passed, yet the task is judged not done"
        elif verdict.basis == Basis.MODEL:
            part, text = Part.VERDICT, "The model alone, with no measurement, fails an attempt"
        else:
            part, text = Part.MOVE, "An attempt ends short of its subgoal"
        text = f"{text}: {verdict.reason}"
        yield Clue(part, Weight.FAULT, each.time_s, text, verdict.ids, "story")
