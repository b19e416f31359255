"""A mark becomes the point that it shows, or is refused. Two that disagree are never averaged."""

import asyncio
import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.arranged import BLUE, arranged, thing
from support.frames import real_frames
from support.world import RIG, wait

from motormind_ros.bench.real.trial import ASIDE_DEG, FrameInputs, PerceptionTrial
from motormind_ros.core.earlier import EarlierPose
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import length, vector
from motormind_ros.core.places import ImageMark, Place
from motormind_ros.core.plan import Relation
from motormind_ros.core.rig import Box
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.episodes.frame_folders.folder import read_folder
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.pointing.destination import destination, inside_by, resolved
from motormind_ros.perception.pointing.marks import pointed
from motormind_ros.perception.pointing.supports import Supports
from motormind_ros.perception.predicates.places import at_place
from motormind_ros.perception.scene.robot_geometry import Load, in_tool, pointing_down
from motormind_ros.perception.scene.turns import Turns
from motormind_ros.perception.tracking.tracks import Track
from motormind_ros.roles.planner.dialogue import earlier_place

BARE, TOP = vector(0.52, -0.14, 0), vector(0.45, 0.12, 0.08)
CUBES = {"left": (0.36, -0.05), "right": (0.36, -0.17)}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    cubes = {name: thing("block", (0.03, 0.03, 0.03), xy) for name, xy in CUBES.items()}
    block = thing("block", (0.1, 0.1, 0.08), TOP[:2], BLUE)
    table = arranged(tmp_path_factory.mktemp("pointing"), block=block, **cubes)
    table.frames = table.capture()
    return table


def mark(table, camera, *points, half=0.01):
    """Around where the camera really shows these points."""
    lens = table.cameras.intrinsics
    pixels = lens.project(table.cameras.true_pose(camera).inverse().apply(points)) + 0.5
    spots = pixels / [lens.width, lens.height]
    return ImageMark(camera, *(spots.min(axis=0) - half), *(spots.max(axis=0) + half))


def measured(table, *marks, frames=None, **more):
    robot = table.service.robot(table.frames.arm)
    return pointed(Place("it", marks, **more), frames or table.frames.posed_frames, robot)


def asked(table, place):
    return asyncio.run(table.service.point(Ids("mission"), table.frames, [place]))[0]


@pytest.mark.parametrize("point", [BARE, TOP])
@pytest.mark.parametrize("cameras", [["scene"], ["side"], ["scene", "side"]])
def test_depth_gives_the_marked_point_and_the_other_view_confirms_it(table, point, cameras):
    place = measured(table, *(mark(table, each, point) for each in cameras))
    assert length(place.position - point) < min(place.error_m, 0.012)
    assert abs(place.position[2] - point[2]) < 0.003 and place.normal[2] > 0.9
    assert (place.method, set(place.cameras)) == ("depth", {"scene", "side"})


def test_marks_on_two_points_are_refused(table):
    with pytest.raises(NoAnchor, match=r"not on one point, \d+ mm apart"):
        measured(table, mark(table, "scene", BARE), mark(table, "side", BARE + vector(y=0.08)))


def test_a_view_that_sees_through_a_point_refutes_it_unless_a_second_mark_supports_it(table):
    scene, side = table.frames.posed_frames
    through = replace(
        side, frame=replace(side.frame, camera="far", depth_m=side.frame.depth_m + 0.1)
    )
    marks = [mark(table, each, TOP) for each in ("scene", "side")]
    with pytest.raises(NoAnchor, match="sees no surface there"):
        measured(table, marks[0], frames=[scene, through])
    assert measured(table, *marks, frames=[scene, side, through]).cameras == ("scene", "side")


def test_a_mark_near_an_edge_is_on_one_surface_or_refused(table):
    for shift in np.random.default_rng(0).uniform(-0.012, 0.012, (30, 2)):
        try:
            place = measured(table, mark(table, "scene", TOP + vector(-0.05 + shift[0], shift[1])))
        except NoAnchor as error:
            assert "edge" in error.message
        else:
            assert min(abs(place.position[2] - z) for z in (0, TOP[2])) < 0.008


