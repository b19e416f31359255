"""Settings for locating objects and computing anchors."""

from typing import Literal

from pydantic import Field

from motormind_ros.core.declared import Section


class PerceptionSettings(Section):
    method: Literal["depth", "rays"] = Field(
        default="depth", description="Depth geometry checked against rays, or rays alone."
    )
