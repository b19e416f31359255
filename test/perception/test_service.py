"""Locating, choosing and following, on rendered frames with the twin's noise."""

import numpy as np
import pytest
from support.perception import Table, anchor_of, rig_with
from support.world import wait

from motormind_ros.core.geometry import length
from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Truth


def miss_m(table, fix, name):
    return length((fix.centre_m - table.world.object_pose(name).position)[:2])


def cameras_asked(table):
    return [query.view.camera for query in table.queries]


def test_two_questions_are_enough_for_a_whole_measured_pick_and_place():
    table = Table(seed=1)
    table.pick("corn", "box")
    assert table.measure("corn", Relation.HELD).truth is Truth.TRUE
    assert table.measure("corn", Relation.RELEASED).truth is Truth.FALSE
    assert table.measure("corn", Relation.IN, "box").truth is Truth.FALSE
    table.place("corn", Relation.IN, "box")
    assert table.measure("corn", Relation.IN, "box").truth is Truth.TRUE
    assert table.measure("corn", Relation.RELEASED).truth is Truth.TRUE
    assert table.holds("corn", Relation.IN, "box") and table.force_n < 5
    assert cameras_asked(table) == ["scene", "side"]
    table.world.place_object("corn", 0.3, 0.33)
    assert table.measure("corn", Relation.IN, "box").truth is Truth.FALSE


def test_nothing_is_offered_beyond_what_the_workspace_is_too_low_to_pass_over():
    table = Table(seed=1)
    assert table.locate("pick", "corn").anchors
    low = table.rig.workspace.model_copy(update={"max_m": (*table.rig.workspace.max_m[:2], 0.05)})
    table = Table(seed=1, rig=table.rig.model_copy(update={"workspace": low}))
    survey = table.locate("pick", "corn")
    assert not survey.anchors
    assert "beyond the workspace's upper limit" in " ".join(survey.remarks)


def test_a_bowl_goes_onto_a_plate_by_its_rim():
    table = Table("dishes")
    table.pick("bowl", "plate")
    table.place("bowl", Relation.ON, "plate")
    assert table.holds("bowl", Relation.ON, "plate")
    assert table.measure("bowl", Relation.ON, "plate").truth is Truth.TRUE


@pytest.mark.parametrize(
    "rig",
    [
        rig_with(["scene"]),
        rig_with(["side", "wrist"]),
        rig_with(["scene", "side"]),
        rig_with(depth=False),
    ],
    ids=["one camera", "one fixed camera", "no wrist camera", "no depth"],
)
def test_a_smaller_rig_does_the_task_and_its_error_bar_covers_the_truth(rig):
    table = Table(seed=2, rig=rig)
    fix = table.locate("pick", "blue_cube", "bowl").target
    assert miss_m(table, fix, "blue_cube") < fix.error_m < 0.04
    table.pick("blue_cube", "bowl")
    table.place("blue_cube", Relation.IN, "bowl")
    assert table.holds("blue_cube", Relation.IN, "bowl")
    assert table.measure("blue_cube", Relation.IN, "bowl").truth is Truth.TRUE


@pytest.mark.parametrize("method", ["depth", "rays"])
@pytest.mark.parametrize("other", ["battery", "corn", "bowl"])
def test_views_that_disagree_are_never_averaged(other, method):
    table = Table(seed=3, rig=rig_with(["scene", "side"]), **{"perception.method": method})
    table.mistakes["side", "blue_cube"] = other
    survey = table.locate("pick", "blue_cube")
    assert min(miss_m(table, survey.target, name) for name in ("blue_cube", other)) < 0.02
    assert len(survey.target.cameras) == 1 and survey.target.disagreement_m > 0.05
    assert "the views disagree" in " ".join(survey.remarks)
    assert table.measure("blue_cube", Relation.AT_REST).truth is Truth.UNKNOWN


@pytest.mark.parametrize("camera", ["scene", "side"])
def test_the_wrist_breaks_a_tie_on_the_target_and_on_the_receiver(camera):
    table = Table(seed=4)
    table.mistakes = {(camera, "blue_cube"): "corn", (camera, "bowl"): "box"}
    table.pick("blue_cube", "bowl")
    table.place("blue_cube", Relation.IN, "bowl")
    assert table.holds("blue_cube", Relation.IN, "bowl")


def test_the_receiver_is_not_taken_for_the_target_though_two_views_say_so():
    table = Table(seed=36)
    table.mistakes = {(camera, "blue_cube"): "bowl" for camera in ("side", "wrist")}
    table.pick("blue_cube", "bowl")
    assert table.holds("blue_cube", Relation.HELD)


def test_a_wrong_object_in_the_jaws_is_found_out_once_the_views_change():
    table = Table(seed=4, rig=rig_with(["scene", "side"]))
    table.mistakes["scene", "blue_cube"] = "corn"
    table.pick("blue_cube")
    assert table.holds("corn", Relation.HELD)
    table.mistakes.clear()
    assert table.measure("blue_cube", Relation.HELD).truth is Truth.FALSE


def test_an_absent_receiver_is_missing_before_anything_is_grasped():
    survey = Table().locate("pick", "corn", "teapot", Relation.IN)
    assert survey.missing == ("teapot",) and not survey.anchors


def test_a_moved_object_is_confirmed_by_the_model_and_is_not_led():
    table = Table(seed=1)
    table.locate("pick", "corn")
    wait(table.world, 3.0)
    x, y, _ = table.world.object_pose("corn").position
    table.world.place_object("corn", x, y + np.copysign(0.09, y), 0.4)
    fix = table.locate("pick", "corn").target
    assert miss_m(table, fix, "corn") < fix.error_m < 0.015 and fix.yaw_rad == pytest.approx(
        0.4, abs=0.1
    )
    assert not fix.velocity_m_s.any() and len(table.queries) == 4


def test_an_object_that_has_left_is_missing_though_a_look_alike_stays():
    table = Table("blocks")
    world = table.world
    world.model.geom_rgba[world.model.geom_bodyid == world.bodies["green_cube"]] = (
        0.85,
        0.1,
        0.1,
        1,
    )
    for name, y in ("red_cube", 0.3), ("green_cube", 0.23):
        world.place_object(name, 0.33, y)
    table.locate("pick", "red_cube")
    world.place_object("red_cube", -0.6, 0.0)
    table.mistakes = {(camera, "red_cube"): None for camera in table.rig.cameras}
    assert table.locate("pick", "red_cube").missing == ("red_cube",)


@pytest.mark.parametrize(("speed", "latency_s"), [(0.0015, 8.0), (0.015, 2.0)])
def test_an_object_on_a_belt_is_led_by_its_measured_velocity(speed, latency_s):
    table = Table("conveyor:moving_can", latency_s=latency_s)
    table.world.run_belt(speed)
    table.pick("can", "bowl")
    assert table.holds("can", Relation.HELD) and table.force_n < 10
    assert table.service.grip.track.velocity == pytest.approx((0, speed), abs=0.15 * speed)


def test_the_same_frames_and_boxes_give_the_same_anchors():
    poses = [anchor_of(Table().locate("pick", "battery"), "grasp").pose for _ in range(2)]
    assert (poses[0].position == poses[1].position).all()
