"""RoboMME as a `SimBackend`. Its suite is `bench/suites/robomme.py`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from motormind_ros.core.asking import Role
from motormind_ros.core.errors import UsageError
from motormind_ros.core.memory import Brief
from motormind_ros.core.settings import Settings
from motormind_ros.ros.setup import bundled
from motormind_ros.ros.sim_backend import SimBackend
from motormind_ros.sim.robomme.catalogue import check_episode, has_oracle, task_named
from motormind_ros.sim.robomme.client import interpreter

_PRESETS = {
    # An episode has 65 s of world time.
    "motion.speed_m_s": 0.25,
    "motion.turn_speed_rad_s": 0.8,
    "motion.slow_fraction": 0.6,
    "motion.max_step_m": 0.6,
    "motion.max_batch_m": 2.5,
    "motion.max_push_m": 0.4,
    "motion.max_wait_s": 30.0,
    "motion.state_rate_hz": 5.0,
    "perception.lift_m": 0.115,  # it counts a container as lifted from 100 mm
    "perception.unseen_height_m": 0.0,
    "perception.list_ahead": False,  # it would spend the world's time to save the model's
    "verifier.earlier_s": 0.0,
    # Covers are shuffled and cubes come and go by the task's own rules, and nobody else is there.
    "monitor.enabled": False,
    # Frames are drawn on demand, which without a GPU is slow.
    "memory.frame_rate_hz": 4.0,
    "stand_in.latency_s": 0.0,
    "cameras.stale_s": 60.0,
    "cameras.start_s": 300.0,
    "safety.report_timeout_s": 60.0,
    "safety.reply_timeout_s": 60.0,
    "safety.heartbeat_timeout_s": 15.0,
}


class RoboMme(SimBackend):
    """Simulates scenes such as `robomme:BinFill`. The seed is the episode's number."""

    def owns(self, scene: str) -> bool:
        """Unless it is a path."""
        return not set(scene) & set("./")

    def check_scene(self, settings: Settings) -> None:
        task_named(settings.sim.scene)
        check_episode(settings.sim.seed, settings.robomme.split)
        interpreter(settings.robomme)
        stand_in = f"http://{settings.stand_in.host}:{settings.stand_in.port}/"
        urls = {settings.model.endpoint(role).base_url for role in Role}
        if has_oracle(settings) and not all(url.startswith(stand_in) for url in urls):
            raise UsageError(
                "on RoboMME the stand-in is told the benchmark's subgoals, so it cannot share a "
                "mission with a model: give every role a model, or none, and no --stand-in-port"
            )

    def rig(self) -> Path:
        return bundled("rig.robomme.yaml")

    def rig_for(self, settings: Settings) -> Path:
        stick = task_named(settings.sim.scene).stick
        return bundled("rig.robomme.stick.yaml") if stick else self.rig()

    def run_node(self) -> int:
        from motormind_ros.sim.robomme.node import main

        return main()

    def oracle(self) -> str:
        return "oracle subgoals"

    def presets(self) -> Mapping[str, Any]:
        return _PRESETS

    def draws_instruction(self) -> bool:
        return True

    def brief(self, settings: Settings) -> Brief:
        return task_named(settings.sim.scene).brief(settings.robomme)

    def has_demonstration(self, settings: Settings) -> bool:
        return task_named(settings.sim.scene).demonstrated and not has_oracle(settings)
