"""What the planner is told of only once it asks: rare skills, and rare parts of its reply.

A routine request holds an index of their names. So it costs next to nothing to have many.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from motormind_ros.skills.base import Skill


@dataclass(frozen=True)
class Topic:
    """A key of the reply that is hidden until asked for. `prompts/planner_NAME.txt` explains it."""

    name: str
    summary: str


LOOK = Topic("look", "earlier or later events, on the watched camera")
PLACES = Topic("places", "a spot, corner, region, offset, row or heading; which look-alike")
ANSWER, ASK = Topic("answer", "a question"), Topic("ask", "the user, if unclear which")
TOPICS = (LOOK, PLACES, ANSWER, ASK)


@dataclass(frozen=True)
class Offer:
    """What one request explains, out of the skills that the rig can do and the topics."""

    available: tuple[type[Skill], ...]
    chosen: frozenset[str] = frozenset()
    follows_up: bool = False  # the request tells of earlier missions

    @property
    def skills(self) -> tuple[type[Skill], ...]:
        """Those that a reply may use."""
        return tuple(e for e in self.available if not e.summary or e.name in self.chosen)

    @property
    def topics(self) -> tuple[Topic, ...]:
        """Those that were chosen, and the places if a skill on offer takes any."""
        pointing = any(each.most_places for each in self.skills)
        return tuple(e for e in TOPICS if e.name in self.chosen or (e is PLACES and pointing))

    @property
    def index(self) -> dict[str, str]:
        """A few words on each skill and topic that is not explained yet, by its name."""
        topics = {each.name: each.summary for each in TOPICS if each not in self.topics}
        return topics | {e.name: e.summary for e in self.available if e not in self.skills}

    def including(self, names: Collection[str]) -> "Offer":
        return replace(self, chosen=self.chosen | frozenset(names))

    def whole(self) -> "Offer":
        """With nothing left in the index."""
        return self.including(self.index)
