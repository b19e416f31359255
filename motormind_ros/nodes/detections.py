"""Receives the user's vision_msgs detections, and says which of them belong to a view."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from vision_msgs.msg import Detection2DArray, Detection3DArray

from motormind_ros.calibration.importing import FLANGE
from motormind_ros.core.detections import Detected, Detections
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.scene import Mount
from motormind_ros.core.values import Failure
from motormind_ros.core.words import short_label
from motormind_ros.nodes.transforms import Transforms, seconds
from motormind_ros.perception.localization.boxes import BoxSource, Query
from motormind_ros.perception.localization.detections import (
    ByLabel,
    ByModel,
    box_of_cuboid,
    box_of_pixels,
)
from motormind_ros.ros import topics
from motormind_ros.ros.cameras import CameraHub
from motormind_ros.ros.convert import pose_of
from motormind_ros.ros.overhearing import overhear
from motormind_ros.ros.shell import Shell

MAX_DETECTIONS = 300  # in one array
_MAX_FRAMES = 32
_KEPT_ARRAYS = 300  # a question can come long after its view, when a model was asked in between
_LARGEST_M = 5.0
_SAME_STAMP_S = 0.001
_STILL = 0.001  # metres or radians
_POLL_S = 0.02
_EITHER = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)  # fits any publisher


@dataclass(frozen=True, eq=False)
class _Array:
    topic: str
    frame: str
    stamp_s: float
    heard_s: float  # the monotonic clock
    flat: bool  # in pixels
    detections: Any
    arm: ArmState | None
    still_since_s: float  # the world's time at which the arm was last seen to move


class _NotYet(MotorMindError):
    """A later message may cure this."""


def grounding(shell: Shell, hub: CameraHub, model: BoxSource) -> BoxSource:
    """The source of boxes that the settings ask for."""
    settings = shell.settings.grounding
    if settings.source == "model":
        return model
    feed, record = DetectionFeed(shell, hub), shell.publisher(topics.DETECTIONS)

    async def offered(query: Query) -> Detections:
        detections = await shell.tape.ask("detections", Detections, partial(feed.offered, query))
        record(detections)
        return detections

    if settings.source == "detections":
        return ByLabel(offered, settings, shell.tell)
    return ByModel(offered, model)


class DetectionFeed:
    def __init__(self, shell: Shell, hub: CameraHub) -> None:
        self._shell, self._hub, self._settings = shell, hub, shell.settings.grounding
        self._transforms = Transforms(shell)
        self._streams: dict[tuple[str, str], deque[_Array]] = defaultdict(
            lambda: deque(maxlen=_KEPT_ARRAYS)
        )
        self._arm: ArmState | None = None
        self._still_since_s = 0.0
        self._started_s = time.monotonic()
        self._topics = []
        for kind, names in (
            (Detection2DArray, self._settings.topics_2d),
            (Detection3DArray, self._settings.topics_3d),
        ):
            for name in names:
                self._topics.append(shell.resolve_topic_name(name))
                receive = partial(self._receive, self._topics[-1], kind is Detection2DArray)
                shell.create_subscription(kind, name, receive, _EITHER)
        overhear(shell, topics.ARM_STATE, self._feel)

    def _feel(self, arm: ArmState) -> None:
        if self._arm is None:
            self._arm = arm
        elif length(np.concatenate(self._arm.pose.offset_to(arm.pose))) > _STILL:
            self._arm, self._still_since_s = arm, arm.stamp_s

    def _receive(self, topic: str, flat: bool, message: Any) -> None:
        header = message.header
        if not header.frame_id:  # many detectors fill in only each detection's header
            if not message.detections:
                return
            header = message.detections[0].header
        frame = header.frame_id.lstrip("/")
        if (topic, frame) not in self._streams and len(self._streams) >= _MAX_FRAMES:
            del self._streams[min(self._streams, key=lambda key: self._streams[key][-1].heard_s)]
        self._streams[topic, frame].append(
            _Array(
                topic,
                frame,
                seconds(header.stamp),
                time.monotonic(),
                flat,
                message.detections[: MAX_DETECTIONS + 1],
                self._arm,
                self._still_since_s,
            )
        )
        if not flat and frame != self._shell.rig.arm.base_frame:
            self._transforms.follow(True)

    async def offered(self, query: Query) -> Detections:
        """From the first image that each detector saw at or after the view's own."""
        about = query.ids, query.view.camera, query.view.arrival_s
        deadline = time.monotonic() + self._settings.stale_s
        if not self._streams:  # a detector may take long to load
            deadline = max(deadline, self._started_s + self._shell.settings.cameras.start_s)
        while True:
            try:
                return Detections(*about, tuple(self._objects(query)))
            except MotorMindError as error:
                if not isinstance(error, _NotYet) or time.monotonic() > deadline:
                    return Detections(*about, failure=Failure(error.code, error.message))
            await asyncio.sleep(_POLL_S)

    def _objects(self, query: Query) -> Iterator[Detected]:
        lately = time.monotonic() - self._settings.stale_s
        heard = [arrays for arrays in self._streams.values() if self._usable(arrays[-1], lately)]
        if not heard:
            raise _NotYet(
                "detections_missing",
                f"no detections have come on {' or '.join(self._topics)}; start the detector, or"
                " set grounding.topics_2d or grounding.topics_3d",
            )
        chosen = [
            self._matching(arrays, query)
            for arrays in heard
            if not arrays[-1].flat or self._cameras_of(arrays[-1].frame) == [query.view.camera]
        ]
        for array in chosen:
            if len(array.detections) > MAX_DETECTIONS:
                message = f"{array.topic} has more than {MAX_DETECTIONS} detections in one message"
                raise MotorMindError("detections_format", f"{message}; raise its threshold")
            yield from (
                self._from_pixels(array, query) if array.flat else self._from_space(array, query)
            )

    def _cameras_of(self, frame: str) -> list[str]:
        return [name for name, feed in self._hub.feeds.items() if frame in (name, feed.frame_id())]

    def _usable(self, array: _Array, lately: float) -> bool:
        """A wrong frame is an error until the detector stops using it, and no longer."""
        if not array.flat:
            newest = (each[-1] for each in self._streams.values() if each[-1].topic == array.topic)
            return array.heard_s >= lately or all(each.heard_s < lately for each in newest)
        if len(self._cameras_of(array.frame)) == 1:
            return True
        if array.heard_s < lately:
            return False
        frames = ", ".join(
            f"{name} ('{each.frame_id()}')" for name, each in self._hub.feeds.items()
        )
        raise MotorMindError(
            "detections_frame",
            f"{array.topic} has boxes in frame {array.frame!r:.80}, which is not the frame of"
            f" exactly one camera: {frames}. Give each array the header of its image",
        )

    def _matching(self, arrays: deque[_Array], query: Query) -> _Array:
        frame, limit_s = query.shot.frame, self._settings.stale_s
        taken_s = frame.stamp_s or frame.arrival_s
        for array in arrays:
            if -_SAME_STAMP_S <= array.stamp_s - taken_s <= limit_s:
                return array
        last = arrays[-1]
        silent_s, ahead_s = time.monotonic() - last.heard_s, last.stamp_s - taken_s
        if silent_s > limit_s:
            why = f"the last came {silent_s:.1f} s ago; keep it running, and send empty arrays too"
        elif not last.stamp_s:
            why = "they have no stamp; give each array the header of its image"
        else:
            why = (
                f"the last is stamped {abs(ahead_s):.1f} s {'after' if ahead_s > 0 else 'before'}"
                " it; give each array the header of its image, or raise grounding.stale_s"
                f" ({limit_s:g} s) for a slow detector"
            )
        raise _NotYet(
            "detections_stale",
            f"{last.topic} has no detections in frame {last.frame!r:.80} for the present image of"
            f" camera '{frame.camera}': {why}",
        )

    def _from_pixels(self, array: _Array, query: Query) -> Iterator[Detected]:
        shot = query.shot
        later = array.stamp_s > shot.frame.stamp_s + _SAME_STAMP_S
        moved = array.still_since_s > shot.frame.arrival_s
        if shot.camera.mount is Mount.WRIST and later and moved:
            return
        boxes = [
            box_of_pixels(
                np.array([box.center.position.x, box.center.position.y]),
                np.array([box.size_x, box.size_y]),
                box.center.theta,
                shot.size_px,
            )
            for box in (each.bbox for each in array.detections)
        ]
        if boxes and all(box is None for box in boxes):
            width, height = shot.size_px
            raise MotorMindError(
                "detections_format",
                f"no box on {array.topic} fits the {width:g}×{height:g} image of camera"
                f" '{shot.name}'; give centres and sizes in that image's pixels",
            )
        yield from self._labelled(array, boxes)

    def _from_space(self, array: _Array, query: Query) -> Iterator[Detected]:
        frame_in_base = self._placed(array)
        cuboids = [_cuboid(each.bbox) for each in array.detections]
        if cuboids and not any(cuboids):
            raise MotorMindError(
                "detections_format",
                f"no box on {array.topic} is sound; each needs bbox.center and bbox.size in metres",
            )
        boxes = [
            each and box_of_cuboid(frame_in_base @ each[0], each[1], query.shot) for each in cuboids
        ]
        yield from self._labelled(array, boxes)

    def _placed(self, array: _Array) -> Pose:
        """The rig's own calibration places its cameras, whatever TF says of them."""
        rig = self._shell.rig
        resting = array.arm if array.still_since_s <= array.stamp_s else None
        tcp = resting.pose if resting else Pose()
        known = {
            feed.frame_id(): rig.camera_in_base(name, tcp)
            for name, feed in self._hub.feeds.items()
            if feed.frame_id() and (resting or rig.cameras[name].mount is Mount.FIXED)
        }
        if resting:
            known[FLANGE] = tcp @ rig.arm.tcp_in_flange.inverse()
        known[rig.arm.base_frame] = Pose()
        pose = self._transforms.tree.pose(array.frame, known, array.stamp_s)
        if pose is None:
            raise _NotYet(
                "detections_frame",
                f"{array.topic} has detections in frame {array.frame!r:.80}, which neither /tf nor"
                f" /tf_static links to '{rig.arm.base_frame}' at their stamp; publish that"
                " transform",
            )
        return pose

    def _labelled(self, array: _Array, boxes: list[Array | None]) -> Iterator[Detected]:
        for detection, box in zip(array.detections, boxes, strict=True):
            guesses = [each.hypothesis for each in detection.results]
            best = max(guesses, key=lambda guess: guess.score, default=None)
            label, score = (best.class_id, best.score) if best else ("", 1.0)
            if box is not None and score >= self._settings.min_score:
                yield Detected(short_label(label), score, tuple(box.tolist()))


def _cuboid(box: Any) -> tuple[Pose, Array] | None:
    turn = box.center.orientation
    pose, size = pose_of(box.center.position, turn), np.array([box.size.x, box.size.y, box.size.z])
    sound = pose.is_finite and (size >= 0).all() and 0 < size.max() < _LARGEST_M
    return (pose, size) if sound else None
