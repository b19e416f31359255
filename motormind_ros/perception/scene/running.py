"""Keeps one mission's model of the scene up to date, from one observation to the next."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.scene.difference import Snapshot
from motormind_ros.perception.scene.fusion import FusedScene
from motormind_ros.perception.scene.grasp_state import GraspState
from motormind_ros.perception.tracking.tracks import Track, velocities


class RunningScene:
    """`after` gives a snapshot a moment later than the given one, which shows what rides a belt."""

    def __init__(
        self, rig: Rig, grasp_state: GraspState, after: Callable[[Snapshot], Awaitable[Snapshot]]
    ) -> None:
        self.latest: FusedScene | None = None
        self._rig, self._grasp_state, self._after = rig, grasp_state, after
        self._taken_in: FrameSet | None = None  # the last that `latest` has
        self._intrusions: list[Array] = []  # which it has not

    def has(self, frame_set: FrameSet) -> bool:
        """Whether these frames were the last to be taken in."""
        return frame_set is self._taken_in and self.latest is not None

    def forget(self) -> None:
        """Start again from the next observation."""
        self.latest = None

    def report(self, places_m: Sequence[Array]) -> None:
        """Points on what the arm was stopped for, which is an obstacle from the next update on."""
        self._intrusions += places_m

    def drop_reports(self) -> None:
        """Those since the last update."""
        self._intrusions = []

    async def updated(self, now: Snapshot, tracks: dict[str, Track]) -> FusedScene:
        """With this observation, the reports, and without what has left its place."""
        scene, grasp_state = self.latest, self._grasp_state
        if scene and self._intrusions:
            scene = scene.with_reported(self._intrusions)
        self._intrusions = []
        if (vacated := grasp_state.vacated(tracks)) and scene:
            scene = scene.without(vacated)
        if scene is None or scene is not self.latest or not self.has(now.frame_set):
            self.latest, self._taken_in = scene, None  # if this is cancelled
            belts, knew_belts = velocities(tracks.values()), scene and scene.velocities
            observed = (scene or FusedScene.unknown(self._rig)).observed
            scene = await asyncio.to_thread(
                observed, now.frame_set, now.robot, grasp_state.grip, belts
            )
            if belts and not knew_belts:
                later = await self._after(now)
                scene = await asyncio.to_thread(
                    scene.with_riders, later.frame_set, later.robot, grasp_state.grip
                )
        self.latest, self._taken_in = scene, now.frame_set
        return scene
