"""An object's colours, by which code finds it again without asking the model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Colours = NDArray[np.uint8]  # red, green and blue along the last axis

_DARK = 60.0  # added to every sum of channels, so that noise gives black no hue
_SHAPE = (44, 44, 10)  # blue to red, magenta to green, dark to light
_HUE_STEP = 0.04
_OCTAVE_STEP = 0.4  # shading changes lightness far more than hue
_LEAST_SHARE = 0.03
_OVER_BACKGROUND = 1.5


def _cells(rgb: Colours) -> NDArray[np.intp]:
    red, green, blue = np.moveaxis(rgb, -1, 0).astype(np.float32)
    total = red + green + blue + _DARK
    scale = 1 / (total * _HUE_STEP)
    warm = ((red - blue) * scale + _SHAPE[0] / 2).astype(np.intp)
    leafy = ((green - (red + blue) / 2) * scale + _SHAPE[1] / 2).astype(np.intp)
    light = (np.log2(total / _DARK) / _OCTAVE_STEP).astype(np.intp)
    return (warm * _SHAPE[1] + leafy) * _SHAPE[2] + light


def _shares(rgb: Colours, total: int) -> NDArray[np.float32]:
    """For each cell, the share of `total` that lies in it or next to it."""
    counts = np.bincount(_cells(rgb).ravel(), minlength=int(np.prod(_SHAPE))).astype(np.float32)
    return np.asarray(ndimage.uniform_filter(counts.reshape(_SHAPE), 3).ravel() * 27 / total)


@dataclass(frozen=True, eq=False)
class Appearance:
    shares: NDArray[np.float32]

    @classmethod
    def of(cls, rgb: Colours) -> "Appearance":
        return cls(_shares(rgb, len(rgb)))

    def apart_from(self, background: Colours, total: int) -> "Appearance":
        """Without what is about as common in a background of `total` pixels."""
        common = _shares(background, total)
        return Appearance(self.shares * (self.shares > _OVER_BACKGROUND * common))

    def matches(self, rgb: Colours) -> NDArray[np.bool_]:
        return (self.shares > _LEAST_SHARE)[_cells(rgb)]
