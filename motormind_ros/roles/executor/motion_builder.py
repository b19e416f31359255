"""From the model's actions to the controller's primitives.

This decides how far one batch commits, and turns away what measurement shows to be a mistake.
It is not what keeps the arm safe: the controller checks every batch against the envelope.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from motormind_ros.core import anchor_names as names
from motormind_ros.core.asking import Rejected
from motormind_ros.core.envelope.sizes import Refusal, check_sizes
from motormind_ros.core.formatting import DIRECTIONS, TURNS, mm, offset_words
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor, Survey
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.settings.mission import ExecutorSettings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor import actions
from motormind_ros.skills.base import Skill
from motormind_ros.skills.move import Move

NUDGE_M = 0.03  # a sideways move or turn up to these sizes needs no rise over obstacles
NUDGE_RAD = math.radians(15)
TRANSLATE_NUDGE_M = 0.06  # the same for a move that the model measured out itself
SLIDE_M = 0.006  # but fingers that are down among the objects go sideways only this far
SLOW_APPROACH_M = 0.02
JAW_TOLERANCE_M = 0.003
MAX_RELEASE_DROP_M = 0.04
MAX_RELEASE_MISS_M = 0.05
_FREE_MOVE = Move(Subgoal("", Move.name, "", ""))  # for the paths that no model wrote
_LEVEL_RAD = math.radians(3)
_NEGLIGIBLE_M = 0.0007
_NEGLIGIBLE_RAD = math.radians(0.7)


@dataclass(frozen=True)
class Resolved:
    """The primitives of one batch."""

    primitives: tuple[Primitive, ...]
    cut: str = ""  # why actions were left out
    is_first_part: bool = False  # of a route that the same actions would carry on


def resolve(
    wanted: Sequence[actions.Action],
    skill: Skill,
    arm: ArmState,
    survey: Survey,
    rig: Rig,
    settings: Settings,
) -> Resolved:
    """Raises `Rejected`, in words for the model, if the actions cannot be carried out."""
    if not 1 <= len(wanted) <= settings.executor.max_actions:
        raise Rejected(f"give from 1 to {settings.executor.max_actions} actions, or set done")
    path = _Path(skill, arm, survey, rig, settings)
    cut = ""
    for index, action in enumerate(wanted, 1):
        if ending := path.add(_sized(action, settings.executor)):
            cut = ending if path.held_back or index < len(wanted) else ""
            break
    first = _first_batch(path.primitives, rig, settings)
    if len(first) < len(path.primitives):
        return Resolved(first, "this was the first part of a route too long for one batch", True)
    return Resolved(first, cut)


def _first_batch(route: Sequence[Primitive], rig: Rig, settings: Settings) -> tuple[Primitive, ...]:
    """As much of a route as a batch may hold. A step that is too large by itself is refused."""

    def fits(steps: Sequence[Primitive]) -> bool:
        try:
            check_sizes(steps, settings.motion, rig.gripper.max_opening_m)
        except Refusal:
            return False
        return True

    count = len(route)
    if all(fits([step]) for step in route):
        while count and not fits(route[:count]):
            count -= 1
    return tuple(route[:count])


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


def set_down(arm: ArmState, survey: Survey, rig: Rig, settings: Settings) -> tuple[Primitive, ...]:
    """To the anchor `place`, and let go there. Nothing if the survey has none."""
    place = survey.anchor(names.PLACE)
    if place is None:
        return ()
    path = _Path(_FREE_MOVE, arm, survey, rig, settings)
    path.travel(place, place.pose)
    path.add(actions.Gripper(action="gripper", command="open"))
    return tuple(path.primitives)


def way_to(
    anchor: Anchor,
    skill: Skill,
    arm: ArmState,
    survey: Survey,
    rig: Rig,
    settings: Settings,
) -> tuple[Primitive, ...]:
    """The primitives of a `move_to` that no model wrote. Nothing if a model's would not do."""
    path = _Path(skill, arm, survey, rig, settings)
    try:
        cut = path.go_to(anchor, vector())
    except Rejected:
        return ()
    return () if cut else tuple(path.primitives)


def way_home(arm: ArmState, survey: Survey, rig: Rig, settings: Settings) -> tuple[Primitive, ...]:
    """The primitives that rise to the survey's transit height, and go home."""
    path = _Path(_FREE_MOVE, arm, survey, rig, settings)
    path.add(actions.Home(action="home"))
    return tuple(path.primitives)


