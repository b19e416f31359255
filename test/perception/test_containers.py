"""A bowl is open and has its own height, though it leans or only its inside shows."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial import cKDTree

from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.perception.localization.container import is_open
from motormind_ros.perception.localization.support import support_height

GRID = np.stack(np.meshgrid(*[np.arange(-0.1, 0.1, 0.003)] * 2), axis=-1).reshape(-1, 2)
RADII = np.linalg.norm(GRID, axis=1)
DISC = GRID[RADII < 0.055]
BOWL = np.column_stack([DISC, 0.04 * (np.linalg.norm(DISC, axis=1) / 0.055) ** 3])


def from_far_above(points):
    tree = cKDTree(points[:, :2])
    return SimpleNamespace(
        pose=Pose(vector(z=10)),
        noise_m=0.002,
        depth_of=lambda some: 10 - some[:, 2],
        depth_beyond=lambda some: some[:, 2] - points[tree.query(some[:, :2])[1], 2],
    )


@pytest.mark.parametrize("lean_rad", [0.0, 0.2, 0.35])
def test_a_leaning_bowl_is_open_and_a_leaning_lid_is_not(lean_rad):
    for shape, hollow in (BOWL, True), (BOWL * [1, 1, 0], False):
        points = Pose(vector(z=0.05), from_rpy(lean_rad, 0.0, 0.0)).apply(shape)
        assert bool(is_open(points, 0.04, from_far_above(points))) is hollow


def test_a_bowl_whose_foot_is_hidden_stands_on_the_level_that_runs_under_it():
    window = SimpleNamespace(viewpoint=vector(1, 0, 1), cell_m=0.003)

    def support_z(xy):
        top = np.column_stack([xy, np.full(len(xy), 0.2)])
        inside = BOWL + vector(z=0.215)
        return support_height(inside, top, np.ones(len(xy), bool), window, 0.0, True)

    assert support_z(GRID[RADII > 0.063]) == pytest.approx(0.2)
    assert support_z(GRID[(RADII > 0.063) & (GRID[:, 1] > 0)]) == 0.0  # a neighbour, at one side
