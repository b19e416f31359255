"""Each batch's four records together: requested, accepted, executed and verified."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.geometry import length
from motormind_ros.core.motion import Batch, BatchResult, BatchStatus, Kind, Primitive
from motormind_ros.core.observations import Survey
from motormind_ros.core.plan import MissionState, Subgoal, Verdict
from motormind_ros.core.trajectory import condensed
from motormind_ros.core.values import Ids
from motormind_ros.episodes.episode import Episode


@dataclass(frozen=True)
class Motion:
    """One batch, with its result, and the subgoal, measurement and verdict around it."""

    number: int
    ids: Ids
    start_s: float
    end_s: float
    requested: Sequence[Primitive]
    result: BatchResult | None  # None if the recording ends first
    subgoal: Subgoal | None
    survey: Survey | None  # what the batch was decided on
    verdict: Verdict | None  # on its whole attempt
    batch: Batch | None  # None if only its result was recorded

    @property
    def shortfall_m(self) -> float:
        """How far a completed batch's worst move was from the accepted one."""
        if self.result is None or self.result.status is not BatchStatus.COMPLETED:
            return 0.0
        pairs = zip(condensed(self.result.accepted), condensed(self.result.executed), strict=False)
        gaps = [length(a.translation_m - b.translation_m) for a, b in pairs if a.kind is Kind.MOVE]
        return max(gaps, default=0.0)


def motions(episode: Episode) -> list[Motion]:
    """Every batch of the mission, in the order of sending."""
    subgoals = {each.ids.attempt: each.subgoal for each in episode.values(MissionState)}
    verdicts = {each.ids.attempt: each for each in episode.values(Verdict) if each.ids.attempt}
    surveys = {each.observation_id: each for each in episode.values(Survey)}
    # Two topics keep no order between them, but each keeps its own.
    results = episode.of(BatchResult)
    found = []

    def add(ids: Ids, start_s: float, requested: Sequence[Primitive], batch: Batch | None) -> None:
        observation = batch.observation_id if batch else ""
        answer = next((each for each in results if _answers(each.value, ids, requested)), None)
        if answer:
            results.remove(answer)
        end_s = max(start_s, answer.time_s if answer else episode.end_s)
        context = subgoals.get(ids.attempt), surveys.get(observation), verdicts.get(ids.attempt)
        result = answer.value if answer else None
        found.append(Motion(0, ids, start_s, end_s, requested, result, *context, batch))

    for sent in episode.of(Batch):
        add(sent.value.ids, sent.time_s, sent.value.primitives, sent.value)
    for unasked in list(results):
        add(unasked.value.ids, unasked.time_s, unasked.value.requested, None)
    found.sort(key=lambda motion: motion.start_s)
    return [replace(motion, number=number) for number, motion in enumerate(found, 1)]


def _answers(result: BatchResult, ids: Ids, requested: Sequence[Primitive]) -> bool:
    kinds = [step.kind for step in requested]
    return result.ids == ids and [step.kind for step in result.requested] == kinds
