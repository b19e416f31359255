"""Which objects a subgoal needs located, and when it needs another look at them."""

from collections.abc import Sequence

from motormind_ros.core.geometry import length
from motormind_ros.core.plan import Skill, Subgoal
from motormind_ros.core.scene import Anchor, Mount
from motormind_ros.perception.camera.frame_set import Look
from motormind_ros.perception.scene.robot_geometry import Body
from motormind_ros.perception.tracking.tracks import Track, key

_WITHDRAWN_M = 0.05
_CLOSE_ABOVE_M = 0.15
_CLOSE_ACROSS_M = 0.04


def needed_by(subgoal: Subgoal, body: Body) -> list[str]:
    """The phrases that this step's anchors rest on, the one to look at closely first."""
    holding = body.load is not None
    if subgoal.skill is Skill.PICK:
        phrases = [] if holding else [subgoal.target, subgoal.receiver]
    elif subgoal.skill is Skill.PLACE:
        phrases = [subgoal.receiver] if holding else []
    else:
        phrases = [subgoal.target, subgoal.receiver]
    held = body.load.phrase if body.load and body.load.phrase else None
    return [phrase for phrase in phrases if key(phrase) not in ("", held)]


def is_close(look: Look, found: Sequence[Anchor], track: Track | None) -> bool:
    """At standstill, over the hover anchor, and at its height or near enough to the object."""
    if track is None or not look.mounted(Mount.WRIST):
        return False
    if track.seen_s > look.time_s and not track.is_moving:  # it has slid on since this look
        return False
    tcp, hover = look.arm.pose.position, found[0].pose.position
    ceiling = max(hover[2] + 0.02, track.located.solid.top + _CLOSE_ABOVE_M)
    return bool(length((tcp - hover)[:2]) < _CLOSE_ACROSS_M and tcp[2] < ceiling)


def has_withdrawn(subgoal: Subgoal, body: Body, track: Track | None) -> bool:
    """Whether a place has let go, and the tool is well above what it set down."""
    if subgoal.skill is not Skill.PLACE or body.load or track is None:
        return False
    return bool(body.arm.pose.position[2] > track.located.solid.top + _WITHDRAWN_M)
