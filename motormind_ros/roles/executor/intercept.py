"""Aims at where a moving object will be when the fingers arrive, not at where it was seen.

What rides along with it is moved on too, and fills all the space that it passes through from when
the fingers come down to its height until the batch ends. It rides on while the jaws hold the
target back, which must be lifted before it arrives.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core import anchor_names as names
from motormind_ros.core.envelope.check import ArmPosture
from motormind_ros.core.envelope.obstacles import work_at
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor, Fix, Survey
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes.planner import NoRoute, RoutePlanner
from motormind_ros.core.routes.steps import end_of
from motormind_ros.core.scene.model import Obstruction, SceneModel
from motormind_ros.core.scene.voxels import VOXEL_M, Points, decode, decode_riding, encode, keys_of
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.core.trajectory import travel_s
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.skills.base import Skill

_FROM_THE_TOOL = (names.LIFT, names.RETREAT)  # the anchors that no object carries along
_ROUNDS = 2  # each cuts the error by the ratio of the object's speed to the arm's
_STEP_S = 0.15  # to start a move, and to see that it has ended
_JAWS_S = 0.7
_HELD_S = 0.8  # more before the lift: the jaws settle, and perception looks
# A belt that runs along the pads turns a block between them, and they square it only slowly.
_SQUARING_S_PER_M_S = 70.0  # the twin's took up to 2.1 s more at 30 mm/s
_HANDLE_M = 0.035  # what sticks out of the target this far stops with it
_BELOW_TCP_M = 0.02  # the fingertips, open and at any tilt, with the envelope's margin
_EARLY_S = 0.2  # by which the arm may be ahead of its estimate, or behind it


def intercept(
    resolve: Callable[[Survey], Resolved],
    survey: Survey,
    skill: Skill,
    arm: ArmState,
    age_s: float,
    rig: Rig,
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
        closing = velocity * _JAWS_S * _closes(steps)
        anchors = tuple(
            each if each.name in _FROM_THE_TOOL else _led(each, shift, closing)
            for each in survey.anchors
        )
        resolved = resolve(replace(survey, anchors=anchors, scene=scene))
        steps = resolved.primitives
    if survey.scene and skill.grasps and survey.payload is None and _closes(steps):
        held_s = age_s + duration_s(steps, settings.motion)
        _check_held(survey.scene, fix, end_of(arm.pose, steps), held_s, rig, settings)
    return replace(resolved, scene=scene)


def _closes(steps: Sequence[Primitive]) -> bool:
    return bool(steps) and steps[-1].kind is Kind.GRIPPER and not steps[-1].opening_m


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
    passed = _passed(riding, velocity, first_s, times_s[-1] + _EARLY_S)
    return replace(scene, voxels=encode(np.vstack([still, passed]), voxels.unseen_m))


def _check_held(
    scene: SceneModel, target: Fix, tcp: Pose, held_s: float, rig: Rig, settings: Settings
) -> None:
    """Raises `NoRoute` if a rider would reach the closed gripper or its load before they rise.

    The jaws have closed by `held_s`. The lift goes on until it is over every rider to come.
    """
    riding, velocity, box = decode_riding(scene.voxels), target.velocity_m_s, target.touch().pose
    half_m, gap = target.size_m / 2, tcp.rotation[:, 1]
    own = np.abs(box.inverse().apply(riding)) < half_m + vector(_HANDLE_M, _HANDLE_M, VOXEL_M)
    if not len(riding := riding[~own.all(axis=1)]):
        return
    rise_s = np.maximum(riding[:, 2] - box.position[2] + half_m[2], 0) / settings.motion.speed_m_s
    lifted_s = held_s + _HELD_S + _SQUARING_S_PER_M_S * length(np.cross(gap, velocity))
    # As the gripper sees them, they sink while it rises.
    sinking = velocity - vector(z=settings.motion.speed_m_s)
    rising = _passed(riding + velocity * lifted_s, sinking, 0.0, rise_s)
    passed = np.vstack([_passed(riding, velocity, held_s, lifted_s), rising])
    stopped = box.moved(velocity * held_s)
    follows = f"what follows '{target.label}' would arrive before it is lifted clear"
    if (np.abs(stopped.inverse().apply(passed)[:, :2]) < half_m[:2]).all(axis=1).any():
        raise NoRoute(follows, Obstruction(follows, tcp=tcp))
    gap_m = min(float(np.abs(gap @ box.rotation) @ target.size_m), rig.gripper.max_opening_m)
    coming = replace(scene, voxels=encode(passed, np.empty((0, 3))), objects=())
    posture = ArmPosture(tcp, np.empty(0), gap_m, None, coming, (work_at(tcp),))
    try:
        RoutePlanner(rig, settings).check_standing(posture, links=False)
    except NoRoute as failure:
        raise NoRoute(f"{follows}: {failure.message}", failure.obstruction) from None


def _passed(
    points: Array | Points, velocity: Array, first_s: Array | float, last_s: Array | float
) -> Array:
    """Points (N, 3), a voxel apart, on the way of each of these between its two times."""
    spans_s = np.broadcast_to(last_s - first_s, len(points))
    count = int(length(velocity) * spans_s.max(initial=0.0) / VOXEL_M) + 2
    times_s = first_s + np.linspace(0, 1, count)[:, None] * spans_s
    return np.asarray(points + times_s[..., None] * velocity).reshape(-1, 3)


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
    fixed_s = sum(_JAWS_S if step.kind is Kind.GRIPPER else _STEP_S for step in primitives)
    return fixed_s + sum(travel_s(step, motion) + step.duration_s for step in primitives)
