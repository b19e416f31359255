"""The topics that join the nodes. Names are relative to the graph's namespace."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from rclpy.callback_groups import CallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile

from motormind_ros.core.asking import ModelCall
from motormind_ros.core.detections import Detections
from motormind_ros.core.memory import Decision, Entry, Footage
from motormind_ros.core.motion import ArmState, Batch, BatchResult, Heartbeat, Stop
from motormind_ros.core.observations import Change, Observation, Survey, View
from motormind_ros.core.plan import MissionResult, MissionState, Note, Objection, Plan, Verdict
from motormind_ros.core.values import Event
from motormind_ros.ros.tracing.trace_values import Exposure, Trace
from motormind_ros.ros.wait_sets import Frequent

T = TypeVar("T")

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATEST = QoSProfile(depth=1)
EVERY = QoSProfile(depth=100)


@dataclass(frozen=True)
class Topic(Generic[T]):
    """A topic, and the core value whose message of the same name it carries."""

    name: str
    value: type[T]
    qos: QoSProfile
    recorded: bool = True
    frequent: bool = False  # and its order among other topics' messages does not matter

    @property
    def group(self) -> CallbackGroup | None:
        """The callback group for a new subscription."""
        return Frequent() if self.frequent else None


MISSION = Topic("mission", MissionState, LATCHED)
RESULT = Topic("result", MissionResult, EVERY)
PLAN = Topic("plan", Plan, EVERY)
VERDICTS = Topic("verdicts", Verdict, EVERY)
OBJECTIONS = Topic("objections", Objection, EVERY)  # the monitor's, for the verifier to settle
EVENTS = Topic("events", Event, EVERY)
NOTE = Topic("note", Note, LATCHED)
DECISIONS = Topic("decisions", Decision, EVERY)
LOG = Topic("log", Entry, EVERY)
FOOTAGE = Topic("footage", Footage, EVERY)
FILM = Topic("memory/film", View, QoSProfile(depth=10), recorded=False)  # a bag has its own video
MODEL_CALLS = Topic("model_calls", ModelCall, EVERY)
OBSERVATIONS = Topic("observations", Observation, EVERY)
SURVEYS = Topic("surveys", Survey, EVERY)
CHANGES = Topic("changes", Change, EVERY)
DETECTIONS = Topic("detections", Detections, EVERY)  # a record of what detectors offered
BATCHES = Topic("batches", Batch, EVERY)  # a record of requests; it moves nothing
BATCH_RESULTS = Topic("batch_results", BatchResult, EVERY)
ARM_STATE = Topic("arm_state", ArmState, LATEST)
STOP = Topic("stop", Stop, EVERY)
HEARTBEATS = Topic("heartbeats", Heartbeat, EVERY, frequent=True)
TRACE = Topic("trace", Trace, EVERY)
EXPOSURES = Topic("exposures", Exposure, EVERY)

# What replay compares, beside every request and every answer.
COMPARED = (MISSION, STOP, NOTE)

AWAITED_TIME = "sim/awaited_time"  # rosgraph_msgs/Clock: a node waits until then
CONTROLLER_BOOT = "controller/boot"  # std_msgs/String, latched
