"""Whether an object stands at a place, and lies the way that the place asks."""

import math

import numpy as np

from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import length
from motormind_ros.core.places import EARLIER, Place
from motormind_ros.core.values import Truth
from motormind_ros.perception.localization.solid import Located, wrapped
from motormind_ros.perception.pointing.destination import heading_period, inside_by
from motormind_ros.perception.predicates.relations import Judgement, beyond

_ALIGNED_RAD = math.radians(10)  # nobody calls less than this askew
_YAW_ERROR_RAD = math.radians(5)  # of a long axis from depth
_OTHER_LEVEL_M = 0.02  # a base this far above the marked surface rests on something else
_SIDE_SLACK_M, _SIDE_SLACK = 0.01, 0.3  # two measurements of one footprint's side differ by less


def at_place(subject: Located, place: Place) -> Judgement:
    """For a resolved place. Where the model pointed is the place, so its aim is no error here."""
    thing = subject.solid
    error = math.hypot(subject.error_m, place.error_m * (place.method == "objects"))
    inside, off = inside_by(place, thing.xy), length(thing.xy - place.position[:2])
    truth = beyond(inside, error / 2, error / 2)
    where = f"{mm(abs(inside))} {'inside' if inside > 0 else 'outside'}"
    text = f"has its centre {where if place.region else f'{mm(off)} from'} (± {mm(error)})"
    text += f" the place {quoted(place.text)}"
    if truth is Truth.FALSE:
        return truth, text
    if place.method == EARLIER and place.outline_m and subject.measured:
        then = np.sort(np.linalg.norm(np.diff(place.outline[:3], axis=0), axis=1))
        now = np.sort([thing.width, thing.length])
        if (np.abs(now - then) > _SIDE_SLACK_M + _SIDE_SLACK * np.maximum(now, then)).any():
            sizes = " and covers ".join(f"{mm(long)} by {mm(wide)}" for wide, long in (then, now))
            return Truth.FALSE, f"{text}, but rests on another side: it covered {sizes}"
    if place.normal and subject.measured and thing.bottom - place.point_m[2] > _OTHER_LEVEL_M:
        return Truth.UNKNOWN, f"{text}, but rests on something higher"
    if place.heading_rad is None or thing.round:
        return truth, text
    if not subject.measured:
        return Truth.UNKNOWN, f"{text}, and no depth shows which way it lies"
    askew = abs(wrapped(thing.yaw - place.heading_rad, heading_period(thing)))
    aligned = beyond(_ALIGNED_RAD - askew, 0.0, _YAW_ERROR_RAD)
    text += f", and lies {math.degrees(askew):.0f} degrees off its heading"
    return truth if aligned is Truth.TRUE else aligned, text
