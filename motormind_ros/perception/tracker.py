"""Keeps one mission's tracks true, and decides when that takes a question to the model."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.core.scene import Mount
from motormind_ros.core.values import Ids, Narrator
from motormind_ros.perception.body import Body
from motormind_ros.perception.finder import Finder, Hints
from motormind_ros.perception.fusion import is_payload, refined
from motormind_ros.perception.look import Look
from motormind_ros.perception.solid import Located
from motormind_ros.perception.tracks import Track, key

_MOST_PHRASES = 8  # in one question
_UNDER_TOOL_M = 0.1


@dataclass
class Tracker:
    mission: str
    finder: Finder
    tell: Narrator
    tracks: dict[str, Track] = field(default_factory=dict)
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)

    def get(self, phrase: str) -> Track | None:
        return self.tracks.get(key(phrase))

    def hints(self, phrases: Sequence[str]) -> Hints:
        """A phrase that names a place stops fitting once the robot has moved anything."""
        moved = any(track.moved for track in self.tracks.values())
        known = {phrase: self.get(phrase) if moved else None for phrase in phrases}
        return {
            phrase: (track.label, track.located.solid) if track else None
            for phrase, track in known.items()
        }

    async def ensure(
        self,
        ids: Ids,
        look: Look,
        body: Body,
        needed: Sequence[str],
        later: Sequence[str],
        afresh: bool,
    ) -> list[str]:
        """Locate what is needed, and in the same question what will be. Returns what is missing."""
        tracks = {phrase: self.get(phrase) for phrase in needed}
        unknown = await asyncio.to_thread(
            lambda: [
                phrase
                for phrase, track in tracks.items()
                if afresh or track is None or _needs_a_look(track, ids, look)
            ]
        )
        if not unknown:
            return []
        extra = [phrase for phrase in later if self.get(phrase) is None]
        asked = {key(phrase): phrase for phrase in [*unknown, *extra]} | {
            key(phrase): phrase for phrase in unknown
        }
        hints = self.hints(list(asked.values())[:_MOST_PHRASES])
        missing = []
        for phrase, found in (await self.finder.find(ids, look, body, hints)).items():
            earlier = self.get(phrase)
            if found:
                self.keep(ids, phrase, Track.chosen(found, earlier))
            elif earlier and _may_be_hidden(earlier.located, body):
                note = "no camera sees it now, perhaps for the gripper; this is where it last was"
                self.tracks[key(phrase)] = replace(earlier, stale=True, remarks=(note,))
            elif phrase in unknown:
                self.tracks.pop(key(phrase), None)
                missing.append(phrase)
        return missing

    def keep(self, ids: Ids, phrase: str, track: Track) -> None:
        self.tracks[key(phrase)] = replace(track, attempt=ids.attempt)
        located, solid = track.located, track.located.solid
        self.tell(
            ids,
            "fix",
            f"{phrase}: x {solid.xy[0] * 1e3:.0f}, y {solid.xy[1] * 1e3:.0f} mm "
            f"± {located.error_m * 1e3:.0f}, {solid.length * 1e3:.0f} × {solid.width * 1e3:.0f} × "
            f"{solid.height * 1e3:.0f} mm, by {located.method} ({', '.join(located.cameras)})"
            + "".join(f"; {remark}" for remark in track.remarks),
        )

    async def look_closely(self, ids: Ids, look: Look, body: Body, phrase: str) -> None:
        """Refine a track with the wrist camera, once, whatever that shows."""
        track = self.tracks[key(phrase)]
        shot = look.mounted(Mount.WRIST)[0]
        # From here the phrase's landmarks are out of view. But a doubted choice is not suggested.
        hint = (track.label, track.located.solid) if track.confirmed else None
        sighting = (await self.finder.sightings(ids, look, shot, {phrase: hint})).get(phrase)
        better = None
        if sighting and not is_payload(sighting, body):
            better = await asyncio.to_thread(refined, track.located, sighting)
        if better:
            remarks = () if track.rivals else track.remarks
            track = replace(track, located=better, rivals=(), confirmed=True, remarks=remarks)
            self.keep(ids, phrase, replace(track, looked_closely=True))
        elif track.rivals and body.load is None:
            other = Track.chosen(track.rivals, None)
            note = "the wrist camera did not confirm the first choice, so this is the other view's"
            self.keep(ids, phrase, replace(other, rivals=(), remarks=(note,)))
        else:
            note = "the wrist camera did not confirm it from close up"
            self.tracks[key(phrase)] = replace(
                track, looked_closely=True, remarks=(*track.remarks, note)
            )


def _needs_a_look(track: Track, ids: Ids, look: Look) -> bool:
    """A doubt is worth one more question in each attempt, since the arm has moved meanwhile."""
    doubted = not (track.confirmed or track.moved) and len(look.shots) > 1
    return track.stale or (doubted and track.attempt != ids.attempt) or track.is_gone(look)


def _may_be_hidden(located: Located, body: Body) -> bool:
    tcp = body.arm.pose.position
    low = tcp[2] < located.solid.top + _UNDER_TOOL_M / 2
    return bool(low and located.solid.outside_by(tcp) < _UNDER_TOOL_M)
