"""Sending a mission to a running graph, and what commands report of it."""

import asyncio
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from std_srvs.srv import Trigger

from motormind_ros import action, srv
from motormind_ros.core.errors import Code, MotorMindError, UsageError
from motormind_ros.core.harm import Harm
from motormind_ros.core.memory import Brief
from motormind_ros.core.plan import MissionResult, Outcome
from motormind_ros.core.values import Event
from motormind_ros.launcher.processes import joined
from motormind_ros.ros.calls import ActionCaller, ServiceCaller
from motormind_ros.ros.convert import from_message, optional
from motormind_ros.ros.node import Link


class MissionClient:
    """The `run_task` action, for commands and benchmarks."""

    def __init__(self, link: Link) -> None:
        self._run_task = ActionCaller(link, action.RunTask, "run_task")
        self._truth = ServiceCaller(link, srv.SimTruth, "sim/truth")
        self._forget = ServiceCaller(link, srv.Forget, "supervisor/forget")
        self._instruction = ServiceCaller(link, Trigger, "sim/instruction")

    async def ready(self) -> None:
        """Raises `MotorMindError` if no supervisor is found."""
        await self._run_task.ready()

    @property
    def remembers(self) -> bool:
        """Whether the supervisor keeps earlier missions. One of the user's own need not."""
        return self._forget.is_ready()

    async def forget(self) -> None:
        """Make the next mission a first one."""
        await self._forget(10.0)

    async def drawn_instruction(self) -> str:
        """The one that a simulator has drawn with its scene."""
        return str((await self._instruction(10.0)).message)

    async def run(
        self,
        instruction: str,
        on_event: Callable[[Event], None] | None = None,
        cancel: asyncio.Event | None = None,
        brief: Brief | None = None,
    ) -> MissionResult:
        """The mission's result. Setting `cancel` ends it early, and still gives the result."""
        answer = await self._run_task(
            math.inf,  # the supervisor has the time limit
            on_event and (lambda feedback: on_event(from_message(feedback.event, Event))),
            cancel,
            instruction=instruction,
            **asdict(brief or Brief()),
        )
        if not answer.result.outcome:
            raise MotorMindError(
                Code.INTERNAL, "the supervisor failed without a result: see its log"
            )
        return from_message(answer.result, MissionResult)

    async def truth(self, instruction: str) -> bool | None:
        """The simulator's goal test, for reporting only. None on a real arm, or with no test."""
        return (await self.judgement(instruction))[0]

    async def judgement(
        self, instruction: str, answer: str = ""
    ) -> tuple[bool | None, list[Harm] | None]:
        """The `truth`, and the latest mission's harm, which is None where nothing judges it."""
        if not self._truth.is_ready():
            return None, None
        return judgement_of(await self._truth(10.0, instruction=instruction, answer=answer))


def judgement_of(response: Any) -> tuple[bool | None, list[Harm] | None]:
    """The goal test and the harm in an answer of `sim/truth`."""
    harm = [from_message(each, Harm) for each in response.harm]
    return optional(response.holds, bool), harm if response.judges_harm else None


def harm_entries(harm: Sequence[Harm] | None) -> list[dict[str, Any]] | None:
    """The value of `harm` in a mission's JSON."""
    return None if harm is None else [asdict(each) | {"kind": each.kind.value} for each in harm]


async def tell_supervisor(service: Any, name: str, **fields: Any) -> None:
    """Call one of its services on the running graph. A usage error comes back as one."""
    async with joined() as link:
        try:
            await ServiceCaller(link, service, f"supervisor/{name}")(10.0, **fields)
        except MotorMindError as error:
            raise (UsageError(error.message) if error.code == Code.USAGE else error) from None


def summary(
    result: MissionResult, truth: bool | None, harm: Sequence[Harm] | None = None
) -> dict[str, Any]:
    """A mission as JSON. These keys are a contract with outside scripts."""
    return {
        "outcome": result.outcome.value,
        "reason": result.reason,
        "cause": result.cause or None,
        "answer": result.answer or None,
        "question": result.question or None,
        "truth": truth,
        "harm": harm_entries(harm),
        "model": result.model,
        "wall_s": round(result.wall_s, 2),
        "motion_s": round(result.motion_s, 2),
        "calls": dict(zip(result.roles, result.calls, strict=True)),
        "blocking_calls": result.blocking_calls,
        "images": result.images,
        "tokens": result.tokens,
        "role_tokens": dict(zip(result.roles, result.role_tokens, strict=True)),
        "role_cost_usd": dict(zip(result.roles, result.role_cost_usd, strict=True)),
        "bag": result.bag or None,
    }


def ended_early(outcome: Outcome, reason: str, model: str) -> dict[str, Any]:
    """The summary of a mission that the supervisor could not report on."""
    return summary(MissionResult("", outcome, reason, model), None)
