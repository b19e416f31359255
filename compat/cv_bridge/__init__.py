"""The calls of ROS 2's cv_bridge that motormind_ros makes, for installs that have no ROS.

Passthrough only. colcon never installs this: there, the real package is used.
"""

import array
from typing import Any

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

_LAYOUTS = {
    "mono8": ("u1", 1),
    "mono16": ("u2", 1),
    "rgb8": ("u1", 3),
    "bgr8": ("u1", 3),
    "rgba8": ("u1", 4),
    "bgra8": ("u1", 4),
    "8UC1": ("u1", 1),
    "8UC3": ("u1", 3),
    "16UC1": ("u2", 1),
    "32FC1": ("f4", 1),
}


class CvBridgeError(TypeError):
    """An image that cannot be converted."""


def _passthrough_only(encoding: str) -> None:
    if encoding != "passthrough":
        raise CvBridgeError(f"cannot convert to {encoding}: ask for passthrough and use OpenCV")


class CvBridge:
    def imgmsg_to_cv2(self, img_msg: Image, desired_encoding: str = "passthrough") -> Any:
        _passthrough_only(desired_encoding)
        if img_msg.encoding not in _LAYOUTS:
            raise CvBridgeError(f"unknown encoding {img_msg.encoding!r}")
        code, channels = _LAYOUTS[img_msg.encoding]
        sent = np.dtype((">" if img_msg.is_bigendian else "<") + code)
        pixels = np.ndarray(
            (img_msg.height, img_msg.width, channels),
            sent,
            img_msg.data,
            strides=(img_msg.step, channels * sent.itemsize, sent.itemsize),
        )
        return np.ascontiguousarray(pixels[..., 0] if channels == 1 else pixels, dtype=code)

    def compressed_imgmsg_to_cv2(
        self, cmprs_img_msg: CompressedImage, desired_encoding: str = "passthrough"
    ) -> Any:
        """None if the data is no picture, as with the real package."""
        import cv2

        _passthrough_only(desired_encoding)
        return cv2.imdecode(np.frombuffer(cmprs_img_msg.data, np.uint8), cv2.IMREAD_UNCHANGED)

    def cv2_to_imgmsg(self, cvim: Any, encoding: str = "passthrough", header: Any = None) -> Image:
        """`encoding` labels the pixels; it never converts them."""
        layout = (cvim.dtype.str[1:], cvim.shape[2] if cvim.ndim == 3 else 1)
        fitting = [name for name, each in _LAYOUTS.items() if each == layout]
        if not fitting or encoding not in ("passthrough", *fitting):
            raise CvBridgeError(f"a {cvim.dtype} array of shape {cvim.shape} is not {encoding}")
        message = Image(
            height=cvim.shape[0],
            width=cvim.shape[1],
            encoding=fitting[-1] if encoding == "passthrough" else encoding,
            is_bigendian=int(cvim.dtype.str[0] == ">"),
            step=cvim.shape[1] * layout[1] * cvim.itemsize,
            data=array.array("B", cvim.tobytes()),
        )
        if header is not None:
            message.header = header
        return message
