"""The route planner. It tries the ways in order with the envelope itself, so what it finds passes.

A way that keeps the transit margin is preferred to one that keeps only the envelope's. Each is
checked for the tool alone first, which is quick, and a move that has failed is not tried again.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.check import ArmPosture, Envelope
from motormind_ros.core.envelope.margins import straight
from motormind_ros.core.envelope.obstacles import MARGIN_M, work_at
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.motion import Kind, Primitive
from motormind_ros.core.observations import Anchor
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes import steps
from motormind_ros.core.routes.crossings import NUDGE_M, Crossing, Trip
from motormind_ros.core.scene.model import Obstruction, Touch
from motormind_ros.core.scene.voxels import VOXEL_M
from motormind_ros.core.settings import Settings

SLOW_APPROACH_M = 0.02
JAW_TOLERANCE_M = 0.003
_SPARE_M = 0.0005  # the controller starts from its own reading of the arm
_NARROW_COST_M = 0.4  # a way with the full margin may be this much longer
_UNDER_CEILING_M = 0.005
# Failures of the whole arm before the search ends. One of reach says more than one of collision.
_PATIENCE, _OUT_OF_REACH = 30, 6


class NoRoute(Refusal):
    """No way passes. Its obstruction is that of the goal itself, or else of the plainest way."""

    obstruction: Obstruction


@dataclass(frozen=True, eq=False)
class Route:
    """The steps, what they may touch, and the arm after them."""

    steps: tuple[Primitive, ...]
    touches: tuple[Touch, ...]
    end: ArmPosture


class RoutePlanner:
    """Plans in the start's scene. With none, it gives the plain way for the controller to judge."""

    def __init__(self, rig: Rig, settings: Settings) -> None:
        self._chain, self.limits = Chain(rig), settings.motion
        self._envelope = Envelope(rig, settings, self._chain)
        self._wide_m = max(settings.perception.transit_margin_m - MARGIN_M - VOXEL_M, 0.0)
        self._ceiling_z = rig.workspace.max_m[2] - rig.arm.tcp_offset_m - _UNDER_CEILING_M

    def to(
        self, start: ArmPosture, anchor: Anchor, transit_z: float, hover_z: float | None = None
    ) -> Route:
        """Raises `NoRoute`. The jaws go to the anchor's opening, so give none with a payload."""
        lines = [*anchor.through, anchor.pose]
        touches = (*start.touches, *anchor.touches, work_at(lines[0]), work_at(anchor.pose))
        working = replace(start, touches=touches, spare_m=_SPARE_M)
        if (ahead := steps.still_ahead(start.pose, lines)) is not None:
            return self.follow(working, self.way_in(working, anchor, [start.pose], ahead))
        contact = anchor.contact and not anchor.through
        trip = Trip(start.pose, lines[0], transit_z, self._ceiling_z, contact, hover_z)
        search = _Search(self, working, replace(start, spare_m=self._wide_m), anchor)
        if start.scene is None:
            return self.follow(working, [e for leg in search.legs(trip.plain()) for e in leg.steps])
        return search.best(trip)

    def home(self, start: ArmPosture, transit_z: float) -> Route:
        """Up to the transit height and home, or else by a route. Raises `NoRoute`."""
        home, start = Primitive(Kind.HOME), replace(start, spare_m=_SPARE_M)
        try:
            return self.follow(start, [*steps.rise(start.pose, transit_z, self.limits), home])
        except NoRoute:
            there = Anchor("", "", self._chain.tcp(self._chain.home_rad))
        try:
            route = self.to(start, there, transit_z)
        except NoRoute as failure:  # a stretched arm can fold, although it cannot rise
            with suppress(NoRoute):
                return self.follow(start, [home])
            raise failure from None
        end = self.follow(route.end, [home]).end
        return Route((*route.steps, home), route.touches, end)

    def follow(self, start: ArmPosture, route: Sequence[Primitive], links: bool = True) -> Route:
        """Exactly these steps. Raises `NoRoute`."""
        end = start
        if start.scene is None:
            end = replace(start, pose=steps.end_of(start.pose, route))
        for step in route if start.scene else ():
            try:
                end = self._envelope.after(step, end, start, links)
            except Refusal as refusal:
                raise _no_route(refusal, end.pose) from None
        return Route(tuple(route), start.touches, end)

    def check_standing(self, posture: ArmPosture, links: bool) -> None:
        """Raises `NoRoute` if none could end there."""
        try:
            self._envelope.check_standing(posture, links)
            if links:
                self._chain.check_standing(posture.joints_rad)
        except Refusal as refusal:
            raise _no_route(refusal, posture.pose) from None

    def joints_after(self, start: ArmPosture, route: Sequence[Primitive]) -> Array | None:
        """Whatever it would hit on the way. None if the joints cannot follow the moves."""
        pose, joints = start.pose, start.joints_rad
        for step in route:
            sweep = straight(pose, step.translation_m, step.rotation_rad, steps.RADIAN_M)
            try:
                pose, joints = sweep.pose(-1), self._chain.joint_path(joints, sweep)[-1]
            except Refusal:
                return None
        return joints

    def way_in(
        self, start: ArmPosture, anchor: Anchor, down: Sequence[Pose], lines: Sequence[Pose]
    ) -> list[Primitive]:
        """The jaws, the descent through `down`, and the straight lines from there."""
        opening_m, route = anchor.opening_m, []
        if opening_m is not None and abs(opening_m - start.finger_gap_m) > JAW_TOLERANCE_M:
            route.append(Primitive(Kind.GRIPPER, opening_m=opening_m))
        slow_m = SLOW_APPROACH_M * anchor.contact if anchor.slow_m is None else anchor.slow_m
        if not (anchor.push and lines):
            return route + steps.along([*down, *lines], slow_m, self.limits)
        route += steps.along(down, slow_m, self.limits)
        for one, other in pairwise([down[-1], *lines]):
            route += steps.pushes(other.position - one.position, self.limits)
        return route


