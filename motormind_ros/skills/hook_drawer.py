"""Opening or shutting a drawer with an arm that does not yield."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import Anchor, Measurement, Survey
from motormind_ros.core.plan import Requirement
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import AttemptState, Skill
from motormind_ros.skills.slide_drawer import SlideDrawer

if TYPE_CHECKING:
    from motormind_ros.perception.handling.drawers import Sliding
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene


class DrawerFields(Reply):
    """Which way, and how far."""

    to: Literal["open", "shut"]
    travel_mm: Annotated[float, Field(ge=0, le=500)]
    proud_mm: Annotated[float, Field(ge=0, le=50)]


class HookDrawer(Skill):
    """Measures the drawer's axis and travel, and never closes the jaws on its handle."""

    name = "hook_drawer"
    summary = "open or shut a drawer"
    planner_text = (
        "pull a drawer open by its bar handle, or push it shut. The target is the handle. Its "
        "requirement has relation other. Its fields are: to, open or shut; travel_mm, 0 unless the "
        "task says how far to open it; proud_mm, 0 if its front is flush with the furniture "
        "around it when shut, or else about 20. An opening that only gives access serves the "
        "requirement of what goes in or out. Shut a drawer on its contents in a later stage "
        "(more: true), so that they are first seen there."
    )
    executor_text = (
        "(1) Go to close_look, if it is offered. (2) Go to slid, and again if it is offered again. "
        "(3) Go to retreat. Never close or open the jaws."
    )
    Fields = DrawerFields

    work: Sliding | None = None

    @classmethod
    def suits(cls, rig: Rig) -> bool:
        """Any with depth, but for one that can grip the handle and yield to it."""
        return any(each.depth for each in rig.cameras.values()) and not SlideDrawer.suits(rig)

    def objects(self, holding: bool) -> Sequence[str]:
        return () if self.work and self.work.drawer else [self.subgoal.target]

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        from motormind_ros.perception.handling.drawers import Sliding

        asked = self.fields
        self.work = self.work or Sliding(
            asked.to == "open", asked.travel_mm / 1000, asked.proud_mm / 1000
        )
        anchor = self.work.anchor(scene)
        if self.work.touches and self.work.drawer:
            self.worked_at = self.work.drawer.frame.position
        return [anchor]

    def amended(self, survey: Survey, scene: SkillScene) -> Survey:
        return replace(survey, touches=self.work.touches) if self.work else survey

    def check_close(self, survey: Survey, tcp: Pose) -> None:
        raise Rejected("a grip on the handle would jam the arm: go to the anchor, and no more")

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT

    def finished(self, state: AttemptState) -> str:
        clear = state.survey.anchor(names.RETREAT) and state.is_at(names.RETREAT)
        return "the drawer has been slid, and the fingers are clear" if clear else ""

    def end_state(self) -> Requirement | None:
        return replace(self.own_end_state(), subject="")  # the handle is measured with its drawer

    def failure(self, hold: Truth, moved: bool) -> str:
        return ""  # it may have stood as asked from the start

    def measure(self, scene: EndScene) -> Measurement:
        from motormind_ros.perception.handling.drawer_fit import clouds_of

        for each in reversed(scene.attempts):
            same = each.subgoal.target.casefold() == self.subgoal.target.casefold()
            if same and each.fields == self.fields and each.work:
                found: Measurement = each.work.measure(clouds_of(scene.frame_set, scene.robot))
                return found
        return Measurement(Truth.UNKNOWN, "the drawer has not been measured")
