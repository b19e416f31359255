"""A scripted policy picks in the twin, and its mission replays with no server and no mapping."""

import json

import numpy as np
from support.lockstep import QUICK, Lockstep
from support.policy import DELTAS, Route

from motormind_ros.core.policy.request import Chunk
from motormind_ros.episodes.replay.session import replay
from motormind_ros.model.openpi.client import PolicyClient

SCENE = """\
version: 1
objects:
  cube: {shape: block, size_m: [0.04, 0.04, 0.04], mass_kg: 0.04, colour: [0.85, 0.1, 0.1],
         phrases: [red cube], position_m: [0.36, 0.05], yaw_deg: 0}
"""


def test_a_mission_with_a_policy_succeeds_and_replays(tmp_path, monkeypatch):
    route = Route([((0.36, 0.05, 0.1), -1), ((0.36, 0.05, 0.02), 1), ((0.36, 0.05, 0.2), 1)])

    async def infer(_, request):
        return Chunk(tuple(map(tuple, route.actions(np.array(request.state["state"])).tolist())))

    monkeypatch.setattr(PolicyClient, "infer", infer)
    (scene := tmp_path / "scene.yaml").write_text(SCENE)
    (mapping := tmp_path / "mapping.yaml").write_text(json.dumps(DELTAS))
    settings = QUICK | {"record.enabled": True, "record.replayable": True, "policy.survey_s": 10}
    settings |= {"record.directory": str(tmp_path / "runs"), "policy.mapping": str(mapping)}
    graph = Lockstep(scene, 0, settings | {"policy.url": "ws://127.0.0.1:1"})
    episode = graph.run("pick up the red cube")
    assert (episode["outcome"], episode["truth"], episode["harm"]) == ("succeeded", True, []), (
        graph.story
    )
    assert "executor" not in {call.role.value for call in graph.heard["model_calls"]}

    mapping.unlink()
    monkeypatch.delattr(PolicyClient, "infer")
    again = replay(next((tmp_path / "runs").iterdir()))
    assert again.differences == []
    assert again.compared["controller"] == len(graph.heard["batches"]) > 4
