"""Settings for the controller."""

import re
from typing import Literal

from pydantic import Field, field_validator

from motormind_ros.core.validation import Section, nearest

BEATING_NODES = ("supervisor", "monitor", "perception")


class MotionSettings(Section):
    """Speeds, and the limits on the size of a batch."""

    speed_m_s: float = Field(default=0.025, gt=0, le=0.25, description="TCP speed in free space.")
    turn_speed_rad_s: float = Field(
        default=0.3142, gt=0, le=0.8, description="How fast the tool, or a joint going home, turns."
    )
    slow_fraction: float = Field(
        default=0.5,
        ge=0.01,
        le=1,
        description="The share of full speed for pushes and work near contact.",
    )
    acceleration_m_s2: float = Field(
        default=2.0, ge=0.1, le=5, description="TCP acceleration and braking."
    )
    max_step_m: float = Field(default=0.25, gt=0, le=1, description="The longest single move.")
    max_step_rad: float = Field(default=1.6, gt=0, le=3, description="The largest single turn.")
    chunk_m: float = Field(
        default=1.0,
        ge=0.01,
        le=1,
        description="A longer move or push runs in chunks; `boundary` stops come between.",
    )
    chunk_rad: float = Field(
        default=3.0, ge=0.05, le=3, description="A larger turn runs in chunks."
    )
    max_batch_m: float = Field(default=0.9, gt=0, le=3, description="The longest path of a batch.")
    max_batch_rad: float = Field(
        default=6.3, gt=0, le=20, description="The most that a batch turns in all."
    )
    max_push_m: float = Field(default=0.25, gt=0, le=0.5, description="The longest push.")
    max_wait_s: float = Field(default=10.0, gt=0, le=600, description="The longest wait.")
    max_primitives: int = Field(default=12, ge=1, le=64, description="The most steps in a batch.")
    state_rate_hz: float = Field(
        default=20.0,
        ge=5,
        le=100,
        description="The rate of `arm_state` in motion. The change detector needs 20.",
    )
    empty_gap_m: float = Field(
        default=0.0023, gt=0, le=0.05, description="Jaws that close to this gap hold nothing."
    )


class SafetySettings(Section):
    """Arming, approval and the watchdogs."""

    start_armed: bool = Field(default=False, description="Enable motion without `motormind arm`.")
    dry_run: bool = Field(default=False, description="Check and show each batch; move nothing.")
    approve: bool = Field(default=False, description="Hold each batch for the operator.")
    approve_timeout_s: float = Field(
        default=120.0, gt=0, le=3600, description="A batch that waits this long is refused."
    )
    task_stop: Literal["mid_motion", "boundary"] = Field(
        default="mid_motion", description="When a task stop halts the arm."
    )
    heartbeats: str = Field(
        default=",".join(BEATING_NODES),
        description="The nodes that must be alive and well for motion, with commas, or `none`.",
    )
    heartbeat_timeout_s: float = Field(
        default=1.5, ge=0.3, le=60, description="A node that is silent this long stops the arm."
    )
    report_timeout_s: float = Field(
        default=1.0,
        ge=0.1,
        le=60,
        description="A driver that reports nothing this long stops the arm.",
    )
    reply_timeout_s: float = Field(  # the driver itself waits 2 s for the control box
        default=3.0,
        ge=0.5,
        le=60,
        description="A driver that takes this long to answer stops the arm.",
    )
    stop_timeout_s: float = Field(
        default=3.0, ge=0.5, le=60, description="A stop with no standstill by then is unconfirmed."
    )
    ready_hold_s: float = Field(
        default=1.0,
        ge=0.05,
        le=10,
        description="How long an xArm must stay ready before it counts as armed. Its control box "
        "resets some time after a setting changes.",
    )
    clock_jump_s: float = Field(
        default=1.0, ge=0.2, le=3600, description="A longer step of ROS time stops the arm."
    )
    scene_age_s: float = Field(
        default=600.0, ge=1, le=7200, description="A batch whose scene is older is not run."
    )
    payload_slack_m: float = Field(
        default=0.008, ge=0, le=0.03, description="How far a payload's box may sink into the table."
    )
    collision_sensitivity: int = Field(
        default=3, ge=1, le=5, description="The level of the xArm's own collision detection."
    )

    @field_validator("heartbeats", mode="before")
    @classmethod
    def _known_nodes(cls, given: object) -> str:
        names = re.findall(r"[^\s,\[\]()'\"]+", str(given).lower())
        if not str(given).strip():  # a forgotten value must not switch the watchdog off
            raise ValueError("it has no value; name the nodes, or write `none`")
        if names in ([], ["none"]):
            return "none"
        for name in names:
            if name not in BEATING_NODES:
                raise ValueError(f"'{name:.40}' sends no heartbeat; {nearest(name, BEATING_NODES)}")
        return ",".join(dict.fromkeys(names))

    @property
    def required_heartbeats(self) -> tuple[str, ...]:
        """The names in `heartbeats`."""
        return () if self.heartbeats == "none" else tuple(self.heartbeats.split(","))
