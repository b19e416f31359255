"""LIBERO's names, rig and stand-in, and with the extra `libero`, its world."""

import importlib.util
import json
import sys

import cv2
import numpy as np
import pytest

from motormind_ros.arm.panda.arm import Command
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import length
from motormind_ros.core.plan import Relation
from motormind_ros.core.rig import load_rig
from motormind_ros.perception.camera.encoding import view_of
from motormind_ros.perception.camera.posed_frame import pose_frame
from motormind_ros.ros.graph import SIM
from motormind_ros.ros.setup import Setup, bundled
from motormind_ros.sim.libero import stand_in
from motormind_ros.sim.libero.cameras import LiberoCameras
from motormind_ros.sim.libero.catalogue import LiberoTask, task_named
from motormind_ros.sim.libero.goal import GoalCondition, LiberoGoal
from motormind_ros.sim.libero.world import LiberoWorld
from motormind_ros.sim.scene import Item, Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.question import Question, Unanswerable
from motormind_ros.skills.slide_drawer import SlideDrawer

SETUP = Setup(overrides={"sim.scene": "libero_goal:0"}).simulated()
needs_libero = pytest.mark.skipif(
    importlib.util.find_spec("libero") is None, reason="needs `make setup-libero`"
)


@pytest.mark.parametrize(
    ("name", "remedy"),
    [
        ("libero_objet:3", "libero_object"),
        ("libero_object", "from 0 to 9"),
        ("libero_object:10", "from 0 to 9"),
        ("libero_goal:-1", "from 0 to 9"),
    ],
)
def test_a_wrong_name_is_answered_with_a_remedy(name, remedy):
    with pytest.raises(UsageError, match=remedy):
        task_named(name)


def test_without_the_extra_the_error_names_the_command_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "libero.libero.benchmark", None)
    with pytest.raises(UsageError, match="make setup-libero"):
        _ = task_named(" LIBERO_Object:3").file


def test_only_a_libero_scene_changes_the_rig_and_the_simulator():
    assert SlideDrawer.suits(SETUP.rig) and SETUP.arguments(SIM) == ["--backend", "libero"]
    twin = Setup(overrides={"sim.scene": "libero_like.yaml"}).simulated()
    assert not SlideDrawer.suits(twin.rig) and twin.arguments(SIM) == ["--backend", "twin"]


def test_the_suites_have_60_and_120_distinct_trials(monkeypatch):
    monkeypatch.setattr(LiberoTask, "instruction", "do it")
    suites, settings = SETUP.backend.suites(), SETUP.changed({"sim.seed": 5}).settings
    base = suites["libero"].trials(settings)
    assert len(set(base)) == 60 and {each.seed for each in base} == {5, 6}
    assert len({each.scene for each in suites["libero-pro"].trials(settings)}) == 120


def planned(facts=(), jaws="holding nothing", task="put the bowl away"):
    phrases = {"bowl": "bowl", "top": "top drawer", "top_handle": "handle of the top drawer"}
    objects = {name: Item.model_construct(phrases=(each,)) for name, each in phrases.items()}
    scene = Scene.model_construct(objects=objects)
    condition = GoalCondition(("in", "bowl", "top"), Relation.IN, "bowl", "top")
    truth = FrameTruth("side", {}, frozenset(facts), frozenset(), {})
    text = f"Image: now\nTask: {json.dumps(task)}\nJaws: {jaws}"
    libero_goal = LiberoGoal("Put the bowl away", (condition,), scene)
    reply = stand_in.plan(Question("planner", text, (truth,), scene), libero_goal)
    return [(each["skill"], each["target"]) for each in reply["subgoals"]]


def test_the_stand_in_plans_only_what_its_images_leave_to_do():
    pick, place, opened = ("pick", "bowl"), ("place", "bowl"), (Relation.OTHER, "top_handle", "")
    assert planned() == [("slide_drawer", "handle of the top drawer"), pick, place]
    assert planned([opened]) == [pick, place]
    assert planned([opened], "holding something") == [place]
    assert planned([(Relation.IN, "bowl", "top")]) == []


def test_the_stand_in_refuses_another_instruction():
    with pytest.raises(Unanswerable, match="--base-url"):
        planned(task="make tea")


@pytest.fixture(scope="module")
def world():
    return LiberoWorld(LiberoTask("libero_goal", 8), 10)


@needs_libero
def test_the_instruction_is_the_perturbed_one():
    assert "cream cheese" in LiberoTask("libero_object_task", 0).instruction


@needs_libero
def test_our_chain_is_liberos_but_for_the_height_of_its_mount(world):
    arm = world.report()
    shift, turn = Chain(SETUP.rig).tcp(np.array(arm.joints_rad)).offset_to(arm.pose)
    assert np.allclose(shift, [0, 0, 0.012], atol=0.0005) and length(turn) < 0.002


@needs_libero
def test_depth_and_boxes_agree_with_where_things_are_and_a_mirror_defeats_the_eyes(world):
    cameras = LiberoCameras(world, SETUP.rig, SETUP.settings.sim)
    for name in SETUP.rig.cameras:
        frame = cameras.frame(name)
        assert cameras.frame(name) is frame
        truth = cameras.recognise(view_of(frame, SETUP.rig, 640, 85).jpeg)
        left, top, right, bottom = truth.boxes["cream_cheese_1"]
        row, column = int(240 * (top + bottom)), int(320 * (left + right))
        posed = pose_frame(frame, SETUP.rig, world.tcp())
        point = posed.deproject(np.array([row]), np.array([column]))[0]
        assert length(point - truth.positions["cream_cheese_1"]) < 0.02
        mirrored = cv2.imencode(".jpg", frame.rgb[:, ::-1, ::-1])[1].tobytes()
        assert cameras.recognise(mirrored) is None


@needs_libero
def test_the_d455_rig_loses_the_pandas_abilities_and_gains_depth_noise(world):
    rig = load_rig(bundled("rig.libero.d455.yaml"))
    assert not (rig.arm.compliant or any(each.fine_depth for each in rig.cameras.values()))
    cameras = LiberoCameras(world, rig, SETUP.settings.sim)
    one, two = cameras.frame("side"), cameras.frame("side")
    measured = (one.depth_m > 0) & (two.depth_m > 0)
    assert 0.5 < measured.mean() < 0.99
    assert 0.001 < np.median(np.abs(one.depth_m - two.depth_m)[measured]) < 0.01
    assert "cream_cheese_1" in cameras.recognise(view_of(two, rig, 640, 85).jpeg).boxes


@needs_libero
def test_our_step_moves_the_world_as_liberos_own_does(world):
    start, ends = world.env.sim.get_state().flatten(), []
    for step in world.act, world.env.step:
        world.env.sim.set_state_from_flattened(start)
        world.env.sim.forward()
        for _ in range(6):
            step(np.array([0.6, -0.4, 0.3, 0.1, 0.1, -0.2, -1]))
        ends.append(world.data.qpos.copy())
    assert np.abs(ends[0][:7] - start[1:8]).max() > 0.05
    assert np.allclose(*ends, atol=1e-3)


@needs_libero
def test_the_jaws_stop_at_a_partial_opening(world):
    for _ in range(16):
        world.step(Command("", opening_m=0.04))
    assert world.report().opening_m == pytest.approx(0.04, abs=0.003)
