"""The playback node: saved pictures in place of the drivers, and a controller that has no arm.

The pictures are a bag's or a frame folder's, and cannot move an arm. This graph has no client of
any driver, it publishes nothing of theirs but pictures and a disarmed pose, and every name except
/clock is in a namespace of its own.
"""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from rclpy.context import Context
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from motormind_ros import action
from motormind_ros.arm.approval import describe
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.check import ArmPosture, Envelope
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.errors import UsageError
from motormind_ros.core.motion import ArmState, Batch, BatchResult, BatchStatus
from motormind_ros.core.plan import MissionState
from motormind_ros.core.rig import Rig, load_rig
from motormind_ros.core.rig.camera import COLOUR, COMPRESSED_DEPTH, DEPTH, INFO
from motormind_ros.core.settings.presets import ON_SAVED_FRAMES
from motormind_ros.core.settings.record import PlaybackSettings
from motormind_ros.core.values import Truth
from motormind_ros.episodes.episode import recorded_rig
from motormind_ros.episodes.frame_folders.folder import read_folder
from motormind_ros.episodes.frame_folders.rig import Staged, staged
from motormind_ros.episodes.playback import COMPRESSED, Moment, Source, moments, playable
from motormind_ros.episodes.reader import Bag, RigFile
from motormind_ros.episodes.rosbag.storage import Raw
from motormind_ros.episodes.rosbag.stored_frames import decode_frame, millimetres_of
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.ros import topics
from motormind_ros.ros.calls import serve_action
from motormind_ros.ros.camera.images import depth_of, info_of
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.graph import PLAYBACK
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.ros.setup import Setup
from motormind_ros.ros.tracing.trace_values import Exposure

NAMESPACE = "/motormind_replay"
EPOCH = "played"  # which no controller has

_LEFT_OUT = ("controller", "monitor", "memory")
_DRY_RUN = {"safety.dry_run": True, "cameras.identical_is_frozen": False}
_FRAME_PERIOD_S = 0.2
_TICK_S = 0.02
_IN_MILLIMETRES = {"depth_unit_m": None}  # as depth is stored, whatever its driver's unit was
_TYPES = {COLOUR: Image, COMPRESSED: CompressedImage, INFO: CameraInfo, DEPTH: Image}


@dataclass(frozen=True)
class PlayedSetup(Setup):
    """A graph whose cameras and clock come from the playback node."""

    @property
    def nodes(self) -> tuple[str, ...]:
        return (*super().nodes, PLAYBACK)

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | {"use_sim_time": True}


def played(setup: Setup, folder: Path) -> PlayedSetup:
    """The dry-run graph for `playback.bag`. Its rig, of the bag's cameras, goes into `folder`."""
    setup.check_clock(simulated=True)
    if not setup.settings.playback.bag:
        raise UsageError("no bag to play: give bag:=PATH")
    bag = Bag(Path(setup.settings.playback.bag).expanduser().resolve())
    source = str(setup.rig_path.resolve()) if setup.rig_path else ""
    rig = _source_rig(bag, source)
    found = playable(bag, rig)
    cameras = {
        name: rig.cameras[name].model_copy(
            update={
                "compressed": (name, COLOUR) not in found.streams,
                "depth": rig.cameras[name].depth and (name, DEPTH) in found.streams,
                **({} if found.source is Source.DRIVERS else _IN_MILLIMETRES),
            }
        )
        for name in found.cameras(rig)
    }
    file = _write_rig(rig.model_copy(update={"cameras": cameras}), folder)
    fixed = _DRY_RUN | {
        "playback.bag": str(bag.path),
        "playback.frames": "",
        "playback.rig": source,
    }
    return PlayedSetup(file, setup.profile, {**setup.overrides, **fixed}, without=_LEFT_OUT)


def on_frames(setup: Setup, stage: Staged, folder: Path) -> PlayedSetup:
    """The dry-run graph for a frame folder: all but the controller. Its rig goes into `folder`."""
    setup.check_clock(simulated=True)
    source = str(setup.rig_path.resolve()) if setup.rig_path else ""
    fixed = _DRY_RUN | {"playback.frames": str(stage.folder.path), "playback.rig": source}
    return PlayedSetup(
        _write_rig(stage.rig, folder),
        setup.profile,
        {**ON_SAVED_FRAMES, **setup.overrides, **fixed},
        without=(*setup.without, "controller"),
        companions=setup.companions,
    )


