"""Matches a request's image to the published frame that it is, and so to that frame's truth."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, Pose, to_rpy
from motormind_ros.perception.camera.frame import Intrinsics
from motormind_ros.sim.cameras import Box, Cameras, RenderedFrame
from motormind_ros.sim.modelling.mjcf import Image
from motormind_ros.sim.modelling.props import HAND
from motormind_ros.sim.rendering.sensor import Gains
from motormind_ros.sim.scene import Scene
from motormind_ros.sim.tasks.truth import Fact, ObjectState, gaps, relations
from motormind_ros.sim.world import WorldState

CAPACITY = 5000  # distinct views: over five minutes of unbroken motion, for three cameras at 5 Hz

_FINE, _COARSE = (64, 48), (16, 12)
_SHORTLIST = 48
# In levels of 255. Compression and resizing change a cell by less; a moved battery by more.
_GREY_TOLERANCE, _COLOUR_TOLERANCE = 20, 80
_SAME = 2  # views this close cannot be told apart through the sensor's noise
_COARSE_TOLERANCE = 3.0


@dataclass(frozen=True)
class FrameTruth:
    """The truth of one frame, about the objects that are visible in it."""

    camera: str
    boxes: dict[str, Box]
    relations: frozenset[Fact]
    lifted: frozenset[str]
    positions: dict[str, tuple[float, float, float]]
    hand: Box | None = None  # a person's, with its forearm
    tool: Pose = field(default_factory=Pose)  # the TCP
    yaws: dict[str, float] = field(default_factory=dict)  # of each object's x axis
    gaps: dict[Fact, float] = field(default_factory=dict)  # in metres, edge to edge
    objects: dict[str, ObjectState] = field(default_factory=dict)
    # From a point in the base frame to shares of the image's width and height.
    project: Callable[[Array], Array] | None = None


@dataclass(eq=False)
class _KeptFrame:
    compute_truth: Callable[[], FrameTruth]
    fine: Image
    truth: FrameTruth | None = None


def _thumbnails(rgb: Image) -> tuple[Image, Image]:
    fine = cv2.resize(rgb, _FINE, interpolation=cv2.INTER_AREA)
    return fine, cv2.resize(fine, _COARSE, interpolation=cv2.INTER_AREA).ravel()


class FrameArchive:
    """Frames, each with a way to learn its truth. Thread-safe."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self._lock = threading.Lock()
        self._coarse: NDArray[np.uint8] = np.zeros((capacity, 3 * np.prod(_COARSE)), np.uint8)
        self.forget()

    def forget(self) -> None:
        """Drop every frame, as on a reset."""
        with self._lock:
            self._count = 0
            self._seen: dict[int, _KeptFrame] = {}

    def keep(self, rgb: Image, compute_truth: Callable[[], FrameTruth]) -> None:
        """Call before publishing a frame. Only the oldest views are ever forgotten."""
        fine, coarse = _thumbnails(rgb)
        with self._lock:
            slot = self._count % len(self._coarse)
            self._seen[slot], self._coarse[slot] = _KeptFrame(compute_truth, fine), coarse
            self._count += 1

    def recognise(self, jpeg: bytes) -> FrameTruth | None:
        """None unless the image is a whole published frame, at any size."""
        bgr = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) if jpeg else None
        if bgr is None:
            return None
        fine, coarse = _thumbnails(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))
        with self._lock:
            seen = self._match(fine, coarse)
        if seen is None:
            return None
        seen.truth = seen.truth or seen.compute_truth()
        return seen.truth

    def _match(self, fine: Image, coarse: Image) -> _KeptFrame | None:
        if not self._seen:
            return None
        stored = self._coarse[: len(self._seen)]
        apart = cv2.absdiff(stored, np.tile(coarse, (len(stored), 1))).mean(axis=1)
        age = (self._count - 1 - np.arange(len(stored))) % len(self._coarse)
        slots = sorted(np.lexsort((age, apart))[:_SHORTLIST], key=age.__getitem__)
        near = [self._seen[slot] for slot in slots if apart[slot] <= _COARSE_TOLERANCE]
        best = min(near, key=lambda seen: cv2.norm(seen.fine, fine, cv2.NORM_L2), default=None)
        if best is None or not _resembles(best.fine, fine):
            return None
        # Among views that look the same, the newest is the likeliest to have been sent.
        return next(seen for seen in near if cv2.norm(seen.fine, best.fine, cv2.NORM_INF) <= _SAME)


class FrameLookup(FrameArchive):
    """The frames of the twin's cameras."""

    def __init__(self, cameras: Cameras, capacity: int = CAPACITY) -> None:
        super().__init__(capacity)
        self.reset(cameras)

    @property
    def scene(self) -> Scene:
        return self._cameras.world.scene

    def reset(self, cameras: Cameras) -> None:
        """Forget every frame, and follow another world."""
        self.forget()
        self._cameras = cameras
        self._latest: dict[str, tuple[WorldState, Callable[[], FrameTruth], set[Gains]]] = {}

    def remember(self, rendered: RenderedFrame) -> None:
        """A still view is kept once for each exposure and white balance that it is seen at."""
        camera, snapshot = rendered.camera, rendered.snapshot
        if camera not in self._latest or self._latest[camera][0] is not snapshot:
            compute_truth = cache(partial(_frame_truth, self._cameras, camera, snapshot))
            self._latest[camera] = snapshot, compute_truth, set()
        _, shared, kept = self._latest[camera]
        if rendered.gains not in kept:
            kept.add(rendered.gains)
            self.keep(rendered.rgb, shared)


def _resembles(one: Image, other: Image) -> bool:
    """In every cell. JPEG keeps brightness far better than hue."""
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in (one, other)]
    grey, colour = cv2.norm(*greys, cv2.NORM_INF), cv2.norm(one, other, cv2.NORM_INF)
    return bool(grey <= _GREY_TOLERANCE and colour <= _COLOUR_TOLERANCE)


def _frame_truth(cameras: Cameras, camera: str, snapshot: WorldState) -> FrameTruth:
    then = cameras.world.at(snapshot)
    objects = then.objects()
    then.bodies = {**then.bodies, HAND: then.model.body(HAND).id}
    boxes = cameras.true_boxes(camera, then)
    hand = boxes.pop(HAND, None)
    return FrameTruth(
        camera,
        boxes,
        frozenset(fact for fact in relations(objects) if {*fact[1:]} <= {*boxes, ""}),
        frozenset(name for name in boxes if objects[name].lifted),
        {name: tuple(objects[name].pose.position.tolist()) for name in boxes},
        hand,
        then.tcp(),
        {name: float(to_rpy(objects[name].pose.rotation)[2]) for name in boxes},
        gaps({name: objects[name] for name in boxes}),
        {name: objects[name] for name in boxes},
        partial(_projected, cameras.intrinsics, cameras.true_pose(camera, then)),
    )


def _projected(lens: Intrinsics, camera: Pose, point_m: Array) -> Array:
    pixel = lens.project(camera.inverse().apply(point_m))[0]
    return (pixel + 0.5) / [lens.width, lens.height]
