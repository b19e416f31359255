"""A `Table` whose objects stand exactly where a test puts them, stacked or touching."""

import yaml
from support.perception import Table, rig_with

from motormind_ros.core.geometry import Pose, from_rpy, vector

RED, GREEN, BLUE = (0.85, 0.1, 0.1), (0.1, 0.7, 0.2), (0.1, 0.27, 0.88)


def thing(shape, size_m, xy, colour=RED, base_m=0.0, yaw=0.0):
    return shape, size_m, colour, Pose(vector(*xy, base_m + size_m[2] / 2), from_rpy(0, 0, yaw))


def arranged(folder, cameras=("scene", "side"), seed=0, rig=None, **things):
    objects = {
        name: {
            "shape": shape,
            "size_m": list(size_m),
            "mass_kg": 0.1,
            "colour": list(colour),
            "phrases": [name],
            "position_m": [0.4, -0.3 + 0.25 * number],
        }
        for number, (name, (shape, size_m, colour, _)) in enumerate(things.items())
    }
    path = folder / "scene.yaml"
    path.write_text(yaml.safe_dump({"version": 1, "objects": objects}))
    table = Table(str(path), seed, rig or rig_with(cameras))
    for name, (*_, pose) in things.items():
        table.world.set_object(name, pose)
    return table
