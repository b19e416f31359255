"""Checks what a skill declares and what its methods give, so that a mistake names its skill."""

import functools
import inspect
import math
import re
import reprlib
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from motormind_ros.core.asking import Rejected, Reply
from motormind_ros.core.errors import MotorMindError, NoAnchor, UsageError
from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.observations import Anchor, Measurement, Survey
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.core.values import Truth
from motormind_ros.skills.base import Skill

_FARTHEST_M = 10.0  # beyond any arm on a table, and short of millimetres taken for metres
_ROTATION_TOLERANCE = 1e-3

_Rule = tuple[str, Callable[[Any], bool]]  # what a value must be, in words and as a test


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[a-z][a-z0-9_]*", value))


def _all_are(kind: type, values: Any, container: type = Sequence) -> bool:
    many = isinstance(values, container) and not isinstance(values, str)
    return many and all(isinstance(each, kind) for each in values)


def _are_fields(value: Any) -> bool:
    if isinstance(value, type) and issubclass(value, Reply):
        return "of" not in value.model_fields
    return value is None


def _is_pose(pose: Any) -> bool:
    """One that is not finite passes, since measurements can lead to that."""
    if not (isinstance(pose, Pose) and _all_are(np.ndarray, [pose.position, pose.rotation])):
        return False
    if (pose.position.shape, pose.rotation.shape) != ((3,), (3, 3)):
        return False
    if not pose.is_finite:
        return True
    skew = np.abs(pose.rotation @ pose.rotation.T - np.eye(3)).max()
    return bool(skew < _ROTATION_TOLERANCE and np.linalg.det(pose.rotation) > 0)


def _are_anchors(anchors: Any) -> bool:
    return (
        _all_are(Anchor, anchors)
        and all(_is_name(each.name) and _is_pose(each.pose) for each in anchors)
        and _all_are(str, [each.purpose for each in anchors])
        and len({each.name for each in anchors}) == len(anchors)
    )


_ANCHORS = (
    "a list of Anchor, with distinct lower-case names, and each with a Pose of two arrays: "
    "a position and a rotation matrix"
)
_TEXT: _Rule = "text", lambda value: isinstance(value, str)
_HOLD: _Rule = "Truth.TRUE, Truth.FALSE or None", lambda v: v in (Truth.TRUE, Truth.FALSE, None)
_COUNT: _Rule = "a whole number", lambda value: isinstance(value, int) and value >= 0
_ANYTHING: _Rule = "", lambda _: True
_DECLARED: dict[str, _Rule] = {
    "name": ("lower-case letters, digits and underscores", _is_name),
    "planner_text": _TEXT,
    "executor_text": _TEXT,
    "summary": _TEXT,
    "Fields": ("None, or a subclass of Reply with no field named 'of'", _are_fields),
    "least_places": _COUNT,
    "most_places": _COUNT,
    "achieves": ("a set of Relation", lambda value: _all_are(Relation, value, Collection)),
    "hold_before": _HOLD,
    "hold_after": _HOLD,
    "straight_anchors": ("a tuple of names", lambda value: _all_are(str, value, Collection)),
    "suits": ("a classmethod", inspect.ismethod),
}
_GIVEN: dict[str, _Rule] = {
    "__init__": _ANYTHING,
    "check_step": _ANYTHING,
    "objects": ("a list of phrases", lambda value: _all_are(str, value)),
    "on_arm_state": _ANYTHING,
    "anchors": (_ANCHORS, _are_anchors),
    "wants_wrist_view": _ANYTHING,
    "amended": (
        f"a Survey with {_ANCHORS}",
        lambda value: isinstance(value, Survey) and _are_anchors(value.anchors),
    ),
    "measure": ("a Measurement", lambda value: isinstance(value, Measurement)),
    "check_move": _ANYTHING,
    "check_close": _ANYTHING,
    "follow_up": _TEXT,
    "due_s": ("a number or None", lambda value: isinstance(value, int | float | None)),
    "finished": _TEXT,
    "set_down_first": ("a Subgoal or None", lambda value: isinstance(value, Subgoal | None)),
    "end_state": ("a Requirement or None", lambda value: isinstance(value, Requirement | None)),
    "failure": _TEXT,
}


def validated(skill: type[Skill]) -> type[Skill]:
    """A subclass whose methods raise `RuntimeError` if they break or give the wrong type.

    Raises `UsageError` for a wrong declaration.
    """
    for member, (wanted, fits) in _DECLARED.items():
        if not fits(value := getattr(skill, member)):
            raise UsageError(f"{skill.__name__}.{member} must be {wanted}, not {value!r:.60}")
    return type(skill.__name__, (skill,), {method: _checking(skill, method) for method in _GIVEN})


def _checking(skill: type[Skill], method: str) -> Callable[..., Any]:
    own, (wanted, fits) = getattr(skill, method), _GIVEN[method]
    where = f"{method} of the skill '{skill.name}'"

    @functools.wraps(own)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            answer = own(*arguments, **named)
        except (MotorMindError, Rejected):
            raise
        except Exception as error:  # the node logs the traceback
            raise RuntimeError(f"{where} raised {type(error).__name__}: {error}") from error
        if not fits(answer):
            raise RuntimeError(f"{where} gave {reprlib.repr(answer)}, but must give {wanted}")
        if method in ("anchors", "amended"):
            _check_places(skill, answer.anchors if isinstance(answer, Survey) else answer)
        return answer

    return call


def _check_places(skill: type[Skill], anchors: Sequence[Anchor]) -> None:
    """The controller refuses what is out of reach. No path can even be built to these."""
    for anchor in anchors:
        gave = f"the skill '{skill.name}' gave the anchor '{anchor.name}'"
        if not (anchor.pose.is_finite and math.isfinite(anchor.opening_m or 0.0)):
            raise NoAnchor(f"{gave} a number that is not finite")
        if (distance_m := length(anchor.pose.position)) > _FARTHEST_M:
            raise NoAnchor(f"{gave} a position {distance_m:.4g} m from the base")
