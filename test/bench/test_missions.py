"""A suite resumes where it was killed, under the same settings only, and counts honestly."""

import pytest

from motormind_ros.bench import tabletop
from motormind_ros.bench.journal import Journal
from motormind_ros.bench.missions import bench_setup
from motormind_ros.bench.statistics import summarise, wilson
from motormind_ros.nodes.graph import Setup


def episode(task="t", seed=0, outcome="succeeded", truth=True):
    spent = {"wall_s": 1, "motion_s": 1, "blocking_calls": 1, "tokens": 1}
    return {"task": task, "seed": seed, "outcome": outcome, "truth": truth, **spent}


def test_a_resumed_suite_runs_only_what_is_left(tmp_path):
    setup = Setup(overrides={"safety.heartbeat_timeout_s": 10, "cameras.stale_s": 20}).simulated()
    earlier = episode("put the blue cube in the bowl", 5, "gave_up", False)
    Journal(tmp_path, bench_setup(setup, tmp_path)).add(earlier)
    results = tabletop.run(setup, 2, 5, tmp_path)
    first, second = results["episodes"]
    assert first == earlier
    assert (second["task"], second["seed"]) == ("put the corn in the bowl", 6)
    assert (second["outcome"], second["truth"]) == ("succeeded", True), second
    assert (results["model"], results["summary"]["successes"]) == ("stand-in", 1)
    assert not list(tmp_path.glob("unfinished*"))


def test_episodes_are_shared_only_between_runs_with_the_same_settings(tmp_path):
    Journal(tmp_path, Setup().simulated()).add(episode())
    assert len(Journal(tmp_path, Setup().simulated()).episodes) == 1
    assert not Journal(tmp_path, Setup(profile="paper").simulated()).episodes


def test_success_needs_both_the_verdict_and_the_truth():
    lucky, wrong = episode(outcome="gave_up"), episode(truth=False)
    summary = summarise([episode(), lucky, wrong, episode(outcome="faulted", truth=None)])
    assert (summary["successes"], summary["false_successes"], summary["episodes"]) == (1, 1, 4)


def test_wilson_intervals_match_the_tables():
    assert wilson(19, 20) == pytest.approx((0.7639, 0.9911), abs=1e-4)
    assert wilson(0, 10) == pytest.approx((0.0, 0.2775), abs=1e-4)
