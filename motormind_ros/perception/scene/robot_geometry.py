"""The robot's geometry, for collision checks and for filtering it out of point clouds.

The tool's level frame has the TCP's origin and yaw, and z up. The tool's tilt is the rotation, in
that frame, that takes it from pointing straight down to where it points.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from motormind_ros.core.formatting import position_words
from motormind_ros.core.geometry import Array, Pose, from_rpy, vector
from motormind_ros.core.motion import ArmState, Payload
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Truth
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.solid import Solid, Surface, turning

Links = Callable[[Sequence[float]], list[Pose]]  # joint angles to link frames, base first

LINK_RADIUS_M = 0.11  # about the line between two joints; the links bend away from it
CABLE_RADIUS_M = 0.2  # brackets and cables hang this far from the tool's axis, above the palm
_WRIST_M = (0.1, 0.1, 0.2)
_SKIN_M = 0.012  # calibration error and depth noise around the tool
_LEVEL_RAD = math.radians(3)
_REACH_MARGIN_M = 0.003
_STAND_OFF_M = 0.02  # from the fingertips to the nearest that an object was to the palm
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_DOWN = np.diag([1.0, -1.0, -1.0])  # the axes of a TCP that points down, in its level frame
_SLICES = 4  # of a level part of the tool: one upright box around all of it would be far too large
NO_TILT = np.eye(3)


def pointing_down(xy: ArrayLike, z: float, yaw_rad: float) -> Pose:
    """The base-frame pose of a TCP whose z axis points straight down."""
    x, y = np.asarray(xy, dtype=float)
    return Pose(vector(x, y, z), from_rpy(math.pi, 0.0, yaw_rad))


def tilted(xy: ArrayLike, z: float, yaw_rad: float, tilt: Array) -> Pose:
    """The base-frame pose of a TCP with this yaw and this tilt."""
    down = pointing_down(xy, z, yaw_rad)
    return Pose(down.position, down.rotation @ _DOWN @ tilt @ _DOWN)


def yaw_of(tcp: Pose) -> float:
    """The heading in radians of a TCP's x axis, once it is swung the shortest way to point down."""
    (xx, xy, _), (yx, yy, _), _ = tcp.rotation
    return math.atan2(yx + xy, xx - yy)


def tilt_of(tcp: Pose) -> Array:
    """The tool's tilt, as a rotation matrix."""
    return from_rpy(0.0, 0.0, -yaw_of(tcp)) @ tcp.rotation @ _DOWN


def backed_off(tcp: Pose, rig: Rig) -> Pose:
    """Straight back along the tool's axis, until the fingers have left what was between them."""
    return tcp.moved(-(rig.gripper.palm_behind_tcp_m + _STAND_OFF_M) * tcp.rotation[:, 2])


def reachable(rig: Rig, xy: Array) -> NDArray[np.bool_]:
    """Whether the TCP may go to each of these base-frame points (..., 2)."""
    radius = np.linalg.norm(xy, axis=-1)
    low, high = np.array(rig.workspace.min_m[:2]), np.array(rig.workspace.max_m[:2])
    inside = ((xy >= low + _REACH_MARGIN_M) & (xy <= high - _REACH_MARGIN_M)).all(axis=-1)
    far_enough = radius >= rig.arm.inner_reach_m + _REACH_MARGIN_M
    return inside & far_enough & (radius <= rig.arm.reach_m - _REACH_MARGIN_M)


def out_of_reach(rig: Rig, xy: Array) -> str:
    """In words, why the TCP may not go to this base-frame point."""
    return (
        f"it lies at {position_words(xy[:2])}, outside the workspace or the "
        f"reach of {rig.arm.inner_reach_m * 1e3:.0f} to {rig.arm.reach_m * 1e3:.0f} mm"
    )


def lowest_tcp_z(rig: Rig, xy: Array) -> float:
    """The TCP's base-frame height just above where the envelope stops the fingertips."""
    rise = math.hypot(*rig.table.slope) * rig.gripper.max_opening_m
    gap = rig.gripper.tip_beyond_tcp_m + rig.workspace.floor_margin_m + 0.001
    return float(rig.table.z_at(xy)) + rise + gap


def wrist_box(rig: Rig) -> tuple[Pose, Array]:
    """The last links, above the flange: the box's pose in the TCP's frame, and its size."""
    return Pose(vector(z=-rig.arm.tcp_offset_m - _WRIST_M[2] / 2)), vector(*_WRIST_M)


def corners(pose: Pose, size_m: ArrayLike) -> Array:
    """The corners (8, 3) of a box that is centred on a pose, in the pose's parent frame."""
    return pose.apply(_CORNERS * np.asarray(size_m, dtype=float))