@dataclass(frozen=True, eq=False)
class _Leg:
    """One straight move of a crossing, or the whole way in."""

    key: bytes
    start: Pose
    steps: list[Primitive]
    crosses: bool = False


@dataclass
class _Search:
    """One search for a route to an anchor, and what it has learnt of each leg."""

    planner: RoutePlanner
    start: ArmPosture
    with_margin: ArmPosture  # the same, to keep the transit margin and touch nothing
    anchor: Anchor
    patience: int = _PATIENCE
    lines_checked: bool = False
    way_in_checked: bool = False
    failed: dict[tuple[bytes, bool], NoRoute | None] = field(default_factory=dict)
    reached: dict[bytes, ArmPosture] = field(default_factory=dict)  # by the legs so far

    def best(self, trip: Trip) -> Route:
        # A nudge or a rise may end as near to something as it began.
        arrives = trip.is_far or trip.goal.position[2] < trip.start.position[2] - NUDGE_M
        if arrives:
            for pose in dict.fromkeys([self.anchor.pose, trip.goal]):
                self.planner.check_standing(self._standing(pose), links=False)
        failures = []
        for crossing, wide in self._ways(trip):
            legs = self.legs(crossing)
            try:
                return self._route(legs, wide)
            except NoRoute as failure:
                if self.anchor.through and not self.lines_checked:
                    self._check_lines()
                if arrives and self.patience < _PATIENCE and not self.way_in_checked:
                    self._check_way_in(legs)
                failures += [] if wide else [failure]
                if self.patience <= 0:
                    raise next(iter(failures), failure) from None
        raise failures[0]

    def _ways(self, trip: Trip) -> Iterator[tuple[Crossing, bool]]:
        """Each with whether it must keep the transit margin."""
        plain = trip.plain()
        if first := not trip.is_far or trip.transit_z < trip.lowest_z + 2 * NUDGE_M:
            yield plain, trip.is_far  # nothing else could be shorter
        others = trip.others()
        ways = [(each, True) for each in [*[plain] * (not first), *others]]
        ways += [(each, False) for each in [plain, *others]]
        yield from sorted(ways, key=lambda way: way[0].cost_m + _NARROW_COST_M * (not way[1]))

    def legs(self, crossing: Crossing) -> list[_Leg]:
        legs, here, limits = [], crossing.poses[0], self.planner.limits
        for pose in crossing.poses[1:]:
            shift, turn = here.offset_to(pose)
            if moves := steps.moves(shift, turn, limits):
                crosses = length(shift[:2]) + steps.RADIAN_M * length(turn) > NUDGE_M
                legs.append(_Leg(_key(here) + _key(pose), here, moves, crosses))
                here = pose
        entry, *lines = *self.anchor.through, self.anchor.pose
        way_in = self.planner.way_in(self.start, self.anchor, [here, entry], lines)
        return [*legs, _Leg(_key(here), here, way_in)]

    def _route(self, legs: list[_Leg], wide: bool) -> Route:
        for leg in legs:
            if failure := self.failed.get((leg.key, False)):
                raise failure
        for leg in legs:  # a first try goes straight to the whole arm, as it mostly passes
            if (wide and leg.crosses) or self.patience < _PATIENCE or any(self.failed.values()):
                self._try_tool(leg, wide and leg.crosses)
        end, so_far = self.start, b""
        for leg in legs:
            so_far += leg.key
            if so_far not in self.reached:
                self.reached[so_far] = self._try_arm(leg, end, leg is legs[-1])
            end = self.reached[so_far]
        return Route(tuple(step for leg in legs for step in leg.steps), self.start.touches, end)

    def _try_tool(self, leg: _Leg, wide: bool) -> None:
        if (leg.key, wide) not in self.failed:
            self.failed[leg.key, wide] = None
            start = replace(self.with_margin if wide else self.start, pose=leg.start)
            try:
                self.planner.follow(start, leg.steps, links=False)
            except NoRoute as failure:
                self.failed[leg.key, wide] = failure
        if known := self.failed[leg.key, wide]:
            raise known

    def _try_arm(self, leg: _Leg, start: ArmPosture, is_way_in: bool) -> ArmPosture:
        try:
            return self.planner.follow(start, leg.steps).end
        except NoRoute as failure:
            self.failed[leg.key, False] = failure
            part = failure.obstruction.part
            self.patience -= 1 if part else _OUT_OF_REACH * (1 + 2 * is_way_in)
            raise

    def _check_lines(self) -> None:
        """The tool alone on the anchor's straight lines, which no other route would change."""
        self.lines_checked, (entry, *lines) = True, (*self.anchor.through, self.anchor.pose)
        there = self._standing(entry)
        way_in = self.planner.way_in(there, self.anchor, [entry], lines)
        self.planner.follow(there, way_in, links=False)

    def _check_way_in(self, legs: list[_Leg]) -> None:
        """The whole arm on the anchor's own poses, which are the same whatever the route."""
        planner, (entry, *lines) = self.planner, (*self.anchor.through, self.anchor.pose)
        route = [step for leg in legs[:-1] for step in leg.steps]
        route += steps.along([legs[-1].start, entry], 0.0, planner.limits)
        if (joints := planner.joints_after(self.start, route)) is None:
            return
        self.way_in_checked, there = True, replace(self._standing(entry), joints_rad=joints)
        try:
            planner.check_standing(there, links=True)
            planner.follow(there, planner.way_in(there, self.anchor, [entry], lines))
        except NoRoute as failure:
            if failure.obstruction.part:  # or other joint angles may follow the lines
                raise

    def _standing(self, pose: Pose) -> ArmPosture:
        gap_m = self.anchor.opening_m
        return replace(self.start, pose=pose, gap_m=self.start.gap_m if gap_m is None else gap_m)


def _key(pose: Pose) -> bytes:
    return (np.round(np.append(pose.position, pose.rotation), 4) + 0.0).tobytes()


def _no_route(refusal: Refusal, tcp: Pose) -> NoRoute:
    met = refusal.obstruction or Obstruction(f"the way there {refusal.message}", tcp=tcp)
    return NoRoute(met.text, met)
