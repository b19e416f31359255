"""Updates the objects of some requirements to an observation that is later than every query.

The model's answer may take many seconds, and is about the observation that it was asked on. So each
object is then tracked into a new observation. A query is repeated only once the scene has changed,
and only a few times.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.core.observations import Measurement
from motormind_ros.core.plan import Relation, Requirement
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS
from motormind_ros.perception.predicates.counting import Member, find_all
from motormind_ros.perception.predicates.holding import measure_held
from motormind_ros.perception.scene.difference import Difference, Snapshot
from motormind_ros.perception.scene.robot_geometry import RobotGeometry
from motormind_ros.perception.tracking.matching import is_explained
from motormind_ros.perception.tracking.reacquisition import TrackStatus, TrackUpdate, follow
from motormind_ros.perception.tracking.tracker import MOMENT_S, Tracker
from motormind_ros.perception.tracking.tracks import Track, key

OF_THE_JAWS = (Relation.HELD, Relation.RELEASED)
OF_ONE = (Relation.UPRIGHT, Relation.AT_REST)
INTO = (Relation.IN, Relation.ON, Relation.CENTRED_ON)
MOST_QUESTIONS = 3  # one after another, in one request
_BY_REFERENCE_M = 0.05  # what arrives farther from its edge is not in it or on it


@dataclass(frozen=True, eq=False)
class CachedKind:
    """The objects of a kind as they were last followed, and the scene that was asked about."""

    members: tuple[Member, ...]
    scene: Snapshot
    grasp_events: int


@dataclass(frozen=True, eq=False)
class CachedHold:
    """Whether the payload is what a phrase means, and the scene that was asked about."""

    found: Measurement
    scene: Snapshot
    grasp_events: int


@dataclass
class AnswerCache:
    """What one mission has asked the model, and about which scene, by the key of the phrase."""

    phrases: dict[str, Snapshot] = field(default_factory=dict)
    kinds: dict[str, CachedKind] = field(default_factory=dict)
    holds: dict[str, CachedHold] = field(default_factory=dict)


@dataclass
class Refresher:
    """One request's state of its objects. It may observe again; `frame_set` is the latest."""

    ids: Ids
    frame_set: FrameSet
    robot: RobotGeometry
    tracker: Tracker
    cache: AnswerCache
    seen: dict[str, TrackUpdate] = field(default_factory=dict)  # by the key of a phrase or member
    holds: dict[str, Measurement] = field(default_factory=dict)  # by the key of what is to be held
    # The kinds whose list is older than a change in the scene.
    outdated: set[str] = field(default_factory=set)
    _now: Snapshot | None = None  # which keeps what has been worked out of it
    _differences: dict[FrameSet, Difference] = field(default_factory=dict)

    @property
    def now(self) -> Snapshot:
        """The latest observation."""
        kept = self._now
        if kept is None or kept.frame_set is not self.frame_set or kept.robot is not self.robot:
            kept = self._now = Snapshot(self.frame_set, self.robot)
        return kept

    def members(self, kind: str) -> tuple[Member, ...]:
        """The objects of a kind as they were last listed; none if they never were."""
        kept = self.cache.kinds.get(key(kind))
        return kept.members if kept else ()

    async def since(self, then: Snapshot) -> Difference:
        """What the latest observation shows to have changed."""
        known = self._differences.get(then.frame_set)
        if known is None or known.now.frame_set is not self.frame_set:
            known = self._differences[then.frame_set] = Difference(then, self.now)
            await asyncio.to_thread(lambda: known.views)
        return known

    async def is_as_in(self, then: Snapshot) -> bool:
        """Whether a question would be about the same picture as it was then."""
        return self.now.has_arm_of(then) and not (await self.since(then)).found

    async def frames_after(self, wait_s: float) -> None:
        """Take a new observation, at least so long after the latest."""
        frame_set = self.frame_set = await self.tracker.frames_after(self.frame_set.time_s + wait_s)
        await asyncio.to_thread(lambda: frame_set.posed_frames)
        grip = self.tracker.grasp_state.grip
        self.robot = replace(self.robot, load=grip.load if grip else None).moved_to(frame_set.arm)

    async def refresh(self, requirements: Sequence[Requirement]) -> None:
        """Fill `seen` from the latest observation, and from a later one after each question."""
        placed = [each for each in requirements if is_about_objects(each)]
        named = [each.subject for each in placed if each.count is None]
        named += [each.reference for each in placed if each.relation not in OF_ONE]
        named += self.tracker.supports.landmarks([e for each in placed for e in each.places])
        named = list(filter(key, named))
        counts = [each for each in placed if each.count is not None]
        for left in range(MOST_QUESTIONS, -1, -1):
            held = self.robot.load.phrase if self.robot.load else None
            phrases = list({key(each): each for each in named if key(each) != held}.values())
            followed = await self.tracker.follow(self.frame_set, self.robot, phrases)
            self.seen = {key(phrase): each for phrase, each in followed.items()}
            for kind in dict.fromkeys(key(each.subject) for each in counts):
                self.seen |= await self.follow_kind(kind)
            kinds = {key(e.subject): e.subject for e in counts if await self._is_outdated(e)}
            self.outdated = set(kinds)
            if not left:
                if self.frame_set.arm.hold is not Truth.TRUE:
                    await self._identify_payload(requirements)  # which then asks nothing
                return
            # A guess from a glimpse past the gripper keeps its votes, which no push or retreat
            # renews. So it is sought anew, like what is lost.
            followed = {p: each for p, each in followed.items() if not _is_a_guess(each.track)}
            doubted = [
                phrase
                for phrase in phrases
                if self.tracker.needs_a_question(followed.get(phrase), self.frame_set)
                or followed[phrase].track.appearance is None
            ]
            asked = await self.ask(doubted, followed)
            for kind in kinds.values():
                await self.count(kind)
            if not (await self._identify_payload(requirements) or asked or kinds):
                return
            await self.frames_after(MOMENT_S)

    async def ask(self, phrases: Sequence[str], followed: dict[str, TrackUpdate]) -> bool:
        """About those that this scene has not been asked about. Returns whether there were any."""
        earlier = {phrase: self.cache.phrases.get(key(phrase)) for phrase in phrases}
        phrases = [p for p, then in earlier.items() if not (then and await self.is_as_in(then))]
        if phrases:
            await self.tracker.ask(self.ids, self.frame_set, self.robot, phrases, followed)
            self.cache.phrases |= dict.fromkeys(map(key, phrases), self.now)
        return bool(phrases)

    async def count(self, kind: str) -> None:
        """List the objects of a kind anew."""
        grasp_events = self.tracker.grasp_state.grasp_events
        members = await find_all(self.ids, self.frame_set, self.robot, self.tracker, kind)
        self.cache.kinds[key(kind)] = CachedKind(tuple(members), self.now, grasp_events)

    async def follow_kind(self, kind: str) -> dict[str, TrackUpdate]:
        """Update the listed objects of a kind with the latest observation, by their names."""
        kept, frame_set, robot = self.cache.kinds.get(key(kind)), self.frame_set, self.robot
        if kept is None:
            return {}
        found = await asyncio.to_thread(
            lambda: {each.name: follow(each.track, frame_set, robot) for each in kept.members}
        )
        # What only the wrist camera shows, or only just, may not be followed and yet be there.
        unseen = [
            name
            for name, each in found.items()
            if each.status in (TrackStatus.LOST, TrackStatus.HIDDEN)
        ]
        if unseen and await self.is_as_in(kept.scene):
            found |= {
                n: TrackUpdate(found[n].track, TrackStatus.STILL, found[n].track.blobs)
                for n in unseen
            }
        members = tuple(Member(name, each.track) for name, each in found.items())
        self.cache.kinds[key(kind)] = replace(kept, members=members)
        return found

    async def _is_outdated(self, count: Requirement) -> bool:
        """Whether one of the kind may have gone, or have come to where it counts."""
        kept = self.cache.kinds.get(key(count.subject))
        if kept is None or kept.grasp_events != self.tracker.grasp_state.grasp_events:
            return True
        if not self.now.has_arm_of(kept.scene):
            return True
        difference, time_s = await self.since(kept.scene), self.frame_set.time_s
        members = [self.seen[each.name] for each in kept.members]
        if any(each.is_lost for each in members):
            return True
        new, tracks = difference.arrived, [each.track for each in members]
        if count.relation in INTO and (base := self.seen.get(key(count.reference))):
            new = new[base.track.solid_at(time_s).outside_by(new) < _BY_REFERENCE_M]
            tracks += [base.track] * base.track.is_moving
        return bool((~is_explained(new, tracks, time_s)).sum() >= LEAST_POINTS)

    async def _identify_payload(self, requirements: Sequence[Requirement]) -> bool:
        """Fill `holds`. Returns whether that took a question."""
        tracker, asked = self.tracker, False
        for subject in dict.fromkeys(each.subject for each in requirements if is_about_hold(each)):
            query_count, grasp_events = tracker.query_count, tracker.grasp_state.grasp_events
            kept = self.cache.holds.get(key(subject))
            same = (
                kept and kept.grasp_events == grasp_events and self.frame_set.arm.hold is Truth.TRUE
            )
            if kept and same and self.now.has_arm_of(kept.scene):
                self.holds[key(subject)] = kept.found
                continue
            found = await measure_held(self.ids, self.frame_set, self.robot, tracker, subject)
            self.holds[key(subject)] = found
            if tracker.query_count > query_count:
                self.cache.holds[key(subject)], asked = (
                    CachedHold(found, self.now, grasp_events),
                    True,
                )
        return asked


def _is_a_guess(track: Track) -> bool:
    return not (track.confirmed or track.located.measured)


def is_about_hold(requirement: Requirement) -> bool:
    """Whether it asks for one named object to be held."""
    one = bool(key(requirement.subject)) and requirement.count is None
    return one and requirement.relation is Relation.HELD


def is_about_objects(requirement: Requirement) -> bool:
    """Whether it is measured on the tracks of its subject and its reference."""
    if requirement.relation is Relation.BY_SKILL:
        return requirement.subgoal is not None
    if requirement.relation in (Relation.OTHER, *OF_THE_JAWS) or not key(requirement.subject):
        return False
    return requirement.relation in OF_ONE or bool(key(requirement.reference) or requirement.place)
