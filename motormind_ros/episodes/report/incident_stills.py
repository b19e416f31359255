"""An incident's path, tool and obstacle: over the cameras' pictures, from above and from beside."""

import io
import itertools
from dataclasses import dataclass

import numpy as np
from PIL import Image

from motormind_ros.core.geometry import Array, Pose, length
from motormind_ros.core.observations import Mount, View
from motormind_ros.episodes.episode import Episode, picture_id
from motormind_ros.episodes.incidents.explanation import Explanation, explain
from motormind_ros.episodes.incidents.incident import Incident
from motormind_ros.episodes.overlay import EDGES, Mark, Projection, box_corners, segments
from motormind_ros.episodes.reader import VideoFrame
from motormind_ros.episodes.report.stills import Still

_SIZE_PX = 640, 400
_MARGIN_M, _LEAST_SPAN_M = 0.06, 0.3
_PIECE_M = 0.02  # of a line, which a lens may bend
_SLAB_M = 0.06  # to either side of the obstacle, in the view from beside
_TALL_M = 0.2  # what is this high is drawn brightest
_DOT_M = 0.004
_BACKGROUND, _LOW, _HIGH, _UNSEEN = (14, 17, 22), (70, 82, 100), (215, 225, 238), (64, 48, 84)
_LATE_S = 1.0  # a later frame no longer shows the moment


@dataclass(frozen=True, eq=False)
class ShownIncident:
    """`stills` come with their captions, and `pictures` has those that are in no observation."""

    incident: Incident
    explanation: Explanation
    stills: list[tuple[Still, str]]
    pictures: dict[bytes, bytes]


def shown_incident(episode: Episode, incident: Incident) -> ShownIncident:
    """A collision is drawn on the video's frames of that moment, if the bag has them."""
    shown = ShownIncident(incident, explain(incident), [], {})
    frames = _frames_at(episode, incident, shown.pictures) if incident.collided else []
    seen, tcp, when = incident.observation, incident.arm.pose, "at that moment"
    if not frames and seen:
        frames, tcp, when = list(seen.views), seen.arm.pose, "as the move was planned"
    for view in frames:
        if project := episode.projection(view.camera, tcp, (view.width, view.height)):
            marks = _marks(shown, project, view.mount is Mount.FIXED)
            shown.stills.append((Still(view, marks), f"{view.camera}, {when}"))
    for caption, axes in _plans(incident).items():
        shown.stills.append((_plan(shown, axes), caption))
    return shown


def _frames_at(episode: Episode, incident: Incident, pictures: dict[bytes, bytes]) -> list[View]:
    """Each camera's first after the stop, or else its last, if that is hardly older."""
    chosen: dict[str, tuple[float, bytes]] = {}
    for record in episode.bag.records(VideoFrame) if episode.filmed else ():
        late_s, camera = record.time_s - incident.time_s, record.value.camera
        if late_s > _LATE_S:
            break
        if late_s > -_LATE_S and (camera not in chosen or chosen[camera][0] < 0):
            chosen[camera] = late_s, record.value.jpeg
    views = []
    for name, camera in incident.rig.cameras.items():
        if name in chosen and (lens := episode.lenses.get(name)):
            _, jpeg = chosen[name]
            pictures[picture_id(jpeg)] = jpeg
            views.append(View(name, camera.mount, lens.width, lens.height, picture_id(jpeg)))
    return views


def _marks(shown: ShownIncident, project: Projection, whole_tool: bool = True) -> tuple[Mark, ...]:
    incident, why, found = shown.incident, shown.explanation, []

    def add(kind: str, label: str, ends: Array) -> None:
        if lines := segments(project, ends):
            found.append(Mark(kind, label, max(itertools.chain(*lines), key=lambda p: p[1]), lines))

    def add_box(kind: str, label: str, pose: Pose, size_m: Array) -> None:
        add(kind, label, box_corners(pose, size_m)[np.array(EDGES)])

    for box in incident.tool:
        if (struck := box.name == why.body) or whole_tool:
            pose = incident.tcp @ box.pose_in_tcp
            add_box("struck" if struck else "tool", box.name * struck, pose, 2 * box.half_m)
    model = incident.rig.arm.model
    if why.body.startswith("link") and (joints := incident.joints_rad) is not None:
        for number, (joint, pose) in enumerate(
            zip(model.joints, model.link_poses(joints), strict=True), 1
        ):
            if why.body == f"link {number}" and joint.link.collision:
                ends = np.array([(e.start_m, e.end_m) for e in joint.link.collision])
                radii = np.array([e.radius_m for e in joint.link.collision])[:, None, None]
                low, high = (ends - radii).min(axis=(0, 1)), (ends + radii).max(axis=(0, 1))
                add_box("struck", why.body, pose @ Pose((low + high) / 2), high - low)
    if why.obstacle:
        add_box("obstacle", why.obstacle.label, why.obstacle.pose, why.obstacle.size_m)
    for name, zone in incident.rig.workspace.keep_out.items():
        low, high = np.array(zone.min_m), np.array(zone.max_m)
        add_box("obstacle", name, Pose((low + high) / 2), high - low)
    add("planned", "no route" * incident.link.startswith("survey"), _pieces(incident.planned_m))
    add("travelled", "", _pieces(incident.travelled_m))
    if why.place_m is not None and np.isfinite(at := project(why.place_m[None])[0]).all():
        found.append(
            Mark(
                "obstacle",
                "" if why.obstacle else "obstacle",
                (round(float(at[0]), 1), round(float(at[1]), 1)),
            )
        )
    return tuple(found)


