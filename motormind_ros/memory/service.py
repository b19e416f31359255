"""The memory node's logic: records the current mission, and answers the deciding roles."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any, Protocol

from motormind_ros.core.asking import Asker, Role
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.memory import (
    Decision,
    Entry,
    EntryKind,
    Footage,
    Gaze,
    Recollection,
    Span,
    Spot,
)
from motormind_ros.core.motion import Batch, BatchResult
from motormind_ros.core.plan import MissionState, Note, Phase, Subgoal, Verdict
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.core.values import Clock, Ids, Narrator
from motormind_ros.memory.clips import joined
from motormind_ros.memory.log import MissionLog, line_of
from motormind_ros.memory.summary import RunningSummary

_UNSEEN_BATCHES = 16


class FootageSource(Protocol):
    """Gives frames of the mission's own camera, or of a demonstration."""

    async def __call__(self, gaze: Gaze, began_s: float, within_s: float | None = None) -> Footage:
        """`began_s` is the mission's start. Past `within_s` it gives words and no frames."""
        ...


@dataclass(frozen=True)
class MemoryPorts:
    """What the memory needs of its node. `entry` and `note` publish."""

    asker: Asker
    clock: Clock
    tell: Narrator
    entry: Callable[[Entry], None]
    note: Callable[[Note], None]
    show: FootageSource
    spawn: Callable[[Coroutine[Any, Any, None]], "asyncio.Task[None]"]


@dataclass(frozen=True)
class _Unseen:
    """A batch whose frames no decision has been shown yet."""

    entry: int
    span: Span
    spots: tuple[Spot, ...]


class _Record:
    """All that is kept of one mission."""

    def __init__(self, mission: str, settings: MemorySettings, ports: MemoryPorts) -> None:
        self.mission = mission
        self.began_s = ports.clock.now()
        self.running_summary = RunningSummary(
            mission, ports.asker, ports.note, ports.tell, settings.max_words
        )
        self.log = MissionLog(settings, ports.entry, self._fold)
        self.writing = ports.spawn(self.running_summary.keep_writing())
        self.subgoals: deque[Subgoal] = deque(maxlen=8)  # the next may overtake a verdict
        self.watching: Decision | None = None
        self.sent_s: float | None = None  # of the batch in flight
        self.unseen: deque[_Unseen] = deque(maxlen=_UNSEEN_BATCHES)
        self.demonstration, self.looks = Footage(), Footage()  # as the planner was shown them
        self._settings = settings

    def _fold(self, note: Entry) -> None:
        if self._settings.uses("note_history"):  # otherwise the summary has had it already
            self.running_summary.add(note, rewrite=True)


