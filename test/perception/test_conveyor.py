"""A grasp on a conveyor is planned and checked for where things will be, not where they were."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from support.perception import Table
from support.voxels import box, scene_of
from support.world import RIG, down, wait

from motormind_ros.core.geometry import length, vector
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor, Fix, Survey
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.routes.planner import NoRoute
from motormind_ros.core.scene.voxels import decode, decode_riding, encode
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids
from motormind_ros.perception.grasping.clearance import Clearance, Descents
from motormind_ros.perception.grasping.interface import GraspRequest
from motormind_ros.perception.grasping.top_down import TopDownPlanner
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.scene.fusion import FusedScene
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import fingers
from motormind_ros.roles.executor.intercept import duration_s, intercept
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.skills.registry import skill_of

BELT = vector(y=0.015)
SETTINGS = load_settings({"motion.speed_m_s": 0.1})
STEPS = Primitive(Kind.MOVE, vector(z=-0.2)), Primitive(Kind.GRIPPER, opening_m=0.0)
TRAVEL_M = 0.015 * duration_s(STEPS, SETTINGS.motion)


def intercepted(scene, yaw_rad=0.0):
    """The scene of a descent from 220 mm and a close, and by how much its anchor is led."""
    pose, asked = down((0.4, 0.0, 0.02), yaw_rad), []
    target = Fix("can", pose.position, vector(0.05, 0.05, 0.04), 0, 0.008, 0, "depth", (), BELT)
    survey = Survey(Ids(), "", target, anchors=(Anchor("grasp", "", pose),), scene=scene)

    def resolve(led):
        asked.append(led.anchors[0].pose.position - pose.position)
        return Resolved((STEPS,))

    arm, pick = ArmState(pose=down((0.4, 0.0, 0.22))), skill_of(Subgoal("", "pick", "", "", "can"))
    return intercept(resolve, survey, pick, arm, 0.0, RIG, SETTINGS).scene, asked[-1]


def test_a_rider_fills_the_space_that_it_passes_while_the_fingers_are_as_low():
    rider, post = box("", (400, 100, 120), (20, 20, 240)), box("", (300, 100, 20), (20, 20, 40))
    scene, riding = scene_of(rider, post), decode(scene_of(rider).voxels).occupied_m
    text = encode(decode(scene.voxels).occupied_m, np.empty((0, 3)), riding)
    x, y, z = decode(intercepted(replace(scene, voxels=text))[0].voxels).occupied_m.T
    assert (y[x < 0.35].min(), y[x < 0.35].max()) == pytest.approx((0.09, 0.11), abs=0.004)
    assert y[(x > 0.35) & (z > 0.21)].min() < 0.094 and y[(x > 0.35) & (z < 0.03)].min() > 0.11
    assert y.max() > 0.11 + TRAVEL_M - 0.002


@pytest.mark.parametrize(
    ("centre_mm", "size_mm", "refused"),
    [
        ((400, -70, 20), (30, 30, 40), True),  # it reaches the load
        ((400, -150, 20), (30, 30, 40), False),
        ((400, -150, 125), (30, 30, 250), True),  # it reaches the gripper, which rises past it late
        ((400, 90, 20), (30, 30, 40), False),  # it leads
        ((400, -38, 25), (10, 20, 20), False),  # the target's own handle
    ],
)
def test_a_grasp_is_refused_if_a_rider_would_catch_up_before_the_lift(centre_mm, size_mm, refused):
    scene = scene_of(box("", centre_mm, size_mm))
    riding = decode(scene.voxels).occupied_m
    scene = replace(scene, voxels=encode(riding, np.empty((0, 3)), riding))
    with pytest.raises(NoRoute, match="what follows 'can'") if refused else nullcontext():
        assert intercepted(scene)[0] is not scene


def test_the_arm_waits_and_travels_over_a_rider_that_is_yet_to_come():
    def hover_z(rider_y):
        riding = np.array([[0.4, rider_y, 0.1], [0.4, rider_y, 0.19]], np.float32)
        fused = replace(FusedScene.unknown(RIG), riding=riding, velocities=[BELT[:2]])
        arm = ArmState(pose=down((0.4, 0.0, 0.02)))
        space = FreeSpace(fused.heights, arm, None, SETTINGS.perception, False, lanes=fused.lanes)
        return space.straight_up(0.08).position[2], space.transit_z([np.array([0.3, 0.0])])

    assert min(hover_z(-0.3)) > 0.2 and max(hover_z(0.3)) < 0.1


def test_a_scene_without_riders_is_checked_as_it_was_seen():
    scene = scene_of(box("", (400, 100, 20), (20, 20, 40)))
    assert intercepted(scene)[0] is scene


def test_jaws_that_close_along_the_belt_aim_at_where_it_is_when_they_begin():
    assert intercepted(None, np.pi / 2)[1] == pytest.approx((0, TRAVEL_M, 0), abs=1e-6)
    assert intercepted(None)[1] == pytest.approx((0, TRAVEL_M - 0.7 * 0.015, 0), abs=1e-6)


def test_only_what_is_seen_to_ride_is_marked_and_it_leaves_nothing_behind():
    table = Table("conveyor:moving_can")
    table.world.run_belt(0.015)
    table.locate("pick", "can")
    wait(table.world, 4.0)
    voxels = table.locate("pick", "can").scene.voxels
    cube, can = (table.world.objects()[name].pose.position for name in ("blue_cube", "can"))
    riding, occupied = decode_riding(voxels), decode(voxels).occupied_m
    assert (np.abs(riding - cube).max(axis=1) < 0.045).sum() > max(100, 0.95 * len(riding))
    assert riding[:, 0].min() > 0.42  # and so none is of the bowl
    on_belt = occupied[np.abs(occupied[:, 0] - 0.49) < 0.06]
    assert all(min(length(each - cube), length(each - can)) < 0.065 for each in on_belt)


def grasps_of(rig, solid, velocity, scene=None):
    target, scene = Located(solid, 0.008, "depth", ()), scene or HeightMap.empty(rig)
    return TopDownPlanner().plan(GraspRequest(target, scene, down((0.4, 0.0, 0.2)), velocity))


def test_a_moving_object_is_taken_deep_and_never_where_a_finger_would_land_on_it():
    can = Solid(np.array([0.45, 0.0]), 0.0, 0.11, 0.064, 0.064, round=True)
    still, moving = (grasps_of(RIG, can, each) for each in (np.zeros(2), BELT[:2]))
    assert moving[0].pose.position[2] < still[0].pose.position[2] - 0.01
    for grasp in moving:
        assert abs(grasp.pose.rotation[:, 1] @ BELT) < (grasp.opening_m - can.width) / 2 + 0.001


def test_what_is_inside_a_cup_does_not_keep_the_jaws_from_going_round_it():
    cup = Solid(np.array([0.45, 0.0]), 0.0, 0.062, 0.056, 0.056, round=True, hollow=True)
    drink = Solid(cup.xy, 0.0, 0.054, 0.02, 0.02)
    heights = HeightMap.empty(RIG).with_solids([drink])
    clearance = Clearance(Located(cup, 0.008, "depth", ()), heights, ())
    descents = Descents(np.array([[0.45, 0.0], [0.45, 0.026]]), np.zeros(2), np.full(2, 0.088))
    around, astride = clearance._over(heights, fingers, descents)
    assert around < 0.01 < drink.top < astride
