"""How far a camera has turned since an earlier frame, from colour alone.

A fixed camera's picture stays put, except where something has moved. In a wrist camera's, the
fingers do.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.posed_frame import PosedFrame

Grey = NDArray[np.uint8]

_FOCAL_PX = 215.0  # about: a degree is 4 pixels
_CORNERS, _CORNER_QUALITY, _CORNER_GAP_PX = 100, 0.001, 14
_LEAST_CORNERS = 8
_WINDOW_PX = 15
_STILL_PX, _PARALLAX_PX = 1.0, 3.0
_STAYED = 0.2  # of the corners that are found again: with more, only things have moved
_COHERENT = 0.5  # likewise, the share that one move of the camera must explain
_SPREAD = 0.3  # of the image's width and height, which those must span
_FINGER_MARGIN_DEG = 4.0  # for the calibration's error, so near to the lens
_SEARCH_DEG = 15.0
_EDGE_LEVELS = 80, 160  # Canny's
_STRONG = 0.6  # of the strongest edges about a finger, which are its outline's
_LEAST_EDGE_PX = 40
_DECISIVE = 3  # times as many edges must be found only elsewhere as only in their place
_TOGETHER = 0.4  # of their shift, by which the two fingers' may differ
_FOUND, _IN_PLACE = 0.6, 0.4  # shares of the edges, to say that they have moved, or have not


@dataclass(frozen=True, eq=False)
class EarlierView:
    """A small grey picture, with the arm's state when it was taken."""

    posed: PosedFrame
    arm: ArmState
    grey: Grey
    step: int  # pixels of the frame to one of `grey`

    @classmethod
    def of(cls, frame: Frame, rig: Rig, arm: ArmState) -> "EarlierView":
        step = max(1, round(frame.intrinsics.fx / _FOCAL_PX))
        grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        pose = rig.camera_in_base(frame.camera, arm.pose)
        return cls(PosedFrame(frame, rig.cameras[frame.camera], pose), arm, np.asarray(grey), step)

    @property
    def focal_px(self) -> float:
        return self.posed.frame.intrinsics.fx / self.step

    @cached_property
    def corners(self) -> NDArray[np.float32]:
        """The pixels (N, 2) that can be tracked."""
        found = cv2.goodFeaturesToTrack(self.grey, _CORNERS, _CORNER_QUALITY, _CORNER_GAP_PX)
        return np.asarray([] if found is None else found, np.float32).reshape(-1, 2)

    @cached_property
    def edges(self) -> NDArray[np.int16]:
        """The gradient's size on each edge, and 0 elsewhere."""
        across, down = cv2.spatialGradient(self.grey)
        on_edge = cv2.Canny(across, down, *_EDGE_LEVELS) > 0
        return np.asarray((np.abs(across) + np.abs(down)) * on_edge, np.int16)

    def degrees(self, shift_px: float) -> float:
        """The turn that shifts the middle of `grey` so far."""
        return math.degrees(math.atan(shift_px / self.focal_px))


def picture_turn_deg(then: EarlierView, now: EarlierView) -> float | None:
    """How far a fixed camera's whole picture has shifted. None if the pictures do not tell."""
    if len(then.corners) < _LEAST_CORNERS:
        return None
    # Tracking compares grey levels, which follow the light and the camera's exposure.
    gain = max(cv2.mean(then.grey)[0], 1) / max(cv2.mean(now.grey)[0], 1)
    grey = np.asarray(cv2.convertScaleAbs(now.grey, alpha=gain))
    starts, ends = _tracked(then.grey, grey, then.corners, np.zeros(2, np.float32), 0)
    stayed = int((np.linalg.norm(ends - starts, axis=1) < _STILL_PX).sum())
    if stayed > _STAYED * len(then.corners):
        return 0.0
    shift, _ = cv2.phaseCorrelate(then.grey.astype(np.float32), grey.astype(np.float32))
    guesses = np.array([(0, 0), shift], np.float32)
    tracks = (_tracked(then.grey, grey, then.corners, each, 3) for each in guesses)
    starts, ends = max(tracks, key=lambda each: len(each[0]))
    if len(starts) < _LEAST_CORNERS or stayed > _STAYED * len(starts):
        return None
    move, inliers = cv2.findHomography(starts, ends, cv2.RANSAC, _PARALLAX_PX)
    coherent = np.asarray(inliers).ravel() > 0
    if move is None or coherent.sum() < max(_LEAST_CORNERS, _COHERENT * len(starts)):
        return None
    if (np.ptp(starts[coherent], axis=0) < _SPREAD * np.array(grey.shape[::-1])).any():
        return None
    return then.degrees(float(np.median(np.linalg.norm((ends - starts)[coherent], axis=1))))


