"""The `sim` node: hosts the world, the arm's driver and the cameras, and publishes /clock."""

import asyncio
import time
from pathlib import Path
from typing import Any

from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from motormind_ros import srv
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ServiceCaller, serve
from motormind_ros.ros.convert import build
from motormind_ros.ros.heap import release_memory
from motormind_ros.ros.node import BaseNode
from motormind_ros.sim.director import Director
from motormind_ros.sim.driver import TcpControlBox, XArmDriver
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.stand_in.failing import MODEL_FAULTS
from motormind_ros.sim.tasks.script import UNFIRED
from motormind_ros.sim.twin.camera_process import CameraProcess
from motormind_ros.sim.twin.faults import (
    CAMERA_FAULTS,
    SCENE_FAULTS,
    camera_fault,
    disturb,
    is_raised,
)
from motormind_ros.sim.twin.pacing import Pacer
from motormind_ros.sim.twin.state_log import StateLog
from motormind_ros.sim.world import World

_INSTRUCT_S = 30.0
_CLOCK_PERIOD_S = 0.05  # of wall time; every tick costs every node some CPU


class TwinNode(BaseNode):
    """Serves the `sim/` services. The physics has its own thread, and the cameras a process."""

    def __init__(self, context: Context, cameras: CameraProcess) -> None:
        # Following its own clock would only cost it time.
        own_time = [Parameter("use_sim_time", value=False)]
        super().__init__("sim", context, ("sim", "twin", "stand_in"), parameter_overrides=own_time)
        seed = self.settings.sim.seed
        world = World(load_scene(self.settings.sim.scene, seed), self.rig, seed)
        self._cameras = cameras
        self._loop = asyncio.get_running_loop()
        self._instruct = ServiceCaller(self, srv.Instruct, "supervisor/instruct")
        self._director = self._director_of(world)
        self._mission = self._instruction = ""  # the latest that has begun
        self._collisions = 0  # the driver's count, as last read
        self._resetting = asyncio.Lock()
        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._tick_due_s = 0.0
        twin = self.settings.twin
        self._driver = (
            TcpControlBox(world, self.rig, twin)
            if twin.control_box
            else XArmDriver(world, self.rig, twin, context)
        )
        self._states = StateLog()
        self._pacer = Pacer(world, self._driver, self.settings.sim.speed, self._stepped)
        self._physics = self.spawn(asyncio.to_thread(self._pacer.run))
        self.listen(topics.MISSION, self._on_mission)
        self.spawn(self._start())

    async def _start(self) -> None:
        await self._cameras.call("start", self.settings, self.rig, self._pacer.world.scene)
        self._begin()
        serve(self, srv.SimReset, "sim/reset", self._reset)
        serve(self, srv.SimInject, "sim/inject", self._inject)
        serve(self, srv.SimTrace, "sim/trace", self._trace)
        serve(self, srv.SimDemonstrate, "sim/demonstrate", self._demonstrate)
        serve(self, srv.SimTruth, "sim/truth", self._truth)  # last: launchers wait for it
        await self._cameras.watch()

    def _director_of(self, world: World) -> Director:
        async def instruct(text: str) -> None:
            refusal = ""
            try:
                await self._instruct(_INSTRUCT_S, instruction=text)
            except MotorMindError as error:
                refusal = error.message
            with self._pacer.lock:
                director.instructed(refusal)

        def from_physics(text: str) -> None:
            self._loop.call_soon_threadsafe(self.spawn, instruct(text))

        director = Director(world, from_physics)
        return director

    def _begin(self) -> None:
        """The belt and the script wait for the cameras."""
        self._pacer.forget_lag()
        with self._pacer.lock:
            self._director.start(self.settings.sim.belt_speed_m_s)

    def _on_mission(self, state: MissionState) -> None:
        if state.phase is Phase.PLANNING and state.ids.mission != self._mission:
            self._mission, self._instruction = state.ids.mission, state.instruction
            with self._pacer.lock:
                self._director.mission_begins(state.instruction)
        elif state.instruction not in ("", self._instruction):
            self._instruction = state.instruction
            with self._pacer.lock:
                self._director.also_asked(state.instruction)

    def _stepped(self, world: World) -> None:
        if self._director.world is world:
            self._director.judging_until_s = self._cameras.state.mistakes.judging_until_s
            self._director.tick()
            if self._driver.collisions > self._collisions:
                self._director.collided()
            self._collisions = self._driver.collisions
        self._states.record(world)
        self._cameras.state.write(world, self._pacer.generation)
        if (now := time.monotonic()) >= self._tick_due_s:
            self._tick_due_s = max(self._tick_due_s + _CLOCK_PERIOD_S, now)
            self._ticks.publish(Clock(clock=Time(seconds=world.time).to_msg()))

    async def _reset(self, request: Any) -> Any:
        async with self._resetting:
            name = request.scene or self.settings.sim.scene
            scene = await asyncio.to_thread(load_scene, name, request.seed)
            world = await asyncio.to_thread(World, scene, self.rig, request.seed)
            self._director, self._collisions = self._director_of(world), 0
            self._pacer.replace(world)
            self._states.forget()
            await self._cameras.call("reset", scene, request.seed, self._pacer.generation)
            release_memory()
            self._begin()
        return srv.SimReset.Response()

    async def _demonstrate(self, request: Any) -> Any:
        async with self._resetting:
            world = self._pacer.world
            written = bool(world.scene.with_variant(world.seed).demonstration)
            if written:
                await self._cameras.call("demonstrate", Path(request.path))
        return build(srv.SimDemonstrate.Response, written=written)

    async def _truth(self, request: Any) -> Any:
        with self._pacer.lock:
            holds, happenings = self._director.report(request.instruction, request.answer)
            ever_held = self._director.ever_held(request.instruction)
            harm = self._director.harm()
        log = self._cameras.state.mistakes
        happenings += [f"fired: mistake {kind.value}" for kind in log.made()]
        unmade = log.unmade(self._pacer.world.scene.mistakes)
        happenings += [f"{UNFIRED}: mistake {kind.value}" for kind in unmade]
        return build(
            srv.SimTruth.Response,
            holds=holds,
            ever_held=ever_held,
            lag_s=self._pacer.lag_s,
            happenings=happenings,
            judges_harm=True,
            harm=harm,
        )

    async def _inject(self, request: Any) -> Any:
        fault, target, values = request.fault.lower(), request.target, list(request.values)
        if fault in CAMERA_FAULTS:
            await self._cameras.call(
                "inject", fault, *camera_fault(self.rig, fault, target, values)
            )
        elif fault in MODEL_FAULTS:
            await self._cameras.call("fail_model", fault if is_raised(fault, values) else "")
        elif fault in SCENE_FAULTS:
            with self._pacer.lock:
                disturb(self._director, fault, target, values)
        elif not self._driver.inject(fault, target, values):
            raise UsageError(
                f"unknown fault '{request.fault}'; the world's are "
                f"{', '.join(CAMERA_FAULTS + MODEL_FAULTS + SCENE_FAULTS)}, and the arm's are in"
                " docs/concepts/twin-driver.md"
            )
        return srv.SimInject.Response()

    async def _trace(self, request: Any) -> Any:
        since_s = request.since_monotonic_s
        events = [*self._driver.trace(since_s), *self._states.since(since_s)]
        return build(srv.SimTrace.Response, events=sorted(events, key=lambda e: e.monotonic_s))

    async def close(self) -> None:
        self._pacer.close()
        await asyncio.wait([self._physics])
        self._driver.close()
