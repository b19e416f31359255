"""The robot's parts along a path, as the shapes that are checked against the scene."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from motormind_ros.core.arm_model import ArmModel
from motormind_ros.core.envelope.links import FIRST_FREE_LINK, SPACING_M
from motormind_ros.core.envelope.margins import FINGERS, Sweep, ToolBox
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.proximity import Shapes


def each_finger(rig: Rig, opening_m: float) -> list[ToolBox]:
    """The two fingers, without the gap between them."""
    gripper = rig.gripper
    front, back = gripper.tip_beyond_tcp_m, -gripper.palm_behind_tcp_m
    half = vector(gripper.finger_width_m, gripper.finger_thickness_m, abs(front - back)) / 2
    y, z = opening_m / 2 + half[1], (front + back) / 2
    return [ToolBox(FINGERS, Pose(vector(0, side * y, z)), half) for side in (-1, 1)]


def tool_shapes(sweep: Sweep, boxes: Sequence[ToolBox]) -> Shapes:
    """Boxes that move with the TCP."""
    offsets = np.array([each.pose_in_tcp.position for each in boxes])
    return Shapes(
        [each.name for each in boxes],
        np.ascontiguousarray(
            sweep.positions[:, None] + (sweep.rotations @ offsets.T).swapaxes(1, 2)
        ),
        sweep.rotations[:, None] @ np.array([each.pose_in_tcp.rotation for each in boxes]),
        np.array([each.half_m for each in boxes]),
        np.zeros(len(boxes)),
        np.array([each.round for each in boxes]),
    )


def jaw_shapes(rig: Rig, tcp: Pose, from_m: float, to_m: float) -> tuple[Sweep, Shapes]:
    """The fingers as the gap goes from one width to another, and the TCP meanwhile."""
    count = int(abs(to_m - from_m) / SPACING_M * 2) + 2
    sweep = Sweep(np.tile(tcp.position, (count, 1)), np.tile(tcp.rotation, (count, 1, 1)))
    shapes = tool_shapes(sweep, each_finger(rig, from_m))
    apart = np.linspace(0, (to_m - from_m) / 2, count)[:, None, None] * tcp.rotation[:, 1]
    return sweep, replace(shapes, centres_m=shapes.centres_m + apart * [[-1], [1]])


def link_shapes(model: ArmModel, waypoints_rad: Array, first: int = FIRST_FREE_LINK) -> Shapes:
    """The capsules of the links from `first` on, on joint moves through (N, n) waypoints."""
    owners, centres, axes, half_m, radii = _capsules(model, first)
    overhang_m = np.linalg.norm(centres, axis=1).max(initial=0.0) + half_m.max(initial=0.0)
    steps_m = np.abs(np.diff(waypoints_rad, axis=0)) @ (model.levers_m + overhang_m)
    travel_m = np.cumsum([0.0, *steps_m])
    along_m = np.linspace(0, travel_m[-1], int(np.ceil(travel_m[-1] / SPACING_M)) + 1)
    joints = np.transpose([np.interp(along_m, travel_m, each) for each in waypoints_rad.T])
    base = np.tile(np.eye(4), (len(joints), 1, 1, 1))
    frames = np.concatenate([base, model.frames(joints)], axis=1)[:, owners, :3]
    turns = frames[..., :3]
    return Shapes(
        [f"link {each}" for each in owners],
        np.einsum("nsij,sj->nsi", turns, centres) + frames[..., 3],
        turns @ axes,
        half_m,
        radii,
        np.zeros(len(owners), bool),
    )


@lru_cache(maxsize=4)
def _capsules(model: ArmModel, first: int) -> tuple[list[int], Array, Array, Array, Array]:
    """Each one's link; its centre, axes and half extents in that link's frame; and its radius."""
    links = [model.base, *(joint.link for joint in model.joints)]
    found = [(n, each) for n, link in enumerate(links) if n >= first for each in link.collision]
    spans = [each.end_m - each.start_m for _, each in found]
    return (
        [number for number, _ in found],
        np.array([(each.start_m + each.end_m) / 2 for _, each in found]).reshape(-1, 3),
        np.array([np.linalg.svd(each[None])[2].T for each in spans]).reshape(-1, 3, 3),
        np.array([vector(length(each) / 2) for each in spans]).reshape(-1, 3),
        np.array([each.radius_m for _, each in found]),
    )