def test_a_hole_lies_on_what_surrounds_it_with_a_wider_error_bar(table):
    posed, drawn = table.frames.posed_frames[0], mark(table, "scene", TOP)
    (column, row), depth = posed.project(TOP)[0].astype(int), posed.frame.depth_m.copy()
    depth[row - 9 : row + 10, column - 9 : column + 10] = np.nan
    place = measured(
        table, drawn, frames=[replace(posed, frame=replace(posed.frame, depth_m=depth))]
    )
    assert place.method == "plane" and length(place.position - TOP) < 0.012
    assert place.error_m > measured(table, drawn).error_m


def test_without_depth_two_rays_cross_and_one_meets_the_table(table):
    blind = [replace(each, noise_m=None) for each in table.frames.posed_frames]
    crossed = measured(table, *(mark(table, each, TOP) for each in ("scene", "side")), frames=blind)
    flat = measured(table, mark(table, "scene", BARE), frames=blind)
    assert (crossed.method, flat.method) == ("rays", "plane")
    assert length(crossed.position - TOP) < crossed.error_m
    assert length(flat.position - BARE) < flat.error_m


def test_a_region_holds_what_was_boxed_and_little_more(table):
    corners = [BARE + vector(x, y) for x in (-0.05, 0.05) for y in (-0.05, 0.05)]
    marks = (mark(table, each, *corners, half=0) for each in ("scene", "side"))
    region = measured(table, *marks, region=True)
    assert all(inside_by(region, (BARE + 0.7 * (each - BARE))[:2]) > 0 for each in corners)
    assert all(inside_by(region, (BARE + 1.6 * (each - BARE))[:2]) < 0 for each in corners)


def test_a_place_that_the_tool_may_not_go_to_says_why(table):
    far = Place("far", (mark(table, "scene", BARE),), forward_m=0.2)
    assert "outside the workspace or the reach of 180 to 620 mm" in asked(table, far)[1]
    assert 'no camera finds "mug"' in asked(table, Place("by it", objects=("mug",)))[1]
    box = Box(min_m=(0.4, -0.2, 0), max_m=(0.6, 0, 0.1))
    fenced = RIG.model_copy(
        update={"workspace": RIG.workspace.model_copy(update={"keep_out": {"laptop": box}})}
    )
    cube = Solid(np.zeros(2), 0, 0.03, 0.03, 0.03)
    with pytest.raises(NoAnchor, match=r"there. cannot be reached: .* keep-out box 'laptop'"):
        destination(Place("there", point_m=tuple(BARE)), cube, 0, False, fenced)


def test_a_push_does_not_go_to_a_place_that_is_taken(table):
    taken = Place("there", point_m=(*TOP[:2], 0.0), method="depth")
    survey = table.locate("push", "left", relation=Relation.AT, places=(taken,))
    assert not survey.anchors and "no anchor" in survey.remarks[-1]


@pytest.mark.parametrize("name", CUBES)
def test_a_box_says_which_look_alike_a_phrase_means(table, name):
    hull = Solid(np.array(CUBES[name]), 0, 0.03, 0.03, 0.03).hull()
    box = mark(table, "scene", *hull, half=0)
    _, problem = asked(table, Place("this one", (box,), objects=("red cube",)))
    assert not problem
    assert length(table.service.tracks["red cube"].located.solid.xy - CUBES[name]) < 0.012


def brick(x, y, yaw_deg=0.0):
    solid = Solid(np.array([x, y]), 0, 0.03, 0.08, 0.03, math.radians(yaw_deg))
    return Located(solid, 0.008, "depth", ("scene",), measured=True)


