"""Settings for the simulated world and its cameras."""

from pydantic import Field

from motormind_ros.core.declared import Section


class SimSettings(Section):
    scene: str = Field(default="tabletop", description="A bundled scene, or a scene file.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="Places the objects and draws noise.")
    speed: float = Field(default=1.0, gt=0, le=20, description="World seconds per wall second.")
