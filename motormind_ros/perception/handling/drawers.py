"""Slides a drawer with an arm that faults when it is blocked.

The jaws never close on the handle, since every error would then bear on the rails. To open, one
finger hooks behind the bar and is free to slide along it, and the pull ends well before any stop.
To shut, closed fingers push the handle. That ends short at first, and the rest is measured with the
fingers in contact, so that no calibration error enters it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from motormind_ros.core import anchor_names as names
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, from_rpy, length, vector
from motormind_ros.core.observations import Anchor, Measurement, Mount
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.core.values import Truth
from motormind_ros.perception.handling.drawer_fit import (
    Clouds,
    Drawer,
    clouds_of,
    fit_drawer,
    furniture_m,
    overfull_m,
    standing_out_m,
)
from motormind_ros.perception.localization.point_cloud import LEAST_POINTS
from motormind_ros.perception.scene.robot_geometry import backed_off
from motormind_ros.perception.skill_scene import SkillScene

CLOSE_LOOK, SLID = "close_look", "slid"

_LEANS_RAD = np.radians([20, 32, 45, 8])  # of the palm away from the furniture, best first
_LOOK_M, _LOOK_RAD = 0.41, math.radians(25)  # a D455 has no depth much nearer than this
_MOST_PLAY_M = 0.012
_ENGAGED_M = 0.011  # of a finger beyond the bar's middle, once it touches
_TRAVEL, _MOST_TRAVEL = 0.66, 0.75  # of the furniture's depth: plain rails stop at about the second
_FIRST_SHORT_M = 0.012  # beyond the error bar, where the first push ends
_LAST_SHORT_M = 0.004  # 2.5 sigmas of a step that is measured within one view
_SHUT_M, _AJAR_M = 0.007, 0.012  # measured within the first, or beyond the second
_OPEN, _UNOPENED = 0.85, 0.6  # of the travel that was aimed at
_MOST_PUSHES = 3
_THERE_M = 0.004
_AROUND_M = 0.025  # of the boxes in which contact is meant
_TALLEST_HALF_M = 0.08  # of a drawer's front, about its handle
_RETREAT_M = 0.08


@dataclass
class Sliding:
    """One attempt at opening or shutting. Distances are along the drawer's axis, in m."""

    opening: bool
    travel_m: float  # how far it is to stand out; 0 for as far as is safe
    proud_m: float  # how far its front stands out of the furniture when it is shut
    drawer: Drawer | None = None
    touches: tuple[Touch, ...] = ()
    _out_m: float = 0.0  # when `drawer` was measured
    _goal_m: float = 0.0
    _stroke: Anchor | None = None
    _look: Anchor | None = None
    _leaving: Anchor | None = None
    _strokes: int = 0

    def anchor(self, scene: SkillScene) -> Anchor:
        """The next one, for the drawer whose handle is the target. Raises `NoAnchor`."""
        tcp = scene.arm.pose
        if pending := self._leaving or (None if _is_at(tcp, self._stroke) else self._stroke):
            return pending
        if self._look and not (self._stroke or _is_at(tcp, self._look)):
            return self._look
        clouds = clouds_of(scene.frame_set, scene.robot)
        if self._stroke:
            return self._after_a_stroke(scene, clouds)
        near = self.drawer.frame.position if self.drawer else _near_handle(scene)
        self.drawer = fit_drawer(near, clouds)
        if self._look is None and (look := _close_look(scene, self.drawer)):
            self._look = look
            return look
        return self._first_stroke(scene, self.drawer, clouds)

    def measure(self, clouds: Clouds) -> Measurement:
        """Whether it stands out as far as was asked."""
        if (out_m := self._out_now(clouds)) is None:
            return Measurement(Truth.UNKNOWN, "no depth shows the drawer's front")
        free_m = out_m - self.proud_m
        if self.opening:
            sure, refuted = free_m > _OPEN * self._goal_m, free_m < _UNOPENED * self._goal_m
        else:
            sure, refuted = free_m < _SHUT_M, free_m > _AJAR_M
        truth = Truth.TRUE if sure else Truth.FALSE if refuted else Truth.UNKNOWN
        return Measurement(truth, f"the drawer's front stands {mm(out_m)} out of the furniture")

    def _out_now(self, clouds: Clouds) -> float | None:
        if self.drawer is None:
            return None
        return standing_out_m(
            self.drawer, clouds, (-self._out_m, max(self._goal_m - self._out_m, 0))
        )

    def _first_stroke(self, scene: SkillScene, drawer: Drawer, clouds: Clouds) -> Anchor:
        if (out_m := standing_out_m(drawer, clouds, (0.0, 0.0))) is None:
            raise NoAnchor("depth does not show how far the drawer stands out")
        depth_m, rise_m = furniture_m(drawer, clouds, out_m)
        self._out_m, free_m = out_m, out_m - self.proud_m
        if self.opening:
            self._goal_m = self.travel_m or min(_TRAVEL * depth_m, scene.settings.pull_m)
            if not 0 < self._goal_m <= _MOST_TRAVEL * depth_m:
                deep = f"the furniture is seen to be {mm(depth_m)} deep"
                raise NoAnchor(f"{deep}, so a pull of over {mm(_MOST_TRAVEL * depth_m)} may jam")
        if self.measure(clouds).truth is Truth.TRUE:
            self._leaving = Anchor(names.RETREAT, "Nothing is left to do.", scene.arm.pose)
            return self._leaving
        half_m = min(max(rise_m, _AROUND_M), _TALLEST_HALF_M)
        shift_m = self._goal_m - free_m
        _check_way(drawer, clouds, shift_m, half_m)
        if not self.opening and (over_m := overfull_m(drawer, clouds, out_m)):
            raise NoAnchor(
                f"something in the drawer stands {mm(over_m)} above its front and would jam it, "
                "so that has to be taken out or laid down first"
            )
        self.touches = _touches(scene.subgoal.target, drawer, out_m, shift_m, half_m)
        if not self.opening:
            shift_m = min(shift_m + _FIRST_SHORT_M + drawer.error_m, 0.0)
        refusal = ""
        for stroke in self._strokes_from(drawer, shift_m, scene):
            whole = replace(stroke, pose=stroke.pose.moved(-_FIRST_SHORT_M * self._inwards(drawer)))
            if (found := scene.space.in_the_way(whole)) is None:
                self._stroke = stroke
                return stroke
            refusal = refusal or found.text
        raise NoAnchor(f"the gripper cannot work that handle: {refusal}")

    def _inwards(self, drawer: Drawer) -> Array:
        return drawer.frame.rotation[:, 0] * (not self.opening)

    def _strokes_from(self, drawer: Drawer, shift_m: float, scene: SkillScene) -> Iterator[Anchor]:
        rig, out = scene.rig, drawer.frame.rotation[:, 0]
        purpose = "Onto the handle with the jaws as they are set here, and along the drawer's axis."
        starts = [_start(drawer, *each, self.opening, rig) for each in product(_LEANS_RAD, (0, 1))]
        if not any(starts):
            gap = f"a gap of {mm(drawer.gap_m)} behind a bar {mm(drawer.handle_m)} long"
            need_m = rig.gripper.finger_thickness_m + 2 * drawer.error_m
            raise NoAnchor(f"depth shows {gap}; a finger needs over {mm(need_m)}, with its errors")
        for pair in zip(starts[::2], starts[1::2], strict=True):
            ways = filter(None, pair)
            for pose, opening_m, slack_m in sorted(ways, key=lambda e: _turn(scene, e[0])):
                end = pose.moved((shift_m + slack_m) * out)
                through = backed_off(pose, rig), pose
                yield Anchor(SLID, purpose, end, True, opening_m, through, None, self.touches, True)

    def _after_a_stroke(self, scene: SkillScene, clouds: Clouds) -> Anchor:
        assert self.drawer is not None and self._stroke is not None
        tcp, out = scene.arm.pose, self.drawer.frame.rotation[:, 0]
        self._strokes += 1
        left_m = (self._out_now(clouds) or 0.0) - self.proud_m
        if not self.opening and left_m > _SHUT_M - 0.001 and self._strokes < _MOST_PUSHES + 1:
            end = tcp.moved((_LAST_SHORT_M - left_m) * out)
            purpose = f"It stands {mm(left_m)} open yet, so a little farther."
            self._stroke = replace(self._stroke, purpose=purpose, pose=end, through=(tcp,))
            return self._stroke
        eased = tcp.moved((-1 if self.opening else 1) * _MOST_PLAY_M / 2 * out)
        clear = backed_off(eased, scene.rig)
        self._leaving = Anchor(
            names.RETREAT,
            "Off the handle and up, so that the cameras see the drawer.",
            clear.moved(vector(z=_RETREAT_M)),
            through=(tcp, eased, clear),
            touches=self.touches,
        )
        return self._leaving


