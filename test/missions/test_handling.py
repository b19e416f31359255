"""Whole missions that reorient, pour and slide a drawer, judged by the simulator."""

import pytest
from support.lockstep import QUICK, Lockstep


@pytest.mark.parametrize(
    ("task", "instruction"),
    [("lay_down", "lay the bottle on its side"), ("pour", ""), ("open_drawer", "")],
)
def test_it_succeeds_with_no_harm_and_its_end_state_is_measured(task, instruction):
    episode = Lockstep(f"skills:{task}", 1, QUICK).run(instruction)
    assert (episode["outcome"], episode["truth"], episode["harm"]) == ("succeeded", True, [])
    assert "(measured: " in episode["reason"]
