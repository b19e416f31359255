"""The locator: one unmarked image in, labelled boxes and a choice for each phrase out."""

import json
import math
from dataclasses import dataclass
from importlib.resources import files

from pydantic import Field

from motormind_ros.core.asking import Asker, BoxReader, Rejected, Reply, Request, Role
from motormind_ros.core.scene import Mount
from motormind_ros.perception.boxes import Detection, Query, Wanted

SYSTEM = files(__package__).joinpath("locator.txt").read_text(encoding="utf-8")
_LABEL_CHARS = 60
_COMPASS = (
    "right",
    "lower right",
    "bottom",
    "lower left",
    "left",
    "upper left",
    "top",
    "upper right",
)


class Listed(Reply):
    label: str
    box: list[float] = Field(description="Four numbers, written as the request says.")


class Choice(Reply):
    phrase: int = Field(description="The phrase's number.")
    object: int = Field(description="A position in `objects`, from 1; 0 if it is not shown.")


class LocatorReply(Reply):
    objects: list[Listed]
    choices: list[Choice]


def _towards(x: float, y: float) -> str:
    return _COMPASS[round(math.atan2(y, x) / math.tau * 8) % 8]


def _phrase(number: int, wanted: Wanted) -> str:
    line = f"Phrase {number}: {json.dumps(wanted.phrase, ensure_ascii=False)}"
    if wanted.label:
        line += f"\n  Note: earlier this meant {json.dumps(wanted.label, ensure_ascii=False)}."
    if wanted.expected:
        x, y = wanted.expected
        line += f" It is expected {x:.0%} of the way from the left edge and {y:.0%} from the top."
    return line


def build_request(query: Query, boxes: BoxReader) -> Request[LocatorReply]:
    (left_x, left_y), (away_x, away_y) = query.left, query.away
    camera = (
        "on the robot's wrist, looking down; the gripper's own fingers may be in view"
        if query.view.mount is Mount.WRIST
        else "fixed beside the table"
    )
    lines = [
        f"Camera: {query.view.camera}, {camera}.",
        f"Boxes: {boxes.describe(query.view)}",
        f"Directions: the robot's left is towards the image's {_towards(left_x, left_y)}, and its "
        f"right towards the image's {_towards(-left_x, -left_y)}. Behind (farther from the "
        f"robot's base) is towards the image's {_towards(away_x, away_y)}, and in front towards "
        f"the image's {_towards(-away_x, -away_y)}.",
        *(_phrase(number, wanted) for number, wanted in enumerate(query.wanted, 1)),
    ]
    return Request(Role.LOCATOR, query.ids, SYSTEM, (query.view, "\n".join(lines)), LocatorReply)


def read_reply(reply: LocatorReply, query: Query, boxes: BoxReader) -> dict[str, Detection]:
    """Only the chosen boxes must be sound. Raises `Rejected`."""
    count = len(query.wanted)
    if sorted(choice.phrase for choice in reply.choices) != list(range(1, count + 1)):
        raise Rejected(
            f"`choices` needs exactly one entry for each phrase number from 1 to {count}"
        )
    found = {}
    for choice in reply.choices:
        if not 0 <= choice.object <= len(reply.objects):
            raise Rejected(
                f"phrase {choice.phrase} chooses object {choice.object}, but `objects` has "
                f"{len(reply.objects)} entries; count from 1, or write 0 for none"
            )
        if choice.object:
            listed = reply.objects[choice.object - 1]
            label = " ".join(listed.label.split())[:_LABEL_CHARS]
            box = boxes.to_unit(listed.box, query.view)
            found[query.wanted[choice.phrase - 1].phrase] = Detection(label, box)
    return found


@dataclass(frozen=True)
class Locator:
    """The model as the source of boxes."""

    asker: Asker

    async def find(self, query: Query) -> dict[str, Detection]:
        boxes = self.asker.boxes(Role.LOCATOR)
        return await self.asker.ask(
            build_request(query, boxes), lambda reply: read_reply(reply, query, boxes)
        )
