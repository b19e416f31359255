"""Tasks beyond pick and place, with 5 trials each: pointing, reorienting, drawers and questions."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from motormind_ros.bench.report.markup import ReportTable
from motormind_ros.bench.report.outcomes import Episode
from motormind_ros.bench.report.results import Results, series_of
from motormind_ros.bench.report.statistics import figures, split
from motormind_ros.bench.report.tables import subject
from motormind_ros.bench.runner.missions import run_trials
from motormind_ros.bench.runner.trials import chosen, tasks_of
from motormind_ros.core.trial import Trial
from motormind_ros.ros.setup import Setup

SCENE = "skills"
TRIALS = 5
_COLUMNS = {
    "episodes": "Episodes",
    "successes": "Successes",
    "false_successes": "False successes",
    "harmed": "Did harm",
}


def trials(seed: int) -> list[Trial]:
    """Each task `TRIALS` times, on a new table each time."""
    return tasks_of([SCENE], TRIALS, seed)


def run(
    setup: Setup, episodes: int | None, seed: int, out: Path, only: Sequence[str] = ()
) -> dict[str, Any]:
    """The usual results, with `task_figures` added to their summary."""
    results = run_trials(SCENE, setup, chosen(trials(seed), only, episodes), out)
    results["summary"]["task_figures"] = task_figures(results["episodes"])
    return results


def task_figures(episodes: Sequence[Episode]) -> dict[str, dict[str, int | None]]:
    """Each task's counts. `harmed` is None if no episode of it was judged."""
    whole = {name: figures(each) for name, each in split(episodes, "name").items()}
    return {name: {key: each[key] for key in _COLUMNS} for name, each in whole.items()}


def table(results: Results) -> ReportTable:
    """A row for each task."""
    return ReportTable(
        f"Episodes by task. {subject(series_of(results))}",
        ["Task", *_COLUMNS.values()],
        [
            [name, *("-" if each[key] is None else str(each[key]) for key in _COLUMNS)]
            for name, each in results["summary"]["task_figures"].items()
        ],
        1,
    )
