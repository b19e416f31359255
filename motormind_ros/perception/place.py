"""Where to set a payload down, and where to push an object to."""

import math
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.words import mm
from motormind_ros.perception.grasping.interface import NoAnchor
from motormind_ros.perception.grasping.jaws import is_flat_dish
from motormind_ros.perception.localization.solid import Located, Solid, heading, turning, wrapped
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    in_base,
    lowest_tcp_z,
    out_of_reach,
    pointing_down,
    reachable,
    tool,
    yaw_of,
)

DIRECTIONS = {
    Relation.LEFT_OF: np.array([0.0, 1.0]),
    Relation.RIGHT_OF: np.array([0.0, -1.0]),
    Relation.IN_FRONT_OF: np.array([-1.0, 0.0]),
    Relation.BEHIND: np.array([1.0, 0.0]),
}
_RELEASE_PLAY_M = 0.016
_TURNS = np.radians([0, -20, 20, -45, 45, -70, 70, -90, 90, 180])
_TURN_COST = 0.006  # metres of landing height that are worth a radian
_FREE_PUSH_M = 0.1
_RUN_UP_M = 0.012
_PRESS_M = 0.008


@dataclass(frozen=True, eq=False)
class Placement:
    pose: Pose
    opening_m: float
    fall_m: float


def plan_place(
    load: Load,
    receiver: Located | None,
    relation: Relation,
    heights: HeightMap,
    tcp: Pose,
    gap_m: float,
    settings: PerceptionSettings,
) -> Placement:
    rig, present = heights.rig, yaw_of(tcp)
    opening = min(gap_m + _RELEASE_PLAY_M, rig.gripper.max_opening_m)
    held = in_base(load.solid, tcp)
    onto = receiver if relation in (Relation.IN, Relation.ON, Relation.OTHER) else None
    turns = list(_TURNS)
    if onto:
        spots, costs = _over(onto.solid, relation)
        if not (onto.solid.round or held.round):
            turns += [
                wrapped(onto.solid.yaw - held.yaw, period) for period in (math.pi, math.pi / 2)
            ]
        if not onto.measured and onto.solid.hollow is None and relation is Relation.IN:
            heights = heights.without(onto.solid, 0).with_solids([replace(onto.solid, hollow=True)])
    elif receiver:
        spots, costs = _beside(receiver.solid, held, relation, settings.beside_m)
    else:
        spots, costs = _grid(held.xy, np.linspace(-0.24, 0.24, 13), 0.0, 0.03)
        turns = [0.0]

    # Every spot for the payload's centre, at every yaw, and where that puts the TCP.
    yaws = np.repeat(present + np.array(turns), len(spots))
    xy = np.vstack([spots - load.solid.xy @ turning(present + turn) for turn in turns])
    cost = np.concatenate([costs + _TURN_COST * abs(turn) for turn in turns])
    if onto and onto.solid.hollow is not False:
        cost += np.concatenate([_overhang(held, turn, spots, onto) for turn in turns])
    elif onto and not (onto.solid.round or held.round):
        askew = [abs(wrapped(held.yaw + turn - onto.solid.yaw, math.pi / 2)) for turn in turns]
        cost += 2 * _TURN_COST * np.repeat(askew, len(spots))
    elif not onto:
        heights = heights.lidded().with_unseen(settings.unseen_height_m)
    allowed = reachable(rig, xy)
    if not allowed.any():
        raise NoAnchor(out_of_reach(rig, spots[int(costs.argmin())]))
    xy, yaws, cost = xy[allowed], yaws[allowed], cost[allowed]

    margin = 0.004 if onto else 0.016
    landing = heights.lowest_tcp([load.solid], xy, yaws, margin)
    if onto and onto.solid.hollow is False:  # its own fit knows the top better than one cell does
        top = onto.solid.top + load.hang
        landing = np.where(landing < top + 0.008, top, landing)
    drop = max(settings.drop_m, rig.workspace.floor_margin_m + 0.001)
    if receiver and onto and not receiver.measured:
        drop += receiver.error_m / 2
    z = np.maximum(landing + drop, heights.lowest_tcp(tool(rig, opening), xy, yaws, 0.008) + 0.003)
    best = int(np.argmin(z - rig.table.z_at(xy) + cost))
    if not onto and landing[best] - load.hang > float(rig.table.z_at(xy[best])) + 0.008:
        raise NoAnchor("no spot there is seen to be free")
    if onto and onto.solid.hollow is False and landing[best] - load.hang > onto.solid.top + 0.012:
        raise NoAnchor("something else already stands there")
    rest = landing[best]
    if (
        onto and onto.measured and onto.solid.hollow and heights.guessed is not None
    ):  # a floor that no camera sees may be the lowest of all
        floor = onto.solid.bottom - float(rig.table.z_at(onto.solid.xy))
        deepest = replace(
            heights, above=np.where(heights.guessed, np.float32(floor), heights.above)
        )
        rest = min(rest, deepest.lowest_tcp([load.solid], xy[[best]], yaws[[best]], margin)[0])
    if (fall := z[best] - rest) > max(settings.max_fall_m, drop + 1e-6):
        raise NoAnchor(
            f"the gripper cannot go lower there: the load would fall {mm(fall)}, "
            f"and the limit is {mm(settings.max_fall_m)} (perception.max_fall_m)"
        )
    height = max(float(z[best]), lowest_tcp_z(rig, xy[best]))
    return Placement(pointing_down(xy[best], height, yaws[best]), opening, height - rest)


def _grid(centre: Array, steps: Array, yaw: float, cost_per_m: float) -> tuple[Array, Array]:
    offsets = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) @ turning(yaw)
    return centre + offsets, cost_per_m * np.linalg.norm(offsets, axis=1)


