"""An object's point cloud in one view: its deprojected mask, and how far that can be trusted."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Array
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import Sighting
from motormind_ros.perception.localization.container import is_open
from motormind_ros.perception.localization.occlusion import hidden_points, towers
from motormind_ros.perception.localization.point_cloud import (
    LEAST_POINTS,
    clusters,
    thinned,
    top_of,
)
from motormind_ros.perception.localization.support import support_height
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.segmentation.colour import unlike
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.segmentation.window import Window

_STRAY_SHARE = 0.03  # a cluster below this share of the largest is a flaw of the mask or the depth
_APART_M = 0.06  # a cluster this far from the largest, and the box's width, is the background
_SMEAR = 2.2  # a slope of depth, in cell widths, that at an outline is smear and no surface
_FIT_SIGMAS = 1.5  # a mask may miss a box's edge by this much without raising the error bar
_LOOSE = 0.04  # and by this share of the box's size
_WIDEST_HOLE_M = 0.03  # further from any depth, a cell's range is not guessed
_RAMP_PX = 3  # the width of the smear around an outline
_BORDER_PX = 4
_FLAT_SHARE = 0.9  # of a flat thing's cells have the table's depth
_BARE_SHARE = 0.7  # of a box must have depth for it to be refuted
_SOUND_SHARE = 0.4  # of the box's width and height must have raised depth, or the depth is not used
_LEVEL_M = 0.005  # points this near in height are on one level
_TOP_SPREAD_M = 0.008  # a top's points scatter at least this much in every direction
_LEAST_DIP = 0.2  # the sine of a ray's slope, below which it meets no level plane reliably
_JOINED = 0.3  # the error, as a share of the size, if all of the outline ran into a neighbour
_GAP_ERROR = 0.7  # likewise, if no depth at all were sound
_USUAL_GAPS = 0.25  # the share of an outline that stereo leaves without depth


@dataclass(frozen=True, eq=False)
class Patch:
    """An object's surface as one camera measures it, in the base frame."""

    points: Array
    pixels: Array  # column and row of each point
    support_z: float  # what it stands on; the table, unless this view shows something else
    cut: bool  # the image's border cuts it off
    posed: PosedFrame | None = None
    hidden: Array = field(default_factory=lambda: np.empty((0, 3)))  # where it may go on, unseen
    hollow: bool | None = None  # None if this view shows neither an opening nor a closed top
    doubt_m: float = 0.0  # how far a poor mask or patchy depth may have moved its centre
    top_seen: bool = True
    table_z: float | None = None  # under it, if that is known


def patch_of(sighting: Sighting, robot: RobotGeometry) -> Patch | None:
    """Deproject a sighting's mask. None if its depth is not credible, as on glass or mirrors."""
    posed = sighting.posed
    if sighting.mask is None or not posed.has_depth:
        return None
    window = Window.around(posed, sighting.prompt)
    masked = sighting.mask[window.rows, window.columns]
    elevation = window.elevation(robot)
    heights, least_m, foreground = elevation.heights_m, elevation.least_m, elevation.foreground
    own = _without_strays(window, masked & foreground & ~_smeared(window, masked))
    own[own] = ~towers(window.points[own])
    if not _is_sound(window, own):
        level = (heights > -least_m) & (heights < 2 * least_m)
        own = masked & level
        if own.sum() < max(_FLAT_SHARE * masked.sum(), LEAST_POINTS):
            return None
    points, pixels = window.points[own], window.pixels[own]
    far_px = posed.size_px - _BORDER_PX - window.step
    at_border = ((pixels < _BORDER_PX) | (pixels >= far_px)).any(axis=1)
    neighbours = foreground & ~_grown(masked, 1)
    # The ramp that stereo drapes from an outline is no support.
    clear = foreground & ~_grown(masked, math.ceil(_RAMP_PX / window.step))
    others = window.points[clear], (unlike(window, own) & (window.beyond > 0))[clear]
    table_z = float(robot.rig.table.z_at(points.mean(axis=0)))
    hollow = is_open(points, max(table_z, float(np.percentile(points[:, 2], 1))), posed)
    support_z = support_height(points, *others, window, table_z, bool(hollow))
    high = points[:, 2] > top_of(points) - 2 * _LEVEL_M
    behind = hidden_points(points, sighting, bool(hollow))
    return Patch(
        points,
        pixels,
        support_z,
        bool(at_border.sum() > 3),
        posed,
        np.vstack([behind, _in_holes(window, own, masked, support_z)]),
        hollow,
        _doubt_m(window, own, heights < -least_m, neighbours),
        not (at_border & high).any() or _spans_a_top(points[high]),
        table_z,
    )


def shows_bare_table(sighting: Sighting, robot: RobotGeometry) -> bool:
    """Whether depth finds the table all over the box, which refutes the detection."""
    if not sighting.posed.has_depth:
        return False
    window = Window.around(sighting.posed, sighting.prompt)
    elevation = window.elevation(robot)
    inside = elevation.heights_m[window.beyond <= max(window.beyond.min(), 0)]
    measured = inside[np.isfinite(inside)]
    return bool(
        len(measured) > _BARE_SHARE * len(inside)
        and np.mean(np.abs(measured) < elevation.least_m) > _FLAT_SHARE
    )


def _grown(cells: Mask, by: int) -> Mask:
    kernel = np.ones((2 * by + 1,) * 2, np.uint8)
    return np.asarray(cv2.dilate(np.ascontiguousarray(cells).view(np.uint8), kernel)).view(bool)


