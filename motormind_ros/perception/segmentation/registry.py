"""The segmenters that `perception.segmenter` can name."""

from collections.abc import Callable

from motormind_ros.core.errors import UsageError
from motormind_ros.core.settings.perception import PerceptionSettings
from motormind_ros.perception.segmentation.geometric import GeometricSegmenter
from motormind_ros.perception.segmentation.interface import Segmenter

SEGMENTERS: dict[str, Callable[[PerceptionSettings], Segmenter]] = {
    "geometric": lambda _: GeometricSegmenter(),
}


def make_segmenter(settings: PerceptionSettings) -> Segmenter:
    """The one that the settings name."""
    if (make := SEGMENTERS.get(settings.segmenter.lower())) is None:
        raise UsageError(
            f"perception.segmenter is {settings.segmenter!r:.40}; choose {' or '.join(SEGMENTERS)}"
        )
    return make(settings)
