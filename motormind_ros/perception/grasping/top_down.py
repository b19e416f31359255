"""The default grasp planner: from above, across the object or astride a container's rim."""

import math
from dataclasses import replace
from itertools import compress

import numpy as np

from motormind_ros.core.errors import NoAnchor, TooUncertain
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, length
from motormind_ros.perception.grasping.candidates import (
    GraspCandidate,
    antipodal_grasps,
    rim_grasps,
)
from motormind_ros.perception.grasping.clearance import AMPLE_M, Descents, least_overlap_m
from motormind_ros.perception.grasping.interface import Grasp, GraspRequest
from motormind_ros.perception.grasping.jaws import LEAST_PLAY_M
from motormind_ros.perception.localization.solid import wrapped
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import (
    lowest_tcp_z,
    out_of_reach,
    pointing_down,
    reachable,
    yaw_of,
)

_TIMING_S = 1.0  # how early or late the fingers may arrive at a moving object
_LEADS_S = _TIMING_S, 2.5  # before they close, the fingers pass its top, and leave the hover
_BATCH = 60  # candidates are checked cheapest first, so many at a time
_MOST_GRASPS, _MOST_ROOMY = 8, 3
_PALM_ROOM_M = 0.01
_ALIKE_M, _ALIKE_RAD = 0.005, 0.35
_CRAMPED_M = 0.008
_GRAZES_M = 0.016
_RAISED_M = 0.002  # any higher, a candidate's own test of its slope no longer holds
# Costs are in metres of grasp depth lost to an obstacle.
_SNAG_COST = 0.5  # a metre by which a finger would reach below something that sticks out
_GRAZE_COST = 0.5  # a metre by which a finger's edge passes too near to a neighbour
_SLIP_COST = 0.015
_TURN_COST = 0.003  # a radian
_ASKEW_COST = 0.05  # a radian off square, where that is asked for
_UNSEEN_COST = 0.012  # both fingers in space that no camera has seen


class TopDownPlanner:
    """Ranks by grasp depth, play, lever, how squarely the pads meet, and the wrist's turn."""

    def plan(self, request: GraspRequest) -> list[Grasp]:
        """See `GraspPlanner`."""
        ranked = self._ranked(request, cramped=False)
        if not ranked or _grazes(ranked[0], request):
            ranked = self._ranked(request, cramped=True)
        if ranked:
            return ranked
        if not self._ranked(replace(request, scene=HeightMap.empty(request.rig)), cramped=True):
            raise _no_hold(request)
        raise NoAnchor("its neighbours leave no room for the fingers on any side")

    def _ranked(self, request: GraspRequest, cramped: bool) -> list[Grasp]:
        rig, solid = request.rig, request.target.solid
        error_m = request.target.error_m + _TIMING_S * length(request.velocity)
        target = replace(request.target, error_m=error_m)
        seen, points = request.clearance.points
        if solid.top - lowest_tcp_z(rig, solid.xy) + rig.gripper.tip_beyond_tcp_m < 0.004:
            raise NoAnchor(f"it is {mm(solid.height)} tall, which leaves the fingers no hold")
        moving = bool(request.velocity.any())
        candidates = antipodal_grasps(target, points, rig, yaw_of(request.tcp), cramped, moving)
        if request.square and not solid.round:
            candidates = [
                replace(e, cost=e.cost + _ASKEW_COST * abs(wrapped(e.yaw - solid.yaw, math.pi / 2)))
                for e in candidates
            ]
        candidates += rim_grasps(target, seen, rig) if solid.hollow else []
        if not candidates:
            raise _no_hold(request)
        candidates = [each for each in candidates if reachable(rig, each.xy)]
        if not candidates:
            raise NoAnchor(out_of_reach(rig, solid.xy))
        candidates.sort(key=lambda each: each.cost)
        ranked: list[tuple[float, Grasp]] = []
        for start in range(0, len(candidates), _BATCH):
            if ranked and ranked[0][0] <= candidates[start].cost:  # checking only adds to a cost
                break
            ranked += _checked(candidates[start : start + _BATCH], request)
            ranked.sort(key=lambda pair: pair[0])
        grasps = [grasp for _, grasp in ranked]
        best = _unlike(grasps)
        return best + [e for e in _unlike(_roomy(grasps, request))[:_MOST_ROOMY] if e not in best]


