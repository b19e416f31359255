"""The places in a planner's reply: how the model writes them, and which are measured at once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from motormind_ros.core.asking import BoxReader, Rejected, Reply
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.observations import View
from motormind_ros.core.places import ImageMark, Place
from motormind_ros.core.plan import Plan, Relation, Requirement, Subgoal
from motormind_ros.core.rig import Rig
from motormind_ros.roles.requests import listed

MAX_PLACES = 32
_MAX_SHIFT_MM = 1000  # more than an arm on a table spans

Shift = Annotated[float, Field(ge=-_MAX_SHIFT_MM, le=_MAX_SHIFT_MM)]


class NamedPlace(Reply):
    """A place, as the model writes it."""

    text: str
    camera: str = ""
    box: list[float] = []  # noqa: RUF012
    second_camera: str = ""
    second_box: list[float] = []  # noqa: RUF012
    region: bool = False
    objects: Annotated[list[str], Field(max_length=2)] = []  # noqa: RUF012
    along_pct: Annotated[float, Field(ge=0, le=100)] = 50
    forward_mm: Shift = 0
    left_mm: Shift = 0
    heading_deg: Annotated[float, Field(ge=-360, le=360)] | None = None
    earlier: SkipJsonSchema[int] = 0


def place_lines(views: Sequence[View], boxes: BoxReader, rig: Rig) -> list[str]:
    """What a request adds where the model may point."""
    keep_out = (
        f"{quoted(name)}: {span_words(box.min_m, box.max_m)}"
        for name, box in rig.workspace.keep_out.items()
    )
    cameras: dict[str, list[str]] = {}
    for view in views:
        cameras.setdefault(boxes.describe(view), []).append(quoted(view.camera))
    return [
        *listed("Boxes", (f"{', '.join(names)}: {how}" for how, names in cameras.items())),
        *listed("The robot must keep out of", keep_out),
    ]


def span_words(low_m: Sequence[float], high_m: Sequence[float]) -> str:
    """A box's extent over the table."""
    return f"forward {mm(low_m[0])} to {mm(high_m[0])}, left {mm(low_m[1])} to {mm(high_m[1])}"


def to_place(named: NamedPlace, views: Sequence[View], boxes: BoxReader) -> Place:
    """Raises `Rejected`."""
    what = f"the place {quoted(named.text)}"
    given = [(named.camera, named.box), (named.second_camera, named.second_box)]
    marks = tuple(_mark(what, *each, views, boxes) for each in given if each[1])
    objects = tuple(filter(None, map(str.strip, named.objects)))
    if not named.text.strip():
        raise Rejected("each place needs a text that says what it is")
    if not (marks or objects):
        raise Rejected(f"{what} needs a box, or objects to count from")
    if marks and len(objects) > 1:
        raise Rejected(f"{what} has a box and two objects: give one or the other")
    if len({each.camera for each in marks}) < len(marks):
        raise Rejected(f"{what} has two boxes in one image: the second is for another camera")
    return Place(
        named.text.strip(),
        marks,
        named.region and not objects,
        objects,
        named.along_pct / 100,
        named.forward_mm / 1000,
        named.left_mm / 1000,
        None if named.heading_deg is None else math.radians(named.heading_deg),
    )


def _mark(
    what: str, camera: str, box: Sequence[float], views: Sequence[View], boxes: BoxReader
) -> ImageMark:
    for view in views:
        if view.camera.casefold() == camera.strip().casefold():
            return ImageMark(view.camera, *boxes.to_unit(box, view))
    names = ", ".join(quoted(each.camera) for each in views)
    raise Rejected(f"{what} names the camera {quoted(camera)}, but the cameras are {names}")


def numbered(places: Sequence[Place], number: int) -> Place:
    """The place that a step or a requirement refers to. Raises `Rejected`."""
    if not 0 <= number < len(places):
        raise Rejected(f"there is no place {number}: places has {len(places)}, numbered from 0")
    return places[number]


def with_required_places(
    subgoals: Sequence[Subgoal], requirements: Sequence[Requirement]
) -> list[Subgoal]:
    """Send each requirement's last move to its own place, whatever a revision has marked anew."""
    last = {each.requirement: each for each in subgoals if each.relation is Relation.AT}
    return [
        replace(each, places=(place, *each.places[1:]))
        if last.get(each.requirement) is each and (place := requirements[each.requirement].place)
        else each
        for each in subgoals
    ]


def measured_at_once(places: Sequence[Place], plan: Plan) -> tuple[Place, ...]:
    """Those that rest on this observation: by a mark, or by the very object that goes there."""
    users = [(each.target, place) for each in plan.subgoals for place in each.places]
    users += [(each.subject, each.place) for each in plan.requirements if each.place]
    own = {place for phrase, place in users if phrase.lower() in map(str.lower, place.objects)}
    used = {place for _, place in users}
    marked = {each for each in places if each.marks and (each.objects or each in used)}
    return tuple(dict.fromkeys(each for each in places if each in marked | own))


def with_measured(plan: Plan, measured: Mapping[Place, Place]) -> Plan:
    """The plan with those places replaced."""

    def subgoal(each: Subgoal) -> Subgoal:
        return replace(each, places=tuple(measured.get(place, place) for place in each.places))

    def requirement(each: Requirement) -> Requirement:
        place = each.place and measured.get(each.place, each.place)
        return replace(each, place=place, subgoal=each.subgoal and subgoal(each.subgoal))

    return replace(
        plan,
        requirements=tuple(map(requirement, plan.requirements)),
        subgoals=tuple(map(subgoal, plan.subgoals)),
    )
