"""Fills the narrow holes in depth that the colour image shows to be part of a surface beside them.

Stereo leaves a strip without depth beside every edge, and specks on whatever is dark. Each would
pass for something that may stand there. A dark pole differs in colour from both of its sides.
"""

import numpy as np
from numpy.typing import NDArray

_WIDEST_M = 0.025
_SAME_COLOUR = 24  # of 255, in any channel


def filled(
    depth_m: NDArray[np.float32], rgb: NDArray[np.uint8], focal_px: float
) -> NDArray[np.float32]:
    """A depth image with 0 in its holes. If both sides are alike, a hole takes the nearer one."""
    width = depth_m.shape[1]
    measured, across = depth_m > 0, np.arange(width, dtype=np.int16)
    rows, columns = np.nonzero(~measured)
    left = np.maximum.accumulate(np.where(measured, across, -1), axis=1)[rows, columns]
    right = np.minimum.accumulate(np.where(measured, across, width)[:, ::-1], axis=1)[:, ::-1]
    sides = np.array([left, right[rows, columns]])
    enclosed = (sides[0] >= 0) & (sides[1] < width)
    rows, columns, sides = rows[enclosed], columns[enclosed], sides[:, enclosed]
    beside_m = depth_m[rows, sides]
    narrow = (sides[1] - sides[0] - 1) * beside_m.min(axis=0) < _WIDEST_M * focal_px
    unlike = np.abs(rgb[rows, sides].astype(np.int16) - rgb[rows, columns]).max(axis=-1)
    fill_m = np.where(narrow & (unlike < _SAME_COLOUR), beside_m, np.inf).min(axis=0)
    result = depth_m.copy()
    result[rows, columns] = np.where(np.isfinite(fill_m), fill_m, 0)
    return result
