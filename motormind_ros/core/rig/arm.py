"""The rig's arm and gripper."""

import math
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from motormind_ros.core.arm_model import ArmModel
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.rig.fields import Extent, Label, RosName
from motormind_ros.core.urdf import load_model, self_contained
from motormind_ros.core.validation import Section


class Arm(Section):
    """Which driver moves the arm, its URDF, and what it can do. None follows from another."""

    kind: Annotated[Label, AfterValidator(str.lower)] = Field(
        "xarm6", description="The name of its `ArmDriver`."
    )
    flange_link: Label = Field("link_eef", description="The URDF's link that the tool is on.")
    urdf: str = Field(min_length=1, description="A known URDF's name, a file, or the XML itself.")
    compliant: bool = Field(False, description="Whether a blocked move ends short, with no fault.")
    joint_moves: bool = Field(
        True, description="Whether it can be sent to joint angles, and goes home that way."
    )
    namespace: RosName = Field("/xarm", description="Where the driver's services and topics are.")
    gripper_action: RosName = Field(
        "/xarm_gripper/gripper_action", description="The gripper's action."
    )
    base_frame: Label = Field("link_base", description="The TF name of the base frame.")
    tcp_offset_m: float = Field(0.172, ge=0, le=0.5, description="From the flange along its z.")
    home_joints_deg: tuple[float, ...] = Field(description="The pose that `home` goes to.")
    reach_m: float = Field(0.62, gt=0, le=2, description="The TCP's limit from the base axis.")
    inner_reach_m: float = Field(0.18, ge=0, le=1, description="The TCP's nearest approach to it.")

    @field_validator("urdf")
    @classmethod
    def _readable(cls, given: str, info: ValidationInfo) -> str:
        try:
            source = self_contained(given, info.context)
            if "flange_link" in info.data:
                load_model(source, info.data["flange_link"])
        except UsageError as error:
            raise ValueError(error.message) from None
        return source

    @field_validator("home_joints_deg")
    @classmethod
    def _reachable(cls, angles: tuple[float, ...], info: ValidationInfo) -> tuple[float, ...]:
        if not {"urdf", "flange_link"} <= info.data.keys():  # those are refused already
            return angles
        model = load_model(info.data["urdf"], info.data["flange_link"])
        limits = np.degrees(model.limits_rad).round().astype(int).tolist()
        if len(angles) != len(limits):
            raise ValueError(f"expected {len(limits)} angles, not {len(angles)}")
        for joint, (angle, (low, high)) in enumerate(zip(angles, limits, strict=True), 1):
            if not low <= angle <= high:
                raise ValueError(f"joint {joint} turns from {low}° to {high}°, not to {angle:g}°")
        if max(map(abs, angles)) <= math.tau and any(angle % 1 for angle in angles):
            degrees = ", ".join(f"{math.degrees(angle):.1f}" for angle in angles)
            raise ValueError(f"these look like radians; in degrees they are [{degrees}]")
        return angles

    @model_validator(mode="after")
    def _has_room(self) -> "Arm":
        if self.inner_reach_m >= self.reach_m:
            raise ValueError("inner_reach_m must be less than reach_m")
        return self

    @property
    def model(self) -> ArmModel:
        """Its joints and links, from the URDF."""
        return load_model(self.urdf, self.flange_link)

    @property
    def tcp_in_flange(self) -> Pose:
        return Pose(vector(z=self.tcp_offset_m))


class Gripper(Section):
    """A parallel gripper that points along the TCP's z and closes along its y."""

    max_opening_m: float = Field(
        0.088, ge=0, le=0.3, description="The widest gap. 0: a rigid tool."
    )
    opening_step_m: float = Field(
        0.0, ge=0, le=0.05, description="If the gap can be set only to multiples of this."
    )
    tip_beyond_tcp_m: float = Field(
        0.0031, ge=-0.05, le=0.05, description="How far the tips pass the TCP, at any opening."
    )
    finger_width_m: float = Field(0.032, gt=0, le=0.1, description="Along the TCP's x.")
    finger_thickness_m: float = Field(0.012, gt=0, le=0.1, description="At the pad, along y.")
    pad_length_m: float = Field(0.039, gt=0, le=0.2, description="Along the TCP's z.")
    palm_behind_tcp_m: float = Field(
        0.055, gt=0, le=0.3, description="Where the knuckles and palm begin."
    )
    palm_size_m: tuple[Extent, Extent] = Field(
        (0.075, 0.165), description="Along the TCP's x and y."
    )
    dangles_plates: bool = Field(
        False, description="The pads turn a pinched plate's rim upright, so it hangs from them."
    )
