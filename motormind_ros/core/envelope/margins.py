"""The tool as boxes, and how far each box is from each limit at every pose of a sweep.

No point of the tool travels more than `SPACING_M` between two poses of a sweep. So a margin of half
that at both poses holds between them too. Against a flat or convex limit only the curve of the path
matters, and `CURVE_M` covers it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import Payload
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Box, Rig

FINGERS, PAYLOAD = "fingers", "payload"
SPACING_M = 0.002
CURVE_M = 0.00002
_CORNER_M = SPACING_M / 2
_LENS_OFF_CENTRE_M = 0.012  # a rig file places the colour lens, which is not mid-housing


@dataclass(frozen=True, eq=False)
class Sweep:
    """The TCP's poses along a path."""

    positions: Array  # (N, 3)
    rotations: Array  # (N, 3, 3)
    joints_rad: Array | None = None  # (2, n): of a joint move, where it starts and ends
    tool: Sequence["ToolBox"] = ()  # what moves with the TCP, which must not hit the arm
    # Given the joints' waypoints (N, n), it raises `Refusal` if a link would hit something.
    check_links: Callable[[Array], None] = lambda _: None

    def pose(self, index: int) -> Pose:
        return Pose(self.positions[index], self.rotations[index])


@dataclass(frozen=True, eq=False)
class ToolBox:
    """One rigid part of the tool, or its payload, as a box in the TCP's frame (m)."""

    name: str
    pose_in_tcp: Pose
    half_m: Array
    sink_m: float = 0.0  # how far it may pass the limits below it
    round: bool = False  # the scene is checked against the cylinder about its z

    @property
    def radius_m(self) -> float:
        return length(self.pose_in_tcp.position) + length(self.half_m)


def straight(start: Pose, translation: Array, rotvec: Array, radius_m: float) -> Sweep:
    """A straight line with an even turn, for a tool that fits within `radius_m` of the TCP."""
    angle = length(rotvec)
    count = math.ceil((length(translation) + angle * radius_m) / SPACING_M) + 1
    share = np.linspace(0.0, 1.0, max(count, 2))[:, None, None]
    x, y, z = rotvec / angle if angle > 1e-12 else vector()
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    once = cross @ start.rotation
    turned = np.sin(share * angle) * once + (1 - np.cos(share * angle)) * (cross @ once)
    return Sweep(start.position + share[:, 0] * translation, start.rotation + turned)


def fingers(rig: Rig, opening_m: float) -> ToolBox:
    """Both fingers and the gap between them, with the tips as far out as they ever reach."""
    gripper = rig.gripper
    front, back = gripper.tip_beyond_tcp_m, -gripper.palm_behind_tcp_m
    across = opening_m / 2 + gripper.finger_thickness_m
    half = vector(gripper.finger_width_m / 2, across, abs(front - back) / 2)
    return ToolBox(FINGERS, Pose(vector(z=(front + back) / 2)), half)


def rigid_bodies(rig: Rig) -> list[ToolBox]:
    """The palm, back to the flange, and each wrist camera."""
    front, back = -rig.gripper.palm_behind_tcp_m, -rig.arm.tcp_offset_m
    half = vector(*rig.gripper.palm_size_m, abs(front - back)) / 2
    bodies = [ToolBox("palm", Pose(vector(z=(front + back) / 2)), half)]
    for name, camera in rig.cameras.items():
        if camera.mount is Mount.WRIST:
            half = vector(*camera.body_size_m) / 2 + vector(x=_LENS_OFF_CENTRE_M)
            behind_lens = Pose(vector(z=-half[2]))
            bodies.append(
                ToolBox(f"camera '{name}'", rig.camera_in_base(name, Pose()) @ behind_lens, half)
            )
    return bodies


def carried(payload: Payload, slack_m: float) -> ToolBox:
    """The payload's box, which may sink `slack_m` below the table since it has to touch it."""
    return ToolBox(PAYLOAD, payload.pose_in_tcp, payload.size_m / 2, slack_m, payload.round)


@dataclass(frozen=True, eq=False)
class Margins:
    """One column for each pair of a body and a limit. A negative margin is a breach."""

    values: Array  # (N, K)
    needed: Array  # (K,): what a pose needs for the path on both sides of it to be clear
    names: list[tuple[str, str]]  # the body, and where it is when in breach
    first_keep_out: int  # the columns from here on are of keep-out boxes

    def of_keep_out(self) -> "Margins":
        first = self.first_keep_out
        return Margins(self.values[:, first:], self.needed[first:], self.names[first:], 0)


