"""Builds the one model of the scene, from every depth camera and over a mission's observations.

Each camera's points are kept, one in a voxel, for as long as something hides them. They go when
their own camera has a clear view of the place, or another one sees through it. Those of a thing
that is seen to ride a conveyor go along with it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from motormind_ros.core.geometry import Array, Pose, from_rotvec, length, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import SceneModel, SceneObject
from motormind_ros.core.scene.voxels import AROUND, VOXEL_M, Indices, Points, encode, keys_of
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.scene.depth_view import DepthView, Mask
from motormind_ros.perception.scene.grasp_state import Grip
from motormind_ros.perception.scene.occupancy import BORDER_M, CELL_M, HeightMap
from motormind_ros.perception.scene.overhang import overhanging
from motormind_ros.perception.scene.robot_body import RobotBody
from motormind_ros.perception.scene.robot_geometry import RobotGeometry, in_base, tilt_of, tool
from motormind_ros.perception.scene.unseen import COLUMN_M, UnseenSpace
from motormind_ros.perception.tracking.tracks import same_object

_REPORTED = ""  # in place of a camera's name: what the change detector stopped the arm for
_ELBOW_M = 0.45  # outside the workspace, links come this far from the base's axis
_LEAST_VOXELS = 6  # a smaller speck is noise
_GROUNDED_M = 0.03  # what comes this near the table stands on it
_TAKEN_M = 0.008  # voxels this near to what the jaws have taken went with it
_CONTENTS_M = 0.15  # and so did those up to this far over it, unless they overhang it
# A thing has left if this share of it is seen through, and so many times more than is seen.
_LEFT_SHARE, _LEFT_ODDS = 0.15, 4
_RIDING_ODDS = 2  # a rider's points fit so many times better where the conveyor has taken them
_OWN_M = 0.01  # around a moving target: the fingers may touch that much, but not a handle beyond
_NO_POINTS = np.empty((0, 3), np.float32)


@dataclass(frozen=True, eq=False)
class FusedScene:
    """What a mission's observations have shown so far, in the base frame and in metres."""

    rig: Rig
    heights: HeightMap  # its projection onto the table
    unseen: UnseenSpace
    points: Mapping[str, Points] = field(default_factory=dict)  # by camera
    taken_at: Pose | None = None  # of the last grasp whose object has been taken out
    time_s: float = 0.0  # of the latest observation
    velocities: Sequence[Array] = ()  # of conveyors, which run on when their last track is taken
    riding: Points = field(default_factory=lambda: _NO_POINTS)  # of `occupied`, on a conveyor

    @classmethod
    def unknown(cls, rig: Rig) -> "FusedScene":
        return cls(rig, HeightMap.empty(rig), UnseenSpace.everywhere(rig))

    @cached_property
    def occupied(self) -> Points:
        return _joined(self.points)

    @property
    def lanes(self) -> HeightMap | None:
        """How high the riders will be over each place that they have yet to pass."""
        if not len(self.riding):
            return None
        points = self.riding[np.argsort(-self.riding[:, 2])]
        tops = points[np.unique(keys_of(points * vector(1, 1, 0)), return_index=True)[1]]
        way = vector(*self.velocities[0]) / length(self.velocities[0])
        span_m = length(np.subtract(self.rig.workspace.max_m, self.rig.workspace.min_m)[:2])
        ahead = tops + np.arange(0.0, span_m, CELL_M)[:, None, None] * way
        return HeightMap.empty(self.rig).showing(ahead.reshape(-1, 3), ())

    def with_reported(self, places_m: Sequence[Array]) -> "FusedScene":
        """With points on something that a stop was for, until a camera sees through them."""
        places = np.vstack([self.points.get(_REPORTED, _NO_POINTS), *places_m]).astype(np.float32)
        return replace(self, points={**self.points, _REPORTED: places[_matters(self.rig, places)]})

    def without(self, gone: Sequence[Solid]) -> "FusedScene":
        """Without things that have left, whose old places they may hide themselves."""
        return replace(self, points={name: _outside(e, gone) for name, e in self.points.items()})

    def observed(
        self,
        frame_set: FrameSet,
        robot: RobotGeometry,
        grip: Grip | None,
        velocities: Sequence[Array] = (),
    ) -> "FusedScene":
        """With one more observation. `velocities` (x, y) are those of the moving tracks, in m/s."""
        rig, body, tcp = self.rig, RobotBody(robot), robot.arm.pose
        views = {posed.name: DepthView.of(posed, body) for posed in frame_set.height_frames}
        taken = _taken(grip) if grip and grip.taken_at is not self.taken_at else []
        before = {name: _left_behind(each, taken, body) for name, each in self.points.items()}
        hits = {
            name: _one_in_each_voxel(e.hits[_matters(rig, e.hits)]) for name, e in views.items()
        }
        velocities, carried = velocities or self.velocities, _NO_POINTS
        for velocity in velocities:
            travel = vector(*velocity) * (frame_set.time_s - self.time_s)
            before, carried = self._carried(before, views, _joined(hits), travel)
        points = self._still_there(before, views, _joined(hits))
        for name, new in hits.items():
            old = points.get(name, _NO_POINTS)
            old = old[~np.isin(keys_of(old), keys_of(new), kind="sort")]
            points[name] = np.vstack([old, new])
        now = replace(self, points=_without_noise(points, _joined(before), body))
        unseen = self.unseen.looked_at(
            list(views.values()),
            self.unseen.tops(self.occupied),
            self.unseen.tops(now.occupied),
            frame_set.settings.unseen_height_m,
        )
        solids = [in_base(part, tcp) for part in tool(rig, robot.arm.opening_m, tilt_of(tcp))]
        solids += [robot.load.in_base(tcp), *taken[:1]] if robot.load else []
        return replace(
            now,
            heights=self.heights.showing(now.occupied, [view.bare for view in views.values()]),
            unseen=unseen.under(solids),
            taken_at=grip.taken_at if grip else None,
            time_s=frame_set.time_s,
            velocities=velocities,
            riding=_things_at(now.occupied, carried) if len(velocities) == 1 else _NO_POINTS,
        )

    def with_riders(self, later: FrameSet, robot: RobotGeometry, grip: Grip | None) -> "FusedScene":
        """Knowing what rides a conveyor that has only just been measured, from later frames."""
        travel = vector(*self.velocities[0]) * (later.time_s - self.time_s)
        riding = (self.observed(later, robot, grip).riding - travel).astype(np.float32)
        return replace(self, riding=_things_at(self.occupied, riding))

    def _carried(
        self,
        before: Mapping[str, Points],
        views: Mapping[str, DepthView],
        hits: Points,
        travel: Array,
    ) -> tuple[dict[str, Points], Points]:
        """With the riders moved by `travel`, hidden sides included; and their points alone.

        A rider is seen to have left its place and to have arrived, or rode before and still fits.
        """
        every = _joined(before)
        if not (len(every) and views):
            return dict(before), _NO_POINTS
        cubes, cube = np.unique(keys_of(every, COLUMN_M), return_inverse=True)
        thing, seen = _connected(cubes)[cube], keys_of(hits, COLUMN_M)
        here, there = (np.isin(keys_of(e, COLUMN_M), seen) for e in (every, every + travel))
        left, stayed, arrived = (
            np.bincount(thing, each)
            for each in (self._refuted(every, views), here & ~there, there & ~here)
        )
        rides = (np.minimum(left, arrived) >= _LEAST_VOXELS) & (arrived > _RIDING_ODDS * stayed)
        rode = np.bincount(thing, np.isin(keys_of(every), keys_of(self.riding)))
        fits = (arrived >= stayed) & (np.bincount(thing, there) >= _LEAST_VOXELS)
        rides |= fits & (rode > np.bincount(thing) / 2)
        moved = (every + rides[thing, None] * travel).astype(np.float32)
        return dict(zip(before, _by_camera(before, moved), strict=True)), moved[rides[thing]]

    def _refuted(self, points: Points, views: Mapping[str, DepthView]) -> Mask:
        """Which points some camera sees through."""
        heights_m = points[:, 2] - self.rig.table.z_at(points)
        return np.asarray(np.any([view.refutes(points, heights_m) for view in views.values()], 0))

    def _still_there(
        self, before: Mapping[str, Points], views: Mapping[str, DepthView], hits: Points
    ) -> dict[str, Points]:
        """Those that something hides. A thing that has left has taken its hidden side along."""
        every = _joined(before)
        if not (len(every) and views):
            return dict(before)
        gone = self._refuted(every, views)
        cubes, cube = np.unique(keys_of(every, COLUMN_M), return_inverse=True)
        thing, seen = _connected(cubes)[cube], np.isin(cubes, keys_of(hits, COLUMN_M), kind="sort")
        lost, found = np.bincount(thing, gone & ~seen[cube]), np.bincount(thing, seen[cube])
        left = (lost > _LEFT_ODDS * found) & (lost > _LEFT_SHARE * np.bincount(thing))
        points = _split(before, ~(gone | left[thing]))
        for name in points.keys() & views.keys() & set(self.rig.mounted(Mount.FIXED)):
            points[name] = points[name][~views[name].shows(points[name])]
        return points

    def model(
        self,
        arm: ArmState,
        objects: Mapping[str, Located],
        blind: bool,
        listed: Sequence[tuple[str, Located]] = (),
        met: Solid | None = None,
    ) -> SceneModel:
        """As messages carry it, with what depth has missed of the objects. `listed` only name.

        `met` is a target that the conveyor carries. All else that rides is marked as such.
        """
        occupied, unmeasured = [self.occupied.astype(float)], []
        for located in objects.values():
            solid = located.solid
            if not (located.measured or located.heights_measured):  # glass, or no depth at all
                occupied.append(_walls(solid))
                unmeasured += [] if solid.hollow else [solid]
            elif solid.surface and not solid.hollow:
                hidden = solid.points()[1]
                occupied.append(hidden[self.unseen.holds(hidden)])
        riding = self.riding[met.outside_by(self.riding) > _OWN_M] if met else None
        voxels = encode(np.vstack(occupied), self.unseen.over(unmeasured).outside(), riding)
        others = [e for e in listed if not any(same_object(e[1], o) for o in objects.values())]
        named = tuple(_named(phrase, e.solid) for phrase, e in (*objects.items(), *others))
        return SceneModel(arm.epoch, arm.stamp_s, voxels, named, blind)


