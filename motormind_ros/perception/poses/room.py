"""Making room: says which neighbours are in the way and how to move them, and remembers why."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import length
from motormind_ros.core.rig import Rig
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.poses.release import first_clear
from motormind_ros.perception.poses.strokes import Stroke
from motormind_ros.perception.poses.unblocking import (
    NEIGHBOUR_M,
    Crowd,
    grasp_parts,
    holds,
    lies_on,
)
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.tracking.matching import coincide
from motormind_ros.perception.tracking.tracks import Track

_MARGINS_M = 0.005, 0.012, 0.02  # widened until the solids explain why there was no grasp
_AROUND_M = 0.25  # what is farther off is no obstacle to a neighbour's move
_WORKING_M = 0.09  # the gripper takes up this much around what it works on
_STANDS_UP_M, _OWN_M = 0.008, 0.008
_COVERED, _RESTING_M = 0.2, 0.025  # a share of its top; a wider gap above that is a shelf's
_LIFT = "pick {} and place it elsewhere"
_STRUCK_M = 0.004  # a cell this near to an object's footprint is that object's


@dataclass
class Room:
    """One mission's. Naming neighbours takes a list of all objects, which costs the model a call.

    So a method that lacks `listed` sets `wants_list` and raises, and is to be called again with it.
    """

    rig: Rig
    listed: Sequence[Track] | None = None  # in the present observation
    wants_list: bool = False
    reserved: list[Solid] = field(default_factory=list)  # nothing is to be set aside there
    _hemmed: Located | None = None  # the object that room is being made for

    def for_grasp(
        self, label: str, target: Located, cause: NoAnchor, heights: HeightMap, yaw: float
    ) -> NoAnchor:
        """A refusal to grasp, with any neighbours that are in the way, and the remedy."""
        solid = target.solid
        others = heights.without(solid, _OWN_M)
        level_m = solid.bottom - float(self.rig.table.z_at(solid.xy)) + _STANDS_UP_M
        standing = others.centres[others.above > level_m]
        if not (grasp_parts(solid, self.rig) and (solid.outside_by(standing) < NEIGHBOUR_M).any()):
            return cause
        around = self._around(target, cause)
        crowds = (self._crowd(target, around, yaw, each) for each in _MARGINS_M)
        if (crowd := next((each for each in crowds if each.blockers()), None)) is None:
            return cause
        named = [_named(label, target), *(_named(e.label, e.located) for e in around)]
        words = f"{cause.message}. In the way: {', '.join(named[e] for e in crowd.blockers())}"
        remedy = crowd.remedy()
        contained = any(holds(each.located.solid, solid) for each in self._listed(cause))
        if remedy is None or (
            contained and remedy.pushed is not None
        ):  # its container would go too
            return NoAnchor(words)
        self._hemmed = target
        self.reserved = [_grown(crowd.objects[each].solid) for each in (0, *remedy.lifts)]
        steps = [_LIFT.format(named[each]) for each in remedy.lifts]
        if remedy.pushed is not None:
            self.reserved.append(_lane(remedy.strokes[0]))
            steps.append(f"push_aside {named[remedy.pushed]}")
        return _advising(words, steps)

    def check_uncovered(self, target: Located, heights: HeightMap) -> None:
        """Raises `NoAnchor` if another object lies on this one. A container's go along with it."""
        solid = target.solid
        over = heights.above[solid.outside_by(heights.centres) < -_STRUCK_M]
        level_m = solid.top - float(self.rig.table.z_at(solid.xy)) + 2 * _STANDS_UP_M
        if solid.hollow or (over > level_m).sum() <= _COVERED * len(over):
            return
        cause = NoAnchor("something lies on it")
        for other in (each.located.solid for each in self._around(target, cause)):
            if lies_on(other, solid) and abs(other.underside - solid.top) < _RESTING_M:
                raise cause

    def for_push(self, target: Located, receiver: Located | None, cause: InTheWay) -> NoAnchor:
        """A refusal to push, with the objects that stand in the lane."""
        if not cause.places_m:
            return cause
        struck = [
            each
            for each in self._around(target, cause, math.inf)
            if not (receiver and coincide(each.located.solid, receiver.solid))
            and (each.located.solid.outside_by(cause.places_m) < _STRUCK_M).any()
        ]
        if not (named := [_named(each.label, each.located) for each in struck]):
            return cause
        words = f"{cause.message}. In the way: {', '.join(named)}"
        if not all(grasp_parts(each.located.solid, self.rig) for each in struck):
            return NoAnchor(words)
        ends = [
            target.solid,
            *(e.located.solid for e in struck),
            *([receiver.solid] if receiver else []),
        ]
        spots = np.linspace(ends[0].xy, ends[-1].xy, 6)
        self.reserved = [*map(_grown, ends), *(_grown(target.solid.at(each)) for each in spots)]
        return _advising(words, map(_LIFT.format, named))

    def push_aside(self, thing: Located, yaw: float, in_the_way: Callable[[Stroke], str]) -> Stroke:
        """Its push that does most for the object that lacked room, or else for itself."""
        cause = NoAnchor("no free push of it makes room")
        listed = [each.located for each in self._listed(cause)]
        hemmed = self._hemmed and next(
            (e for e in listed if coincide(e.solid, self._hemmed.solid)), None
        )
        if (
            hemmed is None
            or coincide(hemmed.solid, thing.solid)
            or hemmed.solid.gap_to(thing.solid) > NEIGHBOUR_M
        ):
            hemmed = thing
        around = [
            e for e in self._around(hemmed, cause) if not coincide(e.located.solid, thing.solid)
        ]
        around[:0] = [Track("", thing)] * (hemmed is not thing)
        for margin_m in _MARGINS_M:
            if pushes := self._crowd(hemmed, around, yaw, margin_m).pushes_of(
                int(hemmed is not thing)
            ):
                return first_clear((e for each in pushes for e in each.strokes[:4]), in_the_way)
        raise cause

    def _listed(self, cause: NoAnchor) -> Sequence[Track]:
        if self.listed is None:
            self.wants_list = True
            raise cause
        return self.listed

    def _around(self, target: Located, cause: NoAnchor, reach_m: float = _AROUND_M) -> list[Track]:
        """The other objects nearby, without a container that holds it."""
        solid = target.solid
        return [
            each
            for each in self._listed(cause)
            if length((other := each.located.solid).xy - solid.xy) < reach_m
            and (lies_on(other, solid) or not coincide(other, solid))
            and not holds(other, solid)
        ]

    def _crowd(
        self, target: Located, around: Sequence[Track], yaw: float, margin_m: float
    ) -> Crowd:
        return Crowd([target, *(each.located for each in around)], self.rig, yaw, margin_m)


def _named(label: str, located: Located) -> str:
    x, y = located.solid.xy
    return f"'{label or 'object'}' (x {mm(x)}, y {mm(y)})"


def _advising(words: str, steps: Iterable[str]) -> NoAnchor:
    return NoAnchor(f"{words}. To make room: {', then '.join(steps)}")


def _grown(solid: Solid) -> Solid:
    return replace(solid, length=solid.length + 2 * _WORKING_M, width=solid.width + 2 * _WORKING_M)


def _lane(stroke: Stroke) -> Solid:
    """All that the gripper and the pushed row pass through, and their room at the end."""
    start, end = stroke.start.position[:2], stroke.end.position[:2]
    way = end - start
    end = end + way / length(way) * sum(each.solid.length for each in stroke.pushed)
    return _grown(
        Solid((start + end) / 2, 0.0, 0.0, length(end - start), 0.0, math.atan2(way[1], way[0]))
    )
