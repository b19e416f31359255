"""Spatial predicates on measured solids: in, on, out of, beside and upright.

A measured false overrules the model, and a measured true counts towards success, so each takes a
clear margin over the error bars. Everything in between is unknown.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial import Delaunay

from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Mount
from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Truth
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.container import rim_points
from motormind_ros.perception.localization.fusion import SIGMAS_95
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, bounds
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.poses.beside import ANY_GAP, Gap
from motormind_ros.perception.predicates.lateral import beside, edge_gap
from motormind_ros.perception.predicates.layers import is_closed
from motormind_ros.perception.tracking.colour_search import Blob

Judgement = tuple[Truth, str]  # with the evidence in words, up to the reference's name
BlobPairs = Sequence[tuple[Blob, Blob]]

_HEIGHT_ERROR_M = 0.008
_RIM_M = 0.004
_SPACER_M = 0.011  # a wider gap under an object has something else in it
_STRAIGHT = 0.35  # the sideways offset of its top from its base, for each unit of height
_WITHIN = 0.75  # of its points below a rim must lie inside that rim
_CONTACT_M = 0.015  # depth loses this much of two things to the crease between them
_CENTRED_M, _CENTRED_SHARE = 0.008, 0.1  # off centre by this, or this share of the base's width
_SHAPE_ERROR_M = 0.005  # of a fitted centre, however well the cameras are calibrated
_NECK, _NECK_HEIGHT = 0.75, 0.15  # a bottle is this much narrower over this much of its height


def shared_views(one: Sequence[Blob], two: Sequence[Blob]) -> BlobPairs:
    """The two objects' pixels in each fixed camera that has depth of both."""
    return [
        (first, second)
        for first in one
        for second in two
        if first.posed.name == second.posed.name and first.posed.camera.mount is Mount.FIXED
        if first.posed.has_depth and second.posed.has_depth
    ]


def relate(
    subject: Located,
    relation: Relation,
    reference: Located,
    near_m: float,
    gap: Gap = ANY_GAP,
    views: BlobPairs = (),
) -> Judgement:
    """Whether the subject is in this relation to the reference, and the evidence in words.

    `near_m` is the widest gap that counts as near, and `gap` bounds a lateral relation. With
    `views` from `shared_views`, calibration error cancels.
    """
    thing, base = subject.solid, reference.solid
    small, large = sorted((thing, base), key=lambda solid: solid.length)
    coincide = length(small.centre - large.centre) < 0.008 and abs(small.top - large.top) < 0.008
    if coincide and small.length > 0.85 * large.length:
        return Truth.UNKNOWN, "has the same size and place as"
    error = math.hypot(subject.error_m, reference.error_m)
    if on_a_rim(subject, [reference]):
        return Truth.FALSE, "rests on the rim of"
    if relation is Relation.OUT_OF:
        truth, text = _out_of(subject, reference, error)
    elif relation is Relation.IN:
        truth, text = _supported(subject, reference, relation, error)
    elif not relation.is_lateral:
        return _on(subject, relation, reference, error, views)
    elif (inside := -float(base.outside_by(thing.xy))) > 0:
        truth, text = beyond(-inside, 0.0, error), f"is {mm(inside)} inside the edge of"
    else:
        return beside(
            subject, relation, reference, edge_gap(subject, reference, views), near_m, gap
        )
    return truth, f"(± {mm(error)}) {text}"


def _out_of(subject: Located, reference: Located, error: float) -> Judgement:
    found = [_supported(subject, reference, each, error) for each in (Relation.IN, Relation.ON)]
    truths, text = {truth for truth, _ in found}, found[0][1]
    if Truth.TRUE in truths:
        return Truth.FALSE, text
    return Truth.UNKNOWN if Truth.UNKNOWN in truths else Truth.TRUE, text


def _on(
    subject: Located, relation: Relation, reference: Located, error: float, views: BlobPairs
) -> Judgement:
    truth, text = _supported(subject, reference, Relation.ON, error)
    off, error = length(subject.solid.xy - reference.solid.xy), _joint(subject, reference, views)
    if relation is Relation.CENTRED_ON and truth is not Truth.FALSE:
        allowed = max(_CENTRED_M, _CENTRED_SHARE * reference.solid.width)
        centred = beyond(allowed - off, error, error)
        truth = truth if centred is Truth.TRUE else centred
    return truth, f"is {mm(off)} (± {mm(error)}) off centre, and {text}"


