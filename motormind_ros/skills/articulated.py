"""What drawers and knobs share: line up, grip, work the mechanism, let go and back off."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from motormind_ros.core import anchor_names as names
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Pose, from_rpy, length, vector
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import How, Obstruction, Touch
from motormind_ros.core.values import Truth
from motormind_ros.skills.move import Move

if TYPE_CHECKING:
    from motormind_ros.perception.poses.mechanisms import Mechanism
    from motormind_ros.perception.skill_scene import SkillScene

BEFORE_GRIP, GRIP, BACKED_OFF = "before_grip", "grip", "backed_off"

_STAND_OFF_M = 0.04
_LINED_UP_M, _LINED_UP_RAD = 0.008, 0.1
_CLEAR_M = 0.1
_AROUND_M, _BELOW_M = (0.12, 0.24, 0.2), 0.06  # of the grip, where the palm may brush the furniture
_YIELDS = "The arm yields, so the motion ends where the mechanism does."


class Articulated(Move):
    """A skill on a part that is built in. That is measured once, as the gripper soon hides it."""

    part: ClassVar[str]  # what is gripped, in the model's words
    needs_target = True
    hold_before = hold_after = Truth.FALSE
    straight_anchors: ClassVar[tuple[str, ...]] = (GRIP, BACKED_OFF)

    _mechanism: Mechanism | None = None
    _backed_off: Pose | None = None

    @classmethod
    def suits(cls, rig: Rig) -> bool:
        """The arm must follow where the mechanism leads, and depth must show its grip."""
        return rig.arm.compliant and any(each.fine_depth for each in rig.cameras.values())

    def find(self, scene: SkillScene) -> Mechanism:
        """How to grip the target. Raises `NoAnchor`."""
        raise NotImplementedError

    def working(self, scene: SkillScene, mechanism: Mechanism) -> tuple[tuple[Anchor, ...], str]:
        """The anchors while the jaws hold it, and what the model is told to do."""
        raise NotImplementedError

    def objects(self, holding: bool) -> Sequence[str]:
        return () if self._mechanism else super().objects(holding)

    def amended(self, survey: Survey, scene: SkillScene) -> Survey:
        if self._mechanism is None and scene.target and scene.grip is None:
            try:
                if not self.suits(scene.rig):
                    raise NoAnchor("that takes a compliant arm and a camera with fine depth")
                self._mechanism = self.find(scene)
            except NoAnchor as error:
                why = f"it cannot be worked: {error}"
                survey = replace(survey, remarks=(*survey.remarks, why))
                # The model may try by itself what depth does not show, but not what is blocked.
                if scene.room.listed is not None or scene.room.wants_list:
                    return replace(survey, anchors=(), obstruction=Obstruction(why))
                return survey
        return self._with_work(survey, scene, self._mechanism) if self._mechanism else survey

    def _with_work(self, survey: Survey, scene: SkillScene, mechanism: Mechanism) -> Survey:
        grip, tcp = mechanism.grip, scene.arm.pose
        space = replace(scene.space, heights=scene.ground, load=None, blind=False)
        # On its side, the palm hangs below the fingertips.
        hang_m = abs(grip.rotation[2, 1]) * scene.rig.gripper.palm_size_m[1] / 2
        stops = [_behind(grip).position[:2], tcp.position[:2]]
        transit_z = space.capped(space.transit_z(stops) + hang_m)
        touches = (_work_space(self.subgoal.target, mechanism, scene.settings.pull_m),)
        survey = replace(survey, payload=None, transit_z_m=transit_z, touches=touches)
        if scene.arm.hold is Truth.TRUE:
            self.worked_at, self._backed_off = grip.position, None
            anchors, remark = self.working(scene, mechanism)
            # What is built in cannot fall.
            return replace(survey, anchors=anchors, remarks=(remark, _YIELDS), clearance_m=0.0)
        if self.worked_at is None:
            return replace(survey, anchors=(self._approach(tcp, mechanism), *survey.anchors))
        away = self._backed_off = self._backed_off or _behind(tcp)
        upright = space.upright(away.position[:2], max(transit_z, away.position[2] + _CLEAR_M))
        clear = "Clear of everything and pointing down; then it is done."
        anchors = (
            Anchor(BACKED_OFF, "Straight back from what was let go; go here first.", away),
            Anchor(names.RETREAT, clear, upright),
        )
        return replace(survey, anchors=anchors, remarks=())

    def _approach(self, tcp: Pose, mechanism: Mechanism) -> Anchor:
        grip, opening_m = mechanism.grip, mechanism.opening_m
        x, y, z = grip.inverse().apply(tcp.position)
        facing = length(tcp.offset_to(grip)[1]) < _LINED_UP_RAD
        if facing and length([x, y]) < _LINED_UP_M and abs(z) < 2 * _STAND_OFF_M:
            purpose = (
                f"The open fingers stand on both sides of the {self.part}; close the jaws here."
            )
            return Anchor(GRIP, purpose, grip, True, opening_m)
        purpose = f"To work the target as a {self.part}, first line up with it here."
        return Anchor(BEFORE_GRIP, purpose, _behind(grip), opening_m=opening_m)


def _work_space(label: str, mechanism: Mechanism, pull_m: float) -> Touch:
    """The part and the furniture around it, with all the space that a drawer slides through."""
    x, y, _ = vector(x=1) if mechanism.outwards is None else mechanism.outwards
    size_m = vector(*_AROUND_M) + vector(x=2 * pull_m * (mechanism.outwards is not None))
    centre = mechanism.grip.position + vector(z=size_m[2] / 2 - _BELOW_M)
    return Touch(label, Pose(centre, from_rpy(0.0, 0.0, math.atan2(y, x))), size_m, How.WORK)


def _behind(pose: Pose) -> Pose:
    return pose.moved(-_STAND_OFF_M * pose.rotation[:, 2])
