"""From located objects to a subgoal's anchors, and whether they are good enough to act on."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from motormind_ros.core.plan import Relation, Skill, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Anchor, Mount
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Ids
from motormind_ros.perception import anchors
from motormind_ros.perception.camera.posed_frame import Shot
from motormind_ros.perception.grasping.interface import Grasp, GraspRequest, TooUncertain
from motormind_ros.perception.grasping.selection import choose_grasp, make_grasp_planner
from motormind_ros.perception.place import plan_place, plan_push
from motormind_ros.perception.scene.grasp_state import Grip, Hand
from motormind_ros.perception.scene.occupancy import HeightMap
from motormind_ros.perception.tracking.tracks import Track, same_object

T = TypeVar("T")

_PLACE_REFINE_M = 0.02  # a payload hides much of the wrist's view, so only a poor fix gains by it


@dataclass(frozen=True, eq=False)
class Known:
    """A copy of the state that a survey rests on, for the thread that computes it."""

    target: Track | None
    receiver: Track | None
    tracks: tuple[Track, ...]
    grip: Grip | None
    time_s: float
    ground: HeightMap  # what depth shows
    shots: tuple[Shot, ...]  # those with depth

    def heights(self, tracks: Iterable[Track]) -> HeightMap:
        """With what depth missed of these objects."""
        return self.ground.with_solids(
            each.solid_at(self.time_s) for each in tracks if not each.stale
        )


class Aim:
    def __init__(self, rig: Rig, settings: PerceptionSettings, hand: Hand) -> None:
        self._rig, self._settings, self._hand = rig, settings, hand
        self._planner = make_grasp_planner(settings)
        self._planned: tuple[tuple[Any, ...], Any] = ((), None)

    def _once(self, inputs: tuple[Any, ...], plan: Callable[[], T]) -> T:
        """Keep a choice among equally good poses until what it rests on changes."""
        if inputs != self._planned[0]:
            self._planned = (inputs, plan())
        result: T = self._planned[1]
        return result

    def offer(
        self, ids: Ids, room: anchors.Room, subgoal: Subgoal, known: Known, remarks: list[str]
    ) -> tuple[Anchor, ...]:
        """Adds to `remarks` what the model should know of them. Raises `NoAnchor`."""
        heights, tcp, grip, settings = room.heights, room.arm.pose, known.grip, self._settings
        target = known.target.located_at(known.time_s) if known.target else None
        receiver = known.receiver.located_at(known.time_s) if known.receiver else None
        relation = subgoal.relation
        if subgoal.skill is Skill.PLACE and grip:
            placement = self._once(
                (ids, grip, receiver),
                lambda: plan_place(
                    grip.load, receiver, relation, heights, tcp, grip.gap_m, settings
                ),
            )
            self._hand.set_down_z = float(placement.pose.position[2])
            if placement.fall_m > 0.015:
                fall = f"{placement.fall_m * 1e3:.0f} mm"
                remarks.append(f"the gripper cannot go lower there, so the payload falls {fall}")
            return anchors.for_place(room, placement)
        if subgoal.skill is Skill.PLACE:
            top = target.solid.top if target and known.target and known.target.moved else None
            return anchors.for_retreat(room, self._hand.let_go_at, top)
        if subgoal.skill is Skill.PICK and grip:
            return anchors.for_lift(room, grip.taken_at)
        if target is None or known.target is None:
            return ()
        if subgoal.skill is Skill.PICK:
            return self._for_pick(ids, room, subgoal, known, remarks)
        if subgoal.skill is Skill.PUSH:
            # Once the fingers are down, the push goes on as planned while the target moves.
            under_way = self._planned[0][:1] == (ids,) and tcp.position[2] < target.solid.top
            start, end = self._once(
                self._planned[0] if under_way else (ids, target, receiver),
                lambda: plan_push(target, receiver, relation, heights, tcp, settings),
            )
            return anchors.for_push(room, target.solid, start, end)
        return anchors.for_move(room, target.solid)

    def _for_pick(
        self, ids: Ids, room: anchors.Room, subgoal: Subgoal, known: Known, remarks: list[str]
    ) -> tuple[Anchor, ...]:
        assert known.target is not None
        target, drift = known.target.located_at(known.time_s), known.target.velocity

        def plan() -> Grasp:
            others = [each for each in known.tracks if not same_object(each.located, target)]
            request = GraspRequest(target, known.heights(others), room.arm.pose, drift, known.shots)
            return choose_grasp(self._planner, request)

        try:
            grasp = self._once((ids, target), plan)
        except TooUncertain as doubt:
            if not self.wants_close_look(subgoal, known):
                raise
            remarks.append(f"no grasp before the wrist camera has looked: {doubt.message}")
            return anchors.for_move(room, target.solid)
        if grasp.cramped:
            remarks.append("a neighbour keeps the fingers high, so the grip will be shallow")
        return anchors.for_pick(room, target.solid, grasp)

    def wants_close_look(self, subgoal: Subgoal, known: Known) -> bool:
        if not self._rig.mounted(Mount.WRIST) or (subgoal.skill is Skill.PICK) == bool(known.grip):
            return False
        if subgoal.skill is Skill.PICK and known.target and not known.target.looked_closely:
            wide = known.target.located.error_m > self._settings.refine_above_m
            return (wide and not known.target.is_moving) or not known.target.confirmed
        if subgoal.skill is Skill.PLACE and known.receiver and not known.receiver.looked_closely:
            located = known.receiver.located
            tight = located.error_m > max(_PLACE_REFINE_M, located.solid.width / 4)
            onto = subgoal.relation in (Relation.IN, Relation.ON)
            tied = any(each.score == known.receiver.score for each in known.receiver.rivals)
            return tied or (tight and onto and not known.receiver.is_moving)
        return False
