"""The change detector: finds in each fixed camera's frames what the robot did not change.

It asks no model and alters no track. It only publishes a `Change`.
"""

import contextlib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from motormind_ros.core.envelope.obstacles import check_scene
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.motion import ArmState, Batch, BatchResult
from motormind_ros.core.observations import Change, ChangeKind, Mount
from motormind_ros.core.plan import MissionState, Phase, Relation, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SceneModel
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.change.background import FEWEST_CELLS, BackgroundModel
from motormind_ros.perception.change.grid import Cells, Grid, Mask
from motormind_ros.perception.change.robot_motion import RobotMotion, RobotVolume
from motormind_ros.perception.change.space import Space
from motormind_ros.perception.change.watched_object import WORKED_M, WatchedObject, lane_of
from motormind_ros.perception.scene.grasp_state import Grip
from motormind_ros.perception.scene.robot_geometry import Links, Load
from motormind_ros.perception.survey import AnchorSource
from motormind_ros.perception.tracking.tracks import Track, key

_CREDIBLE_AGE_S = -0.2, 2.0  # of a stamp on arrival; outside this, the camera's clock is wrong
_ELSEWHERE_GAP_S = 0.5
_MOST_PLACES = 60  # of an intrusion's points, for the scene model
_SLIPPED = 0.5  # of the gap at which the jaws closed on their load


class TrackSource(Protocol):
    """What the change detector reads of the perception service."""

    @property
    def tracks(self) -> Mapping[str, Track]: ...

    @property
    def grip(self) -> Grip | None: ...

    def skill(self, subgoal: Subgoal) -> AnchorSource: ...

    def landmarks(self, subgoal: Subgoal) -> list[str]: ...


@dataclass
class _Attempt:
    state: MissionState = field(default_factory=MissionState)
    watches: dict[ChangeKind, WatchedObject] = field(default_factory=dict)
    worked: list[Space] = field(default_factory=list)  # where the robot has moved things
    told: set[ChangeKind] = field(default_factory=set)
    elsewhere_s: dict[str, float] = field(default_factory=dict)  # last told, by camera


