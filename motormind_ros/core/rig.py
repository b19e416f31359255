"""The rig file: the arm, cameras, table and workspace of one installation."""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from motormind_ros.core.declared import Section, read_yaml, validated
from motormind_ros.core.geometry import Array, Pose, from_quaternion, vector
from motormind_ros.core.scene import Mount

Triple = tuple[float, float, float]


class Arm(Section):
    kind: Literal["xarm6"] = Field("xarm6", description="Which arm implementation to use.")
    namespace: str = Field("/xarm", description="Where the driver's services and topics are.")
    gripper_action: str = Field("/xarm_gripper/gripper_action", description="The gripper's action.")
    base_frame: str = Field("link_base", description="The TF name of the base frame.")
    tcp_offset_m: float = Field(0.172, ge=0, le=0.5, description="From the flange along its z.")
    home_joints_deg: tuple[float, ...] = Field(description="The pose that `home` goes to.")
    reach_m: float = Field(0.62, gt=0, le=2, description="The TCP's limit from the base axis.")
    inner_reach_m: float = Field(0.18, ge=0, le=1, description="The TCP's nearest approach to it.")

    @property
    def tcp_in_flange(self) -> Pose:
        return Pose(vector(z=self.tcp_offset_m))


class Gripper(Section):
    """A parallel gripper that points along the TCP's z and closes along its y."""

    max_opening_m: float = Field(0.088, gt=0, le=0.3, description="The widest gap.")
    tip_beyond_tcp_m: float = Field(
        0.0031, ge=-0.05, le=0.05, description="How far the tips pass the TCP, at any opening."
    )
    finger_width_m: float = Field(0.032, gt=0, le=0.1, description="Along the TCP's x.")
    finger_thickness_m: float = Field(0.012, gt=0, le=0.1, description="At the pad, along y.")
    pad_length_m: float = Field(0.039, gt=0, le=0.2, description="Along the TCP's z.")
    palm_behind_tcp_m: float = Field(
        0.055, gt=0, le=0.3, description="Where the knuckles and palm begin."
    )
    palm_size_m: tuple[float, float] = Field((0.075, 0.165), description="Along the TCP's x and y.")


class Table(Section):
    height_m: float = Field(ge=-1, le=1, description="The surface's z under the base's origin.")
    slope: tuple[float, float] = Field((0, 0), description="Its rise per metre of x and of y.")

    def z_at(self, points: ArrayLike) -> Array:
        """The surface's height under each point."""
        return self.height_m + np.asarray(points, dtype=float)[..., :2] @ np.array(self.slope)


class Box(Section):
    min_m: Triple = Field(description="The corner with the least x, y and z.")
    max_m: Triple = Field(description="The opposite corner.")


class Workspace(Box):
    floor_margin_m: float = Field(
        0.003, ge=0, le=0.1, description="The least gap between the tool and the table."
    )
    keep_out: dict[str, Box] = Field({}, description="Named boxes that the tool never enters.")


class Camera(Section):
    mount: Mount = Field(description="fixed or wrist.")
    topic_prefix: str = Field(description="What comes before /color/image_raw.")
    serial: str = Field("", description="The RealSense serial number, for the launch file.")
    depth: bool = Field(True, description="Whether it has depth aligned to colour.")
    compressed: bool = Field(False, description="Read colour from image_raw/compressed.")
    position_m: Triple = Field(
        description="Of the colour optical frame: in the base frame, or on the wrist the flange's."
    )
    quaternion_xyzw: tuple[float, float, float, float] = Field(description="Its orientation there.")
    position_error_m: float = Field(0.005, ge=0, le=0.1, description="Of that calibration.")
    angle_error_deg: float = Field(0.5, ge=0, le=10, description="Of that calibration.")
    body_size_m: Triple = Field(
        (0.124, 0.029, 0.026), description="The housing, along the optical x, y and z."
    )

    @property
    def pose_in_parent(self) -> Pose:
        return Pose(vector(*self.position_m), from_quaternion(self.quaternion_xyzw))


class Rig(Section):
    version: int = Field(ge=1, le=1, description="The version of this format.")
    arm: Arm
    gripper: Gripper = Gripper.model_validate({})
    table: Table
    workspace: Workspace
    cameras: dict[str, Camera]

    def camera_in_base(self, name: str, tcp: Pose) -> Pose:
        camera = self.cameras[name]
        if camera.mount is Mount.FIXED:
            return camera.pose_in_parent
        return tcp @ self.arm.tcp_in_flange.inverse() @ camera.pose_in_parent

    def reasons_not_to_arm(self) -> list[str]:
        """What must be measured or filled in before this rig may move."""
        return []


def load_rig(path: Path) -> Rig:
    return validated(Rig, read_yaml(path), str(path))
