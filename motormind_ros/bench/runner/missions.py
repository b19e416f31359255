"""Runs a list of simulated missions: on one graph, on several, or on a cluster."""

import contextlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from motormind_ros.bench.report.outcomes import Episode
from motormind_ros.bench.report.provenance import commit
from motormind_ros.bench.report.statistics import summarise
from motormind_ros.bench.runner import progress
from motormind_ros.bench.runner.journal import Journal, described
from motormind_ros.bench.runner.worker import played_here
from motormind_ros.core.trial import Trial
from motormind_ros.ros.setup import STAND_IN, Setup

STAND_IN_SPEED = 3.0  # a real model's delay is in wall time, so with one the world keeps real time
SUITE_CAMERAS_HZ = 5.0  # unless a speed is set: more frames would take the CPU from the world
_KEY = ("scene", "task", "seed")


@dataclass(frozen=True)
class _Campaign:
    jobs: int | None
    cluster: str | None
    at_end: list[Callable[[], None]] = field(default_factory=list)


_CAMPAIGN: ContextVar[_Campaign] = ContextVar("campaign")


@contextlib.contextmanager
def campaign(jobs: int | None = None, cluster: str | None = None) -> Iterator[None]:
    """Says where each `run_trials` inside it runs, whichever suite calls that and however often.

    Their journals are kept until it ends well, so save the results inside it.
    """
    token = _CAMPAIGN.set(current := _Campaign(jobs, cluster))
    try:
        yield
    finally:
        _CAMPAIGN.reset(token)
    for close in current.at_end:
        close()


def bench_setup(setup: Setup, out: Path) -> Setup:
    """With bags going to `out` and, for the stand-in, a faster world unless a speed is set."""
    if setup.settings.model.name == STAND_IN and "sim.speed" not in setup.overrides:
        setup = setup.changed({"sim.speed": STAND_IN_SPEED})
    return setup.changed({"record.directory": str(out)})


def run_trials(suite: str, setup: Setup, trials: Sequence[Trial], out: Path) -> dict[str, Any]:
    """The results of these trials. Those in the journal of an interrupted run are not rerun."""
    if (current := _CAMPAIGN.get(None)) is None:
        with campaign():
            return run_trials(suite, setup, trials, out)
    setup = bench_setup(setup, out)
    journal, model, code = Journal(out, setup, _KEY), setup.settings.model.name, commit()
    keys = [journal.key_of(asdict(each)) for each in trials]
    earlier = [journal.episodes[key] for key in keys if key in journal.episodes]
    if waiting := [t for key, t in zip(keys, trials, strict=True) if key not in journal.episodes]:
        with (
            progress.shown(suite, model, earlier, len(trials)) as show,
            contextlib.closing(_played(setup, waiting, current)) as played,
        ):
            for episode in played:
                journal.add(episode | {"commit": code})
                show(episode)
    episodes = [journal.episodes[key] for key in keys]
    current.at_end.append(lambda: Journal(out, setup, _KEY).close(episodes))
    return {
        "suite": suite,
        "model": model,
        "profile": setup.profile,
        "settings": described(setup),
        "episodes": episodes,
        "summary": summarise(episodes),
    }


def _played(
    setup: Setup, trials: Sequence[Trial], where: _Campaign
) -> Generator[Episode, None, None]:
    if where.cluster is None:
        return played_here(setup, trials, where.jobs or 1)
    from motormind_ros.bench.runner.cluster import played_on_ray

    return played_on_ray(setup, trials, where.jobs, where.cluster)
