"""Fills a convex hull with boxes, to collide in its place. Lengths are in metres.

MuJoCo's own contacts with a mesh rock on the table, and can throw it out of the jaws.
"""

from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length

TOLERANCE_M, TOLERANCE_SHARE = 0.001, 0.015  # whichever is more; the share is of the diagonal
_SAMPLES = 1200
_FLAT_SHARE = 0.04  # a face with this much of the area is one to stand on, and is met exactly
_PARALLEL = 0.9999
_GROWTH = (0.3, 0.4, 0.5, 0.6, 1.0)  # each side in turn takes this share of the room that is left
_LEAST_M = 0.0002  # of a box's side


@dataclass(frozen=True, eq=False)
class FittedBox:
    """In the hull's frame."""

    pose: Pose
    half_m: Array

    def distances(self, points: Array) -> Array:
        """To each of these points (N, 3), which is 0 inside it."""
        beyond = np.abs(self.pose.inverse().apply(points)) - self.half_m
        return np.asarray(np.linalg.norm(np.maximum(beyond, 0), axis=1))


def fit_boxes(vertices: Array, most: int) -> list[FittedBox]:
    """One on each flat face, and then wherever the surface is farthest from those so far."""
    from scipy.spatial import ConvexHull  # which scenes without a mesh need not load

    hull = ConvexHull(vertices)
    planes, triangles = hull.equations, vertices[hull.simplices]
    sides = triangles - np.roll(triangles, 1, axis=1)
    areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    areas /= areas.sum()
    coplanar = planes[:, :3] @ planes[:, :3].T > _PARALLEL
    flat = coplanar @ areas >= _FLAT_SHARE
    tolerance_m = max(TOLERANCE_M, TOLERANCE_SHARE * length(np.ptp(vertices, axis=0)))
    random = np.random.default_rng(0)
    facets = random.choice(len(areas), _SAMPLES, p=areas)
    points = np.einsum("ni,nij->nj", random.dirichlet(np.ones(3), _SAMPLES), triangles[facets])
    faces = sorted({*coplanar[flat].argmax(axis=1)}, key=lambda each: -areas @ coplanar[each])
    boxes: list[FittedBox] = []
    gaps = np.full(_SAMPLES, np.inf)
    while len(boxes) < most and (faces or gaps.max() > tolerance_m):
        if faces:
            same = coplanar[facet := faces.pop(0)]
            point = np.average(triangles[same].mean(axis=1), axis=0, weights=areas[same])
            if boxes and min(each.distances(point[None])[0] for each in boxes) < _LEAST_M:
                continue
        else:
            facet, point = facets[gaps.argmax()], points[gaps.argmax()]
        frames = _frames(point, planes[facet, :3], np.vstack([np.eye(3), sides[facet]]))
        options = [_grown(each, planes, tolerance_m * ~flat) for each in frames]
        left = [np.minimum(gaps, each.distances(points)) for each in options]
        best = int(np.argmin([each.sum() for each in left]))
        boxes.append(options[best])
        gaps = left[best]
    return boxes


def _frames(point: Array, normal: Array, ways: Array) -> list[Pose]:
    """At a point of a face, with z out of it, and x as nearly as it can be along each way."""
    across = [each / length(each) for each in np.cross(normal, ways) if length(each) > 1e-6]
    return [Pose(point, np.column_stack([np.cross(y, normal), y, normal])) for y in across]


def _grown(frame: Pose, planes: Array, slack_m: Array) -> FittedBox:
    """The box under the frame's xy plane, as large as the planes and their slack allow."""
    normals = planes[:, :3] @ frame.rotation
    square = np.abs(normals).max(axis=1) > _PARALLEL
    room = np.maximum(slack_m * ~square - planes[:, :3] @ frame.position - planes[:, 3], 0)
    costs = np.maximum(np.hstack([-normals, normals[:, :2]]), 0).T  # -x, -y, -z, +x and +y
    reach = np.zeros(6)
    for share in _GROWTH:
        for side, cost in enumerate(costs):
            facing = cost > 1e-6
            step = share * max((room[facing] / cost[facing]).min(), 0.0)
            reach[side] += step
            room -= step * cost
    centre, half = (reach[3:] - reach[:3]) / 2, (reach[3:] + reach[:3]) / 2
    return FittedBox(frame @ Pose(centre), np.maximum(half, _LEAST_M / 2))
