"""The table's plane, from the cameras' depth."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig, Table
from motormind_ros.core.rig.workspace import MAX_SLOPE
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.plane_fit import fit_plane, on_largest_plane, spread_m

MAX_DISAGREEMENT_M = 0.010
_STRIDE_PX = 6
_MIN_POINTS = 300
_MIN_SHARE = 0.4
_MIN_SPREAD_M = 0.04
_ON_PLANE_M = 0.006
_POINTS_PER_CAMERA = 1000


@dataclass(frozen=True, eq=False)
class Surface:
    """The largest level plane that one camera sees inside the workspace."""

    plane: Table
    points: Array

    def gap_to(self, table: Table) -> float:
        """How far above `table` it lies, where they are nearly the farthest apart."""
        gaps = self.plane.z_at(self.points) - table.z_at(self.points)
        return float(max(np.percentile(gaps, [5, 95]), key=abs))


def _table(plane: Array) -> Table:
    height_m, *slope = plane.round(5).tolist()
    return Table.model_construct(height_m=height_m, slope=tuple(slope))


def surface_in(frame: Frame, camera_in_base: Pose, rig: Rig) -> Surface | None:
    """None unless a level plane holds much of the depth inside the workspace's x and y."""
    if frame.depth_m is None:
        return None
    depth = frame.depth_m[::_STRIDE_PX, ::_STRIDE_PX]
    rows, columns = np.nonzero(np.isfinite(depth))
    if len(rows) < _MIN_POINTS:
        return None
    rays = frame.intrinsics.rays(np.column_stack([columns, rows]) * _STRIDE_PX)
    points = camera_in_base.apply(rays * depth[rows, columns, None])
    low, high = rig.workspace.min_m[:2], rig.workspace.max_m[:2]
    points = points[((points[:, :2] >= low) & (points[:, :2] <= high)).all(axis=1)]
    flat = points[on_largest_plane(points, MAX_SLOPE, _ON_PLANE_M)]
    if len(flat) < max(_MIN_POINTS, _MIN_SHARE * len(points)) or spread_m(flat) < _MIN_SPREAD_M:
        return None
    return Surface(_table(fit_plane(flat)), flat)


def surfaces_in(frames: Mapping[str, Frame], rig: Rig, flange: Pose) -> dict[str, Surface]:
    """From each calibrated camera that sees enough of the table."""
    tcp = flange @ rig.arm.tcp_in_flange
    found = {
        name: surface_in(frame, rig.camera_in_base(name, tcp), rig)
        for name, frame in frames.items()
        if name not in rig.uncalibrated()
    }
    return {name: surface for name, surface in found.items() if surface is not None}


def common_table(surfaces: Mapping[str, Surface]) -> Table:
    """Every camera counts equally. Cameras that disagree are refused, not averaged."""
    if not surfaces:
        raise MotorMindError(
            "calibration_refused",
            "no calibrated camera has depth on a level surface inside the workspace. Calibrate the"
            " cameras first, clear the table, and keep the workspace's x and y within its edges",
        )
    if (worst := disagreement(surfaces)) and worst[2] > MAX_DISAGREEMENT_M:
        raise MotorMindError(
            "calibration_refused",
            f"{worst[0]} and {worst[1]} see the table {worst[2] * 1e3:.1f} mm apart, and the limit"
            f" is {MAX_DISAGREEMENT_M * 1e3:g} mm: calibrate them again, or choose with --camera",
        )
    random = np.random.default_rng(0)
    shares = [random.choice(each.points, _POINTS_PER_CAMERA) for each in surfaces.values()]
    return _table(fit_plane(np.concatenate(shares)))


def disagreement(surfaces: Mapping[str, Surface]) -> tuple[str, str, float] | None:
    """The two cameras whose planes are the farthest apart in the middle of what they see."""
    if len(surfaces) < 2:
        return None
    middle = np.mean([each.points.mean(axis=0) for each in surfaces.values()], axis=0)
    heights = {name: float(each.plane.z_at(middle)) for name, each in surfaces.items()}
    lowest, *_, highest = sorted(heights, key=heights.__getitem__)
    return lowest, highest, heights[highest] - heights[lowest]
