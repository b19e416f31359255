"""A planned release of the payload, and the choice among several."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.geometry import Pose
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.perception import PerceptionSettings

T = TypeVar("T")

_MOST_TRIES = 24  # each is a route for the whole arm


@dataclass(frozen=True, eq=False)
class Placement:
    """The TCP's pose at the release in the base frame, the jaws' gap after it, and the fall."""

    pose: Pose
    opening_m: float
    fall_m: float
    beside: Pose | None = None  # it comes down here, and slides to `pose`
    short_m: float = 0.0  # the tool keeps it this much farther from the receiver than was asked
    height_error_m: float = 0.0  # of what it lands on


def drop_m(rig: Rig, settings: PerceptionSettings) -> float:
    """How far above its support a payload is let go."""
    return max(settings.drop_m, rig.workspace.floor_margin_m + 0.001)


def first_clear(ranked: Iterable[T], in_the_way: Callable[[T], str]) -> T:
    """The best that has nothing in its way. Raises `NoAnchor` with what stops the best of all."""
    causes = []
    for each in islice(ranked, _MOST_TRIES):
        if not (cause := in_the_way(each)):
            return each
        causes.append(cause)
    raise NoAnchor(causes[0])
