"""A payload is set down only where depth has shown room, and never driven into its support."""

from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from support.arranged import BLUE, GREEN, arranged, thing
from support.perception import Table, rig_with

from motormind_ros.core.geometry import length, to_quaternion
from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Truth
from motormind_ros.perception.localization import payload
from motormind_ros.perception.localization.payload import remeasured
from motormind_ros.perception.localization.solid import Solid

SCENES = Path(__file__).parents[1] / "scenes"
CUBE = thing("block", (0.04, 0.04, 0.04), (0.42, -0.12), BLUE)
TWO = "scene", "wrist"


def carried(table, relation):
    table.pick("cube", "there")
    return table.locate("place", "cube", "there", relation)


@pytest.mark.parametrize("seed", range(3))
def test_smeared_depth_under_a_steep_camera_is_no_support(tmp_path, seed):
    position = np.array([0.62, 0, 0.8])
    forward = np.array([0.42, 0, 0.02]) - position
    forward, right = forward / length(forward), np.array([0, 1.0, 0])
    turn = to_quaternion(np.column_stack([right, np.cross(forward, right), forward]))
    rig = rig_with(TWO)
    steep = {"position_m": tuple(position), "quaternion_xyzw": tuple(turn)}
    cameras = rig.cameras | {"scene": rig.cameras["scene"].model_copy(update=steep)}
    table = arranged(
        tmp_path, seed=seed, rig=rig.model_copy(update={"cameras": cameras}), cube=CUBE
    )
    assert table.locate("pick", "cube").target.size_m[2] == pytest.approx(0.04, abs=0.005)


def test_nothing_is_set_down_on_what_the_receiver_hides(tmp_path):
    there = thing("can", (0.07, 0.07, 0.11), (0.48, 0.13), GREEN)
    hidden = thing("block", (0.025, 0.025, 0.02), (0.395, 0.13))
    table = arranged(tmp_path, TWO, 1, cube=CUBE, there=there, hidden=hidden)
    table.pick("cube", "there")
    table.place("cube", Relation.IN_FRONT_OF, "there")
    assert table.force_n < 10 and table.world.objects()["cube"].clearance_m < 0.003


def test_nothing_is_dropped_down_a_container_whose_floor_is_unseen(tmp_path):
    small = thing("block", (0.025, 0.025, 0.025), (0.42, -0.12), BLUE)
    table = arranged(tmp_path, cube=small, there=thing("box", (0.08, 0.08, 0.09), (0.42, 0.15)))
    survey = carried(table, Relation.IN)
    assert not survey.anchors and "would fall" in survey.remarks[-1]


def test_nothing_is_stacked_on_what_already_stands_on_the_receiver(tmp_path):
    there = thing("block", (0.06, 0.06, 0.03), (0.42, 0.13), GREEN)
    first = thing("block", (0.03, 0.03, 0.03), (0.42, 0.13), base_m=0.03)
    survey = carried(arranged(tmp_path, TWO, 2, cube=CUBE, there=there, first=first), Relation.ON)
    assert not survey.anchors and "already stands" in survey.remarks[-1]


def test_what_carries_a_plate_is_not_on_it_nor_in_it(tmp_path):
    table = arranged(
        tmp_path,
        cube=thing("block", (0.06, 0.06, 0.06), (0.42, 0)),
        plate=thing("plate", (0.11, 0.11, 0.015), (0.42, 0), GREEN, base_m=0.06),
    )
    for relation in Relation.ON, Relation.IN:
        assert table.measure("cube", relation, "plate").truth is not Truth.TRUE


@pytest.mark.parametrize("error_m", [-0.012, 0.03])
@pytest.mark.parametrize("shape", ["block", "fruit"])
def test_a_lifted_payload_is_measured_again_and_never_taken_for_shorter(tmp_path, shape, error_m):
    base = thing("block", (0.07, 0.07, 0.04), (0.42, -0.12), GREEN)
    top = thing(shape, (0.05, 0.05, 0.05), (0.42, -0.12), BLUE, base_m=0.04)
    table = arranged(tmp_path, top=top, base=base)
    table.pick("top")
    grip, frame_set = table.service.grip, table.capture()
    true_m = frame_set.arm.pose.position[2] - table.world.objects()["top"].clearance_m
    load = replace(grip.load, solid=replace(grip.load.solid, bottom=-true_m - error_m))
    seen = remeasured(replace(grip, load=load), frame_set, table.service.robot(frame_set.arm))
    assert -0.003 < seen.load.hang - true_m < (0.008 if shape == "block" else 0.018)


def test_what_covers_a_container_is_named_and_nothing_is_set_on_it():
    survey = carried(Table(str(SCENES / "bowl-under-shelf.yaml")), Relation.IN)
    assert not survey.anchors and "In the way: 'shelf'" in survey.remarks[-1]


def test_nothing_is_set_on_a_ball(tmp_path):
    there = thing("fruit", (0.075, 0.075, 0.075), (0.43, 0.15), GREEN)
    survey = carried(arranged(tmp_path, cube=CUBE, there=there), Relation.ON)
    assert not survey.anchors and "rounded" in survey.remarks[-1]


def test_what_is_too_long_for_a_cup_is_not_laid_on_its_rim(tmp_path):
    rod, there = (
        thing("block", (0.15, 0.02, 0.02), (0.43, -0.15)),
        thing("cup", (0.08, 0.08, 0.09), (0.42, 0.15), GREEN),
    )
    survey = carried(arranged(tmp_path, cube=rod, there=there), Relation.IN)
    assert not survey.anchors and "would lie on the rim" in survey.remarks[-1]


def test_a_payload_is_never_measured_shorter_than_it_was_seen_to_stand(tmp_path):
    table = arranged(tmp_path, ("side",), cube=CUBE)
    table.pick("cube")
    grip, frame_set = table.service.grip, table.capture()
    with mock.patch.object(payload, "_bottom", lambda known, *_: (known.bottom + 0.012, 0.0)):
        seen = remeasured(grip, frame_set, table.service.robot(frame_set.arm))
    assert seen.load.hang == pytest.approx(grip.load.hang, abs=0.001)


def test_a_thin_payload_does_not_reach_down_through_all_that_it_hides(monkeypatch):
    known = Solid(np.array([0.44, -0.09]), 0.106, 0.126, 0.073, 0.047)
    view = mock.Mock(lowest=0.103, sees_lower_edge=lambda: False)
    monkeypatch.setattr(payload, "is_free", lambda points, _: points[:, 2] < 0.075)
    assert 0.09 < payload._bottom(known, 0.063, [view], 0.04)[0] < 0.103
