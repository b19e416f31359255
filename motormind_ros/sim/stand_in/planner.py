"""The stand-in as planner: it knows what the instruction asks for, and sees what is there."""

from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.goals import Clause, parse_goal
from motormind_ros.sim.stand_in.question import Question, Unanswerable

REAL_MODEL = "To connect a real model, give --base-url URL --model NAME (see docs/models.md)."


def answer(question: Question) -> dict[str, Any]:
    task = question.quote("Task")
    clauses = parse_goal(task)
    if not clauses:
        raise Unanswerable(
            f'the stand-in does not know the instruction "{task:.80}": it knows only forms such as '
            f'"put X in Y", "put X on Y" and "pick up X". {REAL_MODEL}'
        )
    absent = _absent(question, clauses)
    reply = {
        "rationale": "Each object is moved in the order that the task gives.",
        "subgoals": [] if absent else _subgoals(question, clauses),
        "impossible": f"no image shows {absent}" if absent else None,
    }
    if question.requirements():
        return reply
    ends = [
        {
            "text": _end_state(each),
            "relation": each.relation.value,
            "subject": each.subject,
            "reference": each.reference,
        }
        for each in clauses
    ]
    return {**reply, "requirements": ends}


def _absent(question: Question, clauses: tuple[Clause, ...]) -> str:
    visible = {name for sight in question.seen("now") for name in sight.boxes}
    phrases = dict.fromkeys(p for each in clauses for p in (each.subject, each.reference) if p)
    # What is in the jaws may be hidden by them.
    carried = _holding(question) and not question.held()
    unseen = [
        phrase
        for phrase in phrases
        if (name := question.scene.resolve(phrase)) is None or not (name in visible or carried)
    ]
    if not unseen:
        return ""
    known = ", ".join(question.scene.objects[name].phrases[0] for name in sorted(visible))
    return " or ".join(f'"{phrase}"' for phrase in unseen) + f" (in view: {known or 'nothing'})"


def _holding(question: Question) -> bool:
    return "holding something" in question.line("Jaws")


def _subgoals(question: Question, clauses: tuple[Clause, ...]) -> list[dict[str, Any]]:
    steps = []
    holding = _holding(question)
    for index, clause in enumerate(clauses):
        if question.line(f"Requirement {index}").endswith("): met"):
            continue
        if question.shows(clause.relation, clause.subject, clause.reference):
            continue
        wrong = question.held() - {question.scene.resolve(clause.subject)}
        if holding and wrong:
            phrase = question.scene.objects[min(wrong)].phrases[0]
            steps.append(_place(Clause(Relation.OTHER, phrase), index))
        if not holding or wrong:
            steps.append(_pick(clause, index))
        if clause.relation is not Relation.HELD:
            steps.append(_place(clause, index))
        holding = False
    return steps


def _where(clause: Clause) -> str:
    if not clause.reference:
        return "held" if clause.relation is Relation.HELD else "on the table"
    return f"{clause.relation.value.replace('_', ' ')} the {clause.reference}"


def _end_state(clause: Clause) -> str:
    return f"the {clause.subject} is {_where(clause)}"


def _pick(clause: Clause, requirement: int) -> dict[str, Any]:
    return {
        "skill": "pick",
        "text": f"pick up the {clause.subject}",
        "criterion": f"the {clause.subject} is held above the table",
        "target": clause.subject,
        "receiver": "",
        "relation": "other",
        "requirement": requirement,
    }


def _place(clause: Clause, requirement: int) -> dict[str, Any]:
    return {
        "skill": "place",
        "text": f"put the {clause.subject} {_where(clause)}",
        "criterion": f"{_end_state(clause)}, and released",
        "target": clause.subject,
        "receiver": clause.reference,
        "relation": clause.relation.value,
        "requirement": requirement,
    }
