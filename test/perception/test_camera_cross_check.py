"""A camera that is not where the rig says is named and left out, and no other one is."""

import json
from dataclasses import replace
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import pytest
from support.bumping import Checking, bump
from support.frames import real_frames
from support.lockstep import QUICK, Lockstep
from support.perception import Table, rig_with

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.episodes.frame_folders.folder import read_folder
from motormind_ros.episodes.frame_folders.rig import staged
from motormind_ros.perception.camera.cross_check.earlier_view import EarlierView, finger_turn_deg
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.camera.plane_fit import fit_plane, on_largest_plane
from motormind_ros.perception.scene.robot_geometry import pointing_down
from motormind_ros.sim.cameras import Cameras
from motormind_ros.sim.stand_in.server import ANSWERS

BUMPED = Path(__file__).parents[1] / "scenes/bumped-camera.yaml"
HOVER = pointing_down((0.42, -0.1), 0.2, 0.3)
TILT, PAN, SLIDE = {"turn_deg": (2, 1, 0)}, {"turn_deg": (0, 0, 5)}, {"shift_m": (0.03, 0.03, 0)}
ALL = ("scene", "side", "wrist")


@pytest.fixture(scope="module")
def tabletop():
    table = Table("tabletop", 0, **{"sim.calibration_error_spread": 0.5})
    return table, dict(table.cameras._in_parent), table.world.joints().copy()


@pytest.fixture
def table(tabletop):
    table, poses, home = tabletop
    for name, pose in poses.items():
        if table.cameras._in_parent[name] is not pose:
            table.cameras._in_parent[name] = pose
            bump(table.cameras, name)
            table.cameras._in_parent[name] = pose
    table.world.teleport(home)
    return table


def checking(table, cameras=ALL, depth=True, edit=lambda frame: frame):
    rig, settings = rig_with(cameras, depth), table.settings.perception

    def capture():
        frames, arm = {name: edit(table.cameras.capture(name)) for name in cameras}, table.arm()
        if not depth:
            frames = {name: replace(each, depth_m=None) for name, each in frames.items()}
        return FrameSet.of("look", frames, arm, arm, rig, settings)

    return Checking(rig, settings, capture)


@pytest.mark.parametrize(
    ("name", "how", "midway"),
    [
        ("scene", TILT, False),
        ("side", PAN, False),
        ("scene", SLIDE, False),
        ("wrist", TILT, False),
        ("wrist", SLIDE, False),
        ("side", {"turn_deg": (0, 0, 2)}, True),
        ("scene", {"turn_deg": (3, 0, 25)}, True),
        ("wrist", {"shift_m": (0.008, 0, 0)}, True),
    ],
)
def test_one_wrong_camera_of_three_is_named_once_and_left_out(table, name, how, midway):
    checks = checking(table)
    if midway:
        assert checks.look() == list(ALL)
    bump(table.cameras, name, **how)
    if not midway:
        checks.look()
    table.hover_at(HOVER)
    assert checks.look() == [each for each in ALL if each != name]
    (change,) = checks.changes
    assert change.cameras == (name,)
    assert f"--camera {name}`" in change.text


@pytest.mark.parametrize(
    ("cameras", "name", "left"),
    [
        (("scene", "side"), "side", ["scene"]),
        (("scene", "wrist"), "wrist", ["scene"]),
        (("scene", "wrist"), "scene", None),
        (("side",), "side", None),
    ],
)
def test_a_smaller_rig_goes_on_only_with_a_fixed_camera(table, cameras, name, left):
    bump(table.cameras, name, **(TILT if name == "wrist" else PAN))
    checks = checking(table, cameras)
    if left:
        assert checks.look() == left
        return
    for _ in range(2):
        with pytest.raises(MotorMindError, match=f"calibrate fixed --camera {name}`") as raised:
            checks.look()
        assert raised.value.code == Code.CAMERA_MOVED


def test_a_camera_without_depth_is_held_to_its_earlier_picture_until_it_is_put_back(table):
    checks = checking(table, depth=False)
    checks.look()
    bump(table.cameras, "side", turn_deg=(0, 0, 2))
    for mission in ("first", "second"):
        checks.begin(mission)
        assert checks.look() == ["scene", "wrist"]
    bump(table.cameras, "side", turn_deg=(0, 0, -2))
    checks.begin("third")
    assert checks.look() == list(ALL)


