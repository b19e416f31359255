"""Settings for the simulated xArm driver."""

from pydantic import Field

from motormind_ros.core.declared import Section


class TwinSettings(Section):
    report_type: str = Field(default="dev", description="dev reports at 100 Hz, normal at 5 Hz.")
