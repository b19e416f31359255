"""Fuses the views of an object into one position estimate. Views that disagree are not averaged.

The error bar is horizontal, and starts from each camera's calibration error in the rig. It grows
where the points fall short of the box or pass it, where depth is patchy, where the outline runs
into a neighbour or out of the picture, and by how far hidden points have moved the centre.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.perception.localization.boxes import Sighting, area, shared_area
from motormind_ros.perception.localization.cross_check import disputed_share, without_disputed
from motormind_ros.perception.localization.outline import (
    KEPT_M,
    edge_misses,
    fitted,
    narrowed,
    open_edges,
    seen_from_above,
    silhouette,
    solid_from_boxes,
    tightened,
)
from motormind_ros.perception.localization.patch import Patch, patch_of, shows_bare_table
from motormind_ros.perception.localization.shape import guessed_shift_m, solid_from
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.localization.triangulation import (
    AGREE_M,
    apparent_width,
    by_rays,
    crossing,
    on_table,
)
from motormind_ros.perception.scene.robot_geometry import RobotGeometry

SIGMAS_95 = 2.45  # the radius, in sigmas, that holds 95% of a round normal scatter
_SHAPE_SIGMA_M = 0.002
_ONE_VIEW = 0.035  # sigma of a centre that is seen from one side, as a share of the length
_CUT_OFF = 0.15  # the error of one that the image's border cuts off, likewise
_MORE_DOUBT_M = 0.01  # a trimmed mask that falls further short of its own box has lost too much
_POOR_M = 0.02  # among smaller error bars, the least says little of which mask is right
_COVER_M = 0.012  # two views' tops of one object differ by less
_WHOLE = 0.85  # of an object's width
_WITHIN = 0.9  # of a box lies in the image of the object that it bounds
# Shares of a view's points: off a solid, and seen outside a box.
_ELSEWHERE, _MOSTLY, _DISPUTED = 0.15, 0.5, 0.05
_LARGEST_BOX = 0.4  # of a fixed view; a larger box is the table or the robot
_HIGHEST_CROSSING_M = 0.2
_OFF_TABLE_M = 0.15  # beyond the workspace


@dataclass(frozen=True, eq=False)
class Evidence:
    """One view's measurement of an object. Without usable depth it has no patch and no solid."""

    sighting: Sighting
    foot: Array  # where the object meets its support, in the base frame
    patch: Patch | None
    solid: Solid | None
    hidden: bool = False  # most of its box shows something that stands in front of it

    @property
    def xy(self) -> Array:
        """Where this view alone puts the object, in the base frame."""
        return self.solid.xy if self.solid else self.foot[:2]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """An object on which some views agree, with their fused estimate."""

    located: Located
    views: tuple[Evidence, ...]

    def rests_on(self, view: Evidence | None) -> bool:
        """Whether that is one of its views, which it may have trimmed."""
        return view is not None and any(view.sighting.box is e.sighting.box for e in self.views)

    @property
    def label(self) -> str:
        return self.views[0].sighting.label


def evidence_from(sighting: Sighting, robot: RobotGeometry) -> Evidence | None:
    """Measure a sighting. None for a box that cannot be an object on this table."""
    posed, rig = sighting.posed, robot.rig
    close = length(posed.pose.position - robot.arm.pose.position) < 0.3
    if area(sighting.box) > _LARGEST_BOX * posed.size_px.prod() and not close:
        return None
    patch = patch_of(sighting, robot)
    solid = solid_from([patch]) if patch else None
    # Behind something that stands high up, the table is far away.
    foot = np.append(solid.xy, solid.bottom) if solid else on_table(sighting, rig.table)
    low, high = np.array(rig.workspace.min_m[:2]), np.array(rig.workspace.max_m[:2])
    if foot is None or ((foot[:2] < low - _OFF_TABLE_M) | (foot[:2] > high + _OFF_TABLE_M)).any():
        return None
    if patch is None and (is_payload(sighting, robot) or shows_bare_table(sighting, robot)):
        return None
    return Evidence(sighting, foot, patch, solid)