def _write_rig(rig: Rig, folder: Path) -> Path:
    """With its cameras on topics that no driver has."""
    cameras = {
        name: camera.republished(f"{NAMESPACE}/camera/{name}")
        for name, camera in rig.cameras.items()
    }
    document = rig.model_copy(update={"cameras": cameras}).model_dump(mode="json")
    file = folder / "rig.yaml"
    file.write_text(yaml.safe_dump(document, sort_keys=False))
    return file


def _source_rig(bag: Bag, path: str) -> Rig:
    if path:
        return load_rig(Path(path))
    for record in bag.records(RigFile):
        return recorded_rig(record.value.text)
    raise UsageError(f"{bag.path} holds no rig: give rig:=FILE, with the bag's topic prefixes")


@dataclass(frozen=True)
class _Pictures:
    moments: Callable[[], Iterator[Moment]]  # from the start
    has_arm: bool
    about: str


def _of_bag(settings: PlaybackSettings) -> _Pictures:
    bag = Bag(Path(settings.bag))
    rig = _source_rig(bag, settings.rig)
    found = playable(bag, rig)
    about = "; ".join([found.source.value, *bag.problems])
    return _Pictures(partial(moments, bag, rig, found.source), found.has_arm, about)


def _of_folder(settings: PlaybackSettings) -> _Pictures:
    stage = staged(read_folder(Path(settings.frames)), Path(settings.rig) if settings.rig else None)
    frames = stage.folder.frames
    streams = {(name, suffix): frames[name] for name in frames for suffix in (COLOUR, INFO, DEPTH)}
    moment = Moment(time.time(), streams, stage.arm)
    return _Pictures(lambda: iter([moment]), True, f"{stage.folder.path}. {stage.about}")


