"""A stick is gripped by its end, hooks and goes into holes, and a timed press keeps its moment."""

import asyncio
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from support.logic import arm_at
from support.perception import Table
from support.world import RIG

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Pose, length, vector
from motormind_ros.core.motion import Kind, Payload, Primitive
from motormind_ros.core.observations import Anchor
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Relation, Subgoal
from motormind_ros.core.rig import load_rig
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.localization.solid import Located, Solid, heading
from motormind_ros.perception.scene.robot_geometry import pointing_down
from motormind_ros.perception.sticks.gripping import free_end
from motormind_ros.perception.sticks.holes import Hole
from motormind_ros.perception.sticks.hooking import hook_strokes
from motormind_ros.perception.sticks.inserting import insertions, mouth_of
from motormind_ros.perception.sticks.openings import Opening, face_towards
from motormind_ros.perception.tracking.tracks import Track
from motormind_ros.roles.executor.attempt_io import AttemptEnd
from motormind_ros.roles.executor.intercept import duration_s
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.roles.executor.timing import on_time
from motormind_ros.ros.setup import bundled
from motormind_ros.skills.registry import skill_of

SCENE = """\
version: 1
objects:
  stick: {shape: block, size_m: [0.18, 0.022, 0.022], mass_kg: 0.02, colour: [0.8, 0.6, 0.1],
          phrases: [stick], position_m: [0.38, -0.16], yaw_deg: 0}
  cube: {shape: block, size_m: [0.04, 0.04, 0.04], mass_kg: 0.03, colour: [0.8, 0.1, 0.1],
         phrases: [cube], position_m: [0.46, 0.0], yaw_deg: 0}
"""
PEG = Payload("peg", Pose(vector(0.04)), vector(0.12, 0.02, 0.02))
FACE = face_towards(Solid(np.array([0.4, 0.0]), 0.0, 0.08, 0.08, 0.08), vector(y=1))
STROKE = Resolved(((Primitive(Kind.MOVE, vector(z=-0.012)),),))
LIMITS = MotionSettings()


def test_the_xarm_grips_a_stick_by_its_end_and_slides_a_cube_with_it(tmp_path):
    (path := tmp_path / "scene.yaml").write_text(SCENE)
    table = Table(str(path))
    end = Place("its near end", point_m=(0.315, -0.16, 0.022), method="depth")
    subgoal = Subgoal("1", "pick_at", "", "", "stick", places=(end,))

    def look():
        frames = table.capture()
        table.survey = asyncio.run(table.service.locate(Ids("m", "1", "1"), frames, subgoal, False))
        table.skill, table.seen = skill_of(subgoal), frames.arm

    for anchor, jaws in ("above_target", ""), ("grasp", "close"), ("lift", ""):
        look()
        table.go(anchor, jaws)
    assert table.arm().pose.position[0] == pytest.approx(0.315, abs=0.008)
    table.locate("hook", "cube", relation=Relation.LEFT_OF)
    table.go("hooked")
    assert table.world.objects()["cube"].pose.position[1] > 0.05
    assert table.world.objects()["stick"].held


@pytest.mark.parametrize("seed", range(6))
def test_a_tip_goes_in_along_the_holes_axis_and_a_level_peg_keeps_the_tool_upright(seed):
    chance = np.random.default_rng(seed)
    tcp = pointing_down((0.3, 0.1), 0.2, chance.uniform(-math.pi, math.pi))
    level = np.append(heading(chance.uniform(-math.pi, math.pi)), 0)
    mouth, end = vector(0.4, 0.0, 0.04), free_end(PEG)
    for inwards in level, vector(z=-1):
        for outside, inside in insertions(end, mouth, inwards, 0.03, tcp):
            assert length(inside.apply(end.tip) - mouth - 0.03 * inwards) < 1e-9
            assert length(outside.apply(end.tip) - mouth + 0.02 * inwards) < 1e-9
            assert inside.rotation @ end.axis @ inwards == pytest.approx(1)
            assert inwards is not level or inside.rotation[2, 2] == pytest.approx(-1)


@pytest.mark.parametrize(
    ("radius_m", "deep_m", "depth_m", "words"),
    [
        (None, 0, 0.03, "no camera sees into"),
        (0.016, 0.05, 0.03, "does not yield needs"),
        (0.02, 0.02, 0.03, "only 20 mm deep"),
        (0.02, 0.2, 0.1, "grip it nearer its end"),
    ],
)
def test_an_arm_that_does_not_yield_enters_only_a_hole_seen_to_fit(
    radius_m, deep_m, depth_m, words
):
    opening = radius_m and Opening(FACE.pose.position, radius_m, deep_m)
    with pytest.raises(NoAnchor, match=words):
        mouth_of(FACE, opening, None, PEG, depth_m, RIG)


