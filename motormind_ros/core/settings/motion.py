"""Settings for the controller."""

from typing import Literal

from pydantic import Field

from motormind_ros.core.declared import Section


class MotionSettings(Section):
    speed_m_s: float = Field(default=0.025, gt=0, le=0.25, description="TCP speed in free space.")
    max_step_m: float = Field(default=0.25, gt=0, le=1, description="The longest single move.")
    max_step_rad: float = Field(default=1.6, gt=0, le=3, description="The largest single turn.")
    max_batch_m: float = Field(default=0.9, gt=0, le=3, description="The longest path of a batch.")
    max_push_m: float = Field(default=0.25, gt=0, le=0.5, description="The longest push.")
    max_wait_s: float = Field(default=10.0, gt=0, le=600, description="The longest wait.")
    max_primitives: int = Field(default=12, ge=1, le=64, description="The most steps in a batch.")


class SafetySettings(Section):
    start_armed: bool = Field(default=False, description="Enable motion without `motormind arm`.")
    dry_run: bool = Field(default=False, description="Check and show each batch; move nothing.")
    approve: bool = Field(default=False, description="Hold each batch for the operator.")
    task_stop: Literal["mid_motion", "boundary"] = Field(
        default="mid_motion", description="When a task stop halts the arm."
    )
