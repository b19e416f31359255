"""How fast a stop message halts the arm at full speed, judged from the simulator's side.

The stops are task stops, as the monitor sends them, so a profile that defers those shows here.
Every second one comes in the middle of a policy's chunk, whose moves are queued in the driver.
"""

import asyncio
import random
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from motormind_ros import action, srv
from motormind_ros.bench.measuring.standstill import SETTLING_S, check_trace
from motormind_ros.bench.runner.journal import described
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import length, vector
from motormind_ros.core.motion import ArmState, Batch, BatchResult, Kind, Primitive, Stop, StopCause
from motormind_ros.core.values import Ids
from motormind_ros.core.waiting import Notifier
from motormind_ros.launcher.processes import Graph, running
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ActionCaller, ServiceCaller
from motormind_ros.ros.convert import from_message
from motormind_ros.ros.node import Link
from motormind_ros.ros.setup import Setup

STOPS = 200
SPEED_M_S = 0.1
MOVE_M = 0.1  # a typical step of a mission
CHUNK_MOVES = 50  # as many as openpi's longest chunk has
_UNDER_WAY_M = 0.008
_LATEST_S = 0.65  # after that, so that the stop comes before the arm brakes for its goal
_CRUISING = 0.95
_SPEED_WINDOW_S = 0.05
_MAX_LAG_S = 0.1
_MAX_LAG_SHARE = 0.005
_SETTLE_S = 3.0
_CALL_S = 30.0


def run(setup: Setup, episodes: int | None, seed: int, out: Path) -> dict[str, Any]:
    """Latency in milliseconds and travel in millimetres, in real time at `SPEED_M_S`."""
    setup = setup.changed({"motion.speed_m_s": SPEED_M_S, "sim.speed": 1.0})
    return asyncio.run(_run(setup, min(episodes or STOPS, STOPS), seed))


async def _run(setup: Setup, count: int, seed: int) -> dict[str, Any]:
    async with running(setup) as graph:
        stops, summary = await graph.watching(measure(graph, count, seed))
    return {
        "suite": "stop",
        "model": setup.settings.model.name,
        "profile": setup.profile,
        "settings": described(setup),
        "episodes": stops,
        "summary": summary,
    }


async def measure(graph: Graph, count: int, seed: int) -> tuple[list[Any], dict[str, Any]]:
    """Each stop's figures, and their summary. One that came below full speed is repeated."""
    trials, chance = _Trials(graph.link), random.Random(seed)
    await asyncio.sleep(_SETTLE_S)  # the nodes' start-up is not what is measured
    began_s, lag_s = time.monotonic(), await trials.lag_s()
    stops: list[dict[str, Any]] = []
    repeated = 0
    while len(stops) < count:
        during = "chunk" if len(stops) % 2 else "move"
        stop = await trials.one(chance.uniform(0, _LATEST_S), in_chunk=during == "chunk")
        # Judged on the speed before the stop alone, so that no slow stop is ever left out.
        if stop["speed_mm_s"] >= _CRUISING * SPEED_M_S * 1000:
            stops.append({"task": "stop", "seed": seed, "during": during, **stop})
            print(f"\rstop {len(stops)} of {count}", end="", file=sys.stderr, flush=True)
        elif (repeated := repeated + 1) > count + 10:
            raise MotorMindError("void", "the arm seldom reached full speed; use a quieter machine")
    print(file=sys.stderr)
    lag_s = await trials.lag_s() - lag_s
    summary = {
        "stops": len(stops),
        "task_stop": graph.setup.settings.safety.task_stop,
        "void": lag_s > max(_MAX_LAG_S, _MAX_LAG_SHARE * (time.monotonic() - began_s)),
        "simulator_lag_s": round(lag_s, 3),
        "not_at_full_speed": repeated,
        "unconfirmed": sum(stop["status"] != "stopped" for stop in stops),
        "jaw_polls": sum(stop["jaw_polls"] for stop in stops),
    }
    summary |= _figures(stops, "")
    for during in "move", "chunk":
        if some := [stop for stop in stops if stop["during"] == during]:
            summary |= _figures(some, f"{during}_")
    return stops, summary


