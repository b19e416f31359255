"""An xArm6 and its gripper from primitives, on the chain of arm/kinematics.py."""

from xml.etree.ElementTree import Element

import numpy as np

from motormind_ros.arm.kinematics import DRIVE_CLOSED_RAD, JOINT_LIMITS_RAD, JOINT_ORIGINS
from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.rig import Rig
from motormind_ros.core.scene import Mount
from motormind_ros.sim.mjcf import ROBOT, add, placed

FINGERS = ("left_finger", "right_finger")
SERVO_DAMPING_S = 0.02  # each arm servo's velocity gain over its position gain

_MASS_KG = (2.16, 1.71, 1.384, 1.115, 1.275, 0.1096)
_TORQUE_NM = (50, 50, 32, 32, 32, 20)
_STIFFNESS_NM_RAD = (20000, 20000, 15000, 4000, 4000, 2000)
_WHITE, _STEEL = (0.9, 0.9, 0.92, 1), (0.55, 0.56, 0.6, 1)
_BLACK, _GREY = (0.13, 0.13, 0.14, 1), (0.27, 0.27, 0.29, 1)
# Each link's capsules: the two ends in its own frame, and the radius.
_LINKS: tuple[list[tuple[tuple[float, ...], float]], ...] = (
    [((0, 0, -0.07, 0, 0, 0), 0.056), ((0, -0.01, 0, 0, 0.06, 0), 0.055)],
    [((0, 0, 0.07, 0, -0.22, 0.07), 0.042), ((0, -0.22, 0.07, 0.0535, -0.2845, 0.06), 0.042)],
    [((0, 0, 0.05, 0, 0, -0.01), 0.048), ((0, 0, 0, 0.0775, 0.07, 0), 0.042)],
    [((0, 0, -0.27, 0, 0, -0.13), 0.04), ((0, 0, -0.13, 0, 0.05, 0), 0.034)],
    [((0, 0, -0.03, 0, 0, 0.01), 0.04), ((0, 0, 0, 0.076, 0.01, 0), 0.038)],
    [],
)
_KNUCKLE_AT_M = (0.035, 0.059098)  # y and z on the flange
_FINGER_AT_M = (0.035465, 0.042039)  # on the knuckle
_PAD_FACE_M = -0.026015  # y on the finger
_TIP_M = 0.061  # z on the finger
_PAD = {
    "condim": 4,
    "priority": 1,
    "friction": (1, 0.01, 0.0001),
    "solref": (0.008, 1),
    "solimp": (0.97, 0.995, 0.001),
}


def _weigh(body: Element, mass_kg: float, centre: object, radius_m: float) -> None:
    add(body, "inertial", pos=centre, mass=mass_kg, diaginertia=[mass_kg * radius_m**2] * 3)


def _finger(flange: Element, name: str, side: int) -> None:
    """A knuckle that swings inwards, and a finger that turns back to stay parallel."""
    at = (0, side * _KNUCKLE_AT_M[0], _KNUCKLE_AT_M[1])
    reach = (0, side * _FINGER_AT_M[0], _FINGER_AT_M[1])
    knuckle = add(flange, "body", pos=at, gravcomp=1)
    add(knuckle, "joint", name=f"{name}_drive", axis=(side, 0, 0), armature=0.02)
    _weigh(knuckle, 0.03, np.divide(reach, 2), 0.02)
    bar = {"fromto": (0, 0, 0, *np.multiply(reach, 0.92)), "size": 0.007}
    add(knuckle, "geom", type="capsule", **bar, rgba=_STEEL, **ROBOT)
    finger = add(knuckle, "body", name=name, pos=reach, gravcomp=1)
    add(finger, "joint", name=name, axis=(-side, 0, 0), armature=0.02)
    _weigh(finger, 0.05, (0, side * _PAD_FACE_M / 2, _TIP_M / 2), 0.02)
    heel = {"pos": (0, side * -0.01, -0.003), "size": (0.012, 0.015, 0.0055)}
    add(finger, "geom", type="box", **heel, rgba=_GREY, **ROBOT)
    pad = {"pos": (0, side * (_PAD_FACE_M + 0.006), _TIP_M / 2), "size": (0.016, 0.006, _TIP_M / 2)}
    add(finger, "geom", type="box", **pad, rgba=_BLACK, **_PAD, **ROBOT)


def _tool(flange: Element, rig: Rig) -> None:
    add(flange, "geom", type="cylinder", fromto=(0, 0, -0.1, 0, 0, 0), size=0.038, rgba=_WHITE)
    hand = add(flange, "body", gravcomp=1)
    _weigh(hand, 0.66, (0, 0, 0.048), 0.035)
    add(hand, "geom", type="cylinder", fromto=(0, 0, 0, 0, 0, 0.02), size=0.037, rgba=_STEEL)
    add(hand, "geom", type="box", pos=(0, 0, 0.04), size=(0.03, 0.05, 0.025), rgba=_WHITE, **ROBOT)
    add(hand, "geom", type="box", pos=(0, 0, 0.08), size=(0.018, 0.03, 0.018), rgba=_GREY, **ROBOT)
    for name, side in zip(FINGERS, (1, -1), strict=True):
        _finger(hand, name, side)
    for camera in rig.cameras.values():
        if camera.mount is Mount.WRIST:
            half = np.array(camera.body_size_m) / 2
            housing = placed(camera.pose_in_parent @ Pose(vector(z=-half[2])))
            add(hand, "geom", type="box", size=half, **housing, rgba=_STEEL, **ROBOT)


def build_robot(root: Element, world: Element, rig: Rig) -> Element:
    """Add the robot, whose joints and servos come first in the model. Returns the flange."""
    actuators, equalities = add(root, "actuator"), add(root, "equality")
    link = add(world, "body", name="base")
    add(link, "geom", type="cylinder", fromto=(0, 0, 0, 0, 0, 0.17), size=0.063, rgba=_WHITE)
    for index, (origin, roll) in enumerate(JOINT_ORIGINS):
        name, gain = f"joint{index + 1}", _STIFFNESS_NM_RAD[index]
        link = add(
            link, "body", name=f"link{index + 1}", pos=origin, euler=(roll, 0, 0), gravcomp=1
        )
        add(link, "joint", name=name, range=JOINT_LIMITS_RAD[index], armature=0.3)
        ends = [np.reshape(ends, (2, 3)) for ends, _ in _LINKS[index]] or [np.zeros((1, 3))]
        _weigh(link, _MASS_KG[index], np.concatenate(ends).mean(axis=0), 0.06)
        for fromto, radius in _LINKS[index]:
            add(link, "geom", type="capsule", fromto=fromto, size=radius, rgba=_WHITE, **ROBOT)
        limit = (-_TORQUE_NM[index], _TORQUE_NM[index])
        add(actuators, "position", joint=name, kp=gain, kv=gain * SERVO_DAMPING_S, forcerange=limit)
    _tool(link, rig)
    drive = f"{FINGERS[0]}_drive"
    for follower in FINGERS[0], f"{FINGERS[1]}_drive", FINGERS[1]:
        stiff = {"solref": (0.008, 1), "solimp": (0.99, 0.999, 0.001)}
        add(equalities, "joint", joint1=follower, joint2=drive, **stiff)
    travel = (0, DRIVE_CLOSED_RAD)
    add(actuators, "position", joint=drive, kp=100, kv=4, ctrlrange=travel, forcerange=(-3, 3))
    return link
