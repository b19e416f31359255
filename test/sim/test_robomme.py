"""RoboMME's backend and protocol, against a fake worker and, where it is there, the real one."""

import ast
import asyncio
import socket
import sys
from pathlib import Path

import numpy as np
import pytest
from support import fake_robomme as fake
from support.robomme import PYTHON, RoboMmeLockstep, needs_robomme

from motormind_ros.arm.interface import Speed
from motormind_ros.arm.panda.arm import Panda
from motormind_ros.bench.runner.mission_watch import lost
from motormind_ros.bench.suites import robomme as suite
from motormind_ros.core.errors import Code, MotorMindError, UsageError
from motormind_ros.core.geometry import length
from motormind_ros.core.memory import Brief
from motormind_ros.episodes.demonstration import open_demonstration
from motormind_ros.mission.supervisor import check_brief
from motormind_ros.ros import topics
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.robomme import worker
from motormind_ros.sim.robomme.catalogue import NOTES, TASKS, task_named
from motormind_ros.sim.robomme.client import Worker
from motormind_ros.sim.robomme.world import Episode

A_MODEL = {"model.base_url": "http://127.0.0.1:9/v1", "model.name": "some-model"}
SMALL = {"robomme.image_px": 256}


def setup_of(task="PickXtimes", python=sys.executable, settings=()):
    given = {"sim.scene": f"robomme:{task}", "robomme.python": str(python), **dict(settings)}
    return Setup(overrides=given).simulated()


@pytest.fixture
def episode_of():
    workers = []

    def start(task, python, settings=()):
        setup = setup_of(task, python, {"robomme.split": "train", **SMALL, **dict(settings)})
        workers.append(Worker(setup.settings.robomme))
        episode = Episode(workers[-1], task_named(f"robomme:{task}"), 0, setup.rig, setup.settings)
        return episode, setup, workers[-1]

    yield start
    for each in workers:
        each.close()


def test_the_worker_imports_nothing_of_ours_and_no_ros():
    nodes = list(ast.walk(ast.parse(Path(worker.__file__).read_text())))
    names = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    theirs = {"robomme", "mani_skill", "sapien", "gymnasium", "torch", "numpy", "cv2"}
    assert {name.partition(".")[0] for name in names} <= theirs | sys.stdlib_module_names


def test_a_message_keeps_its_arrays_and_its_text():
    depth = np.random.default_rng(0).integers(-9, 999, (5, 7)).astype("int16").T
    ours, theirs = socket.socketpair()
    with ours, theirs:
        worker.send(ours, {"depth": depth, "text": "größer\n"})
        got = worker.receive(theirs)
    assert got["text"] == "größer\n" and got["depth"].dtype == depth.dtype
    assert (got["depth"] == depth).all()


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"robomme.python": ""}, "give its interpreter with -p robomme.python:=PATH"),
        ({"robomme.python": "/no/such/python"}, "is no program"),
        ({"robomme.python": str(Path(__file__).parent)}, "is no program"),
        ({"sim.scene": "robomme:BinFil"}, "BinFill"),
        ({"sim.scene": "robomme"}, "robomme:TASK"),
        ({"sim.seed": 50}, "the episodes 0 to 49"),
        ({"model.planner.base_url": "http://127.0.0.1:9/v1"}, "cannot share a mission"),
        ({**A_MODEL, "stand_in.port": 5000}, "cannot share a mission"),
    ],
)
def test_what_cannot_run_is_refused_with_the_remedy(settings, said):
    with pytest.raises(UsageError, match=said):
        setup = setup_of(settings=settings)
        setup.backend.check_scene(setup.settings)


def test_an_interpreter_without_robomme_is_named(episode_of):
    with pytest.raises(UsageError, match=r"cannot load RoboMME \(ModuleNotFoundError"):
        episode_of("BinFill", sys.executable)


@pytest.mark.parametrize(
    ("trouble", "code", "said"),
    [
        ("die", Code.UNAVAILABLE, r"ended \(7\) at `step`; its last output: the planner prints"),
        ("hang", Code.TIMEOUT, r"did not answer `step` within .*robomme.timeout_s"),
        ("raise", Code.INTERNAL, "failed at `step`: RuntimeError: the scene is broken"),
    ],
)
def test_a_worker_in_trouble_says_which(episode_of, tmp_path, trouble, code, said):
    episode, _, running = episode_of("BinFill", fake.interpreter(tmp_path, trouble=trouble))
    running._link.settimeout(0.3 if trouble == "hang" else 30)
    with pytest.raises(MotorMindError, match=said) as raised:
        episode.wait()
    assert raised.value.code == code


