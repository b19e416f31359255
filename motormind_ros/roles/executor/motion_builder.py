"""From the model's actions to the controller's primitives.

This decides how far one batch commits, and turns away what measurement shows to be a mistake.
It is not what keeps the arm safe: the controller checks every batch against the envelope.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Rejected
from motormind_ros.core.formatting import DIRECTIONS, TURNS, mm, offset_words
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes.crossings import NUDGE_M, SLIDE_M
from motormind_ros.core.routes.planner import JAW_TOLERANCE_M, NoRoute
from motormind_ros.core.scene.model import SMEAR_M
from motormind_ros.core.scene.support import fall_m
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.mission import ExecutorSettings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor import actions
from motormind_ros.roles.executor.route_builder import Resolved, RouteBuilder
from motormind_ros.skills.base import Skill
from motormind_ros.skills.move import Move

TRANSLATE_NUDGE_M = 0.06  # a sideways move that the model measured out needs no rise up to this
MAX_RELEASE_DROP_M = 0.04
MAX_RELEASE_MISS_M = 0.05
_FREE_MOVE = Move(Subgoal("", Move.name, "", ""))  # for the paths that no model wrote
_SAME_TILT_RAD = math.radians(3)
_MOST_TILT_RAD = math.radians(20)  # of a payload, beyond what its anchors ask


def resolve(
    wanted: Sequence[actions.Action],
    skill: Skill,
    arm: ArmState,
    survey: Survey,
    rig: Rig,
    settings: Settings,
) -> Resolved:
    """Raises `Rejected`, in words for the model, or `NoRoute`, which is no fault of the model's."""
    if not 1 <= len(wanted) <= settings.executor.max_actions:
        raise Rejected(f"give from 1 to {settings.executor.max_actions} actions, or set done")
    path = _Path(skill, arm, survey, rig, settings)
    for index, action in enumerate(wanted, 1):
        if ending := path.add(_sized(action, settings.executor)):
            return path.route.resolved(ending if path.held_back or index < len(wanted) else "")
    return path.route.resolved()


def _sized(action: actions.Action, settings: ExecutorSettings) -> actions.Action:
    if settings.magnitudes == "fixed" and isinstance(action, actions.Translate | actions.Push):
        return action.model_copy(update={"distance_mm": settings.fixed_step_m * 1000})
    if settings.magnitudes == "fixed" and isinstance(action, actions.Rotate):
        return action.model_copy(update={"degrees": settings.fixed_turn_deg})
    return action


def strays(wanted: Sequence[actions.Action]) -> bool:
    """Whether they travel off the straight ways to the anchors, which `transit_z_m` clears."""
    shifts = [_shift_of(each) for each in wanted if isinstance(each, actions.Translate)]
    offsets = [_offset_of(each) for each in wanted if isinstance(each, actions.MoveTo)]
    return (
        any(isinstance(each, actions.Home) for each in wanted)
        or any(_is_long(each) for each in accumulate(shifts))
        or any(length(each[:2]) > NUDGE_M for each in offsets)
    )


def _offset_of(action: actions.MoveTo) -> Array:
    return vector(action.forward_mm, action.left_mm, action.up_mm) / 1000


def _shift_of(action: actions.Translate | actions.Push) -> Array:
    return DIRECTIONS[action.direction] * action.distance_mm / 1000


def _is_long(shift: Array) -> bool:
    return length(shift[:2]) > TRANSLATE_NUDGE_M


def _tilt_rad(one: Pose, other: Pose) -> float:
    """The angle between the directions in which the tool points."""
    return math.acos(min(max(float(one.rotation[:, 2] @ other.rotation[:, 2]), -1.0), 1.0))


def set_down(arm: ArmState, survey: Survey, rig: Rig, settings: Settings) -> Resolved:
    """To the anchor `place`, and let go there. Nothing if there is none, or no route to it."""
    path, place = _Path(_FREE_MOVE, arm, survey, rig, settings), survey.anchor(names.PLACE)
    if place is None:
        return Resolved()
    try:
        path.travel(place)
    except NoRoute:
        return Resolved()
    path.add(actions.Gripper(action="gripper", command="open"))
    return path.route.resolved()


def way_to(
    anchor: Anchor, skill: Skill, arm: ArmState, survey: Survey, rig: Rig, settings: Settings
) -> Resolved:
    """A `move_to` that no model wrote. Nothing if a model's would not do. Raises `NoRoute`."""
    path = _Path(skill, arm, survey, rig, settings)
    try:
        cut = path.go_to(anchor, vector())
    except Rejected:
        return Resolved()
    return Resolved() if cut else path.route.resolved()


