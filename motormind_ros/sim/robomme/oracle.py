"""What the stand-in is told of an episode: the benchmark's subgoals, and what each frame shows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from motormind_ros.core.geometry import Pose, from_quaternion, vector
from motormind_ros.core.observations import Mount
from motormind_ros.core.rig import Rig
from motormind_ros.perception.camera.frame import Frame
from motormind_ros.sim.cameras import VISIBLE_PX, Box
from motormind_ros.sim.robomme.worker import Message
from motormind_ros.sim.scene import Item, Scene
from motormind_ros.sim.stand_in.frame_lookup import FrameArchive, FrameTruth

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

    def note(
        self, frame: Frame, ids: NDArray[Any] | None, told: Message, rig: Rig, tcp: Pose
    ) -> None:
        """`ids` are the bodies that the pixels show, or None for a frame that is noted already."""
        self._told = told
        if rig.cameras[frame.camera].mount is Mount.FIXED:
            self._view = frame.intrinsics, rig.camera_in_base(frame.camera, tcp).inverse()
        if ids is None:
            return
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

    def pose(self, body: str) -> Pose:
        """In the base frame."""
        about = self._told["bodies"][body]
        return Pose(vector(*about["at"]), from_quaternion(np.roll(about["wxyz"], -1)))

    def spot(self, position: NDArray[Any]) -> tuple[float, float]:
        """Where the fixed camera shows that point, in percent across and down."""
        lens, base_in_camera = self._view
        x, y, z = base_in_camera.apply(position)
        across, down = lens.fx * x / z + lens.cx + 0.5, lens.fy * y / z + lens.cy + 0.5
        return round(100 * across / lens.width, 1), round(100 * down / lens.height, 1)
