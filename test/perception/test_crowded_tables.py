"""What a crowded table asks of perception: whole balls, second views, and no load that tips."""

from dataclasses import replace

import numpy as np
import pytest
from support.arranged import BLUE, GREEN, arranged, thing
from support.grasping import table_with
from support.world import RIG

from motormind_ros.core.anchor_names import VIEWPOINT
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Pose, from_rpy, length, vector
from motormind_ros.core.observations import Mount
from motormind_ros.core.plan import Relation
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.grasping.clearance import Clearance, Descents
from motormind_ros.perception.localization.patch import Patch
from motormind_ros.perception.localization.shape import solid_from
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.localization.sphere import surface_of
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.poses.placement import plan_place
from motormind_ros.perception.poses.viewpoints import out_of_sight, viewpoint
from motormind_ros.perception.scene.narrow_holes import filled
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import Load, RobotGeometry, pointing_down

HERE = np.array([0.42, 0.0])
ALL = "scene", "side", "wrist"


def fitted(points):
    return solid_from([Patch(points, points[:, :2], 0.0, False, hollow=False)])


def bare_table():
    heights = HeightMap.empty(RIG)
    heights.above[:] = 0
    return heights


@pytest.mark.parametrize("seed", range(8))
def test_a_ball_is_whole_although_depth_loses_its_flanks(seed):
    random = np.random.default_rng(seed)
    size, bearing = random.uniform(0.04, 0.08), random.uniform(0, 6.3)
    points = surface_of(HERE, 0.0, size)
    towards = vector(np.cos(bearing), np.sin(bearing), 1) / np.sqrt(2)
    seen = points[(points - [*HERE, size / 2]) @ towards > 0.2 * size]
    ball = fitted(seen + random.normal(0, 0.0005, seen.shape))
    assert ball.round and length(ball.xy - HERE) < 0.003
    assert ball.width == pytest.approx(size, abs=0.004)


def test_a_ball_behind_something_still_reaches_the_table():
    points = surface_of(HERE, 0.0, 0.06)
    seen = points[points[:, 2] > 0.032]
    ball = solid_from([Patch(seen, seen[:, :2], 0.027, False, hollow=False, table_z=0.0)])
    assert (ball.bottom, ball.width) == pytest.approx((0.0, 0.06), abs=0.003)


@pytest.mark.parametrize("seed", range(4))
def test_a_glimpse_of_a_tall_cans_lid_is_no_ball(seed):
    random = np.random.default_rng(seed)
    lid = np.append(HERE, 0.098) + random.uniform(-1, 1, (400, 3)) * [0.018, 0.008, 0.0006]
    assert fitted(lid).width < 0.04


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("on_wall", [60, 160])
def test_a_tall_can_that_is_seen_from_nearly_above_is_no_ball(seed, on_wall):
    random = np.random.default_rng(seed)
    radius = random.uniform(0.024, 0.032)
    height = radius * random.uniform(3.0, 3.6)
    lid = random.uniform(-radius, radius, (800, 2))
    lid = lid[np.linalg.norm(lid, axis=1) < radius]
    bearings = random.uniform(0, 1, on_wall)
    wall = radius * np.column_stack([np.cos(bearings), np.sin(bearings)])
    z = np.append(np.full(len(lid), height), height * (1 - 0.7 * random.random(on_wall) ** 2))
    points = np.column_stack([HERE + np.vstack([lid, wall]), z])
    can = fitted(points + random.normal(0, 0.0005, points.shape))
    assert (can.width, can.top) == pytest.approx((2 * radius, height), abs=0.004)


def test_a_rounded_shoulder_is_not_taken_for_a_ball_twice_as_wide():
    points = surface_of(HERE, 0.0, 0.1)
    shoulder = points[np.linalg.norm(points[:, :2] - HERE, axis=1) < 0.025]
    assert fitted(shoulder[shoulder[:, 2] > 0.05]).width < 0.055


def test_a_sliver_of_a_taller_neighbour_in_one_view_does_not_make_a_ball_a_column():
    points = surface_of(HERE, 0.0, 0.046)
    near_side = points[(points[:, 2] > 0.018) & (points[:, 1] < 0.005)]
    rim = np.append(HERE, 0.062) + [0.025, 0, 0] + np.mgrid[:1, -4:5, -2:3].reshape(3, -1).T * 0.002
    ball = solid_from([Patch(each, each[:, :2], 0.0, False) for each in (rim, near_side)])
    assert ball.round and (ball.top, ball.width) == pytest.approx((0.046, 0.046), abs=0.003)


