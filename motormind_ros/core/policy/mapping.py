"""A mapping file: the keys of a policy's observation, and the meaning of its actions."""

from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.rig import Rig
from motormind_ros.core.rig.fields import Label, Triple
from motormind_ros.core.trajectory import MAX_TIMED_MOVES
from motormind_ros.core.validation import Section, nearest, read_yaml, validated

VERSION = 1
_BUILT_IN = Path(__file__).with_name("mappings")
_MAX_KEYS = 16


class Part(Enum):
    """One or more numbers of a state vector, in metres and radians."""

    JOINTS = "joints"
    POSITION = "position"  # of the policy's tool frame, in its world frame
    AXIS_ANGLE = "axis_angle"  # likewise; continuous about pointing down, where it is (π, 0, 0)
    OPENING = "opening"  # the gap between the fingers
    FINGER = "finger"  # half of it
    OTHER_FINGER = "other_finger"  # minus half of it
    CLOSURE = "closure"  # from 0, wide open, to 1


class Image(Section):
    """One RGB image of the observation, a square of bytes."""

    camera: Label  # a name in the rig, or else a mount: its first such camera
    size_px: int = Field(ge=16, le=1024)
    fit: Literal["pad", "crop", "stretch"] = "pad"
    mirror: bool = False  # left to right
    upside_down: bool = False  # top to bottom

    def camera_in(self, rig: Rig) -> str | None:
        """The rig's name for it, or None if the rig has no such camera."""
        wanted = self.camera.lower()
        named = [name for name in rig.cameras if name.lower() == wanted]
        mounted = [name for name, each in rig.cameras.items() if each.mount.value == wanted]
        return next(iter(named + mounted), None)


class Frames(Section):
    """The policy's world frame has the base's axes."""

    base_in_world_m: Triple = (0.0, 0.0, 0.0)
    tool_in_tcp_m: Triple = (0.0, 0.0, 0.0)
    tool_in_tcp_rad: Triple = (0.0, 0.0, 0.0)  # a rotation vector

    @property
    def tool_in_tcp(self) -> Pose:
        return Pose(vector(*self.tool_in_tcp_m), from_rotvec(self.tool_in_tcp_rad))


class Jaws(Section):
    """The last number of an action. Unless `binary`, a value in between is a gap in between."""

    open: float
    closed: float
    binary: bool = True

    @model_validator(mode="after")
    def _differ(self) -> "Jaws":
        if self.open == self.closed:
            raise ValueError("open and closed must differ")
        return self


class Actions(Section):
    """A scale is how far an action of 1 moves the arm in one step."""

    key: Label = "actions"
    kind: Literal["delta_pose", "joint_velocity", "joint_position"]
    rate_hz: float = Field(ge=1, le=100)
    run: int = Field(ge=1, le=MAX_TIMED_MOVES)  # of each chunk, before the policy is asked again
    scale_m: float | None = Field(None, gt=0, le=1)
    scale_rad: float | None = Field(None, gt=0, le=1)
    clip: float | None = Field(None, gt=0)  # the arm's numbers are first limited to ± this
    gripper: Jaws

    @model_validator(mode="after")
    def _has_its_scales(self) -> "Actions":
        needed = {"scale_m": self.kind == "delta_pose", "scale_rad": self.kind != "joint_position"}
        for name, is_needed in needed.items():
            if is_needed != (getattr(self, name) is not None):
                raise ValueError(f"{self.kind} {'needs' if is_needed else 'takes no'} {name}")
        if self.kind == "joint_position" and self.clip is not None:
            raise ValueError("joint_position takes no clip")
        return self


class PolicyMapping(Section):
    """The keys of `images`, `state` and `text` are the server's, in its own letter case."""

    version: int = Field(ge=1)
    joints: int = Field(ge=1, le=9)  # of the arm that the policy was trained on
    images: dict[Label, Image] = Field(default_factory=dict, max_length=_MAX_KEYS)
    state: dict[Label, Annotated[tuple[Part, ...], Field(min_length=1, max_length=_MAX_KEYS)]] = (
        Field(default_factory=dict, max_length=_MAX_KEYS)
    )
    text: dict[Label, Literal["subgoal", "instruction"]] = Field(
        {"prompt": "subgoal"}, max_length=_MAX_KEYS
    )
    frames: Frames = Field(default_factory=Frames)
    actions: Actions

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"this release reads up to version {VERSION}: update motormind_ros")
        return version

    @field_validator("state", "text", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        def lowered(value: Any) -> Any:
            return [*map(lowered, value)] if isinstance(value, list) else str(value).strip().lower()

        return {k: lowered(v) for k, v in given.items()} if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _has_each_key_once(self) -> "PolicyMapping":
        keys = [*self.images, *self.state, *self.text]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise ValueError(f"the key '{twice[0]}' is given twice")
        if not (self.images or self.state):
            raise ValueError("the policy would be shown nothing: give images or state")
        return self

    @property
    def action_size(self) -> int:
        """How many numbers one action has, the gripper's included."""
        return (6 if self.actions.kind == "delta_pose" else self.joints) + 1


def load_mapping(name: str, rig: Rig) -> PolicyMapping:
    """A built-in mapping, or a file. Raises `UsageError`, also if it does not fit the rig."""
    built_in = {each.stem: each for each in _BUILT_IN.glob("*.yaml")}
    name = name.strip()
    path = built_in.get(name.lower(), Path(name).expanduser())
    if not (path.exists() or set(name) & set("./")):
        raise UsageError(
            f"policy.mapping: no mapping is named {name!r:.60}; {nearest(name, built_in)}"
        )
    mapping = validated(PolicyMapping, read_yaml(path), str(path))
    if problem := _misfit(mapping, rig):
        raise UsageError(f"the policy's mapping '{name}' does not fit the rig: {problem}")
    return mapping


def _misfit(mapping: PolicyMapping, rig: Rig) -> str:
    if mapping.joints != (joints := len(rig.arm.home_joints_deg)):
        return f"it is for an arm with {mapping.joints} joints, and this one has {joints}"
    for key, image in mapping.images.items():
        if image.camera_in(rig) is None:
            return (
                f"'{key}' needs the camera '{image.camera}'; {nearest(image.camera, rig.cameras)}"
            )
    return ""
