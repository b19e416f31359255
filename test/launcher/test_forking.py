"""A forked node is the launcher's own child, as if it had been started alone."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from motormind_ros.core.errors import MotorMindError
from motormind_ros.launcher.forking import Fork, fork_all

NODE = """\
import os, sys, time

def main():
    print(sys.argv[1:], os.environ.get("OWN"), os.getppid(), flush=True)
    time.sleep(float(sys.argv[2]))
    return 3
"""


def test_each_fork_has_its_own_words_environment_log_group_and_status(tmp_path):
    (tmp_path / "a_node.py").write_text(NODE)
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    logs = [tmp_path / f"{number}.log" for number in range(3)]
    forks = [
        Fork("a_node", ["brief", "0"], {"OWN": "1"}, str(logs[0])),
        Fork("a_node", ["lasting", "60"], {}, str(logs[1])),
        Fork("no_such_node", ["broken"], {}, str(logs[2])),
    ]
    brief, lasting, broken = fork_all(forks, {**os.environ, "PYTHONPATH": path})
    try:
        assert (brief.wait(30), broken.wait(30)) == (3, 1)
        deadline_s = time.monotonic() + 30
        while not logs[1].read_text().endswith("\n") and time.monotonic() < deadline_s:
            time.sleep(0.01)
        assert logs[0].read_text() == f"['brief', '0'] 1 {os.getpid()}\n"
        assert logs[1].read_text() == f"['lasting', '60'] None {os.getpid()}\n"
        assert "no_such_node" in logs[2].read_text()
        assert os.getpgid(lasting.pid) == lasting.pid
        assert b"brief" not in Path(f"/proc/{lasting.pid}/cmdline").read_bytes()
        with pytest.raises(subprocess.TimeoutExpired):
            lasting.wait(0.01)
    finally:
        lasting.kill()
    assert lasting.wait(30) == -signal.SIGKILL


def test_imports_that_fail_are_told_with_their_error(tmp_path):
    (tmp_path / "ctypes.py").write_text("raise ImportError('a broken install')")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    with pytest.raises(MotorMindError, match="a broken install"):
        fork_all([], {**os.environ, "PYTHONPATH": path})
