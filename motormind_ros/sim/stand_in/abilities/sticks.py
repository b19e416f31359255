"""The stand-in as executor of a timed press, and of a stroke with a held stick."""

import re
from typing import Any

from motormind_ros.sim.stand_in import executor as moves
from motormind_ros.sim.stand_in.question import Question


def executor(question: Question) -> dict[str, Any] | None:
    """These skills offer one anchor at a time."""
    if question.line("Skill") not in ("press_at", "hook"):
        return None
    goal = re.findall(r"^- (\w+): ", question.text.partition("\nAnchors:")[2], re.MULTILINE)[0]
    return moves.proposal(f"Go to {goal}.", moves.go(question, goal, ""), f"It reaches {goal}.")
