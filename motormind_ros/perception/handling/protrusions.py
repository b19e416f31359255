"""Room for a handle or a spout, which an object's solid leaves out and which turns with it.

Depth does not tell such a part from a close neighbour. So whatever stands just outside the solid is
taken both to turn with it and to stay. Depth may also miss a thin part, so a marked side is taken
to have one.
"""

from collections.abc import Sequence

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.perception.localization.solid import Solid, turning
from motormind_ros.perception.scene.occupancy import HeightMap

_SMEAR_M, _PROTRUDES_M = 0.008, 0.03  # outside its footprint
_RAISED_M = 0.01  # over its base
_AROUND_M = 0.3
_CLEAR_M = 0.012


def raised_around(heights: HeightMap, solid: Solid) -> Array:
    """The centres (N, 2) of the cells near it that rise above its base, without its own."""
    base_m = solid.bottom - float(heights.rig.table.z_at(solid.xy))
    cells = heights.centres[heights.above > base_m + _RAISED_M]
    outside_m = solid.outside_by(cells)
    return np.asarray(cells[(outside_m > _SMEAR_M) & (outside_m < _AROUND_M)])


def with_room_first(
    spots: Sequence[Array], solid: Solid, turn_rad: float, raised: Array, front: Array | None
) -> list[Array]:
    """The spots for its centre, but last those where a part may come down on something.

    `front` is the unit vector (x, y) towards its marked side.
    """
    parts = raised[solid.outside_by(raised) < _PROTRUDES_M]
    if front is not None:
        reaches_m = solid.radius_towards(front) + np.linspace(_SMEAR_M, _PROTRUDES_M - _SMEAR_M, 3)
        parts = np.vstack([parts, solid.xy + np.outer(reaches_m, front)])
    turned = (parts - solid.xy) @ turning(turn_rad)

    def is_tight(spot: Array) -> bool:
        moved = np.linalg.norm(spot + turned - parts, axis=1) > 2 * _CLEAR_M
        near = raised[np.linalg.norm(raised - spot, axis=1) < solid.length + 2 * _PROTRUDES_M]
        gaps_m = np.linalg.norm((spot + turned[moved])[:, None] - near, axis=2)
        return bool((gaps_m < _CLEAR_M).any())

    return sorted(spots, key=is_tight)
