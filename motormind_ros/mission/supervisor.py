"""One mission: what may interrupt its task loop, and how it ends."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from motormind_ros.core.errors import MODEL_CODES, Code, MotorMindError, UsageError
from motormind_ros.core.formatting import quoted
from motormind_ros.core.memory import Brief
from motormind_ros.core.observations import Change
from motormind_ros.core.plan import Ending, Objection, Outcome
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.values import Clock, EventKind, Narrator
from motormind_ros.mission.ablation import Ablated
from motormind_ros.mission.context import MissionContext, Roles
from motormind_ros.mission.outcome import Cause, MissionEnd, by_fault, give_up, overspent
from motormind_ros.mission.states import Trigger
from motormind_ros.mission.task_loop import TaskLoop
from motormind_ros.mission.time_budget import TimeBudget
from motormind_ros.skills.home import PARK

T = TypeVar("T")


def check_instruction(instruction: str, settings: MissionSettings) -> str:
    """The instruction on one line. Raises `UsageError` if it is empty or too long."""
    check_length("instruction", instruction, settings)
    if not any(character.isalnum() for character in instruction):
        raise UsageError(
            'the instruction is empty: say what to do, as in "put the cube in the bowl"'
        )
    return " ".join(instruction.split())


def check_brief(brief: Brief, settings: Settings) -> Brief:
    """The brief with its texts on one line each. Raises `UsageError` if it cannot be used."""
    check_length("task note", brief.notes, settings.mission)
    check_length("completion criterion", brief.criteria, settings.mission)
    if brief.demonstration and not settings.memory.enabled:
        raise UsageError("only the memory can show a demonstration, and memory.enabled is false")
    if brief.demonstration and not settings.mission.planner:
        raise UsageError("only the planner studies a demonstration, and mission.planner is false")
    return Brief(
        " ".join(brief.notes.split()), " ".join(brief.criteria.split()), brief.demonstration
    )


def check_length(what: str, text: str, settings: MissionSettings) -> None:
    """Raises `UsageError` if a user's text is over the limit."""
    if len(text) > settings.max_instruction_chars:
        raise UsageError(
            f"the {what} has {len(text)} characters, and the limit is "
            f"{settings.max_instruction_chars} (mission.max_instruction_chars)"
        )


class _Redirected(Exception):
    """The operator has spoken, so the mission starts again from a new plan."""


