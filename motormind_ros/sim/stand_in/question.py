"""One request, as the stand-in sees it: its text, and what its images show."""

import random
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motormind_ros.sim.scene import Scene
    from motormind_ros.sim.sight import Sight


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

    def chance(self, key: str) -> random.Random:
        """Randomness that asking again does not wash out, until the scene's relations change."""
        relations = {str(each) for sight in self.sights if sight for each in sight.relations}
        return random.Random(f"{self.seed} {self.role} {key} {sorted(relations)}")
