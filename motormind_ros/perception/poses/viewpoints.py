"""Where the wrist camera can look straight down into unseen space that is in the arm's way."""

from motormind_ros.core.anchor_names import VIEWPOINT
from motormind_ros.core.envelope.chain import Chain
from motormind_ros.core.geometry import Array, length, vector
from motormind_ros.core.observations import Anchor, Mount
from motormind_ros.perception.poses.free_space import FreeSpace

_PURPOSE = "From here the wrist camera sees space that is in the way only because it is unseen."
_SAME_VIEW_M, _MOST_TRIED = 0.05, 3


def viewpoint(space: FreeSpace, tried: list[Array]) -> Anchor | None:
    """As high as the home pose, from which depth reaches the table. None if it would not help.

    It is added to the mission's TCP positions that have been `tried`.
    """
    rig = space.heights.rig
    cameras = [name for name in rig.mounted(Mount.WRIST) if rig.cameras[name].depth]
    if not (cameras and space.unseen_places) or len(tried) >= _MOST_TRIED:
        return None
    chain = Chain(rig)
    home = chain.tcp(chain.home_rad)
    shift = space.unseen_places[0] - rig.camera_in_base(cameras[0], home).position
    pose = home.moved(vector(shift[0], shift[1], 0.0))
    anchor = Anchor(VIEWPOINT, _PURPOSE, space.over(pose, float(pose.position[2])))
    there, known = anchor.pose.position, [space.arm.pose.position, *tried]
    if any(length(there - each) < _SAME_VIEW_M for each in known) or space.in_the_way(anchor):
        return None
    tried.append(there)
    return anchor
