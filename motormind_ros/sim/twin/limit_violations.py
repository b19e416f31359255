"""Which limits the tool and its load truly pass, by MuJoCo's distances between their geoms.

It shares no geometry with the controller's envelope, so that it can contradict it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.core.rig import Rig
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.modelling.assembly import SERVO_M, build_model
from motormind_ros.sim.modelling.objects import body_name
from motormind_ros.sim.modelling.robot import FINGERS
from motormind_ros.sim.scene import Scene


def _limits(rig: Rig) -> list[tuple[str, bool, dict[str, Any]]]:
    """What passing each is called, whether it is a floor, and a geom of the space beyond it."""
    room, table = rig.workspace, rig.table
    up = (-table.slope[0], -table.slope[1], 1.0)

    def plane(point: object, inwards: object) -> dict[str, Any]:
        return {"type": "plane", "size": (0, 0, 1), "pos": point, "zaxis": inwards}

    floor = plane((0, 0, table.height_m + room.floor_margin_m), up)
    limits = [("went below the floor limit", True, floor)]
    for axis in np.eye(3):
        limits.append(("left the workspace", bool(axis[2]), plane(room.min_m, axis)))
        limits.append(("left the workspace", False, plane(room.max_m, -axis)))
    for name, box in room.keep_out.items():
        low, high = np.array(box.min_m), np.array(box.max_m)
        geom = {"type": "box", "pos": (low + high) / 2, "size": (high - low) / 2}
        limits.append((f"entered '{name}'", False, geom))
    return limits


def violated_limits(
    scene: Scene, rig: Rig, states: Iterable[Array], load_slack_m: float
) -> list[str]:
    """Each that occurs at any of these values of `qpos`, once.

    The tool is the gripper with its cameras, and its load is whatever touches both fingers. A load
    must reach the table, so it may pass a floor by the floor margin and `load_slack_m`.
    """
    limits = _limits(rig)
    model = build_model(scene, rig, (), 0, [geom for *_, geom in limits])
    data, owners = mujoco.MjData(model), model.geom_bodyid
    beyond = np.flatnonzero(owners == 0)[: len(limits)]
    fingers = [model.body(name).id for name in FINGERS]
    objects = {
        model.body(body_name(name)).id for name, item in scene.objects.items() if item.is_loose
    }
    tool = [model.body_parentid[model.body_parentid[fingers[0]]]]
    for body in range(tool[0] + 1, model.nbody):  # a body comes after its parent
        tool += [body] * bool(model.body_parentid[body] in tool)
    tool_geoms, sink_m = np.flatnonzero(np.isin(owners, tool)), rig.workspace.floor_margin_m
    found: dict[str, None] = {}
    for qpos in states:
        data.qpos[:] = qpos
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        pairs = owners[data.contact.geom]
        held = objects.intersection(*(pairs[(pairs == f).any(axis=1)].flat for f in fingers))
        load_geoms = np.flatnonzero(np.isin(owners, list(held)) & (model.geom_contype > 0))
        for (what, is_floor, _), limit in zip(limits, beyond, strict=True):
            for part, geoms, slack_m in (
                ("tool", tool_geoms, SERVO_M),
                ("load", load_geoms, SERVO_M + is_floor * (sink_m + load_slack_m)),
            ):
                gaps = (mujoco.mj_geomDistance(model, data, limit, g, SERVO_M, None) for g in geoms)
                if min(gaps, default=0.0) < -slack_m:
                    found[f"the {part} {what}"] = None
    return list(found)
