"""The kinematics of a rig's arm."""

from collections.abc import Callable

from numpy.typing import ArrayLike

from motormind_ros.arm import kinematics, panda_chain
from motormind_ros.arm.panda_chain import PandaChain
from motormind_ros.arm.xarm_chain import XArmChain
from motormind_ros.core.geometry import Pose
from motormind_ros.core.rig import Rig


def chain_of(rig: Rig) -> XArmChain | PandaChain:
    return XArmChain(rig) if rig.arm.kind == "xarm6" else PandaChain(rig)


def links_of(rig: Rig) -> Callable[[ArrayLike], list[Pose]]:
    """From joint angles to frames along the arm, of which the last is the flange."""
    return kinematics.link_poses if rig.arm.kind == "xarm6" else panda_chain.skeleton
