"""The table's plane comes from depth, whatever stands on it."""

import numpy as np
import pytest
from support.calibration import RIG, table_frame

from motormind_ros.calibration.table import common_table, surfaces_in
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Pose


def measured(*frames):
    return common_table(surfaces_in({each.camera: each for each in frames}, RIG, Pose()))


def test_height_and_slope_survive_objects_and_holes():
    frames = [table_frame(name, -0.02, (0.01, -0.02)) for name in ("scene", "side")]
    frames[0].depth_m[200:330, 250:400] -= 0.08
    frames[1].depth_m[100:200] = np.nan
    table = measured(*frames)
    assert table.height_m == pytest.approx(-0.02, abs=0.0005)
    assert table.slope == pytest.approx((0.01, -0.02), abs=0.001)


def test_cameras_that_disagree_are_not_averaged():
    with pytest.raises(MotorMindError, match=r"scene and side see the table (19|20)\.\d mm apart"):
        measured(table_frame("scene"), table_frame("side", 0.02))


@pytest.mark.parametrize("depth_m", [np.nan, 0.5], ids=["no depth", "not level"])
def test_without_a_level_surface_there_is_no_table(depth_m):
    frame = table_frame("scene")
    frame.depth_m[:] = depth_m
    with pytest.raises(MotorMindError, match="level surface"):
        measured(frame)
