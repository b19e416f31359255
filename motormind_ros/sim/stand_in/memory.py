"""The stand-in as memory: it keeps the latest attempts and verdicts that fit the word limit."""

import re
from typing import Any

from motormind_ros.sim.stand_in.question import Question


def answer(question: Question) -> dict[str, Any]:
    news = re.findall(r"^- ((?:Attempt|Verdict): .*)$", question.text, re.MULTILINE)
    words = " ".join([question.quote("Previous note"), *news]).replace('"', "").split()
    return {"summary": " ".join(words[-int(question.line("Word limit")) :])}
