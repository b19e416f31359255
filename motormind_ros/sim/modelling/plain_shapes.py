"""Builds cylinders, cups, beads and users' meshes, each about the centre of its bounding box."""

from xml.etree.ElementTree import Element

import numpy as np

from motormind_ros.core.geometry import Pose
from motormind_ros.sim.modelling.box_fitting import fit_boxes
from motormind_ros.sim.modelling.colliders import prism, ring
from motormind_ros.sim.modelling.mjcf import SOLID, UNSEEN, Assets, add, placed
from motormind_ros.sim.scene import WALL_M, Item, Shape

_AXIS_M = 1e-4  # a lathe's least radius
_BOXES, _BOXES_A_PART = 64, 4  # at most, for a mesh


def _cylinder(body: Element, item: Item, _: Assets) -> None:
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    prism(body, 0.98 * radius, -top, top, Pose())
    add(body, "geom", type="cylinder", size=(radius, top), rgba=(*item.colour, 1))


def _cup(body: Element, item: Item, assets: Assets) -> None:
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    middle, inner, floor = radius - WALL_M / 2, radius - WALL_M, WALL_M - top
    prism(body, middle, -top, floor, Pose())
    ring(body, (middle, WALL_M / 8 - top), (middle, top))
    outside = [(_AXIS_M, -top), (radius, -top), (radius, -0.9 * top), (radius, 0.9 * top)]
    inside = [(inner, top), (inner, floor), (_AXIS_M, floor)]
    for outline, shade in ([*outside, (radius, top), (inner, top)], 1.0), (inside, 0.8):
        colour = (*np.multiply(item.colour, shade), 1)
        add(body, "geom", type="mesh", mesh=assets.lathe(outline, 20), rgba=colour)


def _bead(body: Element, item: Item, _: Assets) -> None:
    add(body, "geom", size=item.size_m[0] / 2, rgba=(*item.colour, 1), **SOLID)


def _mesh(body: Element, item: Item, assets: Assets) -> None:
    assert item.mesh
    geometry = item.mesh.geometry()
    most = max(_BOXES // len(geometry.hulls), _BOXES_A_PART)
    for box in (each for hull in geometry.hulls for each in fit_boxes(hull * item.size_m, most)):
        add(body, "geom", type="box", size=box.half_m, **placed(box.pose), **SOLID, **UNSEEN)
    corners = geometry.corners * item.size_m
    surface = {"vertex": corners.round(6), "face": np.arange(3 * len(corners)), "inertia": "shell"}
    paint: dict[str, object] = {"rgba": (*item.colour, 1)}
    if geometry.texture is not None:
        surface["texcoord"] = geometry.texture_uv
        paint = {"material": assets.material(geometry.texture)}
    add(body, "geom", type="mesh", mesh=assets.mesh(**surface), **paint)


PLAIN_BUILDERS = {
    Shape.CYLINDER: _cylinder,
    Shape.BUTTON: _cylinder,
    Shape.CUP: _cup,
    Shape.BEAD: _bead,
    Shape.MESH: _mesh,
}
