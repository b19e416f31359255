"""What is really so on the table: each object's state, and the relations between objects."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.plan import Relation
from motormind_ros.sim.layout import radius_of
from motormind_ros.sim.scene import Item, Shape

Fact = tuple[Relation, str, str]  # the subject's name, then the reference's or ""

NEAR_GAP_M = 0.08
LIFTED_M = 0.02
_UPRIGHT_COSINE = math.cos(math.radians(30))


@dataclass(frozen=True, eq=False)
class ObjectState:
    item: Item
    pose: Pose  # of the centre of its bounding box
    clearance_m: float  # from the table to its lowest point
    at_rest: bool
    held: bool  # between both fingers
    touched: bool  # by any part of the robot
    on_table: bool  # or on the belt
    rests_on: frozenset[str]  # the objects that push it up

    @property
    def size_m(self) -> Array:
        return np.array(self.item.size_m)

    @property
    def settled(self) -> bool:
        return self.at_rest and not self.touched

    @property
    def upright(self) -> bool:
        """A rod is upright on either end."""
        x, _, z = self.pose.rotation[2]
        return bool((abs(x) if self.item.shape.is_rod else z) >= _UPRIGHT_COSINE)

    @property
    def lifted(self) -> bool:
        return self.held and self.clearance_m >= LIFTED_M and not self.rests_on


def reach_along(item: Item, pose: Pose, direction: Array) -> float:
    """How far an object extends from its centre along a unit vector."""
    along, half = np.abs(direction @ pose.rotation), np.array(item.size_m) / 2
    if item.shape.is_rod:
        return float(along[0] * (half[0] - half[1]) + half[1])
    if item.shape is Shape.FRUIT:
        return float(half[0])
    if item.shape.is_round:
        return float(length(along[:2]) * half[0] + along[2] * half[2])
    return float(along @ half)


def _is_in(subject: ObjectState, container: ObjectState) -> bool:
    """Its centre is within the walls, and it lies low: not across the rim, nor underneath."""
    up = container.pose.rotation[:, 2]
    if not container.item.shape.is_container or up[2] < _UPRIGHT_COSINE or subject.on_table:
        return False
    centre, half = container.pose.inverse().apply(subject.pose.position), container.size_m / 2
    if container.item.shape.is_round:
        within = length(centre[:2]) < half[0]
    else:
        within = bool(np.all(np.abs(centre[:2]) < half[:2]))
    lowest = centre[2] - reach_along(subject.item, subject.pose, up)
    return bool(within and centre[2] > -half[2] and lowest < half[2] * 0.85)


def _is_on(subject: ObjectState, name: str, support: ObjectState) -> bool:
    above = subject.pose.position - support.pose.position
    over = length(above[:2]) < radius_of(support.item)
    return name in subject.rests_on and over and not subject.on_table


def _beside(subject: ObjectState, reference: ObjectState) -> Iterator[Relation]:
    x, y, _ = offset = (subject.pose.position - reference.pose.position) * (1, 1, 0)
    if length(offset) < min(reference.item.size_m[:2]) / 2:
        return
    towards = offset / length(offset)
    reaches = sum(reach_along(each.item, each.pose, towards) for each in (subject, reference))
    if length(offset) - reaches <= NEAR_GAP_M:
        yield Relation.NEAR
    if abs(y) >= abs(x):
        yield Relation.LEFT_OF if y > 0 else Relation.RIGHT_OF
    else:
        yield Relation.BEHIND if x > 0 else Relation.IN_FRONT_OF


def _alone(state: ObjectState) -> Iterator[Relation]:
    holds = {
        Relation.HELD: state.held,
        Relation.RELEASED: not state.touched,
        Relation.UPRIGHT: state.upright,
        Relation.AT_REST: state.at_rest,
    }
    return filter(holds.get, holds)


def relations(objects: Mapping[str, ObjectState]) -> frozenset[Fact]:
    """Everything that holds. Two objects are related only when both are released and at rest."""
    facts = {(each, name, "") for name, state in objects.items() for each in _alone(state)}
    for (name, subject), (other, reference) in itertools.permutations(objects.items(), 2):
        if not (subject.settled and reference.at_rest and not reference.held):
            continue
        found = [Relation.IN] if _is_in(subject, reference) else []
        found += [Relation.ON] if _is_on(subject, other, reference) else []
        facts.update((each, name, other) for each in found or _beside(subject, reference))
    return frozenset(facts)