@pytest.mark.parametrize(("right_px", "moved"), [(-30, True), (30, False)])
def test_a_wrist_camera_has_moved_only_if_both_fingers_shift_alike(table, right_px, moved):
    frame, arm = table.cameras.capture("wrist"), table.arm()
    left, right = np.hsplit(frame.rgb, 2)
    rgb = np.hstack([np.roll(left, -30, axis=1), np.roll(right, right_px, axis=1)])
    then, now = (EarlierView.of(each, table.rig, arm) for each in (frame, replace(frame, rgb=rgb)))
    assert bool(finger_turn_deg(then, now, table.rig)) == moved


def test_stated_errors_a_dimmed_light_and_things_that_move_between_frames_raise_nothing(table):
    start, random, gain = table.world.snapshot(), np.random.default_rng(0), [1.0]
    joints = len(table.world.joints()) + 4  # then each free object has a position and a quaternion

    def edit(frame):
        table.world.data.qpos[joints::7] += random.uniform(0.01, 0.03)
        table.world.teleport(table.world.joints())
        return replace(frame, rgb=cv2.convertScaleAbs(frame.rgb, alpha=gain[0]))

    checks = checking(table, edit=edit)
    try:
        for pose in (HOVER, pointing_down((0.35, 0.15), 0.3, -0.5)):
            assert checks.look() == list(ALL)
            table.hover_at(pose)
            gain[0] *= 0.7
        assert checks.look() == list(ALL)
    finally:
        table.world.data.qpos[:] = start.qpos


def test_real_frames_raise_nothing_whatever_moves_in_them():
    root, settings = real_frames(), PerceptionSettings()
    pairs = [(e["first"], e["then"]) for e in json.loads((root / "pairs.json").read_text())]
    for names in [*pairs, *((each.name,) * 2 for each in root.iterdir() if each.is_dir())]:
        folders = [read_folder(root / each) for each in names]
        placed = staged(folders[0], None)
        sets = [
            FrameSet.of("", each.frames, placed.arm, placed.arm, placed.rig, settings)
            for each in folders
        ]
        checks = Checking(placed.rig, settings, lambda sets=sets: sets[0])
        checks.look()
        del sets[0]
        assert checks.look(), names


def test_the_largest_plane_is_found_among_clutter():
    for seed in range(20):
        random = np.random.default_rng(seed)
        plane, points = random.uniform(-0.15, 0.15, 3), random.uniform(-0.4, 0.4, (1000, 3))
        points[:400, 2] = plane[0] + points[:400, :2] @ plane[1:] + random.normal(0, 0.001, 400)
        found = fit_plane(points[on_largest_plane(points, 0.2, 0.005)])
        assert found == pytest.approx(plane, abs=0.002)


def test_a_rig_whose_cameras_are_all_bumped_ends_the_mission_before_the_arm_moves():
    errors = {"sim.calibration_error_m": 0.015, "sim.calibration_error_deg": 2}
    episode = Lockstep(BUMPED, 3, QUICK | errors).run("put the battery in the bowl")
    assert (episode["outcome"], episode["motion_s"], episode["harm"]) == ("faulted", 0, [])
    assert "motormind calibrate fixed --camera" in episode["reason"]


def bumped_midway(name, how, settings=QUICK):
    """A mission in which the camera is bumped as the executor's model is first asked."""
    made, make = [], Cameras.__init__

    def executor(question):
        while made:
            bump(made.pop(), name, **how)
        return ANSWERS["executor"](question)

    def remember(cameras, *arguments):
        make(cameras, *arguments)
        made[:] = [cameras]

    graph = Lockstep(BUMPED, 3, settings, executor=executor)
    with mock.patch.object(Cameras, "__init__", remember):
        return graph, graph.run("put the battery in the bowl")


def test_a_mission_goes_on_without_a_camera_that_is_bumped_midway_and_says_so():
    graph, episode = bumped_midway("scene", PAN)
    assert (episode["outcome"], episode["truth"], episode["harm"]) == ("succeeded", True, [])
    assert "perception alert: camera 'scene'" in graph.story
    assert "calibrate fixed --camera scene" in episode["reason"]
    assert [each.camera for each in graph.heard["observations"][-1].views] == ["side", "wrist"]
