"""One request, as the stand-in sees it: its text, and what its images show."""

import json
import random
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from motormind_ros.core.plan import Relation

if TYPE_CHECKING:
    from motormind_ros.sim.scene import Scene
    from motormind_ros.sim.sight import Sight
    from motormind_ros.sim.truth import Fact


class Unanswerable(Exception):
    """The stand-in has no script for this request."""


@dataclass(frozen=True)
class Question:
    role: str
    text: str  # of the user's messages
    sights: tuple["Sight | None", ...]  # one for each image; None if it is no rendered frame
    scene: "Scene"  # for what phrases refer to; it holds no state of the world
    noisy: bool = False
    seed: int = 0

    def line(self, label: str) -> str:
        """The rest of the first line that starts with `label:`, or nothing."""
        found = re.search(rf"^{re.escape(label)}: (.*)$", self.text, re.MULTILINE)
        return found[1].strip() if found else ""

    def quote(self, label: str) -> str:
        """The quoted text on that line, or nothing."""
        return str(json.loads(self.line(label) or '""'))

    def seen(self, when: str) -> list["Sight"]:
        """What the images show whose label starts with `when`."""
        labels = re.findall(r"^Image: (.*)$", self.text, re.MULTILINE)
        pairs = zip(labels, self.sights, strict=True)
        return [sight for label, sight in pairs if sight and label.startswith(when)]

    def visible(self) -> set[str]:
        """The names of the objects in the images of the present."""
        return {name for sight in self.seen("now") for name in sight.boxes}

    def facts(self) -> set["Fact"]:
        """The relations that the images of the present show."""
        return {fact for sight in self.seen("now") for fact in sight.relations}

    def shows(self, relation: Relation, subject: str, reference: str = "") -> bool:
        """Whether an image of the present shows this relation between the objects so named."""
        fact = (relation, self.scene.resolve(subject), reference and self.scene.resolve(reference))
        return fact in self.facts()

    def held(self) -> set[str]:
        """The names of the objects that an image of the present shows in the jaws."""
        return {name for relation, name, _ in self.facts() if relation is Relation.HELD}

    def requirements(self) -> list[tuple[Relation, str, str]]:
        """The relation, subject and reference of each listed requirement."""
        quote = r'"(?:[^"\\]|\\.)*"'
        found = re.findall(
            rf"^Requirement \d+: {quote} \(({quote}) (\w+) ({quote})", self.text, re.M
        )
        return [(Relation(how), json.loads(what), json.loads(where)) for what, how, where in found]

    def chance(self, key: str) -> random.Random:
        """Randomness that asking again does not wash out, until the scene's relations change."""
        relations = {str(each) for sight in self.sights if sight for each in sight.relations}
        return random.Random(f"{self.seed} {self.role} {key} {sorted(relations)}")

    def errs(self, about: str, right_rate: float) -> bool:
        """Whether the noisy stand-in gets this judgment wrong."""
        return self.noisy and self.chance(about).random() > right_rate
