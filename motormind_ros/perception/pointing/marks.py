"""From a place's marks to its point, by depth, by crossing rays, or by the table's plane.

A second view can confirm a point or refute it. Two marks that disagree are never averaged.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.places import ImageMark, Place
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import Detection, Sighting
from motormind_ros.perception.localization.fusion import SIGMAS_95
from motormind_ros.perception.localization.triangulation import crossing
from motormind_ros.perception.pointing.surface import SurfacePoint, surfaces_at
from motormind_ros.perception.scene.robot_geometry import RobotGeometry

_UP = vector(z=1)
_CORE = 0.25  # of a box's shorter side: the radius that is surely on what was marked
_WIDEST_CORE_M = 0.01  # of a point, however large its box
_CLEAR_SHARE = 0.7  # one surface that fills this much of a mark is the one that is meant
_REGION_SKEW = 0.25  # of a region's size: perspective shifts the middle of its box by up to this
_UNSEEN_HEIGHT_M = 0.02  # what has no depth may stand this high on what surrounds it
_AROUND_HOLE = np.array([0.015, 0.03, 0.06])  # radii to search, as shares of the image's width
_LEAST_COSINE = 0.3  # bounds the error bar on a surface that is seen at a grazing angle
_AROUND = np.array([[0, 0], [-2, -2], [-2, 2], [2, -2], [2, 2]])  # pixels, against one bad depth


@dataclass(frozen=True, eq=False)
class _Estimate:
    point: Array
    normal: Array | None
    error_m: float
    method: str
    cameras: tuple[str, ...]


def pointed(place: Place, posed_frames: Sequence[PosedFrame], robot: RobotGeometry) -> Place:
    """The place with what its marks measure. Raises `NoAnchor`, in words for the model."""
    sightings = [sighting_of(mark, posed_frames) for mark in place.marks]
    options = [_by_depth(each, place.region, robot) for each in sightings]
    if len(sightings) == 1:
        found = _of_one(sightings[0], options[0], robot)
    else:
        found = _of_two(sightings, options, place.region)
    found = _checked(found, posed_frames)
    outline = _outline(sightings, found) if place.region else np.empty((0, 2))
    return replace(
        place,
        point_m=tuple(found.point.tolist()),
        normal=() if found.normal is None else tuple(found.normal.tolist()),
        outline_m=tuple(outline.ravel().tolist()),
        error_m=found.error_m,
        method=found.method,
        cameras=found.cameras,
    )


def sighting_of(mark: ImageMark, posed_frames: Sequence[PosedFrame]) -> Sighting:
    """A mark in its frame's pixels. Raises `NoAnchor` if that frame's pose is not known."""
    for posed in posed_frames:
        if posed.name == mark.camera:
            return Sighting.of(posed, Detection("", (mark.left, mark.top, mark.right, mark.bottom)))
    raise NoAnchor(f"the pose of camera {quoted(mark.camera)} is not known now: use another image")


def _error_m(sighting: Sighting, point: Array, normal: Array | None) -> float:
    """Of a point on a surface: the model's aim, drawn out by the slant, and the calibration."""
    posed = sighting.posed
    slant = 1.0 if normal is None else abs(float(posed.directions(sighting.middle)[0] @ normal))
    aim = float(sighting.sigma_px.mean()) / math.sqrt(2) * posed.metres_per_pixel(point)
    drawn_out = aim * math.sqrt((1 + max(slant, _LEAST_COSINE) ** -2) / 2)
    return SIGMAS_95 * math.hypot(drawn_out, posed.calibration_sigma(point))


def _by_depth(sighting: Sighting, region: bool, robot: RobotGeometry) -> list[_Estimate]:
    """One estimate for each surface that the mark may mean."""
    posed = sighting.posed
    if not posed.has_depth:
        return []
    radius_px = _CORE * float((sighting.box[2:] - sighting.box[:2]).min())
    found = surfaces_at(posed, sighting.middle, radius_px)
    if found and not region:
        radius_px = min(radius_px, _WIDEST_CORE_M / posed.metres_per_pixel(found[0].point))
        found = surfaces_at(posed, sighting.middle, radius_px)
    free = [each for each in found if not _is_robot(each, posed, robot)]
    if found and not free:
        raise NoAnchor(f"the robot hides it from camera {quoted(posed.name)}: use another image")
    if free and (region or free[0].share >= _CLEAR_SHARE):
        free = free[:1]
    return [
        _Estimate(e.point, e.normal, _error_m(sighting, e.point, e.normal), "depth", (posed.name,))
        for e in free
    ]


def _is_robot(surface: SurfacePoint, posed: PosedFrame, robot: RobotGeometry) -> bool:
    points = surface.point[None]
    above_m = points[:, 2] - robot.rig.table.z_at(points)
    return bool((above_m > posed.least_height(points))[0] and robot.covers(points)[0])


def _of_one(sighting: Sighting, options: Sequence[_Estimate], robot: RobotGeometry) -> _Estimate:
    camera, options = sighting.posed.pose.position, options or _without_depth(sighting, robot)
    # An occluding edge belongs to the nearer surface.
    nearest = min(options, key=lambda each: length(each.point - camera))
    apart_m = max(length(each.point - nearest.point) for each in options)
    if apart_m > nearest.error_m:
        raise NoAnchor(
            f"its mark lies on an edge between surfaces that are {mm(apart_m)} apart: centre it "
            "on one of them, or mark it in a second image too"
        )
    return replace(nearest, error_m=math.hypot(nearest.error_m, apart_m))


