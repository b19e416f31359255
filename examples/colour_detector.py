#!/usr/bin/env python3
"""Finds the twin's tabletop objects by colour, and publishes them as vision_msgs detections.

    motormind run "put the corn in the box" --sim tabletop \
        -p grounding.source:=detections --with "python examples/colour_detector.py"

It imports nothing of motormind_ros. Replace `detect` with your own detector.
"""

import contextlib
from collections.abc import Iterator

import cv2
import numpy as np
import rclpy
from cv_bridge import CvBridge
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

CAMERAS = ["/camera/scene", "/camera/side", "/camera/wrist"]
# For each class: its least size in pixels, and ranges of hue (0 to 180), saturation and value.
# The first range tells it from the rest. Any other is a part of it, where the two touch.
CLASSES = {
    "blue cube": (60, [((105, 150, 45), (122, 255, 255))]),
    "yellow corn": (60, [((19, 170, 80), (30, 255, 255)), ((31, 120, 50), (65, 255, 255))]),
    "battery": (12, [((8, 184, 70), (13, 255, 255)), ((0, 0, 0), (180, 110, 45))]),
    "white bowl": (400, [((0, 0, 100), (180, 42, 255))]),
    "brown box": (400, [((13, 135, 35), (17, 180, 190))]),
}
# The robot and the wall are white too, but they reach the image's edge.
WHOLLY_IN_VIEW = {"white bowl"}
WOOD_RANGE, WOOD_RGB = ((8, 45, 120), (28, 125, 255)), (201, 175, 138)


def balanced(rgb: np.ndarray) -> np.ndarray:
    """Undoes the camera's exposure and white balance, by the table's known colour."""
    few = np.ascontiguousarray(rgb[::8, ::8])
    wood = few[cv2.inRange(cv2.cvtColor(few, cv2.COLOR_RGB2HSV), *WOOD_RANGE) > 0]
    return cv2.transform(rgb, np.diag(WOOD_RGB / np.median(wood, axis=0))) if len(wood) else rgb


def detect(rgb: np.ndarray) -> Iterator[tuple[str, tuple[int, int, int, int]]]:
    """Each class that is in view, with the left, top, width and height of its largest patch."""
    hsv = cv2.cvtColor(cv2.blur(balanced(rgb), (3, 3)), cv2.COLOR_RGB2HSV)
    for label, (least_px, ranges) in CLASSES.items():
        masks = [cv2.inRange(hsv, low, high) for low, high in ranges]
        telling = cv2.morphologyEx(masks[0], cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        whole = np.maximum.reduce([telling, *masks[1:]])
        whole = cv2.morphologyEx(whole, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
        _, patches = cv2.connectedComponents(whole)
        votes = np.bincount(patches[telling > 0], minlength=patches.max() + 1)
        if label in WHOLLY_IN_VIEW:
            votes[np.r_[patches[0], patches[-1], patches[:, 0], patches[:, -1]]] = 0
        if votes.max() >= least_px:
            yield label, cv2.boundingRect((patches == votes.argmax()).view(np.uint8))


def detections_in(image: Image) -> Detection2DArray:
    # The image's header says which camera the boxes are from, and when. Send empty arrays too.
    array = Detection2DArray(header=image.header)
    pixels = CvBridge().imgmsg_to_cv2(image)
    rgb = pixels if image.encoding == "rgb8" else cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    for label, (left, top, width, height) in detect(rgb):
        result = ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = label, 1.0
        found = Detection2D(header=image.header, results=[result])
        found.bbox.center.position.x = left + width / 2
        found.bbox.center.position.y = top + height / 2
        found.bbox.size_x, found.bbox.size_y = float(width), float(height)
        array.detections.append(found)
    return array


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("colour_detector", namespace="/motormind")
    publish = node.create_publisher(Detection2DArray, "detections_2d", 10).publish
    for prefix in node.declare_parameter("cameras", CAMERAS).value:
        topic = f"{prefix}/color/image_raw"
        node.create_subscription(Image, topic, lambda image: publish(detections_in(image)), 2)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
