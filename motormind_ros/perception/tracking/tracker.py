"""The tracker: keeps a mission's tracks up to date, and decides when to ask the model."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from motormind_ros.core.geometry import length
from motormind_ros.core.observations import Mount
from motormind_ros.core.values import EventKind, Ids, Narrator
from motormind_ros.perception.camera.frame_set import FramesAfter, FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.finder import Finder, Hint, ViewResult
from motormind_ros.perception.localization.solid import Located
from motormind_ros.perception.pointing.supports import Supports
from motormind_ros.perception.scene.grasp_state import GraspState
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.tracking.association import (
    associate,
    kept_distinct,
    reconciled,
    voter_id,
)
from motormind_ros.perception.tracking.last_seen import (
    likely_place,
    may_be_under_tool,
    reidentified,
)
from motormind_ros.perception.tracking.reacquisition import (
    TrackStatus,
    TrackUpdate,
    apparent_velocity,
    follow,
)
from motormind_ros.perception.tracking.tracks import Track, key

MOMENT_S = 0.3  # between two observations that tell motion from rest
_MOST_PHRASES = 8  # in one question
_TELLING_SHIFT_M = 0.007
_LONGEST_WATCH_S = 5.0
_WATCHES = 6
_POOR_M = 0.0115  # two cameras that both see all of an object give a smaller error bar
_SEEN_SHARE = 0.6  # of the outline of its top
_STEADY_S = 1.5  # a slide or a roll has slowed or stopped by then


@dataclass
class Tracker:
    """One mission's tracks, by the `key` of their phrase. A request holds `busy` throughout."""

    mission: str
    finder: Finder
    grasp_state: GraspState
    tell: Narrator
    frames_after: FramesAfter
    tracks: dict[str, Track] = field(default_factory=dict)
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)
    query_count: int = 0  # how often the views have been asked
    supports: Supports = field(default_factory=Supports)

    def get(self, phrase: str) -> Track | None:
        return self.tracks.get(key(phrase))

    def located(self, phrase: str) -> Located | None:
        """Where its object was last measured. What the jaws hold counts as where it stood."""
        grip = self.grasp_state.grip
        track = grip.track if grip and grip.load.phrase == key(phrase) else self.get(phrase)
        return track.located if track else None

    async def follow(
        self, frame_set: FrameSet, robot: RobotGeometry, phrases: Sequence[str]
    ) -> dict[str, TrackUpdate]:
        """Update the tracks of those phrases that have one, without the model."""
        before = {phrase: track for phrase in phrases if (track := self.get(phrase))}
        after = await asyncio.to_thread(
            lambda: {phrase: follow(track, frame_set, robot) for phrase, track in before.items()}
        )
        for phrase, followed in after.items():
            if self.get(phrase) is before[phrase]:  # unless it was replaced meanwhile
                self.tracks[key(phrase)] = followed.track
        return after

    async def ensure(
        self,
        ids: Ids,
        frame_set: FrameSet,
        robot: RobotGeometry,
        needed: Sequence[str],
        later: Sequence[str],
        afresh: bool,
    ) -> list[str]:
        """Locate the `needed` phrases, and in the same query the `later`. Returns the missing."""
        missing, lost, latest = await self._ensure(ids, frame_set, robot, needed, later, afresh)
        if lost:  # it left while the model was answering
            missing, lost, _ = await self._ensure(ids, latest, robot, needed, (), False)
        return missing + lost

    async def _ensure(
        self,
        ids: Ids,
        frame_set: FrameSet,
        robot: RobotGeometry,
        needed: Sequence[str],
        later: Sequence[str],
        afresh: bool,
    ) -> tuple[list[str], list[str], FrameSet]:
        """The phrases that no view finds, those lost since they were found, and the last frames."""
        followed = await self.follow(frame_set, robot, needed)
        unknown = [
            phrase
            for phrase in needed
            if afresh or self.needs_a_question(followed.get(phrase), frame_set)
        ]
        missing: list[str] = []
        shifting: list[str] = []
        if unknown:
            extra = [phrase for phrase in later if self.get(phrase) is None]
            phrases = {key(phrase): phrase for phrase in [*unknown, *extra, *unknown]}
            asked = list(phrases.values())[:_MOST_PHRASES]
            # The model may take long enough for a conveyor to bring a look-alike to the same place.
            soon = asyncio.ensure_future(self.frames_after(frame_set.time_s + MOMENT_S))
            try:
                absent = await self.ask(ids, frame_set, robot, asked, followed, afresh)
                frame_set = await soon
            finally:
                soon.cancel()
            missing = [phrase for phrase in absent if phrase in unknown]
            self.separate(ids, frame_set, needed)
            followed = await self.follow(frame_set, robot, asked)
            shifting = [
                phrase for phrase, each in followed.items() if each.status is TrackStatus.SEEN
            ]
        if missing:
            return missing, [], frame_set
        # What the gripper may be hiding is stale, and has been asked about already.
        doubted = [phrase for phrase, each in followed.items() if each.track.stale]
        frame_set, watched = await self._watch(ids, frame_set, robot, needed, shifting)
        lost = [phrase for phrase, each in (followed | watched).items() if each.is_lost]
        return [], [each for each in lost if each in needed and each not in doubted], frame_set

    def separate(self, ids: Ids, frame_set: FrameSet, phrases: Sequence[str]) -> None:
        """After a vote, keep a target and its receiver from being the same object."""
        tracks = {phrase: track for phrase in phrases if (track := self.get(phrase))}
        if len(tracks) == 2:
            one, two = tracks.values()
            for phrase, track in zip(tracks, kept_distinct(one, two, frame_set), strict=True):
                if track is not tracks[phrase]:
                    self.keep(ids, phrase, track)

    def needs_a_question(self, followed: TrackUpdate | None, frame_set: FrameSet) -> bool:
        """Whether the object is unknown or lost, or unconfirmed while a fixed view may vote."""
        if followed is None or followed.is_lost:
            return True
        track, fixed = followed.track, frame_set.mounted(Mount.FIXED)
        return not track.confirmed and any(self.has_vote_left(posed, track) for posed in fixed)

    def has_vote_left(self, posed: PosedFrame, track: Track) -> bool:
        """Whether asking this view would count for more than its earlier answer."""
        return voter_id(posed, self.grasp_state.grasp_events) not in track.votes

    async def _watch(
        self,
        ids: Ids,
        frame_set: FrameSet,
        robot: RobotGeometry,
        needed: Sequence[str],
        shifting: Sequence[str],
    ) -> tuple[FrameSet, dict[str, TrackUpdate]]:
        """Observe until each shift has proved to be a steady motion, or a single move."""
        latest: dict[str, TrackUpdate] = {}
        for _ in range(_WATCHES):
            shifted = {p: track for p in needed if (track := self.get(p)) and _is_unsteady(track)}
            if not (shifted or shifting):
                break
            slowest = min((length(apparent_velocity(t)) for t in shifted.values()), default=0.01)
            wait_s = np.clip(_TELLING_SHIFT_M / max(slowest, 1e-6), 2 * MOMENT_S, _LONGEST_WATCH_S)
            frame_set = await self.frames_after(frame_set.time_s + float(wait_s))
            watched = await self.follow(
                frame_set, robot, list(dict.fromkeys([*shifted, *shifting]))
            )
            for phrase, followed in watched.items():
                track = followed.track
                if phrase in shifted and track.seen_s == shifted[phrase].seen_s:
                    self.keep(ids, phrase, replace(track, path=(), velocity=np.zeros(2)))
                elif track.is_moving and not _is_unsteady(track):
                    self.keep(ids, phrase, track)
            shifting, latest = (), latest | watched
        return frame_set, latest

    def hint(self, phrase: str, frame_set: FrameSet, robot: RobotGeometry, lost: bool) -> Hint:
        """What to say of an object, since a phrase that names a place may no longer fit it."""
        track = self.get(phrase)
        if track and lost and track.confirmed and track.blobs and not track.is_moving:
            return Hint(track.label, likely_place(track, frame_set, robot) or track.located.solid)
        handled = any(each.moved for each in self.tracks.values())
        if track is None or not (handled or (lost and track.confirmed)):
            return Hint()
        return Hint(track.label, track.solid_at(frame_set.time_s) if track.confirmed else None)

    async def ask(
        self,
        ids: Ids,
        frame_set: FrameSet,
        robot: RobotGeometry,
        phrases: Sequence[str],
        followed: Mapping[str, TrackUpdate],
        afresh: bool = False,
    ) -> list[str]:
        """Query the views, and keep the tracks that win. Returns the phrases that none finds."""
        existing = {
            phrase: await self.existing_tracks(followed.get(phrase), frame_set, robot)
            for phrase in phrases
        }
        missing = []
        chosen = await self.query_views(ids, frame_set, robot, existing, afresh)
        for phrase, track in chosen.items():
            earlier = self.get(phrase)
            if track and earlier and earlier.confirmed and not existing[phrase]:
                track = await asyncio.to_thread(reidentified, track, earlier, frame_set)
            if track and earlier and not existing[phrase]:  # the same one, found again
                first = earlier.first or track.first
                if track.located.measured:
                    stale = not self._bears_a_load(earlier)
                    located = reconciled(track.located, earlier.located, stale)
                    track = replace(track, located=located)
                self.keep(ids, phrase, replace(track, first=first, moved=earlier.moved))
            elif track:
                self.keep(ids, phrase, track)
            elif earlier and may_be_under_tool(earlier.located, robot):
                note = "no camera sees it now, perhaps for the gripper; this is where it last was"
                self.tracks[key(phrase)] = replace(earlier, stale=True, remarks=(note,))
            else:
                self.tracks.pop(key(phrase), None)
                missing.append(phrase)
        return missing

    def _bears_a_load(self, track: Track) -> bool:
        """Whether the robot has set something on it, which a new mask of it may take in."""
        solid = track.located.solid
        return not track.moved and any(
            each.moved and not each.stale and solid.outside_by(each.located.solid.xy) < 0
            for each in self.tracks.values()
        )

    async def existing_tracks(
        self, followed: TrackUpdate | None, frame_set: FrameSet, robot: RobotGeometry
    ) -> list[Track]:
        """A track and its rivals, without those that are lost."""
        if followed is None or followed.is_lost or followed.track.appearance is None:
            return []
        return [followed.track, *await self.rivals(followed.track, frame_set, robot)]

    async def rivals(self, track: Track, frame_set: FrameSet, robot: RobotGeometry) -> list[Track]:
        """A track's rivals, updated with this observation, without those that are lost."""
        found = await asyncio.to_thread(
            lambda: [follow(each, frame_set, robot) for each in track.rivals]
        )
        return [each.track for each in found if not each.is_lost]

    async def query_views(
        self,
        ids: Ids,
        frame_set: FrameSet,
        robot: RobotGeometry,
        existing: Mapping[str, Sequence[Track]],
        afresh: bool = False,
    ) -> dict[str, Track | None]:
        """Ask the views about each phrase of `existing`, and return the winners of the votes.

        The fixed views are asked at once. The wrist joins them if there are fewer than two, and is
        otherwise asked only about what they leave in doubt.
        """
        self.query_count += 1
        first, spare = frame_set.mounted(Mount.FIXED), frame_set.mounted(Mount.WRIST)
        if len(first) < 2:
            first, spare = first + spare, []
        answers: dict[str, list[ViewResult]] = {phrase: [] for phrase in existing}
        hints = await asyncio.to_thread(
            lambda: {
                p: self.hint(p, frame_set, robot, lost=not each) for p, each in existing.items()
            }
        )

        async def count(
            posed_frames: Sequence[PosedFrame], phrases: Sequence[str]
        ) -> dict[str, Track | None]:
            asked = {phrase: hints[phrase] for phrase in phrases}
            results = await self.finder.ask(ids, frame_set, robot, posed_frames, asked)
            for phrase, given in results.items():
                answers[phrase] += given
            grasp_events = self.grasp_state.grasp_events
            return await asyncio.to_thread(
                lambda: {
                    phrase: associate(
                        existing[phrase], answers[phrase], frame_set, robot, grasp_events, afresh
                    )
                    for phrase in phrases
                }
            )

        chosen = await count(first, list(existing))
        doubted = [phrase for phrase, track in chosen.items() if _could_settle(spare, track)]
        return chosen | (await count(spare, doubted) if doubted else {})

    def keep(self, ids: Ids, phrase: str, track: Track) -> None:
        """Store a phrase's track, and report its estimate."""
        self.tracks[key(phrase)] = track
        self.tell(ids, EventKind.FIX, f"{phrase}: {track.in_words()}")


def _is_unsteady(track: Track) -> bool:
    path = track.path
    return len(path) == 2 or (len(path) > 2 and path[-1][0] - path[0][0] < _STEADY_S)


def _could_settle(spare: Sequence[PosedFrame], track: Track | None) -> bool:
    """Whether another view could tell which object it is, or measure one that is half hidden."""
    if track is None:
        return bool(spare)
    if track.confirmed:
        return any(_could_measure(posed, track.located) for posed in spare)
    places = [each.located.solid.centre for each in (track, *track.rivals)]
    return any(posed.shows(place) for posed in spare for place in places)


def _could_measure(posed: PosedFrame, located: Located) -> bool:
    solid = located.solid
    if not posed.has_depth or located.error_m < _POOR_M:
        return False
    top = np.column_stack([solid.outline(8), np.full(8, solid.top)])
    return bool(np.mean(posed.depth_beyond(top) > -_POOR_M) >= _SEEN_SHARE)
