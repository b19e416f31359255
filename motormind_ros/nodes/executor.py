"""The executor node: serves the action `executor/attempt`."""

import math
from typing import Any

from rclpy.context import Context
from std_srvs.srv import Trigger

from motormind_ros import action
from motormind_ros.core.asking import Role
from motormind_ros.core.memory import Brief
from motormind_ros.core.motion import Batch, BatchResult, Stop
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.values import Ids
from motormind_ros.nodes.clients.memory import MemoryClient
from motormind_ros.nodes.clients.model import make_asker
from motormind_ros.nodes.clients.perception import PerceptionClient, observe_wait_s
from motormind_ros.nodes.clients.policy import TracedPolicy
from motormind_ros.roles.executor.ahead import Ahead
from motormind_ros.roles.executor.attempt import Attempt
from motormind_ros.roles.executor.attempt_io import AttemptIo
from motormind_ros.roles.executor.policy_attempt import PolicyAttempt
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ActionCaller, ServiceCaller, serve_action
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.skills.registry import skill_of


class _Ports(PerceptionClient):
    def __init__(self, node: BaseNode) -> None:
        super().__init__(node)
        self._execute = ActionCaller(node, action.ExecuteBatch, "controller/execute")
        self._check = ServiceCaller(node, Trigger, "monitor/check")
        self._check_s = observe_wait_s(node.settings)
        self._check_s += node.settings.model.longest_wait_s(Role.MONITOR)

    async def monitored(self) -> None:
        await self._check(self._check_s)

    async def execute(self, batch: Batch) -> BatchResult:
        # The controller bounds each move, and the supervisor the whole mission.
        return from_message((await self._execute(math.inf, batch=batch)).result, BatchResult)


class ExecutorNode(BaseNode):
    """Serves one attempt at a subgoal at a time."""

    def __init__(self, context: Context) -> None:
        super().__init__("executor", context, ("executor", "policy"))
        self._rig = self.rig
        self._memory = MemoryClient(self)
        self._asker = make_asker(self)
        self._ports = _Ports(self)
        self._policy = TracedPolicy(self) if self.settings.policy.url else None
        self._attempts: set[Attempt | PolicyAttempt] = set()
        self._ahead = Ahead()
        self.listen(topics.STOP, self._on_stop)
        self.listen(topics.PLAN, self._ahead.on_plan)
        self.listen(topics.MISSION, self._ahead.on_mission)
        self.listen(topics.CHANGES, lambda change: self._ahead.on_change(change.kind))
        self.beat()
        serve_action(self, action.Attempt, "executor/attempt", self._attempt)

    def _on_stop(self, stop: Stop) -> None:
        for attempt in self._attempts:
            attempt.on_stop(stop)

    async def _attempt(self, goal: Any) -> Any:
        attempt = self._begin(goal.request)
        self._attempts.add(attempt)
        try:
            return build(action.Attempt.Result, report=await attempt.run())
        finally:
            self._attempts.remove(attempt)

    def _begin(self, request: Any) -> Attempt | PolicyAttempt:
        ids, subgoal = from_message(request.ids, Ids), from_message(request.subgoal, Subgoal)
        task, skill = (request.instruction, subgoal, request.advice), skill_of(subgoal)
        if self._policy and self.settings.policy.carries_out(skill.name) and not skill.goes_home:
            self._ahead.drop()
            return PolicyAttempt(
                AttemptIo(ids, self._ports, self.tell),
                *task,
                policy=self._policy,
                mapping=self._policy.mapping(),
                rig=self._rig,
                settings=self.settings,
            )
        return Attempt(
            ids,
            *task,
            brief=from_message(request.brief, Brief),
            ports=self._ports,
            memory=self._memory,
            asker=self._asker,
            ahead=self._ahead,
            clock=self,
            tell=self.tell,
            rig=self._rig,
            settings=self.settings,
        )


def main() -> int:
    """The executable `motormind_executor`. Gives its exit status."""
    return run(ExecutorNode)
