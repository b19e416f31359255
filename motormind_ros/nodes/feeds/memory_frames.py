"""Sends the memory one camera's frames during a mission, from the perception node."""

import asyncio
import math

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
        # The frames set the pace: a simulator's clock can outrun a sleep that polls it.
        taken_s, pause_s = -math.inf, _EARLY / settings.frame_rate_hz
        while await running.wait():
            try:
                frame = (await hub.fresh([camera], (taken_s, taken_s + pause_s)))[camera]
            except MotorMindError:  # the heartbeat tells of a camera's faults
                await node.sleep(pause_s)
                continue
            taken_s, size_px = frame.arrival_s, settings.frame_size_px
            publish(await asyncio.to_thread(view_of, frame, node.rig, size_px, quality))

    subscribe_untraced(node, topics.MISSION, follow)
    node.spawn(send())
