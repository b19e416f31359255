"""The scene as a skill sees it when it computes its anchors, and the planners that it may use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from motormind_ros.core.errors import InTheWay, NoAnchor, TooUncertain
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.motion import ArmState
from motormind_ros.core.observations import Anchor, Mount
from motormind_ros.core.places import Place
from motormind_ros.core.plan import Relation, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.grasping.interface import Grasp, GraspPlanner, GraspRequest
from motormind_ros.perception.grasping.selection import choose_grasp, sound_grasps
from motormind_ros.perception.localization.payload_error import hidden_error_m
from motormind_ros.perception.localization.point_cloud import bounds
from motormind_ros.perception.localization.solid import Located, Solid
from motormind_ros.perception.pointing.caps import Cap, measure_cap
from motormind_ros.perception.pointing.destination import Destination, destination
from motormind_ros.perception.pointing.waypoints import Waypoints, plan_waypoints
from motormind_ros.perception.poses import mechanisms
from motormind_ros.perception.poses.beside import Gap, squaring_turn
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.poses.placement import plan_place
from motormind_ros.perception.poses.pushing import plan_push, slides_onto
from motormind_ros.perception.poses.release import Placement
from motormind_ros.perception.poses.room import Room
from motormind_ros.perception.poses.spots import has_floor
from motormind_ros.perception.poses.strokes import Stroke
from motormind_ros.perception.poses.withdrawal import (
    grasp_anchor,
    longer_approaches,
    sideways_out,
    ways_out,
)
from motormind_ros.perception.scene.fusion import FusedScene
from motormind_ros.perception.scene.grasp_state import GraspState, Grip
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.scene.robot_geometry import RobotGeometry, in_base, yaw_of
from motormind_ros.perception.sticks.anchors import StickPlanner
from motormind_ros.perception.tracking.tracks import Track, same_object


@dataclass(frozen=True, eq=False)
class SkillScene:
    """One observation, for one subgoal. Poses are the TCP's in the base frame, in metres.

    Each `plan_` and `find_` method raises `NoAnchor` if there is no such pose. The tracks and the
    grip are copies, since a worker thread reads them.
    """

    subgoal: Subgoal
    frame_set: FrameSet
    robot: RobotGeometry
    fused: FusedScene  # what depth has shown
    target_track: Track | None
    receiver_track: Track | None
    tracks: tuple[Track, ...]
    grip: Grip | None  # None with empty jaws
    grasp_state: GraspState
    grasp_planner: GraspPlanner
    room: Room
    remarks: list[str] = field(default_factory=list)  # for the executor's model; a skill may add
    places: tuple[Place, ...] = ()  # the subgoal's, each resolved to its `position`
    attempts: tuple[Any, ...] = ()  # the mission's instances of this skill so far, oldest first
    later: tuple[str, ...] = ()  # the phrases of what the plan sets in the receiver after this
    phrases: tuple[str, ...] = ()  # that each of `tracks` is kept under
    # Those of `attempts` that served the same requirement, and failed a verdict on the task.
    judged: tuple[Any, ...] = ()

    @property
    def rig(self) -> Rig:
        return self.frame_set.rig

    @property
    def settings(self) -> PerceptionSettings:
        return self.frame_set.settings

    @property
    def arm(self) -> ArmState:
        return self.frame_set.arm

    @property
    def ground(self) -> HeightMap:
        """The heights of what depth has shown."""
        return self.fused.heights

    @property
    def has_wrist_camera(self) -> bool:
        return any(each.mount is Mount.WRIST for each in self.frame_set.observation.views)

    @cached_property
    def target(self) -> Located | None:
        """The subgoal's target, where it is at the time of the frames."""
        return self._located(self.target_track)

    @cached_property
    def receiver(self) -> Located | None:
        """The subgoal's receiver, where it is at the time of the frames."""
        return self._located(self.receiver_track)

    @cached_property
    def space(self) -> FreeSpace:
        """The free space among all that depth shows and all that has been located."""
        blind = not self.frame_set.height_frames
        time_s, phrases = self.frame_set.time_s, self.phrases
        named = zip(phrases, self.tracks, strict=True)
        objects = {phrase: each.located_at(time_s) for phrase, each in named if not each.stale}
        listed = [(each.label, each.located) for each in self.room.listed or ()]
        moving = self.target if self.target_track and self.target_track.is_moving else None
        return FreeSpace(
            self._heights(self.tracks),
            self.arm,
            self.robot.load,
            self.settings,
            blind,
            self.fused.model(self.arm, objects, blind, listed, moving.solid if moving else None),
            self.target.fix(self.subgoal.target) if self.target else None,
            self.fused.lanes,
        )

    @property
    def sticks(self) -> StickPlanner:
        """The planner for long objects in the jaws."""
        return StickPlanner(self)

    @property
    def slid_onto(self) -> tuple[Touch, ...]:
        """Leave to touch the receiver, if it is so flat that the target can be pushed onto it."""
        if self.receiver and slides_onto(self.receiver, self.subgoal.relation, self.rig):
            return (self.receiver.fix(self.subgoal.receiver).touch(How.WORK),)
        return ()

    def destination(self) -> Destination | None:
        """Where the payload, or else the target, is to go if the subgoal's relation is `at`."""
        if self.subgoal.relation is not Relation.AT or not self.places:
            return None
        place, grip, tcp = self.places[0], self.grip, self.arm.pose
        if grip is None:
            target = self.target
            return destination(place, target.solid, 0.0, False, self.rig) if target else None
        turned, moved = self.grasp_state.turns.payload_rad, bool(grip.track and grip.track.moved)
        return destination(place, in_base(grip.load.solid, tcp), turned, moved, self.rig)

    def measure_cap(self, guess: Array, normal: Array | None) -> Cap:
        """The button's cap at about this point, which faces up unless its normal is given."""
        return measure_cap(guess, normal, self.frame_set.height_frames, self.robot)

    def plan_waypoints(self, height_m: float) -> Waypoints:
        """The path through the subgoal's places, at this height over their surface."""
        return plan_waypoints(self.places, height_m, self.robot)

    def safe_gap(self) -> Gap:
        """The gap to aim for. An arm that does not yield stops short of what may not give way."""
        asked = Gap(self.subgoal.min_gap_m, self.subgoal.max_gap_m)
        if self.receiver is None or self.rig.arm.compliant:
            return asked
        safe = asked.short_of(self.receiver)
        if safe != asked:
            self.remarks.append("the receiver may not give way, so the target stops short of it")
        return safe

    def grasp_request(self) -> GraspRequest:
        """What a grasp planner needs to know of the target."""
        target, track = self.target, self.target_track
        assert target is not None and track is not None
        others = [each for each in self.tracks if not same_object(each.located, target)]
        tcp, square = self.arm.pose, self.subgoal.max_gap_m is not None
        if square:  # planners prefer a small turn from this pose
            turn = squaring_turn(target.solid, self.subgoal.relation, yaw_of(tcp))
            tcp = tcp.moved(vector(), vector(z=turn))
        with_depth = tuple(each for each in self.frame_set.posed_frames if each.has_depth)
        return GraspRequest(target, self._heights(others), tcp, track.velocity, with_depth, square)

    def plan_grasp(self) -> Grasp:
        """The best grasp of the target that the whole arm can make.

        Raises `TooUncertain` if only a closer view can tell.
        """

        def in_the_way(grasp: Grasp) -> str:
            found = self.space.in_the_way(self.grasp_anchor(grasp))
            return found.text if found else ""

        return choose_grasp(self.grasp_planner, self.grasp_request(), in_the_way)

    def grasp_anchor(self, grasp: Grasp) -> Anchor:
        """The anchor `grasp`, with its approach."""
        assert self.target is not None
        anchor = grasp_anchor(grasp, self.target.fix(self.subgoal.target), self.rig)
        if not (anchor.through and self.space.is_covered(anchor.through[0])):
            return anchor
        runs = longer_approaches(anchor)
        return next((e for e in runs if not self.space.is_covered(e.through[0])), anchor)

    def way_out(self, name: str, purpose: str, z: float) -> Anchor:
        """An anchor at the height `z`, for a tool that has just grasped or let go at any tilt."""
        tcp, grip, space = self.arm.pose, self.grip, self.space
        paths = list(ways_out(tcp, z, grip is not None, self.rig))
        last = paths[-1]
        if grip and len(paths) > 1:
            # The payload's box ends at a low neighbour, whose points may be its own far end.
            error_m = hidden_error_m(grip)
            paths.sort(key=lambda way: space.is_under_something((tcp, *way)[-2], error_m))
        elif grip and any(grip.load.beyond_m or ()):
            paths += sideways_out(tcp, z)

        def anchor(way: tuple[Pose, ...]) -> Anchor:
            return Anchor(name, purpose, way[-1], through=way[:-1], touches=space.own_shadow)

        tried = map(anchor, paths if len(paths) > 1 else ())
        return next((each for each in tried if not space.in_the_way(each)), anchor(last))

    def plan_placement(self, gap: Gap, in_the_way: Callable[[Placement], str]) -> Placement:
        """Where to set the payload down: in the subgoal's relation, or anywhere on the table."""
        grip, receiver, relation = self.grip, self.receiver, self.subgoal.relation
        assert grip is not None
        if receiver and (gap.most_m is not None or relation is Relation.CENTRED_ON):
            receiver = self._corrected_as_the_payload(receiver, grip)
        heights, into = self.space.heights, relation is Relation.IN
        if receiver and into and receiver.measured and has_floor(heights, receiver.solid):
            # Or whatever depth has missed of its inside would count as level with its rim.
            receiver = replace(receiver, solid=replace(receiver.solid, hollow=True))
            heights = self._heights(self.tracks, receiver.solid)
        known = {name: e.located.solid for name, e in zip(self.phrases, self.tracks, strict=True)}
        try:
            return plan_place(
                grip.load,
                receiver,
                relation,
                heights,
                self.arm.pose,
                grip.gap_m,
                self.settings,
                gap,
                destination=self.destination(),
                later=[known.get(each, grip.load.solid) for each in self.later],
                others=[e.located.solid for e in self.tracks if not e.stale],
                reserved=self.room.reserved,
                in_the_way=in_the_way,
            )
        except InTheWay as cause:
            raise self.room.for_place(self.receiver_track, cause) from None

    def check_uncovered(self) -> None:
        """Raises `NoAnchor` if another object lies on the target, and would fall off it."""
        assert self.target_track is not None
        self.room.check_uncovered(self.target_track, self.ground)

    def with_neighbours(self, cause: NoAnchor) -> NoAnchor:
        """A refusal to grasp the target, with the objects in the way and how to move them."""
        assert self.target_track is not None

        def is_open(stroke: Stroke, gone: Sequence[Located]) -> bool:
            lifted = (each.fix("").touch(How.WORK) for each in gone)
            return not self.space.in_the_way(stroke.anchor("", "", "", *lifted))

        def has_grasp(thing: Located) -> bool:
            request = GraspRequest(thing, self.ground, self.arm.pose)
            try:
                return any(sound_grasps(self.grasp_planner, request, others=False))
            except NoAnchor as refusal:
                return isinstance(refusal, TooUncertain)  # a closer look comes with its turn

        yaw = yaw_of(self.arm.pose)
        return self.room.for_grasp(self.target_track, cause, self.ground, yaw, is_open, has_grasp)

    def plan_push_aside(self, in_the_way: Callable[[Stroke], str]) -> Stroke:
        """The push of the target that makes most room for the last grasp that was refused."""
        assert self.target_track is not None
        yaw = yaw_of(self.arm.pose)
        return self.room.push_aside(self.target_track, self.ground, yaw, in_the_way)

    def plan_push(self, gap: Gap, in_the_way: Callable[[Stroke], str]) -> Stroke:
        """The next straight push that takes the target towards the subgoal's end state."""
        assert self.target is not None and self.target_track is not None
        relation, heights, tcp = self.subgoal.relation, self.space.heights, self.arm.pose
        try:
            return plan_push(
                self.target,
                self.receiver,
                relation,
                heights,
                tcp,
                self.settings,
                gap,
                destination=self.destination(),
                in_the_way=in_the_way,
            )
        except InTheWay as cause:
            raise self.room.for_push(self.target_track, self.receiver_track, cause) from None

    def find_handle(self) -> mechanisms.Mechanism:
        """The grip on the target as a drawer's handle. This takes a camera with `fine_depth`."""
        assert self.target_track is not None
        try:
            handle = mechanisms.find_handle(
                *self._fine_points(), self.rig, self.arm.pose, self.settings.pull_m
            )
        except InTheWay as cause:
            raise self.room.for_push(self.target_track, None, cause) from None
        others = (each for each in self.tracks if each is not self.target_track)
        self.room.check_not_under(mechanisms.lane_of(handle, self.settings.pull_m), others)
        return handle

    def find_knob(self) -> mechanisms.Mechanism:
        """The grip on the target as a knob. This takes a camera with `fine_depth`."""
        return mechanisms.find_knob(*self._fine_points(), self.rig, self.arm.pose)

    def _located(self, track: Track | None) -> Located | None:
        return track.located_at(self.frame_set.time_s) if track else None

    def _fine_points(self) -> tuple[Array, Array]:
        assert self.target_track is not None
        # A handle stands on nothing, so only what was seen of it says where it is.
        centre = bounds(self.target_track.located.solid.points()[0]).mean(axis=0)
        return centre, mechanisms.fine_cloud(self.frame_set, self.robot)

    def _heights(self, tracks: Iterable[Track], *first: Solid) -> HeightMap:
        """What depth shows, with what it missed of these objects."""
        solids = [each.solid_at(self.frame_set.time_s) for each in tracks if not each.stale]
        return self.ground.with_solids([*first, *solids])

    def _corrected_as_the_payload(self, receiver: Located, grip: Grip) -> Located:
        """The receiver, moved as the wrist camera moved the payload's estimate.

        The same fixed cameras measured both, so their calibration error then cancels.
        """
        afar, close = self.grasp_state.seen_from_afar, grip.track and grip.track.located
        if not (afar and close and receiver.method == "depth"):
            return receiver
        shift = close.solid.xy - afar.solid.xy
        if set(afar.cameras) != set(receiver.cameras) or length(shift) > afar.error_m:
            return receiver
        return replace(receiver, solid=receiver.solid.at(receiver.solid.xy + shift))