def test_an_arm_that_yields_tries_the_middle_of_a_face_that_no_camera_sees():
    mouth = mouth_of(FACE, None, None, PEG, 0.03, load_rig(bundled("rig.robomme.yaml")))
    assert mouth == pytest.approx([0.4, 0.04, 0.04])


def track(y_m, bottom_m, top_m, length_m, width_m, yaw=0.0):
    solid = Solid(np.array([0.4, y_m]), bottom_m, top_m, length_m, width_m, yaw)
    return Track("", Located(solid, 0.008, "depth", ()))


SOCKET = track(0.0, 0.0, 0.06, 0.1, 0.1)
INSERT = Subgoal("1", "insert", "", "", "peg", "socket", Relation.IN)


def aim(skill, receiver):
    """The TCP's goal, for a hole in the middle of the receiver's top."""
    solid = receiver.located.solid
    sticks = SimpleNamespace(
        hole=lambda *_: Hole(Pose(vector(*solid.xy, solid.top)), 0.025, solid, 0.12),
        inserted=lambda hole, _: Anchor("place", "", hole.mouth),
    )
    scene = SimpleNamespace(
        grip=PEG, receiver=receiver.located, receiver_track=receiver, sticks=sticks
    )
    return skill.anchors(scene)[0].pose


def test_an_insertion_keeps_its_hole_until_the_receiver_moves_and_refuses_a_moving_one():
    skill = skill_of(INSERT)
    aims = [aim(skill, track(y_m, 0.0, 0.06, 0.1, 0.1)).position[1] for y_m in (0.0, 0.002, 0.02)]
    assert aims == [0.0, 0.0, 0.02]
    with pytest.raises(NoAnchor, match="is moving"):
        aim(skill, replace(SOCKET, velocity=np.array([0.0, 0.02])))


@pytest.mark.parametrize(
    ("peg", "socket", "truth"),
    [
        (track(0.01, 0.06, 0.14, 0.04, 0.02), SOCKET, Truth.TRUE),
        (track(0.1, 0.0, 0.12, 0.02, 0.02), SOCKET, Truth.FALSE),
        (track(0.0, 0.0, 0.12, 0.02, 0.02), track(0.2, 0.0, 0.06, 0.1, 0.1), Truth.FALSE),
        (track(0.0, 0.06, 0.08, 0.12, 0.02), SOCKET, Truth.UNKNOWN),
        (None, SOCKET, Truth.UNKNOWN),
    ],
    ids=["leaning in it", "dropped on the way", "the receiver has gone", "toppled", "unseen"],
)
def test_the_tools_path_alone_does_not_prove_an_insertion(peg, socket, truth):
    skill = skill_of(INSERT)
    goal = aim(skill, SOCKET)
    skill.on_arm_state(replace(arm_at(), pose=goal))
    scene = SimpleNamespace(subject=peg, reference=socket, attempts_for=lambda _: [skill])
    assert skill.measure(scene).truth is truth


@pytest.mark.parametrize(("yaw_deg", "behind_m"), [(0, 0.015), (45, 0.015), (90, 0.06)])
def test_a_stroke_ends_behind_the_side_that_the_stick_pushes(yaw_deg, behind_m):
    brick = track(0.0, 0.0, 0.03, 0.12, 0.03, math.radians(yaw_deg)).located
    stick = Payload("stick", Pose(vector(0.1)), vector(0.24, 0.02, 0.02))
    tcp = pointing_down((0.3, 0.0), 0.2, 0.0)
    for _, end in hook_strokes(brick, np.array([0.4, 0.2]), stick, tcp, RIG):
        assert end.position[1] == pytest.approx(0.2 - behind_m - 0.01)


@pytest.mark.parametrize("ahead_s", [1.0, 4.0, 75.0])
def test_a_timed_stroke_is_under_way_at_its_moment(ahead_s):
    *waits, stroke = on_time(STROKE, 10 + ahead_s, 10, LIMITS).primitives
    assert all(each.duration_s <= LIMITS.max_wait_s for each in waits)
    assert 0 < ahead_s - sum(each.duration_s for each in waits) < duration_s([stroke], LIMITS)


def test_a_moment_that_has_passed_or_is_not_known_gives_no_stroke():
    for now_s in 11.0, 0.0:
        with pytest.raises(AttemptEnd):
            on_time(STROKE, 10, now_s, LIMITS)
