"""Which cameras one frame set shows to be out of place, by the table, the arm and each other."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from motormind_ros.core.formatting import mm
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.cross_check.alignment import (
    Alignment,
    between_views,
    surface_points,
    with_arm,
)
from motormind_ros.perception.camera.cross_check.depth_view import DepthView, on_table

_ARM = ""  # as a witness; no camera has this name
_CLEARLY_MORE = 0.1  # of a share of conflicts


@dataclass
class _Comparisons:
    """Each camera's alignment with each other witness."""

    of: dict[str, dict[str, Alignment]] = field(default_factory=dict)

    def add(self, one: str, other: str, alignment: Alignment | None) -> None:
        if alignment:
            self.of.setdefault(one, {})[other] = self.of.setdefault(other, {})[one] = alignment

    def blamed(self, one: str, other: str) -> list[str]:
        """Of two that disagree, the one that third witnesses clearly fit worse, or else both."""
        thirds = self.of[one].keys() & self.of[other].keys()
        worse = sum(
            self.of[one][each].conflict_share - self.of[other][each].conflict_share
            for each in sorted(thirds)
        )
        return [one, other] if abs(worse) < _CLEARLY_MORE else [one if worse > 0 else other]


def misplaced(views: Mapping[str, DepthView], rig: Rig, arm: ArmState) -> dict[str, str]:
    """What is wrong with each such camera, in words. The arm must have stood still."""
    faults, levelled, compared = {}, {}, _Comparisons()
    for name, view in views.items():
        level, fault = on_table(view, rig)
        if level and view.camera.mount is Mount.FIXED and arm.joints_rad:
            compared.add(name, _ARM, seen := with_arm(level, rig, arm))
            if seen and seen.offset_m:
                fault = f"sees the arm {mm(seen.offset_m)} from where it is"
        if fault:
            faults[name] = fault
        elif level:
            levelled[name] = level, surface_points(level, rig)
    pairs = list(itertools.combinations(levelled, 2))
    for one, other in pairs:
        compared.add(one, other, between_views(*levelled[one], *levelled[other]))
    found = [(pair, compared.of.get(pair[0], {}).get(pair[1])) for pair in pairs]
    disputes = [(compared.blamed(*pair), pair, e.offset_m) for pair, e in found if e and e.offset_m]
    for blamed, pair, offset_m in sorted(disputes, key=lambda each: len(each[0])):
        if faults.keys().isdisjoint(pair):  # or a camera that is known to be wrong explains it
            for name in blamed:
                other = pair[name == pair[0]]
                faults[name] = f"sees things {mm(offset_m)} from where '{other}' does"
    return faults
