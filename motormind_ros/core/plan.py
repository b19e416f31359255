"""What a mission is made of: requirements, subgoals, attempts and verdicts."""

from dataclasses import dataclass, field
from enum import Enum

from motormind_ros.core.names import Name
from motormind_ros.core.observations import Observation
from motormind_ros.core.places import Place
from motormind_ros.core.values import Ids, Truth


class Relation(Enum):
    """Directions are the robot's: left is +y, and in front of is nearer to the base (-x)."""

    IN = "in"
    ON = "on"
    CENTRED_ON = "centred_on"
    OUT_OF = "out_of"  # neither in the reference nor on it
    NEAR = "near"
    LEFT_OF = "left_of"
    RIGHT_OF = "right_of"
    IN_FRONT_OF = "in_front_of"
    BEHIND = "behind"
    HELD = "held"
    RELEASED = "released"
    UPRIGHT = "upright"
    AT_REST = "at_rest"
    AT = "at"  # a place
    BY_SKILL = "by_skill"  # an end state that a skill measures itself
    OTHER = "other"

    @property
    def is_lateral(self) -> bool:
        """Whether the two objects stand side by side, so that their edges have a gap."""
        sides = (Relation.LEFT_OF, Relation.RIGHT_OF, Relation.IN_FRONT_OF, Relation.BEHIND)
        return self is Relation.NEAR or self in sides


@dataclass(frozen=True)
class Subgoal:
    """One step of a plan. `skill` names a `Skill`, and `requirement` is an index."""

    id: str
    skill: str
    text: str
    criterion: str
    target: str = ""
    receiver: str = ""
    relation: Relation = Relation.OTHER
    requirement: int = 0
    min_gap_m: float | None = None
    max_gap_m: float | None = None
    places: tuple[Place, ...] = ()
    fields: str = ""  # the skill's own, as a JSON object


@dataclass(frozen=True)
class Requirement:
    """An end state. Gaps bound a lateral relation, edge to edge; at most 0 means touching."""

    text: str
    relation: Relation = Relation.OTHER
    subject: str = ""
    reference: str = ""
    count: int | None = None
    seconds: float = 0.0
    min_gap_m: float | None = None
    max_gap_m: float | None = None
    place: Place | None = None  # with `AT`
    subgoal: Subgoal | None = None  # with `BY_SKILL`: the one whose skill measures it

    @property
    def places(self) -> tuple[Place, ...]:
        """Its own place, or those of its subgoal."""
        return self.subgoal.places if self.subgoal else (self.place,) if self.place else ()


@dataclass(frozen=True)
class Plan:
    """The required end states and the subgoals that reach them. With `more`, it is one stage."""

    requirements: tuple[Requirement, ...]
    subgoals: tuple[Subgoal, ...]
    rationale: str = ""
    impossible: str = ""
    more: bool = False
    answer: str = ""  # to the user's question; the requirements are then the facts that it states
    question: str = ""  # what the user must say before there can be a plan


@dataclass(frozen=True)
class Stages:
    """Whether another stage follows this one, and the end states of those that have passed."""

    more: bool = False
    passed: tuple[str, ...] = ()
    answer: str = ""  # what the last stage tells the user, if it is a question's


class Ending(Enum):
    """Why an attempt ended. Only the verifier says whether it succeeded."""

    CLAIMED_DONE = "claimed_done"
    MEASURED_DONE = "measured_done"
    LOST_HOLD = "lost_hold"
    STALLED = "stalled"
    OUT_OF_CYCLES = "out_of_cycles"
    STOPPED = "stopped"
    NOT_FOUND = "not_found"
    NO_ANCHOR = "no_anchor"  # the object is out of reach, or leaves no room for the fingers
    DRY_RUN = "dry_run"
    FAULTED = "faulted"
    VOID = "void"  # the answer was for another attempt


@dataclass(frozen=True, eq=False)
class AttemptReport:
    """The executor's account of one attempt, with one measured line for each batch."""

    ids: Ids
    ending: Ending
    reason: str
    log: tuple[str, ...] = ()
    moved: bool = False
    before: Observation | None = None
    stop_cause: str = ""  # with FAULTED: the `StopCause`, if a stop is why


