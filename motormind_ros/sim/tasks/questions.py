"""The true answer to a question about the table, and whether a mission's answer says the same."""

from collections.abc import Mapping

from motormind_ros.core.geometry import vector
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.scene.colours import COLOURS, colour_name
from motormind_ros.sim.tasks.forms import Ask
from motormind_ros.sim.tasks.grammar import Clause, words
from motormind_ros.sim.tasks.truth import ObjectState, reach_along, relations

_COUNTS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
_NUMBERS = {word: str(value) for value, word in enumerate(_COUNTS)} | {"no": "0", "none": "0"}
_YES_NO = {"yes": "yes", "no": "no", "not": "no", "isn": "no"}


def true_answer(scene: Scene, clause: Clause, objects: Mapping[str, ObjectState]) -> str | None:
    """Digits, yes or no, a colour, or a phrase of the question. None if it names what is absent."""
    ask = clause.form
    assert isinstance(ask, Ask)
    if ask.kind == "stated":
        return ask.answer
    subject, reference = scene.resolve(clause.subject), scene.resolve(clause.reference)
    if clause.reference and reference not in objects:
        return None
    facts = relations(objects) if ask.relation else frozenset()
    if ask.kind == "count":
        names = [each for each in scene.fitting(clause.subject) if each in objects]
        return str(sum(not ask.relation or (ask.relation, n, reference) in facts for n in names))
    if subject is None or subject not in objects:
        return None
    if ask.kind == "whether":
        return "yes" if (ask.relation, subject, reference) in facts else "no"
    if ask.kind == "colour":
        return colour_name(objects[subject].item.colour)
    first_is_taller = _height_m(objects[subject]) > _height_m(objects[reference or ""])
    return clause.subject if first_is_taller == (ask.kind == "taller") else clause.reference


def says(scene: Scene, clause: Clause, answer: str, truth: str) -> bool:
    """Whether the first number, yes or no, or object in an English answer is the true one.

    It may name no colour but the true one, and those in the question.
    """
    said = [word.replace("gray", "grey") for word in words(answer)]
    if truth.isdigit():
        numbers = (_NUMBERS.get(word, word) for word in said)
        return next(filter(str.isdigit, numbers), None) == truth
    if truth in _YES_NO:
        return next(filter(None, map(_YES_NO.get, said)), None) == truth
    if truth in COLOURS:
        return truth in said and set(said) & set(COLOURS) <= {truth, *words(clause.subject)}
    text = f" {' '.join(said)} "
    places = {
        phrase: min(found)
        for phrase in filter(None, {truth, clause.subject, clause.reference})
        if (found := [text.find(each) for each in _wordings(scene, phrase) if each in text])
    }
    return min(places, key=places.__getitem__, default=None) == truth


def _wordings(scene: Scene, phrase: str) -> list[str]:
    others = scene.objects[name].phrases if (name := scene.resolve(phrase)) else ()
    return [f" {' '.join(words(each))} " for each in (phrase, *others)]


def _height_m(state: ObjectState) -> float:
    up = vector(z=1)
    return reach_along(state.item, state.pose, up) + reach_along(state.item, state.pose, -up)
