"""Core values cross the wire whole, whatever kind of number or text they hold."""

import dataclasses
import enum
import typing

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from support.logic import IDS, arm_at, observation

from motormind_ros import msg
from motormind_ros.core import asking, earlier, harm, memory, motion, observations, plan, values
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.mission.outcome import Cause
from motormind_ros.ros.convert import from_message, to_message
from motormind_ros.ros.tracing import trace_values

MIRRORS = [
    kind
    for module in (asking, earlier, harm, memory, motion, plan, observations, trace_values, values)
    for name, kind in vars(module).items()
    if dataclasses.is_dataclass(kind) and kind.__module__ == module.__name__ and hasattr(msg, name)
]


def over_the_wire(value):
    message = to_message(value)
    return from_message(deserialize_message(serialize_message(message), type(message)), type(value))


@pytest.mark.parametrize("kind", MIRRORS)
def test_each_value_has_exactly_its_messages_fields(kind):
    names = [field.name for field in dataclasses.fields(kind)]
    assert names == list(getattr(msg, kind.__name__).get_fields_and_field_types())


def test_nested_optional_and_binary_fields_survive():
    seen = observation(arm_at(joints_rad=(1, np.float32(2))))
    report = over_the_wire(
        plan.AttemptReport(IDS, plan.Ending.STOPPED, "é", ("a",), np.True_, seen)
    )
    assert (report.ids, report.reason, report.log, report.moved) == (IDS, "é", ("a",), True)
    assert (report.before.views, report.before.arm.joints_rad) == (seen.views, (1.0, 2.0))
    assert report.before.arm.pose.rotation == pytest.approx(seen.arm.pose.rotation)
    assert over_the_wire(plan.MissionState()) == plan.MissionState()


def test_text_that_c_cannot_hold_is_not_cut_short():
    assert over_the_wire(values.Failure("c", "a\0b\ud800c")).message == "a?b?c"


def test_an_unknown_choice_names_the_known_ones():
    with pytest.raises(MotorMindError, match="move, push, gripper"):
        from_message(msg.Primitive(kind="jump"), motion.Primitive)


def test_the_tests_check_fields_as_humble_does():
    with pytest.raises(AssertionError, match="stamp_s"):
        msg.ArmState(stamp_s=1)


# Fields that stay strings, so that another node may use further names.
OPEN_FIELDS = {
    values.Failure: {"code": Code},
    values.Event: {"kind": values.EventKind},
    plan.Verdict: {"basis": plan.Basis},
    plan.MissionResult: {"cause": Cause},
}


def enum_fields(kind):
    hints = typing.get_type_hints(kind).items()
    return OPEN_FIELDS.get(kind, {}) | {
        name: part
        for name, hint in hints
        for part in (hint, *typing.get_args(hint))
        if isinstance(part, type) and issubclass(part, enum.Enum)
    }


@pytest.mark.parametrize("kind", MIRRORS)
def test_each_message_declares_exactly_its_enums_values_as_constants(kind):
    message = getattr(msg, kind.__name__)
    declared = {name: getattr(message, name) for name in vars(type(message)) if name.isupper()}
    assert {name: value for name, value in declared.items() if not name.startswith("_")} == {
        f"{field.upper()}_{member.name}": member.value
        for field, choices in enum_fields(kind).items()
        for member in choices
    }
