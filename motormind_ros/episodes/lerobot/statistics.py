"""The statistics with which LeRobot normalises a feature."""

from typing import Any

import numpy as np

from motormind_ros.core.geometry import Array

_QUANTILES = {"q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_LEVELS = np.arange(256) / 255


def of_numbers(values: Any) -> dict[str, list[Any]]:
    """For each column of (frames,) or (frames, n)."""
    rows = np.asarray(values, dtype=float).reshape(len(values), -1)
    found = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    found |= {name: np.quantile(rows, share, axis=0) for name, share in _QUANTILES.items()}
    return {name: each.tolist() for name, each in found.items()} | {"count": [len(rows)]}


def of_pixels(histogram: Array, frames: int) -> dict[str, list[Any]]:
    """For each colour, from 0 to 1 and of shape (3, 1, 1), from counts (3, 256)."""
    shares = histogram / histogram.sum(axis=1, keepdims=True)
    mean, seen = shares @ _LEVELS, histogram > 0
    found = {
        "min": _LEVELS[seen.argmax(axis=1)],
        "max": _LEVELS[::-1][seen[:, ::-1].argmax(axis=1)],
        "mean": mean,
        "std": np.sqrt((shares * (_LEVELS - mean[:, None]) ** 2).sum(axis=1)),
    }
    for name, share in _QUANTILES.items():
        found[name] = _LEVELS[(shares.cumsum(axis=1) >= share).argmax(axis=1)]
    shaped = {name: each.reshape(3, 1, 1).tolist() for name, each in found.items()}
    return shaped | {"count": [frames]}
