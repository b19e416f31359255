"""Perception's instances of the skills: one for each attempt, which keeps that attempt's state."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from motormind_ros.core.geometry import Array
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Measurement
from motormind_ros.core.plan import Requirement, Subgoal
from motormind_ros.core.values import Ids
from motormind_ros.perception.predicates.end_scene import EndScene, attempts_for
from motormind_ros.perception.survey import AnchorSource


class SkillInstances:
    """Those of the present attempt, and the mission's earlier ones."""

    def __init__(self, skill_of: Callable[[Subgoal], AnchorSource]) -> None:
        self.make = skill_of
        self.attempt = Ids()
        self._present: dict[Subgoal, AnchorSource] = {}
        self._attempted: list[tuple[str, AnchorSource]] = []  # by name
        # The attempts that the latest verdict on the task took in, by what they were to meet.
        self._judged: dict[Requirement, list[AnchorSource]] = {}

    def new_mission(self) -> None:
        self._attempted, self._judged = [], {}

    def of(self, ids: Ids, subgoal: Subgoal) -> AnchorSource:
        """The same one for as long as the attempt lasts."""
        if ids != self.attempt:
            self.attempt, self._present = ids, {}
        if subgoal not in self._present:
            self._present[subgoal] = self.make(subgoal)
            self._attempted.append((subgoal.skill, self._present[subgoal]))
        return self._present[subgoal]

    def on_arm_state(self, arm: ArmState) -> None:
        for skill in self._present.values():
            skill.on_arm_state(arm)

    @property
    def worked_at(self) -> list[Array]:
        """The base-frame points at which the present attempt has gripped a mechanism."""
        return [each.worked_at for each in self._present.values() if each.worked_at is not None]

    def attempts_at(self, subgoal: Subgoal) -> tuple[AnchorSource, ...]:
        """The mission's instances of its skill, oldest first."""
        return tuple(skill for name, skill in self._attempted if name == subgoal.skill)

    def measure(self, subgoal: Subgoal, scene: EndScene) -> Measurement:
        """An end state that the skill measures itself."""
        return self.make(subgoal).measure(replace(scene, attempts=self.attempts_at(subgoal)))

    def on_verdict(self, requirements: Iterable[Requirement]) -> None:
        """These have been judged, on the attempts so far."""
        for each in requirements:
            if step := each.subgoal:
                self._judged[each] = attempts_for(step, self.attempts_at(step))

    def judged(self, requirements: Iterable[Requirement]) -> tuple[AnchorSource, ...]:
        """The attempts that the latest verdict on these took in."""
        return tuple(skill for each in requirements for skill in self._judged.get(each, ()))
