"""A track: the object that a phrase means in one mission, with its position and velocity."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np

from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.observations import Fix
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.tracking.appearance import Appearance
from motormind_ros.perception.tracking.colour_search import Blob

_SAME_PLACE_M = 0.04
_SAME_VELOCITY = 0.3  # of the speed
# A choice among close-ups outweighs the locator's views, which have made the mistake once already.
IDENTIFIED = MappingProxyType({"close-ups": 100})


def key(phrase: str) -> str:
    """A phrase in the form that tracks are stored under: case-folded, with single spaces."""
    return " ".join(phrase.casefold().split())


@dataclass(frozen=True, eq=False)
class Track:
    """One object over time. Positions are in m and velocities (x, y) in m/s, in the base frame."""

    label: str  # what the source of boxes called it
    located: Located
    seen_s: float = 0.0  # the time of `located` and `blobs`
    appearance: Appearance | None = None
    blobs: tuple[Blob, ...] = ()
    first: Solid | None = None  # as it was when it was first measured
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    creep: Array = field(default_factory=lambda: np.zeros(2))  # m/s, by a shift too small to count
    path: tuple[Array, ...] = ()  # time, x and y, for as long as it has kept to one straight line
    votes: Mapping[str, int] = field(default_factory=dict)  # by voter: 1 for it, -1 against
    rivals: tuple["Track", ...] = ()  # what other views took the phrase to mean
    confirmed: bool = False  # clearly more views chose it than did not
    wrist_checked: bool = False  # the wrist camera has refined it from the hover, or has tried
    moved: bool = False  # by the robot, so a phrase that names its place is out of date
    stale: bool = False  # something happened to it, so it may be anywhere nearby
    remarks: tuple[str, ...] = ()
    support_z: float | None = None  # the least top of a known object that it lies on

    @property
    def score(self) -> int:
        """The views that chose it, less those that voted against it."""
        return sum(self.votes.values())

    @property
    def is_identified(self) -> bool:
        """Whether the model chose it among close-ups of all the objects."""
        return IDENTIFIED.items() <= self.votes.items()

    @property
    def is_moving(self) -> bool:
        return bool(self.velocity.any())

    def solid_at(self, time_s: float) -> Solid:
        """Its solid, extrapolated at constant velocity to a time of the world's clock."""
        solid = self.located.solid
        return solid.at(solid.xy + self.velocity * (time_s - self.seen_s))

    def located_at(self, time_s: float) -> Located:
        """Its estimate at that time. At rest it is the same instance, so plans on it are kept."""
        return (
            replace(self.located, solid=self.solid_at(time_s)) if self.is_moving else self.located
        )

    def fix(self, label: str, time_s: float) -> Fix:
        """Its estimate at that time, as it is published."""
        return replace(self.located_at(time_s).fix(label), velocity_m_s=vector(*self.velocity))

    def in_words(self) -> str:
        """Its position, size, method and remarks on one line, in millimetres."""
        located, solid = self.located, self.located.solid
        moving = [f"moving at {length(self.velocity) * 1e3:.1f} mm/s"] * self.is_moving
        return (
            f"x {solid.xy[0] * 1e3:.0f}, y {solid.xy[1] * 1e3:.0f} mm "
            f"± {located.error_m * 1e3:.0f}, {solid.length * 1e3:.0f} × {solid.width * 1e3:.0f} × "
            f"{solid.height * 1e3:.0f} mm, by {located.method} ({', '.join(located.cameras)})"
            + "".join(f"; {remark}" for remark in (*moving, *self.remarks))
        )

    def displaced(self, located: Located, time_s: float, stale: bool) -> "Track":
        """The same object, where the robot has put it and no camera has yet seen it."""
        return replace(
            self,
            located=located,
            seen_s=time_s,
            blobs=(),
            velocity=np.zeros(2),
            creep=np.zeros(2),
            path=(),
            wrist_checked=False,
            moved=True,
            stale=stale,
            remarks=(),
            support_z=None,
        )


def same_object(one: Located, two: Located) -> bool:
    """Whether two estimates are of about the same size, in about the same place."""
    small, large = sorted((one.solid.length, two.solid.length))
    reach = max(_SAME_PLACE_M, one.error_m + two.error_m)
    return length(one.solid.xy - two.solid.xy) < reach and small > 0.5 * large


def velocities(tracks: Iterable[Track]) -> list[Array]:
    """One for each conveyor that carries some of these tracks, as it was last measured."""
    found: list[Array] = []
    for track in sorted((e for e in tracks if e.is_moving), key=lambda each: -each.seen_s):
        if all(length(track.velocity - each) > _SAME_VELOCITY * length(each) for each in found):
            found.append(track.velocity)
    return found
