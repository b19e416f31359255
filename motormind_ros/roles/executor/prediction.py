"""The state at which the model's next turn is expected, and whether it has come about."""

import math
import re
from dataclasses import dataclass, replace

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import length, vector
from motormind_ros.core.motion import ArmState, Kind
from motormind_ros.core.observations import Anchor, Fix, Survey
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.routes.steps import end_of
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Truth
from motormind_ros.roles.executor.route_builder import Resolved
from motormind_ros.skills.base import REACHED_M, Skill
from motormind_ros.skills.registry import skill_of

_SAME_TURN_RAD = math.radians(3)
_SAME_PLACE_M = 0.01  # beyond an estimate's error bar; the monitor lets an object drift this far
_DRIFT_SHARE = 0.3  # of a moving object's way, for the error of its velocity


@dataclass(frozen=True, eq=False)
class Prediction:
    """Where a turn of `skill` is expected to begin. `arm` has the stamp of what it rests on."""

    skill: Skill
    arm: ArmState
    survey: Survey
    lifted: bool = False  # after a grasp, so only the names of the anchors are known

    def mismatch(self, arm: ArmState, survey: Survey) -> str:
        """How the measured state differs from this one, or nothing."""
        shift, turn = self.arm.pose.offset_to(arm.pose)
        if arm.epoch != self.arm.epoch:
            return "the arm has been stopped since"
        if arm.hold is not self.arm.hold:
            return "the jaws are not as predicted"
        # A lift is as high as the neighbours need.
        if length(shift[:2] if self.lifted else shift) > REACHED_M or length(turn) > _SAME_TURN_RAD:
            return "the gripper is not where it was predicted"
        if not (survey.settled or self.lifted):
            return "the aim is still provisional"
        if _offered(survey) != _offered(self.survey):
            return "other anchors are on offer"
        told = set(map(_without_figures, self.survey.remarks))
        if news := [each for each in survey.remarks if _without_figures(each) not in told]:
            return f"it was not told that {news[0]}"
        elapsed_s = arm.stamp_s - self.arm.stamp_s
        pairs = (self.survey.target, survey.target), (self.survey.receiver, survey.receiver)
        for then, now in pairs:
            if then and then.method != "carried" and not (now and _is_where(now, then, elapsed_s)):
                return f"'{then.label}' is not where it was predicted"
        return ""


def predicted(
    skill: Skill,
    following: Subgoal | None,
    route: Resolved,
    arm: ArmState,
    survey: Survey,
    settings: Settings,
) -> Prediction | None:
    """The turn after this route, if the model is to be asked about it now."""
    if not (settings.asks_ahead and (skill.grasps or skill.releases)):
        return None
    if hover := _at_hover(skill, route, arm, survey):
        return hover
    if not (skill.grasps and following and settings.executor.follow_through):
        return None
    then, policy = skill_of(following), settings.policy
    if not then.usual_anchors or (policy.url and policy.carries_out(then.name)):
        return None
    if (following.target, following.receiver) != (skill.subgoal.target, skill.subgoal.receiver):
        return None
    if following.receiver and survey.receiver is None:
        return None
    return _after_grasp(then, route, arm, survey, settings.perception.lift_m)


def _at_hover(skill: Skill, route: Resolved, arm: ArmState, survey: Survey) -> Prediction | None:
    """After a route that only moves, and ends over the skill's contact, where the aim is final."""
    end = _after(route, arm)
    if end is None or not any(each.contact for each in survey.anchors):
        return None
    hover, fix = survey.anchors[0], survey.target if skill.grasps else survey.receiver
    off = hover.pose.position - end.pose.position
    if length(off[2:] if fix and fix.velocity_m_s.any() else off) > REACHED_M:
        return None
    return Prediction(skill, end, replace(survey, settled=True, clearance_m=None))


def _after_grasp(
    following: Skill, route: Resolved, arm: ArmState, survey: Survey, lift_m: float
) -> Prediction | None:
    """After a route that ends with a close on the target, and the lift that follows unasked."""
    *way, last = route.primitives
    end = _after(Resolved((tuple(way),)), arm)
    if end is None or last.kind is not Kind.GRIPPER or last.opening_m or survey.target is None:
        return None
    up = vector(z=lift_m)
    end = replace(end, pose=end.pose.moved(up), hold=Truth.TRUE)
    held = replace(survey.target, centre_m=survey.target.centre_m + up, method="carried")
    anchors = tuple(Anchor(name, purpose, end.pose) for name, purpose in following.usual_anchors)
    known = Survey(survey.ids, survey.observation_id, held, survey.receiver, anchors)
    return Prediction(following, end, replace(known, remarks=survey.remarks), lifted=True)


def _after(route: Resolved, arm: ArmState) -> ArmState | None:
    """None if only measuring can tell, as after a close, a release or a push."""
    opening_m = arm.opening_m
    for step in route.primitives:
        if step.kind is Kind.GRIPPER and step.opening_m and arm.hold is Truth.FALSE:
            opening_m = step.opening_m
        elif step.kind is not Kind.MOVE:
            return None
    return replace(arm, pose=end_of(arm.pose, route.primitives), opening_m=opening_m)


def _offered(survey: Survey) -> set[str]:
    """A move to `place` passes `beside_place` by itself, so that is no new choice."""
    return {each.name for each in survey.anchors} - {names.BESIDE_PLACE}


def _is_where(now: Fix, then: Fix, elapsed_s: float) -> bool:
    way = then.velocity_m_s * elapsed_s
    off_m = length((now.centre_m - then.centre_m - way)[:2])
    return off_m <= then.error_m + _SAME_PLACE_M + _DRIFT_SHARE * length(way)


def _without_figures(remark: str) -> str:
    return re.sub(r"\d+", "", remark)
