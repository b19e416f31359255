"""Runs a list of simulated missions on one graph."""

import asyncio
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from std_srvs.srv import Trigger

from motormind_ros import srv
from motormind_ros.bench.journal import Journal, described
from motormind_ros.bench.statistics import succeeded, summarise
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.plan import Outcome
from motormind_ros.nodes.calls import ServiceCaller
from motormind_ros.nodes.graph import STAND_IN, Setup
from motormind_ros.nodes.mission_client import MissionClient, ended_early, summary
from motormind_ros.nodes.processes import Graph, running

STAND_IN_SPEED = 3.0  # a real model's delay is in wall time, so with one the world keeps real time
SETTLE_S = 0.5


@dataclass(frozen=True)
class Trial:
    scene: str
    task: str
    seed: int


def bench_setup(setup: Setup, out: Path) -> Setup:
    if setup.settings.model.name == STAND_IN and "sim.speed" not in setup.overrides:
        setup = setup.changed({"sim.speed": STAND_IN_SPEED})
    return setup.changed({"record.directory": str(out)})


def run_trials(suite: str, setup: Setup, trials: Sequence[Trial], out: Path) -> dict[str, Any]:
    setup = bench_setup(setup, out)
    journal = Journal(out, setup)
    waiting = deque(each for each in trials if (each.task, each.seed) not in journal.episodes)
    if len(waiting) < len(trials):
        print(f"Resuming after {len(trials) - len(waiting)} episodes", file=sys.stderr)
    while waiting:
        asyncio.run(_run_until_fault(setup, waiting, journal, len(trials)))
    episodes = [journal.episodes[each.task, each.seed] for each in trials]
    journal.close()
    return {
        "suite": suite,
        "model": setup.settings.model.name,
        "profile": setup.profile,
        "settings": described(setup),
        "episodes": episodes,
        "summary": summarise(episodes),
    }


async def _run_until_fault(
    setup: Setup, waiting: deque[Trial], journal: Journal, total: int
) -> None:
    """A fault counts as that episode's failure, and the next episode gets a new graph."""
    async with running(setup) as graph:
        stage = _Stage(graph)
        while waiting:
            trial = waiting.popleft()
            try:
                mission = await graph.watching(stage.play(trial))
            except MotorMindError as error:
                mission = ended_early(Outcome.FAULTED, error.message, setup.settings.model.name)
            journal.add({"task": trial.task, "seed": trial.seed, **mission})
            said = "ok" if succeeded(mission) else f"{mission['outcome']}: {mission['reason']!r}"
            place = f"[{total - len(waiting)}/{total}]"
            print(
                f"{place} {mission['model']}, {trial.task}, seed {trial.seed}: {said}",
                file=sys.stderr,
            )
            if mission["outcome"] == Outcome.FAULTED.value:
                return


class _Stage:
    def __init__(self, graph: Graph) -> None:
        self._reset = ServiceCaller(graph.link, srv.SimReset, "sim/reset")
        self._arm = ServiceCaller(graph.link, Trigger, "controller/arm")
        self._client = MissionClient(graph.link)

    async def play(self, trial: Trial) -> dict[str, Any]:
        await self._reset(60.0, scene=trial.scene, seed=trial.seed)
        await asyncio.sleep(SETTLE_S)  # until the arm's jump to home has been reported
        armed = await self._arm(30.0)
        if not armed.success:
            raise MotorMindError("not_armed", armed.message)
        result = await self._client.run(trial.task)
        return summary(result, await self._client.truth(trial.task))
