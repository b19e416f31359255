"""Builds each shape about the centre of its bounding box.

What is drawn is what collides, but built from boxes, capsules and spheres. Their contacts are exact
and steady, whereas MuJoCo's cylinders and meshes slip from the pads and make the physics diverge.
"""

import itertools
import math
from xml.etree.ElementTree import Element

import numpy as np

from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.sim.modelling.colliders import prism, ring
from motormind_ros.sim.modelling.mjcf import SOLID, UNSEEN, Assets, Image, Layer, add
from motormind_ros.sim.scene import WALL_M, Item, Shape

Colour = tuple[float, float, float]

_WHITE, _METAL = (0.95, 0.95, 0.95), (0.75, 0.75, 0.78)
# Without rolling friction a rod would never come to rest.
_ROLLING = {"condim": 6, "friction": (0.8, 0.003, 0.0006)}
_SIDES = 16
_Z_TO_X = (0, math.pi / 2, 0)
_SKIN_M = 0.0003  # sets one surface just clear of another
_AXIS_M = 1e-4  # a lathe's least radius, which keeps its triangles from vanishing


def _kernels(colour: Colour) -> Image:
    along, around = np.mgrid[0:16:256j, 0:12:128j]
    bulge = np.abs(np.sin(np.pi * around) * np.sin(np.pi * (along + around // 1 / 2))) ** 0.5
    groove = np.array([0.78, 0.56, 0.1])
    return (255 * np.array(colour) * (groove + (1 - groove) * bulge[..., None])).astype(np.uint8)


def _arc(radius: float, from_deg: float, to_deg: float, count: int) -> list[tuple[float, float]]:
    """The (radius, z) points of a sphere's outline between two latitudes."""
    latitudes = np.radians(np.linspace(from_deg, to_deg, count))
    return [(max(radius * math.cos(each), _AXIS_M), radius * math.sin(each)) for each in latitudes]


def _corn(body: Element, item: Item, assets: Assets) -> None:
    """A capsule, with the husk over one end."""
    half, radius = item.size_m[0] / 2, item.size_m[1] / 2
    size = (radius, half - radius)
    add(body, "geom", type="capsule", size=size, euler=_Z_TO_X, **_ROLLING, **SOLID, **UNSEEN)
    end = [(r, z + radius - half) for r, z in _arc(radius, -90, 0, 5)]
    cob = assets.lathe([*end, *((r, -z) for r, z in end[::-1])], _SIDES)
    skin = assets.material(_kernels(item.colour), emission=0.15)
    add(body, "geom", type="mesh", mesh=cob, material=skin, euler=_Z_TO_X)
    husk = assets.lathe([(r + _SKIN_M, z - _SKIN_M) for r, z in end], _SIDES)
    add(body, "geom", type="mesh", mesh=husk, rgba=(0.3, 0.6, 0.16, 1), euler=_Z_TO_X)


def _battery(body: Element, item: Item, _: Assets) -> None:
    """It rolls on a capsule, whose ends are filled out to flat ones."""
    half, radius = item.size_m[0] / 2, item.size_m[1] / 2
    low, high, frame = -half, 0.92 * half, Pose(rotation=from_rpy(*_Z_TO_X))
    reach = min(radius, (high - low) / 2 - 2 * _SKIN_M)
    ends = (low + reach + _SKIN_M, 0, 0, high - reach - _SKIN_M, 0, 0)
    add(body, "geom", type="capsule", fromto=ends, size=reach, **_ROLLING, **SOLID, **UNSEEN)
    for start, end in (low, low + reach), (high - reach, high):
        prism(body, 0.95 * radius, start, end, frame)  # its corners stay off the table
    nub = {"pos": (0.96 * half, 0, 0), "size": (0.04 * half, 0.35 * radius, 0.35 * radius)}
    add(body, "geom", type="box", **nub, **SOLID, **UNSEEN)
    for start, end, share, colour in (
        (-1, -0.96, 0.9, _METAL),
        (-0.96, 0.25, 1, (0.06, 0.06, 0.07)),
        (0.25, 0.92, 1, item.colour),
        (0.92, 1, 0.4, _METAL),
    ):
        ends = (start * half, 0, 0, end * half, 0, 0)
        add(body, "geom", type="cylinder", fromto=ends, size=share * radius, rgba=(*colour, 1))


def _block(body: Element, item: Item, _: Assets) -> None:
    add(body, "geom", type="box", size=np.array(item.size_m) / 2, rgba=(*item.colour, 1), **SOLID)


def _box(body: Element, item: Item, _: Assets) -> None:
    half = np.array(item.size_m) / 2
    for axis, side in (0, -1), (0, 1), (1, -1), (1, 1), (2, -1):
        size, centre = half.copy(), vector()
        size[axis], centre[axis] = WALL_M / 2, side * (half[axis] - WALL_M / 2)
        if axis == 2:
            size[:2] -= WALL_M
        shade = 0.75 if axis == 2 else 1  # the walls keep ambient light off the floor
        colour = (*np.multiply(item.colour, shade), 1)
        add(body, "geom", type="box", size=size, pos=centre, rgba=colour, **SOLID)


def _dish(body: Element, item: Item, assets: Assets) -> None:
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    foot, floor, middle = 0.72 * radius, WALL_M - top, radius - WALL_M / 2
    for yaw in 0, math.pi / 3, -math.pi / 3:  # together, a hexagon
        size = (foot * 0.92, foot * 0.53, WALL_M / 2)
        at = {"pos": (0, 0, floor - WALL_M / 2), "euler": (0, 0, yaw)}
        add(body, "geom", type="box", size=size, **at, **SOLID, **UNSEEN)
    start = (foot, floor - WALL_M / 2 + _SKIN_M)
    outside, inside = [(_AXIS_M, -top), (foot, -top)], [(foot, floor), (_AXIS_M, floor)]
    if item.shape is Shape.BOWL:
        belly = (0.91 * radius - WALL_M / 2, -0.5 * top)
        wall = [start, belly, (middle, 0.1 * top), (middle, top)]
        outside += [(0.91 * radius, -0.55 * top), (radius, 0.1 * top)]
        inside[:0] = [(radius - WALL_M, 0.1 * top), (0.91 * radius - WALL_M, -0.45 * top)]
    else:
        wall = [start, (middle, top - WALL_M / 2)]
        outside += [(radius, top - WALL_M / 2)]
    for low, high in itertools.pairwise(wall):
        ring(body, low, high)
    rim = [(radius, top), (radius - WALL_M, top)]
    # Two meshes, so that the inside can be darker, as less ambient light reaches it.
    for outline, shade in (outside + rim, 1.0), (rim[1:] + inside, 0.88):
        colour = (*np.multiply(item.colour, shade), 1)
        add(body, "geom", type="mesh", mesh=assets.lathe(outline, 28), rgba=colour)


def _column(body: Element, item: Item, start: float, end: float, share: float = 1.0) -> None:
    """What collides of an upright cylinder, in the shares of `_bands`."""
    radius, top = share * item.size_m[0] / 2, item.size_m[2] / 2
    low = start * top
    if start == -1:  # a square foot makes only four contacts
        foot = {
            "size": (0.69 * radius, 0.69 * radius, _SKIN_M * 2),
            "pos": (0, 0, low + _SKIN_M * 2),
        }
        add(body, "geom", type="box", **foot, **SOLID, **UNSEEN)
        low += _SKIN_M
    prism(body, 0.98 * radius, low, end * top, Pose())


def _bands(body: Element, item: Item, *bands: tuple[float, float, float, Colour]) -> None:
    """Upright cylinders: from and to as shares of half the height, a share of the radius."""
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    for start, end, share, colour in bands:
        ends = (0, 0, start * top, 0, 0, end * top)
        add(body, "geom", type="cylinder", fromto=ends, size=share * radius, rgba=(*colour, 1))


def _can(body: Element, item: Item, _: Assets) -> None:
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    for part in (-1, -0.9, 0.92), (-0.9, 0.86, 1), (0.86, 1, 0.92):
        _column(body, item, *part)
    wall = (-0.9, -0.2, 1, item.colour), (-0.2, 0.15, 1, _WHITE), (0.15, 0.86, 1, item.colour)
    _bands(body, item, (-1, 1, 0.92, _METAL), *wall)
    tab = {"pos": (0.3 * radius, 0, top), "size": (0.4 * radius, 0.22 * radius, 0.0005)}
    add(body, "geom", type="ellipsoid", **tab, rgba=(0.2, 0.2, 0.22, 1))


def _bottle(body: Element, item: Item, assets: Assets) -> None:
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    shoulder = [(1, 0.25), (0.88, 0.45), (0.48, 0.64)]
    for start, end, share in (-1, 0.25, 1), (0.64, 0.74, 0.47), (0.74, 1, 0.55):
        _column(body, item, start, end, share)
    inset = WALL_M / 2  # from the glass's outside to the middle of a stave
    for (r0, z0), (r1, z1) in itertools.pairwise(shoulder):
        slope = math.atan2((r0 - r1) * radius, (z1 - z0) * top)
        across, up = inset * math.cos(slope), inset * math.sin(slope)
        ring(body, (r0 * radius - across, z0 * top - up), (r1 * radius - across, z1 * top - up))
    outline = [(0.01, -1), (0.97, -1), (1, -0.92), *shoulder, (0.45, 0.8)]
    glass = assets.lathe([(r * radius, z * top) for r, z in outline], 14)
    add(body, "geom", type="mesh", mesh=glass, rgba=(*item.colour, 1))
    _bands(body, item, (-0.55, 0.0, 1.03, _WHITE), (0.74, 1, 0.55, _WHITE))


def _mug(body: Element, item: Item, assets: Assets) -> None:
    """It is full of coffee, and its handle is not counted in its size."""
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    _column(body, item, -1, 0.7)
    ring(body, (radius - WALL_M / 2, 0.7 * top), (radius - WALL_M / 2, top))
    outline = [(_AXIS_M, -top), (radius, -top), (radius, 0.9 * top), (radius, top)]
    outline += [(radius - WALL_M, top), (radius - WALL_M, 0.6 * top)]
    add(body, "geom", type="mesh", mesh=assets.lathe(outline, 18), rgba=(*item.colour, 1))
    _bands(body, item, (0.5, 0.7, 0.9, (0.25, 0.13, 0.06)))
    loop = [(1, 0.55), (1.5, 0.45), (1.5, -0.3), (1, -0.55)]
    for (x0, z0), (x1, z1) in itertools.pairwise(loop):
        ends = (x0 * radius, 0, z0 * top, x1 * radius, 0, z1 * top)
        add(body, "geom", type="capsule", fromto=ends, size=0.0035, rgba=(*item.colour, 1), **SOLID)


def _fruit(body: Element, item: Item, assets: Assets) -> None:
    """A ball on a small foot. Its stem and leaf are not counted in its size."""
    radius = item.size_m[0] / 2
    add(body, "geom", type="sphere", size=0.99 * radius, **_ROLLING, **SOLID, **UNSEEN)
    _column(body, item, -1, -0.9, 0.4)
    outline = [(_AXIS_M, -radius), (0.4 * radius, -radius), *_arc(radius, -65, 90, 10)]
    add(body, "geom", type="mesh", mesh=assets.lathe(outline, _SIDES), rgba=(*item.colour, 1))
    stem = {"fromto": np.multiply((0, 0, 0.9, 0.05, 0, 1.09), radius), "size": 0.06 * radius}
    add(body, "geom", type="capsule", **stem, rgba=(0.3, 0.18, 0.08, 1), **SOLID)
    leaf = {"pos": (0.3 * radius, 0, 0.98 * radius), "size": np.multiply((0.2, 0.2, 0.03), radius)}
    add(body, "geom", type="box", **leaf, euler=(0, 0.3, 0.8), rgba=(0.15, 0.5, 0.12, 1), **SOLID)


def _sponge(body: Element, item: Item, assets: Assets) -> None:
    x, y, z = np.array(item.size_m) / 2
    add(body, "geom", type="box", size=(x, y, z), **SOLID, **UNSEEN)
    pores = np.random.default_rng(0).choice([0.7, 0.95, 1, 1], (12, 20, 1))
    foam = assets.material((255 * pores * item.colour).astype(np.uint8))
    add(body, "geom", type="box", size=(x, y, 0.7 * z), pos=(0, 0, 0.3 * z), material=foam)
    scourer = {"size": (x, y, 0.3 * z), "pos": (0, 0, -0.7 * z)}
    add(body, "geom", type="box", **scourer, rgba=(0.05, 0.33, 0.15, 1))


def _cover(body: Element, item: Item, assets: Assets) -> None:
    """An upturned cup. It stands on four points, which make only four contacts."""
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    middle, inner = radius - WALL_M / 2, radius - WALL_M
    ring(body, (middle, _SKIN_M - top), (middle, top))
    for yaw in np.arange(4) * math.pi / 2:
        foot = (middle * math.cos(yaw), middle * math.sin(yaw), WALL_M / 2 - top)
        add(body, "geom", type="sphere", pos=foot, size=WALL_M / 2, **SOLID, **UNSEEN)
    _column(body, item, 1 - WALL_M / top, 1, middle / radius)
    inside = [(_AXIS_M, top - WALL_M), (inner, top - WALL_M), (inner, -top)]
    wall = [(radius, -top), (radius, -0.9 * top), (radius, 0.94 * top)]
    cup = assets.lathe([*inside, *wall, (0.97 * radius, top), (_AXIS_M, top)], 20)
    add(body, "geom", type="mesh", mesh=cup, rgba=(*item.colour, 1))


def _lamp(body: Element, item: Item, _: Assets) -> None:
    """An unlit bulb, as wide as the lamp, on a stand."""
    radius, top = item.size_m[0] / 2, item.size_m[2] / 2
    neck = max(1 - 1.7 * radius / top, -0.7)
    for band in (-1.0, -0.8, 1.0, (0.1, 0.1, 0.1)), (-0.8, neck, 0.45, _METAL):
        _column(body, item, *band[:3])
        _bands(body, item, band)
    bulb = {"size": radius, "pos": (0, 0, top - radius)}
    add(body, "geom", type="sphere", **bulb, rgba=(*item.colour, 1), **SOLID)


def _signal(body: Element, item: Item, assets: Assets) -> None:
    body.set("gravcomp", "1")
    colour = np.full((2, 2, 3), np.multiply(item.colour, 255), np.uint8)
    shine, radius = assets.material(colour, emission=1), item.size_m[0] / 2
    if item.shape is Shape.GLOW:
        add(body, "geom", type="sphere", size=radius, material=shine, group=Layer.SIGNALS)
        return
    low = -item.size_m[2] / 2
    outline = [(radius, low), (radius, low + 0.002), (0.7 * radius, low + 0.002)]
    add(
        body,
        "geom",
        type="mesh",
        mesh=assets.lathe(outline, 24),
        material=shine,
        group=Layer.SIGNALS,
    )


BUILDERS = {
    Shape.MAT: _block,
    Shape.DRAWER: _box,
    Shape.COVER: _cover,
    Shape.LAMP: _lamp,
    Shape.GLOW: _signal,
    Shape.RING: _signal,
    Shape.CAN: _can,
    Shape.BOTTLE: _bottle,
    Shape.MUG: _mug,
    Shape.FRUIT: _fruit,
    Shape.SPONGE: _sponge,
    Shape.BLOCK: _block,
    Shape.CORN: _corn,
    Shape.BATTERY: _battery,
    Shape.BOWL: _dish,
    Shape.PLATE: _dish,
    Shape.BOX: _box,
}
