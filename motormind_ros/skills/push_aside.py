"""Pushing objects apart that are packed too tightly for the jaws to take any of them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.skills.push import Push

if TYPE_CHECKING:
    from motormind_ros.perception.poses.strokes import Stroke
    from motormind_ros.perception.skill_scene import SkillScene


class PushAside(Push):
    """One push of the target and the row ahead of it. Geometry chooses which way, and how far."""

    name = "push_aside"
    summary = "make room, as a refusal advises"
    planner_text = (
        "push the target, with whatever it shoves, so that the fingers get room around the object "
        "whose pick was refused. The robot chooses the way and the distance. Use it where a "
        "refusal advises it, and then pick that object again."
    )
    takes_receiver = False
    achieves = frozenset[Relation]()

    def _plan(self, scene: SkillScene, in_the_way: Callable[[Stroke], str]) -> Stroke:
        return scene.plan_push_aside(in_the_way)

    def end_state(self) -> Requirement | None:
        return self._requirement(Relation.AT_REST, "")
