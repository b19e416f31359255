"""Whether a required end state holds, by geometry.

A measured false outranks the model, so it takes a clear margin over the error bars and views that
can be trusted. Everything in between is unknown.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.scene import Measurement
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Truth
from motormind_ros.perception.hand import Grip
from motormind_ros.perception.place import DIRECTIONS
from motormind_ros.perception.solid import Located
from motormind_ros.perception.tracks import key

_HEIGHT_ERROR_M = 0.008
_WORDS = {
    Relation.LEFT_OF: "to the left of",
    Relation.RIGHT_OF: "to the right of",
    Relation.IN_FRONT_OF: "in front of",
    Relation.BEHIND: "behind",
}


@dataclass(frozen=True, eq=False)
class Seen:
    located: Located
    trusted: bool  # two views agree, or one sees it where it was expected


def judge(
    requirement: Requirement,
    seen: Mapping[str, Seen],
    grip: Grip | None,
    arm: ArmState,
    settings: PerceptionSettings,
) -> Measurement:
    relation, names = requirement.relation, (requirement.subject, requirement.reference)
    if relation is Relation.HELD:
        return _held(requirement.subject, grip, arm)
    if relation is Relation.OTHER or not all(map(key, names)):
        return Measurement(Truth.UNKNOWN, "geometry cannot measure this")
    if grip and key(requirement.subject) == grip.load.phrase:
        return Measurement(Truth.FALSE, f"'{requirement.subject}' is still in the jaws")
    for name in names:
        if key(name) not in seen:
            return Measurement(Truth.UNKNOWN, f"no camera finds '{name}'; it may be hidden")
        if not seen[key(name)].trusted:
            return Measurement(Truth.UNKNOWN, f"no two views agree on where '{name}' is")
    subject, reference = (seen[key(name)].located for name in names)
    small, large = sorted((subject.solid, reference.solid), key=lambda solid: solid.length)
    coincide = length(small.centre - large.centre) < 0.008 and abs(small.top - large.top) < 0.008
    if coincide and small.length > 0.85 * large.length:
        return Measurement(Truth.UNKNOWN, f"the boxes of '{names[0]}' and '{names[1]}' coincide")
    error = math.hypot(subject.error_m, reference.error_m)
    if relation in (Relation.IN, Relation.ON):
        truth, text = _supported(subject, reference, relation, error)
    elif relation is Relation.NEAR:
        gap = max(subject.solid.gap_to(reference.solid), 0.0)
        truth = _beyond(settings.near_m - gap, 0.0, error)
        text = f"is {_mm(gap)} from the edge of"
    else:
        truth, text = _towards(subject, reference, relation, error)
    return Measurement(truth, f"'{names[0]}' {text} '{names[1]}' (± {_mm(error)})")


def _mm(metres: float) -> str:
    return f"{abs(metres) * 1e3:.0f} mm"


def _beyond(margin: float, for_true: float, for_false: float) -> Truth:
    if margin > for_true:
        return Truth.TRUE
    return Truth.FALSE if margin < -for_false else Truth.UNKNOWN


def _held(subject: str, grip: Grip | None, arm: ArmState) -> Measurement:
    gap = _mm(arm.opening_m)
    if arm.hold is Truth.FALSE:
        return Measurement(Truth.FALSE, f"the jaws are {gap} apart and hold nothing")
    if arm.hold is Truth.UNKNOWN or grip is None:
        return Measurement(Truth.UNKNOWN, f"the jaws are {gap} apart, and no hold is sensed")
    if grip.remarks or grip.load.phrase != key(subject):
        doubt = "; ".join(grip.remarks) or f"it was picked as '{grip.load.phrase}'"
        return Measurement(Truth.UNKNOWN, f"the jaws hold something {gap} wide; {doubt}")
    return Measurement(Truth.TRUE, f"the jaws closed where '{subject}' lay and hold {gap} of it")


def _supported(
    subject: Located, reference: Located, relation: Relation, error: float
) -> tuple[Truth, str]:
    thing, base = subject.solid, reference.solid
    inside = -float(base.outside_by(thing.xy))
    if inside < 0:
        return _beyond(inside, 0.0, error), f"has its centre {_mm(inside)} outside the edge of"
    place = f"has its centre {_mm(inside)} inside the edge"
    across = _beyond(inside, min(error / 2, base.width / 4), error)
    if not (subject.measured and reference.measured):
        # Two things cannot share a place on the table, but boxes do not say which is on top.
        sure = across is Truth.TRUE and thing.length < 0.9 * base.length
        return Truth.TRUE if sure else Truth.UNKNOWN, f"{place} (no height was measured) of"
    rise = thing.top - base.top
    text = f"{place}, and its top {_mm(rise)} {'above' if rise > 0 else 'below'} the top, of"
    if relation is Relation.IN:
        sunk = base.hollow and thing.bottom < base.top and rise < thing.width
        return across if sunk and thing.width < base.length else Truth.UNKNOWN, text
    if base.hollow and thing.length < base.length:
        return across, text
    if rise < -_HEIGHT_ERROR_M and not (base.hollow or thing.hollow):
        return Truth.FALSE, text
    return across if rise > _HEIGHT_ERROR_M else Truth.UNKNOWN, text


def _towards(
    subject: Located, reference: Located, relation: Relation, error: float
) -> tuple[Truth, str]:
    direction = DIRECTIONS[relation]
    offset = subject.solid.xy - reference.solid.xy
    along = float(offset @ direction)
    aside = length(offset - along * direction)
    # Far off to one side, or on top of it, people differ on whether the relation holds.
    plainly = max(error, aside, reference.solid.radius_towards(direction) / 2)
    side = _WORDS[relation] if along > 0 else f"short of being {_WORDS[relation]}"
    text = f"has its centre {_mm(along)} {side}, and {_mm(aside)} to the side of, that of"
    return _beyond(along, plainly, error), text
