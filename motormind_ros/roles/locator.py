"""The locator: one unmarked image in, labelled boxes and a choice for each phrase out."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.asking import Asker, BoxReader, Rejected, Reply, Request, Role
from motormind_ros.core.formatting import quoted, short_label
from motormind_ros.core.observations import Mount
from motormind_ros.perception.localization.boxes import EVERYTHING, Detection, Query, Wanted
from motormind_ros.perception.tracking.early_list import Entry
from motormind_ros.perception.tracking.tracks import key
from motormind_ros.roles.executor.image_directions import bearings
from motormind_ros.roles.requests import prompt


class Listed(Reply):
    """One object that the model sees."""

    label: str
    box: list[float]


class Choice(Reply):
    """Which listed object a phrase means."""

    phrase: int
    object: int  # a position in `objects`, from 1; 0 if it is not shown


class LocatorReply(Reply):
    """Every object in the image, and the choice for each phrase."""

    objects: list[Listed]
    choices: list[Choice]


class ListedWithKind(Reply):
    """One object, with the part of its label that a phrase must have too."""

    label: str
    kind: str
    box: list[float]


class ListReply(Reply):
    """Every object in the image, before any phrase is known."""

    objects: list[ListedWithKind]


def _was_labelled_otherwise(wanted: Wanted) -> bool:
    return key(wanted.label) not in ("", key(wanted.phrase))


def _phrase(number: int, wanted: Wanted) -> str:
    line = f"Phrase {number}: {quoted(wanted.phrase)}"
    if wanted.every:
        line += "\n  Note: choose every object that fits."
    if _was_labelled_otherwise(wanted):
        line += f"\n  Note: earlier this meant {quoted(wanted.label)}."
    if wanted.expected:
        x, y = wanted.expected
        line += f"\n  Note: it is expected {x:.0%} of the way across the image and {y:.0%} down."
    return line


def _phrased(query: Query) -> list[Wanted]:
    """The model lists every object anyway, so that needs no phrase."""
    return [each for each in query.wanted if each.phrase != EVERYTHING]


def _view_lines(query: Query, boxes: BoxReader) -> list[str]:
    camera = (
        "on the robot's wrist, looking down; the gripper's own fingers may be in view"
        if query.view.mount is Mount.WRIST
        else "fixed beside the table"
    )
    return [f"Camera: {query.view.camera}, {camera}.", f"Boxes: {boxes.describe(query.view)}"]


def build_request(query: Query, boxes: BoxReader) -> Request[LocatorReply]:
    """The question about one view, with boxes in the convention of the locator's model."""
    lines = _view_lines(query, boxes)
    phrased = _phrased(query)
    phrases = [_phrase(number, wanted) for number, wanted in enumerate(phrased, 1)]
    if phrases:
        lines += [f"Directions: {bearings(query.posed.pose)}.", *phrases]
    system = (
        f"{prompt('locator')}\n{prompt('locator_choices' if phrases else 'locator_no_choices')}"
    )
    if any(each.every for each in phrased):
        system += prompt("locator_every")
    if any(each.expected or _was_labelled_otherwise(each) for each in phrased):
        system += prompt("locator_earlier")
    parts = (query.view, "\n".join(lines))
    return Request(Role.LOCATOR, query.ids, system, parts, LocatorReply)


def _in_one_view(found: Sequence[Detection]) -> list[Detection]:
    return [replace(each, listed=tuple(other.box for other in found)) for each in found]


def _sound(
    objects: Sequence[Listed], chosen: Collection[int], query: Query, boxes: BoxReader
) -> dict[int, Detection]:
    """Those with a usable box, by their position from 1. Raises `Rejected` for a chosen one."""
    sound = {}
    for number, each in enumerate(objects, 1):
        try:
            sound[number] = Detection(short_label(each.label), boxes.to_unit(each.box, query.view))
        except Rejected:
            if number in chosen:
                raise
    return dict(zip(sound, _in_one_view(list(sound.values())), strict=True))


def read_reply(reply: LocatorReply, query: Query, boxes: BoxReader) -> dict[str, Detection]:
    """Only the chosen boxes must be sound. Raises `Rejected`."""
    phrased = _phrased(query)
    count = len(phrased)
    given = Counter(choice.phrase for choice in reply.choices)
    repeated = [n for n, each in enumerate(phrased, 1) if given[n] > 1 and not each.every]
    if phrased and (repeated or set(given) != set(range(1, count + 1))):
        raise Rejected(
            f"`choices` needs exactly one entry for each phrase number from 1 to {count}; only a "
            "phrase whose note asks for every object may have more"
        )
    choices = dict.fromkeys(reply.choices if phrased else ())
    for choice in choices:
        if not 0 <= choice.object <= len(reply.objects):
            raise Rejected(
                f"phrase {choice.phrase} chooses object {choice.object}, but `objects` has "
                f"{len(reply.objects)} entries; count from 1, or write 0 for none"
            )
    sound = _sound(reply.objects, {each.object for each in choices}, query, boxes)
    found = {EVERYTHING: list(sound.values())} if sound and count < len(query.wanted) else {}
    for choice in choices:
        if choice.object:
            found.setdefault(phrased[choice.phrase - 1].phrase, []).append(sound[choice.object])
    return {phrase: replace(first, others=tuple(rest)) for phrase, (first, *rest) in found.items()}


@dataclass(frozen=True)
class Locator:
    """The model as the source of boxes."""

    asker: Asker

    async def find(self, query: Query) -> dict[str, Detection]:
        boxes = self.asker.boxes(Role.LOCATOR)
        return await self.asker.ask(
            build_request(query, boxes), lambda reply: read_reply(reply, query, boxes)
        )

    async def list_all(self, query: Query, task: str, needed: asyncio.Event) -> Sequence[Entry]:
        """Every object in the view, labelled with the task's words for it. No phrase is known yet.

        An unsound box goes back to the model, since it may be that of a look-alike.
        """
        boxes = self.asker.boxes(Role.LOCATOR)

        def entries(reply: ListReply) -> list[Entry]:
            found = [
                Detection(short_label(each.label), boxes.to_unit(each.box, query.view))
                for each in reply.objects
            ]
            return [*map(Entry, (each.kind for each in reply.objects), _in_one_view(found))]

        system = prompt("locator") + prompt("locator_list")
        parts = (query.view, "\n".join([*_view_lines(query, boxes), f"Task: {quoted(task)}"]))
        request = Request(Role.LOCATOR, query.ids, system, parts, ListReply, needed)
        return await self.asker.ask(request, entries)
