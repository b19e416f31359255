"""openpi's messages: msgpack, in which an array is a map of its bytes, type and shape."""

import io
import math
import re
from typing import Any

import msgpack
import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from motormind_ros.core.errors import Code, MotorMindError
from motormind_ros.core.policy.mapping import Image, PolicyMapping
from motormind_ros.core.policy.request import Chunk, PolicyRequest

_NUMBERS = re.compile(r"[<>|=]?(f[248]|[iu][1248])")
_MAX_VALUE = 1e6  # no action is as large, and sums of smaller ones stay finite
_SMOOTH = Pillow.Resampling.BILINEAR  # as openpi's own clients resize


def packed(request: PolicyRequest, mapping: PolicyMapping) -> bytes:
    """The observation, with each image as its mapping asks and each state as 32-bit floats."""
    arrays = {key: _pixels(view.jpeg, mapping.images[key]) for key, view in request.images.items()}
    arrays |= {key: np.array(values, np.float32) for key, values in request.state.items()}
    fields = {
        key: {
            b"__ndarray__": True,
            b"data": array.tobytes(),
            b"dtype": array.dtype.str,
            b"shape": array.shape,
        }
        for key, array in arrays.items()
    }
    return bytes(msgpack.packb(fields | request.text))


def unpacked(data: bytes) -> dict[Any, Any]:
    """A message's map, with its arrays left as maps. Raises `MotorMindError`."""
    try:
        fields = msgpack.unpackb(data, strict_map_key=False)
    except (ValueError, TypeError, msgpack.UnpackException):
        raise _malformed("is not msgpack") from None
    if not isinstance(fields, dict):
        raise _malformed("is not a map")
    return fields


def chunk_in(reply: dict[Any, Any], mapping: PolicyMapping) -> Chunk:
    """The actions to run. Raises `MotorMindError` if any is faulty, even one that would not run."""
    key, size = mapping.actions.key, mapping.action_size
    if key not in reply:
        raise _malformed(f"has no '{key}'; its keys are {list(reply)!r:.200}")
    rows = np.atleast_2d(_numbers(reply[key], key))
    if rows.ndim != 2 or not len(rows) or rows.shape[1] != size:
        raise _malformed(
            f"has '{key}' of shape {rows.shape}, and the mapping needs (steps, {size})"
        )
    if not (np.abs(rows) < _MAX_VALUE).all():
        raise _malformed(f"has a number in '{key}' that is not finite, or over {_MAX_VALUE:g}")
    return Chunk(tuple(map(tuple, rows[: mapping.actions.run].tolist())))


def _numbers(value: Any, key: str) -> Any:
    """From an array's map, or from nested lists."""
    try:
        if not isinstance(value, dict):
            array = np.array(value)
        elif _NUMBERS.fullmatch(value[b"dtype"]):
            array = np.frombuffer(value[b"data"], value[b"dtype"])
            if math.prod(map(int, value[b"shape"][:3])) != array.size:
                raise ValueError
            array = array.reshape(value[b"shape"])
        else:
            raise ValueError
        with np.errstate(invalid="ignore"):
            return array.astype(float, casting="same_kind")
    except (KeyError, OverflowError, TypeError, ValueError):
        raise _malformed(f"has no array of numbers in '{key}'") from None


def _pixels(jpeg: bytes, image: Image) -> Any:
    picture, size = Pillow.open(io.BytesIO(jpeg)).convert("RGB"), (image.size_px, image.size_px)
    if image.fit == "stretch":
        picture = picture.resize(size, _SMOOTH)
    else:
        picture = (ImageOps.pad if image.fit == "pad" else ImageOps.fit)(picture, size, _SMOOTH)
    return np.asarray(picture)[:: -1 if image.upside_down else 1, :: -1 if image.mirror else 1]


def _malformed(problem: str) -> MotorMindError:
    return MotorMindError(Code.MODEL_REPLY, f"the policy server's reply {problem}")
