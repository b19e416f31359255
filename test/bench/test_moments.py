"""Posed moments carry the simulator's labels, and the two suites score answers against them."""

import asyncio
import json
from collections import Counter

import pytest
from support.model_server import Server, refuses, says

from motormind_ros.bench.moments import situations
from motormind_ros.bench.moments.posed_world import PosedWorld
from motormind_ros.bench.suites import completion, diagnostic
from motormind_ros.core.errors import MotorMindError, UsageError
from motormind_ros.core.values import Truth
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.scene import load_scene

SMALL = {"sim.image_width_px": 320, "sim.image_height_px": 240}
ONE_WAY = {f"verifier.{name}": False for name in ("checklist", "facts", "measure_requirements")}
ONE_WAY |= {"verifier.route": "direct"}
YES = {
    "requirement_0": {"evidence": "", "met": "yes"},
    "unlisted": {"evidence": "", "missing": False},
}


def setup_with(settings=()):
    return Setup(overrides=SMALL | dict(settings)).simulated()


def posed_world(scene="tabletop", seed=1):
    setup = setup_with()
    return PosedWorld(load_scene(scene), setup.rig, setup.settings, seed)


def test_half_of_the_moments_are_finished_and_every_near_miss_is_among_them():
    kinds = Counter(kind for seed in range(50) for kind in situations.kinds_for(seed))
    assert (kinds.total(), sum(kinds[kind] for kind in situations.FINISHED)) == (500, 250)
    assert min(kinds[kind] for kind in situations.NEAR_MISSES) >= 28


def test_each_near_miss_is_physically_what_its_name_says():
    posed = posed_world()
    for kind in situations.NEAR_MISSES:
        moment, state = situations.pose_moment(posed, kind), posed.state(posed.subject)
        assert not moment.finished
        assert state.held == (moment.now.arm.hold is Truth.TRUE) == kind.startswith("held")
        assert state.at_rest == (kind != "still_moving")
        assert (posed.container in state.rests_on) == (kind in ("on_rim", "still_moving"))
        assert (moment.earlier.views != moment.now.observation.views) == (kind == "still_moving")


def test_a_scene_without_two_containers_is_refused():
    with pytest.raises(UsageError, match="two containers"):
        posed_world("blocks")


def test_every_route_and_option_is_scored_with_its_latency_and_cost(tmp_path):
    prices = {"model.input_usd_per_mtok": 2, "model.output_usd_per_mtok": 2}
    results = completion.run(setup_with(prices | {"stand_in.latency_s": 100}), 2, 0, tmp_path)
    rows = json.loads(json.dumps(results))["summary"]
    assert (results["model"], rows["finished"], rows["constant"]["accuracy"]) == (
        "stand-in",
        1,
        0.5,
    )
    for route, calls in ("direct", 1), ("same_model", 2), ("text_judge", 2):
        plain, *options = (rows[route + option] for option in ("", "+checklist", "+facts"))
        assert plain["latency_median_s"] // 100 == calls
        for row in plain, *options:
            assert row["accuracy"] == 1
            assert row["usd_per_1000"] == pytest.approx(row["tokens_per_1000"] * 2e-6, rel=1e-3)
        assert all(row["tokens_per_1000"] > plain["tokens_per_1000"] for row in options)
    assert rows["geometry, then direct"]["accuracy"] == 1


@pytest.mark.parametrize("kind", ["with_another", "still_moving"])
def test_the_images_show_what_the_label_says_so_an_exact_model_is_right(
    kind, tmp_path, monkeypatch
):
    monkeypatch.setattr(completion, "kinds_for", lambda _: ["untouched", kind])
    fixed = {"verifier.route": "direct", "verifier.checklist": False, "verifier.facts": False}
    results = completion.run(Setup(overrides=fixed).simulated(), 2, 0, tmp_path)
    checks = results["episodes"][1]["checks"]
    assert [name for name, check in checks.items() if not check["right"]] == []
    assert checks["geometry, then direct"]["done"]


def against(suite, count, out, *script):
    async def run():
        async with Server(*script) as server:
            model = {"model.name": "m", "model.base_url": server.url, "model.tries": 1}
            setup = setup_with(ONE_WAY | model)
            return (await asyncio.to_thread(suite.run, setup, count, 0, out))["summary"]

    return asyncio.run(run())


def test_a_model_that_always_says_yes_scores_the_baseline(tmp_path):
    rows = against(completion, 4, tmp_path, says(YES))
    assert list(rows) == ["moments", "finished", "constant", "direct"]
    direct = rows["direct"]
    assert (direct["accuracy"], direct["false_done"], direct["usd_per_1000"]) == (0.5, 2, None)


def test_a_model_that_never_answers_is_not_right_about_unfinished_moments(tmp_path):
    rows = against(completion, 2, tmp_path, says("Hmm."))
    assert rows["finished"] == 1
    assert [rows["direct"][key] for key in ("accuracy", "unanswered", "false_done")] == [0, 2, 0]


def test_an_unusable_reply_is_counted_but_a_refused_key_ends_the_run(tmp_path):
    rows = against(diagnostic, 1, tmp_path, says("Hmm."))
    assert (rows["action"]["accuracy"], rows["action"]["unanswered"]) == (0, 1)
    with pytest.raises(MotorMindError, match="401"):
        against(diagnostic, 1, tmp_path, refuses(401, "no"))


def test_the_diagnostic_can_be_answered_from_its_images(tmp_path):
    results = diagnostic.run(setup_with(), 30, 0, tmp_path)
    assert all(row["right"] for row in results["episodes"])
    baselines = [
        results["summary"][name]["constant"] for name in ("action", "progress", "completion")
    ]
    assert baselines == [0.1, 0.5, 0.5]
