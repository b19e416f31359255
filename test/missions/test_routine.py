"""A routine pick and place measures nothing twice, and asks the model no more than it must."""

from unittest import mock

from support.lockstep import QUICK, Lockstep

from motormind_ros.perception.scene.fusion import FusedScene
from motormind_ros.ros import topics


def test_each_observation_is_fused_once_and_the_withdrawal_is_left_to_the_verifier():
    graph = Lockstep("tabletop", 1, QUICK)
    observed = mock.patch.object(
        FusedScene, "observed", autospec=True, side_effect=FusedScene.observed
    )
    with observed as fusing:
        episode = graph.run("put the blue cube in the bowl")
    assert (episode["outcome"], episode["truth"]) == ("succeeded", True)
    assert sum(episode["calls"].values()) == 6 and episode["tokens"] <= 9000
    surveys = graph.heard[topics.SURVEYS.name]
    surveyed = list(dict.fromkeys(each.observation_id for each in surveys))
    assert [call.args[1].observation.id for call in fusing.call_args_list] == surveyed
    assert len(surveys) == len(graph.heard[topics.BATCHES.name]) + 1  # the lift has two
