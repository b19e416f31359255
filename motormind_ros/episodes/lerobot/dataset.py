"""Writes a LeRobotDataset v3: a mission is an episode, and its subgoals are the tasks."""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from motormind_ros.core.errors import UsageError
from motormind_ros.core.plan import Outcome
from motormind_ros.core.settings.record import RecordSettings
from motormind_ros.episodes.collection import Trial
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.lerobot import statistics, video
from motormind_ros.episodes.lerobot.samples import POSE_NAMES, Samples, Unusable, samples_of

VERSION = 1  # of our features' meaning, in meta/motormind.json
_FILES_PER_CHUNK = 1000
_PLACE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA_PATH, _VIDEO_PATH = f"data/{_PLACE}.parquet", f"videos/{{video_key}}/{_PLACE}.mp4"
_LEAST_FRESH = 2 / 3  # of the frames; with more repeats, the pictures lag the states
# Without this, pandas does not take the text for the index, and LeRobot loads tasks as numbers.
_TASKS_METADATA = {
    "index_columns": ["task"],
    "column_indexes": [],
    "columns": [
        {"name": name, "field_name": name, "pandas_type": kind, "numpy_type": of, "metadata": None}
        for name, kind, of in (("task_index", "int64", "int64"), ("task", "unicode", "object"))
    ],
}