def _part(pose_in_tcp: Pose, size_m: ArrayLike, tilt: Array = NO_TILT) -> Solid:
    """The upright box around a part, in the tool's level frame."""
    points = corners(pose_in_tcp, size_m) @ (tilt @ _DOWN).T
    low, high = points.min(axis=0), points.max(axis=0)
    return Solid((low + high)[:2] / 2, low[2], high[2], high[0] - low[0], high[1] - low[1])


def is_tilted(tcp: Pose) -> bool:
    """Whether the tool points more than 3° from straight down."""
    return bool(-tcp.rotation[2, 2] < math.cos(_LEVEL_RAD))


def fingers(rig: Rig, opening_m: float, tilt: Array = NO_TILT) -> list[Solid]:
    """The two fingers at this opening and tilt, in the tool's level frame."""
    gripper = rig.gripper
    length = gripper.tip_beyond_tcp_m + gripper.palm_behind_tcp_m
    size = (gripper.finger_width_m, gripper.finger_thickness_m, length)
    y, z = (opening_m + gripper.finger_thickness_m) / 2, gripper.tip_beyond_tcp_m - length / 2
    return [_part(Pose(vector(0, side * y, z)), size, tilt) for side in (-1, 1)]


def tool(rig: Rig, opening_m: float, tilt: Array = NO_TILT) -> list[Solid]:
    """The two fingers, then the palm and the wrist cameras, in the tool's level frame."""
    behind = rig.gripper.palm_behind_tcp_m
    length = max(rig.arm.tcp_offset_m - behind, 0.01)
    slices = max(round(_SLICES * math.hypot(*tilt[:2, 2])), 1)
    size = (*rig.gripper.palm_size_m, length / slices)
    palm = [
        _part(Pose(vector(z=-behind - (each + 0.5) * size[2])), size, tilt)
        for each in range(slices)
    ]
    cameras = [
        _part(
            rig.camera_in_base(name, Pose()) @ Pose(vector(z=-camera.body_size_m[2] / 2)),
            camera.body_size_m,
            tilt,
        )
        for name, camera in rig.cameras.items()
        if camera.mount is Mount.WRIST
    ]
    return [*fingers(rig, opening_m, tilt), *palm, *cameras]


@dataclass(frozen=True, eq=False)
class Load:
    """What the jaws hold. It is fixed to the TCP, and turns with it.

    `solid` is the object as it rests, in the level frame of a tool that has this `tilt`.
    """

    phrase: str
    solid: Solid
    tilt: Array = field(default_factory=NO_TILT.copy)
    # How far it may go on, behind and ahead along the level frame's x. None until that is assessed.
    beyond_m: tuple[float, ...] | None = None

    @property
    def hang(self) -> float:
        """How far in m it reaches below the TCP, as it rests."""
        return -self.solid.bottom

    @property
    def payload(self) -> Payload:
        """Its measured bounding box in the TCP's own frame."""
        solid = self.solid
        box = Pose(solid.centre, from_rpy(0.0, 0.0, solid.yaw))
        pose = Pose(rotation=_DOWN @ self.tilt.T) @ box
        size_m = vector(solid.length, solid.width, solid.height)
        return Payload(self.phrase, pose, size_m, solid.round)

    @property
    def unsettled(self) -> tuple[int, float]:
        """Its level axis that the jaws do not close along, and the sign that points that ahead."""
        along_x = turning(self.solid.yaw)[:, 0]
        axis = int(np.abs(along_x).argmax())
        return axis, math.copysign(1.0, along_x[axis])

    @property
    def payload_with_error(self) -> Payload:
        """The box that routes and the envelope keep clear, which reaches as far as it may."""
        payload, (behind_m, ahead_m) = self.payload, self.beyond_m or (0.0, 0.0)
        if not (behind_m or ahead_m):
            return payload
        axis, sign = self.unsettled
        along = np.eye(3)[axis]
        pose = payload.pose_in_tcp @ Pose(sign * (ahead_m - behind_m) / 2 * along)
        return Payload(self.phrase, pose, payload.size_m + (behind_m + ahead_m) * along)

    def at_tilt(self, tilt: Array) -> "Load":
        """The same grip, described for a tool with another tilt, at which the object then rests."""
        return Load(self.phrase, rotated(self.solid, tilt @ self.tilt.T), tilt)

    def in_base(self, tcp: Pose) -> Solid:
        """The upright solid around it in the base frame, for a TCP at any pose."""
        return in_base(self.at_tilt(tilt_of(tcp)).solid, tcp)


