"""`motormind export` and the animation write files that other tools read."""

import csv
import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.bags import jpeg, story, write_bag

from motormind_ros.cli.main import main
from motormind_ros.core.errors import MotorMindError
from motormind_ros.episodes import animation


def test_each_call_is_a_line_whose_pictures_are_the_bytes_that_the_model_saw(tmp_path):
    assert main(["export", str(write_bag(tmp_path, story(said="two\nlines\u2028é")))]) == 0
    out = tmp_path / "export"
    calls = [json.loads(line) for line in (out / "calls.jsonl").read_text().splitlines()]
    assert [call["role"] for call in calls] == ["planner", "locator", "executor"]
    assert calls[0]["reply"] == "two\nlines\u2028é"
    assert (calls[2]["attempt"], calls[2]["model"], calls[2]["failure"]) == ("a1", "stand-in", None)
    pictures = [(out / call["images"][0]["file"]).read_bytes() for call in calls]
    assert pictures == [jpeg(1), jpeg(2), jpeg(2)]

    video = cv2.VideoCapture(str(out / "m1.mp4"))
    seconds = video.get(cv2.CAP_PROP_FRAME_COUNT) / video.get(cv2.CAP_PROP_FPS)
    assert seconds == pytest.approx(4, abs=0.2)
    blue, _, red = video.read()[1][272, 320].tolist()
    assert blue > red + 100


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r\n=1"]
    plain = 'say "é", then\nstop'
    for number, text in enumerate([*formulas, plain]):
        write_bag(tmp_path / str(number), story(f"m{number}", text, said=text), video=False)
    assert main(["export", str(tmp_path), "--format", "CSV"]) == 0
    assert [each.name for each in (tmp_path / "export").iterdir()] == ["missions.csv"]
    with (tmp_path / "export/missions.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for column in "instruction", "reason":
        assert [row[column] for row in rows] == [*(f"'{text}" for text in formulas), plain]
    assert (rows[0]["calls"], rows[0]["input_tokens"], rows[0]["wall_s"]) == ("3", "300", "4.0")


def test_the_animation_follows_the_frames_and_survives_a_damaged_one(tmp_path):
    write_bag(tmp_path, frame=lambda shade: b"damaged" if shade == 20 else jpeg(shade))
    animation.write_animation(tmp_path, tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as gif:
        blues = [
            each.convert("RGB").getpixel((100, 300))[2] for each in ImageSequence.Iterator(gif)
        ]
    assert blues == sorted(blues)
    assert sorted(set(blues)) == pytest.approx([100, 140, 160], abs=5)


def test_the_animation_drops_frames_to_stay_under_its_size(tmp_path, monkeypatch):
    def noise(seed):
        pixels = np.random.default_rng(seed).integers(0, 255, (120, 160, 3), np.uint8)
        Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG")
        return file.getvalue()

    animation.write_animation(write_bag(tmp_path, frame=noise), out := tmp_path / "run.gif")
    monkeypatch.setattr(animation, "MAX_BYTES", limit := int(0.7 * out.stat().st_size))
    animation.write_animation(tmp_path, out)
    assert out.stat().st_size <= limit


def test_a_bag_with_no_pictures_has_no_animation(tmp_path):
    write_bag(tmp_path, story()[:1], video=False)
    with pytest.raises(MotorMindError, match="neither video frames nor observations"):
        animation.write_animation(tmp_path, tmp_path / "run.gif")
