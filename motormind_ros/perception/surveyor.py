"""Answers the executor's and the verifier's questions about where things are."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from motormind_ros.core.geometry import length
from motormind_ros.core.motion import ArmState
from motormind_ros.core.plan import Plan, Relation, Requirement, Skill, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Anchor, Measurement, Mount, Survey
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Ids, Narrator
from motormind_ros.perception import anchors
from motormind_ros.perception.body import Body, Links
from motormind_ros.perception.boxes import BoxSource
from motormind_ros.perception.finder import Finder
from motormind_ros.perception.grasp import NoAnchor, plan_grasp
from motormind_ros.perception.hand import Grip, Hand
from motormind_ros.perception.heights import HeightMap
from motormind_ros.perception.look import Look, LookAfter
from motormind_ros.perception.measure import Inspection
from motormind_ros.perception.mechanisms import find_mechanism, fine_cloud
from motormind_ros.perception.place import plan_place, plan_push
from motormind_ros.perception.tracker import Tracker
from motormind_ros.perception.tracks import Track, key
from motormind_ros.perception.working import Work

T = TypeVar("T")

_PLACE_REFINE_M = 0.02  # a payload hides much of the wrist's view, so only a poor fix gains by it
_WITHDRAWN_M = 0.05
_CLOSE_ABOVE_M = 0.15
_CLOSE_ACROSS_M = 0.04


@dataclass(frozen=True, eq=False)
class _Known:
    """A copy of the state that a survey rests on, for the thread that computes it."""

    target: Track | None
    receiver: Track | None
    tracks: tuple[Track, ...]
    grip: Grip | None
    time_s: float


class Surveyor:
    def __init__(
        self,
        rig: Rig,
        settings: PerceptionSettings,
        source: BoxSource,
        links: Links,
        tell: Narrator,
        look_after: LookAfter,
    ) -> None:
        self._rig, self._settings, self._links = rig, settings, links
        self._hand = Hand(rig)
        self._tracker = Tracker("", Finder(source), self._hand, tell, look_after)
        self._later: tuple[str, ...] = ()
        self._work: Work | None = None
        self._planned: tuple[tuple[Any, ...], Any] = ((), None)

    @property
    def tracks(self) -> Mapping[str, Track]:
        """This mission's, by the key of their phrase."""
        return dict(self._tracker.tracks)

    @property
    def grip(self) -> Grip | None:
        return self._hand.grip

    def body(self, arm: ArmState) -> Body:
        return Body.of(self._rig, arm, self._links, self.grip.load if self.grip else None)

    def doubt(self, phrase: str) -> None:
        """Find this object again before its track is next used."""
        if track := self._tracker.get(phrase):
            self._tracker.tracks[key(phrase)] = replace(track, stale=True)

    def feel(self, arm: ArmState) -> None:
        """Call this with every state of the arm."""
        self._hand.feel(arm, self._tracker.tracks)

    def expect(self, plan: Plan) -> None:
        """Locate this plan's objects along with the first that is needed, in one question."""
        phrases = (phrase for each in plan.subgoals for phrase in (each.target, each.receiver))
        self._later = tuple(dict.fromkeys(filter(key, phrases)))

    def _tracker_of(self, mission: str) -> Tracker:
        if mission != self._tracker.mission:
            self._tracker = replace(self._tracker, mission=mission, tracks={}, busy=asyncio.Lock())
        return self._tracker

    async def _body(self, look: Look) -> Body:
        await asyncio.to_thread(lambda: look.shots)
        return self.body(look.arm)

    async def locate(self, ids: Ids, look: Look, subgoal: Subgoal, afresh: bool) -> Survey:
        tracker = self._tracker_of(ids.mission)
        async with tracker.busy:
            body = await self._body(look)
            if subgoal.skill is Skill.PICK:
                self._hand.aiming_at = key(subgoal.target)
            if self._work and self._work.ids != ids:
                if self._work.gripped:  # a drawer takes along what is in it
                    tracker.tracks.clear()
                self._work = None
            needed = [] if self._work and subgoal.target else _needed(subgoal, body)
            held = body.load.phrase if body.load else ""
            later = [phrase for phrase in self._later if key(phrase) != held]
            missing = await tracker.ensure(ids, look, body, needed, later, afresh)
            if _has_withdrawn(subgoal, body, tracker.get(subgoal.target)):
                await tracker.follow(look, body, [subgoal.target])  # the first of two looks at rest
            ground = await asyncio.to_thread(HeightMap.measured, look.shots, body)
            survey = await self._survey(ids, look, body, ground, subgoal, tracker, missing)
            if subgoal.skill is Skill.MOVE and subgoal.target and self._rig.works_mechanisms:
                return await asyncio.to_thread(self._with_work, survey, look, body, ground)
            if not survey.settled and _is_close(look, survey.anchors, tracker.get(needed[0])):
                if not await tracker.look_closely(ids, look, body, needed[0]):
                    del tracker.tracks[key(needed[0])]
                    missing = needed[:1]
                survey = await self._survey(ids, look, body, ground, subgoal, tracker, missing)
            return survey

    async def _survey(
        self,
        ids: Ids,
        look: Look,
        body: Body,
        ground: HeightMap,
        subgoal: Subgoal,
        tracker: Tracker,
        missing: Sequence[str],
    ) -> Survey:
        known = _Known(
            tracker.get(subgoal.target),
            tracker.get(subgoal.receiver),
            tuple(tracker.tracks.values()),
            self._hand.grip,
            look.time_s,
        )
        blank = Survey(ids, look.observation.id, missing=tuple(missing))
        return await asyncio.to_thread(self._filled, blank, look, body, ground, subgoal, known)

    def _filled(
        self,
        survey: Survey,
        look: Look,
        body: Body,
        ground: HeightMap,
        subgoal: Subgoal,
        known: _Known,
    ) -> Survey:
        solids = [track.solid_at(known.time_s) for track in known.tracks if not track.stale]
        heights = ground.with_solids(solids)
        blind = not any(shot.has_depth for shot in look.shots)
        room = anchors.Room(heights, look.arm, body.load, self._settings, blind)
        target = known.target.fix(subgoal.target, known.time_s) if known.target else None
        about = [(subgoal.target, known.target), (subgoal.receiver, known.receiver)]
        remarks = _depth_remarks(look)
        if known.grip and (subgoal.skill is not Skill.MOVE or known.target is None):
            target, about = known.grip.carried(look.arm).fix(subgoal.target), about[1:]
            remarks += known.grip.remarks
        remarks += [f"{phrase}: {text}" for phrase, each in about if each for text in each.remarks]
        found: tuple[Anchor, ...] = ()
        try:
            if not survey.missing:
                offered = self._anchors(survey.ids, room, subgoal, known, remarks)
                if offered:
                    room.check_way(offered[0].pose.position[:2])
                found = offered
        except NoAnchor as error:
            remarks.append(f"no anchor for '{subgoal.target}': {error}")
        payload = body.load.payload if body.load else None
        return replace(
            survey,
            target=target,
            receiver=known.receiver.fix(subgoal.receiver, known.time_s) if known.receiver else None,
            anchors=found,
            payload=payload and replace(payload, label=payload.label or subgoal.target),
            clearance_m=room.clearance(),
            transit_z_m=room.transit_z([anchor.pose.position[:2] for anchor in found]),
            settled=not (len(found) > 1 and self._wants_close_look(subgoal, known)),
            remarks=tuple(remarks),
        )

    def _with_work(self, survey: Survey, look: Look, body: Body, ground: HeightMap) -> Survey:
        if self._work is None and survey.target and body.load is None:
            centre, pull_m = survey.target.centre_m, self._settings.pull_m
            try:
                found = find_mechanism(
                    centre, fine_cloud(look, body), self._rig, look.arm.pose, pull_m
                )
                self._work = Work(survey.ids, found)
            except NoAnchor as error:
                survey = replace(survey, remarks=(*survey.remarks, f"it cannot be worked: {error}"))
        room = anchors.Room(ground, look.arm, None, self._settings, False)
        return self._work.surveyed(survey, room) if self._work else survey

    def _once(self, inputs: tuple[Any, ...], plan: Callable[[], T]) -> T:
        """Keep a choice among equally good poses until what it rests on changes."""
        if inputs != self._planned[0]:
            self._planned = (inputs, plan())
        result: T = self._planned[1]
        return result

    def _anchors(
        self, ids: Ids, room: anchors.Room, subgoal: Subgoal, known: _Known, remarks: list[str]
    ) -> tuple[Anchor, ...]:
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
            drift = known.target.velocity
            grasp = self._once((ids, target), lambda: plan_grasp(target, heights, tcp, drift))
            if grasp.cramped:
                remarks.append("a neighbour keeps the fingers high, so the grip will be shallow")
            return anchors.for_pick(room, target.solid, grasp)
        if subgoal.skill is Skill.PUSH:
            # Once the fingers are down, the push goes on as planned while the target moves.
            under_way = self._planned[0][:1] == (ids,) and tcp.position[2] < target.solid.top
            start, end = self._once(
                self._planned[0] if under_way else (ids, target, receiver),
                lambda: plan_push(target, receiver, relation, heights, tcp, settings),
            )
            return anchors.for_push(room, target.solid, start, end)
        return anchors.for_move(room, target.solid)

    def _wants_close_look(self, subgoal: Subgoal, known: _Known) -> bool:
        if not any(camera.mount is Mount.WRIST for camera in self._rig.cameras.values()):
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

    async def measure(
        self, ids: Ids, look: Look, requirements: Sequence[Requirement]
    ) -> list[Measurement]:
        tracker = self._tracker_of(ids.mission)
        async with tracker.busy:
            body = await self._body(look)
            return await Inspection(ids, look, body, tracker, self._settings).measure(requirements)


