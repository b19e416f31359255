"""What a mission is told of those before it on the same graph."""

from dataclasses import dataclass

from motormind_ros.core.observations import Fix
from motormind_ros.core.plan import Outcome


@dataclass(frozen=True, eq=False)
class EarlierPose:
    """Where an object stood before a mission, and how far about z the gripper then turned it."""

    phrase: str
    fix: Fix
    turned_rad: float = 0.0


@dataclass(frozen=True, eq=False)
class EarlierMission:
    """A mission that has ended. It explains words such as "it" and "back", and is no evidence."""

    instruction: str
    outcome: Outcome
    answer: str = ""
    question: str = ""
    poses: tuple[EarlierPose, ...] = ()
