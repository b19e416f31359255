"""The cameras' process: renders, publishes, and hosts the stand-in beside the frames it sees."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path

import cv2
import numpy as np
from rclpy.context import Context

from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.ros.asyncio_bridge import ros_context
from motormind_ros.ros.camera.drivers import camera_environment
from motormind_ros.ros.heap import release_memory, share_one_heap
from motormind_ros.ros.node import give_way
from motormind_ros.sim.cameras import Cameras
from motormind_ros.sim.modelling.boards import boards_for
from motormind_ros.sim.modelling.mjcf import Image
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameLookup
from motormind_ros.sim.stand_in.mistakes.answers import with_mistakes
from motormind_ros.sim.stand_in.server import ANSWERS, StandInServer
from motormind_ros.sim.twin.camera_process import SharedState
from motormind_ros.sim.twin.demonstration import render_demonstration, write_video
from motormind_ros.sim.twin.realsense import RealSense
from motormind_ros.sim.world import World

# Without a GPU, drawing a moving robot at the full rate would take a core from the nodes.
_DRAWING_SHARE, _SLOWEST_PERIOD_S = 0.2, 0.2


class CameraServer:
    """`start` comes first. The physics calls it, and all but `publish`, through the pipe."""

    def __init__(self, state: SharedState, context: Context, cleanup: contextlib.ExitStack) -> None:
        self._state, self._context, self._cleanup = state, context, cleanup
        self._devices: dict[str, RealSense] = {}
        self._server: StandInServer | None = None
        self.period_s = 1.0

    def start(self, settings: Settings, rig: Rig, scene: Scene) -> None:
        """Create the cameras' nodes, and the stand-in's server if it has a port."""
        self._settings, self._rig = settings.sim, rig
        self._memory = settings.memory
        self.period_s = 1 / settings.sim.camera_rate_hz
        self._cameras, self._generation = self._cameras_for(scene, settings.sim.seed), 0
        self._frame_lookup = FrameLookup(self._cameras)
        for name, camera in rig.cameras.items():
            self._devices[name] = RealSense(name, camera, self._context)
            self._devices[name].stamps_wall_time = settings.twin.control_box
            self._cleanup.callback(self._devices[name].node.destroy_node)
        self._clear_faults()
        if settings.stand_in.port:
            self._server = StandInServer(
                settings.stand_in,
                self._frame_lookup,
                lambda: self._state.time,
                lambda: self._cameras.world.seed,
                with_mistakes(ANSWERS, self._state.mistakes, lambda: self._state.time),
            )
            self._cleanup.callback(self._server.close)

    def reset(self, scene: Scene, seed: int, generation: int) -> None:
        """Render another world from now on, with every fault lifted."""
        self._cameras, self._generation = self._cameras_for(scene, seed), generation
        self._frame_lookup.reset(self._cameras)
        self._clear_faults()
        release_memory()

    def inject(self, fault: str, names: Sequence[str], value: float) -> None:
        """One of `CAMERA_FAULTS`. `value` is a skew in seconds, or whether the fault is on."""
        for device in (self._devices[name] for name in names):
            if fault == "camera_drop":
                device.plug(not value)
            elif fault == "camera_stall":
                device.stalled = bool(value)
            elif fault == "camera_freeze":
                device.frozen = bool(value)
            else:
                device.skew_s = value

    def fail_model(self, fault: str) -> None:
        """One of `MODEL_FAULTS`, or empty to lift it. Raises `UsageError` with no stand-in."""
        if self._server is None:
            raise UsageError("only the stand-in can be told to fail, and it is not served")
        self._server.fault = fault

    def demonstrate(self, path: Path) -> None:
        """Write the scene's demonstration as an MP4, and let the stand-in know its frames."""
        world = self._cameras.world
        own_cameras = Cameras(World(world.scene, self._rig, world.seed), self._rig, self._settings)

        def frames() -> Iterator[Image]:
            due_s = time.monotonic()
            for rendered in render_demonstration(own_cameras, self._memory.filmed(self._rig)):
                self._frame_lookup.remember(rendered)
                yield rendered.rgb
                if time.monotonic() > due_s:  # or the live cameras would pass for dead
                    self.publish()
                    due_s = time.monotonic() + max(self.period_s, _SLOWEST_PERIOD_S)

        write_video(path, frames())

    def publish(self) -> None:
        """One frame from each camera, of the world's newest state."""
        for device in self._devices.values():
            world = self._cameras.world
            if snapshot := self._state.read(world.model, self._generation):
                self._cameras.world = world.at(snapshot)
                device.publish(self._cameras, self._frame_lookup)

    def _cameras_for(self, scene: Scene, seed: int) -> Cameras:
        # A board is only drawn, so the physics' own world does without it.
        world = World(scene, self._rig, seed, boards_for(self._settings.board, self._rig))
        cameras = Cameras(world, self._rig, self._settings)
        for name in self._rig.cameras:
            cameras.expose(name)  # the first drawing compiles shaders, and would be late
        return cameras

    def _clear_faults(self) -> None:
        self._state.mistakes.clear()
        if self._server:
            self._server.fault = ""
        random = np.random.default_rng(self._cameras.world.seed)
        for device in self._devices.values():
            device.skew_s = random.uniform(-1, 1) * self._settings.stamp_skew_s
            device.stalled = device.frozen = False
            device.plug(True)


def serve(connection: Connection, state: SharedState) -> None:
    """Publish frames and answer the physics, until it closes the pipe."""
    give_way()
    share_one_heap()
    cv2.setNumThreads(0)
    os.environ.update(camera_environment(os.environ))
    with ros_context() as context, contextlib.ExitStack() as cleanup:
        camera_server, due_s = CameraServer(state, context, cleanup), time.monotonic()
        rested_s = due_s  # until then, a moving robot is not drawn again
        cleanup.enter_context(contextlib.suppress(EOFError, ConnectionError))
        while True:
            if connection.poll(max(0.0, due_s - time.monotonic())):
                method, arguments = connection.recv()
                try:
                    getattr(camera_server, method)(*arguments)
                except MotorMindError as error:
                    connection.send((error.code, error.message))
                else:
                    connection.send(None)
            else:
                began_s = time.monotonic()
                due_s = max(due_s + camera_server.period_s, began_s)
                if due_s > rested_s or not state.robot_moves:
                    camera_server.publish()
                    fair_s = (time.monotonic() - began_s) / _DRAWING_SHARE
                    rested_s = began_s + min(fair_s, _SLOWEST_PERIOD_S) + camera_server.period_s / 2
