"""Runs a trial list on the running graph, while an operator resets the scene and labels.

It only ever sends missions. Arming, and clearing a latch, stay with the operator.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter
from std_msgs.msg import String

from motormind_ros.bench.report.outcomes import Episode
from motormind_ros.bench.report.provenance import commit
from motormind_ros.bench.report.results import Results
from motormind_ros.bench.report.statistics import summarise
from motormind_ros.bench.runner import progress
from motormind_ros.bench.runner.journal import Journal, deciding
from motormind_ros.bench.runner.mission_watch import MissionWatch, classified, lost
from motormind_ros.bench.runner.operator import Operator, OperatorQuit
from motormind_ros.bench.runner.trial_list import ListedTask, TrialList
from motormind_ros.core.errors import Code, MotorMindError, UsageError
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.trial import Trial
from motormind_ros.core.values import Event
from motormind_ros.core.waiting import within
from motormind_ros.episodes import layout
from motormind_ros.mission.supervisor import check_length
from motormind_ros.nodes.clients.mission import MissionClient, summary
from motormind_ros.ros import topics
from motormind_ros.ros.calls import DISCOVERY_S
from motormind_ros.ros.node import Link

_KEY = ("name", "task", "seed")
_FOR_THE_OPERATOR = ("approval", "help")  # the other events would give the verdict away


class Session:
    """One sitting at a trial list, which resumes from the journal in `out`."""

    def __init__(self, link: Link, operator: Operator, listed: TrialList, out: Path) -> None:
        self._operator, self._listed, self._out = operator, listed, out
        self._tasks = {task.name: task for task in listed.tasks}
        self._client, self._watch = MissionClient(link), MissionWatch(link)
        self._settings: dict[str, Any] = {}
        self._rig = ""
        self._described = asyncio.Event()
        self._commit = commit()
        link.create_subscription(
            ParameterEvent, layout.SETTINGS_TOPIC, self._on_settings, topics.LATCHED
        )
        link.create_subscription(String, layout.RIG_TOPIC, self._on_rig, topics.LATCHED)

    def _on_settings(self, event: ParameterEvent) -> None:
        values = {p.name: Parameter.from_parameter_msg(p).value for p in event.new_parameters}
        self._settings = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in values.items()}
        if self._rig:
            self._described.set()

    def _on_rig(self, text: String) -> None:
        self._rig = text.data
        if self._settings:
            self._described.set()

    def _identity(self) -> tuple[dict[str, Any], str]:
        return deciding(self._settings), self._rig

    async def run(self, trials: Sequence[Trial]) -> Results:
        """Raises `MotorMindError` if the operator leaves first. The journal then has the rest."""
        await self._check_graph()
        self._began_with = self._identity()
        self._journal = Journal(self._out, self._began_with, _KEY)
        episodes: list[Episode] = []
        try:
            for number, trial in enumerate(trials, 1):
                episodes.append(await self._episode(trial, f"Trial {number} of {len(trials)}"))
                model = self._settings["model.name"]
                self._operator.tell(progress.line(episodes[-1], number, len(trials), model))
        except OperatorQuit:
            self._operator.tell("")
            raise MotorMindError(
                "unfinished",
                f"{len(episodes)} of {len(trials)} trials are done and kept in {self._out}: "
                "run the same command to carry on",
            ) from None
        return {
            "suite": "trials",
            "model": self._settings["model.name"],
            "profile": self._settings["profile"],
            "arm": "twin" if self._settings["use_sim_time"] else "real",
            "judged_by": "operator",
            "stand_in_served": bool(self._settings["stand_in.port"]),
            "settings": self._began_with[0],
            "rig": self._rig,
            "trial_list": self._listed.model_dump(mode="json"),
            "episodes": episodes,
            "summary": summarise(episodes),
        }

    def close(self) -> None:
        """Call once the results are saved. Part of a list stays, so that the rest can follow."""
        trials = [asdict(each) for each in self._listed.trials()]
        kept = [self._journal.episodes.get(self._journal.key_of(each)) for each in trials]
        if all(each and each["truth"] is not None for each in kept):
            self._journal.close(trials)

    async def _check_graph(self) -> None:
        try:
            await within(self._described.wait(), DISCOVERY_S)
        except asyncio.TimeoutError:
            raise MotorMindError(
                Code.UNAVAILABLE,
                "no running graph gives its settings: start one, with its recorder, "
                "by `motormind up` or the launch file",
            ) from None
        if self._settings["safety.dry_run"]:
            raise UsageError("the graph is in a dry run, where no trial can succeed")
        limit = MissionSettings(
            max_instruction_chars=self._settings["mission.max_instruction_chars"]
        )
        for task in self._listed.tasks:
            check_length(f"instruction of '{task.name}'", task.instruction, limit)

    async def _episode(self, trial: Trial, place: str) -> Episode:
        task, key = self._tasks[trial.name], self._journal.key_of(asdict(trial))
        title = f"{place}: {trial.name}, round {trial.seed}"
        if key in self._journal.episodes and self._journal.episodes[key]["truth"] is None:
            self._operator.tell("", f"{title} was started, and has no label.", f"  {trial.task}")
        while key not in self._journal.episodes:
            await self._operator.reset(title, task)
            await self._attempt(trial)
        return await self._labelled(self._journal.episodes[key], task)

    async def _attempt(self, trial: Trial) -> None:
        """It is noted before it starts, so that no kill can make a bad trial vanish."""
        if self._identity() != self._began_with:
            raise UsageError("the graph now has other settings or another rig: restore them")
        if self._client.remembers:
            await self._client.forget()
        model = self._settings["model.name"]
        episode = lost(trial, "the benchmark ended during the mission", model)
        episode["commit"] = self._commit
        self._journal.add(episode)
        self._watch.forget()
        self._operator.tell("Running. Ctrl-C cancels the mission, which then counts as failed.")
        try:
            result = await self._client.run(trial.task, self._on_event, self._operator.leaving)
        except MotorMindError as error:
            self._operator.tell(f"The mission gave no result: {error}")
            self._journal.add(episode | {"reason": error.message} | self._watch.seen())
            return
        if result.mission:
            self._journal.add(episode | summary(result, None) | self._watch.seen())
        else:  # refused before anything moved, as on an arm that is not armed
            self._journal.close([episode])
            self._operator.tell(f"Not started: {result.reason}")

    def _on_event(self, event: Event) -> None:
        if event.kind in _FOR_THE_OPERATOR:
            self._operator.tell(*event.text.splitlines())

    async def _labelled(self, episode: Episode, task: ListedTask) -> Episode:
        if episode["truth"] is None:
            episode = await classified(episode | await self._operator.label(task))
            self._journal.add(episode)
        return episode
