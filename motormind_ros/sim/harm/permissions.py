"""What a mission may touch, by the scene's own reading of its instructions."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from motormind_ros.core.geometry import length
from motormind_ros.core.plan import Relation
from motormind_ros.sim.modelling.layout import radius_of
from motormind_ros.sim.scene import Scene, Shape
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.goals import bound, ways_to
from motormind_ros.sim.tasks.grammar import Clause, words
from motormind_ros.sim.tasks.truth import (
    AROUND,
    DISTANCE_TOLERANCE_M,
    Fact,
    ObjectState,
    gap_between,
    is_in,
    outline,
)

Objects = Mapping[str, ObjectState]

_IN_THE_WAY_M = 0.05  # an open finger and its knuckle need this much beside an object
_AGAINST_M = 0.005  # the jaws shift an object by this much as they centre it
_SIDE_STEP = 10  # of the directions `AROUND`: every 5 degrees
_SQUARE_ON = 1.15  # jaws grip where an object is at most this many times its least width
_RESTING = (Relation.IN, Relation.ON)
_FINGER_M = 0.02  # a gap that is any narrower takes no open finger


def lies_on(upper: ObjectState, lower: ObjectState) -> bool:
    """Whether it is in the other or on it, however high the pile."""
    if upper.on_table or upper is lower or not upper.item.is_loose:
        return False
    offset, shape = upper.pose.position - lower.pose.position, lower.item.shape
    least_m = lower.item.size_m[2] * (-0.5 if lower.item.is_container or shape.is_dish else 0.25)
    return bool(offset[2] > least_m and length(offset[:2]) < radius_of(lower.item))


class Permissions:
    """Each instruction of a mission adds to them, since the robot may still hold an earlier load.

    `at_first` holds the facts by which "the one left of the bowl" is read, and `it` the objects
    that "put it back" means. `start` is the table as the mission began.
    """

    def __init__(
        self, scene: Scene, at_first: Collection[Fact], start: Objects, it: Sequence[str]
    ) -> None:
        self.subjects: set[str] = set()  # the gripper may touch these
        self.moved: set[str] = set()  # those among them that the instruction is about
        self.crowd: set[str] = set()  # what stands in the way of one that cannot be grasped
        self._scene, self._at_first, self._start, self._it = scene, at_first, start, it
        self._receivers: defaultdict[str, set[str]] = defaultdict(set)  # by the load
        self._against: defaultdict[str, set[str]] = defaultdict(set)  # likewise
        self._landmarks: set[str] = set()
        self._grounds: set[str] = set()  # mats and the like, which are as good as the table
        self._pushes: set[tuple[str, str]] = set()
        self._unread = False  # an instruction was outside the grammar

    def add(self, instruction: str) -> None:
        """Allow what any way of fulfilling this instruction needs."""
        scene = self._scene
        ways = [bound(scene, way, self._at_first, self._it) for way in ways_to(scene, instruction)]
        clauses = [clause for way in ways for clause in way]
        for clause in clauses:
            self._add_clause(clause)
        phrases = {phrase for each in clauses for phrase in each.phrases()}
        if not clauses or not all(map(self._meant, phrases)):
            self._add_unread(instruction)
        self.subjects -= set(scene.untouched)
        self.crowd -= set(scene.untouched)

    def taken(self, name: str, objects: Objects) -> None:
        """The robot begins to move this object, which may rub on whatever it lies against."""
        own = objects[name]
        self._against[name].update(
            other
            for other, each in objects.items()
            # Seen from above, a shelf overlaps what is under it.
            if _within(own, each, _AGAINST_M)
            and (each.item.shape is not Shape.SHELF or other in own.rests_on)
        )

    def may_clear(self, name: str, objects: Objects) -> bool:
        """Whether it is in the task's way, so that the robot may pick it up."""
        own = objects[name]
        near = (self.subjects | self._landmarks) - {name}
        return (
            name not in self._scene.untouched
            and own.item.is_loose
            and (
                self._unread
                or name in self.crowd
                or self.is_received(name, objects)
                or any(_within(own, objects[each], _IN_THE_WAY_M) for each in near)
                or any(_in_lane(own, objects[one], objects[two]) for one, two in self._pushes)
            )
        )

    def may_meet(self, load: str, other: str, objects: Objects) -> bool:
        """Whether a held or pushed object may touch another."""
        receivers = self._receivers[load]
        return (
            other in self._against[load]
            or other in receivers
            or other in self._grounds
            or any(lies_on(objects[other], objects[each]) for each in receivers - {load})
        )

    def is_received(self, name: str, objects: Objects) -> bool:
        """Whether it lies in or on a receiver, where a load may jostle it."""
        receivers = set().union(*self._receivers.values())
        return any(lies_on(objects[name], objects[each]) for each in receivers)

    def is_spilt(self, bead: str, objects: Objects) -> bool:
        """Whether it has come down anywhere but in what held it, or in that one's receiver."""
        own, was = objects[bead], self._start[bead]
        holders = {name for name, each in self._start.items() if name != bead and is_in(was, each)}
        receivers = set().union(*(self._receivers[name] for name in (bead, *holders)))
        # A cup that is tilted holds nothing by `is_in`, so it is asked about by distance.
        kept = any(
            length(own.pose.position - objects[name].pose.position)
            < length(objects[name].size_m) / 2
            for name in holders
        ) or any(is_in(own, objects[name]) for name in receivers)
        return bool(holders) and (own.on_table or (own.at_rest and not kept and not own.touched))

    def _meant(self, phrase: str) -> list[str]:
        return [phrase] if phrase in self._scene.objects else self._scene.fitting(phrase)

    def _add_clause(self, clause: Clause) -> None:
        form, objects = clause.form, self._scene.objects
        if isinstance(form, forms.Ask):
            return
        references = self._meant(clause.reference) if clause.reference else []
        others = [name for each in forms.others_named(form) for name in self._meant(each)]
        names = others if isinstance(form, forms.Row) else self._meant(clause.subject)
        touching = clause.max_gap_m is not None and clause.max_gap_m <= DISTANCE_TOLERANCE_M
        beside = clause.relation.is_lateral or isinstance(form, forms.Between | forms.Facing)
        self.subjects.update(names)
        self.moved.update(names)
        self._grounds.update(name for name, item in objects.items() if item.shape is Shape.MAT)
        for name in names:
            if not (clause.pushed or form):
                self.crowd |= _crowd(name, self._start)
            if beside:
                self._landmarks.update(references, others)
                self._against[name].update(references if touching else ())
                self._pushes.update((name, each) for each in references if clause.pushed)
            else:
                self._receivers[name].update(references, others)
            if isinstance(form, forms.Back):  # to whatever it came from
                self._receivers[name].update(
                    f[2] for f in self._at_first if f[1] == name and f[0] in _RESTING
                )
            if isinstance(form, forms.Wipe):
                self._receivers[name].update(filter(None, (objects[e].on for e in references)))
            if isinstance(form, forms.Trace) and (surface := objects[name].on):
                self.subjects.add(surface)
            self.subjects.update(  # a drawer has to be opened for what goes in or comes out
                each
                for each, state in self._start.items()
                if state.item.shape is Shape.DRAWER
                and (each in references or is_in(self._start[name], state))
            )

    def _add_unread(self, instruction: str) -> None:
        """Any object that it names may be the one to move, or the place for another."""
        self._unread, objects = True, self._scene.objects
        said = f" {' '.join(words(instruction))} "
        named = {
            name
            for name, item in objects.items()
            for phrase in (name, *item.phrases)
            if any(f" {' '.join(words(phrase))}{ending} " in said for ending in ("", "s"))
        }
        hollow = {n for n, item in objects.items() if item.is_container or item.shape.is_dish}
        self.subjects |= named
        self.moved |= {name for name in named - hollow if objects[name].is_loose}
        for name in objects:
            self._receivers[name] |= named | hollow


