"""Checks a mission's frame sets, and leaves out the cameras that are not where the rig says."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Collection

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.observations import Change, ChangeKind, Mount
from motormind_ros.core.plan import MissionState, Phase
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Truth
from motormind_ros.perception.camera.cross_check.attribution import misplaced
from motormind_ros.perception.camera.cross_check.depth_view import ERROR_FACTOR, DepthView
from motormind_ros.perception.camera.cross_check.earlier_view import (
    EarlierView,
    finger_range_m,
    finger_turn_deg,
    picture_turn_deg,
)
from motormind_ros.perception.camera.frame_set import FrameSet

_NEW_VIEW_M = 0.08  # when the tool has gone so far, depth has something new to tell
_TABLE_RANGE_M = 0.6  # at which a camera's position error is taken as an angle
_LEAST_TURN_DEG = 0.7  # a stand sways by less
_CLEAR_M = 0.1  # of the TCP over the table
_SAME_OPENING_M = 0.001
_KEPT_OPENINGS = 4


class CameraChecker:
    """A camera is at fault once two frame sets in a row show it, until the mission ends.

    `publish` is told of each one that is left out. Its `seen_s` is 0 if it may have been
    wrong all along.
    """

    def __init__(
        self, rig: Rig, settings: PerceptionSettings, publish: Callable[[Change], None]
    ) -> None:
        self._rig, self._settings, self._publish = rig, settings, publish
        self._state = MissionState()
        self._busy = asyncio.Lock()
        self._faults: dict[str, str] = {}
        self._just_moved: set[str] = set()  # found by their earlier views, in the latest frames
        self._checked_at: Array | None = None  # the TCP, when depth was last compared
        # By camera: this mission's first views, one for each opening of the jaws on the wrist,
        # and the first since the node started.
        self._earlier: dict[str, list[EarlierView]] = {}
        self._first: dict[str, EarlierView] = {}

    def on_mission(self, state: MissionState) -> None:
        """Each mission judges the cameras afresh, since one may have been put back."""
        if state.ids.mission != self._state.ids.mission:
            self._earlier = {name: self._earlier.get(name, []) for name in self._faults}
            self._faults, self._checked_at = {}, None
        self._state = state

    async def checked(self, capture: Callable[[], Awaitable[FrameSet]]) -> FrameSet:
        """New frames from the sound cameras. Raises `MotorMindError` if those are too few."""
        frame_set = await capture()
        if not self._settings.cross_check or self._state.phase in (Phase.IDLE, Phase.ENDED):
            return frame_set
        async with self._busy:
            first, found = frame_set.without(self._faults), {}
            if suspects := await asyncio.to_thread(self._examine, first, None):
                frame_set = (await capture()).without(self._faults)
                again = await asyncio.to_thread(self._examine, frame_set, first)
                found = {name: fault for name, fault in again.items() if name in suspects}
            self._faults |= found
            self._refuse_too_few()
        for name, fault in found.items():
            text = f"camera '{name}' {fault}, so it is left out; {self._remedy([name])}"
            ids = self._state.ids
            seen_s = frame_set.time_s if name in self._just_moved else 0.0
            self._publish(Change(ids, ChangeKind.CAMERA_MOVED, "", text, (name,), seen_s))
        return frame_set.without(self._faults)

    def _examine(self, frame_set: FrameSet, before: FrameSet | None) -> dict[str, str]:
        """What is wrong with each camera. Depth that has changed since `before` is not used."""
        arm, faults = frame_set.arm, {}
        # What the fingers hold, or have just let go, has stronger edges than they have.
        height_m = arm.pose.position[2] - self._rig.table.z_at(arm.pose.position)
        fingers_show = frame_set.still and arm.hold is not Truth.TRUE and height_m > _CLEAR_M
        views = {
            name: EarlierView.of(frame, self._rig, arm)
            for name, frame in frame_set.frames.items()
            if fingers_show or self._rig.cameras[name].mount is Mount.FIXED
        }
        at = self._checked_at
        due = at is None or length(arm.pose.position - at) > _NEW_VIEW_M
        for name, view in views.items():
            if turn_deg := self._turn_deg(name, view):
                faults[name] = f"has moved by {turn_deg:.1f}° since an earlier picture"
            due |= turn_deg is None
        self._just_moved = set(faults)
        if frame_set.still and not arm.moving and due:
            depths = self._depths(frame_set.without(faults))
            for name, earlier in self._depths(before.without(faults)).items() if before else ():
                depths[name] = depths[name].unchanged_since(earlier)
            faults |= misplaced(depths, self._rig, arm)
            self._checked_at = at if faults else arm.pose.position
        for name in views.keys() - faults.keys():
            if not self._like(views[name], kept := self._earlier.setdefault(name, [])):
                kept[_KEPT_OPENINGS - 1 :] = [views[name]]
            self._first.setdefault(name, views[name])
        return faults

    def _depths(self, frame_set: FrameSet) -> dict[str, DepthView]:
        noise_m = self._settings.depth_noise_at_1m_m
        return {
            name: DepthView.of(frame, self._rig, frame_set.arm.pose, noise_m)
            for name, frame in frame_set.frames.items()
            if frame.depth_m is not None
        }

    def _turn_deg(self, name: str, now: EarlierView) -> float | None:
        """How far it has turned, if its calibration does not allow that; None if unknown."""
        camera, range_m = self._rig.cameras[name], _TABLE_RANGE_M
        factor, then = 1.0, self._like(now, self._earlier.get(name, []))
        if then is None and name in self._first:
            # Either of two missions' poses may be right, unless they are two errors apart.
            factor, then = 2 * ERROR_FACTOR, self._like(now, [self._first[name]])
            range_m = finger_range_m(self._rig, name) if camera.mount is Mount.WRIST else range_m
        if then is None:
            return 0.0
        turn_deg: float | None
        if camera.mount is Mount.FIXED:
            turn_deg = picture_turn_deg(then, now)
        else:
            turn_deg = finger_turn_deg(then, now, self._rig)
        allowed_deg = max(math.degrees(camera.error_m(range_m) / range_m), _LEAST_TURN_DEG)
        return turn_deg if turn_deg is None or turn_deg > factor * allowed_deg else 0.0

    @staticmethod
    def _like(now: EarlierView, kept: list[EarlierView]) -> EarlierView | None:
        """The earlier view that this one can be compared with."""
        for then in kept:
            jaws_alike = abs(then.arm.opening_m - now.arm.opening_m) < _SAME_OPENING_M
            if then.posed.is_same_camera(now.posed) and (
                jaws_alike or now.posed.camera.mount is Mount.FIXED
            ):
                return then
        return None

    def _refuse_too_few(self) -> None:
        """Half must be sound, since the rest vouch for each other, and must still measure."""
        cameras = self._rig.cameras
        sound = [each for name, each in cameras.items() if name not in self._faults]
        fixed = [each for each in sound if each.mount is Mount.FIXED]
        by_depth = self._settings.method == "depth" and any(each.depth for each in fixed)
        heights = any(each.depth for each in fixed) or not any(e.depth for e in cameras.values())
        measures = by_depth or (fixed and len(sound) > 1 and heights)
        if self._faults and not (measures and 2 * len(sound) >= len(cameras)):
            found = "; ".join(f"camera '{name}' {fault}" for name, fault in self._faults.items())
            remedy = self._remedy(self._faults)
            raise MotorMindError(Code.CAMERA_MOVED, f"{found}. Too few are left to work: {remedy}")

    def _remedy(self, names: Collection[str]) -> str:
        cameras = self._rig.cameras
        commands = (f"`motormind calibrate {cameras[e].mount.value} --camera {e}`" for e in names)
        table = ", or `motormind calibrate table` if the table has moved"
        return f"run {' and '.join(commands)}" + table * (len(names) == len(cameras))
