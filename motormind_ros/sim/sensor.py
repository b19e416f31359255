"""What a D455 does to a perfect view: its lens, and the noise of its colour and stereo depth.

The magnitudes come from data sheets and user reports. None was fitted to a real camera.
"""

import math
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.settings.sim import SimSettings
from motormind_ros.perception.camera.frame import Intrinsics
from motormind_ros.sim.mjcf import Image
from motormind_ros.sim.render import Pinhole

Depth = NDArray[np.float32]

_D455_DISTORTION = (-0.057, 0.068, 0.0004, 0.0007, -0.022)
_CENTRE_OFFSET_PX = (2.4, -1.7)  # a real principal point is never in the middle
_MAX_DEPTH_M = 6.0
_EDGE_M = 0.015  # the least jump in depth that troubles the stereo matcher
_SHADOW_PX = 3
_GRAIN_PX = 4  # stereo matches windows, so neighbouring pixels err together
_SPARE_PX = 128


class Lens:
    """Warps a pinhole view, which is bottom row first, into the camera's distorted image."""

    def __init__(self, settings: SimSettings) -> None:
        width, height = settings.image_width_px, settings.image_height_px
        focal = height / 2 / math.tan(math.radians(settings.vertical_fov_deg) / 2)
        cx, cy = np.array([width - 1, height - 1]) / 2 + _CENTRE_OFFSET_PX
        distortion = tuple(settings.distortion * each for each in _D455_DISTORTION)
        self.intrinsics = Intrinsics(width, height, focal, focal, float(cx), float(cy), distortion)
        pixels = np.mgrid[:height, :width][::-1].reshape(2, -1).T
        flat = self.intrinsics.rays(pixels)[:, :2].reshape(height, width, 2) * (focal, -focal)
        half = np.ceil(np.abs(flat).max(axis=(0, 1))).astype(int) + 1
        self.pinhole = Pinhole(2 * int(half[0]), 2 * int(half[1]), focal)
        self._source = (flat + half - 0.5).astype(np.float32)
        self._nearest = np.rint(self._source).astype(np.int16)

    def blend(self, view: Image) -> Image:
        return np.asarray(cv2.remap(view, self._source, None, cv2.INTER_LINEAR))

    def pick(self, view: NDArray[Any]) -> NDArray[Any]:
        """For depths and ids, which must not be averaged."""
        return np.asarray(cv2.remap(view, self._nearest, None, cv2.INTER_NEAREST))


class Noise:
    """Each frame takes a random window of fields drawn once, which costs far less than a draw."""

    def __init__(self, settings: SimSettings, random: np.random.Generator) -> None:
        self._settings, self._random = settings, random
        self._size = (settings.image_height_px, settings.image_width_px)
        height, width = self._size[0] + _SPARE_PX, self._size[1] + _SPARE_PX

        def field(grain_px: int) -> Depth:
            coarse = random.standard_normal((height // grain_px, width // grain_px), np.float32)
            smooth = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)
            return np.asarray(smooth / smooth.std())

        speckle = random.standard_normal((height, width, 3), np.float32) * settings.colour_noise
        self._speckle = np.rint(speckle).astype(np.int8)
        self._error = field(_GRAIN_PX) * np.float32(settings.depth_noise_at_1m_m)
        patches = field(2 * _GRAIN_PX)
        self._error[patches < np.quantile(patches, settings.depth_holes)] = np.nan

    def matched(self, depth_m: Depth) -> Depth:
        """The faults that stay the same for as long as the view does. Changes its argument."""
        if self._settings.depth_edge_artefacts:
            # The second imager cannot see the background just to the left of a nearer surface.
            hidden = depth_m[:, :-_SHADOW_PX] - depth_m[:, _SHADOW_PX:] > 2 * _EDGE_M
            spread = cv2.morphologyEx(depth_m, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
            np.copyto(depth_m, cv2.blur(depth_m, (3, 3)), where=spread > _EDGE_M)
            depth_m[:, :-_SHADOW_PX][hidden] = np.nan
        depth_m[(depth_m < self._settings.min_depth_m) | (depth_m > _MAX_DEPTH_M)] = np.nan
        return depth_m

    def colour(self, rgb: Image) -> Image:
        return np.asarray(cv2.add(rgb, self._window(self._speckle), dtype=cv2.CV_8U))

    def depth_mm(self, depth_m: Depth) -> NDArray[np.uint16]:
        """As the driver gives it: 0 where there is no measurement."""
        millimetres = self._window(self._error) * depth_m
        millimetres += 1
        millimetres *= depth_m
        cv2.patchNaNs(millimetres, 0)
        return np.asarray(cv2.multiply(millimetres, 1000.0, dtype=cv2.CV_16U))

    def _window(self, field: NDArray[Any]) -> NDArray[Any]:
        top, left = self._random.integers(_SPARE_PX, size=2)
        return field[top : top + self._size[0], left : left + self._size[1]]
