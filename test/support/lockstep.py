"""A whole simulated graph in this process, on one core, by a clock that computing does not move.

The nodes, the twin, its harm judge and the stand-in are the real ones, and only ROS, HTTP and the
threads are replaced. So a run needs no quiet machine, and says nothing about speed. To watch one:

    PYTHONPATH=test:$PYTHONPATH python -m support.lockstep SCENE SEED [INSTRUCTION] [NAME=VALUE...]
"""

import asyncio
import contextlib
import gc
import importlib
import json
import sys
import time
from collections import defaultdict
from functools import partial
from types import SimpleNamespace
from unittest import mock

from control_msgs.action import GripperCommand
from rclpy.node import Node
from support.bus import Bus, VirtualLoop

from motormind_ros.bench.runner.simulated_graph import SimulatedGraph
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.trial import Trial
from motormind_ros.model.completion import read_completion
from motormind_ros.model.connection import Connection
from motormind_ros.model.faults import Fault
from motormind_ros.ros import topics
from motormind_ros.ros.camera.hub import CameraHub
from motormind_ros.ros.graph import NODES, SIM
from motormind_ros.ros.node import BaseNode, Link
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.driver.control_box import ControlBox
from motormind_ros.sim.driver.gripper import ACTION_SPEED, drive_at, pulses_for
from motormind_ros.sim.driver.gripper_sdk import GripperSdk
from motormind_ros.sim.driver.link import CallError
from motormind_ros.sim.driver.reports import Reports
from motormind_ros.sim.driver.sdk import ArmSdk
from motormind_ros.sim.driver.services import enabled_services
from motormind_ros.sim.stand_in.failing import Outage
from motormind_ros.sim.stand_in.mistakes import answers as mistakes
from motormind_ros.sim.stand_in.question import Unanswerable
from motormind_ros.sim.stand_in.server import complete
from motormind_ros.sim.twin import camera_server
from motormind_ros.sim.twin import node as twin_node
from motormind_ros.sim.twin.camera_process import SharedState
from motormind_ros.sim.twin.pacing import Pacer

_STEP_S, _REPORT_S, _GRIPPER_POLL_S = 0.0195, 0.039, 0.1
_EXPOSURE_S = 0.1
_WATCHED_PERIOD_S = 0.6  # between a watched camera's frames, as in a suite
_DEFAULTS = {
    "record.enabled": False,
    "record.replayable": False,
    "record.frame_rate_hz": 0,
    "safety.ready_hold_s": 0.05,
    "cameras.stale_s": 60.0,  # a frame is drawn only when it is asked for
    "sim.stamp_skew_s": 0.0,
}
QUICK = {"monitor.enabled": False, "memory.enabled": False}  # no frames but the roles' own


class _Driver(ControlBox):
    """The twin's xArm driver without its threads."""

    def __init__(self, bus, world, rig, settings, context):
        super().__init__(world, rig, settings)
        self._link.clock.sleep = lambda _: None
        node, namespace = Node("ufactory_driver"), rig.arm.namespace.rstrip("/")
        arm = ArmSdk(self._link, settings)
        self._gripper = GripperSdk(self._link, arm, settings)
        for name, (kind, handler) in enabled_services(
            settings.services, arm, self._gripper
        ).items():
            node.create_service(kind, f"{namespace}/{name}", partial(self._serve, handler))
        bus.serve_action(node, GripperCommand, rig.arm.gripper_action, self._grip)
        self._reports = Reports(node, namespace, self._link, settings.report_type)
        self._reporting = asyncio.ensure_future(self._report())

    async def _report(self):
        while True:
            if self._link.connected and self._link.reporting:
                self._reports._report()
            await asyncio.sleep(_REPORT_S)

    async def _serve(self, handler, request, response):
        try:
            if (answer := handler(request)) is not None:
                setattr(response, "datas" if isinstance(answer, list) else "data", answer)
        except CallError as failure:
            response.ret = int(failure.ret)
        return response

    async def _grip(self, goal):
        self._gripper.enable(True)
        self._gripper.set_speed(ACTION_SPEED)
        self._gripper.move(pulses_for(goal.request.command.position))
        for pulses in self._gripper.polls():
            goal.publish_feedback(GripperCommand.Feedback(position=drive_at(pulses)))
            self._reports.gripper_in_action(pulses)
            await asyncio.sleep(_GRIPPER_POLL_S)
        goal.succeed()
        return GripperCommand.Result(position=drive_at(pulses))

    def close(self):
        self._reporting.cancel()


class _Cameras:
    """The twin's camera process, which draws only the frames that somebody waits for."""

    def __init__(self, cleanup):
        self.state = SharedState()
        self.server = camera_server.CameraServer(self.state, None, cleanup)
        self._due = {}

    async def call(self, method, *arguments):
        getattr(self.server, method)(*arguments)

    async def watch(self):
        while True:
            await asyncio.sleep(_EXPOSURE_S * 5)
            self._publish(self.server._devices)
            await asyncio.sleep(20)

    def expect(self, names):
        delay_s = _WATCHED_PERIOD_S if names else _EXPOSURE_S
        for name in names or self.server._devices:
            if (timer := self._due.get(name)) and timer.when() <= time.monotonic() + delay_s:
                continue
            if timer:
                timer.cancel()
            self._due[name] = asyncio.get_running_loop().call_later(delay_s, self._publish, [name])

    def _publish(self, names):
        devices = self.server._devices
        for name in names:
            self._due.pop(name, None)
        with mock.patch.object(self.server, "_devices", {name: devices[name] for name in names}):
            self.server.publish()


