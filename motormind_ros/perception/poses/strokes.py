"""One straight push: where the closed fingers meet an object so that it follows them.

A flat finger on a flat side holds an object's heading, provided that the push aims through its
centre and stays within the friction cone of that side. Pushed any other way, it turns and veers.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.observations import Anchor
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.perception.localization.solid import Located, Solid, heading, wrapped
from motormind_ros.perception.poses.release import positions_of
from motormind_ros.perception.scene.robot_geometry import lowest_tcp_z, pointing_down, reachable

MOST_SKEW_RAD = math.radians(12.5)  # off a side's normal: the friction cone of a slippery finger
_RUN_UP_M, _LEAST_RUN_UP_M = 0.012, 0.004  # beyond the error bar, and beyond half of it
_ASIDE_M = 0.005  # off the centre's line, which still passes through the fingers
_HEIGHT_SHARE, _USUAL_HEIGHT_M = 0.3, 0.015
_TIPPING = 0.4  # of its length along the push: from higher up, it may tip before it slides
_LEAST_OVERLAP_M = 0.008
# Costs are in metres, as those of a goal are.
_EDGEWISE_COST, _SHORT_RUN_COST, _ASIDE_COST, _TURN_COST = 0.002, 0.004, 0.004, 0.001


@dataclass(frozen=True, eq=False)
class Stroke:
    """The TCP's base-frame poses at the ends of a straight push, and what that moves."""

    start: Pose
    end: Pose
    pushed: tuple[Located, ...]  # as they stand before it
    last: bool = True  # or more must follow
    rubbed: tuple[Located, ...] = ()  # what that slides along

    @property
    def positions(self) -> Array:
        """See `positions_of`."""
        return positions_of(self.start, self.end)

    def anchor(self, name: str, purpose: str, label: str, *more: Touch) -> Anchor:
        """Its end, with leave to push what `label` names, to rub its neighbours, and `more`."""
        touches = [each.fix(label).touch(How.PUSH) for each in self.pushed]
        touches += [each.fix("").touch() for each in self.rubbed]
        if self.pushed:  # one camera may place the side that the fingers meet so much nearer
            way = self.end.position - self.start.position
            nearer = touches[0].pose.moved(-self.pushed[0].error_m * way / max(length(way), 1e-9))
            touches.append(replace(touches[0], pose=nearer, how=How.TOUCH))
        return Anchor(
            name,
            purpose,
            self.end,
            contact=True,
            opening_m=0.0,
            through=(self.start,),
            touches=(*touches, *more),
            push=True,
        )


@dataclass(frozen=True, eq=False)
class Approaches:
    """N ways for the closed fingers to begin a push, in the base frame."""

    starts: Array  # (N, 2), of the TCP
    touches: Array  # (N, 2): where the TCP is as the object begins to move
    yaws: Array
    costs: Array
    z: float  # the TCP's usual height
    highest_z: float

    def within_reach(self, rig: Rig, shift: Array) -> Array:
        """Which of them can move the object by so much."""
        return np.asarray(reachable(rig, self.starts) & reachable(rig, self.touches + shift))

    def poses(self, index: int, shift: Array, z: float, rig: Rig) -> tuple[Pose, Pose]:
        """One's start and end, at least that high."""
        start, end = self.starts[index], self.touches[index] + shift
        z = max(z, lowest_tcp_z(rig, start), lowest_tcp_z(rig, end))
        return pointing_down(start, z, self.yaws[index]), pointing_down(end, z, self.yaws[index])


def skew_rad(solid: Solid, way: Array) -> float:
    """The angle from the normal of the side that faces a push to the push; 0 for a round thing."""
    return 0.0 if solid.round else wrapped(math.atan2(way[1], way[0]) - solid.yaw, math.pi / 2)


def approaches(target: Located, way: Array, rig: Rig, present_yaw: float) -> Approaches:
    """With the back of a finger, or the edges of both, and the wrist camera to either side."""
    solid, gripper, along = target.solid, rig.gripper, way / length(way)
    skew = skew_rad(solid, way)
    skew *= abs(skew) <= MOST_SKEW_RAD
    facing = math.atan2(along[1], along[0]) - skew
    normal, aside = heading(facing), heading(facing + math.pi / 2)
    contact = solid.xy - along * solid.radius_towards(normal) / math.cos(skew)
    z = solid.bottom + min(_HEIGHT_SHARE * solid.height, _USUAL_HEIGHT_M)
    z = max(z, lowest_tcp_z(rig, solid.xy))
    faces = [(turn, gripper.finger_width_m / 2, _EDGEWISE_COST) for turn in (0, math.pi)]
    # Behind the back of a finger, the knuckles reach ahead and would meet a tall object first.
    if solid.top < z + gripper.palm_behind_tcp_m:
        faces += [(turn, gripper.finger_thickness_m, 0.0) for turn in (-math.pi / 2, math.pi / 2)]
    runs = (
        (target.error_m + _RUN_UP_M, 0.0),
        (target.error_m / 2 + _LEAST_RUN_UP_M, _SHORT_RUN_COST),
    )
    rows = [
        (
            (touch := contact - face_m * normal + side * _ASIDE_M * aside) - run_m * along,
            touch,
            present_yaw + (turn := wrapped(facing + quarter - present_yaw)),
            face_cost + run_cost + _ASIDE_COST * abs(side) + _TURN_COST * abs(turn),
        )
        for quarter, face_m, face_cost in faces
        for run_m, run_cost in runs
        for side in (0, -1, 1)
    ]
    starts, touches, yaws, costs = map(np.array, zip(*rows, strict=True))
    steady_z = solid.bottom + _TIPPING * 2 * solid.radius_towards(normal)
    highest_z = max(min(steady_z, solid.top - _LEAST_OVERLAP_M), z)
    return Approaches(starts, touches, yaws, costs, z, highest_z)


def would_topple(solid: Solid, rig: Rig) -> bool:
    """Whether the fingers, at their lowest, or the palm meet it too high for it to slide."""
    low_m = lowest_tcp_z(rig, solid.xy) - min(solid.bottom, float(rig.table.z_at(solid.xy)))
    slender = solid.height > 2 * solid.width and low_m > _TIPPING * solid.width
    # The knuckles are no wider than the fingers' edges, and take up about half of the palm.
    return (
        slender or solid.height > low_m + (rig.gripper.palm_behind_tcp_m + rig.arm.tcp_offset_m) / 2
    )
