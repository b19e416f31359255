"""Light and depth holes move no track and raise no change, and what does move is noticed."""

import asyncio
from dataclasses import replace
from functools import cache
from unittest import mock

import cv2
import numpy as np
import pytest
from support.arranged import GREEN, arranged, thing
from support.change_detector import Stopped, Watched
from support.perception import Table, rig_with

from motormind_ros.core.geometry import Pose, from_rotvec, length
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.localization.boxes import Sighting
from motormind_ros.perception.localization.finder import ViewResult
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.tracking.association import associate
from motormind_ros.perception.tracking.lighting import SHADE_WITH_DEPTH, Light, differ
from motormind_ros.perception.tracking.reacquisition import TrackStatus, follow
from motormind_ros.perception.tracking.tracker import Tracker
from motormind_ros.perception.tracking.tracks import Track

METHODS = "depth", "rays"
FIXED = rig_with(("scene", "side"))
WITH_WRIST = "scene", "side", "wrist"
CUBE, HERE, AWAY = (0.04, 0.04, 0.04), (0.42, -0.08), (0.42, 0.15)


def lit(change):
    def effect(frame):
        return replace(frame, rgb=np.clip(change(frame.rgb / 255) * 255, 0, 255).astype(np.uint8))

    return effect


def striped(rgb):
    rows, columns = np.indices(rgb.shape[:2])
    return rgb * np.where((rows + columns) // 45 % 2, 0.6, 1.0)[..., None]


def holed(frame):
    patches = np.random.default_rng(0).random((60, 100))
    holes = cv2.resize(patches, frame.depth_m.shape[::-1]) < 0.3
    return replace(frame, depth_m=np.where(holes, np.float32("nan"), frame.depth_m))


EFFECTS = {
    "clipping exposure": lit(lambda rgb: rgb * 1.5),
    "half the exposure": lit(lambda rgb: rgb * 0.5),
    "white balance": lit(lambda rgb: rgb * [1.15, 1, 0.85]),
    "gamma": lit(lambda rgb: rgb**1.35),
    "hard shadows": lit(striped),
    "depth holes": holed,
}


@cache
def located(method, scene="tabletop", names=("corn", "bowl")):
    table = Table(scene, 1, FIXED, **{"perception.method": method})
    table.locate("pick", *names)
    return table


def followed(table, name, effect=lambda frame: frame):
    frame_set = table.capture()
    frame_set = replace(
        frame_set, frames={key: effect(frame) for key, frame in frame_set.frames.items()}
    )
    return follow(table.service.tracks[name], frame_set, table.service.robot(frame_set.arm))


def after_moving(table, name, shift_m, turn_rad=0.0):
    pose = table.world.object_pose(name)
    moved = Pose(
        pose.position + np.append(shift_m, 0), from_rotvec([0, 0, turn_rad]) @ pose.rotation
    )
    table.world.set_object(name, moved)
    try:
        return followed(table, name)
    finally:
        table.world.set_object(name, pose)


def paint(table, name, rgb):
    model = table.world.model
    own = model.geom_bodyid == table.world.bodies[name]
    model.geom_rgba[own], model.geom_matid[own] = (*rgb, 1), -1
    # The cameras draw afresh only when something has moved.
    table.world.set_object(name, table.world.object_pose(name).moved([0.0005, 0, 0]))


def test_light_and_shade_leave_every_colour_the_same_and_another_hue_differs():
    random = np.random.default_rng(0)
    for _ in range(20):
        scene = random.uniform(0.1, 1, (30, 40, 1)) * random.uniform(0.4, 1, (30, 40, 3))
        gains, gamma = (
            random.uniform(0.7, 1.4) * random.uniform(0.85, 1.15, 3),
            random.uniform(0.75, 1.3),
        )
        shade = np.where(np.arange(40) < random.integers(15), 0.5, 1.0)[:, None]
        later = (scene * shade * gains) ** gamma
        scene[0, 39], later[0, 39] = (0.6, 0.2, 0.2), (0.2, 0.6, 0.2)
        then, now = (np.clip(each * 255, 0, 255).astype(np.uint8) for each in (scene, later))
        ranges = Light.between(then, now).ranges(now)
        changed = differ(ranges, Light().ranges(then), SHADE_WITH_DEPTH)
        assert np.argwhere(changed).tolist() == [[0, 39]]


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_frame_leaves_the_light_unknown(level):
    blank = np.full((30, 40, 3), level, np.uint8)
    assert np.isfinite(Light.between(blank, blank).ranges(blank)).all()


@pytest.mark.parametrize("effect", EFFECTS.values(), ids=EFFECTS)
@pytest.mark.parametrize("method", METHODS)
def test_a_track_lies_still_whatever_the_light(method, effect):
    table = located(method)
    for name in "corn", "bowl":
        now = followed(table, name, effect)
        assert now.status is TrackStatus.STILL
        assert now.track.located is table.service.tracks[name].located


@pytest.mark.parametrize("method", METHODS)
def test_no_light_is_a_change(method):
    table = Watched(rig=FIXED, **{"perception.method": method})
    table.locate("pick", "corn", "bowl")
    capture = table.cameras.capture
    for effect in EFFECTS.values():
        table.cameras.capture = lambda name, effect=effect: effect(capture(name))
        table.rest(0.4)
    table.rest(0.2)
    assert len(table.costs_s) >= 2 * len(EFFECTS) and table.changes == []


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("scene", "names"), [("tabletop", ("corn", "bowl")), ("dishes", ("plate",))], ids=["", "flat"]
)
def test_a_small_shift_is_measured_and_a_large_one_is_lost(scene, names, method):
    table = located(method, scene, names)
    for name in names:
        before = table.service.tracks[name].located.solid.xy
        for shift_m in (0.01, 0), (-0.012, 0.016):
            now = after_moving(table, name, shift_m)
            assert now.status is TrackStatus.SEEN
            assert length(now.track.located.solid.xy - before - shift_m) < 0.003
        assert after_moving(table, name, (0.06, 0)).status is TrackStatus.LOST