def is_payload(sighting: Sighting, robot: RobotGeometry) -> bool:
    """Whether the box fits the image of what the jaws hold."""
    return robot.load is not None and sighting.fits(robot.load.in_base(robot.arm.pose))


def _agree(one: Evidence, two: Evidence, robot: RobotGeometry) -> bool:
    if one.solid and two.solid:
        small, large = sorted((one.solid, two.solid), key=lambda solid: solid.length)
        slack = 3 * math.hypot(
            *(each.sighting.posed.calibration_sigma(one.foot) for each in (one, two))
        )
        together = length(one.xy - two.xy) < slack + 0.008 + 0.25 * large.length
        # What lies in a container or on a block shares its place, but not its size or top.
        alike = small.length > 0.45 * large.length and abs(small.top - large.top) < 0.025
        # A view that something blocks shows only a piece; of a container, a piece of its wall.
        outside = large.outside_by(small.outline())
        piece = outside.max() < slack and (not large.hollow or outside.max() > -0.01)
        if (together and alike) or (piece and abs(small.top - large.top) < 0.01):
            return True
        # One mask may be of what stands before the object, and fills more of its box.
        return _accounts_for(one, two) != _accounts_for(two, one)
    pair = [one.sighting, two.sighting]
    crossed = crossing(pair, [each.middle for each in pair])
    if crossed is None:
        return length(one.xy - two.xy) < AGREE_M
    point, gap = crossed
    height = point[2] - float(robot.rig.table.z_at(point))
    plausible = -0.03 < height < 0.06 or length(one.xy - two.xy) < AGREE_M + 0.5 * height
    known = one.solid or two.solid
    touches = known is None or float(known.outside_by(point)) < AGREE_M / 2
    return gap < AGREE_M and plausible and height < _HIGHEST_CROSSING_M and touches