def _joined(points: Mapping[str, Points]) -> Points:
    return np.vstack([_NO_POINTS, *points.values()])


def _by_camera(points: Mapping[str, Points], rows: NDArray[Any]) -> list[NDArray[Any]]:
    """Each camera's share of an array that has a row for each of the joined points."""
    return np.split(rows, np.cumsum([len(each) for each in points.values()])[:-1])


def _split(points: Mapping[str, Points], kept: Mask) -> dict[str, Points]:
    """Each camera's that are kept, by a mask of them all joined."""
    masks = _by_camera(points, kept)
    return {name: points[name][mask] for name, mask in zip(points, masks, strict=True)}


def _left_behind(points: Points, taken: Sequence[Solid], body: RobotBody) -> Points:
    """Without what the jaws have taken, and what the robot now stands in."""
    points = _outside(points, taken)
    return points[~body.displaces(points)]


def _outside(points: Points, gone: Sequence[Solid]) -> Points:
    for solid in gone:
        over = (points[:, 2] > solid.bottom + VOXEL_M) & (points[:, 2] < solid.top + _CONTENTS_M)
        over &= ~overhanging(points, solid)
        points = points[~(over & (solid.outside_by(points) < _TAKEN_M))]
    return points


def _named(phrase: str, solid: Solid) -> SceneObject:
    pose = Pose(solid.centre, from_rotvec([0, 0, solid.yaw]))
    return SceneObject(phrase, pose, vector(solid.length, solid.width, solid.height))


