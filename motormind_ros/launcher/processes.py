"""Starts and stops the graph's processes where `ros2 launch` is absent."""

import asyncio
import contextlib
import json
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from rcl_interfaces.srv import ListParameters
from rclpy.parameter import Parameter

from motormind_ros import srv
from motormind_ros.core.errors import Code, MotorMindError, UsageError
from motormind_ros.core.motion import ArmState
from motormind_ros.launcher.forking import Fork, Process, detach, fork_all
from motormind_ros.ros import topics
from motormind_ros.ros.asyncio_bridge import ros_context, spinning
from motormind_ros.ros.calls import LOST_S, ServiceCaller
from motormind_ros.ros.graph import (
    EXECUTABLES,
    NAMESPACE,
    PLAYBACK,
    SIM,
    claim_domain,
    confined_to,
    executable,
)
from motormind_ros.ros.middleware import check_router
from motormind_ros.ros.names import ros_arguments
from motormind_ros.ros.node import Link
from motormind_ros.ros.setup import Setup
from motormind_ros.ros.transport import node_environment

T = TypeVar("T")

START_S = 120.0
EXIT_S = 10.0
SIM_DOMAINS = range(215, 232)  # their ports lie above Linux's ephemeral range
SHARED_DOMAIN = 232  # of a simulation on several machines, which must agree on one
_POLL_S = 0.05


class _Claim(NamedTuple):
    """A DDS domain, which is taken for as long as any process has this descriptor open."""

    domain: int
    descriptor: int


class Graph:
    """Running nodes, and a link to them."""

    def __init__(self, setup: Setup, link: Link, folder: Path, claim: _Claim | None) -> None:
        self.setup = setup
        self.link = link
        self.domain = claim.domain if claim else None
        self._held = (claim.descriptor,) if claim else ()
        self.processes: dict[str, Process] = {}
        self._folder = folder
        self._logs: dict[str, Path] = {}
        self._parameters = folder / "parameters.yaml"
        document = {"/**": {"ros__parameters": setup.parameters()}}
        self._parameters.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")

    def start(self, *names: str) -> None:
        """Start some of our nodes, or start them again."""
        # The simulator takes longest, and has a core to itself while the others' imports are made.
        unforked = [name for name in names if name == SIM or len({*names} - {SIM}) == 1]
        for name in unforked:
            code = f"import sys; from {EXECUTABLES[name]} import main; sys.exit(main())"
            self._spawn(name, [sys.executable, "-c", code, *self._words(name)])
        forks = {
            name: Fork(
                EXECUTABLES[name],
                [*self._words(name), *self._ros_words()],
                self._transport(name),
                str(self._log_path(name)),
            )
            for name in names
            if name not in unforked
        }
        if forks:
            started = fork_all([*forks.values()], _environment(), self._held)
            self.processes.update(zip(forks, started, strict=True))

    def start_companion(self, command: str) -> None:
        """The user's own node, with the namespace, remapping and parameters of ours."""
        try:
            if not (words := shlex.split(command)):
                raise ValueError("no command")
            self._spawn(f"`{command}`", words)
        except (OSError, ValueError) as error:
            raise UsageError(f"--with {command!r:.200}: {error}") from None

    def _words(self, name: str) -> list[str]:
        return [executable(name), *self.setup.arguments(name)]

    def _ros_words(self) -> list[str]:
        ros = ["--ros-args", "--params-file", str(self._parameters), "--disable-external-lib-logs"]
        return [*ros, *ros_arguments(), "-r", f"__ns:={NAMESPACE}"]  # the first rule that fits wins

    def _transport(self, name: str) -> dict[str, str]:
        labels = [*map(self.link.resolve_topic_name, self.setup.settings.perception.label_topics)]
        return node_environment(name, self.setup.rig, self._folder, os.environ, labels)

    def _log_path(self, name: str) -> Path:
        path = self._logs.setdefault(name, self._folder / f"{len(self._logs)}.log")
        path.touch()
        return path

    def _spawn(self, name: str, words: list[str]) -> None:
        with self._log_path(name).open("ab") as log:
            self.processes[name] = subprocess.Popen(
                [*words, *self._ros_words()],
                env=_environment() | self._transport(name),
                pass_fds=self._held,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=detach,
            )

    def log(self, name: str) -> str:
        """All that a process has printed."""
        return self._logs[name].read_text(errors="replace")

    def dead(self) -> list[str]:
        """The names of the processes that have ended."""
        return [name for name, process in self.processes.items() if process.poll() is not None]

    async def watching(self, work: Awaitable[T], cancel: asyncio.Event | None = None) -> T:
        """The result of `work`, or an error as soon as any node ends."""
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=0.2))[0]:
                if cancel and cancel.is_set():
                    raise MotorMindError(Code.CANCELLED, "interrupted")
                for name in self.dead():
                    status, said = self.processes[name].returncode, self.log(name).strip()[-1500:]
                    raise MotorMindError("node_died", f"{name} ended ({status}): {said}")
            return task.result()
        finally:
            task.cancel()

    async def answering(self, name: str) -> None:
        """Wait until a node serves requests. Raises `MotorMindError` if it never does."""
        probe = (srv.SimTruth, "truth") if name == SIM else (ListParameters, "list_parameters")
        answers = ServiceCaller(self.link, probe[0], f"{name}/{probe[1]}")
        await answers.ready(START_S)
        loading_s = self.setup.settings.perception.segmenter_start_s if name == "perception" else 0
        await _answered(answers, START_S + loading_s)

    async def ready(self) -> None:
        """Wait until every node answers and, if it arms itself, the controller has done so."""
        states: list[ArmState] = []
        subscription = self.link.listen(topics.ARM_STATE, states.append)
        for name in filter(EXECUTABLES.__contains__, self.processes):
            await self.answering(name)
        safety = self.setup.settings.safety
        arms_itself = safety.start_armed and not safety.dry_run
        if {SIM, "controller"} <= set(self.processes) and arms_itself:
            deadline = asyncio.get_running_loop().time() + START_S / 4
            while not (states and states[-1].armed):
                if asyncio.get_running_loop().time() > deadline:
                    why = (states and states[-1].fault) or self.log("controller").strip()[-1500:]
                    raise MotorMindError("not_armed", f"the controller did not arm: {why}")
                await asyncio.sleep(_POLL_S)
        self.link.destroy_subscription(subscription)

    def stop(self) -> None:
        """The controller goes first, so that its last stop finds the driver.

        Our other nodes go one by one, because Fast DDS can hang when two leave at once. The user's
        own may command the arm too, so they hear next, and nothing waits for them until the end.
        """
        ours = {name: self.processes[name] for name in EXECUTABLES if name in self.processes}
        companions = [each for name, each in self.processes.items() if name not in ours]
        if controller := ours.pop("controller", None):
            controller.send_signal(signal.SIGINT)
            _reap(controller)
        for process in companions:  # as a terminal would: `ros2 run` passes no signal on
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGINT)
        for process in ours.values():
            process.send_signal(signal.SIGINT)
            _reap(process)
        for process in companions:
            _reap(process)


