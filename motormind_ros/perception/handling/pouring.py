"""Tips a container about its lip over a receiver, and brings it back upright.

The lip stays over one spot. At each angle it is as low as the receiver's rim allows, so that what
leaves it falls least.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from motormind_ros.core.envelope.margins import fingers, rigid_bodies
from motormind_ros.core.errors import NoAnchor
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array, Pose, from_rotvec, from_rpy, length, vector
from motormind_ros.core.observations import Anchor, Measurement
from motormind_ros.core.values import Truth
from motormind_ros.perception.grasping.interface import Grasp
from motormind_ros.perception.grasping.jaws import is_rim_grip
from motormind_ros.perception.grasping.tilted import tilted_grasps
from motormind_ros.perception.handling.orientation import rests_as
from motormind_ros.perception.handling.stages import (
    Hold,
    Search,
    plain_holds,
    resting,
    set_downs,
    spots_around,
)
from motormind_ros.perception.localization.solid import Located, Solid, heading
from motormind_ros.perception.poses.spots import has_floor
from motormind_ros.perception.scene.robot_geometry import in_base, lowest_tcp_z, reachable, yaw_of
from motormind_ros.perception.skill_scene import SkillScene

# At the last, the lower wall slopes by 25 degrees, down which most things slide.
_ANGLES_RAD = np.radians([0, 25, 45, 62, 76, 88, 100, 115])
_TURNS_RAD = np.radians([0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180])
_SHORT_OF_CENTRE = 0.35  # of the receiver's radius: what leaves the lip flies on
_OVER_RIM_M, _DIP_M = 0.014, 0.003  # the second is what a straight move may take off the first
_SHARES = np.linspace(0, 1, 8)[1:-1]  # of such a move, at which it is checked
_LEAST_MOUTH_M = 0.03  # of the receiver, beyond both error bars
_LEAN_COST = 0.03  # metres of contact, for a radian off leaning as far at the start as at the end
_RADIAL_RAD = 6.0  # of turn, that it is worth not to pour towards the base or away from it
_MOST_QUESTIONS = 80  # each is a long route for the whole arm
_SLOW_RAD = math.radians(75)
_THERE_M, _THERE_RAD = 0.01, math.radians(5)
_GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 7)] * 3), axis=-1).reshape(-1, 3)


Arc = tuple[Pose, ...]  # the TCP's, in the base frame: from upright over the receiver to tipped


@dataclass
class Pouring:
    """One pour's progress. It outlives an attempt that ends with the container still held."""

    arc: Arc = ()
    tipped: bool = False  # the arm has been measured at the arc's end
    _over: Located | None = None  # the receiver that the arc was planned for
    _left_as: Solid | None = None

    def taking(self, scene: SkillScene) -> Anchor:
        """A grasp of the target from which it can be poured. Raises `NoAnchor`."""

        def cost(option: tuple[float, Grasp]) -> float:
            lean_rad = math.acos(min(-option[1].pose.rotation[2, 2], 1.0))
            return option[0] + _LEAN_COST * abs(lean_rad - _ANGLES_RAD[-1] / 2)

        tilted = sorted(tilted_grasps(scene.grasp_request()), key=cost)
        holds = (Hold.planned(scene, grasp) for _, grasp in tilted)
        hold, _ = _found(scene, chain(holds, plain_holds(scene)))
        assert hold.taking is not None
        self.arc = ()
        return hold.taking

    def carrying(self, scene: SkillScene) -> Anchor:
        """`tipped`, then `upright`, then `place`. Raises `NoAnchor`."""
        hold, tcp = Hold.present(scene), scene.arm.pose
        self.tipped |= bool(self.arc) and _is_at(tcp, self.arc[-1])
        if not self.tipped:
            if not self.arc or scene.receiver is not self._over:
                self.arc, self._over = _found(scene, [hold])[1], scene.receiver
            return _tipping(self.arc)
        if (tcp.rotation @ hold.tcp.rotation.T)[2, 2] < math.cos(_THERE_RAD):
            purpose = "Back along the same arc, until it is upright."
            return Anchor("upright", purpose, self.arc[0], through=self.arc[:0:-1])
        own, search = hold.rested.solid.xy, Search(scene)
        turns = 0.0, yaw_of(tcp) - yaw_of(hold.tcp)
        ways = ((spot, turn) for spot in (own, *spots_around(own)) for turn in turns)
        places = ((each,) for each in set_downs(scene, hold, np.eye(3), ways))
        if (found := search.first([hold], lambda _: places)) is None:
            raise search.failure("set it down")
        self._left_as = resting(hold, found[1][0].pose, scene.rig)
        return found[1][0]

    def measure(self, now: Located) -> Measurement:
        """Whether depth shows it standing as it did, once it has been tipped."""
        if self._left_as is None:
            return Measurement(Truth.FALSE, "it has not been set down")
        found = rests_as(now, self._left_as, False)
        tipped = f"it was tipped {math.degrees(_ANGLES_RAD[-1]):.0f} degrees over the receiver"
        return replace(found, evidence=f"{tipped}; {found.evidence}; what came out is not measured")


