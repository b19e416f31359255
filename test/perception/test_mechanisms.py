"""Handles and knobs are told apart, and gripped, by the shape of the depth around them."""

import contextlib

import numpy as np
import pytest

from motormind_ros.core.errors import InTheWay, NoAnchor
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.rig import load_rig
from motormind_ros.perception.grasping.jaws import settable
from motormind_ros.perception.poses.mechanisms import find_handle, find_knob
from motormind_ros.perception.scene.robot_geometry import pointing_down
from motormind_ros.ros.setup import bundled

RIG = load_rig(bundled("rig.libero.yaml"))
TCP = pointing_down([0.45, 0], 0.3, 0.0)


def block(middle, size):
    sides = [np.linspace(-each / 2, each / 2, int(each / 0.003) + 1) for each in size]
    return np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 3) + middle


def cabinet(handle_z):
    """Its face looks along y, from the origin."""
    return np.vstack(
        [block([0, 0, 0.12], [0.22, 0, 0.24]), block([0, 0.025, handle_z], [0.09, 0.014, 0.014])]
    )


@pytest.mark.parametrize("yaw", [0.0, 0.5])
def test_a_handle_is_gripped_from_its_open_side_and_pulls_away_from_its_face(yaw):
    place = Pose(vector(0.6, -0.2), from_rotvec([0, 0, yaw]))
    bar = place.apply([0, 0.025, 0.15])
    found = find_handle(bar + 0.004, place.apply(cabinet(0.15)), RIG, TCP, 0.18)
    assert np.allclose(found.outwards, place.rotation[:, 1], atol=0.02)
    assert np.allclose(found.grip.position, bar, atol=0.003)
    along, _, pointing = found.grip.rotation.T
    assert abs(along @ place.rotation[:, 0]) > 0.99 and pointing @ found.outwards < -0.7


def test_a_handle_just_above_the_table_is_refused():
    with pytest.raises(NoAnchor, match="no room"):
        find_handle(vector(0.6, 0.025, 0.03), cabinet(0.03) + vector(0.6), RIG, TCP, 0.18)


def test_what_stands_before_a_handle_is_pointed_out():
    cloud = np.vstack([cabinet(0.12), block([0, 0.1, 0.12], [0.03, 0.06, 0.24])]) + vector(0.6)
    with pytest.raises(InTheWay) as refusal:
        find_handle(vector(0.6, 0.025, 0.12), cloud, RIG, TCP, 0.18)
    assert np.allclose(refusal.value.places_m, [0.6, 0.1], atol=0.031)


def test_the_hand_keeps_the_whole_arm_checks_margin_from_what_stands_before_a_handle():
    for top_m in np.arange(0.03, 0.1, 0.01):
        bowl = block([0.6, 0.13, top_m / 2], [0.1, 0.1, top_m])
        cloud = np.vstack([cabinet(0.12) + vector(0.6), bowl])
        with contextlib.suppress(InTheWay):
            grip = find_handle(vector(0.6, 0.025, 0.12), cloud, RIG, TCP, 0.18).grip
            x, y, z = grip.inverse().apply(bowl).T
            halves = np.array(RIG.gripper.palm_size_m) / 2 + 0.005
            behind = (-z > RIG.gripper.palm_behind_tcp_m - 0.005) & (-z < RIG.arm.tcp_offset_m)
            assert not (behind & (np.abs(x) < halves[0]) & (np.abs(y) < halves[1])).any()


def test_a_knob_is_gripped_from_above_across_its_narrow_side():
    cloud = np.vstack(
        [block([0.4, 0.2, 0.01], [0.09, 0.09, 0]), block([0.4, 0.2, 0.035], [0.02, 0.07, 0.04])]
    )
    found = find_knob(vector(0.405, 0.2, 0.03), cloud, RIG, TCP)
    with pytest.raises(NoAnchor, match="no bar"):
        find_handle(vector(0.405, 0.2, 0.03), cloud, RIG, TCP, 0.18)
    assert found.outwards is None and found.opening_m == pytest.approx(0.05)
    assert np.allclose(found.grip.position, [0.4, 0.2, 0.04], atol=0.002)
    assert abs(found.grip.rotation[0, 1]) > 0.99 and found.grip.rotation[2, 2] == pytest.approx(-1)


def test_empty_space_has_nothing_to_grip():
    with pytest.raises(NoAnchor, match="nothing to grip"):
        find_handle(vector(0.5, 0, 0.1), np.empty((0, 3)), RIG, TCP, 0.18)


def test_an_opening_is_rounded_up_only_for_jaws_that_move_in_steps():
    assert [settable(RIG, each) for each in (0.031, 0.04, 0.2)] == pytest.approx([0.04, 0.04, 0.08])
    assert settable(load_rig(bundled("rig.sim.yaml")), 0.031) == 0.031
