"""Perception's looks as a replay needs them: each on the tape, and its frames once measured."""

from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from motormind_ros.core.scene import Observation
from motormind_ros.episodes.exposures import LazyFrames, developed, exposed
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.frame_set import Look
from motormind_ros.ros import topics
from motormind_ros.ros.shell import Shell, give_way
from motormind_ros.ros.trace import LOOK


@dataclass(frozen=True, eq=False)
class _Seen:
    observation: Observation
    still: bool


class TapedLooks:
    """`take` makes a look from the live cameras."""

    def __init__(self, shell: Shell, take: Callable[[], Awaitable[Look]]) -> None:
        self._shell, self._take = shell, take
        self._publish = shell.publisher(topics.EXPOSURES)
        # Nobody waits for depth to be compressed, and the measuring runs at the same time.
        self._packer = ThreadPoolExecutor(1, initializer=give_way)

    async def __call__(self) -> Look:
        taken: list[Look] = []

        async def take() -> _Seen:
            taken.append(look := await self._take())
            return _Seen(look.observation, look.still)

        shell = self._shell
        seen = await shell.tape.ask(LOOK, _Seen, take)
        name, cameras = seen.observation.id, [view.camera for view in seen.observation.views]
        if taken:
            live = taken[0].frames
            frames = LazyFrames(cameras, lambda camera: self._kept(name, live[camera]))
            return replace(taken[0], frames=frames)
        frames = LazyFrames(cameras, lambda camera: developed(shell.tape.exposure(name, camera)))
        return Look(seen.observation, frames, shell.rig, shell.settings.perception, seen.still)

    def _kept(self, observation_id: str, live: Frame) -> Frame:
        frame, record = exposed(observation_id, live)
        if self._shell.settings.record.replayable:
            self._packer.submit(lambda: self._publish(record()))
        return frame
