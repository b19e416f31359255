"""Other tools' calibrations become the pose of the colour optical frame."""

import math

import pytest
from support.calibration import RIG

from motormind_ros.calibration.importing import Transform, look_up, optical_pose, two_parents
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Pose, from_rpy, vector

OPTICAL = "cam_color_optical_frame"
DRIVER = [
    Transform("cam_link", "cam_color_frame", Pose(vector(y=-0.059))),
    Transform("cam_color_frame", OPTICAL, Pose(rotation=from_rpy(-math.pi / 2, 0, -math.pi / 2))),
]
LINK = Transform("link_base", "cam_link", Pose(vector(0.1, 0.2, 0.3)))
AHEAD = [0, 0, 1]  # a metre in front of the lens


def test_a_calibration_of_the_housing_is_carried_on_to_the_lens():
    old = Transform("link_base", "cam_link", Pose(vector(9, 9, 9)))
    pose = optical_pose(LINK, [*DRIVER, old], "link_base", OPTICAL)
    assert pose.apply(AHEAD) == pytest.approx([1.1, 0.141, 0.3])


# moveit_calibration#115
def test_an_optical_frame_with_two_parents_is_noticed_and_still_read_rightly():
    truth = RIG.cameras["scene"].pose_in_parent
    transforms = [*DRIVER, Transform("link_base", OPTICAL, truth)]
    assert two_parents(transforms) == {OPTICAL: ["cam_color_frame", "link_base"]}
    assert look_up(transforms, "link_base", OPTICAL).apply(AHEAD) == pytest.approx(
        truth.apply(AHEAD)
    )


def test_a_calibration_from_the_tcp_is_carried_back_to_the_flange():
    stored = Transform("link_tcp", OPTICAL, Pose(vector(0.07, 0, -0.13)))
    assert optical_pose(stored, [], "link_eef", OPTICAL).position == pytest.approx([0.07, 0, 0.042])


@pytest.mark.parametrize(
    "transforms, says",
    [
        (DRIVER, "does not connect"),
        ([*DRIVER, LINK, Transform("link_base", OPTICAL, Pose())], "two different poses"),
    ],
)
def test_a_gap_or_a_contradiction_is_refused(transforms, says):
    with pytest.raises(MotorMindError, match=says):
        look_up(transforms, "link_base", OPTICAL)
