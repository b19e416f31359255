"""One camera of the rig, and the names of its topics."""

import math
import re
from dataclasses import dataclass

from pydantic import Field, field_validator, model_validator

from motormind_ros.core.geometry import Pose, from_quaternion, length, vector
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig.fields import Extent, Triple, ros_name
from motormind_ros.core.validation import Section

# What follows `topic_prefix` by default: realsense2_camera's names.
COLOUR = "/color/image_raw"
INFO = "/color/camera_info"
DEPTH = "/aligned_depth_to_color/image_raw"
# What image_transport adds to a topic's name.
COMPRESSED, COMPRESSED_DEPTH = "/compressed", "/compressedDepth"

# That driver calls every image of a depth sensor rectified, and a D405's colour comes from one.
_D405_COLOUR = "/color/image_rect_raw"
_RECTIFIED = ("/image_rect", "/image_rect_color")
_MAX_FROM_FLANGE_M = 0.5


@dataclass(frozen=True)
class CameraTopics:
    """Absolute topic names. Of those for colour, the first that is published is read."""

    colour: tuple[str, ...]
    info: str
    depth: str


def info_beside(image_topic: str) -> str:
    """Where image_transport publishes the camera_info of a raw image topic."""
    return image_topic.rpartition("/")[0] + "/camera_info"


class Camera(Section):
    """Where one camera is mounted, how well that is known, and where its driver publishes."""

    mount: Mount = Field(description="fixed or wrist.")
    topic_prefix: str = Field("", description="What comes before each relative topic.")
    colour_topic: str = Field("", description="If it is not RealSense's color/image_raw.")
    depth_topic: str = Field("", description="If it is not aligned_depth_to_color/image_raw.")
    info_topic: str = Field("", description="If it is not camera_info beside the colour topic.")
    serial: str = Field("", description="The RealSense serial number, for the launch file.")
    depth: bool = Field(True, description="Whether it has depth aligned to colour.")
    fine_depth: bool = Field(
        False, description="Whether that is right to a millimetre, even at the edges of things."
    )
    depth_unit_m: float | None = Field(
        None, ge=1e-6, le=1, description="Of a depth pixel, if not 1 mm (integer) or 1 m (float)."
    )
    depth_frame: str = Field(
        "", max_length=150, description="The frame that aligned depth names, if not the colour's."
    )
    compressed: bool = Field(False, description="Read colour from its topic's /compressed.")
    position_m: Triple = Field(
        description="Of the colour optical frame: in the base frame, or on the wrist the flange's."
    )
    quaternion_xyzw: tuple[float, float, float, float] = Field(description="Its orientation there.")
    position_error_m: float = Field(0.005, ge=0, le=0.1, description="Of that calibration.")
    angle_error_deg: float = Field(0.5, ge=0, le=10, description="Of that calibration.")
    body_size_m: tuple[Extent, Extent, Extent] = Field(
        (0.124, 0.029, 0.026), description="The housing, along the optical x, y and z."
    )

    @field_validator("topic_prefix")
    @classmethod
    def _not_a_topic(cls, typed: str) -> str:
        prefix = ros_name(typed) if typed.strip().strip("/") else ""
        if prefix.endswith(("/color", "/image_raw", "/image_rect_raw", COMPRESSED)):
            raise ValueError(f"give only what comes before {COLOUR}, or set colour_topic")
        return prefix

    @field_validator("colour_topic", "depth_topic", "info_topic")
    @classmethod
    def _topic(cls, typed: str) -> str:
        if not (typed := typed.strip()):
            return ""
        return ros_name(typed) if typed.startswith("/") else ros_name(typed)[1:]

    @field_validator("serial")
    @classmethod
    def _bare_serial(cls, typed: str) -> str:
        serial = typed.strip().removeprefix("_")  # as the RealSense launch file spells it
        if serial and not re.fullmatch(r"[0-9a-fA-F]{6,20}", serial):
            raise ValueError("expected the digits that `rs-enumerate-devices -s` prints")
        return serial

    @field_validator("quaternion_xyzw")
    @classmethod
    def _unit(cls, xyzw: tuple[float, ...]) -> tuple[float, ...]:
        if abs(math.hypot(*xyzw) - 1) > 0.01:
            raise ValueError(f"a rotation has length 1 within 0.01, not {math.hypot(*xyzw):.4g}")
        return xyzw

    @model_validator(mode="after")
    def _near_its_mount(self) -> "Camera":
        if self.mount is Mount.WRIST and length(self.position_m) > _MAX_FROM_FLANGE_M:
            raise ValueError(
                f"position_m of a wrist camera is in metres from the flange, at most"
                f" {_MAX_FROM_FLANGE_M:g}, not {length(self.position_m):.3g}"
            )
        return self

    @model_validator(mode="after")
    def _has_topics(self) -> "Camera":
        if not (self.topic_prefix or self.colour_topic):
            raise ValueError("give topic_prefix, or colour_topic")
        if self.serial and not self.topic_prefix:
            raise ValueError("a serial needs a topic_prefix, under which its driver is started")
        return self

    @property
    def topics(self) -> CameraTopics:
        """The full names of its streams."""
        typed = [self.colour_topic] if self.colour_topic else [COLOUR[1:], _D405_COLOUR[1:]]
        raw = [self._resolved(each).removesuffix(COMPRESSED) for each in typed]
        compressed = self.compressed or self.colour_topic.endswith(COMPRESSED)
        return CameraTopics(
            tuple(each + COMPRESSED * compressed for each in raw),
            self._resolved(self.info_topic) if self.info_topic else info_beside(raw[0]),
            self._resolved(self.depth_topic or DEPTH[1:]),
        )

    def _resolved(self, topic: str) -> str:
        return topic if topic.startswith("/") else f"{self.topic_prefix}/{topic}"

    @property
    def rectified(self) -> bool:
        """Whether its colour topic has one of image_proc's names for an undistorted image."""
        return self.topics.colour[0].removesuffix(COMPRESSED).endswith(_RECTIFIED)

    def republished(self, prefix: str) -> "Camera":
        """The same camera, for whoever publishes its messages again under another prefix."""
        names = {
            "topic_prefix": prefix,
            "colour_topic": f"color{_RECTIFIED[0]}" if self.rectified else "",
            "depth_topic": "",
            "info_topic": "",
        }
        return self.model_copy(update=names)

    def error_m(self, range_m: float) -> float:
        """How far off its stated calibration errors may put a point at that range."""
        return self.position_error_m + math.radians(self.angle_error_deg) * range_m

    @property
    def pose_in_parent(self) -> Pose:
        """Of the colour optical frame: in the base frame, or on the wrist in the flange's."""
        return Pose(vector(*self.position_m), from_quaternion(self.quaternion_xyzw))
