"""The frames of all cameras behind an observation, kept for later requests to measure on."""

from collections import OrderedDict
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Mount, Observation, View
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.camera.encoding import view_of
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.posed_frame import PosedFrame, SensorNoise, pose_frame

KEPT_FRAME_SETS = 8
_STILL_M = 0.001
_STILL_RAD = 0.005


def same_pose(one: ArmState, other: ArmState) -> bool:
    """Whether the TCP is within 1 mm and 5 mrad in the two states."""
    shift, turn = one.pose.offset_to(other.pose)
    return length(shift) < _STILL_M and length(turn) < _STILL_RAD


@dataclass(frozen=True, eq=False)
class FrameSet:
    """An observation with its full-size frames, by camera name."""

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
    ) -> "FrameSet":
        """From frames that arrived between the arm states `arm_before` and `arm`."""
        views = tuple(
            view_of(frames[name], rig, settings.view_size_px, settings.jpeg_quality)
            for name in rig.cameras
            if name in frames
        )
        still = same_pose(arm_before, arm)
        return cls(Observation(observation_id, arm, views), frames, rig, settings, still)

    @property
    def use_depth(self) -> bool:
        """Whether positions come from depth, and not from rays alone."""
        return self.settings.method == "depth"

    @property
    def arm(self) -> ArmState:
        return self.observation.arm

    @property
    def time_s(self) -> float:
        """The mean arrival time of the fixed cameras' frames, on the world's clock."""
        views = self.observation.views
        times = [view.arrival_s for view in views if view.mount is Mount.FIXED]
        return sum(times) / len(times) if times else self.arm.stamp_s

    @cached_property
    def posed_frames(self) -> list[PosedFrame]:
        """The frames whose camera pose is known. The first use filters and levels their depth."""
        return [
            self._posed(self.frames[view.camera])
            for view in self.observation.views
            if self.still or view.mount is Mount.FIXED
        ]

    @property
    def height_frames(self) -> list[PosedFrame]:
        """The posed frames whose depth may be used for heights and clearance."""
        return [
            deep for posed in self.posed_frames if (deep := posed.for_heights or posed).has_depth
        ]

    def _posed(self, frame: Frame) -> PosedFrame:
        noise = SensorNoise.of(self.settings)
        posed = pose_frame(frame, self.rig, self.arm.pose, self.use_depth, noise)
        if self.use_depth or not self.settings.heights_from_depth:
            return posed
        return replace(posed, for_heights=pose_frame(frame, self.rig, self.arm.pose, True, noise))

    def without(self, cameras: Collection[str]) -> "FrameSet":
        """As if these cameras had given no frame. The rig keeps them, since they take up room."""
        if self.frames.keys().isdisjoint(cameras):
            return self
        views = tuple(each for each in self.observation.views if each.camera not in cameras)
        frames = {each.camera: self.frames[each.camera] for each in views}
        return replace(self, observation=replace(self.observation, views=views), frames=frames)

    def mounted(self, mount: Mount) -> list[PosedFrame]:
        """The posed frames of the fixed cameras, or of those on the wrist."""
        return [posed for posed in self.posed_frames if posed.camera.mount is mount]

    def view(self, posed: PosedFrame) -> View:
        """The JPEG that the model is shown of this frame."""
        return next(view for view in self.observation.views if view.camera == posed.name)


# Waits for frames that are no earlier than a time of the world's clock, in s.
FramesAfter = Callable[[float], Awaitable[FrameSet]]


class FrameSets:
    """The last `KEPT_FRAME_SETS` frame sets, by observation id."""

    def __init__(self) -> None:
        self._kept: OrderedDict[str, FrameSet] = OrderedDict()

    def keep(self, frame_set: FrameSet) -> None:
        self._kept[frame_set.observation.id] = frame_set
        while len(self._kept) > KEPT_FRAME_SETS:
            self._kept.popitem(last=False)

    def get(self, observation_id: str) -> FrameSet:
        """Raises `MotorMindError` if the observation is unknown, or no longer kept."""
        if observation_id not in self._kept:
            raise MotorMindError(
                Code.UNKNOWN_OBSERVATION,
                f"observation '{observation_id:.60}' is not among the last {KEPT_FRAME_SETS}; "
                "observe again",
            )
        return self._kept[observation_id]
