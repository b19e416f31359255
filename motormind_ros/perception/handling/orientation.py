"""The orientation that an object must end in, and whether a measurement shows that it has."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, vector
from motormind_ros.core.observations import Measurement
from motormind_ros.core.values import Truth
from motormind_ros.perception.grasping.tilted import spine_of
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS, bounds
from motormind_ros.perception.localization.solid import Located, Solid, heading, turning, wrapped

_ALIGNED_RAD = math.radians(6)  # nearer than this to its heading, it is not taken up again
_ASKEW_RAD = (math.radians(11), math.radians(20))  # measured within the first, or beyond the second
_ELONGATED = 1.5  # a mug with its handle is less than this much longer than wide
_HEIGHT_SLACK_M, _HEIGHT_SLACK = 0.008, 0.1
_END, _NECK = 0.15, 0.75  # over this share of its length, a bottle is this much narrower
_OUTER = 0.6  # of the way from its middle to a side: a mark farther out means that side
_ROD = 0.3  # a lying thing whose width and height differ by less has only its ends to stand on


class Aim(Enum):
    """Where a direction that is fixed in the object must point."""

    UP = auto()
    UP_OR_DOWN = auto()
    LEVEL = auto()
    HEADING = auto()


@dataclass(frozen=True, eq=False)
class Orientation:
    """A goal. `axis` is a unit vector of the object, in the base frame as the object now rests."""

    axis: Array
    aim: Aim
    heading_rad: float = 0.0

    def after(self, rotation: Array) -> "Orientation":
        """The same goal, once the object has turned by this base-frame rotation."""
        return replace(self, axis=rotation @ self.axis)

    @property
    def tips(self) -> int:
        """How many quarter turns about a level axis remain."""
        from_up = round(math.acos(np.clip(self.axis[2], -1, 1)) / (math.pi / 2))
        left = {Aim.UP: from_up, Aim.UP_OR_DOWN: from_up % 2, Aim.LEVEL: 1 - from_up % 2}
        return left.get(self.aim, 0)

    @property
    def turn_rad(self) -> float:
        """The turn about z that remains."""
        if self.aim is not Aim.HEADING:
            return 0.0
        return wrapped(self.heading_rad - math.atan2(self.axis[1], self.axis[0]))

    @property
    def is_met(self) -> bool:
        return not self.tips and abs(self.turn_rad) < _ALIGNED_RAD


def standing(solid: Solid, top: Array | None) -> Orientation:
    """On end. `top` is a point on the part that goes up; without it, a neck does, or either end."""
    along, size_m = spine_of(solid)
    if solid.round or solid.hollow or solid.height > solid.length:
        return Orientation(vector(z=1), Aim.UP)
    if top is not None:
        axes = turning(solid.yaw)
        shares = axes @ (top[:2] - solid.xy) / [solid.length / 2, solid.width / 2]
        if not along[2] and abs(solid.width - solid.height) < _ROD * solid.width:
            shares[1] = 0.0
        side = int(np.abs(shares).argmax())
        if not along[2] or abs(shares[side]) > _OUTER:
            return Orientation(vector(*math.copysign(1, shares[side]) * axes[side]), Aim.UP)
    if along[2]:
        return Orientation(along, Aim.UP)
    offsets = solid.points()[0] - solid.centre
    for end in along, -along:
        across = offsets[offsets @ end > (0.5 - _END) * size_m, :2] @ turning(solid.yaw)[1]
        if len(across) >= LEAST_POINTS and np.ptp(bounds(across)) < _NECK * solid.width:
            return Orientation(end, Aim.UP)
    return Orientation(along, Aim.UP_OR_DOWN)


def lying(solid: Solid) -> Orientation:
    """On any side."""
    return Orientation(spine_of(solid)[0], Aim.LEVEL)


def turned_over() -> Orientation:
    """With what is now its underside on top."""
    return Orientation(vector(z=-1), Aim.UP)


def facing(front_rad: float, wanted_rad: float) -> Orientation:
    """Turned about z, until what has the one heading now has the other."""
    return Orientation(vector(*heading(front_rad)), Aim.HEADING, wanted_rad)


def askew_rad(now: Solid, expected: Solid) -> float | None:
    """How far it is measured to be turned from what was expected; None if no outline shows it."""
    both = is_elongated(now) and is_elongated(expected)
    return wrapped(now.yaw - expected.yaw, math.pi) if both else None


def is_elongated(solid: Solid) -> bool:
    """Whether its footprint is long enough for depth to give its heading."""
    return solid.length >= _ELONGATED * solid.width


def rests_as(now: Located, expected: Solid, with_heading: bool) -> Measurement:
    """Whether depth shows it resting as the jaws left it, by its height and its outline."""
    if not now.measured or now.method == "carried":
        return Measurement(Truth.UNKNOWN, "no depth has shown it since")
    slack_m = _HEIGHT_SLACK_M + _HEIGHT_SLACK * expected.height
    off_m = abs(now.solid.top - expected.top)
    text = (
        f"it is {mm(now.solid.top - expected.bottom)} tall, against {mm(expected.height)} expected"
    )
    if off_m > slack_m:
        return Measurement(Truth.FALSE if off_m > 2 * slack_m else Truth.UNKNOWN, text)
    if not with_heading or (askew := askew_rad(now.solid, expected)) is None:
        return Measurement(Truth.TRUE, text)
    truth = (Truth.TRUE, Truth.UNKNOWN, Truth.FALSE)[sum(abs(askew) > e for e in _ASKEW_RAD)]
    return Measurement(truth, f"its outline lies {abs(math.degrees(askew)):.0f} degrees off that")
