"""Chooses the grasp planner, and takes the first grasp that passes the checks.

The planner's grasps come first. Other headings and tilted approaches follow, before a refusal.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from motormind_ros.core.errors import NoAnchor, TooUncertain
from motormind_ros.core.formatting import mm
from motormind_ros.core.geometry import Pose
from motormind_ros.core.registry import Registry
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.grasping.clearance import Descents, least_overlap_m
from motormind_ros.perception.grasping.interface import Grasp, GraspPlanner, GraspRequest
from motormind_ros.perception.grasping.tilted import PITCHES_RAD, tilted_fault, tilted_grasps
from motormind_ros.perception.grasping.top_down import TopDownPlanner
from motormind_ros.perception.scene.robot_geometry import lowest_tcp_z, reachable, yaw_of

GRASP_PLANNERS: Registry[Callable[[PerceptionSettings], GraspPlanner]] = Registry(
    "perception.grasp_planner",
    "motormind_ros.grasp_planners",
    {"top_down": lambda _: TopDownPlanner()},
)
_MOST_DOUBT_M = 0.025  # about the play of wide open jaws on each side of a small object
_SHALLOWER_M = 0.006  # the whole-arm check keeps the palm so much higher than a planner may
_ROUNDING_M = 1e-5
_UNCHECKED = "the tool is not from above, and nothing checks the arm"


def make_grasp_planner(settings: PerceptionSettings) -> GraspPlanner:
    """The grasp planner that the settings name."""
    return GRASP_PLANNERS.get(settings.grasp_planner)(settings)


def choose_grasp(
    planner: GraspPlanner, request: GraspRequest, in_the_way: Callable[[Grasp], str] | None = None
) -> Grasp:
    """The best grasp that is sound, and for which `in_the_way` names no obstacle to the arm.

    Without that check, only a grasp from above can be shown to clear its neighbours.
    Raises `NoAnchor` with the cause, or `TooUncertain` where another observation may help.
    """
    check = in_the_way or (lambda grasp: "" if grasp.is_from_above else _UNCHECKED)
    obstacles = []
    for grasp in sound_grasps(planner, request, others=in_the_way is not None):
        if not (obstacle := check(grasp)):
            return grasp
        obstacles.append(obstacle)
    raise NoAnchor(f"no approach is open: at the best grasp, {obstacles[0]}")


def sound_grasps(
    planner: GraspPlanner, request: GraspRequest, others: bool = True
) -> Iterator[Grasp]:
    """Those that enclose the object and clear it, best first: the planner's, then any `others`.

    At the end it raises the planner's `NoAnchor`, if that had no sound grasp.
    """
    check_known(request)
    refusal, planned, faults = None, list[Grasp](), []
    try:
        planned += planner.plan(request)
    except TooUncertain:
        raise
    except NoAnchor as error:
        refusal = error
    for grasp in planned:
        faults.append(_fault(grasp, request))
        if not faults[-1]:
            yield grasp
    if others:
        yield from (each for each in _others(planned, request) if not _fault(each, request))
    if all(faults):
        why = f"the best grasp {faults[0]}" if faults else "the grasp planner found no grasp"
        raise refusal or NoAnchor(why)


def _others(planned: Sequence[Grasp], request: GraspRequest) -> Iterator[Grasp]:
    """Each with the camera on the other side, then less deep; then all approaches, if at rest."""
    turned = [replace(e, pose=e.pose @ Pose(rotation=np.diag([-1.0, -1.0, 1.0]))) for e in planned]
    yield from turned
    for grasp in *planned[:2], *turned[:2]:
        yield replace(grasp, pose=grasp.pose.moved([0.0, 0.0, _SHALLOWER_M]), cramped=True)
    if not request.velocity.any():
        yield from (grasp for _, grasp in tilted_grasps(request, (0.0, *PITCHES_RAD)))


def check_known(request: GraspRequest) -> None:
    """Raises `TooUncertain` if the object is too poorly measured for any grasp."""
    target, solid = request.target, request.target.solid
    if solid.surface and not solid.surface.top_seen:
        raise TooUncertain("its top is outside every picture, so its height is not known")
    if target.doubt_m > _MOST_DOUBT_M:
        raise TooUncertain(
            f"its depth is patchy or does not fill its box, as on glass, so it may be "
            f"{mm(target.error_m)} from where it seems"
        )
    if not target.measured:
        play_m = request.rig.gripper.max_opening_m - solid.width
        if (request.posed_frames and target.method == "plane") or (
            play_m > 0 and 2 * target.error_m > play_m
        ):
            raise TooUncertain(
                "depth does not show it, as with glass, and its outline places it only to "
                f"{mm(target.error_m)}"
            )


def _fault(grasp: Grasp, request: GraspRequest) -> str:
    """Why the grasp cannot be used; empty if it can."""
    rig, clearance, pose = request.rig, request.clearance, grasp.pose
    if not (pose.is_finite and 0 < grasp.opening_m <= rig.gripper.max_opening_m):
        return "is not one that the jaws can take"
    if not grasp.is_from_above:
        fault = tilted_fault(grasp, request)
        return fault or "passes too near to a neighbour" * clearance.grazes(pose, grasp.opening_m)
    xy, z = pose.position[:2], pose.position[2:]
    if not reachable(rig, xy) or z[0] < lowest_tcp_z(rig, xy) - _ROUNDING_M:
        return "is out of reach"
    descent = Descents(xy[None], np.array([yaw_of(pose)]), np.array([grasp.opening_m]))
    if z[0] < clearance.over_neighbours(descent)[0] - _ROUNDING_M:
        return "touches or encloses a neighbour"
    if z[0] < clearance.over_target(descent)[0] - _ROUNDING_M:
        return "comes down on the object"
    if clearance.squeezes_out(descent, z)[0]:
        return "would squeeze it out of the jaws"
    least_m = least_overlap_m(request.target.solid)
    if clearance.overlap_m(descent, z)[0] < least_m - _ROUNDING_M:
        return "has no seen surface between the pads"
    return ""
