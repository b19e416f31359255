"""Putting the free end of a payload into an opening, along the opening's axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import DIRECTIONS, mm
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.values import Truth
from motormind_ros.skills.place import Place

if TYPE_CHECKING:
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene
    from motormind_ros.perception.sticks.holes import Hole

_FACING = {"top": "up", "left": "left", "right": "right", "near": "back", "far": "forward"}
_HOME_M = 0.005  # an end that came this near to its depth is in; one that met the rim is not


class InsertFields(Reply):
    """What the planner says of an insertion."""

    side: Literal["top", "left", "right", "near", "far"] = "top"
    depth_mm: Annotated[float, Field(ge=10, le=200)] = 30


class Insert(Place):
    """Ends with the payload let go in the opening, and the fingers clear."""

    name = "insert"
    summary = "a peg into a hole"
    planner_text = (
        "put the free end of the held target straight into a hole in the receiver, let go, and "
        "withdraw. Take a target that lies flat with pick_at, by the end that stays outside. If "
        "that side has several holes, give one place on the right one. Write relation in. fields: "
        "side, of the receiver, in the robot's directions; depth_mm, how far in. Its requirement "
        "has relation other."
    )
    executor_text = "(1) Go to place, and open. (2) Go to retreat. The robot may do part 2 unasked."
    Fields: ClassVar[type[Reply]] = InsertFields
    most_places = 1
    achieves = frozenset({Relation.IN})
    usual_anchors = ()

    short_m: float | None = None  # the nearest that the TCP has come to the end of its way
    hole: Hole | None = None
    _inserted: Anchor | None = None

    def check_step(self) -> None:
        if not self.subgoal.receiver:
            raise Rejected("an insert needs the object with the hole as its receiver")

    def on_arm_state(self, arm: ArmState) -> None:
        if self._inserted:
            apart_m = length(arm.pose.position - self._inserted.pose.position)
            self.short_m = apart_m if self.short_m is None else min(self.short_m, apart_m)

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        if scene.grip is None:
            return super().anchors(scene)
        if scene.receiver is None:
            return ()
        if scene.receiver_track and scene.receiver_track.is_moving:
            raise NoAnchor("the receiver is moving, and a hole must stand still")
        facing, depth_m = DIRECTIONS[_FACING[self.fields.side]], self.fields.depth_mm / 1000
        entered = self.short_m is not None and self.short_m < depth_m
        # A payload that is near hides the opening, so that is kept until the receiver moves.
        if self.hole and not entered and self.hole.has_moved(scene.receiver.solid):
            self._inserted = None
        if self._inserted is None:
            self.hole = scene.sticks.hole(facing, depth_m)
            self._inserted, self.short_m = scene.sticks.inserted(self.hole, depth_m), None
        return [self._inserted]

    def wants_wrist_view(self, scene: SkillScene) -> bool:
        return False

    def end_state(self) -> Requirement | None:
        return self.own_end_state()

    def measure(self, scene: EndScene) -> Measurement:
        tried = [each for each in scene.attempts_for(self.subgoal) if each.short_m is not None]
        if not tried:
            return Measurement(Truth.FALSE, "nothing has been brought to the hole")
        last = tried[-1]
        words = f"the held end came to {mm(last.short_m)} from its full depth in the hole"
        if last.short_m >= _HOME_M:
            return Measurement(Truth.FALSE, words)
        if scene.subject is None:
            return Measurement(Truth.UNKNOWN, f"{words}, but no camera shows it there now")
        found = last.hole.holds(scene.subject.located, scene.reference and scene.reference.located)
        return Measurement(found.truth, f"{words}; {found.evidence}")
