"""From phrases to candidate objects, with as few questions as the views allow."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from motormind_ros.core.scene import Mount
from motormind_ros.core.values import Ids
from motormind_ros.perception.body import Body
from motormind_ros.perception.boxes import BoxSource, Query, Sighting, Wanted
from motormind_ros.perception.fusion import Candidate, Evidence, candidates, evidence_from
from motormind_ros.perception.look import Look
from motormind_ros.perception.shot import Shot
from motormind_ros.perception.solid import Solid

Hints = Mapping[str, tuple[str, Solid] | None]  # for each phrase, its earlier label and place


@dataclass(frozen=True)
class Finder:
    source: BoxSource

    async def sightings(
        self, ids: Ids, look: Look, shot: Shot, hints: Hints
    ) -> dict[str, Sighting]:
        wanted = [_wanted(phrase, hint, shot) for phrase, hint in hints.items()]
        found = await self.source.find(Query(ids, look.view(shot), tuple(wanted), shot))
        return {phrase: Sighting.of(shot, found[phrase]) for phrase in hints if phrase in found}

    async def find(
        self, ids: Ids, look: Look, body: Body, hints: Hints
    ) -> dict[str, list[Candidate]]:
        """For each phrase, the objects that views point at, those with the most views first.

        The fixed views are asked side by side. The wrist joins them where it is one of the only
        two views, and is otherwise asked only about what they leave in doubt.
        """
        first, spare = look.mounted(Mount.FIXED), look.mounted(Mount.WRIST)
        if len(first) < 2:
            first, spare = first + spare, []
        views: dict[str, list[Evidence]] = {phrase: [] for phrase in hints}
        found = await self._ask(ids, look, first, body, hints, views)
        doubted = {
            phrase: hint
            for phrase, hint in hints.items()
            if not found[phrase] or len(found[phrase][0].views) < 2
        }
        if doubted and spare:
            found |= await self._ask(ids, look, spare, body, doubted, views)
        return found

    async def _ask(
        self,
        ids: Ids,
        look: Look,
        shots: Sequence[Shot],
        body: Body,
        hints: Hints,
        views: dict[str, list[Evidence]],
    ) -> dict[str, list[Candidate]]:
        tasks = [asyncio.ensure_future(self.sightings(ids, look, shot, hints)) for shot in shots]
        try:
            answers = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()

        def measure() -> dict[str, list[Candidate]]:
            for answer in answers:
                for phrase, sighting in answer.items():
                    if evidence := evidence_from(sighting, body):
                        views[phrase].append(evidence)
            return {each: candidates(views[each], body, not look.use_depth) for each in hints}

        return await asyncio.to_thread(measure)


def _wanted(phrase: str, hint: tuple[str, Solid] | None, shot: Shot) -> Wanted:
    if hint is None:
        return Wanted(phrase)
    label, solid = hint
    if not shot.shows(solid.centre):
        return Wanted(phrase, label)
    x, y = shot.project(solid.centre)[0] / shot.size_px
    return Wanted(phrase, label, (x, y))