def _near_handle(scene: SkillScene) -> Array:
    """A handle stands on nothing, so only what was seen of it says where it is."""
    assert scene.target is not None
    return np.asarray(np.median(scene.target.solid.points()[0], axis=0))


def _is_at(tcp: Pose, anchor: Anchor | None) -> bool:
    return anchor is None or length(anchor.pose.position - tcp.position) < _THERE_M / 2


def _turn(scene: SkillScene, pose: Pose) -> float:
    return length(scene.arm.pose.offset_to(pose)[1])


def _leaning(drawer: Drawer, lean_rad: float, flipped: int) -> Array:
    """The rotation of a tool that closes across the bar, with its palm leaning outwards."""
    across = from_rpy(math.pi, 0.0, math.pi / 2 + flipped * math.pi)
    return drawer.frame.rotation @ from_rpy(0.0, lean_rad, 0.0) @ across


def _start(
    drawer: Drawer, lean_rad: float, flipped: int, opening: bool, rig: Rig
) -> tuple[Pose, float, float] | None:
    """The TCP's pose at the handle, the jaws' gap, and the travel until a finger touches."""
    gripper, cos, sin = rig.gripper, math.cos(lean_rad), math.sin(lean_rad)
    half_m = (drawer.reach_m - drawer.gap_m) / 2 if drawer.gap_m else _AROUND_M / 4
    middle_m, radius_m = drawer.reach_m - half_m, half_m * (cos + sin)  # a square bar's
    play_m = drawer.error_m + _THERE_M
    if opening:  # the inner finger is as far from the bar as its tip's corner is from the front
        room_m = middle_m - (radius_m + gripper.finger_thickness_m) * cos - _ENGAGED_M * sin
        play_m = min(room_m / (1 + cos + sin**2 / cos), _MOST_PLAY_M)
        narrow = drawer.handle_m < gripper.finger_width_m + 2 * (2 * half_m + drawer.error_m)
        if play_m < drawer.error_m or narrow or not drawer.gap_m:
            return None
    aside_m = 0.0 if opening else radius_m + gripper.finger_thickness_m + play_m
    beyond_m = _ENGAGED_M - gripper.tip_beyond_tcp_m + (1 if opening else -1) * play_m * sin / cos
    pointing, outwards = vector(-sin, 0.0, -cos), vector(cos, 0.0, -sin)
    position = drawer.frame.apply(vector(middle_m) + beyond_m * pointing + aside_m * outwards)
    pose = Pose(position, _leaning(drawer, lean_rad, flipped))
    return (pose, 2 * (radius_m + play_m), play_m / cos) if opening else (pose, 0.0, -play_m / cos)


