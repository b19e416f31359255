"""Run a suite of simulated trials or measurements, and write its results.json."""

import argparse
import importlib
import json
from pathlib import Path

from motormind_ros.cli import options
from motormind_ros.core.errors import UsageError

MISSION_SUITES = ("tabletop", "adaptive", "semantic", "memory")
SUITES = (
    *MISSION_SUITES,
    "grounding",
    "completion",
    "diagnostic",
    "stop",
    "reaction",
    "calibration",
)
RESULTS_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", choices=SUITES, type=str.lower)
    parser.add_argument("--episodes", type=int, metavar="N", help="run at most this many")
    parser.add_argument(
        "--task",
        action="append",
        metavar="NAME",
        help=f"run only these tasks or groups of {', '.join(MISSION_SUITES)}; may be repeated",
    )
    options.add_shared(parser)
    options.add_nodes(parser)


def run(args: argparse.Namespace) -> int:
    if args.episodes is not None and args.episodes < 1:
        raise UsageError("--episodes must be at least 1")
    if args.task and args.suite not in MISSION_SUITES:
        raise UsageError(f"--task is for the suites {', '.join(MISSION_SUITES)}")
    setup = options.setup_from(args)
    out = Path(args.out or Path(setup.settings.record.directory) / f"bench-{args.suite}")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write to {out}: {error.strerror}") from None
    suite = importlib.import_module(f"motormind_ros.bench.{args.suite}")
    chosen = {"only": args.task} if args.task else {}
    results = suite.run(setup.simulated(), args.episodes, setup.settings.sim.seed, out, **chosen)
    results = {"version": RESULTS_VERSION, **results}
    (out / "results.json").write_text(json.dumps(results, indent=2))
    lines = [f"{results['suite']} (model: {results['model']}, profile: {results['profile']})"]
    for name, value in results["summary"].items():
        if name == "by_group":
            lines += [f"  {group}: {json.dumps(figures)}" for group, figures in value.items()]
        else:
            lines.append(f"  {name}: {json.dumps(value)}")
    options.emit(args, results, "\n".join([*lines, f"Results: {out / 'results.json'}"]))
    return 0