class Limits:
    """The rig's floor, workspace, reach and keep-out boxes, in the base frame."""

    def __init__(self, rig: Rig) -> None:
        space, table, self._arm = rig.workspace, rig.table, rig.arm
        # The table's normal is left unscaled, so that its margin is a vertical distance.
        self._normals = np.array([[-table.slope[0], -table.slope[1], 1.0], *np.eye(3), *-np.eye(3)])
        floor = table.height_m + space.floor_margin_m
        self._offsets = np.array([floor, *space.min_m, *-np.array(space.max_m)])
        self._below = self._normals[:, 2] > 0
        self._planes = [f"below the floor limit (table + {space.floor_margin_m * 1000:g} mm)"] + [
            f"beyond the workspace's {side} limit ({axis} {value * 1000:g} mm)"
            for sides, corner in [
                (("back", "right", "lower"), space.min_m),
                (("forward", "left", "upper"), space.max_m),
            ]
            for side, axis, value in zip(sides, ("forward", "left", "up"), corner, strict=True)
        ]
        self._reaches = [
            ("TCP", f"beyond the reach of {rig.arm.reach_m * 1000:g} mm from the base"),
            ("TCP", f"nearer to the base than {rig.arm.inner_reach_m * 1000:g} mm"),
        ]
        self._floor_margin_m = space.floor_margin_m
        self._keep_out = space.keep_out

    def margins(self, sweep: Sweep, bodies: Sequence[ToolBox]) -> Margins:
        """The distance (m) of each box from each limit, at every pose of the sweep."""
        offsets = np.array([tool.pose_in_tcp.position for tool in bodies])
        halves = np.array([tool.half_m for tool in bodies])
        turns = np.array([tool.pose_in_tcp.rotation for tool in bodies])
        centres = sweep.positions[:, None] + (sweep.rotations @ offsets.T).swapaxes(1, 2)
        frames = sweep.rotations[:, None] @ turns  # (N, B, 3, 3), an axis in each column
        extents = (np.abs(self._normals @ frames) @ halves[..., None])[..., 0]
        planes = centres @ self._normals.T - self._offsets - extents
        for index, tool in enumerate(bodies):
            if tool.sink_m:  # a payload has to touch the table, so the tool's gap does not apply
                planes[:, index, self._below] += tool.sink_m + self._floor_margin_m
        radial = np.hypot(sweep.positions[:, :1], sweep.positions[:, 1:2])
        values = [
            planes.reshape(len(radial), -1),
            self._arm.reach_m - radial,
            radial - self._arm.inner_reach_m,
        ]
        names = [(tool.name, plane) for tool in bodies for plane in self._planes] + self._reaches
        needed = [CURVE_M] * (len(names) - 1) + [_CORNER_M]
        first_keep_out = len(names)
        for name, box in self._keep_out.items():
            values.append(_separation(centres, frames, halves, extents[..., 1:4], box))
            names += [(tool.name, f"inside the keep-out box '{name}'") for tool in bodies]
            needed += [_CORNER_M] * len(bodies)
        return Margins(np.concatenate(values, axis=1), np.array(needed), names, first_keep_out)


def _separation(centres: Array, frames: Array, halves: Array, extents: Array, box: Box) -> Array:
    """At most the distance from each body to the box; minus the depth where they overlap."""
    low, high = np.array(box.min_m), np.array(box.max_m)
    apart, box_half = centres - (low + high) / 2, np.abs(high - low) / 2
    gaps: Array = (np.abs(apart) - extents - box_half).max(axis=-1)
    near = np.nonzero(gaps < _CORNER_M)
    if len(near[0]):  # the other twelve axes that can separate two boxes
        own = frames[near].swapaxes(1, 2)
        crossed = np.cross(own[:, :, None], np.eye(3)).reshape(-1, 9, 3)
        axes = np.concatenate([own, crossed], axis=1)
        along = np.abs(axes @ apart[near][..., None]) - np.abs(axes) @ box_half[:, None]
        along -= np.abs(axes @ frames[near]) @ halves[near[1]][..., None]
        norms = np.linalg.norm(axes, axis=-1)
        found = np.where(norms > 1e-6, along[..., 0] / np.maximum(norms, 1e-6), -np.inf)
        gaps[near] = np.maximum(gaps[near], found.max(axis=1))
    return gaps
