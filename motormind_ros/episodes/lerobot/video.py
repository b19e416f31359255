"""A mission's cameras as H.264 files, with the nearest recorded frame at each time of the grid."""

import contextlib
import io
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from motormind_ros.core.geometry import Array
from motormind_ros.episodes.episode import Episode
from motormind_ros.episodes.lerobot.samples import time_of
from motormind_ros.episodes.reader import VideoFrame
from motormind_ros.episodes.rosbag.decoding import decoded

CODEC, PIXEL_FORMAT = "h264", "yuv420p"
_MAX_SKEW_S = 0.6  # between a state and its frame; a resting arm is filmed once a second
_ENCODING = {"g": "2", "crf": "23", "preset": "veryfast"}  # training seeks to any frame

Size = tuple[int, int]  # width and height


class Film:
    """One camera's file. Give it the recorded frames in order, then `finish`."""

    def __init__(self, file: Path, size: Size, times_s: Array, fps: int) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self.histogram = np.zeros((3, 256))
        self.distinct = 0  # how many recorded frames it shows
        self._size, self._times_s, self._written = size, times_s, 0
        self._held: tuple[float, bytes] | None = None
        self._container = av.open(str(file), "w")
        self._stream = self._container.add_stream("libx264", fps, _ENCODING)
        self._stream.width, self._stream.height, self._stream.pix_fmt = *size, PIXEL_FORMAT

    def add(self, time_s: float, jpeg: bytes) -> None:
        if self._held is not None:
            self._show_until((self._held[0] + time_s) / 2)
        self._held = time_s, jpeg

    def finish(self) -> None:
        self._show_until(np.inf)
        self._container.mux(self._stream.encode())

    def close(self) -> None:
        self._container.close()

    def _show_until(self, until_s: float) -> None:
        due_s = self._times_s[self._written : np.searchsorted(self._times_s, until_s)]
        if self._held is None or not len(due_s):
            return
        picture = ImageOps.pad(Image.open(io.BytesIO(self._held[1])).convert("RGB"), self._size)
        self.distinct += 1
        self.histogram += len(due_s) * np.reshape(picture.histogram(), (3, 256))
        for _ in due_s:
            frame = av.VideoFrame.from_image(picture)
            frame.pts, self._written = self._written, self._written + 1
            self._container.mux(self._stream.encode(frame))


class RecordedVideo:
    """The frames of a mission that can be decoded. `sizes` are made even, as the codec needs."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self.sizes: dict[str, Size] = {}
        self._taken_s: dict[str, set[float]] = {}
        for camera, time_s, jpeg in self._frames():
            try:
                picture = Image.open(io.BytesIO(jpeg))
                width, height = picture.size
                picture.draft("L", (1, 1))  # much quicker, and it finds the same damage
                picture.load()
            except (OSError, Image.DecompressionBombError):
                episode.bag.note(f"skipped damaged frames of camera '{camera}'")
                continue
            self.sizes.setdefault(camera, (width + width % 2, height + height % 2))
            self._taken_s.setdefault(camera, set()).add(time_s)

    def covers(self, cameras: Iterable[str], times_s: Array) -> NDArray[np.bool_]:
        """Near which of these times each of the cameras has a frame."""
        covered = np.ones(len(times_s), bool)
        for camera in cameras:
            taken_s = np.array([-np.inf, *sorted(self._taken_s.get(camera, ())), np.inf])
            after = np.searchsorted(taken_s, times_s)
            covered &= (
                np.minimum(taken_s[after] - times_s, times_s - taken_s[after - 1]) < _MAX_SKEW_S
            )
        return covered

    def write(
        self, files: Mapping[str, Path], sizes: Mapping[str, Size], times_s: Array, fps: int
    ) -> dict[str, Film]:
        """A film for each camera in `files`, at times that it `covers`."""
        with contextlib.ExitStack() as stack:
            films = {
                name: stack.enter_context(contextlib.closing(Film(file, sizes[name], times_s, fps)))
                for name, file in files.items()
            }
            for camera, time_s, jpeg in self._frames():
                if camera in films and time_s in self._taken_s[camera]:
                    films[camera].add(time_s, jpeg)
            for film in films.values():
                film.finish()
        return films

    def _frames(self) -> Iterator[tuple[str, float, bytes]]:
        episode = self._episode
        for record, raw in episode.bag.with_bytes(VideoFrame):
            if episode.start_s - _MAX_SKEW_S <= record.time_s <= episode.end_s + _MAX_SKEW_S:
                stamp = decoded(raw).header.stamp
                taken_s = time_of(stamp.sec + stamp.nanosec / 1e9, record.time_s)
                yield record.value.camera, taken_s, record.value.jpeg
