"""Following pointed waypoints in straight lines, with the fingertips or with what the jaws hold.

Progress is measured on the arm's reported path, so an attempt carries on where a stop left it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from pydantic import Field

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, Pose, from_rotvec, length, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.plan import Requirement
from motormind_ros.core.scene.model import Touch
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import AttemptState, Skill

if TYPE_CHECKING:
    from motormind_ros.perception.pointing.waypoints import Waypoints
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene

TRACED = "traced"

_PASSED_M = 0.005  # the TCP has passed a waypoint that it came this near to
_JOINS_M = 0.012  # this near to a leg the tool is on it, and need not rise first
_ABOVE_M = 0.04
_NEAR_M = 0.012  # lower than this over a surface, the way is slow and may meet it in the model
_SURFACE_M = 0.006  # what stands higher than this on the surface is in the way


class TraceFields(Reply):
    """What the planner says of a trace."""

    height_mm: Annotated[float, Field(ge=-5, le=200)] = 0


class Trace(Skill):
    """Ends when every waypoint has been passed in order, and the tool has risen."""

    name = "trace"
    summary = "follow a path, draw or wipe"
    planner_text = (
        "move the closed fingertips, or the underside of what the jaws hold, in straight lines "
        "through its places in order, and rise. Give a place at each end and bend; one may be "
        "repeated. A region is covered in parallel passes. To wipe or draw, pick the tool first, "
        'and place it afterwards. Write target "". fields: height_mm over the surface; 0 just '
        "touches it, and down to -5 presses something soft that is held. Its requirement has "
        "relation other."
    )
    executor_text = f"(1) Go to {TRACED}. The robot then rises."
    Fields: ClassVar[type[Reply]] = TraceFields
    needs_target = False
    least_places, most_places = 1, 24
    hold_before: ClassVar[Truth | None] = None
    hold_after: ClassVar[Truth | None] = None

    path: Waypoints | None = None
    passed = 0  # waypoints, in this attempt and in earlier ones at the same subgoal
    strayed = False  # from the leg after the last of those
    _last: Array | None = None  # the TCP's position in the arm's state before

    def check_step(self) -> None:
        if len(self.subgoal.places) < 2 and not self.subgoal.places[0].region:
            raise Rejected("a trace needs two places or more, or a region")

    def objects(self, holding: bool) -> Sequence[str]:
        return ()

    def on_arm_state(self, arm: ArmState) -> None:
        if self.path is None or self.path.holding != (arm.hold is Truth.TRUE):
            return
        now, poses = arm.pose.position, self.path.poses
        last, self._last = now if self._last is None else self._last, now
        if self.strayed:  # so the leg must be begun again
            self.strayed = _off_m(poses[self.passed - 1].position, last, now) > _PASSED_M
        while self.passed < len(poses) and not self.strayed:
            goal = poses[self.passed].position
            if _off_m(goal, last, now) > _PASSED_M:
                start = poses[self.passed - 1].position
                self.strayed = self.passed > 0 and _off_m(now, start, goal) > _JOINS_M
                break
            self.passed, last = self.passed + 1, goal

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        if self.path is None:
            begun = [e for e in scene.attempts if e.subgoal.id == self.subgoal.id and e.passed]
            if begun:
                last = begun[-1]
                self.path, self.passed, self.strayed = last.path, last.passed, last.strayed
            else:
                self.path = scene.plan_waypoints(self.fields.height_mm / 1000)
        path, tcp = self.path, scene.arm.pose
        if path.holding and scene.grip is None:
            raise NoAnchor("the jaws have lost what they held")
        near = path.height_m < _NEAR_M
        touches = _touches(path) if near else ()
        if scene.rig.arm.compliant:  # it may follow the path through what no camera sees
            touches += _legs(path)
        if self.passed == len(path.poses):
            up = path.poses[-1].moved(vector(z=_ABOVE_M))
            purpose = "The path is done: straight up from its end."
            return [Anchor(names.RETREAT, purpose, up, through=(tcp,), touches=touches)]
        poses = self._left(path, tcp)
        way_m = sum(length(two.position - one.position) for one, two in pairwise(poses))
        traced = Anchor(
            TRACED,
            "The way here passes through all the places that are left.",
            poses[-1],
            contact=near,
            opening_m=None if path.holding else 0.0,
            through=tuple(poses[:-1]),
            slow_m=way_m * near,
            touches=touches,
        )
        if obstruction := scene.space.in_the_way(traced):
            raise NoAnchor(obstruction.text)
        return [traced]

    def _left(self, path: Waypoints, tcp: Pose) -> list[Pose]:
        """From here if the tool is on the path, and else down onto the last waypoint passed."""
        poses, passed = path.poses, self.passed
        last = poses[max(passed - 1, 0)]
        ahead = poses[passed].position if not self.strayed else last.position
        if _off_m(tcp.position, last.position, ahead) < _JOINS_M:
            return [tcp, *poses[passed - self.strayed :]]
        return [last.moved(vector(z=_ABOVE_M)), *poses[max(passed - 1, 0) :]]

    def follow_up(self, state: AttemptState) -> str:
        return names.RETREAT

    def finished(self, state: AttemptState) -> str:
        risen = state.survey.anchor(names.RETREAT) and state.is_at(names.RETREAT)
        return "every waypoint is passed, and the tool has risen" if risen else ""

    def end_state(self) -> Requirement | None:
        return self.own_end_state()

    def measure(self, scene: EndScene) -> Measurement:
        tried = [each for each in scene.attempts_for(self.subgoal) if each.path]
        if not tried:
            return Measurement(Truth.FALSE, "the path has not been begun")
        passed, all_of = tried[-1].passed, len(tried[-1].path.poses)
        words = f"the tool passed {passed} of {all_of} waypoints in order"
        return Measurement(Truth.TRUE if passed == all_of else Truth.FALSE, words)


def _off_m(point: Array, start: Array, end: Array) -> float:
    """The distance from a point to a straight leg."""
    way = end - start
    share = np.clip((point - start) @ way / max(float(way @ way), 1e-12), 0, 1)
    return length(point - start - share * way)


def _legs(path: Waypoints) -> tuple[Touch, ...]:
    """Leave to touch nothing, and to work along each leg."""
    legs = []
    for start, end in pairwise(each.position for each in path.poses):
        turn = from_rotvec(vector(z=math.atan2(end[1] - start[1], end[0] - start[0])))
        legs.append(Touch("", Pose((start + end) / 2, turn), vector(length(end - start))))
    return tuple(legs)


def _touches(path: Waypoints) -> tuple[Touch, ...]:
    """The surface under each leg, and nothing that stands on it."""
    touches = []
    for start, end in pairwise(path.surface):
        way = end - start
        turn = from_rotvec(vector(z=math.atan2(way[1], way[0])))
        side_m = 2 * (path.radius_m + _NEAR_M)
        size = vector(length(way) + side_m, side_m, 4 * _SURFACE_M + abs(way[2]))
        middle = (start + end) / 2 - vector(z=_SURFACE_M)
        touches.append(Touch("the surface", Pose(middle, turn), size))
    return tuple(touches)
