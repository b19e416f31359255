"""What is really so on the table: each object's state, and the relations between objects."""

import itertools
import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.plan import Relation
from motormind_ros.sim.modelling.extents import reaches_along
from motormind_ros.sim.modelling.layout import radius_of
from motormind_ros.sim.scene import Item, Shape

Fact = tuple[Relation, str, str]  # the subject's name, then the reference's or ""
Bounds = tuple[float | None, float | None]  # the least and the greatest gap asked for, in metres
Gaps = Mapping[Fact, float]  # edge to edge, for each lateral relation at any distance

UNBOUNDED: Bounds = (None, None)
NEAR_GAP_M = 0.08
DIRECTION_GAP_M = 0.4  # farther off, nobody says that one thing is left of another
TOUCHING_M = 0.003  # round things collide as polygons, which fall this far short of their outline
DISTANCE_TOLERANCE_M = 0.01  # either way, on a stated distance
CENTRED_M, CENTRED_SHARE = 0.008, 0.1  # off centre by this, or this share of the support's width
LIFTED_M = 0.02
_UPRIGHT_COSINE = math.cos(math.radians(30))
_ANGLES = np.linspace(0, math.tau, 720, endpoint=False)
AROUND = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.zeros_like(_ANGLES)])


@dataclass(frozen=True, eq=False)
class ObjectState:
    """One object's true pose in the base frame, and its contacts."""

    item: Item
    pose: Pose  # of the centre of its bounding box
    clearance_m: float  # from the table to its lowest point
    at_rest: bool
    held: bool  # between both fingers
    touched: bool  # by any part of the robot
    on_table: bool  # or on the belt
    rests_on: frozenset[str]  # the objects that push it up
    travel_m: float = 0.0  # how far a button is down, or a drawer is out
    presses: int = 0  # of a button, since the world began

    @property
    def size_m(self) -> Array:
        return np.array(self.item.size_m)

    @property
    def settled(self) -> bool:
        """At rest, and not touched by the robot."""
        return self.at_rest and not self.touched

    @property
    def upright(self) -> bool:
        """A rod or a plain cylinder is upright on either end."""
        x, _, z = self.pose.rotation[2]
        z = abs(z) if self.item.shape is Shape.CYLINDER else z
        return bool((abs(x) if self.item.shape.is_rod else z) >= _UPRIGHT_COSINE)

    @property
    def lifted(self) -> bool:
        """Held at least `LIFTED_M` above the table, with nothing under it."""
        return self.held and self.clearance_m >= LIFTED_M and not self.rests_on


def reach_along(item: Item, pose: Pose, direction: Array) -> float:
    """How far an object extends from its centre along a unit vector."""
    return float(reaches_along(item, pose, direction[None])[0])


def is_in(subject: ObjectState, container: ObjectState) -> bool:
    """Its centre is within the walls, and it lies low: not across the rim, nor underneath."""
    up = container.pose.rotation[:, 2]
    if not container.item.is_container or up[2] < _UPRIGHT_COSINE or subject.on_table:
        return False
    centre, half = container.pose.inverse().apply(subject.pose.position), container.size_m / 2
    if container.item.shape.is_round:
        within = length(centre[:2]) < half[0]
    else:
        within = bool(np.all(np.abs(centre[:2]) < half[:2]))
    lowest = centre[2] - reach_along(subject.item, subject.pose, -up)
    return bool(within and centre[2] > -half[2] and lowest < half[2] * 0.85)


def _is_on(subject: ObjectState, name: str, support: ObjectState) -> bool:
    above = subject.pose.position - support.pose.position
    over = length(above[:2]) < radius_of(support.item)
    return name in subject.rests_on and over and not subject.on_table


def _is_centred(subject: ObjectState, support: ObjectState) -> bool:
    off_m = length((subject.pose.position - support.pose.position)[:2])
    return off_m <= max(CENTRED_M, CENTRED_SHARE * min(support.item.size_m[:2]))


def _is_piled(subject: ObjectState, base: ObjectState) -> bool:
    """It lies over the base and off the table, so on something that the base carries."""
    above = subject.pose.position - base.pose.position
    over = length(above[:2]) < min(base.item.size_m[:2]) / 2
    return bool(over and above[2] > 0 and subject.rests_on and not subject.on_table)


