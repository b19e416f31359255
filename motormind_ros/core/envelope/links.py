"""The arm's own links against the table, the keep-out boxes, each other, and the tool.

Each collision capsule of the URDF is covered by spheres. No point of the arm travels more than
`SPACING_M` between two checked poses that are near to something, so a margin of half that at both
holds between them too.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from motormind_ros.core.arm_model import Capsule
from motormind_ros.core.envelope.margins import ToolBox
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Array, length
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import Obstruction

SPACING_M = 0.008
_COARSE = 8  # where nothing is near, one pose in so many proves that
_ROUNDING_M = 1e-6
FIRST_FREE_LINK = 2  # the base and the link that turns on it go nowhere
# Links with at most one between them are kept apart by their joints' limits, and the rounded ends
# of their capsules overlap at angles that the real arm can take.
_LINKS_APART = 3


class LinkCheck:
    """Checks joint paths. Link 0 is the base, and the tool is part of the last link."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._model = rig, rig.arm.model
        shapes = [self._model.base, *(joint.link for joint in self._model.joints)]
        spheres = [_covering(each.collision) for each in shapes]
        self._centres = np.vstack([centres for centres, _ in spheres])
        self._radii = np.concatenate([radii for _, radii in spheres])
        self._owners = np.repeat(np.arange(len(spheres)), [len(radii) for _, radii in spheres])
        self._links, self._firsts = np.unique(self._owners, return_index=True)  # those with a shape
        self._free = self._links >= FIRST_FREE_LINK
        self._far_from_tool = len(shapes) - self._links >= _LINKS_APART
        self._pairs = np.nonzero(self._links[:, None] - self._links >= _LINKS_APART)
        self._tcp = self._model.flange_in_last_link @ rig.arm.tcp_in_flange
        self._overhang_m = np.linalg.norm(self._centres[self._owners > 0], axis=1).max(initial=0)

    def check(self, waypoints_rad: Array, tool: Sequence[ToolBox]) -> None:
        """Raises `Refusal` for a collision on the joint moves through these (N, n) waypoints.

        A part that starts too near to something may move as long as it comes no nearer.
        """
        if not len(self._radii):
            return
        tool_m = length(self._tcp.position) + max((box.radius_m for box in tool), default=0.0)
        levers_m = self._model.levers_m + max(tool_m, self._overhang_m)
        travel_m = np.cumsum([0.0, *(np.abs(np.diff(waypoints_rad, axis=0)) @ levers_m)])

        def margins_at(along_m: Array) -> Array:
            joints = [np.interp(along_m, travel_m, angles) for angles in waypoints_rad.T]
            return self.margins(np.transpose(joints), tool)

        coarse_m = np.linspace(0, travel_m[-1], int(travel_m[-1] / (_COARSE * SPACING_M)) + 2)
        margins = margins_at(coarse_m)
        nearest = margins.min(axis=1, initial=np.inf)
        tight = np.flatnonzero(nearest[:-1] + nearest[1:] < coarse_m[1] + SPACING_M)
        if not len(tight):
            return
        fine_m = np.linspace(coarse_m[tight], coarse_m[tight + 1], _COARSE + 1).ravel()
        short_m = np.minimum(margins[0], SPACING_M / 2) - margins_at(fine_m).min(axis=0)
        self._refuse(short_m, tool)

    def check_standing(self, joints_rad: Array) -> None:
        """Raises `Refusal` if a link collides at these angles, however it came there."""
        if len(self._radii):
            self._refuse(-self.margins(joints_rad[None], ())[0], ())

    def _refuse(self, short_m: Array, tool: Sequence[ToolBox]) -> None:
        if short_m.max() > _ROUNDING_M:
            part, obstacle = self._names(tool)[int(short_m.argmax())]
            by = f"{math.ceil(short_m.max() * 1000)} mm"
            text = f"would take {part} {by} too near to {obstacle}"
            raise Refusal(text, Obstruction(f"it {text}", part.removeprefix("the "), obstacle))

    def margins(self, joints_rad: Array, tool: Sequence[ToolBox]) -> Array:
        """The distance (m) of each pair of a part and an obstacle, at (N, n) joint angles."""
        moving = self._model.frames(joints_rad)
        centres = self._placed(moving)
        in_last_link = (centres - moving[:, -1, None, :3, 3]) @ moving[:, -1, :3, :3]
        columns = [self._by_link(each)[:, self._free] for each in self._from_the_rig(centres)]
        for box in tool:
            local = (self._tcp @ box.pose_in_tcp).inverse().apply(in_last_link)
            columns.append(self._by_link(_from_box(local, box.half_m))[:, self._far_from_tool])
        each_other = self._by_link(self._by_link(_distances(centres)).swapaxes(1, 2))
        return np.hstack([*columns, each_other[:, self._pairs[0], self._pairs[1]]])

    def _placed(self, moving: Array) -> Array:
        frames = np.concatenate([np.tile(np.eye(4), (len(moving), 1, 1, 1)), moving], axis=1)
        owning = frames[:, self._owners, :3]
        return np.asarray((owning[..., :3] @ self._centres[..., None])[..., 0] + owning[..., 3])

    def _names(self, tool: Sequence[ToolBox]) -> list[tuple[str, str]]:
        """The part and the obstacle of each column of `margins`."""
        links = np.array([f"link {each}" if each else "the arm's base" for each in self._links])
        boxes = (f"the keep-out box '{name}'" for name in self._rig.workspace.keep_out)
        return [
            *((link, where) for where in ("the table", *boxes) for link in links[self._free]),
            *((f"the {box.name}", link) for box in tool for link in links[self._far_from_tool]),
            *zip(links[self._pairs[0]], links[self._pairs[1]], strict=True),
        ]

    def _by_link(self, distances: Array) -> Array:
        """From each sphere's centre, in the last axis, to the least from each link's surface."""
        return np.minimum.reduceat(distances - self._radii, self._firsts, axis=-1)

    def _from_the_rig(self, centres: Array) -> Iterator[Array]:
        """The distances of points (N, S, 3) from the table, and from each keep-out box."""
        space = self._rig.workspace
        table = self._rig.table.z_at(centres.reshape(-1, 3)).reshape(centres.shape[:2])
        # A table that is higher than the base may end with the workspace.
        beside = _from_corners(centres[..., :2], space.min_m[:2], space.max_m[:2])
        yield np.maximum(centres[..., 2] - table, np.minimum(beside, centres[..., 2]))
        for box in space.keep_out.values():
            yield _from_corners(centres, box.min_m, box.max_m)


