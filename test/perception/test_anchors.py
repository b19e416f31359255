"""Grasps and placements, among solids whose shapes are given."""

import math

import numpy as np
import pytest
from support.grasping import plan_grasp, table_with
from support.world import RIG

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Truth
from motormind_ros.perception.grasping.jaws import as_held
from motormind_ros.perception.localization.solid import Located, Solid, wrapped
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.poses.placement import plan_place
from motormind_ros.perception.poses.pushing import plan_push
from motormind_ros.perception.predicates.relations import relate
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    fingers,
    in_base,
    pointing_down,
    tool,
    yaw_of,
)

SETTINGS = PerceptionSettings()
TCP = pointing_down((0.35, 0.0), 0.3, 0.0)
SEEDS = range(6)


def block(x, y, size=(0.04, 0.04, 0.04), yaw=0.0, bottom=0.0, is_round=False, hollow=False):
    return Solid(np.array([x, y]), bottom, bottom + size[2], *size[:2], yaw, is_round, hollow)


def bowl(x, y):
    return block(x, y, (0.16, 0.16, 0.05), is_round=True, hollow=True)


def known(solid):
    return Located(solid, 0.006, "depth", (), measured=True)


def touches(parts, pose, solid):
    placed = [in_base(part, pose) for part in parts]
    return any(part.bottom < solid.top and part.gap_to(solid) < 0 for part in placed)


def set_down(thing, receiver, relation, *others, above_m=0.02, aside_m=0.0):
    """Where a thing ends up that was taken so far above its bottom, and off its centre."""
    grasp = pointing_down(thing.xy + np.array([aside_m, 0]), above_m, 0.0)
    load = Load("thing", as_held(thing, grasp, thing.width, RIG))
    heights = table_with(*filter(None, [receiver]), *others)
    onto = receiver and known(receiver)
    placement = plan_place(load, onto, relation, heights, TCP, thing.width, SETTINGS)
    return in_base(load.solid, placement.pose), placement


@pytest.mark.parametrize("seed", SEEDS)
def test_the_jaws_close_across_the_narrow_side_and_below_the_top(seed):
    chance = np.random.default_rng(seed)
    rod = block(*chance.uniform((0.3, -0.2), (0.5, 0.2)), (0.11, 0.03, 0.03), chance.uniform(-3, 3))
    grasp = plan_grasp(known(rod), table_with(rod), TCP)
    assert abs(wrapped(yaw_of(grasp.pose) - rod.yaw, math.pi)) < math.radians(7)
    assert length(grasp.pose.position[:2] - rod.xy) < 1e-6
    assert RIG.gripper.tip_beyond_tcp_m < grasp.pose.position[2] < rod.top - 0.01
    assert not touches(fingers(RIG, grasp.opening_m), grasp.pose, rod)


def test_what_is_wider_than_the_jaws_is_pinched_by_its_rim():
    dish = bowl(0.42, 0.1)
    grasp = plan_grasp(known(dish), table_with(dish), TCP)
    sides = [
        dish.outside_by(in_base(each, grasp.pose).xy) for each in fingers(RIG, grasp.opening_m)
    ]
    assert grasp.rim and min(sides) < -0.01 and max(sides) > 0.01
    held = as_held(dish, grasp.pose, 0.005, RIG)
    assert length(in_base(held, grasp.pose).xy - dish.xy) < 0.002


@pytest.mark.parametrize("seed", SEEDS)
def test_fingers_and_palm_clear_a_tall_neighbour(seed):
    side = np.random.default_rng(seed).uniform(-3, 3)
    cube = block(0.4, 0.0, yaw=side)
    tower = block(0.4 + 0.085 * math.cos(side), 0.085 * math.sin(side), (0.04, 0.04, 0.11), side)
    grasp = plan_grasp(known(cube), table_with(cube, tower), TCP)
    assert not grasp.cramped and not touches(tool(RIG, grasp.opening_m), grasp.pose, tower)


def test_no_finger_comes_down_on_a_handle():
    mug, handle = (
        block(0.4, 0, (0.056, 0.056, 0.06), is_round=True),
        block(0.4, 0.036, (0.01, 0.02, 0.05)),
    )
    grasp = plan_grasp(known(mug), table_with(mug, handle), TCP)
    assert not touches(fingers(RIG, grasp.opening_m), grasp.pose, handle)


def test_a_moving_object_travels_along_the_gap_between_the_fingers():
    can = block(0.4, 0, (0.05, 0.05, 0.08), is_round=True)
    grasp = plan_grasp(known(can), table_with(can), TCP, np.array([0, 0.015]))
    assert abs(grasp.pose.rotation[1, 0]) > 0.95


WALLS = [
    block(0.4 + x, y, (0.05, 0.05, 0.06)) for x, y in 0.05 * np.vstack([np.eye(2), -np.eye(2)])
]


@pytest.mark.parametrize(
    ("target", "others", "cause"),
    [
        (block(0.4, 0, (0.12, 0.12, 0.04)), [], "no rim"),
        (block(0.72, 0.0), [], "reach"),
        (block(0.4, 0), WALLS, "no room"),
    ],
)
def test_an_impossible_grasp_is_refused_with_its_cause(target, others, cause):
    with pytest.raises(NoAnchor, match=cause):
        plan_grasp(known(target), table_with(target, *others), TCP)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_payloads_hang_and_offset_are_carried_into_the_placement(seed):
    hang, aside = np.random.default_rng(seed).uniform((0.01, -0.02), (0.06, 0.02))
    thing, base = block(0.3, 0.2, (0.07, 0.03, 0.08)), block(0.45, -0.1, (0.08, 0.08, 0.04))
    placed, _ = set_down(thing, base, Relation.ON, above_m=hang, aside_m=aside)
    assert length(placed.xy - base.xy) < 1e-6
    assert 0 < placed.bottom - base.top < 0.006


