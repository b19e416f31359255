"""Grasps from the side and at a slant, with the jaws closing along a level line.

The pads meet the object on its spine: the line through its middle, along its longest side. That is
the only place where they hold a rounded thing, and on a flat side it serves as well as any.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.envelope.margins import ToolBox, rigid_bodies
from motormind_ros.core.geometry import Array, Pose, from_rpy, length, vector
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.interface import Grasp, GraspRequest
from motormind_ros.perception.grasping.jaws import LEAST_PLAY_M, settable
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, bounds
from motormind_ros.perception.localization.solid import Solid, heading, turning
from motormind_ros.perception.scene.robot_geometry import lowest_tcp_z, reachable, wrist_box

PITCHES_RAD = tuple(np.radians([30, 45, 60, 75, 90]))  # from straight down
_ROUND_HEADINGS = 12
_SPINE_STEP_M = 0.012
_SLAB_M = 0.008  # to each side of a place on the spine, in which the width there is measured
_FULL_WIDTH = 0.85  # of the greatest: a narrower place is a neck or a shoulder, which slips
_STANDING = 0.8  # a thing whose height is this share of its length has an upright spine
_DEEPEST_M = 0.014  # of the TCP beyond the spine, which then crosses the middle of the pads
_PAD_EDGE_M = 0.002
_LEAST_CONTACT_M = 0.012  # of the spine's length between the pads
_BODY_GAP_M = 0.006  # between the object and the palm, the wrist or its camera
_ROOMY_M = 0.024  # of play
_STRAYS = 2  # so many of the points may be noise
# Costs are in metres of contact lost, as the top-down planner's are in metres of depth.
_LEVER_COST, _SPAN_COST, _DEPTH_COST = 0.15, 0.08, 0.5
_PITCH_COST, _TURN_COST = 0.004, 0.001  # a radian
_OUTWARD_COST = 0.012


@dataclass(frozen=True, eq=False)
class _Section:
    """A place on the spine, in the base frame, and the object's width across it."""

    centre: Array
    span_m: float


def tilted_grasps(
    request: GraspRequest, pitches_rad: Sequence[float] = PITCHES_RAD
) -> list[tuple[float, Grasp]]:
    """The best for each direction of approach, with its cost, cheapest first.

    They clear the object and the table. Nothing else has been checked.
    """
    rig, solid, points = request.rig, request.target.solid, request.clearance.points[1]
    wrist, size = wrist_box(rig)
    bodies = [*rigid_bodies(rig), ToolBox("wrist", wrist, size / 2)]
    found = []
    for yaw in _headings(solid):
        sections = list(_sections(solid, points, yaw, rig))
        if not sections:
            continue
        widest = max(each.span_m for each in sections)
        opening = settable(rig, widest + _ROOMY_M + 2 * request.target.error_m)
        # The tool leans back from this heading, with its camera ahead of it or behind.
        for pitch, spin in ((each, spin) for each in pitches_rad for spin in (0.0, math.pi)):
            turn = from_rpy(math.pi, -pitch, yaw) @ from_rpy(0.0, 0.0, spin)
            grips = [_gripping(each, turn, solid, points, bodies, rig) for each in sections]
            if options := [each for each in grips if each]:
                cost, pose = min(options, key=lambda option: option[0])
                cost += _PITCH_COST * pitch + _TURN_COST * length(request.tcp.offset_to(pose)[1])
                found.append((cost + _OUTWARD_COST * outwards(pose), Grasp(pose, opening)))
    return sorted(found, key=lambda option: option[0])


def outwards(tcp: Pose) -> float:
    """From 0 to 1, how much the tool points away from the base.

    A forearm slopes that way too, so the wrist is then near to straight, and to its singularity.
    """
    pointing, xy = tcp.rotation[:2, 2], tcp.position[:2]
    return max(float(pointing @ xy) / max(length(xy), 1e-6), 0.0)


def tilted_fault(grasp: Grasp, request: GraspRequest) -> str:
    """Why a grasp at any orientation does not suit the object itself; empty if it does."""
    gripper = request.rig.gripper
    points = grasp.pose.inverse().apply(request.clearance.points[1])
    x, y, z = np.abs(points[:, 0]), np.abs(points[:, 1]) - grasp.opening_m / 2, points[:, 2]
    swept = (x < gripper.finger_width_m / 2) & (z < gripper.tip_beyond_tcp_m)
    if (swept & (y > 0) & (y < gripper.finger_thickness_m)).sum() > _STRAYS:
        return "runs a finger into the object"
    if (swept & (y < 0)).sum() < LEAST_POINTS:
        return "has nothing between the pads"
    return ""