@pytest.mark.parametrize("size_m", [0.04, 0.055, 0.062, 0.068, 0.075])
def test_a_ball_that_fits_the_jaws_is_gripped_past_its_middle(tmp_path, size_m):
    table = arranged(tmp_path, it=thing("fruit", (size_m,) * 3, (0.42, 0.0), BLUE))
    grasp = table.locate("pick", "it").anchor("grasp")
    tips_m = grasp.pose.position[2] - RIG.gripper.tip_beyond_tcp_m
    assert size_m - RIG.gripper.palm_behind_tcp_m < tips_m < size_m / 2


@pytest.mark.parametrize("is_round", [True, False])
def test_a_squat_can_or_a_cube_is_no_ball(is_round):
    solid = Solid(HERE, 0.0, 0.06, 0.05, 0.05, round=is_round)
    assert fitted(solid.points()[0]).width == pytest.approx(0.05, abs=0.004)


@pytest.mark.parametrize(
    ("aside_m", "z", "slips"), [(0.0, 0.025, False), (0.0, 0.04, True), (0.012, 0.025, True)]
)
def test_a_ball_is_taken_only_around_its_middle(aside_m, z, slips):
    ball = Located(fitted(surface_of(HERE, 0.0, 0.06)), 0.006, "depth", (), measured=True)
    descent = Descents(np.array([HERE + np.array([aside_m, 0])]), np.zeros(1), np.array([0.085]))
    assert Clearance(ball, bare_table(), ()).squeezes_out(descent, np.array([z]))[0] == slips


@pytest.mark.parametrize(
    ("shape", "size_m", "slips"),
    [
        ("mug", (0.057, 0.057, 0.078), True),
        ("can", (0.06, 0.06, 0.1), True),
        ("fruit", (0.049, 0.049, 0.049), True),
        ("block", (0.05, 0.05, 0.05), False),
        ("block", (0.04, 0.036, 0.036), False),
    ],
)
@pytest.mark.parametrize("yaw", [-2.1, 0.5])
def test_only_flat_sides_are_gripped_off_the_middle(tmp_path, shape, size_m, slips, yaw):
    table = arranged(tmp_path, it=thing(shape, size_m, (0.32, 0.14), BLUE, yaw=yaw))
    table.locate("move", "it")
    target = table.service.tracks["it"].located
    xy = target.solid.xy + 0.016 * np.array([np.cos(yaw), np.sin(yaw)])
    descent = Descents(xy[None], np.array([yaw]), np.array([0.085]))
    assert Clearance(target, bare_table(), ()).squeezes_out(descent, np.array([0.02]))[0] == slips


@pytest.mark.parametrize(("askew_deg", "slips"), [(0, False), (12, False), (30, True), (88, False)])
def test_a_block_is_not_gripped_by_its_corners(askew_deg, slips):
    cube = Located(Solid(HERE, 0.0, 0.04, 0.044, 0.04, yaw=0.5), 0.008, "depth", (), measured=True)
    descent = Descents(HERE[None], np.array([0.5 + np.radians(askew_deg)]), np.array([0.085]))
    assert Clearance(cube, bare_table(), ()).squeezes_out(descent, np.array([0.016]))[0] == slips


def ball_beside(neighbour):
    ball = fitted(surface_of(HERE, 0.0, 0.06))
    target = Located(ball, 0.007, "depth", (), measured=True)
    return Clearance(target, table_with(ball, neighbour), ())


def test_closing_fingers_pass_over_a_low_neighbour_whose_corner_nearly_touches_the_target():
    sponge = Solid(HERE + np.array([0.031, -0.05]), 0.0, 0.027, 0.05, 0.05, yaw=np.pi / 4)
    descent = Descents(HERE[None], np.array([np.pi / 2]), np.array([0.085]))
    assert ball_beside(sponge).over_neighbours(descent)[0] > 0.027


@pytest.mark.parametrize(("gap_m", "grazes"), [(0.003, True), (0.014, False)])
def test_a_tilted_finger_keeps_a_margin_from_a_tall_neighbour(gap_m, grazes):
    outer_m = 0.04 + RIG.gripper.finger_thickness_m
    carton = Solid(HERE + np.array([0, outer_m + gap_m + 0.025]), 0.0, 0.15, 0.08, 0.05)
    tcp = Pose(vector(*HERE, 0.03), from_rpy(np.pi, -1.0, 0.0))
    assert ball_beside(carton).grazes(tcp, 0.08) == grazes


def funnel(slope, hollow):
    """A container 160 mm wide, whose floor rises from its middle."""
    heights = bare_table()
    radii = np.linalg.norm(heights.centres - HERE, axis=-1)
    heights.above[:] = np.where(radii < 0.08, 0.003 + slope * radii, 0)
    solid = Solid(HERE, 0.0, 0.003 + slope * 0.08, 0.16, 0.16, round=True, hollow=hollow)
    return heights, Located(solid, 0.006, "depth", (), measured=True)


