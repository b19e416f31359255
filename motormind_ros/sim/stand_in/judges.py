"""The stand-in as verifier, describer and judge.

The verifier and the describer know what the images that they were sent show. The judge knows only
what the description says.
"""

import re
from dataclasses import dataclass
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
        sights = question.seen("now")
        return cls(
            frozenset(name for sight in sights for name in sight.boxes),
            frozenset(name for sight in sights for name in sight.lifted),
            frozenset(fact for sight in sights for fact in sight.relations),
        )

    @classmethod
    def in_words(cls, description: str) -> "_Shown":
        said = [(how.replace(" ", "_"), *names) for how, *names in _clauses(description)]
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

    def holds(self, relation: Relation, name: str | None, reference: str | None = "") -> bool:
        if relation is Relation.RELEASED:
            return name in self.visible and not self.holds(Relation.HELD, name)
        return (relation, name, reference) in self.facts


def _clauses(description: str) -> list[tuple[str, str, str]]:
    return [(how, name, other) for name, how, other in _SENTENCE.findall(description)]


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
    shown = _Shown.in_images(question)
    named = {question.scene.resolve(each) for each in re.findall('^- "(.*)"$', question.text, re.M)}
    facts = {fact for fact in shown.facts if not fact[2] or named & {*fact[1:]}}
    return {"description": _Shown(shown.visible, shown.lifted, frozenset(facts)).words()}


def judge(question: Question) -> dict[str, Any]:
    description = question.quote("Description")
    return _judgment(question, _Shown.in_words(description), description)


def _judgment(question: Question, shown: _Shown, description: str) -> dict[str, Any]:
    def errs(about: str) -> bool:
        return question.errs(about + description, COMPLETION_RIGHT_RATE)

    resolve = question.scene.resolve

    def requirement(relation: Relation, subject: str, reference: str) -> dict[str, str]:
        if resolve(subject) not in shown.visible:
            return {"evidence": f"Nothing shows the {subject}.", "met": "cannot_tell"}
        met = shown.holds(relation, resolve(subject), reference and resolve(reference))
        if relation is Relation.HELD:
            met = resolve(subject) in shown.lifted
        met ^= errs(f"{subject} {relation.value} {reference}")
        evidence = _sentence(subject, relation.value, reference, met)
        return {"evidence": evidence, "met": "yes" if met else "no"}

    if not (skill := question.line("Skill")):
        listed = enumerate(question.requirements())
        entries = {f"requirement_{index}": requirement(*each) for index, each in listed}
        return entries | {"unlisted": {"evidence": "nothing", "missing": False}}

    target, receiver = question.quote("Target"), question.quote("Receiver")
    relation = Relation.HELD if skill == "pick" else Relation.RELEASED
    if receiver and skill != "pick":
        relation = Relation(question.line("Relation"))
    else:
        receiver = ""
    done = shown.holds(relation, resolve(target), receiver and resolve(receiver))
    done ^= errs(f"{skill} {target}")
    held = {name for name in shown.visible if shown.holds(Relation.HELD, name)}
    return {
        "evidence": _sentence(target, relation.value, receiver, done),
        "done": done,
        "plan_at_fault": bool(held - {resolve(target)}),
    }
