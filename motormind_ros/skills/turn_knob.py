"""Turning a knob about an upright axis."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motormind_ros.core.observations import Anchor
from motormind_ros.skills.articulated import Articulated

if TYPE_CHECKING:
    from motormind_ros.perception.poses.mechanisms import Mechanism
    from motormind_ros.perception.skill_scene import SkillScene


class TurnKnob(Articulated):
    """Grips it from above. The model chooses the direction and the angle."""

    name = "turn_knob"
    summary = "a knob"
    planner_text = "grip a knob, which is the target, turn it, and let go."
    executor_text = (
        "(1) Go to before_grip. (2) Go to grip, and close. (3) Rotate. (4) Open. (5) Go to "
        "backed_off, then to retreat. (6) Say done."
    )
    part = "knob"

    def find(self, scene: SkillScene) -> Mechanism:
        return scene.find_knob()

    def working(self, scene: SkillScene, mechanism: Mechanism) -> tuple[tuple[Anchor, ...], str]:
        return (), "The jaws hold the knob: rotate with turn_left or turn_right, then open."
