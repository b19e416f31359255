"""Compiles the room, the robot and a scene's objects into one MuJoCo model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from motormind_ros.core.geometry import Pose, from_rpy, vector
from motormind_ros.core.rig import Rig
from motormind_ros.sim.engine import mujoco
from motormind_ros.sim.modelling.layout import lay_out, table_pose
from motormind_ros.sim.modelling.mjcf import (
    INTANGIBLE,
    SOLID,
    UNSEEN,
    Assets,
    Image,
    Layer,
    add,
    placed,
)
from motormind_ros.sim.modelling.objects import build_objects
from motormind_ros.sim.modelling.props import build_belt, build_hand
from motormind_ros.sim.modelling.robot import build_robot
from motormind_ros.sim.modelling.textures import wood
from motormind_ros.sim.scene import Scene

TIMESTEP_S = 0.004
KEY_LIGHT = (-0.5, 0.45, -1)  # the direction of the light that casts shadows
TABLE_CENTRE_M = (0.32, 0, 0)
KEEP_OUT = "keep_out:"  # starts the name of a keep-out box's body
SERVO_M = 0.001  # the servos may stray this far from a path that ends on a limit
_BOARD_THICKNESS_M = 0.001


@dataclass(frozen=True, eq=False)
class Board:
    """A flat picture that nothing collides with.

    Its frame is OpenCV's: the origin at the image's top left corner, x right, y down and z into
    the board. `pose` is in the base frame, or the flange's.
    """

    image: Image  # grey or RGB
    size_m: tuple[float, float]  # width and height
    pose: Pose
    on_flange: bool = False


def _room(world: Element, rig: Rig, assets: Assets, seed: int) -> None:
    for direction, strength in (KEY_LIGHT, 0.42), ((0.5, 0.8, -0.45), 0.16):
        lamp = {"dir": direction, "diffuse": [strength] * 3, "specular": (0, 0, 0)}
        add(world, "light", directional="true", castshadow="false", **lamp)
    table = add(world, "body", name="table", **placed(table_pose(rig.table)))
    add(table, "geom", type="plane", size=(0, 0, 1), **SOLID, **UNSEEN)
    top = {"pos": vector(*TABLE_CENTRE_M) - (0, 0, 0.02), "size": (0.5, 0.6, 0.02)}
    grain = assets.material(wood(np.random.default_rng(seed)))
    add(table, "geom", type="box", **top, material=grain, group=Layer.WOODEN_TABLE)
    add(table, "geom", type="box", **top, rgba=(0.8, 0.7, 0.55, 1), group=Layer.PLAIN_TABLE)


def _keep_outs(world: Element, rig: Rig) -> None:
    for name, box in rig.workspace.keep_out.items():
        low, high = np.array(box.min_m), np.array(box.max_m)
        half = np.maximum((high - low) / 2 - SERVO_M, (high - low) / 4)
        body = add(world, "body", name=KEEP_OUT + name, pos=(low + high) / 2)
        add(body, "geom", type="box", size=half, **INTANGIBLE, **UNSEEN)


def _board(parent: Element, board: Board, assets: Assets) -> None:
    image = np.broadcast_to(np.atleast_3d(board.image), (*board.image.shape[:2], 3))
    half = vector(*board.size_m, _BOARD_THICKNESS_M) / 2
    face_up = placed(board.pose @ Pose(half, from_rpy(np.pi, 0, 0)))
    add(parent, "geom", type="box", size=half, **face_up, material=assets.material(image))
    back = placed(board.pose @ Pose(half + vector(z=_BOARD_THICKNESS_M)))
    add(parent, "geom", type="box", size=half, **back, rgba=(0.8, 0.8, 0.8, 1))


def build_model(
    scene: Scene,
    rig: Rig,
    boards: Sequence[Board],
    seed: int,
    gauges: Sequence[dict[str, Any]] = (),
) -> Any:
    """The seed draws the textures. `gauges` are the world body's geoms, only to measure against."""
    root = Element("mujoco")
    add(root, "compiler", angle="radian", inertiafromgeom="false")
    add(root, "size", memory="8M")
    add(
        root, "option", timestep=TIMESTEP_S, integrator="implicitfast", cone="elliptic", impratio=10
    )
    contact = {"friction": (0.6, 0.003, 0.0001), "solref": (0.008, 1)}
    add(add(root, "default"), "geom", contype=0, conaffinity=0, **contact)
    visual = add(root, "visual")
    add(visual, "quality", offsamples=0, shadowsize=0, numslices=14, numstacks=6, numquads=1)
    add(visual, "headlight", ambient=[0.52] * 3, diffuse=[0.1] * 3, specular=(0, 0, 0))
    assets, world = Assets(add(root, "asset")), add(root, "worldbody")
    for gauge in gauges:
        add(world, "geom", **gauge, **UNSEEN)
    _room(world, rig, assets, seed)
    flange = build_robot(root, world, rig)
    fixed = any(not item.is_loose for item in scene.objects.values())
    poses = lay_out(scene, rig.table, seed) if fixed else {}
    build_objects(root, world, scene.objects, poses, assets, seed)
    build_hand(root, world)
    _keep_outs(world, rig)
    if scene.belt:
        build_belt(root, world, scene.belt, rig.table)
    for board in boards:
        _board(flange if board.on_flange else world, board, assets)
    model = mujoco.MjModel.from_xml_string(tostring(root, encoding="unicode"))
    for name, image in assets.images.items():
        start = model.tex_adr[model.texture(name).id]
        model.tex_data[start : start + image.size] = image.ravel()
    return model
