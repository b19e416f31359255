"""The `Skill` seam: all that the roles, the mission and perception know of one kind of subgoal.

Every deciding node imports the skills, so a skill imports perception only for its types. The
geometry that it needs comes with the `SkillScene`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from motormind_ros.core.asking import Reply
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Measurement, Survey
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Truth

if TYPE_CHECKING:
    from motormind_ros.perception.predicates.end_scene import EndScene
    from motormind_ros.perception.skill_scene import SkillScene

REACHED_M = 0.01  # how near to an anchor counts as there


@dataclass(frozen=True, eq=False)
class AttemptState:
    """Where an attempt stands at the start of a turn."""

    arm: ArmState
    survey: Survey
    released: bool  # the jaws have let go on purpose in this attempt
    went_to: str  # the anchor that the last batch went to unasked; it may since have moved a little

    def is_at(self, name: str) -> bool:
        """Whether the TCP has reached that anchor's position."""
        anchor = self.survey.anchor(name)
        near = anchor and length(anchor.pose.position - self.arm.pose.position) < REACHED_M
        return bool(near) or name == self.went_to

    def is_as_high_as(self, name: str) -> bool:
        """Whether the TCP has reached that anchor's height."""
        anchor = self.survey.anchor(name)
        high = anchor and self.arm.pose.position[2] > anchor.pose.position[2] - REACHED_M
        return bool(high) or name == self.went_to


