"""The heights at which the tool and its payload clear the things on the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState, Payload
from motormind_ros.core.observations import Anchor
from motormind_ros.core.scene.model import Obstruction
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    as_tilted,
    fingers,
    is_tilted,
    out_of_reach,
    pointing_down,
    reachable,
    tool,
    yaw_of,
)

ACROSS_M = 0.03  # a shorter way passes over nothing new
_STEP_M = 0.005  # heights are rounded up to this, so that depth noise does not move an anchor


@dataclass(frozen=True, eq=False)
class FreeSpace:
    """The free space around the tool. Poses and heights are the TCP's, in the base frame (m)."""

    heights: HeightMap
    arm: ArmState
    load: Load | None
    settings: PerceptionSettings
    blind: bool  # no camera has depth, so only located objects are known

    @property
    def xy(self) -> Array:
        return self.arm.pose.position[:2]

    @cached_property
    def parts(self) -> list[Solid]:
        rig = self.heights.rig
        if self.load:
            tilted = [as_tilted(self.load.solid, self.arm.pose)] if is_tilted(self.arm.pose) else []
            return [*tool(rig, self.arm.opening_m), self.load.solid, *tilted]
        return tool(rig, rig.gripper.max_opening_m)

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
        for anchor in anchors:
            for pose in (*anchor.through, anchor.pose):
                if not reachable(self.heights.rig, xy := pose.position[:2]):
                    return Obstruction(out_of_reach(self.heights.rig, xy), tcp=pose)
        return None

    def check_way(self, stop: Array) -> None:
        """The ceiling may take the margin off a transit, but no more."""
        if length(stop - self.xy) > ACROSS_M:
            lacking = self.heights.clear_along(self.parts, self.xy, stop) - self.ceiling
            if lacking > 0:
                raise NoAnchor(
                    f"something on the way is {mm(lacking)} too tall to pass over in the workspace"
                )

    def transit_z(self, stops: Sequence[Array]) -> float:
        """Over everything between here and each stop; with no stops, over everything."""
        parts, heights = self.parts, self.heights
        clear = [heights.clear_along(parts, self.xy, stop) for stop in stops]
        z = max(clear) if clear else heights.clear_everywhere(parts)
        if self.blind:
            unseen = float(heights.rig.table.z_at(self.xy)) + self.settings.unseen_height_m
            z = max(z, unseen - min(part.bottom for part in parts))
        return self.capped(z + self.settings.transit_margin_m)

    def clearance(self) -> float:
        """From the fingertips or the payload down to the nearest surface."""
        parts = [*fingers(self.heights.rig, self.arm.opening_m)]
        gap = Solid(np.zeros(2), parts[0].bottom, 0.0, parts[0].length, self.arm.opening_m + 1e-3)
        parts.append(self.load.solid if self.load else gap)
        if is_tilted(self.arm.pose):
            parts = [as_tilted(part, self.arm.pose) for part in parts]
        yaw = np.array([yaw_of(self.arm.pose)])
        touching = self.heights.lowest_tcp(parts, self.xy[None], yaw, 0.0)[0]
        return max(float(self.arm.pose.position[2] - touching), 0.0)

    def over(self, pose: Pose, z: float) -> Pose:
        """Straight above a pose: at least at `z`, and free to turn and move sideways there."""
        xy = pose.position[:2]
        clear = self.heights.clear_along(self.parts, xy, xy) + self.settings.transit_margin_m
        return pointing_down(xy, self.capped(max(z, clear)), yaw_of(pose))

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
