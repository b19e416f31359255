"""Convex footprints as support functions, which make gaps and straight sweeps cheap.

A footprint is an array (..., K): how far it reaches from the origin along each of `DIRECTIONS`, in
metres. Leading axes broadcast.
"""

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.solid import Solid, turning

_ANGLES = np.radians(np.arange(0, 360, 2))  # a gap to a 100 mm side is then short by under 1 mm
DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def footprint(solid: Solid) -> Array:
    """A solid's, in the frame that it stands in."""
    if solid.round:
        return moved(np.full(len(DIRECTIONS), solid.length / 2), solid.xy)
    halves = np.array([solid.length, solid.width]) / 2
    return moved(np.abs(DIRECTIONS @ turning(solid.yaw).T) @ halves, solid.xy)


def moved(shape: Array, shift: Array) -> Array:
    """After a shift (..., 2)."""
    return np.asarray(shape + shift @ DIRECTIONS.T)


def swept(shape: Array, shift: Array) -> Array:
    """All that it covers during a shift (..., 2)."""
    return np.asarray(shape + np.maximum(shift @ DIRECTIONS.T, 0))


def gap_m(one: Array, other: Array) -> Array:
    """The widest strip that fits between two; negative by how deep they overlap."""
    return np.asarray(_strips(one, other).max(axis=-1))


def travel_m(moving: Array, fixed: Array, along: Array, apart_m: float) -> float:
    """How far one goes along a unit vector until it is so near the other. Infinite if never."""
    strips, closing = _strips(moving, fixed) - apart_m, DIRECTIONS @ along
    first_m = float((strips[closing > 1e-6] / closing[closing > 1e-6]).max())
    meets = (strips - max(first_m, 0.0) * closing).max() < 1e-6
    return first_m if meets else np.inf


def _strips(one: Array, other: Array) -> Array:
    return np.asarray(-np.roll(other, len(DIRECTIONS) // 2, axis=-1) - one)
