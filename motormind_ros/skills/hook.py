"""Sliding an object along the table with the side of a stick that the jaws hold."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import AttemptState, Skill

if TYPE_CHECKING:
    from motormind_ros.perception.skill_scene import SkillScene

_ENDED_M = 0.005  # this near to the stroke's end, it has been made
_ABOVE_M = 0.06  # the rise afterwards


class Hook(Skill):
    """One straight stroke. The target may lie beyond the arm's own reach."""

    name = "hook"
    summary = "slide it with a held stick"
    planner_text = (
        "slide the target along the table into the relation to the receiver, with the side of a "
        "stick that the jaws hold. Take the stick first with pick_at, near one end, and place it "
        "afterwards."
    )
    executor_text = "(1) Go to hooked. The robot then rises."
    takes_receiver = True
    achieves = frozenset(Relation) - {Relation.HELD}
    hold_before = hold_after = Truth.TRUE

    _stroke: Anchor | None = None
    _made = False

    def objects(self, holding: bool) -> Sequence[str]:
        return () if self._made else super().objects(holding)

    def on_arm_state(self, arm: ArmState) -> None:
        if self._stroke and length(arm.pose.position - self._stroke.pose.position) < _ENDED_M:
            self._made = True

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        if self._stroke and self._made:
            clear = scene.space.straight_up(float(self._stroke.pose.position[2]) + _ABOVE_M)
            return [Anchor(names.RETREAT, "Straight up from what was moved.", clear)]
        if scene.target is None or scene.grip is None:
            return ()
        self._stroke = scene.sticks.hooked()
        return [self._stroke]

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT

    def finished(self, state: AttemptState) -> str:
        clear = state.survey.anchor(names.RETREAT) and state.is_as_high_as(names.RETREAT)
        return "the stroke has been made, and the stick is clear" if clear else ""

    def end_state(self) -> Requirement | None:
        return self._requirement(self.subgoal.relation, self.subgoal.receiver)
