"""Settings for locating objects and computing anchors."""

from typing import Literal

from pydantic import Field, field_validator

from motormind_ros.core.settings.grounding import cameras_by_topic
from motormind_ros.core.settings.segmentation import MaskTopicSettings, SamSettings
from motormind_ros.core.validation import Section


class PerceptionSettings(Section):
    """`perception.`: pose estimation, tracking, grasps and clearances."""

    method: Literal["depth", "rays"] = Field(
        default="depth", description="Depth checked against triangulation, or triangulation alone."
    )
    heights_from_depth: bool = Field(
        default=False,
        description="With `rays`, depth still gives heights and clearance, but never a position.",
    )
    segmenter: str = Field(
        default="geometric",
        max_length=40,
        description="What turns a box into a mask: `geometric`, `sam2`, `topic` or a plugin.",
    )
    sam: SamSettings = Field(default_factory=SamSettings)
    masks: MaskTopicSettings = Field(default_factory=MaskTopicSettings)
    grasp_planner: str = Field(
        default="top_down", max_length=40, description="What proposes grasp candidates."
    )
    box_noise: float = Field(
        default=0.01,
        ge=0.001,
        le=0.05,
        description="The standard deviation of a box's edge, as a share of the image's size.",
    )
    depth_noise_at_1m_m: float = Field(
        default=0.004,
        ge=0.0001,
        le=0.05,
        description="The assumed depth noise at 1 m, unless the table in a frame shows more.",
    )
    cross_check: bool = Field(
        default=True, description="During a mission, leave out a camera that has been moved."
    )
    view_size_px: int = Field(
        default=640, ge=128, le=4096, description="The longest side of the images a model sees."
    )
    context_size_px: int = Field(
        default=384,
        ge=128,
        le=4096,
        description="The same for the executor, and for the planner's and monitor's other views.",
    )
    jpeg_quality: int = Field(
        default=85, ge=30, le=100, description="The quality of the images a model sees."
    )
    list_ahead: bool = Field(
        default=True, description="Have the locator list the objects while the planner plans."
    )
    handover_s: float = Field(
        default=1.0,
        ge=0,
        le=2,
        description="A role reuses an observation younger than this, if nothing moved.",
    )
    refine_above_m: float = Field(
        default=0.006,
        ge=0,
        le=1,
        description="A wider error bar is refined by the wrist camera before a grasp.",
    )
    hover_m: float = Field(
        default=0.06,
        ge=0.03,
        le=0.14,
        description="The fingertips' height while the wrist camera observes.",
    )
    lift_m: float = Field(default=0.06, ge=0.03, le=0.3, description="The least lift of a pick.")
    transit_margin_m: float = Field(
        default=0.03, ge=0.01, le=0.3, description="The gap over obstacles in a sideways move."
    )
    unseen_height_m: float = Field(
        default=0.1, ge=0, le=1, description="How tall obstacles may be where depth shows nothing."
    )
    drop_m: float = Field(
        default=0.004, ge=0.001, le=0.05, description="How far a payload falls on release."
    )
    max_fall_m: float = Field(
        default=0.04,
        ge=0.005,
        le=0.5,
        description="The longest fall, where the gripper cannot go lower.",
    )
    beside_m: float = Field(
        default=0.03, gt=0, le=0.3, description="The gap left when placing beside an object."
    )
    max_slope_rad: float = Field(
        default=0.0,
        ge=0,
        le=0.8,
        description="The steepest top that holds a payload, as a rack with a ledge does. On one of "
        "over 20°, the payload is laid at the foot of the slope. Over 20° also lets a squat "
        "payload be let go leaning on a level top, where the arm has no room otherwise.",
    )
    pull_m: float = Field(
        default=0.18,
        gt=0,
        le=0.25,
        description="How far `slide_drawer` pulls a handle.",
    )
    press_m: float = Field(
        default=0.006,
        ge=0.001,
        le=0.015,
        description="How far `press` goes past a button's cap; a compliant arm goes twice as far.",
    )
    button_height_m: float = Field(
        default=0.025,
        ge=0.002,
        le=0.1,
        description="An arm that is not compliant presses nothing that stands out farther than "
        "this from what surrounds it.",
    )
    near_m: float = Field(
        default=0.1, gt=0, le=1, description="The widest gap between two objects that are near."
    )
    settle_s: float = Field(
        default=4.0, ge=0.3, le=10, description="How long a placed object may take to come to rest."
    )
    longest_watch_s: float = Field(
        default=60.0, ge=0, le=600, description="An end state that must last longer is unknown."
    )

    @field_validator("segmenter")
    @classmethod
    def _lower_case(cls, typed: str) -> str:
        return typed.strip().lower()

    @property
    def reads_depth(self) -> bool:
        """Whether the cameras' depth is needed at all."""
        return self.method == "depth" or self.heights_from_depth

    @property
    def label_topics(self) -> list[str]:
        """Those that the segmenter listens to."""
        return list(cameras_by_topic(self.masks.topics)) if self.segmenter == "topic" else []

    @property
    def segmenter_start_s(self) -> float:
        """The longest that the segmenter may delay the node's start."""
        return self.sam.start_s if self.segmenter == "sam2" else 0.0

    @property
    def segmenter_wait_s(self) -> float:
        """The longest that one round of views may wait for its masks."""
        return {"sam2": self.sam.timeout_s, "topic": self.masks.stale_s}.get(self.segmenter, 0.0)
