"""Whether the work is getting anywhere, judged from verdicts alone."""

from collections import Counter
from collections.abc import Hashable

from motormind_ros.core.plan import AttemptReport, Ending, Subgoal, Trend, Verdict
from motormind_ros.core.settings.mission import MissionSettings
from motormind_ros.core.values import Truth
from motormind_ros.mission.outcome import Cause, give_up
from motormind_ros.skills.registry import skill_of

_BARRIERS = {Ending.NOT_FOUND: Cause.ABSENT_OBJECT, Ending.NO_ANCHOR: Cause.UNREACHABLE_OBJECT}


class Progress:
    """Which requirements are met. Its methods raise `MissionEnd` when going on would not help."""

    def __init__(self, settings: MissionSettings) -> None:
        self.met: list[bool] = []
        self._settings = settings
        self.renew()

    def renew(self) -> None:
        self._most_met = sum(self.met)
        self._replans = 0
        self._setback: Hashable = None
        self._setbacks: Counter[Hashable] = Counter()
        self._refused = False  # geometry has ruled a step out, and no room was made since
        self._done: set[tuple[str, str]] = set()  # the skills and targets that made room
        self._barriers: Counter[tuple[int, Cause, str]] = Counter()

    def require(self, requirements: int) -> None:
        self.met = [False] * requirements
        self._barriers.clear()

    def attempted(self, subgoal: Subgoal, report: AttemptReport, verdict: Verdict) -> Trend:
        if verdict.done:
            if not skill_of(subgoal).grasps:  # which only prepares for the step that counts
                for overcome in [e for e in self._barriers if e[0] == subgoal.requirement]:
                    del self._barriers[overcome]
                self._note_room(subgoal)
            return Trend.CLOSER
        self._setback = (subgoal.skill, subgoal.target, subgoal.receiver, report.ending)
        self._refused |= report.ending is Ending.NO_ANCHOR
        if cause := _BARRIERS.get(report.ending):
            # A neighbour that cannot be moved is a new barrier. Another phrase that fails is not.
            refused = subgoal.target.casefold() * (cause is Cause.UNREACHABLE_OBJECT)
            barrier = subgoal.requirement, cause, refused
            if refused and not self._barriers[barrier]:  # the planner is trying another way
                self._barriers = Counter({k: n for k, n in self._barriers.items() if not k[2]})
            self._barriers[barrier] += 1
            if self._barriers[barrier] > self._settings.retries + 1:  # nor did a replan help
                raise give_up(cause, report.reason)
        return Trend.UNDOING if report.ending is Ending.LOST_HOLD else Trend.STUCK

    def _note_room(self, subgoal: Subgoal) -> None:
        """Each further object that is moved after a refusal may have been in the way."""
        if self._refused and (step := (subgoal.skill, subgoal.target.casefold())) not in self._done:
            self._done.add(step)
            self._refused, self._replans = False, 0
            self._setbacks.clear()
            self._barriers.clear()

    def verified(self, verdict: Verdict) -> Trend:
        """Take in a verdict on the whole task."""
        self._setback = None
        undone = False
        for index, truth in enumerate(verdict.met[: len(self.met)]):
            undone |= self.met[index] and truth is Truth.FALSE
            self.met[index] = truth is Truth.TRUE
        return Trend.CLOSER if verdict.done else Trend.UNDOING if undone else Trend.STUCK

    def replanning(self, problem: str) -> None:
        if sum(self.met) > self._most_met:
            self._most_met, self._replans = sum(self.met), 0
        state = tuple(self.met), self._setback
        self._setbacks[state] += 1
        if (times := self._setbacks[state]) >= self._settings.loop_repeats:
            raise give_up(Cause.UNPRODUCTIVE_LOOP, f"{times} plans failed the same way: {problem}")
        if self._replans >= self._settings.replans:
            reason = f"no closer after {self._replans} replans: {problem}"
            raise give_up(Cause.RETRY_BUDGET, reason)
        self._replans += 1
