"""An exported dataset has each frame with its own state, action and subgoal, or is not there."""

import io
import json
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image
from support import bags

from motormind_ros.cli.main import main
from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.motion import ArmState, Batch, BatchResult, BatchStatus, Kind, Primitive
from motormind_ros.core.plan import MissionResult, MissionState, Outcome, Phase, Subgoal
from motormind_ros.core.values import Ids
from motormind_ros.episodes.lerobot import dataset

FIRST = "chunk-000/file-000"


def arm_at(time_s):
    """Joint 1 turns from 1 to 3 s and from 7 to 9 s. The jaws close on 40 mm from 3 to 4 s."""
    turned = float(np.interp(time_s, [1, 3, 7, 9], [0, 0.2, 0.2, 0.4]))
    gap_m = float(np.interp(time_s, [3, 4], [0.08, 0.04]))
    pose = Pose(vector(0.4, turned, 0.2), bags.DOWN)
    return ArmState(bags.START_S + time_s, pose, (turned, 0, 0, 0, 0, 0), gap_m)


def mission(name="m1", outcome=Outcome.SUCCEEDED, silent=(0, 0)):
    move, rows = Primitive(Kind.MOVE, vector(y=0.2)), []
    close, closed = Primitive(Kind.GRIPPER), Primitive(Kind.GRIPPER, opening_m=0.04)
    for text, begin_s, end_s, asked, done in (
        ("=pick é", 1, 4, (move, close), (move, closed)),
        ("place", 7, 9, (move,), (move,)),
    ):
        ids, subgoal = Ids(name, text, text), Subgoal(text, "move", text, "")
        result = BatchResult(ids, BatchStatus.COMPLETED, "", asked, asked, done, arm_at(end_s))
        rows += [
            (begin_s - 1, MissionState(ids, Phase.ATTEMPTING, "do it", subgoal)),
            (begin_s, Batch(ids, "", "", Pose(), asked)),
            (end_s, result),
        ]
    # The recorder falls further and further behind.
    times_s = [each for each in np.arange(0, 10, 0.1) if not silent[0] < each < silent[1]]
    rows += [(each * 1.7, arm_at(each)) for each in times_s]
    return [*rows, (18, MissionResult(name, outcome, "", "stand-in", 11.0, 5.0))]


def grey(level):
    Image.new("RGB", (65, 48), (level,) * 3).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def write(folder, *values, **options):
    """The frame at each whole second, and 0.1 s, has a grey level of 20 times that second."""
    return bags.write_bag(folder, mission(*values, **options), frame=grey)


def export(bag, out, *flags):
    return main(["export", str(bag), "--format", "lerobot", "--out", str(out), *flags])


def test_frames_states_actions_and_subgoals_share_one_grid_without_the_waits(tmp_path, capsys):
    out = tmp_path / "set"
    assert export(write(tmp_path / "bag"), out, "--fps", "10") == 0
    assert "new frames a second, not 10" in capsys.readouterr().err
    rows = pq.read_table(out / f"data/{FIRST}.parquet").to_pydict()
    times_s, state, action = (
        np.array(rows[name]) for name in ("mission_time_s", "observation.state", "action")
    )
    assert times_s == pytest.approx(np.r_[10:40, 70:91] / 10, abs=1e-4)
    assert rows["timestamp"] == pytest.approx(np.arange(51) / 10, abs=1e-5)
    assert state[:, 0] == pytest.approx([arm_at(t).joints_rad[0] for t in times_s], abs=1e-5)
    assert action[:-1, :6] == pytest.approx(state[1:, :6], abs=1e-5)
    assert action[:, 6] == pytest.approx([0.08] * 20 + [0] * 31)
    tasks = pq.read_table(out / "meta/tasks.parquet")
    assert tasks.schema.pandas_metadata["index_columns"] == ["task"]
    assert [tasks["task"][n].as_py() for n in rows["task_index"]] == ["=pick é"] * 30 + [
        "place"
    ] * 21

    with av.open(str(out / f"videos/observation.images.wrist/{FIRST}.mp4")) as film:
        frames = [(each.time, each.to_ndarray(format="rgb24")) for each in film.decode(video=0)]
    assert [time_s for time_s, _ in frames] == pytest.approx(rows["timestamp"], abs=1e-5)
    seconds = np.array([pixels[24, 32, 0] / 20 + 0.1 for _, pixels in frames])
    assert np.abs(seconds - times_s).max() < 0.5 + 0.15  # the nearest, as far as grey tells

    info, stats = (json.loads((out / f"meta/{n}.json").read_text()) for n in ("info", "stats"))
    assert (info["fps"], info["total_frames"], set(stats)) == (10, 51, set(info["features"]))
    assert info["features"]["observation.images.wrist"]["shape"] == list(frames[0][1].shape)
    assert stats["action"]["std"] == pytest.approx(action.std(axis=0))
    seen = np.mean([pixels for _, pixels in frames]) / 255
    assert np.ravel(stats["observation.images.wrist"]["mean"]) == pytest.approx(seen, abs=0.01)


