"""Draws the sizes, places and colours of a scene's objects from a seed."""

import zlib
from collections.abc import Mapping

import numpy as np

from motormind_ros.sim.scene.item import Item, Shape, Variation
from motormind_ros.sim.scene.parts import parents_first


def varied(objects: Mapping[str, Item], usual: Variation | None, seed: int) -> dict[str, Item]:
    """An object that is placed by another grows with it, and is absent with it.

    It keeps its place there, unless it has a `vary` of its own.
    """
    drawn: dict[str, Item] = {}
    scales: dict[str, float] = {}
    for name in parents_first(objects):
        item = objects[name]
        shared = usual or Variation()
        vary = item.vary or (Variation(colour=shared.colour) if item.parent else shared)
        random = np.random.default_rng([seed, 3, zlib.crc32(name.encode())])
        if random.random() < vary.absent or (item.parent and item.parent not in drawn):
            continue
        outer = scales[item.parent] if item.parent else 1.0
        scales[name] = outer * (1 + vary.size * random.uniform(-1, 1))
        drawn[name] = _changed(item, vary, scales[name], outer, random)
    return {name: drawn[name] for name in objects if name in drawn}


def _changed(
    item: Item, vary: Variation, scale: float, outer: float, random: np.random.Generator
) -> Item:
    shift, turn, tint = (random.uniform(-1, 1, count) for count in (2, 1, 3))
    changes: dict[str, object] = {
        "size_m": tuple(scale * each for each in item.size_m),
        "points_m": tuple((scale * x, scale * y) for x, y in item.points_m),
        "height_m": outer * item.height_m,
        "colour": tuple(np.clip(item.colour + vary.colour * tint, 0, 1).tolist()),
    }
    if item.shape is Shape.DRAWER:
        changes |= {"travel_m": scale * item.stroke_m, "open_m": scale * item.open_m}
    if item.position_m is not None:
        position = outer * np.array(item.position_m) + vary.position_m * shift
        changes["position_m"] = tuple(position.tolist())
    if item.yaw_deg is not None:
        changes["yaw_deg"] = item.yaw_deg + vary.yaw_deg * turn.item()
    return item.model_copy(update=changes)