def test_with_a_model_no_hint_leaves_the_worker(episode_of, tmp_path):
    episode, setup, _ = episode_of("VideoUnmask", fake.interpreter(tmp_path), A_MODEL)
    assert episode.frame("front") is episode.frame("front")
    reset, drawn = fake.calls(tmp_path)
    assert reset["stride"] == 5 and reset["split"] == "train" and not drawn["labelled"]
    assert setup.backend.has_demonstration(setup.settings)
    assert "oracle" not in setup.settings.model.name


def test_the_stand_in_is_named_for_its_oracle_and_gets_no_video():
    setup = setup_of("VideoUnmask")
    assert setup.settings.model.name == "stand-in + oracle subgoals"
    assert not setup.backend.has_demonstration(setup.settings)


def test_a_stick_has_its_own_rig(episode_of, tmp_path):
    assert setup_of(" patternLOCK").rig.gripper.max_opening_m == 0
    setup = setup_of()
    with pytest.raises(UsageError, match="needs a rig with a stick"):
        Episode(None, task_named("robomme:RouteStick"), 0, setup.rig, setup.settings)


def test_every_task_has_notes_that_can_be_switched_off():
    assert {each.stem for each in NOTES.iterdir()} == {each.name for each in TASKS}
    settings = setup_of().settings
    for task in TASKS:
        brief = check_brief(task.brief(settings.robomme), settings)
        assert brief.notes and brief.criteria
        plain = task.brief(settings.robomme.model_copy(update={"criteria": False}))
        assert plain == Brief(brief.notes)
        assert task.brief(settings.robomme.model_copy(update={"notes": False})) == Brief()


class Stepper:
    def __init__(self, episode):
        self._episode = episode

    def listen(self, receive):
        self._receive = receive
        receive(self._episode.report(0.0, False))

    def send(self, command):
        self._episode.step(command)
        self._receive(self._episode.report(0.05 * self._episode.steps, True))


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=needs_robomme)])
def test_the_panda_goes_where_it_is_sent(episode_of, tmp_path, real):
    episode, setup, _ = episode_of("PickXtimes", PYTHON if real else fake.interpreter(tmp_path))

    async def move():
        arm = Panda(Stepper(episode), setup.rig, setup.settings)
        goal = arm.reading().pose.moved([0.05, -0.2, -0.3], [0, 0, 0.6])
        assert await arm.move(goal, Speed(0.25, 0.8), False)
        await arm.grip(0.03)
        return arm.reading(), goal

    reading, goal = asyncio.run(move())
    assert length(reading.pose.position - goal.position) < 0.0015
    assert reading.opening_m == pytest.approx(0.03, abs=0.001)


def waiting(seconds):
    def planner(_):
        step = {"skill": "move", "text": f"wait {seconds} seconds", "criterion": "it has passed"}
        end = {"text": "it has waited", "relation": "other", "subject": "", "reference": ""}
        step |= {"target": "", "receiver": "", "relation": "other", "requirement": 0}
        return {"rationale": "", "requirements": [end], "subgoals": [step], "impossible": None}

    return planner


def test_the_world_steps_only_while_it_is_waited_for(tmp_path):
    python = fake.interpreter(tmp_path, verdict="success", at=30)
    graph = RoboMmeLockstep("BinFill", 3, SMALL, python, planner=waiting(2))
    episode = graph.run()
    assert (episode["outcome"], episode["truth"]) == ("succeeded", True), graph.story
    assert episode["instruction"] == fake.INSTRUCTION and "oracle subgoals" in episode["model"]
    assert episode["happenings"] == ["the task was solved at step 30"]
    calls = fake.calls(tmp_path)
    assert [each["call"] for each in calls].count("step") == 40  # and none in the model's 15 s
    assert [each["step"] for each in calls if each["call"] == "draw"] == [0, 0, 40, 40]
    asked = str(graph.heard[topics.MODEL_CALLS.name])
    assert "low square frame" in asked and "a hint" not in asked


def test_the_memory_misses_no_frame_of_a_world_that_runs_fast(tmp_path):
    def planner(question):
        reply = {"rationale": "", "requirements": [], "subgoals": [], "impossible": "it is bare"}
        look = {"source": "live", "spans": [{"from_s": 0, "to_s": 5.1}], "points": []}
        return reply | ({} if "Earlier frames" in question.text else {"look": look})

    graph = RoboMmeLockstep(
        "BinFill", 0, SMALL | A_MODEL, fake.interpreter(tmp_path), planner=planner
    )
    graph.run()
    assert "Of 21 frames from 0.0 to 5.0 s" in str(graph.heard[topics.MODEL_CALLS.name])


