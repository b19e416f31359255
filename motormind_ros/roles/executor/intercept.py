"""Aims at where a moving object will be when the fingers arrive, not at where it was seen.

What rides along with it is moved on too, and fills all the space that it passes through from when
the fingers come down to its height until the batch ends.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.scene.model import SceneModel
from motormind_ros.core.scene.voxels import VOXEL_M, decode, decode_riding, encode, keys_of
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.skills.base import Skill

_FROM_THE_TOOL = (names.LIFT, names.RETREAT)  # the anchors that no object carries along
_ROUNDS = 2  # each cuts the error by the ratio of the object's speed to the arm's
_STEP_S = 0.15  # to start a move, and to see that it has ended
_JAWS_S = 0.7
_BELOW_TCP_M = 0.02  # the fingertips, open and at any tilt, with the envelope's margin
_EARLY_S = 0.2  # by which the arm may be ahead of its estimate, or behind it


def intercept(
    resolve: Callable[[Survey], Resolved],
    survey: Survey,
    skill: Skill,
    arm: ArmState,
    age_s: float,
    settings: Settings,
) -> Resolved:
    """`resolve` with the anchors led. `age_s` has passed since the survey's observation."""
    fix = survey.receiver if skill.releases else survey.target
    if fix is None or not fix.velocity_m_s.any():
        return resolve(survey)
    steps = resolve(survey).primitives  # as perception has checked them, with nothing moved on
    age_s, scene, velocity = max(age_s, 0.0), survey.scene, fix.velocity_m_s
    for _ in range(_ROUNDS):
        shift = velocity * (age_s + duration_s(steps, settings.motion))
        if survey.scene and skill.grasps and survey.payload is None:
            times_s, heights_m = _lowest_so_far(steps, arm, settings.motion)
            scene = _swept(survey.scene, velocity, age_s + times_s, heights_m)
        closes = bool(steps) and steps[-1].kind is Kind.GRIPPER and not steps[-1].opening_m
        closing = velocity * _JAWS_S * closes
        anchors = tuple(
            each if each.name in _FROM_THE_TOOL else _led(each, shift, closing)
            for each in survey.anchors
        )
        resolved = resolve(replace(survey, anchors=anchors, scene=scene))
        steps = resolved.primitives
    return replace(resolved, scene=scene)


def _lowest_so_far(
    steps: Sequence[Primitive], arm: ArmState, motion: MotionSettings
) -> tuple[Array, Array]:
    """The times at which the steps begin and end, and how low the tool has reached by each."""
    times_s = np.cumsum([0.0, *(duration_s([step], motion) for step in steps)])
    heights_m = arm.pose.position[2] + np.cumsum([0.0, *(e.translation_m[2] for e in steps)])
    return times_s, np.minimum.accumulate(heights_m) - _BELOW_TCP_M


def _swept(scene: SceneModel, velocity: Array, times_s: Array, heights_m: Array) -> SceneModel:
    """The scene with each rider's voxels wherever they are while the tool is as low as they."""
    if not len(riding := decode_riding(scene.voxels)):
        return scene
    voxels = decode(scene.voxels)
    still = voxels.occupied_m[~np.isin(keys_of(voxels.occupied_m), keys_of(riding))]
    first_s = np.interp(-riding[:, 2], -heights_m, times_s) - _EARLY_S
    spans_s = times_s[-1] + _EARLY_S - first_s
    shares = np.linspace(0, 1, int(length(velocity) * spans_s.max() / VOXEL_M) + 2)[:, None]
    passed = riding + (first_s + shares * spans_s)[..., None] * velocity
    return replace(scene, voxels=encode(np.vstack([still, *passed]), voxels.unseen_m))


def _led(anchor: Anchor, shift: Array, closing: Array) -> Anchor:
    """The scene shows the object where it was, so that place may be passed through too.

    `closing` is its travel while the jaws close. They centre it along their gap, so that way they
    aim at where it is when they begin, and the finger that it nears has more room to come down.
    """
    gap = anchor.pose.rotation[:, 1]
    shift = shift - gap * (gap @ closing)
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
