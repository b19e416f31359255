"""Whether the tool's true path has traced a line, or wiped a surface."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.sim.tasks.truth import ObjectState

TRACE_OFF_M, TRACE_ABOVE_M = 0.012, 0.02  # of the TCP, from the line
WIPE_ABOVE_M = 0.003  # a wiper's give, which the twin's rigid one lacks
WIPED_LINE, WIPED_AREA = 0.95, 0.8  # the share that the wiper must have passed over
_STEP_M = 0.002
_GRID = 12  # points along each side of a surface


@dataclass(frozen=True, eq=False)
class ToolSample:
    """Where the TCP was in the base frame, and the objects that were in the jaws."""

    time: float
    tcp_m: Array
    held: dict[str, ObjectState]


def _filled(corners: Array) -> Array:
    """Points along a polyline, at most `_STEP_M` apart."""
    legs = [
        np.linspace(start, end, math.ceil(length(end - start) / _STEP_M), endpoint=False)
        for start, end in itertools.pairwise(corners)
    ]
    return np.vstack([*legs, corners[-1:]])


def _marks(surface: ObjectState) -> Array:
    """Points of a line, or all over any other object's top, in the base frame."""
    x, y, z = surface.size_m / 2
    if surface.item.points_m:
        return surface.pose.apply(_filled(np.array([(*at, -z) for at in surface.item.points_m])))
    shares = (np.arange(_GRID) + 0.5) / _GRID * 2 - 1
    grid = [(i, j) for i in shares for j in shares]
    kept = [at for at in grid if not surface.item.shape.is_round or math.hypot(*at) <= 1]
    return surface.pose.apply([(i * x, j * y, z) for i, j in kept])


def is_traced(line: ObjectState, track: Sequence[ToolSample]) -> bool:
    """Whether the TCP has passed over all of it, without leaving it on the way."""
    if not track or not line.item.points_m:
        return False
    offsets = _filled(np.array([each.tcp_m for each in track]))[:, None] - _marks(line)
    near = np.hypot(offsets[..., 0], offsets[..., 1]) <= TRACE_OFF_M
    near &= offsets[..., 2] <= TRACE_ABOVE_M
    strokes = np.split(near, np.flatnonzero(~near.any(axis=1)))
    return any(stroke.any(axis=0).all() for stroke in strokes if len(stroke) > 1)


def is_wiped(surface: ObjectState, wiper: str, track: Sequence[ToolSample]) -> bool:
    """Whether the held wiper has covered enough of it, while down on it."""
    marks = _marks(surface)
    wiped = np.zeros(len(marks), bool)
    for one, other in itertools.pairwise(each.held.get(wiper) for each in track):
        if one and other:
            way = np.array([one.pose.position, other.pose.position])
            inside = (marks - _filled(way)[:, None]) @ one.pose.rotation
            give_m = WIPE_ABOVE_M * np.abs(one.pose.rotation[2])
            wiped |= (np.abs(inside) <= one.size_m / 2 + give_m).all(axis=2).any(axis=0)
    return bool(wiped.mean() >= (WIPED_LINE if surface.item.points_m else WIPED_AREA))
