"""Joins the physics to the cameras' process.

Rendering, large messages and the stand-in all hold Python's lock for milliseconds at a time. In
a process of their own they cannot delay the physics, the arm's reports or a stop.
"""

import asyncio
import gc
import mmap
import multiprocessing
import signal
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.ros.heap import collector_paused
from motormind_ros.sim.tasks.mistakes import MistakeLog
from motormind_ros.sim.world import UNSEEN_SPEED, World, WorldState

# A fork shares the imported modules, and so saves a second of start-up and their memory.
_FORK = multiprocessing.get_context("fork")
_SHARED_BYTES = 8192  # the arm, and a scene's limits of 20 objects and 40 beads at 104 bytes each
_LOCK_S = 1.0
_FINGERS_RAD_S = 0.1  # they chatter more slowly on what they hold
_EXIT_S = 5.0


class SharedState:
    """The newest state of the world. The writer never waits."""

    def __init__(self) -> None:
        self._values = np.frombuffer(mmap.mmap(-1, _SHARED_BYTES))
        self._lock = _FORK.Lock()
        self.mistakes = MistakeLog()

    @property
    def time(self) -> float:
        """The world's clock in seconds, as last written."""
        return float(self._values[0])

    @property
    def robot_moves(self) -> bool:
        """Whether the arm or its fingers move, as last written."""
        return bool(self._values[2])

    def write(self, world: World, generation: int) -> None:
        """Publish the state, unless a reader has the lock. `generation` counts resets."""
        if self._lock.acquire(block=False):
            arm_moves = abs(world.joint_speeds()).max() > UNSEEN_SPEED
            head = world.time, generation, arm_moves or abs(world.drive_speed()) > _FINGERS_RAD_S
            values = np.concatenate([head, world.data.qpos, world.data.qvel])
            self._values[: len(values)] = values
            self._lock.release()

    def read(self, model: Any, generation: int) -> WorldState | None:
        """None if it is the state of another reset's world."""
        if not self._lock.acquire(timeout=_LOCK_S):
            return None
        values = self._values.copy()
        self._lock.release()
        qpos, qvel = values[3:][: model.nq], values[3 + model.nq :][: model.nv]
        return WorldState(values[0], qpos.copy(), qvel.copy()) if values[1] == generation else None


class CameraProcess:
    """Make it before any thread or ROS context exists. It ends when its parent does."""

    def __init__(self) -> None:
        self.state = SharedState()
        self._connection, theirs = _FORK.Pipe()
        self._process = _FORK.Process(target=self._child, args=(theirs,), name="sim-cameras")
        self._process.start()
        self._turn = asyncio.Lock()
        theirs.close()

    def _child(self, connection: Connection) -> None:
        self._connection.close()  # so that the parent's end, however it comes, closes the pipe
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)
        with collector_paused():
            from motormind_ros.sim.twin.camera_server import serve  # only this side draws

            gc.freeze()
        serve(connection, self.state)

    async def call(self, method: str, *arguments: Any) -> None:
        """Run a method of the `CameraServer` over there."""

        def exchange() -> tuple[str, str] | None:
            try:
                self._connection.send((method, arguments))
                return self._connection.recv()
            except (EOFError, OSError):
                return "internal", "the simulator's camera process ended"

        async with self._turn:
            if failure := await asyncio.to_thread(exchange):
                raise MotorMindError(*failure)

    async def watch(self) -> None:
        """Raises when the process ends."""
        while self._process.is_alive():
            await asyncio.sleep(0.25)
        status = self._process.exitcode
        raise MotorMindError(Code.INTERNAL, f"the simulator's camera process ended ({status})")

    def close(self) -> None:
        """End the process, by force if it lingers."""
        self._connection.close()
        self._process.join(_EXIT_S)
        self._process.kill()
        self._process.join()
