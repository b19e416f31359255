"""Bounding boxes in images, and the `BoxSource` protocol that gives them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from motormind_ros.core.geometry import Array
from motormind_ros.core.observations import View
from motormind_ros.core.values import Ids
from motormind_ros.perception.camera.posed_frame import PosedFrame
from motormind_ros.perception.localization.solid import Solid
from motormind_ros.perception.segmentation.interface import BoxPrompt, Mask

EVERYTHING = ""  # as a phrase of which `every` object is wanted: all that the source can box
_NESTED = 0.7  # of the smaller box lies in the other if it is of a part, or of the contents


@dataclass(frozen=True)
class Wanted:
    """A phrase whose object is to be boxed, and what is already known of that object."""

    phrase: str
    # For an object that was chosen before, when its phrase alone may no longer single it out:
    label: str = ""
    expected: tuple[float, float] | None = None  # as fractions of the view's width and height
    every: bool = False  # the phrase names a kind, and all objects of that kind are wanted


@dataclass(frozen=True, eq=False)
class Query:
    """A request for boxes in one view."""

    ids: Ids
    view: View
    wanted: tuple[Wanted, ...]
    posed: PosedFrame  # the frame behind the view, with its lens and pose


@dataclass(frozen=True)
class Detection:
    """A labelled bounding box from a `BoxSource`."""

    label: str
    box: tuple[float, float, float, float]  # left, top, right, bottom as fractions of the view
    others: tuple["Detection", ...] = ()  # the rest of the kind, if `every` one was wanted
    # The box of every object in that view, as far as the source knows them:
    listed: tuple[tuple[float, float, float, float], ...] = field(default=(), compare=False)


class BoxSource(Protocol):
    """Grounds phrases in an image: the model, or an outside detector."""

    async def find(self, query: Query) -> Mapping[str, Detection]:
        """The object that each phrase means. A phrase that this view does not show is left out."""
        ...


@dataclass(frozen=True, eq=False)
class Sighting:
    """A detection in the pixels of one posed frame, with its mask once it is segmented."""

    posed: PosedFrame
    label: str
    box: Array  # left, top, right, bottom in the frame's pixels
    mask: Mask | None = None  # a segmenter's, of the whole frame
    neighbours: tuple[Array, ...] = ()  # the boxes of other objects that reach into its own

    @classmethod
    def of(cls, posed: PosedFrame, detection: Detection) -> "Sighting":
        # A fraction counts from the image's corner, and a pixel from the first pixel's centre.
        box, *listed = (
            np.array([detection.box, *detection.listed]) * np.tile(posed.size_px, 2) - 0.5
        )
        neighbours = (
            each
            for each in listed
            if 0 < shared_area(box, each) < _NESTED * min(area(box), area(each))
        )
        return cls(posed, detection.label, box, neighbours=tuple(neighbours))

    @property
    def middle(self) -> Array:
        """The box's centre pixel."""
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def sigma_px(self) -> Array:
        """The standard deviation of each of the box's four edges."""
        return self.posed.noise.box * np.tile(self.posed.size_px, 2)

    @property
    def prompt(self) -> BoxPrompt:
        return BoxPrompt(self.box, self.sigma_px, self.neighbours)

    def fits(self, solid: Solid, error_m: float = 0.0) -> bool:
        """Whether the box is about where the solid's image is, and about as large."""
        image = np.clip(self.posed.box_around(solid.hull()), 0, np.tile(self.posed.size_px, 2))
        slack = self.sigma_px + error_m / 2 / self.posed.metres_per_pixel(solid.centre)
        margin = slack * [-1, -1, 1, 1]
        return overlap(image + margin, self.box + margin) > 0.35

    def window(self, sigmas: float) -> tuple[slice, slice]:
        """The rows and columns of the box, widened by so many edge sigmas."""
        wide = self.box + sigmas * self.sigma_px * [-1, -1, 1, 1]
        limits = np.tile(self.posed.size_px, 2)
        left, top, right, bottom = np.clip(np.rint(wide) + np.array([0, 0, 1, 1]), 0, limits)
        return slice(int(top), int(bottom)), slice(int(left), int(right))


def around(pixels: Array) -> Array:
    """The box that holds these pixels (N, 2) whole."""
    return np.concatenate([pixels.min(axis=0) - 0.5, pixels.max(axis=0) + 0.5])


def area(box: Array) -> float:
    """The area of a box (left, top, right, bottom); 0 if it is empty."""
    return float(np.prod(np.maximum(box[2:] - box[:2], 0)))


def shared_area(one: Array, two: Array) -> float:
    """The area of two boxes' intersection."""
    return area(np.concatenate([np.maximum(one[:2], two[:2]), np.minimum(one[2:], two[2:])]))


def overlap(one: Array, two: Array) -> float:
    """Two boxes' intersection over union."""
    shared = shared_area(one, two)
    return shared / max(area(one) + area(two) - shared, 1e-9)
