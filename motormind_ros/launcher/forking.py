"""Starts several nodes for the price of one's imports, which are most of a node's start-up.

A short-lived process imports what the nodes share, forks each, and ends. The launcher adopts them,
so each is its child, with a command line and a process group of its own. That process has no
thread and has not touched DDS, which is what makes forking safe.
"""

import ctypes
import gc
import importlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from motormind_ros.core.errors import MotorMindError
from motormind_ros.ros.heap import collector_paused

_SHARED = (
    "motormind_ros.ros.node",
    "motormind_ros.nodes.clients.model",
    "motormind_ros.nodes.clients.perception",
    "motormind_ros.skills.registry",
)
_PROGRAM = f"import sys; from {__name__} import main; sys.exit(main())"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_ARGUMENTS_FIELDS = slice(45, 47)  # of /proc/self/stat, after the name: where argv starts and ends
_POLL_S = 0.005
_IMPORTS_S = 120.0
_libc = ctypes.CDLL(None, use_errno=True)


class Fork(NamedTuple):
    """One node to start."""

    module: str  # its `main` gives the exit status
    words: list[str]  # the executable's name, and its arguments
    environment: dict[str, str]  # what to add; nothing that an import reads
    log: str  # the file that takes its output


class Process(Protocol):
    """A child process: what is used of `subprocess.Popen`."""

    pid: int

    @property
    def returncode(self) -> int | None: ...

    def poll(self) -> int | None: ...

    def wait(self, timeout: float | None = None) -> int: ...

    def send_signal(self, number: int, /) -> None: ...

    def kill(self) -> None: ...


class _Adopted:
    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.returncode: int | None = None

    def poll(self) -> int | None:
        if self.returncode is None:
            try:
                ended, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:  # another thread has just reaped it
                return self.returncode
            if ended:
                self.returncode = os.waitstatus_to_exitcode(status)
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        began_s = time.monotonic()
        while (status := self.poll()) is None:
            if timeout is not None and time.monotonic() - began_s > timeout:
                raise subprocess.TimeoutExpired(str(self.pid), timeout)
            time.sleep(_POLL_S)
        return status

    def send_signal(self, number: int, /) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


def detach() -> None:
    """Call in a child. Ctrl-C then reaches only the launcher, which stops the nodes in order.

    If that is killed, the kernel tells them. No new session: Linux compares niceness within one.
    """
    os.setpgid(0, 0)
    _libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def fork_all(
    forks: Sequence[Fork], environment: Mapping[str, str], held: Sequence[int] = ()
) -> list[Process]:
    """Each one's process, which keeps the `held` descriptors. Raises `MotorMindError`."""
    if _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise MotorMindError("node_died", f"cannot adopt nodes: {os.strerror(ctypes.get_errno())}")
    try:
        parent = subprocess.run(
            [sys.executable, "-c", _PROGRAM, json.dumps(forks)],
            env=environment,
            pass_fds=held,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            preexec_fn=detach,
            timeout=_IMPORTS_S,
        )
    except subprocess.TimeoutExpired:
        message = f"no node started: their imports took over {_IMPORTS_S:g} s"
        raise MotorMindError("node_died", message) from None
    finally:
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
    if parent.returncode:
        said = parent.stderr.strip()[-1500:]
        raise MotorMindError("node_died", f"no node started ({parent.returncode}): {said}")
    return [_Adopted(pid) for pid in json.loads(parent.stdout.splitlines()[-1])]


def main() -> int:
    """The forking process, which prints its children's ids. Only they return, with their status."""
    launcher, forker, pids = os.getppid(), os.getpid(), list[int]()
    with collector_paused():
        for module in _SHARED:
            importlib.import_module(module)
        gc.freeze()
    try:
        for fork in json.loads(sys.argv[1]):
            if not (pid := os.fork()):
                pids.clear()
                return _become(Fork(*fork), forker, launcher)
            pids.append(pid)
            os.setpgid(pid, pid)
    except OSError:  # the launcher would not know of them
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        raise
    print(f"\n{json.dumps(pids)}", flush=True)
    os._exit(0)  # tidying up would keep every node waiting


def _become(fork: Fork, forker: int, launcher: int) -> int:
    with open(fork.log, "ab") as log:
        for stream in sys.stdout, sys.stderr:
            os.dup2(log.fileno(), stream.fileno())
    sys.argv[1:] = fork.words
    _show_as([sys.executable, *fork.words])
    os.environ.update(fork.environment)
    while os.getppid() == forker:  # whose end must not be taken for the launcher's
        time.sleep(_POLL_S)
    detach()
    if os.getppid() != launcher:
        return 1
    with collector_paused():
        node = importlib.import_module(fork.module)
    return int(node.main())


def _show_as(words: Sequence[str]) -> None:
    """Replace the command line that `ps` shows. The old one holds every node's, so it is longer."""
    fields = Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()
    start, end = map(int, fields[_ARGUMENTS_FIELDS])
    line = b"\0".join(map(os.fsencode, words))[: end - start - 1]
    ctypes.memmove(start, line.ljust(end - start, b"\0"), end - start)
