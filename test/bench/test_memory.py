"""The memory suite compares its conditions on the same trials, and resumes across them."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pytest

from motormind_ros.bench.runner import missions
from motormind_ros.bench.suites import memory
from motormind_ros.core.errors import UsageError
from motormind_ros.core.plan import Outcome
from motormind_ros.nodes.clients.mission import ended_early
from motormind_ros.ros.setup import Setup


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

    def played_here(setup, trials, jobs):
        started.append(condition := Path(setup.settings.record.directory).name)
        if started == ["grounded", "note_only"]:
            raise UsageError("cut short")
        tokens, images = (400, 10) if condition == "grounded" else (1000, 40)
        own = {"tokens": tokens, "images": images, "truth": condition != "off"}
        own["role_tokens"] = {"planner": tokens - 300, "locator": 300}
        ended = ended_early(Outcome.SUCCEEDED, "done", "stand-in") | {"happenings": [], "stops": []}
        yield from (asdict(each) | ended | own for each in trials)

    monkeypatch.setattr(missions, "played_here", played_here)
    arguments = Setup().simulated(), 2, 0, tmp_path, ["reference"]
    with pytest.raises(UsageError, match="cut short"), missions.campaign():
        memory.run(*arguments)
    with missions.campaign():
        summary = memory.run(*arguments)["summary"]
    assert started == ["grounded", "note_only", "note_only", "off"]
    assert [summary[f"{each}_success_rate"] for each in memory.CONDITIONS] == [1, 1, 0]
    assert (summary["token_ratio"], summary["image_ratio"]) == (0.4, 0.25)
    assert summary["planner_token_ratio"] == round(100 / 700, 4)
    assert (summary["chance_rate"], summary["by_condition"]["off"]["tokens"]) == (0.25, 2000)
    assert not list(tmp_path.rglob("unfinished*"))
