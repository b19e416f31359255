"""How the robot's directions appear in a camera's image."""

import math
from collections.abc import Iterable

from motormind_ros.core.formatting import DIRECTIONS, quoted
from motormind_ros.core.geometry import Pose
from motormind_ros.core.observations import View
from motormind_ros.core.rig import Rig
from motormind_ros.roles.requests import listed

_COMPASS = (
    "right", "lower right", "bottom", "lower left", "left", "upper left", "top", "upper right",
)  # fmt: skip


def bearings(camera_in_base: Pose) -> str:
    """Where the robot's forward and left point in the image of a camera with this pose."""

    def towards(direction: str) -> str:
        across, down, _ = DIRECTIONS[direction] @ camera_in_base.rotation
        return _COMPASS[round(math.atan2(down, across) / math.tau * 8) % 8]

    return f"robot forward is image {towards('forward')}, robot left is image {towards('left')}"


def camera_directions(rig: Rig, views: Iterable[View], tcp: Pose) -> list[str]:
    """A request's lines that give those directions for each view."""
    return listed(
        "Camera directions",
        (f"{quoted(v.camera)}: {bearings(rig.camera_in_base(v.camera, tcp))}" for v in views),
    )
