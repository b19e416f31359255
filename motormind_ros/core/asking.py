"""How logic asks a model, without knowing how the model is reached."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Generic, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict

from motormind_ros.core.observations import View
from motormind_ros.core.values import Failure, Ids

MOST_IMAGES = 6  # in a request, unless there are more cameras; remembered frames come on top


class Role(Enum):
    """A job that a model is asked to do. Each can have a model of its own."""

    PLANNER = "planner"
    LOCATOR = "locator"
    EXECUTOR = "executor"
    MONITOR = "monitor"
    VERIFIER = "verifier"
    MEMORY = "memory"
    DESCRIBER = "describer"
    JUDGE = "judge"


class Reply(BaseModel):
    """The base of every reply schema: no coercion, no extra keys, only finite numbers."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False, frozen=True)


R = TypeVar("R", bound=Reply)
T = TypeVar("T")


@dataclass(frozen=True)
class Request(Generic[R]):
    """One question: its text and images in order, and the type that the reply must fit."""

    role: Role
    ids: Ids
    system: str  # the same in every request of a role, so that prefix caches work
    parts: tuple[str | View, ...]
    reply: type[R]
    needed: asyncio.Event | None = None  # if it is asked ahead: set once something waits for it


class Rejected(Exception):
    """A reply fits its schema but cannot be used. The message goes back to the model."""


class BoxReader(Protocol):
    """One model's convention for boxes."""

    def describe(self, view: View) -> str:
        """The sentence that tells the model how to write a box on this view."""
        ...

    def to_unit(self, box: Sequence[float], view: View) -> tuple[float, float, float, float]:
        """Left, top, right and bottom as fractions of the view. Raises `Rejected`."""
        ...


class Asker(Protocol):
    """The roles' access to their models."""

    async def ask(self, request: Request[R], convert: Callable[[R], T]) -> T:
        """Ask until a reply fits the schema and `convert` does not raise `Rejected`.

        Raises `MotorMindError` with code `model_reply` when the corrections run out, and with
        another code that starts with `model_` when the endpoint fails or its deadline passes.
        """
        ...

    def boxes(self, role: Role) -> BoxReader:
        """How the role's model writes boxes."""
        ...


@dataclass(frozen=True)
class ModelCall:
    """The record of one try, however it ended. A count or cost is None where it is unknown."""

    ids: Ids
    role: Role
    model: str
    system: str
    prompt: str
    images: tuple[View, ...]
    reply: str
    failure: Failure = field(default_factory=Failure)
    latency_s: float = 0.0
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    warnings: tuple[str, ...] = ()
    overlapped: bool = False  # it was asked ahead, and ended before anything waited for it
