"""One request, as the stand-in sees it: its text, and what its images show."""

import json
import random
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from motormind_ros.core.plan import Relation
from motormind_ros.sim.tasks.goals import ways_to
from motormind_ros.sim.tasks.grammar import Clause
from motormind_ros.sim.tasks.truth import Bounds, Fact, Gaps, ObjectState, is_so

if TYPE_CHECKING:
    from motormind_ros.sim.scene import Scene
    from motormind_ros.sim.stand_in.frame_lookup import FrameTruth

QUOTE = r'"(?:[^"\\]|\\.)*"'
ROW = ("leftmost", "middle", "rightmost")  # of look-alikes, in the robot's directions
_MEASURED = rf"({QUOTE}) (\w+)(?: ({QUOTE}))?"
_AS_WORDED = rf"as worded(?:, about ({QUOTE})(?: and ({QUOTE}))?)?"
_REQUIREMENT = re.compile(
    rf"^Requirement \d+: {QUOTE} \((?:{_MEASURED}|{_AS_WORDED})([^)]*)\)", re.MULTILINE
)


class Unanswerable(Exception):
    """The stand-in has no script for this request."""


def _bounds(text: str) -> Bounds:
    """The inverse of `gap_words`."""
    found = re.search(r"gap of (at least |at most )?(\d+) mm(?: to (\d+) mm)?", text)
    if not found:
        return None, 0.0 if "touching" in text else None
    least, most = int(found[2]) / 1000, int(found[3] or found[2]) / 1000
    return None if found[1] == "at most " else least, None if found[1] == "at least " else most


@dataclass(frozen=True)
class Question:
    """All that an answer may use: a request's text, and the truth of each of its images."""

    role: str
    text: str  # of the user's messages
    truths: tuple["FrameTruth | None", ...]  # one for each image; None if it is no rendered frame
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

    def box_convention(self, camera: str) -> str:
        """How a box is to be written in that camera's image, or nothing."""
        found = re.search(
            rf"^- .*{re.escape(json.dumps(camera))}.*: (Write a box.*)$", self.text, re.M
        )
        return found[1] if found else ""

    def seen(self, when: str) -> list["FrameTruth"]:
        """What the images show whose label starts with `when`."""
        labels = re.findall(r"^Image: (.*)$", self.text, re.MULTILINE)
        pairs = zip(labels, self.truths, strict=True)
        return [truth for label, truth in pairs if truth and label.startswith(when)]

    def fitting(self, phrase: str) -> list[str]:
        """As the scene's, but the present images settle a phrase such as "leftmost cup"."""
        phrase = phrase.partition(" that was taken for ")[0]  # as the verifier names a look-alike
        place, _, kind = phrase.lower().removeprefix("the ").partition(" ")
        if place not in ROW:
            return self.scene.fitting(phrase)
        truths = self.seen("now") if self.line("Image") else filter(None, self.truths)
        names = self.scene.fitting(kind)
        rows = [sorted((-s.positions[n][1], n) for n in names if n in s.positions) for s in truths]
        row = [name for _, name in max(rows, key=len, default=[])]
        middle = row[1:2] if len(row) == len(ROW) else []
        return (row[:1], middle, row[-1:])[ROW.index(place)]

    def resolve(self, phrase: str) -> str | None:
        """The name of the one object that a phrase fits. None if there is none, or several."""
        found = [phrase] if phrase in self.scene.objects else self.fitting(phrase)
        return found[0] if len(found) == 1 else None

    def visible(self) -> set[str]:
        """The names of the objects in the images of the present."""
        return {name for truth in self.seen("now") for name in truth.boxes}

    def states(self, when: str = "now") -> dict[str, ObjectState]:
        """The objects in those images, by name."""
        return {name: each for truth in self.seen(when) for name, each in truth.objects.items()}

    def state(self, phrase: str) -> ObjectState:
        """Of the object that a phrase means, which an image of the present must show."""
        return self.states()[self.resolve(phrase) or phrase]

    def only_form(self, *kinds: type) -> Clause | None:
        """The task's clause, if it has only one and that has a form of these kinds."""
        clauses = [each for way in ways_to(self.scene, self.quote("Task"))[:1] for each in way]
        return clauses[0] if len(clauses) == 1 and isinstance(clauses[0].form, kinds) else None

    def facts(self) -> set[Fact]:
        """The relations that the images of the present show."""
        return {fact for truth in self.seen("now") for fact in truth.relations}

    def gaps(self) -> dict[Fact, float]:
        """The gap in metres for each lateral relation that those images show, at any distance."""
        return {fact: gap for truth in self.seen("now") for fact, gap in truth.gaps.items()}

    def shows(self, relation: Relation, subject: str, reference: str = "") -> bool:
        """Whether an image of the present shows this relation between the objects so named."""
        fact = (relation, self.resolve(subject), reference and self.resolve(reference))
        return fact in self.facts()

    def meeting(self, clause: Clause) -> set[str]:
        """The objects that fit a clause's subject, and that those images show meeting it."""
        return self.meeting_in(clause, self.facts(), self.gaps())

    def meeting_in(self, clause: Clause, facts: Collection[Fact], gaps: Gaps) -> set[str]:
        """The objects that fit a clause's subject, and that meet it by these facts and gaps."""
        others = self.fitting(clause.reference) if clause.reference else [""]
        return {
            name
            for name in self.fitting(clause.subject)
            for other in others
            if is_so((clause.relation, name, other), clause.bounds, facts, gaps)
        }

    def held(self) -> set[str]:
        """The names of the objects that an image of the present shows in the jaws."""
        return {name for relation, name, _ in self.facts() if relation is Relation.HELD}

    def requirements(self) -> list[tuple[Relation, str, str]]:
        """The relation, subject and reference of each listed requirement."""
        return [(each.relation, each.subject, each.reference) for each in self.clauses()]

    def clauses(self) -> list[Clause]:
        """Each listed requirement, with its count and its gaps."""
        clauses = []
        for what, how, where, about, other, rest in _REQUIREMENT.findall(self.text):
            counted = re.search(r"for exactly (\d+) such objects", rest)
            count, (least, most) = int(counted[1]) if counted else None, _bounds(rest)
            subject, reference = (json.loads(e or '""') for e in (what or about, where or other))
            clause = Clause(Relation(how or "other"), subject, reference, count)
            clauses.append(replace(clause, min_gap_m=least, max_gap_m=most))
        return clauses

    def distance(self) -> Bounds:
        """The least and the greatest gap that the subgoal asks for."""
        return _bounds(self.line("Distance"))

    def chance(self, key: str) -> random.Random:
        """Randomness that asking again does not wash out, until the scene's relations change."""
        relations = {str(each) for truth in self.truths if truth for each in truth.relations}
        return random.Random(f"{self.seed} {self.role} {key} {sorted(relations)}")

    def errs(self, about: str, right_rate: float) -> bool:
        """Whether the noisy stand-in gets this judgment wrong."""
        return self.noisy and self.chance(about).random() > right_rate
