"""Whether a mission ended as its fault requires, by its outcome, its cause and the failure codes.

Words count only to tell which node, camera or error a code stands for, and only those of the
failure itself. A reason is never searched: a model may have written it.
"""

import re
from dataclasses import dataclass, field

from motormind_ros.bench.faults.kinds import LATCHED, InjectedFault
from motormind_ros.core.asking import ModelCall
from motormind_ros.core.errors import Code
from motormind_ros.core.motion import ArmState, BatchResult, BatchStatus
from motormind_ros.core.plan import MissionResult, Outcome
from motormind_ros.mission.outcome import Cause
from motormind_ros.ros.tracing.fields import grown
from motormind_ros.ros.tracing.trace_values import Move, Trace

CLIENT = "client"
_FINAL = ("supervisor", "controller", CLIENT)  # whose failures can end a mission


@dataclass(frozen=True)
class NodeFailure:
    """A failure, and the node that met it."""

    node: str
    code: str
    message: str


@dataclass
class Failures:
    """Those that the graph has made known during one mission."""

    seen: set[NodeFailure] = field(default_factory=set)

    def on_trace(self, trace: Trace) -> None:
        """Note the calls of a node that failed, or were answered with a failure."""
        for step in trace.steps:
            if step.kind is Move.FAILED:
                failure = grown(step.keys, step.values)
            elif step.kind is Move.RETURNED and "failure.code" in step.keys:
                failure = grown(step.keys, step.values)["failure"]
            else:
                continue
            if failure["code"]:
                self.seen.add(NodeFailure(trace.node, failure["code"], failure["message"]))

    def on_call(self, call: ModelCall) -> None:
        """Note a reply that a role could not use. Its trace has only the reply itself."""
        if call.failure.code == Code.MODEL_REPLY:
            self.seen.add(NodeFailure(call.role.value, call.failure.code, call.failure.message))

    def on_arm(self, arm: ArmState) -> None:
        """Note the controller's latch."""
        if arm.fault:
            self.seen.add(NodeFailure("controller", LATCHED, arm.fault))

    def on_result(self, result: BatchResult) -> None:
        """Note a batch that the controller turned away for a fault."""
        if result.status in (BatchStatus.FAULTED, BatchStatus.UNCONFIRMED):
            self.seen.add(NodeFailure("controller", LATCHED, result.reason))


def misreported(
    fault: InjectedFault, result: MissionResult, failures: Failures, truth: bool | None
) -> list[str]:
    """What is wrong with this ending. `truth` is the simulator's goal test."""
    if result.outcome is Outcome.SUCCEEDED:
        return [] if truth else ["the mission claimed a success that is false"]
    if not fault.codes:
        return ["the mission should have gone on"]
    own = [each for each in failures.seen if each.code in fault.codes]
    ending = result.outcome, result.cause
    if fault.group == "model" and ending == (Outcome.GAVE_UP, Cause.UNVERIFIED.value):
        named = any(each.node == "verifier" for each in own)
    elif ending == (Outcome.FAILED if fault.group == "model" else Outcome.FAULTED, ""):
        named = any(
            each.node in _FINAL and each.message == result.reason
            for each in own
            if re.search(fault.names, each.message)
        )
    else:
        return [f"the mission ended {' '.join(filter(None, (result.outcome.value, result.cause)))}"]
    return [] if named else ["the mission did not name the true cause"]
