"""The stand-in as verifier and monitor: it judges what the images that it was sent show."""

import math
from typing import Any

from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in.question import Question

COMPLETION_RIGHT_RATE = 0.65
PROGRESS_RIGHT_RATE = 0.55
NOTICED_SHIFT_M = 0.03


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
    done ^= _errs(question, f"{skill} {target}", COMPLETION_RIGHT_RATE)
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
    met ^= _errs(question, f"{subject} {relation.value} {reference}", COMPLETION_RIGHT_RATE)
    state = f"{relation.value.replace('_', ' ')} the {reference}" if reference else "held"
    evidence = f"The {subject} is {'' if met else 'not '}{state}."
    return {"evidence": evidence, "met": "yes" if met else "no"}


def watch(question: Question) -> dict[str, Any]:
    finding, because = _trouble(question)
    if _errs(question, question.line("Subgoal"), PROGRESS_RIGHT_RATE):
        false_alarm = question.chance("alarm").choice(["wrong_object", "dropped", "scene_changed"])
        finding = false_alarm if finding == "fine" else "fine"
        because = "That is how it looks."
    return {"because": because, "finding": finding}


def _trouble(question: Question) -> tuple[str, str]:
    target = question.scene.resolve(question.quote("Target"))
    if target is None or not question.seen("now"):
        return "unsure", "I do not know this target, or these images."
    if wrong := question.held() - {target}:
        return "wrong_object", f"The jaws hold the {min(wrong)}."
    # Jaws that hold or have been sent to the target may themselves have moved it.
    untouched = question.line("Skill") == "pick" and "jaws to 0 mm" not in question.text
    watched = [question.scene.resolve(question.quote("Receiver")), target if untouched else None]
    for before in question.seen("at the start"):
        for now in question.seen("now"):
            for name in before.positions.keys() & now.positions.keys() & set(watched):
                if math.dist(before.positions[name], now.positions[name]) > NOTICED_SHIFT_M:
                    return "scene_changed", f"The {name} has moved."
    return "fine", "The arm is working on its target."


def _errs(question: Question, about: str, right_rate: float) -> bool:
    return question.noisy and question.chance(about).random() > right_rate
