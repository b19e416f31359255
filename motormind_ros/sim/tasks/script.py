"""The parts of a scene file that say what to do, and what happens meanwhile."""

from collections.abc import Iterator
from enum import Enum
from typing import Annotated

from pydantic import AfterValidator, Field, model_validator

from motormind_ros.core.validation import Section
from motormind_ros.sim.tasks.grammar import parse_goal
from motormind_ros.sim.tasks.mistakes import Mistake

ANYTHING = "anything"
GRIPPER = "gripper"
UNFIRED = "unfired"  # starts the report of an event that has not happened

Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
Coordinate = Annotated[float, Field(ge=-1, le=1)]
Place = tuple[Coordinate, Coordinate]


def _in_grammar(text: str) -> str:
    if not parse_goal(text):
        raise ValueError("write it in the grammar of goal tests, such as 'put X in Y'")
    return text


Testable = Annotated[str, AfterValidator(_in_grammar)]


class Goal(Section):
    """The test for instructions that are outside the grammar, in words that are within it."""

    instructions: tuple[str, ...] = Field(min_length=1, description="The wordings that it tests.")
    means: tuple[Testable, ...] = Field(min_length=1, description="Any one of these will do.")


class Trigger(Section):
    """All that it names must hold at once. The event follows `after_s` later."""

    begun: bool = Field(default=False, description="A mission has begun.")
    moving: bool = Field(default=False, description="The gripper has left its starting place.")
    gripper_near: str = Field(default="", description="An object that the gripper is over.")
    within_m: float = Field(default=0.06, gt=0, le=1, description="How near, seen from above.")
    below_m: float = Field(default=2.0, gt=0, le=2, description="The TCP is lower than this.")
    holding: str = Field(default="", description=f"A lifted object, or '{ANYTHING}'.")
    met: Testable | None = Field(default=None, description="A step that has been carried out.")
    judging: bool = Field(
        default=False, description="The stand-in has the images for a verdict on the whole task."
    )
    after_s: float = Field(default=0.0, ge=0, le=3600, description="The delay.")


class StepKind(Enum):
    """The `do` of an animation's step."""

    WAIT = "wait"
    RESET = "reset"
    LIFT = "lift"
    CARRY = "carry"
    PUSH = "push"
    HIDE = "hide"
    SWAP = "swap"
    SIGNAL = "signal"


class AnimationStep(Section):
    """One step of a `show` event or of a demonstration."""

    do: StepKind = Field(description="What happens.")
    target: str = Field(default="", description="The object that it happens to.")
    other: str = Field(default="", description="Its landmark, cover, partner or signal.")
    seconds: float = Field(default=2.0, ge=0.1, le=120, description="Of a wait, swap or signal.")

    @model_validator(mode="after")
    def _complete(self) -> "AnimationStep":
        needed = {StepKind.WAIT: 0, StepKind.RESET: 0, StepKind.LIFT: 1}.get(self.do, 2)
        if (bool(self.target), bool(self.other)) != (needed > 0, needed > 1):
            takes = ("no object", "a target and no other", "a target and an other")[needed]
            raise ValueError(f"{self.do.value} takes {takes}")
        return self


Steps = Annotated[tuple[AnimationStep, ...], Field(max_length=50)]


class EventKind(Enum):
    """The `do` of an event."""

    SHIFT = "shift"
    TAKE_OUT = "take_out"
    SWAP = "swap"
    DROP_IN = "drop_in"
    DROP = "drop"
    HAND = "hand"
    INSTRUCT = "instruct"
    SHOW = "show"


