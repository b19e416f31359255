"""Gives each of a scene's objects a body: its joint, its inertia and its geoms."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np

from motormind_ros.core.geometry import Pose
from motormind_ros.sim.modelling import fixtures
from motormind_ros.sim.modelling.decals import add_decals
from motormind_ros.sim.modelling.mjcf import Assets, add, placed
from motormind_ros.sim.modelling.plain_shapes import PLAIN_BUILDERS
from motormind_ros.sim.modelling.shapes import BUILDERS
from motormind_ros.sim.scene import Item, Shape

_BEAD_SPIN_S = 0.1
_FIXTURES = {
    Shape.SHELF: fixtures.build_shelf,
    Shape.HANDLE: fixtures.build_handle,
    Shape.LINE: fixtures.build_line,
}


def body_name(item: str) -> str:
    """The name of an object's MuJoCo body, which no part of the robot can have."""
    return f"object:{item}"


def build_objects(
    root: Element,
    world: Element,
    objects: Mapping[str, Item],
    poses: Mapping[str, Pose],
    assets: Assets,
    seed: int,
) -> None:
    """`poses` says where those that are not loose stand, in the base frame."""
    bodies: dict[str, Element] = {}
    for name, item in objects.items():
        if item.shape is Shape.HANDLE and (drawer := item.parent):
            where = placed(poses[drawer].inverse() @ poses[name])
            body = add(bodies[drawer], "body", name=body_name(name), **where)
        else:
            where = {} if item.is_loose else placed(poses[name])
            body = bodies[name] = add(world, "body", name=body_name(name), **where)
        if not item.fixed:  # a panel is no packet
            add_decals(body, item, assets, seed)
        if item.shape is Shape.BEAD:  # it stops by damping, since rolling friction chatters
            inertia = item.mass_kg * item.size_m[0] ** 2 / 6
            add(body, "joint", type="free", damping=inertia / _BEAD_SPIN_S)
        elif item.is_loose:
            add(body, "freejoint")
        elif item.shape.slides:
            fixtures.add_slide(body, item)
            for other in "table", *(body_name(n) for n in objects if not objects[n].is_loose):
                if other != body_name(name):
                    add(add(root, "contact"), "exclude", body1=body_name(name), body2=other)
        _weigh(body, item)
        if item.shape is Shape.CABINET:
            inside = [each for each in objects.values() if each.inside == name]
            fixtures.build_cabinet(body, item, [e for e in inside if e.shape is Shape.DRAWER])
        elif item.shape in _FIXTURES:
            _FIXTURES[item.shape](body, item)
        else:
            (BUILDERS | PLAIN_BUILDERS)[item.shape](body, item, assets)


def _weigh(body: Element, item: Item) -> None:
    squares = np.square(item.size_m)
    inertia = item.mass_kg * (squares.sum() - squares) / 12
    hollow = item.is_container or item.shape.is_dish
    centre = (0, 0, -item.size_m[2] / 5 if hollow else 0)
    if item.mesh and not hollow:  # a wedge's middle may lie on its surface
        centre = np.vstack(item.mesh.geometry().hulls).mean(axis=0) * item.size_m
    add(body, "inertial", pos=centre, mass=item.mass_kg, diaginertia=inertia)
