"""The model that is fused from rendered depth holds all that is there, and what has been."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import HOME
from support.arranged import arranged, thing
from support.perception import rig_with
from support.world import RIG, down

from motormind_ros.arm.xarm.linkage import opening_of
from motormind_ros.bench.suites.routes import episode, observed, replayed
from motormind_ros.core.envelope import ArmPosture, Envelope
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Pose, from_rpy, length, vector
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.observations import Change, ChangeKind
from motormind_ros.core.scene.voxels import decode
from motormind_ros.core.values import Ids

ALL = "scene", "side", "wrist"
SIZES = {
    "pole": ("block", (0.005, 0.005, 0.22)),
    "cable": ("block", (0.3, 0.006, 0.006)),
    "bottle": ("bottle", (0.07, 0.07, 0.3)),
    "can": ("can", (0.055, 0.055, 0.12)),
    "carton": ("block", (0.1, 0.05, 0.17)),
    "box": ("box", (0.15, 0.12, 0.07)),
}


def voxels_of(table):
    return decode(table.locate("move", "").scene.voxels)


def heights_at(points, xy, within_m=0.012):
    return np.sort(points[np.hypot(*(points[:, :2] - xy).T) < within_m, 2])


def crowded(folder):
    names = enumerate(SIZES.items())
    things = {name: thing(*kind, (0.4, 0.1 * n - 0.3)) for n, (name, kind) in names}
    return arranged(folder, ALL, **things)


def scatter(world, random):
    """The cable hangs in the air."""
    world.teleport(np.radians(RIG.arm.home_joints_deg), 0.0)
    for name, (_, size_m) in SIZES.items():
        z = random.uniform(0.08, 0.2) if name == "cable" else size_m[2] / 2
        place = vector(*random.uniform((0.3, -0.28), (0.56, 0.28)), z)
        world.set_object(name, Pose(place, from_rpy(0, 0, random.uniform(0, 3))))


def any_step(random, tcp):
    """Moves tend towards the table, where the things are."""
    kind = random.choice(list(Kind), p=[0.7, 0.1, 0.12, 0.0, 0.08])
    if kind in (Kind.HOME, Kind.GRIPPER):
        return HOME if kind is Kind.HOME else Primitive(kind, opening_m=random.uniform(0, 0.085))
    shift = random.uniform((0.25, -0.33, -0.1), (0.6, 0.33, 0.2)) - tcp.position
    shift *= random.uniform(0.01, 0.25) / length(shift)
    turn = random.normal(0, (0.1, 0.1, 0.5)) * (kind is Kind.MOVE and random.random() < 0.5)
    return Primitive(kind, shift, turn)


def arbitrary_batches(table, random, scenes, batches):
    """How many were accepted, how many the scene refused, and what the accepted ones touched."""
    world, envelope = table.world, Envelope(RIG, table.settings, Chain(RIG))
    accepted, refused, touched = 0, 0, []
    for _ in range(scenes):
        scatter(world, random)
        scene = observed(world, table.cameras, RIG, table.settings).model
        for _ in range(batches):
            steps = [any_step(random, world.tcp()) for _ in range(random.integers(1, 3))]
            at = ArmPosture(world.tcp(), world.joints(), opening_of(world.drive()), None, scene)
            try:
                envelope.check(steps, at)
            except Refusal as refusal:
                refused += " into " in refusal.message
                continue
            accepted += 1
            touched += set().union(*replayed(world, RIG, steps))
    return accepted, refused, touched


def test_mujoco_finds_no_contact_along_any_batch_or_route_that_is_accepted(tmp_path):
    table, random = crowded(tmp_path), np.random.default_rng(5)
    accepted, refused, touched = arbitrary_batches(table, random, 3, 40)
    assert not touched and accepted > 30 and refused > 20
    scatter(table.world, random)
    routes = episode(RIG, table.settings, table.world, 4, 5)
    assert routes["moves"] and not routes["touched"]


def test_the_replay_does_find_a_contact(tmp_path):
    table = arranged(tmp_path, can=thing(*SIZES["can"], (0.45, 0.0)))
    table.hover_at(down((0.45, -0.2, 0.05)))
    across = Primitive(Kind.MOVE, vector(y=0.2))
    assert set().union(*replayed(table.world, RIG, [across])) == {"can"}


def test_a_thin_pole_is_kept_and_the_robot_is_not(tmp_path):
    table = arranged(tmp_path, ALL, pole=thing(*SIZES["pole"], (0.42, 0.1)))
    table.hover_at(down((0.45, -0.15, 0.08)))
    occupied = voxels_of(table).occupied_m
    assert np.diff([0, *heights_at(occupied, (0.42, 0.1)), 0.22]).max() < 0.05
    assert np.hypot(*(occupied[occupied[:, 2] > 0.02, :2] - (0.42, 0.1)).T).max() < 0.04


def test_a_thing_stays_while_the_arm_hides_it_and_goes_once_it_is_seen_to_be_gone(tmp_path):
    table = arranged(tmp_path, ("scene",), can=thing(*SIZES["can"], (0.35, 0.0)))
    before = len(heights_at(voxels_of(table).occupied_m, (0.35, 0), 0.04))
    table.hover_at(down((0.46, 0, 0.03)))
    assert len(heights_at(voxels_of(table).occupied_m, (0.35, 0), 0.04)) > 0.8 * before > 100
    table.hover_at(down((0.4, -0.3, 0.2)))
    table.world.place_object("can", 0.5, 0.25)
    assert not len(heights_at(voxels_of(table).occupied_m, (0.35, 0), 0.04))


def test_a_shadow_may_hide_something_up_to_the_line_of_sight(tmp_path):
    table = arranged(tmp_path, ("scene",), wall=thing("block", (0.02, 0.2, 0.2), (0.55, 0.0)))
    unseen = voxels_of(table).unseen_m
    for x in 0.5, 0.42, 0.35:  # the camera is at x 0.82 and z 0.42
        line_of_sight = 0.42 - 0.22 * (0.82 - x) / 0.28
        top = heights_at(unseen, (x, 0), 0.006).max()
        assert top == pytest.approx(line_of_sight, abs=0.02)
    assert not (heights_at(unseen, (0.45, 0.25), 0.03) > 0.03).any()


def test_a_hole_in_depth_may_be_glass(tmp_path):
    table = arranged(tmp_path, glass=thing(*SIZES["can"], (0.45, 0.0)))
    capture = table.cameras.capture

    def without_depth_on_it(name):
        frame = capture(name)
        red = frame.rgb[..., 0] > 2 * frame.rgb[..., 1].astype(int)
        return replace(frame, depth_m=np.where(red, np.float32("nan"), frame.depth_m))

    table.cameras.capture = without_depth_on_it
    voxels = voxels_of(table)
    assert 0.11 < heights_at(voxels.unseen_m, (0.45, 0)).max() < 0.17


def test_without_depth_all_that_is_low_is_unseen(tmp_path):
    table = arranged(tmp_path, rig=rig_with(depth=False), can=thing(*SIZES["can"], (0.45, 0.0)))
    scene = table.locate("move", "can").scene
    voxels = decode(scene.voxels)
    assert scene.blind and [each.label for each in scene.objects] == ["can"]
    assert heights_at(voxels.unseen_m, (0.5, 0.3)).max() == pytest.approx(0.1, abs=0.01)
    assert len(heights_at(voxels.occupied_m, (0.45, 0), 0.06))


def test_what_the_arm_was_stopped_for_is_an_obstacle_unless_it_is_seen_to_be_gone(tmp_path):
    table = arranged(tmp_path, ("scene",), wall=thing("block", (0.02, 0.2, 0.2), (0.55, 0.0)))
    voxels_of(table)
    places = vector(0.5, 0, 0.08), vector(0.5, 0.25, 0.08)
    table.service.on_change(Change(Ids(), ChangeKind.INTRUSION, "", "", places_m=places))
    assert list(voxels_of(table).is_occupied_near(np.array(places))) == [True, False]


def test_a_thin_pole_is_kept_where_the_one_camera_sees_it_against_the_robot(tmp_path):
    table = arranged(tmp_path, ("scene",), pole=thing("block", (0.006, 0.006, 0.25), (0.42, 0)))
    heights = heights_at(voxels_of(table).occupied_m, (0.42, 0))
    assert heights[-1] > 0.235 and np.diff(heights).max() < 0.03