class MemoryService:
    """Keeps the record of the current mission, and drops it when the mission ends."""

    def __init__(self, settings: MemorySettings, ports: MemoryPorts) -> None:
        self._settings = settings
        self._ports = ports
        self._rewrites_all = settings.mode == "note_only"
        self._record: _Record | None = None

    def on_mission(self, state: MissionState) -> None:
        mission = "" if state.phase is Phase.ENDED else state.ids.mission
        if self._record and self._record.mission != mission:
            self._record.writing.cancel()
            self._record = None
        if mission:
            record = self._record = self._record or _Record(mission, self._settings, self._ports)
            if record.running_summary.instruction not in ("", state.instruction):
                entry = record.log.instruction(state.ids, state.instruction, self._time_s(record))
                if self._rewrites_all:
                    record.running_summary.add(entry, rewrite=False)
            record.running_summary.instruction = state.instruction
            if state.subgoal and state.subgoal not in record.subgoals:
                record.subgoals.append(state.subgoal)

    def on_decision(self, decision: Decision) -> None:
        """Log a role's note, and keep the points that it wants watched during its batch."""
        if not (record := self._of(decision.ids)):
            return
        record.watching = decision if decision.watch else None
        while record.unseen and record.unseen[0].entry <= decision.entries:
            record.unseen.popleft()
        if decision.text.strip():
            entry = record.log.note(decision, self._time_s(record))
            if not self._settings.uses("note_history"):
                # A verdict follows the executor's note soon enough.
                rewrite = decision.role == Role.PLANNER.value or not self._rewrites_all
                record.running_summary.add(entry, rewrite)

    def on_batch(self, batch: Batch) -> None:
        if record := self._of(batch.ids):
            record.sent_s = self._time_s(record)

    def on_result(self, result: BatchResult) -> None:
        if not (record := self._of(result.ids)):
            return
        now_s = self._time_s(record)
        entry = record.log.action(result, now_s)
        if self._rewrites_all:
            record.running_summary.add(entry, rewrite=False)
        watching, sent_s = record.watching, record.sent_s
        record.watching = record.sent_s = None
        if not self._settings.uses("gated_frames"):
            if sent_s is not None and result.executed:
                record.unseen.append(_Unseen(entry.number, Span(sent_s, now_s), ()))
        elif watching and watching.ids == result.ids:
            # The world did not wait while the model chose the batch.
            span = Span(watching.seen_s - record.began_s, now_s)
            record.unseen.append(_Unseen(entry.number, span, watching.watch))

    def on_verdict(self, verdict: Verdict) -> None:
        if not (record := self._of(verdict.ids)):
            return
        about = {each.id: each for each in record.subgoals}.get(verdict.ids.subgoal)
        if about is None and (verdict.ids.subgoal or verdict.done):
            return  # a task that is done either ends, or has been overruled by the supervisor
        entry = record.log.verdict(verdict, about, self._time_s(record))
        if self._rewrites_all:
            record.running_summary.add(entry, rewrite=True)

    async def recall(self, ids: Ids, frames_only: bool = False) -> Recollection:
        """What a decision is shown of the past. It is empty for any but the current mission."""
        if not (record := self._of(ids)):
            return Recollection()
        reviewed = Recollection(demonstration=record.demonstration, looks=record.looks)
        written = reviewed if frames_only else self._written(record, ids)
        written = replace(written, time_s=self._time_s(record))
        if not (record.unseen and self._settings.frames):
            return written
        spots = tuple(spot for each in record.unseen for spot in each.spots)
        gaze = Gaze("", tuple(each.span for each in record.unseen), spots)
        footage = await self._ports.show(gaze, record.began_s, self._settings.recall_s / 2)
        return replace(written, footage=footage)

    async def review(self, ids: Ids, gaze: Gaze) -> Footage:
        """The frames that the planner asks for, after a wait if some lie in the future.

        Raises `MotorMindError` if they are the mission's own and none are kept.
        """
        record, most = self._of(ids), self._settings.max_frames
        if gaze.demonstration:
            footage = await self._ports.show(gaze, 0.0)
            if record := self._of(ids):
                record.demonstration = joined(record.demonstration, footage, most)
            return footage
        if not record or not self._settings.frames:
            raise MotorMindError(Code.NO_FRAMES, "the memory keeps no frames of this mission")
        ahead_s = max((each.to_s for each in gaze.spans), default=0.0) - self._time_s(record)
        if ahead_s > 0:
            await self._ports.clock.sleep(min(ahead_s, self._settings.watch_s))
        footage = await self._ports.show(gaze, record.began_s)
        record.looks = joined(record.looks, footage, most)
        return footage

    def _of(self, ids: Ids) -> _Record | None:
        return self._record if self._record and self._record.mission == ids.mission else None

    def _time_s(self, record: _Record) -> float:
        return self._ports.clock.now() - record.began_s

    def _written(self, record: _Record, ids: Ids) -> Recollection:
        log, summary, uses = record.log, record.running_summary, self._settings.uses
        lines = list(log.log) if uses("log") else []
        # A finished step's verdict says all that its moves do. The executor needs only the totals.
        kept = () if ids.attempt else (EntryKind.VERDICT,)
        lines = [e for e in lines if e.kind in kept or e.ids.subgoal not in log.settled]
        remarks = []
        if lines and log.older_lines:
            remarks.append(f"{log.older_lines} older lines of the log are only in the totals")
        if uses("note_history"):
            notes, awaited = log.notes, len(summary.pending)
            if summary.note.entries:
                remarks.append(f"{summary.note.entries} older notes are only in the summary")
        else:
            behind = [each for each in summary.pending if each.kind is not EntryKind.ACTION]
            notes = behind[-self._settings.notes :]
            awaited = len(behind) - len(notes)
        if awaited:
            remarks.append(f"{awaited} older entries are not shown, and not yet in the summary")
        if summary.lost:
            remarks.append(f"{summary.lost} older entries never reached the summary")
        return Recollection(
            entries=log.entries,
            folded=log.entries - len(lines) - len(notes),
            summary_version=summary.note.version,
            totals=tuple(log.totals) if uses("log") else (),
            log=tuple(map(line_of, lines)),
            notes=tuple(map(line_of, notes)),
            summary=summary.note.text,
            remarks=tuple(remarks),
        )
