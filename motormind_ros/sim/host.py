"""The `sim` node: hosts the world, the arm's driver and the cameras, and publishes /clock."""

import asyncio
import time
from typing import Any

from rclpy.context import Context
from rclpy.parameter import Parameter
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from motormind_ros import srv
from motormind_ros.core.errors import UsageError
from motormind_ros.nodes.calls import serve
from motormind_ros.nodes.convert import build
from motormind_ros.nodes.shell import Shell
from motormind_ros.sim.channel import CameraProcess
from motormind_ros.sim.driver import XArmDriver
from motormind_ros.sim.faults import CAMERA_FAULTS, OBJECT_FAULTS, camera_fault, disturb
from motormind_ros.sim.goals import goal_holds
from motormind_ros.sim.pace import Pacer
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.world import World

_CLOCK_PERIOD_S = 0.05  # of wall time; every tick costs every node some CPU


class SimNode(Shell):
    def __init__(self, context: Context, cameras: CameraProcess) -> None:
        # Following its own clock would only cost it time.
        own_time = [Parameter("use_sim_time", value=False)]
        super().__init__("sim", context, ("sim", "twin", "stand_in"), parameter_overrides=own_time)
        world = World(load_scene(self.settings.sim.scene), self.rig, self.settings.sim.seed)
        self._cameras = cameras
        self._resetting = asyncio.Lock()
        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._tick_due_s = 0.0
        self._driver = XArmDriver(world, self.rig, self.settings.twin, context)
        self._pacer = Pacer(world, self._driver, self.settings.sim.speed, self._stepped)
        self._physics = self.spawn(asyncio.to_thread(self._pacer.run))
        self.spawn(self._start())

    async def _start(self) -> None:
        await self._cameras.call("start", self.settings, self.rig, self._pacer.world.scene)
        self._pacer.forget_lag()
        serve(self, srv.SimReset, "sim/reset", self._reset)
        serve(self, srv.SimInject, "sim/inject", self._inject)
        serve(self, srv.SimTrace, "sim/trace", self._trace)
        serve(self, srv.SimTruth, "sim/truth", self._truth)  # last: launchers wait for it
        await self._cameras.watch()

    def _stepped(self, world: World) -> None:
        self._cameras.state.write(world, self._pacer.generation)
        if (now := time.monotonic()) >= self._tick_due_s:
            self._tick_due_s = max(self._tick_due_s + _CLOCK_PERIOD_S, now)
            self._ticks.publish(Clock(clock=Time(seconds=world.time).to_msg()))

    async def _reset(self, request: Any) -> Any:
        async with self._resetting:
            scene = await asyncio.to_thread(load_scene, request.scene or self.settings.sim.scene)
            self._pacer.replace(await asyncio.to_thread(World, scene, self.rig, request.seed))
            await self._cameras.call("reset", scene, request.seed, self._pacer.generation)
            self._pacer.forget_lag()
        return srv.SimReset.Response()

    async def _truth(self, request: Any) -> Any:
        with self._pacer.lock:
            world, snapshot = self._pacer.world, self._pacer.world.snapshot()
        holds = goal_holds(world.scene, request.instruction, world.at(snapshot).objects())
        return build(srv.SimTruth.Response, holds=holds, lag_s=self._pacer.lag_s)

    async def _inject(self, request: Any) -> Any:
        fault, target, values = request.fault.lower(), request.target, list(request.values)
        if fault in CAMERA_FAULTS:
            await self._cameras.call(
                "inject", fault, *camera_fault(self.rig, fault, target, values)
            )
        elif fault in OBJECT_FAULTS:
            with self._pacer.lock:
                disturb(self._pacer.world, fault, target, values)
        elif not self._driver.inject(fault, target, values):
            raise UsageError(
                f"unknown fault '{request.fault}'; the world's are "
                f"{', '.join(CAMERA_FAULTS + OBJECT_FAULTS)}, and the arm's are in"
                " docs/twin-driver.md"
            )
        return srv.SimInject.Response()

    async def _trace(self, request: Any) -> Any:
        return build(srv.SimTrace.Response, events=self._driver.trace(request.since_monotonic_s))

    async def close(self) -> None:
        self._pacer.close()
        await asyncio.wait([self._physics])
        self._driver.close()