@pytest.mark.parametrize(
    ("found", "truth"),
    [
        (brick(0.45, 0.1, 93), Truth.TRUE),
        (brick(0.46, 0.1, -88), Truth.TRUE),
        (brick(0.475, 0.1, 90), Truth.UNKNOWN),
        (brick(0.45, 0.14, 90), Truth.FALSE),
        (brick(0.45, 0.1, 60), Truth.FALSE),
    ],
)
def test_an_end_state_is_measured_against_the_place_and_its_heading(found, truth):
    between = Place("there", objects=("a", "b"), left_m=0.1, heading_rad=math.pi / 2)
    place = resolved(between, {"a": brick(0.4, 0.1), "b": brick(0.5, -0.1)}.get)
    assert at_place(found, place)[0] is truth


@pytest.mark.parametrize(("sides_m", "truth"), [((0.044, 0.04), True), ((0.14, 0.04), False)])
def test_what_lies_where_it_once_stood_is_not_back(sides_m, truth):
    def resting(sides_m, top_m):
        return Located(Solid(BARE[:2], 0.0, top_m, *sides_m), 0.007, "depth", (), measured=True)

    place = earlier_place("back", 1, [EarlierPose("it", resting((0.04, 0.04), 0.14).fix("it"))])
    assert (at_place(resting(sides_m, 0.04), place)[0] is Truth.TRUE) == truth


def test_a_marked_place_follows_what_it_lies_on_unless_that_is_to_go_there():
    def track(label, xy, top_m, *sides_m, yaw=0.0):
        solid = Solid(np.array(xy), 0.0, top_m, *sides_m, yaw, hollow=label == "tray")
        return Track(label, Located(solid, 0.007, "depth", ()), confirmed=True)

    tray, mat = track("tray", (0.4, 0.0), 0.02, 0.2, 0.1), track("mat", (0.4, 0), 0.002, 0.4, 0.3)
    corner = Place("corner", point_m=(0.48, 0.03, 0.005), method="depth")
    assert Supports().attach(corner, [mat, tray], tray) is None
    assert (
        Supports().attach(corner, [tray, track("tray", (0.4, 0.3), 0.02, 0.2, 0.1)], None) is None
    )
    (supports := Supports()).attach(corner, [mat, tray], None)
    assert supports.landmarks([corner]) == ["tray"]
    moved = track("tray", (0.45, 0.1), 0.02, 0.2, 0.1, yaw=math.asin(0.6) - math.pi)
    found = supports.resolved(corner, {"tray": moved.located}.get)
    assert found.point_m == pytest.approx((0.496, 0.172, 0.005))


@pytest.mark.parametrize("shift", [vector(), vector(-0.02, -0.05)])
def test_a_trace_follows_what_it_was_marked_on_and_asks_only_after_a_change(tmp_path, shift):
    board = thing("block", (0.12, 0.16, 0.08), TOP[:2], BLUE)
    table = arranged(tmp_path, board=board)
    table.frames, ends = table.capture(), [TOP + vector(y=each) for each in (-0.05, 0.05)]
    places = [asked(table, Place("end", (mark(table, "scene", each),)))[0] for each in ends]
    table.world.set_object("board", board[-1].moved(shift))
    wait(table.world, 0.2)
    traced = table.locate("trace", "", places=tuple(places)).anchor("traced")
    assert traced.pose.position[:2] == pytest.approx((ends[-1] + shift)[:2], abs=0.012)
    assert bool(table.queries) == shift.any()


def test_marks_stay_where_they_are_when_only_something_else_has_moved(tmp_path):
    cube = thing("block", (0.04, 0.04, 0.04), BARE[:2])
    table = arranged(tmp_path, board=thing("block", (0.12, 0.16, 0.08), TOP[:2], BLUE), cube=cube)
    table.frames, ends = table.capture(), [TOP + vector(y=each) for each in (-0.05, 0.05)]
    places = [asked(table, Place("end", (mark(table, "scene", each),)))[0] for each in ends]
    table.world.set_object("cube", cube[-1].moved(vector(y=-0.06)))
    wait(table.world, 0.2)
    traced = table.locate("trace", "", places=tuple(places)).anchor("traced")
    assert table.queries and "board" not in table.service.tracks
    assert traced.pose.position[:2] == pytest.approx(places[-1].position[:2])


