"""The stand-in in a conversation: it answers a question, asks which, and puts a thing back."""

import json
import re
from dataclasses import replace
from typing import Any

from motormind_ros.core.formatting import quoted
from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import close_ups, judges
from motormind_ros.sim.stand_in import planner as routine
from motormind_ros.sim.stand_in.question import QUOTE, ROW, Question
from motormind_ros.sim.tasks.forms import Ask, Back
from motormind_ros.sim.tasks.goals import ways_to
from motormind_ros.sim.tasks.grammar import Clause, words
from motormind_ros.sim.tasks.questions import says, true_answer

_POSE = re.compile(rf"^  Earlier pose (\d+): ({QUOTE})", re.M)
_EARLIER_TASK = re.compile(
    rf"^- ({QUOTE}): (?:not begun; you asked ({QUOTE})|[a-z_]+(?:;.*)?)$", re.M
)


def planner(question: Question) -> dict[str, Any] | None:
    """None for any other task."""
    task = question.quote("Task")
    clause = _only_clause(question)
    if clause and isinstance(clause.form, Ask):
        return _answer(question, clause, clause.form)
    if clause and isinstance(clause.form, Back):
        return _put_back(question, clause)
    if clarified := _clarified(question, task):
        text = question.text.replace(f"Task: {quoted(task)}", f"Task: {quoted(clarified)}", 1)
        return routine.answer(replace(question, text=text))
    if not question.requirements() and (unclear := _unclear(question, task)):
        choices = " or the ".join(unclear[1])
        return _no_plan(ask=f"Which {unclear[0]} do you mean: the {choices}?")
    return None


def verifier(question: Question) -> dict[str, Any] | None:
    """The verdict on an answer, or on a thing that was put back. None for any other request."""
    clause, reply = _only_clause(question), {}
    if not clause or close_ups.is_close_up(question) or not question.requirements():
        return None
    if isinstance(clause.form, Ask) and question.line("Reply"):
        truth = true_answer(question.scene, clause, _objects(question))
        right = truth is not None and says(question.scene, clause, question.quote("Reply"), truth)
        for index, each in enumerate(question.clauses()):
            if each.relation is Relation.OTHER:
                reply[f"requirement_{index}"] = _finding(right, f"The images say: {truth}.")
            elif each.count == 0:
                there = len(question.meeting(each))
                reply[f"requirement_{index}"] = _finding(not there, f"They show {there}.")
    elif isinstance(clause.form, Back):
        for index, (_, subject, _) in enumerate(question.requirements()):
            rests = question.shows(Relation.AT_REST, subject)
            reply[f"requirement_{index}"] = _finding(rests, f"The {subject} is in view.")
    return judges.verify(question) | reply if reply else None


def _finding(met: bool, evidence: str) -> dict[str, str]:
    return {"evidence": evidence, "met": ("no", "yes")[met], "ground": ("not_there", "none")[met]}


def _only_clause(question: Question) -> Clause | None:
    ways = ways_to(question.scene, question.quote("Task"))
    return ways[0][0] if ways and len(ways[0]) == 1 else None


def _objects(question: Question) -> dict[str, Any]:
    return {name: each for truth in question.seen("now") for name, each in truth.objects.items()}


def _no_plan(**rest: Any) -> dict[str, Any]:
    empty: dict[str, Any] = {"requirements": [], "subgoals": [], "impossible": None}
    return {"rationale": "Nothing is to be moved now."} | empty | rest


def _answer(question: Question, clause: Clause, ask: Ask) -> dict[str, Any]:
    if (truth := true_answer(question.scene, clause, _objects(question))) is None:
        return _no_plan(impossible="no image shows what the question is about")
    subject, reference, number = clause.subject, clause.reference, None
    facts = [Clause(Relation.AT_REST, each) for each in (subject, reference) if each]
    if ask.kind == "count":
        number, text = int(truth), f"I count {truth}."
        facts = [Clause(ask.relation or Relation.AT_REST, subject, reference, number)]
    elif ask.kind == "whether" and ask.relation:
        text = f"{truth.capitalize()}."
        facts = [Clause(ask.relation, subject, reference, None if truth == "yes" else 0)]
    else:
        text = f"It is {truth}." if ask.kind == "colour" else f"The {truth} is {ask.kind}."
    requirements = [routine.end_state(each) for each in facts]
    return _no_plan(requirements=requirements, answer={"text": text, "how_many": number})


def _put_back(question: Question, clause: Clause) -> dict[str, Any]:
    poses = [(int(number), json.loads(phrase)) for number, phrase in _POSE.findall(question.text)]
    if clause.subject != "it":
        poses = [e for e in poses if question.resolve(e[1]) in question.fitting(clause.subject)]
    if not poses:
        return _no_plan(impossible=f"no earlier task says where {clause.subject} was")
    number, phrase = poses[-1]
    text = f"the {phrase} is back where it was"
    end = routine.end_state(Clause(Relation.AT, phrase)) | {"text": text, "place": 0}
    steps = [routine.step("place", f"put the {phrase} back", 0, phrase, relation="at", places=[0])]
    if "holding something" not in question.line("Jaws"):
        steps.insert(0, routine.pick_step(Clause(Relation.HELD, phrase), 0))
    place = {"text": f"where the {phrase} was", "earlier": number}
    return routine.plan_of(question, [end], steps, places=[place])


def _unclear(question: Question, task: str) -> tuple[str, list[str]] | None:
    """A phrase that is meant for one object and fits several, with a phrase for each of those."""
    said = f" {' '.join(task.lower().split())} "
    clauses = (each for way in ways_to(question.scene, task)[:1] for each in way)
    for phrase in (p for e in clauses if e.count is None for p in (e.subject, e.reference) if p):
        names = [each for each in question.fitting(phrase) if each in question.visible()]
        if len(names) > 1 and f" the {phrase}" in said and not phrase.endswith("s"):
            own = [question.scene.objects[each].phrases[0] for each in names]
            in_a_row = [f"{each} {phrase}" for each in ROW if question.resolve(f"{each} {phrase}")]
            return phrase, own if all(map(question.resolve, own)) else in_a_row
    return None


def _clarified(question: Question, reply: str) -> str:
    """The task that it last asked about, with the choice that this one makes; or nothing."""
    earlier, asked = (_EARLIER_TASK.findall(question.text) or [("", "")])[-1]
    if not asked or ways_to(question.scene, reply):
        return ""
    task, said = json.loads(earlier), set(words(reply))
    if (unclear := _unclear(question, task)) is None:
        return ""
    phrase, choices = unclear
    said = (said | {f"{each}most" for each in said}) - set(words(phrase))
    chosen = [each for each in choices if said & set(words(each))]
    return (
        re.sub(re.escape(phrase), chosen[0], task, count=1, flags=re.I) if len(chosen) == 1 else ""
    )
