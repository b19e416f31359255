"""The stand-in reads a cropped frame as it is told to: in its place on the last whole one."""

import re
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

_REGION = re.compile(r"only across (\d+) to (\d+)%, down (\d+) to (\d+)%")


def whole_images(parts: Sequence[str | bytes]) -> Iterator[bytes]:
    """The images among a request's parts. A crop that leaves out a change matches no frame."""
    whole, label, region = b"", "", None
    for part in parts:
        if isinstance(part, str):
            label, region = part, _REGION.search(part) or region
        elif region and label.endswith(", crop"):
            yield _pasted(part, whole, *(int(each) / 100 for each in region.groups()))
        else:
            yield (whole := part)


def _pasted(crop: bytes, whole: bytes, *shares: float) -> bytes:
    part, image = (
        cv2.imdecode(np.frombuffer(e, np.uint8), cv2.IMREAD_COLOR) for e in (crop, whole)
    )
    assert part is not None and image is not None
    left, right = (round(each * image.shape[1]) for each in shares[:2])
    top, bottom = (round(each * image.shape[0]) for each in shares[2:])
    part = cv2.resize(part, (right - left, bottom - top))
    ratios = (part + 1.0) / (image[top:bottom, left:right] + 1.0)
    edge = np.vstack([ratios[0], ratios[-1], ratios[:, 0], ratios[:, -1]])
    image = np.clip(np.rint(image * np.median(edge, axis=0)), 0, 255).astype(np.uint8)  # exposure
    image[top:bottom, left:right] = part
    return cv2.imencode(".bmp", image)[1].tobytes()