def test_a_stacked_block_is_turned_to_match_the_one_below():
    placed, _ = set_down(block(0.3, 0.2), block(0.45, -0.1, yaw=0.6), Relation.ON)
    assert wrapped(placed.yaw - 0.6, math.pi / 2) == pytest.approx(0, abs=1e-6)


def test_a_second_object_goes_to_a_free_spot_in_the_container():
    box, first = block(0.42, 0, (0.2, 0.16, 0.04), hollow=True), block(0.42, 0)
    placed, _ = set_down(block(0.3, 0.2), box, Relation.IN, first)
    assert placed.gap_to(first) > 0 and placed.bottom < 0.02
    assert box.outside_by(placed.outline()).max() < 0


def test_a_load_is_not_dropped_down_a_container_that_the_gripper_cannot_enter():
    jar = block(0.42, 0, (0.09, 0.09, 0.16), is_round=True, hollow=True)
    with pytest.raises(NoAnchor, match="would fall"):
        set_down(block(0.3, 0.2), jar, Relation.IN)


def test_a_measured_top_is_not_taken_away_because_it_may_be_an_opening():
    unsure = block(0.42, 0, (0.15, 0.15, 0.06), hollow=None)
    heights = table_with(block(0.42, 0, (0.15, 0.15, 0.06)))
    load = Load("thing", as_held(block(0.3, 0.2), pointing_down((0.3, 0.2), 0.02, 0), 0.04, RIG))
    placement = plan_place(load, known(unsure), Relation.IN, heights, TCP, 0.04, SETTINGS)
    assert in_base(load.solid, placement.pose).bottom > unsure.top


def test_with_no_receiver_it_goes_to_a_free_spot_on_the_table():
    under = bowl(*TCP.position[:2])
    placed, _ = set_down(block(0.3, 0.2), None, Relation.OTHER, under)
    assert placed.gap_to(under) > 0.005 and placed.bottom < 0.008


@pytest.mark.parametrize(
    "relation",
    [Relation.NEAR, Relation.LEFT_OF, Relation.RIGHT_OF, Relation.IN_FRONT_OF, Relation.BEHIND],
)
def test_a_placement_beside_something_measures_as_that_relation(relation):
    placed, _ = set_down(block(0.3, 0.2), bowl(0.42, 0), relation)
    assert relate(known(placed), relation, known(bowl(0.42, 0)), 0.1)[0] is Truth.TRUE


def test_a_push_starts_behind_the_object_and_is_refused_through_an_obstacle():
    cube, goal = block(0.35, -0.15), known(block(0.35, 0.1))
    stroke = plan_push(known(cube), goal, Relation.ON, table_with(cube), TCP, SETTINGS)
    assert stroke.start.position[1] < -0.18 and stroke.end.position[1] > 0.05
    wall = block(0.35, 0, (0.5, 0.02, 0.04))
    with pytest.raises(NoAnchor, match="in the way"):
        plan_push(known(cube), goal, Relation.ON, table_with(cube, wall), TCP, SETTINGS)


def test_the_transit_height_lifts_the_payload_over_what_is_on_the_way():
    load = Load("", block(0, 0, (0.04, 0.04, 0.08), bottom=-0.06))
    arm = ArmState(pose=pointing_down((0.4, -0.3), 0.1, 0.0), opening_m=0.04)
    room = FreeSpace(table_with(block(0.4, 0, (0.04, 0.04, 0.15))), arm, load, SETTINGS, False)
    assert room.transit_z([np.array([0.4, 0.3])]) >= 0.15 + 0.06 + SETTINGS.transit_margin_m
    assert room.transit_z([np.array([0.3, -0.3])]) < 0.11
    assert room.clearance() == pytest.approx(0.04, abs=1e-3)


@pytest.mark.parametrize(
    ("thing", "relation", "truth"),
    [
        (block(0.42, 0.02, bottom=0.004), Relation.IN, Truth.TRUE),
        (block(0.42, 0.0, (0.04, 0.04, 0.12), bottom=0.004), Relation.IN, Truth.TRUE),
        (block(0.42, 0.12), Relation.IN, Truth.FALSE),
        (block(0.42, 0.055, (0.13, 0.03, 0.03), bottom=0.05), Relation.IN, Truth.FALSE),
        (block(0.42, 0.055, (0.13, 0.03, 0.03), bottom=0.05), Relation.ON, Truth.FALSE),
        (block(0.42, 0.085, bottom=0.05), Relation.LEFT_OF, Truth.FALSE),
        (block(0.42, 0.03, bottom=0.004), Relation.NEAR, Truth.FALSE),
        (block(0.42, 0.19), Relation.NEAR, Truth.UNKNOWN),
        (block(0.42, 0.25), Relation.NEAR, Truth.FALSE),
        (block(0.42, -0.15), Relation.LEFT_OF, Truth.FALSE),
        (block(0.6, 0.12), Relation.LEFT_OF, Truth.UNKNOWN),
        (bowl(0.42, 0), Relation.IN, Truth.UNKNOWN),
    ],
)
def test_a_relation_to_a_bowl_takes_a_clear_margin(thing, relation, truth):
    assert relate(known(thing), relation, known(bowl(0.42, 0)), 0.1)[0] is truth
