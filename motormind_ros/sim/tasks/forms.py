"""Goals that are more than one relation between two objects, and the words that ask for them.

Directions are the robot's: far is +x, and left is +y.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from motormind_ros.core.plan import Relation

IT = "it"  # with nothing before it in the instruction: what the mission before this one moved
NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10}
NUMBER = rf"(\d{{1,3}}|{'|'.join(NUMBERS)})"
_AND = "plus"  # parts the members of a list, which `and` would split into clauses


def number(text: str) -> int:
    """The value of digits or a word that `NUMBER` has matched."""
    return NUMBERS.get(text) or int(text)


@dataclass(frozen=True)
class Corner:
    """The subject is in or on the reference, in this corner of it."""

    far: bool
    left: bool


@dataclass(frozen=True)
class Between:
    """The subject is between the reference and this other object."""

    other: str


@dataclass(frozen=True)
class Row:
    """These are in a straight row. If `ordered`, it runs from left to right."""

    members: tuple[str, ...]
    ordered: bool = False


@dataclass(frozen=True)
class Facing:
    """The subject's own +x, such as a mug's handle, points at the reference, or else this way."""

    direction: str = ""  # robot, away, left or right


@dataclass(frozen=True)
class Turn:
    """The subject has turned on the spot since the mission began, anticlockwise from above."""

    angle_rad: float


@dataclass(frozen=True)
class Lying:
    """The subject lies on its side."""


@dataclass(frozen=True)
class Pour:
    """What the subject held is in the reference, and the subject stands upright again."""


@dataclass(frozen=True)
class Press:
    """The subject, a button, has been pressed exactly this often."""

    times: int = 1


@dataclass(frozen=True)
class Trace:
    """The fingertips have followed the subject, a line, in one stroke."""


@dataclass(frozen=True)
class Wipe:
    """The subject has been held down on the reference, and moved all over it."""


@dataclass(frozen=True)
class Drawer:
    """The subject, a drawer, is open or closed."""

    open: bool


@dataclass(frozen=True)
class Back:
    """The subject is where it was before the mission that moved it; if `turned`, as it was."""

    turned: bool = False


@dataclass(frozen=True)
class Ask:
    """A question about the subject and the reference. Nothing may move."""

    kind: str  # count, whether, colour, taller, shorter, or stated
    relation: Relation | None = None  # of the subject to the reference
    answer: str = ""  # the one that a scene file has stated


Form = (
    Corner
    | Between
    | Row
    | Facing
    | Turn
    | Lying
    | Pour
    | Press
    | Trace
    | Wipe
    | Drawer
    | Back
    | Ask
)
Reading = tuple[Form, str, str]  # with its subject and its reference

MOVING = (Corner, Between, Row, Drawer, Back)  # these undo what was asked of their subject before

_PUT = "(?:put|place|move|arrange|set)"
_DEPTH, _SIDE = "(far|back|rear|near|front)", "(left|right)"
_WAYS = {"robot": "robot", "you": "robot", "away": "away", "away from robot": "away"}
_WAYS |= {f"{to}{side}": side for to in ("", "to ") for side in ("left", "right")}
_LISTS = (
    re.compile(r"(?<=\bbetween )[^,.;]+? and "),
    re.compile(rf"\b{_PUT} (?:(?!\b(?:{_PUT}|then)\b).)+? in (?:a|one) (?:row|line)\b"),
)


def _corner(found: re.Match[str]) -> Reading:
    return Corner(found[2] not in ("near", "front"), found[3] == "left"), found[1], found[4]


def _row(found: re.Match[str]) -> Reading:
    members = tuple(found[1].split(f" {_AND} "))
    return Row(members, bool(found[2])), members[0], ""


def _facing(found: re.Match[str]) -> Reading:
    direction = _WAYS.get(found[2], "")
    return Facing(direction), found[1], "" if direction else found[2]


def _turn(found: re.Match[str]) -> Reading:
    angle_rad = math.radians(int(found[2])) * (-1 if found[3] == "clockwise" else 1)
    return Turn(angle_rad), found[1], ""


def _press(found: re.Match[str]) -> Reading:
    times = number(found[4]) if found[4] else 2 if found[3] == "twice" else 1
    return Press(times), found[1] or found[2], ""


def _of(form: Form) -> Callable[[re.Match[str]], Reading]:
    """For a pattern whose groups are the subject, and any reference."""

    def read(found: re.Match[str]) -> Reading:
        subject, reference = (*filter(None, found.groups()), "")[:2]
        return form, subject, reference

    return read


_PATTERNS: dict[str, Callable[[re.Match[str]], Reading]] = {
    rf"{_PUT} (.+?) (?:in|on|at|into|onto|to) {_DEPTH} {_SIDE} corner of (.+)": _corner,
    rf"{_PUT} (.+?) (?:in )?between (.+) {_AND} (.+)": lambda f: (Between(f[3]), f[1], f[2]),
    rf"{_PUT} (.+) in (?:one )?(?:row|line)( from left to right)?": _row,
    r"(?:turn|rotate) (.+?) (?:to face|so (?:that )?(?:it|its \w+) (?:faces|points)"
    r"(?: at| towards?)?) (.+)": _facing,
    r"(?:turn|rotate) (.+?) (?:by )?(\d{1,3}) degrees ((?:anti|counter)? ?clockwise)": _turn,
    r"(?:turn|rotate) (.+) a?round": _of(Turn(math.pi)),
    r"(?:turn|rotate) (.+) back": _of(Back(turned=True)),
    rf"{_PUT} (.+) back(?: where it was)?": _of(Back()),
    r"lay down (.+)|lay (.+?) (?:down|on its side|down on its side)": _of(Lying()),
    r"(?:pour|empty) (?:.+ (?:from|out of) )?(.+?) (?:into|in) (.+)": _of(Pour()),
    rf"(?:press (.+?)|push (.*button))(?: (once|twice|{NUMBER} times?))?": _press,
    r"(?:trace|follow) (?:along )?(.+)": _of(Trace()),
    r"wipe (?:along )?(.+) with (.+)": lambda found: (Wipe(), found[2], found[1]),
    r"(?:pull )?open (.+)|pull (.+) (?:open|out)": _of(Drawer(open=True)),
    r"(?:close|shut) (.+)|push (.+) (?:shut|closed)": _of(Drawer(open=False)),
}
_COMPILED = {re.compile(pattern): read for pattern, read in _PATTERNS.items()}


def with_lists_joined(instruction: str) -> str:
    """Text in lower case, in which the members of a row, or of a `between`, stay one clause."""
    for pattern in _LISTS:
        instruction = pattern.sub(
            lambda found: re.sub(r",? and |, ", f" {_AND} ", found[0]), instruction
        )
    return instruction


def read_form(part: str) -> Reading | None:
    """What one clause asks for, given in lower case and without articles or punctuation."""
    for pattern, read in _COMPILED.items():
        if found := pattern.fullmatch(part):
            return read(found)
    return None


def others_named(form: Form | None) -> tuple[str, ...]:
    """The phrases that it holds beside its clause's subject and reference."""
    if isinstance(form, Between):
        return (form.other,)
    return form.members if isinstance(form, Row) else ()
