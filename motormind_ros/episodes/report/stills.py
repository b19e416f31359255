"""The pictures of a report, with the model's boxes and perception's measurements on them."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.asking import ModelCall, Rejected, Role
from motormind_ros.core.errors import UsageError
from motormind_ros.core.observations import Observation, Survey, View
from motormind_ros.core.settings import load_settings
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.overlay import Mark
from motormind_ros.model.extraction import parse_reply
from motormind_ros.model.image_size import BoxConvention
from motormind_ros.roles.locator import Listed, ListedWithKind, ListReply, LocatorReply

_BOX_SETTINGS = ("profile", "boxes", "image_max_px", "image_short_px", "image_multiple_px")
_LINE = 0.06  # of a picture's height, from one label to the next


@dataclass(frozen=True)
class Still:
    """A picture, and the marks to draw on it, in its pixels."""

    view: View
    marks: tuple[Mark, ...] = ()

    def labels(self) -> list[Mark]:
        """The marks, each moved to where its label is inside the picture and clear of the rest."""
        width, height = self.view.width, self.view.height
        line = _LINE * height
        placed: list[Mark] = []
        for mark in sorted(
            (each for each in self.marks if each.label), key=lambda each: each.at[1]
        ):
            x, y = mark.at
            if not mark.lines and not (0 <= x <= width and 0 <= y <= height):
                continue
            x, y = (x, y + line * 0.8) if mark.lines else (x + line * 0.4, y + line * 0.3)
            x = max(0, min(x, width - len(mark.label) * line * 0.45))
            y = max(line, min(y, height - line * 0.3))
            for other in sorted(placed, key=lambda each: each.at[1]):
                reach = len((other if other.at[0] < x else mark).label) * line * 0.45
                if abs(other.at[0] - x) < reach and abs(other.at[1] - y) < line * 0.8:
                    y = other.at[1] + line * 0.8
            placed.append(replace(mark, at=(round(x), round(y))))
        return placed


def box_convention(episode: Episode) -> BoxConvention | None:
    """None unless the bag says how its locator wrote boxes, which the numbers do not reveal."""
    chosen = {
        name: value
        for name, value in episode.settings.items()
        if name.startswith("model.") and name.rpartition(".")[2] in _BOX_SETTINGS
    }
    with contextlib.suppress(UsageError):
        if episode.settings:
            return BoxConvention(load_settings(chosen).model.endpoint(Role.LOCATOR))
    return None


def call_stills(call: ModelCall, convention: BoxConvention | None) -> list[Still]:
    """A request's pictures. A locator's first one carries the boxes of its reply."""
    stills = [Still(view) for view in call.images]
    if call.role is Role.LOCATOR and stills and convention:
        stills[0] = Still(call.images[0], _boxes(call.reply, call.images[0], convention))
    return stills


def _boxes(text: str, view: View, convention: BoxConvention) -> tuple[Mark, ...]:
    objects: Sequence[Listed | ListedWithKind] = ()
    chosen, found = set(), []
    with contextlib.suppress(Rejected):
        objects = parse_reply(text, ListReply).objects
    with contextlib.suppress(Rejected):
        reply = parse_reply(text, LocatorReply)
        objects, chosen = reply.objects, {choice.object for choice in reply.choices}
    for number, listed in enumerate(objects, 1):
        with contextlib.suppress(Rejected):
            left, top, right, bottom = convention.to_unit(listed.box, view)
            corners = [
                (round(x * view.width, 1), round(y * view.height, 1))
                for x, y in ((left, bottom), (left, top), (right, top), (right, bottom))
            ]
            lines = tuple(zip(corners, corners[1:] + corners[:1], strict=True))
            found.append(
                Mark("box" if number in chosen else "seen", listed.label, corners[0], lines)
            )
    return tuple(found)


def survey_stills(episode: Episode, survey: Survey, observation: Observation | None) -> list[Still]:
    """Each view of the observation, with what was measured in it projected onto it."""
    if observation is None:
        return []
    tcp = observation.arm.pose
    return [
        Still(view, tuple(episode.marks(survey, view.camera, tcp, (view.width, view.height))))
        for view in observation.views
    ]