class Ground(Enum):
    """Why a model says no. The last two are doubts: one witness says yes, and neither says no."""

    ANOTHER_OBJECT = "another_object"
    OTHER_RELATION = "other_relation"  # the requirement holds, but is not what the task asks
    LEFT_OUT = "left_out"
    NOT_THERE = "not_there"
    UNSEEN = "unseen"  # the model cannot tell
    UNMEASURED = "unmeasured"  # geometry cannot tell


class ObjectionState(Enum):
    """What new evidence has made of an objection."""

    OPEN = "open"
    CONFIRMED = "confirmed"
    REFUTED = "refuted"


@dataclass(frozen=True)
class ViewAnswer:
    """What the model made of one close-up."""

    viewpoint: str
    subject: int
    reference: int
    finding: str
    agrees: bool
    name: str = ""
    evidence: str = ""


@dataclass(frozen=True)
class Objection:
    """A model's "no" that no measurement has borne out. Only new evidence settles it."""

    ids: Ids
    ground: Ground
    requirement: Requirement
    evidence: str
    state: ObjectionState = ObjectionState.OPEN
    answers: tuple[ViewAnswer, ...] = ()


class Need(Enum):
    """What alone keeps a verdict from a decision."""

    NOTHING = ""
    EVIDENCE = "evidence"
    EMPTY_JAWS = "empty_jaws"
    MODEL = "model"


class Basis(Name):
    """What a verdict rests on."""

    MEASURED = "measured"
    MODEL = "model"
    BOTH = "both"
    CLAIM = "claim"  # the executor's alone, without a verifier


@dataclass(frozen=True)
class Verdict:
    """The verifier's finding on an attempt or, with `met`, on each requirement of the task."""

    ids: Ids
    done: bool
    reason: str
    basis: str
    replan: bool = False
    met: tuple[Truth, ...] = ()
    measured: tuple[Truth, ...] = ()
    objections: tuple[Objection, ...] = ()
    repairs: tuple[Requirement, ...] = ()
    needs: Need = Need.NOTHING


class Phase(Enum):
    """A mission's states. `mission/states.py` has the transitions."""

    IDLE = "idle"
    PLANNING = "planning"
    ATTEMPTING = "attempting"
    VERIFYING = "verifying"
    WAITING = "waiting"
    ENDED = "ended"


class Trend(Enum):
    """Whether the latest verdict brought the task nearer."""

    UNKNOWN = ""
    CLOSER = "closer"
    STUCK = "stuck"
    UNDOING = "undoing"


@dataclass(frozen=True)
class MissionState:
    """What the supervisor announces. Whatever belongs to another attempt than `ids` is void."""

    ids: Ids = field(default_factory=Ids)
    phase: Phase = Phase.IDLE
    instruction: str = ""
    subgoal: Subgoal | None = None
    bag: str = ""
    progress: Trend = Trend.UNKNOWN


class Outcome(Enum):
    """How a mission ended."""

    SUCCEEDED = "succeeded"
    FAILED = "failed"
    GAVE_UP = "gave_up"
    CANCELLED = "cancelled"
    FAULTED = "faulted"


@dataclass(frozen=True)
class MissionResult:
    """A mission's outcome, and the time, calls and tokens that it took."""

    mission: str
    outcome: Outcome
    reason: str
    model: str = ""
    wall_s: float = 0.0
    motion_s: float = 0.0
    roles: tuple[str, ...] = ()
    calls: tuple[int, ...] = ()
    role_tokens: tuple[int, ...] = ()
    role_cost_usd: tuple[float, ...] = ()
    blocking_calls: int = 0
    images: int = 0
    tokens: int = 0
    bag: str = ""
    cause: str = ""
    answer: str = ""
    question: str = ""


@dataclass(frozen=True)
class Note:
    """The memory's running summary, which covers the log's first `entries` entries."""

    mission: str = ""
    version: int = 0
    entries: int = 0
    text: str = ""