def _covering(capsules: Sequence[Capsule]) -> tuple[Array, Array]:
    """The centres (K, 3) and radii of spheres that contain the capsules, and 3% more at most."""
    centres, radii = [np.empty((0, 3))], [np.empty(0)]
    for each in capsules:
        span_m = length(each.end_m - each.start_m)
        gaps = math.ceil(2 * span_m / each.radius_m)
        centres.append(np.linspace(each.start_m, each.end_m, gaps + 1))
        radii.append(np.full(gaps + 1, math.hypot(each.radius_m, span_m / max(gaps, 1) / 2)))
    return np.vstack(centres), np.concatenate(radii)


def _distances(points: Array) -> Array:
    """Between each two of the points (N, S, 3), as (N, S, S)."""
    squares = (points**2).sum(axis=2)
    between = squares[..., None] + squares[:, None] - 2 * points @ points.swapaxes(1, 2)
    return np.sqrt(np.maximum(between, 0.0))


def _from_corners(points: Array, low: Sequence[float], high: Sequence[float]) -> Array:
    return _from_box(points - np.add(low, high) / 2, np.subtract(high, low) / 2)


def _from_box(points: Array, half_m: Array) -> Array:
    """The signed distance of points (..., D) from a box about the origin."""
    beyond = np.abs(points) - half_m
    outside = np.linalg.norm(np.maximum(beyond, 0.0), axis=-1)
    return np.asarray(outside + np.minimum(beyond.max(axis=-1), 0.0))
