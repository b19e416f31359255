"""The straight lines by which the tool comes to a grasp, and leaves a grasp or a release."""

from collections.abc import Iterator
from dataclasses import replace

from motormind_ros.core import anchor_names as names
from motormind_ros.core.geometry import Pose, length, vector
from motormind_ros.core.observations import Anchor, Fix
from motormind_ros.core.rig import Rig
from motormind_ros.perception.grasping.interface import Grasp
from motormind_ros.perception.scene.robot_geometry import backed_off

# A payload rises this far before it moves sideways. No camera shows how thick its cover is.
_OFF_THE_SURFACE_M = 0.004
_LEVEL_RUNS_M = (0.06, 0.11, 0.17)  # that are tried, to get out from under something
_LEANING = 0.2  # of the tool's axis is level, or it has no way back but up


def grasp_anchor(grasp: Grasp, target: Fix, rig: Rig) -> Anchor:
    """The anchor `grasp`. The tool comes to it along its own axis."""
    where = "astride the target's rim" if grasp.rim else "on both sides of the target"
    return Anchor(
        names.GRASP,
        f"The open fingers stand {where}; close the jaws here.",
        grasp.pose,
        contact=True,
        opening_m=grasp.opening_m,
        through=() if grasp.is_from_above else (backed_off(grasp.pose, rig),),
        touches=(target.touch(),),
    )


def longer_approaches(anchor: Anchor) -> Iterator[Anchor]:
    """A leaning grasp with a level run before it, to come in under something."""
    back = -vector(*anchor.pose.rotation[:2, 2])
    for run_m in _LEVEL_RUNS_M[:2] if anchor.through and length(back) >= _LEANING else ():
        start = anchor.through[0].moved(run_m * back / length(back))
        yield replace(anchor, through=(start, *anchor.through))


def ways_out(tcp: Pose, z: float, holding: bool, rig: Rig) -> Iterator[tuple[Pose, ...]]:
    """Paths from `tcp` up to the base-frame height `z`, the most direct first. None descends."""

    def then_up(*poses: Pose) -> tuple[Pose, ...]:
        return *poses, poses[-1].moved(vector(z=max(z - poses[-1].position[2], 0.0)))

    back = -vector(*tcp.rotation[:2, 2])
    if holding or length(back) < _LEANING:
        yield then_up(tcp)
    if length(back) >= _LEANING:
        clear = tcp.moved(vector(z=_OFF_THE_SURFACE_M)) if holding else backed_off(tcp, rig)
        yield from [then_up(tcp, clear)] * (not holding)
        for run_m in _LEVEL_RUNS_M:
            yield then_up(tcp, clear, clear.moved(run_m * back / length(back)))
        if holding:  # a steep tool may have no room to rise, except by the way that it came
            clear = backed_off(tcp, rig)
            yield then_up(tcp, clear, clear.moved(_LEVEL_RUNS_M[0] * back / length(back)))
        else:  # open fingers can slide up beside what they have let go
            yield then_up(tcp)


def sideways_out(tcp: Pose, z: float) -> Iterator[tuple[Pose, ...]]:
    """As `ways_out`, for an upright tool whose payload is partly under something."""
    clear = tcp.moved(vector(z=_OFF_THE_SURFACE_M))
    for sign in (1, -1):
        out = clear.moved(sign * _LEVEL_RUNS_M[0] * vector(*tcp.rotation[:2, 0]))
        yield tcp, clear, out, out.moved(vector(z=max(z - out.position[2], 0.0)))
