"""A load that may reach under something is drawn out before it rises, and others go straight up."""

from dataclasses import replace

import numpy as np
import pytest
from support.perception import Table, anchor_of, rig_with

from motormind_ros.core.envelope.check import ArmPosture
from motormind_ros.core.geometry import vector
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.routes.planner import NoRoute, RoutePlanner
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.overhang import overhanging

SCENE = """\
version: 1
objects:
  carton: {{shape: block, size_m: [0.09, 0.05, 0.11], mass_kg: 0.08, colour: [0.6, 0.3, 0.4],
           phrases: [carton], position_m: [0.43, {y}], yaw_deg: 90}}
  other: {{shape: {shape}, size_m: [0.16, 0.3, {height}], colour: [0.55, 0.38, 0.24],
          phrases: [other], position_m: [0.43, 0.27], yaw_deg: 90}}
"""


def grasped(tmp_path, seed, **scene):
    """The other thing's near edge is at y = 0.19, and the carton's far end at `y` + 0.045."""
    (path := tmp_path / "scene.yaml").write_text(SCENE.format(**scene))
    table = Table(str(path), seed, rig_with(("side", "wrist")))
    table._approach("above_target", "pick", "carton", "")
    table.go("grasp", "close")
    table.locate("pick", "carton")
    return table


@pytest.mark.parametrize(("y", "height", "seed"), [(0.16, 0.14, 0), (0.15, 0.13, 8)])
def test_a_load_whose_end_is_under_a_shelf_is_not_lifted_into_it(tmp_path, y, height, seed):
    table = grasped(tmp_path, seed, y=y, shape="shelf", height=height)
    arm, survey = table.seen, table.survey
    at = ArmPosture(arm.pose, np.array(arm.joints_rad), arm.opening_m, survey.payload, survey.scene)
    up = Primitive(Kind.MOVE, translation_m=vector(z=0.1))
    with pytest.raises(NoRoute, match="the payload would hit"):
        RoutePlanner(table.rig, table.settings).follow(at, [up])
    table.go("lift")
    assert table.force_n < 5 and table.world.objects()["carton"].lifted
    assert table.locate("pick", "carton").payload.size_m.max() < survey.payload.size_m.max()


def test_a_load_beside_a_taller_neighbour_goes_straight_up(tmp_path):
    table = grasped(tmp_path, 0, y=0.135, shape="block", height=0.125)
    assert anchor_of(table.survey, "lift").pose.position[:2] == pytest.approx(
        table.seen.pose.position[:2]
    )
    table.go("lift")
    assert table.force_n < 5


def test_a_shelf_overhangs_an_object_and_what_lies_on_it_does_not():
    cup = Solid(np.zeros(2), 0.0, 0.1, 0.06, 0.06)
    contents = replace(cup, bottom=0.11, top=0.13, length=0.04, width=0.04).points()[0]
    x, y = np.mgrid[0.01:0.2:0.004, -0.1:0.1:0.004].reshape(2, -1)
    shelf = np.column_stack([x, y, np.full(len(x), 0.2)])
    found = overhanging(np.vstack([contents, shelf]), cup)
    assert not found[: len(contents)].any()
    assert found[len(contents) :][cup.outside_by(shelf) < 0.01].all()
