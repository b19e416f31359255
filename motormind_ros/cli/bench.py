"""Run a suite in simulation or on saved frames, or a list of trials on the running graph, and
write its results, tables and plots. `compare` sets results against each other, pair by pair."""

import argparse
import asyncio
import contextlib
import fcntl
import importlib.util
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from motormind_ros.bench.report import results as files
from motormind_ros.bench.report.markup import ReportTable
from motormind_ros.bench.report.pairing import comparisons
from motormind_ros.bench.report.provenance import provenance
from motormind_ros.bench.report.publishing import publish_measurements, publish_missions
from motormind_ros.bench.report.results import Results, Series, series_of
from motormind_ros.bench.report.statistics import figures, summarise
from motormind_ros.bench.report.tables import summary_table
from motormind_ros.bench.runner.attended import Session
from motormind_ros.bench.runner.journal import described
from motormind_ros.bench.runner.missions import SUITE_CAMERAS_HZ, campaign
from motormind_ros.bench.runner.operator import Operator
from motormind_ros.bench.runner.trial_list import TrialList, load_trial_list
from motormind_ros.bench.runner.trials import chosen
from motormind_ros.bench.suites.catalogue import Suite, all_suites
from motormind_ros.cli import options
from motormind_ros.core.errors import UsageError
from motormind_ros.core.trial import Trial
from motormind_ros.core.validation import nearest
from motormind_ros.episodes.collection import RESULTS_FILE
from motormind_ros.launcher.processes import SIM_DOMAINS, joined
from motormind_ros.ros.asyncio_bridge import interrupted
from motormind_ros.ros.setup import Setup
from motormind_ros.ros.sim_backend import backend_named, backends_starting, owner_of

REAL, TRIALS, COMPARE = "real", "trials", "compare"
# The flags of what runs in no simulator.
_UNSIMULATED = {REAL: ("episodes", "task", "data"), TRIALS: ("episodes", "task"), COMPARE: ()}
_NO_FOLDER = {"record.directory": ""}


def _flags() -> dict[str, tuple[str, ...]]:
    """Every name that `bench` takes, with the flags that go with it."""
    return {name: suite.flags for name, suite in all_suites().items()} | _UNSIMULATED


def _taking(flag: str, flags: Mapping[str, Sequence[str]]) -> str:
    return ", ".join(name for name, taken in flags.items() if flag in taken)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    flags = _flags()
    parser.add_argument("suite", type=str.lower, metavar="SUITE", help=", ".join(flags))
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="for trials, the trial list; for compare, results or their folders, baseline first",
    )
    parser.add_argument("--episodes", type=int, metavar="N", help="run at most this many")
    parser.add_argument(
        "--task",
        action="append",
        metavar="NAME",
        help=f"run only these tasks or groups of {_taking('task', flags)}; may be repeated",
    )
    parser.add_argument(
        "--data", type=Path, metavar="DIR", help="for real, a frame folder or a folder of them"
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="run this many graphs at once")
    parser.add_argument("--ray", metavar="ADDRESS", help="run the graphs on this Ray cluster")
    options.add_shared(parser)
    options.add_nodes(parser)


def run(args: argparse.Namespace) -> int:
    """Returns 0 whatever the figures are: a suite measures, and does not pass or fail."""
    setup, suite = options.setup_from(args), all_suites().get(args.suite)
    _check_name_and_flags(args)
    _check_usage(args, setup, suite)
    out = Path(args.out or Path(setup.settings.record.directory) / f"bench-{args.suite}")
    if suite:
        _simulate(args, suite, _simulated(setup, args.suite, suite), out)
    elif args.suite == REAL:
        _measure_frames(args, setup, out)
    elif args.suite == TRIALS:
        listed = load_trial_list(args.files[0])
        trials = chosen(listed.trials(), args.task or (), args.episodes)
        with _holding(out):
            results = asyncio.run(_attend(listed, trials, out))
            _emit(args, results, _publish_missions(results, out), out)
    else:
        _compare(args, out)
    return 0


def _check_name_and_flags(args: argparse.Namespace) -> None:
    flags = _flags()
    if args.suite not in flags:
        for name in backends_starting(args.suite):
            backend_named(name)  # raises if its suites are missing because it does not load
        raise UsageError(f"unknown suite {args.suite!r:.60}; {nearest(args.suite, flags)}")
    for flag in dict.fromkeys(flag for taken in flags.values() for flag in taken):
        value = getattr(args, flag)
        if value is not None and flag not in flags[args.suite]:
            raise UsageError(f"--{flag} is for the suites {_taking(flag, flags)}")
        if isinstance(value, int) and value < 1:
            raise UsageError(f"--{flag} must be at least 1")


def _check_usage(args: argparse.Namespace, setup: Setup, suite: Suite | None) -> None:
    if args.suite == TRIALS and len(args.files) != 1:
        raise UsageError("give one trial list: motormind bench trials FILE")
    if args.suite == COMPARE and not args.files:
        raise UsageError("give the results: motormind bench compare BASELINE OTHER...")
    if args.suite == REAL and (args.data is None or args.sim):
        raise UsageError("the suite real runs on saved frames: motormind bench real --data DIR")
    if (suite or args.suite == REAL) and args.files:
        raise UsageError(f"the suite {args.suite} takes no file, but got {args.files[0]}")
    if args.suite in (TRIALS, COMPARE) and setup.changed(_NO_FOLDER) != Setup().changed(_NO_FOLDER):
        # Ignoring them would be worse: the user might be counting on a dry run.
        raise UsageError(f"`bench {args.suite}` starts no graph, so it takes no settings or nodes")
    if args.ray is None and (args.jobs or 1) > len(SIM_DOMAINS):
        raise UsageError(f"one machine has DDS domains for {len(SIM_DOMAINS)} jobs; use --ray")
    if (args.ray is not None or (args.jobs or 1) > 1) and _has_fixed_port(args):
        raise UsageError("each graph serves a stand-in of its own, so drop --stand-in-port")
    if args.ray is not None and args.ray.strip() in ("", "local"):  # Ray would start a cluster
        raise UsageError("--ray takes the address of a running cluster: HOST:PORT, or auto")
    if args.ray and not importlib.util.find_spec("ray"):
        raise UsageError("--ray needs the extra `ray`: pip install -e '.[ray]'")


