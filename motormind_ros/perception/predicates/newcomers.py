"""Detects, by depth, objects in or on a receiver that were not there at the mission's start."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.perception.localization.boxes import EVERYTHING, Detection, around
from motormind_ros.perception.localization.point_cloud import clusters, thinned
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.difference import (
    Difference,
    Snapshot,
    ViewDifference,
    large_components,
    seen_through,
    step_of,
)
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.tracking.inventory import DetectionsByFrame
from motormind_ros.perception.tracking.matching import is_explained
from motormind_ros.perception.tracking.tracks import Track

_UNMOVED_M = 0.004  # a smaller shift is within the error bar
_SLACK_M = 0.006  # the error of a measured shift
_ABOVE_M = 0.1  # what is farther above a receiver does not lie in or on it
_OVERHANG_M = 0.06  # nor does what goes on so far beyond its edge
_GAP_CELLS = 9  # holes in the depth part one thing by less
_OWN_SHARE = 0.15  # several new things may share the points
_UNLISTED_AREA_M2 = 4e-4  # depth alone is believed only of something this large
_REFUTED = 0.3  # of a solid's points
_PROBES = 200


def is_refuted(solid: Solid, then: Snapshot) -> bool:
    """Whether a snapshot shows free space where this solid's surface would be."""
    points = thinned(solid.points()[0], _PROBES)
    return solid.surface is not None and any(
        seen_through(points, posed, posed, _SLACK_M).mean() > _REFUTED
        for posed in then.frame_set.posed_frames
    )


def new_in(
    receiver: Solid, origin: Solid | None, others: Sequence[Track], difference: Difference
) -> Array:
    """Points (N, 3) over the receiver that lie on none of the others, and whose place was free.

    `origin` is the receiver at the start. What lay in it then has moved along, so without an
    origin, as for a drawer that was shut, nothing can be told to be new.
    """
    found = [np.empty((0, 3))]
    for view, points, cells in _new_cells(receiver, origin, others, difference) if origin else ():
        cells[cells] = ~is_explained(points[cells], others, difference.now.frame_set.time_s)
        found.append(points[large_components(cells, points, view.now)])
    return np.vstack(found)


def boxes_in(
    receiver: Solid, origin: Solid, others: Sequence[Track], difference: Difference
) -> DetectionsByFrame:
    """For each view, a box around each new thing over the receiver that touches no other object."""
    answers, time_s = {}, difference.now.frame_set.time_s
    for view, points, cells in _new_cells(receiver, origin, others, difference):
        posed, own = view.now, points[cells]
        cell_m = posed.metres_per_pixel(receiver.centre) * step_of(posed)
        pixels = np.argwhere(cells)[:, ::-1].astype(float) * step_of(posed)
        boxes = [
            (around(pixels[part]) + 0.5) / np.tile(posed.size_px, 2)
            for part in (clusters(own, 2 * cell_m) if len(own) else [])
            if part.sum() * cell_m**2 > _UNLISTED_AREA_M2
            and not is_explained(own[part], others, time_s).any()
        ]
        if found := [Detection("", tuple(each.tolist())) for each in boxes]:
            answers[posed] = {EVERYTHING: replace(found[0], others=tuple(found[1:]))}
    return answers


def lies_on(points: Array, track: Track) -> bool:
    """Whether a good part of these points (N, 3) lie on the track's object."""
    return bool(is_explained(points, [track], track.seen_s).mean() > _OWN_SHARE)


def _reaches_in(
    view: ViewDifference, receiver: Solid, others: Sequence[Track], now: Snapshot
) -> bool:
    """Whether something new goes on from over the receiver to well outside it, as an arm does.

    That is no object to be picked up, and neither is any piece that another view shows of it.
    """
    if not view.covered.any():
        return False
    cells = view.covered.copy()
    points = view.arrived[own := ~is_explained(view.arrived, others, now.frame_set.time_s)]
    cells[cells] = own
    joined = cv2.dilate(cells.view(np.uint8), np.ones((_GAP_CELLS,) * 2, np.uint8))
    labels, outside_m = cv2.connectedComponents(joined)[1][cells], receiver.outside_by(points)
    return bool(np.intersect1d(labels[outside_m < 0], labels[outside_m > _OVERHANG_M]).size)


def _new_cells(
    receiver: Solid, origin: Solid, others: Sequence[Track], difference: Difference
) -> Iterator[tuple[ViewDifference, Array, Mask]]:
    """For each view its points (H, W, 3), and the cells over the receiver whose place was free."""
    now, back = difference.now, np.append(origin.xy - receiver.xy, origin.top - receiver.top)
    moved = length(back[:2]) > _UNMOVED_M
    if any(_reaches_in(view, receiver, others, now) for view in difference.views):
        return
    for view in difference.views:
        if not (view.then.has_depth and view.now.has_depth and (moved or view.covered.any())):
            continue
        points, cells = now.foreground(view.now)
        own = points[cells]
        over = (own[:, 2] > receiver.bottom) & (own[:, 2] < receiver.top + _ABOVE_M)
        cells[cells] = over & (receiver.outside_by(own) < 0)
        if moved:
            cells[cells] = seen_through(points[cells] + back, view.now, view.then, _SLACK_M)
        yield view, points, cells if moved else cells & view.covered
