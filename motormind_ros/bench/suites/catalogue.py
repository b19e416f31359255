"""The one table of suites: those in this folder, and those that the simulators bring."""

import contextlib
import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from motormind_ros.bench.report.markup import ReportTable
from motormind_ros.bench.report.results import Results
from motormind_ros.bench.runner.missions import run_trials
from motormind_ros.bench.runner.trials import chosen
from motormind_ros.bench.suites import clutter, mistakes, robomme, skills
from motormind_ros.core.errors import UsageError
from motormind_ros.ros.setup import Setup
from motormind_ros.ros.sim_backend import SIM_BACKENDS, TWIN, TrialSuite, backend_named

MISSION_FLAGS = ("episodes", "task", "jobs", "ray")


@dataclass(frozen=True)
class Suite:
    """What `motormind bench NAME` runs in simulation, and how it reports that."""

    run: Callable[..., Results]  # (setup, episodes, seed, out), and `only` if --task is given
    flags: tuple[str, ...] = ("episodes",)  # those that it takes, beyond the shared ones
    missions: bool = False  # its episodes are missions, tabulated by outcome and compared in pairs
    table: Callable[[Results], ReportTable] | None = None  # of missions: one for its own figures
    backend: str = TWIN
    first_scene: str | None = None  # the default for `sim.scene`


def _run_of(module: str) -> Callable[..., Results]:
    """Imported when it is called, since many suites load MuJoCo."""

    def run(*arguments: Any, **options: Any) -> Results:
        suite = importlib.import_module(f"{__package__}.{module}")
        return dict(suite.run(*arguments, **options))

    return run


_missions = partial(Suite, flags=MISSION_FLAGS, missions=True)
_IN_THIS_FOLDER = {
    "tabletop": _missions(_run_of("tabletop")),
    "adaptive": _missions(_run_of("adaptive")),
    "semantic": _missions(_run_of("semantic")),
    "memory": _missions(_run_of("memory")),
    "mistakes": _missions(mistakes.run, table=mistakes.table),
    "clutter": _missions(clutter.run, table=clutter.table),
    "skills": _missions(skills.run, table=skills.table),
    "robomme": _missions(
        robomme.run, table=robomme.table, backend="robomme", first_scene=robomme.FIRST_SCENE
    ),
    "grounding": Suite(_run_of("grounding")),
    "completion": Suite(_run_of("completion")),
    "diagnostic": Suite(_run_of("diagnostic")),
    "stop": Suite(_run_of("stop")),
    "routes": Suite(_run_of("routes")),
    "reaction": Suite(_run_of("reaction")),
    "calibration": Suite(_run_of("calibration")),
    "faults": Suite(_run_of("faults"), flags=("episodes", "task")),
    "soak": Suite(_run_of("soak")),
    "overhead": Suite(_run_of("overhead")),
}


def all_suites() -> dict[str, Suite]:
    """By name. A backend that cannot be imported brings none, and spoils no other's."""
    suites = dict(_IN_THIS_FOLDER)
    for backend in SIM_BACKENDS.names():
        with contextlib.suppress(UsageError):
            for name, listed in backend_named(backend).suites().items():
                suites.setdefault(name, _of_trials(name, listed, backend))
    return suites


def _of_trials(name: str, suite: TrialSuite, backend: str) -> Suite:
    def run(
        setup: Setup, episodes: int | None, seed: int, out: Path, only: Sequence[str] = ()
    ) -> Results:
        trials = chosen(suite.trials(setup.settings), only, episodes)
        return {**suite.labels, **run_trials(name, setup, trials, out)}

    return _missions(run, backend=backend, first_scene=suite.first_scene)
