"""Evaluates required end states on the tracks: true, false or unknown.

It rests on what the tracks show by depth and colour. The model is asked only where an object is
lost, or where too few views have agreed on which object a phrase means.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.core.geometry import Array, length
from motormind_ros.core.observations import Measurement
from motormind_ros.core.plan import Relation, Requirement, Subgoal
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Truth
from motormind_ros.perception.localization.solid import Located
from motormind_ros.perception.poses.beside import Gap
from motormind_ros.perception.predicates.counting import measure_count
from motormind_ros.perception.predicates.end_scene import EndScene
from motormind_ros.perception.predicates.holding import measure_released
from motormind_ros.perception.predicates.layers import lies_on_a_layer
from motormind_ros.perception.predicates.places import at_place
from motormind_ros.perception.predicates.refreshing import (
    OF_ONE,
    Refresher,
    is_about_hold,
    is_about_objects,
)
from motormind_ros.perception.predicates.relations import (
    may_be_outside_wall,
    on_a_rim,
    relate,
    shared_views,
    upright,
)
from motormind_ros.perception.scene.clinging import clinging
from motormind_ros.perception.tracking.matching import is_explained
from motormind_ros.perception.tracking.reacquisition import TrackStatus, is_unchanged
from motormind_ros.perception.tracking.tracker import MOMENT_S
from motormind_ros.perception.tracking.tracks import Track, key

_LEAST_MOMENT_S = 0.15
_RIDING_M_S = 0.003
_WATCH_EVERY_S = 1.0
_FINGER_ROOM_M = 0.02

# Has the skill of a subgoal measure its own end state.
SkillMeasure = Callable[[Subgoal, EndScene], Measurement]


@dataclass(kw_only=True)
class Evaluation(Refresher):
    """One request to measure requirements. It may observe again, to see objects come to rest."""

    settings: PerceptionSettings
    by_skill: SkillMeasure
    resting: set[str] = field(default_factory=set)
    # The points of what hangs from empty jaws in the latest observation.
    clinging: Array | None = None

    @property
    def clinging_phrase(self) -> str:
        """What was last let go, if something clings and no camera shows that object elsewhere."""
        phrase = self.tracker.grasp_state.let_go_of
        track = self.tracker.get(phrase)
        if self.clinging is None:
            return ""
        elsewhere = track and track.blobs and not is_explained(self.clinging, [track], 0.0).any()
        return "" if elsewhere else phrase

    async def measure(self, requirements: Sequence[Requirement]) -> list[Measurement]:
        """A measurement for each requirement, on an observation later than every query."""
        await self._update(requirements)
        self.resting = {
            name
            for name, each in self.seen.items()
            if each.status is TrackStatus.STILL
            and self.frame_set.time_s - each.track.seen_s > _LEAST_MOMENT_S
        }
        deadline_s = self.frame_set.time_s + self.settings.settle_s
        # Bounded by count as well, since a recording or a paused simulator may not advance.
        for _ in range(1 + int(self.settings.settle_s / MOMENT_S)):
            if self.frame_set.time_s >= deadline_s or not any(map(self._is_settling, requirements)):
                break
            await self._observe_again(MOMENT_S, requirements)
        results = [self._judge(each) for each in requirements]
        before = self.frame_set
        await self._watch(requirements, results)
        if self.frame_set is not before:  # one may have come undone while another was watched
            for index, each in enumerate(requirements):
                if results[index].truth is Truth.TRUE:
                    now = self._judge(each)
                    results[index] = results[index] if now.truth is Truth.TRUE else now
        return results

    async def _update(self, requirements: Sequence[Requirement]) -> None:
        await self.refresh(requirements)
        self.clinging = await asyncio.to_thread(clinging, self.now)

    async def _observe_again(self, after_s: float, requirements: Sequence[Requirement]) -> None:
        then, before = self.frame_set, self.seen
        await self.frames_after(after_s)
        await self._update(requirements)
        frame_set = self.frame_set
        self.resting = {
            name for name, each in before.items() if is_unchanged(each.blobs, frame_set)
        }
        if frame_set.time_s - then.time_s < _LEAST_MOMENT_S:
            self.resting = set()

    async def _watch(self, requirements: Sequence[Requirement], results: list[Measurement]) -> None:
        """Keep observing what must hold for a while, until it has or it stops holding."""
        start_s, limit_s = self.frame_set.time_s, self.settings.longest_watch_s
        waiting = {
            index: each
            for index, each in enumerate(requirements)
            if each.seconds > 0 and results[index].truth is Truth.TRUE
        }
        for _ in range(2 + int(limit_s / _WATCH_EVERY_S)):
            watched_s = self.frame_set.time_s - start_s
            left = [
                e.seconds - watched_s for e in waiting.values() if watched_s < e.seconds <= limit_s
            ]
            if not left:
                break
            await self._observe_again(max(min(*left, _WATCH_EVERY_S), MOMENT_S), requirements)
            for index, each in list(waiting.items()):
                if watched_s < each.seconds and (now := self._judge(each)).truth is not Truth.TRUE:
                    results[index] = replace(
                        now, evidence=f"{now.evidence}, after {watched_s:.1f} s"
                    )
                    del waiting[index]
        watched_s = self.frame_set.time_s - start_s
        for index, each in waiting.items():
            truth = Truth.TRUE if watched_s >= each.seconds else Truth.UNKNOWN
            text = f"{results[index].evidence}; watched for {watched_s:.1f} of {each.seconds:g} s"
            results[index] = Measurement(truth, text)

    def _subjects(self, requirement: Requirement) -> list[str]:
        if requirement.count is None:
            return [key(requirement.subject)]
        return [member.name for member in self.members(requirement.subject)]

    def _is_settling(self, requirement: Requirement) -> bool:
        """Whether another observation could change the answer."""
        return is_about_objects(requirement) and any(
            name in self.seen
            and self.seen[name].blobs
            and not self._is_steady(name, requirement)
            and self._geometry(name, requirement).truth is not Truth.FALSE
            for name in self._subjects(requirement)
        )

    def _is_steady(self, name: str, requirement: Requirement) -> bool:
        """At rest, or riding along with what carries it."""
        track, carrier = self.seen[name].track, self.seen.get(key(requirement.reference))
        if carrier and carrier.track.is_moving and requirement.relation not in OF_ONE:
            slip = length(track.velocity - carrier.track.velocity)
            along = slip < _RIDING_M_S + 0.2 * length(track.velocity)
            return along and (track.is_moving or name in self.resting)
        return name in self.resting and not track.is_moving

    def _judge(self, requirement: Requirement) -> Measurement:
        relation, subject = requirement.relation, requirement.subject
        if is_about_hold(requirement):
            return self.holds[key(subject)]
        if key(subject) and key(subject) == self.clinging_phrase and relation is not Relation.OTHER:
            return Measurement(Truth.FALSE, f"'{subject}' hangs from the fingers")
        if relation is Relation.RELEASED and key(subject) and requirement.count is None:
            return measure_released(subject, self.tracker.grasp_state.grip, self.frame_set.arm)
        if not is_about_objects(requirement):
            return Measurement(Truth.UNKNOWN, "geometry cannot measure this")
        if requirement.count is None:
            return self._placed(key(subject), requirement)
        if key(subject) in self.outdated:
            return Measurement(Truth.UNKNOWN, f"the scene changed as '{subject}' was counted")
        members = self.members(subject)
        truths = [self._placed(member.name, requirement).truth for member in members]
        return measure_count(requirement, members, truths)

    def _placed(self, name: str, requirement: Requirement) -> Measurement:
        found = self._geometry(name, requirement)
        if found.truth is not Truth.TRUE or (requirement.subgoal and not self._track(name)):
            return found
        followed, subject = self.seen[name], requirement.subject
        grip = self.tracker.grasp_state.grip
        if grip and (grip.remarks or not followed.track.located.measured):
            return Measurement(Truth.UNKNOWN, f"the jaws hold something, which may be '{subject}'")
        if self._is_between_fingers(followed.track):
            return Measurement(Truth.UNKNOWN, f"the fingers are still around '{subject}'")
        if not followed.blobs:
            return found if followed.track.appearance else replace(found, truth=Truth.UNKNOWN)
        if self._is_steady(name, requirement):
            return replace(found, evidence=f"{found.evidence}, and is at rest")
        if len(followed.track.path) > 1:
            return Measurement(Truth.FALSE, f"'{subject}' is still moving")
        return Measurement(Truth.UNKNOWN, f"{found.evidence}, but its image keeps changing")

    def _is_between_fingers(self, track: Track) -> bool:
        solid, tcp = track.solid_at(self.frame_set.time_s), self.frame_set.arm.pose.position
        tips = tcp[2] - self.robot.rig.gripper.tip_beyond_tcp_m
        return bool(tips < solid.top + 0.003 and solid.outside_by(tcp) < _FINGER_ROOM_M)

    def _track(self, phrase: str) -> Track | None:
        """That of an object which a camera shows now."""
        followed = self.seen.get(key(phrase))
        shown = followed and followed.status in (TrackStatus.STILL, TrackStatus.SEEN)
        return followed.track if followed and shown and not followed.track.stale else None

    def _located(self, phrase: str) -> Located | None:
        track = self._track(phrase)
        return track.located_at(self.frame_set.time_s) if track else None

    def _geometry(self, name: str, requirement: Requirement) -> Measurement:
        """The relation in this observation alone, whether or not the object is at rest."""
        relation, subject = requirement.relation, requirement.subject
        reference, supports = requirement.reference, self.tracker.supports
        places = tuple(supports.resolved(each, self._located) for each in requirement.places)
        if requirement.subgoal:
            tracks = self._track(subject), self._track(reference)
            return self.by_skill(
                requirement.subgoal, EndScene(self.frame_set, self.robot, *tracks, places)
            )
        if self.robot.load and name == self.robot.load.phrase:
            return Measurement(Truth.FALSE, f"'{subject}' is still in the jaws")
        named = supports.landmarks(requirement.places)
        named += [] if relation in OF_ONE or places else [reference]
        about = {name: subject} | {key(each): each for each in named}
        for each, phrase in about.items():
            followed = self.seen.get(each)
            if followed is None or followed.is_lost or followed.track.stale:
                return Measurement(Truth.UNKNOWN, f"no camera finds '{phrase}'")
            if not (followed.track.confirmed or each not in self.tracker.tracks):
                return Measurement(Truth.UNKNOWN, f"too few views agree on what '{phrase}' is")
        followed, time_s = self.seen[name], self.frame_set.time_s
        thing = followed.track.located_at(time_s)
        if relation in OF_ONE or places:
            if followed.status is TrackStatus.HIDDEN:
                return Measurement(Truth.UNKNOWN, f"'{subject}' is hidden")
            truth, text = Truth.TRUE, "is in view"
            if places:
                hidden = Truth.UNKNOWN, "is to be at a place whose object is hidden"
                truth, text = at_place(thing, places[0]) if places[0] else hidden
            elif relation is Relation.UPRIGHT:
                truth, text = upright(
                    thing, followed.track.first or thing.solid, self.frame_set.posed_frames
                )
            return Measurement(truth, f"'{subject}' {text}")
        base = self.seen[key(reference)]
        gap = Gap(requirement.min_gap_m, requirement.max_gap_m)
        there, views = base.track.located_at(time_s), shared_views(followed.blobs, base.blobs)
        truth, text = relate(thing, relation, there, self.settings.near_m, gap, views)
        evidence = f"'{subject}' {text} '{reference}'"
        if TrackStatus.HIDDEN in (followed.status, base.status) and followed.track.appearance:
            # A wall that hides what was let go behind it also keeps it in.
            let_go = relation is Relation.IN and thing.method == "carried"
            kept = let_go and truth is Truth.TRUE and base.status is not TrackStatus.HIDDEN
            text = "was let go there, and is now hidden" if kept else "cannot both be seen now"
            return Measurement(Truth.TRUE if kept else Truth.UNKNOWN, f"{evidence}; it {text}")
        receiver = base.track.solid_at(time_s)
        within = relation is Relation.IN or (relation is Relation.ON and receiver.hollow)
        # What the robot brought there came after the container was measured.
        doubtful = (
            within and not followed.track.moved and may_be_outside_wall(thing.solid, receiver)
        )
        if truth is Truth.TRUE and doubtful:
            return Measurement(Truth.UNKNOWN, f"{evidence}, but may be outside its wall")
        stacked = truth is Truth.TRUE and relation in (Relation.ON, Relation.CENTRED_ON)
        if stacked and lies_on_a_layer(
            thing.solid, receiver, self.frame_set.posed_frames, followed.track.moved
        ):
            return Measurement(Truth.UNKNOWN, f"{evidence}, but something may lie between them")
        others = [each.located for each in self.tracker.tracks.values() if not each.stale]
        if truth is Truth.TRUE and on_a_rim(thing, others):
            return Measurement(Truth.FALSE, f"'{subject}' rests on a container's rim")
        return Measurement(truth, evidence)
