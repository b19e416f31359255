"""Where the arm can go so that a camera sees what an anchor is refused for not knowing."""

from collections.abc import Sequence

import numpy as np

from motormind_ros.core.anchor_names import VIEWPOINT
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.observations import Anchor, Mount
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.solid import Located
from motormind_ros.perception.poses.free_space import FreeSpace
from motormind_ros.perception.scene.robot_geometry import RobotGeometry

_INTO_UNSEEN = "From here the wrist camera sees space that is in the way only because it is unseen."
_ASIDE = "From here the arm no longer hides the object from the fixed cameras."
_SAME_VIEW_M, _MOST_TRIED = 0.05, 3
_OBLIQUE_M = 0.1  # a tall thing's top is too near for depth, so the space over it shows only aslant
_ALONG_A_RAY = np.linspace(0.02, 0.8, 60)[:, None, None]  # shares of the way to the camera


def viewpoint(space: FreeSpace, tried: list[Array]) -> Anchor | None:
    """From which the wrist camera looks down into unseen space that is in the arm's way.

    It is as high as the home pose, from which depth reaches the table. None if it would not help.
    It is added to the mission's TCP positions that have been `tried`.
    """
    rig = space.heights.rig
    cameras = [name for name in rig.mounted(Mount.WRIST) if rig.cameras[name].depth]
    if not (cameras and space.unseen_places):
        return None
    home = _home(space)
    x, y, _ = space.unseen_places[0] - rig.camera_in_base(cameras[0], home).position
    poses = (home.moved(vector(x, y + each)) for each in (0.0, _OBLIQUE_M, -_OBLIQUE_M))
    return next(filter(None, (_if_new(_INTO_UNSEEN, e, space, tried) for e in poses)), None)


def out_of_sight(
    thing: Located,
    fixed: Sequence[PosedFrame],
    robot: RobotGeometry,
    space: FreeSpace,
    tried: list[Array],
) -> Anchor | None:
    """Like `viewpoint`, if the robot hides the object from a camera that its estimate lacks.

    The tool keeps its orientation, so that a payload spills nothing.
    """
    top = np.column_stack([thing.solid.outline(8), np.full(8, thing.solid.top)])
    eyes = (each.pose.position for each in fixed if each.name not in thing.cameras)
    if not any(robot.covers((top + _ALONG_A_RAY * (e - top)).reshape(-1, 3)).any() for e in eyes):
        return None
    return _if_new(_ASIDE, Pose(_home(space).position, space.arm.pose.rotation), space, tried)


def _home(space: FreeSpace) -> Pose:
    chain = Chain(space.heights.rig)
    return chain.tcp(chain.home_rad)


def _if_new(purpose: str, pose: Pose, space: FreeSpace, tried: list[Array]) -> Anchor | None:
    if len(tried) >= _MOST_TRIED:
        return None
    anchor = Anchor(VIEWPOINT, purpose, space.over(pose, float(pose.position[2])))
    there, known = anchor.pose.position, [space.arm.pose.position, *tried]
    if any(length(there - each) < _SAME_VIEW_M for each in known) or space.in_the_way(anchor):
        return None
    tried.append(there)
    return anchor
