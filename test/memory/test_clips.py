"""Only frames that changed near the watched points come back, within the budget."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from motormind_ros.core.memory import Gaze, Span, Spot
from motormind_ros.core.observations import Mount, View
from motormind_ros.core.settings.memory import MemorySettings
from motormind_ros.memory.clips import FrameBuffer, footage_of

LAMP, ELSEWHERE = Spot(0.25, 0.5), Spot(0.9, 0.1)
NOISE = np.random.default_rng(0).integers(0, 12, (400, 320, 3), np.uint8)


def frame(time_s, lit=False, cube_x=None):
    picture = NOISE[round(time_s * 5) % 200 :][:180] + 100
    if lit:
        picture[84:96, 74:86] = 0, 0, 255
    if cube_x is not None:
        picture[140:160, cube_x : cube_x + 20] = 255, 0, 0
    return View("c", Mount.FIXED, 320, 180, cv2.imencode(".jpg", picture)[1].tobytes(), time_s)


def shown(frames, gaze, **changes):
    chosen = MemorySettings(**changes)
    film = FrameBuffer(chosen)
    for each in frames:
        film.add(each)
    footage = footage_of(film.since(0.0), gaze, chosen)
    return [round(each.arrival_s, 1) for each in footage.frames], footage.text


FLASHES = [frame(n / 5, lit=n in (10, 11, 30), cube_x=5 * n) for n in range(51)]
ALL = (Span(0, 10),)


def test_each_change_near_a_point_comes_back_and_no_noise_or_motion_elsewhere():
    times, text = shown(FLASHES, Gaze("", ALL, (LAMP,)))
    assert times == [0, 2, 2.4, 6, 6.2] and "Of 51 frames" in text and "4 changed near" in text
    assert "Nothing changed near the watched points after 6.2 s" in text
    assert shown(FLASHES, Gaze("", ALL, (ELSEWHERE,)))[0] == [0]


def test_over_the_budget_a_brief_event_outlasts_smooth_motion_and_the_cut_is_told():
    slow = [frame(n / 5, lit=n == 40, cube_x=4 * min(n, 30)) for n in range(51)]
    times, text = shown(slow, Gaze("", ALL), max_frames=8)
    assert len(times) == 8 and {0, 8, 8.2} <= set(times) and "Only 8 fit" in text
    assert max(np.diff([each for each in times if each <= 6])) <= 2


def test_without_the_gate_it_is_one_frame_a_second_of_the_spans_alone():
    spans = Span(0, 2), Span(7, 10)
    times, _ = shown(FLASHES, Gaze("", spans, (LAMP,)), gated_frames=False)
    assert np.allclose(times, [0.5, 1.5, 7.5, 8.5, 9.5], atol=0.11)
    times, text = shown(FLASHES, Gaze("", ALL), mode="note_only", max_stride_frames=4)
    assert len(times) == 4 and "each 2.5 s" in text


def test_the_buffer_is_bounded_and_says_what_it_has_lost():
    times, text = shown(FLASHES, Gaze("", ALL, (LAMP,)), buffer_s=5)
    assert times == [5, 6, 6.2] and "no frames before 5.0 s" in text
    assert shown([], Gaze("", ALL)) == (
        [],
        "The memory holds no frames at all. There is no frame in the time asked for.",
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 15), st.floats(0, 5)), min_size=1, max_size=3), st.booleans()
)
def test_any_spans_give_distinct_frames_in_order_from_within_them(wishes, gated):
    spans = tuple(Span(start, start + length) for start, length in wishes)
    times, _ = shown(FLASHES, Gaze("", spans), gated_frames=gated)
    assert times == sorted(set(times)) and len(times) <= 12
    assert all(any(s.from_s - 0.11 <= t <= s.to_s + 0.11 for s in spans) for t in times)
    assert bool(times) == any(span.from_s <= 10 for span in spans)


def test_a_stalled_camera_does_not_pass_for_a_still_scene():
    _, text = shown(FLASHES[:8] + FLASHES[40:], Gaze("", (Span(2, 7),), (LAMP,)))
    assert "no frames from 2.0 to 7.0 s: anything may have happened" in text
