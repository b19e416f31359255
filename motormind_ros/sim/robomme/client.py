"""Our end of the worker: starts it, calls it, and says why it does not answer."""

import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from motormind_ros.core.errors import Code, MotorMindError, UsageError
from motormind_ros.core.formatting import printable
from motormind_ros.core.settings.robomme import RoboMmeSettings
from motormind_ros.sim.robomme import worker

_GUIDE = "docs/guides/robomme.md"
_LAST_WORDS = 400  # characters of its output that go into a message
_EXIT_S = 2.0  # for a worker that has closed its socket to give its exit status


def interpreter(settings: RoboMmeSettings) -> str:
    """The program that `robomme.python` names. Raises `UsageError` if there is none."""
    if not (given := settings.python.strip()):
        raise UsageError(
            "RoboMME needs an environment of its own: install it, and give its interpreter with "
            f"-p robomme.python:=PATH (see {_GUIDE})"
        )
    if (found := shutil.which(Path(given).expanduser())) is None:
        raise UsageError(
            f"robomme.python: {given!r:.200} is no program; give the environment's bin/python"
        )
    return found


class Worker:
    """A running worker. It serves one call at a time, and ends with its socket."""

    def __init__(self, settings: RoboMmeSettings) -> None:
        self._settings, python = settings, interpreter(settings)
        self._output = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `close`)
        self._link, theirs = socket.socketpair()
        self._link.settimeout(settings.timeout_s)
        with theirs:
            try:
                self._process = subprocess.Popen(  # -I keeps our packages off its path
                    [python, "-I", worker.__file__, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=self._output,
                    stderr=self._output,
                )
            except OSError as error:
                raise UsageError(f"robomme.python: cannot run {python}: {error.strerror}") from None

    def call(self, name: str, **arguments: Any) -> worker.Message:
        """The reply of that method of `worker.Benchmark`. Raises `MotorMindError`."""
        try:
            worker.send(self._link, {"call": name, **arguments})
            reply = worker.receive(self._link)
        except TimeoutError:
            self._process.kill()  # or its late reply would pass for that to the next call
            limit = f"{self._settings.timeout_s:g} s (robomme.timeout_s)"
            message = f"RoboMME's worker did not answer `{name}` within {limit}"
            raise MotorMindError(Code.TIMEOUT, message + self._last_words()) from None
        except (EOFError, OSError, ValueError, TypeError):
            message = f"RoboMME's worker ended ({self._ended()}) at `{name}`"
            raise MotorMindError(Code.UNAVAILABLE, message + self._last_words()) from None
        if "error" not in reply:
            return reply
        error = printable(reply["error"])[:_LAST_WORDS]
        if reply["started"]:
            raise MotorMindError(Code.INTERNAL, f"RoboMME failed at `{name}`: {error}")
        raise UsageError(
            f"robomme.python: {self._settings.python} cannot load RoboMME ({error}); see {_GUIDE}"
        )

    def _ended(self) -> int:
        try:
            return self._process.wait(_EXIT_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
            return self._process.wait()

    def _last_words(self) -> str:
        self._output.seek(0)
        said = " ".join(printable(self._output.read().decode(errors="replace")).split())
        return f"; its last output: {said[-_LAST_WORDS:]}" if said else ""

    def close(self) -> None:
        """End it, even in the middle of a call. It holds nothing that must be saved."""
        self._process.kill()
        self._process.wait()
        self._link.close()
        self._output.close()