class _Path:
    """The primitives so far, and where they leave the tool."""

    def __init__(
        self, skill: Skill, arm: ArmState, survey: Survey, rig: Rig, settings: Settings
    ) -> None:
        self.primitives: list[Primitive] = []
        self.held_back = False
        self._skill = skill
        self._start = self._pose = arm.pose
        self._translated_m = vector()  # short steps add up to a long way
        self._opening_m = arm.opening_m
        self._holding = arm.hold is Truth.TRUE
        self._may_hold = arm.hold is not Truth.FALSE
        self._survey = survey
        self._anchors = {anchor.name: anchor for anchor in survey.anchors}
        self._max_opening_m = rig.gripper.max_opening_m
        self._settings = settings
        cautious = settings.executor.commitment == "adaptive" and not survey.settled
        self._above = next((a for a in survey.anchors if a.name.startswith(names.ABOVE)), None)
        self._hover = self._above if cautious else None  # the lowest it may go for now

    def add(self, action: actions.Action) -> str:
        """Returns why the batch ends here, if it does."""
        match action:
            case actions.MoveTo():
                return self._move_to(action)
            case actions.Translate():
                return self._translate(_shift_of(action))
            case actions.Rotate():
                turn = TURNS[action.direction] * math.radians(action.degrees)
                self._step(vector(), turn)
            case actions.Push():
                limit_m = self._settings.motion.max_push_m
                if (push_m := action.distance_mm / 1000) > limit_m:
                    raise Rejected(f"a push of {mm(push_m)} is over the limit of {mm(limit_m)}")
                if self._descends_too_far(_shift_of(action)):
                    return self._down_to_hover()
                self._push(_shift_of(action))
            case actions.Gripper():
                return self._close() if action.command == "close" else self._open()
            case actions.Wait():
                self.primitives.append(Primitive(Kind.WAIT, duration_s=action.seconds))
            case actions.Home():
                self._rise_to(self._survey.transit_z_m)
                self.primitives.append(Primitive(Kind.HOME))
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
            self.travel(self._hover, self._hover.pose)
            return self._hold_back()
        aside = self._skill.grasps and length(offset[:2]) > SLIDE_M
        if anchor.contact and (aside or offset[2] < -JAW_TOLERANCE_M):
            raise Rejected(
                f"{anchor.name} is as low and as close as the fingers can safely go, and "
                f"{offset_words(offset)} from it they may come down on something: do not shift it"
            )
        goal = anchor.pose.moved(offset)
        self._skill.check_move(anchor, self._pose)
        if anchor.through:
            self._pass_through(anchor, offset)
        elif anchor.name in self._skill.straight_anchors:
            self._push(goal.position - self._pose.position)
        else:
            self.travel(anchor, goal)
        return ""

    def _pass_through(self, anchor: Anchor, offset: Array) -> None:
        first, *rest = (each.moved(offset) for each in (*anchor.through, anchor.pose))
        self.travel(Anchor("", "", first, opening_m=anchor.opening_m), first)
        for pose in rest:
            shift, turn = self._pose.offset_to(pose)
            if anchor.push:
                self._push(shift)
            else:
                self._step(shift, turn, slow=anchor.contact and pose is rest[-1])

    def travel(self, anchor: Anchor, goal: Pose) -> None:
        if anchor.name == names.PLACE and (beside := self._anchors.get(names.BESIDE_PLACE)):
            slide = anchor.pose.position - beside.pose.position
            shift = goal.position - self._pose.position
            if abs(shift[2]) > JAW_TOLERANCE_M or length(shift) > length(slide) + SLIDE_M:
                self.travel(beside, goal.moved(-slide))
            self._step(*self._pose.offset_to(goal), slow=True)
            return
        shift, turn = self._pose.offset_to(goal)
        far = length(shift[:2]) > NUDGE_M or length(turn) > NUDGE_RAD
        goal_z = goal.position[2]
        if far:
            over_z = max(self._survey.transit_z_m, goal_z)
        else:  # line up before the fingers are beside anything
            over_z = max(self._pose.position[2], goal_z) if anchor.contact else goal_z
            if self._above and length(shift[:2]) > SLIDE_M:
                over_z = max(over_z, self._above.pose.position[2])
        self._rise_to(over_z if far or anchor.contact or anchor is self._above else -math.inf)
        self._step(vector(shift[0], shift[1], over_z - self._pose.position[2]), turn)
        if anchor.opening_m is not None and not self._may_hold:
            self._jaws(anchor.opening_m)
        descent = over_z - goal_z
        slow_m = SLOW_APPROACH_M * anchor.contact if anchor.slow_m is None else anchor.slow_m
        slow = min(descent, slow_m) if slow_m else 0.0
        self._step(vector(z=slow - descent))
        self._step(vector(z=-slow), slow=True)

    def _translate(self, shift: Array) -> str:
        self._translated_m = self._translated_m + shift
        long = _is_long(shift) or (shift[:2].any() and _is_long(self._translated_m))
        if long and self._skill.has_payload:
            self._rise_to(self._survey.transit_z_m)
        if self._descends_too_far(shift):
            return self._down_to_hover()
        self._step(shift)
        return ""

    def _over_hover_m(self) -> float:
        if self._hover is None:
            return math.inf
        return max(float(self._pose.position[2] - self._hover.pose.position[2]), 0.0)

    def _descends_too_far(self, shift: Array) -> bool:
        return bool(-shift[2] > self._over_hover_m() + JAW_TOLERANCE_M)

    def _down_to_hover(self) -> str:
        self._step(vector(z=-self._over_hover_m()))
        return self._hold_back()

    def _hold_back(self) -> str:
        self.held_back = True
        return "the aim was provisional, so the batch ended above the spot for a closer look"

    def _push(self, shift: Array) -> None:
        parts = max(math.ceil(length(shift) / self._settings.motion.max_push_m), 1)
        self.primitives += [Primitive(Kind.PUSH, translation_m=shift / parts)] * parts
        self._pose = self._pose.moved(shift)

    def _close(self) -> str:
        if not self._may_hold:
            self._skill.check_close(self._survey, self._pose)
        self.primitives.append(Primitive(Kind.GRIPPER, opening_m=0.0))
        return "a batch ends at a close"

    def _open(self) -> str:
        place = self._anchors.get(names.PLACE)
        if place and _tilt_rad(self._pose, place.pose) > _LEVEL_RAD:
            place = None  # which says nothing of how far a tilted payload would fall
        tilted = _tilt_rad(self._pose, self._start) > _LEVEL_RAD
        if self._may_hold and place is None and (tilted or self._gone_sideways()):
            self.held_back = True
            return "what lies below is measured before a release"
        if self._may_hold:
            self._check_release(place)
        anchor = place if self._holding else self._anchors.get(names.GRASP)
        self._jaws((anchor and anchor.opening_m) or self._max_opening_m, always=self._may_hold)
        self._may_hold = False
        return "a batch ends at a release" if self._holding else ""

    def _gone_sideways(self) -> bool:
        return length((self._pose.position - self._start.position)[:2]) > SLIDE_M

    def _check_release(self, place: Anchor | None) -> None:
        if place is not None:
            rest = place.pose.position - self._pose.position
            if length(rest[:2]) > MAX_RELEASE_MISS_M or -rest[2] > MAX_RELEASE_DROP_M:
                raise Rejected(f"the load would fall: place is still {offset_words(rest)} away")
        elif self._survey.clearance_m is not None:
            drop = self._survey.clearance_m + self._pose.position[2] - self._start.position[2]
            if drop > MAX_RELEASE_DROP_M:
                remedy = "lower it" if self._holding else "close the jaws to feel for one"
                raise Rejected(f"a load would fall {mm(drop)}: {remedy} first")

    def _jaws(self, opening_m: float, always: bool = False) -> None:
        if always or abs(opening_m - self._opening_m) > JAW_TOLERANCE_M:
            self.primitives.append(Primitive(Kind.GRIPPER, opening_m=opening_m))
            self._opening_m = opening_m

    def _rise_to(self, z: float) -> None:
        if z - self._pose.position[2] > JAW_TOLERANCE_M:
            self._step(vector(z=z - self._pose.position[2]))

    def _step(self, shift: Array, turn: Array | None = None, slow: bool = False) -> None:
        """One straight move, in as many equal parts as the limits on a step need."""
        turn = vector() if turn is None else turn
        if length(shift) < _NEGLIGIBLE_M and length(turn) < _NEGLIGIBLE_RAD:
            return
        limits = self._settings.motion
        parts = 1 + int(max(length(shift) / limits.max_step_m, length(turn) / limits.max_step_rad))
        self.primitives += [Primitive(Kind.MOVE, shift / parts, turn / parts, slow=slow)] * parts
        self._pose = self._pose.moved(shift, turn)
