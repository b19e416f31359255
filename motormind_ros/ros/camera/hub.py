"""Receives all of the rig's cameras, and waits for their next frames."""

import asyncio
import contextlib
import time
from collections.abc import Mapping
from typing import NamedTuple

from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import CameraInfo

from motormind_ros.core.errors import Code
from motormind_ros.core.geometry import Pose
from motormind_ros.core.problems import InputError, Problem
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.cameras import CameraSettings
from motormind_ros.core.waiting import within
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.ros.camera.feed import Feed, Pair
from motormind_ros.ros.node import Link
from motormind_ros.ros.streams import Sample
from motormind_ros.ros.wait_sets import Frequent

_FOLLOW_PERIOD_S = 0.25
_MAX_LATENCY_S = 1.0  # a stamp older than this on arrival tells of a wrong clock, not of delay
_MOST_AHEAD_S = 0.1  # and so does one from further in the future


class Moment(NamedTuple):
    """One time, by the monotonic clock and by ROS's."""

    wall_s: float
    ros_s: float


class CameraHub:
    """With `depth` false, depth is not received at all and every frame's `depth_m` is None."""

    def __init__(self, node: Link, rig: Rig, settings: CameraSettings, depth: bool = True) -> None:
        self._node = node
        self._settings = settings
        self._started_s = time.monotonic()
        self._waiting: set[asyncio.Event] = set()
        self.feeds = {
            name: Feed(node, rig, name, settings, depth and camera.depth, self._wake)
            for name, camera in rig.cameras.items()
        }
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_FOLLOW_PERIOD_S, self._follow, Frequent(), steady)

    def _follow(self) -> None:
        for feed in self.feeds.values():
            feed.follow()

    def _wake(self) -> None:
        for event in self._waiting:
            event.set()

    def latest(self, name: str) -> Frame | None:
        """The newest frame, unless it is stale. Frames are shared: do not write to them."""
        return self.feeds[name].latest()

    def problem(self) -> str:
        """What is wrong with the first camera that is not live; empty when all are."""
        for name, feed in self.feeds.items():
            if problem := feed.fault():
                return f"camera '{name}': {problem}"
        return ""

    def wrong_units(self, frames: Mapping[str, Frame], tcp: Pose) -> dict[str, Problem]:
        """By camera. A wrist camera's depth unit can be checked only where the TCP is known."""
        checked = {name: self.feeds[name].wrong_unit(frame, tcp) for name, frame in frames.items()}
        return {name: problem for name, problem in checked.items() if problem}

    async def fresh(
        self,
        names: list[str] | None = None,
        skipped_s: tuple[float, float] = (0.0, 0.0),
        since: Moment | None = None,
    ) -> dict[str, Frame]:
        """From every camera, or from those named, a frame that arrived after this call.

        It is none that arrived within the span `skipped_s` of ROS time. With `since`, one that is
        in hand will do, if its stamp shows that it was taken after that.
        """
        asked = Moment(time.monotonic(), self._node.now())

        def usable(sample: Sample) -> bool:
            if skipped_s[0] <= sample.arrival_s < skipped_s[1]:
                return False
            if not (sample.stamp_s and sample.arrival_s - sample.stamp_s < _MAX_LATENCY_S):
                return sample.wall_s > asked.wall_s
            # A frame still on its way at the call shows the arm where it was before.
            honest = sample.stamp_s - sample.arrival_s < _MOST_AHEAD_S
            first = since if since and honest else asked
            return sample.wall_s > first.wall_s and sample.stamp_s >= first.ros_s

        deadline = max(
            asked.wall_s + self._settings.stale_s + _MAX_LATENCY_S,
            self._started_s + self._settings.start_s,
        )
        feeds = [self.feeds[name] for name in (self.feeds if names is None else names)]
        found: dict[Feed, tuple[Pair, CameraInfo]] = {}
        arrived = asyncio.Event()
        self._waiting.add(arrived)
        try:
            while True:
                for feed in feeds:
                    if not feed.rivals() and (pair := feed.pair(usable)):
                        found[feed] = pair, feed.info.samples[-1].message
                if not (missing := [feed for feed in feeds if feed not in found]):
                    break
                if (left := deadline - time.monotonic()) <= 0:
                    raise self._stale(missing[0])
                with contextlib.suppress(asyncio.TimeoutError):
                    await within(arrived.wait(), left)
                arrived.clear()
        finally:
            self._waiting.discard(arrived)
        return await asyncio.to_thread(
            lambda: {feed.name: feed.decode(*found[feed]) for feed in feeds}
        )

    def _stale(self, feed: Feed) -> InputError:
        problem = feed.fault() or feed.unpaired()
        named = Problem(f"camera '{feed.name}': {problem.detail}", problem.fix)
        return InputError(Code.CAMERA_STALE, named)