def _joint(subject: Located, reference: Located, views: BlobPairs) -> float:
    """The error of one centre against the other. The same cameras shift both alike."""
    errors, names = [subject.error_m, reference.error_m], {each.posed.name for each, _ in views}
    if all(e.method == "depth" and set(e.cameras) == names for e in (subject, reference)):
        sigmas = [max(e.posed.calibration_sigma(subject.solid.centre), 1e-4) for e, _ in views]
        shared = SIGMAS_95**2 / sum(each**-2 for each in sigmas)
        errors = [math.sqrt(max(each**2 - shared, _SHAPE_ERROR_M**2)) for each in errors]
    return math.hypot(*errors)


def on_a_rim(subject: Located, others: Iterable[Located]) -> bool:
    """Whether the subject reaches over a container's rim, with no part of it below that."""
    thing = subject.solid
    for other in others:
        base = other.solid
        if not (subject.measured and other.measured and base.hollow):
            continue
        deep = base.height > 3 * _HEIGHT_ERROR_M  # a plate's rim is as good as its middle
        outside = base.outside_by(thing.outline())
        across = outside.min() < 0 and outside.max() > -_RIM_M - subject.error_m
        fits = thing.width < base.width - 3 * _RIM_M  # or it is a lid, or one of a stack
        if deep and across and fits and abs(thing.underside - base.top) < _HEIGHT_ERROR_M:
            return True
    return False


def may_be_outside_wall(thing: Solid, base: Solid) -> bool:
    """Whether the thing may lean on a container from outside: by their points, or their bounds."""
    if thing.surface and base.surface and len(rim := rim_points(base.points()[0], base.bottom)) > 3:
        seen = thing.points()[0]
        sunk = seen[seen[:, 2] < base.top, :2]
        within = Delaunay(rim[:, :2], qhull_options="QJ").find_simplex(sunk) >= 0
        return bool(within.sum() < _WITHIN * max(len(sunk), 1))
    overhangs = base.outside_by(thing.outline()).max() > -_RIM_M
    return bool(overhangs or -base.outside_by(thing.xy) < thing.width / 2 + 2 * _RIM_M)


def upright(now: Located, first: Solid, posed_frames: Iterable[PosedFrame]) -> Judgement:
    """Whether it stands upright, given its `first` solid. Only an opening or a neck shows that."""
    solid = now.solid
    if not now.measured:
        return Truth.UNKNOWN, "has no measured height"
    size = f"is {mm(solid.height)} tall and {mm(solid.length)} long"
    if first.height > 1.25 * first.length and solid.height < 0.75 * first.height:
        return Truth.FALSE, f"{size}, and was {mm(first.height)} tall"
    if solid.hollow and is_closed(solid, posed_frames):  # turned over, or else filled to the brim
        return Truth.UNKNOWN, "was open at the top, and is now closed there"
    tall = solid.height > 1.25 * solid.length and solid.height > 0.85 * first.height
    if tall and _leans(solid):
        return Truth.UNKNOWN, f"{size}, and leans"
    if solid.hollow and (tall or solid.height < 1.25 * first.height + _HEIGHT_ERROR_M):
        return Truth.TRUE, "is open at the top"
    if tall and _has_a_neck(solid):
        return Truth.TRUE, f"{size}, and has a neck at the top"
    return Truth.UNKNOWN, f"{size}, which does not show which way is up"


def _has_a_neck(solid: Solid) -> bool:
    seen = solid.points()[0]
    high = seen[seen[:, 2] > solid.top - _NECK_HEIGHT * solid.height, :2]
    return len(high) >= LEAST_POINTS and np.ptp(bounds(high), axis=0).max() < _NECK * solid.width


def _leans(solid: Solid) -> bool:
    points = np.vstack(solid.points())
    middle = (solid.underside + solid.top) / 2
    halves = [points[points[:, 2] < middle], points[points[:, 2] >= middle]]
    if min(map(len, halves)) < LEAST_POINTS:
        return False
    low, high = (bounds(each).mean(axis=0) for each in halves)
    return length((high - low)[:2]) > _STRAIGHT * (high - low)[2]


