"""The anchors that take an object up, set it down at any orientation, and withdraw from it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core import anchor_names as names
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, Pose, from_rpy, vector
from motormind_ros.core.observations import Anchor
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.interface import Grasp
from motormind_ros.perception.grasping.jaws import as_held, settable
from motormind_ros.perception.grasping.selection import sound_grasps
from motormind_ros.perception.localization.solid import Located, Solid, heading
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    in_base,
    lowest_tcp_z,
    reachable,
    tilt_of,
    tool,
)
from motormind_ros.perception.skill_scene import SkillScene

_RELEASE_PLAY_M = 0.016
_ABOVE_M = 0.04  # from where it comes straight down
_RETREAT_M = 0.08  # over what was set down, so that oblique cameras see under the fingers
_MOST_ERROR_DROP_M = 0.008  # a tall thing topples from a longer fall
_SPARE_FALL_M = 0.003  # that the table may add, by keeping the tool up
_BESIDE_M = 0.008  # between what is set down and its neighbours
_LEVEL_M = 0.007  # depth shows a surface up to this much too high
_RINGS_M, _AROUND = (0.06, 0.12, 0.2), 8  # of the spots that are tried around its own
_MOST_QUESTIONS = 400  # to the whole-arm check in one search, which keeps that to a few seconds


@dataclass(frozen=True, eq=False)
class Hold:
    """A grip, as it is or as it would be. `tcp` is the base-frame pose at which the jaws close."""

    tcp: Pose
    load: Load
    gap_m: float
    rested: Located  # the object before it was taken
    taking: Anchor | None = None  # None once the jaws have closed

    @classmethod
    def present(cls, scene: SkillScene) -> "Hold":
        """What the jaws hold now."""
        grip = scene.grip
        assert grip is not None
        if grip.track is None:
            raise NoAnchor("the jaws hold something that was never measured; set it down first")
        return cls(grip.taken_at, grip.load, grip.gap_m, grip.track.located)

    @classmethod
    def planned(cls, scene: SkillScene, grasp: Grasp) -> "Hold":
        """What they would hold after this grasp of the target."""
        target = scene.target
        assert target is not None
        gap_m = 0.0 if grasp.rim else 2 * target.solid.radius_towards(grasp.pose.rotation[:2, 1])
        held = as_held(target.solid, grasp.pose, gap_m, scene.rig)
        load = Load(scene.subgoal.target, held, tilt_of(grasp.pose))
        return cls(grasp.pose, load, gap_m, target, scene.grasp_anchor(grasp))


class Search:
    """Asks the whole-arm check about one candidate after another, and keeps the first refusal."""

    def __init__(self, scene: SkillScene, questions: int = _MOST_QUESTIONS) -> None:
        self._scene, self._left, self._refusal = scene, questions, ""

    def passes(self, hold: Hold, *anchors: Anchor) -> bool:
        """Whether the arm can take that hold, if it has not yet, and carry it to these in turn."""
        if self._left <= 0:
            return False
        self._left -= 1
        space = self._scene.space
        if hold.taking is None:
            found = space.in_the_way(*anchors)
        else:
            found = space.in_the_way(hold.taking, *anchors, takes=hold.load.payload)
        self._refusal = self._refusal or (found.text if found else "")
        return found is None

    def first(
        self, holds: Iterable[Hold], plans: Callable[[Hold], Iterable[tuple[Anchor, ...]]]
    ) -> tuple[Hold, tuple[Anchor, ...]] | None:
        """The first hold that the arm can take and carry through one of its plans, with that."""
        for hold in holds:
            if self._left <= 0:
                break
            checked = hold.taking is None
            for anchors in plans(hold):
                if not (checked or (checked := self.passes(hold))):
                    break
                if self.passes(hold, *anchors):
                    return hold, anchors
        return None

    def failure(self, what: str) -> NoAnchor:
        """The error for a search that found no way to do `what`."""
        why = self._refusal or "the jaws have no grip on it that keeps the gripper off the table"
        return NoAnchor(f"there is no way to {what}: {why}")


def plain_holds(scene: SkillScene) -> Iterator[Hold]:
    """Of the target, as a pick would rank them."""
    with suppress(NoAnchor):
        for grasp in sound_grasps(scene.grasp_planner, scene.grasp_request()):
            yield Hold.planned(scene, grasp)


def spots_around(xy: Array, rings_m: Iterable[float] = _RINGS_M) -> list[Array]:
    """Other places on the table for an object's centre, nearest first."""
    angles = np.arange(_AROUND) * math.tau / _AROUND
    return [xy + radius * heading(angle) for radius in rings_m for angle in angles]


