"""What the real drivers must be told for a rig. It needs no `launch`, so it is tested anywhere."""

import difflib
import ipaddress
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from motormind_ros.arm.xarm.services import SERVICE_TYPES
from motormind_ros.core.errors import UsageError
from motormind_ros.core.rig import Rig
from motormind_ros.ros.setup import bundled
from motormind_ros.ros.transport import profile_variable

XARM_NODE = "ufactory_driver"
# At 1280x720 a D455 has no depth within 0.5 m; at this size, within 0.34 m.
CAMERA_PROFILE = "848x480x15"
_GRIPPER_ACTION = "/xarm_gripper/gripper_action"
_SAFETY_SWITCHES = ("dry_run", "approve")


def xarm_namespace(rig: Rig) -> str:
    """The driver node's own namespace, which holds both its gripper action and its services."""
    action = rig.arm.gripper_action
    namespace = action.removesuffix(_GRIPPER_ACTION)
    if namespace == action or not rig.arm.namespace.startswith(f"{namespace}/"):
        raise UsageError(
            f"xarm_api cannot serve {action} beside {rig.arm.namespace}: set arm.gripper_action to "
            f"{_GRIPPER_ACTION}, or start the driver yourself and give start_xarm:=false"
        )
    return namespace or "/"


def xarm_parameters(rig: Rig, robot_ip: str, config: Path) -> dict[str, Any]:
    """Those in xarm_api's `config` folder, with ours on top.

    Its older launch files take extra services only from a file inside the package, which means a
    rebuild. The node itself takes them as plain parameters, in every version.
    """
    try:
        ipaddress.IPv4Address(robot_ip)
    except ValueError:
        raise UsageError(
            f"robot_ip '{robot_ip}' is not an IPv4 address: give the one on the control box's label"
        ) from None
    parameters = _read_parameters(config / "xarm_params.yaml")
    if (users := config / "xarm_user_params.yaml").exists():
        parameters |= _read_parameters(users)
    return parameters | {
        "robot_ip": robot_ip,
        "dof": 6,
        "report_type": "dev",
        "add_gripper": True,
        "hw_ns": rig.arm.namespace.removeprefix(xarm_namespace(rig)).strip("/"),
        **{f"services.{name}": True for name in SERVICE_TYPES},
    }


def _read_parameters(path: Path) -> dict[str, Any]:
    try:
        nodes = yaml.safe_load(path.read_bytes()) or {}
        # The node was once called xarm_driver, and upstream still accepts that.
        section = nodes.get(XARM_NODE) or nodes.get("xarm_driver") or {}
        return dict(_flattened(section.get("ros__parameters") or {}))
    except (OSError, yaml.YAMLError, AttributeError) as error:
        raise UsageError(f"cannot read {path} as a ROS parameter file: {error}") from None


def _flattened(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", value


def realsense_arguments(rig: Rig, profile: str = CAMERA_PROFILE) -> dict[str, dict[str, str]]:
    """The arguments of rs_launch.py, for each camera that has a serial number."""
    if not re.fullmatch(r"\d+[x,]\d+[x,]\d+", profile.lower()):
        raise UsageError(f"camera_profile '{profile}' is not WIDTHxHEIGHTxFPS, as {CAMERA_PROFILE}")
    launches = {}
    for name, camera in rig.cameras.items():
        if not camera.serial:
            continue
        namespace, _, node = camera.topic_prefix.rpartition("/")
        depth = str(camera.depth).lower()
        launches[name] = {
            "camera_namespace": namespace or "/",
            "camera_name": node,
            "serial_no": f"_{camera.serial}",  # bare digits would be read as a number, and refused
            "rgb_camera.color_profile": profile.lower(),
            "depth_module.depth_profile": profile.lower(),
            "enable_depth": depth,
            "align_depth.enable": depth,
            "enable_sync": depth,
        }
    return launches


def camera_environment(inherited: Mapping[str, str]) -> dict[str, str]:
    """A Fast DDS profile with room for whole images, which the default one must send again.

    It must not replace the user's own. It has no network transport, and ROS adds one only where
    DDS is confined to this host, so anywhere else it would hide the cameras from other hosts.
    """
    name = profile_variable(inherited)
    confined = (
        inherited.get("ROS_AUTOMATIC_DISCOVERY_RANGE", "") == "LOCALHOST"
        or inherited.get("ROS_LOCALHOST_ONLY") == "1"
    )
    return {name: str(bundled("fastdds_large_images.xml"))} if name and confined else {}


def refuse_misspelt_switches(given: Iterable[str]) -> None:
    """`ros2 launch` ignores an unknown argument, so `dryrun:=true` would let the arm move.

    Other unknown names pass: they may belong to a launch file that includes ours.
    """
    for name in given:
        meant = difflib.get_close_matches(name.lower(), _SAFETY_SWITCHES, n=1, cutoff=0.75)
        if meant and name not in _SAFETY_SWITCHES:
            raise UsageError(f"unknown launch argument '{name}'; did you mean '{meant[0]}'?")