def _tracked(
    then: Grey, now: Grey, starts: NDArray[np.float32], guess: NDArray[np.float32], levels: int
) -> tuple[Array, Array]:
    """The corners that optical flow follows there and back, and where they now are."""

    def flow(one: Grey, other: Grey, points: Array, shift: Array) -> tuple[Array, Array]:
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            one,
            other,
            points,
            points + shift,
            winSize=(_WINDOW_PX, _WINDOW_PX),
            maxLevel=levels,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        return np.asarray(found), np.asarray(status).ravel()

    ends, there = flow(then, now, np.asarray(starts), np.asarray(guess))
    returns, back = flow(now, then, ends, np.asarray(-guess))
    kept = (there > 0) & (back > 0) & (np.linalg.norm(returns - starts, axis=1) < _STILL_PX)
    return np.asarray(starts[kept]), ends[kept]


def finger_turn_deg(then: EarlierView, now: EarlierView, rig: Rig) -> float | None:
    """How far the fingers have shifted in a wrist camera's picture; 0 unless both clearly have.

    None unless both are found, and have shifted alike: what is behind a finger can pass for it. The
    jaws must be open equally wide in both pictures.
    """
    shifts_px = []
    for side in (-1, 1):
        shift = _finger_shift_px(then, now, _finger_region(then, rig, side), rig)
        if shift is not None and not shift.any():
            return 0.0
        shifts_px.append(shift)
    one, other = shifts_px
    if one is None or other is None:
        return None
    least_px = min(length(one), length(other))
    together = length(one - other) < _TOGETHER * least_px + _STILL_PX
    return then.degrees(least_px) if together else None


def _finger_shift_px(
    then: EarlierView, now: EarlierView, region: NDArray[np.bool_], rig: Rig
) -> Array | None:
    """The shift (across, down) of that region's strongest edges. None if they are not found."""
    strengths = np.where(region, then.edges, 0)
    if np.count_nonzero(strengths) < _LEAST_EDGE_PX:
        return None
    strong = _STRONG * np.sort(strengths[strengths > 0])[-_LEAST_EDGE_PX]
    template = strengths > strong
    rows, columns = np.nonzero(template)
    reach = round(math.tan(math.radians(_SEARCH_DEG)) * then.focal_px)
    edges = (now.edges > _STRONG * strong).astype(np.uint8)
    edges = np.pad(cv2.dilate(edges, np.ones((3, 3), np.uint8)), reach) > 0
    stayed = edges[rows + reach, columns + reach]
    top, left, bottom, right = rows.min(), columns.min(), rows.max() + 1, columns.max() + 1
    counts = cv2.matchTemplate(
        edges[top : bottom + 2 * reach, left : right + 2 * reach].astype(np.float32),
        template[top:bottom, left:right].astype(np.float32),
        cv2.TM_CCORR,
    )
    across, down = cv2.minMaxLoc(counts)[3]
    found, shift = edges[rows + down, columns + across], np.array([across, down]) - float(reach)
    gained, lost = (found & ~stayed).sum(), (stayed & ~found).sum()
    if found.mean() < _FOUND or gained < max(_DECISIVE * lost, _LEAST_EDGE_PX / 2):
        return np.zeros(2) if stayed.mean() > _IN_PLACE else None
    # A dark finger on a dark ground has no edges, and those of the ground move with the arm.
    pixel = then.step * np.array([[columns[found].mean(), rows[found].mean()]])
    ground = then.posed.on_plane(pixel, float(rig.table.z_at(then.arm.pose.position)))
    by_arm = (now.posed.project(np.nan_to_num(ground)) - pixel)[0] / then.step
    return None if length(shift - by_arm) < length(shift) / 2 else np.asarray(shift)


def _finger_region(view: EarlierView, rig: Rig, side: int) -> NDArray[np.bool_]:
    gripper, mask = rig.gripper, np.zeros(view.grey.shape, np.uint8)
    half_m, gap_m = gripper.finger_width_m / 2, view.arm.opening_m / 2
    along_m = gripper.tip_beyond_tcp_m - gripper.pad_length_m / 2, gripper.tip_beyond_tcp_m
    aside_m = side * gap_m, side * (gap_m + gripper.finger_thickness_m)
    corners = view.arm.pose.apply(list(product((-half_m, half_m), aside_m, along_m)))
    if (view.posed.depth_of(corners) > 0).all():
        pixels = (view.posed.project(corners) / view.step).astype(np.int32)
        cv2.fillConvexPoly(mask, cv2.convexHull(pixels), (1,))
    size = 2 * round(math.radians(_FINGER_MARGIN_DEG) * view.focal_px) + 1
    return np.asarray(cv2.dilate(mask, np.ones((size, size), np.uint8)) > 0)


def finger_range_m(rig: Rig, camera: str) -> float:
    """From a wrist camera to the TCP."""
    return length(rig.camera_in_base(camera, Pose()).position)