def write(
    trials: Iterable[Trial], out: Path, warn: Callable[[str], None], fps: int | None = None
) -> list[Path]:
    """`out` becomes the whole dataset, or stays as it was. Raises `UsageError` if it is in use.

    The first usable mission sets the joints, the cameras and, unless it is given, `fps`.
    """
    out = out.resolve()
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise UsageError(f"{out} is in use, and a dataset never replaces one: choose another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    # A folder that is there is filled and not replaced: it may be a mount, or a shell's own.
    within = out if out.exists() else out.parent
    with tempfile.TemporaryDirectory(prefix=f".{out.name}-", dir=within) as scratch:
        dataset = _Dataset(Path(scratch) / "dataset", fps)
        for trial in trials:
            try:
                if trial.episode is None:
                    raise Unusable(trial.problem)
                remarks = [*dataset.add(trial.episode), *trial.episode.bag.problems]
            except Unusable as why:
                remarks = [f"left out of the dataset: {why}"]
            for remark in remarks:
                warn(f"{trial.name}: {remark}")
        if not dataset.episodes:
            return []
        dataset.finish()
        if within == out:
            for part in "data", "videos", "meta":  # without the last, it does not load
                (dataset.root / part).rename(out / part)
        else:
            dataset.root.rename(out)
    return [out]


def _video_key(camera: str) -> str:
    return "observation.images." + re.sub(r"\W", "_", camera)  # it becomes a folder's name


class _Dataset:
    def __init__(self, root: Path, fps: int | None) -> None:
        self.root, self._given_fps = root, fps
        self.episodes: list[dict[str, Any]] = []
        self._fps = self._frames = 0
        self._robot = ""
        self._names: list[str] = []
        self._sizes: dict[str, video.Size] = {}
        self._tasks: dict[str, int] = {}
        self._columns: dict[str, list[Any]] = defaultdict(list)  # an array for each episode
        self._histograms: dict[str, Any] = defaultdict(int)

    def add(self, episode: Episode) -> list[str]:
        """What a user should know of the mission. Raises `Unusable`, and then adds nothing."""
        robot = Path(episode.rig.arm.urdf).stem if episode.rig else "unknown"
        recorded = video.RecordedVideo(episode)
        if not recorded.sizes:
            raise Unusable("the bag has no video")
        if not self.episodes:
            filmed_hz = episode.settings.get("record.frame_rate_hz", RecordSettings().frame_rate_hz)
            self._fps = self._given_fps or max(round(filmed_hz), 1)
            self._robot, self._sizes = robot, dict(sorted(recorded.sizes.items()))
        samples = samples_of(episode, self._fps)
        self._names = self._names if self.episodes else samples.names
        if (robot, samples.names) != (self._robot, self._names):
            raise Unusable(f"its arm, {robot}, is not the first mission's; export it on its own")
        parts = list(
            samples.parts(samples.measured & recorded.covers(self._sizes, samples.times_s))
        )
        if not parts:
            raise Unusable(f"no motion has states, and frames of {' and '.join(self._sizes)}")
        distinct = sum(self._add_part(episode, part, recorded) for part in parts)
        remarks, frames = [], sum(len(part.tasks) for part in parts)
        if lost := len(samples.tasks) - frames:
            remarks.append(
                f"{lost / self._fps:.1f} s of motion lack frames or states, and are left out; "
                f"the rest is {len(parts)} episode{'s' * (len(parts) > 1)}"
            )
        if distinct / frames < _LEAST_FRESH:
            rate = f"{distinct / frames * self._fps:.1f} new frames a second, not {self._fps}"
            remarks.append(f"a camera has {rate}, so pictures repeat; see --profile training")
        if episode.outcome != Outcome.SUCCEEDED.value:
            remarks.append(f"it ended {episode.outcome}; `--outcome succeeded` leaves it out")
        return remarks

    def _add_part(self, episode: Episode, samples: Samples, recorded: video.RecordedVideo) -> int:
        """Write one episode, and give the least number of different frames that a camera has."""
        chunk, file = divmod(len(self.episodes), _FILES_PER_CHUNK)
        place = {"chunk_index": chunk, "file_index": file}
        files = {
            camera: self.root / _VIDEO_PATH.format(video_key=_video_key(camera), **place)
            for camera in self._sizes
        }
        films = recorded.write(files, self._sizes, samples.times_s, self._fps)
        count, number = len(samples.tasks), len(self.episodes)
        frames = np.arange(count)
        tasks = [self._tasks.setdefault(text, len(self._tasks)) for text in samples.tasks]
        columns = {
            "observation.state": samples.state.astype(np.float32),
            "observation.tcp_pose": samples.tcp_pose.astype(np.float32),
            "action": samples.action.astype(np.float32),
            "mission_time_s": (samples.times_s - episode.start_s).astype(np.float32),
            "timestamp": (frames / self._fps).astype(np.float32),
            "frame_index": frames,
            "episode_index": np.full(count, number),
            "index": self._frames + frames,
            "task_index": np.array(tasks),
        }
        table = pa.table({name: _arrow(values) for name, values in columns.items()})
        self._write_table(table, _DATA_PATH.format(**place))
        row: dict[str, Any] = {
            "episode_index": number,
            "tasks": list(dict.fromkeys(samples.tasks)),
            "length": count,
            "dataset_from_index": self._frames,
            "dataset_to_index": self._frames + count,
            **{f"data/{name}": index for name, index in place.items()},
            **{f"meta/episodes/{name}": 0 for name in place},
            "mission": episode.mission,
            "instruction": episode.instruction,
            "outcome": episode.outcome,
            "model": " + ".join(episode.models),
        }
        stats = {name: statistics.of_numbers(values) for name, values in columns.items()}
        for camera, film in films.items():
            key, span = (
                _video_key(camera),
                {"from_timestamp": 0.0, "to_timestamp": count / self._fps},
            )
            row |= {f"videos/{key}/{name}": value for name, value in (place | span).items()}
            stats[key] = statistics.of_pixels(film.histogram, count)
            self._histograms[key] += film.histogram
        row |= {f"stats/{key}/{k}": v for key, each in stats.items() for k, v in each.items()}
        for name, values in columns.items():
            self._columns[name].append(values)
        self.episodes.append(row)
        self._frames += count
        return min(film.distinct for film in films.values())

    def finish(self) -> None:
        first = _PLACE.format(chunk_index=0, file_index=0)
        self._write_table(pa.Table.from_pylist(self.episodes), f"meta/episodes/{first}.parquet")
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        described = tasks.replace_schema_metadata({"pandas": json.dumps(_TASKS_METADATA)})
        self._write_table(described, "meta/tasks.parquet")
        stats = {k: statistics.of_numbers(np.concatenate(v)) for k, v in self._columns.items()}
        stats |= {k: statistics.of_pixels(v, self._frames) for k, v in self._histograms.items()}
        info = {
            "codebase_version": "v3.0",
            "robot_type": self._robot,
            "fps": self._fps,
            "total_episodes": len(self.episodes),
            "total_frames": self._frames,
            "total_tasks": len(self._tasks),
            "chunks_size": _FILES_PER_CHUNK,
            "data_files_size_in_mb": 100,  # LeRobot's own limits, for episodes that it adds
            "video_files_size_in_mb": 200,
            "splits": {"train": f"0:{len(self.episodes)}"},
            "data_path": _DATA_PATH,
            "video_path": _VIDEO_PATH,
            "features": self._features(),
        }
        for name, content in ("stats", stats), ("info", info), ("motormind", {"version": VERSION}):
            (self.root / f"meta/{name}.json").write_text(json.dumps(content, indent=2))

    def _features(self) -> dict[str, Any]:
        names = dict.fromkeys(("observation.state", "action"), self._names)
        names["observation.tcp_pose"] = POSE_NAMES
        features = {
            name: {"dtype": values.dtype.name, "shape": [values[0].size], "names": names.get(name)}
            for name, (values, *_) in self._columns.items()
        }
        for camera, (width, height) in self._sizes.items():
            features[_video_key(camera)] = {
                "dtype": "video",
                "shape": [height, width, 3],
                "names": ["height", "width", "channels"],
                "info": {
                    "video.height": height,
                    "video.width": width,
                    "video.channels": 3,
                    "video.fps": self._fps,
                    "video.codec": video.CODEC,
                    "video.pix_fmt": video.PIXEL_FORMAT,
                    "is_depth_map": False,
                    "has_audio": False,
                },
            }
        return features

    def _write_table(self, table: Any, path: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(table, self.root / path)


def _arrow(values: Any) -> Any:
    flat = pa.array(values.ravel())
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
