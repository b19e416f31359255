"""The envelope: the check that every batch passes before the arm moves.

A margin may never fall below what its limit needs. One that starts below it may only grow, so an
arm that is outside can come back in and can do nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from motormind_ros.core.envelope import margins as shapes
from motormind_ros.core.envelope.margins import Margins, Sweep, ToolBox
from motormind_ros.core.envelope.obstacles import SceneCheck, check_scene, outside_of
from motormind_ros.core.envelope.pushed import pushed_shapes, refuse_a_fall
from motormind_ros.core.envelope.shapes import each_finger, jaw_shapes, link_shapes, tool_shapes
from motormind_ros.core.envelope.sizes import Refusal, check_payload, check_sizes, step_name
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import Kind, Payload, Primitive
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import How, Obstruction, SceneModel, Touch
from motormind_ros.core.scene.proximity import Shapes
from motormind_ros.core.settings import Settings

_ON_THE_LIMIT_M = 0.0005  # an arm sent to a limit may measure this far beyond it
_PROGRESS_M = 0.0001
_ROUNDING_M = 1e-9
_RELEASE_M = 0.002
_STRAIGHT_RAD = 0.05


class Kinematics(Protocol):
    """What the envelope must know about an arm's joints."""

    @property
    def home_rad(self) -> Array: ...

    def follow(self, joints_rad: Array, sweep: Sweep) -> Array:
        """The joints at the end of a sweep. Raises `Refusal` if the arm cannot or may not go."""

    def way_home(self, joints_rad: Array, radius_m: float) -> Sweep:
        """The TCP's path, spaced for a tool that fits within `radius_m` of it."""


@dataclass(frozen=True, eq=False)
class ArmPosture:
    """The arm, what it carries and what is around it, between two steps."""

    pose: Pose
    joints_rad: Array
    opening_m: float
    payload: Payload | None = None
    scene: SceneModel | None = None
    touches: tuple[Touch, ...] = ()
    spare_m: float = 0.0  # a planner keeps this much farther from the scene than it must
    gap_m: float | None = None  # between the fingers, once a step has moved them
    slid_m: tuple[Array, ...] = ()  # how far each thing that may be pushed has gone

    @property
    def finger_gap_m(self) -> float:
        return self.opening_m if self.gap_m is None else self.gap_m

    @property
    def around(self) -> SceneCheck | None:
        return SceneCheck(self.scene, self.touches, self.spare_m) if self.scene else None


