"""The `sim` node for RoboMME. Its world and its clock stand still while anybody thinks.

A step is taken for each of the arm's commands, and for as long as a node waits for the world.
"""

import asyncio
import contextlib
import time
from typing import Any

from action_msgs.srv import CancelGoal
from rclpy.context import Context
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from motormind_ros import srv
from motormind_ros.arm.panda.arm import STEP_S
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.values import EventKind, Ids
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ServiceCaller, serve
from motormind_ros.ros.convert import build
from motormind_ros.sim.panda_node import PandaSimNode, run_simulator
from motormind_ros.sim.robomme import stand_in
from motormind_ros.sim.robomme.catalogue import has_oracle, task_named
from motormind_ros.sim.robomme.client import Worker
from motormind_ros.sim.robomme.oracle import Oracle
from motormind_ros.sim.robomme.worker import MAX_STEPS
from motormind_ros.sim.robomme.world import Episode, frame_stride
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.server import StandInServer
from motormind_ros.sim.tasks.grammar import words

_IDLE_S = 0.1  # of wall time, between two reports while nothing happens
_CREEP_S = 1e-6  # what each of them adds to the clock, so that rounding never leaves a wait open
_ROUNDING_S = 1e-6
_LONGEST_SILENCE_S = 20.0  # of wall time, or on a busy machine the cameras would pass for dead
_CANCEL_S = 10.0
_VERDICTS = {
    "ongoing": "the episode is not over",
    "success": "the task was solved",
    "fail": "the task was failed",
    "timeout": f"the limit of {MAX_STEPS} steps has passed",
}


