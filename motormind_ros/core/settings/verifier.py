"""Settings for the verifier."""

from pydantic import Field

from motormind_ros.core.declared import Section


class VerifierSettings(Section):
    measure_requirements: bool = Field(
        default=True, description="Also check each required end state by geometry."
    )
