"""The proposal that is asked for while the arm still moves. It outlives an attempt."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import pairwise

from motormind_ros.core.asking import Rejected
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import ChangeKind, Survey
from motormind_ros.core.plan import Ending, MissionState, Phase, Plan, Subgoal
from motormind_ros.roles.executor.actions import Gripper, MoveTo
from motormind_ros.roles.executor.attempt_io import AttemptEnd
from motormind_ros.roles.executor.prediction import Prediction
from motormind_ros.roles.executor.proposer import Answer


@dataclass(frozen=True, eq=False)
class _Question:
    """A question about a predicted state. Set `needed` before waiting for its answer."""

    task: tuple[str, str]  # the mission and its instruction
    prediction: Prediction
    answer: "asyncio.Future[Answer]"
    needed: asyncio.Event


class Ahead:
    """Keeps at most one question, so on a busy server the monitor queues behind no more."""

    def __init__(self) -> None:
        self._question: _Question | None = None
        self._steps: tuple[Subgoal, ...] = ()

    def ask(
        self,
        task: tuple[str, str],
        prediction: Prediction,
        asking: Callable[[asyncio.Event], Awaitable[Answer]],
    ) -> None:
        """In place of any earlier question."""
        self.drop()
        needed = asyncio.Event()
        answer = asyncio.ensure_future(asking(needed))
        answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._question = _Question(task, prediction, answer, needed)

    async def answer(
        self, task: tuple[str, str], subgoal: Subgoal, arm: ArmState, survey: Survey
    ) -> Answer | None:
        """For the state that has now been measured. Raises `Rejected`, with why it is dropped."""
        question, self._question = self._question, None
        if question is None:
            return None
        try:
            if (question.task, question.prediction.skill.subgoal) != (task, subgoal):
                raise Rejected("it was for another step")
            if mismatch := question.prediction.mismatch(arm, survey):
                raise Rejected(mismatch)
            if question.answer.done() and question.answer.exception():
                raise Rejected("its question had failed")
            question.needed.set()
            try:
                answer = await question.answer
            except AttemptEnd as unusable:  # the full question allows more
                raise Rejected(unusable.reason) from None
        finally:
            question.answer.cancel()
        actions = answer.proposal.actions
        if not actions or not all(isinstance(each, MoveTo | Gripper) for each in actions):
            raise Rejected("only a measured state can bear out what it says")
        return answer

    def drop(self) -> None:
        """Hang up on the question, or forget its answer."""
        if self._question:
            self._question.answer.cancel()
        self._question = None

    def on_end(self, subgoal: Subgoal, ending: Ending) -> None:
        """Only a question about the next step outlives an attempt, and only one that succeeded."""
        about = self._question and self._question.prediction.skill.subgoal
        if ending is not Ending.MEASURED_DONE or about == subgoal:
            self.drop()

    def following(self, subgoal: Subgoal) -> Subgoal | None:
        """The step after this one in the latest plan."""
        return next((after for each, after in pairwise(self._steps) if each == subgoal), None)

    def on_plan(self, plan: Plan) -> None:
        self.drop()
        self._steps = plan.subgoals

    def on_mission(self, state: MissionState) -> None:
        if state.phase not in (Phase.ATTEMPTING, Phase.VERIFYING):
            self.drop()

    def on_change(self, kind: ChangeKind) -> None:
        """The monitor's question must not wait behind this one.

        An answer that has come outlives a change off the path: it is still held against a survey.
        """
        if not (kind is ChangeKind.ELSEWHERE and self._question and self._question.answer.done()):
            self.drop()