class PlaybackNode(BaseNode):
    """The scene stands at `playback.start_s` until a mission begins, and at the bag's end."""

    def __init__(self, context: Context) -> None:
        super().__init__(PLAYBACK, context, ("playback",))
        playback = self.settings.playback
        self._pictures = _of_folder(playback) if playback.frames else _of_bag(playback)
        self._chain = Chain(self.rig)
        self._envelope = Envelope(self.rig, self.settings, self._chain)
        self._outlets = {
            (name, suffix): self.create_publisher(_TYPES[suffix], topic, 5)
            for name, camera in self.rig.cameras.items()
            for suffix, topic in (
                (COMPRESSED if camera.compressed else COLOUR, camera.topics.colour[0]),
                (INFO, camera.topics.info),
                *[(DEPTH, camera.topics.depth)] * camera.depth,
            )
        }
        self._shown: dict[tuple[str, str], Any] = {}
        self._messages: dict[tuple[str, str], Any] = {}  # of what is shown, made when first sent
        self._arm = self._state(tuple(self._chain.home_rad))
        self._mission, self._began_s = "", float("inf")
        self._coming: Iterator[Moment] = iter(())
        self._next: Moment | None = None
        self._from_s = self._rewind()
        self._offset_s = self._from_s - time.monotonic()
        self._tick = self.create_publisher(Clock, "/clock", 1).publish
        self._send_arm = self.publisher(topics.ARM_STATE)
        self._send_batch = self.publisher(topics.BATCHES)
        self._send_result = self.publisher(topics.BATCH_RESULTS)
        self.listen(topics.MISSION, self._on_mission)
        serve_action(self, action.ExecuteBatch, "controller/execute", self._dry_run)
        self.spawn(self._keep_time())
        self.spawn(self._play())
        self._about = f"playing {', '.join(self.rig.cameras)} from {self._pictures.about}"
        self.get_logger().info(self._about)

    def _world_s(self) -> float:
        return time.monotonic() + self._offset_s

    def _on_mission(self, state: MissionState) -> None:
        if state.ids.mission not in ("", self._mission):
            self._mission, self._began_s = state.ids.mission, time.monotonic()
            self.tell(state.ids, PLAYBACK, self._about)

    def _rewind(self) -> float:
        """Show the scene at `playback.start_s`, or the first whole one after. Gives its time."""
        self._coming = self._pictures.moments()
        self._next = next(self._coming)
        self._shown.clear()
        at_s = self._next.time_s + self.settings.playback.start_s
        posed = self._advance(at_s)
        has_arm = self._pictures.has_arm
        while self._next and (self._outlets.keys() - self._shown.keys() or has_arm > posed):
            posed |= self._advance(at_s := self._next.time_s)
        return at_s

    def _advance(self, time_s: float) -> bool:
        """Whether the arm's state was among what changed."""
        posed = False
        while self._next and self._next.time_s <= time_s:
            for stream in self._next.streams.keys() & self._outlets.keys():
                self._shown[stream] = self._next.streams[stream]
                self._messages.pop(stream, None)
            if self._next.arm is not None:
                self._arm, posed = self._state(self._next.arm), True
            self._next = next(self._coming, None)
        return posed

    def _state(self, arm: ArmState | tuple[float, ...]) -> ArmState:
        if not isinstance(arm, ArmState):
            pose, opening_m = self._chain.tcp(np.array(arm)), self.rig.gripper.max_opening_m
            arm = ArmState(pose=pose, joints_rad=arm, opening_m=opening_m, hold=Truth.FALSE)
        return replace(arm, armed=False, fault="", epoch=EPOCH, motion_s=0.0)

    async def _keep_time(self) -> None:
        while True:
            self._tick(Clock(clock=Time(seconds=self._world_s()).to_msg()))
            await asyncio.sleep(_TICK_S)

    async def _play(self) -> None:
        mission = ""
        while True:
            if mission and mission != self._mission:
                await asyncio.to_thread(self._rewind)
            if mission := self._mission:
                played_s = (time.monotonic() - self._began_s) * self.settings.playback.rate
                await asyncio.to_thread(self._advance, self._from_s + played_s)
            now_s = self._world_s()
            self._send_arm(replace(self._arm, stamp_s=now_s))
            for stream, shown in self._shown.items():
                if stream not in self._messages:
                    self._messages[stream] = _message(shown, stream[1])
                self._messages[stream].header.stamp = Time(seconds=now_s).to_msg()
                self._outlets[stream].publish(self._messages[stream])
            await asyncio.sleep(_FRAME_PERIOD_S)

    async def _dry_run(self, goal: Any) -> Any:
        batch, arm = from_message(goal.request.batch, Batch), self._arm
        self._send_batch(batch)
        steps = batch.primitives
        try:
            at = arm.pose, np.array(arm.joints_rad), arm.opening_m
            posture = ArmPosture(*at, batch.payload, batch.scene, batch.touches)
            plan = describe(steps, self._envelope.check(steps, posture))
        except Refusal as refusal:
            result = BatchResult(
                batch.ids,
                BatchStatus.REFUSED,
                refusal.message,
                steps,
                (),
                (),
                arm,
                refusal.obstruction,
            )
        else:
            reason = f"dry run; the arm would do this:\n{plan}"
            result = BatchResult(batch.ids, BatchStatus.DRY_RUN, reason, steps, steps, (), arm)
        self._send_result(result)
        return build(action.ExecuteBatch.Result, result=result)


def _message(shown: Any, suffix: str) -> Any:
    if isinstance(shown, Raw) and suffix == DEPTH and shown.topic.endswith(COMPRESSED_DEPTH):
        packed = deserialize_message(bytes(shown.data), CompressedImage)
        return _image(millimetres_of(depth_of(packed, shown.topic)), "16UC1")
    if isinstance(shown, Raw):
        return deserialize_message(bytes(shown.data), _TYPES[suffix])
    if suffix == COMPRESSED:
        jpeg = shown.colour_jpeg if isinstance(shown, Exposure) else shown
        return build(CompressedImage, format="bgr8; jpeg compressed bgr8", data=jpeg)
    if not isinstance(shown, Exposure | Frame):
        return info_of(shown)
    frame = decode_frame(shown) if isinstance(shown, Exposure) else shown
    if suffix == COLOUR:
        return _image(frame.rgb, "rgb8")
    if suffix == INFO or frame.depth_m is None:
        return info_of(frame.intrinsics)
    return _image(millimetres_of(frame.depth_m), "16UC1")


def _image(pixels: NDArray[Any], encoding: str) -> Image:
    (height, width), data = pixels.shape[:2], pixels.tobytes()
    step = len(data) // height
    return build(Image, width=width, height=height, step=step, encoding=encoding, data=data)


def main() -> int:
    """The executable `motormind_playback`. Gives its exit status."""
    return run(PlaybackNode)