def test_listing_objects_ahead_does_not_wait_for_a_world_that_stands_still(tmp_path):
    def planner(question):
        reply = waiting(0)(question)
        reply["requirements"][0] |= {"relation": "held", "subject": "cube"}
        reply["subgoals"][0] |= {"skill": "pick", "target": "cube"}
        return reply

    settings = SMALL | {"perception.list_ahead": True, "mission.replans": 0, "mission.retries": 0}
    graph = RoboMmeLockstep("BinFill", 0, settings, fake.interpreter(tmp_path), planner=planner)
    assert "no camera finds" in graph.run()["reason"]


@pytest.mark.parametrize(("verdict", "said"), [("fail", "was failed"), ("timeout", "1300 steps")])
def test_the_benchmarks_verdict_ends_the_mission(tmp_path, verdict, said):
    python = fake.interpreter(tmp_path, verdict=verdict, at=10)
    graph = RoboMmeLockstep("BinFill", 0, SMALL, python, planner=waiting(2))
    episode = graph.run()
    assert (episode["outcome"], episode["truth"]) == ("cancelled", False)
    assert said in episode["happenings"][0] and "RoboMME has ended the episode" in graph.story


def test_the_suite_takes_every_task_in_turn():
    listed = suite.trials(setup_of(settings={**A_MODEL, "sim.seed": 2}), episodes=48)
    assert [each.seed for each in listed] == [2] * 16 + [3] * 16 + [4] * 16
    assert sum(each.demonstrated for each in listed[:16]) == 9
    assert len(suite.trials(setup_of())) == 800
    assert len(suite.trials(setup_of(settings={"robomme.split": "train"}), ["Counting"])) == 400


def test_the_table_averages_tasks_and_names_the_oracle(monkeypatch, tmp_path):
    graphs = []

    def played(name, setup, trials, out):
        graphs.append((setup.rig.gripper.max_opening_m, setup.settings.sim.scene))
        model, done = setup.settings.model.name, {"wall_s": 1.0, "images": 4, "instruction": "do"}
        episodes = [
            lost(each, "", model) | done | {"truth": each.name != "binfill" or each.seed == 0}
            for each in trials
        ]
        return {"suite": name, "model": model, "profile": "default", "episodes": episodes}

    monkeypatch.setattr(suite, "run_trials", played)
    results = suite.run(setup_of("BinFill"), 4, 0, tmp_path, ["BinFill,StopCube,RouteStick"])
    assert graphs == [(0.08, "robomme:BinFill"), (0, "robomme:RouteStick")]
    assert {each["task"] for each in results["episodes"]} == {"do"}
    table = suite.table(results)
    assert [row[:3] for row in table.rows] == [
        ["BinFill", "1/2", "50.0"],
        ["StopCube", "1/1", "100.0"],
        ["COUNTING", "2/3", "75.0"],
        ["RouteStick", "1/1", "100.0"],
        ["IMITATION", "1/1", "100.0"],
        ["AVERAGE", "3/4", "83.3"],
    ]
    assert "oracle subgoals" in table.caption and results["oracle_subgoals"]


@needs_robomme
@pytest.mark.parametrize("task", ["VideoUnmask", "PatternLock"])
def test_the_rig_fits_the_real_cameras_and_our_reader_opens_the_video(episode_of, tmp_path, task):
    episode, setup, running = episode_of(task, PYTHON, A_MODEL)
    for camera in setup.rig.cameras:
        frame = episode.frame(camera)
        pixels = np.argwhere(frame.depth_m > 0)[:, ::-1]
        points = frame.intrinsics.rays(pixels) * frame.depth_m[pixels[:, 1], pixels[:, 0], None]
        heights = setup.rig.camera_in_base(camera, episode.report(0, False).pose).apply(points)
        assert np.median(np.abs(heights[:, 2])) < 0.0015
    assert running.call("demonstrate", path=str(tmp_path / "shown.mp4"))["written"]
    assert open_demonstration(tmp_path / "shown.mp4", setup.settings.memory).span.to_s > 1


@needs_robomme
@pytest.mark.parametrize("task", ["VideoPlaceButton", "StopCube", "InsertPeg"])
def test_the_oracle_solves_a_real_episode(task):
    graph = RoboMmeLockstep(task)
    assert graph.run()["truth"], graph.story
