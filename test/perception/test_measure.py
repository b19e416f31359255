"""End states, on rendered frames. A near miss is never true."""

import asyncio
from dataclasses import replace

import pytest
from support.arranged import arranged, thing
from support.perception import Table
from support.world import wait

from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.values import Ids, Truth


def put(table, name, receiver, offset):
    table.world.set_object(name, Pose(table.world.object_pose(receiver).position + offset))
    wait(table.world, 1.0)


@pytest.mark.parametrize("tracked", [False, True])
def test_what_rests_on_a_rim_is_not_in_the_container(tracked):
    table = Table()
    table.world.place_object("box", 0.4, -0.33)
    if tracked:
        table.locate("pick", "blue_cube", "box")
    put(table, "blue_cube", "box", (0.067, 0.057, 0.046))
    assert table.measure("blue_cube", Relation.IN, "box").truth is Truth.FALSE
    assert table.world.objects()["blue_cube"].clearance_m > 0.04
    put(table, "blue_cube", "box", (0, 0, 0.002))
    assert table.measure("blue_cube", Relation.IN, "box").truth is Truth.TRUE


@pytest.mark.parametrize("gap_m", [0.002, 0.006])
def test_what_stands_just_outside_a_container_is_not_in_it(gap_m):
    table = Table()
    table.world.place_object("box", 0.4, -0.33)
    table.world.place_object("corn", 0.4, -0.33 + 0.07 + 0.017 + gap_m)
    assert table.measure("corn", Relation.IN, "box").truth is not Truth.TRUE


def test_what_still_moves_is_in_no_relation_until_it_stops():
    table = Table("conveyor:moving_can", **{"perception.settle_s": 1.5})
    table.world.place_object("can", 0.49, 0.18)
    table.world.place_object("bowl", 0.3, -0.15)
    table.world.run_belt(0.015)
    assert table.measure("can", Relation.LEFT_OF, "bowl").truth is Truth.FALSE
    table.world.run_belt(0.0)
    wait(table.world, 0.5)
    assert table.measure("can", Relation.LEFT_OF, "bowl").truth is Truth.TRUE
    assert table.measure("can", Relation.AT_REST).truth is Truth.TRUE


def test_a_toppled_bottle_is_not_upright_and_a_cube_may_be():
    table = Table("conveyor:neighbour")
    assert table.measure("blue_bottle", Relation.UPRIGHT).truth is Truth.TRUE
    assert table.measure("bowl", Relation.UPRIGHT).truth is Truth.TRUE
    assert table.measure("red_cube", Relation.UPRIGHT).truth is Truth.UNKNOWN
    x, y, _ = table.world.object_pose("blue_bottle").position
    table.world.set_object("blue_bottle", Pose(vector(x, y, 0.023), from_rpy(0, 1.571, 0)))
    assert table.measure("blue_bottle", Relation.UPRIGHT).truth is Truth.FALSE


def test_a_count_must_be_exact():
    table = Table("conveyor:moving_cubes")
    put(table, "red_cube", "bowl", (0.025, 0, 0.012))
    truths = [table.measure("cubes", Relation.IN, "bowl", count=n).truth for n in (0, 1, 2)]
    assert truths == [Truth.FALSE, Truth.TRUE, Truth.FALSE]
    put(table, "blue_cube", "bowl", (-0.025, 0, 0.012))
    assert table.measure("cubes", Relation.IN, "bowl", count=2).truth is Truth.TRUE
    assert table.measure("teapots", Relation.IN, "bowl", count=0).truth is Truth.UNKNOWN


def test_a_duration_is_watched_to_its_end():
    table = Table("blocks", **{"perception.longest_watch_s": 10})
    table.locate("pick", "red_cube", "blue_cube")
    put(table, "red_cube", "blue_cube", (0, 0, 0.041))
    stacked, began_s = ("red_cube", Relation.ON, "blue_cube"), table.world.time
    assert table.measure(*stacked, seconds=3).truth is Truth.TRUE
    assert table.world.time - began_s > 3
    assert table.measure("blue_cube", Relation.ON, "red_cube").truth is Truth.FALSE
    assert table.measure(*stacked, seconds=11).truth is Truth.UNKNOWN

    step, falls_s = table.world.step, table.world.time + 1.5

    def step_and_fall():
        step()
        if 0 <= table.world.time - falls_s < table.world.timestep:
            x, y, _ = table.world.object_pose("blue_cube").position
            table.world.place_object("red_cube", x + 0.055, y)

    table.world.step = step_and_fall
    wanted = [
        Requirement("", Relation.ON, "red_cube", "blue_cube", seconds=3),
        Requirement("", Relation.ON, "red_cube", "blue_cube"),
        Requirement("", Relation.AT_REST, "bowl", seconds=3),
    ]
    found = asyncio.run(table.service.measure(Ids("mission"), table.capture(), wanted))
    assert [each.truth for each in found] == [Truth.FALSE, Truth.FALSE, Truth.TRUE]


def test_a_grip_counts_as_held_only_once_it_has_lifted():
    table = Table(**{"perception.refine_above_m": 0.05})
    assert table.measure("blue_cube", Relation.HELD).truth is Truth.FALSE
    table.locate("pick", "blue_cube", "corn")
    table.go("grasp", "close")
    assert table.measure("blue_cube", Relation.HELD).truth is Truth.UNKNOWN
    table.locate("pick", "blue_cube")
    table.go("lift")
    assert table.measure("blue_cube", Relation.HELD, seconds=1).truth is Truth.TRUE
    assert table.measure("corn", Relation.HELD).truth is Truth.FALSE
    assert table.measure("cube", Relation.HELD).truth is Truth.TRUE
    assert table.measure("corn", Relation.OTHER).truth is Truth.UNKNOWN


def test_a_guess_from_a_hidden_view_is_sought_anew_for_the_verdict(tmp_path):
    table = arranged(tmp_path, cube=thing("block", (0.04, 0.04, 0.04), (0.45, 0.0)))
    table.locate("pick", "cube")
    tracks = table.service._tracker.tracks
    found = tracks["cube"].located
    off = replace(found.solid.at(found.solid.xy + 0.05), length=0.12, width=0.12, surface=None)
    guess = replace(found, solid=off, method="plane", measured=False, error_m=0.03)
    tracks["cube"] = replace(tracks["cube"], located=guess, confirmed=False)
    assert table.measure("cube", Relation.AT_REST).truth is Truth.TRUE
    assert table.service.tracks["cube"].located.solid.xy == pytest.approx((0.45, 0), abs=0.008)