def _needed(subgoal: Subgoal, body: Body) -> list[str]:
    """The phrases that this step's anchors rest on, the one to look at closely first."""
    holding = body.load is not None
    if subgoal.skill is Skill.PICK:
        phrases = [] if holding else [subgoal.target, subgoal.receiver]
    elif subgoal.skill is Skill.PLACE:
        phrases = [subgoal.receiver] if holding else []
    else:
        phrases = [subgoal.target, subgoal.receiver]
    held = body.load.phrase if body.load and body.load.phrase else None
    return [phrase for phrase in phrases if key(phrase) not in ("", held)]


def _is_close(look: Look, found: Sequence[Anchor], track: Track | None) -> bool:
    """At standstill, over the hover anchor, and at its height or near enough to the object."""
    if track is None or not look.mounted(Mount.WRIST):
        return False
    if track.seen_s > look.time_s and not track.is_moving:  # it has slid on since this look
        return False
    tcp, hover = look.arm.pose.position, found[0].pose.position
    ceiling = max(hover[2] + 0.02, track.located.solid.top + _CLOSE_ABOVE_M)
    return bool(length((tcp - hover)[:2]) < _CLOSE_ACROSS_M and tcp[2] < ceiling)


def _has_withdrawn(subgoal: Subgoal, body: Body, track: Track | None) -> bool:
    if subgoal.skill is not Skill.PLACE or body.load or track is None:
        return False
    return bool(body.arm.pose.position[2] > track.located.solid.top + _WITHDRAWN_M)


def _depth_remarks(look: Look) -> list[str]:
    return [
        f"camera '{shot.name}' has no depth of the table where the rig puts it, so its depth is "
        "not used; `motormind doctor` checks the calibration"
        for shot in look.mounted(Mount.FIXED)
        if look.use_depth and shot.frame.depth_m is not None and not shot.has_depth
    ]
