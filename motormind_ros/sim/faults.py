"""The faults of the cameras and the disturbances of the scene. The arm's are the driver's."""

import math
from collections.abc import Sequence

from motormind_ros.core.declared import nearest
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import to_rpy
from motormind_ros.core.rig import Rig
from motormind_ros.sim.world import World

CAMERA_FAULTS = ("camera_drop", "camera_stall", "camera_freeze", "camera_skew")
OBJECT_FAULTS = ("move_object", "place_object")

_MAX_SKEW_S = 3600.0
_MAX_MOVE_M = 2.0
_MAX_OVERLAP_M = 0.001


def camera_fault(
    rig: Rig, fault: str, target: str, values: Sequence[float]
) -> tuple[list[str], float]:
    """The cameras meant (all, if none is named), and the skew or whether the fault is on."""
    if target and target not in rig.cameras:
        raise UsageError(f"the rig has no camera '{target}'; {nearest(target, rig.cameras)}")
    if fault == "camera_skew" and not (len(values) == 1 and abs(values[0]) <= _MAX_SKEW_S):
        raise UsageError(f"{fault} takes one value: seconds, at most {_MAX_SKEW_S:g} either way")
    if fault != "camera_skew" and list(values) not in ([], [0], [1]):
        raise UsageError(f"{fault} takes no value to raise it, or 0 to lift it")
    return [target] if target else list(rig.cameras), values[0] if values else 1.0


def disturb(world: World, fault: str, target: str, values: Sequence[float]) -> None:
    """Stand an object on the table, by an offset or at a position, unless something is there."""
    if (
        len(values) not in (2, 3)
        or not all(map(math.isfinite, values))
        or max(map(abs, values[:2])) > _MAX_MOVE_M
    ):
        raise UsageError(
            f"{fault} takes x and y in metres, at most {_MAX_MOVE_M:g}, and optionally a yaw in"
            " radians"
        )
    name = world.scene.resolve(target) or target
    before = world.object_pose(name)
    x, y, yaw = (*values, 0.0)[:3]
    if fault == "move_object":
        x, y, yaw = x + before.position[0], y + before.position[1], yaw + to_rpy(before.rotation)[2]
    world.place_object(name, x, y, yaw)
    if world.overlap_m(name) > _MAX_OVERLAP_M:
        world.set_object(name, before)
        raise UsageError(f"at x {x:.3f} m, y {y:.3f} m, '{name}' would be inside something else")
