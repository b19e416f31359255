"""The monitor: watches the current attempt in the background, and can only ask for a stop.

A measured change stops the attempt with no question. The model is asked what a change means, and
on a timer. What it then finds is weighed against the measurements, unless it is about safety.
Geometry does not know what an object is, so a wrong object goes to the verifier as an objection.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any, Literal

from motormind_ros.core.asking import Asker, Reply, Request, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.formatting import jaw_words, primitive_words
from motormind_ros.core.motion import ArmState, Batch, BatchResult, Kind, Stop, StopCause
from motormind_ros.core.observations import Change, ChangeKind, Observation, Observer
from motormind_ros.core.plan import (
    Ground,
    MissionState,
    Objection,
    Phase,
    Relation,
    Requirement,
    Subgoal,
)
from motormind_ros.core.settings import Settings
from motormind_ros.core.trajectory import condensed
from motormind_ros.core.values import Clock, EventKind, Narrator, Truth
from motormind_ros.roles.pictures import scaled, with_small_context
from motormind_ros.roles.requests import fixed, labelled, listed, prompt, subgoal_lines

RECENT_BATCHES = 3
TRIES = 4  # to learn what a change means; a lost look on the timer is not repeated


class Alert(Reply):
    """The monitor's reply: what it finds in the images."""

    because: str
    finding: Literal["fine", "wrong_object", "dropped", "scene_changed", "unsafe", "unsure"]


@dataclass
class _Mission:
    state: MissionState  # of the latest attempt
    start: Observation | None = None  # that attempt's first
    batches: deque[Batch] = field(default_factory=lambda: deque(maxlen=RECENT_BATCHES))
    took: ArmState | None = None  # when the jaws closed on what they have not been told to release
    releases: int = 0  # how often the jaws have let go, which tells one load from the next
    doubted: int | None = None  # the load that the verifier has been told of
    noticed: Change | None = None  # what the model is yet to be asked about
    due: bool = False  # the timer has run out
    wake: asyncio.Event = field(default_factory=asyncio.Event)


