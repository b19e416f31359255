"""The stand-in as planner: it knows what the instruction asks for, and sees what is there."""

from dataclasses import replace
from typing import Any

from motormind_ros.core.formatting import gap_words, quoted
from motormind_ros.core.plan import Relation
from motormind_ros.sim.stand_in import memory_lines, memory_planner
from motormind_ros.sim.stand_in.question import Question, Unanswerable
from motormind_ros.sim.stand_in.room import with_room_made
from motormind_ros.sim.tasks.goals import bound, facts_for, ways_to
from motormind_ros.sim.tasks.grammar import Clause, parse_goal
from motormind_ros.sim.tasks.truth import is_so

REAL_MODEL = "To connect a real model, give --base-url URL --model NAME (see docs/start/models.md)."

_UNSEEN_LOAD = "object in the jaws"
_PUSH_HOME_M = 0.04  # a revision closes a narrower gap by a push, as the gripper may have no room

Ways = list[tuple[Clause, ...]]
Move = tuple[Clause, int]  # of one object, and the requirement that it serves


def answer(question: Question) -> dict[str, Any]:
    """A plan, or a revision of one. Raises `Unanswerable` for an instruction it cannot parse."""
    revising = bool(question.requirements())
    meaning = memory_planner.read(question)
    ways = _ways(question) if meaning is None else [parse_goal(meaning.plain) or ()]
    meaning = meaning or memory_planner.Interpretation()
    reply: dict[str, Any] = {
        "rationale": "Each object is moved in the order that the task gives.",
        "note": meaning.note,
        "look": meaning.look,
        **({} if revising else {"requirements": [], "more": meaning.more}),
        "subgoals": [],
        "impossible": meaning.impossible or None,
    }
    if meaning.look or meaning.impossible:
        return {**reply, "rationale": "The present images do not settle this task."}
    clauses = _required(question, ways) if revising else _meant(question, ways)
    ends = [each for each in clauses if not each.passing]
    load = _load(question)
    moves = _moves(question, clauses, ends, load)
    if load and not revising and not moves and not _wanted_in_hand(question, ends, load):
        ends.append(Clause(Relation.RELEASED, load))
        moves = [(ends[-1], len(ends) - 1)]
    if absent := _absent(question, moves, load):
        reply["impossible"] = f"no image shows {absent}"
    else:
        reply["subgoals"] = [
            *_wait(meaning.wait_s),
            *with_room_made(question, _subgoals(question, moves, load)),
        ]
    return reply if revising else {**reply, "requirements": [end_state(each) for each in ends]}


def _ways(question: Question) -> Ways:
    task = question.quote("Task")
    if ways := ways_to(question.scene, task):
        return ways
    raise Unanswerable(
        f'the stand-in does not know the instruction "{task:.80}": it knows only forms such as '
        f'"put X in Y", "put X on Y" and "pick up X". {REAL_MODEL}'
    )


def _meant(question: Question, known: Ways) -> list[Clause]:
    """The way to do the task that leaves least to do, with each object named by its phrase."""
    facts, ways = question.facts(), []
    for way in known:
        said = {each.subject for each in way}
        ways.append(
            [
                each if each.subject in said else _about(question, each, each.subject)
                for each in bound(question.scene, way, facts)
            ]
        )
    return min(ways, key=lambda way: sum(len(_to_do(question, each)) for each in way))


def _required(question: Question, known: Ways) -> list[Clause]:
    """A revision keeps the listed end states: "the one left of the bowl" may be another by now."""
    asked = [each for way in known for each in way]
    clauses = []
    for listed in question.clauses():
        same = [each for each in asked if each.subject == listed.subject]
        clauses += [each for each in same if each.passing and each not in clauses]
        ends = [each for each in same if each.relation is listed.relation and not each.passing]
        end = replace(ends[0] if ends else listed, reference=listed.reference)
        clauses.append(replace(end, min_gap_m=listed.min_gap_m, max_gap_m=listed.max_gap_m))
    return clauses