def _walls(solid: Solid) -> Array:
    """Points (N, 3) around its sides."""
    edge = solid.outline(int(4 * solid.length / COLUMN_M) + 8)
    heights = np.linspace(solid.bottom, solid.top, int(solid.height / COLUMN_M) + 2)[1:]
    return np.column_stack([np.tile(edge, (len(heights), 1)), heights.repeat(len(edge))])


def _taken(grip: Grip) -> list[Solid]:
    """Where the payload stood: as the jaws centred it, and as it was measured."""
    return [grip.load.in_base(grip.taken_at), *([grip.track.located.solid] if grip.track else [])]


def _matters(rig: Rig, points: Points) -> Mask:
    """Which points some part of the robot could come to."""
    low, high = np.array(rig.workspace.min_m) - BORDER_M, np.array(rig.workspace.max_m) + BORDER_M
    x, y, z = points.T
    within = (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
    return np.asarray((within | (np.hypot(x, y) < _ELBOW_M)) & (z < high[2] + _ELBOW_M))


def _one_in_each_voxel(points: Points) -> Points:
    """The highest."""
    points = points[np.argsort(-points[:, 2], kind="stable")]
    return points[np.unique(keys_of(points), return_index=True)[1]]


def _without_noise(
    points: Mapping[str, Points], before: Points, body: RobotBody
) -> dict[str, Points]:
    """Without specks, and without what hangs on the robot: brackets, cables, a payload's bulk.

    A tall thing beside the robot reaches the table, or away from it, or was there before.
    """
    every = _joined(points)
    if not len(every):
        return dict(points)
    sizes = [len(each) for each in points.values()]
    reported = np.repeat([name == _REPORTED for name in points], sizes)
    cubes, firsts, cube = np.unique(
        keys_of(every, COLUMN_M), return_index=True, return_inverse=True
    )
    thing = _connected(cubes)
    in_reach, joined = body.attachments(every[firsts])
    grounded = every[firsts, 2] - body.rig.table.z_at(every[firsts]) < _GROUNDED_M
    old = np.isin(cubes, keys_of(before, COLUMN_M), kind="sort")
    standing = np.bincount(thing, ~in_reach | grounded | old) > 0
    real = (standing | (np.bincount(thing, joined) == 0)) & (
        np.bincount(thing[cube]) >= _LEAST_VOXELS
    )
    return _split(points, real[thing[cube]] | reported)


def _things_at(points: Points, some: Points) -> Points:
    """The points of each thing that lies mostly where these do."""
    if not (len(points) and len(some)):
        return _NO_POINTS
    cubes, cube = np.unique(keys_of(points, COLUMN_M), return_inverse=True)
    thing = _connected(cubes)
    near = np.isin(cubes, np.unique(keys_of(some, COLUMN_M))[:, None] + AROUND)
    return points[(np.bincount(thing, near) > np.bincount(thing) / 2)[thing[cube]]]


def _connected(cubes: Indices) -> Indices:
    """A number for each group of cubes that touch, from their sorted keys."""
    wanted = cubes + AROUND[AROUND > 0, None]
    found = np.searchsorted(cubes, wanted).clip(max=len(cubes) - 1)
    touching = cubes[found] == wanted
    pairs = np.nonzero(touching)[1], found[touching]
    graph = coo_matrix((np.ones(len(pairs[0]), bool), pairs), (len(cubes), len(cubes)))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)
