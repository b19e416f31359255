"""The rig file: the arm, cameras, table and workspace of one installation."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, ValidationInfo, field_validator, model_validator

from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import example
from motormind_ros.core.rig.arm import Arm, Gripper
from motormind_ros.core.rig.camera import COMPRESSED, Camera
from motormind_ros.core.rig.fields import CameraName
from motormind_ros.core.rig.workspace import Box, Table, Workspace
from motormind_ros.core.validation import Section, read_yaml, validated

__all__ = [
    "MAX_CAMERAS",
    "Arm",
    "Box",
    "Camera",
    "Gripper",
    "Rig",
    "Table",
    "Workspace",
    "load_rig",
]

MAX_CAMERAS = 8
_MIN_CAMERA_GAP_M = 0.02  # less than any two housings allow
# Version 1 had two kinds of arm, and left unsaid what each of them was and could do.
_VERSION_1_ARMS: dict[str, dict[str, Any]] = {
    "xarm6": {"urdf": "xarm6"},
    "libero_panda": {"urdf": "libero_panda", "compliant": True, "joint_moves": False},
}


class Rig(Section):
    """One installation. Lengths are metres, in the arm's base frame unless a key says not."""

    version: int = Field(ge=1, le=2, description="The version of this format.")
    arm: Arm
    gripper: Gripper = Gripper.model_validate({})
    table: Table
    workspace: Workspace
    cameras: dict[CameraName, Camera] = Field(max_length=MAX_CAMERAS)

    @field_validator("arm", mode="before")
    @classmethod
    def _migrated(cls, arm: Any, info: ValidationInfo) -> Any:
        if info.data.get("version") != 1 or not isinstance(arm, dict):
            return arm
        given = {str(key).strip().lower(): value for key, value in arm.items()}
        implied = _VERSION_1_ARMS.get(str(given.get("kind", "xarm6")).strip().lower(), {})
        return {key: value for key, value in implied.items() if key not in given} | arm

    @field_validator("gripper")
    @classmethod
    def _migrated_gripper(cls, gripper: Gripper, info: ValidationInfo) -> Gripper:
        arm = info.data.get("arm")
        if info.data.get("version") != 1 or "dangles_plates" in gripper.model_fields_set:
            return gripper
        return gripper.model_copy(update={"dangles_plates": bool(arm and arm.compliant)})

    @model_validator(mode="after")
    def _consistent(self) -> "Rig":
        if not self.mounted(Mount.FIXED):
            raise ValueError("cameras: at least one must have `mount: fixed`")
        for (first, one), (second, other) in itertools.combinations(self.cameras.items(), 2):
            same_prefix = one.topic_prefix == other.topic_prefix
            by_prefix = not (one.colour_topic or other.colour_topic)
            for what, same in (
                ("name", first.lower() == second.lower()),
                ("topic_prefix" if by_prefix else "colour_topic", _share_colour(one, other)),
                ("topic_prefix", one.serial and other.serial and same_prefix),
                (
                    "depth_topic",
                    one.depth and other.depth and one.topics.depth == other.topics.depth,
                ),
                ("serial", one.serial and one.serial == other.serial),
            ):
                if same:
                    raise ValueError(f"cameras: {first} and {second} have the same {what}")
        middle = np.add(self.workspace.min_m, self.workspace.max_m) / 2
        if self.workspace.max_m[2] <= self.table.z_at(middle):
            raise ValueError(
                "the workspace lies under the table; heights count from the arm's mounting"
                " surface, not from the floor"
            )
        return self

    def mounted(self, mount: Mount) -> list[str]:
        """The names of the cameras with that mount."""
        return [name for name, camera in self.cameras.items() if camera.mount is mount]

    def camera_in_base(self, name: str, tcp: Pose) -> Pose:
        """The pose of a camera's colour optical frame, when the TCP is there."""
        camera = self.cameras[name]
        if camera.mount is Mount.FIXED:
            return camera.pose_in_parent
        return tcp @ self.arm.tcp_in_flange.inverse() @ camera.pose_in_parent

    def uncalibrated(self) -> list[str]:
        """The cameras that still have a pose from the example file, under whatever name."""
        return [
            name for name, each in self.cameras.items() if example.has_pose(each.pose_in_parent)
        ]

    def coinciding(self) -> list[tuple[str, str]]:
        """Pairs of cameras in one place: a copied entry, or a placeholder transform."""
        return [
            (first, second)
            for (first, one), (second, other) in itertools.combinations(self.cameras.items(), 2)
            if one.mount is other.mount
            and math.dist(one.position_m, other.position_m) < _MIN_CAMERA_GAP_M
        ]

    def reasons_not_to_arm(self) -> list[str]:
        """What must be measured or filled in before this rig may move."""
        reasons = [
            f"cameras.{name}.serial is the example's: copy it from `rs-enumerate-devices -s`"
            for name, camera in self.cameras.items()
            if camera.serial in example.SERIALS
        ]
        reasons += [
            f"cameras.{name} has the example's pose: run `motormind calibrate"
            f" {self.cameras[name].mount.value}`"
            for name in self.uncalibrated()
        ]
        reasons += [
            f"cameras {first} and {second} are in the same place: run `motormind calibrate`"
            for first, second in self.coinciding()
        ]
        if self.table.height_m == example.TABLE_HEIGHT_M and not any(self.table.slope):
            reasons.append("table.height_m is the example's: run `motormind calibrate table`")
        if (self.workspace.min_m, self.workspace.max_m) == example.WORKSPACE_M:
            reasons.append("workspace is the example's: measure the space that the tool may use")
        return reasons


def _share_colour(one: Camera, other: Camera) -> bool:
    raw = [{name.removesuffix(COMPRESSED) for name in each.topics.colour} for each in (one, other)]
    return bool(raw[0] & raw[1])


def load_rig(path: Path) -> Rig:
    """Raises `UsageError`. A URDF that it names is looked for beside it."""
    return validated(Rig, read_yaml(path), str(path), path.parent)
