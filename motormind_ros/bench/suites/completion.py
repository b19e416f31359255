"""Is the task finished now? The verifier answers by each route and option, on the same moments."""

import asyncio
import itertools
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from motormind_ros.bench.moments.asking import (
    UNANSWERED,
    MeteredAsker,
    Models,
    Row,
    accuracy,
    cost_of,
    model_name,
    over_layouts,
    scored,
)
from motormind_ros.bench.moments.posed_world import PosedWorld
from motormind_ros.bench.moments.situations import Moment, kinds_for, pose_moment
from motormind_ros.bench.runner.journal import described
from motormind_ros.core.asking import ModelCall
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.observations import (
    CloseUp,
    MarkedObject,
    Measurement,
    Observation,
    SceneReport,
)
from motormind_ros.core.plan import Need, Requirement
from motormind_ros.core.settings.verifier import Route, VerifierSettings
from motormind_ros.core.values import Ids, Truth
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.service import PerceptionService
from motormind_ros.roles.locator import Locator
from motormind_ros.roles.verifier.judging import Verifier
from motormind_ros.roles.verifier.weighing import UNMEASURED
from motormind_ros.ros.setup import Setup
from motormind_ros.skills.registry import skill_of

MOMENTS = 500
_NO_LOG = ("not recorded",)
_Magnified = tuple[Sequence[MarkedObject], Sequence[CloseUp]]


def run(setup: Setup, episodes: int | None, seed: int, out: Path) -> dict[str, Any]:
    """Each route's accuracy, latency and cost. An episode is one posed moment."""
    count, each = min(episodes or MOMENTS, MOMENTS), len(kinds_for(seed))
    seeds, ways = range(seed, seed + math.ceil(count / each)), ways_of(setup)

    async def work(posed: PosedWorld, models: Models) -> list[Row]:
        kinds = kinds_for(posed.seed)[: count - (posed.seed - seed) * each]
        return await _layout(posed, models, ways, kinds)

    rows = asyncio.run(over_layouts(setup, out, f"{seed} {count} {list(ways)}", seeds, work))
    return {
        "suite": "completion",
        "model": model_name(setup),
        "profile": setup.profile,
        "settings": described(setup),
        "episodes": rows,
        "by_kind": _by_kind(rows),
        "summary": summary(rows),
    }


def ways_of(setup: Setup) -> dict[str, VerifierSettings]:
    """Each route alone and with each option. A setting that the user gave is held fixed."""
    base = setup.settings.verifier

    def tried(name: str, *values: Any) -> Sequence[Any]:
        return [getattr(base, name)] if f"verifier.{name}" in setup.overrides else values

    pairs = list(itertools.product(tried("facts", False, True), tried("checklist", False, True)))
    ways = {}
    for route in tried("route", *get_args(Route)):
        for facts, checklist in pairs[:3]:  # each option, but not both at once
            options = {"route": route, "checklist": checklist, "facts": facts}
            name = route + "+checklist" * checklist + "+facts" * facts
            ways[name] = base.model_copy(update=options | {"measure_requirements": False})
    if base.measure_requirements:
        ways[f"geometry, then {base.route}"] = base
    return ways


@dataclass
class _Geometry:
    measurement: Measurement = UNMEASURED
    seen: Observation | None = None  # its last capture, since it may wait for things to settle
    finished: bool = False  # the label then
    latency_s: float = 0.0
    calls: Sequence[ModelCall] = ()
    marking_calls: list[ModelCall] = field(default_factory=list)  # made only in a dispute
    magnify: Callable[[Sequence[str]], Awaitable[_Magnified]] | None = None

    async def close_ups(self, phrases: Sequence[str]) -> _Magnified:
        return await self.magnify(phrases) if self.magnify else ((), ())


async def _measured(posed: PosedWorld, models: Models, moment: Moment) -> _Geometry:
    """From cold: unlike in a mission, perception has not followed these objects."""
    captures = [moment.now]

    async def frames_after(time_s: float) -> FrameSet:
        posed.wait(time_s - posed.world.time)
        captures.append(posed.capture())
        return captures[-1]

    settings = posed.settings
    locator = Locator(models.client(settings.verifier.endpoints(settings.model)))
    service = PerceptionService(
        posed.rig,
        settings.perception,
        locator,
        posed.rig.arm.model.skeleton,
        lambda *_, **__: None,
        frames_after,
        skill_of,
    )
    service.on_arm_state(moment.now.arm)
    first, began_s, world_s = len(models.calls), time.monotonic(), posed.world.time
    try:
        (found,) = await service.measure(Ids("bench"), moment.now, [posed.requirement])
    except MotorMindError as error:
        if error.code not in UNANSWERED:
            raise
        found = UNMEASURED
    calls = models.calls[first:]
    # The views are located side by side, so the slowest call is all that the model adds.
    working_s = max([time.monotonic() - began_s, *(call.latency_s for call in calls)])
    latency_s = working_s + posed.world.time - world_s
    seen = moment.now if found.truth is Truth.UNKNOWN else captures[-1]
    geometry = _Geometry(found, seen.observation, posed.finished(), latency_s, calls)

    async def magnify(phrases: Sequence[str]) -> _Magnified:
        before = len(models.calls)
        magnified = await service.magnify(Ids("bench"), seen, phrases)
        geometry.marking_calls += models.calls[before:]
        return magnified

    geometry.magnify = magnify
    return geometry


