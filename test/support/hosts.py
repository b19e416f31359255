"""Two machines on one: network namespaces that a veth pair joins to each other and nothing else."""

import contextlib
import os
import signal
import subprocess
import sys
import uuid

import pytest

ADDRESSES = "10.213.0.1", "10.213.0.2"
_WAITING = ["sh", "-c", "echo; exec cat"]  # holds the namespaces until its input closes


class Host:
    def __init__(self, stack, unshare, folder):
        self._stack, self._folder = stack, folder
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen([*unshare, *_WAITING], **pipes))
        if not holder.stdout.readline():
            pytest.skip("this system does not let a user make namespaces")
        self.pid = holder.pid
        self.enter = ["nsenter", f"-t{self.pid}", "-U", "-n", "-m", "--preserve-credentials"]
        # Or DDS would take the two for one machine, and go round the cable by shared memory.
        identity = folder / f"{self.pid}.id"
        identity.write_text(uuid.uuid4().hex + "\n")
        self.shell(
            "mount -t tmpfs none /dev/shm && ip link set lo up && "
            f"{{ [ ! -e /etc/machine-id ] || mount --bind {identity} /etc/machine-id; }}"
        )

    def shell(self, line):
        path = {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
        subprocess.run([*self.enter, "sh", "-c", line], check=True, env=os.environ | path)

    def motormind(self, *words, environment=None):
        code = "import sys; from motormind_ros.cli.main import main; sys.exit(main())"
        return self.python(code, *words, environment=environment)

    def python(self, code, *words, environment=None):
        """A running program, which is interrupted when the hosts go."""
        process = subprocess.Popen(
            [*self.enter, f"--wd={self._folder}", sys.executable, "-c", code, *words],
            env=os.environ | (environment or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.send_signal, signal.SIGINT)
        return process

    def cable(self, plugged):
        self.shell(f"ip link set cable {'up' if plugged else 'down'}")


@contextlib.contextmanager
def two_hosts(folder):
    with contextlib.ExitStack() as stack:
        first = Host(stack, ["unshare", "--map-root-user", "-n", "-m"], folder)
        second = Host(stack, [*first.enter, "unshare", "-n", "-m"], folder)
        first.shell(f"ip link add cable type veth peer name cable netns {second.pid}")
        for host, address in zip((first, second), ADDRESSES, strict=True):
            host.shell(f"ip address add {address}/30 dev cable")
            host.cable(True)
        # The kernel can take a second to call a link running. Fast DDS looks once, as it starts.
        for host in first, second:
            host.shell("until ip -o link show | grep -q 'cable.*state UP'; do sleep 0.05; done")
        yield first, second
