"""The base of everything that users type: settings, rig files and scene files."""

import difflib
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from motormind_ros.core.errors import UsageError

MAX_FILE_BYTES = 256 * 1024
MAX_NESTING = 12


def nearest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    return f"did you mean '{close[0]}'?" if close else f"the known names are {', '.join(names)}"


def _is_choice(annotation: Any) -> bool:
    if get_origin(annotation) is Literal:
        return True
    if get_origin(annotation) is not None:
        return any(_is_choice(part) for part in get_args(annotation))
    return isinstance(annotation, type) and issubclass(annotation, Enum)


class Section(BaseModel):
    """Frozen values that refuse unknown keys. Keys and choices may be in any letter case."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        values = {}
        for typed, value in given.items():
            key = str(typed).lower()
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{typed}'; {nearest(key, cls.model_fields)}")
            if key in values:
                raise ValueError(f"'{key}' is given twice")
            choice = isinstance(value, str) and _is_choice(cls.model_fields[key].annotation)
            values[key] = value.lower() if choice else value
        return values


S = TypeVar("S", bound=Section)


def validated(section: type[S], values: Any, source: str) -> S:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        problems = []
        for found in error.errors():
            where = ".".join(str(part) for part in found["loc"])
            message = found["msg"].removeprefix("Value error, ")
            if isinstance(found["input"], str | int | float):
                message += f" (got {found['input']!r:.60})"
            problems.append(f"{where}: {message}" if where else message)
        raise UsageError(f"{source}: {'; '.join(problems)}") from None


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that the declared type alone decides what it means.

    YAML's own guesses would turn the serial number 012345670 into an octal integer.
    """

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(
                    f"line {key.start_mark.line + 1}: '{key.value}' is given twice"
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: str | bytes, source: str) -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, _TextLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise yaml.YAMLError(f"nested more than {MAX_NESTING} deep")
            if isinstance(event, yaml.AliasEvent):
                raise yaml.YAMLError(f"write out *{event.anchor}: aliases are not supported")
        return yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        raise UsageError(f"{source}: {error}") from None


def read_yaml(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 1024} KiB")
    return parse_yaml(content, str(path))
