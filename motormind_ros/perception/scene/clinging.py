"""Detects, by depth, an object that hangs on or between fingers which are reported empty."""

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.point_cloud import clusters, thinned
from motormind_ros.perception.scene.difference import (
    LEAST_AREA_M2,
    Snapshot,
    seen_through,
    step_of,
)
from motormind_ros.perception.scene.robot_geometry import RobotGeometry, fingers

_REACH_M = 0.25  # from the TCP; what goes on farther is furniture
_TOUCHING_M = 0.025  # the points next to a finger are taken for the finger's own
_CLEAR_M = 0.018  # with the calibration's sigma, farther than a finger's points seem from it
_AIR_M = 0.012, 0.025, 0.04  # levels under it; from above, it hides the nearest itself
_FREE_SHARE = 0.6  # of the probes under it
_REFUTED_SHARE = 0.5  # of its points, if another camera sees through them
_MISPLACED_SHARE = 0.25  # of the probes in the two pads
_PROBES = 60


def clinging(now: Snapshot) -> Array | None:
    """The points (N, 3) of what touches a finger and has nothing under it, in the base frame."""
    robot, posed_frames = now.robot, [each for each in now.frame_set.posed_frames if each.has_depth]
    if robot.load:
        return None
    tcp = robot.arm.pose.position
    for posed in posed_frames:
        points, cells = now.foreground(posed)
        points = points[cells]
        points = points[np.linalg.norm(points - tcp, axis=1) < _REACH_M]
        cell_m = posed.metres_per_pixel(tcp) * step_of(posed)
        if not (len(points) and _from_pads(points, robot).min() < _TOUCHING_M):
            continue
        if _misplaces_fingers(posed, robot):
            continue
        clear_m = _CLEAR_M + posed.calibration_sigma(tcp)
        for part in clusters(points, 2 * cell_m):
            own = points[part]
            gaps_m = _from_pads(own, robot)
            # Above the pads are the jaws' links, whose shape the rig does not give.
            below = robot.arm.pose.inverse().apply(own)[:, 2] > -robot.rig.gripper.pad_length_m / 2
            large = (below & (gaps_m > clear_m)).sum() * cell_m**2 > LEAST_AREA_M2
            ends = np.linalg.norm(own - tcp, axis=1).max() < _REACH_M - _TOUCHING_M
            if large and ends and gaps_m.min() < _TOUCHING_M and _hangs(own, posed, posed_frames):
                return own
    return None


def _from_pads(points: Array, robot: RobotGeometry) -> Array:
    """The distance from each point (N, 3) to the nearer finger."""
    level = robot.arm.pose.inverse().apply(points) * [1, -1, -1]
    gaps = [
        np.hypot(
            np.maximum(finger.outside_by(level), 0),
            level[:, 2] - np.clip(level[:, 2], finger.bottom, finger.top),
        )
        for finger in fingers(robot.rig, robot.arm.opening_m)
    ]
    return np.asarray(np.min(gaps, axis=0))


def _misplaces_fingers(posed: PosedFrame, robot: RobotGeometry) -> bool:
    """A camera that has been knocked sees through the pads, and shows them beside themselves."""
    gripper = robot.rig.gripper
    y = (robot.arm.opening_m + gripper.finger_thickness_m) / 2
    along = gripper.tip_beyond_tcp_m - np.linspace(0.2, 1.0, 5) * gripper.pad_length_m
    probes = robot.arm.pose.apply([(0.0, side * y, z) for side in (-1, 1) for z in along])
    return bool(seen_through(probes, posed, posed).mean() > _MISPLACED_SHARE)


def _hangs(points: Array, source: PosedFrame, posed_frames: list[PosedFrame]) -> bool:
    """Whether a level of free space parts it from whatever is below."""
    sample = thinned(points, _PROBES)
    others = [each for each in posed_frames if each is not source]
    if any(seen_through(sample, source, each).mean() > _REFUTED_SHARE for each in others):
        return False
    bottom = float(np.percentile(points[:, 2], 1))
    levels = (np.column_stack([sample[:, :2], np.full(len(sample), bottom - e)]) for e in _AIR_M)
    return any(
        np.any([seen_through(probes, source, each) for each in posed_frames], axis=0).mean()
        > _FREE_SHARE
        for probes in levels
    )
