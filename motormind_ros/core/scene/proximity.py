"""Which voxels come near to moving shapes. Lengths are in metres, in the base frame.

The search goes from coarse to fine, in space and along the path. One pose stands for its
neighbours, with a slack of as far as any point of the shape travels between them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array
from motormind_ros.core.scene.voxels import MAX_VOXELS, Indices, Voxels

_BRANCH = 4  # poses for each of the next coarser level
_CHUNK = 600  # pairs of a cell and a shape at a time, so that a collision ends the search early


def box_distances(local: NDArray[Any], half_m: NDArray[Any], is_round: Any = False) -> Array:
    """The signed distance of points (N, 3) from boxes or upright cylinders about their origin."""
    x, y, z = (np.abs(local) - half_m).T
    if np.any(is_round):
        x = np.where(is_round, np.hypot(local[:, 0], local[:, 1]) - half_m[..., 0], x)
        y = np.where(is_round, np.minimum(x, 0), y)
    outside = np.sqrt(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2 + np.maximum(z, 0) ** 2)
    return np.asarray(outside + np.minimum(np.maximum(np.maximum(x, y), z), 0))


@dataclass(frozen=True, eq=False)
class Shapes:
    """S boxes or cylinders at N poses each. A capsule is a box that is only a line, padded."""

    names: Sequence[str]
    centres_m: Array  # (N, S, 3)
    axes: Array  # (N, S, 3, 3), an axis in each column
    half_m: Array  # (S, 3)
    padding_m: Array  # (S)
    is_round: NDArray[np.bool_]  # (S): a cylinder about its z

    @cached_property
    def travel_m(self) -> Array:
        """At most how far any point of each shape has gone by each pose, (N, S)."""
        turned = np.sqrt((np.diff(self.axes, axis=0) ** 2).sum(axis=2))
        steps = np.linalg.norm(np.diff(self.centres_m, axis=0), axis=2)
        steps += (turned * self.half_m).sum(axis=2)
        return np.cumsum(np.vstack([np.zeros(len(self.names)), steps]), axis=0)

    @cached_property
    def bottoms_m(self) -> Array:
        """The height of each shape's lowest point at each pose, (N, S)."""
        reach = np.abs(self.axes[:, :, 2]) * self.half_m
        across = np.where(self.is_round, np.hypot(*reach.T[:2]).T, reach[..., 0] + reach[..., 1])
        return np.asarray(self.centres_m[..., 2] - across - reach[..., 2] - self.padding_m)

    def distances(self, poses: Indices, shapes: Indices, points: NDArray[Any]) -> Array:
        """The signed distance of each point (P, 3) from its shape at its pose."""
        at = poses * len(self.names) + shapes
        away = points - self.centres_m.reshape(-1, 3).take(at, axis=0)
        local = np.einsum("pi,pij->pj", away, self.axes.reshape(-1, 3, 3).take(at, axis=0))
        half = self.half_m.take(shapes, axis=0)
        return box_distances(local, half, self.is_round[shapes]) - self.padding_m[shapes]

    def gaps(self, points: NDArray[Any], within_m: float) -> Array:
        """Each point's distance from the nearest shape at the first pose, up to `within_m`."""
        gaps = np.full(len(points), within_m)
        shapes, near = _spheres_meet(self.centres_m[0], self.radii_m + within_m, points)
        np.minimum.at(gaps, near, self.distances(np.zeros_like(shapes), shapes, points[near]))
        return gaps

    @cached_property
    def radii_m(self) -> Array:
        return np.asarray(np.linalg.norm(self.half_m, axis=1) + self.padding_m)

    def slack_m(self, poses: Indices, shapes: Indices, stride: int) -> Array:
        """How far shapes get from these poses, within the stride that each stands for."""
        first = poses // stride * stride
        travel, last = self.travel_m, np.minimum(first + stride, len(self.travel_m)) - 1
        here = travel[poses, shapes]
        return np.maximum(here - travel[first, shapes], travel[last, shapes] - here)


@dataclass(frozen=True, eq=False)
class Near:
    """Pairs of a voxel and a shape at a pose, and by how much each lacks the gap that it needs."""

    poses: Indices
    shapes: Indices
    voxels: Indices
    short_m: Array

    @property
    def pairs(self) -> Indices:
        """A number for each shape and voxel, whatever the pose."""
        return self.shapes * 2 * MAX_VOXELS + self.voxels

    def without(self, pairs: Indices) -> "Near":
        kept = ~np.isin(self.pairs, pairs, kind="sort")
        return Near(self.poses[kept], self.shapes[kept], self.voxels[kept], self.short_m[kept])


