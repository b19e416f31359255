"""What every attempt does, whoever chooses its moves: observe, send batches, obey stops, report."""

import asyncio
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from motormind_ros.core.formatting import result_words, travel
from motormind_ros.core.motion import (
    ArmState,
    Batch,
    BatchResult,
    BatchStatus,
    Primitive,
    Stop,
    StopCause,
)
from motormind_ros.core.observations import Observation, Observer, Survey
from motormind_ros.core.plan import AttemptReport, Ending, Subgoal
from motormind_ros.core.routes.planner import NoRoute
from motormind_ros.core.values import EventKind, Ids, Narrator
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.skills.move import Move

T = TypeVar("T")

_STILL_M = 0.001


class AttemptPorts(Observer, Protocol):
    """The calls that an attempt makes on perception, the controller and the monitor."""

    async def locate(
        self, ids: Ids, observation_id: str, subgoal: Subgoal, afresh: bool
    ) -> Survey: ...

    async def execute(self, batch: Batch) -> BatchResult: ...

    async def monitored(self) -> None:
        """Wait for the monitor to take a look."""


@dataclass
class AttemptEnd(Exception):
    """Raised from wherever an attempt's ending is decided."""

    ending: Ending
    reason: str
    stop_cause: str = ""


def progressed(before: ArmState, result: BatchResult) -> bool:
    """Whether a batch moved the tool or the jaws by more than a millimetre."""
    return abs(result.arm.opening_m - before.opening_m) > _STILL_M or travel(result) > _STILL_M


class AttemptIo:
    """Each step raises `AttemptEnd` if the attempt cannot go on."""

    def __init__(self, ids: Ids, ports: AttemptPorts, tell: Narrator) -> None:
        self.ids = ids
        self.ports = ports
        self.tell = tell
        self._stop: asyncio.Future[Stop] = asyncio.get_running_loop().create_future()
        self._first: Observation | None = None
        self._moved = False
        self._log: list[str] = []

    def on_stop(self, stop: Stop) -> None:
        """Void whatever is being decided. A batch in flight is the controller's to end."""
        mine = stop.cause is not StopCause.TASK or stop.ids.attempt == self.ids.attempt
        if mine and not self._stop.done():
            self._stop.set_result(stop)

    async def report(self, work: Awaitable[AttemptEnd]) -> AttemptReport:
        try:
            over = await work
        except AttemptEnd as early:
            over = early
        except NoRoute as failure:
            over = AttemptEnd(Ending.NO_ANCHOR, f"no route: {failure.message}")
        log = tuple(self._log)
        return AttemptReport(
            self.ids, over.ending, over.reason, log, self._moved, self._first, over.stop_cause
        )

    async def observe(self) -> Observation:
        observation = await self.unless_stopped(self.ports.observe(self.ids))
        self._first = self._first or observation
        if observation.arm.fault:
            raise AttemptEnd(Ending.FAULTED, observation.arm.fault, observation.arm.stop_cause)
        return observation

    async def locate(self, observation: Observation, subgoal: Subgoal, afresh: bool) -> Survey:
        locating = self.ports.locate(self.ids, observation.id, subgoal, afresh)
        return await self.unless_stopped(locating)

    async def overview(self, observation: Observation) -> Survey:
        """A survey with no target, whose transit height clears the whole table."""
        return await self.locate(observation, Subgoal("", Move.name, "", ""), False)

    async def follow(self, route: Resolved, arm: ArmState, survey: Survey) -> BatchResult:
        """Its batches in turn, for as long as they complete. The result is of them all."""
        survey = replace(survey, touches=route.touches, scene=route.scene or survey.scene)
        whole = await self.execute(route.batches[0], arm, survey)
        for batch in route.batches[1:]:
            if whole.status is BatchStatus.COMPLETED:
                last = await self.execute(batch, whole.arm, survey)
                whole = replace(
                    last,
                    requested=whole.requested + last.requested,
                    accepted=whole.accepted + last.accepted,
                    executed=whole.executed + last.executed,
                )
        return whole

    async def execute(
        self, primitives: Sequence[Primitive], arm: ArmState, survey: Survey
    ) -> BatchResult:
        assert self._first is not None
        # The first epoch, not the latest: a stop between two cycles must void the second too.
        epoch, steps = self._first.arm.epoch, tuple(primitives)
        around = survey.payload, survey.scene, survey.touches
        batch = Batch(self.ids, epoch, survey.observation_id, arm.pose, steps, *around)
        result = await self.ports.execute(batch)
        if result.status is BatchStatus.DRY_RUN:
            raise AttemptEnd(
                Ending.DRY_RUN, "; ".join(map(str.strip, result.reason.splitlines()[1:]))
            )
        self._log.append(result_words(result))
        self.tell(self.ids, EventKind.MOTION, self._log[-1])
        self._moved |= progressed(arm, result)
        if result.status in (BatchStatus.FAULTED, BatchStatus.UNCONFIRMED) or result.arm.fault:
            raise AttemptEnd(
                Ending.FAULTED, result.arm.fault or result.reason, result.arm.stop_cause
            )
        if result.status in (BatchStatus.STOPPED, BatchStatus.STALE):
            raise AttemptEnd(Ending.STOPPED, result.reason)
        return result

    async def unless_stopped(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        either: list[asyncio.Future[T] | asyncio.Future[Stop]] = [task, self._stop]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        finally:
            task.cancel()
        if not self._stop.done():
            return task.result()
        await asyncio.gather(task, return_exceptions=True)
        stop = self._stop.result()
        if stop.cause is StopCause.TASK:
            raise AttemptEnd(Ending.STOPPED, stop.reason)
        raise AttemptEnd(Ending.FAULTED, f"{stop.cause.value} stop: {stop.reason}", stop.cause)
