"""A window of a depth frame as small regions, and how likely two of them are one object.

Three cues speak for a boundary between objects: a jump in depth, a concave crease, and a change
of colour. Print changes colour too, so colour alone is the weakest.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from motormind_ros.core.geometry import Array
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.segmentation.window import Window

Labels = NDArray[np.intp]

_REGIONS = 450  # about so many in a window that is all surface
_GRAZING = 3.0  # a step in depth of so many cell widths is a surface seen at 18°, or a jump
_CREASE_SPAN_M = 0.007  # a crease is measured over this on each side, if the noise allows
_SMOOTH_RAD, _CREASE_RAD = math.radians(15), math.radians(55)  # from no crease to a plain one
_SAME_COLOUR, _OTHER_COLOUR = 5.0, 18.0  # distances in `Window.lab`
# How much each cue, when plain, lowers the logarithm of the affinity.
_JUMP_WEIGHT, _CREASE_WEIGHT, _COLOUR_WEIGHT = 3.5, 2.0, 1.0


@dataclass(frozen=True, eq=False)
class Regions:
    """Labels count from 0. A cell that is no surface has -1."""

    labels: Labels  # (rows, columns) of the window
    sizes: Array  # in cells
    colours: Array  # (N, 3), the mean of each
    pairs: Labels  # (M, 2): regions that border on each other
    lengths: Array  # of each pair's border, in cells
    affinities: Array  # of each pair: 1 for one smooth surface of one colour, near 0 for a jump

    def sum_of(self, values: Array) -> Array:
        """Of a value for each cell, over each region."""
        surface = self.labels >= 0
        return np.bincount(self.labels[surface], values[surface], len(self.sizes))

    def cells_of(self, chosen: Mask) -> Mask:
        """The window's cells that belong to the chosen regions."""
        return np.append(chosen, False)[self.labels]


def ramp(value: Array, low: float, high: float) -> Array:
    """0 up to `low`, 1 from `high`, and linear between."""
    return np.clip((value - low) / (high - low), 0, 1)


def oversegment(window: Window, surface: Mask) -> Regions:
    """Regions of the `surface` cells, none of which crosses a likely boundary."""
    index = np.full(surface.shape, -1)
    index[surface] = np.arange(count := int(surface.sum()))
    points = _smoothed(window.points, surface)
    lab = cv2.blur(window.lab, (2, 2) if window.step > 1 else (3, 3))
    ends, shape, colour = [], [], []
    for axes in (0, 1), (1, 0):  # down the columns, then along the rows
        at, smooth, tones = index.transpose(axes), *(a.transpose(*axes, 2) for a in (points, lab))
        both = (at[:-1] >= 0) & (at[1:] >= 0)
        ends.append(np.column_stack([at[:-1][both], at[1:][both]]))
        shape.append(_shape_cues(window, window.depth_m.transpose(axes), smooth)[both])
        colour.append(np.linalg.norm((tones[1:] - tones[:-1])[both], axis=1))
    edges, by_shape = np.vstack(ends), np.concatenate(shape)
    spacing = max(3, round(math.sqrt(surface.size / _REGIONS)))
    seeds = index[spacing // 2 :: spacing, spacing // 2 :: spacing].ravel()
    strength = by_shape + np.concatenate(colour) / _SAME_COLOUR / 2
    joined = by_shape < _JUMP_WEIGHT
    of_cell = _watershed(count, edges[joined], strength[joined], seeds[seeds >= 0])

    sizes = np.bincount(of_cell).astype(float)
    colours = np.column_stack([np.bincount(of_cell, each) for each in window.lab[surface].T])
    colours /= sizes[:, None]
    sides = np.sort(of_cell[edges], axis=1)
    border = sides[:, 0] != sides[:, 1]
    keys, pair_of = np.unique(sides[border] @ [len(sizes), 1], return_inverse=True)
    pairs, lengths = np.column_stack(np.divmod(keys, len(sizes))), np.bincount(pair_of)
    apart = np.linalg.norm(colours[pairs[:, 0]] - colours[pairs[:, 1]], axis=1)
    evidence = np.bincount(pair_of, by_shape[border]) / np.maximum(lengths, 1)
    evidence = evidence + _COLOUR_WEIGHT * ramp(apart, _SAME_COLOUR, _OTHER_COLOUR)
    labels = np.full(surface.shape, -1)
    labels[surface] = of_cell
    return Regions(labels, sizes, colours, pairs, lengths.astype(float), np.exp(-evidence))


def _smoothed(points: Array, surface: Mask) -> Array:
    """Averaged over the neighbouring cells that are surface too; NaN on the others."""
    weights = cv2.blur(surface.astype(np.float32), (3, 3))
    sums = cv2.blur(np.where(surface[..., None], points, 0).astype(np.float32), (3, 3))
    return np.asarray(sums / np.where(surface, weights, np.float32("nan"))[..., None])


def _shape_cues(window: Window, depth_m: Array, points: Array) -> Array:
    """The evidence of a boundary between each row and the next, from jumps and creases."""
    least_m = _GRAZING * window.cell_m + window.noise_m
    jump = ramp(np.abs(np.diff(depth_m, axis=0)), least_m, 2 * least_m)
    span = max(2, round(max(_CREASE_SPAN_M, 4 * window.noise_m) / window.cell_m))
    padded = np.pad(points, ((span, span), (0, 0), (0, 0)), constant_values=np.nan)
    middle = (points[:-1] + points[1:]) / 2
    one, two = padded[: len(middle)] - middle, padded[-len(middle) :] - middle
    reach = np.sqrt([np.einsum("ijk,ijk->ij", each, each) for each in (one, two)]) + 1e-9
    bend = one / reach[0, ..., None] + two / reach[1, ..., None]
    turn = 2 * np.arcsin(np.minimum(np.sqrt(np.einsum("ijk,ijk->ij", bend, bend)) / 2, 1))
    concave = np.einsum("ijk,ijk->ij", bend, window.eye - middle) > 0
    crease = np.where(concave, ramp(turn, _SMOOTH_RAD, _CREASE_RAD), 0)
    return np.asarray(np.fmax(_JUMP_WEIGHT * jump, _CREASE_WEIGHT * np.nan_to_num(crease)))


def _watershed(count: int, edges: Labels, strength: Array, seeds: Labels) -> Labels:
    """The minimum spanning forest with one tree for each seed, and for each island without one."""
    roots = np.column_stack([seeds, np.full(len(seeds), count)])
    weights = np.concatenate([strength + 1.0, np.full(len(seeds), 0.5)])
    graph = sparse.csr_matrix((weights, tuple(np.vstack([edges, roots]).T)), (count + 1,) * 2)
    forest = csgraph.minimum_spanning_tree(graph)[:count, :count]
    return np.asarray(csgraph.connected_components(forest, directed=False)[1], dtype=np.intp)
