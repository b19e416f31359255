"""The scene's voxels, as points in the base frame and as the text that messages carry.

The text is a version, and then two sets of voxels: the occupied ones, and the outside of the
space in which something may be hidden. All else is free. A third set may follow, with those of the
occupied ones that ride a conveyor. A set is its sorted keys' differences, compressed, which takes
about a byte for every two voxels.
"""

import base64
import binascii
import zlib
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.errors import Code, MotorMindError

VERSION = "1"
VOXEL_M = 0.004
MAX_VOXELS = 1_000_000  # in each set: 16 m² of surface
_BITS = 10  # for each axis, so the grid reaches 2 m from the base
_HALF = 1 << (_BITS - 1)
_CELL_VOXELS = 4  # along each side of the cells that a collision check tests first
# What is added to a key for its cube and each of the 26 around it, in rising order.
AROUND = np.array(list(product((-1, 0, 1), repeat=3))) @ [1 << 2 * _BITS, 1 << _BITS, 1]

Points = NDArray[np.float32]
Indices = NDArray[np.intp]


def keys_of(points_m: NDArray[Any], side_m: float = VOXEL_M) -> Indices:
    """A number for the cube of this side that each point (N, 3) lies in."""
    x, y, z = np.clip(np.floor(points_m / side_m) + _HALF, 0, 2 * _HALF - 1).astype(np.intp).T
    return np.asarray((x << 2 * _BITS) | (y << _BITS) | z)


@dataclass(frozen=True, eq=False)
class Voxels:
    """The voxels' centres, grouped into small cells, each within a sphere."""

    points_m: Points  # (N, 3), cell after cell
    is_unseen: NDArray[np.bool_]
    firsts: Indices  # (C + 1): where each cell's points begin
    centres_m: Points  # (C, 3)
    radii_m: Points

    @classmethod
    def of(cls, occupied_m: Points, unseen_m: Points) -> "Voxels":
        points = np.vstack([occupied_m, unseen_m])
        keys = keys_of(points, _CELL_VOXELS * VOXEL_M)
        order = np.argsort(keys, kind="stable")
        points, firsts = points[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        low, high = (each.reduceat(points, firsts) for each in (np.minimum, np.maximum))
        radii = np.linalg.norm(high - low, axis=1) / 2
        ends = np.append(firsts, len(points))
        return cls(points, order >= len(occupied_m), ends, (low + high) / 2, radii)

    @property
    def occupied_m(self) -> Points:
        return self.points_m[~self.is_unseen]

    @property
    def unseen_m(self) -> Points:
        """The outside of the space in which something may be hidden."""
        return self.points_m[self.is_unseen]

    def is_occupied_near(self, points_m: NDArray[Any]) -> NDArray[np.bool_]:
        """Which points (N, 3) have an occupied voxel within 8 to 16 mm along each axis."""
        around = keys_of(points_m, 2 * VOXEL_M)[:, None] + AROUND
        found = np.isin(around, keys_of(self.occupied_m, 2 * VOXEL_M), kind="sort")
        return np.asarray(found.any(axis=1))


def encode(
    occupied_m: NDArray[Any], unseen_m: NDArray[Any], riding_m: NDArray[Any] | None = None
) -> str:
    """The text for the voxels that these points (N, 3) lie in."""
    sets, riding = [], [riding_m] if riding_m is not None and len(riding_m) else []
    for points in occupied_m, unseen_m, *riding:
        steps = np.diff(np.unique(keys_of(points)), prepend=0).astype("<u4")
        planes = steps.view(np.uint8).reshape(-1, 4).T  # the high bytes are nearly all 0
        sets.append(base64.b64encode(zlib.compress(planes.tobytes())).decode())
    return ":".join([VERSION, *sets])


@lru_cache(maxsize=3)
def decode(text: str) -> Voxels:
    """Raises `MotorMindError` unless `encode` could have written the text."""
    occupied_m, unseen_m, *_ = map(_points, _sets(text))
    return Voxels.of(occupied_m, unseen_m)


def decode_riding(text: str) -> Points:
    """The centres (N, 3) of the occupied voxels that ride a conveyor."""
    return np.vstack([np.empty((0, 3), np.float32), *map(_points, _sets(text)[2:])])


def _sets(text: str) -> list[str]:
    version, *sets = text.split(":", 3)
    if version != VERSION or len(sets) < 2:
        raise _unreadable(f"they are not of version {VERSION}")
    return sets


def _points(text: str) -> Points:
    inflating = zlib.decompressobj()
    try:
        data = inflating.decompress(base64.b64decode(text, validate=True), 4 * MAX_VOXELS + 1)
    except (binascii.Error, ValueError, zlib.error):
        raise _unreadable("they are damaged") from None
    if not inflating.eof or len(data) % 4:
        raise _unreadable(f"they are cut short, or over {MAX_VOXELS:,}")
    steps = np.frombuffer(data, np.uint8).reshape(4, -1).T.copy().view("<u4")
    keys = np.cumsum(steps, dtype=np.intp)[:, None]
    cubes = (keys >> np.array([2 * _BITS, _BITS, 0])) & (2 * _HALF - 1)
    return np.asarray((cubes - _HALF + 0.5) * VOXEL_M, np.float32)


def _unreadable(why: str) -> MotorMindError:
    return MotorMindError(Code.BAD_MESSAGE, f"the scene's voxels cannot be read: {why}")
