"""Settles objections by new evidence. Each viewpoint is asked once, and answers are counted.

A wrong answer can be wrong in many ways, so two views seldom agree on the same one.

- `another_object`, `not_there`: the model is asked which numbers are the subject and the reference,
  and is not told perception's choice. If confirmed, the phrase passes to the object that it chose,
  and the wrong one must leave the receiver, unless it lay there before or the task wants it there.
- `other_relation`: it is also told the measured gap. If confirmed, the requirements are rewritten.
- `left_out`: it is asked which number is not where the task wants it, with the whole motion log.

Two views must agree and outnumber any other answer. A later yes to the first question changes
nothing. After a repair the objection is examined again, as `left_out` if the new plan has no
requirement on its object.
"""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from motormind_ros.core.asking import Asker
from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.formatting import quoted
from motormind_ros.core.geometry import length
from motormind_ros.core.observations import CloseUp, MarkedObject
from motormind_ros.core.plan import (
    Ground,
    Objection,
    ObjectionState,
    Relation,
    Requirement,
    ViewAnswer,
)
from motormind_ros.core.rig import Rig
from motormind_ros.core.values import Ids
from motormind_ros.perception.predicates.refreshing import INTO
from motormind_ros.perception.tracking.tracks import key
from motormind_ros.roles.verifier.close_ups import (
    ANOTHER_REFERENCE,
    ANOTHER_SUBJECT,
    UNMOVED_M,
    Inquiry,
    ask_about,
)
from motormind_ros.roles.verifier.consulting import Case

DOUBTS = (Ground.UNSEEN, Ground.UNMEASURED)
_VIEWS_TO_SETTLE = 2


class Magnifier(Protocol):
    """Perception's part in a dispute."""

    async def magnify(
        self, ids: Ids, observation_id: str, phrases: Sequence[str]
    ) -> tuple[Sequence[MarkedObject], Sequence[CloseUp]]: ...

    async def identify(self, ids: Ids, phrase: str, number: int, former: str) -> None: ...


def index_of(objection: Objection, requirements: Sequence[Requirement]) -> int | None:
    """The requirement that it is about, or the one that a new plan has put in its place."""
    if objection.ground is Ground.LEFT_OUT:
        return None
    about = objection.requirement
    same = [n for n, each in enumerate(requirements) if key(each.subject) == key(about.subject)]
    return min(same, key=lambda n: requirements[n] != about, default=None)


def leading_denial(objection: Objection) -> list[ViewAnswer]:
    """The largest group of answers that contradict the measurement in the same way."""
    groups: dict[tuple[str, int, int], list[ViewAnswer]] = {}
    for each in objection.answers:
        if not each.agrees:
            groups.setdefault((each.finding, each.subject, each.reference), []).append(each)
    return max(groups.values(), key=len, default=[])


def state_of(objection: Objection, cameras: int) -> ObjectionState:
    """A doubt, where nobody said no, needs only one view to clear it."""
    agreeing = sum(each.agrees for each in objection.answers)
    denying, enough = len(leading_denial(objection)), min(_VIEWS_TO_SETTLE, cameras)
    if agreeing > denying and agreeing >= (1 if objection.ground in DOUBTS else enough):
        return ObjectionState.REFUTED
    if denying > agreeing and denying >= enough:
        return ObjectionState.CONFIRMED
    return ObjectionState.OPEN


def dispute_words(objection: Objection) -> str:
    """What the model found, first and in the close-ups."""
    lead = {
        Ground.UNSEEN: "the model could not tell",
        Ground.UNMEASURED: "only the model said so",
    }.get(objection.ground, f"the model objected ({objection.ground.value.replace('_', ' ')})")
    words, answers = f"{lead}: {quoted(objection.evidence)}", objection.answers
    if not answers:
        return f"{words}; no close-up could tell"
    agreeing = sum(each.agrees for each in answers)
    if objection.state is ObjectionState.REFUTED:
        return f"{words}; but {agreeing} of {len(answers)} close-ups show it as asked"
    words += f"; {agreeing} of {len(answers)} close-ups show it as asked"
    if denial := leading_denial(objection):
        finding = denial[0].finding.replace("_", " ")
        words += f", and {len(denial)} say {finding}: {quoted(denial[0].evidence)}"
    return words


