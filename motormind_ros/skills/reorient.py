"""Standing an object up, laying it down, turning it over, or turning it about the vertical."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import quoted
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.plan import Relation
from motormind_ros.core.values import Truth
from motormind_ros.skills.handling import Handling, earlier

if TYPE_CHECKING:
    from motormind_ros.perception.handling.orientation import Orientation
    from motormind_ros.perception.handling.reorienting import Reorienting
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene

_LEAST_LEVER_M = 0.012  # a mark nearer than this to the object's middle gives no direction
_ON_IT_M = 0.03  # a handle may stand this far out of what depth shows of an object


class ReorientFields(Reply):
    """How the object must end."""

    to: Literal["upright", "on_side", "over", "turned", "facing", "facing_robot"]
    degrees: Annotated[float, Field(ge=-360, le=360)]


class Reorient(Handling):
    """Leaves the object on its own spot if there is room, and takes a second grasp if it must."""

    name = "reorient"
    summary = "stand up, lay down, turn, face"
    planner_text = (
        "grasp the target, turn it, and set it down where it was. It needs no pick or place. Its "
        "relation and its requirement's are other, with the target as subject. Its receiver is "
        '"" unless said here. Its fields are to and degrees, which is 0 unless said here. to is '
        "one of: upright, to stand a lying thing on end, with one place on the end that must go up "
        "unless either will do; on_side, to lay it down; over, to put its underside on top; "
        "turned, by degrees anticlockwise from above; facing, with one place on the part that "
        "must face the receiver or, with no receiver, the heading degrees (0 forward, 90 left); "
        "facing_robot, with such a place. For a thin part, you may mark the target's top edge "
        "over it."
    )
    executor_text = (
        "(1) Go to above_target, if it is offered. (2) Go to grasp, and close. (3) Go to place, "
        "which turns the payload on the way, and open. (4) Go to retreat. If a second grasp is "
        "needed, these are offered again."
    )
    Fields = ReorientFields
    most_places = 1
    takes_receiver = True

    work: Reorienting | None = None

    def check_step(self) -> None:
        to, step = self.fields.to, self.subgoal
        if to.startswith("facing") and not step.places:
            raise Rejected(f"{quoted(step.text)} needs a place on the part that must face that way")
        if to == "turned" and not self.fields.degrees % 360:
            raise Rejected(f"{quoted(step.text)} needs the degrees to turn by")
        if (step.receiver and to != "facing") or step.relation is not Relation.OTHER:
            raise Rejected(
                f"{quoted(step.text)} takes relation other, and a receiver only to face it: "
                "move the target in subgoals of its own"
            )

    def resume(self, scene: SkillScene) -> None:
        from motormind_ros.perception.handling.reorienting import Reorienting

        if self.work is None:
            # A revised plan's new mark is new evidence of how it rests.
            alike = earlier(self, scene.attempts)
            begun = [e.work for e in alike if e.work and e.subgoal.places == self.subgoal.places]
            faces = self.fields.to.startswith("facing")
            self.work = begun[-1] if begun else Reorienting(self._goal(scene), faces)
            if begun and not scene.grip:
                self.work.released(scene)
                self.work.correct(scene.target, lambda: self._goal_after_toppling(scene))

    def _goal(self, scene: SkillScene) -> Orientation:
        from motormind_ros.perception.handling import orientation

        if (target := scene.target) is None or not target.measured:
            raise NoAnchor("no depth shows how it rests")
        solid, to, angle_rad = target.solid, self.fields.to, math.radians(self.fields.degrees)
        mark = scene.places[0].position if scene.places else None
        if mark is not None and solid.outside_by(mark) > _ON_IT_M + target.error_m:
            raise NoAnchor("the place that was marked is not on it")
        if to == "upright":
            return orientation.standing(solid, mark)
        if to in ("on_side", "over"):
            return orientation.lying(solid) if to == "on_side" else orientation.turned_over()
        if to == "turned":
            return orientation.facing(0.0, angle_rad)
        assert mark is not None
        front = mark[:2] - solid.xy
        if length(front) < _LEAST_LEVER_M:
            raise NoAnchor("the marked part is at its middle, so it faces no way")
        if to == "facing_robot" or scene.receiver:
            way = (scene.receiver.solid.xy if scene.receiver else 0.0) - solid.xy
            angle_rad = math.atan2(way[1], way[0])
        return orientation.facing(math.atan2(front[1], front[0]), angle_rad)

    def _goal_after_toppling(self, scene: SkillScene) -> Orientation:
        from motormind_ros.perception.handling import orientation

        assert scene.target is not None
        if self.fields.to == "on_side":
            return orientation.lying(scene.target.solid)
        goal = orientation.standing(scene.target.solid, None)
        if self.fields.to != "upright" or (scene.places and goal.aim is not orientation.Aim.UP):
            raise NoAnchor("it has toppled, and its shape does not show which side is which")
        return goal

    def is_done(self) -> bool:
        return self.work is not None and self.work.goal.is_met

    def taking(self, scene: SkillScene) -> Anchor:
        assert self.work is not None
        scene.check_uncovered()
        return self.work.taking(scene)

    def carrying(self, scene: SkillScene) -> Anchor:
        assert self.work is not None
        return self.work.setting_down(scene)

    def released(self, scene: SkillScene) -> None:
        assert self.work is not None
        self.work.released(scene)

    def measure(self, scene: EndScene) -> Measurement:
        begun = [each.work for each in earlier(self, scene.attempts) if each.work]
        if not begun or scene.subject is None:
            return Measurement(Truth.UNKNOWN, "it has not been turned, or is not seen at rest")
        return begun[-1].measure(scene.subject.located)