def _environment() -> dict[str, str]:
    return {"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONUNBUFFERED": "1"}


def _reap(process: Process) -> None:
    try:
        process.wait(EXIT_S)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


async def _answered(probe: ServiceCaller, patience_s: float) -> None:
    for _ in range(int(patience_s / LOST_S)):
        with contextlib.suppress(MotorMindError):
            await probe(LOST_S)
            return
    await probe(LOST_S)


@contextlib.contextmanager
def _own_domain(peers: Sequence[str] = ()) -> Iterator[_Claim]:
    """Confine this process and its children to a DDS domain that no other simulation has."""
    others = [each for each in SIM_DOMAINS if str(each) != os.environ.get("ROS_DOMAIN_ID")]
    with socket.socket(socket.AF_UNIX) as claim:
        domain = claim_domain(claim, [SHARED_DOMAIN] if peers else others)
        before = dict(os.environ)
        os.environ.update(confined_to(domain, peers))
        try:
            yield _Claim(domain, claim.fileno())
        finally:
            os.environ.clear()
            os.environ.update(before)


@contextlib.asynccontextmanager
async def joined(use_sim_time: bool = False) -> AsyncIterator[Link]:
    """A link to the graph in the environment's domain."""
    with ros_context(
        args=["--ros-args", "--disable-external-lib-logs", *ros_arguments()]
    ) as context:
        link = Link(
            f"motormind_cli_{os.getpid()}",
            context,
            start_parameter_services=False,
            parameter_overrides=[Parameter("use_sim_time", value=use_sim_time)],
        )
        async with spinning(link) as crashed:
            yield link
            if crashed.done():
                crashed.result()


@contextlib.asynccontextmanager
async def running(
    setup: Setup, nodes: Sequence[str] | None = None, cancel: asyncio.Event | None = None
) -> AsyncIterator[Graph]:
    """Start the nodes, all by default, and leave no process behind.

    A graph that has the simulator, playback or peers gets its own domain. Others use the
    environment's. Setting `cancel` abandons the start.
    """
    names = [name for name in EXECUTABLES if name in (nodes or setup.nodes)]
    if SIM in names:
        setup = setup.simulated()
    _ = setup.settings, setup.rig  # refuse bad ones before any process starts
    check_router(os.environ)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="motormind-")))
        confined = SIM in names or PLAYBACK in names or setup.peers
        claim = stack.enter_context(_own_domain(setup.peers)) if confined else None
        async with joined() as link:
            graph = Graph(setup, link, folder, claim)
            try:
                for command in dict.fromkeys(setup.companions):
                    graph.start_companion(command)
                graph.start(*names)
                await graph.watching(graph.ready(), cancel)
                yield graph
            finally:
                graph.stop()