class Mission:
    """One instruction, from its first plan to its outcome. `states.py` has its states."""

    def __init__(
        self,
        mission_id: str,
        instruction: str,
        roles: Roles,
        settings: Settings,
        clock: Clock,
        tell: Narrator,
    ) -> None:
        self._context = MissionContext(
            mission_id, instruction, Ablated(roles, settings.mission), tell
        )
        self._settings = settings.mission
        self._clock = clock
        self.time_budget = TimeBudget(settings, clock)
        self._interruption: asyncio.Future[Exception] = asyncio.Future()
        self._task_loop = self._new_task_loop()
        self._overspent: MissionEnd | None = None
        self._giving_up: MissionEnd | None = None
        self._waiting = False

    @property
    def instruction(self) -> str:
        """The latest."""
        return self._context.instruction

    @property
    def question(self) -> str:
        """What it waits for the operator to reply to, if anything."""
        return self._giving_up.question if self._waiting and self._giving_up else ""

    def on_change(self, change: Change) -> None:
        self._context.on_change(change)

    def on_objection(self, objection: Objection) -> None:
        self._context.on_objection(objection)

    def abort(self, fault: str, stop_cause: str = "") -> None:
        """End at once, whichever role is at work, because the arm can no longer move."""
        if not self._waiting:  # an operator who comes to help may well stop the arm first
            self._interrupt(by_fault(fault, stop_cause))

    def spent(self, tokens: int, cost_usd: float) -> None:
        """Call this with the mission's totals after each model call."""
        self._overspent = overspent(tokens, cost_usd, self._settings)
        if self._overspent and self._giving_up is None:
            self._interrupt(self._overspent)

    def instruct(self, instruction: str) -> None:
        """Abandon the step in flight, and plan anew from wherever that leaves the arm."""
        pending = self._interruption.done() and self._interruption.result()
        if isinstance(pending, MissionEnd) or (self._giving_up and not self._waiting):
            raise MotorMindError(Code.ENDING, "the mission is ending: start another afterwards")
        self._context.redirect(instruction)
        self._task_loop = self._new_task_loop()
        self._interrupt(_Redirected())

    def resume(self, carry_on: bool, hint: str) -> None:
        """Answer the request for help."""
        if not self._waiting or self._giving_up is None or self._interruption.done():
            raise MotorMindError(Code.NOT_WAITING, "the mission is not waiting for help")
        if carry_on:
            said = f", and says {quoted(hint)}" if hint.strip() else ""
            stuck = quoted(self._giving_up.reason)
            self._context.heard(f"The operator has seen to {stuck}{said}.")
            self._task_loop.renew(afresh=bool(said))
        self._interrupt(_Redirected() if carry_on else self._giving_up)

    def _new_task_loop(self) -> TaskLoop:
        return TaskLoop(self._context, self._settings, self._clock, self.time_budget)

    def _interrupt(self, why: Exception) -> None:
        if self._interruption.done():
            if not isinstance(self._interruption.result(), _Redirected):
                return
            self._interruption = asyncio.Future()  # an ending outranks a new instruction
        self._interruption.set_result(why)

    async def run(self) -> MissionEnd:
        """Cancelling this ends the work in flight first, and still returns."""
        try:
            end = await self._ending()
            end.reason = "; ".join([end.reason, *self._context.left_out])
            return end
        finally:  # after a bug too, as in a lab's skill, or the other nodes would wait for ever
            self._context.advance(Trigger.END)

    async def _ending(self) -> MissionEnd:
        try:
            while True:
                with contextlib.suppress(_Redirected):
                    return await self._run_task()
        except asyncio.CancelledError:
            return MissionEnd(Outcome.CANCELLED, "the mission was cancelled")
        except MissionEnd as end:
            return end
        except MotorMindError as error:
            nothing_broke = error.code in MODEL_CODES or error.code == Code.USAGE
            return MissionEnd(Outcome.FAILED if nothing_broke else Outcome.FAULTED, error.message)

    async def _run_task(self) -> MissionEnd:
        self._giving_up, self._waiting = None, False
        budget = self.time_budget

        def late() -> MissionEnd:
            reason = (
                f"the time limit of {round(budget.limit_s, 1):g} s passed (mission.time_limit_s)"
            )
            return give_up(Cause.TIME_BUDGET, reason)

        try:
            running_out = budget.run_out(budget.left_s(self._clock.now()))
            return await self._guarded(self._task_loop.run(), running_out, late)
        except MissionEnd as end:
            if end.cause is None:
                raise
            self._giving_up = end
        self._giving_up = last = await self._park(self._giving_up)
        if last.cause is not None:
            await self._ask_for_help(last)
        return last

    async def _park(self, end: MissionEnd) -> MissionEnd:
        """In an unsafe scene, the safe pose is the one that the arm stopped in."""
        context = self._context
        unsafe = end.cause is Cause.UNSAFE_SCENE or context.blocked
        if unsafe or not (self._settings.park and context.moved):
            return end
        context.tell(context.ids, EventKind.ALERT, f"giving up: {end.reason}")
        late = MotorMindError(Code.TIMEOUT, "it took too long (mission.park_s)")
        try:
            report = await self._guarded(
                context.attempt(PARK), self._clock.sleep(self.time_budget.park_s), lambda: late
            )
        except MotorMindError as error:
            end.reason += f"; the arm is not parked: {error.message}"
        except MissionEnd as fault:
            return MissionEnd(fault.outcome, f"{end.reason}; then {fault.reason}", fault.cause)
        else:
            if report.ending is not Ending.MEASURED_DONE:
                end.reason += f"; the arm is not parked: {report.reason}"
        return end

    async def _ask_for_help(self, end: MissionEnd) -> None:
        """Raises `_Redirected` if the operator answers, and `end` if not."""
        context, wait_s = self._context, self._settings.help_wait_s
        since_s = self._clock.now()
        if not wait_s or self._overspent or self.time_budget.left_s(since_s) <= 0:
            return
        self._waiting = True
        context.advance(Trigger.ASK_FOR_HELP)
        words = f"{end.reason}; mend it and run `motormind resume`"
        if end.question:
            words = f'{end.question} Reply with `motormind resume "WORDS"`'
        context.tell(context.ids, EventKind.HELP, f"{words} within {wait_s:g} s")
        try:
            await self._guarded(asyncio.Future(), self._clock.sleep(wait_s), lambda: end)
        finally:
            self.time_budget.leave_out(self._clock.now() - since_s)

    async def _guarded(
        self, step: Awaitable[T], limit: Awaitable[None], late: Callable[[], Exception]
    ) -> T:
        """The step's result, unless an interruption or its limit comes first."""
        work = asyncio.ensure_future(step)
        timer = asyncio.ensure_future(limit)
        try:
            endings: list[asyncio.Future[Any]] = [work, timer, self._interruption]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
            finished = work.done()
        finally:
            self._context.advance(Trigger.HALT)  # void the attempt before waiting for it
            timer.cancel()
            work.cancel()
            await asyncio.gather(work, timer, return_exceptions=True)
        if self._interruption.done():
            why, self._interruption = self._interruption.result(), asyncio.Future()
            raise why
        if not finished:
            raise late()
        return work.result()
