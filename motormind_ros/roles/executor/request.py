"""The executor's request: everything that was measured, in the words that actions use."""

import math
from collections.abc import Sequence

from motormind_ros.core.asking import Request, Role
from motormind_ros.core.formatting import jaw_words, mm, offset_words, quoted
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.memory import Footage
from motormind_ros.core.observations import Anchor, Fix, Observation, Survey
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.mission import ExecutorSettings
from motormind_ros.roles.executor.actions import Proposal
from motormind_ros.roles.memory_context import footage_parts
from motormind_ros.roles.requests import labelled, listed, prompt, subgoal_lines
from motormind_ros.skills.base import Skill

REACHED_M = 0.002
REACHED_RAD = math.radians(2)
_ALIGNED_DEG = 2  # nearer than this to an axis, a direction is named after it
_HEADINGS = ("forward", "left", "back", "right")


def executor_request(
    instruction: str,
    skill: Skill,
    observation: Observation,
    survey: Survey,
    background: Sequence[str],
    history: Sequence[str],
    footage: Footage,
    rig: Rig,
    settings: ExecutorSettings,
) -> Request[Proposal]:
    """One turn's request. What changes least comes first, for a server's cache."""
    arm = observation.arm
    allowed = ["move_to"] * settings.anchors + ["translate", "rotate", "push", "gripper"]
    task = [
        *subgoal_lines(instruction, skill.subgoal),
        f"Actions allowed: {', '.join(allowed)}, wait, home; at most {settings.max_actions}",
        f"Reach: {_reach_words(rig)}",
        *background,
    ]
    if settings.magnitudes == "fixed":
        task.append(
            f"Whatever you write, each translate or push goes {mm(settings.fixed_step_m)}, "
            f"and each rotate {settings.fixed_turn_deg:g} degrees."
        )
    clearance = "unknown" if survey.clearance_m is None else mm(survey.clearance_m)
    state = [
        f"Gripper: {offset_words(arm.pose.position)} from the base, {_facing_words(arm.pose)}",
        f"Jaws: {jaw_words(arm)}",
        f"Height of the fingertips, or their load, over what is straight below: {clearance}",
        *_fix_lines("target", survey.target, arm.pose),
        *_fix_lines("receiver", survey.receiver, arm.pose),
        *listed("Remarks", survey.remarks),
        f"Aim: {'final' if survey.settled else 'provisional'}",
        *listed("Anchors", (_anchor_words(each, arm.pose) for each in survey.anchors)),
        *listed("Recent turns, oldest first", history),
    ]
    parts = (
        "\n".join(task),
        *footage_parts(footage),
        *labelled(observation.views, "now"),
        "\n".join(state),
    )
    return Request(Role.EXECUTOR, survey.ids, _system_prompt(skill, settings), parts, Proposal)


def _system_prompt(skill: Skill, settings: ExecutorSettings) -> str:
    """The skill's part comes last, so that a server's cache of the rest serves every skill."""
    parts = [prompt("executor")] + [prompt("executor_no_anchors")] * (not settings.anchors)
    if skill.executor_text:
        parts.append(f"{prompt('executor_skill')}{skill.name}: {skill.executor_text}\n")
    return "\n".join(parts)


def _reach_words(rig: Rig) -> str:
    low, high = (
        [round(each * 1000) for each in e] for e in (rig.workspace.min_m, rig.workspace.max_m)
    )
    return (
        f"{rig.arm.inner_reach_m * 1000:.0f} to {mm(rig.arm.reach_m)} around the base, within "
        f"forward {low[0]} to {high[0]}, left {low[1]} to {high[1]}, up to {high[2]} mm"
    )


def _facing_words(tool: Pose) -> str:
    """Where the fingers point, and the line along which they close."""
    _, closing, pointing = tool.rotation.T
    across = closing if closing[1] >= 0 else -closing
    return f"pointing {_direction_words(pointing)}, closing along {_direction_words(across)}"


def _direction_words(unit: Array) -> str:
    """Such as "left", "back turned 20 degrees left" or "45 degrees from down towards left"."""
    from_down = round(math.degrees(math.acos(min(max(-unit[2], -1.0), 1.0))))
    if min(from_down, 180 - from_down) < _ALIGNED_DEG:
        return "straight down" if from_down < 90 else "straight up"
    quarters = math.atan2(unit[1], unit[0]) / (math.pi / 2)
    nearest, off = round(quarters), round(90 * (quarters - round(quarters)))
    heading = _HEADINGS[nearest % 4]
    if abs(off) >= _ALIGNED_DEG:
        heading += f" turned {abs(off)} degrees {'left' if off > 0 else 'right'}"
    level = abs(from_down - 90) < _ALIGNED_DEG
    return heading if level else f"{from_down} degrees from down towards {heading}"


def _fix_lines(part: str, fix: Fix | None, tool: Pose) -> list[str]:
    if fix is None:
        return []
    size = " x ".join(f"{side * 1000:.0f}" for side in fix.size_m)
    what = f"{quoted(fix.label)}, {size} mm (length, width, height)"
    where = f"From the fingertips to its centre: {offset_words(fix.centre_m - tool.position)}"
    if fix.method == "carried":
        return [f"Held {part}: {what}. {where}."]
    return [
        f"Measured {part}: {what}. {where}, give or take {mm(fix.error_m)}. "
        f"The views differ by {mm(fix.disagreement_m)}."
    ]


def _anchor_words(anchor: Anchor, tool: Pose) -> str:
    shift, turn = tool.offset_to(anchor.pose)
    reached = length(shift) < REACHED_M and length(turn) < REACHED_RAD
    return f"{anchor.name}: {'reached' if reached else offset_words(shift, turn)}. {anchor.purpose}"
