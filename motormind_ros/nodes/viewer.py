"""Shows a running graph in Rerun. It only listens, and nothing waits for it.

`cli/view.py` starts it, and gives it the rig and the cameras' settings on its standard input.
"""

import asyncio
import pickle
import sys
from dataclasses import replace
from typing import Any

import rerun as rr
from rclpy.qos import QoSProfile, ReliabilityPolicy

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.cameras import CameraSettings
from motormind_ros.episodes.viewing.drawing import APPLICATION, Drawing, blueprint
from motormind_ros.episodes.viewing.window import open_window
from motormind_ros.launcher.processes import joined
from motormind_ros.perception.camera.encoding import bgr_of, jpeg_of
from motormind_ros.ros import topics
from motormind_ros.ros.asyncio_bridge import interrupted
from motormind_ros.ros.camera.hub import CameraHub
from motormind_ros.ros.node import Link

_ARM_PERIOD_S, _PICTURE_PERIOD_S, _CLOUD_PERIOD_S = 0.1, 0.3, 1.0
_DISCOVERY_S = 1.0  # or the first plan could pass unseen
_JPEG_QUALITY = 75
Topics = tuple[topics.Topic[Any], ...]
_STORY: Topics = (topics.MISSION, topics.PLAN, topics.SURVEYS, topics.BATCHES, topics.RESULT)
# The controller publishes on these, and must never have to send anything again for a viewer.
_LOSSY = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
_CONTROLLERS: Topics = (topics.BATCH_RESULTS, topics.EVENTS)


class Viewer:
    """Its timeline is the wall clock's seconds since it began."""

    def __init__(self, link: Link, rig: Rig, cameras: CameraSettings, drawing: Drawing) -> None:
        self._rig, self._drawing, self._hub = rig, drawing, CameraHub(link, rig, cameras)
        self._clock = asyncio.get_running_loop().time
        self._start_s = self._clock()
        self._arm: ArmState | None = None
        self._due_s: dict[str, float] = {}
        for topic in (*_STORY, *(replace(each, qos=_LOSSY) for each in _CONTROLLERS)):
            link.listen(topic, self._show)
        link.listen(replace(topics.ARM_STATE, qos=_LOSSY), self._on_arm)

    def _on_arm(self, arm: ArmState) -> None:
        self._arm = arm
        if self._is_due("arm", _ARM_PERIOD_S):
            self._show(arm)

    def _show(self, value: Any) -> None:
        self._drawing.at(self._clock() - self._start_s)
        self._drawing.show(value)

    def _is_due(self, what: str, period_s: float) -> bool:
        if due := self._clock() >= self._due_s.get(what, 0.0):
            self._due_s[what] = self._clock() + period_s
        return due

    async def show_cameras(self) -> None:
        """Until cancelled. A wrist camera's points are placed only while the arm stands still."""
        while True:
            await asyncio.sleep(_PICTURE_PERIOD_S)
            arm = self._arm or ArmState()
            self._drawing.at(self._clock() - self._start_s)
            for name, camera in self._rig.cameras.items():
                if (frame := self._hub.latest(name)) is None:
                    continue
                self._drawing.picture(name, jpeg_of(bgr_of(frame), _JPEG_QUALITY))
                placed = camera.mount is Mount.FIXED or (arm.joints_rad and not arm.moving)
                if placed and self._is_due(f"cloud {name}", _CLOUD_PERIOD_S):
                    self._drawing.cloud(frame, arm.pose)


async def _serve(rig: Rig, cameras: CameraSettings, stream: rr.RecordingStream) -> None:
    end = interrupted()
    async with joined() as link:
        viewer = Viewer(link, rig, cameras, Drawing(stream, rig))
        work = [asyncio.ensure_future(each) for each in (viewer.show_cameras(), end.wait())]
        await asyncio.sleep(_DISCOVERY_S)
        print(flush=True)  # an empty line says that it is ready
        for ended in (await asyncio.wait(work, return_when=asyncio.FIRST_COMPLETED))[0]:
            ended.result()


def main() -> int:
    """The first line of its output is empty, or else says why there is no view."""
    rig, cameras = pickle.load(sys.stdin.buffer)
    try:
        address = open_window()
    except MotorMindError as error:
        print(error.message)
        return 1
    with rr.RecordingStream(APPLICATION) as stream:
        stream.connect_grpc(address, default_blueprint=blueprint(rig))
        asyncio.run(_serve(rig, cameras, stream))
    return 0
