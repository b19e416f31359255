"""Feeds the change detector and the cameras' cross-check, in the perception node."""

import asyncio
import contextlib

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.observations import Change, ChangeKind, Mount
from motormind_ros.core.values import EventKind
from motormind_ros.perception.camera.cross_check.checker import CameraChecker
from motormind_ros.perception.change.detector import ChangeDetector
from motormind_ros.perception.service import PerceptionService
from motormind_ros.ros import topics
from motormind_ros.ros.camera.hub import CameraHub
from motormind_ros.ros.node import BaseNode
from motormind_ros.ros.tracing.untraced import subscribe_untraced

_IDLE_S = 0.05


def host_change_detector(
    node: BaseNode, hub: CameraHub, service: PerceptionService
) -> ChangeDetector:
    """The caller gives it each arm state and survey. With the change detector off, it is told
    nothing else."""
    links = node.rig.arm.model.skeleton
    detector = ChangeDetector(
        node.rig, node.settings, service, links, node.publisher(topics.CHANGES)
    )
    # Only through the topic, so that a recording holds everything that altered a track.
    node.listen(topics.CHANGES, lambda change: _on_change(service, change))
    if node.settings.monitor.gated:
        subscribe_untraced(node, topics.MISSION, detector.on_mission)
        subscribe_untraced(node, topics.BATCHES, detector.on_batch)
        subscribe_untraced(node, topics.BATCH_RESULTS, detector.on_result)
        for camera in node.rig.mounted(Mount.FIXED):
            node.spawn(_feed(detector, hub, camera))
    return detector


def _on_change(service: PerceptionService, change: Change) -> None:
    if change.kind is ChangeKind.CAMERA_MOVED:
        service.distrust(change.cameras, all_along=not change.seen_s)
    else:
        service.on_change(change)


def host_camera_checker(node: BaseNode) -> CameraChecker:
    """It works on live frames. A replay has its findings in the observations and the changes."""
    publish = node.publisher(topics.CHANGES)

    def left_out(change: Change) -> None:
        node.tell(change.ids, EventKind.ALERT, change.text)
        publish(change)

    checker = CameraChecker(node.rig, node.settings.perception, left_out)
    subscribe_untraced(node, topics.MISSION, checker.on_mission)
    return checker


async def _feed(detector: ChangeDetector, hub: CameraHub, camera: str) -> None:
    while True:
        with contextlib.suppress(MotorMindError):  # the heartbeat tells of a camera's faults
            while detector.watching:
                detector.on_frame((await hub.fresh([camera]))[camera])
        await asyncio.sleep(_IDLE_S)
