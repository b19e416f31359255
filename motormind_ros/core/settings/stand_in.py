"""Settings for the stand-in model."""

from typing import Literal

from pydantic import Field

from motormind_ros.core.validation import Section


class StandInSettings(Section):
    """`stand_in.*`: how the scripted model errs and waits, and where it is served."""

    mode: Literal["exact", "noisy"] = Field(
        default="exact", description="Make only a scene's forced mistakes, or err at stated rates."
    )
    latency_s: float = Field(
        default=0.276, ge=0, le=600, description="The delay of each answer, on the world's clock."
    )
    one_at_a_time: bool = Field(
        default=False, description="Queue the requests, as a small local server does."
    )
    host: str = Field(
        default="127.0.0.1",
        pattern=r"^\d{1,3}(\.\d{1,3}){3}$",
        description="The twin's IPv4 address at which the stand-in is served.",
    )
    port: int = Field(default=0, ge=0, le=65535, description="The stand-in's port; 0 serves none.")