class Skill:
    """One subgoal of some kind. A subclass sets `name` and overrides what differs from a default.

    A skill only offers poses. The executor's model chooses among them, and the controller checks
    every move. Perception, the executor and the verifier are processes, each with an instance of
    its own. The first two keep theirs for a whole attempt, so it may hold state.
    """

    name: ClassVar[str]  # in plans and messages: lower case, with underscores
    planner_text: ClassVar[str] = ""  # what it does, for the planner; without it, never planned
    executor_text: ClassVar[str] = ""  # its usual turns, for the executor
    # A few words for the planner's index. With them, the rest is sent only when the planner asks.
    summary: ClassVar[str] = ""
    # What the planner fills in besides, as `planner_text` tells it to. `fields` has the values.
    Fields: ClassVar[type[Reply] | None] = None
    least_places: ClassVar[int] = 0  # that it takes, apart from one that its target goes to
    most_places: ClassVar[int] = 0

    needs_target: ClassVar[bool] = True
    takes_receiver: ClassVar[bool] = False  # and a relation to it
    achieves: ClassVar[frozenset[Relation]] = frozenset()  # measured relations it can bring about
    hold_before: ClassVar[Truth | None] = Truth.FALSE  # what the jaws must do first; None: either
    hold_after: ClassVar[Truth | None] = Truth.FALSE  # or the attempt has failed
    # The model writes its moves, so it goes on without anchors, a retry carries on from where
    # it was, and the verifier judges the motion itself.
    open_ended: ClassVar[bool] = False
    straight_anchors: ClassVar[tuple[str, ...]] = ()  # reached in a slow, straight line, as a push
    # The name and purpose of each anchor that it always starts with, when it has a payload. With
    # these, the model is asked about it while the grasp before it is still under way.
    usual_anchors: ClassVar[tuple[tuple[str, str], ...]] = ()
    goes_home: ClassVar[bool] = False  # with no model

    def __init__(self, subgoal: Subgoal) -> None:
        self.subgoal = subgoal
        self.fields: Any = self.Fields and self.Fields.model_validate_json(subgoal.fields or "{}")
        # Where it has moved something built in, which may take other objects along.
        self.worked_at: Array | None = None

    @classmethod
    def suits(cls, rig: Rig) -> bool:
        """Whether this rig can do it. The planner is told only of those that it can."""
        return rig.gripper.max_opening_m > 0 or Truth.TRUE not in (cls.hold_before, cls.hold_after)

    @property
    def grasps(self) -> bool:
        """Whether it takes its target into the jaws, for a later step."""
        return (self.hold_before, self.hold_after) == (Truth.FALSE, Truth.TRUE)

    @property
    def releases(self) -> bool:
        """Whether it sets a payload down."""
        return (self.hold_before, self.hold_after) == (Truth.TRUE, Truth.FALSE)

    @property
    def has_payload(self) -> bool:
        """Whether it takes up, carries or sets down a payload."""
        return Truth.TRUE in (self.hold_before, self.hold_after)

    # In the planner.

    def check_step(self) -> None:
        """Raises `Rejected`, in words for the model, if the subgoal's parts do not go together."""

    # In perception.

    def objects(self, holding: bool) -> Sequence[str]:
        """The phrases that its anchors rest on. A wrist view refines the first."""
        return self.subgoal.target, self.subgoal.receiver

    def on_arm_state(self, arm: ArmState) -> None:
        """Called with each state of the arm during its attempt, to measure what the tool does."""

    def anchors(self, scene: SkillScene) -> Sequence[Anchor]:
        """The TCP poses on offer. Raises `NoAnchor` if geometry rules it out.

        The hover comes first. Its name begins with `above_`, which is how the executor knows
        where to line up, and where to wait for the wrist view.
        """
        return ()

    def wants_wrist_view(self, scene: SkillScene) -> bool:
        """Whether the anchors are provisional until the wrist camera has seen the first object."""
        return False

    def amended(self, survey: Survey, scene: SkillScene) -> Survey:
        """The finished survey, with any change beyond its anchors."""
        return survey

    def measure(self, scene: EndScene) -> Measurement:
        """Whether `own_end_state` holds. Only a clear margin may give a true or a false."""
        return Measurement(Truth.UNKNOWN, "geometry cannot measure this")

    # In the executor.

    def check_move(self, anchor: Anchor, tcp: Pose) -> None:
        """Raises `Rejected`, in words for the model, if the tool may not go there from `tcp`."""

    def check_close(self, survey: Survey, tcp: Pose) -> None:
        """Raises `Rejected`, in words for the model, if empty jaws may not close at `tcp`."""

    def follow_up(self, state: AttemptState) -> str:
        """The anchor to go to without asking the model, once in an attempt, or nothing."""
        return ""

    def due_s(self, state: AttemptState) -> float | None:
        """The mission's time at which its next motion is to make contact, if that matters."""
        return None

    def finished(self, state: AttemptState) -> str:
        """What measurement shows that it has ended. Until then, nothing: the model may say so."""
        return ""

    def set_down_first(self) -> Subgoal | None:
        """Of a skill that goes home: the subgoal that gets rid of a payload on the way."""
        return None

    # In the verifier.

    def end_state(self) -> Requirement | None:
        """What geometry can check afterwards. With None, the model judges."""
        if self.grasps:
            return self._requirement(Relation.HELD, "")
        if self.hold_after is Truth.TRUE:  # a relation to the receiver would also mean let go
            return None
        return self._requirement(self.subgoal.relation, self.subgoal.receiver)

    def own_end_state(self) -> Requirement:
        """For `end_state` to give, if `measure` judges it.

        It also takes the place of the plan's requirement, if that has the relation `other`.
        """
        step = self.subgoal
        return Requirement(
            step.criterion, Relation.BY_SKILL, step.target, step.receiver, subgoal=step
        )

    def failure(self, hold: Truth, moved: bool) -> str:
        """Why an attempt failed, where the arm's own state tells more than `hold_after` does."""
        return "" if moved or self.open_ended else "the arm did not move"

    def _requirement(self, relation: Relation, reference: str) -> Requirement | None:
        subgoal = self.subgoal
        if relation is Relation.OTHER or not subgoal.target:
            return None
        plain = Requirement(subgoal.criterion, relation, subgoal.target, reference)
        if relation is Relation.AT:
            return replace(plain, place=subgoal.places[0])
        if not reference:
            return plain
        return replace(plain, min_gap_m=subgoal.min_gap_m, max_gap_m=subgoal.max_gap_m)
