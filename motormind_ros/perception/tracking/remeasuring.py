"""Measures a known object again near its predicted position, and checks its identity."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.observations import Mount
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import Sighting, area
from motormind_ros.perception.localization.fusion import (
    SIGMAS_95,
    Evidence,
    evidence_from,
    hypotheses_from,
)
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.segmentation.geometric import mask_in_box
from motormind_ros.perception.segmentation.interface import BoxPrompt
from motormind_ros.perception.tracking.appearance import Appearance
from motormind_ros.perception.tracking.colour_search import Blob, find_blob

Remeasurement = tuple[Located, tuple[Blob, ...]]

# This covers a nudge or a release, and another object's centre is seldom nearer.
NEAR_M = 0.03  # the gate: within this of its predicted position, an object needs no confirming
_EDGE_SIGMA_PX = 2.0  # of a box around pixels of the object's colours
_ALIKE = 0.7  # of a mask's pixels must have the object's colours
_SIZE_SLACK, _SIZE_SLACK_M = 0.2, 0.006
_MOST_HIDDEN = 0.7  # of its length; a smaller piece does not say where the rest is
_IN_SIGHT = 0.6  # of the samples of its top
_HOUSING_M = 0.04  # a wrist camera is itself a part of the robot
_SIGHT_STEP_M = 0.015


def remeasured(
    expected: Located, appearance: Appearance, frame_set: FrameSet, robot: RobotGeometry
) -> Remeasurement | None:
    """A new estimate by the fixed cameras, if its colours and size show within the gate."""
    known = expected.solid
    reach_m = NEAR_M + known.length / 4
    posed_frames = frame_set.mounted(Mount.FIXED)
    blobs = [
        each
        for posed in posed_frames
        if (each := find_blob(posed, robot, known, appearance, reach_m))
    ]
    if not any(posed.has_depth for posed in posed_frames):
        return _by_outline(expected, blobs, reach_m)
    views = [view for each in blobs if (view := _segmented(each, appearance, robot))]
    for found in hypotheses_from(views, robot, False):
        located = _as_known(found.located, known)
        if located and length(located.solid.xy - known.xy) < reach_m:
            patches = [(each.sighting.posed, each.patch) for each in found.views]
            return located, tuple(Blob(s, p.pixels, located.solid) for s, p in patches if p)
    return None


def from_above(
    expected: Located, appearance: Appearance, wrist: PosedFrame, robot: RobotGeometry
) -> Remeasurement | None:
    """A new estimate by the wrist camera, which alone sees behind a container's wall; or None."""
    found = find_blob(wrist, robot, expected.solid, appearance, 2 * NEAR_M)
    if found is None:
        return None
    solid = expected.solid
    over_px = -found.shortfall_px(solid.at(found.place(solid))).min()
    if over_px * wrist.metres_per_pixel(solid.centre) > _SIZE_SLACK * solid.length + _SIZE_SLACK_M:
        return None  # its image has run into that of a neighbour of its colours
    return _by_outline(expected, [found], 2 * NEAR_M)


def would_show(solid: Solid, frame_set: FrameSet, robot: RobotGeometry) -> bool:
    """Whether the fixed cameras would show it if it were there."""
    posed_frames = frame_set.mounted(Mount.FIXED)
    if not any(posed.has_depth for posed in posed_frames):
        return not any(behind_robot(solid.centre[None], posed, robot)[0] for posed in posed_frames)
    ring = solid.xy + 0.4 * (solid.outline() - solid.xy)
    top = np.column_stack([ring, np.full(len(ring), solid.top)])
    return any(
        _reached(top, posed, robot).mean() > _IN_SIGHT
        for posed in posed_frames
        if posed.has_depth and posed.shows(solid.centre)
    )


def behind_robot(points: Array, posed: PosedFrame, robot: RobotGeometry) -> NDArray[np.bool_]:
    """Which base-frame points (N, 3) the robot hides from this camera."""
    ways = points - posed.pose.position
    farthest = float(np.linalg.norm(ways, axis=1).max())
    shares = np.arange(farthest, _HOUSING_M, -_SIGHT_STEP_M) / farthest
    along = posed.pose.position + shares[:, None, None] * ways
    covered = robot.covers(along.reshape(-1, 3), links=posed.camera.mount is Mount.FIXED)
    return np.asarray(covered.reshape(len(shares), len(points)).any(axis=0))


def _reached(points: Array, posed: PosedFrame, robot: RobotGeometry) -> NDArray[np.bool_]:
    """Which points depth reaches, or passes through."""
    measured_m = posed.depth_m[posed.nearest_pixels(posed.project(points))]
    depth_m = posed.depth_of(points)
    beyond = (measured_m - depth_m) / posed.depth_tolerance_m(depth_m)
    return np.asarray((beyond > -1) & ~behind_robot(points, posed, robot))


def _segmented(found: Blob, appearance: Appearance, robot: RobotGeometry) -> Evidence | None:
    """The whole of the object that has these pixels, unless the rest is of other colours."""
    posed = found.posed
    if not (posed.has_depth and area(found.box)):
        return None
    mask = mask_in_box(posed, robot, BoxPrompt(found.box, np.full(4, _EDGE_SIGMA_PX)))
    view = None if mask is None else evidence_from(Sighting(posed, "", found.box, mask), robot)
    alike = view and view.patch and appearance.likeness(posed, view.patch.pixels) > _ALIKE
    return view if alike else None


def _as_known(found: Located, known: Solid) -> Located | None:
    """None for another size. A piece only places the known solid, with a wider error bar."""
    seen, slack_m = found.solid, _SIZE_SLACK * known.length + _SIZE_SLACK_M
    hidden_m = known.length - seen.length
    if not -slack_m < hidden_m < _MOST_HIDDEN * known.length:
        return None
    if abs(seen.top - known.top) > NEAR_M:
        return None
    whole = hidden_m < slack_m and known.width - seen.width < slack_m
    solid = seen if whole else known.at(seen.xy)
    # Depth does not show where it ends and its support begins, but its height is known.
    solid = replace(solid, bottom=seen.top - known.height, top=seen.top, hollow=known.hollow)
    return replace(found, solid=solid, error_m=found.error_m + max(hidden_m, 0.0) / 2)


def _by_outline(known: Located, blobs: Sequence[Blob], reach_m: float) -> Remeasurement | None:
    """Without depth, at the height that it is believed to have."""
    if not blobs:
        return None
    solid = known.solid
    places = np.array([each.place(solid) for each in blobs])
    scale = np.array([each.posed.metres_per_pixel(solid.centre) for each in blobs])
    short = [each.shortfall_px(solid.at(xy)).max() for each, xy in zip(blobs, places, strict=True)]
    short_m = np.array(short) * scale
    hidden_m, apart = max(float(short_m.min()), 0.0), length(np.ptp(places, axis=0))
    best, xy = blobs[int(short_m.argmin())], places[short_m.argmin()]
    if apart > NEAR_M + hidden_m / 2 or hidden_m > _MOST_HIDDEN * solid.length:
        return None
    if length(xy - solid.xy) > reach_m + known.error_m:
        return None
    error = SIGMAS_95 * length([best.posed.calibration_sigma(solid.centre), 0.003]) + hidden_m / 2
    method = "wrist" if best.posed.camera.mount is Mount.WRIST else "plane"
    located = Located(solid.at(xy), error, method, tuple(each.posed.name for each in blobs), apart)
    return located, tuple(replace(each, solid=located.solid) for each in blobs)
