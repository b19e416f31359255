"""The stand-in as it points: true points as boxes in the images of a request that show them."""

from typing import Any

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.sim.stand_in.frame_lookup import FrameTruth
from motormind_ros.sim.stand_in.locator import noisy_box, written
from motormind_ros.sim.stand_in.question import Question

_HALF_SIDE = 0.012  # of a point's box, as a share of the image
_FLAT_M = 0.025  # a lower object hides nothing that matters
_ON_M = 0.02  # nor does one that the point is on, or a button's length from


def place(text: str, **given: Any) -> dict[str, Any]:
    """A place of the planner's reply, by objects and offsets."""
    return {"text": text, "along_pct": 50} | given


def marked(question: Question, text: str, point_m: Array) -> dict[str, Any]:
    """A place of the planner's reply, with boxes in the first two images that show the point."""
    keys = [("camera", "box"), ("second_camera", "second_box")]
    boxes: dict[str, Any] = {}
    shown = [(e, at) for e in question.seen("now") if (at := _spot(e, point_m)) is not None]
    for (camera, box), (truth, (x, y)) in zip(keys, shown, strict=False):
        if convention := question.box_convention(truth.camera):
            drawn = x - _HALF_SIDE, y - _HALF_SIDE, x + _HALF_SIDE, y + _HALF_SIDE
            if question.noisy:
                drawn = noisy_box(drawn, question.chance(f"{text} {truth.camera}"))
            boxes |= {camera: truth.camera, box: written(drawn, convention)}
    return place(text, **boxes)


def _spot(truth: FrameTruth, point_m: Array) -> tuple[float, float] | None:
    """Where an image shows a point, unless that is outside it or within a taller object's box."""
    if truth.project is None:
        return None
    spot = truth.project(point_m)
    if not ((spot > _HALF_SIDE) & (spot < 1 - _HALF_SIDE)).all():
        return None
    for name, state in truth.objects.items():
        top_m, box = state.pose.position[2] + state.size_m[2] / 2, np.array(truth.boxes[name])
        on_it = (np.abs(state.pose.inverse().apply(point_m)) < state.size_m / 2 + _ON_M).all()
        if (
            not on_it
            and top_m > point_m[2] + _FLAT_M
            and ((box[:2] < spot) & (spot < box[2:])).all()
        ):
            return None
    return float(spot[0]), float(spot[1])
