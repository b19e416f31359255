"""Where to grip a handle or a knob, from the depth around it. This needs depth to a millimetre."""

import math
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.grasping.jaws import settable
from motormind_ros.perception.localization.faces import upright_face
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, clusters
from motormind_ros.perception.localization.solid import Solid, wrapped
from motormind_ros.perception.scene.robot_geometry import (
    RobotGeometry,
    corners,
    out_of_reach,
    pointing_down,
    reachable,
    wrist_box,
    yaw_of,
)

_CLOUD_PIXELS = 310_000
_AROUND_M, _ABOVE_M = 0.08, 0.025  # how far from the fix its points are looked for
_LEAST_FACE_M = 0.12  # a narrower face is the knob's own
_STANDS_OUT_M = (0.012, 0.06)  # a handle, from its face
_BAR_M = 0.008  # from a handle's front to where the pads meet it
_PLAY_M = 0.016
_CLEAR_M = 0.014  # of what stands before it: `_BAR_M`, and the whole-arm check's margin
_PITCHES = np.radians(np.arange(0, 91, 5))  # below level
_BEST_PITCH = math.radians(30)  # keeps the wrist off the table, and the pads on the bar
_KNOB_DEPTH_M = 0.015
_DRAWER_M = 0.24  # the width that is assumed


@dataclass(frozen=True, eq=False)
class Mechanism:
    """How to grip a handle or a knob: the TCP's pose in the base frame, and the jaws' gap."""

    grip: Pose
    opening_m: float
    outwards: Array | None  # the way that a handle pulls; None for a knob, which turns upright


def fine_cloud(frame_set: FrameSet, robot: RobotGeometry) -> Array:
    """What the cameras with fine depth show, but for the table and the robot."""
    posed_frames = [
        posed for posed in frame_set.posed_frames if posed.has_depth and posed.camera.fine_depth
    ]
    clouds = [(posed, posed.cloud(_CLOUD_PIXELS)) for posed in posed_frames]
    return np.vstack(
        [np.empty((0, 3)), *(each[robot.is_foreground(s, each)] for s, each in clouds)]
    )


def find_handle(centre: Array, cloud: Array, rig: Rig, tcp: Pose, pull_m: float) -> Mechanism:
    """The grip on a bar that stands out from an upright face near `centre`. Raises `NoAnchor`."""
    _, level = _around(centre, cloud, rig)
    if (found := _bar(level, centre)) is None:
        raise NoAnchor("depth shows no bar that stands out from an upright face there")
    return _handle(*found, cloud, rig, tcp, pull_m)


def lane_of(handle: Mechanism, pull_m: float) -> Solid:
    """What its drawer will pass over, at the handle's height."""
    assert handle.outwards is not None
    x, y, z = handle.grip.position + pull_m / 2 * handle.outwards
    yaw = math.atan2(handle.outwards[1], handle.outwards[0])
    return Solid(np.array([x, y]), z - _ABOVE_M, z + _ABOVE_M, pull_m, _DRAWER_M, yaw)


def find_knob(centre: Array, cloud: Array, rig: Rig, tcp: Pose) -> Mechanism:
    """The grip on an upright knob near `centre`. Raises `NoAnchor`."""
    near, _ = _around(centre, cloud, rig)
    return _knob(near, centre, rig, tcp)


def _around(centre: Array, cloud: Array, rig: Rig) -> tuple[Array, Array]:
    """The points near a centre as seen from above, and those of them at its height."""
    if not reachable(rig, centre[:2]):
        raise NoAnchor(out_of_reach(rig, centre[:2]))
    near = cloud[np.linalg.norm(cloud[:, :2] - centre[:2], axis=1) < _AROUND_M]
    level = near[np.abs(near[:, 2] - centre[2]) < _ABOVE_M]
    if len(level) < LEAST_POINTS:
        raise NoAnchor("depth shows nothing to grip there")
    return near, level


def _bar(points: Array, centre: Array) -> tuple[Array, Array] | None:
    """Its points, and the normal of the face behind it."""
    beside = np.abs(points[:, 2] - centre[2]) > _BAR_M  # or its own front might pass for the face
    face = upright_face(points[beside], centre)
    if face is None or face.width_m < _LEAST_FACE_M:
        return None
    out = face.before(points)
    proud = points[(out > _STANDS_OUT_M[0]) & (out < _STANDS_OUT_M[1])]
    bars = [proud[part] for part in clusters(proud, 0.008)] if len(proud) else []
    bar = min(bars, key=lambda each: length(each.mean(axis=0) - centre), default=None)
    if bar is None or face.points[:, 2].max() < bar[:, 2].max():
        return None
    return bar, face.normal


