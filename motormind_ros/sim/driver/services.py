"""xarm_api's services: their names and types, and which of them exist."""

from collections.abc import Callable
from typing import Any

from xarm_msgs import srv

from motormind_ros.arm.xarm.services import OPTIONAL_SERVICES
from motormind_ros.core.errors import UsageError
from motormind_ros.core.validation import nearest
from motormind_ros.sim.driver.commands import pose_values
from motormind_ros.sim.driver.gripper_sdk import GripperSdk
from motormind_ros.sim.driver.sdk import ArmSdk

STOCK = (
    "clean_error",
    "clean_warn",
    "get_servo_angle",
    "motion_enable",
    "move_gohome",
    "set_mode",
    "set_position",
    "set_servo_angle",
    "set_state",
)

# A handler takes the request, and returns the response's `data` or `datas` if it has one.
Services = dict[str, tuple[Any, Callable[[Any], Any]]]


def enabled_services(choice: str, arm: ArmSdk, gripper: GripperSdk) -> Services:
    """The others do not exist at all, as on the real driver."""
    known = _moves(arm) | _commands(arm) | _getters(arm) | _gripper(gripper)
    groups = {"launch": OPTIONAL_SERVICES, "stock": (), "all": tuple(known)}
    groups |= {name: (name,) for name in known}
    names = list(STOCK)
    for word in choice.lower().replace(",", " ").split():
        if word not in groups:
            raise UsageError(f"twin.services: unknown service '{word}'; {nearest(word, groups)}")
        names += groups[word]
    return {name: known[name] for name in names}


def _moves(arm: ArmSdk) -> Services:
    def finish(r: Any) -> None:
        if r.wait and not arm.only_check_type:
            arm.wait_for_move(r.timeout)

    def line(r: Any, **how: bool) -> None:
        arm.move_line(r.pose, r.speed, r.acc, blended=r.radius >= 0, **how)
        finish(r)

    def joints(r: Any, angles: Any, relative: bool) -> None:
        arm.move_joints(angles, r.speed, r.acc, relative=relative)
        finish(r)

    return {
        "set_position": (srv.MoveCartesian, lambda r: line(r, relative=r.relative)),
        # With is_tool_coord, the SDK sends the values as an absolute pose in the base frame.
        "set_position_aa": (
            srv.MoveCartesian,
            lambda r: line(r, axis_angle=True, relative=r.relative and not r.is_tool_coord),
        ),
        "set_tool_position": (srv.MoveCartesian, lambda r: line(r, in_tool_frame=True)),
        "set_servo_angle": (srv.MoveJoint, lambda r: joints(r, r.angles, r.relative)),
        # All joints at zero, which puts the gripper through the table.
        "move_gohome": (srv.MoveHome, lambda r: joints(r, [0.0] * 6, False)),
    }


def _commands(arm: ArmSdk) -> Services:
    no_effect = (srv.SetInt16, lambda _: arm.configure(lambda _: None))
    return {
        "motion_enable": (srv.SetInt16ById, lambda r: arm.motion_enable(bool(r.data))),
        "set_mode": (srv.SetInt16, lambda r: arm.set_mode(r.data)),
        "set_state": (srv.SetInt16, lambda r: arm.set_state(r.data)),
        "clean_error": (srv.Call, lambda _: arm.clean_error()),
        "clean_warn": (srv.Call, lambda _: arm.clean_warn()),
        "set_tcp_offset": (srv.SetFloat32List, lambda r: arm.set_tcp_offset(r.datas)),
        "set_tcp_load": (srv.SetTcpLoad, lambda r: arm.set_tcp_load(r.weight, r.center_of_gravity)),
        "set_collision_sensitivity": (
            srv.SetInt16,
            lambda r: arm.set_collision_sensitivity(r.data),
        ),
        "set_collision_rebound": no_effect,
        "set_self_collision_detection": no_effect,
        "set_only_check_type": (srv.SetInt16, lambda r: setattr(arm, "only_check_type", r.data)),
        "set_reduced_max_tcp_speed": (
            srv.SetFloat32,
            lambda r: arm.set_reduced_max_tcp_speed(r.data),
        ),
        "set_reduced_tcp_boundary": (
            srv.SetInt16List,
            lambda r: arm.set_reduced_tcp_boundary(r.datas),
        ),
        "set_reduced_mode": (
            srv.SetInt16,
            lambda r: arm.configure(lambda box: box.set_reduced(bool(r.data))),
        ),
        "set_fence_mode": (
            srv.SetInt16,
            lambda r: arm.configure(lambda box: box.set_fence(bool(r.data))),
        ),
    }


def _getters(arm: ArmSdk) -> Services:
    def getter(kind: Any, what: Callable[[Any], object]) -> tuple[Any, Callable[[Any], Any]]:
        return kind, lambda _: arm.read(what)

    return {
        "get_state": getter(srv.GetInt16, lambda box: int(box.state)),
        "get_cmdnum": getter(srv.GetInt16, lambda box: box.cmdnum),
        "get_err_warn_code": getter(
            srv.GetInt16List, lambda box: [int(box.error), int(box.warning)]
        ),
        "get_servo_angle": getter(srv.GetFloat32List, lambda box: [*box.joints.tolist(), 0.0]),
        "get_position": getter(srv.GetFloat32List, lambda box: pose_values(box.tcp())),
        "get_position_aa": getter(srv.GetFloat32List, lambda box: pose_values(box.tcp(), True)),
    }


def _gripper(gripper: GripperSdk) -> Services:
    return {
        "set_gripper_enable": (srv.SetInt16, lambda r: gripper.enable(bool(r.data))),
        "set_gripper_mode": (srv.SetInt16, lambda _: gripper.set_mode()),
        "set_gripper_speed": (srv.SetFloat32, lambda r: gripper.set_speed(r.data)),
        "set_gripper_position": (
            srv.GripperMove,
            lambda r: gripper.move_after_arm(r.pos, r.wait, r.timeout),
        ),
        "get_gripper_position": (srv.GetFloat32, lambda _: gripper.position()),
        "get_gripper_err_code": (srv.GetInt16, lambda _: gripper.error()),
        "clean_gripper_error": (srv.Call, lambda _: gripper.clean_error()),
    }
