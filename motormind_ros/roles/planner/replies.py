"""The planner's prompt and reply types, with the part that each skill and topic adds to them.

A `SkipJsonSchema` field is left out of the schema until its topic is on offer.
"""

import operator
from collections.abc import Sequence
from functools import cache, reduce
from typing import Any, Literal, get_args

from pydantic import create_model
from pydantic.json_schema import SkipJsonSchema

from motormind_ros.core.asking import Reply
from motormind_ros.roles.planner.checks import EndState, RelationName, Step
from motormind_ros.roles.planner.dialogue import Answer
from motormind_ros.roles.planner.looks import Look
from motormind_ros.roles.planner.places import NamedPlace
from motormind_ros.roles.planner.topics import PLACES, Offer
from motormind_ros.roles.requests import prompt
from motormind_ros.skills.base import Skill

# `prompts/planner_NAME.txt` is sent only while that holds.
CIRCUMSTANCES = "holding", "brief", "again", "revision"
_literal: Any = Literal


class FirstPlan(Reply):
    """A plan with its requirements, or a request for frames or for more of the index."""

    rationale: str
    note: str = ""
    needs: list[str] = []  # noqa: RUF012
    look: SkipJsonSchema[Look | None] = None
    places: SkipJsonSchema[list[NamedPlace]] = []  # noqa: RUF012
    answer: SkipJsonSchema[Answer | None] = None
    ask: SkipJsonSchema[str | None] = None
    requirements: list[EndState]
    subgoals: list[Step]
    more: bool = False
    impossible: str | None


class Revision(Reply):
    """New subgoals for requirements that stay."""

    rationale: str
    note: str = ""
    needs: list[str] = []  # noqa: RUF012
    look: SkipJsonSchema[Look | None] = None
    places: SkipJsonSchema[list[NamedPlace]] = []  # noqa: RUF012
    subgoals: list[Step]
    impossible: str | None


@cache
def reply_types(offer: Offer) -> tuple[type[FirstPlan], type[Revision]]:
    """Both replies, with only the skills and topics that are on offer."""
    of_steps: dict[str, Any] = {"skill": (_literal[tuple(e.name for e in offer.skills)], ...)}
    if variants := [_tagged(each) for each in offer.skills if each.Fields]:
        of_steps["fields"] = (reduce(operator.or_, variants) | None, None)
    of_ends: dict[str, Any] = {}
    if PLACES in offer.topics:
        of_steps |= _shown(Step, "places")
        of_ends |= _shown(EndState, "place")
    else:
        names = tuple(each for each in get_args(RelationName) if each != "at")
        of_steps["relation"] = of_ends["relation"] = (_literal[names], ...)
    step: Any = create_model("Step", __base__=Step, **of_steps)
    end: Any = create_model("EndState", __base__=EndState, **of_ends)

    def reply(base: Any, **fields: Any) -> Any:
        shown = _shown(base, *(e.name for e in offer.topics if e.name in base.model_fields))
        if "places" in shown and offer.follows_up:
            place: Any = create_model("Place", __base__=NamedPlace, **_shown(NamedPlace, "earlier"))
            shown["places"] = list[place], []
        return create_model(
            base.__name__, __base__=base, subgoals=(list[step], ...), **fields, **shown
        )

    return reply(FirstPlan, requirements=(list[end], ...)), reply(Revision)


def _shown(base: type[Reply], *names: str) -> dict[str, Any]:
    """Those fields without their `SkipJsonSchema`, for `create_model`."""
    return {n: (base.model_fields[n].annotation, base.model_fields[n].default) for n in names}


def _tagged(skill: type[Skill]) -> Any:
    """A skill's fields after its name, as some servers tell objects apart by their first key."""
    tag = create_model("Tag", __base__=Reply, of=(_literal[skill.name], ...))
    bases: Any = skill.Fields, tag
    return create_model(f"{skill.__name__}Fields", __base__=bases)


def system_prompt(offer: Offer, circumstances: Sequence[str] = CIRCUMSTANCES) -> str:
    """The planner's prompt for this offer, with what concerns these circumstances at its end."""
    lines = "\n".join(f"  {each.name}: {each.planner_text}" for each in offer.skills)
    index = "; ".join(f"{name} ({summary})" for name, summary in offer.index.items())
    with_receiver = " and ".join(each.name for each in offer.skills if each.takes_receiver)
    text = prompt("planner").replace("{with_receiver}", with_receiver)
    text = text.replace("{index}", index or "(nothing is left)").replace("{skills}", lines)
    extras = [prompt(f"planner_{each.name}") for each in offer.topics]
    extras += [prompt("planner_earlier")] * offer.follows_up
    extras += [prompt("planner_fields")] * any(each.Fields for each in offer.skills)
    return "\n".join([text, *extras, *(prompt(f"planner_{each}") for each in circumstances)])
