"""The steps that one mission can ask of its roles, and its record of them."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from motormind_ros.core.formatting import quoted, verdict_words
from motormind_ros.core.observations import Change, ChangeKind
from motormind_ros.core.plan import (
    AttemptReport,
    Basis,
    Ending,
    MissionState,
    Need,
    Objection,
    ObjectionState,
    Outcome,
    Phase,
    Plan,
    Requirement,
    Stages,
    Subgoal,
    Trend,
    Verdict,
)
from motormind_ros.core.values import EventKind, Ids, Narrator
from motormind_ros.mission.outcome import Cause, MissionEnd, by_fault, give_up
from motormind_ros.mission.states import Trigger, next_phase

_HISTORY_LINES = 12


class Roles(Protocol):
    """The roles that a mission calls on. Each raises `MotorMindError` if it cannot answer."""

    async def plan(
        self,
        ids: Ids,
        instruction: str,
        previous: Plan | None,
        met: Sequence[bool],
        history: Sequence[str],
    ) -> Plan: ...

    async def attempt(
        self, ids: Ids, instruction: str, subgoal: Subgoal, advice: str
    ) -> AttemptReport: ...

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
    ) -> Verdict: ...

    def announce(self, state: MissionState) -> None:
        """Make known which attempt is current. Whatever belongs to any other is void."""


class MissionContext:
    """Each step announces itself first, and drops an answer that is for another step."""

    def __init__(self, mission: str, instruction: str, roles: Roles, tell: Narrator) -> None:
        self.ids = Ids(mission)
        self.instruction = instruction
        self.tell = tell
        self.changes: set[ChangeKind] = set()  # measured in the latest attempt
        self.moved = False
        self.left_out: list[str] = []  # what is wrong with each camera that perception left out
        self.objections: tuple[Objection, ...] = ()  # as the latest verdict left them
        self.unexamined: list[Objection] = []  # the monitor's, since then
        self._roles = roles
        self._said: list[str] = []  # by the operator
        self._verdict = ""  # the latest
        self._said_before = 0  # how much the operator had said by then
        self._log: list[str] = []  # measurements only, for the verifier
        self._attempts = itertools.count(1)
        self._attempt = ""
        self._attempts_at_task: set[str] = set()  # since the instruction was last changed
        self._trend = Trend.UNKNOWN
        self._phase = Phase.IDLE

    def advance(
        self, trigger: Trigger, ids: Ids | None = None, subgoal: Subgoal | None = None
    ) -> None:
        """Go to the next state, and announce it."""
        self._phase = next_phase(self._phase, trigger)
        trend = Trend.UNKNOWN if self._phase is Phase.ENDED else self._trend
        state = MissionState(ids or self.ids, self._phase, self.instruction, subgoal)
        self._roles.announce(replace(state, progress=trend))

    def on_change(self, change: Change) -> None:
        if change.kind is ChangeKind.CAMERA_MOVED and change.ids.mission == self.ids.mission:
            self.left_out.append(change.text)
        if change.ids.attempt == self._attempt:
            self.changes.add(change.kind)

    def on_objection(self, objection: Objection) -> None:
        if objection.ids.attempt in self._attempts_at_task:
            self.unexamined.append(objection)

    def reopen_objections(self) -> None:
        """The scene is no longer the one that was examined. Only a refutation ends an objection."""
        self.objections = tuple(
            replace(each, state=ObjectionState.OPEN, answers=())
            for each in self.objections
            if each.state is not ObjectionState.REFUTED
        )

    def redirect(self, instruction: str) -> None:
        """What was done for the old instruction is no evidence for the new, nor cause to move."""
        self.heard(f"The task was {quoted(self.instruction)} until now.")
        self.instruction, self.moved, self._log, self._trend = instruction, False, [], Trend.UNKNOWN
        self.objections, self.unexamined, self._attempts_at_task = (), [], set()
        self.tell(self.ids, EventKind.INSTRUCTION, instruction)

    def heard(self, words: str) -> None:
        self._said.append(words)

    @property
    def history(self) -> tuple[str, ...]:
        """For the planner: why it is being asked. The memory has the rest of the past."""
        lines = [*self._said[: self._said_before], self._verdict, *self._said[self._said_before :]]
        lines = list(filter(None, lines))
        if (cut := len(lines) - _HISTORY_LINES) > 0:
            return f"{cut} earlier lines are left out.", *lines[cut:]
        return tuple(lines)

    @property
    def blocked(self) -> bool:
        return ChangeKind.INTRUSION in self.changes

    async def plan(self, previous: Plan | None, met: Sequence[bool]) -> Plan:
        self.advance(Trigger.PLAN)
        return await self._roles.plan(
            self.ids, self.instruction, previous, tuple(met), self.history
        )

    async def attempt(self, subgoal: Subgoal, advice: str = "", again: str = "") -> AttemptReport:
        """Raises `MissionEnd` if the arm can no longer move."""
        was_blocked = self.blocked
        self._attempt, self.changes = f"{self.ids.mission}/{next(self._attempts)}", set()
        ids = Ids(self.ids.mission, subgoal.id, self._attempt)
        self._attempts_at_task.add(self._attempt)
        self.advance(Trigger.ATTEMPT, ids, subgoal)
        self.tell(ids, EventKind.SUBGOAL, subgoal.text + (f" ({again})" if again else ""))
        moved, self.moved = self.moved, True  # an attempt that is cut short reports nothing
        report = await self._roles.attempt(ids, self.instruction, subgoal, advice)
        self.advance(Trigger.REPORT, Ids(ids.mission, ids.subgoal), subgoal)
        if report.ids != ids:
            return AttemptReport(ids, Ending.VOID, "the executor answered for another attempt")
        self.moved = moved or report.moved
        self._log += report.log
        if was_blocked and report.ending is Ending.NO_ANCHOR:  # it is in the scene model by now
            self.changes.add(ChangeKind.INTRUSION)
        if report.ending is Ending.FAULTED:
            raise by_fault(report.reason, report.stop_cause)
        if report.ending is Ending.DRY_RUN:
            raise MissionEnd(Outcome.CANCELLED, f"dry run, so nothing moved: {report.reason}")
        return report

    async def verify(
        self,
        requirements: Sequence[Requirement],
        subgoal: Subgoal | None = None,
        report: AttemptReport | None = None,
        stages: Stages | None = None,
    ) -> Verdict:
        """Judge an attempt or, with none, the whole task or a stage of it.

        Raises `MissionEnd` if the verifier's model cannot be reached.
        """
        ids = report.ids if report else self.ids
        if report is None:
            self.advance(Trigger.VERIFY_TASK)
        elif report.ending is Ending.VOID:
            return Verdict(ids, False, report.reason, Basis.MEASURED)
        self.objections, self.unexamined = (*self.objections, *self.unexamined), []
        verdict = await self._roles.verify(
            ids,
            self.instruction,
            requirements,
            subgoal,
            report,
            tuple(self._log),
            stages or Stages(),
            self.objections,
        )
        if verdict.ids != ids:
            return Verdict(ids, False, "the verifier answered for another attempt", Basis.MEASURED)
        self.objections = verdict.objections
        if verdict.needs is Need.MODEL:
            self.record(subgoal, verdict)
            raise give_up(Cause.UNVERIFIED, verdict.reason)
        return verdict

    def record(self, subgoal: Subgoal | None, verdict: Verdict) -> None:
        status = "done" if verdict.done else "not done"
        self._verdict, self._said_before = verdict_words(subgoal, verdict), len(self._said)
        scope = "subgoal" if subgoal else "task"
        self.tell(
            verdict.ids, EventKind.VERDICT, f"{scope} {status} ({verdict.basis}): {verdict.reason}"
        )

    def trending(self, trend: Trend) -> None:
        if trend is not self._trend:
            self.tell(self.ids, EventKind.PROGRESS, trend.value)
        self._trend = trend
