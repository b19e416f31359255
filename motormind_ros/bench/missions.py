"""Runs a list of simulated missions on one graph."""

import asyncio
import contextlib
import sys
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from std_srvs.srv import Trigger

from motormind_ros import srv
from motormind_ros.bench.journal import Journal, described
from motormind_ros.bench.statistics import succeeded, summarise
from motormind_ros.bench.trials import Trial
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.motion import ArmState, Stop
from motormind_ros.core.plan import Outcome
from motormind_ros.core.recall import Brief
from motormind_ros.nodes import topics
from motormind_ros.nodes.calls import ServiceCaller
from motormind_ros.nodes.graph import STAND_IN, Setup
from motormind_ros.nodes.mission_client import MissionClient, ended_early, summary
from motormind_ros.nodes.processes import Graph, running

STAND_IN_SPEED = 3.0  # a real model's delay is in wall time, so with one the world keeps real time
_REPORT_S = 5.0  # for the arm's jump to home to be reported


def bench_setup(setup: Setup, out: Path) -> Setup:
    if setup.settings.model.name == STAND_IN and "sim.speed" not in setup.overrides:
        setup = setup.changed({"sim.speed": STAND_IN_SPEED})
    return setup.changed({"record.directory": str(out)})


def run_trials(suite: str, setup: Setup, trials: Sequence[Trial], out: Path) -> dict[str, Any]:
    setup = bench_setup(setup, out)
    journal = Journal(out, setup, by=("scene", "task", "seed"))
    waiting = deque(each for each in trials if journal.key_of(asdict(each)) not in journal.episodes)
    if len(waiting) < len(trials):
        print(f"Resuming after {len(trials) - len(waiting)} episodes", file=sys.stderr)
    while waiting:
        asyncio.run(_run_until_fault(setup, waiting, journal, len(trials)))
    episodes = [journal.episodes[journal.key_of(asdict(each))] for each in trials]
    journal.close(episodes)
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
            stops = [{"cause": each.cause.value, "reason": each.reason} for each in stage.stops]
            episode = {**asdict(trial), "happenings": [], **mission, "stops": stops}
            journal.add(episode)
            print(
                f"[{total - len(waiting)}/{total}] {mission['model']}, {trial.name}, "
                f"seed {trial.seed}: {_remark(episode)}",
                file=sys.stderr,
            )
            if mission["outcome"] == Outcome.FAULTED.value:
                return


class _Stage:
    def __init__(self, graph: Graph) -> None:
        link = graph.link
        self._reset = ServiceCaller(link, srv.SimReset, "sim/reset")
        self._truth = ServiceCaller(link, srv.SimTruth, "sim/truth")
        self._demonstrate = ServiceCaller(link, srv.SimDemonstrate, "sim/demonstrate")
        self._out = Path(graph.setup.settings.record.directory)
        self._arm = ServiceCaller(link, Trigger, "controller/arm")
        self._client = MissionClient(link)
        self._home_rad = np.radians(graph.setup.rig.arm.home_joints_deg)
        self._at_home = asyncio.Event()
        self.stops: list[Stop] = []
        link.listen(topics.ARM_STATE, self._on_arm)
        link.listen(topics.STOP, self.stops.append)

    def _on_arm(self, arm: ArmState) -> None:
        if (
            arm.joints_rad
            and not arm.moving
            and np.allclose(arm.joints_rad, self._home_rad, atol=0.01)
        ):
            self._at_home.set()

    async def _brief(self, trial: Trial) -> Brief:
        if not trial.demonstrated:
            return Brief()
        video = self._out.resolve() / "demonstrations" / f"{trial.name}-{trial.seed}.mp4"
        video.parent.mkdir(exist_ok=True)
        await self._demonstrate(120.0, path=str(video))
        return Brief(demonstration=str(video))

    async def play(self, trial: Trial) -> dict[str, Any]:
        self.stops.clear()
        await self._reset(60.0, scene=trial.scene, seed=trial.seed)
        brief = await self._brief(trial)
        self._at_home.clear()
        with contextlib.suppress(asyncio.TimeoutError):  # arming then says what is wrong
            await asyncio.wait_for(self._at_home.wait(), _REPORT_S)
        armed = await self._arm(30.0)
        if not armed.success:
            raise MotorMindError("not_armed", armed.message)
        self.stops.clear()  # the last mission's may have come late
        result = await self._client.run(trial.task, brief=brief)
        truth = await self._truth(10.0, instruction=trial.task)
        mission = summary(result, bool(truth.holds[0]) if truth.holds else None)
        return mission | {"happenings": list(truth.happenings)}


def _remark(episode: dict[str, Any]) -> str:
    if succeeded(episode):
        return "ok"
    missed = [line for line in episode["happenings"] if not line.startswith(("met", "fired"))]
    return "; ".join([f"{episode['outcome']}: {episode['reason']!r}", *missed])
