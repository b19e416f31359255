"""Setting a payload against another object: down onto free table, and then sideways up to it.

Coming straight down, an error would land the payload on the receiver's edge and fault the arm.
Sideways, it only nudges a receiver that is free to slide. Flat sides are turned to meet, with the
fingers left and right of the contact.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Pose
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Solid, turning
from motormind_ros.perception.poses.beside import Contact, contacts
from motormind_ros.perception.poses.release import Placement, drop_m
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    in_base,
    lowest_tcp_z,
    out_of_reach,
    reachable,
    tilted,
    tool,
    yaw_of,
)

DESCENT_GAP_M = 0.02  # a payload comes down no nearer to the receiver, and slides the rest
_OVERSHOOT_M = 0.003  # past contact: noise swells each solid by about 1 mm, and shifts it as much
_TURNED_ERROR_M = 0.002  # a sigma of the grip's offset, which cancels unless the tool turns
_SLIDE_MARGIN_M = 0.008  # around everything but the receiver, and between that and the palm
_FLUSH_M = 0.001
_FRINGE_M = 0.012  # calibration spreads the receiver this far in the height map
_WIDEST_FORCED_M = 0.04
# Costs are in metres of landing height: for a radian, and for a metre of gap that the tool forces.
_TURN_COST, _PROUD_COST = 0.006, 2.0


def slides(
    load: Load,
    receiver: Solid,
    relation: Relation,
    heights: HeightMap,
    tcp: Pose,
    opening_m: float,
    gap_m: float,
    settings: PerceptionSettings,
) -> Iterator[Placement]:
    """Each way that is free on the height map, best first. Raises `NoAnchor` if there is none."""
    rig, present, parts = heights.rig, yaw_of(tcp), tool(heights.rig, opening_m, load.tilt)
    ways = list(contacts(receiver, in_base(load.solid, tcp), relation, present))
    if not ways:
        raise NoAnchor("the receiver has no side that faces that way")
    floor = float(rig.table.z_at(receiver.xy))
    level = floor + load.hang + drop_m(rig, settings)
    yaws, outwards = (
        present + np.array([e.turn for e in ways]),
        np.array([e.outwards for e in ways]),
    )
    touching = np.array([each.xy - load.solid.xy @ turning(present + each.turn) for each in ways])
    proud = np.array([_proud_m(parts, load, receiver.top - level, present, each) for each in ways])
    gaps, turns = np.maximum(proud, gap_m), np.abs(yaws - present)
    overshoot = (_OVERSHOOT_M + 2 * _TURNED_ERROR_M * np.sin(turns / 2)) * (gap_m == 0)
    overshoot *= proud < _FLUSH_M  # the tool itself is never driven into the receiver
    ends = touching + (gaps - overshoot)[:, None] * outwards
    starts = touching + (np.maximum(proud, 0) + DESCENT_GAP_M)[:, None] * outwards
    allowed = reachable(rig, starts) & reachable(rig, ends)
    if not allowed.any():
        raise NoAnchor(out_of_reach(rig, receiver.xy))
    others = heights.without(receiver, _FRINGE_M).lidded().with_unseen(settings.unseen_height_m)
    fringe = receiver.outside_by(others.centres) < _FRINGE_M
    others = replace(others, above=np.where(fringe, np.float32(0), others.above))
    rest = np.maximum(rig.table.z_at(starts), rig.table.z_at(ends)) + load.hang
    z = rest + drop_m(rig, settings)
    for xy in starts, ends:
        allowed &= others.lowest_tcp([load.solid], xy, yaws, _SLIDE_MARGIN_M) < z
        allowed &= others.lowest_tcp(parts, xy, yaws, _SLIDE_MARGIN_M) < z
    if not allowed.any():
        raise NoAnchor("no spot there is seen to be free")
    if not (allowed := allowed & (proud < _WIDEST_FORCED_M)).any():
        raise NoAnchor("the receiver is too tall for the gripper to bring the payload so near")
    cost = [each.cost for each in ways] + _TURN_COST * turns + _PROUD_COST * (gaps - gap_m)
    for i in np.flatnonzero(allowed)[np.argsort(cost[allowed], kind="stable")]:
        height = max(float(z[i]), lowest_tcp_z(rig, starts[i]), lowest_tcp_z(rig, ends[i]))
        start, end = (tilted(each[i], height, yaws[i], load.tilt) for each in (starts, ends))
        yield Placement(end, opening_m, height - rest[i], start, gaps[i] - gap_m)


def _proud_m(parts: list[Solid], load: Load, top: float, yaw: float, way: Contact) -> float:
    """How far the tool reaches past the payload, below a receiver's `top` over the TCP.

    The two fingers come first among the parts. They may touch, and the others need a margin.
    """
    inwards = -turning(yaw + way.turn) @ way.outwards

    def reach(part: Solid) -> float:
        return float(part.xy @ inwards) + part.radius_towards(inwards)

    low = [(index, part) for index, part in enumerate(parts) if part.bottom < top + _SLIDE_MARGIN_M]
    reaches = [reach(part) + _SLIDE_MARGIN_M * (index > 1) for index, part in low]
    return max(reaches, default=0.0) - reach(load.solid)
