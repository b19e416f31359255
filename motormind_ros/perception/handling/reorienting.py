"""Turns an object to an orientation, with as many grasps as that takes.

One grasp tips it by a quarter turn about the line that the jaws close along, or turns it about z.
The grasp and the set-down are chosen together. The tool leans one way for the first and the other
way for the second, which keeps the wrist off the table in both.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from motormind_ros.core.geometry import Array, Pose, from_rotvec, from_rpy, length, vector
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.values import Truth
from motormind_ros.perception.grasping.tilted import PITCHES_RAD, outwards, tilted_grasps
from motormind_ros.perception.handling.orientation import (
    Aim,
    Orientation,
    askew_rad,
    is_elongated,
    rests_as,
)
from motormind_ros.perception.handling.protrusions import raised_around, with_room_first
from motormind_ros.perception.handling.stages import (
    Hold,
    Search,
    plain_holds,
    resting,
    set_downs,
    spots_around,
)
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.scene.robot_geometry import in_base
from motormind_ros.perception.skill_scene import SkillScene

_TURNS_RAD = np.radians([0, 45, -45, 90, -90, 135, -135, 180])
_LEAN_COST = 0.01  # metres of contact, for the square of each lean in radians
_OUTWARD_RAD = 8.0  # of turn, that it is worth not to end pointing away from the base
_MOST_SET_DOWNS = 16  # that are tried with one grasp that is not yet made
_ROOM_M = 0.12  # around a spot that it is moved to, for the leaning gripper
_NUDGES_M = 0.015, 0.03  # from its own spot, to make room for a handle
_LEVEL = -1e-3  # the least that the tool may point down
_AS_IT_RESTS = np.eye(3)


@dataclass
class Reorienting:
    """One object's way to its goal. It outlives an attempt, since the object has turned by then."""

    goal: Orientation  # as the object rests, or rested before the present grip
    is_marked: bool = False  # the goal's axis points at a part that the planner has marked
    left_as: Solid | None = None  # where the last release should have left it
    _hold: Hold | None = None
    _moved_aside: bool = False
    _around: Array | None = None  # the raised cells (N, 2) around it, before the present grip

    def taking(self, scene: SkillScene) -> Anchor:
        """The next grasp. Raises `NoAnchor`."""
        assert scene.target is not None
        search, self._around = Search(scene), raised_around(scene.ground, scene.target.solid)

        def plans(hold: Hold) -> Iterator[tuple[Anchor]]:
            return ((each,) for each in islice(self._advancing(scene, hold), _MOST_SET_DOWNS))

        holds = self._for_tipping(scene) if self.goal.tips else plain_holds(scene)
        found = search.first(holds, plans)
        if found is None and not self._moved_aside:
            found = search.first(plain_holds(scene), _one_each(scene, _aside))
            if found:
                scene.remarks.append("it is first moved to where there is room")
        if found is None:
            raise search.failure("turn it as asked")
        assert found[0].taking is not None
        return found[0].taking

    def setting_down(self, scene: SkillScene) -> Anchor:
        """Nearer to the goal if this grip allows it, and otherwise ready for another."""
        hold, search = Hold.present(scene), Search(scene)
        self._hold = hold
        found = search.first([hold], _one_each(scene, self._advancing))
        if found is None:
            self._moved_aside = True
            found = Search(scene).first([hold], _one_each(scene, _aside))
            scene.remarks.append("this grip cannot turn it here, so it is set down for another")
        if found is None:
            raise search.failure("set it down")
        return found[1][0]

    def released(self, scene: SkillScene) -> None:
        """Count what the last grip has turned it by, if that is not yet done."""
        hold, self._hold = self._hold, None
        if hold and (tcp := scene.grasp_state.let_go_at):
            carried = tcp.rotation @ hold.tcp.rotation.T
            self.goal = self.goal.after(carried @ from_rpy(0.0, 0.0, _squared_rad(hold)))
            self.left_as = resting(hold, tcp, scene.rig)

    def correct(self, now: Located | None, afresh: Callable[[], Orientation]) -> None:
        """Take in a measurement of how it rests. `afresh` reads the goal from that alone."""
        if now is None or self.left_as is None:
            return
        if rests_as(now, self.left_as, False).truth is Truth.FALSE:  # it has toppled
            self.goal, self.left_as = afresh(), None
        elif self.goal.aim is Aim.HEADING and self.measure(now).truth is not Truth.TRUE:
            turned = askew_rad(now.solid, self.left_as) or 0.0
            self.goal = self.goal.after(from_rpy(0.0, 0.0, turned))
            self.left_as = replace(self.left_as, yaw=self.left_as.yaw + turned)

    def measure(self, now: Located) -> Measurement:
        """Whether the jaws have turned it to its goal, and depth shows that it has stayed so."""
        if not self.goal.is_met:
            return Measurement(Truth.FALSE, "it has not been turned as far as was asked")
        if self.left_as is None:
            return Measurement(Truth.UNKNOWN, "it seemed to rest as asked, and was not touched")
        found = rests_as(now, self.left_as, self.goal.aim is Aim.HEADING)
        return replace(found, evidence=f"the jaws turned it as asked; {found.evidence}")

    def _tip(self, tcp: Pose) -> Array | None:
        """The quarter turn about the closing line that helps, and leaves the tool pointing down."""
        tips = [from_rotvec(side * math.pi / 2 * tcp.rotation[:, 1]) for side in (-1, 1)]
        useful = [each for each in tips if self.goal.after(each).tips < self.goal.tips]
        return next((e for e in useful if -(e @ tcp.rotation)[2, 2] > _LEVEL), None)

    def _for_tipping(self, scene: SkillScene) -> Iterator[Hold]:
        ranked = []
        for cost, grasp in tilted_grasps(scene.grasp_request(), (0.0, *PITCHES_RAD)):
            if self._tip(grasp.pose) is not None:
                lean = math.acos(np.clip(-grasp.pose.rotation[2, 2], -1, 1))
                ranked.append((cost + _LEAN_COST * (lean**2 + (math.pi / 2 - lean) ** 2), grasp))
        ranked.sort(key=lambda each: each[0])
        return (Hold.planned(scene, grasp) for _, grasp in ranked)

    def _advancing(self, scene: SkillScene, hold: Hold) -> Iterator[Anchor]:
        """On its own spot if there is room, and else nearby."""
        own = hold.rested.solid.xy
        spots = [own, *spots_around(own)]
        if not self.goal.tips:
            turn = self.goal.turn_rad - _squared_rad(hold)
            if self._around is not None:
                nearest = [own, *spots_around(own, _NUDGES_M), *spots[1:]]
                front = self.goal.axis[:2] if self.is_marked else None
                spots = with_room_first(nearest, hold.rested.solid, turn, self._around, front)
            yield from set_downs(scene, hold, _AS_IT_RESTS, ((each, turn) for each in spots))
        elif (tip := self._tip(hold.tcp)) is not None:
            tipped = Pose(hold.tcp.position, tip @ hold.tcp.rotation)
            turns = sorted(
                _TURNS_RAD,
                key=lambda e: abs(e) + _OUTWARD_RAD * outwards(tipped.moved(vector(), vector(z=e))),
            )
            ways = ((spot, turn) for spot in spots for turn in turns)
            yield from set_downs(scene, hold, tip, ways)


