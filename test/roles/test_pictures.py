"""A request's frames are cropped only where that hides no change."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from motormind_ros.core.memory import Footage
from motormind_ros.core.observations import Mount, View
from motormind_ros.roles.memory_context import footage_parts
from motormind_ros.roles.pictures import changing_region, scaled, with_small_context
from motormind_ros.sim.stand_in.crops import whole_images


def frame(*spots, gain=1.0):
    pixels = np.full((384, 512, 3), (110, 150, 190), float)
    for x, y in spots:
        pixels[y : y + 8, x : x + 8] = 30
    jpeg = cv2.imencode(".jpg", (pixels * gain).astype(np.uint8))[1].tobytes()
    return View("scene", Mount.FIXED, 512, 384, jpeg)


def pixels_of(image):
    return cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR).astype(int)


@pytest.mark.parametrize("spot", [(0, 0), (250, 180), (504, 376)])
def test_the_first_frame_and_the_crops_hold_every_frame_whatever_the_exposure(spot):
    frames = frame((300, 100)), frame(spot, gain=1.1), frame((300, 100), (330, 120), gain=0.9)
    parts = footage_parts(Footage(frames))
    first, *crops = (each for each in parts if isinstance(each, View))
    assert first is frames[0] and all(each.width * each.height < 512 * 384 / 2 for each in crops)
    restored = whole_images([getattr(each, "jpeg", each) for each in parts])
    for image, sent in zip(restored, frames, strict=True):
        assert np.abs(pixels_of(image) - pixels_of(sent.jpeg)).max() < 40


@pytest.mark.parametrize("later", [frame(gain=0.4), frame((0, 0), (504, 376)), frame()])
def test_frames_stay_whole_if_the_light_or_everything_or_nothing_changes(later):
    assert changing_region([frame(), later]) is None


def test_a_view_is_scaled_down_and_never_up():
    view = frame()
    assert pixels_of(scaled(view, 256).jpeg).shape == (192, 256, 3)
    assert scaled(view, 640) is view


@pytest.mark.parametrize(("later", "width"), [(1, 512), (2, 362), (11, 256)])
def test_later_frames_share_the_first_ones_pixels_down_to_half_their_size(later, width):
    parts = footage_parts(Footage((frame(), *[frame((0, 0), (504, 376))] * later)))
    assert [each.width for each in parts if isinstance(each, View)] == [512, *[width] * later]


def test_context_is_smaller_only_beside_a_main_view():
    views = frame(), replace(frame(), camera="side")
    assert [each.width for each in with_small_context(views, ["side"], 256)] == [256, 512]
    assert [each.width for each in with_small_context(views, ["dead"], 256)] == [512, 512]
