"""How the verifier's model is told what the user asked for."""

from collections.abc import Sequence

from motormind_ros.core.earlier import EarlierMission
from motormind_ros.core.formatting import quoted
from motormind_ros.core.memory import Brief
from motormind_ros.core.places import EARLIER
from motormind_ros.core.plan import Requirement
from motormind_ros.roles.requests import brief_lines, listed

_SHOWN_TASKS = 3
_SAID_BEFORE = "Said before, oldest first; it only explains the task's words, and is no evidence"
_EARLIER_POSE = (
    "No image shows where an object stood before an earlier task, so code alone measures that "
    "place and heading. Of such a requirement judge only that it is the right object, at rest."
)


def task_lines(
    instruction: str,
    criteria: str,
    requirements: Sequence[Requirement],
    answer: str,
    earlier: Sequence[EarlierMission],
) -> list[str]:
    """Of earlier missions it gives only the words, and never what came of them."""
    said = [
        quoted(each.instruction)
        + f", and the robot asked {quoted(each.question)}" * bool(each.question)
        for each in earlier[-_SHOWN_TASKS:]
    ]
    remembered = any(each.place and each.place.method == EARLIER for each in requirements)
    return [
        f"Task: {quoted(instruction)}",
        *brief_lines(Brief(criteria=criteria)),
        *listed(_SAID_BEFORE, said),
        *[f"Reply: {quoted(answer)}", "The robot will give that reply, if it holds."]
        * bool(answer),
        *[_EARLIER_POSE] * remembered,
    ]
