"""Settings for receiving camera frames."""

from pydantic import Field

from motormind_ros.core.declared import Section


class CameraSettings(Section):
    stale_s: float = Field(
        default=2.0, gt=0, le=60, description="A stream with no frame for this long is stale."
    )
