"""The steps of one commitment as they are added, and what they may touch.

A route to an anchor or home is planned. A move that the model wrote stays as written, and if it
would hit something the controller refuses it, in words that the model then reads.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.envelope.check import ArmPosture
from motormind_ros.core.envelope.margins import fingers
from motormind_ros.core.envelope.obstacles import work_at
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes import steps
from motormind_ros.core.routes.planner import JAW_TOLERANCE_M, NoRoute, Route, RoutePlanner
from motormind_ros.core.scene.model import SMEAR_M, How, SceneModel, Touch
from motormind_ros.core.settings import Settings

_LINED_UP_M = 0.015  # a model's move that ends this near over an anchor may touch what that may
_PRESS_M = 0.008  # into the target's top, for a model's push downwards
_HIGHER_M = (0.0, 0.06, 0.12, 0.2)  # over the transit height, to end a crossing that is blocked


@dataclass(frozen=True)
class Resolved:
    """Batches to send one after another."""

    batches: tuple[tuple[Primitive, ...], ...] = ()
    touches: tuple[Touch, ...] = ()
    cut: str = ""  # why actions were left out
    scene: SceneModel | None = None  # to check them against, if not the survey's own

    @property
    def primitives(self) -> tuple[Primitive, ...]:
        return tuple(step for batch in self.batches for step in batch)


class RouteBuilder:
    """Shifts and turns are along the base frame's axes."""

    def __init__(self, arm: ArmState, survey: Survey, rig: Rig, settings: Settings) -> None:
        self._survey, self._rig, self._limits = survey, rig, settings.motion
        self._planner = RoutePlanner(rig, settings)
        self._steps: list[Primitive] = []
        self._gap_m, joints = arm.opening_m, np.array(arm.joints_rad)
        self._at = ArmPosture(
            arm.pose, joints, arm.opening_m, survey.payload, survey.scene, survey.touches
        )

    @property
    def pose(self) -> Pose:
        """Where the steps so far leave the TCP."""
        return self._at.pose

    def resolved(self, cut: str = "") -> Resolved:
        batches = steps.in_batches(self._steps, self._limits, self._rig.gripper.max_opening_m)
        return Resolved(batches, self._at.touches, cut)

    def to(self, anchor: Anchor, hover_z: float | None = None) -> None:
        """Raises `NoRoute`."""
        at = replace(self._at, gap_m=self._gap_m)
        self._add(self._planner.to(at, anchor, self._survey.transit_z_m, hover_z))

    def home(self) -> None:
        """Raises `NoRoute`."""
        self._add(self._planner.home(self._at, self._survey.transit_z_m))

    def push_to(self, anchor: Anchor) -> None:
        """In a straight line from here. Raises `NoRoute`."""
        shift, touches = anchor.pose.position - self.pose.position, anchor.touches
        if _is_level(shift):
            touches = tuple(replace(e, how=How.PUSH) if e.how is How.TOUCH else e for e in touches)
        at = self._touching([*touches, work_at(anchor.pose)])
        self._add(self._planner.follow(at, steps.pushes(shift, self._limits)))

    def cross(self, shift: Array) -> None:
        """Sideways at the transit height: straight, or else over or around what is in the way."""
        up = steps.rise(self.pose, self._survey.transit_z_m, self._limits)
        straight = [*up, *steps.moves(shift, vector(), self._limits)]
        with contextlib.suppress(NoRoute):
            self._add(self._planner.follow(self._at, straight))
            return
        end = steps.end_of(self.pose, straight)
        for higher_m in _HIGHER_M:
            with contextlib.suppress(NoRoute):
                self.to(Anchor("", "", end.moved(vector(z=higher_m))))
                return
        self.take(straight)

    def move(self, shift: Array, turn: Array) -> None:
        self.take(steps.moves(shift, turn, self._limits), self._of_anchors_at(shift))

    def push(self, shift: Array) -> None:
        """It may slide the target along, or press on it."""
        touches = self._of_anchors_at(shift)
        if (target := self._survey.target) and target.method != "carried":
            if _is_level(shift):
                touches = [target.touch(How.PUSH), *(e for e in touches if not e.size_m.any())]
            else:
                top = target.touch().pose.moved(vector(z=target.size_m[2] / 2))
                size_m = np.append(target.touch().size_m[:2], 2 * _PRESS_M)
                touches.append(Touch(target.label, top, size_m))
        self.take(steps.pushes(shift, self._limits), touches)

    def close(self) -> None:
        """On whatever is between the fingers."""
        jaws = fingers(self._rig, self._gap_m)
        between = Touch("", self.pose @ jaws.pose_in_tcp, 2 * (jaws.half_m + SMEAR_M))
        self.take([Primitive(Kind.GRIPPER, opening_m=0.0)], [between])

    def open(self, opening_m: float, always: bool) -> None:
        """Unless `always`, only if the gap is not that already."""
        if always or abs(opening_m - self._gap_m) > JAW_TOLERANCE_M:
            step = Primitive(Kind.GRIPPER, opening_m=opening_m)
            self.take([step], self._of_anchors_at(vector()))

    def take(self, written: Sequence[Primitive], touches: Sequence[Touch] = ()) -> None:
        """Steps as they are. After one that will be refused, there is nothing to plan for."""
        at = self._touching(touches)
        try:
            self._add(self._planner.follow(at, written))
        except NoRoute:
            self._add(self._planner.follow(replace(at, scene=None), written))

    def _of_anchors_at(self, shift: Array) -> list[Touch]:
        """What a model may touch that makes its own way to an anchor."""
        end, touches = self.pose.position + shift, []
        for anchor in (each for each in self._survey.anchors if each.contact):
            touches.append(work_at(anchor.pose))
            lined_up = length((anchor.pose.position - end)[:2]) < _LINED_UP_M
            wide = self._gap_m > (anchor.opening_m or 0.0) - SMEAR_M or self._at.payload
            touches += anchor.touches if lined_up and wide else ()
        return touches

    def _touching(self, touches: Sequence[Touch]) -> ArmPosture:
        return replace(self._at, touches=tuple(dict.fromkeys([*self._at.touches, *touches])))

    def _add(self, route: Route) -> None:
        self._steps += route.steps
        self._at = replace(route.end, spare_m=0.0)
        for step in route.steps:
            self._gap_m = step.opening_m if step.kind is Kind.GRIPPER else self._gap_m


def _is_level(shift: Array) -> bool:
    return length(shift[:2]) > abs(shift[2])
