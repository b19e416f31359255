"""Settings for the simulated world and its cameras."""

from typing import Literal

from pydantic import Field

from motormind_ros.core.validation import Section


class SimSettings(Section):
    """`sim.*`: the scene, the world's speed, and the faults of the twin's cameras."""

    scene: str = Field(
        default="tabletop",
        description="A bundled scene or file, as SCENE[:TASK], or another simulator's task.",
    )
    seed: int = Field(default=0, ge=0, lt=2**32, description="Places the objects and draws noise.")
    speed: float = Field(default=1.0, gt=0, le=20, description="World seconds per wall second.")
    belt_speed_m_s: float = Field(
        default=0.0015, ge=0, le=0.2, description="The speed of a scene's conveyor."
    )
    board: Literal["none", "flange", "table"] = Field(
        default="none", description="Where a calibration board is fixed, if anywhere."
    )
    camera_rate_hz: float = Field(
        default=5.0,
        ge=0.5,
        le=60,
        description="Each camera's frames per wall second. The twin's default is 15, and while the "
        "robot moves it falls as far as 5 if drawing is slow.",
    )
    image_width_px: int = Field(default=640, ge=160, le=1280, description="Every image's width.")
    image_height_px: int = Field(default=480, ge=120, le=800, description="Every image's height.")
    vertical_fov_deg: float = Field(
        default=59.0, ge=20, le=90, description="Each camera's vertical field of view."
    )
    distortion: float = Field(
        default=1.0, ge=0, le=3, description="Lens distortion, as a multiple of a D455's."
    )
    textures: bool = Field(
        default=True, description="Printed labels on objects, and wood grain on the table."
    )
    shadows: float = Field(
        default=0.35, ge=0, le=0.9, description="The share of light that a cast shadow takes away."
    )
    exposure_drift: float = Field(
        default=0.15,
        ge=0,
        le=0.5,
        description="The greatest share by which a camera's exposure drifts and jumps, either way.",
    )
    white_balance_drift: float = Field(
        default=0.08,
        ge=0,
        le=0.3,
        description="The greatest share by which red drifts one way, and blue the other.",
    )
    colour_noise: float = Field(
        default=1.5, ge=0, le=10, description="The standard deviation of colour, in levels of 255."
    )
    depth_noise_at_1m_m: float = Field(
        default=0.004,
        ge=0,
        le=0.05,
        description="The standard deviation of depth at 1 m. It grows with the square of range.",
    )
    depth_noise_spread: float = Field(
        default=0.25,
        ge=0,
        le=1,
        description="The greatest share by which depth noise varies by camera.",
    )
    depth_waviness: float = Field(
        default=0.6,
        ge=0,
        le=1,
        description="The share of the depth noise's variance that is the same in every frame.",
    )
    disparity_step_px: float = Field(
        default=0.03125, ge=0, le=1, description="The step in which disparity is measured."
    )
    depth_holes: float = Field(
        default=0.02,
        ge=0,
        le=1,
        description="The share of a plain surface's depth that is lost, in flickering patches.",
    )
    depth_holes_gather: bool = Field(
        default=True, description="More holes at edges, and on dark or grazing surfaces."
    )
    depth_edge_artefacts: bool = Field(
        default=True,
        description="Stereo shadows, and fattened and smeared depth, at the edges of objects.",
    )
    min_depth_m: float = Field(
        default=0.34, ge=0, le=2, description="Nearer surfaces have no depth."
    )
    calibration_error_m: float = Field(
        default=0.005, ge=0, le=0.1, description="How far each camera is from where the rig says."
    )
    calibration_error_deg: float = Field(
        default=0.5,
        ge=0,
        le=10,
        description="How far each camera is turned from what the rig says.",
    )
    calibration_error_spread: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="The greatest share by which calibration error varies by camera.",
    )
    stamp_skew_s: float = Field(
        default=0.03, ge=0, le=5, description="The most by which a camera's clock is off."
    )
