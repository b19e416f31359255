"""The frames behind an observation, kept so that later requests can measure on them."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Mount, Observation, View
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.camera.encoding import view_of
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.posed_frame import SensorNoise, Shot, take

KEPT_LOOKS = 8
_STILL_M = 0.001
_STILL_RAD = 0.005


def same_pose(one: ArmState, other: ArmState) -> bool:
    shift, turn = one.pose.offset_to(other.pose)
    return length(shift) < _STILL_M and length(turn) < _STILL_RAD


@dataclass(frozen=True, eq=False)
class Look:
    observation: Observation
    frames: Mapping[str, Frame]
    rig: Rig
    settings: PerceptionSettings
    still: bool  # the arm did not move while the frames arrived, so the wrist's pose is known

    @classmethod
    def of(
        cls,
        observation_id: str,
        frames: Mapping[str, Frame],
        arm_before: ArmState,
        arm: ArmState,
        rig: Rig,
        settings: PerceptionSettings,
    ) -> "Look":
        views = tuple(
            view_of(frames[name], rig, settings.view_size_px, settings.jpeg_quality)
            for name in rig.cameras
            if name in frames
        )
        still = same_pose(arm_before, arm)
        return cls(Observation(observation_id, arm, views), frames, rig, settings, still)

    @property
    def use_depth(self) -> bool:
        return self.settings.method == "depth"

    @property
    def arm(self) -> ArmState:
        return self.observation.arm

    @property
    def time_s(self) -> float:
        """When the fixed cameras' frames arrived."""
        views = self.observation.views
        times = [view.arrival_s for view in views if view.mount is Mount.FIXED]
        return sum(times) / len(times) if times else self.arm.stamp_s

    @cached_property
    def shots(self) -> list[Shot]:
        """Those whose pose is known. This is heavy the first time."""
        return [
            self._posed(self.frames[view.camera])
            for view in self.observation.views
            if self.still or view.mount is Mount.FIXED
        ]

    @property
    def height_shots(self) -> list[Shot]:
        """Those whose depth may give heights and clearance."""
        return [deep for shot in self.shots if (deep := shot.for_heights or shot).has_depth]

    def _posed(self, frame: Frame) -> Shot:
        noise = SensorNoise.of(self.settings)
        shot = take(frame, self.rig, self.arm.pose, self.use_depth, noise)
        if self.use_depth or not self.settings.heights_from_depth:
            return shot
        return replace(shot, for_heights=take(frame, self.rig, self.arm.pose, True, noise))

    def mounted(self, mount: Mount) -> list[Shot]:
        return [shot for shot in self.shots if shot.camera.mount is mount]

    def view(self, shot: Shot) -> View:
        return next(view for view in self.observation.views if view.camera == shot.name)


LookAfter = Callable[[float], Awaitable[Look]]  # a look no earlier than this time of the world


class Looks:
    """The last few, by observation id."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, Look] = OrderedDict()

    def keep(self, look: Look) -> None:
        self._kept[look.observation.id] = look
        while len(self._kept) > KEPT_LOOKS:
            self._kept.popitem(last=False)

    def get(self, observation_id: str) -> Look:
        if observation_id not in self._kept:
            raise MotorMindError(
                "unknown_observation",
                f"observation '{observation_id:.60}' is not among the last {KEPT_LOOKS}; "
                "observe again",
            )
        return self._kept[observation_id]