def test_the_filter_leaves_missions_out_and_a_gap_in_a_bag_splits_its_episode(tmp_path, capsys):
    write(tmp_path / "runs/a", "a")
    write(tmp_path / "runs/b", "b", Outcome.GAVE_UP)
    write(tmp_path / "runs/c", "c", silent=(1.55, 2.85))
    bags.write_bag(tmp_path / "runs/d", mission("d"), frame=lambda n: grey(n) if n < 90 else b"x")
    out = tmp_path / "set"
    assert export(tmp_path / "runs", out, "--outcome", "Succeeded") == 0
    said = capsys.readouterr().err
    assert "c: 1.5 s of motion lack frames or states, and are left out; the rest is 2" in said
    assert "d: skipped damaged frames of camera 'scene'" in said
    rows = pq.read_table(out / f"meta/episodes/{FIRST}.parquet").to_pylist()
    assert [(each["mission"], each["length"]) for each in rows] == [
        *(("a", 21), ("c", 2), ("c", 13), ("d", 12))
    ]
    index = pq.read_table(out / "data/chunk-000/file-002.parquet")["index"].to_pylist()
    assert index == list(range(rows[1]["dataset_to_index"], rows[2]["dataset_to_index"]))
    assert export(tmp_path / "runs", tmp_path / "none", "--outcome", "faulted") == 2


def test_a_dataset_is_never_replaced_nor_left_half_written(tmp_path, monkeypatch):
    bag = write(tmp_path / "bag")
    (used := tmp_path / "used").mkdir()
    (used / "mine.txt").write_text("mine")
    assert export(bag, used) == 2

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(dataset.pq, "write_table", full)
    assert export(bag, tmp_path / "set") == 2
    assert export(bags.write_bag(tmp_path / "blind", mission(), video=False), tmp_path / "set") == 1
    assert sorted(each.name for each in tmp_path.iterdir()) == ["bag", "blind", "used"]
    assert [each.name for each in used.iterdir()] == ["mine.txt"]


def test_an_empty_folder_is_filled_in_place(tmp_path, monkeypatch):
    bag = write(tmp_path / "bag")
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    assert export(bag, ".") == 0
    assert sorted(each.name for each in Path().iterdir()) == ["data", "meta", "videos"]


@pytest.mark.parametrize("flags", [("--fps", "10"), ("--format", "lerobot", "--fps", "0")])
def test_a_rate_that_cannot_be_used_is_refused(tmp_path, capsys, flags):
    assert main(["export", str(tmp_path), *flags]) == 2
    assert "--fps" in capsys.readouterr().err


def test_a_bag_of_format_1_exports(tmp_path):
    assert export(Path(__file__).with_name("format_1"), tmp_path) == 0
    rows = pq.read_table(tmp_path / f"data/{FIRST}.parquet").to_pydict()
    assert [state[2] for state in rows["observation.state"]] == pytest.approx(
        [0.12, 0.095, 0.07, 0.045, 0.02]
    )
