"""Answers the executor's and the verifier's questions about where things are."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile

from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import (
    Change,
    CloseUp,
    MarkedObject,
    Measurement,
    SceneReport,
    Survey,
)
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Plan, Requirement, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Ids, Narrator
from motormind_ros.perception.camera.frame_set import FramesAfter, FrameSet
from motormind_ros.perception.grasping.selection import make_grasp_planner
from motormind_ros.perception.localization.boxes import BoxSource
from motormind_ros.perception.localization.finder import Finder
from motormind_ros.perception.localization.payload import remeasured, with_slip
from motormind_ros.perception.localization.payload_error import with_error
from motormind_ros.perception.pointing.finding import find_place, find_supports
from motormind_ros.perception.pointing.supports import Supports
from motormind_ros.perception.poses.room import Room
from motormind_ros.perception.predicates.scene_report import SceneReporter
from motormind_ros.perception.scene.difference import Difference, Snapshot
from motormind_ros.perception.scene.fusion import FusedScene
from motormind_ros.perception.scene.grasp_state import GraspState, Grip
from motormind_ros.perception.scene.robot_geometry import Links, RobotGeometry
from motormind_ros.perception.scene.running import RunningScene
from motormind_ros.perception.scene.turns import Turns
from motormind_ros.perception.segmentation.interface import Segmenter
from motormind_ros.perception.segmentation.registry import make_segmenter
from motormind_ros.perception.skill_instances import SkillInstances
from motormind_ros.perception.skill_scene import SkillScene
from motormind_ros.perception.survey import AnchorSource, is_at_hover, surveyed
from motormind_ros.perception.tracking.early_list import EarlyList
from motormind_ros.perception.tracking.inventory import Inventory
from motormind_ros.perception.tracking.marking import (
    Mark,
    close_ups_of,
    marks_of,
    reassign,
    with_payload_moved,
)
from motormind_ros.perception.tracking.tracker import MOMENT_S, Tracker
from motormind_ros.perception.tracking.tracks import Track, key
from motormind_ros.perception.tracking.wrist_refinement import refine_with_wrist

_WITHDRAWN_M = 0.05


class PerceptionService:
    """Keeps one mission's tracks and what the jaws hold, and serves one request at a time."""

    def __init__(
        self,
        rig: Rig,
        settings: PerceptionSettings,
        source: BoxSource,
        links: Links,
        tell: Narrator,
        frames_after: FramesAfter,
        skill_of: Callable[[Subgoal], AnchorSource],
        segmenter: Segmenter | None = None,
        early_list: EarlyList | None = None,
    ) -> None:
        self._rig, self._settings, self._links = rig, settings, links
        self._grasp_state, self._early_list = GraspState(rig), early_list
        if early_list:
            source, frames_after = early_list, early_list.frames_after
        finder = Finder(source, segmenter or make_segmenter(settings))
        self._tracker = Tracker("", finder, self._grasp_state, tell, frames_after)
        self._source, self._planned = source, list[Requirement]()
        self._skills = SkillInstances(skill_of)
        self._reporter = self._new_reporter()
        self._grasp_planner = make_grasp_planner(settings)
        self._later: tuple[str, ...] = ()
        self._plan = Plan((), ())  # the latest
        self._room = Room(rig)
        self._marks: list[Mark] = []
        self._running = RunningScene(rig, self._grasp_state, self._a_moment_after)

    @property
    def tracks(self) -> Mapping[str, Track]:
        """This mission's, by the key of their phrase."""
        return dict(self._tracker.tracks)

    @property
    def grip(self) -> Grip | None:
        return self._grasp_state.grip

    def skill(self, subgoal: Subgoal) -> AnchorSource:
        """The subgoal's skill, as it is before any attempt."""
        return self._skills.make(subgoal)

    def landmarks(self, subgoal: Subgoal) -> list[str]:
        """The phrases of the objects that its places follow."""
        return self._tracker.supports.landmarks(subgoal.places)

    def robot(self, arm: ArmState) -> RobotGeometry:
        """The robot's shape in that state, with what the jaws hold."""
        return RobotGeometry.of(self._rig, arm, self._links, self.grip.load if self.grip else None)

    def doubt(self, phrase: str) -> None:
        """Find this object again before its track is next used."""
        if track := self._tracker.get(phrase):
            self._tracker.tracks[key(phrase)] = replace(track, stale=True)

    def distrust(self, cameras: Sequence[str], all_along: bool) -> None:
        """Drop what cameras that are out of place have reported. What came before a bump stands."""
        self._running.drop_reports()
        if not all_along:
            return
        self._running.forget()
        self._marks = []
        for phrase, track in self.tracks.items():
            if set(cameras) & set(track.located.cameras):
                self.doubt(phrase)

    def on_change(self, change: Change) -> None:
        """Doubt its subject. What the arm was stopped for is an obstacle from now on."""
        self.doubt(change.subject)
        self._running.report(change.places_m)

    def on_arm_state(self, arm: ArmState) -> None:
        """Call this with every state of the arm."""
        self._grasp_state.on_arm_state(arm, self._tracker.tracks)
        self._skills.on_arm_state(arm)

    def expect(self, plan: Plan) -> None:
        """Locate this plan's objects along with the first that is needed, in one question."""
        phrases = (phrase for each in plan.subgoals for phrase in (each.target, each.receiver))
        self._later = tuple(dict.fromkeys(filter(key, phrases)))
        self._planned, self._plan = list(plan.requirements), plan

    def _tracker_of(self, mission: str) -> Tracker:
        if mission != self._tracker.mission:
            self._tracker = replace(self._tracker, mission=mission, tracks={}, busy=asyncio.Lock())
            self._running.forget()
            self._reporter = self._new_reporter()
            self._marks, self._room = [], Room(self._rig)
            self._skills.new_mission()
            self._grasp_state.uncovered.clear()
            self._grasp_state.nudged.clear()
            self._grasp_state.turns = Turns()
            self._tracker.supports = Supports(self._grasp_state.turns)
        return self._tracker

    def _new_reporter(self) -> SceneReporter:
        inventory = Inventory(self._source)
        self._tracker.finder = replace(self._tracker.finder, source=inventory)
        return SceneReporter(self._tracker, inventory, self._settings, self._skills.measure)

    async def _begin(self, reporter: SceneReporter, frame_set: FrameSet) -> Snapshot:
        """A plan does not name its mission, so it is taken for that of the next request."""
        now = Snapshot(frame_set, await self._robot(frame_set))
        reporter.begin(now, self._planned)
        self._planned = []
        if self._skills.attempt.mission == self._tracker.mission:
            for point in self._skills.worked_at:
                reporter.allow_motion_at(point)
        return now

    async def _robot(self, frame_set: FrameSet) -> RobotGeometry:
        await asyncio.to_thread(lambda: frame_set.posed_frames)
        return self.robot(frame_set.arm)

    async def locate(self, ids: Ids, frame_set: FrameSet, subgoal: Subgoal, afresh: bool) -> Survey:
        """The subgoal's objects and anchors. `afresh` distrusts what is tracked of them."""
        tracker, reporter = self._tracker_of(ids.mission), self._reporter
        async with tracker.busy:
            if not self._running.has(frame_set):
                await self._remeasure_payload(frame_set)
            now = await self._begin(reporter, frame_set)
            robot, self._room.listed, self._room.wants_list = now.robot, None, False
            begins = ids != self._skills.attempt
            if begins and self._skills.worked_at:
                tracker.tracks.clear()  # a drawer takes along what is in it
            skill = self._skills.of(ids, subgoal)
            if subgoal.id:  # or it is the way home, which touches nothing
                self._marks = []
            if skill.grasps:
                self._grasp_state.pick_target = key(subgoal.target)
            held = robot.load.phrase if robot.load else ""
            uses_places = not (skill.grasps and robot.load)  # a grasp that is made needs no mark
            landmarks = self.landmarks(subgoal) if uses_places else []
            phrases = dict.fromkeys([*skill.objects(robot.load is not None), *landmarks])
            needed = [each for each in phrases if key(each) not in ("", held)]
            later = [phrase for phrase in self._later if key(phrase) != held]
            if not robot.load and key(subgoal.target) in self._grasp_state.uncovered:
                self._grasp_state.uncovered.remove(key(subgoal.target))
                self._room.forget_covered()
                afresh = True
            missing: list[str] = []
            if not await self._take_from_list(ids, now, needed, later):
                missing = await tracker.ensure(ids, frame_set, robot, needed, later, afresh)
            if begins and (supports := await find_supports(ids, subgoal, tracker, now)):
                missing += await tracker.ensure(ids, frame_set, robot, supports, (), False)
            if uses_places:
                missing += [e.text for e in subgoal.places if e.point_m in tracker.supports.lost]
            if skill.releases and _has_withdrawn(robot, tracker.get(subgoal.target)):
                # The first of the two observations that show it at rest.
                await tracker.follow(frame_set, robot, [subgoal.target])
            fused = await self._running.updated(now, tracker.tracks)

            async def survey(missing: Sequence[str]) -> Survey:
                if skill.grasps and not robot.load:
                    await self._remeasure_target(ids, subgoal.target, frame_set)
                blank = Survey(ids, frame_set.observation.id, missing=tuple(missing))
                scene = self._scene(tracker, subgoal, frame_set, robot, fused)
                found = await asyncio.to_thread(surveyed, blank, scene, skill)
                if self._room.listed is not None or not self._room.wants_list:
                    return found
                listed = await reporter.everything(ids, now)
                await self._take_list(listed, frame_set)
                return await survey(missing)

            found = await survey(missing)
            first = tracker.get(needed[0]) if needed else None
            if found.settled or not is_at_hover(frame_set, found.anchors, first):
                return found
            if not await refine_with_wrist(tracker, ids, frame_set, robot, needed[0]):
                del tracker.tracks[key(needed[0])]
                missing = needed[:1]
            tracker.separate(ids, frame_set, needed)
            return await survey(missing)

    async def _take_list(self, listed: Sequence[Track], frame_set: FrameSet) -> None:
        """Hand a list of all objects to the search for room."""
        room, tracker = self._room, self._tracker
        await asyncio.to_thread(room.take, listed, frame_set)
        moved = [each.target for each in self._plan.subgoals]
        subjects = [each.subject for each in self._plan.requirements]
        room.planned, room.subjects = (
            {key(track.label) for track in map(tracker.get, phrases) if track}
            for phrases in (moved, subjects)
        )

    async def _remeasure_target(self, ids: Ids, phrase: str, frame_set: FrameSet) -> None:
        if track := self._tracker.get(phrase):
            others = self.tracks.values()
            better = await asyncio.to_thread(self._room.remeasured, track, others, frame_set)
            if better is not track and self._tracker.get(phrase) is track:
                self._tracker.keep(ids, phrase, better)

    async def _take_from_list(
        self, ids: Ids, now: Snapshot, needed: Sequence[str], later: Sequence[str]
    ) -> bool:
        """Track what the early list settles. Whether that has followed `needed` beyond `now`."""
        early, tracker = self._early_list, self._tracker
        if early is None:
            return False

        async def changed_since(then: FrameSet) -> bool:
            difference = Difference(Snapshot(then, await self._robot(then)), now)
            return await asyncio.to_thread(lambda: difference.found)

        try:
            settled = await early.settles(ids.mission, needed, later, now.frame_set, changed_since)
            if not settled:
                return False
            then, phrases = settled
            robot = (await self._begin(self._reporter, then)).robot
            await tracker.ensure(ids, then, robot, needed, phrases, False)
        finally:
            early.drop()
        now_s = now.frame_set.time_s
        return all((track := tracker.get(each)) and track.seen_s > now_s for each in needed)

    async def _remeasure_payload(self, frame_set: FrameSet) -> None:
        if grip := self.grip:
            grip = self._grasp_state.grip = with_slip(grip, frame_set.arm)
            seen = await asyncio.to_thread(remeasured, grip, frame_set, self.robot(frame_set.arm))
            if scene := self._running.latest:
                seen = await asyncio.to_thread(with_error, seen, scene.occupied, frame_set)
            if self.grip is grip:  # unless it was let go meanwhile
                self._grasp_state.grip = seen

    def _scene(
        self,
        tracker: Tracker,
        subgoal: Subgoal,
        frame_set: FrameSet,
        robot: RobotGeometry,
        fused: FusedScene,
    ) -> SkillScene:
        served = self._plan.requirements[subgoal.requirement :][:1]
        places = (tracker.supports.resolved(each, tracker.located) for each in subgoal.places)
        return SkillScene(
            subgoal,
            frame_set,
            robot,
            fused,
            tracker.get(subgoal.target),
            tracker.get(subgoal.receiver),
            tuple(tracker.tracks.values()),
            self.grip,
            self._grasp_state,
            self._grasp_planner,
            self._room,
            later=self._later_loads(subgoal),
            places=tuple(filter(None, places)),
            attempts=self._skills.attempts_at(subgoal),
            phrases=tuple(tracker.tracks),
            judged=self._skills.judged(served),
        )

    def _later_loads(self, subgoal: Subgoal) -> tuple[str, ...]:
        """The phrases of what later steps of the plan take to its receiver."""
        later = list(dropwhile(lambda each: each.id != subgoal.id, self._plan.subgoals))[1:]
        return tuple(
            key(each.target)
            for each in later
            if key(each.receiver) == key(subgoal.receiver) and each.relation is subgoal.relation
            if not self.skill(each).grasps
        )

    async def _a_moment_after(self, now: Snapshot) -> Snapshot:
        later = await self._tracker.frames_after(now.frame_set.time_s + MOMENT_S)
        return Snapshot(later, await self._robot(later))

    async def point(
        self, ids: Ids, frame_set: FrameSet, places: Sequence[Place]
    ) -> list[tuple[Place, str]]:
        """Each place as it is on this observation, and why it cannot be used or else nothing."""
        tracker, reporter = self._tracker_of(ids.mission), self._reporter
        async with tracker.busy:
            now = await self._begin(reporter, frame_set)
            return [await find_place(ids, each, now, tracker) for each in places]

    async def measure(
        self, ids: Ids, frame_set: FrameSet, requirements: Sequence[Requirement]
    ) -> list[Measurement]:
        """Whether each requirement holds, on an observation that is later than every question."""
        tracker, reporter = self._tracker_of(ids.mission), self._reporter
        async with tracker.busy:
            return await reporter.measure(ids, await self._begin(reporter, frame_set), requirements)

    async def inspect(
        self, ids: Ids, frame_set: FrameSet, requirements: Sequence[Requirement]
    ) -> SceneReport:
        """As `measure`, with what has become of the rest of the table."""
        tracker, reporter = self._tracker_of(ids.mission), self._reporter
        async with tracker.busy:
            report = await reporter.inspect(
                ids, await self._begin(reporter, frame_set), requirements
            )
            if report.changed:
                self._marks = []
            self._skills.on_verdict(requirements)
            return report

    async def magnify(
        self, ids: Ids, frame_set: FrameSet, phrases: Sequence[str]
    ) -> tuple[list[MarkedObject], list[CloseUp]]:
        """The objects keep their numbers until the robot works on one, or the table changes."""
        tracker, reporter = self._tracker_of(ids.mission), self._reporter
        async with tracker.busy:
            now = await self._begin(reporter, frame_set)
            if not self._marks:
                others = await reporter.everything(ids, now)
                self._marks = marks_of(tracker, others, phrases, frame_set)
            self._marks = with_payload_moved(self._marks, tracker, frame_set)
            return await asyncio.to_thread(close_ups_of, self._marks, frame_set)

    async def identify(self, ids: Ids, phrase: str, number: int, former: str) -> None:
        """Take the model's choice among the marked objects. `former` names the mistaken one."""
        tracker = self._tracker_of(ids.mission)
        async with tracker.busy:
            self._marks = reassign(tracker, self._marks, phrase, number, former)


def _has_withdrawn(robot: RobotGeometry, track: Track | None) -> bool:
    """Whether the jaws have let go, and the tool is well above what they set down."""
    if robot.load or track is None:
        return False
    return bool(robot.arm.pose.position[2] > track.located.solid.top + _WITHDRAWN_M)
