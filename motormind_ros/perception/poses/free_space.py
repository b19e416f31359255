"""What a skill asks of the free space: whether the arm gets somewhere, and at which heights."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from motormind_ros.core.anchor_names import GRASP
from motormind_ros.core.envelope.check import ArmPosture
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.motion import ArmState, Payload
from motormind_ros.core.observations import Anchor, Fix
from motormind_ros.core.routes.planner import NoRoute, RoutePlanner
from motormind_ros.core.scene.model import SMEAR_M, How, Obstruction, SceneModel, Touch
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.overhang import ABOVE_M
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    fingers,
    out_of_reach,
    pointing_down,
    reachable,
    tilt_of,
    tool,
    yaw_of,
)

_STEP_M = 0.005  # heights are rounded up to this, so that depth noise does not move an anchor
_BESIDE_M = 0.016  # a descent keeps this far from an edge
_RISE_M, _MOST_RISE_M = 0.025, 0.15  # of a hover that has no room
_TILTED_SPARE_M = 0.005  # the margin that a grasp from above has from its own planner
_RESTING_M = 0.008  # around a payload that is set down, where it may meet what it rests on


@dataclass(frozen=True, eq=False)
class FreeSpace:
    """The free space around the tool. Poses and heights are the TCP's, in the base frame (m)."""

    heights: HeightMap  # the projection of `model`
    arm: ArmState
    load: Load | None
    settings: PerceptionSettings
    blind: bool  # no camera has depth, so only located objects are known
    model: SceneModel | None = None
    target: Fix | None = None
    lanes: HeightMap | None = None  # of what rides a conveyor, wherever that is yet to pass
    _answers: dict[bytes, Obstruction | None] = field(default_factory=dict, init=False)

    @property
    def xy(self) -> Array:
        return self.arm.pose.position[:2]

    @property
    def payload(self) -> Payload | None:
        """The load's box, as the envelope takes it."""
        return self.load.payload_with_error if self.load else None

    @cached_property
    def parts(self) -> list[Solid]:
        return self._parts_at(self.arm.pose)

    def _parts_at(self, tcp: Pose) -> list[Solid]:
        rig, tilt = self.heights.rig, tilt_of(tcp)
        if self.load:
            return [*tool(rig, self.arm.opening_m, tilt), self.load.at_tilt(tilt).solid]
        return tool(rig, rig.gripper.max_opening_m, tilt)

    @cached_property
    def ceiling(self) -> float:
        return self.heights.rig.workspace.max_m[2] - max(part.top for part in self.parts) - _STEP_M

    def capped(self, z: float) -> float:
        """That height rounded up, but no higher than the workspace allows."""
        return min(float(np.ceil(z / _STEP_M)) * _STEP_M, self.ceiling)

    def in_the_way(self, *anchors: Anchor, takes: Payload | None = None) -> Obstruction | None:
        """What keeps the whole arm and its payload from going to these anchors in turn, if any.

        `takes` is what the jaws close on at the first, and carry to the others.
        """
        if takes is not None or len(anchors) != 1:
            return self._in_the_way(anchors, takes)
        asked = _signature(anchor := self.permitted(anchors[0]))
        if asked not in self._answers:
            self._answers[asked] = self._in_the_way([anchor], None)
        return self._answers[asked]

    @property
    def obstructions(self) -> list[Obstruction]:
        """What has blocked the anchors that were asked about, and so the best one first."""
        return list(filter(None, self._answers.values()))

    @property
    def unseen_places(self) -> list[Array]:
        """Where space that no camera has seen blocked an anchor, the first such first."""
        return [each.place_m for each in self.obstructions if each.unseen]

    @property
    def met_something_unnamed(self) -> bool:
        """Whether some anchor was blocked by a thing that is seen, and that no track names."""
        return any(each.part and not (each.obstacle or each.unseen) for each in self.obstructions)

    def _in_the_way(self, anchors: Sequence[Anchor], takes: Payload | None) -> Obstruction | None:
        rig, arm = self.heights.rig, self.arm
        for pose in (pose for anchor in anchors for pose in (*anchor.through, anchor.pose)):
            if not reachable(rig, pose.position[:2]):
                return Obstruction(out_of_reach(rig, pose.position[:2]), tcp=pose)
        at = ArmPosture(arm.pose, np.array(arm.joints_rad), arm.opening_m, self.payload, self.model)
        for anchor in anchors:
            anchor = _permitted(anchor, at.payload, self.target)
            anchor = replace(anchor, opening_m=None) if at.payload else anchor
            here = replace(self, arm=replace(arm, pose=at.pose))
            transit_z = here.transit_z([(*anchor.through, anchor.pose)[0].position[:2]])
            try:
                at = self._planner.to(at, anchor, transit_z).end
                if anchor.name == GRASP and anchor.through:
                    self._check_closing(at)
            except NoRoute as failure:
                return failure.obstruction
            if takes and at.payload is None:  # its voxels stay where it stood
                box = at.pose @ takes.pose_in_tcp
                gone = Touch(takes.label, box, takes.size_m + 4 * SMEAR_M, How.WORK)
                across_m = float(np.abs(takes.pose_in_tcp.rotation[1]) @ takes.size_m)
                gap_m = min(at.finger_gap_m, across_m)
                at = replace(at, payload=takes, touches=(gone,), opening_m=gap_m, gap_m=None)
        return None

    def _check_closing(self, at: ArmPosture) -> None:
        """Raises `NoRoute` unless a tilted gripper keeps its margin, open and closed."""
        width_m = float(self.target.size_m[:2].min()) if self.target else at.finger_gap_m
        for gap_m in at.finger_gap_m, min(width_m, at.finger_gap_m):
            closing = replace(at, gap_m=gap_m, spare_m=_TILTED_SPARE_M)
            self._planner.check_standing(closing, links=False)

    @cached_property
    def _planner(self) -> RoutePlanner:
        return RoutePlanner(self.heights.rig, Settings(perception=self.settings))

    def permitted(self, anchor: Anchor) -> Anchor:
        """With what a contact may touch, unless it says: the target, or the payload's support."""
        return _permitted(anchor, self.payload, self.target)

    def transit_z(self, stops: Sequence[Array]) -> float:
        """Over everything between here and each stop; with no stops, over everything."""
        parts, heights = self.parts, self.heights
        clear = [self._clear_along(parts, self.xy, stop) for stop in stops]
        z = max(clear) if clear else heights.clear_everywhere(parts)
        if self.blind:
            unseen = float(heights.rig.table.z_at(self.xy)) + self.settings.unseen_height_m
            z = max(z, unseen - min(part.bottom for part in parts))
        return self.capped(z + self.settings.transit_margin_m)

    def _clear_along(self, parts: Sequence[Solid], start: Array, end: Array) -> float:
        """The arm may have to wait for a model anywhere on its way, while riders come on."""
        return max(
            each.clear_along(parts, start, end) for each in (self.heights, self.lanes) if each
        )

    def clearance(self) -> float:
        """From the fingertips or the payload down to the nearest surface."""
        rig, tilt = self.heights.rig, tilt_of(self.arm.pose)
        parts = fingers(rig, self.arm.opening_m, tilt)
        if self.load:
            parts.append(self.load.at_tilt(tilt).solid)
        else:  # and whatever is under the gap
            gaps_m = np.arange(0.0, self.arm.opening_m, 2 * rig.gripper.finger_thickness_m)
            parts += [part for gap_m in gaps_m for part in fingers(rig, gap_m, tilt)]
        yaw = np.array([yaw_of(self.arm.pose)])
        touching = self.heights.lowest_tcp(parts, self.xy[None], yaw, 0.0)[0]
        return max(float(self.arm.pose.position[2] - touching), 0.0)

    def drop_m(self, tcp: Pose) -> float:
        """From the payload at this pose down to what is under its middle."""
        assert self.load is not None
        own = self.load.solid
        middle = replace(own, length=own.length / 2, width=own.width / 2)
        z = self.heights.lowest_tcp([middle], tcp.position[None, :2], np.array([yaw_of(tcp)]), 0.0)
        return max(float(tcp.position[2] - z[0]), 0.0)

    def is_covered(self, pose: Pose) -> bool:
        """Whether something keeps the tool from coming straight down to this pose."""
        xy, yaw = pose.position[None, :2], np.array([yaw_of(pose)])
        lowest = self.heights.lowest_tcp(self._parts_at(pose), xy, yaw, _BESIDE_M)[0]
        return bool(lowest > pose.position[2])

    @property
    def own_shadow(self) -> tuple[Touch, ...]:
        """Leave for the error in the payload's box to be in the unseen space beside the payload.

        The box has no width, so it gives no leave to touch anything.
        """
        if self.load is None or not any(self.load.beyond_m or ()):
            return ()
        payload, flat = self.load.payload, 1.0 - np.eye(3)[1 - self.load.unsettled[0]]
        return (Touch("", self.arm.pose @ payload.pose_in_tcp, payload.size_m * flat),)

    def is_under_something(self, tcp: Pose, error_m: float) -> bool:
        """Whether the payload at this pose would rise past anything, were it so much longer."""
        assert self.load is not None
        box = replace(self.load, beyond_m=(error_m, error_m)).payload_with_error
        centre = tcp @ box.pose_in_tcp
        cells = self.heights.centres[self.heights.above > 0]
        tops = self.heights.above[self.heights.above > 0] + self.heights.rig.table.z_at(cells)
        local = centre.inverse().apply(np.column_stack([cells, tops]))
        within = (np.abs(local[:, :2]) < box.size_m[:2] / 2).all(axis=1)
        return bool((within & (local[:, 2] > box.size_m[2] / 2 + ABOVE_M)).any())

    def over(self, pose: Pose, z: float) -> Pose:
        """Straight above a pose: at least at `z`, and free to turn and move sideways there."""
        xy = pose.position[:2]
        clear = self._clear_along(self._parts_at(pose), xy, xy)
        z = self.capped(max(z, clear + self.settings.transit_margin_m))
        rungs = [
            Pose(np.append(xy, each), pose.rotation)
            for each in np.arange(z, z + _MOST_RISE_M, _RISE_M)
        ]
        free = (e for e in rungs if e.position[2] <= self.ceiling and self._has_room(e))
        return next(free, rungs[0])

    def _has_room(self, tcp: Pose) -> bool:
        """For the tool and its payload, in unseen space too, which the heights do not show."""
        arm, payload = self.arm, self.payload
        gap_m = arm.opening_m if payload else self.heights.rig.gripper.max_opening_m
        there = ArmPosture(tcp, np.array(arm.joints_rad), gap_m, payload, self.model)
        try:
            self._planner.check_standing(there, links=False)
        except NoRoute:
            return False
        return True

    def hover_z(self, solid: Solid) -> float:
        """The height at which the lowest part of the tool hovers over a solid."""
        hang = -min(part.bottom for part in self.parts)
        return solid.top + hang + self.settings.hover_m

    def straight_up(self, z: float) -> Pose:
        """From here, keeping the tool's orientation, and never downwards."""
        height = self.over(self.arm.pose, z).position[2]
        return self.arm.pose.moved([0, 0, max(height - self.arm.pose.position[2], 0.0)])

    def hover(self, solid: Solid) -> Pose:
        """Straight over a solid, at the present yaw. Raises `NoAnchor` if that is out of reach."""
        if not reachable(self.heights.rig, solid.xy):
            raise NoAnchor(out_of_reach(self.heights.rig, solid.xy))
        return self.over(pointing_down(solid.xy, 0.0, yaw_of(self.arm.pose)), self.hover_z(solid))

    @staticmethod
    def upright(xy: Array, z: float) -> Pose:
        """The tool pointing straight down there, with no yaw."""
        return pointing_down(xy, z, 0.0)


def _permitted(anchor: Anchor, payload: Payload | None, target: Fix | None) -> Anchor:
    if anchor.touches or not anchor.contact:
        return anchor
    if payload:
        box, size_m = anchor.pose @ payload.pose_in_tcp, payload.size_m + 2 * _RESTING_M
        return replace(anchor, touches=(Touch("", box, size_m, round=payload.round),))
    how = How.PUSH if anchor.push else How.TOUCH
    return replace(anchor, touches=(target.touch(how),) if target else ())


def _signature(anchor: Anchor) -> bytes:
    """The same for anchors that ask the same of the arm."""
    poses = [anchor.pose, *anchor.through, *(each.pose for each in anchor.touches)]
    arrays = [part for each in poses for part in (each.position, each.rotation)]
    arrays += [each.size_m for each in anchor.touches]
    rest = anchor.contact, anchor.opening_m, anchor.push, [each.how for each in anchor.touches]
    return b"".join(each.tobytes() for each in arrays) + repr(rest).encode()
