"""Pressing a button with closed fingers, by geometry alone.

An arm that does not yield faults when it is blocked. So a stroke goes only a few millimetres past
the measured cap, and only if that is shaped like a button and measured to within a part of the
stroke. Strokes are counted on the arm's reported path, so an attempt that carries on after a stop
repeats none.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar, cast

import numpy as np
from pydantic import Field

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, from_rotvec, length, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.plan import Requirement
from motormind_ros.core.scene.model import Touch
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import AttemptState, Skill

if TYPE_CHECKING:
    from motormind_ros.perception.pointing.caps import Cap
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene

ABOVE_PRESS, PRESSED = "above_press", "pressed"
MAX_TIMES = 20

_CLEAR_M = 0.008  # between two strokes: the cap has come back up, whatever its error
_END_M = 0.016  # after the last, so that the anchor is not "reached" between two
_AT_END_M = 1e-6  # only a batch that has just gone there is this near
_STAND_OFF_M = 0.06
_YIELDING = 2.0  # an arm that yields goes so many times as deep, and stops where the button does
_LEAST_STROKE_M = 0.002
_COUNTS_M = 0.003  # a stroke this deep, or half of a shorter one, may have worked the button
_SMEAR_M = 0.012  # how far depth spreads a cap in the scene model
_MOVED_M = 0.015  # an estimate that shifts farther is of a button that was moved
_LEAST_HOUSING_M = 0.006  # over the table; a mat is thinner
_HOUSED = 0.3  # of a cap's surround is flat. A ball's flanks or a bottle's shoulders are less so
_ROLLS_RAD = np.radians([0, 90, -90, 180, 45, -45])


class PressFields(Reply):
    """What the planner says of a press."""

    times: Annotated[int, Field(ge=1, le=MAX_TIMES)] = 1


class Press(Skill):
    """Ends when the strokes have been made, and the fingers have backed off."""

    name = "press"
    summary = "a button or key"
    planner_text = (
        "press a button with the closed, empty fingertips, a few millimetres deep, and back off. "
        "Name a button that faces up as the target. For one that faces sideways, or has no look "
        'of its own, write target "" and give one place on its middle. Never press what cannot '
        "give way. fields: times, how often. Its requirement has relation other."
    )
    executor_text = f"(1) Go to {ABOVE_PRESS}. (2) Go to {PRESSED}. The robot then backs off."
    Fields: ClassVar[type[Reply]] = PressFields
    needs_target = False
    most_places = 1

    strokes = 0  # in this attempt
    _cap: Cap | None = None
    _tip_m = _counts_m = 0.0
    _is_down = False

    def check_step(self) -> None:
        if not (self.subgoal.target or self.subgoal.places):
            raise Rejected("a press needs a target, or one place")

    def objects(self, holding: bool) -> Sequence[str]:
        return [] if self.strokes or self.subgoal.places else [self.subgoal.target]

    def on_arm_state(self, arm: ArmState) -> None:
        if (cap := self._cap) is None:
            return
        away = arm.pose.apply(vector(z=self._tip_m)) - cap.centre
        depth_m = -float(away @ cap.normal)
        over = length(away + depth_m * cap.normal) < cap.radius_m + _SMEAR_M
        if over and depth_m >= self._counts_m and not self._is_down:
            self.strokes, self._is_down = self.strokes + 1, True
        self._is_down &= depth_m > 0

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        earlier = [e for e in scene.attempts if e.subgoal.id == self.subgoal.id and e.strokes]
        if earlier and self._cap is None:  # the fingers may hide it by now
            self._cap, self._is_down = earlier[-1]._cap, earlier[-1]._is_down
        left = self.fields.times - sum(each.strokes for each in earlier)
        cap = self._cap if earlier else self.cap(scene)
        if cap is None:
            return ()
        if any(each._has_pressed(cap) for each in scene.judged):
            raise NoAnchor(
                "this very button has already been pressed for that requirement, and a press "
                "cannot be taken back, so it is not repeated"
            )
        stroke_m = self.stroke_m(cap, scene)
        self._cap, self._tip_m = cap, scene.rig.gripper.tip_beyond_tcp_m
        self._counts_m = min(_COUNTS_M, stroke_m / 2)
        tcp = scene.arm.pose
        touches = (self._touch(cap, stroke_m),)
        if left <= 0:
            away = self._at(cap, tcp.rotation, _STAND_OFF_M)
            purpose = "The presses are made: straight back from the button."
            return [Anchor(names.RETREAT, purpose, away, through=(tcp,), touches=touches)]
        obstructions = []
        for rotation in self._fitting(cap, stroke_m, scene):
            anchors = self._pressing(cap, rotation, stroke_m, left, touches)
            if (obstruction := scene.space.in_the_way(*anchors)) is None:
                return anchors
            obstructions.append(obstruction.text)
        raise NoAnchor(obstructions[0])

    def _fitting(self, cap: Cap, stroke_m: float, scene: SkillScene) -> list[Array]:
        """The orientations in which the fingertips meet only the cap. Raises `NoAnchor`."""
        rotations, gripper = _facing(cap.normal, scene.arm.pose.rotation), scene.rig.gripper
        if scene.rig.arm.compliant:  # which goes down onto a button's housing too
            return rotations
        half_m = np.array([gripper.finger_width_m / 2, gripper.finger_thickness_m])
        own_m = scene.target.solid.length / 2 if scene.target else math.inf
        if free := [e for e in rotations if not cap.is_crowded(e, half_m, stroke_m, own_m)]:
            return free
        raise NoAnchor(
            f"the closed fingertips are {mm(2 * half_m[0])} by {mm(2 * half_m[1])}, and would also "
            "press what is next to the button"
        )

    def _has_pressed(self, cap: Cap) -> bool:
        own = self._cap
        return bool(own and self.strokes and length(own.centre - cap.centre) < _MOVED_M)

    def cap(self, scene: SkillScene) -> Cap | None:
        """What to press. Its height is kept from the first look, before the gripper is over it."""
        if scene.places:
            place = scene.places[0]
            guess, normal = place.position, np.array(place.normal) if place.normal else None
            if place.method == "objects":  # which is at their base
                solids = (each.located.solid for each in scene.tracks)
                tops = [each.top for each in solids if each.outside_by(guess) < 0]
                guess = np.append(guess[:2], max(tops, default=guess[2]))
            return self._cap or _measured(guess, normal, scene)
        if (target := scene.target) is None:
            return None
        top = np.append(target.solid.xy, target.solid.top)
        cap = self._cap
        if cap is None or length((top - cap.centre)[:2]) > _MOVED_M:
            cap = _measured(top, None, scene)
        if target.method != "wrist":
            return cap
        return replace(cap, centre=np.append(target.solid.xy, cap.centre[2]))

    def stroke_m(self, cap: Cap, scene: SkillScene) -> float:
        """How far the fingertips pass the cap. Raises `NoAnchor` if that might block the arm."""
        most_m = scene.settings.press_m
        if scene.rig.arm.compliant:
            return _YIELDING * most_m
        stroke_m = min(most_m, cap.proud_m - cap.error_m)
        if stroke_m < min(_LEAST_STROKE_M, most_m):
            raise NoAnchor(
                "nothing is measured to stand out there as a button does, and this arm faults on "
                "what does not give way"
            )
        if doubt := _unlike_a_button(cap, scene):
            raise NoAnchor(f"{doubt}, and this arm faults on what does not give way")
        if cap.error_m > stroke_m / 2:
            raise NoAnchor(
                f"the button is measured only to within {mm(cap.error_m)}, too little for a stroke "
                f"of {mm(stroke_m)} on an arm that does not yield; calibrate the cameras better"
            )
        return stroke_m

    def _at(self, cap: Cap, rotation: Array, out_m: float) -> Pose:
        """The TCP's pose with the fingertips so far out from the cap."""
        return Pose(cap.centre + (out_m + self._tip_m) * cap.normal, rotation)

    def _touch(self, cap: Cap, stroke_m: float) -> Touch:
        side_m, deep_m = 2 * (cap.radius_m + _SMEAR_M), stroke_m + _SMEAR_M
        pose = Pose(cap.centre, _facing(cap.normal, np.eye(3))[0])
        label = self.subgoal.target or self.subgoal.places[0].text
        return Touch(label, pose, vector(side_m, side_m, 2 * deep_m), round=True)

    def _pressing(
        self, cap: Cap, rotation: Array, stroke_m: float, times: int, touches: tuple[Touch, ...]
    ) -> list[Anchor]:
        above, clear, down, end = (
            self._at(cap, rotation, each) for each in (_STAND_OFF_M, _CLEAR_M, -stroke_m, _END_M)
        )
        strokes = "one press" if times == 1 else f"{times} presses"
        return [
            Anchor(ABOVE_PRESS, "The closed fingers point at the button.", above, opening_m=0.0),
            Anchor(
                PRESSED,
                f"The way here makes the {strokes} still to do, and ends just off the button.",
                end,
                contact=True,
                opening_m=0.0,
                through=(above, *[clear, down] * times),
                slow_m=2 * times * (_CLEAR_M + stroke_m) + _END_M,
                touches=touches,
            ),
        ]

    def wants_wrist_view(self, scene: SkillScene) -> bool:
        track = scene.target_track
        pressed = any(e.strokes for e in scene.attempts if e.subgoal.id == self.subgoal.id)
        if pressed or scene.places or track is None or track.wrist_checked:
            return False
        return track.located.error_m > scene.settings.refine_above_m or not track.confirmed

    def check_move(self, anchor: Anchor, tcp: Pose) -> None:
        if anchor.name == PRESSED and length(anchor.pose.position - tcp.position) < _AT_END_M:
            raise Rejected(f"one move_to {PRESSED} makes all the presses: do not repeat it")

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT

    def finished(self, state: AttemptState) -> str:
        backed_off = state.survey.anchor(names.RETREAT) and state.is_at(names.RETREAT)
        return "the strokes are made, and the fingers have backed off" if backed_off else ""

    def end_state(self) -> Requirement | None:
        return self.own_end_state()

    def failure(self, hold: Truth, moved: bool) -> str:
        return ""  # an earlier attempt may have made every stroke

    def measure(self, scene: EndScene) -> Measurement:
        made = sum(each.strokes for each in scene.attempts_for(self.subgoal))
        words = f"strokes into the button's cap: {made} made, {self.fields.times} asked for"
        return Measurement(Truth.TRUE if made >= self.fields.times else Truth.FALSE, words)


