"""The list of the objects, asked for on the planner's own pictures while it plans.

A phrase of the plan then needs no question if it fits exactly one label in every listed view.
Anything less clear goes to the locator as usual.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.observations import Mount
from motormind_ros.core.values import Clock, Ids
from motormind_ros.perception.camera.frame_set import FramesAfter, FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import EVERYTHING, BoxSource, Detection, Query
from motormind_ros.perception.tracking.tracker import MOMENT_S

T = TypeVar("T")

# Both are shares of the time of the planner's reply.
_QUEUED_SHARE = 0.75  # a longer wait for a list means that it queued behind that
_GRACE_SHARE = 0.2  # of a second request of the planner's, which the lists may hold up
_HEAD_START_S = 0.05  # for the planner's request, so that it leads a server's queue
_LEAST_QUEUED_S = 0.5  # with a quick model, a wait says more of the cameras than of the server
PAUSE_MISSIONS = 10  # without a list, after one that queued and was of no use


class Entry(NamedTuple):
    """A listed object. `kind` is the part of its label that says what it is."""

    kind: str
    detection: Detection


# Lists a view's objects, labelled in a task's words. The event is set once that is waited for.
Lister = Callable[[Query, str, asyncio.Event], Awaitable[Sequence[Entry]]]


@dataclass
class _Listing:
    mission: str
    frame_set: FrameSet
    began_s: float
    needed: asyncio.Event = field(default_factory=asyncio.Event)
    looked_again: bool = False  # so the plan's phrases may be about a later scene
    later: Sequence[FrameSet] = ()  # oldest first; given once the list is in use
    lists: dict[PosedFrame, "asyncio.Future[Sequence[Entry]]"] = field(default_factory=dict)
    tasks: list["asyncio.Future[Any]"] = field(default_factory=list)
    started: "asyncio.Future[FrameSet | None]" = field(init=False)

    def spawn(self, work: Awaitable[T]) -> "asyncio.Future[T]":
        self.tasks.append(task := asyncio.ensure_future(work))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task


class EarlyList:
    """A `BoxSource` that answers from the list where it can, and otherwise passes questions on.

    `traced` is given what earlier missions have left, by name, so that a replay can repeat it.
    """

    def __init__(
        self,
        source: BoxSource,
        lister: Lister,
        frames_after: FramesAfter,
        clock: Clock,
        traced: Callable[[str, int], int],
    ) -> None:
        self._source, self._lister = source, lister
        self._frames_after, self._clock, self._traced = frames_after, clock, traced
        self._listing: _Listing | None = None
        self._mission = ""
        self._pause = 0  # missions

    def on_planning(self, ids: Ids, task: str, frame_set: FrameSet) -> None:
        """Call this with each observation of the planner's. Only a mission's first is listed."""
        if ids.mission == self._mission:
            if self._listing:
                self._listing.looked_again = True
            return
        self.drop()
        self._mission = ids.mission
        if pause := self._traced("list_pause", self._pause):
            self._pause = pause - 1
            return
        listing = self._listing = _Listing(ids.mission, frame_set, self._clock.now())
        listing.started = listing.spawn(self._start(ids, task, listing))

    def give_way(self) -> None:
        """The planner asks again. Hang up unless a list comes soon, or it may queue behind them."""
        if listing := self._listing:
            listing.spawn(self._drop_if_late(listing))

    def drop(self) -> None:
        """Forget the list, and hang up on whatever of it is still being asked."""
        for each in self._listing.tasks if self._listing else ():
            each.cancel()
        self._listing = None

    async def _start(self, ids: Ids, task: str, listing: _Listing) -> FrameSet | None:
        """Ask for the lists. Gives an observation of a moment later, which shows what moves."""
        frame_set = listing.frame_set
        head_start = listing.spawn(self._clock.sleep(_HEAD_START_S))
        with contextlib.suppress(MotorMindError):  # the usual question meets it again, and tells
            fixed = await asyncio.to_thread(frame_set.mounted, Mount.FIXED)
            await head_start
            for posed in fixed if len(fixed) > 1 else frame_set.posed_frames:
                query = Query(ids, frame_set.view(posed), (), posed)
                listing.lists[posed] = listing.spawn(self._list(query, task, listing))
            return await self._frames_after(frame_set.time_s + MOMENT_S)
        return None

    async def _list(self, query: Query, task: str, listing: _Listing) -> Sequence[Entry]:
        with contextlib.suppress(MotorMindError):
            return await self._lister(query, task, listing.needed)
        return ()

    async def _drop_if_late(self, listing: _Listing) -> None:
        await self._clock.sleep(
            _HEAD_START_S + _GRACE_SHARE * (self._clock.now() - listing.began_s)
        )
        if not (listing.needed.is_set() or any(each.done() for each in listing.lists.values())):
            self.drop()

    async def settles(
        self,
        mission: str,
        needed: Sequence[str],
        later: Sequence[str],
        now: FrameSet,
        changed_since: Callable[[FrameSet], Awaitable[bool]],
    ) -> tuple[FrameSet, list[str]] | None:
        """The listed observation, and the phrases that it settles, if `needed` are among them."""
        listing = self._listing
        if not (listing and listing.mission == mission and needed):
            return None
        listing.needed.set()
        needed_s = self._clock.now()
        await asyncio.wait([listing.started])
        if self._listing is not listing or (soon := listing.started.result()) is None:
            return None
        if listing.looked_again and await changed_since(listing.frame_set):
            return None
        phrases = await _fitting(listing, needed, later)
        if self._listing is not listing:
            return None
        if listing.lists and set(needed) <= set(phrases):
            listing.later = soon, now
            return listing.frame_set, phrases
        queued_s = max(_QUEUED_SHARE * (needed_s - listing.began_s), _LEAST_QUEUED_S)
        if self._clock.now() - needed_s > queued_s:
            self._pause = PAUSE_MISSIONS
        return None

    async def frames_after(self, time_s: float) -> FrameSet:
        """See `FramesAfter`. Those that have been taken since the list's come first."""
        kept = (e for e in self._listing.later if e.time_s >= time_s) if self._listing else iter(())
        return next(kept, None) or await self._frames_after(time_s)

    async def find(self, query: Query) -> Mapping[str, Detection]:
        """See `BoxSource`."""
        if self._listing and not self._listing.later:  # a real question goes first
            self.drop()
        if not (self._listing and query.posed in self._listing.lists):
            return await self._source.find(query)
        listed = self._listing.lists[query.posed].result()
        first, *rest = (each.detection for each in listed)
        found = {each.phrase: chosen(each.phrase, listed) for each in query.wanted}
        everything = {EVERYTHING: replace(first, others=tuple(rest))}
        return everything | {phrase: each for phrase, each in found.items() if each}


