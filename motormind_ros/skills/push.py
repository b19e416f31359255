"""Sliding an object along the table with closed jaws."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Anchor
from motormind_ros.core.plan import Relation
from motormind_ros.skills.base import AttemptState, Skill

if TYPE_CHECKING:
    from motormind_ros.perception.localization.solid import Located
    from motormind_ros.perception.poses.strokes import Stroke
    from motormind_ros.perception.skill_scene import SkillScene

ABOVE_PUSH, PUSH_START, PUSH_END = "above_push", "push_start", "push_end"

_ABOVE_TOP_M = 0.03
_ENDED_M = 0.012  # this near to a stroke's end, the push has been made


class Push(Skill):
    """Pushes the target into the relation to the receiver, in as many straight legs as it takes."""

    name = "push"
    planner_text = (
        "slide the target along the table, with closed jaws, into the relation to the receiver. "
        "Push only if the task says so, if it cannot be grasped, or to close a small gap that a "
        "place has left."
    )
    executor_text = (
        "(1) Go to above_push. (2) Go to push_start, then to push_end. (3) Rise 100 mm. (4) Say "
        "done, unless a remark says that the anchors are for the next leg: then do that likewise."
    )
    takes_receiver = True
    achieves = frozenset(Relation) - {Relation.HELD}

    _planned: tuple[tuple[Located, Located | None], Stroke] | None = None
    _legs = 0  # that have been pushed

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        if (target := scene.target) is None:
            return ()
        tcp, objects = scene.arm.pose.position, (target, scene.receiver)
        # Once the fingers are down, the push goes on as planned while the target moves.
        down = tcp[2] < target.solid.top
        if self._planned and self._planned[0] != objects:
            stroke = self._planned[1]
            past_m, left_m = (length((e.position - tcp)[:2]) for e in (stroke.start, stroke.end))
            if (made := left_m < min(_ENDED_M, past_m)) and (down or stroke.last):
                clear = scene.space.straight_up(target.solid.top + _ABOVE_TOP_M)
                return [Anchor(names.RETREAT, "Straight up from what was pushed.", clear)]
            self._legs += made
            self._planned = self._planned if down else None

        def in_the_way(stroke: Stroke) -> str:
            found = scene.space.in_the_way(_anchors(stroke, scene)[-1])
            return found.text if found else ""

        self._planned = self._planned or (objects, self._plan(scene, in_the_way))
        if self._legs:
            scene.remarks.append(f"the anchors are for the next leg, after the {self._legs} pushed")
        return _anchors(self._planned[1], scene)

    def _plan(self, scene: SkillScene, in_the_way: Callable[[Stroke], str]) -> Stroke:
        return scene.plan_push(scene.safe_gap(), in_the_way)

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT

    def finished(self, state: AttemptState) -> str:
        clear = state.survey.anchor(names.RETREAT) and state.is_as_high_as(names.RETREAT)
        return "the push has been made, and the fingers are clear" if clear else ""


def _anchors(stroke: Stroke, scene: SkillScene) -> list[Anchor]:
    above = scene.space.over(stroke.start, max(e.solid.top for e in stroke.pushed) + _ABOVE_TOP_M)
    ends = "A straight push from push_start ends here."
    behind = "The closed fingers stand just behind the target."
    return [
        Anchor(
            ABOVE_PUSH,
            "Hover over the start of the push, with the jaws closed.",
            above,
            opening_m=0.0,
        ),
        Anchor(PUSH_START, behind, stroke.start, contact=True, opening_m=0.0),
        stroke.anchor(PUSH_END, ends, scene.subgoal.target, *scene.slid_onto),
    ]
