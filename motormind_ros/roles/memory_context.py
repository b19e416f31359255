"""The memory in a request, and the parts of a reply that go back to it."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Annotated

from pydantic import Field

from motormind_ros.core.asking import Rejected, Reply, Role
from motormind_ros.core.formatting import quoted
from motormind_ros.core.memory import Decision, Footage, Recollection, Spot
from motormind_ros.core.observations import View
from motormind_ros.core.rig import Rig
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.core.values import Ids
from motormind_ros.roles.pictures import changing_region, cropped, sharing
from motormind_ros.roles.requests import listed

_CHARS_PER_WORD = 12  # bounds text that has no spaces, such as Chinese
_OPENING_CHARS = 60
_SHOWN, _EARLIER = ("Demonstration", "demonstration"), ("Earlier frames", "earlier")
_WATCHED = ("Watched frames", "watched")


class Point(Reply):
    """A place in an image, in percent from its top-left corner."""

    across_pct: Annotated[float, Field(ge=0, le=100)]
    down_pct: Annotated[float, Field(ge=0, le=100)]


Points = Annotated[list[Point], Field(max_length=8)]


def spots(points: Iterable[Point]) -> tuple[Spot, ...]:
    """The model's points, as the memory takes them."""
    return tuple(Spot(each.across_pct / 100, each.down_pct / 100) for each in points)


def check_words(what: str, text: str, max_words: int) -> None:
    """A note is kept verbatim, so one that is too long goes back and is never cut."""
    words = max(len(text.split()), len(text) // _CHARS_PER_WORD)
    if words > max_words:
        raise Rejected(f"the {what} is {words} words long, and the limit is {max_words}")


def recalled_lines(
    recalled: Recollection, settings: MemorySettings, below: Sequence[str] = ()
) -> list[str]:
    """The log, notes and summary as a request's lines. `below` are later lines of that request."""
    lines = [
        *listed("Totals of the whole mission, counted by code", recalled.totals),
        *listed("Log, oldest first", (_unless_told(each, below) for each in recalled.log)),
    ]
    if recalled.summary:
        lines.append(f"Summary (advice, not evidence): {quoted(recalled.summary)}")
    verbatim = settings.uses("note_history")
    title = "Notes (advice, not evidence), oldest first" if verbatim else "Not yet in the summary"
    return [*lines, *listed(title, recalled.notes), *listed("Left out", recalled.remarks)]


def _unless_told(line: str, below: Sequence[str]) -> str:
    """A long line of the log is given whole only once in a request."""
    text = line.partition(": ")[2]
    if len(text) > 2 * _OPENING_CHARS and any(text in each for each in below):
        return (
            line.replace(text, textwrap.shorten(text, _OPENING_CHARS, placeholder=" ..."))
            + " (in full below)"
        )
    return line


def filmed_lines(rig: Rig, settings: MemorySettings) -> list[str]:
    """The line that names the camera whose frames the memory keeps, if it keeps any."""
    return [f"Watched camera: {quoted(settings.filmed(rig))}"] if settings.films else []


def decision(
    ids: Ids, role: Role, note: str, seen_s: float, saw: Recollection, watch: Iterable[Point] = ()
) -> Decision:
    """What a role tells the memory once its model has answered."""
    versions = saw.entries, saw.folded, saw.summary_version
    return Decision(ids, role.value, note, spots(watch), seen_s, *versions)


def footage_parts(footage: Footage, demonstration: bool = False) -> list[str | View]:
    """Remembered frames as a request's labelled images."""
    return _parts(footage, *(_SHOWN if demonstration else _EARLIER))


def grounding_parts(recalled: Recollection) -> list[str | View]:
    """The frames that the plan rested on."""
    return [*_parts(recalled.demonstration, *_SHOWN), *_parts(recalled.looks, *_WATCHED)]


def _parts(footage: Footage, title: str, when: str) -> list[str | View]:
    parts: list[str | View] = [f"{title}: {footage.text}"] if footage.text else []
    if region := changing_region(footage.frames):
        parts.append(
            f"A crop shows only across {region.left} to {region.right}%, down {region.top} to "
            f"{region.bottom}% of the first frame's view. The rest did not change."
        )
    if not footage.frames:
        return parts
    first, *later = footage.frames
    parts += [f"Image: {when}, {first.arrival_s:.1f} s", first]
    for frame in sharing([cropped(each, region) if region else each for each in later], first):
        parts += [f"Image: {when}, {frame.arrival_s:.1f} s" + ", crop" * bool(region), frame]
    return parts
