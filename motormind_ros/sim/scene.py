"""Scene files: which objects lie on the table, what they are called, and extra goal tests."""

import re
from enum import Enum
from pathlib import Path
from typing import Annotated

from pydantic import Field, model_validator

from motormind_ros.core.declared import Section, nearest, read_yaml, validated
from motormind_ros.core.errors import UsageError
from motormind_ros.core.plan import Relation

BUNDLED = Path(__file__).parent / "scenes"
_ARTICLES = ("the", "a", "an")

Extent = Annotated[float, Field(ge=0.01, le=0.5)]
Share = Annotated[float, Field(ge=0, le=1)]
Coordinate = Annotated[float, Field(ge=-1, le=1)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]


def words(text: str) -> tuple[str, ...]:
    """Text without its letter case, punctuation and articles."""
    return tuple(word for word in re.findall(r"[^\W_]+", text.lower()) if word not in _ARTICLES)


class Shape(Enum):
    BLOCK = "block"
    CORN = "corn"
    BATTERY = "battery"
    BOWL = "bowl"
    PLATE = "plate"
    BOX = "box"

    @property
    def is_container(self) -> bool:
        return self in (Shape.BOWL, Shape.BOX)

    @property
    def is_round(self) -> bool:
        """Seen from above."""
        return self in (Shape.BOWL, Shape.PLATE)

    @property
    def is_rod(self) -> bool:
        """Round about its x axis."""
        return self in (Shape.CORN, Shape.BATTERY)


class Item(Section):
    shape: Shape = Field(description="How it is built and painted.")
    size_m: tuple[Extent, Extent, Extent] = Field(description="Along its own x, y and z.")
    mass_kg: float = Field(ge=0.005, le=5, description="Its mass.")
    colour: tuple[Share, Share, Share] = Field(description="Red, green and blue.")
    phrases: tuple[str, ...] = Field(min_length=1, description="What people call it.")
    position_m: tuple[Coordinate, Coordinate] | None = Field(
        default=None, description="A fixed x and y, in place of seeded ones."
    )
    yaw_deg: float | None = Field(default=None, description="A fixed turn, likewise.")

    @model_validator(mode="after")
    def _buildable(self) -> "Item":
        x, y, z = self.size_m
        if self.shape.is_round and x != y:
            raise ValueError(f"a {self.shape.value} is round, so its x and y sizes must be equal")
        if self.shape.is_rod and not x > y == z:
            raise ValueError(f"a {self.shape.value} needs equal y and z sizes, and a longer x")
        if (self.shape.is_round or self.shape.is_container) and min(x, y) < 0.04:
            raise ValueError(f"a {self.shape.value} must be at least 0.04 m wide")
        return self


class Area(Section):
    min_m: tuple[Coordinate, Coordinate] = Field(description="The least x and y of a centre.")
    max_m: tuple[Coordinate, Coordinate] = Field(description="The greatest.")

    @model_validator(mode="after")
    def _ordered(self) -> "Area":
        if any(low > high for low, high in zip(self.min_m, self.max_m, strict=True)):
            raise ValueError("min_m must not exceed max_m")
        return self


class Condition(Section):
    relation: Relation = Field(description="What must hold.")
    subject: str = Field(description="An object's name or phrase.")
    reference: str = Field(default="", description="Likewise; none for `held`.")

    @model_validator(mode="after")
    def _testable(self) -> "Condition":
        if self.relation is Relation.OTHER:
            raise ValueError("the relation 'other' cannot be tested")
        if (self.relation is Relation.HELD) == bool(self.reference):
            raise ValueError("every relation but 'held' takes a reference")
        return self


class Goal(Section):
    instructions: tuple[str, ...] = Field(min_length=1, description="The wordings that it tests.")
    any_of: tuple[Annotated[tuple[Condition, ...], Field(min_length=1)], ...] = Field(
        min_length=1, description="Alternatives, each a list of conditions that must all hold."
    )


class Scene(Section):
    version: int = Field(ge=1, le=1, description="The version of this format.")
    area: Area = Field(
        default=Area(min_m=(0.29, -0.22), max_m=(0.52, 0.22)),
        description="Where seeded objects are centred.",
    )
    gap_m: float = Field(default=0.035, ge=0, le=0.5, description="Kept around seeded objects.")
    objects: dict[Name, Item] = Field(default={}, max_length=20, description="By name.")
    goals: tuple[Goal, ...] = Field(default=(), description="Tests for other instructions.")

    @model_validator(mode="after")
    def _goals_name_objects(self) -> "Scene":
        for condition in (each for goal in self.goals for way in goal.any_of for each in way):
            for phrase in (condition.subject, *filter(None, [condition.reference])):
                if self.resolve(phrase) is None:
                    raise ValueError(
                        f"in goals, '{phrase}' does not name one object; "
                        + nearest(phrase, self.objects)
                    )
        return self

    def resolve(self, phrase: str) -> str | None:
        """The name of the one object that a phrase names. None if there is none, or several."""
        if phrase in self.objects:
            return phrase
        wanted = words(phrase)
        found = [
            name
            for name, item in self.objects.items()
            if wanted in map(words, (name, *item.phrases))
        ]
        return found[0] if len(found) == 1 else None


def bundled_scenes() -> list[str]:
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_scene(name_or_path: str | Path) -> Scene:
    name, path = str(name_or_path), Path(name_or_path)
    if name.lower() in bundled_scenes():
        path = BUNDLED / f"{name.lower()}.yaml"
    elif not path.suffix and len(path.parts) < 2:
        raise UsageError(
            f"unknown scene '{name}'; give one of {', '.join(bundled_scenes())}, "
            "or the path of a scene file"
        )
    return validated(Scene, read_yaml(path), str(path))
