"""Gripping a long object at a pointed place, so that the rest of it stands out from the jaws."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motormind_ros.skills.pick import Pick

if TYPE_CHECKING:
    from motormind_ros.perception.grasping.interface import Grasp
    from motormind_ros.perception.skill_scene import SkillScene


class PickAt(Pick):
    """A pick from above, with the jaws closing across the target's length."""

    name = "pick_at"
    summary = "grip by one end"
    planner_text = (
        "as pick, but grip a long target that lies flat at its one place, such as near an end of "
        "a peg or on the handle of a tool. Mark that place with a box and no objects."
    )
    least_places = most_places = 1

    def grasp(self, scene: SkillScene) -> Grasp:
        return scene.sticks.grasp_at(scene.places[0].position)
