"""Plays trials on a simulated graph, one after another."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from std_srvs.srv import Trigger

from motormind_ros import srv
from motormind_ros.bench.report.outcomes import Episode, failure
from motormind_ros.bench.runner.mission_watch import MissionWatch, classified, lost
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.memory import Brief
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import Outcome
from motormind_ros.core.trial import Trial
from motormind_ros.core.waiting import within
from motormind_ros.launcher.processes import Graph, running
from motormind_ros.nodes.clients.mission import MissionClient, judgement_of, summary
from motormind_ros.ros import topics
from motormind_ros.ros.calls import ServiceCaller
from motormind_ros.ros.setup import Setup

_RESET_S = 600.0  # a simulator may act out and draw a demonstration
_REPORT_S = 5.0  # for the arm's jump to home to be reported


async def play_all(
    setup: Setup, take: Callable[[], Awaitable[Trial]], give: Callable[[Episode], None]
) -> None:
    """Until cancelled. A fault is that episode's failure, and the next one gets a new graph.

    A graph that cannot start is no trial's failure, so that error is raised.
    """
    trial = await take()
    while True:
        async with running(setup) as graph:
            simulation, faulted = SimulatedGraph(graph), False
            while not faulted:
                episode = await simulation.episode(trial)
                faulted = episode["outcome"] == Outcome.FAULTED.value
                give(episode)
                trial = await take()


class SimulatedGraph:
    """A running graph, whose simulator is reset for each trial."""

    def __init__(self, graph: Graph) -> None:
        link = graph.link
        self._graph = graph
        self._reset = ServiceCaller(link, srv.SimReset, "sim/reset")
        self._truth = ServiceCaller(link, srv.SimTruth, "sim/truth")
        self._demonstrate = ServiceCaller(link, srv.SimDemonstrate, "sim/demonstrate")
        self._out = Path(graph.setup.settings.record.directory)
        self._arm = ServiceCaller(link, Trigger, "controller/arm")
        self._client = MissionClient(link)
        self._home_rad = np.radians(graph.setup.rig.arm.home_joints_deg)
        # An arm that is sent only to poses has its joints scattered about home.
        self._home_within_rad = 0.01 if graph.setup.rig.arm.joint_moves else 0.15
        self._at_home = asyncio.Event()
        self._watch = MissionWatch(link)
        link.listen(topics.ARM_STATE, self._on_arm)

    async def episode(self, trial: Trial) -> Episode:
        """Play one trial. A node's death or a failed call gives a faulted episode, not an error."""
        reason, mission = "", {}
        playing = asyncio.ensure_future(self._play(trial))
        try:
            mission = await self._graph.watching(playing)
        except MotorMindError as error:
            reason = error.message
        finally:  # an abandoned mission is cancelled over the link, which must outlive that
            await asyncio.gather(playing, return_exceptions=True)
        blank = lost(trial, reason, self._graph.setup.settings.model.name)
        return await classified(blank | mission | self._watch.seen())

    def _on_arm(self, arm: ArmState) -> None:
        if (
            arm.joints_rad
            and not arm.moving
            and np.allclose(arm.joints_rad, self._home_rad, atol=self._home_within_rad)
        ):
            self._at_home.set()

    async def _brief(self, trial: Trial) -> Brief:
        setup = self._graph.setup.changed({"sim.scene": trial.scene})
        brief = setup.backend.brief(setup.settings)
        if not trial.demonstrated:
            return brief
        video = self._out.resolve() / "demonstrations" / f"{trial.name}-{trial.seed}.mp4"
        video.parent.mkdir(parents=True, exist_ok=True)
        await self._demonstrate(120.0, path=str(video))
        return replace(brief, demonstration=str(video))

    async def prepare(self, trial: Trial) -> Brief:
        """Lay out its scene, and arm the arm."""
        self._watch.forget()
        await self._reset(_RESET_S, scene=trial.scene, seed=trial.seed)
        if self._client.remembers:
            await self._client.forget()
        brief = await self._brief(trial)
        self._at_home.clear()
        with contextlib.suppress(asyncio.TimeoutError):  # arming then says what is wrong
            await within(self._at_home.wait(), _REPORT_S)
        armed = await self._arm(30.0)
        if not armed.success:
            raise MotorMindError("not_armed", armed.message)
        self._watch.forget()  # the last mission's stops may have come late
        return brief

    async def _play(self, trial: Trial) -> Episode:
        """The episode is that of its last mission, or of the first one that goes wrong."""
        brief = await self.prepare(trial)
        if not trial.task:
            drawn = await self._client.drawn_instruction()
            return await self._mission(drawn, brief) | {"instruction": drawn}
        for instruction in trial.before:
            episode = await self._mission(instruction, brief)
            if failure(episode) or episode["harm"]:
                return episode | {"reason": f"{instruction}: {episode['reason']}"}
        return await self._mission(trial.task, brief)

    async def _mission(self, instruction: str, brief: Brief) -> Episode:
        result = await self._client.run(instruction, brief=brief)
        truth = await self._truth(10.0, instruction=instruction, answer=result.answer)
        return summary(result, *judgement_of(truth)) | {
            "ever_true": bool(truth.ever_held[0]) if truth.ever_held else None,
            "happenings": list(truth.happenings),
            "lag_s": round(truth.lag_s, 2),
        }
