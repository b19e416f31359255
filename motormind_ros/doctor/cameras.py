"""The cameras' streams, and whether what they see agrees with the rig and with each other."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np
from rclpy.qos import ReliabilityPolicy

from motormind_ros.calibration import board, table
from motormind_ros.calibration.importing import OPTICAL_SUFFIX, Transform, two_parents
from motormind_ros.core.findings import Finding
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.perception.camera.plane_fit import MEASURING_M
from motormind_ros.ros.camera.feed import Feed

_MIN_RATE_HZ = 3.0
_MAX_SKEW_S = 0.5
_FASTER = "use a USB 3 port and a reliable publisher, or a smaller camera_profile"


def check_streams(feed: Feed) -> Iterator[Finding]:
    """One camera's fault, or else its sizes, rates and stamps."""
    frame = feed.latest()
    if (problem := feed.fault()) or frame is None:
        yield (problem or feed.unpaired()).finding(f"{feed.name} streams")
        return
    size = f"{frame.intrinsics.width}×{frame.intrinsics.height}"
    for kind, stream in zip(("colour", "depth"), feed.images, strict=False):
        message, subject = stream.samples[-1].message, f"{feed.name} {kind}"
        encoding = getattr(message, "encoding", "compressed")
        lossy = stream.reliability == ReliabilityPolicy.BEST_EFFORT
        detail = f"{size} {encoding} at {stream.rate_hz():.1f} Hz on {stream.topic}"
        detail += ", best effort" * lossy
        if stream.rate_hz() < _MIN_RATE_HZ:
            yield Finding(subject, "warning", detail, _FASTER)
        else:
            yield Finding(subject, "ok", detail)
    skews = [skew for stream in feed.images if (skew := stream.skew_s()) is not None]
    if abs(skew_s := max(skews, key=abs, default=0.0)) > _MAX_SKEW_S:
        yield Finding(
            f"{feed.name} stamps",
            "warning",
            f"{abs(skew_s):.2f} s in the {'future' if skew_s > 0 else 'past'} when they arrive",
            "synchronise the hosts' clocks, or restart the driver with initial_reset:=true",
        )
    else:
        detail = f"{skew_s * 1e3:+.0f} ms from arrival" if skews else "none; arrival times are used"
        yield Finding(f"{feed.name} stamps", "ok", detail)


def check_frames(feeds: Mapping[str, Feed], transforms: list[Transform]) -> Iterator[Finding]:
    """Whether each camera has a TF frame of its own, with one parent."""
    named = {name: feed.frame_id() for name, feed in feeds.items() if feed.frame_id()}
    findings = [
        Finding(
            "frames",
            "warning",
            f"{first} and {second} both call their frame {named[first]!r}",
            "give each driver its own camera_name",
        )
        for first, second in itertools.combinations(named, 2)
        if named[first] == named[second]
    ]
    findings += [
        Finding(
            "frames",
            "warning",
            f"{child!r} has {len(parents)} parents on /tf_static: {', '.join(parents)}",
            f"publish a calibration for <camera>_link, not for <camera>{OPTICAL_SUFFIX}",
        )
        for child, parents in two_parents(transforms).items()
    ]
    yield from findings
    if named and not findings:
        yield Finding("frames", "ok", ", ".join(named.values()))


def _allowed_m(rig: Rig, name: str, pose: Pose, points: Array) -> float:
    """How far off the rig file admits that this camera can place these points."""
    range_m = float(np.percentile(np.linalg.norm(points - pose.position, axis=1), 95))
    return rig.cameras[name].error_m(range_m) + MEASURING_M


def check_geometry(
    frames: Mapping[str, Frame], rig: Rig, flange: Pose, square_m: float
) -> Iterator[Finding]:
    """Whether the calibrated cameras see the table, and a board, in the same place."""
    frames = {name: frame for name, frame in frames.items() if name not in rig.uncalibrated()}
    poses = {name: rig.camera_in_base(name, flange @ rig.arm.tcp_in_flange) for name in frames}
    surfaces = table.surfaces_in(frames, rig, flange)
    allowed = {name: _allowed_m(rig, name, poses[name], s.points) for name, s in surfaces.items()}
    for name, frame in frames.items():
        if name in surfaces:
            gap_m = surfaces[name].gap_to(rig.table)
            side = "above" if gap_m > 0 else "below"
            yield _judged(
                f"{name} table",
                f"seen up to {abs(gap_m) * 1e3:.1f} mm {side} the rig's",
                abs(gap_m),
                allowed[name],
                "if the camera was moved, calibrate it again; else `motormind calibrate table`",
            )
        elif frame.depth_m is not None:
            yield Finding(
                f"{name} table",
                "warning",
                f"no level surface inside the workspace ({np.isfinite(frame.depth_m).mean():.0%}"
                " of the picture has depth)",
                "clear the table, keep the camera over 0.4 m from it, and check its calibration",
            )
    if worst := table.disagreement(surfaces):
        low, high, gap_m = worst
        detail = f"{low} and {high} see the table {gap_m * 1e3:.1f} mm apart"
        fix = "calibrate both again"
        yield _judged("agreement on height", detail, gap_m, allowed[low] + allowed[high], fix)
    if len(frames) > 1:
        yield from _board_agreement(frames, poses, rig, square_m)


def _board_agreement(
    frames: Mapping[str, Frame], poses: Mapping[str, Pose], rig: Rig, square_m: float
) -> Iterator[Finding]:
    """A plane cannot show a camera that slid along it or turned about its normal; a board can."""
    corners = {
        name: (poses[name] @ board.board_in_camera(seen, frame.intrinsics, square_m)).apply(
            board.corner_points(square_m)
        )
        for name, frame in frames.items()
        if (seen := board.find(frame.rgb))
    }
    if unseen := [name for name in frames if name not in corners or len(corners) < 2]:
        yield Finding(
            "agreement on place",
            "warning",
            f"not checked for {', '.join(unseen)}",
            "put the calibration board where two cameras see it at once",
        )
    for first, second in itertools.combinations(corners, 2):
        gap_m = float(np.linalg.norm(corners[first] - corners[second], axis=1).mean())
        yield _judged(
            "agreement on place",
            f"{first} and {second} see the board {gap_m * 1e3:.1f} mm apart",
            gap_m,
            sum(_allowed_m(rig, name, poses[name], corners[name]) for name in (first, second)),
            "check --square-mm and that their serials are not swapped, then calibrate both again",
        )


def _judged(subject: str, detail: str, found_m: float, allowed_m: float, fix: str) -> Finding:
    detail = f"{detail} ({allowed_m * 1e3:.0f} mm allowed)"
    if found_m <= allowed_m:
        return Finding(subject, "ok", detail)
    return Finding(subject, "failed", detail, fix)
