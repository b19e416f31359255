"""The stand-in as verifier, describer and judge.

The verifier and the describer know what the images that they were sent show. The judge knows only
what the description says.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in.question import Question
from motormind_ros.sim.truth import Fact

COMPLETION_RIGHT_RATE = 0.65
_SENTENCE = re.compile(r"The (\S+) is (\w+(?: front)?(?: of| rest)?)(?: the (\S+))?\.(?: |$)")


@dataclass(frozen=True)
class _Shown:
    visible: frozenset[str]
    lifted: frozenset[str]
    facts: frozenset[Fact]

    @classmethod
    def in_images(cls, question: Question) -> "_Shown":
        lifted = frozenset(name for sight in question.seen("now") for name in sight.lifted)
        return cls(frozenset(question.visible()), lifted, frozenset(question.facts()))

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


def verify(question: Question) -> dict[str, Any]:
    if "Write the checklist." in question.text.splitlines():
        checks = [_sentence(name, how.value, other) for how, name, other in question.requirements()]
        return {"checks": checks[:8] or ["The task is done."]}
    return _judgment(question, _Shown.in_images(question), "")


def describe(question: Question) -> dict[str, Any]:
    """Never wrong, so that a two-stage route errs at the same rate as the direct one."""
    shown, phrases = _Shown.in_images(question), re.findall('^- "(.*)"$', question.text, re.M)
    named = {"", *(name for phrase in phrases for name in question.fitting(phrase))}
    facts = frozenset(
        fact for fact in shown.facts if {*fact[1:]} <= named or fact[0] is Relation.HELD
    )
    return {"description": replace(shown, facts=facts).words()}


def judge(question: Question) -> dict[str, Any]:
    description = question.quote("Description")
    return _judgment(question, _Shown.in_words(description), description)


def _judgment(question: Question, shown: _Shown, description: str) -> dict[str, Any]:
    def errs(about: str) -> bool:
        return question.errs(about + description, COMPLETION_RIGHT_RATE)

    def so(relation: Relation, subject: str, reference: str) -> set[str]:
        """The objects that fit the subject and stand in that relation."""
        others = question.fitting(reference) if reference else [""]
        names = question.fitting(subject)
        return {
            name for name in names for other in others if (relation, name, other) in shown.facts
        }

    def requirement(
        relation: Relation, subject: str, reference: str, count: int | None
    ) -> dict[str, str]:
        if shown.visible.isdisjoint(question.fitting(subject)):
            return {"evidence": f"Nothing shows the {subject}.", "met": "cannot_tell"}
        names = so(relation, subject, reference)
        names &= shown.lifted if relation is Relation.HELD else names
        met = bool(names) if count is None else len(names) == count
        met ^= errs(f"{subject} {relation.value} {reference}")
        evidence = _sentence(subject, relation.value, reference, met)
        return {"evidence": evidence, "met": "yes" if met else "no"}

    if not (skill := question.line("Skill")):
        listed = zip(question.requirements(), question.counts(), strict=True)
        entries = {
            f"requirement_{n}": requirement(*r, count) for n, (r, count) in enumerate(listed)
        }
        return entries | {"unlisted": {"evidence": "nothing", "missing": False}}

    if skill == "move":
        waited = bool(re.search(r"^- wait \d", question.text, re.MULTILINE))
        evidence = f"The log shows {'a' if waited else 'no'} wait."
        return {"evidence": evidence, "done": waited ^ errs(skill), "plan_at_fault": False}
    target, receiver = question.quote("Target"), question.quote("Receiver")
    if skill == "pick":
        relation, receiver = Relation.HELD, ""
    else:
        relation = Relation(question.line("Relation")) if receiver else Relation.RELEASED
    done = bool(so(relation, target, receiver)) ^ errs(f"{skill} {target}")
    held = {name for how, name, _ in shown.facts if how is Relation.HELD}
    return {
        "evidence": _sentence(target, relation.value, receiver, done),
        "done": done,
        "plan_at_fault": bool(held - so(Relation.HELD, target, "")),
    }
