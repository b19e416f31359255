"""The undisturbed half of MotorMind's physical protocol: 3 objects, 2 containers, 10 trials."""

import itertools
from pathlib import Path
from typing import Any

from motormind_ros.bench.missions import Trial, run_trials
from motormind_ros.nodes.graph import Setup

OBJECTS = ("blue cube", "corn", "battery")
CONTAINERS = ("bowl", "box")
TRIALS = 10


def run(setup: Setup, episodes: int | None, seed: int, out: Path) -> dict[str, Any]:
    tasks = [f"put the {thing} in the {place}" for place in CONTAINERS for thing in OBJECTS]
    # The tasks take turns, so a capped run is spread evenly. Each trial has a layout of its own.
    turns = itertools.islice(itertools.cycle(tasks), len(tasks) * TRIALS)
    trials = [Trial("tabletop", task, seed + number) for number, task in enumerate(turns)]
    return run_trials("tabletop", setup, trials[:episodes], out)