def rotated(solid: Solid, rotation: Array) -> Solid:
    """The upright solid around one that has turned about its frame's origin, with its points."""
    axes = rotation @ from_rpy(0.0, 0.0, solid.yaw)
    size = vector(solid.length, solid.width, solid.height)
    up = int(np.abs(axes[2]).argmax())
    along = max((each for each in range(3) if each != up), key=lambda each: size[each])
    yaw = math.atan2(axes[1, along], axes[0, along])
    local = from_rpy(0.0, 0.0, -yaw) @ axes
    extents = np.abs(local) @ size
    if solid.round:
        extents = np.abs(local[:, 2]) * size[2] + np.hypot(local[:, 0], local[:, 1]) * size[0]
    if is_round := solid.round and up == 2:
        extents[:2] = size[0] + math.hypot(*axes[:2, 2]) * size[2]
    centre = rotation @ solid.centre
    bottom, top = centre[2] - extents[2] / 2, centre[2] + extents[2] / 2
    hollow = solid.hollow if up == 2 and axes[2, 2] > 0 else None
    bound = Solid(centre[:2], bottom, top, extents[0], extents[1], yaw, is_round, hollow)
    if solid.surface is None:
        return bound
    seen, hidden = (bound.to_own_frame(each @ rotation.T) for each in solid.points())
    return replace(bound, surface=Surface(seen, hidden, solid.surface.top_seen))


def in_base(part: Solid, tcp: Pose) -> Solid:
    """A solid of the tool's level frame in the base frame, for a TCP at this pose."""
    yaw, z = yaw_of(tcp), float(tcp.position[2])
    xy = tcp.position[:2] + part.xy @ turning(yaw)
    return replace(part, xy=xy, bottom=part.bottom + z, top=part.top + z, yaw=part.yaw + yaw)


def in_tool(solid: Solid, tcp: Pose) -> Solid:
    """The inverse of `in_base`."""
    yaw, z = yaw_of(tcp), float(tcp.position[2])
    xy = turning(yaw) @ (solid.xy - tcp.position[:2])
    return replace(solid, xy=xy, bottom=solid.bottom - z, top=solid.top - z, yaw=solid.yaw - yaw)


@dataclass(frozen=True, eq=False)
class RobotGeometry:
    """The arm, the tool and the payload at one moment, in the base frame."""

    rig: Rig
    arm: ArmState
    joints_m: Array  # the origins of the base and of each link
    load: Load | None
    links: Links

    @classmethod
    def of(cls, rig: Rig, arm: ArmState, links: Links, load: Load | None = None) -> "RobotGeometry":
        frames = links(arm.joints_rad) if arm.joints_rad else []
        joints = np.array([vector(), *(frame.position for frame in frames)])
        return cls(rig, arm, joints, load, links)

    def moved_to(self, arm: ArmState) -> "RobotGeometry":
        """The robot in another state. It keeps its payload unless the jaws are sensed empty."""
        return RobotGeometry.of(
            self.rig, arm, self.links, None if arm.hold is Truth.FALSE else self.load
        )

    @cached_property
    def _tool(self) -> list[Solid]:
        return tool(self.rig, self.arm.opening_m)

    def is_foreground(self, posed: PosedFrame, points: Array) -> NDArray[np.bool_]:
        """Which of a frame's points (N, 3) are neither the table nor the robot."""
        kept = points[:, 2] - self.rig.table.z_at(points) > posed.least_height(points)
        kept[kept] = ~self.covers(points[kept])
        return kept

    def covers(self, points: Array, links: bool = True) -> NDArray[np.bool_]:
        """Which points (N, 3) lie on the tool, the payload or, with `links`, the arm."""
        covered = np.zeros(len(points), dtype=bool)
        x, y, z = np.ascontiguousarray(points.T)
        for start, end in pairwise(self.joints_m if links else ()):
            low, high = (
                np.minimum(start, end) - LINK_RADIUS_M,
                np.maximum(start, end) + LINK_RADIUS_M,
            )
            near = ~covered & (z > low[2]) & (x < high[0]) & (y > low[1]) & (y < high[1])
            along, offsets = end - start, points[near] - start
            share = np.clip(offsets @ along / max(along @ along, 1e-9), 0, 1)
            away = offsets - share[:, None] * along
            covered[near] = np.einsum("ij,ij->i", away, away) < LINK_RADIUS_M**2
        rest = np.flatnonzero(~covered)
        level = self.arm.pose.inverse().apply(points[rest]) * [1, -1, -1]
        for part in self._tool:
            covered[rest] |= _within(part, level, _SKIN_M, _SKIN_M)
        if self.load:  # a pinched rim lets the payload swing down
            sag = _SKIN_M + 0.6 * math.hypot(*self.load.solid.xy)
            covered[rest] |= _within(self.load.solid, level @ self.load.tilt.T, 2 * _SKIN_M, sag)
        return covered


def _within(part: Solid, points: Array, side_m: float, end_m: float) -> NDArray[np.bool_]:
    within = (points[:, 2] > part.bottom - end_m) & (points[:, 2] < part.top + end_m)
    within[within] = part.outside_by(points[within]) < side_m
    return within
