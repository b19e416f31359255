"""What would hold up a box, by the scene's voxels. Lengths are in metres, in the base frame.

A box rests at the height where its centre has support on every side. What no camera has seen is
no support, so a fall is never understated.
"""

import numpy as np

from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SMEAR_M, SceneModel
from motormind_ros.core.scene.voxels import VOXEL_M, decode

_SIDES = np.array([[np.cos(each), np.sin(each)] for each in np.arange(8) * np.pi / 4])
_SUNK_M = 4 * VOXEL_M  # a support may be measured this far above the underside that rests on it


def fall_m(scene: SceneModel, rig: Rig, box: Pose, half_m: Array) -> float:
    """How far its centre would come down if it were let go. One that leans too far topples."""
    upness = np.abs(box.rotation[2])
    standing = int(upness.argmax())
    topples = (upness * half_m[standing] > upness[standing] * half_m).any()
    points = _below(scene, box, half_m)
    rest_z = _rest_z(points, rig, box, half_m)
    return float(box.position[2] - rest_z - (half_m.min() if topples else half_m[standing]))


def falls_on_the_way_m(
    scene: SceneModel, rig: Rig, box: Pose, half_m: Array, places: Array
) -> Array:
    """For an upright box that stands at `box`: its fall if its centre were slid to each (N, 3)."""
    corners = np.array([[x, y, -1] for x in np.linspace(-1, 1, 9) for y in np.linspace(-1, 1, 9)])
    points = np.vstack([_below(scene, box, half_m), box.apply(corners * half_m)])
    rests_z = [_rest_z(points, rig, Pose(each, box.rotation), half_m) for each in places]
    return np.asarray(places[:, 2] - half_m[2] - rests_z)


def _below(scene: SceneModel, box: Pose, half_m: Array) -> Array:
    points = decode(scene.voxels).occupied_m.astype(float)
    bottom_z = box.position[2] - np.abs(box.rotation[2]) @ half_m
    return np.asarray(points[points[:, 2] < bottom_z + _SUNK_M])


def _rest_z(points: Array, rig: Rig, box: Pose, half_m: Array) -> float:
    """The height of what is under it on its lowest side. Depth spreads an edge, which is left."""
    spans_m = np.abs(_SIDES @ box.rotation[:2]) @ half_m
    along_m = (points[:, :2] - box.position[:2]) @ _SIDES.T
    level = np.delete(box.rotation[:2].T, np.abs(box.rotation[2]).argmax(), axis=0)
    within = np.abs((points[:, :2] - box.position[:2]) @ level.T)
    under = (within <= np.abs(level @ box.rotation[:2]) @ half_m).all(axis=1)
    beside = along_m[under] > np.minimum(SMEAR_M, spans_m / 2)
    table_z = float(rig.table.z_at(box.position))
    return float(np.where(beside, points[under, 2:], table_z).max(axis=0, initial=table_z).min())
