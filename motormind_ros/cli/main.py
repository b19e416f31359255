"""The `motormind` command. Exit status: 0 success, 1 the mission or check failed, 2 bad usage."""

import argparse
import importlib
import json
import sys
from collections.abc import Sequence

from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.ros import names
from motormind_ros.ros.heap import collector_paused

# Only the chosen command's module is imported, so that `stop` starts as fast as it can.
COMMANDS = {
    "run": "run one mission",
    "chat": "take one instruction after another",
    "up": "start the graph and keep it running",
    "stop": "stop the arm, and latch the stop",
    "arm": "enable motion, or clear a latch",
    "approve": "approve or reject each batch",
    "instruct": "change the running mission's instruction",
    "resume": "answer a mission that waits for help",
    "forget": "clear the memory of earlier missions",
    "config": "print the effective settings as JSON",
    "doctor": "check a rig and a model without moving",
    "snapshot": "save the cameras' present frames as a folder",
    "calibrate": "calibrate the cameras and the table",
    "replay": "run today's code on a recorded mission, and show what differs",
    "report": "write a mission's HTML report",
    "export": "write a mission's data for other tools",
    "bench": "run a suite of trials or measurements",
}
_OFFLINE = ("export", "replay", "report")


def _add_names(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--namespace", help=f"the graph's (default: ${names.NAMESPACE_VARIABLE}, or /motormind)"
    )
    parser.add_argument(
        "--remap", action="append", default=[], metavar="FROM:=TO", help="rename a topic or service"
    )


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and gives its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="motormind", description="A frozen vision-language model drives an xArm6."
    )
    parser.set_defaults(namespace=None, remap=[])
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, allow_abbrev=False)
        if words[:1] == [name]:
            with collector_paused():
                module = importlib.import_module(f"motormind_ros.cli.{name}")
            command.description = module.__doc__
            module.add_arguments(command)
            if name not in _OFFLINE:
                _add_names(command)
            command.set_defaults(command=module.run)
    args = parser.parse_args(words)
    try:
        names.choose(args.namespace, args.remap)
        return int(args.command(args))
    except MotorMindError as error:
        print(f"motormind: {error}", file=sys.stderr)
        if getattr(args, "json", False):
            print(json.dumps({"error": error.code, "reason": error.message}))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 1
