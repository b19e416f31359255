"""The planner, executor and verifier, as the supervisor reaches them."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from motormind_ros import action, srv
from motormind_ros.core.asking import Role
from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.memory import Brief
from motormind_ros.core.plan import (
    AttemptReport,
    MissionState,
    Objection,
    Plan,
    Requirement,
    Stages,
    Subgoal,
    Verdict,
)
from motormind_ros.core.values import Ids
from motormind_ros.nodes.clients.memory import review_wait_s
from motormind_ros.nodes.clients.perception import locate_wait_s
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ActionCaller, ServiceCaller
from motormind_ros.ros.convert import from_message
from motormind_ros.ros.liveness import Liveness
from motormind_ros.ros.node import BaseNode

_WATCHDOG_FIRST_S = 3.0  # the controller gives up on a silent node sooner, and stops the arm
_FURTHER_OBSERVATIONS = 2  # of a verdict: for close-ups, and after the last answer
_PLANNER_ROUNDS = 5  # besides looks: twice for its index, and three tries at its places


class RoleClients:
    """The supervisor's calls to the other nodes. Each ends if a node that it needs falls silent."""

    def __init__(self, node: BaseNode) -> None:
        self.bag = ""  # of the current mission
        self.brief = Brief()
        self.earlier: tuple[EarlierMission, ...] = ()
        self._settings = node.settings
        patience_s = node.settings.safety.heartbeat_timeout_s + _WATCHDOG_FIRST_S
        self.roll = Liveness(node, patience_s, time.monotonic)

        def needing(*nodes: str) -> Callable[[], str]:
            return partial(self.roll.absent, *nodes, "perception")

        self._plan = ServiceCaller(node, srv.MakePlan, "planner/plan", needing("planner"))
        self._attempt = ActionCaller(
            node, action.Attempt, "executor/attempt", needing("controller", "executor")
        )
        self._verify = ServiceCaller(node, srv.Verify, "verifier/verify", needing("verifier"))
        self._announce = node.publisher(topics.MISSION)

    def _wait_s(self, roles: Iterable[Role]) -> float:
        return sum(map(self._settings.model.longest_wait_s, roles)) + locate_wait_s(self._settings)

    def announce(self, state: MissionState) -> None:
        self._announce(replace(state, bag=self.bag))

    async def plan(
        self,
        ids: Ids,
        instruction: str,
        previous: Plan | None,
        met: Sequence[bool],
        history: Sequence[str],
    ) -> Plan:
        round_s = self._wait_s([Role.PLANNER]) + review_wait_s(self._settings)
        response = await self._plan(
            (self._settings.memory.looks + _PLANNER_ROUNDS) * round_s,
            ids=ids,
            instruction=instruction,
            previous=previous,
            met=met,
            history=history,
            earlier=self.earlier,
            brief=self.brief,
        )
        return from_message(response.plan, Plan)

    async def attempt(
        self, ids: Ids, instruction: str, subgoal: Subgoal, advice: str
    ) -> AttemptReport:
        # The mission's time limit bounds this.
        result = await self._attempt(
            math.inf,
            ids=ids,
            instruction=instruction,
            subgoal=subgoal,
            advice=advice,
            brief=self.brief,
        )
        return from_message(result.report, AttemptReport)

    async def verify(
        self,
        ids: Ids,
        instruction: str,
        requirements: Sequence[Requirement],
        subgoal: Subgoal | None,
        report: AttemptReport | None,
        log: Sequence[str],
        stages: Stages,
        objections: Sequence[Objection],
    ) -> Verdict:
        verifier = self._settings.verifier
        watching_s = verifier.earlier_s + max((each.seconds for each in requirements), default=0)
        # Close-ups may be asked about each requirement, each objection, and what is left out.
        roles = [*verifier.roles(), *[Role.VERIFIER] * (len(requirements) + len(objections) + 1)]
        measuring_s = _FURTHER_OBSERVATIONS * locate_wait_s(self._settings)
        response = await self._verify(
            self._wait_s(roles) + measuring_s + watching_s / min(self._settings.sim.speed, 1),
            ids=ids,
            instruction=instruction,
            requirements=requirements,
            subgoal=subgoal,
            report=report,
            log=log,
            stages=stages,
            objections=tuple(objections),
            earlier=tuple(replace(each, poses=(), answer="") for each in self.earlier),
            brief=self.brief,
        )
        return from_message(response.verdict, Verdict)
