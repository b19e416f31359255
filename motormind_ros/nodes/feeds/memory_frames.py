"""Sends the memory one camera's frames during a mission, from the perception node."""

import asyncio
import contextlib

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.perception.camera.encoding import view_of
from motormind_ros.ros import topics
from motormind_ros.ros.camera.hub import CameraHub
from motormind_ros.ros.node import BaseNode
from motormind_ros.ros.tracing.untraced import subscribe_untraced

_EARLY = 0.75  # of a period: a camera at just this rate must not lose every other frame


def host_film(node: BaseNode, hub: CameraHub) -> None:
    """Start sending at `memory.frame_rate_hz`, unless the memory keeps no frames."""
    settings, quality = node.settings.memory, node.settings.perception.jpeg_quality
    if not settings.films:
        return
    camera, publish = settings.filmed(node.rig), node.publisher(topics.FILM)
    running = asyncio.Event()

    def follow(state: MissionState) -> None:
        (running.clear if state.phase in (Phase.IDLE, Phase.ENDED) else running.set)()

    async def send() -> None:
        while await running.wait():
            taken_s = node.now()
            with contextlib.suppress(MotorMindError):  # the heartbeat tells of a camera's faults
                frame = (await hub.fresh([camera]))[camera]
                taken_s, size_px = frame.arrival_s, settings.frame_size_px
                publish(await asyncio.to_thread(view_of, frame, node.rig, size_px, quality))
            pause_s = _EARLY / settings.frame_rate_hz
            await node.sleep(min(taken_s + pause_s - node.now(), pause_s))

    subscribe_untraced(node, topics.MISSION, follow)
    node.spawn(send())