def test_marks_on_a_look_alike_that_has_moved_are_not_traced_in_the_air(tmp_path):
    board = thing("block", (0.12, 0.16, 0.08), TOP[:2], BLUE)
    table = arranged(tmp_path, board=board, other=thing("block", (0.04,) * 3, BARE[:2]))
    find = table.find

    async def alike(query):
        def renamed(one):
            return replace(one, label="board", others=tuple(map(renamed, one.others)))

        return {phrase: renamed(each) for phrase, each in (await find(query)).items()}

    table.find, table.frames = alike, table.capture()
    marks = [(mark(table, "scene", TOP + vector(y=each)),) for each in (-0.05, 0.05)]
    places = tuple(asked(table, Place("end", each))[0] for each in marks)
    table.world.set_object("board", board[-1].moved(vector(-0.02, -0.05)))
    wait(table.world, 0.2)
    for _ in range(2):
        survey = table.locate("trace", "", places=places)
        assert "end" in survey.missing and not survey.anchor("traced")


@pytest.mark.parametrize("is_round", [False, True])
def test_a_mark_turns_as_far_as_the_jaws_have_turned_its_object_since(is_round):
    solid = Solid(np.array([0.4, 0.0]), 0.0, 0.02, 0.1, 0.1, round=is_round, hollow=False)
    located, supports = Located(solid, 0.007, "depth", ()), Supports()

    def turn(by_rad):
        supports.turns.take("lid", solid)
        for yaw in 0.0, by_rad:
            tcp = pointing_down(solid.xy, 0.02, yaw)
            supports.turns.carry(Load("lid", in_tool(solid, tcp)), tcp)
        supports.turns.let_go()

    turn(math.pi / 2)
    supports.mark(edge := Place("edge", point_m=(0.44, 0.0, 0.02), method="depth"), None)
    supports.attach(edge, [Track("lid", located, confirmed=True)], None)
    assert supports.resolved(edge, lambda _: located).point_m == edge.point_m
    turn(math.pi / 2)
    assert supports.resolved(edge, lambda _: located).point_m == pytest.approx((0.4, 0.04, 0.02))


def test_an_object_is_given_its_turn_only_once():
    place, solid = Place("back", point_m=tuple(BARE), turn_rad=1.0), brick(0.4, 0).solid
    turns, left = Turns(), []
    for phrase, by_rad in ("brick", 0.25), ("brown brick", 0.75), ("brick", 0.0):
        turns.take(phrase, solid)
        for yaw in 0.0, by_rad:
            tcp = pointing_down(solid.xy, 0.02, yaw)
            turns.carry(Load(phrase, in_tool(solid, tcp)), tcp)
        left.append(destination(place, solid, turns.payload_rad, False, RIG).turn_rad)
        turns.let_go()
    assert left == pytest.approx([0.75, 0.0, 0.0])


@pytest.mark.parametrize("name", ["ucn-02", "clear-123"])
def test_on_a_real_frame_a_mark_on_an_outline_never_hangs_in_the_air(name):
    folder = read_folder(real_frames() / name)
    inputs = FrameInputs(folder, RIG, load_settings({}), None, folder.main)
    trial = PerceptionTrial(inputs, folder.info.objects[0], 0, ASIDE_DEG)
    (posed,), robot = trial._first.posed_frames, trial._service.robot(trial._first.arm)
    mask, cloud = (folder.mask > 0).astype(np.uint8), posed.cloud(300_000)
    outline = np.argwhere(mask - cv2.erode(mask, np.ones((3, 3), np.uint8)))[::40, ::-1]
    misses = []
    for spot in (outline + 0.5) / posed.size_px:
        drawn = ImageMark(posed.name, *(spot - 0.01), *(spot + 0.01))
        try:
            place = pointed(Place("it", (drawn,)), [posed], robot)
        except NoAnchor:
            continue
        misses.append(np.linalg.norm(cloud - place.position, axis=1).min() / place.error_m)
    assert len(misses) > len(outline) / 2 and max(misses) < 1