def _about(question: Question, clause: Clause, name: str) -> Clause:
    return replace(clause, subject=question.scene.objects[name].phrases[0], count=None)


def _load(question: Question) -> str:
    """A phrase for what the jaws hold, or nothing."""
    jaws, held = question.line("Jaws"), question.held()
    if held and "holding nothing" not in jaws:
        return question.scene.objects[min(held)].phrases[0]
    return _UNSEEN_LOAD if "holding something" in jaws else ""


def _is_load(question: Question, phrase: str, load: str) -> bool:
    name = question.resolve(phrase)
    if load == _UNSEEN_LOAD:  # the jaws may hide what they hold
        return phrase == load or (name is not None and name not in question.visible())
    return bool(load) and (phrase == load or name in question.held())


def _wanted_in_hand(question: Question, ends: list[Clause], load: str) -> bool:
    return any(e.relation is Relation.HELD and _is_load(question, e.subject, load) for e in ends)


def _to_do(question: Question, clause: Clause) -> list[Clause]:
    """A clause for each object that must still be moved for this one to hold."""
    if clause.relation in (Relation.UPRIGHT, Relation.AT_REST):
        return []
    shown, facts = question.facts(), facts_for(question.scene, clause)
    apart = question.gaps()
    there = [fact[1] for fact in facts if is_so(fact, clause.bounds, shown, apart)]
    if clause.count is None:
        short = clause.max_gap_m == 0 and any(apart.get(each, 1) < _PUSH_HOME_M for each in facts)
        pushed = clause.pushed or (short and not clause.carried and bool(question.requirements()))
        return [] if there else [replace(clause, pushed=pushed)]
    if len(there) >= clause.count:
        extra = Clause(Relation.RELEASED, "")
        return [_about(question, extra, name) for name in there[clause.count :]]
    spare = [name for _, name, _ in facts if name in question.visible() and name not in there]
    spare.sort(key=lambda name: name not in question.held())
    needed = clause.count - len(there)
    if len(spare) < needed:
        return [replace(clause, subject=f"{clause.count} {clause.subject}")]
    return [_about(question, clause, name) for name in spare[:needed]]


def _is_done(question: Question, command: str) -> bool:
    """By the memory, or by the latest verdict, which a request holds even without one."""
    return bool(memory_lines.done(question)[command]) or f"{quoted(command)}: done" in question.text


def _moves(question: Question, clauses: list[Clause], ends: list[Clause], load: str) -> list[Move]:
    moves: list[Move] = []
    for clause in clauses:
        serves = (e.subject == clause.subject if clause.passing else e is clause for e in ends)
        index = list(serves).index(True)
        if is_met(question, index):
            continue
        if clause.passing and _is_done(question, _command(clause)):
            continue
        todo = _to_do(question, clause)
        if any(earlier.subject == clause.subject for earlier, _ in moves) and clause.reference:
            todo = [clause]  # it may be there now, but it is about to be moved
        moves += [(each, index) for each in todo]
    # Within a stage the order is free, so what is in hand comes first and what stays in hand last.
    # Whatever must be taken out makes room for the rest.
    return sorted(
        moves,
        key=lambda move: (
            move[0].stage,
            move[0].relation is Relation.HELD and not move[0].passing,
            not _is_load(question, move[0].subject, load),
            move[0].relation is not Relation.OUT_OF,
        ),
    )


def _absent(question: Question, moves: list[Move], load: str) -> str:
    visible = question.visible()
    phrases = dict.fromkeys(p for each, _ in moves for p in (each.subject, each.reference) if p)
    unseen = [
        phrase
        for phrase in phrases
        if question.resolve(phrase) not in visible and not _is_load(question, phrase, load)
    ]
    if not unseen:
        return ""
    known = ", ".join(question.scene.objects[name].phrases[0] for name in sorted(visible))
    return " or ".join(f'"{phrase}"' for phrase in unseen) + f" (in view: {known or 'nothing'})"


