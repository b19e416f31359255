"""63 short missions, 7 for each of 9 kinds of forced mistake. Every other answer is right."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from motormind_ros.bench.report.markup import ReportTable
from motormind_ros.bench.report.outcomes import (
    Episode,
    claimed_falsely,
    crashed,
    missed_its_event,
    succeeded,
    unverified,
)
from motormind_ros.bench.report.results import Results, series_of
from motormind_ros.bench.report.statistics import split
from motormind_ros.bench.report.tables import ALL, subject
from motormind_ros.bench.runner.missions import run_trials
from motormind_ros.bench.runner.trials import chosen
from motormind_ros.core.errors import UsageError
from motormind_ros.core.trial import Trial
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.scene import load_scene
from motormind_ros.sim.tasks.mistakes import MistakeKind

SCENE = "mistakes"
TRIALS = 7  # of each kind
# No motion and no second image can stand in for the missing witness.
BEYOND_REPAIR = (MistakeKind.VERIFIER_DOWN.value,)
# A verifier that hangs is waited for on the wall clock, and the stand-in answers within this.
VERIFIER_TIMEOUT_S = 8.0
_TIMEOUT = "model.verifier.timeout_s"
_COLUMNS = {
    "Missions": "missions",
    "Occurred": "occurred",
    "False successes": "false_successes",
    "Repairable": "repairable",
    "Repaired": "repaired",
    "Unverified": "unverified",
}


def trials(seed: int) -> list[Trial]:
    """In rounds of one trial for each kind. A kind's tasks take turns, on new layouts."""
    tasks = load_scene(SCENE).tasks
    kinds: dict[str, list[str]] = {}
    for name, task in tasks.items():
        kinds.setdefault(task.group, []).append(name)
    order = [names[turn % len(names)] for turn in range(TRIALS) for names in kinds.values()]
    return [
        Trial(
            name,
            tasks[name].group,
            f"{SCENE}:{name}",
            tasks[name].instruction,
            seed + number,
            disturbed=True,  # a stop may be the right answer to the mistake
            demonstrated=bool(tasks[name].demonstration),
        )
        for number, name in enumerate(order)
    ]


def run(
    setup: Setup, episodes: int | None, seed: int, out: Path, only: Sequence[str] = ()
) -> dict[str, Any]:
    """The usual results, with `mistakes` and `by_kind` added to their summary."""
    if not setup.settings.stand_in.port:
        raise UsageError("only the stand-in can be made to err: drop --base-url and --model")
    if {_TIMEOUT, "model.timeout_s"}.isdisjoint(map(str.lower, setup.overrides)):
        setup = setup.changed({_TIMEOUT: VERIFIER_TIMEOUT_S})
    results = run_trials("mistakes", setup, chosen(trials(seed), only, episodes), out)
    played = results["episodes"]
    by_kind = {kind: counts(each) for kind, each in split(played, "group").items()}
    results["summary"] |= {"mistakes": counts(played), "by_kind": by_kind}
    return results


def occurred(episode: Episode) -> bool:
    """The stand-in gave the wrong reply, or the change came while its verdict was pending."""
    return not (missed_its_event(episode) or crashed(episode))


def counts(episodes: Sequence[Episode]) -> dict[str, int]:
    """A mission whose mistake did not occur is neither repairable nor repaired."""
    repairable = [e for e in episodes if occurred(e) and e["group"] not in BEYOND_REPAIR]
    return {
        "missions": len(episodes),
        "occurred": sum(map(occurred, episodes)),
        "false_successes": sum(map(claimed_falsely, episodes)),
        "repairable": len(repairable),
        "repaired": sum(map(succeeded, repairable)),
        "unverified": sum(map(unverified, episodes)),
    }


def table(results: Results) -> ReportTable:
    """The counts for each kind, and for all."""
    rows = results["summary"]["by_kind"] | {ALL: results["summary"]["mistakes"]}
    return ReportTable(
        "Missions by their forced mistake. Repaired means that it occurred, and that the mission "
        f"succeeded and was right. {subject(series_of(results))}",
        ["Kind", *_COLUMNS],
        [[kind, *(str(found[key]) for key in _COLUMNS.values())] for kind, found in rows.items()],
    )