def _pieces(waypoints: Array) -> Array:
    """A path as short lines (N, 2, 3)."""
    lines = [
        pair
        for start, end in itertools.pairwise(waypoints)
        for pair in itertools.pairwise(
            np.linspace(start, end, 2 + int(min(length(end - start), 2.0) / _PIECE_M))
        )
    ]
    return np.array(lines).reshape(-1, 2, 3)


def _plans(incident: Incident) -> dict[str, Array]:
    """By caption, the base-frame directions (3, 3) of a drawing's right, down and viewer."""
    way = np.diff(incident.planned_m[:, :2], axis=0).sum(axis=0)
    way = way if length(way) > _PIECE_M else incident.tcp.position[:2]
    x, y = way / length(way) if way.any() else (1.0, 0.0)
    return {
        "from above, with forward up": np.array([[0, -1, 0], [-1, 0, 0], [0, 0, 1.0]]),
        "from beside, cut at the obstacle": np.array([[x, y, 0], [0, 0, -1], [y, -x, 0.0]]),
    }


def _plan(shown: ShownIncident, axes: Array) -> Still:
    incident, place = shown.incident, shown.explanation.place_m
    middle = incident.tcp.position if place is None else place
    foot = np.append(middle[:2], incident.rig.table.z_at(middle))
    wanted = np.vstack([incident.planned_m, incident.tcp.position, middle, foot]) @ axes[:2].T
    low, high, size = wanted.min(axis=0), wanted.max(axis=0), np.array(_SIZE_PX)
    scale = float((size / np.maximum(high - low + 2 * _MARGIN_M, _LEAST_SPAN_M)).min())

    def project(points: Array) -> Array:
        return np.asarray((points @ axes[:2].T - (low + high) / 2) * scale + size / 2)

    canvas = np.full((*size[::-1], 3), _BACKGROUND, np.uint8)
    from_above = bool(axes[2, 2])
    if not from_above:
        canvas[max(round(project(foot[None])[0, 1]), 0) :] = _LOW
    if voxels := incident.voxels:
        points, unseen = voxels.points_m.astype(float), voxels.is_unseen
        kept = np.flatnonzero(from_above | (np.abs((points - middle) @ axes[2]) < _SLAB_M))
        kept = kept[
            np.lexsort((points[kept] @ axes[2], ~unseen[kept]))
        ]  # the nearest is drawn last
        share = np.clip((points[kept, 2:] - foot[2]) / _TALL_M, 0, 1) ** 0.5
        colours = np.where(unseen[kept, None], _UNSEEN, _LOW + share * np.subtract(_HIGH, _LOW))
        side = max(round(_DOT_M * scale) + 1, 1)
        square = np.indices((side, side)).reshape(2, -1).T - side // 2
        pixels = (np.rint(project(points[kept])).astype(int)[:, None] + square).reshape(-1, 2)
        inside = ((pixels >= 0) & (pixels < size)).all(axis=1)
        canvas[pixels[inside, 1], pixels[inside, 0]] = colours.repeat(len(square), axis=0)[inside]
    Image.fromarray(canvas).save(file := io.BytesIO(), "JPEG", quality=90)
    shown.pictures[name := picture_id(file.getvalue())] = file.getvalue()
    y = _SIZE_PX[1] - 34.0
    bar = Mark("seen", "100 mm", (12.0, y), (((12.0, y), (round(12 + 0.1 * scale, 1), y)),))
    return Still(View("", Mount.FIXED, *_SIZE_PX, name), (*_marks(shown, project), bar))
