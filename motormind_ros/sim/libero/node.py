"""The `sim` node for LIBERO. The world steps when it is commanded, and is drawn when it rests."""

import asyncio
import gc
import time
from typing import Any

from rclpy.context import Context

from motormind_ros import srv
from motormind_ros.core.errors import UsageError
from motormind_ros.ros.calls import serve
from motormind_ros.ros.convert import build
from motormind_ros.sim.libero import stand_in
from motormind_ros.sim.libero.cameras import LiberoCameras
from motormind_ros.sim.libero.catalogue import task_named
from motormind_ros.sim.libero.world import LiberoWorld
from motormind_ros.sim.panda_node import PandaSimNode, run_simulator
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.server import StandInServer
from motormind_ros.sim.tasks.grammar import words

_COMMANDED_S = 0.15  # of wall time: so long after a step, the next command is still expected
_TICK_S = 0.1
_CLOCK_PERIOD_S = 0.25
_LONGEST_UNSEEN_S = 5.0  # of world time, while the arm moves
_LONGEST_SILENCE_S = 12.0  # of wall time, or on a busy machine the cameras would pass for dead


class LiberoNode(PandaSimNode):
    """Steps LIBERO's world, and serves the stand-in."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        if self.rig.arm.kind != "libero_panda":
            raise UsageError("a LIBERO scene needs a rig with `arm.kind: libero_panda`")
        self._load(self.settings.sim.scene, self.settings.sim.seed, 0.0)
        self._published_s = self._published_wall_s = 0.0
        if self.settings.stand_in.port:
            self._server = StandInServer(
                self.settings.stand_in,
                self,
                lambda: self._world.time_s,
                lambda: self._world.seed,
                stand_in.answers(lambda: self._cameras.libero_goal),
            )
        self.spawn(self._step_forever())
        serve(self, srv.SimReset, "sim/reset", self._reset)
        serve(self, srv.SimTruth, "sim/truth", self._truth)  # last: launchers wait for it

    @property
    def scene(self) -> Scene:
        return self._cameras.scene

    def recognise(self, jpeg: bytes) -> FrameTruth | None:
        """The truth of a frame published since the last reset; None for any other image."""
        return self._cameras.recognise(jpeg)

    def _load(self, scene: str, seed: int, time_s: float) -> None:
        world = LiberoWorld(task_named(scene), seed, time_s)
        self._world, self._cameras = world, LiberoCameras(world, self.rig, self.settings.sim)
        gc.collect()  # the last world is hundreds of megabytes, in cycles

    async def _step_forever(self) -> None:
        sim, wait_s, frames_due_s = self.settings.sim, _TICK_S, 0.0
        tick_due_s = 0.0
        while True:
            since_s = time.monotonic()
            await self._notifier.until(lambda: self._command, wait_s)
            async with self._busy:
                world, command, self._command = self._world, self._command, None
                if command:
                    world.step(command)
                    wait_s, frames_due_s = _COMMANDED_S, 0.0
                    due = world.time_s > self._published_s + _LONGEST_UNSEEN_S
                    due |= time.monotonic() > self._published_wall_s + _LONGEST_SILENCE_S
                elif world.coast():
                    wait_s, due = 0.001, False
                else:  # nothing would move, so only the clock goes on
                    world.time_s += (time.monotonic() - since_s) * sim.speed
                    wait_s, due = _TICK_S, time.monotonic() > frames_due_s
                if due or time.monotonic() > tick_due_s:  # every tick costs every node some CPU
                    tick_due_s = time.monotonic() + _CLOCK_PERIOD_S
                    self._publish_clock(world.time_s)
                self._report(world.report())
                if due:
                    self._publish_frames()
                    frames_due_s = time.monotonic() + 1 / sim.camera_rate_hz

    def _publish_frames(self) -> None:
        self._published_s = self._world.time_s
        for name, device in self._devices.items():
            device.publish_exact(self._cameras.frame(name), self._published_s)
        self._published_wall_s = time.monotonic()

    async def _reset(self, request: Any) -> Any:
        async with self._busy:
            scene = request.scene or self.settings.sim.scene
            await asyncio.to_thread(self._load, scene, request.seed, self._world.time_s)
            self._command = None
            self._report(self._world.report())
            self._publish_frames()
        return srv.SimReset.Response()

    async def _truth(self, request: Any) -> Any:
        async with self._busy:
            world = self._world
            if words(request.instruction) != words(world.instruction):
                return srv.SimTruth.Response()
            met = world.met_at_step
            first = [] if met is None else [f"the goal first held at step {met}"]
            return build(
                srv.SimTruth.Response,
                holds=world.succeeded(),
                ever_held=met is not None,
                happenings=[f"{world.steps} steps", *first],
            )


def main() -> int:
    """Run the node, and return its exit status."""
    return run_simulator(LiberoNode)
