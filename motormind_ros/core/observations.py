"""What perception reports."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Protocol

from motormind_ros.core.geometry import Array, Pose, from_rotvec, vector
from motormind_ros.core.motion import ArmState, Payload
from motormind_ros.core.scene.model import SMEAR_M, How, Obstruction, SceneModel, Touch
from motormind_ros.core.values import Ids, Truth

_MOST_SPREAD_M = 0.02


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

    def touch(self, how: How = How.TOUCH) -> Touch:
        """Leave to touch or push it: its box, wider by what depth may have spread it."""
        spread_m = min(SMEAR_M + self.error_m / 2, _MOST_SPREAD_M)
        pose = Pose(self.centre_m, from_rotvec([0, 0, self.yaw_rad]))
        return Touch(self.label, pose, self.size_m + 2 * spread_m, how)


@dataclass(frozen=True, eq=False)
class Anchor:
    """A named TCP pose in the base frame, which a skill offers the executor's model.

    A route is planned to the first of `through`. From there the TCP goes in straight lines, and
    a tool that is on those already carries on. With no `through`, it comes down from above.
    """

    name: str
    purpose: str
    pose: Pose
    contact: bool = False
    opening_m: float | None = None  # set before the straight lines, unless something is held
    through: tuple[Pose, ...] = ()
    slow_m: float | None = None  # how much of the way's end is slow; by default 20 mm at a contact
    # With `contact` and none of these: the target, or what the payload comes to rest on.
    touches: tuple[Touch, ...] = ()
    push: bool = False  # the straight lines are pushes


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
    scene: SceneModel | None = None
    touches: tuple[Touch, ...] = ()  # by any move, beside what each anchor allows
    obstruction: Obstruction | None = None  # why no route leads to the anchors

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
    places_m: tuple[Array, ...] = ()  # of an intrusion: points on it, in the base frame


class Observer(Protocol):
    """Whatever gives a role its observations."""

    async def observe(self, ids: Ids) -> Observation: ...
