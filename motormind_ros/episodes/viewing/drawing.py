"""Draws a mission's values in a Rerun recording. All 3-D is in the base frame, in metres."""

from collections.abc import Sequence

import numpy as np
import rerun as rr
import rerun.blueprint as rrb
from PIL import ImageColor

from motormind_ros.core.geometry import Array, Pose, from_rotvec, length, to_quaternion, vector
from motormind_ros.core.motion import ArmState, Batch, BatchResult, BatchStatus, Kind
from motormind_ros.core.observations import Survey
from motormind_ros.core.plan import MissionResult, MissionState, Plan
from motormind_ros.core.rig import Box, Rig
from motormind_ros.core.values import Event
from motormind_ros.episodes.overlay import COLOURS
from motormind_ros.perception.camera.frame import Frame

APPLICATION = "motormind"
DRAWN = (ArmState, MissionState, Plan, Survey, Batch, BatchResult, Event, MissionResult)

_CLOUD_COLUMNS = 160  # of each camera's points
_BEYOND_M = 0.3  # points are kept this far outside the workspace
_RGB = {name: ImageColor.getrgb(code) for name, code in COLOURS.items()}
_ARM, _TOOL, _MOVE, _FORBIDDEN = (215, 218, 225), (110, 115, 125), (255, 159, 28), (255, 90, 79)


def blueprint(rig: Rig) -> rrb.Blueprint:
    """The scene and the plan above; the cameras and the events below."""
    middle = np.add(rig.workspace.min_m, rig.workspace.max_m) * (0.5, 0.5, 0.3)
    eye = rrb.EyeControls3D(position=middle + vector(0.6, -0.75, 0.45), look_target=middle)
    scene = rrb.Spatial3DView(origin="world", name="Scene", eye_controls=eye, line_grid=False)
    words = rrb.Vertical(
        rrb.TextDocumentView(origin="plan", name="Plan"),
        rrb.TextLogView(origin="events", name="Events"),
    )
    cameras = [rrb.Spatial2DView(origin=f"cameras/{name}", name=name) for name in rig.cameras]
    pictures = rrb.Vertical(scene, rrb.Horizontal(*cameras), row_shares=[3, 1])
    return rrb.Blueprint(
        rrb.Horizontal(pictures, words, column_shares=[3, 2]), collapse_panels=True
    )