class RoboMmeNode(PandaSimNode):
    """Steps RoboMME's worker, and serves the stand-in."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "robomme")
        settings = self.settings
        self._worker = Worker(settings.robomme)
        self._time_s = self._awaited_s = self._shown_wall_s = 0.0
        self._shown_step = -1
        self._in_batch, self._mission = False, Ids()
        self._cancel = ServiceCaller(self, CancelGoal, "run_task/_action/cancel_goal")
        if has_oracle(settings):
            answers = stand_in.answers(lambda: self._oracle)
            self._server = StandInServer(
                settings.stand_in, self, time.monotonic, lambda: self.episode.number, answers
            )
        self.create_subscription(Clock, topics.AWAITED_TIME, self._on_awaited, topics.EVERY)
        self.listen(topics.BATCHES, lambda _: self._on_batch(True))
        self.listen(topics.BATCH_RESULTS, lambda _: self._on_batch(False))
        self.listen(topics.MISSION, self._on_mission)
        self.spawn(self._serve())

    @property
    def _oracle(self) -> Oracle:
        assert self.episode.oracle is not None
        return self.episode.oracle

    @property
    def scene(self) -> Scene:
        """For the stand-in."""
        return self._oracle.scene

    def recognise(self, jpeg: bytes) -> FrameTruth | None:
        """The truth of a frame published since the last reset; None for any other image."""
        return self._oracle.recognise(jpeg)

    def _load(self, scene: str, number: int) -> None:
        self.episode = Episode(self._worker, task_named(scene), number, self.rig, self.settings)
        for name in self._devices:  # the first picture takes long
            self.episode.frame(name)
        self._shown_step, self._awaited_s, self._command = -1, 0.0, None

    def _on_awaited(self, message: Clock) -> None:
        self._awaited_s = max(self._awaited_s, Time.from_msg(message.clock).nanoseconds * 1e-9)
        self._notifier.tell()

    def _on_batch(self, running: bool) -> None:
        self._in_batch = running
        self._notifier.tell()

    def _on_mission(self, state: MissionState) -> None:
        self._mission = Ids() if state.phase is Phase.ENDED else Ids(state.ids.mission)
        self._awaited_s = self._awaited_s if self._mission.mission else 0.0

    def _is_awaited(self) -> bool:
        return self._time_s < self._awaited_s - _ROUNDING_S

    def _has_work(self) -> bool:
        unshown = self._shown_step != self.episode.steps and not self._in_batch
        return bool(self._command) or self._is_awaited() or unshown

    async def _serve(self) -> None:
        await asyncio.to_thread(self._load, self.settings.sim.scene, self.settings.sim.seed)
        serve(self, Trigger, "sim/instruction", self._instruction)
        serve(self, srv.SimDemonstrate, "sim/demonstrate", self._demonstrate)
        serve(self, srv.SimReset, "sim/reset", self._reset)
        serve(self, srv.SimTruth, "sim/truth", self._truth)  # last: launchers wait for it
        while True:
            await self._notifier.until(self._has_work, _IDLE_S)
            async with self._busy:
                await (self._step() if self._command or self._is_awaited() else self._rest())

    async def _step(self) -> None:
        episode, command, self._command = self.episode, self._command, None
        await (
            asyncio.to_thread(episode.step, command) if command else asyncio.to_thread(episode.wait)
        )
        self._time_s += STEP_S
        memory = self.settings.memory
        if episode.steps % frame_stride(self.settings) == 0:
            self._publish_clock(self._time_s)  # every tick costs every node some CPU
            if time.monotonic() > self._shown_wall_s + _LONGEST_SILENCE_S:
                await self._show_all()
            elif memory.films and not episode.oracle:
                await self._show(memory.filmed(self.rig))
        if command is None and not self._is_awaited():
            self._publish_clock(self._time_s)
        self._report(episode.report(self._time_s, stepping=command is not None))
        if episode.ended_at == episode.steps and episode.status != "success":
            self.spawn(self._end_the_mission(_VERDICTS[episode.status]))

    async def _rest(self) -> None:
        self._time_s += _CREEP_S
        self._publish_clock(self._time_s)
        self._report(self.episode.report(self._time_s, stepping=self._in_batch))
        pause_s = _LONGEST_SILENCE_S if self._in_batch else 1 / self.settings.sim.camera_rate_hz
        if self._has_work() or time.monotonic() > self._shown_wall_s + pause_s:
            await self._show_all()

    async def _show_all(self) -> None:
        for name in self._devices:
            await self._show(name)
        self._shown_step, self._shown_wall_s = self.episode.steps, time.monotonic()

    async def _show(self, camera: str) -> None:
        frame = await asyncio.to_thread(self.episode.frame, camera)
        self._devices[camera].publish_exact(frame, self._time_s)

    async def _end_the_mission(self, why: str) -> None:
        """The benchmark ends an episode at its first mistake, and so nothing more is paid for."""
        self.tell(self._mission, EventKind.ALERT, f"RoboMME has ended the episode: {why}")
        with contextlib.suppress(MotorMindError):  # whoever moved the arm was no supervisor
            await self._cancel(_CANCEL_S)

    async def _instruction(self, _: Any) -> Any:
        return Trigger.Response(success=True, message=self.episode.instruction)

    async def _demonstrate(self, request: Any) -> Any:
        async with self._busy:
            reply = await asyncio.to_thread(self._worker.call, "demonstrate", path=request.path)
        return srv.SimDemonstrate.Response(written=reply["written"])

    async def _reset(self, request: Any) -> Any:
        async with self._busy:
            scene, now = request.scene or self.settings.sim.scene, self.episode
            if now.steps or (now.task, now.number) != (task_named(scene), request.seed):
                await asyncio.to_thread(self._load, scene, request.seed)
            await self._rest()
        return srv.SimReset.Response()

    async def _truth(self, request: Any) -> Any:
        episode = self.episode
        if words(request.instruction) != words(episode.instruction):
            return srv.SimTruth.Response()
        solved, step = episode.status == "success", episode.ended_at or episode.steps
        happenings = [f"{_VERDICTS[episode.status]} at step {step}"]
        return build(srv.SimTruth.Response, holds=solved, ever_held=solved, happenings=happenings)

    async def close(self) -> None:
        self._worker.close()
        await super().close()


def main() -> int:
    """Run the node, and return its exit status."""
    return run_simulator(RoboMmeNode)
