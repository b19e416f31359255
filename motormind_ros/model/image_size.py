"""The size at which a model sees a view, and its boxes read back against that size."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

from PIL import Image

from motormind_ros.core.asking import Rejected
from motormind_ros.core.observations import View
from motormind_ros.core.settings.model import Endpoint

JPEG_QUALITY = 90


def sent_size(view: View, endpoint: Endpoint) -> tuple[int, int]:
    """Pixel boxes refer to the picture after the server's resizing, so leave it none to do."""
    short, long = sorted((view.width, view.height))
    shrink = min(1.0, endpoint.image_max_px / long, endpoint.image_short_px / short)
    step = endpoint.image_multiple_px
    width, height = (max(1, round(side * shrink) // step) for side in (view.width, view.height))
    return width * step, height * step


def resized(view: View, endpoint: Endpoint) -> View:
    """The view at its `sent_size`."""
    size = sent_size(view, endpoint)
    if size == (view.width, view.height):
        return view
    jpeg = io.BytesIO()
    with Image.open(io.BytesIO(view.jpeg)) as picture:
        picture.resize(size, Image.Resampling.LANCZOS).save(jpeg, "JPEG", quality=JPEG_QUALITY)
    return replace(view, width=size[0], height=size[1], jpeg=jpeg.getvalue())


@dataclass(frozen=True)
class BoxConvention:
    """Four numbers do not reveal their convention, so it is a setting and never a guess."""

    endpoint: Endpoint

    def describe(self, view: View) -> str:
        """The sentence that tells the model how to write a box on this view."""
        width, height = self._extent(view)
        order = "[y1, x1, y2, x2]" if self._y_first else "[x1, y1, x2, y2]"
        pixels = " in pixels" if self.endpoint.boxes.endswith("pixels") else ""
        return (
            f"Write a box as {order}{pixels}, top-left corner first, where x runs from 0 at the "
            f"picture's left to {width} at its right edge, and y to {height} at its bottom edge."
        )

    def to_unit(self, box: Sequence[float], view: View) -> tuple[float, float, float, float]:
        """Left, top, right and bottom as fractions of the view. Raises `Rejected`."""
        if len(box) != 4:
            raise Rejected(f"a box has 4 numbers, not {len(box)}. {self.describe(view)}")
        left, top, right, bottom = (box[1], box[0], box[3], box[2]) if self._y_first else box
        width, height = self._extent(view)
        if not (0 <= left < right <= width and 0 <= top < bottom <= height):
            raise Rejected(
                f"the box {list(box)} is empty, reversed or outside the picture. "
                + self.describe(view)
            )
        return left / width, top / height, right / width, bottom / height

    @property
    def _y_first(self) -> bool:
        return self.endpoint.boxes.startswith("yxyx")

    def _extent(self, view: View) -> tuple[int, int]:
        scales = {"1000": (1000, 1000), "unit": (1, 1), "pixels": sent_size(view, self.endpoint)}
        return scales[self.endpoint.boxes.partition("_")[2]]
