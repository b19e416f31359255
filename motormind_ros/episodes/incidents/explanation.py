"""What an incident's obstacle was, and which measurement of it or of the payload is in doubt.

The arm does not say where it collided. So the robot is moved on along its path through the scene
as it was measured: the first thing that it meets, within what that measurement can be off by, was
nearer than it was believed to be.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.envelope.margins import PAYLOAD, ToolBox
from motormind_ros.core.formatting import mm, quoted
from motormind_ros.core.geometry import Array, Pose, from_rotvec
from motormind_ros.core.observations import Fix
from motormind_ros.core.scene.model import SMEAR_M, SceneObject
from motormind_ros.episodes.fault_source import Part
from motormind_ros.episodes.incidents.incident import Incident

_AHEAD_M, _STEP_M = 0.15, 0.002  # depth may miss so much of a thing, such as a bottle's neck
# How far off the table can be, a located object, and a payload, whose base may have been hidden.
_TABLE_OFF_M, _LOCATED_OFF_M, _PAYLOAD_OFF_M = 0.02, 0.04, 0.08
_CONTACT_M = 0.003  # to a voxel's centre
_ALREADY_M = 0.004  # what is met so soon was known to be there
_SAMPLE_M = 0.004
_LAST_LINKS = 3  # which move about as the tool does

Distance = Callable[[Array], Array]  # from each base-frame point (N, 3) to a part


@dataclass(frozen=True, eq=False)
class Explanation:
    """`body` is the robot's part, and `place_m` where it met `obstacle`, if those are known."""

    part: Part
    text: str
    body: str = ""
    place_m: Array | None = None
    obstacle: SceneObject | None = None


def explain(incident: Incident) -> Explanation:
    """It is a pointer, and no proof."""
    return _collision(incident) if incident.collided else _refusal(incident)


def _refusal(incident: Incident) -> Explanation:
    met, survey = incident.obstruction, incident.survey
    part = Part.MOVE if incident.link.startswith("motion") else Part.GROUNDING
    if met is None:
        fix = survey.target if survey and part is Part.GROUNDING else None
        if fix is None:
            return Explanation(part, "")
        text = f"It rests on {_measured(fix)}, and on what stands around it."
        return Explanation(part, text, "", fix.centre_m, _box_of(fix))
    place = met.place_m if met.place_m.any() else None
    obstacle = next((e for e in _objects(incident) if e.label == met.obstacle), None)
    if met.unseen:
        text = "No camera has seen that space, so it counts as occupied. Give one a view of it."
    elif obstacle or (met.part and not met.obstacle):
        text = (
            f"It rests on {_source(incident, obstacle)}. If the pictures show nothing there, that "
            "measurement is wrong."
        )
    else:
        text = "It rests on the rig file and the arm's own shape, and on no camera."
    if met.part == PAYLOAD and incident.payload:
        text += f" It also rests on {_payload_words(incident)}."
    return Explanation(part, text, met.part, place, obstacle)


def _collision(incident: Incident) -> Explanation:
    if (met := _first_met(incident)) is None:
        if incident.voxels is None:
            text = "The bag has no scene model, and no located object lies ahead of the robot."
            return Explanation(Part.CONTROLLER, text)
        text = (
            "The scene model has nothing just ahead of the robot. Depth missed "
            "the obstacle, as it may with glass, or the arm's payload setting is wrong."
        )
        return Explanation(Part.GROUNDING, text)
    gap_m, body, place, unseen = met
    named = body if body.startswith("link") else f"the {body}"
    obstacle = next((each for each in _objects(incident) if _holds(each, place)), None)
    on_table = place[2] - incident.rig.table.z_at(place) < _CONTACT_M
    what = quoted(obstacle.label) if obstacle else "something that has no name"
    what = "space that no camera had seen" if unseen else "the table" if on_table else what
    source = "the rig's table height" if on_table else _source(incident, obstacle)
    if gap_m <= _ALREADY_M and not _is_worked_on(incident, obstacle) and body != PAYLOAD:
        text = f"As measured, {named} had reached {what}, so the check let a collision pass."
        return Explanation(Part.CONTROLLER, text, body, place, obstacle)
    suspects = f"{_payload_words(incident)}, or {source}" if body == PAYLOAD else source
    text = f"As measured, {named} had {mm(gap_m)} to go to {what}. Look at {suspects}."
    return Explanation(Part.GROUNDING, text, body, place, obstacle)


def _first_met(incident: Incident) -> tuple[float, str, Array, bool] | None:
    """How far ahead, the robot's part, the place, and whether that was unseen."""
    if (heading := incident.heading) is None:
        return None
    points, unseen = _known_points(incident)
    found, most_off_m = [], np.full(len(points), _AHEAD_M)
    for fix in _fixes(incident):
        most_off_m[_holds(_box_of(fix), points)] = _LOCATED_OFF_M
    most_off_m[points[:, 2] - incident.rig.table.z_at(points) < _CONTACT_M] = _TABLE_OFF_M
    for body, distance in _bodies(incident):
        off_m = np.maximum(most_off_m, _PAYLOAD_OFF_M * (body == PAYLOAD))
        near = np.flatnonzero(distance(points) < off_m + _CONTACT_M)
        # What the part slides along or leaves behind is not what stopped it.
        near = near[distance(points[near] + 2 * SMEAR_M * heading) > _CONTACT_M]
        for gap_m in np.arange(0, _AHEAD_M, _STEP_M).tolist():
            near = near[off_m[near] >= gap_m]
            if len(met := near[distance(points[near] - gap_m * heading) <= _CONTACT_M]):
                middle = np.linalg.norm(points[met] - points[met].mean(axis=0), axis=1).argmin()
                found.append((gap_m, body, points[met[middle]], bool(unseen[met].all())))
                break
    return min(found, key=lambda each: (each[3], each[0]), default=None)


