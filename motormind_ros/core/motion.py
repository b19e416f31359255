"""What the controller is asked to do, and what it reports."""

from dataclasses import dataclass, field
from enum import Enum

from motormind_ros.core.geometry import Array, Pose, vector
from motormind_ros.core.values import Ids, Truth

HEARTBEAT_PERIOD_S = 0.2  # between a node's heartbeats, by the wall clock


class Kind(Enum):
    MOVE = "move"
    PUSH = "push"  # a slow, bounded move that ends at contact on an arm that senses it
    GRIPPER = "gripper"
    WAIT = "wait"
    HOME = "home"


@dataclass(frozen=True, eq=False)
class Primitive:
    kind: Kind
    translation_m: Array = field(default_factory=vector)
    rotation_rad: Array = field(default_factory=vector)
    opening_m: float = 0.0
    duration_s: float = 0.0
    slow: bool = False


@dataclass(frozen=True, eq=False)
class Payload:
    label: str
    pose_in_tcp: Pose
    size_m: Array


@dataclass(frozen=True, eq=False)
class Batch:
    ids: Ids
    epoch: str
    observation_id: str
    start: Pose
    primitives: tuple[Primitive, ...]
    payload: Payload | None = None


@dataclass(frozen=True, eq=False)
class ArmState:
    stamp_s: float = 0.0
    pose: Pose = field(default_factory=Pose)
    joints_rad: tuple[float, ...] = ()
    opening_m: float = 0.0
    hold: Truth = Truth.UNKNOWN
    moving: bool = False
    armed: bool = False
    fault: str = ""
    epoch: str = ""
    motion_s: float = 0.0
    senses_contact: bool = False


class BatchStatus(Enum):
    COMPLETED = "completed"
    REFUSED = "refused"  # nothing moved; another batch may pass (envelope, limits, operator)
    STALE = "stale"  # nothing moved; the attempt, epoch or start pose is out of date
    STOPPED = "stopped"  # a stop or cancel ended it, and standstill is confirmed
    UNCONFIRMED = "unconfirmed"  # a stop was sent, and standstill could not be confirmed
    FAULTED = "faulted"  # the arm is disarmed or at fault, and needs the operator
    DRY_RUN = "dry_run"  # it passed every check, and nothing moved


@dataclass(frozen=True, eq=False)
class BatchResult:
    ids: Ids
    status: BatchStatus
    reason: str
    requested: tuple[Primitive, ...]
    accepted: tuple[Primitive, ...]
    executed: tuple[Primitive, ...]
    arm: ArmState


class StopCause(Enum):
    OPERATOR = "operator"
    WATCHDOG = "watchdog"
    UNSAFE = "unsafe"
    TASK = "task"


@dataclass(frozen=True)
class Stop:
    cause: StopCause
    reason: str
    ids: Ids = field(default_factory=Ids)


@dataclass(frozen=True)
class Heartbeat:
    node: str
    controller_boot: str
    problem: str = ""
