"""Places a scene's objects on the table, by seed."""

import math

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Array, Pose, from_rotvec, from_rpy, length, vector
from motormind_ros.core.rig import Table
from motormind_ros.sim.modelling.extents import reaches_along
from motormind_ros.sim.scene import WALL_M, Item, Scene, Shape
from motormind_ros.sim.scene.parts import parents_first

BELT_TOP_M = 0.001

_FINGER_ROOM_M = 0.035  # a small object still needs room for the open jaws around it
_JITTER_M = 0.008  # about a slot, or a place on the belt
_BELT_YAW_DEG = 25
_UP = np.array([[0.0, 0.0, 1.0]])
_LAYOUTS = 300
_SPOTS = 100
_PARKING_X_M = -20.0  # beyond every camera's range


def radius_of(item: Item) -> float:
    """Of the smallest circle around it, seen from above."""
    x, y, _ = item.size_m
    return (x if item.shape.is_round else math.hypot(x, y)) / 2


def room_for(item: Item) -> float:
    """The radius in metres that is kept clear around it, enough for the open jaws."""
    tilted = item.roll_deg or item.pitch_deg
    return max(length(item.size_m) / 2 if tilted else radius_of(item), _FINGER_ROOM_M)


def table_pose(table: Table, x: float = 0.0, y: float = 0.0) -> Pose:
    """A frame on the surface, with z along its normal."""
    normal = vector(-table.slope[0], -table.slope[1], 1.0)
    axis = np.cross(vector(z=1.0), normal / length(normal))
    tilt = from_rotvec(axis / np.sinc(math.asin(length(axis)) / math.pi))
    return Pose(vector(x, y, float(table.z_at([x, y]))), tilt)


def resting_pose(item: Item, table: Table, x: float, y: float, yaw_rad: float) -> Pose:
    """Of its centre in the base frame, as it stands upright on the table at x and y metres."""
    upright = Pose(vector(z=item.size_m[2] / 2), from_rotvec([0, 0, yaw_rad]))
    return table_pose(table, x, y) @ upright


def off_belt(scene: Scene, spots: Array, radius_m: float) -> NDArray[np.bool_]:
    """For each spot (N, 2), whether a circle of this radius there is clear of any belt."""
    if scene.belt is None:
        return np.ones(len(spots), bool)
    return np.abs(spots[:, 0] - scene.belt.x_m) >= scene.belt.width_m / 2 + radius_m


def parking_spot(scene: Scene, name: str) -> tuple[float, float]:
    """Where an object waits out of sight."""
    return _PARKING_X_M, float(list(scene.objects).index(name))


def feed_order(scene: Scene, seed: int) -> list[str]:
    """The feeder's objects in the order in which this seed brings them."""
    names = list(dict.fromkeys(scene.feeder.objects)) if scene.feeder else []
    return [names[index] for index in np.random.default_rng([seed, 2]).permutation(len(names))]


def _fixed_centres(scene: Scene, seed: int) -> dict[str, Array]:
    places = {name: item.position_m for name, item in scene.objects.items() if item.position_m}
    places |= scene.places_m
    signals = [name for name, item in scene.objects.items() if item.shape.is_signal]
    fed = feed_order(scene, seed)
    places |= {name: parking_spot(scene, name) for name in (*signals, *fed)}
    if scene.feeder:
        places[fed[0]] = scene.feeder.at_m
    return {name: np.array(place) for name, place in places.items()}