def _has_fixed_port(args: argparse.Namespace) -> bool:
    return args.stand_in_port is not None or "stand_in.port" in options.changes_from(args).overrides


@contextlib.contextmanager
def _holding(out: Path) -> Iterator[None]:
    """Two benchmarks in one folder would overwrite each other's episodes."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        folder = os.open(out, os.O_RDONLY)
    except OSError as error:
        raise UsageError(f"cannot write to {out}: {error.strerror}") from None
    try:
        if not os.access(out, os.W_OK):
            raise UsageError(f"cannot write to {out}: Permission denied")
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(f"another benchmark is writing to {out}: give another --out") from None
        yield
    finally:
        os.close(folder)


def _simulated(setup: Setup, name: str, suite: Suite) -> Setup:
    if suite.first_scene and "sim.scene" not in setup.overrides:
        setup = setup.changed({"sim.scene": suite.first_scene})
    if owner_of(scene := setup.settings.sim.scene) != suite.backend:
        raise UsageError(f"the suite {name} cannot run on {scene}: drop --sim, or sim.scene")
    if suite.missions and not {"sim.speed", "sim.camera_rate_hz"} & setup.overrides.keys():
        setup = setup.changed({"sim.camera_rate_hz": SUITE_CAMERAS_HZ})
    return setup.simulated()


def _simulate(args: argparse.Namespace, suite: Suite, setup: Setup, out: Path) -> None:
    origin = provenance() | {"jobs": args.jobs or (None if args.ray else 1), "ray": bool(args.ray)}
    rig = setup.rig.model_dump(mode="json")
    only = {"only": args.task} if args.task else {}
    with _holding(out):
        with campaign(args.jobs, args.ray):
            results = suite.run(setup, args.episodes, setup.settings.sim.seed, out, **only)
            results = {"version": files.VERSION, **results, "provenance": origin, "rig": rig}
            if results["model"] != "none":
                results["stand_in_served"] = bool(setup.settings.stand_in.port)
            if suite.missions:
                results["comparisons"] = comparisons(series_of(results))
            results.setdefault("settings", described(setup))
            files.save(results, out)
        if suite.missions:
            text = _publish_missions(results, out, suite.table)
        else:
            text = publish_measurements(results, out)
        _emit(args, results, text, out)


def _measure_frames(args: argparse.Namespace, setup: Setup, out: Path) -> None:
    from motormind_ros.bench.real import selection, suite, tables

    origin, selected = provenance(), selection.select(args.data, args.task or (), args.episodes)
    with _holding(out):
        results = {"version": files.VERSION, **suite.run(setup, selected, out)}
        results |= {"provenance": origin, "settings": described(setup)}
        files.save(results, out)
        text = publish_measurements(results, out, tables.tables(results))
    _emit(args, results, text, out)


async def _attend(listed: TrialList, trials: Sequence[Trial], out: Path) -> Results:
    origin = provenance()
    async with joined() as link:
        session = Session(link, Operator(interrupted()), listed, out)
        results = {"version": files.VERSION, **await session.run(trials), "provenance": origin}
        files.save(results, out)
        session.close()
    return results


def _publish_missions(
    results: Results, out: Path, table: Callable[[Results], ReportTable] | None = None
) -> str:
    """The usual tables, then one of the figures that only this suite has."""
    usual = summarise(results["episodes"])
    own = {name: each for name, each in results["summary"].items() if name not in usual}
    more = [table(results) if table else summary_table(results, own)] if own else []
    return publish_missions(series_of(results), results.get("comparisons", []), out, more)


def _emit(args: argparse.Namespace, results: Results, text: str, out: Path) -> None:
    options.emit(args, results, f"{text}\n\nResults: {out / RESULTS_FILE}")


def _compare(args: argparse.Namespace, out: Path) -> None:
    series: list[Series] = []
    for path, name in zip(args.files, _names(args.files), strict=True):
        series += series_of(files.load(path), name)
    compared = comparisons(series)
    its_own = {out.resolve(), (out / RESULTS_FILE).resolve()}
    if (out / RESULTS_FILE).exists() and not its_own >= {each.resolve() for each in args.files}:
        raise UsageError(f"{out} holds the tables of another run: give another --out")
    report: dict[str, Any] = {
        "version": files.VERSION,
        "series": [
            {
                "name": each.name,
                "model": each.model,
                **{key: each.results.get(key) for key in ("suite", "profile", "provenance")},
                "summary": figures(each.episodes),
            }
            for each in series
        ],
        "comparisons": compared,
    }
    with _holding(out):
        (out / "comparison.json").write_text(json.dumps(report, indent=2))
        text = publish_missions(series, compared, out)
    options.emit(args, report, f"{text}\n\nTables and plots: {out}")


def _names(paths: Sequence[Path]) -> list[str]:
    """Each one's folder or file name, numbered if any two are alike."""
    places = [each.resolve() for each in paths]
    names = [
        (each.parent if each.name == RESULTS_FILE else each).name.removesuffix(".json")
        for each in places
    ]
    if len(names) == 1:
        return [""]
    alike = len(set(names)) < len(names)
    return [f"{number}. {name}" if alike else name for number, name in enumerate(names, 1)]
