"""The places that a plan names. Each dataclass mirrors the message of the same name."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.core.values import Ids

EARLIER = "earlier"  # the method of a place where an object stood before an earlier mission


@dataclass(frozen=True)
class ImageMark:
    """A box that a model drew on one camera's image, as shares of its width and height."""

    camera: str
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Place:
    """A point or a region on a surface, in metres in the base frame.

    It counts from its `objects` if it has any, and otherwise from `point_m`, which perception
    measures from the `marks`. A skill's scene has it resolved: at `position`, with neither objects
    nor an offset. Its numbers are tuples, so that a subgoal can be a key.
    """

    text: str
    marks: tuple[ImageMark, ...] = ()
    region: bool = False
    objects: tuple[str, ...] = ()  # the centre of one, or a point between two
    share: float = 0.5  # of the way from the first object to the second
    forward_m: float = 0.0
    left_m: float = 0.0
    heading_rad: float | None = None  # of the long axis of what is set there
    turn_rad: float | None = None  # or how far to turn that about z, from how it stands
    point_m: tuple[float, ...] = ()
    normal: tuple[float, ...] = ()  # empty if no depth has shown the surface there
    outline_m: tuple[float, ...] = ()  # a region's corners, or an earlier footprint's: x, y, x, …
    error_m: float = 0.0  # meant to cover the truth 19 times in 20
    method: str = ""  # "depth", "rays", "plane", "objects" or "earlier"
    cameras: tuple[str, ...] = ()

    @property
    def position(self) -> Array:
        """`point_m` as a vector."""
        return np.array(self.point_m)

    @property
    def outline(self) -> Array:
        """Its convex outline (N, 2). A marked point has no rows."""
        return np.array(self.outline_m).reshape(-1, 2)

    @property
    def slope_rad(self) -> float:
        """How far the surface is from level, or 0 if that is not known."""
        return math.acos(min(self.normal[2], 1.0)) if self.normal else 0.0


class PlaceFinder(Protocol):
    """Whatever measures the planner's places."""

    async def point(
        self, ids: Ids, observation_id: str, places: tuple[Place, ...]
    ) -> tuple[list[Place], list[str]]:
        """Each place as it is resolved now, and why it cannot be used or else nothing."""
        ...
