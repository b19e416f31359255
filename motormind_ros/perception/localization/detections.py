"""An outside detector as the `BoxSource`. Its boxes are chosen by label, or by the model."""

import math
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from motormind_ros.core.detections import Detected, Detections
from motormind_ros.core.errors import MotorMindError
from motormind_ros.core.geometry import Array, Pose
from motormind_ros.core.settings.grounding import GroundingSettings
from motormind_ros.core.values import EventKind, Narrator
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.boxes import (
    EVERYTHING,
    BoxSource,
    Detection,
    Query,
    Wanted,
    overlap,
)
from motormind_ros.perception.scene.robot_geometry import corners

DetectionSource = Callable[[Query], Awaitable[Detections]]

_LEAST_OVERLAP = 0.25  # between the model's box and the detection that it means
_SAME_OVERLAP = 0.5
_MOST_LABELS = 12  # in a message


def upright_box(centre: Array, size: Array, turn_rad: float) -> Array:
    """Left, top, right and bottom around a rotated box. NaN for one that has no area."""
    if not (np.isfinite([*centre, *size, turn_rad]).all() and (size > 0).all()):
        return np.full(4, np.nan)
    cos, sin = abs(math.cos(turn_rad)), abs(math.sin(turn_rad))
    half = np.array([[cos, sin], [sin, cos]]) @ size / 2
    return np.concatenate([centre - half, centre + half])


def fractions_of(box: Array, image_px: Array) -> Array | None:
    """A box of pixels as fractions of the image. None if it cannot be of this image."""
    centre, size = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    if not ((size > 1).all() and (centre >= 0).all() and (centre <= image_px).all()):
        return None
    return np.clip(box / np.tile(image_px, 2), 0, 1)


def box_of_cuboid(pose: Pose, size_m: Array, posed: PosedFrame) -> Array | None:
    """The box around a base-frame cuboid, in image fractions. None if it is out of view."""
    if not posed.shows(pose.position):
        return None
    return np.clip(
        (posed.box_around(corners(pose, size_m)) + 0.5) / np.tile(posed.size_px, 2), 0, 1
    )


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.casefold()))


def _boxes(objects: Sequence[Detected]) -> tuple[tuple[float, float, float, float], ...]:
    return tuple(_four(each.box) for each in objects)


def _four(box: Sequence[float]) -> tuple[float, float, float, float]:
    left, top, right, bottom = box
    return left, top, right, bottom


def _shared(one: Sequence[float], two: Sequence[float]) -> float:
    return overlap(np.array(one), np.array(two))


def _distinct(first: Detected, rest: Sequence[Detected]) -> list[Detected]:
    """Two detectors may report one object, and it must be counted once."""
    kept = [first]
    for each in rest:
        if all(_shared(each.box, other.box) < _SAME_OVERLAP for other in kept):
            kept.append(each)
    return kept[1:]


def _best(wanted: Wanted, fitting: Sequence[Detected]) -> Detected:
    """Among look-alikes, the one where the object is expected; else the surest."""
    if (expected := wanted.expected) is None:
        return max(fitting, key=lambda each: each.score)
    return min(fitting, key=lambda each: math.dist(np.reshape(each.box, (2, 2)).mean(0), expected))


async def _objects(offered: DetectionSource, query: Query) -> tuple[Detected, ...]:
    detections = await offered(query)
    if detections.failure.code:
        raise MotorMindError(detections.failure.code, detections.failure.message)
    return detections.objects


class ByLabel:
    """A `BoxSource` that takes a detection whose label has every word of the phrase.

    The other way round would be unsafe: `bowl` is in "the cube beside the bowl", and a label
    `cube` cannot vouch for "red cube".
    """

    def __init__(
        self, offered: DetectionSource, settings: GroundingSettings, tell: Narrator
    ) -> None:
        self._offered, self._settings, self._tell = offered, settings, tell
        self._mission = ""
        self._mentioned: set[str] = set()

    async def find(self, query: Query) -> dict[str, Detection]:
        """See `BoxSource`. Raises `MotorMindError` if the detections could not be had."""
        objects = await _objects(self._offered, query)
        if query.ids.mission != self._mission:
            self._mission, self._mentioned = query.ids.mission, set()
        found = {}
        for wanted in query.wanted:
            if fitting := self._fitting(wanted.phrase, objects):
                best = _best(wanted, fitting)
                rest = [each for each in fitting if wanted.every and each is not best]
                first, *others = (self._named(each) for each in (best, *_distinct(best, rest)))
                found[wanted.phrase] = replace(first, others=tuple(others), listed=_boxes(objects))
            elif objects and wanted.phrase not in self._mentioned:
                labels = ", ".join(sorted({each.label for each in objects})[:_MOST_LABELS])
                self._tell(
                    query.ids,
                    EventKind.INFO,
                    f"camera '{query.view.camera}' has no detection called '{wanted.phrase}', only"
                    f" {labels}; grounding.names gives a class more names",
                )
            if objects:
                self._mentioned.add(wanted.phrase)
        return found

    def _named(self, chosen: Detected) -> Detection:
        label = next(iter(self._settings.names_of(chosen.label)), chosen.label)
        return Detection(label, _four(chosen.box))

    def _fitting(self, phrase: str, objects: Sequence[Detected]) -> list[Detected]:
        if phrase == EVERYTHING:
            return list(objects)
        words = _words(phrase)
        names = {
            label: [_words(name) for name in (label, *self._settings.names_of(label))]
            for label in {each.label for each in objects}
        }
        exact = [each for each in objects if words in names[each.label]]
        wider = [each for each in objects if any(words < name for name in names[each.label])]
        return (exact or wider) if words else []


@dataclass(frozen=True)
class ByModel:
    """A `BoxSource` that takes the detection which most overlaps the model's own box."""

    offered: DetectionSource
    model: BoxSource

    async def find(self, query: Query) -> dict[str, Detection]:
        """See `BoxSource`. Raises `MotorMindError` if the detections could not be had."""
        objects = await _objects(self.offered, query)
        found = {}
        for phrase, meant in (await self.model.find(query) if objects else {}).items():
            labels: dict[Detected, str] = {}
            for pointed in meant, *meant.others:
                shares = [_shared(each.box, pointed.box) for each in objects]
                if max(shares) >= _LEAST_OVERLAP:
                    labels.setdefault(objects[int(np.argmax(shares))], pointed.label)
            if labels:
                first, *others = (Detection(label, _four(of.box)) for of, label in labels.items())
                found[phrase] = replace(first, others=tuple(others), listed=_boxes(objects))
        return found