def placed(size, heights, receiver, in_the_way):
    load = Load("", Solid(np.zeros(2), 0.02 - size[1], 0.02, size[0], size[0], round=True))
    tcp, settings = pointing_down((0.4, -0.2), 0.3, 0.0), PerceptionSettings()
    return plan_place(
        load, receiver, Relation.IN, heights, tcp, size[0], settings, in_the_way=in_the_way
    )


def near_the_middle(placement):
    return "a bottle" * bool(length(placement.pose.position[:2] - HERE) < 0.035)


@pytest.mark.parametrize("hollow", [True, None])
def test_a_fall_counts_to_the_bottom_of_a_slope(hollow):
    placement = placed((0.02, 0.02), *funnel(0.45, hollow), near_the_middle)
    assert placement.fall_m == pytest.approx(placement.pose.position[2] - 0.008, abs=0.008)


def test_a_tall_thing_is_not_set_on_a_slope():
    heights, receiver = funnel(0.45, True)
    assert placed((0.045, 0.12), heights, receiver, lambda _: "").fall_m < 0.04
    with pytest.raises(NoAnchor, match="a bottle"):
        placed((0.045, 0.12), heights, receiver, near_the_middle)


def test_what_the_fixed_cameras_half_see_is_measured_from_the_wrist_too(tmp_path):
    bowl = thing("bowl", (0.15, 0.15, 0.05), (0.45, 0.0), BLUE)
    ahead = thing("bottle", (0.07, 0.07, 0.2), (0.58, 0.03), BLUE)
    beside = thing("bottle", (0.07, 0.07, 0.2), (0.46, -0.13), GREEN)
    table = arranged(tmp_path, ALL, 0, bowl=bowl, ahead=ahead, beside=beside)
    fix = table.locate("move", "bowl").target
    assert "wrist" in fix.cameras and length(fix.centre_m[:2] - [0.45, 0.0]) < 0.01


def test_unseen_space_that_is_in_the_way_is_looked_into_from_above_and_then_aslant(
    tmp_path, monkeypatch
):
    table = arranged(tmp_path, ALL, 0, cube=thing("block", (0.04,) * 3, (0.42, -0.12)))
    space = FreeSpace(bare_table(), table.arm(), None, PerceptionSettings(), False)
    assert viewpoint(space, []) is None
    monkeypatch.setattr(FreeSpace, "unseen_places", [vector(0.5, 0.2, 0.1)])
    look = viewpoint(space, tried := [])
    assert look.name == VIEWPOINT
    assert RIG.camera_in_base("wrist", look.pose).position[:2] == pytest.approx([0.5, 0.2])
    for left_m in 0.3, 0.1:
        eye = RIG.camera_in_base("wrist", viewpoint(replace(space), tried).pose).position
        assert eye[:2] == pytest.approx([0.5, left_m])
    assert viewpoint(replace(space), tried) is None


def test_the_arm_steps_aside_once_from_what_it_hides_from_a_camera(tmp_path):
    table = arranged(tmp_path, ALL, 0, bowl=thing("bowl", (0.15, 0.15, 0.05), (0.45, 0.2)))
    table.locate("move", "bowl")
    bowl, fixed = table.service.tracks["bowl"].located, table.capture().mounted(Mount.FIXED)

    def aside(xy, cameras, tried):
        arm = replace(table.arm(), pose=pointing_down(xy, 0.12, 0.7), joints_rad=())
        space = FreeSpace(bare_table(), arm, None, PerceptionSettings(), False)
        robot = RobotGeometry.of(RIG, arm, RIG.arm.model.skeleton)
        return out_of_sight(replace(bowl, cameras=cameras), fixed, robot, space, tried)

    assert aside([0.45, 0.2], ALL, []) is None
    assert aside([0.3, -0.25], ("side",), []) is None
    look = aside([0.45, 0.2], ("side",), tried := [])
    assert look.name == VIEWPOINT
    assert look.pose.position == pytest.approx(table.arm().pose.position, abs=0.002)
    assert look.pose.rotation == pytest.approx(pointing_down([0, 0], 0, 0.7).rotation)
    assert aside([0.45, 0.2], ("side",), tried) is None


@pytest.mark.parametrize(
    ("width_px", "grey", "expected_m"),
    [(8, 150, 0.8), (8, 240, 0.5), (8, 10, 0.0), (40, 150, 0.0)],
    ids=["stereo's shadow", "a speck on the near thing", "a dark pole", "a glass"],
)
def test_only_a_narrow_hole_in_the_colour_of_one_side_is_filled(width_px, grey, expected_m):
    depth_m, rgb = np.full((4, 100), 0.8, np.float32), np.full((4, 100, 3), 150, np.uint8)
    depth_m[:, 60:], rgb[:, 60:] = 0.5, 240
    depth_m[:, 60 - width_px : 60], rgb[:, 60 - width_px : 60] = 0, grey
    assert filled(depth_m, rgb, 400.0)[:, 60 - width_px : 60] == pytest.approx(expected_m)
