"""Every part of the robot is checked against the scene, and only what is named may be touched."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import HOME, make_rig, move
from support.voxels import box, posture, scene_of

from motormind_ros.core.envelope import Envelope
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.margins import straight
from motormind_ros.core.envelope.shapes import each_finger, tool_shapes
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.motion import Kind, Payload, Primitive
from motormind_ros.core.observations import Anchor
from motormind_ros.core.routes.planner import NoRoute, RoutePlanner
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.core.scene.proximity import near_voxels
from motormind_ros.core.scene.voxels import VOXEL_M, decode, encode
from motormind_ros.core.settings import load_settings

RIG, SETTINGS = make_rig(), load_settings()
CUBE = box("cube", (400, 0, 20), (40, 40, 40))
CLOSE = Primitive(Kind.GRIPPER)


def met(start, *steps, rig=RIG):
    """The part and the obstacle, or None if the batch passes."""
    try:
        Envelope(rig, SETTINGS, Chain(rig)).check(steps, start)
    except Refusal as refusal:
        return refusal.obstruction.part, refusal.obstruction.obstacle
    return None


def leave(thing, how=How.TOUCH):
    return Touch(thing.label, thing.pose, thing.size_m + 0.012, how)


def push(**mm):
    return replace(move(**mm), kind=Kind.PUSH)


def test_voxels_survive_their_text():
    occupied, unseen = np.random.default_rng(0).uniform(-1, 1, (2, 500, 3))
    voxels = decode(encode(occupied, unseen))
    for given, found in (occupied, voxels.occupied_m), (unseen, voxels.unseen_m):
        assert np.abs(given[:, None] - found).max(axis=2).min(axis=1).max() < VOXEL_M / 2 + 1e-6


@pytest.mark.parametrize(
    "damage", [str.lower, lambda s: s[:-8], lambda s: "2" + s[1:], lambda s: ""]
)
def test_a_scene_that_cannot_be_read_is_refused(damage):
    scene = scene_of(CUBE)
    start = posture(400, 0, 200, replace(scene, voxels=damage(scene.voxels)))
    with pytest.raises(Refusal, match="voxels cannot be read"):
        Envelope(RIG, SETTINGS, Chain(RIG)).check([move(z=5)], start)


def test_the_search_finds_exactly_the_pairs_that_trying_all_does():
    random = np.random.default_rng(1)
    voxels = decode(encode(random.uniform(-0.1, 0.1, (1500, 3)), np.empty((0, 3))))
    for _ in range(5):
        start = Pose(random.uniform(-0.1, 0.1, 3), from_rotvec(random.normal(0, 1, 3)))
        sweep = straight(start, random.normal(0, 0.05, 3), random.normal(0, 0.4, 3), 0.1)
        shapes = tool_shapes(sweep, each_finger(RIG, 0.05))
        lots = near_voxels(voxels, shapes, lambda s, _: np.full(len(s), 0.01), 0.01)
        found = {row for e in lots for row in zip(e.poses, e.shapes, e.voxels, strict=True)}
        every = np.indices((len(sweep.positions), 2, len(voxels.points_m))).reshape(3, -1)
        near = shapes.distances(every[0], every[1], voxels.points_m[every[2]]) < 0.01
        assert found == set(map(tuple, every.T[near])) and found


@pytest.mark.parametrize(
    ("part", "thing", "step"),
    [
        ("fingers", box("it", (400, 100, 20), (40, 40, 40)), move(y=150)),
        ("palm", box("it", (400, 200, 60), (5, 5, 120)), move(y=150)),
        ("camera 'wrist'", box("it", (475, 150, 90), (5, 5, 180)), move(y=150)),
        ("link 5", box("it", (300, 120, 170), (30, 30, 340)), move(y=150)),
        ("link 4", box("it", (290, 0, 560), (5, 400, 5)), HOME),
    ],
)
def test_each_part_is_checked_along_the_whole_way(part, thing, step):
    start = posture(400, 0, 20, scene_of(thing))
    assert met(replace(start, scene=None), step) is None
    found, name = met(start, step)
    assert (found.split()[0], name) == (part.split()[0], "it")


def test_a_payload_is_checked_as_it_tilts():
    rod = Payload("rod", Pose(vector(z=0.08)), vector(0.02, 0.02, 0.2))
    start = posture(400, 0, 250, scene_of(box("mug", (400, 130, 70), (40, 40, 140))), payload=rod)
    assert met(start, move(turn=(-50, 0, 0))) is None
    assert met(start, move(turn=(50, 0, 0))) == ("payload", "mug")


def test_a_payload_may_rest_on_its_support_but_not_sink_into_it():
    plate = Payload("plate", Pose(vector(z=0.02)), vector(0.03, 0.03, 0.004))
    rest = Touch("", Pose(vector(0.4, 0, 0.042)), plate.size_m + 0.016)
    start = posture(400, 0, 162, scene_of(CUBE), payload=plate, touches=(rest,))
    assert met(start, move(z=-103)) is None
    assert met(start, move(z=-115)) == ("payload", "cube")


def test_the_jaws_close_only_on_what_may_be_touched():
    start = posture(400, 0, 100, scene_of(CUBE), opening_m=0.085)
    assert met(start, move(z=-75)) is None
    assert met(start, move(z=-75), CLOSE) == ("fingers", "cube")
    assert met(replace(start, touches=(leave(CUBE),)), move(z=-75), CLOSE) is None


def test_what_is_pushed_is_checked_and_pushes_on():
    book, mug = box("book", (400, 0, 15), (200, 60, 30)), box("mug", (480, 100, 20), (30, 30, 40))
    start = posture(400, -70, 15, scene_of(book, mug), opening_m=0.0)
    assert met(start, push(y=60)) == ("fingers", "book")
    start = replace(start, touches=(leave(book, How.PUSH),))
    assert met(start, push(y=60)) is None
    assert met(start, push(y=60), push(y=60)) == ('pushed "book"', "mug")
    both = replace(start, touches=(*start.touches, leave(mug, How.PUSH)))
    assert met(both, push(y=120)) is None
    post = {"post": {"min_m": (0.47, 0.13, 0), "max_m": (0.49, 0.15, 0.03)}}
    fenced = met(both, push(y=120), rig=make_rig(workspace={"keep_out": post}))
    assert fenced == ('pushed "mug"', "inside the keep-out box 'post'")


@pytest.mark.parametrize("gap_mm", [6, 1, -3, -8])
def test_a_tool_that_starts_too_near_may_back_out_but_not_go_on(gap_mm):
    wall = box("wall", (400, 32 + gap_mm + 20, 25), (100, 40, 50))
    start = posture(400, 0, 10, scene_of(wall), opening_m=0.04)
    assert met(start, move(z=100)) is None
    assert met(start, move(y=-40)) is None
    assert met(start, move(y=12)) == ("fingers", "wall")


def test_tiny_steps_do_not_creep_into_a_wall():
    start = posture(400, 0, 10, scene_of(box("wall", (400, 56, 25), (100, 40, 50))))
    assert met(start, *[move(y=0.15, duration_s=0.05)] * 64) == ("fingers", "wall")


def test_unseen_space_is_entered_only_beside_the_work():
    start = posture(400, 60, 120, scene_of(CUBE, unseen=[box("", (400, 60, 15), (60, 60, 30))]))
    assert met(replace(start, opening_m=0.0), move(z=-105)) == ("fingers", "")
    assert met(replace(start, opening_m=0.0, touches=(leave(CUBE),)), move(z=-105)) is None


@pytest.mark.parametrize(
    ("thing", "transit_z"),
    [
        (box("low", (450, 0, 20), (40, 40, 40)), 0.1),
        (box("tall", (450, 0, 120), (40, 40, 240)), 0.1),
        (box("up to the ceiling", (520, 0, 300), (20, 20, 600)), 0.42),
    ],
)
def test_a_route_goes_over_or_around_in_few_moves_that_the_envelope_passes(thing, transit_z):
    start, planner = posture(450, -200, 60, scene_of(thing)), RoutePlanner(RIG, SETTINGS)
    goal = Anchor("", "", start.pose.moved([0, 0.4, 0]))
    route = planner.to(start, goal, transit_z)
    assert np.allclose(route.end.pose.position, goal.pose.position, atol=1e-3)
    assert met(replace(start, touches=route.touches), *route.steps) is None
    plain = planner.to(replace(start, scene=None), goal, transit_z)
    assert len(route.steps) <= len(plain.steps) + 2
    assert (met(start, *plain.steps[:4]) is None) == (thing.label == "low")


def test_with_no_route_the_obstacle_is_named():
    start = posture(400, -200, 100, scene_of(CUBE), opening_m=0.0)
    with pytest.raises(NoRoute, match='the fingers would hit "cube" at forward') as raised:
        RoutePlanner(RIG, SETTINGS).to(
            start, Anchor("", "", start.pose.moved([0, 0.2, -0.07])), 0.1
        )
    assert np.allclose(raised.value.obstruction.place_m, CUBE.pose.position, atol=0.025)


def test_a_link_that_is_blocked_on_an_anchors_lines_is_named():
    start = posture(450, -200, 100, scene_of(box("lamp", (330, 100, 190), (30, 30, 380))))
    first, last = (start.pose.moved([0, y, -0.08]) for y in (0.1, 0.5))
    with pytest.raises(NoRoute, match=r'link \d would hit "lamp"'):
        RoutePlanner(RIG, SETTINGS).to(start, Anchor("", "", last, through=(first,)), 0.1)


def test_a_tool_on_an_anchors_lines_carries_on_along_them():
    start = posture(400, 0, 100, scene_of())
    *through, end = (
        start.pose.moved(each) for each in ([-0.05, 0, 0], [0.05, 0, 0], [0.05, 0.1, 0])
    )
    anchor = Anchor("", "", end, through=tuple(through), slow_m=0.03)
    steps = RoutePlanner(RIG, SETTINGS).to(start, anchor, 0.2).steps
    found = [(*np.round(each.translation_m * 1000), each.slow) for each in steps]
    assert found == [(50, 0, 0, False), (0, 70, 0, False), (0, 30, 0, True)]