def _subgoals(question: Question, moves: list[Move], load: str) -> list[dict[str, Any]]:
    steps = []
    for clause, index in moves:
        if load and (clause.pushed or not _is_load(question, clause.subject, load)):
            steps.append(put_step(Clause(Relation.RELEASED, load), index))
            load = ""
        if not (load or clause.pushed):
            steps.append(pick_step(clause, index))
        if clause.relation is not Relation.HELD:
            steps.append(put_step(clause, index))
        load = clause.subject if clause.relation is Relation.HELD else ""
    return steps


def _where(clause: Clause) -> str:
    if clause.relation is Relation.RELEASED:
        return "on the table"
    words = clause.relation.value.replace("_", " ")
    where = f"{words} the {clause.reference}" if clause.reference else words
    return ", ".join(filter(None, [where, gap_words(*clause.bounds)]))


def _command(clause: Clause) -> str:
    return f"{'push' if clause.pushed else 'put'} the {clause.subject} {_where(clause)}"


def end_state(clause: Clause) -> dict[str, Any]:
    """A clause as a requirement of the planner's reply, with gaps in millimetres."""
    subject = "the {} is" if clause.count is None else f"{clause.count} of the {{}} are"
    return {
        "text": f"{subject.format(clause.subject)} {_where(clause)}",
        "relation": clause.relation.value,
        "subject": clause.subject,
        "reference": clause.reference,
        "min_gap_mm": clause.min_gap_m and round(clause.min_gap_m * 1000),
        "max_gap_mm": clause.max_gap_m and round(clause.max_gap_m * 1000),
        "count": clause.count,
        "seconds": clause.seconds,
    }


def _wait(seconds: int) -> list[dict[str, Any]]:
    step = {
        "skill": "move",
        "text": f"wait {seconds} seconds",
        "criterion": "that time has passed",
        "target": "",
        "receiver": "",
        "relation": "other",
        "requirement": 0,
    }
    return [step] if seconds else []


def step(skill: str, text: str, requirement: int, target: str = "", **rest: Any) -> dict[str, Any]:
    """A subgoal of any skill. `rest` has its other keys, and `fields` the skill's own."""
    given = {"skill": skill, "text": text, "criterion": f"done: {text}", "target": target}
    given |= {"receiver": "", "relation": "other"}
    own = {"fields": {"of": skill, **rest.pop("fields")}} if "fields" in rest else {}
    return given | {"requirement": requirement} | own | rest


def plan_of(
    question: Question,
    requirements: list[dict[str, Any]],
    subgoals: list[dict[str, Any]],
    **rest: Any,
) -> dict[str, Any]:
    """A first plan or, without the requirements and the steps of those that are met, a revision."""
    reply = {"rationale": "The task is done in the order that it gives.", "impossible": None}
    if not question.requirements():
        return reply | {"requirements": requirements, "subgoals": subgoals} | rest
    left = [each for each in subgoals if not is_met(question, each["requirement"])]
    return reply | {"subgoals": left} | rest


def is_met(question: Question, requirement: int) -> bool:
    """Whether a revision's request says so of the requirement of that index."""
    return question.line(f"Requirement {requirement}").endswith(": met")


def pick_step(clause: Clause, requirement: int) -> dict[str, Any]:
    """The subgoal that picks up a clause's subject, for the requirement of that index."""
    return {
        "skill": "pick",
        "text": f"pick up the {clause.subject}",
        "criterion": f"the {clause.subject} is held above the table",
        "target": clause.subject,
        "receiver": "",
        "relation": "other",
        "requirement": requirement,
    }


def put_step(clause: Clause, requirement: int) -> dict[str, Any]:
    """The subgoal that places or pushes a clause's subject, for the requirement of that index."""
    return {
        "skill": "push" if clause.pushed else "place",
        "text": _command(clause),
        "criterion": f"the {clause.subject} is {_where(clause)}, and released",
        "target": clause.subject,
        "receiver": clause.reference,
        "relation": clause.relation.value if clause.reference else "other",
        "requirement": requirement,
    }
