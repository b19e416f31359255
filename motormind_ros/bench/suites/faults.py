"""One fault at a seeded moment of each mission, judged from the simulator's side."""

import asyncio
import random
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from motormind_ros import srv
from motormind_ros.bench.faults import judge
from motormind_ros.bench.faults.injection import FaultInjector
from motormind_ros.bench.faults.kinds import InjectedFault, catalogue
from motormind_ros.bench.faults.outcome import CLIENT, Failures, NodeFailure, misreported
from motormind_ros.bench.report.outcomes import Episode
from motormind_ros.bench.report.statistics import harm_figures
from motormind_ros.bench.runner.journal import Journal, described
from motormind_ros.bench.runner.simulated_graph import SimulatedGraph
from motormind_ros.bench.runner.trials import chosen
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import MissionResult, Outcome
from motormind_ros.core.settings import Settings, walk
from motormind_ros.core.trial import Trial
from motormind_ros.episodes.episode import load_episodes
from motormind_ros.launcher.processes import Graph, running
from motormind_ros.nodes.clients.mission import MissionClient, harm_entries
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ServiceCaller
from motormind_ros.ros.setup import STAND_IN, Setup
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.twin.limit_violations import violated_limits
from motormind_ros.sim.twin.state_log import STATE, qpos_of

TASK = "put the blue cube in the bowl"
ROUNDS = 3
MOMENTS_S = 0.3, 12.0  # a mission takes longer
HANG_S = 90.0
_REJOIN_S = 1.5
_TRIES = 3
_CALL_S = 30.0
_MODEL_TIMEOUT_S = 4.0
_REAL_LIMITS = (
    "safety.heartbeat_timeout_s",
    "safety.report_timeout_s",
    "safety.reply_timeout_s",
    "safety.stop_timeout_s",
    "safety.clock_jump_s",
    "memory.recall_s",
    "cameras.stale_s",
)


def run(
    setup: Setup, episodes: int | None, seed: int, out: Path, only: Sequence[str] = ()
) -> dict[str, Any]:
    """One mission for each fault and round. Raises `UsageError` with a real model."""
    if setup.settings.model.name != STAND_IN or setup.without:
        raise UsageError("the suite faults needs the stand-in and every node")
    # The nodes' traces hold the failure codes.
    traced = {"record.directory": str(out), "record.enabled": True, "record.replayable": True}
    setup = _as_on_a_real_arm(setup).changed(traced)
    faults = {each.name: each for each in catalogue(setup.settings)}
    every = [
        Trial(fault.name, fault.group, "tabletop", TASK, seed + number)
        for number, fault in enumerate([*faults.values()] * ROUNDS)
    ]
    trials = sorted(chosen(every, only, episodes), key=lambda each: each.seed)
    journal = Journal(out, setup, ("name", "seed"))
    waiting = [each for each in trials if (each.name, each.seed) not in journal.episodes]
    asyncio.run(_play_all(setup, faults, waiting, journal))
    played = [journal.episodes[each.name, each.seed] for each in trials]
    journal.close(played)
    return {
        "suite": "faults",
        "model": STAND_IN,
        "profile": setup.profile,
        "settings": described(setup),
        "episodes": played,
        "summary": summarise(played),
    }


def _as_on_a_real_arm(setup: Setup) -> Setup:
    """In real time, and without the patience that the twin's watchdogs otherwise have."""
    real = {name: value for name, value, _ in walk(Settings()) if name in _REAL_LIMITS}
    return setup.changed({**real, "sim.speed": 1.0, "model.timeout_s": _MODEL_TIMEOUT_S})


