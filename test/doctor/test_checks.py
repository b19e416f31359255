"""Doctor tells a rig file that is true from each way of being false, and names the fix."""

import math

import pytest
from support.arm import make_rig
from support.calibration import RIG, table_frame, with_board
from support.rigs import EXAMPLE_RIG

from motormind_ros.calibration.board import SQUARE_M
from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.core.rig import load_rig
from motormind_ros.doctor.cameras import check_geometry
from motormind_ros.doctor.rig import check_rig

BOARD = Pose(vector(0.6, 0.0, 0.0), from_rpy(math.pi, 0, -math.pi / 2))


def troubles(findings):
    found = [each for each in findings if each.status != "ok"]
    assert all(each.fix for each in found)
    return {(each.subject, each.status) for each in found}


def with_scene(**changes):
    return make_rig(cameras={"scene": RIG.cameras["scene"].model_dump() | changes})


@pytest.mark.parametrize(
    "rig, found",
    [
        (RIG, set()),
        (load_rig(EXAMPLE_RIG), {("rig", "failed")}),
        (make_rig(arm={"home_joints_deg": [0] * 6}), {("home", "failed")}),
        (
            with_scene(quaternion_xyzw=(0.287, -0.646, -0.646, 0.287)),
            {("scene pose", "warning")},
        ),
    ],
    ids=["sound", "example", "zero home", "w first"],
)
def test_the_rig_file_alone(rig, found):
    assert troubles(check_rig(rig)) == found


@pytest.mark.parametrize(
    "rig, found",
    [
        (RIG, set()),
        (make_rig(table={"height_m": -0.04}), {"scene table", "side table"}),
        (with_scene(position_m=(0.82, 0.06, 0.42)), {"agreement on place"}),
        (
            with_scene(position_m=(0.82, 0.0, 0.48)),
            {"scene table", "agreement on height", "agreement on place"},
        ),
    ],
    ids=["sound", "table too low", "camera slid", "camera raised"],
)
def test_what_the_cameras_see_is_held_against_the_rig_and_each_other(rig, found):
    frames = {name: with_board(table_frame(name), BOARD) for name in ("scene", "side")}
    findings = check_geometry(frames, rig, Pose(), SQUARE_M)
    assert troubles(findings) == {(subject, "failed") for subject in found}


def test_without_a_board_agreement_on_place_is_not_claimed():
    frames = {name: table_frame(name) for name in ("scene", "side")}
    findings = check_geometry(frames, RIG, Pose(), SQUARE_M)
    assert troubles(findings) == {("agreement on place", "warning")}
