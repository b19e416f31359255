"""The monitor: watches the current attempt in the background, and can only ask for a stop."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any, Literal

from motormind_ros.core.asking import Asker, Reply, Request, Role
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.motion import Batch, Kind, Stop, StopCause
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.scene import Observation, Observer
from motormind_ros.core.values import Clock, Ids, Narrator, Truth
from motormind_ros.core.words import jaw_words, primitive_words
from motormind_ros.roles.prompts import fixed, labelled, listed, prompt, subgoal_lines

RECENT_BATCHES = 3


class Alert(Reply):
    because: str
    finding: Literal["fine", "wrong_object", "dropped", "scene_changed", "unsafe", "unsure"]


class Monitor:
    def __init__(
        self,
        observer: Observer,
        asker: Asker,
        clock: Clock,
        stop: Callable[[Stop], None],
        tell: Narrator,
        spawn: Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"],
        period_s: float,
    ) -> None:
        self._observer = observer
        self._asker = asker
        self._clock = clock
        self._stop = stop
        self._tell = tell
        self._spawn = spawn
        self._period_s = period_s
        self._ids = Ids()
        self._watching: asyncio.Task[None] | None = None
        self._batches: deque[Batch] = deque(maxlen=RECENT_BATCHES)

    def on_mission(self, state: MissionState) -> None:
        """A question about the attempt before is abandoned, so its answer can stop nothing."""
        if state.ids == self._ids:
            return
        self._ids = state.ids
        self._batches.clear()
        if self._watching:
            self._watching.cancel()
        attempting = state.phase is Phase.ATTEMPTING and state.subgoal is not None
        self._watching = self._spawn(self._watch(state)) if attempting else None

    def on_batch(self, batch: Batch) -> None:
        if batch.ids == self._ids:
            self._batches.append(batch)

    async def _watch(self, state: MissionState) -> None:
        start: Observation | None = None
        while True:
            try:
                if start is None:
                    start = await self._observer.observe(state.ids)
                elif await self._look(state, start):
                    return
            except MotorMindError as error:
                self._tell(state.ids, "alert", f"this look was lost: {error.message}")
            await self._clock.sleep(self._period_s)

    async def _look(self, state: MissionState, start: Observation) -> bool:
        """Whether the attempt was stopped."""
        assert state.subgoal is not None
        now = await self._observer.observe(state.ids)
        sent = ("; ".join(map(primitive_words, batch.primitives)) for batch in self._batches)
        parts = (
            "\n".join(subgoal_lines(state.instruction, state.subgoal)),
            *labelled(fixed(start.views)[:1], "at the start"),
            *labelled(now.views, "now"),
            "\n".join([*listed("Latest commands", sent), f"Jaws: {jaw_words(now.arm)}"]),
        )
        request = Request(Role.MONITOR, state.ids, prompt("monitor"), parts, Alert)
        alert = await self._asker.ask(request, lambda reply: reply)
        if alert.finding in ("fine", "unsure"):
            return False
        reason = f"{alert.finding.replace('_', ' ')}: {alert.because}"
        if alert.finding == "dropped" and (now.arm.hold is Truth.TRUE or self._opened()):
            self._tell(state.ids, "alert", f"set aside, since the jaws say otherwise: {reason}")
            return False
        cause = StopCause.UNSAFE if alert.finding == "unsafe" else StopCause.TASK
        self._stop(Stop(cause, reason, state.ids))
        self._tell(state.ids, "alert", f"stop: {reason}")
        return True

    def _opened(self) -> bool:
        """Whether the last command to the jaws was to open."""
        grips = [s for batch in self._batches for s in batch.primitives if s.kind is Kind.GRIPPER]
        return bool(grips) and grips[-1].opening_m > 0