def _without_depth(sighting: Sighting, robot: RobotGeometry) -> list[_Estimate]:
    """On each surface around a hole in the depth, or else on the table."""
    posed, table, pixel = sighting.posed, robot.rig.table, sighting.middle
    radii_px = _AROUND_HOLE * posed.size_px[0] if posed.has_depth else ()
    around = next(filter(None, (surfaces_at(posed, pixel, each) for each in radii_px)), [])
    points = [each.point for each in around if not _is_robot(each, posed, robot)]
    if not points:
        point = posed.on_plane(pixel, table.height_m)[0]
        points = [posed.on_plane(pixel, float(table.z_at(point)))[0]]
    if not np.isfinite(points).all():
        raise NoAnchor("its mark points above the table, where no depth was measured")
    ray = posed.directions(pixel)[0]
    if_raised_m = _UNSEEN_HEIGHT_M * length(ray[:2]) / max(-ray[2], _LEAST_COSINE)
    errors_m = [math.hypot(_error_m(sighting, each, _UP), if_raised_m) for each in points]
    return [
        _Estimate(point, None, error_m, "plane", (posed.name,))
        for point, error_m in zip(points, errors_m, strict=True)
    ]


def _of_two(
    sightings: Sequence[Sighting], options: Sequence[Sequence[_Estimate]], region: bool
) -> _Estimate:
    names = tuple(each.posed.name for each in sightings)

    def allowed_m(point: Array) -> float:
        errors = [_error_m(each, point, _UP) for each in sightings]
        sizes = [length(e.box[2:] - e.box[:2]) * e.posed.metres_per_pixel(point) for e in sightings]
        return math.hypot(*errors) + region * _REGION_SKEW * max(sizes)

    pairs = sorted(product(*options), key=lambda pair: length(pair[0].point - pair[1].point))
    if pairs and length(pairs[0][0].point - pairs[0][1].point) <= allowed_m(pairs[0][0].point):
        return _merged(*pairs[0])
    # One view may have no depth there, or see it past something nearer. Its ray must still pass.
    for own, other in zip(options, sightings[::-1], strict=True):
        for each in own:
            if _miss_m(other, each.point) <= allowed_m(each.point):
                return replace(each, cameras=names)
    apart_m = length(pairs[0][0].point - pairs[0][1].point) if pairs else math.inf
    if crossed := crossing(sightings, [each.middle for each in sightings]):
        point, gap_m = crossed
        if not any(options) and gap_m <= allowed_m(point):
            error_m = max(_error_m(each, point, _UP) for each in sightings)
            return _Estimate(point, None, math.hypot(error_m, gap_m / 2), "rays", names)
        apart_m = apart_m if any(options) else gap_m
    how_far = f", {mm(apart_m)} apart" if math.isfinite(apart_m) else ""
    raise NoAnchor(f"its two marks are not on one point{how_far}: mark the same point in both")


def _miss_m(sighting: Sighting, point: Array) -> float:
    """How far the ray through a mark's middle passes from a point."""
    ray, away = sighting.posed.directions(sighting.middle)[0], point - sighting.posed.pose.position
    return length(away - max(float(away @ ray), 0.0) * ray)


def _merged(one: _Estimate, two: _Estimate) -> _Estimate:
    weights = np.array([one.error_m, two.error_m]) ** -2
    point = weights @ [one.point, two.point] / weights.sum()
    normals = [each.normal for each in (one, two) if each.normal is not None]
    normal = np.sum(normals, axis=0) / length(np.sum(normals, axis=0)) if normals else None
    error_m = max(float(weights.sum() ** -0.5), length(one.point - two.point) / 2)
    return _Estimate(point, normal, error_m, "depth", one.cameras + two.cameras)


def _checked(found: _Estimate, posed_frames: Sequence[PosedFrame]) -> _Estimate:
    """With the other views whose depth has a surface there.

    One that sees through it refutes it, unless two views support its depth: a thin part may be
    missing from a third.
    """
    refuting = ""
    for posed in posed_frames:
        if posed.name in found.cameras or not (posed.has_depth and posed.shows(found.point)):
            continue
        expected_m = posed.depth_of(found.point)
        slack_m = SIGMAS_95 * math.sqrt(2) * posed.calibration_sigma(found.point)
        around = _AROUND * max(slack_m / posed.metres_per_pixel(found.point) / 2, 1.0)
        depths = posed.depth_m[posed.nearest_pixels(posed.project(found.point) + around)]
        if not np.isfinite(depths).all():
            continue
        allowed_m = float(posed.depth_tolerance_m(expected_m)) + slack_m
        if depths.min() - expected_m > allowed_m:
            refuting = posed.name
        elif abs(float(depths[0] - expected_m)) <= allowed_m:
            found = replace(found, cameras=(*found.cameras, posed.name))
    if refuting and not (found.method == "depth" and len(found.cameras) > 1):
        raise NoAnchor(f"camera {quoted(refuting)} sees no surface there: mark it in two images")
    return found


def _outline(sightings: Sequence[Sighting], found: _Estimate) -> Array:
    """What all the boxes cover of the level plane through the point. Each alone covers too much."""
    shared = None
    for each in sightings:
        corners = each.posed.on_plane(each.box[[[0, 1], [2, 1], [2, 3], [0, 3]]], found.point[2])
        if not np.isfinite(corners).all():
            raise NoAnchor("its box reaches above the horizon: mark a region that lies flat")
        quad = corners[:, :2].astype(np.float32)
        shared = quad if shared is None else cv2.intersectConvexConvex(shared, quad)[1]
        if shared is None:
            raise NoAnchor("its two boxes do not overlap: mark the same region in both")
    return np.asarray(shared, dtype=float).reshape(-1, 2)
