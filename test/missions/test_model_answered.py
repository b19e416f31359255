"""Today's code decides as it did in a recorded mission whose answers came from a vision model.

The mission is model-answered: "put the one left of the bowl in the box", on the twin's `lineup`
scene. The model saw nothing but the requests. The stand-in answered as monitor.
"""

from pathlib import Path

from motormind_ros.episodes.replay.session import Options, replay

BAG = Path(__file__).with_name("left_of_bowl")


def test_the_models_answers_lead_to_the_same_decisions():
    result = replay(BAG, Options(decisions_only=True))
    assert not result.differences
    assert all(result.compared[node] for node in ("planner", "perception", "executor", "verifier"))
