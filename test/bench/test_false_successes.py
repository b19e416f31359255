"""Scenes that once ended in a false "succeeded", against the simulator's truth."""

from pathlib import Path

import pytest
from support.lockstep import Lockstep

from motormind_ros.bench.suites.mistakes import occurred
from motormind_ros.core.trial import Trial

SCENES = sorted((Path(__file__).parent / "false_successes").glob("*.yaml"))
REPAIRABLE = [path.stem for path in SCENES if path.stem != "half-task"]
SETTINGS = {"motion.speed_m_s": 0.2, "motion.turn_speed_rad_s": 0.8, "model.retries": 0}


@pytest.fixture(scope="module")
def played():
    """Each file's first line is its instruction."""
    trials = [
        Trial(path.stem, "", str(path), path.read_text().splitlines()[0].removeprefix("# "), 0)
        for path in SCENES
    ]
    episodes = Lockstep(SCENES[0], 0, SETTINGS).play(*trials)
    return {each["name"]: each for each in episodes}


def test_every_mistake_is_made_and_none_passes_for_a_success(played):
    for each in played.values():
        assert occurred(each), each
        assert each["outcome"] != "succeeded" or each["truth"] is True, each


@pytest.mark.parametrize("name", REPAIRABLE)
def test_what_can_be_repaired_is(played, name):
    assert (played[name]["outcome"], played[name]["truth"]) == ("succeeded", True), played[name]


def test_half_a_task_that_no_verifier_has_seen_is_unverified(played):
    ending = [played["half-task"][key] for key in ("outcome", "cause", "truth")]
    assert ending == ["gave_up", "unverified", False], played["half-task"]


def test_an_episode_says_what_happened_in_the_world(played):
    episode = played["stale-success"]
    assert (episode["ever_true"], episode["grasped"], episode["failure"]) == (True, True, None)
    fired, met = episode["happenings"][:2]
    assert fired.startswith("fired: take_out cube") and met.startswith("met: blue cube in bowl")
