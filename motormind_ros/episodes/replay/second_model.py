"""Puts each recorded question to a second model, and compares the two answers.

The replay itself goes on with the recorded answer, since only that one has a recorded outcome.
"""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal, get_origin

from pydantic import BaseModel

from motormind_ros.core.asking import Asker, BoxReader, ModelCall, R, Reply, Request, Role, T
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.settings.model import Endpoint
from motormind_ros.episodes.replay.differences import Changed, changes
from motormind_ros.model.client import ModelClient
from motormind_ros.roles.locator import ListReply, LocatorReply

SAME_BOX = 0.5  # intersection over union
SAME_SHARE, SAME_AMOUNT = 0.1, 5.0  # of a distance in millimetres, or an angle in degrees
_NAMES = ("anchor",)  # the only free text that code acts on word for word
_PROSE = "(text)"
_NOT_CHOICES = ("confidence",)


@dataclass
class Tally:
    """How one role's questions fared with the second model. Latency and tokens are sums."""

    asked: int = 0
    agreed: int = 0
    differed: int = 0
    unusable: int = 0  # the rest of `asked` are prose, which is not compared
    latency_s: float = 0.0
    tokens: int = 0


@dataclass(frozen=True)
class Disagreement:
    """A question to which the second model gave another decision, with both replies."""

    role: str
    question: int  # counted within the role
    attempt: str
    changes: tuple[Changed, ...]
    recorded: str
    reply: str


@dataclass
class Opinions:
    """The second model's answers to a whole bag, compared with the recorded ones."""

    roles: dict[str, Tally] = field(default_factory=dict)
    disagreements: list[Disagreement] = field(default_factory=list)


class SecondModel:
    """Puts recorded questions to another endpoint. Its answers never steer the replay."""

    def __init__(self, endpoints: Mapping[Role, Endpoint]) -> None:
        self.opinions = Opinions()
        self._fault: MotorMindError | None = None
        self._calls: list[ModelCall] = []
        self._client = ModelClient(endpoints, self._calls.append)
        # The replay's loop never waits, so the network needs a loop and a thread of its own.
        self._loop, self._thread = asyncio.new_event_loop(), ThreadPoolExecutor(1)

    def close(self) -> None:
        """Raises `MotorMindError` if the endpoint failed."""
        self._wait(self._client.close())
        self._thread.shutdown()
        self._loop.close()
        if self._fault:
            raise self._fault

    def _wait(self, work: Any) -> Any:
        return self._thread.submit(self._loop.run_until_complete, work).result()

    def subscribe_untraced(self, asker: Asker) -> Asker:
        return _Overheard(asker, self._consult)

    def _consult(self, request: Request[Any], convert: Callable[[Any], Any], first: Reply) -> None:
        if self._fault:
            return
        tally = self.opinions.roles.setdefault(request.role.value, Tally())
        tally.asked += 1
        self._calls.clear()
        try:
            second, _ = self._wait(self._client.ask(request, lambda each: (each, convert(each))))
        except MotorMindError as error:
            if error.code != Code.MODEL_REPLY:
                self._fault = error
                return
            tally.unusable += 1
            found = [Changed("reply", "usable", self._calls[-1].failure.message)]
        else:
            found = disagreement(first, second)
            tally.differed += bool(found)
            tally.agreed += not found and _has_choices(_choices(first))
        for call in self._calls:
            tally.latency_s += call.latency_s
            tally.tokens += (call.input_tokens or 0) + (call.output_tokens or 0)
        if found:
            self.opinions.disagreements.append(
                Disagreement(
                    request.role.value,
                    tally.asked,
                    request.ids.attempt,
                    tuple(found),
                    first.model_dump_json(),
                    self._calls[-1].reply,
                )
            )


@dataclass(frozen=True)
class _Overheard:
    asker: Asker
    consult: Callable[[Request[Any], Callable[[Any], Any], Reply], None]

    async def ask(self, request: Request[R], convert: Callable[[R], T]) -> T:
        reply, value = await self.asker.ask(request, lambda each: (each, convert(each)))
        self.consult(request, convert, reply)
        return value

    def boxes(self, role: Role) -> BoxReader:
        return self.asker.boxes(role)


def disagreement(first: Reply, second: Reply) -> list[Changed]:
    """Where two replies choose differently. Their prose plays no part."""
    if isinstance(first, LocatorReply) and isinstance(second, LocatorReply):
        old, new = _chosen(first), _chosen(second)
        return [
            Changed(f"phrase {number}", old.get(number), new.get(number))
            for number in sorted(old.keys() | new.keys())
            if not _same_boxes(old.get(number, []), new.get(number, []))
        ]
    if isinstance(first, ListReply) and isinstance(second, ListReply):
        some, others = ([each.box for each in reply.objects] for reply in (first, second))
        return [] if _same_boxes(some, others) else [Changed("objects", some, others)]
    return [each for each in changes(_choices(first), _choices(second)) if not _is_near(each)]


def _choices(value: Any, free: bool = False) -> Any:
    if isinstance(value, BaseModel):
        return {
            name: _choices(
                getattr(value, name),
                get_origin(declared.annotation) is not Literal and name not in _NAMES,
            )
            for name, declared in type(value).model_fields.items()
            if name not in _NOT_CHOICES
        }
    if isinstance(value, list):
        kept = [_choices(each, free) for each in value]
        return _PROSE if _PROSE in kept else kept
    return _PROSE if free and isinstance(value, str) else value


def _has_choices(tree: Any) -> bool:
    return any(each != _PROSE for each in tree.values())


def _is_near(change: Changed) -> bool:
    old, new = change.recorded, change.replayed
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, rel_tol=SAME_SHARE, abs_tol=SAME_AMOUNT)
    return False


def _chosen(reply: LocatorReply) -> dict[int, list[list[float]]]:
    boxes: dict[int, list[list[float]]] = {}
    for choice in reply.choices:
        if 0 < choice.object <= len(reply.objects):
            boxes.setdefault(choice.phrase, []).append(reply.objects[choice.object - 1].box)
    return boxes


def _same_boxes(some: Sequence[Sequence[float]], others: Sequence[Sequence[float]]) -> bool:
    return len(some) == len(others) and all(
        any(_overlap(one, other) >= SAME_BOX for other in others) for one in some
    )


def _overlap(a: Sequence[float], b: Sequence[float]) -> float:
    shared = math.prod(max(min(a[i + 2], b[i + 2]) - max(a[i], b[i]), 0) for i in (0, 1))
    union = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - shared
    return shared / union if union > 0 else 0.0
