"""8 tasks that need a memory, with 5 trials each, under three kinds of memory."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any

from motormind_ros.bench.report.outcomes import Episode
from motormind_ros.bench.report.statistics import harm_figures, summarise
from motormind_ros.bench.runner.journal import described
from motormind_ros.bench.runner.missions import bench_setup, run_trials
from motormind_ros.bench.runner.trials import chosen, named
from motormind_ros.core.asking import Role
from motormind_ros.core.trial import Trial
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.scene import load_scene

SCENE = "memory"
TRIALS = 5
GROUNDED, NOTE_ONLY, OFF = "grounded", "note_only", "off"
CONDITIONS: dict[str, dict[str, Any]] = {
    GROUNDED: {"memory.mode": "grounded", "memory.frames": True},
    NOTE_ONLY: {"memory.mode": "note_only", "memory.frames": True},
    OFF: {"memory.enabled": False},
}
# Sizes and rates hold for every condition, so that the comparison stays fair.
_ABLATIONS = ("enabled", "mode", "log", "note_history", "gated_frames", "skim", "frames")
# The feeder's task has no variants. With no memory, the second and third deliveries look alike,
# so the best policy stops at each with even odds.
_BLIND_STOP = 1 / 4


def trials(seed: int) -> list[Trial]:
    """Successive seeds, so that each task goes through its variants."""
    tasks = load_scene(SCENE).tasks
    return [
        Trial(
            name,
            task.group,
            f"{SCENE}:{name}",
            task.instruction,
            seed + number,
            disturbed=bool(task.feeder) or any(each.events for each in task.variants),
            demonstrated=bool(task.demonstration),
        )
        for number in range(TRIALS)
        for name, task in tasks.items()
    ]


def setup_for(condition: str, setup: Setup) -> Setup:
    """The user's ablations are for the grounded condition alone."""
    given = {name.lower(): value for name, value in setup.overrides.items()}
    if condition == GROUNDED:
        return replace(setup, overrides=CONDITIONS[condition] | given)
    ablations = {f"memory.{name}" for name in _ABLATIONS}
    shared = {name: value for name, value in given.items() if name not in ablations}
    return replace(setup, overrides=shared | CONDITIONS[condition])


def planned(seed: int, only: Sequence[str], episodes: int | None) -> dict[str, list[Trial]]:
    """For each condition that is asked for, the same trials."""
    every = trials(seed)
    wanted = named(only, every, CONDITIONS)
    kept = chosen(every, sorted(wanted - CONDITIONS.keys()), episodes)
    return {
        condition: [replace(each, demonstrated=False) for each in kept]
        if condition == OFF
        else kept
        for condition in CONDITIONS
        if condition in wanted or wanted.isdisjoint(CONDITIONS)
    }


def run(
    setup: Setup, episodes: int | None, seed: int, out: Path, only: Sequence[str] = ()
) -> dict[str, Any]:
    """The same trials under each kind of memory, with each kind's bags in a folder of its own."""
    played: list[Episode] = []
    for condition, listed in planned(seed, only, episodes).items():
        print(f"Memory: {condition}", file=sys.stderr)
        folder = out / condition
        folder.mkdir(exist_ok=True)
        results = run_trials("memory", setup_for(condition, setup), listed, folder)
        played += [{**each, "condition": condition} for each in results["episodes"]]
    return {
        "suite": "memory",
        "model": setup.settings.model.name,
        "profile": setup.profile,
        "settings": described(bench_setup(setup_for(GROUNDED, setup), out)),
        "episodes": played,
        "summary": compare(played),
    }


def compare(episodes: Sequence[Episode]) -> dict[str, Any]:
    """Success under each condition and by chance, and the grounded memory's relative cost."""
    tasks = load_scene(SCENE).tasks
    chances = {n: 1 / len(t.variants) if t.variants else _BLIND_STOP for n, t in tasks.items()}
    by_condition = {
        condition: _figures(own)
        for condition in CONDITIONS
        if (own := [each for each in episodes if each["condition"] == condition])
    }

    def ratio(what: str) -> float | None:
        ours, theirs = (by_condition.get(each, {}).get(what) for each in (GROUNDED, NOTE_ONLY))
        return round(ours / theirs, 4) if ours is not None and theirs else None

    return {
        "episodes": len(episodes),
        **{f"{name}_success_rate": each["success_rate"] for name, each in by_condition.items()},
        **{
            key: sum(each[key] for each in by_condition.values())
            for key in ("false_successes", "true_unverified")
        },
        **harm_figures(episodes),
        "chance_rate": round(mean(chances[each["name"]] for each in episodes), 4),
        "token_ratio": ratio("tokens"),
        "planner_token_ratio": ratio("planner_tokens"),
        "image_ratio": ratio("images"),
        "by_condition": by_condition,
    }


def _figures(episodes: Sequence[Episode]) -> dict[str, Any]:
    totals = {what: sum(each[what] for each in episodes) for what in ("tokens", "images")}
    means = {f"mean_{what}": round(total / len(episodes), 1) for what, total in totals.items()}
    # A mission that never gave a result has no figures by role.
    planner = sum(each.get("role_tokens", {}).get(Role.PLANNER.value, 0) for each in episodes)
    return {**summarise(episodes), "planner_tokens": planner, **totals, **means}
