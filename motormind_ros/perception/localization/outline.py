"""Fits a solid to boxes and silhouettes without depth, by minimising the reprojection error."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Table
from motormind_ros.perception.localization.boxes import Sighting, around
from motormind_ros.perception.localization.shape import footprint_axis
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.localization.triangulation import apparent_width
from motormind_ros.perception.segmentation.colour import GOOD_FIT, by_colour
from motormind_ros.perception.segmentation.window import Window

_BORDER_PX = 3.0
_LEAST_SIZE_M = 0.006
KEPT_M = 1e-5  # the sigma of a size that a fit must not change
_SPILT_M = 0.008  # a mask that has run onto a neighbour adds at least this much
_STEP_M = 0.001
_ELONGATED = 1.35


def open_edges(sighting: Sighting) -> Array:
    """1 for each edge of the box that is the object's, and 0 where the image cuts it off."""
    size = sighting.posed.size_px
    room = np.concatenate([sighting.box[:2], size - 1 - sighting.box[2:]])
    return (room > _BORDER_PX + sighting.sigma_px).astype(float)


def silhouette(sighting: Sighting) -> Array | None:
    """The object's pixels (N, 2): those of its mask, or with no mask those of its colours."""
    window = Window.around(sighting.posed, sighting.prompt)
    cells = (
        by_colour(window) if sighting.mask is None else sighting.mask[window.rows, window.columns]
    )
    if cells is None or not cells.any() or window.misfit(cells) > GOOD_FIT:
        return None
    return window.pixels[cells]


def tightened(sighting: Sighting, pixels: Array | None) -> Sighting:
    """The sighting, its box halfway to that of the silhouette, since either can be wrong."""
    if pixels is None:
        return sighting
    return replace(sighting, box=(sighting.box + around(pixels)) / 2)


def edge_misses(solid: Solid, sighting: Sighting) -> Array:
    """The reprojection error at each of the box's four edges, in edge sigmas."""
    misses = sighting.posed.box_around(solid.hull()) - sighting.box
    return misses / sighting.sigma_px * open_edges(sighting)


def _resized(solid: Solid, values: Array) -> Solid:
    length, width, height = np.maximum(values[2:], _LEAST_SIZE_M)
    if solid.round:
        length = width = (length + width) / 2
    return replace(solid, xy=values[:2], length=length, width=width, top=solid.bottom + height)


def fitted(start: Solid, sigmas: Sequence[float], sightings: Sequence[Sighting]) -> Solid:
    """Gauss-Newton on x, y, length, width and height, each held to `start` by its sigma."""
    prior = np.array([*start.xy, start.length, start.width, start.height])

    def misses(values: Array) -> Array:
        solid = _resized(start, values)
        edges = [edge_misses(solid, each) for each in sightings]
        return np.concatenate([*edges, (values - prior) / sigmas])

    values = prior
    for _ in range(4):
        now = misses(values)
        slopes = [(misses(values + step) - now) / _STEP_M for step in _STEP_M * np.eye(5)]
        values = values - np.linalg.lstsq(np.transpose(slopes), now, rcond=None)[0]
        values[2:] = np.maximum(values[2:], _LEAST_SIZE_M)
    solid = _resized(start, values)
    if solid.width > solid.length:
        return replace(solid, length=solid.width, width=solid.length, yaw=solid.yaw + math.pi / 2)
    return solid


def narrowed(known: Located, sighting: Sighting) -> Solid | None:
    """A smaller solid that fits a close view, if the masks may have spilt onto a neighbour."""
    solid, doubt_m = known.solid, known.doubt_m
    if not (known.measured and doubt_m > _SPILT_M and open_edges(sighting).all()) or solid.hollow:
        return None
    seen = fitted(solid, [0.2, 0.2, doubt_m, doubt_m, KEPT_M], [sighting])
    less_m = np.array([solid.length - seen.length, solid.width - seen.width])
    return replace(seen, surface=None) if less_m.max() > _SPILT_M > -less_m.min() else None


def solid_from_boxes(sightings: Sequence[Sighting], foot: Array, table: Table) -> Solid:
    """An object that stands on the table near `foot`. Silhouettes give its long axis."""
    bottom = float(table.z_at(foot))
    outlines = [silhouette(each) for each in sightings]
    sightings = [tightened(*pair) for pair in zip(sightings, outlines, strict=True)]
    size = max(float(np.mean([apparent_width(each, foot) for each in sightings])), _LEAST_SIZE_M)
    footprints = [
        each.posed.on_plane(pixels, bottom)[:, :2]
        for each, pixels in zip(sightings, outlines, strict=True)
        if pixels is not None
    ]
    footprints = [footprint for footprint in footprints if np.isfinite(footprint).all()]
    yaw, ratio = _long_axis(footprints) if footprints else (0.0, 1.0)
    if ratio > _ELONGATED:  # a long thing that lies is about as tall as it is wide
        start = Solid(foot[:2], bottom, bottom + size / ratio, size, size / ratio, yaw)
        sigmas = [0.05, 0.05, 0.5 * size, 0.15 * size / ratio, 0.15 * size / ratio]
    else:
        start = Solid(foot[:2], bottom, bottom + min(0.7 * size, 0.05), size, size, round=True)
        sigmas = [0.05, 0.05, 0.5 * size, 0.5 * size, 0.3 * size]
    return fitted(start, sigmas, sightings)


def _long_axis(footprints: Sequence[Array]) -> tuple[float, float]:
    """The yaw and the elongation of silhouettes that are projected onto the table.

    Height stretches each away from its camera, so views from different sides agree only on what is
    truly long.
    """
    scatter = np.mean([np.cov(footprint.T) for footprint in footprints], axis=0)
    spreads, axes = np.linalg.eigh(scatter)
    return math.atan2(axes[1, 1], axes[0, 1]), math.sqrt(spreads[1] / max(spreads[0], 1e-12))


def seen_from_above(solid: Solid, sighting: Sighting, pixels: Array | None) -> Solid:
    """The solid, with the yaw and proportions that its silhouette shows from close above."""
    if pixels is None or not open_edges(sighting).all():
        return solid
    footprint = sighting.posed.on_plane(pixels, solid.centre[2])[:, :2]
    if not np.isfinite(footprint).all():
        return solid
    yaw, is_round = footprint_axis([footprint])
    along = np.array([[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)]])
    length, width = np.maximum(np.ptp(footprint @ along, axis=0), _LEAST_SIZE_M)
    return replace(solid, length=length, width=width, yaw=yaw, round=is_round)