class SceneEvent(Section):
    """Something that happens in a scene, other than by the robot, once its trigger holds."""

    when: Trigger = Field(default=Trigger(), description="Once the event before it is over.")
    do: EventKind = Field(description="What happens.")
    target: str = Field(default="", description=f"An object; for a hand, also '{GRIPPER}'.")
    other: str = Field(default="", description="Its partner in a swap, or what it drops into.")
    distance_m: float = Field(default=0.1, ge=0.01, le=0.5, description="Of a shift, roughly.")
    slide_s: float = Field(default=0.5, ge=0, le=60, description="A shift's length; 0 is a leap.")
    stay_s: float = Field(default=3.0, ge=0, le=3600, description="How long a hand stays.")
    instruction: str = Field(default="", description="The new one, for `instruct`.")
    steps: Steps = Field(default=(), description="In order, for `show`.")

    @model_validator(mode="after")
    def _complete(self) -> "SceneEvent":
        if bool(self.target) == (self.do in (EventKind.DROP, EventKind.INSTRUCT, EventKind.SHOW)):
            raise ValueError(f"{self.do.value} takes {'no' if self.target else 'a'} target")
        if bool(self.other) != (self.do in (EventKind.SWAP, EventKind.DROP_IN)):
            raise ValueError("swap and drop_in take an other, and nothing else does")
        if bool(self.instruction) != (self.do is EventKind.INSTRUCT):
            raise ValueError("instruct takes an instruction, and nothing else does")
        if bool(self.steps) != (self.do is EventKind.SHOW):
            raise ValueError("show takes steps, and nothing else does")
        return self

    def phrases(self) -> Iterator[str]:
        """Those that must each name one object."""
        target = "" if (self.do, self.target) == (EventKind.HAND, GRIPPER) else self.target
        holding = "" if self.when.holding == ANYTHING else self.when.holding
        return filter(None, (target, self.other, holding, self.when.gripper_near))

    def __str__(self) -> str:
        return f"{self.do.value} {self.target or self.instruction}".strip()


class Feeder(Section):
    """Brings one object at a time, and takes away those that have been delivered."""

    objects: tuple[Name, ...] = Field(min_length=1, description="The seed decides their order.")
    at_m: Place = Field(description="Where each waits to be picked.")
    receiver: Name = Field(description="Emptied whenever the next object is lifted.")


class Scenario(Section):
    """The keys that a scene and its tasks share: what is set out, asked for and scripted."""

    on_table: tuple[Name, ...] | None = Field(
        default=None, description="The objects set out on the table; by default, all the others."
    )
    on_belt: tuple[Name, ...] = Field(default=(), description="Those on the belt, leader first.")
    untouched: tuple[Name, ...] = Field(default=(), description="Those to be left alone.")
    goals: tuple[Goal, ...] = Field(default=(), description="Tests for other instructions.")
    events: tuple[SceneEvent, ...] = Field(default=(), max_length=50, description="In order.")
    slots_m: tuple[Place, ...] = Field(
        default=(), description="Places among which the seed deals the objects, in place of `area`."
    )
    places_m: dict[Name, Place] = Field(default={}, description="Fixed places, by object.")
    feeder: Feeder | None = Field(default=None, description="It adds its objects to the scene.")
    demonstration: Steps = Field(default=(), description="The scene starts as this ends.")
    mistakes: tuple[Mistake, ...] = Field(
        default=(), max_length=20, description="Those that the stand-in is to make."
    )


class Variant(Section):
    """One of a task's hidden answers. What it gives is added after the task's own."""

    means: tuple[Testable, ...] = Field(min_length=1, description="The goal, as in `goals`.")
    untouched: tuple[Name, ...] = Field(default=(), description="Those to be left alone.")
    events: tuple[SceneEvent, ...] = Field(default=(), max_length=50, description="In order.")
    demonstration: Steps = Field(default=(), description="How the task's goes on.")


class SceneTask(Scenario):
    """A named task of a scene, as in `SCENE:TASK`. Its keys replace the scene's own."""

    instruction: str = Field(min_length=1, description="What a benchmark asks for.")
    before: tuple[str, ...] = Field(
        default=(), max_length=10, description="Instructions that a benchmark gives first."
    )
    means: tuple[Testable, ...] = Field(default=(), description="Its goal, as in `goals`.")
    group: str = Field(default="", description="Its heading in a benchmark's summary.")
    variants: tuple[Variant, ...] = Field(
        default=(), max_length=50, description="Successive seeds take them in turn."
    )
