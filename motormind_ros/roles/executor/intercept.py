"""Aims at where a moving object will be when the fingers arrive, not at where it was seen."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.skills.base import Skill

_FROM_THE_TOOL = (names.LIFT, names.RETREAT)  # the anchors that no object carries along
_ROUNDS = 3  # each cuts the error by the ratio of the object's speed to the arm's
_STEP_S = 0.15  # to start a move, and to see that it has ended
_JAWS_S = 0.7


def intercept(
    resolve: Callable[[Survey], Resolved],
    survey: Survey,
    skill: Skill,
    age_s: float,
    settings: Settings,
) -> Resolved:
    """`resolve` with the anchors led. `age_s` has passed since the survey's observation."""
    fix = survey.receiver if skill.releases else survey.target
    if fix is None or not fix.velocity_m_s.any():
        return resolve(survey)
    travel_s = 0.0
    for _ in range(_ROUNDS):
        shift = fix.velocity_m_s * (max(age_s, 0.0) + travel_s)
        anchors = tuple(
            each if each.name in _FROM_THE_TOOL else _led(each, shift) for each in survey.anchors
        )
        resolved = resolve(replace(survey, anchors=anchors))
        travel_s = duration_s(resolved.primitives, settings.motion)
    return resolved


def _led(anchor: Anchor, shift: Array) -> Anchor:
    """The scene shows the object where it was, so that place may be passed through too."""
    there = (replace(each, pose=each.pose.moved(shift)) for each in anchor.touches)
    through = tuple(each.moved(shift) for each in anchor.through)
    pose, touches = anchor.pose.moved(shift), (*anchor.touches, *there)
    return replace(anchor, pose=pose, through=through, touches=touches)


def duration_s(primitives: Sequence[Primitive], motion: MotionSettings) -> float:
    """About how long the arm takes over these steps."""
    total = 0.0
    for step in primitives:
        share = motion.slow_fraction if step.slow or step.kind is Kind.PUSH else 1.0
        shift_s = length(step.translation_m) / motion.speed_m_s
        turn_s = length(step.rotation_rad) / motion.turn_speed_rad_s
        fixed_s = _JAWS_S if step.kind is Kind.GRIPPER else _STEP_S
        total += max(shift_s, turn_s) / share + step.duration_s + fixed_s
    return total
