"""The links, a pushed object and a tilted payload are checked against what stands on the table."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.logic import arm_at, down_at
from support.perception import Table
from support.world import RIG, move

from motormind_ros.core.geometry import vector
from motormind_ros.core.plan import Relation
from motormind_ros.core.rig import Box
from motormind_ros.core.scene.model import Obstruction
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import Load

SCENES = Path(__file__).parents[1] / "scenes"


def table_of(scene, **options):
    return Table(str(SCENES / f"{scene}.yaml"), **options)


def position(table, name):
    return table.world.object_pose(name).position


def pushed(table, target):
    """How many legs it took to push the target next to the bowl."""
    for legs in range(5):
        if not table.locate("push", target, "bowl", Relation.NEAR).anchor("push_end"):
            return legs
        for anchor in "push_start", "push_end":
            table.go(anchor)
            table.seen = table.arm()
        move(table.world, table.world.tcp().moved([0, 0, 0.1]))
    raise AssertionError("the push never ends")


def test_no_grasp_from_above_is_offered_where_a_link_would_come_down_on_a_bottle():
    table = table_of("wrist-hits-bottle")
    survey = table.locate("pick", "blue cube")
    assert not any(each.name == "grasp" and not each.through for each in survey.anchors)
    table.world.place_object("bottle", 0.52, 0.02)
    assert not table.locate("pick", "blue cube", afresh=True).anchor("grasp").through


def test_a_refusal_carries_what_blocked_the_best_way(monkeypatch):
    met = Obstruction("the palm would hit 'bottle'", "palm", "bottle")
    monkeypatch.setattr(FreeSpace, "_in_the_way", lambda *_: met)
    survey = table_of("push-topples").locate("push", "book", "bowl", Relation.NEAR)
    assert not survey.anchors and survey.obstruction is met


def test_a_push_goes_round_a_bottle_that_it_would_topple():
    table = table_of("push-topples")
    before = position(table, "bottle")
    assert pushed(table, "book") > 1 and table.holds("book", Relation.NEAR, "bowl")
    assert np.allclose(position(table, "bottle"), before, atol=0.001)


def test_nothing_is_pushed_into_a_keep_out_box():
    post = Box(min_m=(0.2, -0.02, -0.05), max_m=(0.7, 0.02, 0.1))
    workspace = RIG.workspace.model_copy(update={"keep_out": {"post": post}})
    table = table_of("push-into-keep-out", rig=RIG.model_copy(update={"workspace": workspace}))
    assert not pushed(table, "book")
    assert "the keep-out box 'post' is in the way" in table.survey.remarks[-1]


@pytest.mark.parametrize("yaw", [0.0, 1.0])
@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 1, 0), (0, -1, 0)])
def test_the_height_of_a_payload_follows_its_tilt(axis, yaw):
    bottle = Load("bottle", Solid(np.zeros(2), -0.13, 0.02, 0.06, 0.06))
    upright = arm_at(pose=down_at(0.4, 0, 0.2, yaw), opening_m=0.06)
    turn = upright.pose.rotation @ axis * np.pi / 2
    lying = replace(upright, pose=upright.pose.moved(vector(), turn))

    def clearance(arm):
        space = FreeSpace(HeightMap.empty(RIG), arm, bottle, PerceptionSettings(), False)
        return space.clearance()

    assert clearance(upright) == pytest.approx(0.07)
    assert 0.15 < clearance(lying) <= 0.1701


def test_a_packed_blocks_neighbours_are_named_with_a_way_to_make_room():
    survey = table_of("packed").locate("pick", "blue block")
    named, advice = survey.remarks[-1].split("To make room")
    assert not survey.anchors and "'corn'" in named and "'orange'" in named
    assert "push_aside" in advice or "pick" in advice