def _close_look(scene: SkillScene, drawer: Drawer) -> Anchor | None:
    """From where the wrist camera's depth shows the front, the handle and the gap between them."""
    rig = scene.rig
    cameras = [name for name in rig.mounted(Mount.WRIST) if rig.cameras[name].depth]
    lens = drawer.frame.apply(_LOOK_M * vector(math.sin(_LOOK_RAD), 0.0, math.cos(_LOOK_RAD)))
    purpose = "From here the gripper's camera measures the handle."
    looks = []
    for name, flipped in product(cameras[:1] * scene.has_wrist_camera, (0, 1)):
        tool = Pose(rotation=_leaning(drawer, _LOOK_RAD, flipped))
        pose = tool.moved(lens - rig.camera_in_base(name, tool).position)
        looks.append(Anchor(CLOSE_LOOK, purpose, pose, through=(pose,)))
    looks.sort(key=lambda each: _turn(scene, each.pose))
    return next((each for each in looks if not scene.space.in_the_way(each)), None)


def _check_way(drawer: Drawer, clouds: Clouds, shift_m: float, half_m: float) -> None:
    """Raises `NoAnchor` if an opening drawer would run into something."""
    for _, points in clouds if shift_m > 0 else ():
        x, y, z = np.abs(local := drawer.frame.inverse().apply(points)).T
        by_handle = y < drawer.handle_m / 2 + _AROUND_M
        first_m = np.where(by_handle, drawer.reach_m, 0.0) + _AROUND_M / 2
        ahead = (local[:, 0] > first_m) & (x < first_m + shift_m)
        if (ahead & (y < drawer.width_m / 2) & (z < half_m)).sum() > 4 * LEAST_POINTS:
            raise NoAnchor("something stands in the drawer's way, and has to be moved first")


def _touches(
    label: str, drawer: Drawer, out_m: float, shift_m: float, half_m: float
) -> tuple[Touch, ...]:
    """The whole tool may enter where the drawer slides, and the fingers may near the furniture."""

    def box(first_m: float, last_m: float, width_m: float, how: How) -> Touch:
        size = vector(last_m - first_m, width_m + 2 * _AROUND_M, 2 * (half_m + _AROUND_M))
        return Touch(label, drawer.frame @ Pose(vector((first_m + last_m) / 2)), size, how)

    outermost_m = drawer.reach_m + max(shift_m, 0.0) + _AROUND_M
    return (
        box(_AROUND_M / 2 - out_m, outermost_m, drawer.width_m, How.WORK),
        box(-_AROUND_M - out_m, _AROUND_M - out_m, drawer.handle_m, How.TOUCH),
    )