def hypotheses_from(
    views: Sequence[Evidence], robot: RobotGeometry, rays_only: bool
) -> list[Hypothesis]:
    """Group the views by object: first those with most views, then with depth, then the surer."""
    pairs = [
        (one, two)
        for one, two in combinations(views, 2)
        if one.sighting.posed is not two.sighting.posed and _agree(one, two, robot)
    ]
    agreeing = {frozenset(pair) for pair in pairs}
    groups: dict[Evidence, tuple[Evidence, ...]] = {view: (view,) for view in views}
    for one, two in sorted(pairs, key=_unlikeness):
        joined = groups[one] + groups[two]
        if all(frozenset(pair) in agreeing for pair in combinations(joined, 2)):
            groups |= dict.fromkeys(joined, joined)
    distinct = [_cross_checked(each, robot) for each in dict.fromkeys(groups.values())]
    found = [Hypothesis(_fused(group, robot, rays_only), group) for group in distinct]
    return sorted(
        found, key=lambda e: (-len(e.views), not e.located.measured, e.located.error_m // _POOR_M)
    )


def _unlikeness(pair: tuple[Evidence, Evidence]) -> tuple[bool, float]:
    """A mask that spills onto a flush neighbour lies near to that, but keeps its own label."""
    one, two = pair
    return one.sighting.label != two.sighting.label, length(one.xy - two.xy)


def _fused(views: Sequence[Evidence], robot: RobotGeometry, rays_only: bool) -> Located:
    sightings = [each.sighting for each in views]
    foot, gap = by_rays(sightings, robot.rig.table) or (views[0].foot, None)
    if deep := [each for each in views if each.patch]:
        return _by_depth(deep, views)
    solid = solid_from_boxes(sightings, foot, robot.rig.table)
    width = max(apparent_width(each, foot) for each in sightings)
    sigma = float(np.mean([_box_sigma(each, foot) for each in sightings]))
    if gap is None:
        error = SIGMAS_95 * math.hypot(1.6 * sigma, 0.1 * width)
    else:
        error = max(gap, SIGMAS_95 * math.hypot(sigma, (0.1 if rays_only else 0.04) * width))
    located = Located(
        solid.at(foot[:2]) if rays_only else solid,
        error,
        "plane" if gap is None else "rays",
        tuple(each.posed.name for each in sightings),
        gap or 0.0,
    )
    return _with_heights(located, sightings, robot)


def _with_heights(located: Located, sightings: Sequence[Sighting], robot: RobotGeometry) -> Located:
    """With the top and the bottom that depth shows, in the views whose depth is kept for that."""
    deep = [replace(each, posed=posed) for each in sightings if (posed := each.posed.for_heights)]
    patches = [patch for each in deep if (patch := patch_of(each, robot))]
    if not patches:
        return located
    seen = solid_from(patches)
    solid = replace(located.solid, bottom=seen.bottom, top=seen.top)
    return replace(located, solid=solid, heights_measured=True)


def _cross_checked(views: Sequence[Evidence], robot: RobotGeometry) -> tuple[Evidence, ...]:
    """Each without what another sees outside its box, unless that box may be the wrong one."""
    deep = [each for each in views if each.patch]
    checked = tuple(_trimmed(e, [o for o in deep if o is not e], robot) for e in views)
    return checked if any(each.patch for each in checked) else tuple(views)


def _trimmed(view: Evidence, others: Sequence[Evidence], robot: RobotGeometry) -> Evidence:
    """By the others' masks or else their boxes, as long as what is left still fills its own box."""
    if not (view.patch and others):
        return view
    most_m = view.patch.doubt_m + _MORE_DOUBT_M  # of a poorer mask, only its box is believed
    sightings = [
        e.sighting if e.patch and e.patch.doubt_m < most_m else replace(e.sighting, mask=None)
        for e in others
    ]
    for by_mask in True, False:
        mask = without_disputed(view.sighting, view.patch.points, sightings, by_mask)
        if mask is None:
            break
        patch = patch_of(sighting := replace(view.sighting, mask=mask), robot)
        if patch and patch.doubt_m < most_m:
            return replace(view, sighting=sighting, patch=patch, solid=solid_from([patch]))
    least = _MOSTLY if mask is None else _ELSEWHERE  # what nobody disputes may be its far end
    better = next((each for each in others if _accounts_for(each, view, least)), None)
    if better is None and all(_shows_a_cover(view, each) for each in others):
        better = others[0]
    if better:
        return Evidence(replace(view.sighting, mask=None), better.foot, None, None, hidden=True)
    return view


def _shows_a_cover(view: Evidence, other: Evidence) -> bool:
    """Whether its mask is of what lies on the object, and leaves only strips of that in its box.

    The other view then sees most of that mask outside its own box, and above its own points.
    """
    if not (view.patch and view.solid and other.patch and other.solid):
        return False
    return (
        view.solid.top > other.solid.top + _COVER_M
        and disputed_share(view.patch.points, other.sighting) > _MOSTLY
        and disputed_share(other.patch.points, view.sighting) < _DISPUTED
    )


def _accounts_for(view: Evidence, other: Evidence, least: float = _MOSTLY) -> bool:
    """Whether the other box bounds what shows of this object, though its mask is of another."""
    if not (view.patch and view.solid and other.patch):
        return False
    sighting = other.sighting
    image = sighting.posed.box_around(view.solid.hull()) + sighting.sigma_px * [-1, -1, 1, 1]
    if shared_area(sighting.box, image) < _WITHIN * area(sighting.box):
        return False
    points, solid = other.patch.points, view.solid
    elsewhere = np.maximum(solid.outside_by(points), points[:, 2] - solid.top) > AGREE_M / 2
    return bool(
        elsewhere.mean() > least and disputed_share(view.patch.points, sighting) < _DISPUTED
    )


def _box_sigma(sighting: Sighting, point: Array) -> float:
    edges = float(sighting.sigma_px.mean()) / math.sqrt(2) * sighting.posed.metres_per_pixel(point)
    return math.hypot(edges, sighting.posed.calibration_sigma(point))


def _by_depth(deep: Sequence[Evidence], views: Sequence[Evidence]) -> Located:
    patches = [each.patch for each in deep if each.patch]
    solid = (len(deep) == 1 and deep[0].solid) or solid_from(patches)
    # Where one view shows all of it, another's piece has a centre of its own.
    whole = [e for e in deep if e.solid and e.solid.width > _WHOLE * solid.width] or deep
    apart = max((length(one.xy - two.xy) for one, two in combinations(whole, 2)), default=0.0)
    weights = sum(
        max(each.sighting.posed.calibration_sigma(solid.centre), 1e-4) ** -2 for each in deep
    )
    one_sided = _ONE_VIEW * solid.length if len(deep) == 1 else 0.0
    doubt = min(each.doubt_m + _CUT_OFF * solid.length * each.cut for each in patches)
    error = math.hypot(SIGMAS_95 * math.hypot(weights**-0.5, _SHAPE_SIGMA_M, one_sided), doubt)
    guessed = guessed_shift_m(solid)  # all of it, if the hidden points are not there
    error = max(error + guessed / 2, guessed + SIGMAS_95 * _SHAPE_SIGMA_M, 0.6 * apart)
    # The check against rays: every box's middle must look at the solid that depth found.
    missed = max(_ray_miss(each.sighting, solid) for each in views)
    error = max(error, missed - 0.25 * solid.length - 0.015)
    cameras = tuple(each.sighting.posed.name for each in views)
    return Located(solid, error, "depth", cameras, apart, True, doubt)


def _ray_miss(sighting: Sighting, solid: Solid) -> float:
    ray = sighting.posed.directions(sighting.middle)[0]
    middle = np.append(solid.xy, (solid.underside + solid.top) / 2)  # of what can be seen
    return length(np.cross(ray, middle - sighting.posed.pose.position))


def refined(known: Located, sighting: Sighting, pixels: Array | None = None) -> Located | None:
    """An estimate, updated with the wrist camera's box and no depth.

    `pixels` (N, 2) are the object's, if they are known. None if the box is of something else.
    """
    pixels = silhouette(sighting) if pixels is None else pixels
    posed, solid = sighting.posed, known.solid
    if not known.measured:
        solid = seen_from_above(solid, sighting, pixels)
    sighting = tightened(sighting, pixels)
    size_sigma = 0.002 if known.measured else 0.15 * solid.width
    height_sigma = KEPT_M if known.heights_measured else size_sigma
    seen = fitted(solid, [0.2, 0.2, size_sigma, size_sigma, height_sigma], [sighting])
    if narrower := narrowed(known, sighting):
        seen, solid = narrower, narrower.at(solid.xy)
    per_sigma = float(sighting.sigma_px.mean()) * posed.metres_per_pixel(solid.centre)
    unexplained = float(np.abs(edge_misses(seen, sighting)).max()) * per_sigma
    shift = length(seen.xy - solid.xy)
    if unexplained > 3 * per_sigma + 0.15 * solid.length or shift > 0.04 + 2 * known.error_m:
        return None
    # With an edge cut off or hidden by a finger, the centre rests on the size being right.
    cut = 0.0 if open_edges(sighting).all() else 0.06 * solid.length
    height = 0.002 if known.measured else 0.005
    error = SIGMAS_95 * math.hypot(_box_sigma(sighting, solid.centre), unexplained, cut, height)
    if shift > math.hypot(error, known.error_m) + 0.005:  # it has moved, so believe the nearer view
        xy = seen.xy
    else:
        share = known.error_m**2 / (known.error_m**2 + error**2)
        xy, error = solid.xy + share * (seen.xy - solid.xy), error * math.sqrt(share)
    return replace(
        known,
        solid=(solid if known.measured else seen).at(xy),
        error_m=error,
        method="wrist",
        cameras=tuple(dict.fromkeys((*known.cameras, posed.name))),
        disagreement_m=shift,
        doubt_m=min(known.doubt_m, error),
    )
