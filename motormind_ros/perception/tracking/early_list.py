"""The list of the objects, asked for on the planner's own pictures while it plans.

A phrase of the plan then needs no question if it fits exactly one label in every listed view.
Anything less clear goes to the locator as usual.
"""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.observations import Mount
from motormind_ros.core.values import Clock, Ids
from motormind_ros.perception.camera.frame_set import FramesAfter, FrameSet
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import EVERYTHING, BoxSource, Detection, Query
from motormind_ros.perception.tracking.tracker import MOMENT_S

# Lists a view's objects, labelled in a task's words. The event is set once that is waited for.
Lister = Callable[[Query, str, asyncio.Event], Awaitable[Sequence[Detection]]]

# A wait for the lists that is this share of the plan's own time means that they queued behind it.
_QUEUED_SHARE = 0.75
_HEAD_START_S = 0.1  # for the planner's request, so that it leads a server's queue
_LEAST_QUEUED_S = 0.5  # with a quick model, a wait says more of the cameras than of the server


@dataclass
class _Listing:
    mission: str
    frame_set: FrameSet
    began_s: float
    soon: "asyncio.Future[FrameSet]"  # a moment after `frame_set`, which shows what moves
    needed: asyncio.Event = field(default_factory=asyncio.Event)
    later: Sequence[FrameSet] = ()  # oldest first; given once the list is in use
    lists: dict[PosedFrame, "asyncio.Future[Sequence[Detection]]"] = field(default_factory=dict)


class EarlyList:
    """A `BoxSource` that answers from the list where it can, and otherwise passes questions on."""

    def __init__(
        self, source: BoxSource, lister: Lister, frames_after: FramesAfter, clock: Clock
    ) -> None:
        self._source, self._lister = source, lister
        self._frames_after, self._clock = frames_after, clock
        self._listing: _Listing | None = None
        self._starting: asyncio.Future[None] | None = None
        self._mission = ""
        self._server_queues = False  # then a list that is not used would cost its whole time

    def on_planning(self, ids: Ids, task: str, frame_set: FrameSet) -> None:
        """Call this with each observation of the planner's. A second one outdates the first."""
        self.drop()
        if ids.mission != self._mission and not self._server_queues:
            soon = asyncio.ensure_future(self._frames_after(frame_set.time_s + MOMENT_S))
            soon.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._listing = _Listing(ids.mission, frame_set, self._clock.now(), soon)
            self._starting = asyncio.ensure_future(self._start(ids, task, self._listing))
        self._mission = ids.mission

    def drop(self) -> None:
        """Forget the list, and hang up on whatever of it is still being asked."""
        if self._listing and self._starting:
            self._starting.cancel()
            self._listing.soon.cancel()
            for each in self._listing.lists.values():
                each.cancel()
        self._listing = None

    async def _start(self, ids: Ids, task: str, listing: _Listing) -> None:
        frame_set = listing.frame_set
        await self._clock.sleep(_HEAD_START_S)
        fixed = await asyncio.to_thread(frame_set.mounted, Mount.FIXED)
        for posed in fixed if len(fixed) > 1 else frame_set.posed_frames:
            query = Query(ids, frame_set.view(posed), (), posed)
            listing.lists[posed] = asyncio.ensure_future(self._list(query, task, listing))

    async def _list(self, query: Query, task: str, listing: _Listing) -> Sequence[Detection]:
        with contextlib.suppress(MotorMindError):  # the usual question meets it again, and tells
            return await self._lister(query, task, listing.needed)
        return ()

    async def settles(
        self, mission: str, needed: Sequence[str], later: Sequence[str], now: FrameSet
    ) -> tuple[FrameSet, list[str]] | None:
        """The listed observation, and the phrases that it settles, if `needed` are among them."""
        listing, starting = self._listing, self._starting
        if not (listing and starting and listing.mission == mission and needed):
            return None
        listing.needed.set()
        needed_s = self._clock.now()
        phrases = list(dict.fromkeys([*needed, *later]))
        await asyncio.wait([starting])
        await asyncio.wait([listing.soon])
        pending = set(listing.lists.values())
        while pending and set(needed) <= set(phrases):
            done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
            lists = [() if each.cancelled() else each.result() for each in done]
            phrases = [each for each in phrases if all(chosen(each, one) for one in lists)]
        least_s = max(_QUEUED_SHARE * (needed_s - listing.began_s), _LEAST_QUEUED_S)
        self._server_queues = self._clock.now() - needed_s > least_s
        if self._listing is not listing or not (listing.lists and set(needed) <= set(phrases)):
            return None
        listing.later = listing.soon.result(), now
        return listing.frame_set, phrases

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
        first, *rest = listed = self._listing.lists[query.posed].result()
        found = {each.phrase: chosen(each.phrase, listed) for each in query.wanted}
        everything = {EVERYTHING: replace(first, others=tuple(rest))}
        return everything | {phrase: each for phrase, each in found.items() if each}


def chosen(phrase: str, listed: Sequence[Detection]) -> Detection | None:
    """The object whose label has the phrase's words in their order, if there is exactly one."""

    def fits(label: str) -> bool:
        rest = iter(_words(label))
        return all(word in rest for word in _words(phrase))

    fitting = [each for each in listed if fits(each.label)]
    return fitting[0] if len(fitting) == 1 and _words(phrase) else None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())
