"""Scene files load as people write them, and a seed decides the layout."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from support.world import RIG

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import length
from motormind_ros.core.validation import read_yaml, validated
from motormind_ros.sim.modelling.layout import feed_order, lay_out, radius_of
from motormind_ros.sim.scene import BUNDLED, Scene, bundled_scenes, load_scene

FILE = """version: 1
objects:
  brick:
    shape: block
    size_m: [0.06, 0.03, 0.02]
    mass_kg: 1
    colour: [1, 0, 0]
    phrases: [red brick]
"""


def stagings(name):
    whole = validated(Scene, read_yaml(BUNDLED / f"{name}.yaml"), name)
    return [whole.for_task(task) for task in ("", *whole.tasks)]


def written(tmp_path, text):
    path = tmp_path / "scene.yaml"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("bundled", sorted(set(bundled_scenes()) - {"skills"}))
@pytest.mark.parametrize("seeds", [range(20), range(2**32 - 5, 2**32)])
def test_every_seed_gives_a_layout_within_reach_and_without_overlap(bundled, seeds):
    for scene, seed in itertools.product(stagings(bundled), seeds):
        poses = lay_out(scene, RIG.table, seed)
        for (one, first), (other, second) in itertools.combinations(poses.items(), 2):
            if any(
                {one, other} == {m.target, m.other} <= scene.places_m.keys() for m in scene.mistakes
            ):
                sizes = np.add(scene.objects[one].size_m, scene.objects[other].size_m)
                assert (abs(first.position - second.position) > sizes / 2).any()  # side by side
                continue
            radii = radius_of(scene.objects[one]) + radius_of(scene.objects[other])
            gap_m = 0.015 if {one, other} <= set(scene.on_belt) else scene.gap_m
            assert length((first.position - second.position)[:2]) >= radii + gap_m
        waiting = feed_order(scene, seed)[1:]
        for name, pose in poses.items():
            if name in waiting or scene.objects[name].shape.is_signal:
                continue
            assert RIG.arm.inner_reach_m + 0.05 < length(pose.position[:2]) < RIG.arm.reach_m - 0.05


def test_the_seed_alone_decides_the_layout():
    scene = load_scene("tabletop")
    first, again, other = (lay_out(scene, RIG.table, seed)["corn"] for seed in (7, 7, 8))
    assert length(first.offset_to(again)) == pytest.approx(0)
    assert all(length(part) > 0.001 for part in first.offset_to(other))


def test_a_fixed_object_ignores_the_seed(tmp_path):
    scene = load_scene(written(tmp_path, FILE + "    position_m: [0.4, 0]\n    yaw_deg: 90\n"))
    pose = lay_out(scene, RIG.table, 5)["brick"]
    assert pose.apply((0.1, 0, 0)) == pytest.approx((0.4, 0.1, 0.01))


def test_objects_that_cannot_fit_are_refused():
    with pytest.raises(UsageError, match="do not fit"):
        lay_out(load_scene("tabletop").model_copy(update={"gap_m": 0.4}), RIG.table, 0)


def test_a_file_saved_on_windows_in_other_letter_case_is_the_same_scene(tmp_path):
    clean = load_scene(written(tmp_path, FILE))
    messy = "\ufeff" + FILE.replace("shape: block", "Shape: BLOCK").replace("\n", "\r\n\r\n")
    assert load_scene(written(tmp_path, messy)) == clean


def shown(step):
    cup = "shape: cover, size_m: [0.05, 0.05, 0.05], mass_kg: 1, colour: [0, 0, 0], phrases: [cup]"
    return f"demonstration: [{{{step}}}]\nobjects:\n  cup: {{{cup}}}"


def goal(text):
    return f"goals: [{{instructions: [tidy], means: [{text}]}}]\nobjects:"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version: 1", "version: 2", "version"),
        ("colour", "color", "did you mean 'colour'"),
        ("0.06, 0.03, 0.02", "60, 30, 20", "size_m"),
        ("shape: block", "shape: bowl", "round"),
        ("shape: block", "shape: corn", "equal y and z"),
        ("mass_kg: 1", "mass_kg: nan", "mass_kg"),
        ("objects:", goal("pick up the brik"), "did you mean 'brick'"),
        ("objects:", goal("put the brick on"), "grammar"),
        ("objects:", "on_belt: [brick]\nobjects:", "needs a belt"),
        ("objects:", "on_table: [brik]\nobjects:", "did you mean 'brick'"),
        ("objects:", "events: [{do: shift}]\nobjects:", "shift takes a target"),
        ("objects:", "events: [{do: instruct}]\nobjects:", "takes an instruction"),
        ("objects:", "tasks: {t: {instruction: x, untouched: [cup]}}\nobjects:", "task t, 'cup'"),
        ("objects:", "area: {min_m: [0.5, 0], max_m: [0.3, 0]}\nobjects:", "exceed"),
        ("objects:", "places_m: {brik: [0.4, 0]}\nobjects:", "did you mean 'brick'"),
        ("objects:", "feeder: {objects: [brick], at_m: [0, 0], receiver: bin}\nobjects:", "'bin'"),
        ("objects:", "events: [{do: show}]\nobjects:", "show takes steps"),
        ("objects:", shown("do: swap, target: brick"), "swap takes a target and an other"),
        ("objects:", shown("do: push, target: brick, other: brick"), "two different objects"),
        ("objects:", shown("do: hide, target: brick, other: cup"), "no cover that 'brick' fits"),
        ("objects:", shown("do: signal, target: brick, other: cup"), "a glow or a ring"),
        (
            "objects:",
            "tasks: {t: {instruction: x, variants: [{means: [lift pen]}]}}\nobjects:",
            "pen",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, old, new, cause):
    with pytest.raises(UsageError, match=cause):
        load_scene(written(tmp_path, FILE.replace(old, new)))


def test_an_unknown_scene_is_answered_with_the_known_ones():
    with pytest.raises(UsageError, match=r"unknown scene 'kitchen'.*tabletop"):
        load_scene("kitchen")
    with pytest.raises(UsageError, match="cannot read"):
        load_scene("kitchen.yaml")
    with pytest.raises(UsageError, match="did you mean 'cube_moved'"):
        load_scene("tabletop:cube_move")


def test_a_phrase_is_found_however_its_accents_are_encoded(tmp_path):
    jug = "{shape: cup, size_m: [0.06, 0.06, 0.1], phrases: [pot de cr\u00e8me]}"
    (tmp_path / "s.yaml").write_text(f"version: 1\nobjects:\n  jug: {jug}", encoding="utf-8")
    assert load_scene(tmp_path / "s.yaml").resolve("pot de cre\u0300me") == "jug"


def test_a_phrase_names_one_object_or_none():
    scene = load_scene("blocks")
    assert scene.resolve("The Red  cube.") == scene.resolve("red_cube") == "red_cube"
    assert scene.fitting("the cubes") == ["red_cube", "green_cube", "blue_cube"]
    assert [scene.resolve(phrase) for phrase in ("cube", "yellow cube", "", "the")] == [None] * 4


def test_scenes_and_goals_load_without_mujoco():
    code = "import sys, motormind_ros.sim.tasks.goals; sys.exit('mujoco' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