def _unlike_a_button(cap: Cap, scene: SkillScene) -> str:
    """Why it is more likely an object's top than a low cap on a panel or housing; or empty."""
    foot, most_m = cap.centre - cap.tall_m * cap.normal, scene.settings.button_height_m
    if foot[2] - float(scene.rig.table.z_at(foot)) < _LEAST_HOUSING_M:
        return "it stands on the table itself, with no housing around it as a button has"
    if cap.tall_m > most_m:
        return f"it stands out by {mm(cap.tall_m)}, where a button does by at most {mm(most_m)}"
    if cap.housed < _HOUSED:
        return "it has no flat panel around it as a button has"
    return ""


def _measured(guess: Array, normal: Array | None, scene: SkillScene) -> Cap:
    """The cap there. Fingers that an earlier attempt left just off it hide it, so that is kept."""
    tips = scene.arm.pose.apply(vector(z=scene.rig.gripper.tip_beyond_tcp_m))
    for cap in filter(None, (each._cap for each in reversed(scene.attempts))):
        if length(guess - cap.centre) < _MOVED_M and length(tips - cap.centre) < _END_M:
            return cast("Cap", cap)
    return scene.measure_cap(guess, normal)


def _facing(normal: Array, rotation: Array) -> list[Array]:
    """Orientations in which the tool points against the normal, nearest to this one first."""
    axis = np.cross(rotation[:, 2], -normal)
    angle = math.atan2(length(axis), float(rotation[:, 2] @ -normal))
    axis = axis / length(axis) if length(axis) > 1e-9 else rotation[:, 0]
    nearest = from_rotvec(angle * axis) @ rotation
    return [from_rotvec(roll * normal) @ nearest for roll in _ROLLS_RAD]
