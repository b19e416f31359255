"""Settings for the recorder."""

from pydantic import Field

from motormind_ros.core.declared import Section


class RecordSettings(Section):
    enabled: bool = Field(default=True, description="Write each mission as a bag.")
    directory: str = Field(default="runs", description="The folder that holds the bags.")
