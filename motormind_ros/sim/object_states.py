"""Reads each object's true state from MuJoCo's poses, speeds and contacts."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.rig import Table
from motormind_ros.sim.modelling.layout import table_pose
from motormind_ros.sim.modelling.props import BELT
from motormind_ros.sim.modelling.robot import FINGERS, FLANGE
from motormind_ros.sim.scene import Scene, Shape
from motormind_ros.sim.tasks.truth import ObjectState, reach_along

_REST_M_S, _REST_RAD_S = 0.005, 0.2
_SUPPORT_COSINE = 0.3


def read_states(
    model: Any,
    data: Any,
    scene: Scene,
    surface: Table,
    bodies: Mapping[str, int],
    presses: Mapping[str, int],
) -> dict[str, ObjectState]:
    """By name, for the objects that have these bodies. The kinematics must be up to date."""
    touching, under = defaultdict(set), defaultdict(set)
    pairs = model.geom_bodyid[data.contact.geom].tolist()
    for (first, second), rise in zip(pairs, data.contact.frame[:, 2], strict=True):
        for body, other, lift in (second, first, rise), (first, second, -rise):
            touching[body].add(other)
            if lift > _SUPPORT_COSINE:
                under[body].add(other)
    fingers = {model.body(name).id for name in FINGERS}
    robot = np.flatnonzero(model.body_rootid == model.body("base").id).tolist()
    table = table_pose(surface)
    floors, belt, up = {model.body("table").id}, np.zeros(3), table.rotation[:, 2]
    if scene.belt:
        floors.add(model.body(BELT).id)
        belt = table.rotation[:, 1] * data.joint(BELT).qvel[0]
    states = {}
    for name, body in bodies.items():
        item, mover = scene.objects[name], model.body_weldid[body]  # a handle's is its drawer
        pose = Pose(data.xpos[body].copy(), data.xmat[body].reshape(3, 3).copy())
        speed, count = np.zeros(6), model.body_dofnum[mover]
        speed[:count] = data.qvel[model.body_dofadr[mover] :][:count]
        drift = min(length(speed[:3]), length(speed[:3] - belt))  # a rider is at rest
        spin = length(speed[3:]) * (item.shape is not Shape.BEAD)  # in a pile they creep round
        # A drawer is touched by way of its handle too, whose body comes next.
        touches = touching[body] | (touching[body + 1] if item.shape is Shape.DRAWER else set())
        on_table = not floors.isdisjoint(touches)
        rests_on = {key for key, each in bodies.items() if each in under[body]}
        if not item.is_loose:  # it needs no contact to stay up
            rests_on = {each for each in (item.on, item.inside) if each}
            on_table = not rests_on and item.shape is not Shape.HANDLE
        states[name] = ObjectState(
            item,
            pose,
            clearance_m=float((pose.position - table.position) @ up) - reach_along(item, pose, -up),
            at_rest=drift < _REST_M_S and spin < _REST_RAD_S,
            held=fingers <= touching[body] and _between_fingers(model, data, body),
            touched=not touches.isdisjoint(robot),
            on_table=on_table,
            rests_on=frozenset(rests_on),
            travel_m=float(data.qpos[model.jnt_qposadr[model.body_jntadr[mover]]])
            if count == 1
            else 0.0,
            presses=presses.get(name, 0),
        )
    return states


def _between_fingers(model: Any, data: Any, body: int) -> bool:
    """Whether both pads' inner faces touch it, unlike two fingertips pressing on its top."""
    contacts, closing = data.contact, data.body(FLANGE).xmat.reshape(3, 3)[:, 1]
    pairs = model.geom_bodyid[contacts.geom]
    inwards = contacts.frame[:, :3] @ closing
    for name, side in zip(FINGERS, (-1, 1), strict=True):
        finger = model.body(name).id
        sign = (pairs == (finger, body)).all(axis=1) * 1 - (pairs == (body, finger)).all(axis=1)
        if not (side * sign * inwards > 0.5).any():
            return False
    return True
