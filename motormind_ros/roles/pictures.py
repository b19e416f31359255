"""Smaller images for a request: scaled down, or cropped to the part that changes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.observations import View

_JPEG_QUALITY = 90
_CELLS, _CELL_PX = 20, 8  # frames are compared on a grid, which a crop follows
_CELL_PCT = 100 // _CELLS
_CHANGED_LEVELS = 20  # of 255, in any colour channel; well under what selects a frame
_MOST_GAIN = 1.25  # of a camera's exposure; more is a change of the light, which may matter
_LEAST_CELLS = 5  # along each side, so that a crop shows where it is
_MOST_SHARE = 0.85  # of the area; a larger crop saves too little
_LEAST_SCALE = 0.5  # a 40 mm cube at 1 m then keeps about 8 pixels of a 512 pixel frame


@dataclass(frozen=True)
class Region:
    """A part of an image, in percent from its top-left corner."""

    left: int
    top: int
    right: int
    bottom: int


def scaled(view: View, size_px: int) -> View:
    """The view with its longer side at most `size_px`."""
    if (share := size_px / max(view.width, view.height)) >= 1:
        return view
    size = max(round(view.width * share), 1), max(round(view.height * share), 1)
    return _with_pixels(view, cv2.resize(_pixels(view), size, interpolation=cv2.INTER_AREA))


def with_small_context(views: Sequence[View], main: Collection[str], size_px: int) -> list[View]:
    """The `main` cameras' views as they are, and the others at most `size_px` long.

    If none of those cameras has given a view, all stay as they are.
    """
    if not any(each.camera in main for each in views):
        return list(views)
    return [each if each.camera in main else scaled(each, size_px) for each in views]


def sharing(frames: Sequence[View], whole: View) -> list[View]:
    """The frames that follow `whole`, scaled alike to share its pixels, but by half at most."""
    pixels = max(sum(each.width * each.height for each in frames), 1)
    share = max(math.sqrt(whole.width * whole.height / pixels), _LEAST_SCALE)
    return [scaled(each, round(share * max(each.width, each.height))) for each in frames]


def changing_region(frames: Sequence[View]) -> Region | None:
    """The part outside which every frame equals the first. None if that is most of the image."""
    sizes = {(each.width, each.height) for each in frames}
    side = _CELLS * _CELL_PX
    if len(frames) < 2 or len(sizes) > 1 or min(min(sizes)) < side:
        return None
    first, *later = (
        cv2.resize(_pixels(each), (side, side), interpolation=cv2.INTER_AREA) for each in frames
    )
    apart = np.stack([np.abs(first - _exposed_as(first, each)) for each in later])
    rows, columns = np.nonzero(apart.max(axis=(0, 3)) > _CHANGED_LEVELS)
    if not len(rows):
        return None
    (left, right), (top, bottom) = _cells(columns), _cells(rows)
    if (right - left) * (bottom - top) > _MOST_SHARE * _CELLS**2:
        return None
    return Region(*(each * _CELL_PCT for each in (left, top, right, bottom)))


def cropped(view: View, region: Region) -> View:
    """That part of the view, at the same resolution."""
    left, right = (round(each * view.width / 100) for each in (region.left, region.right))
    top, bottom = (round(each * view.height / 100) for each in (region.top, region.bottom))
    return _with_pixels(view, _pixels(view)[top:bottom, left:right])


def _exposed_as(first: cv2.typing.MatLike, later: cv2.typing.MatLike) -> NDArray[np.float64]:
    """The later pixels, without the drift of the camera's exposure and white balance."""
    gains = np.median((first + 1.0) / (later + 1.0), axis=(0, 1))
    return np.asarray(later * np.clip(gains, 1 / _MOST_GAIN, _MOST_GAIN), float)


def _cells(changed_px: NDArray[np.intp]) -> tuple[int, int]:
    """The cells along one side that cover these pixels, and one more at each end."""
    low, high = int(changed_px.min()) // _CELL_PX - 1, int(changed_px.max()) // _CELL_PX + 2
    count = min(max(high - low, _LEAST_CELLS), _CELLS)
    low = min(max((low + high - count) // 2, 0), _CELLS - count)
    return low, low + count


def _pixels(view: View) -> cv2.typing.MatLike:
    pixels = cv2.imdecode(np.frombuffer(view.jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert pixels is not None
    return pixels


def _with_pixels(view: View, pixels: cv2.typing.MatLike) -> View:
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
    return replace(view, width=pixels.shape[1], height=pixels.shape[0], jpeg=jpeg)