def _handle(bar: Array, out: Array, cloud: Array, rig: Rig, tcp: Pose, pull_m: float) -> Mechanism:
    """The jaws close on the bar from above and below, at the pitch that touches least else."""
    up = vector(z=1)
    axes = np.array([out, np.cross(up, out), up])
    low, high = np.percentile(bar @ axes.T, [2, 98], axis=0)
    point = np.array([high[0] - _BAR_M, *(low + high)[1:] / 2]) @ axes
    opening = settable(rig, high[2] - low[2] + _PLAY_M)
    cloud = cloud[np.linalg.norm(cloud - point, axis=1) < pull_m + 0.35]
    widest_m = max(size[0] for _, size in _parts(rig, opening))  # along the bar, at any pitch
    cloud = cloud[np.abs((cloud - point) @ axes[1]) < widest_m / 2 + _CLEAR_M]
    local = cloud @ axes.T
    others = cloud[((local < low - 0.004) | (local > high + 0.004)).any(axis=1)]
    is_ahead = (others - point) @ out > 2 * _BAR_M  # the rest comes along, or stays behind
    ahead, furniture = others[is_ahead], others[~is_ahead]
    options = []
    for pitch in _PITCHES:
        z = -math.cos(pitch) * out - math.sin(pitch) * up
        both = (np.column_stack([x, np.cross(z, x), z]) for x in (axes[1], -axes[1]))
        pose = min((Pose(point, each) for each in both), key=lambda e: length(tcp.offset_to(e)[1]))
        boxes = [(pose @ part, size) for part, size in _parts(rig, opening)]
        tips = np.vstack([corners(*box) for box in boxes])
        if (tips[:, 2] - rig.table.z_at(tips)).min() > rig.workspace.floor_margin_m + 0.004:
            if (touch_m := _depths(furniture, boxes).max(initial=0.0)) > _BAR_M:
                continue
            wide = [(place, size + 2 * _CLEAR_M) for place, size in boxes]
            pulls = [_depths(ahead - each * out, wide) for each in np.arange(0, pull_m, 0.04)]
            touch_m = pulls[0].max(initial=touch_m)
            cost = touch_m + 0.3 * np.max(pulls, initial=0.0) + 0.002 * abs(pitch - _BEST_PITCH)
            options.append((cost, touch_m, pose, ahead[np.max(pulls, axis=0) > 0, :2]))
    if not options:
        raise NoAnchor("the table and the furniture leave the gripper no room at that handle")
    _, touch_m, pose, struck = min(options, key=lambda option: option[0])
    if touch_m > _BAR_M:
        raise InTheWay("something stands in front of that handle", struck.tolist())
    return Mechanism(pose, opening, out)


def _parts(rig: Rig, opening_m: float) -> list[tuple[Pose, Array]]:
    """Fingers, palm and wrist as boxes in the TCP's frame."""
    jaws, flange = rig.gripper, rig.arm.tcp_offset_m
    tip, palm = jaws.tip_beyond_tcp_m, jaws.palm_behind_tcp_m
    finger = vector(jaws.finger_width_m, jaws.finger_thickness_m, tip + palm)
    y = (opening_m + jaws.finger_thickness_m) / 2
    return [
        *((Pose(vector(0, side * y, (tip - palm) / 2)), finger) for side in (-1, 1)),
        (Pose(vector(z=-(palm + flange) / 2)), vector(*jaws.palm_size_m, flange - palm)),
        wrist_box(rig),
    ]


def _depths(points: Array, boxes: list[tuple[Pose, Array]]) -> Array:
    """How far each point lies inside any box; 0 outside them all."""
    deepest = np.zeros(len(points))
    for pose, size in boxes:  # one coordinate after another in memory, which is far faster
        local = pose.rotation.T @ points.T - (pose.position @ pose.rotation)[:, None]
        inside = (size[:, None] / 2 - np.abs(local)).min(axis=0)
        deepest = np.maximum(deepest, inside)
    return deepest


def _knob(near: Array, centre: Array, rig: Rig, tcp: Pose) -> Mechanism:
    """From above, across the narrow side of its top."""
    over = near[np.linalg.norm(near[:, :2] - centre[:2], axis=1) < _AROUND_M / 2]
    top = float(over[:, 2].max(initial=centre[2]))
    upper = near[np.abs(near[:, 2] - top + _KNOB_DEPTH_M / 2) < _KNOB_DEPTH_M]
    if not len(upper) or not (parts := clusters(upper, 0.008)):
        raise NoAnchor("depth shows nothing to grip there")
    xy = upper[min(parts, key=lambda part: length(upper[part].mean(axis=0) - centre)), :2]
    axes = np.linalg.eigh(np.cov(xy.T))[1].T
    low, high = np.percentile(xy @ axes.T, [1, 99], axis=0)
    if (width := high[0] - low[0]) > rig.gripper.max_opening_m - _PLAY_M / 2:
        raise NoAnchor(f"it is {width * 1e3:.0f} mm wide, which is too much for the jaws")
    yaw = yaw_of(tcp) + wrapped(math.atan2(axes[1, 1], axes[1, 0]) - yaw_of(tcp), math.pi)
    grip = pointing_down((low + high) / 2 @ axes, top - _KNOB_DEPTH_M, yaw)
    return Mechanism(grip, settable(rig, width + 1.5 * _PLAY_M), None)
