"""Scene models made of exact boxes, and the arm among them. Arguments are in mm."""

import numpy as np
from support.arm import make_rig

from motormind_ros.core.envelope import ArmPosture
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.envelope.margins import straight
from motormind_ros.core.geometry import Pose, vector
from motormind_ros.core.scene.model import SceneModel, SceneObject
from motormind_ros.core.scene.voxels import encode


def box(label, centre, size):
    return SceneObject(label, Pose(vector(*centre) / 1000), vector(*size) / 1000)


def _faces(things):
    points = [np.empty((0, 3))]
    for each in things:
        sides = [np.linspace(-s / 2, s / 2, int(s / 0.003) + 2) for s in each.size_m - 0.001]
        grid = np.stack(np.meshgrid(*sides), axis=-1).reshape(-1, 3)
        points.append(each.pose.apply(grid[(np.abs(grid) > each.size_m / 2 - 0.001).any(axis=1)]))
    return np.vstack(points)


def scene_of(*things, unseen=(), epoch="", stamp_s=0.0):
    return SceneModel(epoch, stamp_s, encode(_faces(things), _faces(unseen)), things)


def posture(x, y, z, scene, opening_m=0.04, **more):
    """The TCP there, pointing down."""
    chain = Chain(make_rig())
    home = chain.tcp(chain.home_rad)
    sweep = straight(home, vector(x, y, z) / 1000 - home.position, vector(), 0.2)
    joints = chain.follow(chain.home_rad, sweep)
    return ArmPosture(sweep.pose(-1), joints, opening_m, scene=scene, **more)
