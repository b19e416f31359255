"""A recorded mission's story, small enough to hold in memory: everything but pictures."""

import hashlib
import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from motormind_ros.core.asking import ModelCall
from motormind_ros.core.errors import UsageError
from motormind_ros.core.geometry import Pose
from motormind_ros.core.memory import Footage
from motormind_ros.core.motion import HEARTBEAT_PERIOD_S, ArmState, Heartbeat
from motormind_ros.core.observations import Observation, Survey, View
from motormind_ros.core.plan import MissionResult, MissionState, Phase
from motormind_ros.core.rig import Rig
from motormind_ros.core.validation import parse_yaml, validated
from motormind_ros.episodes import overlay
from motormind_ros.episodes.reader import Bag, Lens, Parameters, Record, RigFile, VideoFrame
from motormind_ros.episodes.rosbag.downscaling import resized
from motormind_ros.perception.camera.frame import Intrinsics
from motormind_ros.ros.setup import STAND_IN
from motormind_ros.ros.tracing.trace_values import Exposure, Trace

T = TypeVar("T")


def picture_id(jpeg: bytes) -> bytes:
    """A short hash that stands for the JPEG in an episode's records."""
    return b"p" + hashlib.blake2b(jpeg, digest_size=8).hexdigest().encode()


@dataclass
class Episode:
    """In `records`, each view's `jpeg` is only its `picture_id`; `pictures` streams the bytes."""

    bag: Bag
    mission: str
    start_s: float
    end_s: float
    records: list[Record[Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    rig: Rig | None = None
    lenses: dict[str, Intrinsics] = field(default_factory=dict)
    filmed: list[str] = field(default_factory=list)  # the cameras that have video frames
    beats: Counter[str] = field(default_factory=Counter)

    def of(self, kind: type[T]) -> list[Record[T]]:
        return [record for record in self.records if isinstance(record.value, kind)]

    def values(self, kind: type[T]) -> list[T]:
        return [record.value for record in self.of(kind)]

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def pace(self) -> float:
        """Recorded seconds in a wall second. Only heartbeats tell how fast a simulation ran."""
        beats = max(self.beats.values(), default=0)
        if not (beats and self.settings.get("use_sim_time")):
            return 1.0
        return self.duration_s / (beats * HEARTBEAT_PERIOD_S)

    @property
    def instructions(self) -> list[str]:
        """The first, and each that replaced it."""
        given = (each.instruction for each in self.values(MissionState) if each.instruction)
        return [text for text, _ in itertools.groupby(given)]

    @property
    def instruction(self) -> str:
        return next(iter(self.instructions), "")

    def phases(self) -> list[tuple[float, float, MissionState]]:
        """When each state began and ended."""
        states = self.of(MissionState)
        ends = [each.time_s for each in states[1:]] + [self.end_s]
        return [(each.time_s, end_s, each.value) for each, end_s in zip(states, ends, strict=False)]

    @property
    def result(self) -> MissionResult | None:
        return next(iter(self.values(MissionResult)), None)

    @property
    def outcome(self) -> str:
        return self.result.outcome.value if self.result else "unfinished"

    @property
    def models(self) -> list[str]:
        named = [call.model for call in self.values(ModelCall)]
        named = named or [result.model for result in self.values(MissionResult)]
        return list(dict.fromkeys(filter(None, named)))

    @property
    def stand_in(self) -> bool:
        return any(STAND_IN in each.split(" + ") for each in self.models)

    @property
    def gaps(self) -> list[str]:
        """What could not be read, or was never recorded."""
        absent = {
            "no mission state, so no instruction or subgoals": not self.of(MissionState),
            "no result: the recording ends before the mission does": self.result is None,
            "no video frames, only the pictures that perception took": not self.filmed,
            "no usable rig or camera_info, so anchors cannot be drawn": not (
                self.rig and self.lenses
            ),
        }
        return [*self.bag.problems, *(f"the bag has {what}" for what, so in absent.items() if so)]

    def marks(
        self, survey: Survey, camera: str, tcp: Pose, size: tuple[int, int]
    ) -> list[overlay.Mark]:
        """A survey on a picture of this size, taken with the TCP at `tcp`."""
        project = self.projection(camera, tcp, size)
        return overlay.marks(survey, project) if project else []

    def projection(
        self, camera: str, tcp: Pose, size: tuple[int, int]
    ) -> overlay.Projection | None:
        """Onto such a picture. None if the bag does not have that camera's calibration."""
        rig, lens = self.rig, self.lenses.get(camera)
        if rig is None or camera not in rig.cameras or lens is None or not lens.width * lens.height:
            return None
        return overlay.projection(resized(lens, *size), rig.camera_in_base(camera, tcp))

    def pictures(self, wanted: set[bytes]) -> Iterator[tuple[bytes, bytes]]:
        """Each wanted picture's id and JPEG, once."""
        left = set(wanted)
        for record in self.bag.records(ModelCall, Observation):
            value = record.value
            for view in value.images if isinstance(value, ModelCall) else value.views:
                if (name := picture_id(view.jpeg)) in left:
                    left.remove(name)
                    yield name, view.jpeg
            if not left:
                return


def load_episodes(path: Path) -> list[Episode]:
    """Every mission in a bag, which may be cut. Raises `UsageError` if it holds none."""
    bag = Bag(path)
    episodes: dict[str, Episode] = {}
    current: Episode | None = None
    settings: dict[str, Any] = {}
    rig: Rig | None = None
    troubles: dict[str, str] = {}
    ended: set[str] = set()
    for record in bag.records(but=(Trace, Exposure)):
        value = record.value
        if isinstance(value, Parameters):
            settings = value.values
        elif isinstance(value, RigFile):
            rig = _rig(value.text, bag)
        mission = getattr(getattr(value, "ids", value), "mission", "")
        if mission and mission not in episodes:
            episodes[mission] = Episode(bag, mission, record.time_s, record.time_s)
        if isinstance(value, MissionState) or current is None:
            current = episodes.get(mission)
        if (episode := episodes.get(mission, current)) is None:
            continue
        if not episode.settings or episode.rig is None:
            episode.settings, episode.rig = settings, rig
        if mission or episode.mission not in ended:
            _absorb(episode, record, troubles)
        if isinstance(value, MissionResult):
            ended.add(mission)
    # A plain recording begins with latched traces of whichever mission came before.
    found = [each for each in episodes.values() if _took_place(each)] or list(episodes.values())
    if not found:
        raise UsageError(why_empty(bag))
    return found


def _took_place(episode: Episode) -> bool:
    states = episode.values(MissionState)
    return episode.result is not None or any(each.phase is not Phase.ENDED for each in states)


def _absorb(episode: Episode, record: Record[Any], troubles: dict[str, str]) -> None:
    value = record.value
    episode.end_s = max(episode.end_s, record.time_s)
    if isinstance(value, Heartbeat):
        episode.beats[value.node] += 1
    if isinstance(value, VideoFrame):
        if value.camera not in episode.filmed:
            episode.filmed.append(value.camera)
    elif isinstance(value, Lens):
        episode.lenses[value.camera] = value.intrinsics
    elif isinstance(value, Heartbeat | ArmState):  # kept only when what is wrong changes
        who, what = (
            (value.node, value.problem) if isinstance(value, Heartbeat) else ("", value.fault)
        )
        if troubles.get(who, "") != what:
            troubles[who] = what
            episode.records.append(record)
    elif isinstance(value, ModelCall):
        light = replace(value, images=_named(value.images), system=sys.intern(value.system))
        episode.records.append(replace(record, value=light))
    elif isinstance(value, Observation):
        episode.records.append(replace(record, value=replace(value, views=_named(value.views))))
    elif isinstance(value, Footage):
        episode.records.append(replace(record, value=replace(value, frames=_named(value.frames))))
    elif not isinstance(value, Parameters | RigFile):
        episode.records.append(record)


def _named(views: tuple[View, ...]) -> tuple[View, ...]:
    return tuple(replace(view, jpeg=picture_id(view.jpeg)) for view in views)


def recorded_rig(text: str) -> Rig:
    """The rig in a bag's `record/rig`. Raises `UsageError`."""
    return validated(Rig, parse_yaml(text, "the recorded rig"), "the recorded rig")


def _rig(text: str, bag: Bag) -> Rig | None:
    try:
        return recorded_rig(text)
    except UsageError as error:
        bag.note(error.message)
        return None


def why_empty(bag: Bag) -> str:
    """The message for a bag that was read through and holds no mission."""
    names = sorted(bag.topics)
    listed = ", ".join(f"{name!r:.80}" for name in names[:8]) + ", ..." * (len(names) > 8)
    held = f"its topics are {listed}" if names else "it has no messages"
    return "; ".join(
        [
            f"{bag.path} holds no mission (no motormind_ros/msg/MissionState names one, as"
            " /motormind/mission does)",
            held,
            *bag.problems,
        ]
    )
