"""What the executor's model may say."""

from typing import Annotated, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from motormind_ros.core.asking import Reply
from motormind_ros.roles.memory_context import Points

Direction = Literal["forward", "back", "left", "right", "up", "down"]
Distance = Annotated[float, Field(gt=0, le=1000)]
Shift = Annotated[float, Field(ge=-300, le=300)]


class MoveTo(Reply):
    """Goes to an anchor, shifted along the base's axes."""

    action: Literal["move_to"]
    anchor: str
    forward_mm: Shift
    left_mm: Shift
    up_mm: Shift


class Translate(Reply):
    """A straight move along one of the base's axes."""

    action: Literal["translate"]
    direction: Direction
    distance_mm: Distance


class Rotate(Reply):
    """A turn of the tool about the TCP."""

    action: Literal["rotate"]
    direction: Literal[
        "turn_left", "turn_right", "tilt_forward", "tilt_back", "tilt_left", "tilt_right"
    ]
    degrees: Annotated[float, Field(gt=0, le=180)]


class Push(Reply):
    """A slow, straight move that may touch an object."""

    action: Literal["push"]
    direction: Direction
    distance_mm: Distance


class Gripper(Reply):
    """Opens or closes the jaws."""

    action: Literal["gripper"]
    command: Literal["open", "close"]


class Wait(Reply):
    """Stands still."""

    action: Literal["wait"]
    seconds: Annotated[float, Field(gt=0, le=600)]


class Home(Reply):
    """Goes to the rig's rest pose."""

    action: Literal["home"]


Action = MoveTo | Translate | Rotate | Push | Gripper | Wait | Home


class Proposal(Reply):
    """The executor's reply: a batch of actions, or the claim that the subgoal is done."""

    assessment: str
    done: bool
    actions: list[Annotated[Action, Field(discriminator="action")]] | None
    expected: str
    confidence: Annotated[float, Field(ge=0, le=1)]
    note: str = ""
    watch: Points = Field(default_factory=list)


class EarlyMoveTo(MoveTo):
    """Goes to an anchor whose pose is yet to be measured, so no shift is on offer."""

    forward_mm: SkipJsonSchema[Shift] = 0.0
    left_mm: SkipJsonSchema[Shift] = 0.0
    up_mm: SkipJsonSchema[Shift] = 0.0


class EarlyProposal(Proposal):
    """A reply about a predicted state, where only a move to an anchor can be trusted to hold."""

    done: SkipJsonSchema[bool] = False
    watch: SkipJsonSchema[Points] = Field(default_factory=list)
    actions: list[Annotated[EarlyMoveTo | Gripper | Wait, Field(discriminator="action")]] | None  # type: ignore[assignment]
