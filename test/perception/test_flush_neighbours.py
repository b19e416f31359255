"""Blocks that stand flush are measured one by one, and none is taken for another's support."""

import numpy as np
import pytest
from support.arranged import BLUE, GREEN, RED, arranged, thing

from motormind_ros.core.geometry import length

SIZE = (0.038,) * 3
YELLOW, PURPLE = (0.9, 0.8, 0.1), (0.55, 0.2, 0.75)


def flush(folder, cameras, yaw, **steps):
    """A blue block, and others that touch it, by their colour and step from it."""
    turned = 0.039 * np.array([[np.cos(yaw), -np.sin(yaw)], [np.sin(yaw), np.cos(yaw)]])
    middle = np.array([0.44, -0.11])
    around = {
        name: thing("block", SIZE, middle + turned @ step, colour, yaw=yaw)
        for name, (colour, step) in steps.items()
    }
    table = arranged(folder, cameras, 0, blue=thing("block", SIZE, middle, BLUE, yaw=yaw), **around)
    return table.locate("move", "blue").target, middle


@pytest.mark.parametrize("yaw", [-0.25, 0.5])
def test_a_block_among_four_stands_on_the_table(tmp_path, yaw):
    steps = {
        "a": (RED, (1, 0)),
        "b": (GREEN, (0, 1)),
        "c": (YELLOW, (-1, 0)),
        "d": (PURPLE, (0, -1)),
    }
    fix, _ = flush(tmp_path, ("scene", "side"), yaw, **steps)
    assert fix.size_m[2] == pytest.approx(0.038, abs=0.005)


@pytest.mark.parametrize("yaw", [-0.25, 0.0, 0.8])
def test_the_middle_of_a_row_is_parted_from_listed_neighbours_in_one_view(tmp_path, yaw):
    fix, middle = flush(tmp_path, ("scene",), yaw, a=(RED, (1, 0)), c=(YELLOW, (-1, 0)))
    assert fix.size_m[0] < 0.052 and length(fix.centre_m[:2] - middle) < 0.015
