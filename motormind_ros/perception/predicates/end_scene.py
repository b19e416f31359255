"""The scene as a skill sees it when it measures an end state of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from motormind_ros.core.places import Place
from motormind_ros.core.plan import Subgoal
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.tracking.tracks import Track


@dataclass(frozen=True, eq=False)
class EndScene:
    """One observation, for one requirement. A track is None if its object is held or not seen."""

    frame_set: FrameSet
    robot: RobotGeometry
    subject: Track | None
    reference: Track | None
    places: tuple[Place | None, ...]  # the subgoal's, resolved; None if its object is not seen
    # Perception's instances of this skill in the mission's attempts so far, oldest first.
    attempts: tuple[Any, ...] = ()

    def attempts_for(self, subgoal: Subgoal) -> list[Any]:
        """Those at this subgoal, and at any that a revision has put in its place."""
        return attempts_for(subgoal, self.attempts)


def attempts_for(subgoal: Subgoal, attempts: Sequence[Any]) -> list[Any]:
    """See `EndScene.attempts_for`."""
    alike = [each for each in attempts if each.subgoal.requirement == subgoal.requirement]
    first = next((n for n, each in enumerate(alike) if each.subgoal.id == subgoal.id), 0)
    return alike[first:]
