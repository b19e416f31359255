"""Scene files: which objects are set out, what they are called, and the tasks among them."""

import math
import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, PrivateAttr, model_validator

from motormind_ros.core.errors import UsageError
from motormind_ros.core.validation import Section, nearest, read_yaml, validated
from motormind_ros.sim.scene.colours import colour_name
from motormind_ros.sim.scene.item import WALL_M, Item, Shape, Variation
from motormind_ros.sim.scene.parts import check_supports, with_parts
from motormind_ros.sim.scene.variation import varied
from motormind_ros.sim.tasks.forms import IT
from motormind_ros.sim.tasks.grammar import description, parse_goal, words
from motormind_ros.sim.tasks.script import (
    AnimationStep,
    Coordinate,
    EventKind,
    Goal,
    Name,
    Scenario,
    SceneTask,
    StepKind,
)

__all__ = ["WALL_M", "Item", "Scene", "Shape", "bundled_scenes", "load_scene"]

BUNDLED = Path(__file__).parents[1] / "scenes"
CLUTTER = "clutter"  # the scene that is generated from the seed
MAX_OBJECTS = 20  # set out at once
_KIND = re.compile(r"(?:(\w+) )?(?:things|objects|items)")

Extent = Annotated[float, Field(ge=0.01, le=0.5)]


class Area(Section):
    """A rectangle on the table, in the base frame."""

    min_m: tuple[Coordinate, Coordinate] = Field(description="The least x and y of a centre.")
    max_m: tuple[Coordinate, Coordinate] = Field(description="The greatest.")

    @model_validator(mode="after")
    def _ordered(self) -> "Area":
        if any(low > high for low, high in zip(self.min_m, self.max_m, strict=True)):
            raise ValueError("min_m must not exceed max_m")
        return self


class Belt(Section):
    """A conveyor that is flush with the table, and runs across it from right to left."""

    x_m: Coordinate = Field(description="Of its middle.")
    width_m: Extent = Field(default=0.14, description="Along x.")
    lead_y_m: Coordinate = Field(default=0.1, description="Where the first object starts.")
    spacing_m: Extent = Field(default=0.125, description="From one object's centre to the next.")