class Envelope:
    """Checks a batch's steps against the rig's limits and the scene, along their whole paths."""

    def __init__(self, rig: Rig, settings: Settings, kinematics: Kinematics) -> None:
        self._rig = rig
        self._settings = settings
        self._kinematics = kinematics
        self._limits = shapes.Limits(rig)
        self._rigid = shapes.rigid_bodies(rig)

    def check(self, steps: Sequence[Primitive], start: ArmPosture, first: int = 0) -> list[Pose]:
        """The TCP's pose after each step from `first` on. Raises `Refusal`."""
        check_sizes(steps, self._settings.motion, self._rig.gripper.max_opening_m)
        if start.payload is not None:
            check_payload(start.payload)
        if start.scene is not None:
            check_scene(start.scene, start.touches)
        measured = [*start.pose.position, *start.pose.rotation.flat, *start.joints_rad]
        if not np.isfinite([*measured, start.opening_m]).all():
            raise Refusal("the arm's measured state has a number that is not finite")
        posture, ends = start, []
        for index in range(first, len(steps)):
            try:
                posture = self.after(steps[index], posture, start)
            except Refusal as refusal:
                met = refusal.obstruction and replace(refusal.obstruction, step=index)
                raise Refusal(f"{step_name(index, steps[index])} {refusal}", met) from None
            ends.append(posture.pose)
        return ends

    def after(
        self, step: Primitive, before: ArmPosture, start: ArmPosture, links: bool = True
    ) -> ArmPosture:
        """One step of a batch that began at `start`, whatever its size. Raises `Refusal`.

        Without `links` only the tool is checked, which is quicker, and the joints are not updated.
        """
        if step.kind is Kind.WAIT:
            return before
        if step.kind is Kind.GRIPPER:
            return self._after_gripping(step.opening_m, before, start)
        bodies = self._bodies(before)
        radius_m = max(tool.radius_m for tool in bodies)
        if step.kind is Kind.HOME:
            sweep = self._kinematics.way_home(before.joints_rad, radius_m)
        else:
            sweep = shapes.straight(before.pose, step.translation_m, step.rotation_rad, radius_m)
        margins = self._limits.margins(sweep, bodies)
        _refuse_a_breach(margins, sweep)
        _refuse_staying_outside(margins)
        ended, sweep = replace(before, pose=sweep.pose(-1)), replace(sweep, tool=bodies)
        if around := before.around:
            tool, leaving = self._tool(before, sweep), _withdraws(step, before.pose)
            around.check(tool, sweep, leaving)
            ended = replace(ended, slid_m=self._slid(before, around, tool, sweep))
            check_links = partial(self._check_links, around, sweep, leaving)
            sweep = replace(sweep, check_links=check_links)
        if not links:
            return ended
        if step.kind is Kind.HOME and sweep.joints_rad is None:
            return replace(ended, joints_rad=self._kinematics.home_rad)
        return replace(ended, joints_rad=self._kinematics.follow(before.joints_rad, sweep))

    def check_standing(self, posture: ArmPosture, links: bool) -> None:
        """Raises `Refusal` if no path could end there, since a part is too near to something."""
        here = shapes.straight(posture.pose, vector(), vector(), 0.0)
        margins = self._limits.margins(here, self._bodies(posture))
        values = np.array([margins.needed, margins.values[0]])
        _refuse_a_breach(replace(margins, values=values), here)
        if around := posture.around:
            around.check_standing(self._tool(posture, here), here)
            if links:
                model = self._rig.arm.model
                around.check_standing(link_shapes(model, posture.joints_rad[None]), here)

    def _check_links(self, around: SceneCheck, sweep: Sweep, leaving: bool, joints: Array) -> None:
        around.check(link_shapes(self._rig.arm.model, joints), sweep, leaving)

    def _tool(self, posture: ArmPosture, sweep: Sweep) -> Shapes:
        fingers = each_finger(self._rig, posture.finger_gap_m)
        return tool_shapes(sweep, [*fingers, *self._bodies(posture)[1:]])

    def _slid(
        self, before: ArmPosture, around: SceneCheck, tool: Shapes, sweep: Sweep
    ) -> tuple[Array, ...]:
        """Checks what is pushed as a part of the tool, against the scene and the rig."""
        things = [each for each in before.touches if each.how is How.PUSH]
        slid_m = [*before.slid_m, *[vector()] * len(things)][: len(things)]
        moving, slid = pushed_shapes(things, slid_m, tool, sweep)
        for thing, each in moving:
            box = ToolBox(each.names[0], Pose(), each.half_m[0])
            margins = self._limits.margins(Sweep(each.centres_m[:, 0], each.axes[:, 0]), [box])
            _refuse_a_breach(margins.of_keep_out(), sweep)
            around.check(each, sweep)
            most_m = self._settings.perception.max_fall_m
            refuse_a_fall(thing, each, sweep, around.scene, self._rig, most_m)
        return tuple(slid)

    def _after_gripping(
        self, opening_m: float, before: ArmPosture, start: ArmPosture
    ) -> ArmPosture:
        # An object may stop closing jaws anywhere, so within a batch they only ever count as wider.
        wider = replace(before, opening_m=max(before.opening_m, opening_m))
        here = shapes.straight(before.pose, vector(), vector(), 0.0)
        was, now = (self._limits.margins(here, self._bodies(each)) for each in (before, wider))
        _refuse_a_breach(replace(now, values=np.array([was.values[0], now.values[0]])), here)
        if opening_m < before.opening_m:
            for column in range(was.first_keep_out, len(was.names)):
                part, where = was.names[column]
                if part == shapes.FINGERS and was.values[0, column] < 0:
                    raise Refusal(f"would close the fingers {where}; first move back out")
        released = opening_m > start.opening_m + _RELEASE_M
        payload = None if released else start.payload
        return replace(wider, payload=payload, gap_m=self._gap_after(opening_m, before))

    def _gap_after(self, opening_m: float, before: ArmPosture) -> float:
        """Checks the fingers' way. Only jaws that the scene shows to be empty close as asked."""
        gap_m, around = before.finger_gap_m, before.around
        if around is None or (opening_m < gap_m and before.payload):
            return gap_m
        sweep, fingers = jaw_shapes(self._rig, before.pose, gap_m, opening_m)
        around.check(fingers, sweep)
        tcp = before.pose.position[None]
        filled = any(outside_of(each, tcp)[0] < 0 for each in before.touches)
        return max(gap_m, opening_m) if filled else opening_m

    def _bodies(self, posture: ArmPosture) -> list[ToolBox]:
        bodies = [shapes.fingers(self._rig, posture.opening_m), *self._rigid]
        if posture.payload is not None:
            bodies.append(shapes.carried(posture.payload, self._settings.safety.payload_slack_m))
        return bodies


def _withdraws(step: Primitive, tcp: Pose) -> bool:
    """Whether it goes straight up, or straight back along the tool's axis."""
    if step.kind is Kind.HOME or length(step.rotation_rad) > _STRAIGHT_RAD:
        return False
    shift = step.translation_m
    return bool(max(shift[2], -shift @ tcp.rotation[:, 2]) > np.cos(_STRAIGHT_RAD) * length(shift))


def _refuse_a_breach(margins: Margins, sweep: Sweep) -> None:
    values = margins.values
    allowed = np.minimum(np.maximum.accumulate(values), margins.needed)
    breached = values < allowed - _ROUNDING_M
    if not breached.any():
        return
    # Of the limits that are breached, the deepest says how much the step must change.
    depths = np.where(breached, margins.needed - values, 0.0).max(axis=0)
    worst = int(depths.argmax())
    tool, where = margins.names[worst]
    text = f"would take the {tool} {_mm(depths[worst])} {where}"
    tcp = sweep.pose(int(breached[:, worst].argmax()))
    obstruction = Obstruction(f"it {text}", tool, where, tcp.position, tcp)
    if values[0, worst] < -_ON_THE_LIMIT_M:
        text += f"; that is {_mm(-values[0, worst])} already, so first move straight back in"
    raise Refusal(text, obstruction)


def _refuse_staying_outside(margins: Margins) -> None:
    first, last = margins.values[0], margins.values[-1]
    outside = first < -_ON_THE_LIMIT_M
    if outside.any() and length((last - first)[outside]) < _PROGRESS_M:
        tool, where = margins.names[int(first.argmin())]
        raise Refusal(f"would leave the {tool} {_mm(-first.min())} {where}; first move back in")


def _mm(metres: float) -> str:
    """Rounded up, so that a correction by this much is enough."""
    return f"{np.ceil(metres * 1e4) / 10:.1f} mm"
