"""The planner node: serves `planner/plan`."""

from typing import Any

from rclpy.context import Context

from motormind_ros import srv
from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.memory import Brief
from motormind_ros.core.plan import Plan
from motormind_ros.core.values import Ids
from motormind_ros.nodes.clients.memory import MemoryClient
from motormind_ros.nodes.clients.mission_state import WhileMissionRuns
from motormind_ros.nodes.clients.model import make_asker
from motormind_ros.nodes.clients.perception import PerceptionClient
from motormind_ros.roles.planner.planning import Planner, SoFar
from motormind_ros.ros import topics
from motormind_ros.ros.calls import serve
from motormind_ros.ros.convert import build, from_message, optional
from motormind_ros.ros.node import BaseNode, run


class PlannerNode(BaseNode):
    """Turns an instruction into required end states and subgoals."""

    def __init__(self, context: Context) -> None:
        super().__init__("planner", context, ("mission",))
        self._planner = Planner(
            make_asker(self),
            PerceptionClient(self),
            MemoryClient(self),
            self.rig,
            self.settings,
            self.tell,
        )
        self._while_mission_runs = WhileMissionRuns(self)
        self._publish = self.publisher(topics.PLAN)
        self.beat()
        serve(self, srv.MakePlan, "planner/plan", self._plan)

    async def _plan(self, request: Any) -> Any:
        ids = from_message(request.ids, Ids)
        previous = optional(request.previous, Plan)
        earlier = [from_message(each, EarlierMission) for each in request.earlier]
        brief = from_message(request.brief, Brief)
        so_far = SoFar(previous, request.met, request.history, brief, earlier)
        planning = self._planner.plan(ids, request.instruction, so_far)
        plan = await self._while_mission_runs(ids, request.instruction, planning)
        self._publish(plan)
        return build(srv.MakePlan.Response, plan=plan)


def main() -> int:
    """The executable `motormind_planner`. Gives its exit status."""
    return run(PlannerNode)