def spine_of(solid: Solid) -> tuple[Array, float]:
    """The unit direction of its longest side in the base frame, and that side's length in m."""
    if solid.round or solid.height > _STANDING * solid.length:
        return vector(z=1), solid.height
    return vector(*heading(solid.yaw)), solid.length


def _headings(solid: Solid) -> Array:
    """The level directions of approach that put a finger on each of two opposed sides."""
    if solid.round:
        return np.arange(_ROUND_HEADINGS) * math.tau / _ROUND_HEADINGS + math.atan2(*solid.xy[::-1])
    return solid.yaw + np.arange(0, 4, 1 if spine_of(solid)[0][2] else 2) * math.pi / 2


def _sections(solid: Solid, points: Array, yaw: float, rig: Rig) -> Iterator[_Section]:
    """The places on the spine where the object has about its full width, and fits the jaws."""
    along, size_m = spine_of(solid)
    across = turning(yaw)[1]
    widest = 2 * solid.radius_towards(across)
    if widest > rig.gripper.max_opening_m - LEAST_PLAY_M:
        return
    steps = int(max(size_m / 2 - _SLAB_M, 0) / _SPINE_STEP_M + 0.5)
    ends_m = max(size_m / 2 - _SLAB_M, 0)
    offsets = points - solid.centre
    for at in np.linspace(-ends_m, ends_m, 2 * steps + 1):
        slab = offsets[np.abs(offsets @ along - at) < _SLAB_M, :2]
        # A view shows one side only, so the farthest point from the spine stands for both.
        sideways = np.linalg.norm(slab, axis=1) if solid.round else slab @ across
        if len(slab) > 2 * _STRAYS and 2 * np.abs(bounds(sideways)).max() > _FULL_WIDTH * widest:
            yield _Section(solid.centre + at * along, widest)


def _gripping(
    section: _Section, turn: Array, solid: Solid, points: Array, bodies: Sequence[ToolBox], rig: Rig
) -> tuple[float, Pose] | None:
    """The cost and the pose of the deepest grip there at this orientation; None if it slips."""
    gripper, pointing = rig.gripper, turn[:, 2]
    local = (points - section.centre) @ turn
    depth = min(_DEEPEST_M, *(_room_m(local, each) for each in bodies))
    corner_m = abs(turn[2, 0]) * gripper.finger_width_m / 2
    over_table = section.centre[2] - lowest_tcp_z(rig, section.centre[:2]) - corner_m
    if pointing[2] < -1e-6:
        depth = min(depth, over_table / -pointing[2])
    pose = Pose(section.centre + depth * pointing, turn)
    along, size_m = spine_of(solid)
    spine = solid.centre + np.arange(-size_m / 2, size_m / 2, 0.001)[:, None] * along
    x, _, z = pose.inverse().apply(spine).T
    on_pads = np.abs(x) < gripper.finger_width_m / 2 - _PAD_EDGE_M
    on_pads &= z < gripper.tip_beyond_tcp_m - _PAD_EDGE_M
    on_pads &= z > gripper.tip_beyond_tcp_m - gripper.pad_length_m
    if on_pads.sum() * 0.001 < _LEAST_CONTACT_M or not reachable(rig, pose.position[:2]):
        return None
    if any(_lowest_m(pose, each) < lowest_tcp_z(rig, pose.position[:2]) for each in bodies):
        return None
    lever_m = length(spine[on_pads].mean(axis=0) - solid.centre)
    shallow_m = _DEEPEST_M - depth
    return _LEVER_COST * lever_m + _SPAN_COST * section.span_m + _DEPTH_COST * shallow_m, pose


def _room_m(local: Array, body: ToolBox) -> float:
    """How far the tool can advance until this part nears the points, which are in its frame."""
    half = np.abs(body.pose_in_tcp.rotation) @ body.half_m + _BODY_GAP_M
    offsets = local - body.pose_in_tcp.position
    ahead = np.sort(offsets[(np.abs(offsets[:, :2]) < half[:2]).all(axis=1), 2])
    return float(ahead[_STRAYS] - half[2]) if len(ahead) > _STRAYS else math.inf


def _lowest_m(tcp: Pose, body: ToolBox) -> float:
    box = tcp @ body.pose_in_tcp
    return float(box.position[2] - np.abs(box.rotation[2]) @ body.half_m)