def set_downs(
    scene: SkillScene, hold: Hold, tip: Array, ways: Iterable[tuple[Array, float]]
) -> Iterator[Anchor]:
    """The anchor `place` for each spot and turn about z, with the object first tipped by `tip`.

    `tip` is a rotation in the base frame, from how the object rested. Nothing is yielded where the
    table would keep the tool so high that the object falls, or where something else stands: the
    whole-arm check lets a payload meet whatever it is set down on.
    """
    rig, rested = scene.rig, hold.rested.solid
    tipped = Pose(rotation=tip @ hold.tcp.rotation)
    load = hold.load.at_tilt(tilt_of(tipped))
    opening_m = settable(rig, hold.gap_m + _RELEASE_PLAY_M)
    # Tipping turns the error across the table into an error of height.
    drop_m = max(scene.settings.drop_m, rig.workspace.floor_margin_m)
    drop_m += min(hold.rested.error_m, _MOST_ERROR_DROP_M) * math.hypot(*tip[:2, 2])
    tool_m = -min(each.bottom for each in tool(rig, opening_m, load.tilt))
    others = _tops_around(scene, rested)
    for spot, turn_rad in ways:
        rotation = from_rpy(0.0, 0.0, turn_rad) @ tipped.rotation
        xy = spot - in_base(load.solid, Pose(rotation=rotation)).xy
        own = np.array_equal(spot, rested.xy)
        floor = rested.bottom if own else float(rig.table.z_at(spot))
        landing = in_base(load.solid, Pose(np.append(xy, 0.0), rotation))
        if (landing.outside_by(others[others[:, 2] > floor + _LEVEL_M]) < _BESIDE_M).any():
            continue
        z = floor + load.hang + drop_m
        lowest = lowest_tcp_z(rig, xy) + tool_m - rig.gripper.tip_beyond_tcp_m
        if reachable(rig, xy) and lowest - z < _SPARE_FALL_M:
            pose = Pose(np.append(xy, max(z, lowest)), rotation)
            purpose = "The payload hangs just above its spot, as it must rest; open the jaws here."
            above = pose.moved(vector(z=_ABOVE_M))
            yield Anchor(names.PLACE, purpose, pose, True, opening_m, (above,))


def _tops_around(scene: SkillScene, own: Solid) -> Array:
    """The top (N, 3) of each raised cell, as if that object were gone."""
    heights = scene.space.heights.without(own, _BESIDE_M)
    cells, above = (each[heights.above > 0] for each in (heights.centres, heights.above))
    return np.column_stack([cells, above + scene.rig.table.z_at(cells)])


def resting(hold: Hold, tcp: Pose, rig: Rig) -> Solid:
    """The object in the base frame, once it has been let go at this pose and has dropped."""
    solid, before = hold.load.in_base(tcp), hold.rested.solid
    own = before.outside_by(solid.xy) < 0
    floor = before.bottom if own else float(rig.table.z_at(solid.xy))
    return replace(solid, bottom=floor, top=floor + solid.height)


def retreat(scene: SkillScene) -> Anchor:
    """From a release: back along the tool's axis, and up."""
    top = max(float(scene.arm.pose.position[2]), scene.target.solid.top if scene.target else 0.0)
    purpose = "Back and up, clear of everything, so that the cameras see the result."
    return scene.way_out(names.RETREAT, purpose, top + _RETREAT_M)