def near_voxels(
    voxels: Voxels,
    moving: Shapes,
    needed_m: Callable[[Indices, Indices], Array],
    most_m: float,
) -> Iterator[Near]:
    """Every pair that lacks its gap, in lots that follow the path.

    `needed_m` gives the gap for shapes and voxels, which is never more than `most_m`.
    """
    poses, shapes, cells = _near_cells(voxels, moving, most_m)
    while len(poses):
        count = np.searchsorted(poses, poses[min(_CHUNK, len(poses)) - 1], side="right")
        sizes = np.diff(voxels.firsts)[cells[:count]]
        at, shape = poses[:count].repeat(sizes), shapes[:count].repeat(sizes)
        voxel = (voxels.firsts[cells[:count]] + sizes - sizes.cumsum()).repeat(sizes)
        voxel += np.arange(len(voxel))
        poses, shapes, cells = poses[count:], shapes[count:], cells[count:]
        least = moving.distances(at, shape, voxels.points_m[voxel])
        least -= moving.slack_m(at, shape, _BRANCH)
        kept = np.flatnonzero(least < most_m)
        needed = needed_m(shape[kept], voxel[kept])
        kept, needed = kept[least[kept] < needed], needed[least[kept] < needed]
        at, pair = _split(at[kept], 1, len(moving.centres_m))
        shape, voxel = shape[kept][pair], voxel[kept][pair]
        short = needed[pair] - moving.distances(at, shape, voxels.points_m[voxel])
        if (lacking := short > 0).any():
            yield Near(at[lacking], shape[lacking], voxel[lacking], short[lacking])


def _near_cells(voxels: Voxels, moving: Shapes, most_m: float) -> tuple[Indices, Indices, Indices]:
    """Poses in order, each for `_BRANCH` of the path's, with the shapes and cells near there."""
    count, stride = len(moving.centres_m), _BRANCH**2
    middles = np.minimum(np.arange(0, count, stride) + stride // 2, count - 1)
    poses = middles.repeat(len(moving.names))
    shapes = np.tile(np.arange(len(moving.names)), len(middles))
    reach = moving.slack_m(poses, shapes, stride) + most_m
    cell_m = float(voxels.radii_m.max(initial=0.0))
    top = voxels.centres_m[:, 2].max(initial=-np.inf) + cell_m
    low = np.flatnonzero(moving.bottoms_m[poses, shapes] - reach < top)
    radii = (moving.radii_m[shapes] + reach + cell_m)[low]
    body, cells = _spheres_meet(moving.centres_m[poses[low], shapes[low]], radii, voxels.centres_m)
    poses, shapes, reach = poses[low][body], shapes[low][body], reach[low][body]
    kept = moving.distances(poses, shapes, voxels.centres_m[cells]) < reach + voxels.radii_m[cells]
    poses, pair = _split(poses[kept], _BRANCH, count)
    shapes, cells = shapes[kept][pair], cells[kept][pair]
    reach = moving.slack_m(poses, shapes, _BRANCH) + most_m + voxels.radii_m[cells]
    near = np.flatnonzero(moving.distances(poses, shapes, voxels.centres_m[cells]) < reach)
    near = near[np.argsort(poses[near], kind="stable")]
    return poses[near], shapes[near], cells[near]


def _split(poses: Indices, stride: int, count: int) -> tuple[Indices, Indices]:
    """The poses that stand for each's `_BRANCH` parts of this stride, and whose part each is."""
    firsts = (poses // (stride * _BRANCH) * _BRANCH)[:, None] + np.arange(_BRANCH)
    whose, part = np.nonzero(firsts * stride < count)
    return np.minimum(firsts[whose, part] * stride + stride // 2, count - 1), whose


def _spheres_meet(centres: Array, radii: Array, points: NDArray[Any]) -> tuple[Indices, Indices]:
    """Each pair of a sphere and a point (P, 3) in it."""
    low = (centres - radii[:, None]).min(axis=0, initial=np.inf)
    high = (centres + radii[:, None]).max(axis=0, initial=-np.inf)
    x, y, z = ((points > low) & (points < high)).T
    inside = np.flatnonzero(x & y & z)
    near = points[inside].astype(np.float32)
    spheres = np.column_stack([2 * centres, radii**2 - (centres**2).sum(axis=1)])
    depth = spheres.astype(np.float32) @ np.vstack([near.T, np.ones(len(near), np.float32)])
    pairs = np.flatnonzero(depth > np.einsum("ij,ij->i", near, near))
    sphere, point = np.divmod(pairs, max(len(near), 1))
    return sphere, inside[point]
