"""Segmentation by colour histograms: an object's colours are common in its box, and rare around."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.segmentation.window import Window

_BIN = 6.0  # in `Window.lab`; counts spread to the neighbouring bins
_AROUND_SIGMAS = 2.5  # beyond this a cell is not the object's
_RARE = 0.01  # the share that a colour is taken to have where it was not seen
_COMMON = 0.03
_OWN_ODDS = 0.5  # three times as common in the box as around it
_FRINGE_PX = 8  # about half of a stereo matcher's window
_RIM_M = 0.008
_LEAST_KEPT = 0.4
GOOD_FIT = 1.8  # of `Window.misfit`
_LEAST_COVER = 0.1  # of the box: a thin thing on its diagonal


def colour_odds(window: Window, among: Mask) -> Array:
    """For each cell, from 1 if its colour is only in the box to -1 if it is only around it.

    Only the cells `among` are counted. With none of them around the box, all is 0.
    """
    inside, around = among & (window.beyond < 0.5), among & (window.beyond > _AROUND_SIGMAS)
    return _odds(window, inside, around)


def of_neighbours(window: Window, among: Mask) -> Mask:
    """The cells in a neighbour's box that have its colours, and not the object's.

    Where two boxes overlap, a cell may be of either. So each one's colours are read where they
    do not, from the cells `among`.
    """
    x, y = window.pixels[0, :, 0], window.pixels[:, 0, 1]
    wide = window.prompt.sigma_px * [-1, -1, 1, 1] / 2
    boxed = [
        among & np.outer((y > top) & (y < bottom), (x > left) & (x < right))
        for left, top, right, bottom in (each + wide for each in window.prompt.neighbours)
    ]
    inside, found = among & (window.beyond < 0), np.zeros(among.shape, bool)
    for theirs in boxed:
        odds = _odds(window, inside & ~theirs, theirs & (window.beyond > 0.5))
        if (plain := theirs & (cv2.blur(odds, (3, 3)) < -_OWN_ODDS)).any():
            # A blurred edge and print have the colours of neither, and go with what is around them.
            plain = ndimage.binary_dilation(plain, iterations=2, mask=odds < _OWN_ODDS)
            labels = ndimage.label(~plain & (among | np.isnan(window.depth_m)))[0]
            found |= plain | (theirs & ~np.isin(labels, labels[inside & ~theirs & ~plain]))
    return found


def without_fringe(window: Window, cells: Mask) -> Mask:
    """The cells without the border that stereo adds, which has the background's colours."""
    reach = max(_FRINGE_PX / window.step, 1.0)
    inward = cv2.distanceTransform(cells.view(np.uint8), cv2.DIST_L2, 3)
    outward = cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, 3)
    hull = cv2.convexHull(np.argwhere(cells)[:, ::-1].astype(np.int32))
    outside = cv2.fillConvexPoly(np.ones(cells.shape, np.uint8), hull, 0).view(bool)
    core = inward > min(reach, 0.6 * inward.max())
    odds = _odds(window, core, outside & (outward < 2 * reach))
    heights = window.points[..., 2]
    core |= heights > heights[cells].max() - _RIM_M  # all of a rim is near the outline
    labels = ndimage.label(~cells | (~core & (odds < -_OWN_ODDS)))[0]
    kept = cells & ~np.isin(labels, labels[~cells])  # print that no fringe reaches stays
    return kept if kept.sum() > _LEAST_KEPT * cells.sum() else cells


def with_holes(window: Window, cells: Mask) -> Mask:
    """The cells, and adjoining ones without depth unless they have the background's colours."""
    lost = np.isnan(window.depth_m) & (window.beyond < 1)
    odds = _odds(window, cells | lost, ~(cells | lost))
    labels = ndimage.label(cells | (lost & (odds > _OWN_ODDS)))[0]
    return np.isin(labels, labels[cells])


def unlike(window: Window, cells: Mask) -> Mask:
    """The window's cells whose colours are rare among these."""
    index, shape = _bins(window)
    return np.asarray(_shares(index[cells], shape)[index] < _COMMON)


def _bins(window: Window) -> tuple[NDArray[np.intp], tuple[int, ...]]:
    bins = (window.lab / _BIN).astype(np.intp)
    bins -= bins.min(axis=(0, 1))
    shape = tuple(bins.max(axis=(0, 1)) + 1)
    return np.ravel_multi_index(tuple(np.moveaxis(bins, 2, 0)), shape), shape


def _odds(window: Window, inside: Mask, around: Mask) -> Array:
    if min(inside.sum(), around.sum()) < LEAST_POINTS:
        return np.zeros(inside.shape)
    index, shape = _bins(window)
    within, without = (_shares(index[each], shape)[index] for each in (inside, around))
    return np.asarray((within - without) / (within + without + _RARE))


def _shares(index: NDArray[np.intp], shape: tuple[int, ...]) -> Array:
    shares = np.bincount(index, minlength=int(np.prod(shape))).reshape(shape) / len(index)
    for axis in range(3):
        shares = ndimage.convolve1d(shares, [0.5, 1, 0.5], axis, mode="constant")
    return np.asarray(shares.ravel())


def by_colour(window: Window, among: Mask | None = None) -> Mask | None:
    """The window's cells that are the object by colour alone; None unless they fill the box."""
    among = np.ones(window.beyond.shape, bool) if among is None else among
    own = among & (colour_odds(window, among) > _OWN_ODDS) & (window.beyond < _AROUND_SIGMAS)
    labels = ndimage.label(own, np.ones((3, 3)))[0]
    sizes = np.bincount(labels[own], minlength=1)
    parts = [labels == each for each in np.argsort(-sizes)[:6] if sizes[each] >= LEAST_POINTS]
    if not parts:
        return None
    misfit = window.misfit
    chosen = min(parts, key=misfit)
    for part in parts:  # a finger, a highlight or a band of print can split it
        if misfit(chosen | part) < misfit(chosen) - GOOD_FIT / 3:
            chosen = chosen | part
    chosen = ndimage.binary_fill_holes(chosen)
    covers = chosen.sum() > _LEAST_COVER * (window.beyond < 0).sum()
    return chosen if covers and misfit(chosen) < GOOD_FIT else None
