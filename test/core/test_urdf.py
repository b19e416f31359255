"""A URDF gives the arm that it describes, or is refused with the cause."""

import random
import re

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.rigs import SIM_RIG

from motormind_ros.calibration.saving import update_rig
from motormind_ros.core.errors import UsageError
from motormind_ros.core.rig import load_rig
from motormind_ros.core.urdf import URDFS, load_model
from motormind_ros.episodes.episode import recorded_rig

TEXT = URDFS.get("xarm6").read_text()
RIG_TEXT = SIM_RIG.read_text().replace("urdf: xarm6", "urdf: arm.urdf")
ANGLES = np.array([0.3, -0.4, -0.9, -1.2, 0.7, 1.1, -0.5])


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "arm.urdf").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        (tmp_path / "rig.yaml").write_text(RIG_TEXT)
        return load_rig(tmp_path / "rig.yaml")

    return load


@pytest.mark.parametrize(
    ("name", "at_zero_m"),
    [
        ("xarm6", (0.207, 0, 0.112)),
        ("uf850", (0.15, 0, 0.238)),
        ("libero_panda", (0.088, 0, 0.9265)),
    ],
)
def test_a_bundled_arm_has_its_flange_where_its_lengths_put_it(name, at_zero_m):
    model = load_model(name, "link_eef")
    flange = model.flange(np.zeros(len(model.joints)))
    assert [*flange.position, *flange.rotation[:, 2]] == pytest.approx([*at_zero_m, 0, 0, -1])
    assert all(link.collision for link in (model.base, *(joint.link for joint in model.joints)))


@pytest.mark.parametrize(
    ("name", "position_m", "x_axis"),
    [
        (
            "xarm6",
            [0.39047864203, 0.11653444186, 0.49846790721],
            [0.5132644408, 0.15920665099, 0.8433343679],
        ),
        (
            "libero_panda",
            [0.24818412225, -0.25696300312, 0.88627078888],
            [0.23356437696, 0.56620292409, 0.79048208744],
        ),
    ],
)
def test_forward_kinematics_are_those_that_stored_missions_ran_with(name, position_m, x_axis):
    model = load_model(name, "link_eef")
    flange = model.flange(ANGLES[: len(model.joints)])
    found = [*flange.position, *flange.rotation[:, 0]]
    assert found == pytest.approx([*position_m, *x_axis], abs=1e-9, rel=0)


def test_the_xarm_has_its_makers_limits_and_moves_within_the_1305_models():
    model, full = load_model("xarm6", "link_eef"), [-360, 360]
    limits = np.degrees(model.limits_rad).round().tolist()
    assert limits == [full, [-118, 120], [-225, 11], full, [-97, 180], full]
    assert np.degrees(model.soft_limits_rad[1:3]).ravel() == pytest.approx([-117, 116, -219, 10])


@pytest.mark.parametrize("seed", range(10))
def test_any_axes_and_fixed_joints_give_the_pose_and_shapes_that_the_urdf_means(seed):
    chance = np.random.default_rng(seed)
    text, position, turn, angles, balls = (
        '<link name="l0"/>',
        np.zeros(3),
        Rotation.identity(),
        [],
        [],
    )
    kinds = [*chance.permutation(["revolute"] * 6 + ["fixed"] * 3), "fixed"]
    for number, kind in enumerate(kinds, 1):
        xyz, rpy, axis, ball = chance.uniform(-1, 1, (4, 3)) * [[0.3], [3], [2], [0.1]]
        axis = (0, 0, -1) if number == seed else axis
        words = [" ".join(map(str, each)) for each in (xyz, rpy, axis, ball)]
        text += (
            f'<link name="l{number}"><collision><origin xyz="{words[3]}"/>'
            '<geometry><sphere radius="0.1"/></geometry></collision></link>'
            f'<joint name="j{number}" type="{kind}"><axis xyz="{words[2]}"/>'
            f'<parent link="l{number - 1}"/><child link="l{number}"/>'
            f'<origin xyz="{words[0]}" rpy="{words[1]}"/>'
            '<limit lower="-3" upper="3" effort="1" velocity="1"/></joint>'
        )
        position, turn = position + turn.apply(xyz), turn * Rotation.from_euler("xyz", rpy)
        if kind == "revolute":
            angles.append(chance.uniform(-3, 3))
            turn = turn * Rotation.from_rotvec(np.divide(axis, np.linalg.norm(axis)) * angles[-1])
        balls.append(position + turn.apply(ball))
    model = load_model(f'<robot name="r">{text}</robot>', "l10")
    for flange in model.flange(angles), model.skeleton(angles)[-1]:
        assert flange.position == pytest.approx(position)
        assert flange.rotation == pytest.approx(turn.as_matrix())
    found = [each.start_m for each in model.base.collision]
    for joint, pose in zip(model.joints, model.link_poses(angles), strict=True):
        found += [pose.apply(each.start_m) for each in joint.link.collision]
    assert np.array(found) == pytest.approx(np.array(balls))


