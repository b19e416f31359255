"""RoboMME's 16 tasks, with LogLook's table of success by task and by family."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from motormind_ros.bench.report.markup import ReportTable
from motormind_ros.bench.report.outcomes import Episode, crashed, ever_succeeded, spent
from motormind_ros.bench.report.results import Results, series_of
from motormind_ros.bench.report.statistics import split, summarise
from motormind_ros.bench.report.tables import UNKNOWN, subject
from motormind_ros.bench.runner.missions import run_trials
from motormind_ros.bench.runner.trials import named
from motormind_ros.core.trial import Trial
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.robomme.catalogue import EPISODES, NAME, TASKS, has_oracle

FIRST_SCENE = TASKS[0].scene
_SPENDING = ("calls", "images", "tokens")
_AVERAGE = "average"


def trials(setup: Setup, only: Sequence[str] = (), episodes: int | None = None) -> list[Trial]:
    """Every task in turn, episode by episode from `sim.seed` to the split's end."""
    settings, backend = setup.settings, setup.backend
    backend.check_scene(settings)
    first = [
        Trial(
            task.name.lower(),
            task.family,
            task.scene,
            "",
            0,
            demonstrated=settings.memory.enabled
            and backend.has_demonstration(setup.changed({"sim.scene": task.scene}).settings),
        )
        for task in TASKS
    ]
    wanted = named(only, first)
    kept = [each for each in first if not wanted or wanted & {each.name, each.group}]
    numbers = range(settings.sim.seed, EPISODES[settings.robomme.split])
    return [replace(each, seed=number) for number in numbers for each in kept][:episodes]


def run(
    setup: Setup, episodes: int | None, seed: int, out: Path, only: Sequence[str] = ()
) -> dict[str, Any]:
    """The tasks with a stick have a rig of their own, and so a graph of their own."""
    backend, listed = setup.backend, trials(setup, only, episodes)
    bundled = setup.rig_path == backend.rig_for(setup.settings)
    parts: dict[Path | None, list[Trial]] = {}
    for each in listed:
        rig_path = backend.rig_for(setup.changed({"sim.scene": each.scene}).settings)
        parts.setdefault(rig_path if bundled else setup.rig_path, []).append(each)
    played: list[Episode] = []
    for path, part in parts.items():
        own = replace(setup, rig_path=path).changed({"sim.scene": part[0].scene})
        results = run_trials(NAME, own.changed({"sim.seed": part[0].seed}), part, out)
        played += [dict(each) for each in results["episodes"]]
    for episode in played:
        episode["task"] = episode.pop("instruction", "")
    return results | {
        "arm": "RoboMME's Panda",
        "split": setup.settings.robomme.split,
        "oracle_subgoals": has_oracle(setup.settings),
        "episodes": played,
        "summary": summarise(played) | {NAME: figures(played)},
    }


def figures(episodes: Sequence[Episode]) -> dict[str, dict[str, Any]]:
    """For each task, each family and the whole. A rate is the mean of its tasks' rates."""
    by_task, rows = split(episodes, "name"), dict[str, list[list[Episode]]]()
    for family in dict.fromkeys(task.family for task in TASKS):
        ran = [task for task in TASKS if task.family == family and task.name.lower() in by_task]
        own = {task.name: [by_task[task.name.lower()]] for task in ran}
        rows |= own | ({family: [each for (each,) in own.values()]} if own else {})
    rows[_AVERAGE] = list(by_task.values())
    return {name: _figures(tasks) for name, tasks in rows.items()}


def _figures(tasks: Sequence[Sequence[Episode]]) -> dict[str, Any]:
    episodes = [each for task in tasks for each in task]
    known = [spent(each) | {"images": each["images"]} for each in episodes if not crashed(each)]
    return {
        "episodes": len(episodes),
        "solved": sum(map(ever_succeeded, episodes)),
        "rate": round(fmean(fmean(map(ever_succeeded, task)) for task in tasks), 4),
        **{key: round(fmean(e[key] for e in known), 1) if known else None for key in _SPENDING},
    }


def table(results: Results) -> ReportTable:
    """Success by the benchmark's own test, with the means of what an episode took."""
    told = "The stand-in had the oracle subgoals, so this tests no memory. "
    return ReportTable(
        f"RoboMME's own success on its {results['split']} split, by task and by family. "
        f"{told * results['oracle_subgoals']}{subject(series_of(results))}",
        ["Task", "Solved", "Success (%)", *map(str.capitalize, _SPENDING)],
        [
            [
                name if name[0].isupper() else name.upper(),
                f"{row['solved']}/{row['episodes']}",
                f"{100 * row['rate']:.1f}",
                *(UNKNOWN if row[key] is None else f"{row[key]:,.1f}" for key in _SPENDING),
            ]
            for name, row in results["summary"][NAME].items()
        ],
    )
