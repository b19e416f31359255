"""LIBERO as a `SimBackend`, and its two suites."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from motormind_ros.core.settings import Settings
from motormind_ros.core.trial import Trial
from motormind_ros.ros.setup import bundled
from motormind_ros.ros.sim_backend import SimBackend, TrialSuite
from motormind_ros.sim.libero.catalogue import (
    BASE_SUITES,
    PRO_SUITES,
    TASKS,
    LiberoTask,
    task_named,
)

# Its cameras are rendered only while the arm rests, and nothing but the arm moves its objects.
_PRESETS = {
    "motion.speed_m_s": 0.22,
    "motion.turn_speed_rad_s": 0.8,
    "motion.max_batch_m": 1.5,
    "motion.max_push_m": 0.4,
    "motion.state_rate_hz": 5.0,
    "perception.beside_m": 0.045,
    "perception.max_fall_m": 0.13,  # its basket is that deep, and too narrow for the Panda's hand
    "perception.max_slope_rad": 0.6,  # its rack has a ledge, which no camera shows
    "monitor.trigger": "timer",
    "cameras.stale_s": 30.0,
    "cameras.start_s": 120.0,
    "safety.report_timeout_s": 30.0,
    "safety.reply_timeout_s": 30.0,
    "safety.heartbeat_timeout_s": 15.0,
}


def trials(suites: Sequence[str], states: int, settings: Settings) -> list[Trial]:
    """Every task of these LIBERO suites, from each of `states` initial states.

    A trial's seed is the number of its initial state, counted from `sim.seed`.
    """
    tasks = [LiberoTask(suite, number) for suite in suites for number in range(TASKS)]
    return [
        Trial(str(task), task.suite, str(task), task.instruction, settings.sim.seed + state)
        for state in range(states)
        for task in tasks
    ]


class Libero(SimBackend):
    """Simulates scenes such as `libero_object:3`, with LIBERO's Panda as the arm."""

    def owns(self, scene: str) -> bool:
        """Unless it is a path."""
        return not set(scene) & set("./")

    def check_scene(self, settings: Settings) -> None:
        _ = task_named(settings.sim.scene).file

    def rig(self) -> Path:
        return bundled("rig.libero.yaml")

    def run_node(self) -> int:
        from motormind_ros.sim.libero.node import main

        return main()

    def presets(self) -> Mapping[str, Any]:
        return _PRESETS

    def instruction(self, settings: Settings) -> str:
        return task_named(settings.sim.scene).instruction

    def suites(self) -> Mapping[str, TrialSuite]:
        """Object, Spatial and Goal from 2 initial states; LIBERO-PRO's perturbations from one."""
        suite = partial(TrialSuite, first_scene="libero_goal:0", labels={"arm": "LIBERO's Panda"})
        return {
            "libero": suite(partial(trials, BASE_SUITES, 2)),
            "libero-pro": suite(partial(trials, PRO_SUITES, 1)),
        }