def _crowd(name: str, objects: Objects) -> set[str]:
    """What is near an object that has no room for a finger on any two opposite sides."""
    own = objects[name]
    near = {
        other: each
        for other, each in objects.items()
        if other != name and each.item.is_loose and _within(own, each, _IN_THE_WAY_M)
        if not lies_on(own, each)
    }
    reach = outline(own.item, own.pose)[::_SIDE_STEP]
    ways = AROUND[::_SIDE_STEP]
    fingers = own.pose.position + ways * (reach + _FINGER_M / 2)[:, None]
    blocked = np.zeros(len(ways), bool)
    for each in near.values():
        beyond = (fingers - each.pose.position) @ AROUND.T - outline(each.item, each.pose)
        blocked |= beyond.max(axis=1) < _FINGER_M / 2
    usable = reach + np.roll(reach, len(ways) // 2) <= _SQUARE_ON * 2 * reach.min()
    free = usable & ~blocked & ~np.roll(blocked, len(ways) // 2)
    return set() if free.any() else set(near)


def _within(one: ObjectState, other: ObjectState, gap_m: float) -> bool:
    apart_m = length((one.pose.position - other.pose.position)[:2])
    beyond_m = (length(one.size_m) + length(other.size_m)) / 2 + gap_m  # spares most outlines
    return apart_m < beyond_m and gap_between(one, other) <= gap_m


def _in_lane(own: ObjectState, pushed: ObjectState, landmark: ObjectState) -> bool:
    way = (landmark.pose.position - pushed.pose.position)[:2]
    offset = (own.pose.position - pushed.pose.position)[:2]
    nearest = way * np.clip(offset @ way / max(length(way) ** 2, 1e-9), 0, 1)
    return length(offset - nearest) < radius_of(own.item) + radius_of(pushed.item)