def test_a_box_is_enclosed_by_its_capsule(load):
    boxed = re.sub("<sphere[^>]*>", '<box size="0.06 0.2 0.08"/>', TEXT)
    capsule = load(boxed).arm.model.joints[-1].link.collision[-1]
    assert [*capsule.end_m - capsule.start_m, capsule.radius_m] == pytest.approx([0, 0.2, 0, 0.05])


def test_a_file_saved_on_windows_gives_the_same_rig(load):
    assert load(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == load(TEXT)


def test_a_stored_rig_carries_its_urdf_and_reads_no_file(load, tmp_path):
    rig = load(TEXT.replace("0 0 0.267", "0 0 0.3"))
    update_rig(tmp_path / "rig.yaml", {("table", "height_m"): 0.01})
    with pytest.raises(UsageError, match="only a rig file"):
        recorded_rig(RIG_TEXT.replace("arm.urdf", str(tmp_path / "arm.urdf")))
    (tmp_path / "arm.urdf").unlink()
    stored = recorded_rig(rig.model_dump_json(indent=2))
    assert stored.arm.model.joints[0].origin.position[2] == 0.3
    with pytest.raises(UsageError, match=r"cannot read .*arm\.urdf"):
        load_rig(tmp_path / "rig.yaml")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "not a valid URDF"),
        ("0 0 0.267", "0 0 267", "in metres"),
        ("0 0 0.267", "0 0 nan", "in metres"),
        ("0 0 0.267", "0 0 0,267", "not a valid URDF"),
        ('lower="-2.059" upper="2.0944"', 'lower="-118" upper="120"', "radians"),
        ('<axis xyz="0 0 1"/>', '<axis xyz="0 0 0"/>', "no direction"),
        ('"joint2" type="revolute"', '"joint2" type="prismatic"', "revolute"),
        ('"joint2" type="revolute"', '"joint2" type="fixed"', "5 joints"),
        ('"joint2"', '"joint1"', "same name"),
        ('<parent link="link_base"/>', '<parent link="link3"/>', "loop"),
        ('<parent link="link_base"/>', '<parent link="world"/>', "not declared"),
        ("link_eef", "tool0", "arm.flange_link"),
        ('<sphere radius="0.029"/>', '<mesh filename="a.stl"/>', "mesh"),
        ("<robot", "<!DOCTYPE robot><robot", "DOCTYPE"),
        ("</robot>", "<xacro:arm/></robot>", "expand it with xacro"),
        pytest.param("</robot>", "</robot>" + " " * 2**17, "128 KiB", id="large"),
    ],
)
def test_a_mistake_is_named(load, old, new, cause):
    with pytest.raises(UsageError, match=f"arm.urdf: .*{cause}"):
        load(TEXT.replace(old, new))


def test_damaged_files_load_or_are_refused():
    chance, refused = random.Random(0), 0
    values = list(re.finditer(r'"[^"]*"', TEXT))
    for _ in range(100):
        found, junk = chance.choice(values), chance.choice(["", "1", "1 2", "inf", "link2", "-1"])
        try:
            load_model(f'{TEXT[: found.start()]}"{junk}"{TEXT[found.end() :]}', "link_eef")
        except UsageError:
            refused += 1
    assert refused > 50
