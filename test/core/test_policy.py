"""A mapping says what a policy is shown, and what its actions make the arm do."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import motormind_ros.core.policy
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.geometry import Pose, from_rotvec, length, vector
from motormind_ros.core.motion import ArmState, Kind
from motormind_ros.core.observations import Observation, View
from motormind_ros.core.policy.actions import ChunkReader
from motormind_ros.core.policy.mapping import load_mapping
from motormind_ros.core.policy.request import Chunk, axis_angle, request_for
from motormind_ros.core.rig import load_rig
from motormind_ros.core.settings import load_settings
from motormind_ros.core.values import Truth
from motormind_ros.ros.policy import checked_mapping

CONFIG = Path(__file__).parents[2] / "config"
PANDA, XARM = load_rig(CONFIG / "rig.libero.yaml"), load_rig(CONFIG / "rig.sim.yaml")
FRONT = PANDA.model_copy(update={"cameras": PANDA.cameras | {"front": PANDA.cameras["side"]}})
LIBERO = (Path(motormind_ros.core.policy.__file__).parent / "mappings/libero.yaml").read_text()


def at_home(rig):
    chain = Chain(rig)
    opening_m = rig.gripper.max_opening_m
    return ArmState(0, chain.tcp(chain.home_rad), tuple(chain.home_rad), opening_m, Truth.FALSE)


def steps_of(name, rows, rig=FRONT, **state):
    reader = ChunkReader(load_mapping(name, rig), rig)
    return reader.steps(Chunk(tuple(map(tuple, rows))), replace(at_home(rig), **state))


def test_libero_is_shown_what_its_own_observation_holds():
    """The expected numbers are LIBERO's, at the start of libero_goal:8."""
    tcp = Pose(vector(0.4525, 0.0019, 0.2726), from_rotvec([-3.1403, 0.0006, 0.0879]))
    views = tuple(View(name, each.mount, 1, 1, b"") for name, each in PANDA.cameras.items())
    observation = Observation("", ArmState(pose=tcp, opening_m=0.078), views)
    mapping = load_mapping("LIBERO", PANDA)
    request = request_for(mapping, PANDA, observation, "the task", "the step")
    expected = [-0.2072, 0.0019, 1.1786, 3.1404, -0.0006, -0.088, 0.039, -0.039]
    assert request.state["observation/state"] == pytest.approx(expected, abs=3e-4)
    assert [view.camera for view in request.images.values()] == ["agentview", "wrist"]
    assert request.text == {"prompt": "the step"}
    with pytest.raises(MotorMindError, match="needs the camera 'agentview'"):
        request_for(mapping, PANDA, replace(observation, views=views[1:]), "", "")


def test_the_axis_angle_does_not_jump_where_the_tool_points_down():
    for tilt in np.random.default_rng(0).normal(0, 0.2, (200, 3)):
        rotation = from_rotvec(tilt) @ from_rotvec([np.pi, 0, 0])
        assert from_rotvec(axis_angle(rotation)) == pytest.approx(rotation)
        assert length(axis_angle(rotation) - [np.pi, 0, 0]) < 2 * length(tilt)


def test_deltas_are_clipped_and_scaled_and_a_chunk_ends_where_the_jaws_change():
    rows = [[0.5, 0, -3, 0, 0, 0, -1], [0, 0, 0, 0, 0, 1, 0.2], [1, 0, 0, 0, 0, 0, 1]]
    (down, turn, close), count = steps_of("libero", rows)
    assert down.translation_m == pytest.approx([0.00655, 0, -0.0131])
    assert turn.rotation_rad == pytest.approx([0, 0, 0.1])
    assert (down.duration_s, close.kind, close.opening_m, count) == (0.05, Kind.GRIPPER, 0, 2)


def test_jaws_that_hold_something_are_not_closed_again_and_stillness_is_a_wait():
    (wait,), count = steps_of("libero", [[0] * 6 + [1]] * 5, hold=Truth.TRUE, opening_m=0.03)
    assert (wait.kind, wait.duration_s, count) == (Kind.WAIT, 0.25, 5)


