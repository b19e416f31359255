"""Tests the goals of `forms` against true poses, presses and paths."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from motormind_ros.core.geometry import Array, length, to_rotvec, vector
from motormind_ros.sim.scene import Scene, Shape
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.grammar import Clause
from motormind_ros.sim.tasks.strokes import ToolSample, is_traced, is_wiped
from motormind_ros.sim.tasks.truth import NEAR_GAP_M, ObjectState, gap_between, is_in

Objects = Mapping[str, ObjectState]

OFF_BETWEEN_M = 0.02  # from the line through the two centres, along whose middle half it must lie
OFF_ROW_M = 0.01
ANGLE_RAD = math.radians(15)
BACK_M = 0.02
ON_THE_SPOT_M = 0.04  # of an object that is only to be turned
OPEN_SHARE, CLOSED_M = 0.7, 0.008
_CORNER_SHARE = 1 / 6  # of each side, from the middle: a corner is one cell of three by three


@dataclass(frozen=True)
class Evidence:
    """What a goal is judged by."""

    now: Objects
    start: Objects  # as the mission began
    origins: Objects = field(default_factory=dict)  # before the last earlier mission to move each
    track: Sequence[ToolSample] = ()  # since the mission began


def form_holds(scene: Scene, clause: Clause, evidence: Evidence) -> bool:
    """Whether a clause with a form is met. It is not if an object is absent, or is not at rest."""
    form, now = clause.form, evidence.now
    names = [scene.resolve(phrase) or "" for phrase in clause.phrases()]
    if not names or not all(each in now and each in evidence.start for each in names):
        return False
    name, own, before = names[0], now[names[0]], evidence.start[names[0]]
    others = [now[each] for each in names[1:]]
    match form:
        case forms.Press():
            return own.presses - before.presses >= form.times
        case forms.Trace():
            return is_traced(own, evidence.track)
        case forms.Wipe():
            return is_wiped(others[0], name, evidence.track)
    if not own.settled:
        return False
    match form:
        case forms.Corner():
            return _in_corner(own, names[1], others[0], form)
        case forms.Between():
            return _is_between(own, *others)
        case forms.Row():
            return _in_row(others, form.ordered)
        case forms.Facing():
            way = _way(form.direction, own, others)
            return _stands_as(own, before) and _angle(own.pose.rotation[:, 0], way) <= ANGLE_RAD
        case forms.Turn():
            return _is_near(own, before, ON_THE_SPOT_M) and _is_turned(own, before, form.angle_rad)
        case forms.Lying():
            axis = own.pose.rotation[2, 0 if own.item.shape.is_rod else 2]
            return bool(abs(axis) <= math.sin(ANGLE_RAD))
        case forms.Pour():
            return _is_poured(name, others[0], evidence)
        case forms.Drawer():
            wide = own.travel_m >= OPEN_SHARE * own.item.stroke_m
            return own.item.shape is Shape.DRAWER and (
                wide if form.open else own.travel_m <= CLOSED_M
            )
        case forms.Back() if origin := evidence.origins.get(name):
            if form.turned:
                return _is_near(own, origin, ON_THE_SPOT_M) and _is_turned(own, origin, 0.0)
            return _is_near(own, origin, BACK_M) and own.upright == origin.upright
    return False


def _angle(one: Array, other: Array) -> float:
    """Between two directions, seen from above."""
    return abs(math.remainder(math.atan2(*one[1::-1]) - math.atan2(*other[1::-1]), math.tau))


def _way(direction: str, own: ObjectState, others: list[ObjectState]) -> Array:
    at = own.pose.position
    ways = {"robot": -at, "away": at, "left": vector(y=1), "right": vector(y=-1)}
    return ways[direction] if direction else others[0].pose.position - at


def _is_near(own: ObjectState, other: ObjectState, within_m: float) -> bool:
    return length(own.pose.position - other.pose.position) <= within_m


def _stands_as(own: ObjectState, before: ObjectState) -> bool:
    """The same side is up, though a rod may have rolled."""
    ups = own.pose.rotation[2], before.pose.rotation[2]
    if own.item.shape.is_rod:
        return bool(abs(ups[0][0] - ups[1][0]) <= math.sin(ANGLE_RAD))
    return bool(ups[0] @ ups[1] >= math.cos(ANGLE_RAD))


def _is_turned(own: ObjectState, before: ObjectState, angle_rad: float) -> bool:
    wanted = before.pose.moved(vector(), vector(z=angle_rad)).rotation
    if own.item.shape.is_rod:
        return bool(own.pose.rotation[:, 0] @ wanted[:, 0] >= math.cos(ANGLE_RAD))
    return length(to_rotvec(own.pose.rotation @ wanted.T)) <= ANGLE_RAD


def _in_corner(own: ObjectState, name: str, base: ObjectState, corner: forms.Corner) -> bool:
    if not (is_in(own, base) or (name in own.rests_on and not base.item.is_container)):
        return False
    towards = vector(1 if corner.far else -1, 1 if corner.left else -1) @ base.pose.rotation
    shares = base.pose.inverse().apply(own.pose.position) / base.size_m * np.sign(towards)
    return bool(((shares[:2] >= _CORNER_SHARE) & (shares[:2] <= 0.5)).all())


def _is_between(own: ObjectState, one: ObjectState, other: ObjectState) -> bool:
    way = (other.pose.position - one.pose.position)[:2]
    offset = (own.pose.position - one.pose.position)[:2]
    share = offset @ way / max(length(way) ** 2, 1e-9)
    return bool(0.25 <= share <= 0.75 and length(offset - share * way) <= OFF_BETWEEN_M)


def _in_row(members: list[ObjectState], ordered: bool) -> bool:
    if len(members) < 2 or not all(each.settled for each in members):
        return False
    centres = np.array([each.pose.position[:2] for each in members])
    centres -= centres.mean(axis=0)
    along, across = np.linalg.svd(centres)[2]
    order = np.argsort(-centres @ along * math.copysign(1, along[1]))
    gaps = [gap_between(members[i], members[j]) for i, j in itertools.pairwise(order)]
    in_order = (np.diff(order) > 0).all() and abs(along[1]) > abs(along[0])
    straight = np.abs(centres @ across).max() <= OFF_ROW_M
    return bool(straight and -OFF_ROW_M < min(gaps) <= max(gaps) <= NEAR_GAP_M) and bool(
        in_order or not ordered
    )


def _is_poured(name: str, receiver: ObjectState, evidence: Evidence) -> bool:
    cup = evidence.now[name]
    held = [each for each, state in evidence.start.items() if is_in(state, evidence.start[name])]
    held = [each for each in held if each != name]
    now = [evidence.now.get(each) for each in held]
    poured = all(each and is_in(each, receiver) and not is_in(each, cup) for each in now)
    return bool(held) and poured and cup.upright and not is_in(cup, receiver)
