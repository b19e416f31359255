"""Which parts of the world touch, read after every step of the physics."""

import functools
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from motormind_ros.sim.modelling.assembly import KEEP_OUT
from motormind_ros.sim.modelling.props import BELT, HAND
from motormind_ros.sim.modelling.robot import CAMERA, FINGERS, FLANGE
from motormind_ros.sim.world import World

_REMEMBERED = 256  # lists of contacts: the solver flickers among a few


class Role(IntEnum):
    """What a part is. The lesser comes first in a pair."""

    GRIPPER = 0
    ARM = 1  # a link, the base or a wrist camera
    OBJECT = 2
    SURFACE = 3
    PERSON = 4
    KEEP_OUT = 5


class Part(NamedTuple):
    """An object's or a keep-out box's name is its own; any other is for people to read."""

    role: Role
    name: str


Pair = tuple[Part, Part]
FINGER_PARTS = tuple(Part(Role.GRIPPER, f"the {name.replace('_', ' ')}") for name in FINGERS)


def _part_of(world: World, geom: int) -> Part:
    model = world.model
    body = model.body(model.geom_bodyid[geom])
    known = {
        **dict(zip(FINGERS, FINGER_PARTS, strict=True)),
        "base": Part(Role.ARM, "the base"),
        BELT: Part(Role.SURFACE, "the belt"),
        HAND: Part(Role.PERSON, "a person's hand"),
    }
    if body.name in known:
        return known[body.name]
    if body.name.startswith(KEEP_OUT):
        return Part(Role.KEEP_OUT, body.name.removeprefix(KEEP_OUT))
    if model.geom(geom).name.startswith(CAMERA):
        return Part(Role.ARM, "the wrist camera")
    if body.rootid[0] == model.body("base").id:
        if body.id < model.body(FLANGE).id:
            return Part(Role.ARM, body.name.replace("link", "link "))
        return Part(Role.GRIPPER, "the gripper")
    owner = body.weldid[0] or body.id  # a handle is part of its drawer
    names = [name for name, each in world.bodies.items() if each == owner]
    return Part(Role.OBJECT, names[0]) if names else Part(Role.SURFACE, "the table")


class ContactReader:
    """`pairs` holds what touches, but for objects on the table or the belt."""

    def __init__(self, world: World) -> None:
        self.pairs: tuple[Pair, ...] = ()
        self._data, self._raw = world.data, b""
        self._views: dict[int, NDArray[np.int32]] = {}  # making one costs more than all the rest
        _, first, group = np.unique(
            # A body is one part, except that a named geom is one of its own.
            [
                -geom - 1 if world.model.geom(geom).name else body
                for geom, body in enumerate(world.model.geom_bodyid)
            ],
            return_index=True,
            return_inverse=True,
        )
        of_group = [_part_of(world, geom) for geom in first]
        self._parts = sorted(set(of_group))
        self._part_of_geom = np.array([self._parts.index(each) for each in of_group])[group]
        self._decoded = functools.lru_cache(_REMEMBERED)(self._decode)
        self.update()

    def update(self) -> bool:
        """Whether `pairs` has changed. Mostly this only compares MuJoCo's list with the last."""
        count = self._data.ncon
        if count not in self._views:  # contacts always start MuJoCo's arena, so a view stays valid
            self._views[count] = self._data.contact.geom
        raw = self._views[count].tobytes()
        if raw == self._raw:
            return False
        self._raw, before, self.pairs = raw, self.pairs, self._decoded(raw)
        return self.pairs != before

    def _decode(self, raw: bytes) -> tuple[Pair, ...]:
        ends = self._part_of_geom[np.frombuffer(raw, np.int32)].tolist()
        touching = set(zip(ends[::2], ends[1::2], strict=True))
        pairs = {(self._parts[min(each)], self._parts[max(each)]) for each in touching}
        resting = (Role.OBJECT, Role.SURFACE)
        return tuple(sorted(each for each in pairs if (each[0].role, each[1].role) != resting))
