"""`Lockstep` with RoboMME's node in place of the twin. The worker is a process, as ever."""

import asyncio
import os
from types import SimpleNamespace
from unittest import mock

import pytest
from action_msgs.srv import CancelGoal
from support import bus
from support.lockstep import Lockstep

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.trial import Trial
from motormind_ros.model.completion import read_completion
from motormind_ros.model.connection import Connection
from motormind_ros.ros.graph import SIM
from motormind_ros.sim.robomme import node as sim_node
from motormind_ros.sim.stand_in.question import Unanswerable
from motormind_ros.sim.stand_in.server import complete

PYTHON = os.environ.get("MOTORMIND_ROBOMME_PYTHON", "")
needs_robomme = pytest.mark.skipif(not PYTHON, reason="MOTORMIND_ROBOMME_PYTHON is not set")
_STEP_WALL_S = 0.005  # of a step that is not drawn


class RoboMmeLockstep(Lockstep):
    def __init__(self, task, episode=0, settings=(), python=PYTHON, **answers):
        own = {"robomme.python": str(python), "robomme.split": "train", **dict(settings)}
        super().__init__(f"robomme:{task}", episode, own, **answers)

    def run(self):
        sim = self.setup.settings.sim
        return self.play(Trial("lockstep", "", sim.scene, "", sim.seed))[0]

    def _start_twin(self):
        blind = SimpleNamespace(recognise=lambda _: None, scene=None)  # for a run with no oracle
        stand_in = SimpleNamespace(complete=lambda e: complete(e, blind, False, 0, self._answers))
        goals, step = [], sim_node.RoboMmeNode._step

        async def slow_step(node):
            await asyncio.sleep(_STEP_WALL_S)
            await step(node)

        def serving(_, frame_lookup, now, seed, answers):
            answers = {**answers, **self._answers}
            stand_in.complete = lambda body: complete(body, frame_lookup, False, seed(), answers)
            return SimpleNamespace(close=lambda: None)

        async def send(_, endpoint, body):
            await asyncio.sleep(3)  # in which the world must stand still
            try:
                return read_completion(stand_in.complete(body), endpoint)
            except Unanswerable as error:
                raise MotorMindError(Code.MODEL_REQUEST, str(error)) from None

        class Goal(bus._Goal):
            def __init__(self, server, request, *rest):
                super().__init__(server, request, *rest)
                if hasattr(request, "criteria") and not hasattr(request, "ids"):
                    goals.append(self)

        async def cancel(_, response):
            goals[-1].cancel_goal_async()
            return response

        for patch in (
            mock.patch.object(sim_node, "StandInServer", serving),
            mock.patch.object(sim_node.RoboMmeNode, "_step", slow_step),
            mock.patch.object(bus, "_Goal", Goal),
            mock.patch.multiple(Connection, _send=send, _open=lambda *_, **__: None),
        ):
            self._stack.enter_context(patch)
        self.nodes[SIM] = node = sim_node.RoboMmeNode(None)
        self._stack.callback(node._worker.close)
        node.create_service(CancelGoal, "run_task/_action/cancel_goal", cancel)
        self._bus.now = lambda: node._time_s