@pytest.mark.parametrize("method", METHODS)
def test_what_has_turned_on_the_spot_is_lost(method):
    assert after_moving(located(method), "corn", (0, 0), 0.6).status is TrackStatus.LOST


def test_a_swap_for_another_colour_is_a_change_and_loses_the_track():
    table = Watched(rig=FIXED)
    table.locate("pick", "blue_cube")
    paint(table, "blue_cube", (0.8, 0.2, 0.1))
    with pytest.raises(Stopped, match="TARGET_MOVED"):
        table.rest(0.7)
    assert followed(table, "blue_cube").status is TrackStatus.LOST


def twins(gap_m):
    table = Table("blocks", rig=FIXED)
    for name, y in ("red_cube", 0.2), ("green_cube", 0.2 - gap_m):
        paint(table, name, (0.85, 0.1, 0.1))
        table.world.place_object(name, 0.45, y)
    table.locate("pick", "red_cube")
    return table


def test_a_look_alike_is_refused_though_the_model_chooses_it():
    table = twins(0.07)
    table.world.place_object("red_cube", -0.6, 0.0)
    table.mistakes = {(camera, "red_cube"): "green_cube" for camera in FIXED.cameras}
    assert table.locate("pick", "red_cube").missing == ("red_cube",)


def test_the_question_about_a_lost_object_points_at_it_and_not_at_its_look_alike():
    table = twins(0.07)
    table.world.place_object("red_cube", 0.55, 0.28, 0.5)
    table.locate("pick", "red_cube")
    assert len(table.queries) == 4
    for query in table.queries[2:]:
        left, top, right, bottom = table.cameras.true_boxes(query.view.camera, table.world)[
            "red_cube"
        ]
        x, y = query.wanted[0].expected
        assert left < x < right and top < y < bottom


def test_nothing_is_offered_or_measured_on_a_moved_object_that_the_model_does_not_confirm():
    table = Table(seed=1, rig=FIXED)
    table.locate("pick", "corn", "bowl")
    x, y, _ = table.world.object_pose("corn").position
    table.world.place_object("corn", x, y + np.copysign(0.09, y))
    table.mistakes = {(camera, "corn"): None for camera in FIXED.cameras}
    wanted = [Requirement("", Relation.IN, "corn", "bowl")]
    said = asyncio.run(table.service.measure(Ids("mission"), table.capture(), wanted))
    assert said[0].truth is Truth.UNKNOWN
    survey = table.locate("pick", "corn")
    assert survey.missing == ("corn",) and not survey.anchors


def test_what_leaves_while_the_model_answers_is_asked_about_again():
    table = Table(seed=1, rig=FIXED)
    x, y, _ = table.world.object_pose("corn").position
    capture = table.capture

    def look_then_move():
        seen = capture()
        table.world.place_object("corn", x, y + np.copysign(0.09, y))
        return seen

    table.capture = look_then_move
    fix = table.locate("pick", "corn").target
    assert length((fix.centre_m - table.world.object_pose("corn").position)[:2]) < fix.error_m
    assert len(table.queries) == 4


def miss_m(table, name):
    return length((table.survey.target.centre_m - table.world.object_pose(name).position)[:2])


@pytest.mark.parametrize("seed", [3, 5])
def test_a_taller_object_of_the_same_colour_in_its_place_is_not_it(tmp_path, seed):
    tall = thing("block", (0.04, 0.04, 0.07), AWAY)
    table = arranged(tmp_path, seed=seed, cube=thing("block", CUBE, HERE), tall=tall)
    table.locate("pick", "cube")
    table.world.place_object("cube", *AWAY)
    table.world.place_object("tall", *HERE)
    assert followed(table, "cube").status is TrackStatus.LOST
    assert table.locate("pick", "cube").target.error_m > miss_m(table, "cube")


