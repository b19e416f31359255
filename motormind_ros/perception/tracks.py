"""What one mission has chosen each phrase to mean, and where those objects are now."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.scene import Mount
from motormind_ros.perception.fusion import Candidate
from motormind_ros.perception.look import Look
from motormind_ros.perception.segment import Patch
from motormind_ros.perception.solid import Located, Solid

_SAME_PLACE_M = 0.04
_SAME_TOP_M = 0.01
_SEEN_THROUGH_M = 0.008
_GONE_SHARE = 0.3
_WITNESSES = 200


def key(phrase: str) -> str:
    return " ".join(phrase.casefold().split())


@dataclass(frozen=True, eq=False)
class Track:
    label: str  # what the source of boxes called it
    located: Located
    surfaces: tuple[tuple[str, Patch], ...] = ()  # by camera, to notice when it is gone
    rivals: tuple[Candidate, ...] = ()  # what as many other views took the phrase to mean
    confirmed: bool = False  # two views agree on it, and fewer on anything else
    attempt: str = ""  # in which it was located
    looked_closely: bool = False
    moved: bool = False  # by the robot, so a phrase that names its place is out of date
    stale: bool = False
    remarks: tuple[str, ...] = ()
    seen_s: float = 0.0
    velocity: Array = field(default_factory=lambda: np.zeros(2))

    def solid_at(self, time_s: float) -> Solid:
        solid = self.located.solid
        return solid.at(solid.xy + self.velocity * (time_s - self.seen_s))

    @classmethod
    def chosen(cls, found: Sequence[Candidate], earlier: "Track | None") -> "Track":
        """The object with the most views. Among equals, the one that was chosen before."""

        def rank(candidate: Candidate) -> tuple[bool, bool]:
            same = earlier is not None and same_object(earlier.located, candidate.located)
            return not same, not candidate.located.measured

        most = len(found[0].views)
        best, *rivals = sorted((each for each in found if len(each.views) == most), key=rank)
        others = [each for each in found if each is not best]
        located = _reconciled(best.located, earlier)
        remarks = []
        for other in others:
            apart = length(other.located.solid.xy - located.solid.xy)
            located = replace(located, disagreement_m=max(located.disagreement_m, apart))
            remarks.append(
                f"the views disagree: {' and '.join(other.located.cameras)} chose "
                f"'{other.label}', {apart * 1e3:.0f} mm away, which was set aside"
            )
        return cls(
            best.label,
            located,
            tuple((each.sighting.shot.name, each.patch) for each in best.views if each.patch),
            tuple(rivals),
            confirmed=most > 1 and not rivals,
            moved=earlier is not None and earlier.moved,
            remarks=tuple(remarks),
        )

    def is_gone(self, look: Look) -> bool:
        """Whether a fixed camera now sees through the place where it saw the object's surface."""
        for shot in look.mounted(Mount.FIXED):
            patch = dict(self.surfaces).get(shot.name)
            if patch is None or shot.noise_m is None:
                continue
            every = slice(None, None, max(1, len(patch.points) // _WITNESSES))
            columns, rows = patch.pixels[every].astype(int).T
            then = shot.pose.inverse().apply(patch.points[every])[:, 2]
            farther = shot.depth_m[rows, columns] - then > _SEEN_THROUGH_M + 4 * shot.noise_m
            if np.mean(farther) > _GONE_SHARE:
                return True
        return False


def _reconciled(now: Located, earlier: Track | None) -> Located:
    """Depth cannot tell where one stacked thing ends and the next begins, but history can."""
    if earlier is None or not (earlier.located.measured and same_object(earlier.located, now)):
        return now
    solid, before = now.solid, earlier.located.solid
    if not now.measured:
        return replace(now, solid=before.at(solid.xy))
    if abs(solid.top - before.top) < _SAME_TOP_M:
        return replace(now, solid=replace(solid, bottom=solid.top - before.height))
    if solid.top > before.top and not earlier.stale:  # something stands on it
        return earlier.located
    return now


def same_object(one: Located, two: Located) -> bool:
    """About the same size, in about the same place."""
    small, large = sorted((one.solid.length, two.solid.length))
    reach = max(_SAME_PLACE_M, one.error_m + two.error_m)
    return length(one.solid.xy - two.solid.xy) < reach and small > 0.5 * large
