"""Write missions as CSV, model calls as JSON Lines, films as MP4, or a dataset to train on."""

import argparse
import importlib
import itertools
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from motormind_ros.cli import options
from motormind_ros.core.errors import UsageError
from motormind_ros.core.plan import Outcome
from motormind_ros.episodes.collection import Collection, Trial
from motormind_ros.episodes.export import FORMATS, export

_OUTCOMES = (*(each.value for each in Outcome), "unfinished")
_MAX_FPS = 60


class Writer(NamedTuple):
    """A format that needs an extra, and has a folder to itself.

    Its module has `write(trials, folder, warn, **flags) -> list[Path]`.
    """

    module: str
    extra: str
    flags: tuple[str, ...] = ()


WRITERS = {
    "lerobot": Writer("motormind_ros.episodes.lerobot.dataset", "lerobot", ("fps",)),
    "rerun": Writer("motormind_ros.episodes.viewing.export", "view"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the bag, the formats, the filter and the folder to write to."""
    parser.add_argument("bag", type=Path, metavar="BAG", help="a bag, or a folder of bags")
    parser.add_argument(
        "--format",
        action="append",
        choices=(*FORMATS, *WRITERS),
        type=str.lower,
        help=f"write only this; may be repeated (default: {', '.join(FORMATS)})",
    )
    parser.add_argument(
        "--outcome",
        action="append",
        choices=_OUTCOMES,
        type=str.lower,
        help="only missions that ended so; may be repeated",
    )
    parser.add_argument(
        "--fps", type=int, metavar="N", help="lerobot's frames a second (default: as recorded)"
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: BAG/export")
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Exit status 1 if a format gave no file. Gaps in a bag go to standard error."""
    problems: list[str] = []

    def warn(problem: str) -> None:
        if problem not in problems:
            problems.append(problem)
            print(problem, file=sys.stderr)

    if args.fps is not None and not 1 <= args.fps <= _MAX_FPS:
        raise UsageError(f"--fps is {args.fps}; give 1 to {_MAX_FPS}")
    formats = list(dict.fromkeys(args.format or FORMATS))
    if args.fps is not None and "lerobot" not in formats:
        raise UsageError("--fps is for a dataset: add --format lerobot, or leave it out")
    try:
        collection = Collection(args.bag)
        out = args.out or collection.folder / "export"
        alone = args.out and len(formats) == 1
        jobs = [
            partial(_writer(name, args), out=out if alone else out / name)
            for name in formats
            if name in WRITERS
        ]
        if plain := [name for name in formats if name in FORMATS]:
            jobs.append(partial(export, out=out, formats=plain))
        written = [job(_chosen(collection, args.outcome, warn), warn=warn) for job in jobs]
    except OSError as error:
        raise UsageError(f"cannot write the export ({error}): choose another --out") from None
    files = [str(each) for paths in written for each in paths]
    options.emit(args, {"files": files, "problems": problems}, "\n".join(files))
    return 0 if all(written) else 1


def _writer(name: str, args: argparse.Namespace) -> Callable[..., list[Path]]:
    module, extra, flags = WRITERS[name]
    try:
        write = importlib.import_module(module).write
    except ModuleNotFoundError as error:
        raise UsageError(f"--format {name} needs {error.name}: pip install '.[{extra}]'") from None
    return partial(write, **{flag: getattr(args, flag) for flag in flags})


def _chosen(
    collection: Collection, outcomes: list[str] | None, warn: Callable[[str], None]
) -> Iterator[Trial]:
    """Raises `UsageError` at once if there is none, so before any file is made."""

    def is_wanted(trial: Trial) -> bool:
        if not outcomes:
            return True
        if trial.episode is None:
            warn(f"{trial.name}: {trial.problem}")
            return False
        outcome = trial.episode.outcome
        if outcome == Outcome.SUCCEEDED.value and outcome in outcomes and trial.truth is False:
            warn(f"{trial.name}: left out, since the benchmark found its success to be false")
            return False
        return outcome in outcomes

    trials = filter(is_wanted, collection.trials())
    if (first := next(trials, None)) is None:
        raise UsageError(f"no mission in {collection.path} ended {' or '.join(outcomes or [])}")
    return itertools.chain([first], trials)
