"""A mission's cameras as H.264 files, with the nearest recorded frame at each time of the grid."""

import contextlib
import io
from collections.abc import Iterator, Mapping
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from motormind_ros.core.geometry import Array
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.lerobot.samples import Unusable, time_of
from motormind_ros.episodes.reader import VideoFrame
from motormind_ros.episodes.rosbag.decoding import decoded

CODEC, PIXEL_FORMAT = "h264", "yuv420p"
MAX_SKEW_S = 1.0  # between a state and its frame; a resting arm is filmed about this seldom
_ENCODING = {"g": "2", "crf": "23", "preset": "veryfast"}  # training seeks to any frame

Size = tuple[int, int]  # width and height


class Film:
    """One camera's file. Give it the recorded frames in order, then `finish`."""

    def __init__(self, file: Path, size: Size, times_s: Array, fps: int) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self.histogram = np.zeros((3, 256))
        self.distinct = 0  # how many recorded frames it shows
        self.skew_s = 0.0  # the furthest that one is from its time
        self._size, self._times_s, self._written = size, times_s, 0
        self._held: tuple[float, Image.Image] | None = None
        self._container = av.open(str(file), "w")
        self._stream = self._container.add_stream("libx264", fps, _ENCODING)
        self._stream.width, self._stream.height, self._stream.pix_fmt = *size, PIXEL_FORMAT

    def add(self, time_s: float, picture: Image.Image) -> None:
        if self._held is not None:
            self._show_until((self._held[0] + time_s) / 2)
        self._held = time_s, picture

    def finish(self) -> None:
        self._show_until(np.inf)
        self._container.mux(self._stream.encode())

    def close(self) -> None:
        self._container.close()

    def _show_until(self, until_s: float) -> None:
        due_s = self._times_s[self._written : np.searchsorted(self._times_s, until_s)]
        if self._held is None or not len(due_s):
            return
        taken_s, picture = self._held[0], ImageOps.pad(self._held[1], self._size)
        self.distinct += 1
        self.skew_s = max(self.skew_s, float(np.abs(due_s - taken_s).max()))
        self.histogram += len(due_s) * np.reshape(picture.histogram(), (3, 256))
        for _ in due_s:
            frame = av.VideoFrame.from_image(picture)
            frame.pts, self._written = self._written, self._written + 1
            self._container.mux(self._stream.encode(frame))


def sizes_of(episode: Episode) -> dict[str, Size]:
    """Of each filmed camera, made even as the codec needs."""
    sizes: dict[str, Size] = {}
    for camera, _, picture in _pictures(episode):
        sizes.setdefault(camera, (-(-picture.width // 2) * 2, -(-picture.height // 2) * 2))
        if len(sizes) == len(episode.filmed):
            break
    return dict(sorted(sizes.items()))


def write_films(
    episode: Episode, files: Mapping[str, Path], sizes: Mapping[str, Size], times_s: Array, fps: int
) -> dict[str, Film]:
    """One for each camera in `files`. Raises `Unusable` if a camera lacks frames for a motion."""
    with contextlib.ExitStack() as stack:
        films = {
            camera: stack.enter_context(contextlib.closing(Film(file, sizes[camera], times_s, fps)))
            for camera, file in files.items()
        }
        for camera, time_s, picture in _pictures(episode):
            if camera in films:
                films[camera].add(time_s, picture)
        for camera, film in films.items():
            film.finish()
            if not film.distinct or film.skew_s > MAX_SKEW_S:
                raise Unusable(
                    f"camera '{camera}' has no frame within {MAX_SKEW_S:g} s of a motion"
                )
    return films


def _pictures(episode: Episode) -> Iterator[tuple[str, float, Image.Image]]:
    for record, raw in episode.bag.with_bytes(VideoFrame):
        if episode.start_s - MAX_SKEW_S <= record.time_s <= episode.end_s + MAX_SKEW_S:
            stamp = decoded(raw).header.stamp
            try:
                picture = Image.open(io.BytesIO(record.value.jpeg)).convert("RGB")
            except (OSError, Image.DecompressionBombError):
                episode.bag.note(f"skipped damaged frames on {record.topic}")
                continue
            taken_s = time_of(stamp.sec + stamp.nanosec / 1e9, record.time_s)
            yield record.value.camera, taken_s, picture
