"""The supervisor node: serves the action `run_task`, one mission at a time."""

import asyncio
import contextlib
import secrets
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.context import Context

from motormind_ros import action, srv
from motormind_ros.core.asking import ModelCall, Role
from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.memory import Brief
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Change
from motormind_ros.core.plan import MissionResult, MissionState, Objection, Outcome
from motormind_ros.core.values import Event
from motormind_ros.core.waiting import within
from motormind_ros.mission.outcome import in_full
from motormind_ros.mission.recent import RecentMissions
from motormind_ros.mission.supervisor import Mission, check_brief, check_instruction, check_length
from motormind_ros.mission.usage import ModelUsage
from motormind_ros.nodes.clients.roles import RoleClients
from motormind_ros.ros import topics
from motormind_ros.ros.calls import serve, serve_action
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.ros.tracing.fields import tree_of, value_of
from motormind_ros.ros.tracing.untraced import subscribe_untraced

START_S = 20.0  # a goal may come while the controller still starts
LAST_WORDS_S = 0.05  # for events and calls that were published just before the last answer
DIAGNOSIS_S = 0.6  # an arm names its error only some time after it has stopped for it


class SupervisorNode(BaseNode):
    """Serves `run_task`, and runs one mission at a time."""

    def __init__(self, context: Context) -> None:
        super().__init__("supervisor", context, ("mission", "model"))
        self._roles = RoleClients(self)
        self._arm: ArmState | None = None
        self._started = asyncio.Event()
        self._goal: Any = None
        self._mission: Mission | None = None
        self._running: asyncio.Task[Any] | None = None
        self._usage = ModelUsage("")
        self._publish_result = self.publisher(topics.RESULT)
        self.listen(topics.ARM_STATE, self._on_arm)
        self.listen(topics.MODEL_CALLS, self._on_call)
        self.listen(topics.EVENTS, self._on_event)
        self.listen(topics.CHANGES, self._on_change)
        self.listen(topics.OBJECTIONS, self._on_objection)
        self._interrupt = self.io_trace.hearing("supervisor/closing", bool, self._on_closing)
        # What it keeps reaches a mission through the I/O trace, as that mission starts.
        self._recent = RecentMissions(self.settings.mission.remembered)
        subscribe_untraced(self, topics.MISSION, self._recent.on_mission)
        subscribe_untraced(self, topics.SURVEYS, self._recent.on_survey)
        self._roles.announce(MissionState())
        self.beat()
        serve(self, srv.Instruct, "supervisor/instruct", self._instruct)
        serve(self, srv.Resume, "supervisor/resume", self._resume)
        serve(self, srv.Forget, "supervisor/forget", self._forget)
        serve_action(
            self,
            action.RunTask,
            "run_task",
            self._run_task,
            succeeded=lambda answer: answer.result.outcome == Outcome.SUCCEEDED.value,
        )

    def _on_arm(self, arm: ArmState) -> None:
        self._arm = arm
        self._recent.on_arm_state(arm)
        safety = self.settings.safety
        if arm.armed or arm.fault or safety.dry_run or not safety.start_armed:
            self._started.set()
        if arm.fault and self._mission and not self.settings.safety.dry_run:
            self._mission.abort(arm.fault, arm.stop_cause)

    def _on_call(self, call: ModelCall) -> None:
        self._usage.add(call)
        if self._mission and self._usage.blocks(call):
            self._mission.time_budget.waited_for_reply(call.latency_s)
        if self._mission:
            self._mission.spent(*self._usage.totals)

    def _on_change(self, change: Change) -> None:
        if self._mission:
            self._mission.on_change(change)

    def _on_objection(self, objection: Objection) -> None:
        if self._mission:
            self._mission.on_objection(objection)

    def _on_event(self, event: Event) -> None:
        if self._goal is not None:
            self._goal.publish_feedback(build(action.RunTask.Feedback, event=event))

    def _current(self) -> Mission:
        if self._mission is None:
            raise MotorMindError(Code.IDLE, "no mission is running: start one with `motormind run`")
        return self._mission

    async def _instruct(self, request: Any) -> Any:
        self._redirect(request.instruction)
        return srv.Instruct.Response()

    def _redirect(self, words: str) -> None:
        instruction = check_instruction(words, self.settings.mission)
        mission = self._current()
        self._ready_arm()
        asked = EarlierMission(mission.instruction, Outcome.GAVE_UP, question=mission.question)
        mission.instruct(instruction)
        if asked.question:  # the words may be the reply
            self._roles.earlier += (asked,)
            self._recent.add(asked)
        else:  # the criteria were the old task's
            self._roles.brief = replace(self._roles.brief, criteria="")

    async def _forget(self, _: Any) -> Any:
        self._recent.forget()
        return srv.Forget.Response()

    async def _resume(self, request: Any) -> Any:
        check_length("hint", request.hint, self.settings.mission)
        mission = self._current()
        if request.carry_on and request.hint.strip() and mission.question:
            self._redirect(request.hint)
            return srv.Resume.Response()
        if request.carry_on:
            self._ready_arm()
        mission.resume(request.carry_on, request.hint)
        return srv.Resume.Response()

    async def _run_task(self, goal: Any) -> Any:
        with contextlib.suppress(asyncio.TimeoutError):
            await within(self._started.wait(), START_S)
        try:
            instruction = check_instruction(goal.request.instruction, self.settings.mission)
            brief = check_brief(from_message(goal.request, Brief), self.settings)
            if self._goal is not None:
                advice = "cancel it, wait for its end, or change it with `motormind instruct`"
                raise MotorMindError(Code.BUSY, f"another mission is running: {advice}")
            arm = self._ready_arm()
        except MotorMindError as error:
            outcome = Outcome.FAULTED if error.code == Code.NOT_READY else Outcome.FAILED
            return build(action.RunTask.Result, result=MissionResult("", outcome, error.message))
        self._goal, self._roles.brief = goal, brief
        self._roles.roll.forget_absent()
        try:
            return build(action.RunTask.Result, result=await self._run_mission(instruction, arm))
        finally:
            self._goal = self._mission = self._running = None

    def _ready_arm(self) -> ArmState:
        if self._arm is None:
            raise MotorMindError(
                Code.NOT_READY, "the arm's state is unknown: run `motormind doctor`"
            )
        if not self.settings.safety.dry_run and (self._arm.fault or not self._arm.armed):
            why = f" ({self._arm.fault})" if self._arm.fault else ""
            raise MotorMindError(Code.NOT_READY, f"the arm is not armed{why}: run `motormind arm`")
        return self._arm

    async def _run_mission(self, instruction: str, arm: ArmState) -> MissionResult:
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        name = self.io_trace.read("mission/name", name)
        record = self.settings.record
        bag = str(Path(record.directory, name).expanduser().resolve()) if record.enabled else ""
        self._roles.bag, self._usage = bag, ModelUsage(name, self.settings.monitor.synchronous)
        earlier = self.io_trace.read("mission/earlier", tree_of(self._recent.missions))
        self._roles.earlier = value_of(earlier, tuple[EarlierMission, ...], str.encode)
        self._mission = mission = Mission(
            name, instruction, self._roles, self.settings, self, self.tell
        )
        started_s = self.now()
        self._running = asyncio.current_task()
        end = await mission.run()
        self._mission = None
        wall_s = self.now() - started_s
        models = dict.fromkeys(self.settings.model.endpoint(role).name for role in Role)
        with contextlib.suppress(asyncio.CancelledError):  # too late: the mission has its ending
            await asyncio.sleep(DIAGNOSIS_S if end.outcome is Outcome.FAULTED else LAST_WORDS_S)
        if end.outcome is Outcome.FAULTED:
            end = in_full(end, self.io_trace.read("mission/fault", (self._arm or arm).fault))
        motion_s = max((self._arm or arm).motion_s - arm.motion_s, 0.0)
        result = MissionResult(name, end.outcome, end.reason, " + ".join(models), wall_s)
        cause = end.cause.value if end.cause else ""
        result = self._usage.added_to(replace(result, motion_s=motion_s, bag=bag, cause=cause))
        result = replace(result, answer=end.answer, question=end.question)
        self._recent.add(EarlierMission(mission.instruction, end.outcome, end.answer, end.question))
        self._publish_result(result)
        return result

    def _on_closing(self, _: bool) -> None:
        if self._running:
            self._running.cancel()

    async def close(self) -> None:
        if self._running:
            self._interrupt(True)  # through the I/O trace, or a replay would not know why it ended
            await asyncio.wait([self._running], timeout=2.0)


def main() -> int:
    """The executable `motormind_supervisor`. Gives its exit status."""
    return run(SupervisorNode)
