"""Opens Rerun's viewer so that it listens on this machine only, and contacts no other."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from motormind_ros.core.errors import UsageError

_LOOPBACK = "127.0.0.1"
_START_S, _POLL_S = 30.0, 0.1
_GRAPHICS_S = 1.0  # it listens before it has found out whether it can draw
_MEMORY = "2GiB"  # it then drops the oldest data
_NICENESS = 19
# Its saved state, with the check for a newer release turned off. It runs on every start otherwise.
_STATE = '{"app": "(app_options:(check_for_updates_on_startup:false))"}'


def open_window() -> str:
    """The address to send a recording to. The window stays open when this process has ended.

    It has settings of its own, so the user's other uses of Rerun keep theirs.
    """
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "motormind" / "viewer"
    (home / "rerun").mkdir(parents=True, exist_ok=True)
    (home / "rerun" / "app.ron").write_text(_STATE, encoding="utf-8")
    environment = os.environ | {"XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home)}
    rerun, log = [sys.executable, "-m", "rerun_cli"], home / "viewer.log"
    with socket.create_server((_LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    options = ["--bind", _LOOPBACK, "--port", str(port), "--hide-welcome-screen"]
    options += ["--memory-limit", _MEMORY, "--server-memory-limit", "0B", "--threads", "1"]
    with log.open("wb") as said:
        quiet: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": said,
            "stderr": said,
            "env": environment,
        }
        subprocess.run([*rerun, "analytics", "disable"], check=True, timeout=_START_S, **quiet)
        window = subprocess.Popen(
            [*rerun, *options], preexec_fn=lambda: os.nice(_NICENESS), **quiet
        )
    deadline_s = time.monotonic() + _START_S
    while window.poll() is None and time.monotonic() < deadline_s:
        with socket.socket() as probe:
            if probe.connect_ex((_LOOPBACK, port)) == 0:
                time.sleep(_GRAPHICS_S)
                if window.poll() is None:
                    return f"rerun+http://{_LOOPBACK}:{port}/relay"
        time.sleep(_POLL_S)
    raise UsageError(f"Rerun's viewer did not start: see {log}")
