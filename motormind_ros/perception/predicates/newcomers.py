"""What depth shows in or on a receiver that was not there at the mission's start."""

import numpy as np

from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.perception.localization.point_cloud import thinned
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.scene.difference import (
    Difference,
    Snapshot,
    patches,
    raised,
    seen_through,
)
from motormind_ros.perception.tracking.matching import is_explained
from motormind_ros.perception.tracking.tracks import Track

_UNMOVED_M = 0.004  # a smaller shift is within the error bar
_SLACK_M = 0.006  # the error of a measured shift
_ABOVE_M = 0.1  # what is farther above a receiver's top does not lie on it
_REFUTED = 0.3  # of a solid's points
_PROBES = 200


def is_refuted(solid: Solid, then: Snapshot) -> bool:
    """Whether a snapshot shows free space where this solid's surface would be."""
    points = thinned(solid.points()[0], _PROBES)
    return solid.surface is not None and any(
        seen_through(points, shot, shot, _SLACK_M).mean() > _REFUTED for shot in then.look.shots
    )


def new_in(
    receiver: Track, origin: Solid | None, others: list[Track], difference: Difference
) -> Array:
    """Points (N, 3) over the receiver that lie on none of the others, and whose place was free.

    `origin` is the receiver at the start. What lay in it then has moved along, so without an
    origin, as for a drawer that was shut, nothing can be told to be new.
    """
    now, found = difference.now, [np.empty((0, 3))]
    if origin is None:
        return found[0]
    solid = receiver.solid_at(now.look.time_s)
    back = vector(*(origin.xy - solid.xy), 0.0)
    moved = length(back) > _UNMOVED_M
    if moved:
        back[2] = origin.top - solid.top
    for view in difference.views:
        if not (view.then.has_depth and view.now.has_depth and (moved or view.covered.any())):
            continue
        points, cells = raised(view.now, now.body)
        own = points[cells]
        over = (own[:, 2] > solid.bottom) & (own[:, 2] < solid.top + _ABOVE_M)
        cells[cells] = over & (solid.outside_by(own) < 0)
        cells[cells] = ~is_explained(points[cells], others, now.look.time_s)
        if moved:
            cells[cells] = seen_through(points[cells] + back, view.now, view.then, _SLACK_M)
        else:
            cells &= view.covered
        found.append(points[patches(cells, points, view.now)])
    return np.vstack(found)
