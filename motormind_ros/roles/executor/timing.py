"""Puts waits before a motion, so that it makes its contact at a chosen moment."""

import math
from dataclasses import replace

from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.plan import Ending
from motormind_ros.core.settings.motion import MotionSettings
from motormind_ros.roles.executor.attempt_io import AttemptEnd
from motormind_ros.roles.executor.intercept import duration_s
from motormind_ros.roles.executor.route_builder import Resolved

_CONTACT_SHARE = 0.6  # of a stroke's time: it begins just off what it presses
_LATE_S = 0.3  # about as well as a moment can be told from frames; any later is another moment


def on_time(route: Resolved, due_s: float, now_s: float, limits: MotionSettings) -> Resolved:
    """The route, with its first step making contact at `due_s`. Times are the mission's.

    Raises `AttemptEnd` if that is too late, or if the mission's time is not known.
    """
    if not now_s:
        raise AttemptEnd(
            Ending.STALLED, "only the memory tells the mission's time, and it is silent"
        )
    first, *rest = route.batches
    wait_s = due_s - now_s - _CONTACT_SHARE * duration_s(first[:1], limits)
    if wait_s < -_LATE_S:
        late = f"the moment {due_s:.1f} s has passed: the arm was ready only at {now_s:.1f} s"
        raise AttemptEnd(Ending.STALLED, late)
    if wait_s <= 0:
        return route
    count = math.ceil(wait_s / limits.max_wait_s)
    waits = [(Primitive(Kind.WAIT, duration_s=wait_s / count),)] * count
    if len(first) < limits.max_primitives:  # then no check comes between the wait and the stroke
        first = (*waits.pop(), *first)
    return replace(route, batches=(*waits, first, *rest))