def beyond(margin: float, for_true: float, for_false: float) -> Truth:
    """True if the margin exceeds `for_true`, false if it is below minus `for_false`."""
    if margin > for_true:
        return Truth.TRUE
    return Truth.FALSE if margin < -for_false else Truth.UNKNOWN


def _supported(subject: Located, reference: Located, relation: Relation, error: float) -> Judgement:
    thing, base = subject.solid, reference.solid
    inside = -float(base.outside_by(thing.xy))
    if relation is Relation.ON and _stands_on(subject, reference):
        return Truth.TRUE, f"has its underside {mm(thing.bottom - base.bottom)} up, on the top of"
    touching = abs(thing.underside - base.top) < _CONTACT_M and thing.gap_to(base) < _CONTACT_M
    if inside < 0 and touching and relation is Relation.ON:  # it may hide the rest of its support
        return Truth.UNKNOWN, f"has its centre {mm(-inside)} outside what shows of"
    if inside < 0:
        return beyond(inside, 0.0, error), f"has its centre {mm(-inside)} outside the edge of"
    place = f"has its centre {mm(inside)} inside the edge"
    across = beyond(inside, min(error / 2, base.width / 4), error)
    if not (subject.measured and reference.measured):
        # Two things cannot share a place on the table, and what is wholly inside is off the rim.
        within = base.outside_by(thing.outline()).max() < 0
        fits = within and (relation is Relation.ON or base.hollow is not False)
        fits &= bool(base.hollow) or not reference.measured  # it may lie under a shelf or a rack
        return across if fits else Truth.UNKNOWN, f"{place} (no height was measured) of"
    lift = thing.underside - base.top
    side = "above" if lift > 0 else "below"
    text = f"{place}, and its underside {mm(abs(lift))} {side} the top, of"
    if base.hollow and thing.underside < base.underside - _CONTACT_M:  # it reaches below the floor
        return Truth.FALSE if thing.top < base.underside else Truth.UNKNOWN, text
    if relation is Relation.IN:
        sunk = base.hollow and lift < -_HEIGHT_ERROR_M and thing.top > base.bottom
        return across if sunk and thing.width < base.length else Truth.UNKNOWN, text
    rise = thing.top - base.top
    if base.hollow and thing.length < base.length and lift < _HEIGHT_ERROR_M:
        return across, text
    # What is up on a sloping support may be lower than that support's highest part.
    raised = thing.underside > base.bottom + 2 * _CONTACT_M
    over_z = min(_top_under(base, thing), base.top) if raised else base.top
    if thing.top < over_z - _HEIGHT_ERROR_M and not (base.hollow or thing.hollow):
        return Truth.FALSE, text
    if not base.hollow:
        lift = thing.underside - _top_under(base, thing)
    # A support's height is known better than where a rounded underside ends.
    widest = _SPACER_M if thing.underside == thing.bottom else _SPACER_M + _HEIGHT_ERROR_M
    if lift > widest or (lift < -_CONTACT_M and not base.hollow):
        return Truth.UNKNOWN, text  # something lies between them, or they stand side by side
    if abs(lift) < _CONTACT_M and inside > error - thing.width / 2:
        across = Truth.TRUE  # standing beside it, its centre would be half its width outside
    return across if rise > _HEIGHT_ERROR_M else Truth.UNKNOWN, text


def _top_under(base: Solid, thing: Solid) -> float:
    """A stove has knobs and a rack slopes, so this is the height of the base's points nearby."""
    seen = base.points()[0]
    near = seen[thing.outside_by(seen) < _CONTACT_M, 2]
    return float(np.percentile(near, 80)) if len(near) >= LEAST_POINTS else base.top


def _stands_on(subject: Located, reference: Located) -> bool:
    """Depth showed a support under it at the reference's top, and one is centred over the other.

    What stands on a thing hides it, so the middle of what shows of it may be the better guide.
    """
    thing, base = subject.solid, reference.solid
    if not (subject.method == "depth" and reference.measured and thing.surface) or base.hollow:
        return False
    level = abs(thing.bottom - base.top) < min(_SPACER_M, base.height / 2)
    centred = min(base.outside_by(thing.xy) + _RIM_M, thing.outside_by(base.xy)) < 0
    return bool(level and centred and thing.top > base.top + _HEIGHT_ERROR_M)
