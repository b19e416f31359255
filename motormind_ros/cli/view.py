"""`--view`: the mission in Rerun, from a process that is no part of the graph."""

import argparse
import asyncio
import contextlib
import ctypes
import importlib.util
import os
import pickle
import signal
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from motormind_ros.core.errors import UsageError
from motormind_ros.core.waiting import within
from motormind_ros.ros.node import Link
from motormind_ros.ros.setup import Setup
from motormind_ros.ros.transport import node_environment

_START_S, _EXIT_S = 60.0, 3.0
_NICENESS = 10  # the recorder's, which is below every other node's priority
_PR_SET_PDEATHSIG = 1
_CODE = "import sys; from motormind_ros.nodes.viewer import main; sys.exit(main())"


def add_option(parser: argparse.ArgumentParser) -> None:
    """For the commands that follow a live graph."""
    parser.add_argument("--view", action="store_true", help="show it live in Rerun's viewer")


def check(args: argparse.Namespace) -> None:
    """Raises `UsageError` if a view is asked for and cannot be had. Call before anything starts."""
    if not args.view:
        return
    if importlib.util.find_spec("rerun") is None:
        raise UsageError("--view needs Rerun: install the extra, with pip install '.[view]'")
    if not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise UsageError(
            "--view needs a display. Without one, write the bag for another machine's viewer: "
            "motormind export BAG --format rerun"
        )


@contextlib.asynccontextmanager
async def viewing(wanted: bool, link: Link, setup: Setup) -> AsyncIterator[None]:
    """Inside this, the link's graph is shown. A viewer that fails or is closed ends nothing."""
    if not wanted:
        yield
        return
    from motormind_ros.nodes.clients.snapshot import graphs_rig

    rig = setup.rig if setup.rig_path else await graphs_rig(link)
    libc = ctypes.CDLL(None)

    def detach() -> None:
        os.setpgid(0, 0)  # Ctrl-C cancels the mission, whose end is then still to be seen
        os.nice(_NICENESS)
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    with tempfile.TemporaryDirectory(prefix="motormind-") as folder:
        # As for perception, only images come by shared memory, whose locks a stop must not need.
        transport = node_environment("perception", rig, Path(folder), os.environ)
        process = await asyncio.create_subprocess_exec(
            sys.executable,
            "-c",
            _CODE,
            env={"OPENBLAS_NUM_THREADS": "1", "RUST_LOG": "error", **os.environ, **transport},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            preexec_fn=detach,
        )
        try:
            assert process.stdin and process.stdout
            process.stdin.write(pickle.dumps((rig, setup.settings.cameras)))
            process.stdin.close()
            said = b""
            with contextlib.suppress(asyncio.TimeoutError):
                said = await within(process.stdout.readline(), _START_S)
            if said != b"\n":
                print(f"no view: {said.decode().strip() or 'it did not start'}", file=sys.stderr)
            yield
        finally:
            await _end(process)


async def _end(process: asyncio.subprocess.Process) -> None:
    """It has a moment to send the mission's last messages."""
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
        try:
            await within(process.wait(), _EXIT_S)
        except asyncio.TimeoutError:
            process.kill()
            await process.wait()
