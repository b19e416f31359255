"""Checks the whole arm and its load along straight moves, with MuJoCo's collision detection."""

import math
from dataclasses import dataclass

import numpy as np

from motormind_ros.arm.xarm.linkage import drive_for
from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.sim.driver.solver import Posture
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.modelling.robot import FINGERS
from motormind_ros.sim.world import World

CLEARANCE_M = 0.008  # from whatever is not to be touched: about the error of a measured position
_STEP_M, _STEP_RAD = 0.008, 0.04  # no point moves by more than twice the clearance
_LEAP_M, _LEAP_RAD = 0.1, 0.4  # as far as the inverse kinematics is sure to converge
_GRAZE_M = 0.0002  # an object at rest is this deep in its support, or less


@dataclass(frozen=True, eq=False)
class Waypoint:
    """The end of a straight move of the TCP, in the base frame."""

    tcp: Pose
    opening_m: float  # of the jaws, which take it up before the move
    loaded: bool = False  # the object moves with the tool


class ClearanceCheck:
    """It takes over a world, which is of no use for physics afterwards."""

    def __init__(self, world: World) -> None:
        self._world, model = world, world.model
        self._home = Posture(world.rig.arm.model, world.joints())
        self._robot = model.body_rootid == model.body("base").id
        self._fingers = np.isin(np.arange(model.nbody), [model.body(e).id for e in FINGERS])
        self._flange_in_tcp = world.rig.arm.tcp_in_flange.inverse()

    def is_clear(self, route: list[Waypoint], load: str, may_touch: set[str]) -> bool:
        """Whether the arm can follow the route from home, and keep clear of all but the load.

        The load keeps clear too, but for the table and the objects that it may touch.
        """
        world, model = self._world, self._world.model
        radii_m, arm = [length(each.tcp.position[:2]) for each in route], world.rig.arm
        if min(min(radii_m) - arm.inner_reach_m, arm.reach_m - max(radii_m)) < CLEARANCE_M:
            return False
        body, saved = world.bodies[load], world.data.qpos.copy()
        moving = self._robot.copy()
        moving[body] = True
        model.body_margin[:] = moving * CLEARANCE_M
        model.geom_margin[:] = model.body_margin[model.geom_bodyid]
        least_m = np.full((model.nbody, model.nbody), CLEARANCE_M * 0.99)
        least_m[self._robot, model.body("table").id] = world.rig.workspace.floor_margin_m
        least_m[self._robot, body] = 0.0
        least_m[self._fingers, body] = -math.inf
        for each in model.body("table").id, *(world.bodies[name] for name in may_touch):
            least_m[body, each] = -_GRAZE_M
        least_m[np.ix_(~moving, ~moving)] = -math.inf
        self._least_m, self._body = np.minimum(least_m, least_m.T), body
        start = world.object_pose(load)
        try:  # most routes fail at a waypoint, so the ways between come second
            return all(
                self._follows(route, start, *steps)
                for steps in ((_LEAP_M, _LEAP_RAD), (_STEP_M, _STEP_RAD))
            )
        finally:
            world.data.qpos[:] = saved

    def _follows(self, route: list[Waypoint], load: Pose, step_m: float, step_rad: float) -> bool:
        posture: Posture | None = self._home
        tcp = self._home.flange @ self._world.rig.arm.tcp_in_flange
        for waypoint in route:
            shift, turn = tcp.offset_to(waypoint.tcp)
            count = math.ceil(max(length(shift) / step_m, length(turn) / step_rad, 1))
            in_tool = tcp.inverse() @ load
            for share in np.linspace(0, 1, count + 1):
                at = tcp.moved(shift * share, turn * share)
                posture = posture and posture.reaching(at @ self._flange_in_tcp)
                load = at @ in_tool if waypoint.loaded else load
                if not (posture and self._is_free(posture.joints, waypoint, load)):
                    return False
            tcp = waypoint.tcp
        return True

    def _is_free(self, joints: Array, waypoint: Waypoint, load: Pose) -> bool:
        world, model, data = self._world, self._world.model, self._world.data
        low, high = world.rig.arm.model.limits_rad.T
        if ((joints < low) | (joints > high)).any():
            return False
        data.qpos[:6], data.qpos[6:10] = joints, drive_for(waypoint.opening_m)
        at = model.jnt_qposadr[model.body_jntadr[self._body]]
        data.qpos[at : at + 3] = load.position
        mujoco.mju_mat2Quat(data.qpos[at + 3 : at + 7], load.rotation.ravel())
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        one, two = model.geom_bodyid[data.contact.geom].T
        return bool((data.contact.dist >= self._least_m[one, two]).all())
