"""A container that is short of room is packed, and nothing is left where it can fall far."""

from dataclasses import replace

import numpy as np
import pytest
from support.grasping import table_with

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Located, Solid, Surface
from motormind_ros.perception.poses.placement import plan_place
from motormind_ros.perception.poses.spots import bearing
from motormind_ros.perception.scene.robot_geometry import Load, in_base, pointing_down

TCP, SETTINGS = pointing_down((0.4, 0.0), 0.3, 0.0), PerceptionSettings()
BOX = Solid(np.array([0.42, 0.2]), 0.0, 0.06, 0.2, 0.16, hollow=True)
CUBE = Solid(np.zeros(2), -0.018, 0.022, 0.04, 0.04)


def ball(radius_m=0.027):
    points = np.random.default_rng(0).normal(size=(2000, 3))
    points = radius_m * (points / np.linalg.norm(points, axis=1)[:, None] - [0, 0, 1])
    sizes = -radius_m, radius_m, 2 * radius_m, 2 * radius_m
    return Solid(np.zeros(2), *sizes, round=True, surface=Surface(points, points[:0]))


def slab(x, length, top=0.04):
    return Solid(np.array([x, 0.2]), 0.0, top, length, 0.148, hollow=False)


def set_in(load, there, later=(), box=BOX):
    """The load where it is let go."""
    receiver = Located(box, 0.008, "depth", (), measured=True)
    arguments = receiver, Relation.IN, table_with(box, *there), TCP, load.width, SETTINGS
    spot = plan_place(Load("", load), *arguments, later=later, others=there)
    return in_base(load, spot.pose)


def test_cubes_are_stacked_squarely_so_that_a_ball_still_fits():
    loads, there = [CUBE] * 7 + [ball()], []
    for index, load in enumerate(loads):
        own = set_in(load, there, loads[index + 1 :])
        under = [each for each in there if each.gap_to(own) < 0]
        assert all(each.bottom == 0 for each in under)
        assert len(under) != 1 or load.round or under[0].outside_by(own.xy) < -0.012
        bottom = 0.04 * bool(under)
        there.append(replace(own, bottom=bottom, top=bottom + own.height, hollow=False))


def test_the_first_of_three_cubes_leaves_floor_for_the_others():
    small, there = replace(BOX, top=0.048, length=0.163, width=0.144), []
    for left in (2, 1, 0):
        own = set_in(CUBE, there, [CUBE] * left, small)
        assert all(each.gap_to(own) > 0 for each in there)
        there.append(replace(own, bottom=0.0, top=own.height, hollow=False))


def test_the_first_of_two_balls_leaves_floor_for_the_other():
    small = replace(BOX, top=0.048, length=0.163, width=0.144, yaw=1.0)
    first = set_in(ball(0.028), [], [ball()], small)
    there = replace(first, bottom=0.0, top=first.height, hollow=False)
    assert there.gap_to(set_in(ball(), [there], [], small)) > 0


def test_a_ball_goes_on_a_high_pile_only_if_no_gap_is_wide_enough_for_it():
    assert set_in(ball(), [slab(0.405, 0.16)]).bottom > 0.04
    with pytest.raises(NoAnchor, match="would fall"):
        set_in(ball(), [slab(0.39, 0.136)])


def test_nothing_is_left_on_what_may_roll_from_under_it():
    pile, deep = slab(0.395, 0.144), replace(BOX, top=0.075)
    assert set_in(CUBE, [pile], box=deep).bottom > 0.04
    with pytest.raises(NoAnchor, match="would fall"):
        set_in(CUBE, [replace(pile, width=0.118, surface=ball().surface)], box=deep)


def test_a_top_bears_a_load_despite_holes_and_a_ball_that_has_rolled_off_it():
    top, gone = (
        slab(0.395, 0.06),
        replace(ball().at(np.array([0.395, 0.2])), bottom=0.04, top=0.094),
    )
    rolled = replace(gone.at(np.array([0.47, 0.2])), bottom=0.0, top=0.054)
    heights = table_with(BOX, top, rolled)
    heights.above[::3, ::3] = 0
    firm = bearing(heights, [BOX, top, gone]).above
    assert firm[top.outside_by(heights.centres) < -0.008].min() == pytest.approx(0.04)
    assert not firm[rolled.outside_by(heights.centres) < 0].any()
