"""Perception on one saved frame, as a mission would drive it. Every capture repeats that frame."""

import asyncio
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from motormind_ros.core.geometry import Array, Pose, length, to_quaternion, vector
from motormind_ros.core.motion import ArmState, Batch, Kind, Primitive
from motormind_ros.core.observations import Change, Measurement, Mount, Survey
from motormind_ros.core.plan import MissionState, Phase, Relation, Requirement, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.episodes.frame_folders.folder import FrameFolder
from motormind_ros.episodes.frame_folders.placement import place_of, table_of
from motormind_ros.episodes.frame_folders.schema import ObjectEntry
from motormind_ros.episodes.rosbag.stored_frames import encode_frame
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.change.detector import ChangeDetector
from motormind_ros.perception.localization.boxes import Detection, Query
from motormind_ros.perception.segmentation.interface import Mask, Segmenter, SegmentRequest
from motormind_ros.perception.service import PerceptionService
from motormind_ros.perception.tracking.reacquisition import follow
from motormind_ros.perception.tracking.tracks import Track, key
from motormind_ros.skills.pick import Pick
from motormind_ros.skills.registry import skill_of

BOX_JITTER = 0.01  # the standard deviation of each edge, as a share of the image
TARGET_XY_M = 0.42, 0.0  # where each object is put before the arm, so that reach never decides
ASIDE_DEG = 90.0  # the first joint's angle that takes the arm out of the picture
_THINNEST_BOX = 0.005
_OPENING_M = 0.085
_FIRST_S, _LATER_S = 1.0, 3.0
_IDS = Ids("bench", "pick", "1")


@dataclass(frozen=True, eq=False)
class FrameInputs:
    """What all trials on one frame share."""

    folder: FrameFolder
    rig: Rig  # for its arm, gripper and workspace
    settings: Settings
    segmenter: Segmenter
    recorded: Frame  # the main camera's, as the perception node would measure on it


class OfferedGrasp(NamedTuple):
    """The TCP in the folder's base frame, and the jaws' gap on the way there."""

    pose: Pose
    opening_m: float


def jittered(folder: FrameFolder, thing: ObjectEntry, seed: int) -> Detection:
    """Its box with a model's error. The same frame, name and seed always give the same."""
    chance, lens = random.Random(f"{folder.name} {thing.name} {seed}"), folder.main.intrinsics
    edges = np.divide(thing.box, [lens.width, lens.height] * 2)
    corners = (edges + [chance.gauss(0, BOX_JITTER) for _ in edges]).reshape(2, 2)
    left, top = low = np.clip(corners.min(axis=0), 0, 1 - _THINNEST_BOX)
    right, bottom = np.clip(corners.max(axis=0), low + _THINNEST_BOX, 1)
    return Detection(thing.name, (left, top, right, bottom))