class ChangeDetector:
    """Detects a moved target or receiver, a dropped payload, an intrusion, and other changes."""

    def __init__(
        self,
        rig: Rig,
        settings: Settings,
        known: TrackSource,
        links: Links,
        publish: Callable[[Change], None],
    ) -> None:
        self._rig, self._settings, self._known = rig, settings.monitor, known
        self._publish, self._stops_late = publish, settings.safety.task_stop == "boundary"
        self._robot = RobotMotion(rig, settings, links)
        self._attempt = _Attempt()
        self._views: dict[str, BackgroundModel] = {}
        self._lanes: dict[str, Space] = {}
        self._scene: SceneModel | None = None  # that the latest batch was checked against
        self._held: tuple[float, Load | None] | None = None  # the jaws' gap, and what is in it

    @property
    def watching(self) -> bool:
        """Whether frames are wanted: during attempts, from a mission's first survey on."""
        return bool(self._views) and self._attempt.state.phase is Phase.ATTEMPTING

    def on_mission(self, state: MissionState) -> None:
        """Start afresh for a new attempt, and drop the background models for a new mission."""
        before = self._attempt
        if (state.ids, state.phase) == (before.state.ids, before.state.phase):
            return
        if state.ids.mission != before.state.ids.mission:
            self._views, self._lanes = {}, {}
        for view in self._views.values() if before.worked else ():
            view.forget(Space.union(before.worked))
        self._attempt = _Attempt(state)

    def on_batch(self, batch: Batch) -> None:
        """Take the batch's path as the robot's, and check it against the latest frames."""
        self._robot.begin(batch)
        self._scene = None
        if batch.scene:  # batches are published before they are checked
            with contextlib.suppress(Refusal):
                check_scene(batch.scene, ())
                self._scene = batch.scene
        self._check_path()  # the last frames tell at once, before the arm has gone anywhere

    def on_result(self, result: BatchResult) -> None:
        self._robot.under_way = False

    def on_arm_state(self, arm: ArmState) -> None:
        """Record an arm state, and check whether the payload has been dropped."""
        self._robot.on_arm_state(arm)
        if self._held is None:
            if arm.hold is Truth.TRUE:
                self._held = arm.opening_m, None
                self._attempt.watches.pop(ChangeKind.TARGET_MOVED, None)
            return
        gap_m, load = self._held[0], self._load() or self._held[1]
        self._held = gap_m, load
        if arm.hold is not Truth.TRUE and self._robot.works_jaws_at(arm.pose):
            self._on_release(arm, load)
        elif arm.hold is Truth.FALSE or (
            arm.hold is Truth.TRUE and arm.opening_m < _SLIPPED * gap_m
        ):
            text = f"the jaws went from {mm(gap_m)} to {mm(arm.opening_m)} apart by themselves"
            self._tell(ChangeKind.PAYLOAD_DROPPED, load.phrase if load else "", text, arm.stamp_s)
            if arm.hold is Truth.FALSE:
                self._on_release(arm, load)

    def on_survey(self, ids: Ids, frame_set: FrameSet) -> None:
        """Call this after each survey, with the frames that the next batch is planned on."""
        attempt, subgoal = self._attempt, self._attempt.state.subgoal
        if ids != attempt.state.ids or subgoal is None:
            return
        tracks, seen = self._known.tracks, []
        self._views = {name: e for name, e in self._views.items() if name in frame_set.frames}
        self._lanes |= {name: lane_of(each) for name, each in tracks.items() if each.velocity.any()}
        for posed in frame_set.mounted(Mount.FIXED):
            view = self._views.get(posed.name)
            new = view is None or view.grid.lens != posed.frame.intrinsics
            grid = (
                view.grid if view and not new else Grid(posed, self._settings.depth_noise_at_1m_m)
            )
            cells, robot = self._read(grid, posed.frame)
            if robot is None:
                continue
            if view is None or new:
                view = self._views[posed.name] = BackgroundModel(grid, cells, self._rig)
                view.update(cells, robot.cover, Space())
            view.survey(cells)
            seen.append((grid, cells, robot.cover))
        attempt.watches = self._watches(subgoal, seen)
        for view in self._views.values():  # the batch may come before the next frame does
            view.ignore(self._ignored(view.now.time_s))

    def _watches(
        self, subgoal: Subgoal, seen: list[tuple[Grid, Cells, Space]]
    ) -> dict[ChangeKind, WatchedObject]:
        needed = self._known.skill(subgoal).objects(self._load() is not None)
        phrases = {
            ChangeKind.TARGET_MOVED: subgoal.target,
            ChangeKind.RECEIVER_MOVED: subgoal.receiver,
        }
        landmarks = self._known.landmarks(subgoal)
        if landmarks and subgoal.relation is Relation.AT and subgoal.receiver in needed:
            # What a destination follows stands for the receiver.
            phrases[ChangeKind.RECEIVER_MOVED], needed = landmarks[0], [*needed, landmarks[0]]
        return {
            kind: WatchedObject.of(phrase, track, seen, self._attempt.watches.get(kind))
            for kind, phrase in phrases.items()
            if phrase in needed
            and (track := self._known.tracks.get(key(phrase)))
            and not track.stale
        }

    def _ignored(self, time_s: float) -> Space:
        watched = [watch.space(time_s) for watch in self._attempt.watches.values()]
        return Space.union([*watched, *self._attempt.worked, *self._lanes.values()])

    def on_frame(self, frame: Frame) -> None:
        """Check a new frame of a fixed camera, and publish what has changed."""
        view = self._views.get(frame.camera)
        if not self.watching or view is None or view.grid.lens != frame.intrinsics:
            return
        cells, robot = self._read(view.grid, frame)
        if robot is None:
            return
        self._follow_contact(robot, cells.time_s)
        view.update(cells, robot.cover, self._ignored(cells.time_s))
        self._check_objects(view, frame.arrival_s)
        # Once the arm is being stopped, whatever else this frame shows is the same event.
        if not self._attempt.told or self._stops_late:
            self._check_path(frame.arrival_s)
        if not self._attempt.told:
            self._check_elsewhere(view, frame.arrival_s)

    def _read(self, grid: Grid, frame: Frame) -> tuple[Cells, RobotVolume | None]:
        earliest_s, latest_s = frame.arrival_s - self._settings.frame_delay_s, frame.arrival_s
        if frame.stamp_s and _CREDIBLE_AGE_S[0] < latest_s - frame.stamp_s < _CREDIBLE_AGE_S[1]:
            earliest_s = latest_s = frame.stamp_s
        load = self._load() or (self._held[1] if self._held else None)
        return grid.cells(frame, latest_s), self._robot.during(earliest_s, latest_s, load)

    def _load(self) -> Load | None:
        grip = self._known.grip
        return grip.load if grip else None

    def _on_release(self, arm: ArmState, load: Load | None) -> None:
        self._held = None
        attempt = self._attempt
        attempt.worked += [watch.space(arm.stamp_s) for watch in attempt.watches.values()]
        attempt.watches = {}
        if load:
            solid = load.in_base(arm.pose)
            fallen = replace(solid, bottom=float(self._rig.table.z_at(solid.xy)))
            attempt.worked.append(Space.around(fallen).grown(WORKED_M))

    def _follow_contact(self, robot: RobotVolume, time_s: float) -> None:
        attempt = self._attempt
        target = attempt.watches.get(ChangeKind.TARGET_MOVED)
        subgoal = attempt.state.subgoal
        pushing = target and target.touched and subgoal and not self._known.skill(subgoal).grasps
        touch = robot.touch
        if target and pushing and (pushed := target.beside(robot.tcp.position)):
            touch |= pushed
            if not attempt.worked or length(attempt.worked[-1].centres - pushed.centres) > 0.02:
                attempt.worked.append(pushed.grown(WORKED_M))
        for watch in attempt.watches.values():
            if not watch.touched and watch.meets(touch, time_s):
                watch.touched = True
                attempt.worked.append(watch.space(time_s).grown(WORKED_M))

    def _check_objects(self, view: BackgroundModel, seen_s: float) -> None:
        for kind, watch in self._attempt.watches.items():
            if kind in self._attempt.told or (watch.touched and kind is ChangeKind.TARGET_MOVED):
                continue
            if watch.is_gone_in(view, self._settings.shift_m):
                text = f"{quoted(watch.phrase)} is no longer where it was measured to be"
                self._tell(kind, watch.phrase, text, seen_s, [view])
                for each in self._views.values():
                    each.accept()

    def _check_path(self, seen_s: float | None = None) -> None:
        if not (self.watching and self._robot.under_way):
            return
        views = [view for view in self._views.values() if view.grid.has_depth]
        by_depth, views = bool(views), views or list(self._views.values())
        intruded = [view for view in views if view.has_intruders()]
        if not intruded or (path := self._robot.path(self._load())) is None:
            return
        places = np.empty((0, 3))
        if by_depth:
            found = [
                e.intruders_in(path, self._settings.clearance_m, self._scene) for e in intruded
            ]
            intruded = [view for view, each in zip(intruded, found, strict=True) if len(each)]
            places = np.vstack(found)
        elif not _agreed([view.votes(path.tcp_m) for view in views]):
            return
        if intruded:
            seen_s = seen_s or max(view.now.time_s for view in intruded)
            some = places[:: len(places) // _MOST_PLACES + 1]
            text = "something is in the tool's path"
            self._tell(ChangeKind.INTRUSION, "", text, seen_s, intruded, some)

    def _check_elsewhere(self, view: BackgroundModel, seen_s: float) -> None:
        told_s = self._attempt.elsewhere_s
        if abs(seen_s - told_s.get(view.grid.name, -math.inf)) < _ELSEWHERE_GAP_S:
            return
        if (changed := view.changes()) is None:
            return
        told_s[view.grid.name] = seen_s
        for phrase in self._tracked_in(view, changed) or [""]:
            text = f"something changed at {quoted(phrase)}" if phrase else "something changed"
            self._tell(ChangeKind.ELSEWHERE, phrase, f"{text}, off the path", seen_s, [view])

    def _tracked_in(self, view: BackgroundModel, changed: Mask) -> list[str]:
        def overlap(track: Track) -> int:
            space = Space.around(track.solid_at(view.now.time_s)).grown(track.located.error_m)
            return int(np.count_nonzero(changed & view.grid.outline(space)))

        tracks = self._known.tracks.items()
        return [
            name for name, each in tracks if not each.stale and overlap(each) > FEWEST_CELLS / 2
        ]

    def _tell(
        self,
        kind: ChangeKind,
        subject: str,
        text: str,
        seen_s: float,
        views: Iterable[BackgroundModel] = (),
        places_m: Iterable[Array] = (),
    ) -> None:
        """Publish a change. Each kind that stops an attempt is published once in it."""
        attempt = self._attempt
        if attempt.state.phase is Phase.ATTEMPTING and kind not in attempt.told:
            attempt.told |= {kind} - {ChangeKind.ELSEWHERE}
            cameras = tuple(view.grid.name for view in views)
            ids = attempt.state.ids
            self._publish(Change(ids, kind, subject, text, cameras, seen_s, tuple(places_m)))


def _agreed(votes: list[Array]) -> bool:
    """Whether some point has a camera for it and none against."""
    return bool(((np.max(votes, axis=0) > 0) & (np.min(votes, axis=0) >= 0)).any())
