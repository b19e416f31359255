"""The twin as a `SimBackend`."""

import contextlib
import gc
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.ros.heap import collector_paused
from motormind_ros.ros.setup import bundled
from motormind_ros.ros.sim_backend import SimBackend, VisibleObject


class Twin(SimBackend):
    """Simulates the bundled scenes and scene files.

    Its suites also measure stops, calibration and faults, so they are in `bench/suites/`.
    """

    def owns(self, scene: str) -> bool:
        """A scene file may have any name."""
        return True

    def check_scene(self, settings: Settings) -> None:
        from motormind_ros.sim.scene import load_scene

        load_scene(settings.sim.scene, settings.sim.seed)

    def rig(self) -> Path:
        return bundled("rig.sim.yaml")

    def presets(self) -> Mapping[str, Any]:
        """The rate that the real cameras are launched with."""
        return {"sim.camera_rate_hz": 15.0}

    def run_node(self) -> int:
        with collector_paused():
            from motormind_ros.ros.node import run
            from motormind_ros.sim.twin.camera_process import CameraProcess
            from motormind_ros.sim.twin.node import TwinNode

            gc.freeze()

        with contextlib.closing(CameraProcess()) as cameras:
            return run(lambda context: TwinNode(context, cameras), carries_stops=True)

    def instruction(self, settings: Settings) -> str | None:
        """That of the task in `SCENE:TASK`."""
        from motormind_ros.sim.scene import load_scene

        return load_scene(settings.sim.scene, settings.sim.seed).instruction

    def has_demonstration(self, settings: Settings) -> bool:
        from motormind_ros.sim.scene import load_scene

        seed = settings.sim.seed
        return bool(load_scene(settings.sim.scene, seed).with_variant(seed).demonstration)

    def visible_objects(self, rig: Rig, settings: Settings) -> list[VisibleObject]:
        """None in a scene with a belt, which has moved them by the time a frame is taken."""
        from motormind_ros.sim.cameras import Cameras
        from motormind_ros.sim.scene import load_scene
        from motormind_ros.sim.world import World

        scene = load_scene(settings.sim.scene, settings.sim.seed)
        if scene.belt:
            return []
        cameras = Cameras(World(scene, rig, settings.sim.seed), rig, settings.sim)
        boxes = {camera: cameras.true_boxes(camera) for camera in rig.cameras}
        return [
            VisibleObject(
                item.phrases[0],
                {camera: seen[name] for camera, seen in boxes.items() if name in seen},
            )
            for name, item in scene.objects.items()
        ]
