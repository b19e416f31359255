"""Asks the executor's model for a proposal, about a measured state or a predicted one."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.asking import Asker, Rejected, Role
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.formatting import quoted
from motormind_ros.core.memory import Brief, Memory, Recollection
from motormind_ros.core.observations import Mount, Observation, Survey, View
from motormind_ros.core.plan import Ending
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids
from motormind_ros.roles.executor.actions import Proposal
from motormind_ros.roles.executor.attempt_io import AttemptEnd
from motormind_ros.roles.executor.prediction import Prediction
from motormind_ros.roles.executor.request import Turn, executor_request, recent_turns
from motormind_ros.roles.memory_context import check_words, decision, filmed_lines, recalled_lines
from motormind_ros.roles.pictures import scaled
from motormind_ros.roles.requests import brief_lines
from motormind_ros.skills.base import Skill


@dataclass(frozen=True, eq=False)
class Answer:
    """A proposal, with when its images were taken and what it was shown of the past."""

    proposal: Proposal
    seen_s: float
    recalled: Recollection


@dataclass(frozen=True)
class Proposer:
    """One attempt's questions. Each raises `AttemptEnd` if no reply can be used."""

    ids: Ids
    instruction: str
    brief: Brief
    asker: Asker
    memory: Memory
    rig: Rig
    settings: Settings

    async def measured(
        self,
        skill: Skill,
        observation: Observation,
        survey: Survey,
        history: Sequence[str],
        advice: str,
        check: Callable[[Proposal], None],
    ) -> Answer:
        """`check` raises `Rejected` to have a proposal corrected."""
        turn = Turn(skill, observation.arm, survey, self._shown(observation.views), history, advice)
        return await self._ask(turn, check, None)

    async def predicted(
        self,
        prediction: Prediction,
        observation: Observation,
        history: Sequence[str],
        advice: str,
        needed: asyncio.Event,
    ) -> Answer:
        """`observation` is from before the move, so the wrist's view would be of another place."""
        views = self._shown(observation.views)
        if self.settings.executor.views != "all":
            views = [each for each in views if each.mount is Mount.FIXED] or views
        turn = Turn(prediction.skill, prediction.arm, prediction.survey, views, history, advice)
        turn = replace(turn, predicted=True, lifted=prediction.lifted)
        return await self._ask(turn, lambda _: None, needed)

    def adopt(self, answer: Answer) -> None:
        """Tell the memory of a proposal that is acted on."""
        note, watch = answer.proposal.note, answer.proposal.watch
        self.memory.decided(
            decision(self.ids, Role.EXECUTOR, note, answer.seen_s, answer.recalled, watch)
        )

    async def _ask(
        self, turn: Turn, check: Callable[[Proposal], None], needed: asyncio.Event | None
    ) -> Answer:
        memory = self.settings.memory

        def convert(proposal: Proposal) -> Proposal:
            check_words("note", proposal.note, memory.max_words)
            if proposal.done and proposal.actions:
                raise Rejected("done is true and there are actions: give one or the other")
            check(proposal)
            return proposal

        recalled = await self.memory.recall(self.ids)
        brief = replace(self.brief, criteria="")  # those are the whole task's
        background = brief_lines(brief) + ([] if turn.predicted else filmed_lines(self.rig, memory))
        background += recalled_lines(
            recalled, memory, recent_turns(turn.history, self.settings.executor)
        )
        if turn.advice:
            background.append(f"Why the last attempt failed: {quoted(turn.advice)}")
        request = executor_request(
            self.instruction, turn, background, recalled.footage, self.rig, self.settings.executor
        )
        try:
            proposal = await self.asker.ask(replace(request, needed=needed), convert)
        except MotorMindError as error:
            if error.code != Code.MODEL_REPLY:
                raise
            raise AttemptEnd(Ending.STALLED, error.message) from None
        return Answer(proposal, turn.arm.stamp_s, recalled)

    def _shown(self, views: Sequence[View]) -> Sequence[View]:
        """Geometry has used every view. The model only checks the object and the way."""
        watched = self.settings.memory.filmed(self.rig)
        two = [each for each in views if each.mount is Mount.WRIST or each.camera == watched]
        if self.settings.executor.views == "all":
            return views
        size_px = self.settings.perception.context_size_px
        return [scaled(each, size_px) for each in (two if len(two) > 1 else views)]
