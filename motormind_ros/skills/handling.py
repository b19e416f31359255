"""What reorienting and pouring share: one subgoal takes an object up, and sets it down again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Anchor
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import REACHED_M, AttemptState, Skill
from motormind_ros.skills.move import hover_over_target

if TYPE_CHECKING:
    from motormind_ros.perception.skill_scene import SkillScene

_Same = TypeVar("_Same", bound=Skill)


def earlier(skill: _Same, attempts: Sequence[Any]) -> list[_Same]:
    """The other attempts at the same work, oldest first. A revised plan renumbers its subgoals."""

    def work(step: Subgoal) -> tuple[object, ...]:
        return step.target.casefold(), step.receiver.casefold(), step.fields, step.requirement

    return [e for e in attempts if e is not skill and work(e.subgoal) == work(skill.subgoal)]


class Handling(Skill):
    """Chooses its grasp for what follows it. It ends with empty jaws, clear of the object."""

    achieves: ClassVar[frozenset[Relation]] = frozenset()

    _holding = False
    _retreat: Anchor | None = None  # from a release until the tool is there

    @property
    def grasps(self) -> bool:
        return True

    @property
    def has_payload(self) -> bool:
        return True

    def resume(self, scene: SkillScene) -> None:
        """Take over what earlier attempts have done, or read the goal. Called at every survey."""

    def is_done(self) -> bool:
        """Whether it needs no further grasp."""
        raise NotImplementedError

    def taking(self, scene: SkillScene) -> Anchor:
        """The anchor `grasp`. Raises `NoAnchor`."""
        raise NotImplementedError

    def carrying(self, scene: SkillScene) -> Anchor:
        """The next anchor while the jaws hold it; at last, `place`. Raises `NoAnchor`."""
        raise NotImplementedError

    def released(self, scene: SkillScene) -> None:
        """Called once the jaws have let go."""

    def objects(self, holding: bool) -> Sequence[str]:
        return () if holding or self._holding else super().objects(holding)

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        from motormind_ros.perception.grasping.selection import check_known
        from motormind_ros.perception.handling.stages import retreat

        self.resume(scene)
        if scene.grip:
            self._holding, anchor = True, self.carrying(scene)
            if anchor.name == names.PLACE:
                scene.grasp_state.set_down_z = float(anchor.pose.position[2])
            return [anchor]
        if self._holding:
            self.released(scene)
            self._holding, self._retreat = False, retreat(scene)
        tcp = scene.arm.pose
        if self._retreat and length(self._retreat.pose.position - tcp.position) > REACHED_M:
            return [self._retreat]
        self._retreat = None
        if self.is_done():
            return [Anchor(names.RETREAT, "Nothing is left to do.", tcp, through=(tcp,))]
        if self.wants_wrist_view(scene):
            return [hover_over_target(scene)]
        check_known(scene.grasp_request())
        return [self.taking(scene)]

    def wants_wrist_view(self, scene: SkillScene) -> bool:
        track = scene.target_track
        if scene.grip or self._retreat or not scene.has_wrist_camera or self.is_done():
            return False
        return track is not None and not track.wrist_checked

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT if state.released else ""

    def finished(self, state: AttemptState) -> str:
        clear = state.survey.anchor(names.RETREAT) and state.is_at(names.RETREAT)
        return "it is set down, and the fingers are clear" if clear else ""

    def end_state(self) -> Requirement | None:
        return self.own_end_state()

    def failure(self, hold: Truth, moved: bool) -> str:
        return ""  # it may have rested as asked from the start