def _figures(stops: Sequence[dict[str, Any]], prefix: str) -> dict[str, float]:
    return {
        f"{prefix}{name}_{label}_{unit}": round(
            float(np.percentile([stop[f"{name}_{unit}"] for stop in stops], rank, method="higher")),
            2,
        )
        for name, unit in (("latency", "ms"), ("travel", "mm"))
        for label, rank in (("median", 50), ("p99", 99), ("max", 100))
    }


def judge(events: Sequence[Any], published_s: float) -> dict[str, float]:
    """The figures of one stop, from the simulator's trace around it."""
    stopped = [
        event.monotonic_s
        for event in events
        if (event.kind, event.detail) == ("set_state", "data=4") and event.monotonic_s > published_s
    ]
    samples = [event for event in events if event.kind == "sample"]
    if not (stopped and samples):
        raise MotorMindError("no_stop", "the driver received no stop, or the arm never moved")
    wall = np.array([sample.monotonic_s for sample in samples])
    world = np.array([sample.sim_s for sample in samples])
    tcp = np.array([(sample.tcp_m.x, sample.tcp_m.y, sample.tcp_m.z) for sample in samples])
    check_trace(wall, tcp, published_s)
    path = np.concatenate([[0.0], np.linalg.norm(np.diff(tcp, axis=0), axis=1).cumsum()])
    world_s = np.interp(published_s, wall, world)
    before_m, at_m = np.interp([world_s - _SPEED_WINDOW_S, world_s], world, path)
    return {
        "latency_ms": round((stopped[0] - published_s) * 1000, 3),
        "travel_mm": round(float(path[-1] - at_m) * 1000, 3),
        "speed_mm_s": round(float(at_m - before_m) / _SPEED_WINDOW_S * 1000, 1),
        "jaw_polls": sum(event.kind == "get_gripper_position" for event in events),
    }


class _Trials:
    def __init__(self, link: Link) -> None:
        self._execute = ActionCaller(link, action.ExecuteBatch, "controller/execute")
        self._trace = ServiceCaller(link, srv.SimTrace, "sim/trace")
        self._truth = ServiceCaller(link, srv.SimTruth, "sim/truth")
        self._stop = link.publisher(topics.STOP)
        self._notifier = Notifier()
        self._state = ArmState()
        self._rested: ArmState | None = None
        link.listen(topics.ARM_STATE, self._on_arm)

    def _on_arm(self, state: ArmState) -> None:
        self._state = state
        self._notifier.tell()

    async def lag_s(self) -> float:
        return float((await self._truth(_CALL_S)).lag_s)

    async def one(self, delay_s: float, in_chunk: bool) -> dict[str, Any]:
        await self._notifier.until(lambda: self._state.armed, _CALL_S)
        start, began_s = self._rested or self._state, time.monotonic()
        across = vector(y=-MOVE_M if start.pose.position[1] > 0 else MOVE_M)
        part = Primitive(
            Kind.MOVE, across / CHUNK_MOVES, duration_s=MOVE_M / SPEED_M_S / CHUNK_MOVES
        )
        steps = (part,) * CHUNK_MOVES if in_chunk else (Primitive(Kind.MOVE, across),)
        batch = Batch(Ids(), start.epoch, "", start.pose, steps)
        ending = asyncio.ensure_future(self._execute(_CALL_S, batch=batch))

        def under_way() -> bool:
            travelled_m = length(self._state.pose.position - start.pose.position)
            return self._state.epoch == start.epoch and travelled_m > _UNDER_WAY_M

        await self._notifier.until(lambda: ending.done() or under_way(), _CALL_S)
        await asyncio.sleep(delay_s)
        stop, published_s = Stop(StopCause.TASK, "benchmark"), time.monotonic()
        if not (missed := ending.done()):
            self._stop(stop)
        result = from_message((await ending).result, BatchResult)
        if result.arm.fault or not result.executed:
            raise MotorMindError("bench", f"a move ended {result.status.value}: {result.reason}")
        self._rested = result.arm
        if missed:
            return {"speed_mm_s": 0.0}
        if result.arm.epoch == start.epoch:
            raise MotorMindError("bench", "a move ran to its end before its stop was heard")
        await asyncio.sleep(SETTLING_S)  # the controller's word that it rests is not taken
        events = (await self._trace(_CALL_S, since_monotonic_s=began_s)).events
        return {"status": result.status.value, **judge(events, published_s)}
