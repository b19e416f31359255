"""Settings for reaching the model."""

from pydantic import Field

from motormind_ros.core.declared import Section


class ModelSettings(Section):
    name: str = Field(default="", description="The model that every role uses.")
    base_url: str = Field(default="", description="Its OpenAI-compatible endpoint.")
