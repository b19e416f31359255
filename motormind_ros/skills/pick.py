"""Grasping an object and lifting it clear."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Rejected
from motormind_ros.core.errors import NoAnchor, TooUncertain
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import AttemptState, Skill
from motormind_ros.skills.move import hover_over_target

if TYPE_CHECKING:
    from motormind_ros.perception.grasping.interface import Grasp
    from motormind_ros.perception.localization.solid import Located
    from motormind_ros.perception.skill_scene import SkillScene


class Pick(Skill):
    """Ends with the target held and lifted. Its receiver is where a later place will put it."""

    name = "pick"
    planner_text = (
        "grasp the target and lift it clear. Approaching and opening the jaws are part of it."
    )
    executor_text = (
        "(1) Go to above_target. (2) Go to grasp, and close. The robot then lifts, or lists an "
        "anchor for that."
    )
    achieves = frozenset({Relation.HELD})
    hold_after = Truth.TRUE

    # The choice among equally good grasps is kept until it is blocked, or the target remeasured.
    _planned: tuple[Located, Grasp] | None = None

    def objects(self, holding: bool) -> Sequence[str]:
        return () if holding else super().objects(holding)

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        if scene.grip:
            purpose = "Straight up, until the payload is clear of its neighbours."
            least_z = float(scene.grip.taken_at.position[2]) + scene.settings.lift_m
            clear = scene.space.straight_up(least_z)
            return [scene.way_out(names.LIFT, purpose, float(clear.position[2]))]
        if (target := scene.target) is None:
            return ()
        if target.method == "depth":
            scene.grasp_state.seen_from_afar = target
        try:
            if (
                self._planned is None
                or self._planned[0] != target
                or scene.space.in_the_way(scene.grasp_anchor(self._planned[1]))
            ):
                scene.check_uncovered()
                self._planned = target, self.grasp(scene)
        except TooUncertain as doubt:
            if not self.wants_wrist_view(scene):
                raise
            scene.remarks.append(f"no grasp before the wrist camera has looked: {doubt.message}")
            return [hover_over_target(scene)]
        except NoAnchor as cause:
            raise scene.with_neighbours(cause) from None
        grasp = self._planned[1]
        if grasp.cramped:
            scene.remarks.append("a neighbour keeps the fingers high, so the grip will be shallow")
        above = scene.space.over(grasp.pose, scene.space.hover_z(target.solid))
        hover = "Hover straight over the grasp, turned for it, with the jaws open."
        return [
            Anchor(names.ABOVE_TARGET, hover, above, opening_m=grasp.opening_m)
            if grasp.is_from_above
            else hover_over_target(scene),
            scene.grasp_anchor(grasp),
        ]

    def grasp(self, scene: SkillScene) -> Grasp:
        """Where the jaws take the target. Raises `NoAnchor`."""
        return scene.plan_grasp()

    def wants_wrist_view(self, scene: SkillScene) -> bool:
        track = scene.target_track
        if scene.grip or not scene.has_wrist_camera or track is None or track.wrist_checked:
            return False
        wide = track.located.error_m > scene.settings.refine_above_m
        return (wide and not track.is_moving) or not track.confirmed

    def check_close(self, survey: Survey, tcp: Pose) -> None:
        if target := survey.target:
            above = tcp.position[2] - (target.centre_m[2] + target.size_m[2] / 2)
            if above > 0:
                raise Rejected(f"the jaws would close {mm(above)} above the target: go to grasp")

    def follow_up(self, state: AttemptState) -> str:
        return names.LIFT if state.arm.hold is Truth.TRUE else ""

    def finished(self, state: AttemptState) -> str:
        lifted = state.arm.hold is Truth.TRUE and state.is_as_high_as(names.LIFT)
        return "something is held, and lifted clear" if lifted else ""

    def failure(self, hold: Truth, moved: bool) -> str:
        return ""  # a hold counts, even if the arm had no need to move
