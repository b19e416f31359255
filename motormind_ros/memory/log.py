"""The mission's append-only log. What no longer fits in a request is kept as totals."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable

from motormind_ros.core.formatting import quoted, result_words, verdict_words
from motormind_ros.core.memory import Decision, Entry, EntryKind
from motormind_ros.core.motion import BatchResult
from motormind_ros.core.plan import Basis, Subgoal, Verdict
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.core.values import Ids
from motormind_ros.skills.registry import skill_of

MAX_TOTALS = 40  # different steps; any further ones are counted together, by skill
_EARLIER = "before the task changed, "


def line_of(entry: Entry) -> str:
    """An entry as the model reads it."""
    if entry.kind is EntryKind.NOTE:
        return f"{entry.number}. {entry.source}: {quoted(entry.text)}"
    return f"{entry.number}. At {entry.time_s:.1f} s: {entry.text}"


class MissionLog:
    """Every entry goes to `publish`. Only the latest stay here; `fold` gets each older note."""

    def __init__(
        self,
        settings: MemorySettings,
        publish: Callable[[Entry], None],
        fold: Callable[[Entry], None],
    ) -> None:
        self.entries = 0
        self.log: deque[Entry] = deque(maxlen=settings.log_lines)
        self.older_lines = 0
        self.settled: set[str] = set()  # the ids of the subgoals that were measured to be done
        self._most_notes = settings.notes
        self._publish, self._fold = publish, fold
        # By role, so that the executor's many notes never push out the planner's few.
        self._notes: defaultdict[str, deque[Entry]] = defaultdict(deque)
        self._totals: dict[str, Counter[bool]] = {}

    @property
    def notes(self) -> list[Entry]:
        """The notes that are still kept verbatim, oldest first."""
        kept = (entry for notes in self._notes.values() for entry in notes)
        return sorted(kept, key=lambda entry: entry.number)

    @property
    def totals(self) -> list[str]:
        """For each step, how often it was and was not done, as a line of text."""
        return [f"{step}: {n[True]} done, {n[False]} not done" for step, n in self._totals.items()]

    def action(self, result: BatchResult, time_s: float) -> Entry:
        """Log a batch's result. Like every `time_s` here, this counts from the mission's start."""
        return self._add(result.ids, EntryKind.ACTION, "controller", time_s, result_words(result))

    def verdict(self, verdict: Verdict, subgoal: Subgoal | None, time_s: float) -> Entry:
        """Log a verdict on a subgoal, or on the whole task, and count a subgoal's in the totals."""
        if subgoal:
            step = _step(subgoal)
            if step not in self._totals and len(self._totals) >= MAX_TOTALS:
                step = f"{subgoal.skill}, all others"
            self._totals.setdefault(step, Counter())[verdict.done] += 1
            skill = skill_of(subgoal)
            if verdict.done and verdict.basis == Basis.MEASURED and not skill.open_ended:
                self.settled.add(subgoal.id)
        text = verdict_words(subgoal, verdict) + " (not measured)" * (verdict.basis == Basis.MODEL)
        return self._add(verdict.ids, EntryKind.VERDICT, "verifier", time_s, text)

    def instruction(self, ids: Ids, text: str, time_s: float) -> Entry:
        """Log a new instruction. Totals start again, so that "two more" does not read as done."""
        earlier: dict[str, Counter[bool]] = {}
        for step, counts in self._totals.items():
            earlier.setdefault(_EARLIER + step.removeprefix(_EARLIER), Counter()).update(counts)
        self._totals = earlier
        text = f"the task became {quoted(text)}"
        return self._add(ids, EntryKind.INSTRUCTION, "supervisor", time_s, text)

    def note(self, decision: Decision, time_s: float) -> Entry:
        """Log a role's note."""
        return self._add(decision.ids, EntryKind.NOTE, decision.role, time_s, decision.text)

    def _add(self, ids: Ids, kind: EntryKind, source: str, time_s: float, text: str) -> Entry:
        self.entries += 1
        entry = Entry(ids, self.entries, kind, source, time_s, text)
        self._publish(entry)
        if kind is EntryKind.NOTE:
            notes = self._notes[source]
            notes.append(entry)
            if len(notes) > self._most_notes:
                self._fold(notes.popleft())
        else:
            self.older_lines += len(self.log) == self.log.maxlen
            self.log.append(entry)
        return entry


def _step(subgoal: Subgoal) -> str:
    what = f"{subgoal.skill} {quoted(subgoal.target or subgoal.text)}"
    if not (subgoal.receiver and skill_of(subgoal).takes_receiver):
        return what
    return f"{what} {subgoal.relation.value} {quoted(subgoal.receiver)}"
