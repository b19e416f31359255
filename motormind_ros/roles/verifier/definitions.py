"""What each relation means, for the model that judges it."""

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


def definitions(relations: Collection[Relation]) -> str:
    """Of these relations. Free words may mean any, so with those, or with none, it gives all."""
    named = {each for group in _DEFINITIONS for each in group}
    free = not (relations and named.issuperset(relations))
    wanted = named if free else set(relations)
    texts = [text for group, text in _DEFINITIONS.items() if wanted.intersection(group)]
    return "\n".join(listed("What the relations mean", texts + [_OTHER] * free))
