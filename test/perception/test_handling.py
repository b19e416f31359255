"""Turning, pouring and shutting a drawer take heed of what else is there, and of what has moved."""

import asyncio
from itertools import pairwise

import numpy as np
import pytest
from support.arranged import BLUE, arranged, thing
from support.perception import Table, anchor_of
from support.world import wait

from motormind_ros.core.geometry import Pose, from_rotvec, length, vector
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.values import Ids
from motormind_ros.perception.handling.drawer_fit import clouds_of, fit_drawer, overfull_m
from motormind_ros.perception.handling.pouring import lowest_over
from motormind_ros.perception.handling.protrusions import with_room_first
from motormind_ros.perception.localization.solid import Solid

DRAWER = """\
version: 1
objects:
  cabinet: {shape: cabinet, size_m: [0.17, 0.2, 0.134], phrases: [cabinet],
            position_m: [0.45, 0.3], yaw_deg: 80}
  drawer: {shape: drawer, size_m: [0.16, 0.188, 0.05], phrases: [drawer], inside: cabinet,
           height_m: 0.074, travel_m: 0.13, open_m: 0.11}
  jar: {shape: can, size_m: [0.05, 0.05, HEIGHT], phrases: [jar], inside: drawer,
        position_m: [-0.035, 0.045]}
"""


def survey(table, subgoal, attempt=1):
    ids, frames = Ids("mission", subgoal.id, str(attempt)), table.capture()
    table.survey = asyncio.run(table.service.locate(ids, frames, subgoal, False))
    return table.survey


def take(table, subgoal):
    """The arm is set at the grasp, and closes its jaws."""
    grasp = anchor_of(survey(table, subgoal), "grasp")
    table.jaws(grasp.opening_m)
    table.hover_at(grasp.pose)
    table.jaws(0)


def test_a_turned_bar_is_not_set_down_on_a_neighbour(tmp_path):
    bar = thing("block", (0.18, 0.03, 0.025), (0.44, 0))
    table = arranged(tmp_path, bar=bar, die=thing("block", (0.025,) * 3, (0.44, 0.075), BLUE))
    turn = Subgoal("a", "reorient", "", "", "bar", fields='{"to": "turned", "degrees": 90}')
    take(table, turn)
    down = anchor_of(survey(table, turn), "place").pose
    landing = table.service.grip.load.in_base(down)
    assert landing.outside_by([0.44, 0.075]) > 0.0125 and length(landing.xy - [0.44, 0]) < 0.07


def test_a_marked_side_is_given_room_for_a_handle_that_no_depth_shows():
    mug, neighbour = Solid(np.zeros(2), 0, 0.08, 0.07, 0.07, round=True), np.array([[0.0, 0.05]])
    spots, front = [np.zeros(2), np.array([0.0, -0.03])], np.array([1.0, 0.0])
    assert with_room_first(spots, mug, np.pi / 2, neighbour, front)[0] is spots[1]
    assert with_room_first(spots, mug, -np.pi / 2, neighbour, front)[0] is spots[0]


def test_a_pour_is_aimed_anew_at_a_receiver_that_has_moved(tmp_path):
    cup = thing("cup", (0.058, 0.058, 0.1), (0.46, -0.12), BLUE)
    table = arranged(tmp_path, cup=cup, bowl=thing("bowl", (0.14, 0.14, 0.05), (0.46, 0.2)))
    take(table, pour := Subgoal("a", "pour", "", "", "cup", "bowl"))
    assert anchor_of(survey(table, pour), "tipped")
    table.world.set_object("bowl", table.world.object_pose("bowl").moved([0, -0.09, 0]))
    wait(table.world, 0.5)
    table.service.doubt("bowl")
    tipped, cup = anchor_of(survey(table, pour, 2), "tipped").pose, table.service.grip.load.payload
    mouth = (tipped @ cup.pose_in_tcp).apply([0, 0, cup.size_m[2] / 2])
    assert length(mouth[:2] - [0.46, 0.11]) < 0.035


def test_a_cup_that_swings_upright_passes_over_a_narrow_rim():
    beaker = Solid(np.array([-0.01, 0.0]), 0.0, 0.08, 0.062, 0.062, round=True)
    ring = Solid(np.array([-0.029, 0.0]), 0.0, 0.0, 0.058, 0.058, round=True).outline()
    cup = np.vstack([np.column_stack([ring, np.full(24, z)]) for z in np.linspace(-0.1, 0, 12)])
    tilts = [Pose(rotation=from_rotvec(vector(y=each))) for each in np.radians([0, 25, 45, 62])]
    poses = lowest_over(tilts, cup, beaker, 0.016, 0.0)
    for start, end in pairwise(poses):
        shift, turn = start.offset_to(end)
        swept = np.vstack([start.moved(e * shift, e * turn).apply(cup) for e in np.arange(20) / 20])
        assert swept[beaker.outside_by(swept) < 0.008, 2].min() > beaker.top + 0.005


def test_nothing_is_poured_onto_a_closed_top(tmp_path):
    cup = thing("cup", (0.058, 0.058, 0.1), (0.46, -0.12), BLUE)
    table = arranged(tmp_path, cup=cup, tin=thing("can", (0.09, 0.09, 0.05), (0.46, 0.11)))
    found = survey(table, Subgoal("a", "pour", "", "", "cup", "tin"))
    assert not found.anchors and "closed, flat or full" in found.remarks[-1]


@pytest.mark.parametrize(("height_m", "over_m"), [(0.04, 0.0), (0.06, 0.014)])
def test_what_stands_above_a_drawers_front_is_measured(tmp_path, height_m, over_m):
    (path := tmp_path / "scene.yaml").write_text(DRAWER.replace("HEIGHT", str(height_m)))
    table = Table(str(path))
    frames = table.capture()
    clouds = clouds_of(frames, table.service.robot(frames.arm))
    drawer = fit_drawer(table.world.object_pose("drawer").apply([-0.12, 0, 0]), clouds)
    assert overfull_m(drawer, clouds, 0.11) == pytest.approx(over_m, rel=0.4)
