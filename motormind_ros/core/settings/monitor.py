"""Settings for the monitor."""

from pydantic import Field

from motormind_ros.core.declared import Section


class MonitorSettings(Section):
    enabled: bool = Field(default=True, description="Ask the model to watch each attempt.")
    period_s: float = Field(default=4.0, gt=0, le=600, description="The pause between looks.")
