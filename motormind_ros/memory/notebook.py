"""A mission's log, and a note on it that is rewritten in the background."""

import asyncio
from collections.abc import Callable

from motormind_ros.core.asking import Asker
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.motion import BatchResult
from motormind_ros.core.plan import MissionState, Note, Phase, Verdict
from motormind_ros.core.values import Ids, Narrator
from motormind_ros.core.words import quoted, result_words
from motormind_ros.roles.memory import summarise


class Notebook:
    """Entries that arrive while a note is being written go together into the next one."""

    def __init__(
        self, asker: Asker, publish: Callable[[Note], None], tell: Narrator, max_words: int
    ) -> None:
        self._asker = asker
        self._publish = publish
        self._tell = tell
        self._max_words = max_words
        self._instruction = ""
        self._entries: list[str] = []
        self._note = Note()
        self._due = asyncio.Event()
        self._writing: asyncio.Task[str] | None = None

    def on_mission(self, state: MissionState) -> None:
        mission = "" if state.phase is Phase.ENDED else state.ids.mission
        self._instruction = state.instruction
        if mission != self._note.mission:
            self._entries, self._note = [], Note(mission)
            self._due.clear()
            if self._writing:
                self._writing.cancel()
        if state.phase is Phase.ATTEMPTING and state.subgoal:
            self._add(state.ids, f"Attempt: {quoted(state.subgoal.text)}")

    def on_result(self, result: BatchResult) -> None:
        self._add(result.ids, f"Measured: {result_words(result)}")

    def on_verdict(self, verdict: Verdict) -> None:
        status = "done" if verdict.done else "not done"
        finished = verdict.done and not verdict.ids.attempt  # nobody would read that note
        if self._add(verdict.ids, f"Verdict: {status}, {quoted(verdict.reason)}") and not finished:
            self._due.set()

    def _add(self, ids: Ids, entry: str) -> bool:
        current = bool(ids.mission) and ids.mission == self._note.mission
        if current:
            self._entries.append(entry)
        return current

    async def keep_writing(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            await self._write()

    async def _write(self) -> None:
        old, covered = self._note, len(self._entries)
        ids, entries = Ids(old.mission), self._entries[old.entries :]
        writing = self._writing = asyncio.ensure_future(
            summarise(self._asker, ids, self._instruction, old.text, entries, self._max_words)
        )
        try:
            await asyncio.wait([writing])
        finally:
            writing.cancel()
        if writing.cancelled():
            return
        try:
            text = writing.result()
        except MotorMindError as error:  # the entries stay pending, for the next note
            self._tell(ids, "info", f"the note was not updated: {error.message}")
            return
        if self._note is old:
            self._note = Note(old.mission, old.version + 1, covered, text)
            self._publish(self._note)
