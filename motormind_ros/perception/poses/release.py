"""A planned release of the payload, and the choice among several."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import numpy as np

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.perception import PerceptionSettings

_MOST_TRIES = 14  # each is a route for the whole arm
_AHEAD_M = 0.04  # a point this far ahead of the TCP stands for the tool's heading
_ALIKE_M = 0.012


class _Move(Protocol):
    @property
    def positions(self) -> Array: ...


T = TypeVar("T", bound=_Move)


@dataclass(frozen=True, eq=False)
class Placement:
    """The TCP's pose at the release in the base frame, the jaws' gap after it, and the fall."""

    pose: Pose
    opening_m: float
    fall_m: float
    beside: Pose | None = None  # it comes down here, and slides to `pose`
    short_m: float = 0.0  # the tool keeps it this much farther from the receiver than was asked
    height_error_m: float = 0.0  # of what it lands on

    @property
    def positions(self) -> Array:
        """See `positions_of`: where it comes down and where it lets go."""
        return positions_of(self.beside or self.pose, self.pose)


def positions_of(start: Pose, end: Pose) -> Array:
    """Points (3, 3) that move as a straight move's ends do, or as the tool turns."""
    return np.array([start.position, end.position, end.apply([_AHEAD_M, 0.0, 0.0])])


def drop_m(rig: Rig, settings: PerceptionSettings) -> float:
    """How far above its support a payload is let go."""
    return max(settings.drop_m, rig.workspace.floor_margin_m + 0.001)


def first_clear(ranked: Iterable[T], in_the_way: Callable[[T], str]) -> T:
    """The best that has nothing in its way. Raises `NoAnchor` with what stops the best of all.

    What is like one that has failed, in place and in heading, is passed over, and ever more widely.
    """
    causes, failed = list[str](), list[Array]()
    for each in ranked:
        reach_m = _ALIKE_M * (1 + len(failed) / 5)
        if any(np.abs(each.positions - e).max() < reach_m for e in failed):
            continue
        if not (cause := in_the_way(each)):
            return each
        causes.append(cause)
        failed.append(each.positions)
        if len(causes) == _MOST_TRIES:
            break
    raise NoAnchor(causes[0] if causes else "there is no way to do that")
