"""Plans and checks routes over crowded tables, from rendered depth, and replays them in MuJoCo.

A route goes from where the last one ended to a random place just over what stands there. Its time
is the CPU's, for the planner and then the controller's check, which reads the scene afresh.
"""

import math
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from motormind_ros.arm.xarm.linkage import drive_for, opening_of
from motormind_ros.core.envelope import ArmPosture, Envelope
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.margins import straight
from motormind_ros.core.geometry import Array
from motormind_ros.core.motion import ArmState, Kind, Primitive
from motormind_ros.core.observations import Anchor
from motormind_ros.core.rig import Rig
from motormind_ros.core.routes.planner import NoRoute, RoutePlanner
from motormind_ros.core.routes.steps import in_batches
from motormind_ros.core.scene.voxels import decode
from motormind_ros.core.settings import Settings
from motormind_ros.core.values import Truth
from motormind_ros.perception.camera.frame_set import FrameSet
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.scene.fusion import FusedScene
from motormind_ros.perception.scene.robot_geometry import RobotGeometry, pointing_down, reachable
from motormind_ros.ros.setup import Setup
from motormind_ros.sim.cameras import Cameras
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.modelling.objects import body_name
from motormind_ros.sim.scene import CLUTTER, load_scene
from motormind_ros.sim.world import World

EPISODES, ROUTES = 20, 10
_OVER_M = 0.03, 0.06  # from the fingertips down to what is under the tool at a goal
_REPLAY_RAD = 0.006  # between two replayed poses: at most 5 mm


def observed(world: World, cameras: Cameras, rig: Rig, settings: Settings) -> FreeSpace:
    """The scene as perception fuses it from one look, with nothing located."""
    opening_m = opening_of(world.drive())
    arm = ArmState(world.time, world.tcp(), tuple(world.joints()), opening_m, Truth.FALSE)
    frames = {name: cameras.capture(name) for name in rig.cameras}
    frame_set = FrameSet.of("", frames, arm, arm, rig, settings.perception)
    robot = RobotGeometry.of(rig, arm, rig.arm.model.skeleton)
    fused = FusedScene.unknown(rig).observed(frame_set, robot, None)
    blind = not frame_set.height_frames
    model = fused.model(arm, {}, blind)
    return FreeSpace(fused.heights, arm, None, settings.perception, blind, model)


def replayed(world: World, rig: Rig, steps: Sequence[Primitive]) -> Iterator[set[str]]:
    """Puts the robot at each pose of these steps, and gives the objects that it then touches."""
    chain, names = (
        Chain(rig),
        {world.model.body(body_name(name)).id: name for name in world.scene.objects},
    )
    for step in steps:
        joints, drive = world.joints(), world.drive()
        path: Array = np.array([joints, chain.home_rad if step.kind is Kind.HOME else joints])
        if step.kind in (Kind.MOVE, Kind.PUSH):
            sweep = straight(world.tcp(), step.translation_m, step.rotation_rad, 0.2)
            path = chain.joint_path(joints, sweep)
        end_drive = drive_for(step.opening_m) if step.kind is Kind.GRIPPER else drive
        for one, other in pairwise(path):
            turn_rad = max(np.abs(other - one).max(), abs(end_drive - drive) / 10)
            for share in np.linspace(0, 1, math.ceil(turn_rad / _REPLAY_RAD) + 1)[1:]:
                world.teleport(one + share * (other - one), drive + share * (end_drive - drive))
                mujoco.mj_collision(world.model, world.data)
                roots = world.model.body_rootid[world.model.geom_bodyid[world.data.contact.geom]]
                with_robot = roots[(roots == world.model.body("base").id).any(axis=1)]
                yield {names[each] for each in with_robot.flat if each in names}


def _goal(space: FreeSpace, rig: Rig, random: np.random.Generator) -> Anchor:
    xy = random.uniform(rig.workspace.min_m[:2], rig.workspace.max_m[:2])
    while not reachable(rig, xy * 1.15) or not reachable(rig, xy * 0.7):
        xy = random.uniform(rig.workspace.min_m[:2], rig.workspace.max_m[:2])
    yaw = random.uniform(-math.pi / 2, math.pi / 2)
    z = space.heights.lowest_tcp(space.parts, xy[None], np.array([yaw]), 0.01)[0]
    return Anchor("", "", pointing_down(xy, z + random.uniform(*_OVER_M), yaw))


def episode(rig: Rig, settings: Settings, world: World, routes: int, seed: int) -> dict[str, Any]:
    """The times in ms of the routes that were found and of the refusals, and what was touched."""
    space = observed(world, Cameras(world, rig, settings.sim), rig, settings)
    envelope, random = Envelope(rig, settings, Chain(rig)), np.random.default_rng(seed)
    found, refused, moves, touched = [], [], [], set[str]()
    for _ in range(routes):
        space = replace(space, arm=replace(space.arm, pose=world.tcp()))
        at = ArmPosture(world.tcp(), world.joints(), space.arm.opening_m, None, space.model)
        goal = _goal(space, rig, random)
        transit_z = space.transit_z([goal.pose.position[:2]])
        decode.cache_clear()
        began_s = time.thread_time()
        try:
            route = RoutePlanner(rig, settings).to(at, goal, transit_z)
        except NoRoute:
            refused.append((time.thread_time() - began_s) * 1e3)
            continue
        for batch in in_batches(route.steps, settings.motion, rig.gripper.max_opening_m):
            decode.cache_clear()
            envelope.check(batch, replace(at, touches=route.touches))
            ended_s = time.thread_time()
            touched.update(*replayed(world, rig, batch))
            at = replace(at, pose=world.tcp(), joints_rad=world.joints())
            began_s += time.thread_time() - ended_s
        found.append((time.thread_time() - began_s) * 1e3)
        moves.append(len(route.steps))
    times = {"found_ms": found, "refused_ms": refused}
    return {"task": "routes", "seed": seed, **times, "moves": moves, "touched": sorted(touched)}


def run(setup: Setup, episodes: int | None, seed: int, out: Path) -> dict[str, Any]:
    """`ROUTES` on the generated table of each successive seed."""
    results = []
    for each in range(seed, seed + (episodes or EPISODES)):
        world = World(load_scene(CLUTTER, each), setup.rig, each)
        results.append(episode(setup.rig, setup.settings, world, ROUTES, each))
        print(f"seed {each}: {len(results[-1]['moves'])} of {ROUTES} routes", file=sys.stderr)
    found, refused, moves = (
        [value for each in results for value in each[key]]
        for key in ("found_ms", "refused_ms", "moves")
    )
    summary = {
        "routes": len(found),
        "no_route": len(refused),
        "objects_touched": sum(len(each["touched"]) for each in results),
        "median_moves": float(np.median(moves)) if moves else None,
        "median_ms": round(float(np.median(found + refused)), 1),
        "p90_ms": round(float(np.percentile(found + refused, 90)), 1),
        "max_ms": round(max(found + refused), 1),
    }
    labels = {"suite": "routes", "model": "none", "profile": setup.profile}
    return {**labels, "episodes": results, "summary": summary}
