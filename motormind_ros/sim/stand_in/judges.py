"""The stand-in as verifier, describer and judge.

The verifier and the describer know what the images that they were sent show. The judge knows only
what the description says.
"""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import close_ups
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.stand_in.task_check import Check, Shortfall, SinceTheStart, shortfalls
from motormind_ros.sim.tasks.grammar import Clause
from motormind_ros.sim.tasks.truth import Fact, Gaps

COMPLETION_RIGHT_RATE = 0.65
_GROUNDS = ("another_object", "other_relation", "not_there", "left_out")
_SENTENCE = re.compile(r"The (\S+) is (\w+(?: front)?(?: of| rest| on)?)(?: the (\S+))?\.(?: |$)")


@dataclass(frozen=True)
class _Shown:
    visible: frozenset[str]
    lifted: frozenset[str]
    facts: frozenset[Fact]
    gaps: Gaps = field(default_factory=dict)

    @classmethod
    def in_images(cls, question: Question) -> "_Shown":
        lifted = frozenset(name for truth in question.seen("now") for name in truth.lifted)
        visible, facts = frozenset(question.visible()), frozenset(question.facts())
        return cls(visible, lifted, facts, question.gaps())

    @classmethod
    def in_words(cls, description: str) -> "_Shown":
        found = _SENTENCE.findall(description)
        said = [(how.replace(" ", "_"), name, other) for name, how, other in found]
        known = {each.value for each in Relation}
        return cls(
            frozenset(name for _, name, _ in said),
            frozenset(name for how, name, _ in said if how == "lifted"),
            frozenset((Relation(how), name, other) for how, name, other in said if how in known),
        )

    def words(self) -> str:
        sentences = [_sentence(name, "visible") for name in self.visible]
        sentences += [_sentence(name, "lifted") for name in self.lifted]
        sentences += [_sentence(name, how.value, other) for how, name, other in self.facts]
        return " ".join(sorted(sentences)) or "No image shows an object."


def _sentence(name: str, state: str, other: str = "", true: bool = True) -> str:
    state = state.replace("_", " ") + (f" the {other}" if other else "")
    return f"The {name} is {'' if true else 'not '}{state}."


def verify(question: Question, check: Check = shortfalls) -> dict[str, Any]:
    """`check` holds the images against the task itself."""
    question = SinceTheStart(**vars(question))
    if close_ups.is_close_up(question):
        return close_ups.answer(question, check, COMPLETION_RIGHT_RATE)
    if "Write the checklist." in question.text.splitlines():
        checks = [_sentence(name, how.value, other) for how, name, other in question.requirements()]
        return {"checks": checks[:8] or ["The task is done."]}
    if question.line("Skill"):
        return _attempt(question, _Shown.in_images(question), "")
    return _task(question, _Shown.in_images(question), "", check(question))


def with_finding(
    question: Question, reply: dict[str, Any], relation: Relation, holds: bool
) -> dict[str, Any]:
    """A verdict on the task, with this finding on each requirement of that relation."""
    for index, (how, subject, _) in enumerate(question.requirements()):
        if how is relation and (key := f"requirement_{index}") in reply:
            met = holds ^ question.errs(f"{subject} {how.value}", COMPLETION_RIGHT_RATE)
            reply[key] = {
                "evidence": f"It is {'' if met else 'not '}as the task asks.",
                "met": "yes" if met else "no",
                "ground": "none" if met else "not_there",
            }
    return reply


def describe(question: Question) -> dict[str, Any]:
    """Never wrong, so that a two-stage route errs at the same rate as the direct one."""
    shown, phrases = _Shown.in_images(question), re.findall('^- "(.*)"$', question.text, re.M)
    named = {"", *(name for phrase in phrases for name in question.fitting(phrase))}
    facts = frozenset(
        fact for fact in shown.facts if {*fact[1:]} <= named or fact[0] is Relation.HELD
    )
    return {"description": replace(shown, facts=facts).words()}


