"""Answers a mission's requests for measurements and for reports of side effects."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Array
from motormind_ros.core.observations import EffectKind, Measurement, SceneReport, SideEffect
from motormind_ros.core.plan import Requirement
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.localization.boxes import EVERYTHING
from motormind_ros.perception.predicates.bystanders import Bystanders, ObjectLocations, located
from motormind_ros.perception.predicates.measure import Evaluation, SkillMeasure
from motormind_ros.perception.predicates.recolouring import is_recoloured
from motormind_ros.perception.predicates.refreshing import INTO, MOST_QUESTIONS, AnswerCache
from motormind_ros.perception.predicates.side_effects import side_effects
from motormind_ros.perception.scene.difference import Snapshot
from motormind_ros.perception.tracking.inventory import Inventory
from motormind_ros.perception.tracking.matching import measurements_of, resemblance
from motormind_ros.perception.tracking.reacquisition import TrackStatus, TrackUpdate
from motormind_ros.perception.tracking.tracker import MOMENT_S, Tracker
from motormind_ros.perception.tracking.tracks import Track, key

_WATCH_S = 2.0  # a belt at 1 mm/s moves a thing far enough to tell by then


@dataclass
class SceneReporter:
    """Keeps what one mission's reports share. The caller holds the tracker's lock."""

    tracker: Tracker
    inventory: Inventory  # the tracker's source of boxes
    settings: PerceptionSettings
    by_skill: SkillMeasure
    bystanders: Bystanders | None = None
    _cache: AnswerCache = field(default_factory=AnswerCache)
    _requirements: dict[Requirement, None] = field(default_factory=dict)  # of every stage so far
    _reported: Snapshot | None = None
    _grasp_events: int = 0  # of the jaws, by then

    def begin(self, now: Snapshot, planned: Iterable[Requirement]) -> None:
        """Call this before each request. The first one that queries the views is the start."""
        if self.bystanders is None or not self.inventory.answers:
            self.inventory.posed_frames = now.frame_set.posed_frames
            self.bystanders = Bystanders(self.inventory, now)
        self.bystanders.note(self.tracker.tracks)
        self._requirements |= dict.fromkeys(planned)

    def allow_motion_at(self, grip_m: Array) -> None:
        """Allow the mechanism that is gripped at this base-frame point to move."""
        assert self.bystanders is not None
        self.bystanders.handles.add(tuple(grip_m.tolist()))

    async def measure(
        self, ids: Ids, now: Snapshot, requirements: Sequence[Requirement]
    ) -> list[Measurement]:
        """A measurement for each requirement, on an observation later than every query."""
        return await self._evaluation(ids, now).measure(requirements)

    async def inspect(
        self, ids: Ids, now: Snapshot, requirements: Sequence[Requirement]
    ) -> SceneReport:
        """As `measure`, with what the same observation shows of the rest of the table."""
        assert self.bystanders is not None
        self._requirements |= dict.fromkeys(requirements)
        current, watched = self._evaluation(ids, now), False
        receivers = {
            key(each.reference): each.reference for each in requirements if each.relation in INTO
        }
        for left in range(MOST_QUESTIONS + 1, -1, -1):
            measurements = await current.measure(requirements)
            before = set(self.tracker.tracks)
            named = await self._named(current)
            where = await self.bystanders.find(current, named, receivers)
            effects = self._effects(current, where, named, receivers)
            strays = [each.phrase for each in effects if each.kind is EffectKind.IN_RECEIVER]
            if not left:
                break
            if where.needs_a_question:
                await current.count(EVERYTHING)
            elif not (strays and await self._seek_named(current, named)):
                shifting = any(where.found[each].status is TrackStatus.SEEN for each in strays)
                if watched or (before.issuperset(strays) and not shifting):
                    break
                watched = True
                for _ in range(2):  # a velocity takes three positions
                    await current.frames_after(_WATCH_S)
                    await self.tracker.follow(current.frame_set, current.robot, strays)
                continue
            await current.frames_after(MOMENT_S)
        if where.needs_a_question:
            measurements = [
                _doubted(found, each) if key(each.reference) in where.unexplained else found
                for found, each in zip(measurements, requirements, strict=True)
            ]
        changed = self._reported is not None and (await current.since(self._reported)).found
        if self._reported and self._grasp_events == self.tracker.grasp_state.grasp_events:
            pairs = zip(measurements, requirements, strict=True)
            measurements = [_unless_swapped(*each, current, self._reported) for each in pairs]
        self._reported, self._grasp_events = current.now, self.tracker.grasp_state.grasp_events
        return SceneReport(tuple(measurements), (*effects, *_clinging(current)), changed)

    async def everything(self, ids: Ids, now: Snapshot) -> list[Track]:
        """A new list of all objects, which later reports use too."""
        current = self._evaluation(ids, now)
        await current.count(EVERYTHING)
        return [each.track for each in current.members(EVERYTHING)]

    def _evaluation(self, ids: Ids, now: Snapshot) -> Evaluation:
        return Evaluation(
            ids,
            now.frame_set,
            now.robot,
            self.tracker,
            self._cache,
            settings=self.settings,
            by_skill=self.by_skill,
        )

    def _phrases(self) -> tuple[list[str], list[str]]:
        """The objects and the kinds that any requirement of the mission has named."""
        wanted = self._requirements
        objects = [each.subject for each in wanted if each.count is None]
        objects += [each.reference for each in wanted]
        objects += self.tracker.supports.landmarks([e for each in wanted for e in each.places])
        kinds = [each.subject for each in wanted if each.count is not None]
        return list(filter(key, objects)), list(filter(key, kinds))

    async def _named(self, current: Evaluation) -> dict[str, TrackUpdate | None]:
        objects, kinds = self._phrases()
        names = list(dict.fromkeys(map(key, objects)))
        rest = [each for each in names if each not in current.seen]
        followed = await self.tracker.follow(current.frame_set, current.robot, rest)
        for kind in kinds:
            if any(each.name not in current.seen for each in current.members(kind)):
                followed |= await current.follow_kind(kind)
        return dict.fromkeys(names) | followed | current.seen

    async def _seek_named(self, current: Evaluation, named: dict[str, TrackUpdate | None]) -> bool:
        """Locate lost named objects, since a stray may be one. Returns whether it asked."""
        objects, kinds = self._phrases()
        held = current.robot.load.phrase if current.robot.load else None
        known = {held, *located(named)}
        lost = {key(each): each for each in objects if key(each) not in known}
        asked = await current.ask(list(lost.values()), {})
        for kind in kinds:
            kept = self._cache.kinds.get(key(kind))
            if kept is None or kept.grasp_events != self.tracker.grasp_state.grasp_events:
                await current.count(kind)
                asked = True
        return asked

    def _effects(
        self,
        current: Evaluation,
        where: ObjectLocations,
        named: dict[str, TrackUpdate | None],
        receivers: dict[str, str],
    ) -> list[SideEffect]:
        """The side effects, without any object that may be a named one which is not located."""
        unlocated = [each for name, each in named.items() if name not in where.named]
        counted = {each.name for kind in self._phrases()[1] for each in current.members(kind)}
        members = [each.track for name, each in named.items() if each and name in counted]
        found = {
            phrase: each
            for phrase, each in where.found.items()
            if not _is_among(each.track, members)
            and not any(
                resemblance(other.track, each.track) if other else each.status is TrackStatus.HIDDEN
                for other in unlocated
            )
        }
        missing = {p: each for p, each in where.missing.items() if not _is_among(each, members)}
        where = replace(where, found=found, missing=missing)
        return side_effects(where, receivers, current.frame_set.time_s, self.settings.near_m)


def _is_among(track: Track, members: Sequence[Track]) -> bool:
    """Look-alikes that touch are measured poorly, so a label or a shared place is enough."""
    return any(
        key(each.label) == key(track.label) or measurements_of(each, each.located.solid, [track])
        for each in members
    )


def _doubted(found: Measurement, requirement: Requirement) -> Measurement:
    if found.truth is not Truth.TRUE:
        return found
    doubt = f"something else may be in '{requirement.reference}', and the scene keeps changing"
    return Measurement(Truth.UNKNOWN, f"{found.evidence}, but {doubt}")


def _unless_swapped(
    found: Measurement, requirement: Requirement, current: Evaluation, then: Snapshot
) -> Measurement:
    """Unknown if the subject's colour has changed since the observation that the model saw."""
    names = [key(requirement.subject)]
    if requirement.count is not None:
        names = [each.name for each in current.members(requirement.subject)]
    tracks = (current.seen[name].track for name in names if name in current.seen)
    resting = (each.located.solid for each in tracks if not each.is_moving)
    if found.truth is Truth.TRUE and any(
        is_recoloured(e, then, current.frame_set) for e in resting
    ):
        doubt = "its colour has changed since the last look"
        return Measurement(Truth.UNKNOWN, f"{found.evidence}, but {doubt}")
    return found


def _clinging(current: Evaluation) -> list[SideEffect]:
    points = current.clinging
    if points is None:
        return []
    phrase, table = current.clinging_phrase, current.robot.rig.table
    height_m = float((points[:, 2] - table.z_at(points)).min())
    what = f"'{phrase}'" if phrase else "something"
    text = f"{what} hangs from the fingers, {mm(height_m)} above the table"
    return [SideEffect(EffectKind.CLINGING, phrase, "", text)]
