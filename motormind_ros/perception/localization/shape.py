"""Fits a bounding solid to the point clouds from one or more cameras."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.occlusion import is_free
from motormind_ros.perception.localization.patch import Patch
from motormind_ros.perception.localization.point_cloud import thinned, top_of
from motormind_ros.perception.localization.solid import Solid, Surface, turning
from motormind_ros.perception.localization.sphere import sphere_centre, surface_of

_ANGLES = np.radians(np.arange(0, 180, 3))
_MOST_POINTS = 1500
_TRIM = 0.3  # percent of the points at each end of an extent, which noise has pushed outwards
_VIEW_OFFSET_M = 0.012  # how far calibration may set two views of one surface apart
_SMEAR_M = 0.015  # depth smears an edge down towards the table, so the lowest points do not count
_LEAST_HEIGHT_M = 0.002
_EVEN, _CORNER = 0.85, 1.1  # a disc's least width over its greatest, and its reach in radii


def _span(xy: Array, axes: Array) -> Array:
    """The least and greatest coordinate (2, N) along each axis (N, 2)."""
    along = np.sort((axes @ xy.T).astype(np.float32), axis=1)
    trimmed = round(_TRIM / 100 * (len(xy) - 1))
    return along[:, [trimmed, -1 - trimmed]].T.astype(float)


def footprint_axis(views: Sequence[Array]) -> tuple[float, bool]:
    """The yaw in rad of a footprint's long axis, and whether it is round, from points (N, 2)."""
    axes = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    # Each view is measured by itself, so that an offset between them does not skew the result.
    extents = np.max(
        [np.diff(_span(thinned(xy, _MOST_POINTS), axes), axis=0)[0] for xy in views], axis=0
    )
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
    """The solid that bounds these views of one object, in the base frame, with its points."""
    seen = [thinned(each.points, _MOST_POINTS) for each in patches]
    hidden = [_unrefuted(each, patches) for each in patches]
    if len(patches) > 1 and any(each.hollow for each in patches):  # its rim bounds all of it
        hidden = [_within(each, np.vstack(seen)) for each in hidden]
    top = max(top_of(each.points) for each in patches)
    bottom = min(_bottom(patches), top - _LEAST_HEIGHT_M)
    # What hides a ball's lower half can pass for its support, and a sliver of a taller neighbour
    # in a poor view for its top, but its curve tells its size.
    fullest = top_of(max(patches, key=lambda each: len(each.points)).points)
    for base, crown in dict.fromkeys(product([bottom, patches[0].table_z], [top, fullest])):
        if base is not None and (ball := _ball(seen, base, crown)):
            return ball
    views = [_upper(np.vstack(pair), bottom)[:, :2] for pair in zip(seen, hidden, strict=True)]
    yaw, is_round = footprint_axis(views)
    axes = turning(yaw)
    spans = np.array([_span(xy, axes) for xy in views])
    low, high = spans[:, 0].min(axis=0), spans[:, 1].max(axis=0)
    size = np.maximum((spans[:, 1] - spans[:, 0]).max(axis=0), high - low - _VIEW_OFFSET_M)
    middle = (low + high) / 2
    # Calibration sets the views apart, so each is moved as little as brings it within that size.
    shifts = np.maximum(middle - size / 2 - spans[:, 0], 0)
    shifts = (shifts + np.minimum(middle + size / 2 - spans[:, 1], 0)) @ axes
    if len(views) > 1 and not is_round:  # each view alone may show too little of a round thing
        together = np.vstack([xy + shift for xy, shift in zip(views, shifts, strict=True)])
        is_round = not _has_corners(together, middle @ axes, size)
    length, width = (size.mean(),) * 2 if is_round else (size.max(), size.min())
    if size[1] > size[0]:
        yaw += math.pi / 2
    told = [each.hollow for each in patches if each.hollow is not None]
    hollow = any(told) if told else None
    solid = Solid(middle @ axes, bottom, top, length, width, yaw, is_round, hollow)

    def joined(clouds: Sequence[Array]) -> Array:
        moved = [each + np.append(shift, 0) for each, shift in zip(clouds, shifts, strict=True)]
        return solid.to_own_frame(thinned(np.vstack(moved), _MOST_POINTS))

    top_seen = any(each.top_seen for each in patches)
    return replace(solid, surface=Surface(joined(seen), joined(hidden), top_seen))


def _ball(seen: Sequence[Array], bottom: float, top: float) -> Solid | None:
    """If most of the views' points lie on a ball. A view that does not fit it is left out."""
    fits = [(each, xy) for each in seen if (xy := sphere_centre(each, bottom, top)) is not None]
    if 2 * sum(len(each) for each, _ in fits) <= sum(map(len, seen)):
        return None
    middle, size = np.mean([xy for _, xy in fits], axis=0), top - bottom
    solid = Solid(middle, bottom, top, size, size, 0.0, True, False)
    points = [each + np.append(middle - xy, 0) for each, xy in fits]
    whole = np.vstack([thinned(np.vstack(points), _MOST_POINTS), surface_of(middle, bottom, top)])
    return replace(solid, surface=Surface(solid.to_own_frame(whole), np.empty((0, 3)), True))


def guessed_shift_m(solid: Solid) -> float:
    """How far the hidden points have moved the solid's centre from that of the seen ones."""
    if solid.surface is None:
        return 0.0
    seen = _upper(solid.surface.seen, -solid.height)[:, :2]
    return float(np.linalg.norm(_span(seen, np.eye(2)).mean(axis=0)))


def _unrefuted(patch: Patch, patches: Sequence[Patch]) -> Array:
    """Its hidden points, without those that another view sees through."""
    hidden = patch.hidden
    for other in patches:
        if other is not patch and other.posed and len(hidden):
            hidden = hidden[~is_free(hidden, other.posed)]
    return hidden


def _within(points: Array, others: Array) -> Array:
    """Those of the points that lie within the others' convex hull, seen from above."""
    axes = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    (low, high), along = _span(others[:, :2], axes), points[:, :2] @ axes.T
    return np.asarray(points[((along >= low) & (along <= high)).all(axis=1)])


def _has_corners(xy: Array, middle: Array, size: Array) -> bool:
    """Whether points (N, 2) reach out of the disc that a rectangle of this size would hold."""
    radii = np.linalg.norm(xy - middle, axis=1)
    return bool(
        size.min() < _EVEN * size.max()
        or np.percentile(radii, 100 - _TRIM) > _CORNER * size.max() / 2
    )


def _bottom(patches: Sequence[Patch]) -> float:
    """The support that the views show, unless one of them sees the object reach below it."""
    lowest = min(float(np.percentile(each.points[:, 2], 1)) for each in patches)
    supports = [each.support_z for each in patches]
    return max((z for z in supports if z < lowest + _SMEAR_M / 2), default=min(supports))


def _upper(points: Array, bottom: float) -> Array:
    cut = bottom + min(0.4 * (top_of(points) - bottom), _SMEAR_M)
    return points[points[:, 2] >= min(cut, float(np.median(points[:, 2])))]
