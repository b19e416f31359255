"""A rig file means what its author meant, or is refused with the cause."""

import random
from pathlib import Path

import pytest
from support.rigs import EXAMPLE_RIG, SIM_RIG

from motormind_ros.core.errors import UsageError
from motormind_ros.core.rig import load_rig
from motormind_ros.skills.slide_drawer import SlideDrawer

TEXT = EXAMPLE_RIG.read_text()


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "rig.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_rig(path)

    return load


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n"),
        f"---\n{TEXT}\n---\n",
        TEXT.replace("mount: fixed", "Mount: FIXED"),
        TEXT.replace('"000000000001"', "000000000001"),
        TEXT.replace('"000000000001"', "_000000000001"),
        TEXT.replace("/camera/scene", "camera/scene/"),
        TEXT.replace("keep_out:", "keep_out: null"),
        TEXT.replace("version: 2", "version: 2.0\ngripper:"),
        TEXT.replace("0.172", "172e-3"),
    ],
    ids=range(11),
)
def test_other_spellings_give_the_same_rig(load, content):
    assert load(content) == load_rig(EXAMPLE_RIG)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.172", "172", r"tcp_offset_m.*write 0\.172"),
        ("0.888, 0.111, 0.555", "888, 111, 555", r"scene\.position_m.*write 0\.888"),
        ("-0.01111", "-11", r"height_m.*write -0\.011"),
        ("0.111, 0.011, 0.022", "1.1, 0.1, 0.2", "from the flange"),
        ("0.172", "172 mm", "without a unit"),
        ("0.172", "0,172", "plain number"),
        ("0.172", "", "'tcp_offset_m' has no value"),
        ("0.172", "~", "'tcp_offset_m' has no value"),
        ("0.172", "nan", "finite"),
        ("[0.888, 0.111, 0.555]", "[0,888, 0,111, 0,555]", "not a comma"),
        ("[0.888, 0.111, 0.555]", "0.888 0.111 0.555", "in brackets"),
        ("[0.888, 0.111, 0.555]", "[0.888, 0.111]", "only 2 values"),
        ("0.666, 0.333, 0.666", "0.666, -0.4, 0.666", "min_m's y"),
        ("-0.01111", "0.75", "under the table"),
        ("-0.5771", "-0.9", "length 1"),
        ("-0.5771", "1e308", "length 1"),
        ("85, 0]", "85, 0, 0]", "expected 6 angles"),
        ("-70", "70", "joint 3"),
        ("-15, -70, 0, 85", "-0.52, -1.05, 0, 1.57", "radians"),
        ("mount: fixed", "mount: tripod", "'fixed' or 'wrist'"),
        ("  side:", "  side cam:", "topic and frame names"),
        ("  side:", "  Scene:", "same name"),
        ("  side:", "  scene:", "given twice"),
        ("/camera/side", "/camera/scene", "same topic_prefix"),
        ("/camera/side", "/camera/side/color/image_raw", "comes before"),
        (
            "/camera/side",
            "/s\n    colour_topic: /camera/scene/color/image_raw",
            "same colour_topic",
        ),
        ("/camera/side", "/s\n    depth_topic: my depth", "not a ROS name"),
        ("topic_prefix: /camera/side", "depth: true", "give topic_prefix, or colour_topic"),
        ("/camera/side", "/camera/2nd", "not a ROS name"),
        ("000000000002", "000000000001", "same serial"),
        ("000000000002", "2.39E+11", "digits"),
        ("  height_m", "\theight_m", r"line \d+ has a tab"),
        ("home_joints_deg: ", "home_joints_deg:\xa0", "no-break space"),
        ("table:", "---\ntable:", "2 documents"),
        ("height_m", "hieght_m", "did you mean 'height_m'"),
        ("version: 2", "version: 3", "version"),
        (TEXT, "# nothing\n", "is empty"),
        (TEXT, "[" * 5000, "nested"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(load, old, new, cause):
    with pytest.raises(UsageError, match=cause):
        load(TEXT.replace(old, new))


def test_a_rig_needs_a_fixed_camera(load):
    with pytest.raises(UsageError, match="mount: fixed"):
        load(TEXT[: TEXT.index("  scene:")] + TEXT[TEXT.index("  wrist:") :])


def test_a_file_in_a_legacy_encoding_is_told_to_be_utf8(load):
    with pytest.raises(UsageError, match="save it as UTF-8"):
        load(f"# 90°\n{TEXT}".encode("cp1252"))


def test_damaged_files_load_or_are_refused_in_plain_text(load):
    chance = random.Random(0)
    junk = [*":-[]{},#&*!|>'\"%\t\n 0e.", '"\\e[2J"', "? ", "1e999", "null", "é"]
    refused = 0
    for _ in range(150):
        at = chance.randrange(TEXT.index("version"), len(TEXT))
        try:
            load(TEXT[:at] + chance.choice(junk) + TEXT[at + chance.randrange(12) :])
        except UsageError as error:
            refused += 1
            assert error.message.isprintable()
    assert refused > 50


def test_every_placeholder_of_the_example_refuses_to_arm(load):
    renamed = load(TEXT.replace("  scene:", "  front:").replace("0.888", "0.889"))
    reasons = "\n".join(renamed.reasons_not_to_arm())
    for name in "front", "side", "wrist":
        assert f"cameras.{name}.serial" in reasons
        assert f"cameras.{name} has the example's pose" in reasons
    assert "table.height_m" in reasons
    assert "workspace" in reasons


def test_a_new_position_with_the_example_orientation_is_still_uncalibrated(load):
    assert "scene" in load(TEXT.replace("0.888", "0.7")).uncalibrated()


def test_a_measured_rig_arms_unless_two_cameras_share_a_place(load):
    rig = load_rig(SIM_RIG)
    assert rig.reasons_not_to_arm() == []
    twice = {**rig.cameras, "copy": rig.cameras["scene"]}
    assert "same place" in rig.model_copy(update={"cameras": twice}).reasons_not_to_arm()[0]


@pytest.mark.parametrize("name", ["rig.sim.yaml", "rig.libero.yaml", "rig.xarm6.example.yaml"])
def test_a_version_1_rig_means_what_it_meant(load, name):
    text = (Path(__file__).parent / "rigs_1" / name).read_text()  # never regenerate these
    old = load(text)
    assert old.arm == load_rig(SIM_RIG.with_name(name)).arm
    assert old.gripper.dangles_plates == ("libero" in name)
    assert SlideDrawer.suits(old) == old.arm.compliant == ("libero" in name)
    assert load(text.replace("kind: libero_panda", "Kind: LIBERO_Panda")) == old
    assert load(old.model_dump_json()) == old


def test_what_an_arm_can_do_does_not_follow_from_its_kind(load):
    text = SIM_RIG.with_name("rig.libero.yaml").read_text()
    assert not SlideDrawer.suits(load(text.replace("  compliant: true\n", "")))
    assert SlideDrawer.suits(load(text.replace("kind: libero_panda", "kind: another")))
    with pytest.raises(UsageError, match=r"arm\.urdf: Field required"):
        load(text.replace("  urdf: libero_panda\n", ""))
