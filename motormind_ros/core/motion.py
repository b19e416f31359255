"""What the controller is asked to do, and what it reports."""

from dataclasses import dataclass, field
from enum import Enum

from motormind_ros.core.geometry import Array, Pose, vector
from motormind_ros.core.names import Name
from motormind_ros.core.scene.model import Obstruction, SceneModel, Touch
from motormind_ros.core.values import Ids, Truth

HEARTBEAT_PERIOD_S = 0.2  # between a node's heartbeats, by the wall clock


class Kind(Enum):
    """What a primitive does."""

    MOVE = "move"
    PUSH = "push"  # a slow, bounded move that ends at contact on an arm that senses it
    GRIPPER = "gripper"
    WAIT = "wait"
    HOME = "home"


@dataclass(frozen=True, eq=False)
class Primitive:
    """One step. Its translation and its rotation vector are relative, along the base's axes."""

    kind: Kind
    translation_m: Array = field(default_factory=vector)
    rotation_rad: Array = field(default_factory=vector)
    opening_m: float = 0.0
    duration_s: float = 0.0
    slow: bool = False


@dataclass(frozen=True, eq=False)
class Payload:
    """What the jaws hold, as a box in the TCP's frame."""

    label: str
    pose_in_tcp: Pose
    size_m: Array
    round: bool = False  # a cylinder about the box's z


@dataclass(frozen=True, eq=False)
class Batch:
    """Primitives to run in order. It is void unless `epoch` stands and the TCP is at `start`."""

    ids: Ids
    epoch: str
    observation_id: str
    start: Pose
    primitives: tuple[Primitive, ...]
    payload: Payload | None = None
    scene: SceneModel | None = None  # without it, only the rig's geometry is checked
    touches: tuple[Touch, ...] = ()


@dataclass(frozen=True, eq=False)
class ArmState:
    """The controller's measured view of the arm. `pose` is the TCP's, in the base frame."""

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
    stop_cause: str = ""  # the `StopCause`, if a stop latched the fault


class BatchStatus(Enum):
    """How a batch ended."""

    COMPLETED = "completed"
    REFUSED = "refused"  # nothing moved; another batch may pass (envelope, limits, operator)
    STALE = "stale"  # nothing moved; the attempt, epoch or start pose is out of date
    STOPPED = "stopped"  # a stop or cancel ended it, and standstill is confirmed
    UNCONFIRMED = "unconfirmed"  # a stop was sent, and standstill could not be confirmed
    FAULTED = "faulted"  # the arm is disarmed or at fault, and needs the operator
    DRY_RUN = "dry_run"  # it passed every check, and nothing moved


@dataclass(frozen=True, eq=False)
class BatchResult:
    """A batch as it was requested, as the controller accepted it, and as it was measured."""

    ids: Ids
    status: BatchStatus
    reason: str
    requested: tuple[Primitive, ...]
    accepted: tuple[Primitive, ...]
    executed: tuple[Primitive, ...]
    arm: ArmState
    obstruction: Obstruction | None = None  # what a refused path would have met


class StopCause(Name):
    """Who stops the arm. `TASK` ends one attempt; every other cause disarms."""

    OPERATOR = "operator"
    WATCHDOG = "watchdog"
    UNSAFE = "unsafe"
    TASK = "task"


@dataclass(frozen=True)
class Stop:
    """A request to halt the arm. A task stop counts only for the attempt in `ids`."""

    cause: StopCause
    reason: str
    ids: Ids = field(default_factory=Ids)


@dataclass(frozen=True)
class Heartbeat:
    """A node's sign of life, with the controller that it has heard from and any trouble it has."""

    node: str
    controller_boot: str
    problem: str = ""
