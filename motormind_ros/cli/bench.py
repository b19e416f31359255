"""Run a suite of simulated trials or measurements, and write its results.json."""

import argparse
import importlib
import json
from pathlib import Path

from motormind_ros.cli import options
from motormind_ros.core.errors import UsageError

SUITES = ("tabletop", "grounding", "stop", "calibration")
RESULTS_VERSION = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("suite", choices=SUITES, type=str.lower)
    parser.add_argument("--episodes", type=int, metavar="N", help="run at most this many")
    options.add_shared(parser)
    options.add_nodes(parser)


def run(args: argparse.Namespace) -> int:
    if args.episodes is not None and args.episodes < 1:
        raise UsageError("--episodes must be at least 1")
    setup = options.setup_from(args)
    out = Path(args.out or Path(setup.settings.record.directory) / f"bench-{args.suite}")
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write to {out}: {error.strerror}") from None
    suite = importlib.import_module(f"motormind_ros.bench.{args.suite}")
    results = suite.run(setup.simulated(), args.episodes, setup.settings.sim.seed, out)
    results = {"version": RESULTS_VERSION, **results}
    (out / "results.json").write_text(json.dumps(results, indent=2))
    lines = [f"{results['suite']} (model: {results['model']}, profile: {results['profile']})"]
    lines += [f"  {name}: {json.dumps(value)}" for name, value in results["summary"].items()]
    options.emit(args, results, "\n".join([*lines, f"Results: {out / 'results.json'}"]))
    return 0
