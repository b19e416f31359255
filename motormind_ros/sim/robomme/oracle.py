"""What the stand-in is told of an episode: the benchmark's subgoals, and what each frame shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Array, Pose, length, vector
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame import Frame, Intrinsics
from motormind_ros.sim.cameras import VISIBLE_PX, Box
from motormind_ros.sim.robomme.worker import Message
from motormind_ros.sim.scene import Item, Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameArchive, FrameTruth

_AWAY_M = 3.0
_CLEAR_PX = 2  # around a point that an image shows
_CAPACITY = 400  # frames; the stand-in is shown none that is older than an attempt, but the first


@dataclass(frozen=True)
class OracleSubgoal:
    """In the benchmark's words, with the bodies that it marks."""

    text: str
    about: tuple[str, ...]


def whole(body: str) -> str:
    """The object that a body is, or is a link of."""
    return body.partition("/")[0]


def phrase(body: str) -> str:
    """What the stand-in calls that object. Its number tells it from those that look the same."""
    return whole(body).replace("_", " ")


class Oracle(FrameArchive):
    """As of the latest frame."""

    def __init__(self) -> None:
        super().__init__(_CAPACITY)
        self._told: Message = {}
        self._views: dict[str, tuple[Intrinsics, Pose, NDArray[Any]]] = {}

    def note(
        self, frame: Frame, ids: NDArray[Any] | None, told: Message, rig: Rig, tcp: Pose
    ) -> None:
        """`ids` are the bodies that the pixels show, or None for a frame that is noted already."""
        self._told = told
        if ids is None:
            return
        base_in_camera = rig.camera_in_base(frame.camera, tcp).inverse()
        self._views[frame.camera] = frame.intrinsics, base_in_camera, ids
        boxes = {name: box for name in self.scene.objects if (box := self._box(name, ids))}
        truth = FrameTruth(frame.camera, boxes, frozenset(), frozenset(), {}, tool=tcp)
        self.keep(frame.rgb, lambda: truth)

    def _box(self, name: str, ids: NDArray[Any]) -> Box | None:
        shown = np.zeros(ids.shape, bool)
        for body, about in self._told["bodies"].items():
            if whole(body) == name:
                shown |= ids == about["id"]
        if np.count_nonzero(shown) < VISIBLE_PX:
            return None
        (left, right), (top, bottom) = (np.flatnonzero(shown.any(n))[[0, -1]] for n in (0, 1))
        height, width = ids.shape
        return left / width, top / height, (right + 1) / width, (bottom + 1) / height

    @property
    def scene(self) -> Scene:
        """The objects' names and phrases. Nothing can be built from it."""
        bodies = self._told["bodies"]
        items = {whole(each): Item.model_construct(phrases=(phrase(each),)) for each in bodies}
        return Scene.model_construct(version=1, objects=items)

    @property
    def subgoals(self) -> list[OracleSubgoal]:
        return [OracleSubgoal(e["text"], tuple(e["about"])) for e in self._told["subgoals"]]

    @property
    def done(self) -> int:
        """How many of those the benchmark counts as done."""
        solved = self._told["status"] == "success"
        return len(self._told["subgoals"]) if solved else int(self._told["done"])

    @property
    def held(self) -> str:
        """The body between the jaws, or nothing."""
        return next((name for name, each in self._told["bodies"].items() if each["held"]), "")

    @property
    def path(self) -> list[str]:
        """The marks that a stick must pass, from the one at which it starts."""
        return list(self._told["path"])

    @property
    def press_s(self) -> float:
        """When a timed press is due, from the episode's start."""
        return float(self._told["press_s"])

    @property
    def shuffled_s(self) -> float:
        """When the last two covers have changed places, from the episode's start."""
        return float(self._told["shuffled_s"])

    @property
    def bodies(self) -> list[str]:
        return list(self._told["bodies"])

    def position(self, body: str) -> Array:
        """Of its middle, in the base frame."""
        return vector(*self._told["bodies"][body]["at"])

    def is_there(self, body: str) -> bool:
        """The benchmark keeps what has not appeared yet far from the table."""
        return length(self.position(body)) < _AWAY_M

    def shows(self, body: str) -> bool:
        """Whether a camera sees the object, which may be given by its phrase."""
        names = {whole(each) for each in self.bodies if phrase(each) == phrase(body)}
        return any(self._box(name, ids) for name in names for *_, ids in self._views.values())

    def sighting(self, body: str, point: Array) -> tuple[str, float, float] | None:
        """A camera that shows that point of it, and where: as shares across and down."""
        for camera, (lens, base_in_camera, ids) in self._views.items():
            x, y, z = base_in_camera.apply(point)
            column, row = lens.fx * x / z + lens.cx, lens.fy * y / z + lens.cy
            left, top = round(column) - _CLEAR_PX, round(row) - _CLEAR_PX
            around = ids[max(top, 0) :, max(left, 0) :][: 2 * _CLEAR_PX + 1, : 2 * _CLEAR_PX + 1]
            inside = z > 0 and min(left, top) >= 0 and around.size == (2 * _CLEAR_PX + 1) ** 2
            if inside and (around == self._told["bodies"][body]["id"]).all():
                return camera, (column + 0.5) / lens.width, (row + 0.5) / lens.height
        return None
