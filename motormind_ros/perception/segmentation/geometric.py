"""The `geometric` segmenter: a graph cut on depth and colour. The default; it needs no weights.

A minimum cut parts what lies in the box from what runs on beyond it. What is left may still be
several things, such as a bowl and its contents, so the fewest parts that fill the box are kept.
"""

import asyncio
import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Array
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, thinned, top_of
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.segmentation.colour import (
    by_colour,
    colour_odds,
    of_neighbours,
    with_holes,
    without_fringe,
)
from motormind_ros.perception.segmentation.graph_cut import merged, minimum_cut
from motormind_ros.perception.segmentation.interface import (
    BoxPrompt,
    Mask,
    PointPrompt,
    Prompt,
    SegmentRequest,
)
from motormind_ros.perception.segmentation.regions import Labels, Regions, oversegment, ramp
from motormind_ros.perception.segmentation.window import Window

# A cell's gain, in cut borders across the whole surface in the box: at the box's middle, for a
# colour that is found only in the box, and for lying well outside it.
_MIDDLE_GAIN, _COLOUR_GAIN, _OUTSIDE_LOSS = 5.0, 1.5, 40.0
_OUTSIDE_SIGMAS = 0.5, 3.5  # from perhaps outside the object's true box to surely
_ONE_PART = 0.25  # the affinity of a border within a part: a change of colour alone is above it
_CONTRAST = 0.5, 1.2  # between two regions' colour odds
_MOST_PARTS = 12
_NEEDED = 3.0  # a part must fill this much more of the box, in squared edge sigmas
_LEAK_COST = 40.0  # and this much more if all of it ran on beyond the box
_TOUCHING_M, _NEAR_M = 0.012, 0.04
_LEAKY = 0.2  # of a part
_SPILT = 0.02  # of a mask
_PARTED = 12.0  # the squared edge sigmas by which a mask may fall shorter without a neighbour
_WHOLLY, _KNOB_SHARE = 0.02, 0.15
_LARGEST_TOP = 1.7  # of the face; a larger one is a neighbour's too
_FACE_M = 0.006  # the scatter of points about one upright plane
_LOWEST_FACE_M = 0.02  # what is thin and lower than this is a pen that lies
_SAME_COLOUR = 8.0  # in `Window.lab`
_LIT_COLOUR = 25.0  # likewise, between a top and a side that are lit differently
_SHARED_COLOURS = 0.6  # the share of a part's colours that the object has too
_FILLED = 0.45  # of the box's width and of its height, or depth has not found the object
_MAIN_SHARE = 1 / 6  # of the largest piece; a bowl's rim may be that small beside its contents
_AROUND_POINT = 0.2  # of the image, to each side


@dataclass(frozen=True, eq=False)
class _Piece:
    """What the cut left of one part."""

    regions: Mask
    size: float
    leak: float  # the share of the part that the cut left out, as it does of a neighbour


class GeometricSegmenter:
    """Masks from depth edges, surface normals and colour. Without depth, from colour alone."""

    async def segment(self, request: SegmentRequest) -> list[Mask | None]:
        """See `Segmenter`."""

        def one(prompt: Prompt) -> Mask | None:
            if isinstance(prompt, PointPrompt):
                return mask_at_point(request.posed, request.robot, prompt)
            return mask_in_box(request.posed, request.robot, prompt)

        return await asyncio.to_thread(lambda: [one(each) for each in request.prompts])


def mask_in_box(posed: PosedFrame, robot: RobotGeometry, prompt: BoxPrompt) -> Mask | None:
    """The object that fills a box, as a mask of the frame. None if there is none."""
    window = Window.around(posed, prompt)
    if posed.has_depth:
        surface = window.elevation(robot).foreground
        cells = _by_shape(window, surface, surface)
        if cells is not None and window.prompt.neighbours:
            cells = _without_neighbours(window, surface, cells)
        if cells is None or not _fills(window, cells):  # too flat, dark or clear for depth
            coloured = by_colour(window, ~surface | (window.beyond < 0))
            cells = cells if coloured is None else coloured
    else:
        cells = by_colour(window)
    return None if cells is None else window.to_frame_mask(cells)


