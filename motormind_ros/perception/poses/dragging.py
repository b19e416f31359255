"""One straight drag of a flat dish, by an arm that yields.

The fingertips press into the dish ahead of its middle, so it trails them and cannot veer.
"""

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.jaws import is_flat_dish
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.poses.strokes import Stroke
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    lowest_tcp_z,
    out_of_reach,
    pointing_down,
    reachable,
    tool,
)

_PRESS_M = 0.008
_PALM_MARGIN_M = 0.004
_TURNS_RAD = sorted(np.radians(np.arange(-90, 90, 15)), key=abs)
_TURN_COST = 0.001  # metres, for a radian
_STEPS = 12


def is_dragged(solid: Solid, rig: Rig) -> bool:
    """Whether the fingers go into it, and not behind it."""
    return rig.arm.compliant and is_flat_dish(solid)


def pressing_z(dish: Solid, heights: HeightMap) -> float:
    """The TCP's base-frame height at which closed fingers bear on its floor."""
    jaws = tool(heights.rig, 0.0)[:2]
    return float(heights.lowest_tcp(jaws, dish.xy[None], np.zeros(1), 0.0)[0]) - _PRESS_M


def drags(
    dish: Located, way: Array, last: bool, z: float, others: HeightMap, yaw: float
) -> list[tuple[float, Stroke]]:
    """One for each yaw that leaves the palm room, with its cost, best first. Raises `NoAnchor`."""
    rig, start = others.rig, dish.solid.xy + dish.solid.width / 4 * way / length(way)
    path = np.linspace(start, start + way, _STEPS)
    if not (within := reachable(rig, path)).all():
        raise NoAnchor(out_of_reach(rig, path[within.argmin()]))
    z, yaws = max(z, lowest_tcp_z(rig, start)), yaw + np.array(_TURNS_RAD)
    along = np.tile(path, (len(yaws), 1)), yaws.repeat(_STEPS)
    lowest = others.lowest_tcp(tool(rig, 0.0)[2:3], *along, _PALM_MARGIN_M)
    if not len(free := yaws[lowest.reshape(-1, _STEPS).max(axis=1) < z]):
        raise NoAnchor("something stands in the way of the gripper")

    def stroke(heading: float) -> Stroke:
        ends = (pointing_down(each, z, heading) for each in (start, start + way))
        return Stroke(next(ends), next(ends), (dish,), last)

    return [(_TURN_COST * abs(each - yaw), stroke(each)) for each in free]