class Monitor:
    """Asks its model after a measured change or on a timer, and publishes the stops that follow."""

    def __init__(
        self,
        observer: Observer,
        asker: Asker,
        clock: Clock,
        stop: Callable[[Stop], None],
        object_to: Callable[[Objection], None],
        tell: Narrator,
        spawn: Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"],
        settings: Settings,
    ) -> None:
        self._observer = observer
        self._asker = asker
        self._clock = clock
        self._stop = stop
        self._object_to = object_to
        self._tell = tell
        self._spawn = spawn
        self._settings = settings.monitor
        self._context_px = settings.perception.context_size_px
        self._defers_task_stops = settings.safety.task_stop == "boundary"
        self._state = MissionState()
        self._mission = _Mission(self._state)
        self._watching: asyncio.Task[None] | None = None

    def on_mission(self, state: MissionState) -> None:
        """A question outlives its attempt, since the stop that ended that may be about a person."""
        if self._watching and (
            state.phase is Phase.ENDED or state.ids.mission != self._state.ids.mission
        ):
            self._watching.cancel()
            self._watching = None
        self._state = state
        if state.phase is not Phase.ATTEMPTING or state.subgoal is None:
            return
        if self._watching is None:
            self._mission = _Mission(state)
            self._watching = self._spawn(self._watch(self._mission))
        mission = self._mission
        if state.ids != mission.state.ids:
            mission.state, mission.start = state, None
            mission.batches.clear()
            mission.wake.set()

    def on_observation(self, observation: Observation) -> None:
        self._mission.start = self._mission.start or observation

    def on_batch(self, batch: Batch) -> None:
        mission = self._mission
        if batch.ids == mission.state.ids:
            mission.batches.append(batch)

    def on_result(self, result: BatchResult) -> None:
        mission = self._mission
        if result.arm.hold is Truth.TRUE:
            mission.took = mission.took or result.arm
        elif any(step.kind is Kind.GRIPPER for step in result.executed):
            mission.took, mission.releases = None, mission.releases + 1

    def on_change(self, change: Change) -> None:
        kind, mission = change.kind, self._mission
        reason = f"{kind.value}: {change.text}"
        if kind is ChangeKind.INTRUSION and self._defers_task_stops:
            self._halt(Stop(StopCause.UNSAFE, reason, change.ids))
        elif kind is not ChangeKind.ELSEWHERE:
            self._halt(Stop(StopCause.TASK, reason, change.ids))
        if kind is ChangeKind.INTRUSION or (kind is ChangeKind.ELSEWHERE and not mission.noticed):
            mission.noticed = change
            mission.wake.set()

    def _halt(self, stop: Stop) -> None:
        self._stop(stop)
        self._tell(stop.ids, EventKind.ALERT, f"stop: {stop.reason}")

    async def _watch(self, mission: _Mission) -> None:
        while True:
            timer = asyncio.ensure_future(self._ring(mission))
            try:
                while not (mission.noticed or (mission.due and self._state.ids.attempt)):
                    mission.wake.clear()
                    await mission.wake.wait()
            finally:
                timer.cancel()
            noticed, mission.noticed, mission.due = mission.noticed, None, False
            await self._try_looking(mission, noticed)
            if noticed:
                await self._clock.sleep(self._settings.gap_s)

    async def check(self) -> None:
        """Look now, for an executor that waits. Any stop is published before this returns."""
        if self._state.phase is Phase.ATTEMPTING and self._mission.state.subgoal:
            await self._try_looking(self._mission, None)

    async def _try_looking(self, mission: _Mission, noticed: Change | None) -> None:
        for _ in range(TRIES if noticed else 1):
            try:
                await self._look(mission, noticed)
                break
            except MotorMindError as error:
                self._tell(
                    mission.state.ids, EventKind.ALERT, f"this look was lost: {error.message}"
                )

    async def _ring(self, mission: _Mission) -> None:
        if self._settings.synchronous:
            return
        await self._clock.sleep(self._settings.period_s)
        mission.due = True
        mission.wake.set()

    async def _look(self, mission: _Mission, noticed: Change | None) -> None:
        state, start = mission.state, mission.start
        assert state.subgoal is not None
        now = await self._observer.observe(state.ids)
        steps = (condensed(batch.primitives) for batch in mission.batches)
        sent = ("; ".join(map(primitive_words, each)) for each in steps)
        facts = [*listed("Latest commands", sent), f"Jaws: {jaw_words(now.arm)}"]
        # On the timer, the change detector has already settled whether anything has moved.
        compares = noticed or not self._settings.gated
        before, views = fixed(start.views)[:1] if start and compares else [], list(now.views)
        if self._settings.gated:
            # The detector finds what is small. A hand is plain in a smaller image too.
            main = noticed.cameras if noticed else [each.camera for each in fixed(views)[:1]]
            views = with_small_context(views, main, self._context_px)
            before = [scaled(each, self._context_px) for each in before]
        parts = (
            "\n".join(subgoal_lines(state.instruction, state.subgoal)),
            *labelled(before, "at the start"),
            *labelled(views, "now"),
            "\n".join([*facts, f"Noticed: {noticed.text}"] if noticed else facts),
        )
        # As things stand in these images.
        denials, load = self._denials(mission, state.subgoal, now.arm), mission.releases
        request = Request(Role.MONITOR, state.ids, prompt("monitor"), parts, Alert)
        alert = await self._asker.ask(request, lambda reply: reply)
        reason = f"{alert.finding}: {alert.because}"
        if alert.finding == "unsafe":
            self._halt(Stop(StopCause.UNSAFE, reason, state.ids))
        elif alert.finding == "wrong_object" and not denials[alert.finding]:
            self._doubt(mission, state, load, alert.because)
        elif alert.finding in ("fine", "unsure") or state.ids != self._state.ids:
            return
        elif denial := denials[alert.finding]:
            self._tell(state.ids, EventKind.ALERT, f"set aside, since {denial}: {reason}")
        else:
            self._halt(Stop(StopCause.TASK, reason, state.ids))

    def _doubt(self, mission: _Mission, seen_in: MissionState, load: int, because: str) -> None:
        """It stands even if its attempt is over, and stops whichever still carries that load."""
        assert seen_in.subgoal is not None
        if mission.doubted == load:
            self._tell(
                seen_in.ids, EventKind.ALERT, f"the verifier has this doubt already: {because}"
            )
            return
        mission.doubted, target = load, seen_in.subgoal.target
        held = Requirement(f"the {target} is held", Relation.HELD, target)
        self._object_to(Objection(seen_in.ids, Ground.ANOTHER_OBJECT, held, because))
        if load == mission.releases and self._state.ids.attempt:
            self._halt(Stop(StopCause.TASK, f"wrong_object: {because}", self._state.ids))

    def _denials(self, mission: _Mission, subgoal: Subgoal, arm: ArmState) -> dict[str, str]:
        """For each task finding, the measurement that contradicts it, if one does."""
        denials = dict.fromkeys(("wrong_object", "dropped", "scene_changed"), "")
        grips = [s for batch in mission.batches for s in batch.primitives if s.kind is Kind.GRIPPER]
        if arm.hold is Truth.TRUE:
            denials["dropped"] = "the jaws still hold their load"
            if not subgoal.target:
                denials["wrong_object"] = "the subgoal names no object"
        else:
            denials["wrong_object"] = "the jaws hold nothing"
            if mission.took is None or (grips and grips[-1].opening_m > 0):
                denials["dropped"] = "the jaws had no load, or were told to let go of it"
        if self._settings.gated:
            denials["scene_changed"] = "neither the target nor the receiver was measured to move"
        return denials
