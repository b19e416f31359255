"""Tests an instruction against what has really happened."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from motormind_ros.core.plan import Relation
from motormind_ros.sim.scene import Scene, Shape
from motormind_ros.sim.tasks import form_goals, forms
from motormind_ros.sim.tasks.grammar import Clause, description, parse_goal, words
from motormind_ros.sim.tasks.history import History
from motormind_ros.sim.tasks.truth import Fact

_ANY_OBJECT = ("one", "object", "thing", "item")
_RESTING = (Relation.IN, Relation.ON)


@dataclass(frozen=True)
class Judgement:
    """The simulator's verdict on an instruction, with a line for each check."""

    holds: bool | None  # None if the scene has no test for the instruction
    lines: tuple[str, ...] = ()  # each starts with "met" or "unmet"


def ways_to(scene: Scene, instruction: str) -> list[tuple[Clause, ...]]:
    """The alternatives that would each fulfil an instruction; none if it is unknown."""
    listed = [goal for goal in scene.goals if words(instruction) in map(words, goal.instructions)]
    ways = filter(None, map(parse_goal, listed[0].means if listed else [instruction]))
    return [tuple(_in_scene(scene, clause) for clause in way) for way in ways]


def _in_scene(scene: Scene, clause: Clause) -> Clause:
    """With a phrase for each member of a row, and for the cup in place of what it holds."""

    def called(name: str) -> str:
        phrase = " ".join(words(scene.objects[name].phrases[0]))
        return phrase if scene.resolve(phrase) == name else name

    if isinstance(form := clause.form, forms.Row):
        listed = [(each, scene.fitting(each.removeprefix("all "))) for each in form.members]
        members = [
            e for said, names in listed for e in (map(called, names) if names[1:] else [said])
        ]
        return replace(clause, subject=members[0], form=replace(form, members=tuple(members)))
    if isinstance(form, forms.Pour):
        items = [scene.objects[name] for name in scene.fitting(clause.subject)]
        holders = {each.inside for each in items if each.shape is Shape.BEAD and each.inside}
        return replace(clause, subject=called(holders.pop())) if len(holders) == 1 else clause
    return clause


def bound(
    scene: Scene, way: Sequence[Clause], facts: Collection[Fact], it: Sequence[str] = ()
) -> list[Clause]:
    """With "all the cubes" spelt out, and "the one left of the bowl" named by these facts.

    `it` holds the objects that an earlier mission moved.
    """
    clauses = []
    for clause in way:
        subjects = [clause.subject]
        if clause.subject == forms.IT:
            subjects = list(it) or subjects
        elif clause.subject.startswith("all "):
            fits = scene.fitting(clause.subject[4:].removeprefix("of "))
            subjects = [
                each for each in fits if each != scene.resolve(clause.reference)
            ] or subjects
        elif parts := description(clause.subject):
            head, relation, landmark = parts
            fits = [
                name
                for name in (scene.objects if head in _ANY_OBJECT else scene.fitting(head))
                if (relation, name, scene.resolve(landmark)) in facts
                and name != scene.resolve(clause.reference)
            ]
            subjects = fits if len(fits) == 1 else subjects
        clauses += [replace(clause, subject=each) for each in subjects]
    return clauses


def facts_for(scene: Scene, clause: Clause) -> list[Fact]:
    """One for each object that could meet the clause."""
    reference = clause.reference and scene.resolve(clause.reference)
    one = [name for name in [scene.resolve(clause.subject)] if name]
    names = one if clause.count is None else scene.fitting(clause.subject)
    return [] if reference is None else [(clause.relation, name, reference) for name in names]


def judge(scene: Scene, instruction: str, history: History, answer: str = "") -> Judgement:
    """An absent object makes it false. The lines are those of the way that came closest."""
    ways = [bound(scene, way, history.at_first, history.it) for way in ways_to(scene, instruction)]
    if not ways:
        return Judgement(None)
    checks = min(
        (_steps(scene, way, history, answer) + _side_effects(scene, way, history) for way in ways),
        key=lambda checks: sum(not met for met, _ in checks),
    )
    lines = tuple(f"{'met' if met else 'unmet'}: {text}" for met, text in checks)
    return Judgement(all(met for met, _ in checks), lines)


def holds_now(scene: Scene, clause: Clause, history: History) -> bool:
    """Whether a clause is met at present, for as many objects and as long as it asks."""
    if clause.form:
        return form_goals.met_at(scene, clause, history) < math.inf
    facts = facts_for(scene, clause)
    wanted = 1 if clause.count is None else clause.count
    if clause.in_all:
        times = [history.met_at(each, clause.seconds, bounds=clause.bounds) for each in facts]
        return sum(each < math.inf for each in times) == wanted
    so = [history.holds(each, clause.seconds, clause.bounds) for each in facts]
    return bool(facts) and sum(so) == wanted


