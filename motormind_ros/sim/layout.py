"""Places a scene's objects on the table, by seed."""

import math

import numpy as np

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array, Pose, from_rotvec, length, vector
from motormind_ros.core.rig import Table
from motormind_ros.sim.scene import Item, Scene

_FINGER_ROOM_M = 0.035  # a small object still needs room for the open jaws around it
_LAYOUTS = 300
_SPOTS = 100


def radius_of(item: Item) -> float:
    """Of the smallest circle around it, seen from above."""
    x, y, _ = item.size_m
    return (x if item.shape.is_round else math.hypot(x, y)) / 2


def table_pose(table: Table, x: float = 0.0, y: float = 0.0) -> Pose:
    """A frame on the surface, with z along its normal."""
    normal = vector(-table.slope[0], -table.slope[1], 1.0)
    axis = np.cross(vector(z=1.0), normal / length(normal))
    tilt = from_rotvec(axis / np.sinc(math.asin(length(axis)) / math.pi))
    return Pose(vector(x, y, float(table.z_at([x, y]))), tilt)


def resting_pose(item: Item, table: Table, x: float, y: float, yaw_rad: float) -> Pose:
    upright = Pose(vector(z=item.size_m[2] / 2), from_rotvec([0, 0, yaw_rad]))
    return table_pose(table, x, y) @ upright


def _try_centres(scene: Scene, random: np.random.Generator) -> dict[str, Array] | None:
    room = {name: max(radius_of(item), _FINGER_ROOM_M) for name, item in scene.objects.items()}
    centres = {
        name: np.array(item.position_m) for name, item in scene.objects.items() if item.position_m
    }
    for name in sorted(room.keys() - centres.keys(), key=lambda name: (-room[name], name)):
        spots = random.uniform(scene.area.min_m, scene.area.max_m, (_SPOTS, 2))
        for other, centre in centres.items():
            apart = np.linalg.norm(spots - centre, axis=1)
            spots = spots[apart >= room[name] + room[other] + scene.gap_m]
        if not len(spots):
            return None
        centres[name] = spots[0]
    return centres


def lay_out(scene: Scene, table: Table, seed: int) -> dict[str, Pose]:
    random = np.random.default_rng(seed)
    for _ in range(_LAYOUTS):
        if (centres := _try_centres(scene, random)) is not None:
            break
    else:
        raise UsageError("the scene's objects do not fit: enlarge its area or reduce gap_m")
    poses = {}
    for name, item in scene.objects.items():
        yaw_deg = random.uniform(-180, 180) if item.yaw_deg is None else item.yaw_deg
        x, y = centres[name]
        poses[name] = resting_pose(item, table, x, y, math.radians(yaw_deg))
    return poses