class Drawing:
    """Call `at` with the time, then draw what is known at that time."""

    def __init__(self, stream: rr.RecordingStream, rig: Rig) -> None:
        self._stream, self._rig = stream, rig
        self._plan: Plan | None = None
        self._state, self._ending = MissionState(), ""
        self._batch: Batch | None = None
        stream.set_log_time_enabled(False)
        stream.log("world", rr.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
        limits = _limits([rig.workspace], (*_RGB["seen"], 60))
        stream.log("world/workspace", limits, static=True)
        keep_out = _limits(list(rig.workspace.keep_out.values()), _FORBIDDEN)
        stream.log("world/keep_out", keep_out, static=True)

    def at(self, time_s: float) -> None:
        """In seconds since the recording began."""
        self._stream.set_time("time", duration=time_s)

    def show(self, value: object) -> None:
        """One of the kinds in `DRAWN`."""
        match value:
            case ArmState():
                self._arm(value)
            case Survey():
                self._survey(value)
            case Batch():
                self._batch = value
                self._next_move(value, _MOVE)
            case BatchResult(status=BatchStatus.REFUSED) if self._batch:
                self._next_move(self._batch, _FORBIDDEN)
            case BatchResult() if value.status is not BatchStatus.DRY_RUN:
                self._stream.log("world/next_move", rr.Clear())
            case Event():
                self._stream.log("events", rr.TextLog(f"{value.kind}: {value.text}"))
            case MissionState() | Plan() | MissionResult():
                self._story(value)

    def picture(self, camera: str, jpeg: bytes) -> None:
        """A camera's colour image."""
        image = rr.EncodedImage(contents=jpeg, media_type="image/jpeg")
        self._stream.log(f"cameras/{camera}", image)

    def cloud(self, frame: Frame, tcp: Pose) -> None:
        """A camera's place and its coloured points, taken with the TCP at `tcp`."""
        lens, pose = frame.intrinsics, self._rig.camera_in_base(frame.camera, tcp)
        frustum = rr.Pinhole(
            image_from_camera=lens.matrix,
            resolution=(lens.width, lens.height),
            image_plane_distance=0.05,
        )
        place = rr.Transform3D(translation=pose.position, mat3x3=pose.rotation)
        self._stream.log(f"world/cameras/{frame.camera}", place, frustum)
        if frame.depth_m is None:
            return
        step = max(lens.width // _CLOUD_COLUMNS, 1)
        rows, columns = np.multiply(np.nonzero(np.isfinite(frame.depth_m[::step, ::step])), step)
        rays = lens.rays(np.column_stack([columns, rows])) if len(rows) else np.empty((0, 3))
        points = pose.apply(rays * frame.depth_m[rows, columns, None])
        room = self._rig.workspace
        near = (points > np.subtract(room.min_m, _BEYOND_M)) & (
            points < np.add(room.max_m, _BEYOND_M)
        )
        kept = near.all(axis=1)
        cloud = rr.Points3D(points[kept], colors=frame.rgb[rows, columns][kept], radii=0.002)
        self._stream.log(f"world/cloud/{frame.camera}", cloud)

    def _arm(self, arm: ArmState) -> None:
        model, gripper = self._rig.arm.model, self._rig.gripper
        if len(arm.joints_rad) != len(model.joints):  # the driver has not reported yet
            return
        links = [model.base, *(joint.link for joint in model.joints)]
        capsules = [
            (pose.apply(each.start_m), pose.apply(each.end_m), each.radius_m)
            for link, pose in zip(links, [Pose(), *model.link_poses(arm.joints_rad)], strict=True)
            for each in link.visual or link.collision
        ]
        shapes = rr.Capsules3D(
            lengths=[length(end - start) for start, end, _ in capsules],
            radii=[radius for *_, radius in capsules],
            translations=[start for start, *_ in capsules],
            quaternions=[_z_towards(end - start) for start, end, _ in capsules],
            colors=_FORBIDDEN if arm.fault else _ARM,
            fill_mode="solid",
        )
        self._stream.log("world/arm/links", shapes)
        behind, tip = gripper.palm_behind_tcp_m, gripper.tip_beyond_tcp_m
        aside, palm = (arm.opening_m + gripper.finger_thickness_m) / 2, self._rig.arm.tcp_offset_m
        finger = (gripper.finger_width_m, gripper.finger_thickness_m, behind + tip)
        centres = [(0, side * aside, (tip - behind) / 2) for side in (-1, 1)]
        tool = rr.Boxes3D(
            centers=arm.pose.apply([*centres, (0, 0, -(palm + behind) / 2)]),
            sizes=[finger, finger, (*gripper.palm_size_m, abs(palm - behind))],
            quaternions=[to_quaternion(arm.pose.rotation)] * 3,
            colors=_TOOL,
            fill_mode="solid",
        )
        self._stream.log("world/arm/tool", tool)

    def _survey(self, survey: Survey) -> None:
        roles = ("target", survey.target), ("receiver", survey.receiver)
        fixes = [(role, fix) for role, fix in roles if fix]
        boxes = rr.Boxes3D(
            centers=[fix.centre_m for _, fix in fixes],
            sizes=[fix.size_m for _, fix in fixes],
            quaternions=[to_quaternion(from_rotvec([0, 0, fix.yaw_rad])) for _, fix in fixes],
            colors=[_RGB[role] for role, _ in fixes],
            labels=[fix.label for _, fix in fixes],
        )
        self._stream.log("world/objects", boxes if fixes else rr.Clear())
        anchors = rr.Points3D(
            np.reshape([each.pose.position for each in survey.anchors], (-1, 3)),
            labels=[each.name for each in survey.anchors],
            show_labels=False,
            colors=_RGB["anchor"],
            radii=0.004,
        )
        self._stream.log("world/anchors", anchors)

    def _next_move(self, batch: Batch, colour: Sequence[int]) -> None:
        rig, points = self._rig, [batch.start.position]
        for step in batch.primitives:
            if step.kind is Kind.HOME:
                flange = rig.arm.model.flange(np.radians(rig.arm.home_joints_deg))
                points.append((flange @ rig.arm.tcp_in_flange).position)
            elif step.translation_m.any():
                points.append(points[-1] + step.translation_m)
        way = np.array(points)
        arrows = rr.Arrows3D(
            origins=way[:-1], vectors=np.diff(way, axis=0), colors=colour, radii=0.003
        )
        self._stream.log("world/next_move", arrows)

    def _story(self, value: MissionState | Plan | MissionResult) -> None:
        if isinstance(value, Plan):
            self._plan = value
        elif isinstance(value, MissionResult):
            self._ending = f"{value.outcome.value}: {value.answer or value.reason}"
        else:
            if value.ids.mission != self._state.ids.mission:
                self._plan, self._ending = None, ""
            self._state = value
        state, plan = self._state, self._plan
        lines = [state.instruction, self._ending or state.phase.value]
        if plan:
            present = state.subgoal and state.subgoal.id
            lines += ["", "Required:", *(f"   {each.text}" for each in plan.requirements)]
            lines += ["", "Steps:"]
            lines += [
                f"{'>' if each.id == present else ' '}  {each.text}" for each in plan.subgoals
            ]
        self._stream.log("plan", rr.TextDocument("\n".join(lines), media_type="text/plain"))


def _limits(boxes: Sequence[Box], colour: Sequence[int]) -> rr.Boxes3D:
    low, high = (
        np.reshape([getattr(e, key) for e in boxes], (-1, 3)) for key in ("min_m", "max_m")
    )
    return rr.Boxes3D(centers=(low + high) / 2, sizes=high - low, colors=colour)


def _z_towards(way: Array) -> Array:
    """The quaternion x, y, z, w of a turn that takes z to this direction."""
    x, y, z = way
    return to_quaternion(
        from_rotvec([0, 0, np.arctan2(y, x)]) @ from_rotvec([0, np.arctan2(np.hypot(x, y), z), 0])
    )
