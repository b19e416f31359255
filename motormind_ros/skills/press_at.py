"""A press at a chosen moment. The fingers wait just off the button, and no model is asked then."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import Field

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Reply
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Anchor
from motormind_ros.skills.base import AttemptState
from motormind_ros.skills.press import ABOVE_PRESS, PRESSED, Press

if TYPE_CHECKING:
    from motormind_ros.perception.skill_scene import SkillScene

_READY_M = 0.005  # this near to where it waits, the stroke takes the time that is allowed for it
_LATEST_S = 86400.0


class PressAtFields(Reply):
    """What the planner says of a timed press."""

    at_s: Annotated[float, Field(ge=0, le=_LATEST_S)]
    times: ClassVar[int] = 1


class PressAt(Press):
    """One stroke. There is none if its moment has passed when the fingers are ready."""

    name = "press_at"
    summary = "press at a given time"
    planner_text = (
        "press a button, the target, once at a chosen moment. The fingers go there first and "
        "wait, so leave time for that. To meet an event, look at its rhythm first. fields: at_s, "
        'the moment on the clock of "Time now". Its requirement has relation other.'
    )
    executor_text = (
        f"(1) Go to {ABOVE_PRESS}. The robot then waits for the moment, presses and backs off, "
        "so add no wait."
    )
    Fields: ClassVar[type[Reply]] = PressAtFields

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        offered = {each.name: each for each in super().anchors(scene)}
        if PRESSED not in offered or self.wants_wrist_view(scene):
            return list(offered.values())[:1]
        above, ready, down = offered[PRESSED].through
        if length(ready.position - scene.arm.pose.position) > _READY_M:
            purpose = "The closed fingers wait just off the button."
            waiting = replace(offered[PRESSED], name=ABOVE_PRESS, purpose=purpose)
            return [replace(waiting, pose=ready, through=(above,), slow_m=0.0)]
        way_m = length(down.position - ready.position) + length(above.position - down.position)
        slow_m = 0.0 if scene.rig.arm.compliant else way_m + _READY_M
        stroke = scene.arm.pose, down
        return [replace(offered[PRESSED], pose=above, through=stroke, slow_m=slow_m)]

    def due_s(self, state: AttemptState) -> float | None:
        return self.fields.at_s if state.survey.anchor(PRESSED) else None

    def follow_up(self, state: AttemptState) -> str:
        return PRESSED if state.survey.anchor(PRESSED) else names.RETREAT
