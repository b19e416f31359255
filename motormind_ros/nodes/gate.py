"""Feeds the change gate, in the perception node."""

import asyncio
import contextlib

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.scene import Mount
from motormind_ros.perception.change.detector import Gate
from motormind_ros.perception.service import Surveyor
from motormind_ros.ros import topics
from motormind_ros.ros.cameras import CameraHub
from motormind_ros.ros.overhearing import overhear
from motormind_ros.ros.shell import Shell

_IDLE_S = 0.05


def host_gate(shell: Shell, hub: CameraHub, surveyor: Surveyor) -> Gate:
    """The caller gives it each arm state and survey. With the gate off, it is told nothing else."""
    links = shell.rig.arm.model.skeleton
    gate = Gate(shell.rig, shell.settings, surveyor, links, shell.publisher(topics.CHANGES))
    # Only through the topic, so that a recording holds everything that altered a track.
    shell.listen(topics.CHANGES, lambda change: surveyor.doubt(change.subject))
    if shell.settings.monitor.gated:
        overhear(shell, topics.MISSION, gate.on_mission)
        overhear(shell, topics.BATCHES, gate.on_batch)
        overhear(shell, topics.BATCH_RESULTS, gate.on_result)
        for camera in shell.rig.mounted(Mount.FIXED):
            shell.spawn(_feed(gate, hub, camera))
    return gate


async def _feed(gate: Gate, hub: CameraHub, camera: str) -> None:
    while True:
        with contextlib.suppress(MotorMindError):  # the heartbeat tells of a camera's faults
            while gate.watching:
                gate.see((await hub.fresh([camera]))[camera])
        await asyncio.sleep(_IDLE_S)
