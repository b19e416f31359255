"""A payload is fixed to the TCP: it has its true orientation at every tilt of the tool."""

import math

import numpy as np
import pytest
from support.world import RIG

from motormind_ros.core.envelope.margins import rigid_bodies
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.perception.localization.payload import with_slip
from motormind_ros.perception.localization.solid import Solid, Surface, wrapped
from motormind_ros.perception.scene.grasp_state import Grip
from motormind_ros.perception.scene.robot_geometry import (
    Load,
    corners,
    in_base,
    in_tool,
    pointing_down,
    tilt_of,
    tilted,
    tool,
    yaw_of,
)


def any_pose(chance):
    down = pointing_down(chance.uniform(0.2, 0.5, 2), 0.2, chance.uniform(-3, 3))
    return down.moved(vector(), chance.uniform(-1.2, 1.2, 3))


def outside_by(solid, points):
    heights = np.maximum(points[:, 2] - solid.top, solid.bottom - points[:, 2])
    return np.maximum(solid.outside_by(points), heights)


@pytest.mark.parametrize("seed", range(20))
def test_a_payload_follows_the_tool_from_any_grasp_to_any_pose(seed):
    chance = np.random.default_rng(seed)
    grasp, later = any_pose(chance), any_pose(chance)
    side = 0.03 if seed % 2 else 0.05
    plain = Solid(grasp.position[:2], 0.1, 0.23, 0.05, side, chance.uniform(-3, 3), side == 0.05)
    points = plain.points()[0]
    surface = Surface(plain.to_own_frame(points), np.empty((0, 3)))
    thing = Solid(**{**vars(plain), "surface": surface})
    load = Load("", in_tool(thing, grasp), tilt_of(grasp))

    moved = (later @ grasp.inverse()).apply(points)
    carried, box = load.in_base(later), load.payload
    assert np.allclose(carried.points()[0], moved)
    assert outside_by(carried, moved).max() < 1e-9
    assert carried.bottom == pytest.approx(moved[:, 2].min(), abs=2e-4)
    in_box = (later @ box.pose_in_tcp).inverse().apply(moved)
    assert np.abs(in_box).max(axis=0) == pytest.approx(box.size_m / 2)


@pytest.mark.parametrize("seed", range(20))
def test_a_pose_is_its_yaw_and_its_tilt_and_the_tool_s_solids_enclose_its_palm(seed):
    tcp = any_pose(np.random.default_rng(seed))
    again = tilted(tcp.position[:2], tcp.position[2], yaw_of(tcp), tilt_of(tcp))
    assert np.allclose(again.rotation, tcp.rotation)
    turned = tcp.moved(vector(), vector(z=1.0))
    assert wrapped(yaw_of(turned) - yaw_of(tcp)) == pytest.approx(1.0)
    assert np.allclose(tilt_of(turned), tilt_of(tcp))
    palm = rigid_bodies(RIG)[0]
    points = corners(tcp @ palm.pose_in_tcp, 2 * palm.half_m)
    parts = [in_base(each, tcp) for each in tool(RIG, 0.05, tilt_of(tcp))]
    assert np.min([outside_by(each, points) for each in parts], axis=0).max() < 1e-9


def test_a_standing_cup_that_is_turned_a_quarter_lies_and_is_no_longer_open_at_the_top():
    cup = Load("cup", Solid(np.zeros(2), -0.06, 0.03, 0.07, 0.07, round=True, hollow=True))
    lying = cup.in_base(Pose(rotation=from_rotvec([0, math.pi / 2, 0]) @ np.diag([1, -1, -1])))
    assert (lying.length, lying.width, lying.height) == pytest.approx((0.09, 0.07, 0.07))
    assert (lying.round, lying.hollow) == (False, None)


@pytest.mark.parametrize(
    ("crest", "gap_m", "tilt_rad", "slip_m"),
    [(0.3, 0.048, 0, 0.007), (0.3, 0.0495, 0, 0), (1.0, 0.048, 0, 0), (0.3, 0.048, 0.5, 0)],
    ids=["ball", "settling_pads", "block", "tilted"],
)
def test_jaws_that_close_further_on_a_ball_show_that_it_slips(crest, gap_m, tilt_rad, slip_m):
    tcp = pointing_down((0.4, 0.0), 0.1, 0.0)
    across = np.linspace(-0.025, 0.025, 12) * crest
    top = np.array([(x, y, 0.0) for x in across for y in across])
    solid = Solid(np.zeros(2), -0.025, 0.025, 0.05, 0.05, 0.0, surface=Surface(top, top[:0]))
    grip = Grip(Load("", solid, tilt_of(tcp)), None, tcp, 0.05, ())
    arm = ArmState(pose=tcp.moved(vector(), vector(tilt_rad)), opening_m=gap_m)
    slipped = with_slip(grip, arm)
    assert slipped.load.solid.bottom == pytest.approx(-0.025 - slip_m)
    assert with_slip(slipped, arm) is slipped