@pytest.mark.parametrize("name", ["droid", "robomme", "xarm6"])
def test_joint_actions_take_the_tcp_where_those_joints_put_it(name):
    rig = XARM if name == "xarm6" else FRONT
    start = at_home(rig)
    changes = np.random.default_rng(1).uniform(-0.05, 0.05, (8, len(start.joints_rad)))
    joints = start.joints_rad + changes.cumsum(axis=0)
    arm, jaws = {"droid": (changes / 0.2, 0), "robomme": (joints, 1), "xarm6": (joints, 0.087)}[
        name
    ]
    steps, pose = steps_of(name, np.column_stack([arm, [jaws] * 8]), rig)[0], start.pose
    for step, wanted in zip(steps, joints, strict=True):
        pose = pose.moved(step.translation_m, step.rotation_rad)
        assert length(pose.offset_to(Chain(rig).tcp(wanted))) < 1e-9


def test_a_gap_in_between_is_kept_unless_it_is_nearly_shut():
    home = at_home(XARM).joints_rad
    gaps = [steps_of("xarm6", [[*home, gap]], XARM)[0][0].opening_m for gap in (0.06, 0.003, -1)]
    assert gaps == pytest.approx([0.06, 0, 0])


def test_a_whole_turn_of_a_joint_is_not_taken_for_none():
    joints = np.add(at_home(FRONT).joints_rad, [0] * 6 + [2 * np.pi])
    with pytest.raises(MotorMindError, match="turns a joint by 360 degrees"):
        steps_of("robomme", [[*joints, 1]])


def test_a_file_as_people_save_it_is_the_same_mapping(tmp_path):
    typed = LIBERO.replace("delta_pose", "Delta_Pose").replace("[position", "[Position")
    typed = typed.replace("camera: wrist", "Camera: Wrist").replace("subgoal", "Subgoal")
    (file := tmp_path / "mine.yaml").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    mine, built_in = load_mapping(str(file), PANDA), load_mapping("libero", PANDA)
    assert (mine.state, mine.text, mine.actions) == (
        built_in.state,
        built_in.text,
        built_in.actions,
    )
    assert mine.images["observation/wrist_image"].camera_in(PANDA) == "wrist"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("version: 1", "version: 2", "update motormind_ros"),
        ("joints: 7", "joints: 6", "arm with 6 joints, and this one has 7"),
        ("camera: agentview", "camera: agent_view", "did you mean 'agentview'"),
        ("  scale_m: 0.0131\n", "", "delta_pose needs scale_m"),
        ("scale_m: 0.0131", "scale_m: 13.1", "for millimetres write 0.0131"),
        ("run: 5", "run: 65", "less than or equal to 64"),
        ("open: -1", "open: 1", "must differ"),
        ("prompt:", "observation/state:", "given twice"),
    ],
)
def test_a_faulty_mapping_or_one_for_another_rig_is_refused(tmp_path, old, new, says):
    (file := tmp_path / "mine.yaml").write_text(LIBERO.replace(old, new))
    with pytest.raises(UsageError, match=says):
        load_mapping(str(file), PANDA)


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"url": "http://gpu:8000"}, "expected ws://"),
        ({"url": "ws://gpu:port"}, "Port"),
        ({"url": "ws://me:secret@gpu"}, "settings are recorded"),
        ({"mapping": ""}, "give both"),
        ({"mapping": "libro"}, "did you mean 'libero'"),
        ({"skills": "pick, plcae"}, "did you mean 'place'"),
    ],
)
def test_faulty_settings_are_refused(changes, says):
    given = {"url": "gpu:8000", "mapping": "libero"} | changes
    with pytest.raises(UsageError, match=says):
        checked_mapping(load_settings({f"policy.{k}": v for k, v in given.items()}).policy, PANDA)