def judge(question: Question) -> dict[str, Any]:
    """The verdict on an attempt or the task, from the describer's words alone."""
    description = question.quote("Description")
    if question.line("Skill"):
        return _attempt(question, _Shown.in_words(description), description)
    return _task(question, _Shown.in_words(description), description, [])


def _task(
    question: Question, shown: _Shown, description: str, found: list[Shortfall]
) -> dict[str, Any]:
    """A mistaken no takes any ground. A mistaken yes overlooks the fault."""
    reply: dict[str, Any] = {}
    omitted = [each.evidence for each in found if each.finding != "other_relation"]
    if omitted and question.errs(f"unlisted{description}", COMPLETION_RIGHT_RATE):
        omitted = []
    for index, clause in enumerate(question.clauses()):
        subject, relation, reference = clause.subject, clause.relation.value, clause.reference
        if shown.visible.isdisjoint(question.fitting(subject)):
            unseen = {"evidence": f"Nothing shows the {subject}.", "met": "cannot_tell"}
            reply[f"requirement_{index}"] = unseen | {"ground": "none"}
            continue
        ground, about = _ground(question, shown, clause, found), f"{subject} {relation} {reference}"
        if question.errs(about + description, COMPLETION_RIGHT_RATE):
            ground = (
                question.chance(f"why {about}").choice(_GROUNDS) if ground == "none" else "none"
            )
        if ground == "left_out":
            ground, omitted = "none", [*omitted, "Something else is not where it should be."]
        met = ground == "none"
        evidence = _sentence(subject, relation, reference, met)
        if ground == "other_relation":
            evidence = " ".join(each.evidence for each in found) or "The task asks otherwise."
        reply[f"requirement_{index}"] = {
            "evidence": evidence,
            "met": "yes" if met else "no",
            "ground": ground,
        }
    evidence = " ".join(omitted) or "nothing"
    return reply | {"unlisted": {"evidence": evidence, "missing": bool(omitted)}}


def _ground(question: Question, shown: _Shown, clause: Clause, found: list[Shortfall]) -> str:
    names = question.meeting_in(clause, shown.facts, shown.gaps)
    names &= shown.lifted if clause.relation is Relation.HELD else names
    if len(names) == clause.count or (names and clause.count is None):
        loose = any(each.finding == "other_relation" and each.name in names for each in found)
        return "other_relation" if loose else "none"
    stray = any(each.finding == "wrongly_moved" for each in found)
    return "another_object" if stray else "not_there"


def _attempt(question: Question, shown: _Shown, description: str) -> dict[str, Any]:
    def errs(about: str) -> bool:
        return question.errs(about + description, COMPLETION_RIGHT_RATE)

    def so(relation: Relation, subject: str, reference: str) -> set[str]:
        least, most = question.distance() if reference else (None, None)
        clause = Clause(relation, subject, reference, min_gap_m=least, max_gap_m=most)
        return question.meeting_in(clause, shown.facts, shown.gaps)

    skill = question.line("Skill")
    if skill == "move":
        waited = bool(re.search(r"^- wait \d", question.text, re.MULTILINE))
        evidence = f"The log shows {'a' if waited else 'no'} wait."
        return {"evidence": evidence, "done": waited ^ errs(skill), "plan_at_fault": False}
    target, receiver = question.quote("Target"), question.quote("Receiver")
    if skill == "pick":
        relation, receiver = Relation.HELD, ""
    else:
        relation = Relation(question.line("Relation") or "other") if receiver else Relation.RELEASED
    done = bool(so(relation, target, receiver)) ^ errs(f"{skill} {target}")
    held = {name for how, name, _ in shown.facts if how is Relation.HELD}
    return {
        "evidence": _sentence(target, relation.value, receiver, done),
        "done": done,
        "plan_at_fault": bool(held - so(Relation.HELD, target, "")),
    }
