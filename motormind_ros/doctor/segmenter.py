"""Checks that the chosen segmenter can start, and times SAM on one image."""

import contextlib
import time

import numpy as np

from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.findings import Finding
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.segmentation.interface import PointPrompt
from motormind_ros.perception.segmentation.registry import SEGMENTERS
from motormind_ros.perception.segmentation.sam import SamSegmenter

_IMAGE = (480, 848, 3)  # SAM's time does not depend on the size or the content


async def check_segmenter(settings: PerceptionSettings) -> list[Finding]:
    """Nothing for a segmenter that loads no model. This also downloads SAM's weights."""
    try:
        SEGMENTERS.get(settings.segmenter)
        if settings.segmenter != "sam2":
            return []
        with contextlib.closing(SamSegmenter(settings.sam)) as sam:
            started_s = time.monotonic()
            await sam.masks(np.zeros(_IMAGE, np.uint8), (PointPrompt(np.zeros(2)),))
            took_s = time.monotonic() - started_s
    except MotorMindError as error:
        detail, _, fix = error.message.rpartition("; ")
        return [Finding("segmenter", "failed", detail or fix, detail and fix)]
    detail = f"{settings.sam.model} on {sam.device}: {took_s:.1f} s for its first image"
    return [Finding("segmenter", "ok", detail)]
