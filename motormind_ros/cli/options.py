"""The flags that commands share, and their output."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from motormind_ros.core.errors import UsageError
from motormind_ros.core.settings import PROFILES
from motormind_ros.ros import names
from motormind_ros.ros.choices import read_files, setup_of, with_shortcuts
from motormind_ros.ros.policy import checked_mapping
from motormind_ros.ros.setup import Setup

# Flags that are short for a setting.
SHORTCUTS = {
    "--model": ("model.name", "NAME", "the model's name at its endpoint"),
    "--base-url": ("model.base_url", "URL", "an OpenAI-compatible endpoint"),
    "--sim": (
        "sim.scene",
        "SCENE",
        "a bundled scene, a scene file or another simulator's task",
    ),
    "--seed": ("sim.seed", "N", "places the objects in simulation"),
    "--out": ("record.directory", "DIR", "where bags and results go (default: runs)"),
    "--stand-in": ("stand_in.mode", "MODE", "exact or noisy"),
    "--latency": ("stand_in.latency_s", "S", "the stand-in's delay"),
    "--stand-in-port": ("stand_in.port", "PORT", "serve the stand-in there, even with --base-url"),
}


def add_shared(parser: argparse.ArgumentParser) -> None:
    """The flags that `setup_from` reads, and --json."""
    parser.add_argument("--rig", type=Path, metavar="FILE", help="the rig file")
    parser.add_argument("--profile", help=" or ".join(PROFILES))
    add_overrides(parser)
    for flag, (_, metavar, about) in SHORTCUTS.items():
        parser.add_argument(flag, metavar=metavar, help=about)
    add_json(parser)


def add_json(parser: argparse.ArgumentParser) -> None:
    """The flag that `emit` reads."""
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_overrides(parser: argparse.ArgumentParser) -> None:
    """--settings and -p."""
    parser.add_argument(
        "--settings",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a settings file or ROS parameter file; a later one overrides it",
    )
    parser.add_argument(
        "-p",
        dest="parameters",
        action="append",
        default=[],
        metavar="NAME:=VALUE",
        help="change a setting; `motormind config` lists them",
    )


def add_nodes(parser: argparse.ArgumentParser) -> None:
    """For the commands that start a graph."""
    for flag, metavar, about in (
        ("--without", "NODES", "leave these out, such as planner,memory"),
        ("--only", "NODES", "start just these, such as perception"),
        ("--with", "COMMAND", "run a node of your own with the graph"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=about)


def _values(args: argparse.Namespace, shortcuts: dict[str, str]) -> dict[str, Any]:
    named = {}
    for pair in args.parameters:
        name, separator, value = pair.partition(":=")
        if not separator:
            raise UsageError(f"-p {pair}: write it as NAME:=VALUE")
        named[name.strip().lower()] = value.strip()
    given = (
        (flag, name, getattr(args, flag[2:].replace("-", "_"))) for flag, name in shortcuts.items()
    )
    flags = [each for each in given if each[2] is not None]
    return read_files(args.settings, names.namespace()) | with_shortcuts(named, flags)


def changes_from(args: argparse.Namespace) -> Setup:
    """What --rig, --settings and -p alone say, for a command whose other settings are recorded."""
    return setup_of(_values(args, {"--rig": "rig"}))


def setup_from(args: argparse.Namespace) -> Setup:
    """The checked setup that the flags describe. With --sim it is the simulated one."""
    shortcuts = {flag: setting for flag, (setting, _, _) in SHORTCUTS.items()}
    setup = setup_of(_values(args, shortcuts | {"--rig": "rig", "--profile": "profile"}))
    flags = "without", "only", "with", "peer"
    without, only, own, peers = (getattr(args, flag, []) for flag in flags)
    setup = replace(setup, companions=tuple(own))
    setup = setup.narrowed(",".join(without), ",".join(only)).shared_with(",".join(peers))
    if args.sim is not None:
        setup.backend.check_scene(setup.settings)
        setup = setup.simulated()
    if setup.settings.policy.url and setup.rig_path and "executor" in setup.nodes:
        checked_mapping(setup.settings.policy, setup.rig)
    return setup


def emit(args: argparse.Namespace, data: Any, text: str) -> None:
    """A command's result, on standard output."""
    print(json.dumps(data, indent=2) if args.json else text, flush=True)
