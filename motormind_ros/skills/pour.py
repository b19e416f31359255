"""Emptying a container into a receiver, and setting it down upright again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from motormind_ros.core.asking import Rejected
from motormind_ros.core.formatting import quoted
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.values import Truth
from motormind_ros.skills.handling import Handling, earlier

if TYPE_CHECKING:
    from motormind_ros.perception.handling.pouring import Pouring
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene


class Pour(Handling):
    """Geometry shows that it was tipped and stands again. Only the model sees what came out."""

    name = "pour"
    summary = "empty a container"
    planner_text = (
        "grasp the target, which is the container, empty all of it into the receiver, and set it "
        "down upright where it was. It needs no pick or place. Its relation and its requirement's "
        "are other. The requirement has the container as subject, the receiver as reference, and "
        "a text that says what ends where."
    )
    executor_text = (
        "(1) Go to above_target, if it is offered. (2) Go to grasp, and close. (3) Go to tipped, "
        "and wait 2 seconds. (4) Go to upright. (5) Go to place, and open. (6) Go to retreat."
    )
    takes_receiver = True

    work: Pouring | None = None

    def check_step(self) -> None:
        step = self.subgoal
        if step.receiver.casefold() in ("", step.target.casefold()):
            raise Rejected(f"{quoted(step.text)} needs a receiver other than its target")

    def objects(self, holding: bool) -> Sequence[str]:
        if holding and not (self.work and self.work.arc):
            return [self.subgoal.receiver]
        return super().objects(holding)[: 1 if self.is_done() else 2]

    def resume(self, scene: SkillScene) -> None:
        from motormind_ros.perception.handling.pouring import Pouring

        if self.work is None:  # with empty jaws, another attempt is asked to pour again
            begun = [each.work for each in earlier(self, scene.attempts) if each.work]
            self.work = begun[-1] if begun and scene.grip else Pouring()

    def is_done(self) -> bool:
        return self.work is not None and self.work.tipped

    def taking(self, scene: SkillScene) -> Anchor:
        assert self.work is not None
        return self.work.taking(scene)

    def carrying(self, scene: SkillScene) -> Anchor:
        assert self.work is not None
        anchor = self.work.carrying(scene)
        if self.work.tipped and scene.receiver:
            self.worked_at = scene.receiver.solid.centre
        return anchor

    def measure(self, scene: EndScene) -> Measurement:
        done = [e.work for e in earlier(self, scene.attempts) if e.work and e.work.tipped]
        if not done:
            return Measurement(Truth.FALSE, "it has not been tipped over the receiver")
        if scene.subject is None:
            return Measurement(Truth.UNKNOWN, "it was tipped, and is not seen at rest")
        return done[-1].measure(scene.subject.located)
