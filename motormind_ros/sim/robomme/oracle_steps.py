"""The benchmark's subgoals as steps of our skills."""

from dataclasses import dataclass, field
from typing import Any

from motormind_ros.sim.robomme.oracle import Oracle, phrase


@dataclass(frozen=True)
class Step:
    """One subgoal of the stand-in's plan."""

    skill: str
    text: str
    reaches: int  # how many of the oracle's subgoals are done after it
    target: str = ""
    receiver: str = ""
    relation: str = "other"
    fields: dict[str, Any] = field(default_factory=dict)


def stage(oracle: Oracle, holding: bool, now_s: float) -> list[Step]:
    """The steps from the oracle's present subgoal on."""
    steps, load = [], phrase(oracle.held)
    for number, each in list(enumerate(oracle.subgoals, 1))[oracle.done :]:
        words, about = each.text.lower().split(), phrase(each.about[0]) if each.about else ""
        if words[0] == "pick":
            steps.append(Step("pick", each.text, number, load := about))
        elif words[0] in ("put", "place"):
            relation = ("in" if "into" in words else "on") if about else "other"
            steps.append(Step("place", each.text, number, load, about, relation))
    return steps