class PerceptionTrial:
    """A new `PerceptionService`, with the base slid to `thing`, and its source of boxes."""

    def __init__(
        self, inputs: FrameInputs, thing: ObjectEntry, seed: int, turn_deg: float = 0.0
    ) -> None:
        self._inputs, self._thing, self._seed = inputs, thing, seed
        place = place_of(inputs.folder, thing.box)
        height_m = float(table_of(inputs.folder).z_at(place))
        self.slide = vector(*TARGET_XY_M) - [*place, height_m]  # from the folder's base to ours
        self.rig = _slid(inputs, self.slide)
        self._links = self.rig.arm.model.skeleton
        self._joints = tuple(np.radians([turn_deg, *self.rig.arm.home_joints_deg[1:]]))
        self._service = PerceptionService(
            self.rig,
            inputs.settings.perception,
            self,
            self._links,
            self._on_event,
            self._again,
            skill_of,
            self,
        )
        self._subgoal = Subgoal(_IDS.subgoal, Pick.name, "", "", thing.name, "", Relation.OTHER)
        self._first = self._capture(inputs.recorded, _FIRST_S)
        self._own_cpu_s = self._boxed_s = 0.0
        self.survey = Survey(_IDS, "")
        self.mask: Mask | None = None  # the pixels that perception chose
        self.locate_cpu_s = 0.0
        self.estimate_cpu_s: float | None = None  # from the box to the pose estimate

    @property
    def track(self) -> Track | None:
        """The object's, once it has been located."""
        return self._service.tracks.get(key(self._thing.name))

    @property
    def grasp(self) -> OfferedGrasp | None:
        """The one that perception offers, if any."""
        if (anchor := self.survey.anchor("grasp")) is None:
            return None
        return OfferedGrasp(
            anchor.pose.moved(-self.slide), anchor.opening_m or self._first.arm.opening_m
        )

    async def find(self, query: Query) -> Mapping[str, Detection]:
        """The `BoxSource`: the folder's boxes, jittered."""
        folder, own = self._inputs.folder, self._thing
        things = {
            each.phrase: own
            if key(each.phrase) == key(own.name)
            else folder.info.named(each.phrase)
            for each in query.wanted
        }
        self._boxed_s = self._cpu_s()
        listed = tuple(jittered(folder, each, self._seed).box for each in folder.info.objects)
        return {
            name: replace(jittered(folder, each, self._seed), listed=listed)
            for name, each in things.items()
            if each
        }

    async def segment(self, request: SegmentRequest) -> Sequence[Mask | None]:
        """The run's segmenter, whose first mask is kept for scoring."""
        masks = await self._inputs.segmenter.segment(request)
        self.mask = masks[0] if self.mask is None else self.mask
        return masks

    def locate(self) -> None:
        """Locate the object and its anchors for a pick."""
        began_s = self._cpu_s()
        self.survey = asyncio.run(self._service.locate(_IDS, self._first, self._subgoal, False))
        self.locate_cpu_s = self._cpu_s() - began_s

    def measure(self, relation: Relation, other: str) -> Measurement:
        """Whether the object is so related to the one named `other`."""
        asked = [Requirement("", relation, self._thing.name, other)]
        return asyncio.run(self._service.measure(_IDS, self._first, asked))[0]

    def then(self, frame: Frame) -> dict[str, Any]:
        """What tracking and change detection, with no model, make of a later frame."""
        assert self.track is not None
        first = self._inputs.recorded
        # A pair comes from one camera, though a data set may fit the lens to each frame apart.
        lens = first.intrinsics if frame.rgb.shape == first.rgb.shape else frame.intrinsics
        frame = replace(frame, camera=first.camera, intrinsics=lens)
        frame_set = self._capture(encode_frame("", frame)[0], _LATER_S)
        followed = follow(self.track, frame_set, self._service.robot(frame_set.arm))
        before, after = (each.located.fix("").centre_m for each in (self.track, followed.track))
        return {
            "sign": followed.status.value,
            "shift_m": length((after - before)[:2]),
            "centre_m": (after - self.slide).tolist(),
            "changes": self._changes(replace(frame, arrival_s=_LATER_S, stamp_s=_LATER_S)),
        }

    def _changes(self, frame: Frame) -> list[str]:
        """The kinds that are raised if this frame comes while the fingers are about to go down."""
        told: list[Change] = []
        detector = ChangeDetector(
            self.rig, self._inputs.settings, self._service, self._links, told.append
        )
        detector.on_mission(MissionState(_IDS, Phase.ATTEMPTING, "", self._subgoal))
        detector.on_arm_state(self._first.arm)
        detector.on_survey(_IDS, self._first)
        grasp, hover = self.grasp, self.survey.anchor("above_target")
        if grasp and hover:
            opening = Primitive(Kind.GRIPPER, opening_m=grasp.opening_m)
            descent = Primitive(Kind.MOVE, grasp.pose.position + self.slide - hover.pose.position)
            detector.on_batch(Batch(_IDS, "", "", hover.pose, (opening, descent)))
        detector.on_arm_state(self._arm(frame.arrival_s))
        detector.on_frame(frame)
        return sorted({change.kind.value for change in told})

    def _arm(self, time_s: float) -> ArmState:
        tcp = self._links(self._joints)[-1] @ self.rig.arm.tcp_in_flange
        opening_m = min(_OPENING_M, self.rig.gripper.max_opening_m)
        return ArmState(time_s, tcp, self._joints, opening_m, Truth.FALSE)

    def _capture(self, frame: Frame, time_s: float) -> FrameSet:
        frames = {frame.camera: replace(frame, arrival_s=time_s, stamp_s=time_s)}
        arm = self._arm(time_s)
        return FrameSet.of(
            f"{time_s:g}", frames, arm, arm, self.rig, self._inputs.settings.perception
        )

    async def _again(self, time_s: float) -> FrameSet:
        began_s = time.thread_time()
        frame_set = self._capture(self._inputs.recorded, time_s)
        self._own_cpu_s += time.thread_time() - began_s
        return frame_set

    def _on_event(self, ids: Ids, kind: str, text: str) -> None:
        if kind == "fix" and self.estimate_cpu_s is None:
            self.estimate_cpu_s = self._cpu_s() - self._boxed_s

    def _cpu_s(self) -> float:
        """The process's CPU time, less what it spent on standing in for the camera."""
        return time.process_time() - self._own_cpu_s


def _slid(inputs: FrameInputs, slide: Array) -> Rig:
    """The rig with the folder's table and main camera, both moved by `slide`."""
    folder, rig = inputs.folder, inputs.rig
    pose, table = folder.info.pose.moved(slide), table_of(folder)
    camera = rig.cameras[rig.mounted(Mount.FIXED)[0]].model_copy(
        update={
            "position_m": tuple(pose.position),
            "quaternion_xyzw": tuple(to_quaternion(pose.rotation)),
            "depth": folder.info.has_depth,
        }
    )
    table = table.model_copy(update={"height_m": float(table.z_at(-slide) + slide[2])})
    return rig.model_copy(update={"cameras": {folder.info.camera_name: camera}, "table": table})
