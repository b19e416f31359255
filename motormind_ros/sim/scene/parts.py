"""Objects that are placed by others, and those that an entry of a scene file brings with it."""

import graphlib
import math
from collections.abc import Iterator, Mapping

from motormind_ros.core.validation import nearest
from motormind_ros.sim.scene.item import LINE_WIDTH_M, MAX_BEADS, WALL_M, Item, Shape

HANDLE_DEPTH_M = 0.045  # fingertips can close on its bar without touching the drawer's front
HANDLE_BAR_M = 0.012
_HANDLE_WIDTH_M = 0.1
_BEAD_GAP_M = 0.0005
_FLOOR_SHARE = 0.7  # of a bowl's or a plate's width, which is flat


def parents_first(objects: Mapping[str, Item]) -> list[str]:
    """The names, each after that of the object that places it."""
    graph = {name: [item.parent] if item.parent else [] for name, item in objects.items()}
    try:
        return list(graphlib.TopologicalSorter(graph).static_order())
    except graphlib.CycleError as error:
        circle = ", ".join(dict.fromkeys(error.args[1]))
        raise ValueError(f"objects are placed by each other in a circle: {circle}") from None


def check_supports(objects: Mapping[str, Item]) -> None:
    """Raises `ValueError` unless each object can start where it says."""
    for name, item in objects.items():
        if item.parent and item.parent not in objects:
            hint = nearest(item.parent, objects)
            raise ValueError(f"'{name}' is placed by '{item.parent}', which is not set out; {hint}")
    for name in parents_first(objects):
        item = objects[name]
        if (support := item.on or item.inside) is None:
            continue
        other = objects[support]
        hollow = other.is_container or other.shape in (Shape.PLATE, Shape.CABINET)
        if item.shape is Shape.DRAWER and other.shape is not Shape.CABINET:
            raise ValueError(f"'{name}' must be inside a cabinet")
        if item.inside and not hollow:
            raise ValueError(f"'{name}' cannot be inside '{support}', which is solid; use `on`")
        if not item.is_loose and (other.is_loose or other.shape.slides):
            raise ValueError(f"'{name}' is fixed, so '{support}' needs `fixed: true`")
    if sum(item.count for item in objects.values() if item.shape is Shape.BEAD) > MAX_BEADS:
        raise ValueError(f"at most {MAX_BEADS} beads can be set out at once")


def with_parts(objects: Mapping[str, Item]) -> dict[str, Item]:
    """Each bead and each drawer's handle becomes an object, and a line gets its size."""
    whole: dict[str, Item] = {}
    for name, item in objects.items():
        parts = {name: item}
        if item.shape is Shape.BEAD and item.count > 1:
            beads = enumerate(_beads(name, item, objects[item.inside or ""]), 1)
            parts = {f"{name}_{number}": bead for number, bead in beads}
        elif item.shape is Shape.DRAWER:
            parts = {name: _fitted(name, item, objects[item.inside or ""])}
            parts[f"{name}_handle"] = _handle(name, item)
        elif item.shape is Shape.LINE:
            x, y = (2 * max(map(abs, each)) for each in zip(*item.points_m, strict=True))
            size_m = (x + LINE_WIDTH_M, y + LINE_WIDTH_M, item.size_m[2])
            parts = {name: item.model_copy(update={"size_m": size_m})}
        for taken in (parts.keys() - {name}) & objects.keys():
            raise ValueError(f"'{taken}' is the name of a part of '{name}'; choose another")
        whole |= parts
    return whole


def _fitted(name: str, drawer: Item, cabinet: Item) -> Item:
    """With its front flush with the cabinet's."""
    (x, y, z), (depth, width, height) = drawer.size_m, cabinet.size_m
    aside_m = drawer.position_m[1] if drawer.position_m else 0.0
    spare_m = depth - x, (width - y) / 2 - abs(aside_m), height - z - drawer.height_m - WALL_M
    if min(spare_m) < WALL_M - 1e-9:
        raise ValueError(
            f"'{name}' does not fit in '{drawer.inside}', whose walls are {WALL_M} m thick"
        )
    return drawer.model_copy(update={"position_m": ((x - depth) / 2, aside_m), "yaw_deg": 0.0})


def _handle(name: str, drawer: Item) -> Item:
    called = [
        form.format(each) for each in drawer.phrases for form in ("{} handle", "handle of {}")
    ]
    return Item.model_construct(
        shape=Shape.HANDLE,
        size_m=(HANDLE_DEPTH_M, min(_HANDLE_WIDTH_M, drawer.size_m[1]), HANDLE_BAR_M),
        colour=(0.2, 0.2, 0.22),
        phrases=(*called, "handle"),
        relative_to=name,
    )


def _beads(name: str, beads: Item, holder: Item) -> Iterator[Item]:
    """In layers, on a triangular grid over the holder's floor."""
    pitch_m = beads.size_m[0] + _BEAD_GAP_M
    width_m = min(holder.size_m[:2]) * (_FLOOR_SHARE if holder.shape.is_dish else 1)
    room_m = (width_m - pitch_m) / 2 - WALL_M
    steps = range(-math.isqrt(MAX_BEADS), math.isqrt(MAX_BEADS) + 1)
    grid = [(pitch_m * (i + j / 2), pitch_m * j * math.sqrt(0.75)) for i in steps for j in steps]
    spots = sorted((at for at in grid if math.hypot(*at) <= room_m), key=lambda at: math.hypot(*at))
    if not spots or (math.ceil(beads.count / len(spots)) - 0.5) * pitch_m > holder.size_m[2]:
        raise ValueError(f"'{name}' do not fit in '{beads.inside}'; use fewer or smaller ones")
    for index in range(beads.count):
        layer, (x, y) = index // len(spots), spots[index % len(spots)]
        lean_m = _BEAD_GAP_M * (layer % 2)  # or each would balance on the one below
        place = {"position_m": (x + lean_m, y), "height_m": layer * pitch_m}
        yield beads.model_copy(update={**place, "count": 1, "phrases": (*beads.phrases, name)})
