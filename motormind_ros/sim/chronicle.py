"""What has been true so far, for goals that are about more than the end state."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from motormind_ros.core.geometry import length
from motormind_ros.core.plan import Relation
from motormind_ros.sim.truth import Fact, ObjectState, relations

_DISPLACED_M = 0.015
_RELATE_M = 0.01


class Chronicle:
    """Its times count from its first note. Here `held` also means lifted."""

    def __init__(self, objects: Mapping[str, ObjectState], riders: Iterable[str] = ()) -> None:
        self.time = 0.0
        self.facts: frozenset[Fact] = frozenset()
        self.spans: defaultdict[Fact, list[tuple[float, float]]] = defaultdict(list)
        self.disturbed: set[str] = set()  # touched by the robot, or knocked out of place
        self._riders = set(riders)
        self._places = {name: state.pose.position for name, state in objects.items()}
        self._related: Mapping[str, ObjectState] = {}
        self.note(0.0, objects)
        self.at_first = self.facts

    def note(self, time: float, objects: Mapping[str, ObjectState], afresh: bool = False) -> None:
        self.time = time
        for name, state in objects.items():
            moved = state.pose.position - self._places.setdefault(name, state.pose.position)
            across = moved[:1] if name in self._riders else moved
            if state.touched or length(across) > _DISPLACED_M:
                self.disturbed.add(name)
        # Relating every pair takes milliseconds, which the physics can seldom spare.
        if not afresh and all(_alike(self._related.get(n), each) for n, each in objects.items()):
            return
        facts = frozenset(
            fact
            for fact in relations(objects)
            if fact[0] is not Relation.HELD or objects[fact[1]].lifted
        )
        for fact in facts - self.facts:
            self.spans[fact].append((time, math.inf))
        for fact in self.facts - facts:
            self.spans[fact][-1] = (self.spans[fact][-1][0], time)
        self.facts, self._related = facts, objects

    def excuse(self, names: Iterable[str]) -> None:
        """It was not the robot that moved these."""
        for name in names:
            self._places.pop(name, None)

    def met_at(self, fact: Fact, seconds: float = 0.0, since: float = 0.0) -> float:
        """When a fact that began at `since` or later had first lasted that long; else infinity."""
        times = (
            start + seconds
            for start, end in self.spans.get(fact, ())
            if start >= since and start + seconds <= min(end, self.time)
        )
        return next(times, math.inf)

    def holds(self, fact: Fact, seconds: float = 0.0) -> bool:
        return fact in self.facts and self.spans[fact][-1][0] + seconds <= self.time


def _alike(then: ObjectState | None, now: ObjectState) -> bool:
    def kind(state: ObjectState) -> tuple[object, ...]:
        return state.at_rest, state.touched, state.lifted, state.upright, state.rests_on

    if then is None or kind(then) != kind(now):
        return False
    return not now.settled or length(now.pose.position - then.pose.position) < _RELATE_M
