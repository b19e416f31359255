"""A payload is set down on a slope only by leave, at its foot, and tilted to lie flat on it."""

import math
from dataclasses import replace

import numpy as np
import pytest

from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.localization.solid import Solid, Surface
from motormind_ros.perception.poses.release import Placement
from motormind_ros.perception.poses.slopes import leaned, placements_on, slope_of
from motormind_ros.perception.scene.robot_geometry import Load, pointing_down

FOOT = Pose(vector(0.4, -0.15, 0.1), from_rpy(0.0, -math.radians(30), -1.2))
BOTTLE = Solid(np.zeros(2), -0.13, 0.02, 0.04, 0.04, round=True)
CARTON = Solid(np.zeros(2), -0.01, 0.01, 0.08, 0.04)


def rack():
    x, y = (
        e.ravel() for e in np.meshgrid(np.arange(0, 0.16, 0.004), np.arange(-0.12, 0.12, 0.004))
    )
    z = np.random.default_rng(0).normal(0, 0.001, len(x))
    points = FOOT.apply(np.column_stack([x, y, z]))
    solid = Solid(points[:, :2].mean(axis=0), 0.0, points[:, 2].max(), 0.24, 0.14)
    return replace(solid, surface=Surface(solid.to_own_frame(points), np.empty((0, 3))))


def test_a_slope_is_used_only_if_it_is_said_to_hold():
    assert slope_of(rack(), PerceptionSettings().max_slope_rad) is None
    assert slope_of(rack(), 0.45) is None


@pytest.mark.parametrize(("solid", "top_along"), [(BOTTLE, 0), (CARTON, 2)])
def test_a_slender_payload_lies_uphill_and_a_squat_one_stays_on_its_base(solid, top_along):
    load, tcp = Load("", solid), pointing_down([0.45, 0], 0.3, 0.4)
    best = next(placements_on(slope_of(rack(), 0.6), load, tcp, 0.05, 0.004))
    box = FOOT.inverse() @ best.pose @ load.payload.pose_in_tcp
    lowest = box.position - np.abs(box.rotation) @ load.payload.size_m / 2
    assert box.rotation[top_along, 2] > 0.999
    assert 0.005 < lowest[0] < 0.02 and lowest[2] == pytest.approx(0.008, abs=0.002)


def test_only_a_squat_payload_leans_on_a_level_top_and_only_by_leave():
    upright = Placement(pointing_down([0.6, 0], 0.05, 0.0), 0.05, 0.004)
    allowed = PerceptionSettings(max_slope_rad=0.6)
    assert not list(leaned([upright], Load("", CARTON), PerceptionSettings()))
    assert not list(leaned([upright], Load("", BOTTLE), allowed))
    (leaning,) = leaned([upright], load := Load("", CARTON), allowed)
    assert leaning.pose.rotation[0, 2] < -0.3 and leaning.fall_m > 0.015
    assert load.in_base(leaning.pose).bottom == pytest.approx(0.04, abs=0.001)