def mask_at_point(posed: PosedFrame, robot: RobotGeometry, prompt: PointPrompt) -> Mask | None:
    """The part that a pixel lies on, up to its creases and depth edges, as a frame's mask."""
    reach = _AROUND_POINT * posed.size_px
    box = np.concatenate([prompt.pixel - reach, prompt.pixel + reach])
    window = Window.around(posed, BoxPrompt(box, np.ones(4)))
    nearest = np.linalg.norm(window.pixels - prompt.pixel, axis=2)
    cell = np.unravel_index(nearest.argmin(), nearest.shape)
    if nearest[cell] > window.step:
        return None
    if not (posed.has_depth and (surface := window.elevation(robot).foreground)[cell]):
        alike = np.linalg.norm(window.lab - window.lab[cell], axis=2) < 2 * _SAME_COLOUR
        labels = ndimage.label(alike)[0]
        cells = labels == labels[cell]
        return window.to_frame_mask(cells) if window.overshoot(cells).max() < 0 else None
    regions = oversegment(window, surface)
    parts = merged(regions, _ONE_PART)
    return window.to_frame_mask(regions.cells_of(parts == parts[regions.labels[cell]]))


def _fills(window: Window, cells: Mask) -> bool:
    short_px = np.maximum(-window.overshoot(cells) - 1, 0) * window.prompt.sigma_px
    size_px = window.prompt.box[2:] - window.prompt.box[:2]
    return bool((short_px[:2] + short_px[2:] < (1 - _FILLED) * size_px).all())


def _without_neighbours(window: Window, surface: Mask, cells: Mask) -> Mask:
    """Segment again if the cells have run out of the box over what has a neighbour's colours.

    Colour alone would rob a printed object, or one in uneven light.
    """
    theirs = of_neighbours(window, surface)
    if (cells & theirs & (window.beyond > 0)).sum() < _SPILT * cells.sum():
        return cells
    other = _by_shape(window, surface, surface & ~theirs)
    if other is None or _shortfall(window, other) > _shortfall(window, cells) + _PARTED:
        return cells
    return other


def _by_shape(window: Window, raised: Mask, surface: Mask) -> Mask | None:
    """The object among the cells `surface`, which are those of the `raised` that it may be."""
    if (surface & (window.beyond < 1)).sum() < LEAST_POINTS:
        return None
    regions = oversegment(window, surface)
    odds = colour_odds(window, raised)
    # A change from the box's own colours to those around it says more than one within a print.
    sides = (regions.sum_of(odds) / regions.sizes)[regions.pairs]
    contrast = ramp(np.abs(sides[:, 0] - sides[:, 1]), *_CONTRAST)
    regions = replace(regions, affinities=regions.affinities * np.exp(-contrast))
    parts = merged(regions, _ONE_PART)
    gains = _gains(window, surface, odds)
    cells, leak = _object(window, regions, parts, minimum_cut(regions, regions.sum_of(gains)))
    if leak > _LEAKY:  # shape did not part it from a neighbour, so its own colours may
        shared = odds < np.percentile(odds[cells], 80) - _CONTRAST[0]
        gains = np.where(shared, np.minimum(gains, 0) - gains.max() / 2, 2 * gains)
        other, _ = _object(window, regions, parts, minimum_cut(regions, regions.sum_of(gains)))
        if other.any() and _shortfall(window, other) < _shortfall(window, cells) + 2 * _NEEDED:
            cells = other
    if cells.sum() < LEAST_POINTS:
        return None
    return with_holes(window, without_fringe(window, _with_top(window, surface, cells)))


def _with_top(window: Window, surface: Mask, cells: Mask) -> Mask:
    """An upright face alone is no object: a short box has cut off the top that joins it."""
    points = window.points[cells]
    thin = np.linalg.eigvalsh(np.cov(points[:, :2].T))[0] < _FACE_M**2
    if not thin or np.ptp(points[:, 2]) < _LOWEST_FACE_M:
        return cells
    level = surface & (np.abs(window.points[..., 2] - top_of(points)) < _FACE_M)
    labels = ndimage.label(level)[0]
    top = level & np.isin(labels, labels[cells & level])
    if not (top := top & ~cells).any():
        return cells
    apart = np.median(window.lab[top], axis=0) - np.median(window.lab[cells], axis=0)
    own = np.linalg.norm(apart) < _LIT_COLOUR
    return cells | top if own and top.sum() < _LARGEST_TOP * cells.sum() else cells