class Scene(Scenario):
    """A scene file. `load_scene` gives one that is already set out for its task."""

    version: int = Field(ge=1, le=1, description="The version of this format.")
    area: Area = Field(
        default=Area(min_m=(0.29, -0.22), max_m=(0.52, 0.22)),
        description="Where seeded objects are centred.",
    )
    gap_m: float = Field(default=0.035, ge=0, le=0.5, description="Kept around seeded objects.")
    belt: Belt | None = Field(default=None, description="A conveyor.")
    objects: dict[Name, Item] = Field(default={}, max_length=100, description="By name.")
    vary: Variation | None = Field(default=None, description="How the seed changes each object.")
    exclusive: bool = Field(
        default=True,
        description="A goal fails if its receivers gain, or the jaws keep, anything that it omits.",
    )
    tasks: dict[Name, SceneTask] = Field(default={}, max_length=100, description="By name.")
    _task: SceneTask | None = PrivateAttr(default=None)  # that it is set out for

    @model_validator(mode="after")
    def _consistent(self) -> "Scene":
        for task in "", *self.tasks:
            try:
                arranged = self.for_task(task)
                for seed in range(max(len(self.tasks[task].variants), 1) if task else 1):
                    arranged.with_variant(seed)._check_phrases()
            except ValueError as error:
                raise ValueError(f"in task {task}, {error}" if task else error) from None
        return self

    def _check_phrases(self) -> None:
        if self.on_belt and self.belt is None:
            raise ValueError("on_belt needs a belt")
        for name in {*self.places_m, *([self.feeder.receiver] if self.feeder else [])}:
            if name not in self.objects:
                raise ValueError(f"'{name}' is not set out; {nearest(name, self.objects)}")
        steps = (*self.demonstration, *(step for event in self.events for step in event.steps))
        named = [phrase for event in self.events for phrase in event.phrases()]
        named += [phrase for step in steps for phrase in (step.target, step.other) if phrase]
        named += [phrase for m in self.mistakes for phrase in (m.target, m.other) if phrase]
        for phrase in (*self.untouched, *named):
            if self.resolve(phrase) is None:
                hint = nearest(phrase, self.objects)
                raise ValueError(f"'{phrase}' does not name one object; {hint}")
        moved = [each.target for each in self.events if each.do is not EventKind.HAND]
        moved += [step.target for step in steps if step.do is not StepKind.SIGNAL]
        for phrase in filter(None, (*moved, *self.on_belt)):
            if not self.objects[self.resolve(phrase) or ""].is_loose:
                raise ValueError(f"'{phrase}' is fixed, so nothing can move it about")
        for step in steps:
            self._check_step(step)
        texts = [text for goal in self.goals for text in goal.means]
        texts += [event.when.met for event in self.events if event.when.met]
        for clause in (each for text in texts for each in parse_goal(text) or ()):
            for phrase in sorted(set(clause.phrases()) - {IT}):
                if not (description(phrase) or self.fitting(phrase.removeprefix("all "))):
                    raise ValueError(f"'{phrase}' names no object; {nearest(phrase, self.objects)}")

    def _check_step(self, step: AnimationStep) -> None:
        if not step.other:
            return
        target, other = (self.objects[self.resolve(p) or ""] for p in (step.target, step.other))
        if target is other:
            raise ValueError(f"{step.do.value} needs two different objects")
        if target.shape.is_signal or other.shape.is_signal != (step.do is StepKind.SIGNAL):
            raise ValueError("a glow or a ring is the `other` of a signal, and of nothing else")
        fits = math.hypot(*target.size_m[:2]) < other.size_m[0] - 2 * WALL_M
        fits &= target.size_m[2] < other.size_m[2] - WALL_M
        if step.do is StepKind.HIDE and not (other.shape is Shape.COVER and fits):
            raise ValueError(f"'{step.other}' is no cover that '{step.target}' fits under")

    @property
    def instruction(self) -> str | None:
        """That of the task for which it is set out, if any."""
        return self._task.instruction if self._task else None

    def with_variant(self, seed: int) -> "Scene":
        """With the variant of its task that this seed takes. It then gives the answer away."""
        if self._task is None or not self._task.variants:
            return self
        variant = self._task.variants[seed % len(self._task.variants)]
        added = variant.model_fields_set - {"means"}
        given = {key: getattr(self, key) + getattr(variant, key) for key in added}
        goal = Goal(instructions=(self._task.instruction,), means=variant.means)
        return self.model_copy(update={**given, "goals": (goal, *self.goals)})

    def for_task(self, task: str = "") -> "Scene":
        """As it is set out, for one of its tasks or for none."""
        scene = self
        if task:
            chosen = self.tasks[task]
            given = chosen.model_fields_set & set(Scenario.model_fields)
            goal = chosen.means and (Goal(instructions=(chosen.instruction,), means=chosen.means),)
            changes = {"goals": (*goal, *chosen.goals, *self.goals), "exclusive": True}
            scene = self.model_copy(update={key: getattr(chosen, key) for key in given} | changes)
            scene._task = chosen
        present = (*scene.on_belt, *(self.objects if scene.on_table is None else scene.on_table))
        present += scene.feeder.objects if scene.feeder else ()
        for name in set(present) - set(self.objects):
            raise ValueError(f"there is no object '{name}'; {nearest(name, self.objects)}")
        objects = {name: item for name, item in self.objects.items() if name in present}
        if len(objects) > MAX_OBJECTS:
            raise ValueError(f"objects: there can be at most {MAX_OBJECTS} items set out at once")
        check_supports(objects)
        return scene.model_copy(update={"objects": with_parts(objects)})

    def varied(self, seed: int) -> "Scene":
        """With the sizes, places and colours that this seed draws, where `vary` allows any."""
        if not (self.vary or any(item.vary for item in self.objects.values())):
            return self
        placed = {
            name: item.model_copy(update={"position_m": self.places_m.get(name, item.position_m)})
            for name, item in self.objects.items()
        }
        objects = varied(placed, self.vary, seed)
        places = {name: objects[name].position_m for name in self.places_m if name in objects}
        return self.model_copy(update={"objects": objects, "places_m": places})

    def fitting(self, phrase: str) -> list[str]:
        """The names of all objects that a phrase fits, in the singular or the plural."""
        wanted = " ".join(words(phrase))
        forms = {wanted, wanted.removesuffix("s"), re.sub("ies$", "y", wanted)}
        called = {
            name: [words(each) for each in (name, *item.phrases)]
            for name, item in self.objects.items()
        }
        found = [name for name in called if any(" ".join(each) in forms for each in called[name])]
        if not found and (kind := _KIND.fullmatch(wanted)):  # "the red things"
            return [
                name
                for name, item in self.objects.items()
                if item.is_loose and not item.shape.is_signal
                if kind[1] in (None, colour_name(item.colour))
            ]
        if found or not wanted.endswith(" one"):
            return found
        adjectives = words(phrase)[:-1]  # "the red one"
        return [name for name in called if any(each[:-1] == adjectives for each in called[name])]

    def resolve(self, phrase: str) -> str | None:
        """The name of the one object that a phrase names. None if there is none, or several."""
        found = [phrase] if phrase in self.objects else self.fitting(phrase)
        return found[0] if len(found) == 1 else None


def bundled_scenes() -> list[str]:
    """The names that `--sim` takes without a path, in alphabetical order."""
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_scene(name_or_path: str | Path, seed: int = 0) -> Scene:
    """A bundled scene or a file. `SCENE:TASK` sets it out for one of its tasks.

    The seed generates `clutter`, and draws whatever a file's `vary` allows.
    """
    name, task = str(name_or_path), ""
    if name.lower() == CLUTTER:
        from motormind_ros.sim.clutter.generator import generate  # which loads MuJoCo

        return generate(seed).scene
    if found := re.fullmatch(r"(.+):(\w+)", name):
        name, task = found.groups()
    if name.lower() == CLUTTER:
        raise UsageError(f"scene '{name}' has no task '{task}'; --seed chooses its table and task")
    path = Path(name)
    if name.lower() in bundled_scenes():
        path = BUNDLED / f"{name.lower()}.yaml"
    elif not path.suffix and len(path.parts) < 2:
        raise UsageError(
            f"unknown scene '{name}'; give one of {', '.join(bundled_scenes())}, {CLUTTER}, "
            "or the path of a scene file"
        )
    scene = validated(Scene, read_yaml(path), str(path), path.parent)
    tasks = {"": ""} | {each.lower(): each for each in scene.tasks}
    if task.lower() not in tasks:
        hint = nearest(task, scene.tasks) if scene.tasks else "it has none"
        raise UsageError(f"scene '{name}' has no task '{task}'; {hint}")
    return scene.for_task(tasks[task.lower()]).varied(seed)
