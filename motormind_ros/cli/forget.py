"""Forget the missions that have ended on the running graph. The next one starts as a first."""

import argparse
import asyncio

from motormind_ros import srv
from motormind_ros.cli import options
from motormind_ros.nodes.clients.mission import tell_supervisor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare `--json`."""
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Returns 0, or raises `MotorMindError` if there is no supervisor."""
    asyncio.run(tell_supervisor(srv.Forget, "forget"))
    options.emit(args, {"accepted": True}, "the earlier missions are forgotten")
    return 0
