"""The stand-in as verifier: it judges what the images that it was sent show."""

from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in.question import Question

COMPLETION_RIGHT_RATE = 0.65


def verify(question: Question) -> dict[str, Any]:
    if requirements := question.requirements():
        entries = [_requirement(question, *each) for each in requirements]
        return {"requirements": entries, "task_done": all(e["met"] == "yes" for e in entries)}
    skill, target = question.line("Skill"), question.quote("Target")
    name, held = question.scene.resolve(target), question.held()
    if skill == "pick":
        state, done = "held", name in held
    elif receiver := question.quote("Receiver"):
        relation = Relation(question.line("Relation"))
        state = f"{relation.value.replace('_', ' ')} the {receiver}"
        done = question.shows(relation, target, receiver)
    else:
        state = "set down"
        done = any(name in s.boxes and name not in s.lifted for s in question.seen("now"))
    done ^= question.errs(f"{skill} {target}", COMPLETION_RIGHT_RATE)
    return {
        "evidence": f"The {target} is {'' if done else 'not '}{state}.",
        "done": done,
        "plan_at_fault": bool(held - {name}),
    }


def _requirement(
    question: Question, relation: Relation, subject: str, reference: str
) -> dict[str, str]:
    name = question.scene.resolve(subject)
    if not any(name in sight.boxes for sight in question.seen("now")):
        return {"evidence": f"No image shows the {subject}.", "met": "cannot_tell"}
    met = question.shows(relation, subject, reference)
    met ^= question.errs(f"{subject} {relation.value} {reference}", COMPLETION_RIGHT_RATE)
    state = f"{relation.value.replace('_', ' ')} the {reference}" if reference else "held"
    evidence = f"The {subject} is {'' if met else 'not '}{state}."
    return {"evidence": evidence, "met": "yes" if met else "no"}
