"""A solid from the surface points that one or more cameras measured."""

import math
from collections.abc import Sequence

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.solid import Solid, turning
from motormind_ros.perception.segmentation.geometric import Patch

_ANGLES = np.radians(np.arange(0, 180, 3))
_MOST_POINTS = 1500
_TRIM = 1.0  # percent of the points at each end of an extent, which noise has pushed outwards
_VIEW_OFFSET_M = 0.012  # how far calibration may set two views of one surface apart
_CELL_M = 0.005


def _thinned(points: Array) -> Array:
    return points[:: max(1, len(points) // _MOST_POINTS)]


def _span(xy: Array, axes: Array) -> Array:
    """The least and greatest coordinate (2, N) along each axis (N, 2)."""
    along = np.sort((axes @ xy.T).astype(np.float32), axis=1)
    trimmed = round(_TRIM / 100 * (len(xy) - 1))
    return along[:, [trimmed, -1 - trimmed]].T.astype(float)


def footprint_axis(views: Sequence[Array]) -> tuple[float, bool]:
    """The yaw of a footprint's long axis, and whether it is round, from each view's points."""
    axes = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    # Each view is measured by itself, so that an offset between them does not skew the result.
    extents = np.max([np.diff(_span(_thinned(xy), axes), axis=0)[0] for xy in views], axis=0)
    if extents.min() > 0.87 * extents.max():
        return 0.0, True
    across = np.roll(extents, len(extents) // 2)
    if extents.max() > 1.8 * extents.min():  # the least width of a tapered thing is off its axis
        scatter = sum(np.cov(xy.T) * len(xy) for xy in views)
        along = np.linalg.eigh(scatter)[1][:, 1]
        return math.atan2(along[1], along[0]), False
    # A rectangle's extents have a period of a quarter turn, with their minima along its sides.
    phase = np.sum((extents + across) * np.exp(4j * _ANGLES))
    yaw = float(np.angle(-phase)) / 4
    index = round(yaw / _ANGLES[1]) % len(_ANGLES)
    return (yaw if extents[index] >= across[index] else yaw + math.pi / 2), False


def solid_from(patches: Sequence[Patch]) -> Solid:
    views = [_upper(patch)[:, :2] for patch in patches]
    yaw, is_round = footprint_axis(views)
    axes = turning(yaw)
    spans = np.array([_span(xy, axes) for xy in views])
    low, high = spans[:, 0].min(axis=0), spans[:, 1].max(axis=0)
    size = np.maximum((spans[:, 1] - spans[:, 0]).max(axis=0), high - low - _VIEW_OFFSET_M)
    length, width = (size.mean(),) * 2 if is_round else (size.max(), size.min())
    if size[1] > size[0]:
        yaw += math.pi / 2
    top = max(_top(patch.points[:, 2]) for patch in patches)
    bottom = min(min(patch.support_z for patch in patches), top - 0.004)
    solid = Solid((low + high) / 2 @ axes, bottom, top, length, width, yaw, is_round)
    hollow = _is_hollow(solid, np.vstack([patch.points for patch in patches]))
    return Solid(solid.xy, bottom, top, length, width, yaw, is_round, hollow)


def _upper(patch: Patch) -> Array:
    """Depth smears an edge down towards the table behind it, so the lowest points are left out."""
    heights = patch.points[:, 2]
    cut = patch.support_z + 0.4 * (_top(heights) - patch.support_z)
    return patch.points[heights >= min(cut, float(np.median(heights)))]


def _top(heights: Array) -> float:
    """A rim has few points at the top; on a flat top, the highest few are noise."""
    highest = float(np.percentile(heights, 98))
    return float(np.percentile(heights[heights > highest - 0.005], 70))


def _is_hollow(solid: Solid, points: Array) -> bool:
    """Whether most of the middle lies well below the top."""
    inset = 0.22 * solid.width
    if solid.width < 0.035:
        return False
    high = points[points[:, 2] > solid.top - max(0.3 * solid.height, 0.004)]
    cells = np.unique(np.floor(high[solid.outside_by(high) < -inset, :2] / _CELL_M), axis=0)
    middle = (solid.length - 2 * inset) * (solid.width - 2 * inset)
    rim = high[solid.outside_by(high) >= -inset]
    return bool(len(cells) * _CELL_M**2 < 0.6 * middle and len(rim) > 0.4 * len(high))
