"""What a graph costs before it does anything: the time until it is ready, and its CPU at rest."""

import asyncio
import json
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from sensor_msgs.msg import CameraInfo

from motormind_ros.bench.measuring.resource_usage import cpu_s
from motormind_ros.bench.runner.journal import described
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.settings.presets import ON_HARDWARE
from motormind_ros.launcher.processes import Graph, running
from motormind_ros.ros.graph import NODES, SIM
from motormind_ros.ros.setup import Setup

STARTS = 5
SETTLE_S, REST_S = 4.0, 8.0  # arming and TF's discovery end before the measuring begins
# What xarm6.launch.py asks of the drivers. The twin's stamps are not of the host's clock.
_REAL_RIG = {
    "sim.image_width_px": 848,
    "sim.image_height_px": 480,
    "sim.camera_rate_hz": 15.0,
    "sim.speed": 1.0,
    "twin.report_type": "dev",
    "cameras.recorded_after_s": 1e10,
    **ON_HARDWARE,
}
_COMMAND = "import sys; from motormind_ros.cli.main import main; sys.exit(main())"


def run(setup: Setup, episodes: int | None, seed: int, out: Path) -> dict[str, Any]:
    """Time `motormind up` several times. Then leave one graph at rest, as on a real rig."""
    setup = setup.changed({"record.directory": str(out)})
    starts = [_start(setup) for _ in range(episodes or STARTS)]
    return {
        "suite": "overhead",
        "model": setup.settings.model.name,
        "profile": setup.profile,
        "settings": described(setup),
        "episodes": starts,
        "summary": {
            **{key: median(each[key] for each in starts) for key in ("ready_s", "start_cpu_s")},
            "longest_ready_s": max(each["ready_s"] for each in starts),
            **asyncio.run(_at_rest(setup.changed(_REAL_RIG))),
        },
    }


def _start(setup: Setup) -> dict[str, Any]:
    """From the command until it says that the graph is up, which is once the arm is armed."""
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file, tempfile.TemporaryFile() as log:
        json.dump({"/**": {"ros__parameters": setup.parameters()}}, file)
        file.flush()
        words = ["up", "--json", "--settings", file.name, "--sim", setup.settings.sim.scene]
        words += [f"--without={name}" for name in NODES if name not in setup.nodes]
        words += [f"--with={command}" for command in setup.companions]
        began_s, said = time.monotonic(), ""
        with subprocess.Popen(
            [sys.executable, "-c", _COMMAND, *words],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            start_new_session=True,
        ) as up:
            try:
                for line in up.stdout or ():
                    if (said := said + line).endswith("\n}\n"):
                        break
                else:
                    log.seek(0)
                    why = log.read().decode(errors="replace").strip()[-1500:]
                    raise MotorMindError("node_died", f"the graph did not start: {why}")
                ready_s = time.monotonic() - began_s
                used = _used({"launcher": up.pid, **json.loads(said)["nodes"]})
            finally:
                up.send_signal(signal.SIGINT)
    return {
        "ready_s": round(ready_s, 2),
        "start_cpu_s": round(sum(used.values()), 2),
        "cpu_s": used,
    }


async def _at_rest(setup: Setup) -> dict[str, Any]:
    """The twin stands in for the drivers, and is not counted. No node follows its clock."""
    roles = [name for name in setup.nodes if name != SIM]
    async with running(setup, [SIM]) as twin, running(replace(setup, in_sim=False), roles) as graph:
        return await twin.watching(graph.watching(_rest(graph)))


async def _rest(graph: Graph) -> dict[str, Any]:
    frames: list[bytes] = []
    for camera in graph.setup.rig.cameras.values():  # which comes with every frame
        graph.link.create_subscription(CameraInfo, camera.topics.info, frames.append, 10, raw=True)
    await asyncio.sleep(SETTLE_S)
    groups = {name: each.pid for name, each in graph.processes.items()}
    before, began_s = _used(groups), time.monotonic()
    frames.clear()
    await asyncio.sleep(REST_S)
    after, rest_s = _used(groups), time.monotonic() - began_s
    shares = {name: 100 * (after[name] - before[name]) / rest_s for name in groups}
    return {
        "idle_core_percent": round(sum(shares.values()), 1),
        "idle_core_percent_of": {name: round(share, 1) for name, share in shares.items()},
        "idle_camera_rate_hz": round(len(frames) / len(graph.setup.rig.cameras) / rest_s, 1),
    }


def _used(groups: Mapping[str, int]) -> dict[str, float]:
    return {name: cpu_s(group) for name, group in groups.items()}
