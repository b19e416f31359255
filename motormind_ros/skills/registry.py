"""Finds the skills: every named `Skill` in this package, and those that other packages add."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from motormind_ros.core.errors import UsageError
from motormind_ros.core.plan import Subgoal
from motormind_ros.core.registry import Registry
from motormind_ros.core.rig import Rig
from motormind_ros.skills.base import Skill
from motormind_ros.skills.validation import validated

_PACKAGE = "motormind_ros.skills"


def _built_in() -> dict[str, type[Skill]]:
    folder = importlib.import_module(_PACKAGE).__path__
    names = (f"{_PACKAGE}.{each.name}" for each in pkgutil.iter_modules(folder))
    modules = [importlib.import_module(name) for name in names if name != __name__]
    return _by_name(
        each
        for module in modules
        for each in vars(module).values()
        if isinstance(each, type) and issubclass(each, Skill) and "name" in vars(each)
    )


def _by_name(skills: Iterable[type[Skill]]) -> dict[str, type[Skill]]:
    found: dict[str, type[Skill]] = {}
    for each in skills:
        if (first := found.setdefault(each.name.lower(), each)) is not each:
            both = " and ".join(f"{one.__module__}.{one.__name__}" for one in (first, each))
            raise UsageError(f"{both} are both named '{each.name}'; rename one")
    return found


SKILLS = Registry[type[Skill]]("the subgoal's skill", _PACKAGE, _built_in())


@cache
def skill_named(name: str) -> type[Skill]:
    """The skill of that name, checked. Raises `UsageError` if there is none."""
    found = SKILLS.get(name)
    wanted = name.strip().lower()
    if not (isinstance(found, type) and issubclass(found, Skill)):
        raise UsageError(f"the entry point '{wanted}' in {_PACKAGE} is not a subclass of Skill")
    if wanted not in SKILLS.built_in and getattr(found, "name", "") != wanted:
        raise UsageError(f"{found.__name__}.name must be '{wanted}', as its entry point is named")
    return validated(found)


def skill_of(subgoal: Subgoal) -> Skill:
    """A new instance of the subgoal's skill. Raises `UsageError` if none has that name."""
    return skill_named(subgoal.skill)(subgoal)


def plannable_skills() -> tuple[type[Skill], ...]:
    """Those that a plan can name on any rig, by name. Raises `UsageError` if one is faulty."""
    SKILLS.check_none_hidden()  # or the arm would move by other code than its author expects
    return tuple(each for each in map(skill_named, SKILLS.names()) if each.planner_text)


def planned_skills(rig: Rig) -> tuple[type[Skill], ...]:
    """Those that a plan for this rig may use, by name."""
    return tuple(each for each in plannable_skills() if each.suits(rig))
