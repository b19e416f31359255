"""A block with no room for the fingers on any side is freed by lifts and a push."""

from pathlib import Path

from support.lockstep import QUICK, Lockstep

SCENE = Path(__file__).parents[1] / "scenes" / "packed.yaml"


def test_a_packed_block_ends_in_the_box_with_no_harm():
    graph = Lockstep(SCENE, 0, QUICK)
    episode = graph.run("put the blue block in the box")
    ending = episode["outcome"], episode["truth"], episode["harm"]
    assert ending == ("succeeded", True, []), graph.story
