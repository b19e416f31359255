"""Which of the stand-in's scripts answers a request, and a plan fitted to what is on offer."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from motormind_ros.sim.stand_in import abilities
from motormind_ros.sim.stand_in.question import Question

Script = Callable[[Question], dict[str, Any]]


@cache
def _modules() -> list[ModuleType]:
    names = sorted(each.name for each in pkgutil.iter_modules(abilities.__path__))
    return [importlib.import_module(f"{abilities.__name__}.{name}") for name in names]


def with_abilities(role: str, routine: Script) -> Script:
    """A script that gives the first answer of any ability, or else the routine one."""

    def answer(question: Question) -> dict[str, Any]:
        replies = (getattr(each, role)(question) for each in _modules() if hasattr(each, role))
        return next(filter(None, replies), None) or routine(question)

    return answer


def within_offer(plan: dict[str, Any], schema: dict[str, Any], said: str) -> dict[str, Any]:
    """A planner's reply in the request's schema. If it uses more, it asks for that instead."""
    keys = schema["properties"]
    offered = keys["subgoals"]["items"]["properties"]["skill"]["enum"]
    needs = [each["skill"] for each in plan["subgoals"] if each["skill"] not in offered]
    needs += [key for key, value in plan.items() if value and key not in keys]
    if lacking := [each for each in needs if f'"{each}" is not in the index' in said]:
        plan = {"rationale": "No skill does it.", "impossible": f"the robot has no {lacking[0]}"}
    elif needs:
        plan = {"rationale": "This takes more of the index.", "needs": list(dict.fromkeys(needs))}
    filled: dict[str, Any] = _filled(plan, schema)
    return filled


def _filled(value: Any, schema: dict[str, Any]) -> Any:
    """With exactly the schema's keys. One that a script leaves out is blank."""
    if schema.get("type") == "object":
        return {key: _filled(value.get(key), each) for key, each in schema["properties"].items()}
    if schema.get("type") == "array":
        return [_filled(each, schema["items"]) for each in value or ()]
    blank = {"string": "", "boolean": False, "number": 0, "integer": 0}
    return blank.get(schema.get("type", "")) if value is None else value
