"""A close-up shows each object where it is now, under the phrases that it now has."""

import asyncio
from types import SimpleNamespace

import numpy as np
from support.perception import Table
from support.world import RIG, move

from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Ids
from motormind_ros.perception.localization.boxes import overlap
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.scene.grasp_state import GraspState
from motormind_ros.perception.tracking.marking import marks_of
from motormind_ros.perception.tracking.tracks import Track

IDS = Ids("mission")


def numbers_and_crops(table):
    objects, close_ups = asyncio.run(table.service.magnify(IDS, table.capture(), ["blue cube"]))
    (scene,) = (each for each in close_ups if each.sheet.camera == "scene")
    crops = {e.number: np.array([e.left, e.top, e.right, e.bottom]) for e in scene.crops}
    return {phrase: each.number for each in objects for phrase in each.phrases}, crops


def shows_the_cube(table):
    numbers, crops = numbers_and_crops(table)
    box = table.cameras.true_boxes("scene", table.world)["blue_cube"]
    return overlap(crops[numbers["blue cube"]], np.array(box)) > 0.3


def test_a_loads_crop_follows_the_jaws():
    table = Table()
    table.pick("blue cube")
    assert shows_the_cube(table)
    move(table.world, table.world.tcp().moved([0, 0.1, 0.05]), 0.4)
    assert shows_the_cube(table)


def test_crops_follow_a_change_of_the_table_and_phrases_a_correction():
    table = Table()
    table.inspect(("blue cube", Relation.IN, "bowl"))
    assert shows_the_cube(table)
    table.world.place_object("blue_cube", 0.4, -0.33)
    table.inspect(("blue cube", Relation.IN, "bowl"))
    assert shows_the_cube(table)
    before, crops = numbers_and_crops(table)
    other = min(crops.keys() - before.values())
    asyncio.run(table.service.identify(IDS, "blue cube", other, "Dice"))
    assert numbers_and_crops(table)[0] == before | {"blue cube": other, "dice": before["blue cube"]}


def test_an_object_whose_track_has_spilt_gets_one_number():
    def track(length_m, error_m):
        solid = Solid(np.array([0.4, 0.0]), 0.0, 0.03, length_m, length_m / 2)
        return Track("brick", Located(solid, error_m, "depth", ("scene",)), confirmed=True)

    tracker = SimpleNamespace(tracks={"brick": track(0.2, 0.05)}, grasp_state=GraspState(RIG))
    (mark,) = marks_of(tracker, [track(0.06, 0.008)], ["brick"], SimpleNamespace(time_s=0.0))
    assert (mark.phrases, mark.track.located.solid.length) == (("brick",), 0.06)


def test_a_sliver_that_one_view_misplaces_gets_no_number_of_its_own():
    solid = Solid(np.array([0.4, 0.0]), 0.2, 0.3, 0.04, 0.04)
    known = Track("bottle", Located(solid, 0.01, "depth", ("scene",)), confirmed=True)
    tracker = SimpleNamespace(tracks={"bottle": known}, grasp_state=GraspState(RIG))
    posed = SimpleNamespace(name="side", box_around=lambda _: np.array([100, 0, 140, 30]))

    def marks(*box):
        afar = Located(solid.at([0.3, -0.7]), 0.05, "plane", ("side",))
        listed = Track("bottle", afar, blobs=(SimpleNamespace(posed=posed, box=np.array(box)),))
        return marks_of(tracker, [listed], ["bottle"], SimpleNamespace(time_s=0.0))

    assert len(marks(110, 0, 130, 10)) == 1 and len(marks(210, 0, 230, 10)) == 2
