"""The instructions that the simulator understands, as steps that it can test."""

import re
import unicodedata
from dataclasses import dataclass, replace

from motormind_ros.core.formatting import gap_words
from motormind_ros.core.plan import Relation
from motormind_ros.sim.tasks import forms
from motormind_ros.sim.tasks.forms import IT, NUMBER, NUMBERS, Ask, Form, number

MAX_INSTRUCTION_CHARACTERS = 2000

_ARTICLES = ("the", "a", "an")
_PREPOSITIONS = {
    "in front of": Relation.IN_FRONT_OF,
    "to left of": Relation.LEFT_OF,
    "left of": Relation.LEFT_OF,
    "to right of": Relation.RIGHT_OF,
    "right of": Relation.RIGHT_OF,
    "behind": Relation.BEHIND,
    "next to": Relation.NEAR,
    "beside": Relation.NEAR,
    "near": Relation.NEAR,
    "centred on": Relation.CENTRED_ON,
    "centered on": Relation.CENTRED_ON,
    **{
        f"{word} {middle} of": Relation.CENTRED_ON
        for word in ("in", "on", "at")
        for middle in ("middle", "centre", "center")
    },
    "out of": Relation.OUT_OF,
    "off of": Relation.OUT_OF,
    "off": Relation.OUT_OF,
    "on top of": Relation.ON,
    "onto": Relation.ON,
    "on": Relation.ON,
    "inside": Relation.IN,
    "into": Relation.IN,
    "in": Relation.IN,
}
_PREPOSITION = re.compile(f" ({'|'.join(_PREPOSITIONS)}) ")
_AWAY_M = 0.1  # what "away from" asks for, with no distance
_TOUCHING = ("against", "touching")
_SO_THAT_THEY_TOUCH = re.compile(r"(.+) so (?:that )?they (?:touch|are touching)")
_LENGTH = re.compile(
    rf"(?<![\w.,-])(\d{{1,4}}(?:\.\d{{1,2}})?|{'|'.join(NUMBERS)})\s*"
    r"(?:(c)m|mm|(c)entimet(?:re|er)s?|millimet(?:re|er)s?)\b"
)
_SIDES = "|".join(word for word, relation in _PREPOSITIONS.items() if relation.is_lateral)
_BOUND = "within|at most|at least|exactly"
_DISTANCE = re.compile(rf"(?:({_BOUND}) )?(\d+) mm (.+)")
_WHERE = re.compile(
    rf" ((?:(?:{_BOUND}) )?\d+ mm (?:away from|from|of|{_SIDES})"
    rf"|away from|{'|'.join((*_TOUCHING, *_PREPOSITIONS))}) "
)
_VERBS = "put|place|move|stack|stand|push|carry|take"
_PUT = re.compile(f"({_VERBS}) (.+)")
_ALONE = {
    Relation.HELD: re.compile(r"(?:pick up|lift|hold) (.+)|pick (.+) up"),
    Relation.RELEASED: re.compile(r"(?:put down|let go of|release) (.+)|put (.+) down"),
    Relation.UPRIGHT: re.compile(r"(?:stand|keep) (.+) upright|stand (.+) up|stand up (.+)"),
    Relation.AT_REST: re.compile(r"let (.+) come to rest"),
}
_JOIN = re.compile(f" (and then|and|then) | (?=(?:{_VERBS}|pick) )")
_LASTING = re.compile(f"(.+) for {NUMBER} seconds?")
_IN_ALL = " in all"
_COUNTED = re.compile(f"(?:exactly )?{NUMBER} (?:of )?(.+)")
_EVERYTHING = re.compile(r"^clear table (?=in)|\b(?:put|move|place) everything ")
_HOW = f"({'|'.join(_PREPOSITIONS)})"
_QUESTIONS = {  # their groups are the subject, any preposition, and the reference
    re.compile("how many (.+) (?:are there|are (?:there )?on table|do you see)()()"): "count",
    re.compile(f"how many (.+) are (?:there )?{_HOW} (.+)"): "count",
    re.compile(f"is (.+?) {_HOW} (.+)"): "whether",
    re.compile("what colou?r is (.+)()()"): "colour",
    re.compile("which is taller (.+) or ()(.+)"): "taller",
    re.compile("which is shorter (.+) or ()(.+)"): "shorter",
}
_STATED = "answer "