@dataclass
class _Playback:
    """The verifier's frames, measurements and clock: the moment comes once it has waited."""

    views: list[Observation] = field(default_factory=list)
    geometry: _Geometry = field(default_factory=_Geometry)

    def now(self) -> float:
        return 0.0

    async def sleep(self, seconds: float) -> None:
        self.views = self.views[-1:]

    async def observe(self, ids: Ids) -> Observation:
        return self.views[0]

    async def measure(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> list[Measurement]:
        return [self.geometry.measurement]

    async def inspect(
        self, ids: Ids, observation_id: str, requirements: Sequence[Requirement]
    ) -> SceneReport:
        return SceneReport((self.geometry.measurement,))

    async def magnify(self, ids: Ids, observation_id: str, phrases: Sequence[str]) -> _Magnified:
        return await self.geometry.close_ups(phrases)

    async def identify(self, ids: Ids, phrase: str, number: int, former: str) -> None:
        """Nothing is repaired here, and the other rows share the tracks."""


class _Way:
    """One verifier for a whole layout, so that its checklist is written once for each start."""

    def __init__(self, posed: PosedWorld, models: Models, settings: VerifierSettings) -> None:
        self._posed, self._settings, self._senses = posed, settings, _Playback()
        self._asker = MeteredAsker(models, settings.endpoints(posed.settings.model))
        self._verifier = Verifier(self._senses, self._asker, posed.rig, settings, self._senses)

    async def check(self, moment: Moment, start: Observation, geometry: _Geometry) -> Row:
        settings, asker, posed = self._settings, self._asker, self._posed
        settled = settings.measure_requirements and geometry.measurement.truth is not Truth.UNKNOWN
        self._senses.views = [
            geometry.seen if settled and geometry.seen else moment.now.observation
        ]
        if settings.earlier_s and not settled:
            self._senses.views.insert(0, moment.earlier)
        self._senses.geometry, asker.calls, asker.unanswered = geometry, [], False
        ids = Ids(start.id)
        self._verifier.begin(ids, posed.instruction, start)
        asked = ids, posed.instruction, [posed.requirement], _NO_LOG
        verdict = await self._verifier.judge_task(*asked)
        if verdict.needs is Need.EVIDENCE and verdict.objections:  # a mission would ask once more
            verdict = await self._verifier.judge_task(*asked, objections=verdict.objections)
        if verdict.needs is Need.MODEL:
            raise MotorMindError(Code.MODEL_UNREACHABLE, verdict.reason)
        before = geometry if settings.measure_requirements or settings.facts else _Geometry()
        asker.calls += geometry.marking_calls if verdict.objections else []
        latency_s = before.latency_s + sum(call.latency_s for call in asker.calls)
        silent = asker.unanswered and not (settled or verdict.done)  # "not done" only by default
        return {
            "done": verdict.done,
            "right": not silent and verdict.done == (geometry if settled else moment).finished,
            "unanswered": asker.unanswered,
            "reason": verdict.reason,
        } | cost_of([*before.calls, *asker.calls], latency_s)


async def _layout(
    posed: PosedWorld, models: Models, settings: dict[str, VerifierSettings], kinds: Sequence[str]
) -> list[Row]:
    ways = {name: _Way(posed, models, each) for name, each in settings.items()}
    measuring = any(each.measure_requirements or each.facts for each in settings.values())
    rows, first = [], None
    for kind in kinds:
        moment = pose_moment(posed, kind)
        first = first or moment.now.observation
        start = moment.start or first
        geometry = await _measured(posed, models, moment) if measuring else _Geometry()
        checks = {name: await way.check(moment, start, geometry) for name, way in ways.items()}
        if measuring:
            checks["geometry"] = _geometry_check(geometry)
        about = {"task": posed.instruction, "seed": posed.seed, "kind": kind}
        rows.append(about | {"finished": moment.finished, "checks": checks})
    return rows


def _geometry_check(geometry: _Geometry) -> Row:
    """Unknown is no answer, so it is never right."""
    truth = geometry.measurement.truth
    unknown = truth is Truth.UNKNOWN
    return {
        "done": truth is Truth.TRUE,
        "right": not unknown and (truth is Truth.TRUE) == geometry.finished,
        "unanswered": unknown,
        "reason": geometry.measurement.evidence,
    } | cost_of(geometry.calls, geometry.latency_s)


def summary(rows: Sequence[Row]) -> Row:
    """Each route's scores, beside those of always giving the commoner answer."""
    finished = sum(row["finished"] for row in rows)
    commoner = 2 * finished > len(rows)
    result: Row = {"moments": len(rows), "finished": finished}
    result["constant"] = accuracy([row["finished"] == commoner for row in rows])
    for name in rows[0]["checks"]:
        checks = [row["checks"][name] for row in rows]
        false_done = sum(check["done"] and not check["right"] for check in checks)
        result[name] = scored(checks) | {"false_done": false_done}
    return result


def _by_kind(rows: Sequence[Row]) -> Row:
    """For each kind of moment: how many there are, and how many each way got right."""
    kinds: dict[str, list[Row]] = {}
    for row in rows:
        kinds.setdefault(row["kind"], []).append(row["checks"])
    return {
        kind: {"moments": len(checks)}
        | {name: sum(each[name]["right"] for each in checks) for name in checks[0]}
        for kind, checks in kinds.items()
    }
