"""Setting a payload down, letting go, and withdrawing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from motormind_ros.core import anchor_names as names
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import Anchor
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import AttemptState, Skill

if TYPE_CHECKING:
    from motormind_ros.perception.localization.solid import Located
    from motormind_ros.perception.poses.release import Placement
    from motormind_ros.perception.scene.grasp_state import Grip
    from motormind_ros.perception.skill_scene import SkillScene

_ABOVE_CONTACT_M = 0.03
_RETREAT_M = 0.08  # over what was set down, so that oblique cameras see under the fingers
_REFINE_M = 0.02  # a payload hides much of the wrist's view, so only a poor estimate gains by it
_DOWN_M = 0.01  # this near to its final height, a payload has begun to slide
_TOUCHING_M = 0.003  # nobody sees a narrower gap
_TOLD_FALL_M = 0.015
_SLOW_M = 0.02  # of the way down, beyond the error of the heights
_OVER = "Hover with the payload straight over where it goes."
_DOWN = "The payload hangs just above where it goes; open the jaws here."


class Place(Skill):
    """Ends with the target released and the fingers clear. With no receiver, on the table."""

    name = "place"
    planner_text = (
        "carry the held target, set it down in the relation to the receiver, let go, and "
        'withdraw. For a free spot on the table, write receiver "" and relation other.'
    )
    executor_text = (
        "(1) Go to above_place. (2) Go to place, and open. The robot then withdraws, or lists an "
        "anchor for that."
    )
    takes_receiver = True
    achieves = frozenset(Relation) - {Relation.HELD}
    hold_before = Truth.TRUE
    usual_anchors: ClassVar[tuple[tuple[str, str], ...]] = (
        (names.ABOVE_PLACE, _OVER),
        (names.PLACE, _DOWN),
    )

    # The choice among equally good spots is kept until what it rests on changes.
    _planned: tuple[Grip, tuple[Located | None, object], Placement] | None = None

    def objects(self, holding: bool) -> Sequence[str]:
        return [self.subgoal.receiver] if holding else []

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        if scene.grip is None:
            return [_retreat(scene)]
        placement = self._placement(scene, scene.grip)
        scene.grasp_state.set_down_z = float(placement.pose.position[2])
        scene.grasp_state.drop_m = 0.0
        if placement.fall_m > _TOLD_FALL_M:
            scene.grasp_state.drop_m = min(scene.space.drop_m(placement.pose), placement.fall_m)
            fall = mm(placement.fall_m)
            scene.remarks.append(f"the gripper cannot go lower there, so the payload falls {fall}")
        if placement.short_m > _TOUCHING_M:
            short = mm(placement.short_m)
            scene.remarks.append(
                f"the gripper keeps the payload {short} short; only a push can close that"
            )
        return _anchors(placement, scene, scene.grip)

    def _placement(self, scene: SkillScene, grip: Grip) -> Placement:
        gap, goal = scene.safe_gap(), (scene.receiver, scene.places)
        if self._planned and self._planned[0] == grip:
            _, planned_for, last = self._planned
            low = scene.arm.pose.position[2] < last.pose.position[2] + _DOWN_M
            # A slide may nudge the receiver, which is then not chased.
            if planned_for == goal or (last.beside is not None and low):
                return last

        def in_the_way(placement: Placement) -> str:
            found = scene.space.in_the_way(*_anchors(placement, scene, grip)[1:])
            return found.text if found else ""

        self._planned = grip, goal, scene.plan_placement(gap, in_the_way)
        return self._planned[2]

    def wants_wrist_view(self, scene: SkillScene) -> bool:
        track = scene.receiver_track
        if scene.grip is None or track is None or track.wrist_checked:
            return False
        tight = track.located.error_m > max(_REFINE_M, track.located.solid.width / 4)
        onto = self.subgoal.relation in (Relation.IN, Relation.ON, Relation.CENTRED_ON)
        tied = any(each.score == track.score for each in track.rivals)
        return tied or (tight and onto and not track.is_moving)

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT if state.released else ""

    def finished(self, state: AttemptState) -> str:
        let_go = state.released and state.arm.hold is Truth.FALSE
        clear = let_go and state.is_as_high_as(names.RETREAT)
        return "the load is released, and the fingers are clear" if clear else ""

    def end_state(self) -> Requirement | None:
        if self.subgoal.receiver or self.subgoal.relation in (Relation.UPRIGHT, Relation.AT):
            return super().end_state()
        return self._requirement(Relation.AT_REST, "")


def _anchors(placement: Placement, scene: SkillScene, grip: Grip) -> list[Anchor]:
    down = placement.beside or placement.pose
    above = scene.space.over(down, float(down.position[2]) + _ABOVE_CONTACT_M)
    slow_m = _SLOW_M + grip.hang_error_m + placement.height_error_m
    slide = "The payload comes down here, and slides sideways to place. A move_to place does both."
    beside = Anchor(names.BESIDE_PLACE, slide, down, contact=True, slow_m=slow_m)
    return [
        Anchor(
            names.ABOVE_PLACE,
            _OVER,
            Pose(above.position, down.rotation),
        ),
        *([beside] if placement.beside else []),
        Anchor(
            names.PLACE,
            _DOWN,
            placement.pose,
            contact=True,
            opening_m=placement.opening_m,
            slow_m=slow_m,
        ),
    ]


def _retreat(scene: SkillScene) -> Anchor:
    set_down = scene.target if scene.target_track and scene.target_track.moved else None
    heights = [set_down.solid.top if set_down else float(scene.rig.table.z_at(scene.space.xy))]
    if (let_go_at := scene.grasp_state.let_go_at) is not None:
        heights.append(float(let_go_at.position[2]))
    purpose = "Straight up, clear of everything, so that the cameras see the result."
    clear = scene.space.straight_up(max(heights) + _RETREAT_M)
    return scene.way_out(names.RETREAT, purpose, float(clear.position[2]))