def _steps(
    scene: Scene, way: Sequence[Clause], history: History, answer: str
) -> list[tuple[bool, str]]:
    checks: list[tuple[bool, str]] = []
    done: list[tuple[Clause, float]] = []
    for clause in form_goals.with_presses_summed(scene, way):
        if isinstance(clause.form, forms.Ask):
            return form_goals.answer_checks(scene, clause, history, answer)
        earlier = [at for each, at in done if each.stage < clause.stage]
        if clause.form:
            done.append((clause, at := form_goals.met_at(scene, clause, history)))
            early = history.moments[0][0] < at < max(earlier, default=0.0)
            when = f", at {at:.1f} s" * (at < math.inf) + ", before an earlier step" * early
            checks.append((at < math.inf and not early, f"{clause}{when}"))
            continue
        facts = facts_for(scene, clause)
        undone = [at for each, at in done if each.passing and each.subject == clause.subject]
        since = max(undone, default=0.0) if clause.reference else 0.0
        times = sorted(history.met_at(fact, clause.seconds, since, clause.bounds) for fact in facts)
        at = max([*times, math.inf][: 1 if clause.count is None else clause.count], default=0.0)
        lifted = any((Relation.HELD, each[1], "") in history.spans for each in facts)
        done.append((clause, at))
        if at == math.inf:
            checks.append((False, str(clause)))
        elif clause.in_all and not holds_now(scene, clause, history):
            checks.append((False, f"{clause}: there were {sum(t < math.inf for t in times)}"))
        elif not (clause.passing or holds_now(scene, clause, history)):
            checks.append((False, f"{clause}: it was so at {at:.1f} s, but is not now"))
        elif clause.reference and 0 < at < max(earlier, default=0.0):
            checks.append((False, f"{clause}: at {at:.1f} s, before an earlier step"))
        elif clause.pushed and lifted:
            checks.append((False, f"{clause}: it was lifted, not pushed"))
        elif clause.carried and not lifted:
            checks.append((False, f"{clause}: it was never lifted"))
        else:
            checks.append((True, f"{clause}, at {at:.1f} s"))
    return checks


def _detours(scene: Scene, way: Sequence[Clause], history: History) -> list[tuple[bool, str]]:
    """Or trying every place in turn would meet any route."""
    asked = [fact for clause in way if clause.carried for fact in facts_for(scene, clause)]
    checks = []
    for subject in dict.fromkeys(fact[1] for fact in asked):
        visits = sorted(
            (start_s, receiver)
            for (relation, name, receiver), spans in history.spans.items()
            for start_s, _ in spans
            if name == subject and relation in _RESTING and start_s > 0
        )
        route = [receiver for receiver, _ in itertools.groupby(each for _, each in visits)]
        if len(route) > sum(fact[0] in _RESTING and fact[1] == subject for fact in asked):
            checks.append((False, f"{subject} with no detour: it went to {', '.join(route)}"))
    return checks


def _side_effects(scene: Scene, way: Sequence[Clause], history: History) -> list[tuple[bool, str]]:
    checks = [(name not in history.disturbed, f"{name} left alone") for name in scene.untouched]
    checks += _detours(scene, way, history) + form_goals.extra_presses(scene, way, history)
    if not scene.exclusive:
        return checks
    asked = [fact for clause in way for fact in facts_for(scene, clause)]
    receivers, subjects = {fact[2] for fact in asked}, {fact[1] for fact in asked}
    members = (each for clause in way for each in forms.others_named(clause.form))
    subjects |= set(filter(None, map(scene.resolve, members)))
    strays = {
        (name, receiver)
        for name in scene.objects.keys() - subjects
        for receiver in receivers - {name, ""}
        if _lies_in(name, receiver, history.facts)
        and not _lies_in(name, receiver, history.before_mission)
        and not _was_carried(name, subjects, history.before_mission)
    }
    checks += [(False, f"{receiver} free of {name}") for name, receiver in sorted(strays)]
    kept = [each for each in way if each.relation is Relation.HELD and not each.passing]
    wanted = {fact[1] for clause in kept for fact in facts_for(scene, clause)}
    return checks + [(False, f"{name} put down") for name in sorted(history.in_jaws - wanted)]


def _lies_in(name: str, receiver: str, facts: Collection[Fact]) -> bool:
    """In it or on it, or on a pile there."""
    still = all(
        (state, each, "") in facts
        for state in (Relation.RELEASED, Relation.AT_REST)
        for each in (name, receiver)
    )
    piled = still and (Relation.OUT_OF, name, receiver) not in facts
    return piled or any((each, name, receiver) in facts for each in _RESTING)


def _was_carried(name: str, subjects: Collection[str], facts: Collection[Fact]) -> bool:
    """What lay in an object goes wherever that is asked to go."""
    return any(_lies_in(name, each, facts) for each in subjects)
