"""Doctor finds the depth noise that the twin was given, whatever stands on the table."""

import math
from dataclasses import replace

import numpy as np
import pytest
from support.calibration import table_frame
from support.world import RIG, down, joints_for, make_world

from motormind_ros.core.geometry import Pose
from motormind_ros.core.settings import load_settings
from motormind_ros.core.settings.sim import SimSettings
from motormind_ros.doctor.depth_noise import check_depth_noise, measure
from motormind_ros.sim.cameras import Cameras


@pytest.fixture(scope="module")
def world():
    """Five objects, and the gripper low among them."""
    world = make_world()
    world.teleport(joints_for(down((0.4, 0, 0.1)), world.joints()))
    return world


def looks_at(world, **sim):
    cameras = Cameras(world, RIG, SimSettings(depth_noise_spread=0, **sim))
    return [{name: cameras.capture(name) for name in RIG.cameras} for _ in range(3)]


def findings_of(looks, flange, overrides=None):
    found = check_depth_noise(looks, RIG, flange, load_settings(overrides or {}))
    return {each.subject: each for each in found}


@pytest.mark.parametrize(
    "noise_m, static, holes", [(0.002, 0.6, 0.0), (0.004, 0.6, 0.02), (0.015, 0.2, 0.1)]
)
def test_scatter_flicker_and_holes_are_those_of_the_twin(world, noise_m, static, holes):
    looks = looks_at(world, depth_noise_at_1m_m=noise_m, depth_waviness=static, depth_holes=holes)
    for name in "scene", "side":
        found = measure([look[name] for look in looks], RIG.cameras[name].pose_in_parent, RIG)
        rounding_m = 0.001 / math.sqrt(12) / 0.55**2  # of whole millimetres, at the usual range
        # The lens takes the nearest pixel, across which the table's inverse depth changes.
        sampling_m = 0.004 / math.sqrt(12)
        scatter_m = math.hypot(noise_m, rounding_m, sampling_m)
        assert found.scatter_m == pytest.approx(scatter_m, rel=0.15)
        flicker_m = math.hypot(noise_m * math.sqrt(1 - static), rounding_m)
        assert found.flicker_m == pytest.approx(flicker_m, rel=0.15)
        assert found.holes == pytest.approx(holes, abs=0.02)


def test_the_values_that_it_names_are_enough(world):
    looks = looks_at(world, depth_noise_at_1m_m=0.012)
    found = findings_of(looks, world.flange())
    assert "mm from frame to frame" in found["side depth noise"].detail
    assert "too little table" in found["wrist depth noise"].detail
    subjects = "perception's depth noise", "monitor's depth noise"
    advice = {key: float(value) for _, key, _, value in (found[s].fix.split() for s in subjects)}
    assert advice == pytest.approx(
        {"perception.depth_noise_at_1m_m": 0.012, "monitor.depth_noise_at_1m_m": 0.0076}, rel=0.15
    )
    again = findings_of(looks, world.flange(), advice)
    assert [again[subject].status for subject in subjects] == ["ok", "ok"]


def test_a_tray_over_much_of_the_table_is_not_taken_for_noise():
    bare, raised = table_frame("scene"), table_frame("scene", height_m=0.03)
    covered = replace(bare, depth_m=np.where(np.arange(640) < 260, raised.depth_m, bare.depth_m))
    found = [measure([each], RIG.cameras["scene"].pose_in_parent, RIG) for each in (bare, covered)]
    assert found[1].scatter_m == pytest.approx(found[0].scatter_m, rel=0.1)


def test_one_frame_says_nothing_of_the_monitor_and_many_holes_are_named():
    frame = table_frame("scene")
    frame.depth_m[np.random.default_rng(0).random((480, 640)) < 0.3] = np.nan
    blind = replace(table_frame("side"), depth_m=None)
    found = findings_of([{"scene": frame, "side": blind}], Pose())
    assert set(found) == {"scene depth noise", "perception's depth noise"}
    assert "projector" in found["scene depth noise"].fix
