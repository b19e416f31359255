"""The anchors of `pick_at`, `hook` and `insert`. Each is the first for which the arm has room."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from motormind_ros.core import anchor_names as names
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.observations import Anchor
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.perception.grasping.interface import Grasp
from motormind_ros.perception.grasping.selection import check_known
from motormind_ros.perception.poses.push_routes import goals_for
from motormind_ros.perception.sticks.gripping import free_end, grasps_at
from motormind_ros.perception.sticks.holes import Hole
from motormind_ros.perception.sticks.hooking import hook_strokes
from motormind_ros.perception.sticks.inserting import insertions, mouth_of
from motormind_ros.perception.sticks.openings import face_towards, find_opening

if TYPE_CHECKING:
    from motormind_ros.perception.skill_scene import SkillScene

_GOALS = 6  # the cheapest so many are tried
_AROUND_M = 0.015  # the scene model spreads a hole's walls by up to this
_LETS_GO_M = 0.016  # wider than the grip, which is enough to withdraw


def _first_open(scene: SkillScene, anchors: Iterable[Anchor]) -> Anchor:
    obstructions = []
    for anchor in anchors:
        if (obstruction := scene.space.in_the_way(anchor)) is None:
            return anchor
        obstructions.append(obstruction.text)
    raise NoAnchor(obstructions[0])


class StickPlanner:
    """For one observation. Each method raises `NoAnchor` if there is no such pose."""

    def __init__(self, scene: SkillScene) -> None:
        self._scene = scene

    def grasp_at(self, point: Array) -> Grasp:
        """The grasp of the target at a base-frame point."""
        scene = self._scene
        check_known(request := scene.grasp_request())
        grasps = grasps_at(request.target, point, scene.arm.pose, scene.rig)
        by_anchor = {scene.grasp_anchor(each): each for each in grasps}
        return by_anchor[_first_open(scene, by_anchor)]

    def hooked(self) -> Anchor:
        """The end of a stroke of the payload that takes the target where the subgoal wants it."""
        scene = self._scene
        target, subgoal, load = scene.target, scene.subgoal, scene.robot.load
        assert target is not None and load is not None
        gap, beside_m = scene.safe_gap(), scene.settings.beside_m
        goals = goals_for(
            target.solid, scene.receiver, subgoal.relation, gap, beside_m, scene.destination()
        )
        touches = target.fix(subgoal.target).touch(How.PUSH), *scene.slid_onto
        purpose = "The way here lays the stick behind the target, and slides that along."
        anchors = (
            Anchor("hooked", purpose, end, True, through=(start,), touches=touches, push=True)
            for goal in goals.spots[np.argsort(goals.costs)[:_GOALS]]
            for start, end in hook_strokes(target, goal, load.payload, scene.arm.pose, scene.rig)
        )
        return _first_open(scene, anchors)

    def hole(self, facing: Array, depth_m: float) -> Hole:
        """One that takes the payload so deep, in the receiver's side that faces that way."""
        scene = self._scene
        receiver, grip = scene.receiver, scene.grip
        assert receiver is not None and grip is not None
        payload, face = grip.load.payload, face_towards(receiver.solid, facing)
        near = scene.places[0].position if scene.places else None
        opening = find_opening(face, scene.frame_set.height_frames, near)
        mouth = mouth_of(face, opening, near, payload, depth_m, scene.rig)
        if opening is None:
            scene.remarks.append("no camera sees into the hole, so its place is assumed")
        radius_m = max(length(free_end(payload).across_m) / 2, opening.radius_m if opening else 0.0)
        peg_m = float(payload.size_m.max())
        return Hole(Pose(mouth, face.pose.rotation), radius_m, receiver.solid, peg_m)

    def inserted(self, hole: Hole, depth_m: float) -> Anchor:
        """The anchor `place`, with the payload so deep in the hole."""
        scene, grip = self._scene, self._scene.grip
        assert grip is not None
        end, mouth, inwards = free_end(grip.load.payload), hole.mouth.position, hole.inwards
        side_m = length(end.across_m) + 2 * _AROUND_M
        bore = Touch(
            scene.subgoal.receiver,
            Pose(mouth + inwards * depth_m / 2, hole.mouth.rotation),
            vector(side_m, side_m, depth_m + 2 * _AROUND_M),
        )
        anchors = (
            Anchor(
                names.PLACE,
                "The way here lines the payload up and puts it into the hole; open the jaws here.",
                inside,
                contact=True,
                opening_m=min(grip.gap_m + _LETS_GO_M, scene.rig.gripper.max_opening_m),
                through=(outside,),
                slow_m=length(inside.position - outside.position),
                touches=(bore,),
            )
            for outside, inside in insertions(end, mouth, inwards, depth_m, scene.arm.pose)
        )
        return _first_open(scene, anchors)
