"""One question to a policy, in the keys of its mapping."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import Array, length, to_rotvec
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Observation, View
from motormind_ros.core.policy.mapping import Frames, Part, PolicyMapping
from motormind_ros.core.rig import Rig


@dataclass(frozen=True)
class PolicyRequest:
    """By the server's keys. The client brings each view to its mapping's size."""

    images: dict[str, View]
    state: dict[str, tuple[float, ...]]
    text: dict[str, str]


@dataclass(frozen=True)
class Chunk:
    """The actions that are to run, as the server gave them. Every number is finite."""

    actions: tuple[tuple[float, ...], ...]


class Policy(Protocol):
    """Whatever answers an observation with actions."""

    async def infer(self, request: PolicyRequest) -> Chunk:
        """Has a deadline. Raises `MotorMindError`, with one of the model's codes."""


def request_for(
    mapping: PolicyMapping, rig: Rig, observation: Observation, instruction: str, subgoal: str
) -> PolicyRequest:
    """Raises `MotorMindError` if the observation lacks a camera that the policy needs."""
    views, images = {view.camera: view for view in observation.views}, {}
    for key, image in mapping.images.items():
        if (camera := image.camera_in(rig)) not in views:
            message = f"the policy needs the camera '{camera}', which perception has left out"
            raise MotorMindError(Code.CAMERA_STALE, message)
        images[key] = views[camera]
    parts = _parts(observation.arm, mapping.frames, rig.gripper.max_opening_m)
    state = {
        key: tuple(float(number) for part in wanted for number in parts[part])
        for key, wanted in mapping.state.items()
    }
    texts = {"instruction": instruction, "subgoal": subgoal}
    return PolicyRequest(images, state, {key: texts[kind] for key, kind in mapping.text.items()})


def axis_angle(rotation: Array) -> Array:
    """The rotation vector whose x is not negative, which may be longer than π.

    The shortest one jumps at a half turn, which is where a tool that points down always is.
    """
    shortest = to_rotvec(rotation)
    return shortest if shortest[0] >= 0 else shortest * (1 - math.tau / length(shortest))


def _parts(arm: ArmState, frames: Frames, max_opening_m: float) -> dict[Part, Array]:
    tool, gap_m = arm.pose @ frames.tool_in_tcp, np.array([arm.opening_m])
    return {
        Part.JOINTS: np.array(arm.joints_rad),
        Part.POSITION: tool.position + frames.base_in_world_m,
        Part.AXIS_ANGLE: axis_angle(tool.rotation),
        Part.OPENING: gap_m,
        Part.FINGER: gap_m / 2,
        Part.OTHER_FINGER: -gap_m / 2,
        Part.CLOSURE: np.clip(1 - gap_m / (max_opening_m or math.inf), 0, 1),
    }
