"""The scene as a skill sees it when it measures an end state of its own."""

from dataclasses import dataclass
from typing import Any

from motormind_ros.core.places import Place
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