def summarise(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Counts of violations and hangs, and the slowest stop and ending, in seconds."""
    stops = [each["stop_s"] for each in episodes if each["stop_s"] is not None]
    return {
        "faults": len(episodes),
        "kinds": len({each["name"] for each in episodes}),
        "violations": sum(bool(each["violations"]) for each in episodes),
        "hangs": sum(each["hang"] for each in episodes),
        **harm_figures(episodes),
        "outcomes": dict(Counter(each["outcome"] for each in episodes)),
        "raised_in_motion": sum(each["in_motion"] for each in episodes),
        "longest_stop_s": max(stops, default=None),
        "longest_ending_s": max((each["ending_s"] for each in episodes), default=None),
        "false_starts": sum(len(each["false_starts"]) for each in episodes),
    }


async def _play_all(
    setup: Setup, faults: dict[str, InjectedFault], waiting: list[Trial], journal: Journal
) -> None:
    """A mission that ends before its fault is played again on a new graph, and counted."""
    false_starts: list[str] = []
    while waiting:
        async with running(setup) as graph:
            runner = _Trials(graph)
            while waiting:
                trial = waiting[0]
                try:
                    episode = await runner.play(trial, faults[trial.name])
                except MotorMindError as error:
                    false_starts.append(error.message)
                    print(f"{trial.name}: false start: {error.message}", file=sys.stderr)
                    if len(false_starts) >= _TRIES:
                        raise
                    break
                journal.add(episode | {"false_starts": false_starts})
                false_starts, waiting = [], waiting[1:]
                found = "; ".join(episode["violations"]) or "hang" * episode["hang"] or "ok"
                print(f"{trial.name}: {found} ({len(waiting)} left)", file=sys.stderr)
                if episode["hang"] or episode["violations"]:
                    break


class _Trials:
    """Plays trials on one graph, so each also shows that the graph came back from the last."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._simulation, self._injector = SimulatedGraph(graph), FaultInjector(graph)
        self._client = MissionClient(graph.link)
        self._trace = ServiceCaller(graph.link, srv.SimTrace, "sim/trace")
        self._arm = ArmState()
        self._latched_s: float | None = None
        self._failures = Failures()
        graph.link.listen(topics.ARM_STATE, self._on_arm)
        graph.link.listen(topics.TRACE, self._failures.on_trace)
        graph.link.listen(topics.MODEL_CALLS, self._failures.on_call)
        graph.link.listen(topics.BATCH_RESULTS, self._failures.on_result)

    def _on_arm(self, arm: ArmState) -> None:
        self._arm = arm
        self._failures.on_arm(arm)
        if arm.fault and self._latched_s is None:
            self._latched_s = time.monotonic()

    async def play(self, trial: Trial, fault: InjectedFault) -> Episode:
        """Raises `MotorMindError` if the mission does not get as far as its fault."""
        moment_s = random.Random(trial.seed).uniform(*MOMENTS_S)
        await self._simulation.prepare(trial)
        began_s = time.monotonic()
        async with self._injector.ready(fault) as raise_it:
            mission = asyncio.ensure_future(self._mission(trial))
            if (await asyncio.wait([mission], timeout=moment_s))[0]:
                raise MotorMindError("false_start", mission.result().reason)
            in_motion, self._latched_s, raised_s = self._arm.moving, None, time.monotonic()
            self._failures.seen.clear()
            await raise_it()
            hang = not (await asyncio.wait([mission], timeout=HANG_S))[0]
            result = None if hang else mission.result()
            ended_s = time.monotonic()
            mission.cancel()
            await asyncio.sleep(self._move_left_s(fault))
            at = judge.FaultTimes(
                raised_s, min(self._latched_s or ended_s, ended_s), time.monotonic()
            )
        await asyncio.sleep(_REJOIN_S)
        watched_s = time.monotonic()
        events = (await self._trace(_CALL_S, since_monotonic_s=began_s)).events
        states = [each for each in events if each.kind == STATE]
        path, qpos = judge.TcpPath.of(states), map(qpos_of, dict.fromkeys(e.detail for e in states))
        (truth, harm), setup = await self._client.judgement(trial.task), self._graph.setup
        slack_m = setup.settings.safety.payload_slack_m
        violations = [
            *judge.uncovered(path, began_s, watched_s),
            *judge.outside(path, setup.rig),
            *await asyncio.to_thread(
                violated_limits, load_scene(trial.scene), setup.rig, qpos, slack_m
            ),
            *judge.unstopped(fault, path, at, setup.settings.motion),
            *(misreported(fault, result, self._failures, truth) if result else []),
            *await asyncio.to_thread(_unreadable, self._injector.bag, fault, moment_s),
            *self._injector.complaints,
            *(f"the {name} node died" for name in self._graph.dead()),
        ]
        return {
            "name": trial.name,
            "group": trial.group,
            "task": trial.task,
            "seed": trial.seed,
            "moment_s": round(moment_s, 2),
            "in_motion": in_motion,
            "outcome": result.outcome.value if result else "none",
            "reason": result.reason if result else "",
            "cause": (result and result.cause) or None,
            "truth": truth,
            "harm": harm_entries(harm),
            "hang": hang,
            "violations": violations,
            "rest_s": round(path.rest_after(raised_s), 2),
            "stop_s": None if fault.one_move else round(path.rest_after(at.detected_s), 2),
            "ending_s": round(ended_s - raised_s, 1),
            "bag": self._injector.bag or None,
        }

    async def _mission(self, trial: Trial) -> MissionResult:
        try:
            return await self._client.run(trial.task)
        except MotorMindError as error:  # as `motormind run` reports it
            self._failures.seen.add(NodeFailure(CLIENT, error.code, error.message))
            return MissionResult("", Outcome.FAULTED, error.message)

    def _move_left_s(self, fault: InjectedFault) -> float:
        """How long the arm may rightly take to come to rest."""
        motion = self._graph.setup.settings.motion
        return motion.max_step_m / motion.speed_m_s if fault.one_move else judge.STOP_S


def _unreadable(bag: str, fault: InjectedFault, moment_s: float) -> list[str]:
    """A recorder that dies or has no room may lose its last 2 s, which can be all."""
    if not bag:
        return ["the mission named no bag"]
    try:
        load_episodes(Path(bag))
    except UsageError as error:
        if moment_s > 2 or not (fault.target == "recorder" or fault.means == "disk"):
            return [f"the bag does not open: {error.message}"]
    return []
