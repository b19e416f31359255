"""Builds what is fixed to the table, and what slides in it: shelves, drawers, buttons and lines."""

import itertools
import math
from collections.abc import Mapping
from xml.etree.ElementTree import Element

import numpy as np

from motormind_ros.core.geometry import Array, vector
from motormind_ros.sim.modelling.mjcf import SOLID, add
from motormind_ros.sim.scene import WALL_M, Item, Shape
from motormind_ros.sim.scene.item import LINE_WIDTH_M
from motormind_ros.sim.scene.parts import HANDLE_BAR_M

_BOARD_M = 0.012  # a shelf's top and legs
_INK_M = 0.0003
# MuJoCo's limits and contacts are only as stiff as the inertia behind them.
_ARMATURE_KG = 0.5
_STOP = {"solreflimit": (0.008, 1), "solimplimit": (0.99, 0.999, 0.001), "armature": _ARMATURE_KG}
_RAIL_N_S_M = 5.0


def _slab(body: Element, item: Item, centre: Array, half: Array, shade: float = 1.0) -> None:
    colour = (*np.multiply(item.colour, shade), 1)
    add(body, "geom", type="box", pos=centre, size=half, rgba=colour, **SOLID)


def build_shelf(body: Element, item: Item) -> None:
    """A board on four legs."""
    x, y, z = np.array(item.size_m) / 2
    half = _BOARD_M / 2
    _slab(body, item, vector(z=z - half), vector(x, y, half))
    for i, j in itertools.product((-1, 1), repeat=2):
        at = vector(i * (x - half), j * (y - half), -half)
        _slab(body, item, at, vector(half, half, z - half), 0.85)


def build_cabinet(body: Element, item: Item, drawers: list[Item]) -> None:
    """Open towards its own -x, and solid below its lowest drawer."""
    half = np.array(item.size_m) / 2
    base_m = WALL_M + min((each.height_m for each in drawers), default=0.0)
    for axis, side in (0, 1), (1, -1), (1, 1), (2, 1), (2, -1):
        size, centre = half.copy(), vector()
        size[axis] = (base_m if (axis, side) == (2, -1) else WALL_M) / 2
        centre[axis] = side * (half[axis] - size[axis])
        _slab(body, item, centre, size)


def build_handle(body: Element, item: Item) -> None:
    """A level bar at its own -x, on two posts."""
    x, y, _ = np.array(item.size_m) / 2
    half = HANDLE_BAR_M / 2
    _slab(body, item, vector(x=half - x), vector(half, y, half))
    for side in -1, 1:
        _slab(body, item, vector(half, side * (y - half)), vector(x - half, half, half))


def build_line(body: Element, item: Item) -> None:
    """Ink, which nothing collides with."""
    z, ink = -item.size_m[2] / 2, {"rgba": (*item.colour, 1)}
    for start, end in itertools.pairwise(np.array(item.points_m)):
        (x, y), (dx, dy) = (start + end) / 2, end - start
        size = ((math.hypot(dx, dy) + LINE_WIDTH_M) / 2, LINE_WIDTH_M / 2, _INK_M)
        at = {"pos": (x, y, z), "euler": (0, 0, math.atan2(dy, dx))}
        add(body, "geom", type="box", size=size, **at, **ink)


def spring_n_m(button: Item) -> float:
    """Its spring pushes back with half of `force_n` at the top, and all of it at the bottom."""
    return button.force_n / 2 / button.stroke_m


def add_slide(body: Element, item: Item) -> None:
    """A joint that counts from 0: how far a button is down, or a drawer is out."""
    body.set("gravcomp", "1")
    joint: Mapping[str, object] = {
        "axis": (-1, 0, 0),
        "ref": item.open_m,
        "frictionloss": item.force_n,
        "damping": _RAIL_N_S_M,
    }
    if item.shape is Shape.BUTTON:
        joint = {
            "axis": (0, 0, -1),
            "stiffness": spring_n_m(item),
            "springref": -item.stroke_m,
            "damping": 2 * math.sqrt(spring_n_m(item) * (_ARMATURE_KG + item.mass_kg)),  # critical
        }
    add(body, "joint", type="slide", range=(0, item.stroke_m), **joint, **_STOP)
