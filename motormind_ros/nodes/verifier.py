"""The verifier node: serves `verifier/verify`."""

from typing import Any

from rclpy.context import Context

from motormind_ros import srv
from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.plan import AttemptReport, Objection, Requirement, Stages, Subgoal
from motormind_ros.core.values import Ids
from motormind_ros.nodes.clients.memory import MemoryClient
from motormind_ros.nodes.clients.mission_state import WhileMissionRuns
from motormind_ros.nodes.clients.model import make_asker
from motormind_ros.nodes.clients.perception import PerceptionClient
from motormind_ros.roles.verifier.judging import Verifier
from motormind_ros.ros import topics
from motormind_ros.ros.calls import serve
from motormind_ros.ros.convert import build, from_message, optional
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.ros.world_clock import WorldClock


class VerifierNode(BaseNode):
    """Judges an attempt, or the whole task."""

    def __init__(self, context: Context) -> None:
        super().__init__("verifier", context, ("verifier",))
        self._verifier = Verifier(
            PerceptionClient(self),
            make_asker(self),
            self.rig,
            self.settings.verifier,
            WorldClock(self),
            MemoryClient(self),
        )
        self._while_mission_runs = WhileMissionRuns(self)
        self._publish = self.publisher(topics.VERDICTS)
        self.beat()
        serve(self, srv.Verify, "verifier/verify", self._verify)

    async def _verify(self, request: Any) -> Any:
        ids = from_message(request.ids, Ids)
        subgoal = optional(request.subgoal, Subgoal)
        report = optional(request.report, AttemptReport)
        requirements = [from_message(each, Requirement) for each in request.requirements]
        objections = [from_message(each, Objection) for each in request.objections]
        task = ids, request.instruction
        if subgoal and report:
            judging = self._verifier.judge_attempt(*task, subgoal, report, objections)
        else:
            stages, criteria = from_message(request.stages, Stages), request.brief.criteria
            earlier = [from_message(each, EarlierMission) for each in request.earlier]
            judging = self._verifier.judge_task(
                *task, requirements, request.log, criteria, stages, objections, earlier
            )
        verdict = await self._while_mission_runs(ids, request.instruction, judging)
        self._publish(verdict)
        return build(srv.Verify.Response, verdict=verdict)


def main() -> int:
    """The executable `motormind_verifier`. Gives its exit status."""
    return run(VerifierNode)
