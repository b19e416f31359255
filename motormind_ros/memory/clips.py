"""Selects the frames of a clip that the model has asked for, and says what is left out."""

import bisect
import itertools
import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from motormind_ros.core.memory import Footage, Gaze, Span
from motormind_ros.core.observations import View
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.memory import frame_selection

MAX_COMPARED = 300  # frames for one request; a longer span is sampled more coarsely
_GAP_S = 2.0


class Clip(Protocol):
    """Frames over a span of time: a demonstration, or the mission's own."""

    @property
    def span(self) -> Span:
        """The times for which it has frames."""
        ...

    def at(self, times_s: Sequence[float]) -> Iterable[View]:
        """The frame nearest to each of these rising times."""
        ...


class FrameBuffer:
    """A ring buffer of the last `memory.buffer_s` of the mission's own camera."""

    def __init__(self, settings: MemorySettings) -> None:
        most = math.ceil(settings.buffer_s * settings.frame_rate_hz) + 1
        self._frames: deque[View] = deque(maxlen=most)

    def add(self, frame: View) -> None:
        """Append a frame. One that is not later than the last empties the buffer first."""
        if self._frames and frame.arrival_s <= self._frames[-1].arrival_s:  # the clock jumped
            self._frames.clear()
        self._frames.append(frame)

    def since(self, origin_s: float) -> Clip:
        """A copy, which another thread may read, with times that count from `origin_s`."""
        frames = (each for each in self._frames if each.arrival_s >= origin_s)
        return _Frames([replace(each, arrival_s=each.arrival_s - origin_s) for each in frames])


class _Frames:
    def __init__(self, frames: Sequence[View]) -> None:
        self._frames = frames
        self._times = [frame.arrival_s for frame in frames]
        self.span = Span(self._times[0], self._times[-1]) if frames else Span(math.inf, 0.0)

    def at(self, times_s: Sequence[float]) -> Iterable[View]:
        return (self._frames[nearest_index(self._times, time_s)] for time_s in times_s)


def nearest_index(times_s: Sequence[float], time_s: float) -> int:
    """The index of the nearest among these rising times."""
    after = min(bisect.bisect_left(times_s, time_s), len(times_s) - 1)
    return min(after, max(after - 1, 0), key=lambda index: abs(times_s[index] - time_s))


def footage_of(clip: Clip, gaze: Gaze, settings: MemorySettings) -> Footage:
    """The frames that `gaze` asks for, within the settings' limits, and how they were chosen."""
    whole = clip.span
    words = [f"{whole.to_s:.1f} s long."] if gaze.demonstration else []
    gated = settings.uses("skim" if gaze.demonstration else "gated_frames")
    spans = _within(gaze.spans or [whole], whole)
    if not gaze.demonstration and any(each.from_s < whole.from_s - 1 for each in gaze.spans):
        kept = f"before {whole.from_s:.1f} s" if whole.from_s <= whole.to_s else "at all"
        words.append(f"The memory holds no frames {kept}.")
    if not gaze.demonstration and (gaps := _gaps(clip, spans, settings)):
        words.append(
            f"The camera gave no frames from {_in_words(gaps[:5])}: anything may have happened."
        )
    if not spans:
        frames, said = [], "There is no frame in the time asked for."
    elif gated and not gaze.spans:
        frames = _frames(clip, np.linspace(whole.from_s, whole.to_s, settings.skim_frames))
        said = f"This is a skim of {len(frames)} frames, and much can happen between them."
    elif gated:
        frames, said = _gated(clip, spans, gaze, settings)
    else:
        frames, said = _strided(clip, spans, settings)
    return Footage(tuple(frames), " ".join([*words, said]))


