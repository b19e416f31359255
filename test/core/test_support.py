"""Nothing is let go or pushed where it would fall or topple."""

from dataclasses import replace

import numpy as np
import pytest
from support.arm import make_rig, move
from support.voxels import box, posture, scene_of

from motormind_ros.core.envelope import Envelope
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.sizes import Refusal
from motormind_ros.core.geometry import Pose, from_rotvec, vector
from motormind_ros.core.motion import Kind
from motormind_ros.core.scene.model import How, Touch
from motormind_ros.core.scene.support import fall_m
from motormind_ros.core.settings import load_settings

RIG, SETTINGS = make_rig(), load_settings()
STAND = box("stand", (400, 0, 40), (160, 160, 80))


@pytest.mark.parametrize("yaw", [0.0, 0.7])
@pytest.mark.parametrize(
    ("x", "y", "fall_mm"), [(400, 0, 5), (460, 60, 5), (490, 0, 85), (400, -85, 85)]
)
def test_a_box_falls_until_its_centre_is_supported(x, y, fall_mm, yaw):
    cube = Pose(vector(x, y, 105) / 1000, from_rotvec([0, 0, yaw]))
    fall = fall_m(scene_of(STAND), RIG, cube, np.full(3, 0.02))
    assert fall == pytest.approx(fall_mm / 1000, abs=0.003)


@pytest.mark.parametrize(("tilt", "fall_mm"), [(0.1, 10), (0.5, 90), (np.pi / 2, 90)])
def test_a_tall_box_that_leans_too_far_falls_onto_its_side(tilt, fall_mm):
    bottle = Pose(vector(0.4, 0, 0.11), from_rotvec([tilt, 0, 0]))
    assert fall_m(scene_of(), RIG, bottle, vector(0.02, 0.02, 0.1)) == pytest.approx(fall_mm / 1000)


def push(thing, z, left_mm, *others):
    leave = Touch(thing.label, thing.pose, thing.size_m + 0.012, How.PUSH)
    x, y, _ = (thing.pose.position - thing.size_m * [0, 0.5, 0]) * 1000
    start = posture(x, y - 30, z, scene_of(thing, *others), 0.0, touches=(leave,))
    Envelope(RIG, SETTINGS, Chain(RIG)).check([replace(move(y=left_mm), kind=Kind.PUSH)], start)


def test_nothing_is_pushed_off_a_stand():
    cube = box("cube", (400, -20, 100), (40, 40, 40))
    push(cube, 105, 80, STAND)
    with pytest.raises(Refusal, match='push "cube" off what it stands on, to fall 80 mm'):
        push(cube, 105, 130, STAND)
    push(
        box("cube", (400, -20, 40), (40, 40, 40)), 45, 130, box("book", (400, 0, 10), (99, 99, 20))
    )


def test_nothing_is_pushed_out_of_the_workspace():
    plank = box("plank", (400, RIG.workspace.max_m[1] * 1000 - 50, 15), (60, 300, 30))
    push(plank, 20, 50)
    with pytest.raises(Refusal, match="out of the workspace"):
        push(plank, 20, 90)


def test_a_tall_thing_is_pushed_only_near_its_base():
    carton = box("carton", (400, 0, 35), (30, 30, 70))
    push(carton, 20, 50)
    with pytest.raises(Refusal, match="would topple it"):
        push(carton, 60, 50)