@pytest.mark.parametrize(("before", "after"), [(0.9, 0.35), (0.35, 0.9)])
def test_another_lightness_is_no_shadow_unless_the_surroundings_share_it(tmp_path, before, after):
    table = arranged(tmp_path, cube=thing("block", CUBE, HERE, (before,) * 3))
    paint(table, "cube", (before,) * 3)
    table.locate("pick", "cube")
    half = np.arange(640)[:, None] > 200
    assert (
        followed(table, "cube", lit(lambda rgb: rgb * (1 - 0.6 * half))).status is TrackStatus.STILL
    )
    paint(table, "cube", (after,) * 3)
    assert followed(table, "cube").status is TrackStatus.LOST


@pytest.mark.parametrize("seed", [1, 4])
def test_what_comes_in_front_of_a_target_is_not_taken_for_it(tmp_path, seed):
    low = thing("block", (0.04, 0.07, 0.03), HERE)
    screen = thing("block", (0.03, 0.06, 0.06), AWAY, GREEN)
    table = arranged(tmp_path, ("scene", "wrist"), seed, low=low, screen=screen)
    table.locate("pick", "low")
    table.world.place_object("screen", 0.457, -0.08)
    fix = table.locate("pick", "low").target
    assert miss_m(table, "low") < fix.error_m < 0.015
    assert fix.size_m[2] == pytest.approx(0.03, abs=0.005)


def hovering(folder, seed=0, **things):
    table = arranged(folder, WITH_WRIST, seed, **things)
    table.locate("pick", "target")
    table.go("above_target")
    return table


@pytest.mark.parametrize("seed", [7, 8])
def test_a_close_look_offers_no_grasp_towards_a_neighbour_of_the_same_colour(tmp_path, seed):
    bottle = thing("bottle", (0.06, 0.06, 0.125), (0.42, -0.168))
    can = thing("can", (0.049, 0.049, 0.102), (0.467, -0.135))
    table = hovering(tmp_path, seed, target=bottle, can=can)
    survey = table.locate("pick", "target")
    assert survey.missing or miss_m(table, "target") < 0.01


def test_its_colours_beside_a_measured_fix_do_not_move_that(tmp_path):
    table = hovering(tmp_path, target=thing("block", CUBE, HERE))
    capture, aside = table.cameras.capture, lit(lambda rgb: np.roll(rgb, 55, axis=1))
    table.cameras.capture = lambda name: aside(capture(name)) if name == "wrist" else capture(name)
    assert table.locate("pick", "target").target.error_m > miss_m(table, "target")


@pytest.mark.parametrize("blind", [("wrist",), WITH_WRIST])
def test_what_the_wrist_denies_is_grasped_only_if_a_fixed_camera_chooses_it_anew(tmp_path, blind):
    table = hovering(tmp_path, target=thing("block", CUBE, HERE))
    capture, grey = table.cameras.capture, lit(lambda rgb: np.full_like(rgb, 0.5))
    table.cameras.capture = lambda name: grey(capture(name)) if name == "wrist" else capture(name)
    table.mistakes = {(camera, "target"): None for camera in blind}
    offered = [anchor.name for anchor in table.locate("pick", "target").anchors]
    assert ("grasp" in offered) == ("scene" not in blind)


def test_a_box_without_area_chooses_nothing():
    table = located("depth")
    frame_set, track = table.capture(), table.service.tracks["corn"]
    posed = frame_set.posed_frames[0]
    answer = ViewResult(posed, Sighting(posed, "corn", np.array([5.0, 5.0, 5.0, 5.0])))
    assert (
        associate([track], [answer], frame_set, table.service.robot(frame_set.arm), 0).score
        < track.score
    )


@pytest.mark.parametrize(("load_at", "top_m"), [(HERE, 0.02), (AWAY, 0.06)])
def test_a_receiver_keeps_its_height_when_a_new_mask_takes_in_its_load(load_at, top_m):
    def track(xy, top, side, **more):
        solid = Solid(np.array(xy), 0.0, top, side, side)
        return Track("", Located(solid, 0.008, "depth", (), measured=True), **more)

    tracks = {"plate": track(HERE, 0.02, 0.15), "cube": track(load_at, 0.06, 0.04, moved=True)}
    tracker = Tracker("m", None, None, lambda *_: None, None, tracks)
    with mock.patch.object(tracker, "query_views", return_value={"plate": track(HERE, 0.06, 0.15)}):
        asyncio.run(tracker.ask(Ids("m"), None, None, ["plate"], {}))
    assert tracker.get("plate").located.solid.top == top_m