def _over(receiver: Solid, relation: Relation) -> tuple[Array, Array]:
    if receiver.hollow is not True and receiver.width < 0.12:
        return receiver.xy[None], np.zeros(1)
    steps = np.linspace(-0.3, 0.3, 7) * receiver.length
    spots, costs = _grid(receiver.xy, steps, receiver.yaw, 0.6 if relation is Relation.ON else 0.3)
    inside = receiver.outside_by(spots) < -0.15 * receiver.width
    return spots[inside], costs[inside]


def _overhang(held: Solid, turn: float, spots: Array, receiver: Located) -> Array:
    """How far the payload may reach over the rim, given the error bar."""
    outline = replace(held, xy=np.zeros(2), yaw=held.yaw + turn).outline(16)
    beyond = receiver.solid.outside_by(spots[:, None] + outline).max(axis=1)
    return np.maximum(beyond + receiver.error_m + 0.004, 0)


def _beside(receiver: Solid, thing: Solid, relation: Relation, gap_m: float) -> tuple[Array, Array]:
    """Spots for a thing's centre next to the receiver, and how far each is from the ideal."""
    if relation in DIRECTIONS:
        ahead = math.atan2(*DIRECTIONS[relation][::-1])
        sides = [(ahead + turn, 0.02 * abs(turn)) for turn in np.radians([0, -15, 15, -30, 30])]
        gaps = gap_m + np.array([0.0, 0.02, 0.045, 0.08])
    else:
        ahead = math.atan2(*(thing.xy - receiver.xy)[::-1])
        sides = [(ahead + turn, 0.002 * abs(turn)) for turn in np.radians(range(-180, 180, 30))]
        gaps = gap_m + np.array([0.0, 0.02])
    spots, costs = [], []
    for side, cost in sides:
        towards = heading(side)
        touching = receiver.radius_towards(towards) + thing.radius_towards(towards)
        spots += [receiver.xy + (touching + gap) * towards for gap in gaps]
        costs += [cost + 0.1 * (gap - gap_m) for gap in gaps]
    return np.array(spots), np.array(costs)


def plan_push(
    target: Located,
    receiver: Located | None,
    relation: Relation,
    heights: HeightMap,
    tcp: Pose,
    settings: PerceptionSettings,
) -> tuple[Pose, Pose]:
    """Where the closed fingers start and end a straight push."""
    rig, solid = heights.rig, target.solid
    others = heights.without(solid, 0.008)
    if receiver is None:
        away = DIRECTIONS.get(relation, solid.xy / max(length(solid.xy), 1e-9))
        goals, costs = (solid.xy + _FREE_PUSH_M * away)[None], np.zeros(1)
    elif relation in (Relation.IN, Relation.ON):
        goals, costs = receiver.solid.xy[None], np.zeros(1)
    else:
        goals, costs = _beside(receiver.solid, solid, relation, settings.beside_m)
    if rig.arm.compliant and is_flat_dish(solid):
        return _drag(solid, goals[int(costs.argmin())], heights, tcp)
    parts, best = tool(rig, 0.0), None
    z = max(solid.bottom + min(0.3 * solid.height, 0.015), lowest_tcp_z(rig, solid.xy))
    for goal, cost in zip(goals, costs, strict=True):
        along = (goal - solid.xy) / max(length(goal - solid.xy), 1e-9)
        behind = solid.radius_towards(along) + rig.gripper.finger_thickness_m
        start = solid.xy - (behind + target.error_m + _RUN_UP_M) * along
        end = goal - behind * along
        if not reachable(rig, np.array([start, end])).all():
            continue
        # The back of a finger is the widest flat face, so the jaws' axis lies along the push.
        yaw = yaw_of(tcp) + wrapped(math.atan2(*along[::-1]) + math.pi / 2 - yaw_of(tcp), math.pi)
        path = np.linspace(start, end, 12)
        blocked = max(float(others.lowest_tcp(parts, path, np.full(12, yaw), 0.004).max()) - z, 0)
        if best is None or blocked + cost < best[0]:
            best = (blocked + cost, blocked, start, end, yaw)
    if best is None:
        raise NoAnchor(out_of_reach(rig, goals[0]))
    _, blocked, start, end, yaw = best
    if blocked > 0.004:
        raise NoAnchor("something stands in the way of a straight push")
    z = max(z + blocked, lowest_tcp_z(rig, start), lowest_tcp_z(rig, end))
    return pointing_down(start, z, yaw), pointing_down(end, z, yaw)


def _drag(dish: Solid, goal: Array, heights: HeightMap, tcp: Pose) -> tuple[Pose, Pose]:
    """The fingertips press into a dish ahead of its middle, so it trails them and cannot veer."""
    rig, along = heights.rig, (goal - dish.xy) / max(length(goal - dish.xy), 1e-9)
    start, end = (each + dish.width / 4 * along for each in (dish.xy, goal))
    if not reachable(rig, np.array([start, end])).all():
        raise NoAnchor(out_of_reach(rig, goal))
    *jaws, palm = tool(rig, 0.0)[:3]
    present, path = yaw_of(tcp), np.linspace(start, end, 12)
    floor = float(heights.lowest_tcp(jaws, start[None], np.array([present]), 0.0)[0])
    z = max(floor - _PRESS_M, lowest_tcp_z(rig, start))
    for turn in sorted(np.radians(np.arange(-90, 90, 15)), key=abs):
        if heights.lowest_tcp([palm], path, np.full(12, present + turn), 0.004).max() < z:
            return pointing_down(start, z, present + turn), pointing_down(end, z, present + turn)
    raise NoAnchor("something stands in the way of a straight push")