def _try_centres(scene: Scene, seed: int, random: np.random.Generator) -> dict[str, Array] | None:
    room = {name: room_for(item) for name, item in scene.objects.items()}
    centres = _fixed_centres(scene, seed)
    for name in reversed(parents_first(scene.objects)):  # each needs room for those that it places
        if parent := (item := scene.objects[name]).parent:
            beyond_m = length(item.position_m or 0) + room.pop(name) if item.relative_to else 0
            room[parent] = max(room[parent], beyond_m)
            room.pop(name, None)
            centres.pop(name, None)
    for place, name in enumerate(scene.on_belt):
        assert scene.belt
        centre = np.array([scene.belt.x_m, scene.belt.lead_y_m - place * scene.belt.spacing_m])
        centres[name] = centre + random.uniform(-_JITTER_M, _JITTER_M, 2)
    for name in sorted(room.keys() - centres.keys(), key=lambda name: (-room[name], name)):
        if scene.slots_m:
            spots = random.permutation(scene.slots_m) + random.uniform(-_JITTER_M, _JITTER_M, 2)
        else:
            spots = random.uniform(scene.area.min_m, scene.area.max_m, (_SPOTS, 2))
        spots = spots[off_belt(scene, spots, room[name])]
        for other, centre in centres.items():
            apart = np.linalg.norm(spots - centre, axis=1)
            spots = spots[apart >= room[name] + room[other] + scene.gap_m]
        if not len(spots):
            return None
        centres[name] = spots[0]
    return centres


def lay_out(scene: Scene, table: Table, seed: int) -> dict[str, Pose]:
    """Each object's starting pose in the base frame. Raises `UsageError` if they do not fit."""
    random = np.random.default_rng(seed)
    for _ in range(_LAYOUTS):
        if (centres := _try_centres(scene, seed, random)) is not None:
            break
    else:
        raise UsageError("the scene's objects do not fit: enlarge its area or reduce gap_m")
    feet = {}  # a level frame under each
    for name, item in scene.objects.items():
        if item.parent:
            continue
        riding = name in scene.on_belt
        most = _BELT_YAW_DEG if riding else 180  # long things lie across the belt
        yaw_deg = random.uniform(-most, most) if item.yaw_deg is None else item.yaw_deg
        x, y = centres[name]
        feet[name] = table_pose(table, x, y).moved((0, 0, BELT_TOP_M * riding)) @ Pose(
            rotation=from_rotvec([0, 0, math.radians(yaw_deg)])
        )
    for name in parents_first(scene.objects):
        if parent := (item := scene.objects[name]).parent:
            feet[name] = feet[parent] @ _foot_in_parent(item, scene.objects[parent])
    return {name: feet[name] @ _above_foot(item) for name, item in scene.objects.items()}


def _above_foot(item: Item) -> Pose:
    """Its centre, in a level frame on whatever carries it."""
    tilt = Pose(rotation=from_rpy(math.radians(item.roll_deg), math.radians(item.pitch_deg), 0))
    return tilt.moved(vector(z=item.height_m + reaches_along(item, tilt, -_UP)[0]))


def _foot_in_parent(item: Item, parent: Item) -> Pose:
    centre, (x, y) = _above_foot(parent), item.position_m or (0.0, 0.0)
    z = 0.0
    if item.shape is Shape.HANDLE:
        x, z = -(parent.size_m[0] + item.size_m[0]) / 2, centre.position[2] - item.size_m[2] / 2
    elif item.inside or (item.on and parent.shape.is_dish):
        z = parent.height_m + _floor_m(parent, x, y)
    elif item.on:
        z = centre.position[2] + reaches_along(parent, centre, _UP)[0]
    return Pose(vector(x - item.open_m, y, z), from_rotvec([0, 0, math.radians(item.yaw_deg or 0)]))


def _floor_m(holder: Item, x: float, y: float) -> float:
    """The height of its floor above its underside, at this place in its own frame."""
    if holder.mesh is None:
        return WALL_M
    parts = [hull * holder.size_m for hull in holder.mesh.geometry().hulls]
    under = [
        e for e in parts if ((e.min(axis=0)[:2] <= (x, y)) & (e.max(axis=0)[:2] >= (x, y))).all()
    ]
    return holder.size_m[2] / 2 + max((e[:, 2].max() for e in under), default=-holder.size_m[2] / 2)