def _gains(window: Window, surface: Mask, odds: Array) -> Array:
    """What each cell adds to the object's score."""
    box, sigma = window.prompt.box, window.prompt.sigma_px[:2]
    offsets = (window.pixels - (box[:2] + box[2:]) / 2) / ((box[2:] - box[:2]) / 2 + 1.5 * sigma)
    middle = np.prod(np.maximum(1 - offsets**2, 0), axis=2)
    gains = _MIDDLE_GAIN * middle + _COLOUR_GAIN * odds
    gains -= _OUTSIDE_LOSS * ramp(window.beyond, *_OUTSIDE_SIGMAS) ** 2
    return np.asarray(gains / math.sqrt((surface & (window.beyond < 1)).sum()))


def _shortfall(window: Window, cells: Mask) -> float:
    """How far the cells fall short of the box's edges, in squared edge sigmas."""
    return float(np.sum(np.minimum(window.overshoot(cells), 0) ** 2))


def _object(window: Window, regions: Regions, parts: Labels, inside: Mask) -> tuple[Mask, float]:
    """The cells that are the object among what a cut left inside, and their main piece's leak."""
    sizes, whole = np.bincount(parts, regions.sizes * inside), np.bincount(parts, regions.sizes)
    pieces = [
        _Piece(inside & (parts == each), sizes[each], 1 - sizes[each] / whole[each])
        for each in np.argsort(-sizes)[:_MOST_PARTS]
        if sizes[each] >= LEAST_POINTS / 2
    ]
    if not pieces:
        return regions.cells_of(np.zeros(len(parts), bool)), 0.0
    first = min(
        (each for each in pieces if each.size > _MAIN_SHARE * pieces[0].size),
        key=lambda each: (
            _shortfall(window, regions.cells_of(each.regions)) + _LEAK_COST * each.leak
        ),
    )
    chosen, rest = first.regions, [each for each in pieces[::-1] if each is not first]
    while added := _belonging(window, regions, chosen, rest):
        chosen = np.any([chosen, *(each.regions for each in added)], axis=0)
        rest = [each for each in rest if each not in added]
    return regions.cells_of(chosen), first.leak


def _belonging(window: Window, regions: Regions, chosen: Mask, rest: list[_Piece]) -> list[_Piece]:
    """The pieces that continue the chosen regions, or else the one that the box needs most."""
    cells = regions.cells_of(chosen)
    own, before = thinned(window.points[cells], 1500), _shortfall(window, cells)
    tree, continuing, needed = cKDTree(own), [], []
    islands = ndimage.label((regions.labels >= 0) | np.isnan(window.depth_m))[0]
    for piece in rest:
        more = regions.cells_of(piece.regions)
        theirs = thinned(window.points[more], 200)
        gap = tree.query(theirs)[0].min() - window.cell_m
        apart = np.linalg.norm(
            regions.colours[piece.regions, None] - regions.colours[chosen], axis=2
        )
        shared = np.average(apart.min(axis=1) < _SAME_COLOUR, weights=regions.sizes[piece.regions])
        alike, higher = shared > _SHARED_COLOURS, theirs[:, 2].max() > own[:, 2].max() + _TOUCHING_M
        # A knob or a lid has the object's colours, much of its size, and all of it is in the box.
        knob = piece.leak < _WHOLLY and piece.size > _KNOB_SHARE * cells.sum()
        if alike and (knob or not higher) and piece.leak < _LEAKY and gap < _TOUCHING_M:
            continuing.append(piece)
        # What stands on or in the object also reaches the box's top, and is large.
        share = min(piece.size / cells.sum(), 1)
        cost = _NEEDED * (0.5 + share * (1 + 3 * higher)) + _LEAK_COST * piece.leak
        worth = (before - _shortfall(window, cells | more)) / cost
        joins = alike or np.isin(islands[more], islands[cells]).any()  # with no table in between
        if worth > 1 and joins and gap < max(_NEAR_M * (1 + alike), window.box_width_m):
            needed.append((worth, piece))
    return continuing or [piece for _, piece in sorted(needed, key=lambda pair: -pair[0])[:1]]
