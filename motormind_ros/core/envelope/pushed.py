"""Where the things go that a step pushes: level, and with the tool from when it meets them."""

from collections.abc import Sequence

import numpy as np

from motormind_ros.core.envelope.margins import Sweep
from motormind_ros.core.envelope.obstacles import PUSHED
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SMEAR_M, Obstruction, SceneModel, Touch
from motormind_ros.core.scene.proximity import Shapes
from motormind_ros.core.scene.support import falls_on_the_way_m

_LEAST_M = 0.0005  # a shorter level travel pushes nothing
_OFF_ITS_SUPPORT_M = 0.008  # what is lower than this over its underside is what it slides on
# Of its length along the push: a thing that is so tall topples if it is pushed from so high.
_TALL, _TIPPING = 1.5, 0.75
_STRIDE = 3  # poses of a sweep between two looks at the support


def pushed_shapes(
    things: Sequence[Touch], slid_m: Sequence[Array], tool: Shapes, sweep: Sweep
) -> tuple[list[tuple[Touch, Shapes]], list[Array]]:
    """Each thing that moves, at every pose of the sweep, and how far all have slid by its end.

    `slid_m` is how far they had before. A thing pushes those that it meets in turn. Raises
    `Refusal` if the tool would topple one.
    """
    way = (sweep.positions - sweep.positions[0]) * [1, 1, 0]
    slid, waiting, pushers = list(slid_m), list(range(len(things))), [tool]
    moved: list[Touch] = []
    for pusher in pushers if length(way[-1]) > _LEAST_M else ():  # grows as things are met
        for index in list(waiting):
            thing = things[index]
            centre, half_m = thing.pose.position + slid[index], thing.size_m / 2 - SMEAR_M
            half_m = np.maximum(half_m, _LEAST_M)
            met = _first_meeting(pusher, centre, thing.pose.rotation, half_m, way[-1])
            if met is None:
                continue
            if pusher is tool:
                _refuse_toppling(thing, half_m, tool.bottoms_m[met].min(), way[-1], sweep.pose(met))
            moved.append(thing)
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
    return list(zip(moved, pushers[1:], strict=True)), slid


def refuse_a_fall(
    thing: Touch, moving: Shapes, sweep: Sweep, scene: SceneModel, rig: Rig, most_m: float
) -> None:
    """Raises `Refusal` if it is pushed off what it stands on.

    The table is only known to reach as far as the workspace.
    """
    half_m = np.maximum(thing.size_m / 2 - SMEAR_M, _LEAST_M)
    at = np.append(np.arange(0, len(moving.centres_m), _STRIDE), len(moving.centres_m) - 1)
    places = np.column_stack([moving.centres_m[at, 0, :2], thing.pose.position[2].repeat(len(at))])
    low, high = rig.workspace.min_m[:2], rig.workspace.max_m[:2]
    outside_m = np.maximum(low - places[:, :2], places[:, :2] - high).max(axis=1)
    off, what = outside_m > max(outside_m[0], 0.0), "out of the workspace"
    height_m = places[0, 2] - half_m[2] - rig.table.z_at(places[0])
    if not off.any() and height_m + SMEAR_M > most_m:
        falls_m = falls_on_the_way_m(scene, rig, thing.pose, half_m, places)
        off = falls_m + SMEAR_M > most_m
        what = f"off what it stands on, to fall {mm(falls_m.max())}"
    if off.any():
        first = int(off.argmax())
        raise _refusal(thing, what, places[first], sweep.pose(at[first]))


def _refuse_toppling(thing: Touch, half_m: Array, lowest_z: float, way: Array, tcp: Pose) -> None:
    along = np.abs(way @ thing.pose.rotation) / length(way)
    length_m = 2 * (half_m[0] if thing.round else along @ half_m)
    height_m = lowest_z - (thing.pose.position[2] - half_m[2])
    if 2 * half_m[2] > _TALL * length_m and height_m > _TIPPING * length_m:
        what = f"{mm(height_m)} above its base, which would topple it"
        raise _refusal(thing, what, thing.pose.position, tcp)


def _refusal(thing: Touch, what: str, place: Array, tcp: Pose) -> Refusal:
    text, part = f"would push {quoted(thing.label)} {what}", f"{PUSHED} {quoted(thing.label)}"
    return Refusal(text, Obstruction(f"it {text}", part, thing.label, place, tcp))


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
