"""Every setting, declared once. Names are dotted paths, such as `motion.speed_m_s`.

A setting's unit is the end of its name. Its type, default, bounds and description yield the
validation, the ROS parameters and docs/reference/settings.md.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from pydantic import Field
from pydantic.fields import FieldInfo

from motormind_ros.core.errors import UsageError
from motormind_ros.core.settings.cameras import CameraSettings
from motormind_ros.core.settings.display import DisplaySettings
from motormind_ros.core.settings.grounding import GroundingSettings
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.core.settings.mission import ExecutorSettings, MissionSettings
from motormind_ros.core.settings.model import ModelSettings
from motormind_ros.core.settings.monitor import MonitorSettings
from motormind_ros.core.settings.motion import MotionSettings, SafetySettings
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.settings.policy import PolicySettings
from motormind_ros.core.settings.record import PlaybackSettings, RecordSettings
from motormind_ros.core.settings.robomme import RoboMmeSettings
from motormind_ros.core.settings.sim import SimSettings
from motormind_ros.core.settings.stand_in import StandInSettings
from motormind_ros.core.settings.twin import TwinSettings
from motormind_ros.core.settings.verifier import VerifierSettings
from motormind_ros.core.validation import Section, nearest, parse_yaml, validated

# What a node takes as ROS parameters besides the settings.
NODE_PARAMETERS = ("rig", "profile", "use_sim_time")

PROFILES: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "executor.anchors": False,
        "executor.ask_ahead": False,
        "executor.commitment": "fixed",
        "executor.follow_through": False,
        "executor.views": "all",
        "memory.frames": False,
        "memory.mode": "note_only",
        "monitor.period_s": 4.0,
        "monitor.trigger": "timer",
        "motion.chunk_m": 0.05,
        "motion.chunk_rad": 0.5,
        "perception.heights_from_depth": True,
        "perception.list_ahead": False,
        "perception.method": "rays",
        "safety.task_stop": "boundary",
        "verifier.earlier_s": 0.0,
        "verifier.measure_requirements": False,
    },
    # The default's behaviour, recorded fast enough to train a policy on.
    "training": {
        "motion.state_rate_hz": 30.0,
        "record.frame_rate_hz": 15.0,
        "record.jpeg_quality": 85,
        "sim.speed": 0.2,  # the twin draws about 4 frames in a wall second
    },
}


class Settings(Section):
    """The settings of one graph, which all its nodes share."""

    mission: MissionSettings = Field(default_factory=MissionSettings)
    executor: ExecutorSettings = Field(default_factory=ExecutorSettings)
    policy: PolicySettings = Field(default_factory=PolicySettings)
    monitor: MonitorSettings = Field(default_factory=MonitorSettings)
    verifier: VerifierSettings = Field(default_factory=VerifierSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    model: ModelSettings = Field(default_factory=ModelSettings)
    perception: PerceptionSettings = Field(default_factory=PerceptionSettings)
    grounding: GroundingSettings = Field(default_factory=GroundingSettings)
    cameras: CameraSettings = Field(default_factory=CameraSettings)
    motion: MotionSettings = Field(default_factory=MotionSettings)
    safety: SafetySettings = Field(default_factory=SafetySettings)
    record: RecordSettings = Field(default_factory=RecordSettings)
    display: DisplaySettings = Field(default_factory=DisplaySettings)
    playback: PlaybackSettings = Field(default_factory=PlaybackSettings)
    sim: SimSettings = Field(default_factory=SimSettings)
    twin: TwinSettings = Field(default_factory=TwinSettings)
    robomme: RoboMmeSettings = Field(default_factory=RoboMmeSettings)
    stand_in: StandInSettings = Field(default_factory=StandInSettings)

    @property
    def asks_ahead(self) -> bool:
        """Not without anchors, nor where a turn is to see the last move's frames or a check."""
        sees_each_move = self.memory.films and not self.memory.uses("gated_frames")
        waits = self.monitor.synchronous or self.safety.dry_run or sees_each_move
        return self.executor.ask_ahead and self.executor.anchors and not waits


def walk(section: Section, prefix: str = "") -> Iterator[tuple[str, Any, FieldInfo]]:
    """Each setting's dotted name, value as JSON would hold it, and declaration."""
    plain = section.model_dump(mode="json")
    for name, declaration in type(section).model_fields.items():
        value = getattr(section, name)
        if isinstance(value, Section):
            yield from walk(value, f"{prefix}{name}.")
        else:
            yield prefix + name, plain[name], declaration


@cache
def defaults() -> Mapping[str, Any]:
    """Each setting's default, by its dotted name."""
    return {name: default for name, default, _ in walk(Settings())}


def load_settings(overrides: Mapping[str, Any] | None = None, profile: str = "default") -> Settings:
    """The defaults, changed by the profile and then by the overrides."""
    if profile.lower() not in PROFILES:
        raise UsageError(f"unknown profile '{profile}'; {nearest(profile, PROFILES)}")
    known = defaults()
    tree: dict[str, Any] = {}
    for typed, value in [*PROFILES[profile.lower()].items(), *(overrides or {}).items()]:
        name = typed.lower()
        if name not in known:
            raise UsageError(f"unknown setting '{typed:.80}'; {nearest(name, known)}")
        *parents, leaf = name.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        written_list = isinstance(known[name], list) and isinstance(value, str)
        branch[leaf] = parse_yaml(f"[{value.strip('[]')}]", name) if written_list else value
    return validated(Settings, tree, "settings")
