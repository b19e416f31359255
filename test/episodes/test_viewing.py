"""A mission is drawn for Rerun, and `--view` says what it lacks."""

import sys
from pathlib import Path

import numpy as np
import pytest
from support.world import RIG

from motormind_ros.cli.main import main
from motormind_ros.core.geometry import Pose
from motormind_ros.perception.camera.frame import Frame, Intrinsics

TESTS = Path(__file__).parents[1]


def rows_of(path, entity, column):
    from rerun.chunk import RrdReader

    chunks = [each for each in RrdReader(path).stream() if each.entity_path == entity]
    batches = [each.to_record_batch() for each in chunks]
    return [
        row for e in batches if column in e.column_names for row in e[column].to_pylist() if row
    ]


def exported(bag, out):
    pytest.importorskip("rerun")
    assert main(["export", str(bag), "--format", "rerun", "--out", str(out)]) == 0
    (path,) = out.glob("*.rrd")
    return path


def test_a_bag_reads_back_with_its_arm_plan_and_moves(tmp_path):
    path = exported(TESTS / "missions" / "left_of_bowl", tmp_path)
    assert len(rows_of(path, "/world/arm/links", "Capsules3D:translations")) > 10
    assert rows_of(path, "/world/next_move", "Arrows3D:vectors")
    assert any(
        text.endswith("\nattempting") for (text,) in rows_of(path, "/plan", "TextDocument:text")
    )


def test_a_bag_of_the_first_release_gives_its_pictures(tmp_path):
    path = exported(TESTS / "episodes" / "format_1", tmp_path)
    assert bytes(rows_of(path, "/cameras/scene", "EncodedImage:blob")[0][0][:2]) == b"\xff\xd8"


def test_depth_is_drawn_in_the_base_frame_without_its_holes(tmp_path):
    rr = pytest.importorskip("rerun")
    from motormind_ros.episodes.viewing.drawing import Drawing

    depth_m = np.full((3, 3), np.nan, np.float32)
    depth_m[1, 1] = 0.5
    frame = Frame("scene", Intrinsics(3, 3, 2, 2, 1, 1), np.zeros((3, 3, 3), np.uint8), depth_m)
    with rr.RecordingStream("test") as stream:
        stream.save(tmp_path / "a.rrd")
        drawing = Drawing(stream, RIG)
        drawing.at(0.0)
        drawing.cloud(frame, Pose())
    ((point,),) = rows_of(tmp_path / "a.rrd", "/world/cloud/scene", "Points3D:positions")
    assert point == pytest.approx(RIG.camera_in_base("scene", Pose()).apply((0, 0, 0.5)), abs=1e-6)


@pytest.mark.parametrize("command", [["run", "x"], ["up"]])
def test_without_the_extra_nothing_starts(command, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "rerun", None)
    assert main([*command, "--sim", "blocks", "--view"]) == 2
    assert "pip install '.[view]'" in capsys.readouterr().err


def test_without_a_display_the_export_is_offered(monkeypatch, capsys):
    pytest.importorskip("rerun")
    for name in "DISPLAY", "WAYLAND_DISPLAY":
        monkeypatch.delenv(name, raising=False)
    assert main(["run", "x", "--sim", "blocks", "--view"]) == 2
    assert "--format rerun" in capsys.readouterr().err