def _descents(grasps: list[Grasp]) -> tuple[Descents, Array]:
    """With the heights at which they end."""
    positions = np.array([each.pose.position for each in grasps]).reshape(-1, 3)
    yaws, openings = [yaw_of(each.pose) for each in grasps], [each.opening_m for each in grasps]
    return Descents(positions[:, :2], np.array(yaws), np.array(openings)), positions[:, 2]


def _roomy(grasps: list[Grasp], request: GraspRequest) -> list[Grasp]:
    """Those whose palm is well clear. The whole-arm check may refuse all that only just are."""
    return list(compress(grasps, request.clearance.palm_room_m(*_descents(grasps)) > _PALM_ROOM_M))


def _grazes(grasp: Grasp, request: GraspRequest) -> bool:
    """Whether a finger's edge passes so near to a neighbour that off the middle may be better."""
    return bool(request.clearance.beside_edges_m(*_descents([grasp]))[0] < _GRAZES_M)


def _checked(candidates: list[GraspCandidate], request: GraspRequest) -> list[tuple[float, Grasp]]:
    """The candidates that still grip when they stop short of a collision, with their costs."""
    clearance = request.clearance
    both = [replace(each, yaw=each.yaw + half) for each in candidates for half in (0, math.pi)]
    descents = Descents(
        np.array([each.xy for each in both]),
        np.array([each.yaw for each in both]),
        np.array([each.opening_m for each in both]),
    )
    wanted = np.array([max(each.z, lowest_tcp_z(request.rig, each.xy)) for each in both])
    z = np.max([wanted, clearance.over_neighbours(descents), clearance.over_target(descents)], 0)
    grips = clearance.overlap_m(descents, z) >= least_overlap_m(request.target.solid)
    slipping = clearance.on_a_slope(descents, z) & ~np.array([each.rim for each in both])
    grips &= ~slipping | (z - wanted < _RAISED_M)
    grips &= ~clearance.squeezes_out(descents, z)
    # What travels along the gap between the fingers cannot run into one of them.
    gaps = np.column_stack([-np.sin(descents.yaws), np.cos(descents.yaws)])
    costs = z - wanted + np.abs(gaps @ request.velocity) * _TIMING_S
    if request.velocity.any():  # the fingers come down ahead of it, nearer to what leads it
        ahead = [descents.moved(request.velocity * each) for each in _LEADS_S]
        grips &= clearance.over_target(ahead[0]) <= z
        snags = [clearance.beside_footprint(each) for each in ahead]
        costs += _SNAG_COST * np.maximum(np.mean(snags, axis=0) - z, 0)
    costs += _SNAG_COST * np.maximum(clearance.over_fringe(descents) - z, 0)
    costs += _GRAZE_COST * (AMPLE_M - clearance.beside_edges_m(descents, z))
    costs += _SLIP_COST * slipping
    costs += _UNSEEN_COST * clearance.unseen(descents, z)
    costs += _TURN_COST * np.abs([wrapped(each.yaw - yaw_of(request.tcp)) for each in both])
    costs += [each.cost for each in both]
    return [
        (
            costs[i],
            Grasp(
                pointing_down(both[i].xy, z[i], both[i].yaw),
                both[i].opening_m,
                both[i].rim,
                bool(z[i] - wanted[i] > _CRAMPED_M),
            ),
        )
        for i in np.flatnonzero(grips)
    ]


def _unlike(ranked: list[Grasp]) -> list[Grasp]:
    """The best of each place and heading, since what blocks the arm at one blocks its like too."""
    kept: list[Grasp] = []
    for grasp in ranked:
        offsets = (each.pose.offset_to(grasp.pose) for each in kept)
        if not any(
            length(shift) < _ALIKE_M and length(turn) < _ALIKE_RAD for shift, turn in offsets
        ):
            kept.append(grasp)
        if len(kept) == _MOST_GRASPS:
            break
    return kept


def _no_hold(request: GraspRequest) -> NoAnchor:
    solid, widest = request.target.solid, request.rig.gripper.max_opening_m
    if solid.width <= widest - LEAST_PLAY_M:
        return NoAnchor("it has no two sides that face each other, so the jaws would slip off")
    size = f"it is {mm(solid.width)} wide, the jaws open to {mm(widest)}"
    if solid.hollow is None:
        return TooUncertain(f"{size}, and no camera shows whether it has a rim to pinch")
    lack = "its rim gives the fingers no hold" if solid.hollow else "it has no rim to pinch"
    return NoAnchor(f"{size}, and {lack}")
