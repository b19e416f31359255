"""The envelope: the check that every batch passes before the arm moves.

A margin may never fall below what its limit needs. One that starts below it may only grow, so an
arm that is outside can come back in and can do nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from motormind_ros.core.envelope import margins as shapes
from motormind_ros.core.envelope.margins import Margins, Sweep, ToolBox
from motormind_ros.core.envelope.sizes import Refusal, check_payload, check_sizes, step_name
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import Kind, Payload, Primitive
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SceneModel, Touch
from motormind_ros.core.settings import Settings

_ON_THE_LIMIT_M = 0.0005  # an arm sent to a limit may measure this far beyond it
_PROGRESS_M = 0.0001
_ROUNDING_M = 1e-9
_RELEASE_M = 0.002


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


class Envelope:
    """Checks a batch's steps against the rig's limits, along their whole paths."""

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
        measured = [*start.pose.position, *start.pose.rotation.flat, *start.joints_rad]
        if not np.isfinite([*measured, start.opening_m]).all():
            raise Refusal("the arm's measured state has a number that is not finite")
        posture, ends = start, []
        for index in range(first, len(steps)):
            try:
                posture = self._after(steps[index], posture, start)
            except Refusal as refusal:
                raise Refusal(f"{step_name(index, steps[index])} {refusal}") from None
            ends.append(posture.pose)
        return ends

    def _after(self, step: Primitive, before: ArmPosture, start: ArmPosture) -> ArmPosture:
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
        _refuse_a_breach(margins)
        _refuse_staying_outside(margins)
        if step.kind is Kind.HOME and sweep.joints_rad is None:
            joints = self._kinematics.home_rad
        else:
            joints = self._kinematics.follow(before.joints_rad, replace(sweep, tool=bodies))
        return replace(before, pose=sweep.pose(-1), joints_rad=joints)

    def _after_gripping(
        self, opening_m: float, before: ArmPosture, start: ArmPosture
    ) -> ArmPosture:
        # An object may stop closing jaws anywhere, so within a batch they only ever count as wider.
        wider = replace(before, opening_m=max(before.opening_m, opening_m))
        here = shapes.straight(before.pose, vector(), vector(), 0.0)
        was, now = (self._limits.margins(here, self._bodies(each)) for each in (before, wider))
        _refuse_a_breach(replace(now, values=np.array([was.values[0], now.values[0]])))
        if opening_m < before.opening_m:
            for column in range(was.first_keep_out, len(was.names)):
                part, where = was.names[column]
                if part == shapes.FINGERS and was.values[0, column] < 0:
                    raise Refusal(f"would close the fingers {where}; first move back out")
        released = opening_m > start.opening_m + _RELEASE_M
        return replace(wider, payload=None if released else start.payload)

    def _bodies(self, posture: ArmPosture) -> list[ToolBox]:
        bodies = [shapes.fingers(self._rig, posture.opening_m), *self._rigid]
        if posture.payload is not None:
            bodies.append(shapes.carried(posture.payload, self._settings.safety.payload_slack_m))
        return bodies


def _refuse_a_breach(margins: Margins) -> None:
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
    if values[0, worst] < -_ON_THE_LIMIT_M:
        text += f"; that is {_mm(-values[0, worst])} already, so first move straight back in"
    raise Refusal(text)


def _refuse_staying_outside(margins: Margins) -> None:
    first, last = margins.values[0], margins.values[-1]
    outside = first < -_ON_THE_LIMIT_M
    if outside.any() and length((last - first)[outside]) < _PROGRESS_M:
        tool, where = margins.names[int(first.argmin())]
        raise Refusal(f"would leave the {tool} {_mm(-first.min())} {where}; first move back in")


def _mm(metres: float) -> str:
    """Rounded up, so that a correction by this much is enough."""
    return f"{np.ceil(metres * 1e4) / 10:.1f} mm"
