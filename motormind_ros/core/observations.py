"""What perception reports."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from motormind_ros.core.geometry import Array, Pose, vector
from motormind_ros.core.motion import ArmState, Payload
from motormind_ros.core.values import Ids, Truth


class Mount(Enum):
    """Whether a camera stands still or moves with the tool."""

    FIXED = "fixed"
    WRIST = "wrist"


@dataclass(frozen=True)
class View:
    """One camera's picture, at the size that a model is shown."""

    camera: str
    mount: Mount
    width: int
    height: int
    jpeg: bytes
    arrival_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Observation:
    """The arm's state and a view from each camera. Perception keeps its frames by `id`."""

    id: str
    arm: ArmState
    views: tuple[View, ...]


@dataclass(frozen=True, eq=False)
class Fix:
    """An object's pose estimate: an upright box in the base frame, with a horizontal error bar."""

    label: str
    centre_m: Array
    size_m: Array
    yaw_rad: float
    error_m: float
    disagreement_m: float
    method: str
    cameras: tuple[str, ...]
    velocity_m_s: Array = field(default_factory=vector)


@dataclass(frozen=True, eq=False)
class Anchor:
    """A named TCP pose in the base frame, which a skill offers the executor's model."""

    name: str
    purpose: str
    pose: Pose
    contact: bool = False
    opening_m: float | None = None


@dataclass(frozen=True, eq=False)
class Survey:
    """What perception measured for one subgoal on one observation."""

    ids: Ids
    observation_id: str
    target: Fix | None = None
    receiver: Fix | None = None
    anchors: tuple[Anchor, ...] = ()
    payload: Payload | None = None
    clearance_m: float | None = None
    transit_z_m: float = 0.0
    settled: bool = True
    missing: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def anchor(self, name: str) -> Anchor | None:
        return next((each for each in self.anchors if each.name == name), None)


@dataclass(frozen=True)
class Measurement:
    """Whether geometry finds that a requirement holds, and the figures in words."""

    truth: Truth
    evidence: str


class EffectKind(Enum):
    """What has happened to an object that the task did not ask for."""

    MOVED = "moved"
    IN_RECEIVER = "in_receiver"
    CLINGING = "clinging"  # to a finger of the open jaws


@dataclass(frozen=True)
class SideEffect:
    """Something that has happened to an object, and that the task did not ask for."""

    kind: EffectKind
    phrase: str
    receiver: str
    text: str


@dataclass(frozen=True)
class SceneReport:
    """The required end states and the rest of the table, all as one look shows them."""

    measurements: tuple[Measurement, ...]
    side_effects: tuple[SideEffect, ...] = ()
    changed: bool = False  # since the last report


@dataclass(frozen=True, eq=False)
class MarkedObject:
    """An object with a number, by which a model can choose it."""

    number: int
    phrases: tuple[str, ...] = ()
    shift_m: Array = field(default_factory=vector)
    held: bool = False


@dataclass(frozen=True)
class Crop:
    """A marked object's box, as shares of the image's width and height."""

    number: int
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class CloseUp:
    """One camera's enlarged crops of the marked objects, side by side in one picture."""

    viewpoint: str
    sheet: View
    crops: tuple[Crop, ...]


class ChangeKind(Enum):
    """What the change detector can report."""

    TARGET_MOVED = "target_moved"
    RECEIVER_MOVED = "receiver_moved"
    PAYLOAD_DROPPED = "payload_dropped"
    INTRUSION = "intrusion"
    ELSEWHERE = "elsewhere"
    CAMERA_MOVED = "camera_moved"  # from the cameras' cross-check, which leaves it out


@dataclass(frozen=True)
class Change:
    """Something that changed during an attempt, and that the robot did not do."""

    ids: Ids
    kind: ChangeKind
    subject: str
    text: str
    cameras: tuple[str, ...] = ()
    seen_s: float = 0.0


class Observer(Protocol):
    """Whatever gives a role its observations."""

    async def observe(self, ids: Ids) -> Observation: ...
