"""The memory suite compares its conditions on the same trials, and resumes across them."""

from collections import Counter
from dataclasses import asdict

import pytest

from motormind_ros.bench import memory
from motormind_ros.core.errors import UsageError
from motormind_ros.nodes.graph import Setup


def test_every_condition_has_the_same_trials_and_only_off_has_no_demonstration():
    plans = memory.planned(7, [], None)
    assert list(plans) == ["grounded", "note_only", "off"]
    assert plans["grounded"] == plans["note_only"]
    assert [(t.name, t.seed) for t in plans["off"]] == [(t.name, t.seed) for t in plans["grounded"]]
    assert list(Counter(each.group for each in plans["off"]).values()) == [10] * 4
    assert [sum(t.demonstrated for t in each) for each in plans.values()] == [20, 20, 0]
    assert len({each.name for each in memory.planned(7, [], 8)["off"]}) == 8


def test_tasks_families_and_conditions_can_be_named():
    (trials,) = memory.planned(0, ["Counting,route", "off"], None).values()
    assert {each.name for each in trials} == {"feeder", "flashes", "route"}
    with pytest.raises(UsageError, match="did you mean 'note_only'"):
        memory.planned(0, ["note-only"], None)


def test_ablations_reach_the_grounded_condition_alone_and_sizes_reach_all():
    given = {"Memory.frames": False, "memory.frame_size_px": 256}
    setup = Setup(profile="paper", overrides=given)
    own = [memory.setup_for(each, setup).settings.memory for each in memory.CONDITIONS]
    assert [(each.mode, each.frames) for each in own[:2]] == [
        ("grounded", False),
        ("note_only", True),
    ]
    assert [each.enabled for each in own] == [True, True, False]
    assert {each.frame_size_px for each in own} == {256}


def test_a_run_that_is_cut_short_keeps_the_conditions_that_it_finished(tmp_path, monkeypatch):
    started = []

    def run_trials(suite, setup, trials, out):
        started.append(out.name)
        if started == ["grounded", "note_only"]:
            raise KeyboardInterrupt
        tokens, images = (400, 10) if out.name == "grounded" else (1000, 40)
        spent = {
            "wall_s": 1,
            "motion_s": 1,
            "blocking_calls": 1,
            "tokens": tokens,
            "images": images,
        }
        ended = {"outcome": "succeeded", "truth": out.name != "off", "happenings": [], "stops": []}
        return {"episodes": [asdict(each) | spent | ended for each in trials]}

    monkeypatch.setattr(memory, "run_trials", run_trials)
    with pytest.raises(KeyboardInterrupt):
        memory.run(Setup().simulated(), 2, 0, tmp_path, ["reference"])
    summary = memory.run(Setup().simulated(), 2, 0, tmp_path, ["reference"])["summary"]
    assert started == ["grounded", "note_only", "note_only", "off"]
    assert summary["success_rate"] == {"grounded": 1, "note_only": 1, "off": 0}
    assert (summary["token_ratio"], summary["image_ratio"]) == (0.4, 0.25)
    assert (summary["chance_rate"], summary["by_condition"]["off"]["tokens"]) == (0.25, 2000)
    assert not list(tmp_path.glob("unfinished*"))
