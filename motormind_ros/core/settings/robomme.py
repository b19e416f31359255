"""Settings for RoboMME. docs/guides/robomme.md explains them."""

from typing import Literal

from pydantic import Field

from motormind_ros.core.validation import Section


class RoboMmeSettings(Section):
    """`robomme.`: where the benchmark is installed, and how it is run."""

    python: str = Field(default="", description="The interpreter of RoboMME's own environment.")
    split: Literal["test", "val", "train"] = Field(
        default="test", description="The episodes that `sim.seed` numbers."
    )
    notes: bool = Field(default=True, description="Give each task's notes with its instruction.")
    criteria: bool = Field(default=True, description="With the notes, give completion criteria.")
    image_px: int = Field(default=512, ge=256, le=1024, description="The side of each image.")
    timeout_s: float = Field(
        default=300.0, gt=0, le=600, description="A worker that is silent this long is ended."
    )
