"""Removes the foot of the ramp that stereo drapes from an outline to the table behind it.

It would take up the room beside every object. Its points are low and scattered, and something
taller stands close by. A pen or a cable beside a book is denser.
"""

from collections.abc import Mapping
from dataclasses import replace

import cv2
import numpy as np

from motormind_ros.core.scene.voxels import Points
from motormind_ros.perception.scene.occupancy import CELL_M, HeightMap

_LOW_M = 0.02
_TALLER_M, _BEHIND_M = 0.01, 0.035
_WINDOW, _MOST_CELLS = (5, 5), 4  # a line through the window takes five


def without_ramps(hits: Mapping[str, Points], grid: HeightMap) -> dict[str, Points]:
    """Each camera's points (N, 3) on things, in the base frame, without such ones."""
    if not hits:
        return {}
    blank = replace(grid, above=np.full_like(grid.above, np.nan))
    above = np.nan_to_num(blank.showing(np.vstack(list(hits.values())), []).above)
    tallest = cv2.dilate(above, np.ones((2 * round(_BEHIND_M / CELL_M) + 1,) * 2, np.uint8))
    cells = cv2.boxFilter((above > 0).astype(np.float32), -1, _WINDOW, normalize=False)
    foot = (above < _LOW_M) & (tallest > above + _TALLER_M) & (cells.round() <= _MOST_CELLS)
    feet = replace(grid, above=foot.astype(np.float32))
    return {name: points[feet.at(points) == 0] for name, points in hits.items()}
