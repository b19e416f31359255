"""The memory node: keeps the mission's record and frames, and serves them to the roles."""

import asyncio
from pathlib import Path
from typing import Any

from rclpy.context import Context

from motormind_ros import srv
from motormind_ros.core.memory import Footage, Gaze
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.values import Ids
from motormind_ros.core.waiting import within
from motormind_ros.episodes.demonstration import open_demonstration
from motormind_ros.memory.clips import Clip, FrameBuffer, footage_of
from motormind_ros.memory.service import MemoryPorts, MemoryService
from motormind_ros.nodes.clients.model import make_asker
from motormind_ros.ros import topics
from motormind_ros.ros.calls import serve
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.ros.tracing.untraced import subscribe_untraced
from motormind_ros.ros.world_clock import WorldClock


class MemoryNode(BaseNode):
    """Records the mission, and serves what each decision is shown of it."""

    def __init__(self, context: Context) -> None:
        super().__init__("memory", context, ("memory",))
        if not self.settings.memory.enabled:
            return
        self._film = FrameBuffer(self.settings.memory)
        self._opened: dict[str, Clip] = {}
        self._publish_footage = self.publisher(topics.FOOTAGE)
        entry, note = self.publisher(topics.LOG), self.publisher(topics.NOTE)
        asker, clock = make_asker(self), WorldClock(self)
        ports = MemoryPorts(asker, clock, self.tell, entry, note, self._show, self.spawn)
        self._service = MemoryService(self.settings.memory, ports)
        subscribe_untraced(self, topics.FILM, self._film.add)
        self.listen(topics.MISSION, self._on_mission)
        self.listen(topics.DECISIONS, self._service.on_decision)
        self.listen(topics.BATCHES, self._service.on_batch)
        self.listen(topics.BATCH_RESULTS, self._service.on_result)
        self.listen(topics.VERDICTS, self._service.on_verdict)
        serve(self, srv.Review, "memory/review", self._review)
        serve(self, srv.Recall, "memory/recall", self._recall)

    def _on_mission(self, state: MissionState) -> None:
        if state.phase is Phase.ENDED:  # the file may be another by the next mission
            self._opened = {}
        self._service.on_mission(state)

    async def _recall(self, request: Any) -> Any:
        recollection = await self._service.recall(
            from_message(request.ids, Ids), request.frames_only
        )
        return build(srv.Recall.Response, recollection=recollection)

    async def _review(self, request: Any) -> Any:
        ids, gaze = from_message(request.ids, Ids), from_message(request.gaze, Gaze)
        return build(srv.Review.Response, footage=await self._service.review(ids, gaze))

    async def _show(self, gaze: Gaze, began_s: float, within_s: float | None = None) -> Footage:
        """A bag holds the frames that were chosen, and not those that they were chosen from."""

        async def choose() -> Footage:
            path = gaze.demonstration
            clip = await self._demonstration(path) if path else self._film.since(began_s)
            choosing = asyncio.to_thread(footage_of, clip, gaze, self.settings.memory)
            try:
                footage = await within(choosing, within_s)
            except asyncio.TimeoutError:
                footage = Footage(text="None are shown, since choosing them took too long.")
            self._publish_footage(footage)
            return footage

        return await self.io_trace.ask("memory/frames", Footage, choose, gaze)

    async def _demonstration(self, path: str) -> Clip:
        opened = self._opened
        if path not in opened:
            name = self.settings.memory.filmed(self.rig)
            camera = self.rig.cameras[name]
            hints = *camera.topics.colour, f"/record/{name}/", f"{camera.topic_prefix}/"
            clip = await asyncio.to_thread(
                open_demonstration, Path(path).expanduser(), self.settings.memory, hints
            )
            opened.clear()
            opened[path] = clip
        return opened[path]


def main() -> int:
    """The executable `motormind_memory`. Gives its exit status."""
    return run(MemoryNode)
