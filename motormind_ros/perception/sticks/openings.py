"""Finds a hole in one face of an object, as the part of that face which depth sees through."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from motormind_ros.core.geometry import Array, Pose, from_rpy, length, vector
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.solid import Solid

_CELL_M = 0.001
_LEAST_COSINE = 0.5  # at a more grazing angle, an error in the face's plane looks like a hole
_RIM_M = 0.004  # of a face's edge: its bounding box may be this much too large
_LEAST_RADIUS_M = 0.004
_NEAR_M = 0.02  # to a pointed place


@dataclass(frozen=True, eq=False)
class Face:
    """One side of a solid. The pose's z is its outward normal; sizes are along its x, y and z."""

    pose: Pose
    size_m: Array


@dataclass(frozen=True, eq=False)
class Opening:
    """The largest circle of a face that is seen to be open, and how deep that is seen to go."""

    centre: Array
    radius_m: float
    depth_m: float


def face_towards(solid: Solid, direction: Array) -> Face:
    """The face that looks most nearly along a base-frame unit vector."""
    yaw = math.atan2(direction[1], direction[0]) if solid.round else solid.yaw
    axes, size_m = from_rpy(0.0, 0.0, yaw), vector(solid.length, solid.width, solid.height)
    order = np.roll(np.arange(3), 2 - int(np.abs(direction @ axes).argmax()))
    sign = math.copysign(1.0, direction @ axes[:, order[2]])
    rotation, size_m = axes[:, order] * [1, sign, sign], size_m[order]
    return Face(Pose(solid.centre + rotation[:, 2] * size_m[2] / 2, rotation), size_m)


def find_opening(face: Face, frames: Sequence[PosedFrame], near: Array | None) -> Opening | None:
    """The widest, or the widest about a pointed place. None if no view shows one."""
    half_m = np.maximum(face.size_m[:2] / 2 - _RIM_M, _CELL_M)
    grid = np.meshgrid(*(np.arange(-each, each, _CELL_M) for each in half_m), indexing="ij")
    points = face.pose.apply(np.stack([*grid, np.zeros_like(grid[0])], axis=-1)).reshape(-1, 3)
    behind_m = np.zeros(len(points))
    for posed in frames:
        towards = posed.pose.position - face.pose.position
        if (cosine := towards @ face.pose.rotation[:, 2] / length(towards)) >= _LEAST_COSINE:
            beyond_m = np.nan_to_num(posed.depth_beyond(points))
            through = beyond_m > posed.depth_tolerance_m(posed.depth_of(points))
            behind_m = np.maximum(behind_m, through * beyond_m * cosine)
    is_open = behind_m.reshape(grid[0].shape) > 0
    # What is open out to the edge is beside the object, as at a round one's corners.
    enclosed = ndimage.binary_fill_holes(~is_open) & is_open
    radii_m = _CELL_M * ndimage.distance_transform_edt(enclosed).ravel()
    if near is not None:
        aside = (points - near) @ face.pose.rotation[:, :2]
        radii_m[np.linalg.norm(aside, axis=1) > _NEAR_M] = 0
    if (radius_m := float(radii_m.max())) < _LEAST_RADIUS_M:
        return None
    parts = ndimage.label(enclosed)[0].ravel()
    own = parts == parts[radii_m.argmax()]
    centre = points[own & (radii_m > radius_m - _CELL_M)].mean(axis=0)
    return Opening(centre, radius_m, float(np.percentile(behind_m[own], 90)))
