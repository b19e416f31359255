"""Where the things go that a step pushes: level, and with the tool from when it meets them."""

from collections.abc import Sequence

import numpy as np

from motormind_ros.core.envelope.margins import Sweep
from motormind_ros.core.envelope.obstacles import PUSHED
from motormind_ros.core.formatting import quoted
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.scene.model import SMEAR_M, Touch
from motormind_ros.core.scene.proximity import Shapes

_LEAST_M = 0.0005  # a shorter level travel pushes nothing
_OFF_ITS_SUPPORT_M = 0.008  # what is lower than this over its underside is what it slides on


def pushed_shapes(
    things: Sequence[Touch], slid_m: Sequence[Array], tool: Shapes, sweep: Sweep
) -> tuple[list[Shapes], list[Array]]:
    """Each thing that moves, at every pose of the sweep, and how far all have slid by its end.

    `slid_m` is how far they had before. A thing pushes those that it meets in turn.
    """
    way = (sweep.positions - sweep.positions[0]) * [1, 1, 0]
    slid, waiting, pushers = list(slid_m), list(range(len(things))), [tool]
    for pusher in pushers if length(way[-1]) > _LEAST_M else ():  # grows as things are met
        for index in list(waiting):
            thing = things[index]
            centre, half_m = thing.pose.position + slid[index], thing.size_m / 2 - SMEAR_M
            half_m = np.maximum(half_m, _LEAST_M)
            met = _first_meeting(pusher, centre, thing.pose.rotation, half_m, way[-1])
            if met is None:
                continue
            shifts = np.where(np.arange(len(way))[:, None] > met, way - way[met], 0.0)
            raised = np.array([0, 0, min(_OFF_ITS_SUPPORT_M / 2, half_m[2] / 2)])
            pushers.append(
                Shapes(
                    [f"{PUSHED} {quoted(thing.label)}"],
                    (centre + raised + shifts)[:, None],
                    np.tile(thing.pose.rotation, (len(way), 1, 1, 1)),
                    (half_m - raised)[None],
                    np.zeros(1),
                    np.array([thing.round]),
                )
            )
            slid[index] = slid[index] + shifts[-1]
            waiting.remove(index)
    return pushers[1:], slid


def _first_meeting(
    pusher: Shapes, centre: Array, axes: Array, half_m: Array, way: Array
) -> int | None:
    """The first pose at which a shape is against the box, and has it ahead."""
    apart = centre - pusher.centres_m
    spans = np.abs(axes.T @ pusher.axes)
    by_box = np.abs(apart @ axes) - half_m - (spans * pusher.half_m[:, None]).sum(axis=3)
    by_shape = np.abs(np.einsum("nsi,nsij->nsj", apart, pusher.axes)) - pusher.half_m
    by_shape -= half_m @ spans
    meets = (np.maximum(by_box, by_shape).max(axis=2) < 0) & (apart @ way > 0)
    return int(meets.any(axis=1).argmax()) if meets.any() else None