def joined(earlier: Footage, latest: Footage, most: int) -> Footage:
    """All of the latest frames, and as many earlier ones as keep the total within `most`."""
    times = {frame.arrival_s for frame in latest.frames}
    others = [frame for frame in earlier.frames if frame.arrival_s not in times]
    room = min(max(most - len(latest.frames), 0), len(others))
    kept = [others[round(index)] for index in np.linspace(0, len(others) - 1, room)]
    frames = sorted([*kept, *latest.frames], key=lambda frame: frame.arrival_s)
    earlier_looks = f" Of {len(others)} other frames of earlier looks, {room} are among them."
    return Footage(tuple(frames), latest.text + earlier_looks * bool(others))


def _gated(
    clip: Clip, spans: Sequence[Span], gaze: Gaze, settings: MemorySettings
) -> tuple[list[View], str]:
    # Twice the buffer's frame rate, since frames do not arrive evenly.
    step_s = max(0.5 / settings.frame_rate_hz, _length_s(spans) / MAX_COMPARED)
    times = [t for s in spans for t in (*np.arange(s.from_s, s.to_s, step_s), s.to_s)]
    compared = _frames(clip, times)
    changed = frame_selection.changed(compared, gaze.spots, settings.watch_radius)
    shown = frame_selection.thinned(changed, gaze.spots, settings.watch_radius, settings.max_frames)
    where = " near the watched points" if gaze.spots else ""
    said = f"Of {len(compared)} frames from {_in_words(spans)}, {len(changed) - 1} changed{where}."
    if len(shown) < len(changed):
        said += f" Only {len(shown)} fit, from the first frame to the last change:"
        said += " a shorter span would show the rest."
    else:
        said += " Those are shown, after the first."
    if len(changed) > 1 and changed[-1] is not compared[-1]:
        said += f" Nothing changed{where} after {changed[-1].arrival_s:.1f} s."
    if step_s > 1 / settings.frame_rate_hz:
        said += f" The frames compared were {step_s:.1f} s apart."
    return shown, said


def _strided(clip: Clip, spans: Sequence[Span], settings: MemorySettings) -> tuple[list[View], str]:
    total_s = _length_s(spans)
    count = min(max(round(total_s / settings.stride_s), 1), settings.max_stride_frames)
    ends = np.cumsum([each.to_s - each.from_s for each in spans])
    along = (np.arange(count) + 0.5) * total_s / count
    indices = np.minimum(np.searchsorted(ends, along), len(spans) - 1)
    frames = _frames(
        clip, [spans[n].to_s - ends[n] + s for n, s in zip(indices, along, strict=True)]
    )
    return frames, f"One frame for each {total_s / count:.1f} s of {_in_words(spans)}."


def _gaps(clip: Clip, spans: Sequence[Span], settings: MemorySettings) -> list[Span]:
    least_s = max(_GAP_S, 3 / settings.frame_rate_hz)
    gaps = []
    for span in spans:
        frames = _frames(clip, np.arange(span.from_s, span.to_s, least_s / 8))
        within = (min(max(each.arrival_s, span.from_s), span.to_s) for each in frames)
        pairs = itertools.pairwise([span.from_s, *within, span.to_s])
        gaps += [Span(*pair) for pair in pairs if pair[1] - pair[0] > least_s]
    return gaps


def _frames(clip: Clip, times_s: Iterable[float]) -> list[View]:
    return list({frame.arrival_s: frame for frame in clip.at(list(map(float, times_s)))}.values())


def _within(spans: Iterable[Span], whole: Span) -> list[Span]:
    """In order, cut to the clip, and with those that overlap joined."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda each: each.from_s):
        from_s, to_s = max(span.from_s, whole.from_s), min(span.to_s, whole.to_s)
        if from_s > to_s:
            continue
        if joined and from_s <= joined[-1].to_s:
            last = joined.pop()
            from_s, to_s = last.from_s, max(last.to_s, to_s)
        joined.append(Span(from_s, to_s))
    return joined


def _length_s(spans: Iterable[Span]) -> float:
    return sum(each.to_s - each.from_s for each in spans)


def _in_words(spans: Sequence[Span]) -> str:
    return ", ".join(f"{each.from_s:.1f} to {each.to_s:.1f} s" for each in spans)