def _smeared(window: Window, masked: Mask) -> Mask:
    """Stereo drapes a ramp from an object's outline to what lies behind it."""
    depth_m = np.pad(window.depth_m, 1, mode="edge")
    middle, steep = depth_m[1:-1, 1:-1], np.zeros(masked.shape, bool)
    least_m = _SMEAR * window.cell_m + window.noise_m
    for one, two in (
        (depth_m[:-2, 1:-1], depth_m[2:, 1:-1]),
        (depth_m[1:-1, :-2], depth_m[1:-1, 2:]),
    ):
        steep |= (middle - np.fmin(one, two) > least_m) & ~(np.maximum(one, two) <= middle)
    return steep & _grown(~masked, 1 + 3 // window.step)


def _without_strays(window: Window, cells: Mask) -> Mask:
    points, kept = window.points[cells], np.zeros(cells.shape, bool)
    if len(points) < LEAST_POINTS or not (parts := clusters(points, 2 * window.cell_m)):
        return kept
    apart_m = max(_APART_M, window.box_width_m)
    low, high = points[parts[0]].min(axis=0) - apart_m, points[parts[0]].max(axis=0) + apart_m
    near = ((points > low) & (points < high)).all(axis=1)
    least = _STRAY_SHARE * parts[0].sum()
    kept[cells] = np.any([each for each in parts if (each & near).sum() >= least], axis=0)
    return kept


def _in_holes(window: Window, own: Mask, masked: Mask, support_z: float) -> Array:
    """Points for the masked cells that have no depth, at the range of the nearest that has."""
    cells, nearest = ndimage.distance_transform_edt(~own, return_indices=True)
    lost = masked & np.isnan(window.depth_m) & (cells * window.cell_m < _WIDEST_HOLE_M)
    if not lost.any():
        return np.empty((0, 3))
    beside = window.points[tuple(nearest[:, lost])]
    rays = window.posed.directions(window.pixels[lost])
    points = window.viewpoint + rays * np.linalg.norm(
        beside - window.viewpoint, axis=1, keepdims=True
    )
    # What would then be above the top lies further back, at the top's height.
    heights = np.clip(points[:, 2], support_z, window.points[own][:, 2].max())
    level = (
        window.viewpoint
        + rays * ((heights - window.viewpoint[2]) / np.minimum(rays[:, 2], -_LEAST_DIP))[:, None]
    )
    return thinned(np.where(rays[:, 2:] < -_LEAST_DIP, level, points), 300)


def _shortfall_px(window: Window, own: Mask) -> Array:
    """By how much the cells plainly fail to reach each edge of the box."""
    box, sigma_px = window.prompt.box, window.prompt.sigma_px
    short_px = (-window.overshoot(own) - _FIT_SIGMAS) * sigma_px
    return np.asarray(np.maximum(short_px - _LOOSE * np.tile(box[2:] - box[:2], 2), 0))


def _is_sound(window: Window, own: Mask) -> bool:
    if own.sum() < LEAST_POINTS:
        return False
    short_px, box = _shortfall_px(window, own), window.prompt.box
    return bool((short_px[:2] + short_px[2:] < (1 - _SOUND_SHARE) * (box[2:] - box[:2])).all())


def _doubt_m(window: Window, own: Mask, sunk: Mask, neighbours: Mask) -> float:
    """How far a poor mask or patchy depth may have moved the object's centre.

    It grows where the points disagree with the box, with the share of them that is missing, and
    with the share of the outline at which depth runs on into something else.
    """
    box, pixel_m = window.prompt.box, window.cell_m / window.step
    over_px = np.maximum(window.overshoot(own) - 2 * _FIT_SIGMAS, 0) * window.prompt.sigma_px
    misfit_m = float(np.linalg.norm(_shortfall_px(window, own) + over_px)) * pixel_m
    offsets = (window.pixels - (box[:2] + box[2:]) / 2) / np.maximum((box[2:] - box[:2]) / 2, 1)
    oval = (offsets**2).sum(axis=2) < 1
    # No surface lies under the table: that depth has come through glass, or off a mirror.
    false = ~np.isfinite(window.depth_m) | sunk
    gaps = (false & oval).sum() / max((oval & (own | false)).sum(), 1)
    size_m = float(np.max(box[2:] - box[:2])) * pixel_m
    labels = ndimage.label(neighbours)[0]
    beyond = np.isin(labels, labels[neighbours & (window.beyond > _FIT_SIGMAS)]) & _grown(own, 3)
    outline = window.points[own & _grown(~own, 1)]
    joined = (
        cKDTree(window.points[beyond]).query(outline, distance_upper_bound=4 * window.cell_m)[0] < 1
    )
    shares = _GAP_ERROR * max(gaps - _USUAL_GAPS, 0), _JOINED * joined.mean()
    # Where a top runs on level into a neighbour's, only the box has said where it ends.
    top = top_of(window.points[own])
    if (np.abs(window.points[beyond][:, 2] - top) < _LEVEL_M).sum() > LEAST_POINTS and joined.any():
        misfit_m = math.hypot(misfit_m, 2 * window.prompt.sigma_px.mean() * pixel_m)
    return math.hypot(misfit_m, *(size_m * each for each in shares))


def _spans_a_top(high: Array) -> bool:
    """Whether the highest points are a surface or a rim, not a line where the image ends."""
    spreads = np.linalg.eigvalsh(np.cov(high[:, :2].T)) if len(high) >= LEAST_POINTS else [0]
    return bool(spreads[0] > _TOP_SPREAD_M**2)
