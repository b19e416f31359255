"""Tilted grasps hold an object's spine, and are used only where the whole arm is checked."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.world import RIG

from motormind_ros.core.envelope.margins import rigid_bodies
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import from_rotvec, vector
from motormind_ros.core.values import Truth
from motormind_ros.perception.grasping.interface import GraspRequest
from motormind_ros.perception.grasping.selection import choose_grasp
from motormind_ros.perception.grasping.tilted import tilted_fault, tilted_grasps
from motormind_ros.perception.grasping.top_down import TopDownPlanner
from motormind_ros.perception.handling import orientation
from motormind_ros.perception.localization.solid import Located, Solid, Surface, heading
from motormind_ros.perception.poses.withdrawal import ways_out
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import corners, pointing_down, rotated

TCP = pointing_down((0.35, 0.0), 0.3, 0.0)
CAN = Solid(np.array([0.42, 0.0]), 0.0, 0.11, 0.05, 0.05, round=True, hollow=False)


def located(solid):
    return Located(solid, 0.006, "depth", (), measured=True)


def request_for(solid):
    heights = HeightMap.empty(RIG)
    heights.above[:] = 0
    return GraspRequest(located(solid), heights, TCP)


def bottle():
    neck = replace(CAN, bottom=0.09, top=0.14, length=0.02, width=0.02)
    whole, parts = replace(CAN, top=0.14), (replace(CAN, top=0.09), neck)
    points = whole.to_own_frame(np.vstack([each.points()[0] for each in parts]))
    return replace(whole, surface=Surface(points, np.empty((0, 3))))


@pytest.mark.parametrize("seed", range(8))
def test_every_tilted_grasp_has_the_object_between_its_pads_and_its_body_clear(seed):
    chance = np.random.default_rng(seed)
    width, long = chance.uniform(0.03, 0.06), chance.uniform(0.07, 0.14)
    lying = Solid(CAN.xy, 0.0, width, long, width, chance.uniform(-3, 3))
    solid = lying if seed % 2 else replace(CAN, top=long, length=width, width=width)
    request, points = request_for(solid), solid.points()[0]
    grasps = [grasp for _, grasp in tilted_grasps(request)]
    assert grasps
    for grasp in grasps:
        assert not tilted_fault(grasp, request) and grasp.opening_m > width
        assert grasp.pose.rotation[2, 1] == pytest.approx(0)
        for body in rigid_bodies(RIG):
            box = grasp.pose @ body.pose_in_tcp
            assert (np.abs(box.inverse().apply(points)) < body.half_m).all(axis=1).sum() <= 2
            assert corners(box, 2 * body.half_m)[:, 2].min() > RIG.workspace.floor_margin_m


def test_a_bottle_is_never_taken_from_the_side_by_its_neck():
    heights = [grasp.pose.position[2] for _, grasp in tilted_grasps(request_for(bottle()))]
    assert heights and max(heights) < 0.1


def test_the_side_is_taken_only_once_the_arm_cannot_come_from_above():
    planner, request = TopDownPlanner(), request_for(CAN)
    assert choose_grasp(planner, request, lambda _: "").is_from_above
    grasp = choose_grasp(planner, request, lambda e: "" if e.pose.rotation[1, 2] > 0.9 else "no")
    assert grasp.pose.rotation[1, 2] >= 0.9
    with pytest.raises(NoAnchor, match="a shelf"):
        choose_grasp(planner, request, lambda _: "a shelf")


def test_empty_jaws_leave_a_side_release_backwards_and_a_payload_first_tries_straight_up():
    tcp = pointing_down(CAN.xy, 0.06, 0.0).moved(vector(), vector(x=math.pi / 2))
    empty, loaded = (list(ways_out(tcp, 0.2, each, RIG)) for each in (False, True))
    assert all(way[1].position == pytest.approx([0.42, -0.075, 0.06]) for way in empty[:-1])
    for way in loaded[0], empty[-1]:
        assert way[-1].position == pytest.approx([0.42, 0.0, 0.2])
    assert all(way[-1].position[2] == pytest.approx(0.2) for way in empty + loaded)


@pytest.mark.parametrize("yaw", [0.3, 2.0, -1.2])
def test_a_lying_bottle_is_stood_neck_up_unless_the_other_end_is_marked(yaw):
    tip = from_rotvec(vector(*heading(yaw + math.pi / 2)) * math.pi / 2)
    lying, neck = rotated(bottle(), tip), vector(*heading(yaw))
    assert orientation.standing(lying, None).axis == pytest.approx(neck)
    assert orientation.standing(lying, lying.centre - 0.06 * neck).axis == pytest.approx(-neck)
    goal = orientation.standing(lying, None)
    assert (goal.tips, goal.after(tip.T).tips, goal.after(tip).tips) == (1, 0, 2)


def test_a_mark_on_a_standing_cup_s_rim_does_not_tip_it_over():
    cup = replace(CAN, top=0.04, hollow=True)
    assert orientation.standing(cup, vector(0.445, 0.0, 0.04)).is_met


def test_what_has_toppled_or_turned_since_the_release_is_refuted():
    brick = Solid(CAN.xy, 0.0, 0.03, 0.08, 0.034)
    cases = [(CAN, CAN), (replace(CAN, top=0.05), CAN), (replace(brick, yaw=0.5), brick)]
    found = [orientation.rests_as(located(now), left, True).truth for now, left in cases]
    assert found == [Truth.TRUE, Truth.FALSE, Truth.FALSE]
    unseen = replace(located(CAN), method="carried")
    assert orientation.rests_as(unseen, CAN, True).truth is Truth.UNKNOWN
