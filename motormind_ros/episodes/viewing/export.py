"""Writes recorded missions as Rerun's .rrd files."""

from collections.abc import Callable, Iterable
from pathlib import Path

import rerun as rr

from motormind_ros.core.observations import Observation
from motormind_ros.core.rig import Rig
from motormind_ros.episodes.collection import Trial
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.reader import VideoFrame
from motormind_ros.episodes.rosbag.stored_frames import decode_frame
from motormind_ros.episodes.viewing.drawing import APPLICATION, DRAWN, Drawing, blueprint
from motormind_ros.ros.tracing.trace_values import Exposure


def write(trials: Iterable[Trial], out: Path, warn: Callable[[str], None]) -> list[Path]:
    """One file in `out` for each mission whose bag has its rig."""
    files = []
    for trial in trials:
        if trial.episode is None or trial.episode.rig is None:
            warn(f"{trial.name}: no .rrd: {trial.problem or 'the bag has no usable rig'}")
            continue
        out.mkdir(parents=True, exist_ok=True)
        files.append(out / f"{trial.name}.rrd")
        files[-1].touch()  # Rerun's own error is no OSError
        with rr.RecordingStream(APPLICATION, recording_id=trial.name) as stream:
            stream.save(files[-1], blueprint(trial.episode.rig))
            if not _draw(trial.episode, trial.episode.rig, stream):
                warn(f"{trial.name}: no point cloud: the bag has no depth (record.replayable)")
    return files


def _draw(episode: Episode, rig: Rig, stream: rr.RecordingStream) -> bool:
    """Returns whether there was a point cloud."""
    drawing, clouded = Drawing(stream, rig), False
    tcps = {each.id: each.arm.pose for each in episode.values(Observation)}
    for record in episode.bag.records(*DRAWN, VideoFrame, Exposure, Observation):
        if not episode.start_s <= record.time_s <= episode.end_s:
            continue
        drawing.at(record.time_s - episode.start_s)
        match value := record.value:
            case VideoFrame():
                drawing.picture(value.camera, value.jpeg)
            case Observation():
                for view in () if episode.filmed else value.views:
                    drawing.picture(view.camera, view.jpeg)
            case Exposure():
                if value.observation_id in tcps and value.camera in rig.cameras:
                    drawing.cloud(decode_frame(value), tcps[value.observation_id])
                    clouded |= bool(value.depth_png)
            case _:
                drawing.show(value)
    return clouded