def way_home(arm: ArmState, survey: Survey, rig: Rig, settings: Settings) -> Resolved:
    """Over or around everything. Raises `NoRoute`."""
    route = RouteBuilder(arm, survey, rig, settings)
    route.home()
    return route.resolved()


def closing(arm: ArmState, survey: Survey, rig: Rig, settings: Settings) -> Resolved:
    """The jaws close where they are."""
    route = RouteBuilder(arm, survey, rig, settings)
    route.close()
    return route.resolved()


class _Path:
    """Turns actions into a route, by the skill's rules."""

    def __init__(
        self, skill: Skill, arm: ArmState, survey: Survey, rig: Rig, settings: Settings
    ) -> None:
        self.route = RouteBuilder(arm, survey, rig, settings)
        self.held_back = False
        self._skill = skill
        self._start = arm.pose
        self._translated_m = vector()  # short steps add up to a long way
        self._holding = arm.hold is Truth.TRUE
        self._may_hold = arm.hold is not Truth.FALSE
        self._survey = survey
        self._anchors = {anchor.name: anchor for anchor in survey.anchors}
        self._rig, self._settings = rig, settings
        cautious = settings.executor.commitment == "adaptive" and not survey.settled
        self._above = next((a for a in survey.anchors if a.name.startswith(names.ABOVE)), None)
        self._hover = self._above if cautious else None  # the lowest it may go for now

    @property
    def _pose(self) -> Pose:
        return self.route.pose

    def add(self, action: actions.Action) -> str:
        """Returns why the batch ends here, if it does."""
        match action:
            case actions.MoveTo():
                return self._move_to(action)
            case actions.Translate():
                return self._translate(_shift_of(action))
            case actions.Rotate():
                self._rotate(TURNS[action.direction] * math.radians(action.degrees))
            case actions.Push():
                limit_m = self._settings.motion.max_push_m
                if (push_m := action.distance_mm / 1000) > limit_m:
                    raise Rejected(f"a push of {mm(push_m)} is over the limit of {mm(limit_m)}")
                if self._descends_too_far(_shift_of(action)):
                    return self._down_to_hover()
                self.route.push(_shift_of(action))
            case actions.Gripper():
                return self._close() if action.command == "close" else self._open()
            case actions.Wait():
                self.route.take([Primitive(Kind.WAIT, duration_s=action.seconds)])
            case actions.Home():
                self.route.home()
                return "a batch ends at home"
        return ""

    def _move_to(self, action: actions.MoveTo) -> str:
        if not self._settings.executor.anchors:
            raise Rejected("move_to is not allowed: use translate and rotate")
        anchor = self._anchors.get(action.anchor.strip().lower())
        if anchor is None:
            known = ", ".join(self._anchors) or "none"
            raise Rejected(f"there is no anchor '{action.anchor}' now; the anchors are: {known}")
        return self.go_to(anchor, _offset_of(action))

    def go_to(self, anchor: Anchor, offset: Array) -> str:
        """By the skill's rules. Returns why the batch ends short of it, if it does."""
        if self._hover and (anchor.contact or offset[2] < -JAW_TOLERANCE_M):
            self.travel(self._hover)
            return self._hold_back()
        aside = self._skill.grasps and length(offset[:2]) > SLIDE_M
        if anchor.contact and (aside or offset[2] < -JAW_TOLERANCE_M):
            raise Rejected(
                f"{anchor.name} is as low and as close as the fingers can safely go, and "
                f"{offset_words(offset)} from it they may come down on something: do not shift it"
            )
        self._skill.check_move(anchor, self._pose)
        through = tuple(each.moved(offset) for each in anchor.through)
        goal = replace(anchor, pose=anchor.pose.moved(offset), through=through)
        try:
            if anchor.name in self._skill.straight_anchors and not through:
                self.route.push_to(goal)
            else:
                self.travel(goal)
        except NoRoute as failure:
            if not offset.any():
                raise
            shifted = f"{anchor.name} shifted {offset_words(offset)}"
            raise Rejected(f"no route leads to {shifted}: {failure.message}") from None
        return ""

    def travel(self, anchor: Anchor) -> None:
        anchor = replace(anchor, opening_m=None) if self._may_hold else anchor
        if anchor.name == names.PLACE and (beside := self._anchors.get(names.BESIDE_PLACE)):
            slide = self._anchors[names.PLACE].pose.position - beside.pose.position
            shift = anchor.pose.position - self._pose.position
            if abs(shift[2]) > JAW_TOLERANCE_M or length(shift) > length(slide) + SLIDE_M:
                self.travel(replace(beside, pose=anchor.pose.moved(-slide)))
            anchor = replace(anchor, through=(self._pose,), slow_m=2 * length(slide) + SLIDE_M)
        self.route.to(anchor, float(self._above.pose.position[2]) if self._above else None)

    def _translate(self, shift: Array) -> str:
        self._translated_m = self._translated_m + shift
        long = _is_long(shift) or (shift[:2].any() and _is_long(self._translated_m))
        if long and self._skill.has_payload:
            self.route.cross(shift)
        elif self._descends_too_far(shift):
            return self._down_to_hover()
        else:
            self.route.move(shift, vector())
        return ""

    def _rotate(self, turn: Array) -> None:
        """A tilt may spill a payload, or drop what lies on it. Only a free move asks for one."""
        asked = [pose for each in self._anchors.values() for pose in (*each.through, each.pose)]
        if self._holding and asked and not self._skill.open_ended:
            poses = self._pose, self._pose.moved(vector(), turn)
            before, after = (min(_tilt_rad(pose, each) for each in asked) for pose in poses)
            if after > max(before + _SAME_TILT_RAD, _MOST_TILT_RAD):
                raise Rejected("that tilt may spill the load: keep it as the anchors have it")
        self.route.move(vector(), turn)

    def _over_hover_m(self) -> float:
        if self._hover is None:
            return math.inf
        return max(float(self._pose.position[2] - self._hover.pose.position[2]), 0.0)

    def _descends_too_far(self, shift: Array) -> bool:
        return bool(-shift[2] > self._over_hover_m() + JAW_TOLERANCE_M)

    def _down_to_hover(self) -> str:
        self.route.move(vector(z=-self._over_hover_m()), vector())
        return self._hold_back()

    def _hold_back(self) -> str:
        self.held_back = True
        return "the aim was provisional, so the batch ended above the spot for a closer look"

    def _close(self) -> str:
        if not self._may_hold:
            self._skill.check_close(self._survey, self._pose)
        self.route.close()
        return "a batch ends at a close"

    def _open(self) -> str:
        place = self._anchors.get(names.PLACE)
        if place and _tilt_rad(self._pose, place.pose) > _SAME_TILT_RAD:
            place = None  # which says nothing of how far a tilted payload would fall
        tilted = _tilt_rad(self._pose, self._start) > _SAME_TILT_RAD
        if self._may_hold and place is None and (tilted or self._gone_sideways()):
            self.held_back = True
            return "what lies below is measured before a release"
        if self._may_hold:
            self._check_release(place)
        anchor = place if self._holding else self._anchors.get(names.GRASP)
        opening_m = (anchor and anchor.opening_m) or self._rig.gripper.max_opening_m
        self.route.open(opening_m, always=self._may_hold)
        self._may_hold = False
        return "a batch ends at a release" if self._holding else ""

    def _gone_sideways(self) -> bool:
        return length((self._pose.position - self._start.position)[:2]) > SLIDE_M

    def _check_release(self, place: Anchor | None) -> None:
        if place is not None:
            rest, turn = self._pose.offset_to(place.pose)
            if length(rest[:2]) > MAX_RELEASE_MISS_M or -rest[2] > MAX_RELEASE_DROP_M:
                raise Rejected(f"the load would fall: place is still {offset_words(rest)} away")
            beside = length(rest[:2]) > SLIDE_M or length(turn) > _SAME_TILT_RAD
            if (beside or -rest[2] > JAW_TOLERANCE_M) and (fall := self._long_fall_m()):
                raise Rejected(f"the load would fall {mm(fall)} here: go to place, with no shift")
        elif self._survey.clearance_m is not None:
            drop = self._survey.clearance_m + self._pose.position[2] - self._start.position[2]
            if drop > MAX_RELEASE_DROP_M:
                remedy = "lower it" if self._holding else "close the jaws to feel for one"
                raise Rejected(f"a load would fall {mm(drop)}: {remedy} first")
            if fall := self._long_fall_m():
                raise Rejected(f"the load would tip and fall {mm(fall)}: set it level on a support")

    def _long_fall_m(self) -> float:
        """The payload's fall from here, if that may be over the limit. Otherwise 0."""
        scene, payload = self._survey.scene, self._survey.payload
        if scene is None or payload is None:
            return 0.0
        fall = fall_m(scene, self._rig, self._pose @ payload.pose_in_tcp, payload.size_m / 2)
        return fall if fall + SMEAR_M > self._settings.perception.max_fall_m else 0.0
