"""Two ways to divide a graph of regions: a minimum cut, and merging into parts."""

import heapq

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from motormind_ros.core.geometry import Array
from motormind_ros.perception.segmentation.interface import Mask
from motormind_ros.perception.segmentation.regions import Labels, Regions

_UNITS = 100  # scipy's flows are whole numbers


def minimum_cut(regions: Regions, gains: Array) -> Mask:
    """The regions whose summed gain most exceeds the affinity along their outer border."""
    count = len(gains)
    source, sink, nodes = count, count + 1, np.arange(count)
    ties = regions.lengths * regions.affinities
    starts = np.concatenate([*regions.pairs.T, np.full(count, source), nodes])
    ends = np.concatenate([*regions.pairs.T[::-1], nodes, np.full(count, sink)])
    capacities = np.concatenate([ties, ties, np.maximum(gains, 0), np.maximum(-gains, 0)])
    whole = np.rint(capacities * _UNITS).astype(np.int32)
    graph = sparse.csr_matrix((whole, (starts, ends)), (count + 2,) * 2)
    residual = (graph - csgraph.maximum_flow(graph, source, sink).flow) > 0
    reached = csgraph.breadth_first_order(residual, source, return_predecessors=False)
    return np.isin(nodes, reached)


def merged(regions: Regions, among: Mask, least_affinity: float) -> Labels:
    """A part's number for each region, or -1. Parts join while their whole border is this alike."""
    borders: dict[int, dict[int, tuple[float, float]]] = {
        each: {} for each in np.flatnonzero(among).tolist()
    }
    kept = among[regions.pairs].all(axis=1)
    queue = []
    for (one, two), length, affinity in zip(
        *(each[kept].tolist() for each in (regions.pairs, regions.lengths, regions.affinities)),
        strict=True,
    ):
        borders[one][two] = borders[two][one] = length, length * affinity
        queue.append((-affinity, one, two, length))
    heapq.heapify(queue)
    parts = np.where(among, np.arange(len(among)), -1)
    while queue and -queue[0][0] >= least_affinity:
        _, one, two, length = heapq.heappop(queue)
        if borders.get(one, {}).get(two, (0.0,))[0] != length:  # one of them has grown since
            continue
        if len(borders[one]) < len(borders[two]):
            one, two = two, one
        parts[parts == two] = one
        for other, (length, tie) in borders.pop(two).items():
            del borders[other][two]
            if other != one:
                before = borders[one].get(other, (0.0, 0.0))
                length, tie = borders[one][other] = borders[other][one] = (
                    before[0] + length,
                    before[1] + tie,
                )
                heapq.heappush(queue, (-tie / length, one, other, length))
    return parts
