"""How today's output differs from the recorded one, field by field."""

import difflib
import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from motormind_ros.ros.tracing.trace_values import MODEL

TOLERANCE = 1e-6  # metres, radians or seconds

# Fields that people and models read, and no code acts on.
_PROSE = frozenset(
    {"advice", "criterion", "evidence", "history", "log", "message", "purpose", "rationale"}
    | {"reason", "remarks", "text", "notes", "summary", "totals"}
)
_MISSION_ACTION = "run_task"
_MISSION_VERDICT = ("outcome", "cause", "reason")  # the rest of its result is bookkeeping
_SHOWN_CHANGES = 8
_SHOWN_LINES = 16
_SHOWN_CHARS = 240


@dataclass(frozen=True)
class Changed:
    """One field, by its dotted path, whose replayed value is not the recorded one."""

    field: str
    recorded: Any
    replayed: Any


@dataclass(frozen=True)
class Difference:
    """A step at which a node's replayed output departs from its recorded one."""

    node: str
    stamp_s: float
    step: str  # such as "call 3 to model/executor"
    summary: str
    changes: tuple[Changed, ...] = ()
    wording: bool = False  # only text for a reader differs


def changes_in(name: str, recorded: Any, replayed: Any) -> list[Changed]:
    """Between two trees from the same topic, service or model."""
    return [each for each in changes(recorded, replayed) if _counts(name, each.field.split("."))]


def _counts(name: str, path: list[str]) -> bool:
    if name == _MISSION_ACTION and path[0] == "result":
        return path[1] in _MISSION_VERDICT
    # The planner numbers subgoals on from earlier missions. Other nodes get the recorded ids.
    numbered = path[:2] == ["plan", "subgoals"] and path[-1] == "id"
    # Rounding may move a voxel on another machine. What is decided from them is compared.
    return not numbered and path[-1] not in ("bag", "voxels")


def changes(recorded: Any, replayed: Any, path: str = "") -> Iterator[Changed]:
    """A field that only one side has was added or removed since, and is passed over."""
    if isinstance(recorded, dict) and isinstance(replayed, dict):
        for name in filter(replayed.__contains__, recorded):
            yield from changes(recorded[name], replayed[name], f"{path}.{name}".lstrip("."))
    elif isinstance(recorded, list) and isinstance(replayed, list):
        for index in range(max(len(recorded), len(replayed))):
            pair = (each[index] if index < len(each) else None for each in (recorded, replayed))
            yield from changes(next(pair), next(pair), f"{path}.{index}".lstrip("."))
    elif isinstance(recorded, float | int) and isinstance(replayed, float | int):
        both_nan = math.isnan(recorded) and math.isnan(replayed)
        if not (both_nan or math.isclose(recorded, replayed, rel_tol=0, abs_tol=TOLERANCE)):
            yield Changed(path, recorded, replayed)
    elif recorded != replayed:
        yield Changed(path, recorded, replayed)


def is_wording(name: str, change: Changed) -> bool:
    """Whether the change, in the step of this name, is to a prompt or to prose for people."""
    path = change.field.split(".")
    return path[0] != "ids" if name.startswith(MODEL) else not _PROSE.isdisjoint(path)


def lines_of(some: tuple[Changed, ...]) -> Iterator[str]:
    """As a diff: `-` is recorded, and `+` is replayed."""
    for change in some[:_SHOWN_CHANGES]:
        yield f"{change.field or 'value'}:"
        old, new = change.recorded, change.replayed
        if isinstance(old, str) and isinstance(new, str) and old.splitlines() != new.splitlines():
            diff = difflib.unified_diff(old.splitlines(), new.splitlines(), n=1, lineterm="")
            lines = [each for each in list(diff)[2:] if not each.startswith("@@")]
            start = _common_start(lines)
            for line in lines[:_SHOWN_LINES]:
                yield f"  {line[0]} {_excerpt(line[1:], start if line[0] != ' ' else 0)}"
            if len(lines) > _SHOWN_LINES:
                yield f"  and {len(lines) - _SHOWN_LINES} more lines"
        else:
            yield f"  - {_excerpt(_literal(old))}"
            yield f"  + {_excerpt(_literal(new))}"
    if len(some) > _SHOWN_CHANGES:
        yield f"and {len(some) - _SHOWN_CHANGES} more fields"


def _common_start(lines: list[str]) -> int:
    """Where to begin showing long lines, so that the first change is in view."""
    old, new = (next((each for each in lines if each[0] == sign), "") for sign in "-+")
    same = next((i for i, (a, b) in enumerate(zip(old[1:], new[1:], strict=False)) if a != b), None)
    same = min(len(old), len(new)) if same is None else same
    return same - _SHOWN_CHARS // 3 if same > _SHOWN_CHARS * 2 // 3 else 0


def _excerpt(text: str, start: int = 0) -> str:
    start = start if start < len(text) else 0
    shown = text[start : start + _SHOWN_CHARS]
    return "…" * (start > 0) + shown + "…" * (start + _SHOWN_CHARS < len(text))


def _literal(value: Any) -> str:
    if value is None:
        return "(none)"
    rounded = json.loads(json.dumps(value), parse_float=lambda each: round(float(each), 6))
    return json.dumps(rounded, ensure_ascii=False)
