"""What has been true so far, for goals that are about more than the end state."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.plan import Relation
from motormind_ros.sim.tasks.form_checks import Evidence, Objects
from motormind_ros.sim.tasks.strokes import ToolSample
from motormind_ros.sim.tasks.truth import (
    UNBOUNDED,
    Bounds,
    Fact,
    Gaps,
    ObjectState,
    gaps,
    is_so,
    relations,
)

DISPLACED_M = 0.015
_RELATE_M = 0.01
_RELATE_SINE = 0.05  # of a turn
_TRACK_M = 0.001


class History:
    """Its times count from its first note. Here `held` also means lifted."""

    def __init__(self, objects: Mapping[str, ObjectState], riders: Iterable[str] = ()) -> None:
        self.time = 0.0
        self.facts: frozenset[Fact] = frozenset()
        self.spans: defaultdict[Fact, list[tuple[float, float]]] = defaultdict(list)
        self.disturbed: set[str] = set()  # touched by the robot, or knocked out of place
        self.in_jaws: frozenset[str] = frozenset()  # gripped, or hanging from the robot
        self._gaps: list[tuple[float, Gaps]] = []  # each from its time until the next
        self._riders = set(riders)
        self._places = {name: state.pose.position for name, state in objects.items()}
        self._related: Mapping[str, ObjectState] = {}
        self.moments: list[tuple[float, Objects]] = []  # each change since the mission began
        self.touched: frozenset[str] = frozenset()  # by the robot, since then
        self.it: tuple[str, ...] = ()  # what the last earlier mission to move anything was to move
        self._subjects: tuple[str, ...] = ()  # of the present mission
        self._origins: Objects = {}
        self._track: list[ToolSample] = []
        self.note(0.0, objects)
        self.at_first = self.facts
        self.before_mission = self.facts  # when the latest one began

    def end_mission(self) -> None:
        """The next one begins from the latest note, and may refer to what this one moved."""
        start = self.moments[0][1]
        self._origins = {**self._origins, **{name: start[name] for name in self._subjects}}
        self.it, self._subjects = self._subjects or self.it, ()
        self.before_mission, self.moments = self.facts, self.moments[-1:]
        self.touched, self._track = frozenset(), []

    def concerns(self, subjects: Iterable[str]) -> None:
        """The present mission is to move these."""
        self._subjects = tuple(sorted(subjects))

    def follow(self, tcp_m: Array, objects: Objects) -> None:
        """Record where the tool is, as of the latest note."""
        if not self._track or length(tcp_m - self._track[-1].tcp_m) > _TRACK_M:
            held = {name: state for name, state in objects.items() if state.held}
            self._track.append(ToolSample(self.time, tcp_m, held))

    def evidence(self, moment: int = -1) -> Evidence:
        """As it stood at one of the `moments`."""
        time, objects = self.moments[moment]
        track = [each for each in self._track if each.time <= time]
        return Evidence(objects, self.moments[0][1], self._origins, track)

    def note(self, time: float, objects: Mapping[str, ObjectState], afresh: bool = False) -> None:
        """Record these states. Unless `afresh`, relations are kept while little has moved."""
        self.time = time
        for name, state in objects.items():
            moved = state.pose.position - self._places.setdefault(name, state.pose.position)
            across = moved[:1] if name in self._riders else moved
            if state.touched or length(across) > DISPLACED_M:
                self.disturbed.add(name)
        self.touched |= {name for name, state in objects.items() if state.touched}
        # Relating every pair takes milliseconds, which the physics can seldom spare.
        if (
            not afresh
            and self._gaps
            and all(_alike(self._related.get(n), each) for n, each in objects.items())
        ):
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
        self.in_jaws = frozenset(name for name, state in objects.items() if _is_in_jaws(state))
        self._gaps = [*self._gaps, (time, gaps(objects))]  # a copy of the history keeps its own
        self.moments = [*self.moments, (time, objects)]

    def excuse(self, names: Iterable[str]) -> None:
        """It was not the robot that moved these."""
        for name in names:
            self._places.pop(name, None)

    def met_at(
        self, fact: Fact, seconds: float = 0.0, since: float = 0.0, bounds: Bounds = UNBOUNDED
    ) -> float:
        """When a fact that began at `since` or later had first lasted that long; else infinity."""
        times = (
            start + seconds
            for start, end in self._spans(fact, bounds)
            if start >= since and start + seconds <= min(end, self.time)
        )
        return next(times, math.inf)

    def holds(self, fact: Fact, seconds: float = 0.0, bounds: Bounds = UNBOUNDED) -> bool:
        """Whether it is so now, and has been for that long."""
        now = is_so(fact, bounds, self.facts, self._gaps[-1][1])
        return now and self._spans(fact, bounds)[-1][0] + seconds <= self.time

    def _spans(self, fact: Fact, bounds: Bounds) -> list[tuple[float, float]]:
        if bounds == UNBOUNDED:
            return self.spans.get(fact, [])
        runs = itertools.groupby(self._gaps, lambda noted: is_so(fact, bounds, (), noted[1]))
        changes = [(next(run)[0], so) for so, run in runs]
        pairs = itertools.pairwise([*changes, (math.inf, False)])
        return [(start, end) for (start, so), (end, _) in pairs if so]


def _is_in_jaws(state: ObjectState) -> bool:
    hangs = state.touched and state.item.is_loose and not state.on_table and not state.rests_on
    return state.held or hangs


def _alike(then: ObjectState | None, now: ObjectState) -> bool:
    def kind(state: ObjectState) -> tuple[object, ...]:
        grip = state.touched, _is_in_jaws(state), state.lifted
        return state.at_rest, grip, state.upright, state.rests_on, state.presses

    if then is None or kind(then) != kind(now):
        return False
    turned = abs(now.pose.rotation - then.pose.rotation).max() > _RELATE_SINE
    moved = length(now.pose.position - then.pose.position) >= _RELATE_M
    return not (now.settled and (moved or turned))