def _is_at(tcp: Pose, pose: Pose) -> bool:
    shift, turn = tcp.offset_to(pose)
    return length(shift) < _THERE_M and length(turn) < _THERE_RAD


def _tipping(arc: Arc) -> Anchor:
    """It slows down before the wall is level, so that the contents leave with little speed."""
    last = [each.position for each, at in zip(arc, _ANGLES_RAD, strict=True) if at >= _SLOW_RAD]
    slow_m = sum(map(length, np.diff(last, axis=0)))
    purpose = "Over the receiver, and tipped about the lip until it is empty."
    return Anchor("tipped", purpose, arc[-1], through=arc[:-1], slow_m=slow_m)


def _found(scene: SkillScene, holds: Iterable[Hold]) -> tuple[Hold, Arc]:
    receiver, search = scene.receiver, Search(scene, _MOST_QUESTIONS)
    assert receiver is not None
    if receiver.solid.width < _LEAST_MOUTH_M + 2 * receiver.error_m:
        size = f"{mm(receiver.solid.width)} wide, and placed only to {mm(receiver.error_m)}"
        raise NoAnchor(f"the receiver is {size}, so it would be spilt")
    if receiver.solid.hollow is False and not has_floor(scene.ground, receiver.solid):
        raise NoAnchor("depth shows the receiver to be closed, flat or full, so it would be spilt")

    def plans(hold: Hold) -> Iterator[tuple[Anchor]]:
        return ((_tipping(each),) for each in _arcs(scene, hold, receiver))

    if (found := search.first(holds, plans)) is None:
        raise search.failure("tip it over the receiver")
    hold, (tipping,) = found
    return hold, (*tipping.through, tipping.pose)


def _arcs(scene: SkillScene, hold: Hold, receiver: Located) -> Iterator[Arc]:
    """It pours on the side away from the gripper, from each direction around the receiver."""
    rig, cup, bowl = scene.rig, in_base(hold.load.solid, hold.tcp), receiver.solid
    away = hold.tcp.rotation[:2, 2]
    if is_rim_grip(cup, hold.gap_m):
        away = cup.xy - hold.tcp.position[:2]
    elif length(away) < math.sin(_ANGLES_RAD[1]):  # from above: the camera must end on top
        away = -hold.tcp.rotation[:2, 0]
    away = away / length(away)
    lip = np.append(cup.xy + cup.radius_towards(away) * away, cup.top)
    wall = [
        np.column_stack([cup.outline(), np.full(24, z)])
        for z in np.linspace(cup.bottom, cup.top, 12)
    ]
    parts = [fingers(rig, hold.gap_m), *rigid_bodies(rig)]
    tool = [(hold.tcp @ each.pose_in_tcp).apply(_GRID * each.half_m) for each in parts]
    points = hold.tcp.inverse().apply(np.vstack([*wall, *tool]))
    margin_m = receiver.error_m + hold.rested.error_m

    def cost(turn: float) -> float:
        """The tool leans one way at the start and the other at the end, so across is best."""
        radial = heading(math.atan2(away[1], away[0]) + turn) @ bowl.xy / length(bowl.xy)
        return abs(turn) + _RADIAL_RAD * abs(float(radial))

    for turn in sorted(_TURNS_RAD, key=cost):
        towards = heading(math.atan2(away[1], away[0]) + turn)
        spot = bowl.xy - _SHORT_OF_CENTRE * bowl.radius_towards(towards) * towards
        floor_z = lowest_tcp_z(rig, spot)
        tilts = (from_rotvec(each * vector(-towards[1], towards[0])) for each in _ANGLES_RAD)
        lips = (Pose(vector(*spot), each @ from_rpy(0, 0, turn)) for each in tilts)
        poses = [each @ replace(hold.tcp, position=hold.tcp.position - lip) for each in lips]
        poses = lowest_over(poses, points, bowl, margin_m, floor_z)
        if reachable(rig, np.array([each.position[:2] for each in poses])).all():
            yield tuple(poses)


def lowest_over(
    poses: Sequence[Pose], points: Array, receiver: Solid, margin_m: float, floor_z: float
) -> list[Pose]:
    """Each pose as low as keeps the points (N, 3) of its frame over the receiver and the floor.

    So do the straight moves between them, on which a base may swing in across a narrow rim.
    """

    def short_m(pose: Pose) -> float:
        at = pose.apply(points)
        floors = np.where(receiver.outside_by(at) < margin_m, receiver.top, floor_z)
        return float((floors + _OVER_RIM_M - at[:, 2]).max())

    low = [each.moved(vector(z=short_m(each))) for each in poses]
    rises_m = np.zeros(len(low))
    for index, (start, end) in enumerate(pairwise(low)):
        shift, turn = start.offset_to(end)
        dip_m = max(short_m(start.moved(e * shift, e * turn)) for e in _SHARES) - _DIP_M
        rises_m[index : index + 2] = np.maximum(rises_m[index : index + 2], dip_m)
    return [each.moved(vector(z=rise_m)) for each, rise_m in zip(low, rises_m, strict=True)]