async def _fitting(listing: _Listing, needed: Sequence[str], later: Sequence[str]) -> list[str]:
    """The phrases that every list settles. It waits no longer than until one of `needed` is out."""
    phrases, pending = list(dict.fromkeys([*needed, *later])), set(listing.lists.values())
    while pending and set(needed) <= set(phrases):
        done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
        lists = [() if each.cancelled() else each.result() for each in done]
        phrases = [each for each in phrases if all(chosen(each, one) for one in lists)]
    return phrases


def chosen(phrase: str, listed: Sequence[Entry]) -> Detection | None:
    """The object whose kind the phrase names, and whose label has its words in their order.

    None if another label has those words too, or has only some of them and so may say less.
    """
    wanted = _words(phrase)

    def may_be(each: Entry) -> bool:
        label = set(_words(each.detection.label))
        return label.issuperset(wanted) or label.issubset(wanted)

    candidates = [each for each in listed if may_be(each)]
    if len(candidates) != 1:
        return None
    kind, label = _words(candidates[0].kind), iter(_words(candidates[0].detection.label))
    fits = kind and set(kind) <= set(wanted) and all(word in label for word in wanted)
    return candidates[0].detection if fits else None


def _words(text: str) -> list[str]:
    """Split at spaces only: a pattern for letters would cut the vowels out of some scripts."""
    return [word for each in text.casefold().split() if (word := each.strip(",.;:()'\""))]