def _squared_rad(hold: Hold) -> float:
    """How far the closing jaws have turned it about z. A compact thing may be round, and stay."""
    before = hold.rested.solid
    return (in_base(hold.load.solid, hold.tcp).yaw - before.yaw) * is_elongated(before)


def _one_each(
    scene: SkillScene, anchors: Callable[[SkillScene, Hold], Iterator[Anchor]]
) -> Callable[[Hold], Iterator[tuple[Anchor]]]:
    return lambda hold: ((each,) for each in anchors(scene, hold))


def _aside(scene: SkillScene, hold: Hold) -> Iterator[Anchor]:
    """As it rested, on the roomiest spots, with its long side across the way from the base.

    The tool then leans to the arm's left and right, where no wrist is near to straight.
    """
    solid, arm = hold.rested.solid, scene.rig.arm
    heights = scene.space.heights.without(solid, 0.01)
    raised = heights.centres[heights.surface(0.0) > 0]
    middle_m = (arm.inner_reach_m + arm.reach_m) / 2

    def cost(spot: Array) -> float:
        room_m = np.linalg.norm(raised - spot, axis=1).min(initial=_ROOM_M + solid.length / 2)
        return float(0.3 * abs(length(spot) - middle_m) + 0.1 * length(spot - solid.xy) - room_m)

    spots = sorted([solid.xy, *spots_around(solid.xy)], key=cost)
    across = [(math.atan2(e[1], e[0]) - solid.yaw) % math.pi - math.pi / 2 for e in spots]
    return set_downs(scene, hold, _AS_IT_RESTS, zip(spots, across, strict=True))
