"""Collision checks for the open gripper on a vertical approach, and what it then encloses."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.grasping.jaws import is_flat_dish
from motormind_ros.perception.localization.occlusion import is_free
from motormind_ros.perception.localization.point_cloud import thinned
from motormind_ros.perception.localization.solid import Located, Solid, turning, wrapped
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import fingers, tool

AMPLE_M = 0.02  # a mask may spill onto a flush neighbour by half of this
_MOST_POINTS = 900
_MARGIN_M = 0.004  # around the tool, against a neighbour
_OWN_MARGIN_M = 0.001  # against the target, whose points are finer than the height map
_ABOVE_M = 0.002
_OWN_REACH_M = 0.008  # the height map's cells this near to the target's points are the target
_RING_CELLS, _SAME_TOP_M = 2, 0.005
_FRINGE_REACH_M = 0.006
_SIDE_MARGIN_M = 0.006  # around a tilted finger, whose place depends on the height as well
_FINGER_STEP_M, _FINGER_WAY_M = 0.008, 0.08  # sampled so far back from its tip
_ROOF_M, _ROOFED = 0.02, 0.4  # over so much of its middle; depth leaves holes in a near roof
_MOST_ASKEW_RAD = math.radians(17)
_SLOPE_BAND_M, _NARROWER_M = 0.008, 0.002  # of height, and by so much on each side within it
# The top eighth of a ball is two thirds as wide as the ball, and a bottle is taller than wide.
_CROWN, _DOMED, _SQUAT = 0.125, 0.8, 0.7
_OVAL = 1.35  # of length over width
_DIAGONALS = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
_CORNERED = 0.82  # of the way to the footprint's corners, where a circle reaches 0.71
_STRAYS = 2  # so many of the target's points may be noise
_LEAST_ENCLOSED = 8  # of `_MOST_POINTS`: fewer are a wisp of smeared depth


@dataclass(frozen=True, eq=False)
class Descents:
    """N vertical approaches of the open gripper, in the base frame. Yaws are in radians."""

    xy: Array  # (N, 2), of the TCP
    yaws: Array
    openings_m: Array

    def moved(self, shift: Array) -> "Descents":
        """The same approaches, shifted by (x, y)."""
        return replace(self, xy=self.xy + shift)

    def local(self, points: Array) -> tuple[Array, Array]:
        """How far each point lies from each TCP (N, M), across the fingers and along the gap."""
        cos, sin = (turn(self.yaws).astype(np.float32)[:, None] for turn in (np.cos, np.sin))
        x, y = ((points[:, i] - self.xy[:, i, None]).astype(np.float32) for i in (0, 1))
        return np.abs(cos * x + sin * y), np.abs(cos * y - sin * x)


@dataclass(frozen=True, eq=False)
class Clearance:
    """Checks descents on a target. Each result (N) is in m; heights are the TCP's base-frame z."""

    target: Located
    scene: HeightMap
    posed_frames: Sequence[PosedFrame]

    @cached_property
    def points(self) -> tuple[Array, Array]:
        """The target's seen points, and those with its hidden ones."""
        seen, hidden = self.target.solid.points()
        seen = thinned(seen, _MOST_POINTS)
        return seen, np.vstack([seen, thinned(hidden, _MOST_POINTS // 2)])

    @cached_property
    def _neighbours(self) -> HeightMap:
        """Without the target, but with the level tops of other things that run on up to it."""
        solid, seen = self.target.solid, np.nan_to_num(self.scene.above)
        rest = self.scene.without(solid, _OWN_REACH_M + self._offset_m)
        above, top_m = rest.above, solid.top - float(self.scene.rig.table.z_at(solid.xy))
        doubtful = (above < seen) & (np.abs(seen - top_m) > 2 * _SAME_TOP_M)
        doubtful[doubtful] = solid.outside_by(self.scene.centres[doubtful]) > self._offset_m
        for _ in range(_RING_CELLS):
            beside = ndimage.grey_dilation(np.nan_to_num(above), size=3)
            above = np.where(doubtful & (np.abs(seen - beside) < _SAME_TOP_M), seen, above)
        return replace(rest, above=above)

    @cached_property
    def _fringe(self) -> HeightMap:
        reach_m = _FRINGE_REACH_M + self._offset_m
        return self.scene.without(self.target.solid, reach_m, 0.0)

    @property
    def _offset_m(self) -> float:
        """How far from its solid the height map may show a target that rays have placed."""
        return self.target.error_m if self.target.heights_measured else 0.0

    def over_neighbours(self, descents: Descents) -> Array:
        """The lowest at which nothing else touches the tool, or lies between the fingers."""
        return self._over(self._neighbours, tool, descents)

    def palm_room_m(self, descents: Descents, z: Array) -> Array:
        """How far above the neighbours the palm and what is behind it stay, with a wide margin."""
        body = tool(self.scene.rig, self.scene.rig.gripper.max_opening_m)[2:]
        return z - self._neighbours.lowest_tcp(body, descents.xy, descents.yaws, _OWN_REACH_M)

    def over_fringe(self, descents: Descents) -> Array:
        """Likewise for what sticks out of the target a little: smear, a handle, or its contents."""
        return self._over(self._fringe, fingers, descents)

    def beside_footprint(self, descents: Descents) -> Array:
        """Likewise for all that is outside its footprint, even a handle among its own points."""
        return self._over(self._outside, fingers, descents)

    @cached_property
    def _outside(self) -> HeightMap:
        return self.scene.without(replace(self.target.solid, surface=None), _OWN_REACH_M, 0.0)

    def _over(
        self, heights: HeightMap, parts: Callable[[Rig, float], list[Solid]], descents: Descents
    ) -> Array:
        free = np.zeros(len(descents.yaws))
        for opening in np.unique(descents.openings_m):
            alike, solids = descents.openings_m == opening, parts(self.scene.rig, opening)
            gap = Solid(np.zeros(2), solids[0].bottom, 0.0, solids[0].length, max(opening, 1e-3))
            xy, yaws = descents.xy[alike], descents.yaws[alike]
            free[alike] = heights.lowest_tcp([*solids, gap], xy, yaws, _MARGIN_M)
            if (around := alike & self._encloses(descents)).any():
                at = descents.xy[around], descents.yaws[around], _MARGIN_M
                between = self._emptied(heights).lowest_tcp([gap], *at)
                free[around] = np.maximum(between, heights.lowest_tcp(solids, *at))
        return free + _ABOVE_M

    def _encloses(self, descents: Descents) -> NDArray[np.bool_]:
        """Whether the jaws go round the whole of a container, and so never meet its contents."""
        solid = self.target.solid
        off_gap = descents.local(solid.centre[None])[1][:, 0]
        return np.asarray((2 * off_gap + solid.width < descents.openings_m) & bool(solid.hollow))

    def _emptied(self, heights: HeightMap) -> HeightMap:
        """Without what lies inside the target, below its rim."""
        solid, above = self.target.solid, heights.above.copy()
        inside = (above > 0) & (above < solid.top - float(heights.rig.table.z_at(solid.xy)))
        inside[inside] = solid.outside_by(heights.centres[inside]) < -_OWN_REACH_M
        above[inside] = 0
        return replace(heights, above=above)

    def over_target(self, descents: Descents) -> Array:
        """The lowest at which neither a finger nor the palm comes down on the target."""
        gripper, points = self.scene.rig.gripper, self.points[1]
        across, along = descents.local(points)
        along -= descents.openings_m[:, None].astype(np.float32) / 2
        finger = (across < gripper.finger_width_m / 2 + _OWN_MARGIN_M) & (along > -_OWN_MARGIN_M)
        finger &= along < gripper.finger_thickness_m + _OWN_MARGIN_M
        along += descents.openings_m[:, None].astype(np.float32) / 2
        palm = (across < gripper.palm_size_m[0] / 2) & (along < gripper.palm_size_m[1] / 2)
        z = points[:, 2].astype(np.float32)
        lowest = np.where(palm, z - np.float32(gripper.palm_behind_tcp_m - _MARGIN_M), -np.inf)
        # An arm that yields may touch a plate's floor, and so gets more of the rim.
        touches = self.scene.rig.arm.compliant and is_flat_dish(self.target.solid)
        tip_m = gripper.tip_beyond_tcp_m + (-_OWN_MARGIN_M if touches else _ABOVE_M)
        lowest = np.where(finger, z + np.float32(tip_m), lowest)
        return np.asarray(_nearly_highest(lowest, _STRAYS), dtype=float)

    def beside_edges_m(self, descents: Descents, z: Array) -> Array:
        """How near the closing fingers' edges pass to a neighbour, up to `AMPLE_M`."""
        gripper, points = self.scene.rig.gripper, self._standing
        across, along = descents.local(points)
        swept = along < descents.openings_m[:, None] / 2 + gripper.finger_thickness_m
        swept &= points[:, 2] > (z - gripper.tip_beyond_tcp_m)[:, None]
        gaps = np.where(swept, across - gripper.finger_width_m / 2, AMPLE_M)
        return np.asarray(gaps.min(axis=1, initial=AMPLE_M), dtype=float)

    @cached_property
    def _standing(self) -> Array:
        """The tops (N, 3) of the neighbours' cells that a finger could come near."""
        heights = self._neighbours
        xy, above = heights.centres[heights.above > 0], heights.above[heights.above > 0]
        near = self.target.solid.outside_by(xy) < 2 * AMPLE_M
        return np.column_stack([xy[near], above[near] + heights.rig.table.z_at(xy[near])])

    def overlap_m(self, descents: Descents, z: Array) -> Array:
        """How far the target's seen surface rises between the pads, above the fingertips."""
        gripper, seen = self.scene.rig.gripper, self.points[0]
        across, along = descents.local(seen)
        between = (across < 0.4 * gripper.finger_width_m) & (
            along < descents.openings_m[:, None] / 2
        )
        heights = np.where(between, seen[:, 2], -np.inf)
        top = _nearly_highest(heights, _LEAST_ENCLOSED - 1)
        if is_flat_dish(self.target.solid):  # few of its points are on the crest of its rim
            top = np.where(np.isfinite(top), _nearly_highest(heights, 1), top)
        return np.asarray(top - z + gripper.tip_beyond_tcp_m)

    def on_a_slope(self, descents: Descents, z: Array) -> NDArray[np.bool_]:
        """Whether it narrows upwards at the fingertips, as a ball does above its middle."""
        gripper, points = self.scene.rig.gripper, self.points[1]
        across, along = descents.local(points)
        rise = points[:, 2] - (z - gripper.tip_beyond_tcp_m)[:, None]
        below, at, above = (
            _nearly_highest(
                np.where((across < gripper.finger_width_m / 2) & (rise > e), along, 0), _STRAYS
            )
            for e in (-1.5 * _SLOPE_BAND_M, 0.0, _SLOPE_BAND_M)
        )
        return np.asarray((below - at > _NARROWER_M) & (at - above > _NARROWER_M))

    def squeezes_out(self, descents: Descents, z: Array) -> NDArray[np.bool_]:
        """Whether the pads may miss a ball's or a cylinder's widest part, or meet two corners."""
        gripper, solid, points = self.scene.rig.gripper, self.target.solid, self.points[1]
        across, along = descents.local(points)
        between = across < gripper.finger_width_m / 2
        whole, crown = (
            _nearly_highest(np.where(between & (points[:, 2] > each), along, 0), _STRAYS)
            for each in (solid.bottom, solid.top - _CROWN * solid.height)
        )
        domed = (crown < _DOMED * whole) & (2 * whole > _SQUAT * solid.height) & (not solid.hollow)
        high = z - gripper.tip_beyond_tcp_m > solid.centre[2] - _ABOVE_M
        off_pads, off_gap = (each[:, 0] for each in descents.local(solid.centre[None]))
        around = off_gap < descents.openings_m / 2  # and not astride a rim
        aside = around & (off_pads > gripper.finger_width_m / 6)
        turns = np.abs([wrapped(each - solid.yaw, math.pi / 2) for each in descents.yaws])
        askew = around & (turns > _MOST_ASKEW_RAD) & (not self.scene.rig.arm.compliant)
        rounded = solid.round or (solid.length < _OVAL * solid.width and not self._has_corners)
        return np.asarray((domed & high) | (aside & rounded) | (askew & self._has_corners))

    @cached_property
    def _has_corners(self) -> bool:
        """Seen from above. A handle keeps a mug from being `round`, but is only one corner."""
        solid, points = self.target.solid, self.points[1]
        unit = (points[:, :2] - solid.xy) @ turning(solid.yaw).T / [solid.length, solid.width]
        corners = _nearly_highest(_DIAGONALS @ unit.T, _STRAYS)
        return not solid.round and bool(np.median(corners) > _CORNERED)

    def grazes(self, tcp: Pose, opening_m: float) -> bool:
        """Whether a finger at any tilt comes too near to a neighbour, there or on its way in.

        Heights say nothing of the space under a shelf, which is left to the whole-arm check.
        """
        gripper, solid, heights = self.scene.rig.gripper, self.target.solid, self._neighbours
        footprint = solid.xy + np.vstack([k * (solid.outline() - solid.xy) for k in (0.3, 0.6)])
        if (self.scene.z_at(footprint) > solid.top + _ROOF_M).mean() > _ROOFED:
            return False
        x = np.linspace(-0.5, 0.5, 5) * gripper.finger_width_m
        y = np.outer([-1, 1], opening_m / 2 + np.array([0, gripper.finger_thickness_m]))
        z = gripper.tip_beyond_tcp_m - np.arange(0, _FINGER_WAY_M, _FINGER_STEP_M)
        points = tcp.apply(np.stack(np.meshgrid(x, y, z), axis=-1).reshape(-1, 3))
        under = heights.z_at(points[:, :2], _SIDE_MARGIN_M)
        return bool(((under > points[:, 2]) & (under > solid.bottom + _SAME_TOP_M)).any())

    def unseen(self, descents: Descents, z: Array) -> Array:
        """The share, from 0 to 1, of the fingertips that ends where no camera shows free space."""
        gripper, posed_frames = self.scene.rig.gripper, self.posed_frames
        if not posed_frames:
            return np.zeros(len(z))
        x = np.array([-0.4, 0, 0.4] * 2) * gripper.finger_width_m
        y = np.repeat([-0.5, 0.5], 3) * (descents.openings_m[:, None] + gripper.finger_thickness_m)
        cos, sin = np.cos(descents.yaws)[:, None], np.sin(descents.yaws)[:, None]
        offsets = np.dstack([cos * x - sin * y, sin * x + cos * y, np.zeros(y.shape)])
        tips = (np.column_stack([descents.xy, z + _OWN_REACH_M])[:, None] + offsets).reshape(-1, 3)
        free = np.any([is_free(tips, posed) for posed in posed_frames], axis=0)
        return np.asarray(1 - free.reshape(y.shape).mean(axis=1))


def least_overlap_m(solid: Solid) -> float:
    """How much of an object's height the pads must cover."""
    if is_flat_dish(solid):  # its floor takes up half of its height, and a tilt adds to that
        return 0.003
    share = 0.2 if solid.hollow else 0.4
    return float(np.clip(share * solid.height, 0.003 if solid.hollow else 0.004, 0.008))


def _nearly_highest(values: Array, skipped: int) -> Array:
    return np.asarray(np.partition(values, -1 - skipped, axis=1)[:, -1 - skipped])
