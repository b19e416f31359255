"""The perception node: observations, fixes with their anchors, and measured end states."""

import asyncio
import itertools
import time
import uuid
from dataclasses import replace
from functools import cached_property
from typing import Any

from rclpy.context import Context

from motormind_ros import srv
from motormind_ros.core.errors import Code
from motormind_ros.core.motion import ArmState
from motormind_ros.core.places import Place
from motormind_ros.core.plan import MissionState, Phase, Requirement, Subgoal
from motormind_ros.core.problems import InputError
from motormind_ros.core.values import Event, EventKind, Ids
from motormind_ros.nodes.clients.model import make_asker
from motormind_ros.nodes.display.live import Display
from motormind_ros.nodes.feeds.arm_states import ArmStates
from motormind_ros.nodes.feeds.assumed_arm import at_home
from motormind_ros.nodes.feeds.changes import host_camera_checker, host_change_detector
from motormind_ros.nodes.feeds.detections import grounding
from motormind_ros.nodes.feeds.frame_sets import TracedFrameSets
from motormind_ros.nodes.feeds.masks import segmentation
from motormind_ros.nodes.feeds.memory_frames import host_film
from motormind_ros.nodes.feeds.video import Video
from motormind_ros.perception.camera.frame_cache import FrameCache
from motormind_ros.perception.camera.frame_set import FrameSet, FrameSets
from motormind_ros.perception.service import PerceptionService
from motormind_ros.perception.tracking.early_list import EarlyList
from motormind_ros.roles.locator import Locator
from motormind_ros.ros import topics
from motormind_ros.ros.calls import serve
from motormind_ros.ros.camera.hub import CameraHub, Moment
from motormind_ros.ros.camera.reconnect import keep_hearing
from motormind_ros.ros.convert import build, from_message
from motormind_ros.ros.heap import release_memory, share_one_heap
from motormind_ros.ros.node import BaseNode, run
from motormind_ros.ros.world_clock import WorldClock
from motormind_ros.skills.registry import skill_of

_ARM_STALE_S = 2.0


