"""What a request's relations and terms mean, for the model that judges it."""

from collections.abc import Collection

from motormind_ros.core.plan import Relation
from motormind_ros.roles.requests import listed

_DEFINITIONS = {
    (Relation.IN, Relation.ON, Relation.CENTRED_ON, Relation.OUT_OF): (
        "in: it rests inside the container. on: it rests on top of the other object. One that is "
        "still in the jaws, or lies on a rim, or beside the other object, is neither."
    ),
    (Relation.CENTRED_ON, Relation.OUT_OF): (
        "centred_on: it is on the other object, within about 10 mm of its middle. out_of: it rests "
        "neither in nor on it."
    ),
    (Relation.NEAR,): "near: it rests within about a hand's width of the other, edge to edge.",
    (Relation.LEFT_OF, Relation.RIGHT_OF, Relation.IN_FRONT_OF, Relation.BEHIND): (
        "left_of, right_of: it rests to the robot's left or right of the other object, with at "
        "most 400 mm between them. in_front_of: nearer to the robot's base. behind: farther."
    ),
    (Relation.AT,): (
        "at: it rests at the place so described. Code measures the millimetres, so judge whether "
        "that is the place which the task means."
    ),
    (Relation.HELD, Relation.RELEASED): (
        "held: it is in the jaws, clear of what it stood on. released: it is out of the jaws."
    ),
    (Relation.UPRIGHT, Relation.AT_REST): (
        "upright: it stands the right way up. at_rest: it has stopped moving."
    ),
}
_OTHER = "as worded: none of these. Judge the requirement's text."
_TERMS = {  # by the words with which a request uses them
    ("Image: a moment ago",): 'Images from "a moment ago" show whether anything still moves.',
    ("Image: earlier",): 'Images marked "earlier" show the latest motion.',
    ("Image: demonstration", "Image: watched"): (
        'Images marked "demonstration" or "watched" show what the task rests on.'
    ),
    ("Completion criteria",): 'The "Completion criteria" are the user\'s, and part of the task.',
    ("Measured facts",): 'The "Measured facts" come from depth cameras.',
    ("Checklist",): (
        'The "Checklist" was written beforehand: it says what to check, and is no evidence.'
    ),
    ("with a gap of", "touching"): (
        "A stated gap is edge to edge and replaces a relation's limits; a single figure allows "
        "10 mm either way. touching: no gap shows."
    ),
    ("such objects",): "Where a requirement gives a number of objects, count them.",
    (" s)",): "Where a requirement gives a time, it must hold both a moment ago and now.",
    ("earlier stages",): "What earlier stages required is done, and counts towards the task.",
}


def definitions(relations: Collection[Relation]) -> str:
    """Of these relations. Free words may mean any, so with those, or with none, it gives all."""
    named = {each for group in _DEFINITIONS for each in group}
    free = not (relations and named.issuperset(relations))
    wanted = named if free else set(relations)
    texts = [text for group, text in _DEFINITIONS.items() if wanted.intersection(group)]
    return "\n".join(listed("What the relations mean", texts + [_OTHER] * free))


def explanations(request: str) -> list[str]:
    """A line on each term that a request's text uses."""
    return [text for uses, text in _TERMS.items() if any(each in request for each in uses)]