def _node_class(name):
    module = importlib.import_module(NODES[name])
    classes = (each for each in vars(module).values() if isinstance(each, type))
    return next(c for c in classes if issubclass(c, BaseNode) and c.__module__ == module.__name__)


class Lockstep:
    """`settings` are by dotted name. `answers` replaces the stand-in's for some roles.

    After `run`, `heard[topics.X.name]` has what was published, and `world` is as it was left.
    """

    def __init__(self, scene, seed=0, settings=(), rig=None, profile="default", **answers):
        given = {**_DEFAULTS, "sim.scene": str(scene), "sim.seed": seed, **dict(settings)}
        self.setup = Setup(rig, profile, given).simulated()
        self.heard, self.nodes, self._answers = defaultdict(list), {}, answers
        self._bus = Bus(self.setup.parameters())

    @property
    def world(self):
        return self.nodes[SIM]._pacer.world

    @property
    def story(self):
        """The events, and what the nodes logged."""
        events = [f"{e.source} {e.kind}: {e.text}" for e in self.heard[topics.EVENTS.name]]
        return "\n".join([*events, *self._bus.log])

    def run(self, instruction=""):
        """One mission, as a suite's episode: `outcome`, `reason`, `truth`, `harm`, `stops`, ..."""
        sim = self.setup.settings.sim
        task = instruction or self.setup.backend.instruction(self.setup.settings)
        return self.play(Trial("lockstep", "", sim.scene, task, sim.seed))[0]

    def play(self, *trials):
        async def play(graph):
            simulation = SimulatedGraph(graph)
            return [await simulation.episode(each) for each in trials]

        return self.with_graph(play)

    def with_graph(self, work):
        """The result of `await work(graph)`, where `graph` is like the launcher's."""
        loop = VirtualLoop()
        with contextlib.closing(loop), contextlib.ExitStack() as self._stack:
            self._stack.enter_context(self._bus.in_place_of_ros(loop))
            return loop.run_until_complete(self._run(work))

    async def _run(self, work):
        try:
            self._start_twin()
            for name in self.setup.nodes:
                if name != SIM and (name != "recorder" or self.setup.settings.record.enabled):
                    self.nodes[name] = _node_class(name)(None)
            link = Link("test", None)
            for each in vars(topics).values():
                if isinstance(each, topics.Topic) and each not in (topics.HEARTBEATS, topics.FILM):
                    link.listen(each, self.heard[each.name].append)
            await asyncio.sleep(1)
            return await work(SimpleNamespace(setup=self.setup, link=link, watching=self._watching))
        finally:
            if recorder := self.nodes.get("recorder"):
                await asyncio.sleep(2)
                await recorder.close()
            while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=1.0)

    async def _watching(self, work):
        work = asyncio.ensure_future(work)
        causes = [work, *(node.failed for node in self.nodes.values())]
        done, _ = await asyncio.wait(causes, return_when=asyncio.FIRST_COMPLETED)
        work.cancel()
        return next(iter(done)).result()

    def _start_twin(self):
        cameras, fresh, stand_in = _Cameras(self._stack), CameraHub.fresh, SimpleNamespace()

        def on_demand(hub, names=None, *skipped_s, **since):
            cameras.expect(names)
            return fresh(hub, names, *skipped_s, **since)

        def serving(settings, frame_lookup, now, seed, answers):
            answers = {**answers, **self._answers}
            noisy = settings.mode == "noisy"
            stand_in.complete = lambda body: complete(body, frame_lookup, noisy, seed(), answers)
            return SimpleNamespace(close=lambda: None, fault="")

        def hold_back(seconds):
            stand_in.held_s += seconds

        def erring(answers, log, now):
            return mistakes.with_mistakes(answers, log, lambda: now() + stand_in.held_s)

        one_at_a_time = self.setup.settings.stand_in.one_at_a_time
        turn = asyncio.Lock() if one_at_a_time else contextlib.nullcontext()

        async def send(_, endpoint, body):
            async with turn:
                return await answer(endpoint, body)

        async def answer(endpoint, body):
            stand_in.held_s = 0.0
            try:
                answer = stand_in.complete(body)
            except Outage as outage:
                raise Fault(Code.MODEL_SERVER, outage.fault) from None
            except Unanswerable as error:
                raise MotorMindError(Code.MODEL_REQUEST, str(error)) from None
            await asyncio.sleep(max(self.setup.settings.stand_in.latency_s, stand_in.held_s))
            return read_completion(answer, endpoint)

        for patch in (
            mock.patch.object(CameraHub, "fresh", on_demand),
            mock.patch.multiple(camera_server, StandInServer=serving, with_mistakes=erring),
            mock.patch.object(mistakes, "time", SimpleNamespace(sleep=hold_back)),
            mock.patch.multiple(Connection, _send=send, _open=lambda *_, **__: None),
            mock.patch.object(twin_node, "XArmDriver", partial(_Driver, self._bus)),
            mock.patch.object(Pacer, "run", lambda _: None),
            mock.patch.object(gc, "collect", partial(gc.collect, 1)),
        ):
            self._stack.enter_context(patch)
        self.nodes[SIM] = twin = twin_node.TwinNode(None, cameras)
        self._bus.now = lambda: self.world.time

        async def step():
            while True:
                twin._pacer.advance(time.monotonic)
                await asyncio.sleep(_STEP_S)

        twin.spawn(step())


if __name__ == "__main__":
    scene, seed, *words = sys.argv[1:]
    graph = Lockstep(scene, int(seed), dict(each.split("=", 1) for each in words if "=" in each))
    try:
        episode = graph.run(" ".join(each for each in words if "=" not in each))
    finally:
        print(graph.story)
    print(json.dumps(episode), f"{time.process_time():.1f} s of CPU", sep="\n")