def _known_points(incident: Incident) -> tuple[Array, Array]:
    """The surfaces as they were measured (N, 3), the table's among them, and which are unseen."""
    steps = np.arange(-0.15, 0.15, _SAMPLE_M)
    flat = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + incident.tcp.position[:2]
    table = np.column_stack([flat, incident.rig.table.z_at(flat)])
    if voxels := incident.voxels:
        points = np.vstack([voxels.points_m, table])
        return points, np.append(voxels.is_unseen, np.zeros(len(table), dtype=bool))
    # A receiver's box says nothing of its inside, where the payload is meant to go.
    target = incident.survey.target if incident.survey and not incident.payload else None
    points = np.vstack([table, *([_top_of(target)] if target else [])])
    return points, np.zeros(len(points), dtype=bool)


def _top_of(fix: Fix) -> Array:
    sides = [np.linspace(-half, half, 20) for half in fix.size_m[:2] / 2]
    top = np.array([(x, y, fix.size_m[2] / 2) for x, y in itertools.product(*sides)])
    return _box_of(fix).pose.apply(top)


def _bodies(incident: Incident) -> Iterator[tuple[str, Distance]]:
    for box in incident.tool:
        yield box.name, partial(_from_box, box, incident.tcp)
    model, joints = incident.rig.arm.model, incident.joints_rad
    if joints is not None:
        poses = list(enumerate(zip(model.joints, model.link_poses(joints), strict=True), 1))
        for number, (joint, pose) in poses[-_LAST_LINKS:]:
            for each in joint.link.collision:
                ends = pose.apply([each.start_m, each.end_m])
                yield f"link {number}", partial(_from_capsule, ends, each.radius_m)


def _from_box(box: ToolBox, tcp: Pose, points: Array) -> Array:
    local = (tcp @ box.pose_in_tcp).inverse().apply(points)
    return np.asarray(np.linalg.norm(np.maximum(np.abs(local) - box.half_m, 0), axis=1))


def _from_capsule(ends: Array, radius_m: float, points: Array) -> Array:
    along, offsets = ends[1] - ends[0], points - ends[0]
    share = np.clip(offsets @ along / max(along @ along, 1e-9), 0, 1)
    return np.asarray(np.linalg.norm(offsets - share[:, None] * along, axis=1) - radius_m)


def _fixes(incident: Incident) -> list[Fix]:
    """Of what stands on the table."""
    if (survey := incident.survey) is None:
        return []
    return list(filter(None, (None if incident.payload else survey.target, survey.receiver)))


def _box_of(fix: Fix) -> SceneObject:
    return SceneObject(fix.label, Pose(fix.centre_m, from_rotvec([0, 0, fix.yaw_rad])), fix.size_m)


def _objects(incident: Incident) -> list[SceneObject]:
    return [*map(_box_of, _fixes(incident)), *(incident.scene.objects if incident.scene else ())]


def _holds(thing: SceneObject, points: Array) -> NDArray[np.bool_]:
    local = thing.pose.inverse().apply(points)
    return np.asarray((np.abs(local) <= thing.size_m / 2 + SMEAR_M).all(axis=-1))


def _is_worked_on(incident: Incident, thing: SceneObject | None) -> bool:
    return thing is not None and any(each.label == thing.label for each in _fixes(incident))


def _source(incident: Incident, thing: SceneObject | None) -> str:
    for fix in _fixes(incident) if thing else ():
        if thing and fix.label == thing.label:
            return _measured(fix)
    return f"the depth of {quoted(thing.label) if thing else 'that place'} in the scene model"


def _measured(fix: Fix) -> str:
    cameras = f" from {', '.join(fix.cameras)}" * bool(fix.cameras)
    return (
        f"the pose of {quoted(fix.label)} ({_size_words(fix.size_m)}, ± {mm(fix.error_m)}, by "
        f"{fix.method}{cameras})"
    )


def _payload_words(incident: Incident) -> str:
    assert incident.payload is not None
    load = incident.payload
    hang_m = load.pose_in_tcp.position[2] + np.abs(load.pose_in_tcp.rotation[2]) @ load.size_m / 2
    return (
        f"the size of the payload {quoted(load.label)} ({_size_words(load.size_m)}, reaching "
        f"{mm(float(hang_m))} past the TCP)"
    )


def _size_words(size_m: Array) -> str:
    return " × ".join(f"{each * 1e3:.0f}" for each in size_m) + " mm"
