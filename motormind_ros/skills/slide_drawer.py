"""Opening or shutting a drawer by its handle."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motormind_ros.core.observations import Anchor
from motormind_ros.skills.articulated import Articulated

if TYPE_CHECKING:
    from motormind_ros.perception.poses.mechanisms import Mechanism
    from motormind_ros.perception.skill_scene import SkillScene

PULLED, PUSHED = "pulled", "pushed"


class SlideDrawer(Articulated):
    """Pulls or pushes along the normal of the drawer's front."""

    name = "slide_drawer"
    summary = "open or shut a drawer"
    planner_text = (
        "grip a drawer's handle, which is the target, pull it open or push it shut, and let go."
    )
    executor_text = (
        "(1) Go to before_grip. (2) Go to grip, and close. (3) Go to pulled or pushed. (4) Open. "
        "(5) Go to backed_off, then to retreat. (6) Say done."
    )
    part = "handle"
    straight_anchors = (*Articulated.straight_anchors, PULLED, PUSHED)

    def find(self, scene: SkillScene) -> Mechanism:
        return scene.find_handle()

    def working(self, scene: SkillScene, mechanism: Mechanism) -> tuple[tuple[Anchor, ...], str]:
        assert mechanism.outwards is not None
        tcp, pull = scene.arm.pose, scene.settings.pull_m * mechanism.outwards
        return (
            Anchor(PULLED, "Straight out, which opens a drawer.", tcp.moved(pull), True),
            Anchor(PUSHED, "Straight in, which shuts it.", tcp.moved(-pull), True),
        ), "The jaws hold the handle: go to pulled or pushed, then open."