def words(text: str) -> tuple[str, ...]:
    """Text without its letter case, punctuation and articles, however its accents are encoded."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return tuple(word for word in re.findall(r"[^\W_]+", plain) if word not in _ARTICLES)


@dataclass(frozen=True)
class Clause:
    """Its phrases are in lower case, without articles."""

    relation: Relation
    subject: str
    reference: str = ""
    count: int | None = None  # exactly this many of the objects that the subject names
    seconds: float = 0.0
    stage: int = 0  # every clause of an earlier stage must be met first
    passing: bool = False  # a later clause undoes it
    pushed: bool = False  # the subject may not be lifted
    carried: bool = False  # it must be lifted, and be set on or in nothing that is not asked for
    in_all: bool = False  # the count includes those that have since been taken away
    min_gap_m: float | None = None  # edge to edge
    max_gap_m: float | None = None
    form: Form | None = None  # what it asks for, where `relation` is OTHER

    def phrases(self) -> list[str]:
        """All that must name objects: the subject, any reference, and any that its form holds."""
        if isinstance(self.form, Ask):
            return []
        return list(filter(None, (self.subject, self.reference, *forms.others_named(self.form))))

    @property
    def bounds(self) -> tuple[float | None, float | None]:
        """The least and the greatest gap, in metres."""
        return self.min_gap_m, self.max_gap_m

    def __str__(self) -> str:
        if self.form:
            return " ".join(filter(None, [self.subject, str(self.form).lower(), self.reference]))
        count = "" if self.count is None else f"{self.count} of "
        parts = [self.relation.value.replace("_", " "), self.reference, gap_words(*self.bounds)]
        state = " ".join(filter(None, parts))
        return f"{count}{self.subject} {state}" + f" for {self.seconds:g} s" * bool(self.seconds)


def description(phrase: str) -> tuple[str, Relation, str] | None:
    """The parts of a phrase such as "one left of bowl"."""
    head, *rest = _PREPOSITION.split(phrase)
    return (head, _PREPOSITIONS[rest[0]], rest[1]) if len(rest) == 2 else None


def parse_goal(instruction: str) -> tuple[Clause, ...] | None:
    """The steps that an instruction asks for, or None if it is outside the grammar."""
    if len(instruction) > MAX_INSTRUCTION_CHARACTERS:
        return None
    instruction = _LENGTH.sub(_in_millimetres, instruction.lower())
    if re.search(r"\d[.,]\d|(?<!\w)[-.]\d", instruction):  # `words` would change the number
        return None
    text = " ".join(
        word
        for word in words(forms.with_lists_joined(instruction))
        if word not in ("please", "instead")
    )
    if question := _question(text):
        return (question,)
    pieces = _JOIN.split(_EVERYTHING.sub("put all things ", text))
    clauses: list[Clause] = []
    waiting: list[str] = []  # "put the corn and the battery in the box": subjects so far
    verb, stage = "", 0
    for joint, part in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        stage += "then" in (joint or "")
        lasting = _LASTING.fullmatch(part)
        part, seconds = (lasting[1], number(lasting[2])) if lasting else (part, 0)
        step = Clause(Relation.OTHER, "", seconds=seconds, stage=stage)
        if part.endswith(_IN_ALL):
            part, step = part.removesuffix(_IN_ALL), replace(step, in_all=True)
        if touch := _SO_THAT_THEY_TOUCH.fullmatch(part):
            part, step = touch[1], replace(step, max_gap_m=0.0)
        if reading := forms.read_form(part):
            if waiting or touch or lasting:
                return None
            form, own, other = reading
            clauses = _with(clauses, replace(step, subject=own, reference=other, form=form))
            verb = ""
            continue
        if alone := _alone(part):
            if waiting or touch:
                return None
            clauses = _with(clauses, replace(step, relation=alone[0], subject=alone[1]))
            verb = ""
            continue
        if put := _PUT.fullmatch(part):
            if waiting:
                return None
            verb, part = put.groups()
        *subject, last = _WHERE.split(part)
        if not verb or len(subject) > 4:
            return None
        if not subject:
            waiting.append(last)
            continue
        step = _placed(replace(step, reference=last), subject.pop())
        if touch and (step.max_gap_m != 0 or step.min_gap_m or not step.relation.is_lateral):
            return None
        step = replace(step, pushed=verb == "push", carried=verb == "carry")
        for each in (*waiting, " ".join(subject)):
            name = each.removesuffix(" upright")
            clauses = _with(clauses, replace(step, subject=name))
            if name != each or verb == "stand":
                upright = replace(clauses[-1], relation=Relation.UPRIGHT, reference="")
                clauses.append(replace(upright, min_gap_m=None, max_gap_m=None))
        waiting = []
    return None if waiting else tuple(clauses)


def _question(text: str) -> Clause | None:
    if text.startswith(_STATED):
        return Clause(Relation.OTHER, "", form=Ask("stated", answer=text.removeprefix(_STATED)))
    for pattern, kind in _QUESTIONS.items():
        if found := pattern.fullmatch(text):
            ask = Ask(kind, _PREPOSITIONS.get(found[2]))
            return Clause(Relation.OTHER, found[1], found[3], form=ask)
    return None


def _in_millimetres(length: re.Match[str]) -> str:
    amount = NUMBERS.get(length[1]) or float(length[1])
    return f"{amount * (10 if length[2] or length[3] else 1):.0f} mm"


def _placed(step: Clause, where: str) -> Clause:
    """With the relation and the gaps of words such as "in" or "at least 50 mm left of"."""
    if where in _TOUCHING:
        return replace(step, relation=Relation.NEAR, max_gap_m=0.0)
    if where == "away from":
        return replace(step, relation=Relation.NEAR, min_gap_m=_AWAY_M)
    if not (distance := _DISTANCE.fullmatch(where)):
        return replace(step, relation=_PREPOSITIONS[where])
    bound, gap_m = distance[1], int(distance[2]) / 1000
    return replace(
        step,
        relation=_PREPOSITIONS.get(distance[3], Relation.NEAR),
        min_gap_m=None if bound in ("within", "at most") else gap_m or None,
        max_gap_m=None if bound == "at least" else gap_m,
    )


def _alone(part: str) -> tuple[Relation, str] | None:
    """A step that has no reference."""
    for relation, form in _ALONE.items():
        if found := form.fullmatch(part):
            return relation, next(filter(None, found.groups()))
    return None


def _with(clauses: list[Clause], new: Clause) -> list[Clause]:
    drawers = [each.subject for each in clauses if isinstance(each.form, forms.Drawer)]
    if drawers and new.reference == IT:
        new = replace(new, reference=drawers[-1])
    if drawers and new.subject == IT and isinstance(new.form, forms.Drawer):
        new = replace(new, subject=drawers[-1])
    elif new.subject == IT and clauses:
        new = replace(new, subject=clauses[-1].subject, count=clauses[-1].count)
    elif (counted := _COUNTED.fullmatch(new.subject)) and not description(new.subject):
        new = replace(new, subject=counted[2], count=number(counted[1]))
    if new.relation in (Relation.UPRIGHT, Relation.AT_REST):
        return [*clauses, new]
    # Moving an object again undoes what was asked of it before.
    moves = new.form is None or isinstance(new.form, forms.MOVING)
    kept = [
        replace(each, passing=each.passing or (moves and _is_undone(each, new)))
        for each in clauses
        if not _goes_without_saying(each, new)
    ]
    return [*kept, new]


def _is_undone(earlier: Clause, new: Clause) -> bool:
    placed = earlier.form is None or isinstance(earlier.form, forms.MOVING)
    return placed and earlier.subject == new.subject


def _goes_without_saying(earlier: Clause, new: Clause) -> bool:
    """To put an object somewhere, it must be picked up, and taken out of any other place."""
    elsewhere = new.reference != earlier.reference or new.relation.is_lateral
    taken = earlier.relation is Relation.OUT_OF and elsewhere
    implied = taken or earlier.relation is Relation.HELD
    return implied and earlier.subject == new.subject and not earlier.seconds