class Examiner:
    """Puts objections to close-ups, and has perception correct a mistaken identity."""

    def __init__(self, senses: Magnifier, asker: Asker, rig: Rig) -> None:
        self._senses, self._asker, self._rig = senses, asker, rig

    async def examine(
        self,
        case: Case,
        task: Sequence[str],
        objections: Sequence[Objection],
        measured: Mapping[Requirement, str],
    ) -> tuple[list[Objection], list[Requirement]]:
        """The objections as they now stand, and the end states that undo what they proved.

        `measured` has the words of each requirement's measurement.
        """
        requirements = list(measured)
        indices = [index_of(each, requirements) for each in objections]
        about = [None if index is None else requirements[index] for index in indices]
        phrases = [each.requirement.subject for each in objections]
        phrases += [each.reference for each in about if each]
        objects, close_ups = await self._senses.magnify(
            case.ids, case.now.id, tuple(dict.fromkeys(filter(None, phrases)))
        )
        examined, repairs = [], []
        taken = {phrase for each in objects for phrase in each.phrases}
        renamed: dict[str, str] = {}  # by phrase: the monitor and the verifier may both object
        for objection, requirement in zip(objections, about, strict=True):
            words = measured[requirement] if requirement else ""
            inquiry = Inquiry(case, task, objection, requirement, words, objects)
            inquiry = replace(inquiry, objection=await self._heard(inquiry, close_ups))
            confirmed = inquiry.objection.state is ObjectionState.CONFIRMED
            if confirmed and objection.ground is Ground.LEFT_OUT:
                repairs += await self._undone(inquiry, requirements, taken)
            elif confirmed:
                await self._correct(inquiry, taken, renamed)
                repairs += _undoing(inquiry, renamed, requirements)
            examined.append(inquiry.objection)
        return examined, repairs

    async def _heard(self, inquiry: Inquiry, close_ups: Sequence[CloseUp]) -> Objection:
        asked = [self._answer(inquiry, e) for e in close_ups if inquiry.can_be_told_by(e)]
        tasks = list(map(asyncio.ensure_future, asked))
        try:
            answers = filter(None, await asyncio.gather(*tasks))
        finally:
            for task in tasks:
                task.cancel()
        objection = replace(inquiry.objection, answers=(*inquiry.objection.answers, *answers))
        return replace(objection, state=state_of(objection, len(inquiry.case.now.views)))

    async def _answer(self, inquiry: Inquiry, close_up: CloseUp) -> ViewAnswer | None:
        try:
            return await ask_about(inquiry, close_up, self._asker, self._rig)
        except MotorMindError as error:
            if error.code != Code.MODEL_REPLY:
                raise
            return None

    async def _undone(
        self, inquiry: Inquiry, requirements: Sequence[Requirement], taken: set[str]
    ) -> list[Requirement]:
        """What was wrongly moved must end in none of the receivers."""
        denial = leading_denial(inquiry.objection)
        if denial[0].finding != "wrongly_moved" or not (number := denial[0].subject):
            return []
        phrase = next(filter(None, inquiry.objects[number - 1].phrases), "")
        if not phrase:
            phrase = _name(denial)
            phrase = f"other {phrase}" if key(phrase) in taken else phrase
            taken.add(key(phrase))
            await self._senses.identify(inquiry.case.ids, phrase, number, "")
        receivers = dict.fromkeys(each.reference for each in requirements if each.relation in INTO)
        return [taken_out(phrase, each) for each in receivers if key(each) != key(phrase)]

    async def _correct(self, inquiry: Inquiry, taken: set[str], renamed: dict[str, str]) -> None:
        """Give a mistaken phrase to the chosen object, and the mistaken object a name."""
        denial, requirement = leading_denial(inquiry.objection), inquiry.requirement
        answer = denial[0]
        if answer.finding == ANOTHER_SUBJECT:
            phrase, number = inquiry.objection.requirement.subject, answer.subject
        elif answer.finding == ANOTHER_REFERENCE and requirement:
            phrase, number = requirement.reference, answer.reference
        else:
            return
        if key(phrase) in renamed:
            return
        former = _name(denial)
        bearer = inquiry.tracked(former) if key(former) != key(phrase) else 0
        if bearer and bearer == number:  # each of the two was taken for the other
            renamed[key(former)] = phrase
        elif key(former) in taken and bearer != inquiry.tracked(phrase):
            former = f"{former} that was taken for the {phrase}"
        taken.add(key(former))
        renamed[key(phrase)] = former
        await self._senses.identify(inquiry.case.ids, phrase, number, former)


def _undoing(
    inquiry: Inquiry, renamed: Mapping[str, str], requirements: Sequence[Requirement]
) -> list[Requirement]:
    """A mistaken subject must come out, unless it lay there before or the task wants it there."""
    denial, requirement = leading_denial(inquiry.objection), inquiry.requirement
    if denial[0].finding != ANOTHER_SUBJECT or not requirement or requirement.relation not in INTO:
        return []
    mistaken, phrase = inquiry.objects[inquiry.subject - 1], key(requirement.subject)
    names = {*map(key, (renamed[phrase], *(each.name for each in denial))), *mistaken.phrases}
    alike = (each for each in requirements if key(each.reference) == key(requirement.reference))
    wanted = {key(each.subject) for each in alike if each.relation in INTO} - {phrase}
    if names & wanted or length(mistaken.shift_m) <= UNMOVED_M:
        return []
    return [taken_out(renamed[phrase], requirement.reference)]


def _name(answers: Sequence[ViewAnswer]) -> str:
    return Counter(each.name or "object" for each in answers).most_common(1)[0][0]


def taken_out(phrase: str, receiver: str) -> Requirement:
    """The end state that undoes an object's arrival where the task does not want it."""
    return Requirement(f"the {phrase} is out of the {receiver}", Relation.OUT_OF, phrase, receiver)
