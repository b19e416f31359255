"""The ways to try from one TCP pose to over another, shortest first. Poses are in the base frame.

Each is a few straight moves: out and up, across, perhaps by way of a point or two to one side. It
ends straight over the goal, at the goal's orientation.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.routes.steps import RADIAN_M

NUDGE_M = 0.03  # a sideways move or turn up to these sizes needs no rise over obstacles
NUDGE_RAD = math.radians(15)
SLIDE_M = 0.006  # but fingers that are down among the objects go sideways only this far
_LEVEL_M = 0.003
_RUNG_M = 0.04  # between the heights that are tried
_ASIDE_M = (0.08, -0.08, 0.16, -0.16, 0.26, -0.26)
_DETOUR_RUNGS = (0, 2, 4)
_BACK_OUT_M = 0.1
_UPRIGHT = math.cos(math.radians(10))
# In metres of way: a further move, and passing lower than over everything.
_MOVE_COST, _AMONG_THINGS_COST = 0.04, 0.12


@dataclass(frozen=True, eq=False)
class Crossing:
    """The poses from the start to over the goal, and the length of the way with its descent."""

    poses: tuple[Pose, ...]
    cost_m: float


@dataclass(frozen=True, eq=False)
class Trip:
    """From `start` to `goal`. At `transit_z` the tool is over all that stands between them."""

    start: Pose
    goal: Pose
    transit_z: float
    ceiling_z: float
    contact: bool = False  # so the tool lines up before it comes down
    hover_z: float | None = None  # at this height, if it has to go sideways

    @property
    def is_far(self) -> bool:
        shift, turn = self.start.offset_to(self.goal)
        return length(shift[:2]) > NUDGE_M or length(turn) > NUDGE_RAD

    def plain(self) -> Crossing:
        """Up, across and down; or straight there, if it is a nudge."""
        start_z, z = self.start.position[2], self.goal.position[2]
        if self.is_far:
            return self._crossing(self.start, max(self.transit_z, z))
        z = max(start_z, z) if self.contact else z
        sideways = length((self.goal.position - self.start.position)[:2]) > SLIDE_M
        if self.hover_z is not None and sideways:
            z = max(z, self.hover_z)
        if self.contact or (self.hover_z is not None and abs(z - self.hover_z) < _LEVEL_M):
            return self._crossing(self.start, z)
        return Crossing((self.start, _at(self.goal, z)), 0.0)

    def others(self) -> list[Crossing]:
        """At other heights, to either side, and with the turn made elsewhere."""
        tilted = bool(-self.start.rotation[2, 2] < _UPRIGHT)
        backed = self.start.moved(-_BACK_OUT_M * self.start.rotation[:, 2])
        found = [each for out in [self.start, *[backed] * tilted] for each in self._from(out)]
        return sorted(found, key=lambda each: each.cost_m)

    @property
    def lowest_z(self) -> float:
        z = float(self.goal.position[2])
        return max(z + _RUNG_M, self.hover_z or z) if self.contact else z

    def _from(self, out: Pose) -> Iterator[Crossing]:
        heights = [*np.arange(self.lowest_z, self.ceiling_z, _RUNG_M), self.ceiling_z]
        if out.position[2] > self.lowest_z:
            yield self._crossing(out, out.position[2])
        for z in heights:
            yield self._crossing(out, z)
        if not self.is_far:
            return
        turn = out.offset_to(self.goal)[1]
        for z in [heights[each] for each in _DETOUR_RUNGS if each < len(heights)]:
            for places in self._detours(out):
                shares = np.arange(1, len(places) + 1) / (len(places) + 1)
                turned = [out.moved(vector(), turn * each).rotation for each in shares]
                by = [Pose(np.append(xy, z), each) for xy, each in zip(places, turned, strict=True)]
                yield self._crossing(out, z, *by)
        for z in {max(self.transit_z, self.lowest_z), heights[len(heights) // 2], heights[0]}:
            here, there = _at(out, max(z, out.position[2])), _at(self.goal, z)
            if length(turn) > NUDGE_RAD:
                yield self._crossing(out, z, Pose(here.position, there.rotation))
                yield self._crossing(out, z, Pose(there.position, here.rotation))
            if abs(turn[2]) > math.pi / 2:  # the long way round, for a joint's limit
                yaw = vector(z=turn[2] / 2 - math.copysign(math.pi, turn[2]))
                yield self._crossing(out, z, here.moved((there.position - here.position) / 2, yaw))
            for quarter in math.pi / 2, -math.pi / 2:  # the tool is narrower one way
                side_on = here.moved(vector(), vector(z=quarter))
                yield self._crossing(out, z, side_on, Pose(there.position, side_on.rotation))

    def _detours(self, out: Pose) -> Iterator[list[Array]]:
        here, there = out.position[:2], self.goal.position[:2]
        way = there - here
        side = np.array([-way[1], way[0]]) / length(way) if length(way) > SLIDE_M else np.eye(2)[0]
        for aside_m in _ASIDE_M:
            yield [(here + there) / 2 + aside_m * side]
            yield [here + aside_m * side, there + aside_m * side]

    def _crossing(self, out: Pose, z: float, *by: Pose) -> Crossing:
        up = [_at(out, z)] if z - out.position[2] > _LEVEL_M else []
        poses = (self.start, *[out] * (out is not self.start), *up, *by, _at(self.goal, z))
        places = [each.position for each in (*poses, self.goal)]
        cost_m = sum(math.dist(*pair) for pair in pairwise(places)) + _MOVE_COST * len(by)
        for one, other in pairwise(poses if by else ()):
            cost_m += RADIAN_M * length(one.rotation - other.rotation) / 2
        return Crossing(poses, cost_m + _AMONG_THINGS_COST * (z < self.transit_z))


def _at(pose: Pose, z: float) -> Pose:
    return Pose(vector(pose.position[0], pose.position[1], z), pose.rotation)
