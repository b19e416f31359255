"""The executor's request: everything that was measured, in the words that actions use."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from motormind_ros.core.asking import Request, Role
from motormind_ros.core.formatting import jaw_words, mm, offset_words, quoted
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.memory import Footage
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Fix, Survey, View
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.mission import ExecutorSettings
from motormind_ros.roles.executor.actions import EarlyProposal, Proposal
from motormind_ros.roles.memory_context import footage_parts
from motormind_ros.roles.requests import labelled, listed, prompt, subgoal_lines
from motormind_ros.skills.base import Skill

REACHED_M = 0.002
REACHED_RAD = math.radians(2)
_ALIGNED_DEG = 2  # nearer than this to an axis, a direction is named after it
_HEADINGS = ("forward", "left", "back", "right")


@dataclass(frozen=True, eq=False)
class Turn:
    """What one request is about. If `predicted`, the views are from before the move to there."""

    skill: Skill
    arm: ArmState
    survey: Survey
    views: Sequence[View] = ()
    history: Sequence[str] = ()
    advice: str = ""
    predicted: bool = False
    lifted: bool = False  # predicted after a grasp, so the anchors have no poses yet


def executor_request(
    instruction: str,
    turn: Turn,
    background: Sequence[str],
    footage: Footage,
    rig: Rig,
    settings: ExecutorSettings,
) -> Request[Proposal]:
    """One turn's request. What changes least comes first, for a server's cache."""
    free = [] if turn.predicted else ["translate", "rotate", "push", "home"]
    allowed = ["move_to"] * settings.anchors + ["gripper", "wait", *free]
    task = [
        *subgoal_lines(instruction, turn.skill.subgoal),
        f"Actions allowed: {', '.join(allowed)}; at most {settings.max_actions}",
        *[f"Reach: {_reach_words(rig)}"] * bool(free),
        *background,
    ]
    if settings.magnitudes == "fixed":
        task.append(
            f"Whatever you write, each translate or push goes {mm(settings.fixed_step_m)}, "
            f"and each rotate {settings.fixed_turn_deg:g} degrees."
        )
    recent = recent_turns(turn.history, settings)
    parts = (
        "\n".join(task),
        *footage_parts(footage),
        *labelled(turn.views, "before the move" if turn.predicted else "now"),
        "\n".join([*_state_lines(turn), *listed("Recent turns, oldest first", recent)]),
    )
    reply = EarlyProposal if turn.predicted else Proposal
    return Request(Role.EXECUTOR, turn.survey.ids, _system_prompt(turn, settings), parts, reply)


def recent_turns(history: Sequence[str], settings: ExecutorSettings) -> Sequence[str]:
    """Those that a request shows."""
    return history[max(len(history) - settings.history, 0) :]


def _state_lines(turn: Turn) -> list[str]:
    arm, survey, tool = turn.arm, turn.survey, turn.arm.pose
    clearance = "unknown" if survey.clearance_m is None else mm(survey.clearance_m)
    below = f"Height of the fingertips, or their load, over what is straight below: {clearance}"
    after = "the grasp and its lift" if turn.lifted else "the move under way"
    anchors = (
        f"{each.name}: {'measured by then' if turn.lifted else _way_words(each, tool)}. "
        + each.purpose
        for each in survey.anchors
    )
    return [
        *[f"Predicted for after {after}:"] * turn.predicted,
        f"Gripper: {offset_words(tool.position)} from the base, {_facing_words(tool)}",
        f"Jaws: {'holding the target' if turn.lifted else jaw_words(arm)}",
        *[below] * (not turn.predicted),
        *_fix_lines("target", survey.target, turn),
        *_fix_lines("receiver", None if turn.skill.grasps else survey.receiver, turn),
        *listed("Remarks", survey.remarks),
        *[f"Aim: {'final' if survey.settled else 'provisional'}"] * (not turn.predicted),
        *listed("Anchors", anchors),
    ]


def _system_prompt(turn: Turn, settings: ExecutorSettings) -> str:
    """The skill's part comes last, so that a server's cache of the rest serves every skill."""
    skill, parts = turn.skill, [prompt("executor_predicted" if turn.predicted else "executor")]
    parts += [prompt("executor_no_anchors")] * (not settings.anchors)
    if skill.executor_text:
        course = "The skill's usual course:\n" if turn.predicted else prompt("executor_skill")
        parts.append(f"{course}{skill.name}: {skill.executor_text}\n")
    return "\n".join(parts)


def _reach_words(rig: Rig) -> str:
    low, high = (
        [round(each * 1000) for each in e] for e in (rig.workspace.min_m, rig.workspace.max_m)
    )
    return (
        f"{rig.arm.inner_reach_m * 1000:.0f} to {mm(rig.arm.reach_m)} around the base, within "
        f"forward {low[0]} to {high[0]}, left {low[1]} to {high[1]}, height up to {high[2]} mm"
    )


def _facing_words(tool: Pose) -> str:
    """Where the fingers point, and the line along which they close."""
    _, closing, pointing = tool.rotation.T
    across = closing if closing[1] >= 0 else -closing
    line = _direction_words(across)
    return f"pointing {_direction_words(pointing)}, closing on a line that runs {line}"


def _direction_words(unit: Array) -> str:
    """Such as "left (20 degrees towards back)" or "45 degrees from down towards left"."""
    from_down = round(math.degrees(math.acos(min(max(-unit[2], -1.0), 1.0))))
    if min(from_down, 180 - from_down) < _ALIGNED_DEG:
        return "straight down" if from_down < 90 else "straight up"
    quarters = math.atan2(unit[1], unit[0]) / (math.pi / 2)
    nearest, off = round(quarters), round(90 * (quarters - round(quarters)))
    heading = _HEADINGS[nearest % 4]
    if abs(off) >= _ALIGNED_DEG:
        heading += (
            f" ({abs(off)} degrees towards {_HEADINGS[(nearest + (1 if off > 0 else -1)) % 4]})"
        )
    level = abs(from_down - 90) < _ALIGNED_DEG
    return heading if level else f"{from_down} degrees from down towards {heading}"


def _fix_lines(part: str, fix: Fix | None, turn: Turn) -> list[str]:
    if fix is None:
        return []
    tool = turn.arm.pose
    size = " x ".join(f"{side * 1000:.0f}" for side in fix.size_m)
    what = f"{quoted(fix.label)}, " * bool(fix.label) + f"{size} mm (length, width, height)"
    where = f"From the fingertips to its centre: {offset_words(fix.centre_m - tool.position)}"
    if fix.method == "carried":
        return [f"Held {part}: {what}. {where}."]
    return [
        f"Measured {part}: {what}. {where}, give or take {mm(fix.error_m)}."
        + f" The views differ by {mm(fix.disagreement_m)}." * (not turn.predicted)
    ]


def _way_words(anchor: Anchor, tool: Pose) -> str:
    shift, turn = tool.offset_to(anchor.pose)
    reached = length(shift) < REACHED_M and length(turn) < REACHED_RAD
    return "reached" if reached else offset_words(shift, turn)