class Perception(BaseNode):
    """Reads the cameras, and serves observations, object poses and measurements."""

    def __init__(self, context: Context) -> None:
        super().__init__(
            "perception", context, ("perception", "grounding", "display", "cameras", "model")
        )
        settings = self.settings.perception
        segmenter, labels = segmentation(self, lambda: self._hub)
        locator = Locator(make_asker(self))
        source = grounding(self, self._hub, locator)
        self._frame_sets, self._world_clock = FrameSets(), WorldClock(self)
        self._early_list = EarlyList(
            source, locator.list_all, self._frames_after, self._world_clock, self.io_trace.read
        )
        self._lists_ahead, self._mission = settings.list_ahead and source is locator, MissionState()
        self._service = PerceptionService(
            self.rig,
            settings,
            source,
            self.rig.arm.model.skeleton,
            self.tell,
            self._frames_after,
            skill_of,
            segmenter,
            self._early_list,
        )
        self._detector = host_change_detector(self, self._hub, self._service)
        host_film(self, self._hub)
        self._frame_cache = FrameCache(settings.handover_s, self.now)
        self._traced_frame_set = TracedFrameSets(self, self._take)
        self._camera_checker = host_camera_checker(self)
        boot = uuid.uuid4().hex[:6]
        self._ids = (f"{boot}-{number}" for number in itertools.count(1))
        self._arm = ArmStates()
        self._publish_observation = self.publisher(topics.OBSERVATIONS)
        self._publish_survey = self.publisher(topics.SURVEYS)
        self.listen(topics.ARM_STATE, self._feel)
        self.listen(topics.PLAN, self._service.expect)
        self.listen(topics.MISSION, self._on_mission)
        self.listen(topics.EVENTS, self._on_event)
        self.listen(topics.CHANGES, lambda _: self._frame_cache.on_change())
        serve(self, srv.Observe, "perception/observe", self._observe)
        serve(self, srv.Locate, "perception/locate", self._locate)
        serve(self, srv.Point, "perception/point", self._point)
        serve(self, srv.Measure, "perception/measure", self._measure)
        serve(self, srv.Magnify, "perception/magnify", self._magnify)
        serve(self, srv.Identify, "perception/identify", self._identify)
        self.beat(self._hub.problem)
        images = [stream for feed in self._hub.feeds.values() for stream in feed.images]
        self.spawn(keep_hearing(self, images, self.settings.cameras.stale_s, labels))

    @cached_property
    def _hub(self) -> CameraHub:
        """Made on first use, so that a model's loading is not counted as the cameras' silence."""
        depth = self.settings.perception.reads_depth
        return CameraHub(self, self.rig, self.settings.cameras, depth=depth)

    def displayed(self) -> "Perception":
        Display(self, self._hub, lambda: self._arm.latest, self._frame_sets.get)
        if self.settings.record.frame_rate_hz:
            self.spawn(Video(self, self._hub, self.settings.record).keep_filming())
        return self

    def _feel(self, arm: ArmState) -> None:
        self._arm.hear(arm)
        self._service.on_arm_state(arm)
        self._detector.on_arm_state(arm)

    def _on_mission(self, state: MissionState) -> None:
        self._frame_cache.on_mission(state)
        replaced, self._mission = state.instruction != self._mission.instruction, state
        if replaced or state.phase not in (Phase.PLANNING, Phase.ATTEMPTING):
            self._early_list.drop()
        if state.phase is Phase.ENDED:
            release_memory()

    def _on_event(self, event: Event) -> None:
        if event.source == "planner" and event.kind in (EventKind.INFO, EventKind.LOOK):
            self._early_list.give_way()

    def _no_arm(self) -> bool:
        return not (self.settings.grounding.needs_arm or self._arm.has_heard)

    async def _capture(self) -> FrameSet:
        frame_set = await self._traced_frame_set()
        self._frame_sets.keep(frame_set)
        self._frame_cache.store(frame_set)
        return frame_set

    async def _take(self) -> FrameSet:
        frame_set = await self._camera_checker.checked(self._from_all_cameras)
        self._publish_observation(frame_set.observation)
        return frame_set

    async def _from_all_cameras(self) -> FrameSet:
        arrival = self._arm.take_arrival()
        since = Moment(arrival.wall_s, arrival.arm.stamp_s) if arrival else None
        frames_coming = asyncio.ensure_future(self._hub.fresh(since=since))
        try:
            before = at_home(self.rig) if self._no_arm() else await self._arm.current()
            frames = await frames_coming
        finally:
            frames_coming.cancel()
            self._arm.take_arrival()  # one that was heard of meanwhile
        arm = before if self._no_arm() else await self._arm.since(time.monotonic() - _ARM_STALE_S)
        if not (self._no_arm() or arm.moving):
            for problem in self._hub.wrong_units(frames, arm.pose).values():
                raise InputError(Code.CAMERA_FORMAT, problem)
        frame_set = await asyncio.to_thread(
            FrameSet.of, next(self._ids), frames, before, arm, self.rig, self.settings.perception
        )
        if self._no_arm():  # the wrist camera's pose is not known
            frame_set = replace(frame_set, still=False)
        return frame_set

    async def _frames_after(self, time_s: float) -> FrameSet:
        await self._world_clock.sleep(max(time_s - self.now(), 0.0))
        self._arm.take_arrival()  # which may be earlier
        return await self._capture()

    async def _look_at(self, observation_id: str) -> FrameSet:
        return self._frame_sets.get(observation_id) if observation_id else await self._capture()

    async def _observe(self, request: Any) -> Any:
        if frame_set := self._frame_cache.reuse(self._arm.latest):
            self._publish_observation(frame_set.observation)  # the monitor keeps an attempt's first
        frame_set = frame_set or await self._capture()
        ids, state = from_message(request.ids, Ids), self._mission
        if self._lists_ahead and state.phase is Phase.PLANNING and ids == state.ids:
            self._early_list.on_planning(ids, state.instruction, frame_set)
        return build(srv.Observe.Response, observation=frame_set.observation)

    async def _locate(self, request: Any) -> Any:
        frame_set = await self._look_at(request.observation_id)
        survey = await self._service.locate(
            from_message(request.ids, Ids),
            frame_set,
            from_message(request.subgoal, Subgoal),
            request.afresh,
        )
        self._detector.on_survey(survey.ids, frame_set)
        self._publish_survey(survey)
        return build(srv.Locate.Response, survey=survey)

    async def _point(self, request: Any) -> Any:
        ids, frame_set = from_message(request.ids, Ids), await self._look_at(request.observation_id)
        places = [from_message(each, Place) for each in request.places]
        found = await self._service.point(ids, frame_set, places)
        problems = [problem for _, problem in found]
        return build(srv.Point.Response, places=[each for each, _ in found], problems=problems)

    async def _measure(self, request: Any) -> Any:
        ids, frame_set = from_message(request.ids, Ids), await self._look_at(request.observation_id)
        requirements = [from_message(each, Requirement) for each in request.requirements]
        if request.whole_scene:
            report = await self._service.inspect(ids, frame_set, requirements)
            return build(srv.Measure.Response, **vars(report))
        measurements = await self._service.measure(ids, frame_set, requirements)
        return build(srv.Measure.Response, measurements=measurements)

    async def _magnify(self, request: Any) -> Any:
        ids, frame_set = from_message(request.ids, Ids), await self._look_at(request.observation_id)
        objects, close_ups = await self._service.magnify(ids, frame_set, request.phrases)
        return build(srv.Magnify.Response, objects=objects, close_ups=close_ups)

    async def _identify(self, request: Any) -> Any:
        ids = from_message(request.ids, Ids)
        await self._service.identify(ids, request.phrase, request.number, request.former)
        return srv.Identify.Response()


def main() -> int:
    """The executable `motormind_perception`. Gives its exit status."""
    share_one_heap()
    return run(lambda context: Perception(context).displayed())