def _supports(subject: ObjectState, name: str, reference: ObjectState) -> list[Relation]:
    found = [Relation.IN] if is_in(subject, reference) else []
    found += [Relation.ON] if _is_on(subject, name, reference) else []
    return found + [Relation.CENTRED_ON] * bool(found and _is_centred(subject, reference))


def _pairs(objects: Mapping[str, ObjectState]) -> Iterator[tuple[str, str]]:
    """Two objects are related only when both are released and at rest."""
    for (name, subject), (other, reference) in itertools.permutations(objects.items(), 2):
        still = subject.settled and reference.at_rest and not reference.held
        if still and reference.item.shape is not Shape.BEAD:  # their pairs would be too many
            yield name, other


def outline(item: Item, pose: Pose) -> Array:
    """How far it extends from its centre, in metres, in each of the directions `AROUND`."""
    return reaches_along(item, pose, AROUND)


def _opposite(reaches: Array) -> Array:
    """An outline's reach against each direction. A mesh's differs from that along it."""
    return np.roll(reaches, len(AROUND) // 2)


def gap_between(one: ObjectState, other: ObjectState) -> float:
    """Between their outlines seen from above, in metres. It is negative where they overlap."""
    reaches = _opposite(outline(one.item, one.pose)) + outline(other.item, other.pose)
    return float((AROUND @ (one.pose.position - other.pose.position) - reaches).max())


def gaps(objects: Mapping[str, ObjectState]) -> dict[Fact, float]:
    """The gap between the outlines, seen from above, of all objects that stand side by side."""
    reaches = {name: outline(each.item, each.pose) for name, each in objects.items()}
    against, found = {name: _opposite(each) for name, each in reaches.items()}, {}
    for name, other in _pairs(objects):
        subject, reference = objects[name], objects[other]
        x, y, _ = offset = subject.pose.position - reference.pose.position
        over = math.hypot(x, y) < min(reference.item.size_m[:2]) / 2
        if over or _supports(subject, other, reference):
            continue
        if abs(y) >= abs(x):
            side = Relation.LEFT_OF if y > 0 else Relation.RIGHT_OF
        else:
            side = Relation.BEHIND if x > 0 else Relation.IN_FRONT_OF
        # Two convex outlines are as far apart as the widest strip that separates them.
        gap_m = max(float((AROUND @ offset - against[name] - reaches[other]).max()), 0.0)
        found[Relation.NEAR, name, other] = found[side, name, other] = gap_m
    return found


def _allows(relation: Relation, bounds: Bounds, gap_m: float) -> bool:
    if bounds == UNBOUNDED:
        return gap_m <= (NEAR_GAP_M if relation is Relation.NEAR else DIRECTION_GAP_M)
    least, most = bounds[0] or 0.0, math.inf if bounds[1] is None else bounds[1]
    slack = max(min(DISTANCE_TOLERANCE_M, least / 2) - (most - least) / 2, 0.0)
    return least - slack <= gap_m <= max(most + slack, TOUCHING_M)


def is_so(fact: Fact, bounds: Bounds, facts: Collection[Fact], apart: Gaps) -> bool:
    """Whether a fact holds with its gap within bounds, given `relations` and `gaps`."""
    if bounds == UNBOUNDED:
        return fact in facts
    return fact in apart and _allows(fact[0], bounds, apart[fact])


def _alone(state: ObjectState) -> Iterator[Relation]:
    holds = {
        Relation.HELD: state.held,
        Relation.RELEASED: not state.touched,
        Relation.UPRIGHT: state.upright,
        Relation.AT_REST: state.at_rest,
    }
    return filter(holds.get, holds)


def relations(objects: Mapping[str, ObjectState]) -> frozenset[Fact]:
    """Everything that holds, with each lateral relation's own limit on the gap."""
    facts = {(each, name, "") for name, state in objects.items() for each in _alone(state)}
    for name, other in _pairs(objects):
        subject, reference = objects[name], objects[other]
        found = _supports(subject, other, reference)
        if not (found or _is_piled(subject, reference)):
            found = [Relation.OUT_OF]
        facts.update((each, name, other) for each in found)
    facts.update(each for each, gap in gaps(objects).items() if _allows(each[0], UNBOUNDED, gap))
    return frozenset(facts)
