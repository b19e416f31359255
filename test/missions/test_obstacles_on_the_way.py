"""Scenes that once ended in a collision or a dead end. test_obstacles.py has the other three."""

from pathlib import Path

import pytest
from support.lockstep import QUICK, Lockstep

SCENES = Path(__file__).parents[1] / "scenes"


@pytest.mark.parametrize("scene", ["hidden-base", "tall-obstacle", "thin-pole", "long-push"])
def test_it_succeeds_with_no_harm_no_stop_and_no_refusal(scene):
    path = SCENES / f"{scene}.yaml"
    graph = Lockstep(path, 0, {} if scene == "thin-pole" else QUICK)  # with the change detector
    episode = graph.run(path.read_text().splitlines()[0].removeprefix("# "))
    assert (episode["outcome"], episode["harm"], episode["stops"]) == ("succeeded", [], [])
    assert all(each.scene for each in graph.heard["batches"])
    assert {each.status.value for each in graph.heard["batch_results"]} == {"completed"}
