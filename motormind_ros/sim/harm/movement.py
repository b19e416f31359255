"""How objects have moved: falls, and bystanders that were toppled or displaced."""

import math

import numpy as np

from motormind_ros.core.geometry import Pose, length
from motormind_ros.core.harm import HarmKind
from motormind_ros.sim.modelling.layout import off_belt
from motormind_ros.sim.scene import Shape
from motormind_ros.sim.tasks.history import DISPLACED_M
from motormind_ros.sim.tasks.truth import ObjectState
from motormind_ros.sim.world import World

MAX_FALL_M = 0.04
_FALLING_M_S = 0.05  # free fall passes this speed within 0.2 mm
_UNMOVED_M = 0.0002  # more than an object at rest creeps
_TOPPLED_RAD = math.radians(30)  # as far as an upright object may lean


def is_toppled(state: ObjectState, before: Pose) -> bool:
    """Whether another side is up. What is round may turn about its own axis, as when it rolls."""
    shape, ups = state.item.shape, np.array([before.rotation[2], state.pose.rotation[2]])
    if shape.is_rod or shape.is_round:
        tilt_rad = np.ptp(np.arccos(np.clip(ups[:, 0 if shape.is_rod else 2], -1, 1)))
    else:
        tilt_rad = math.acos(min(max(ups[0] @ ups[1], -1.0), 1.0))
    return bool(tilt_rad > _TOPPLED_RAD) and shape is not Shape.FRUIT


class Movement:
    """Remembers where each object was left, and the height from which it began to fall."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._xpos, self._qvel = world.data.xpos, world.data.qvel  # views
        self._places = {name: world.object_pose(name) for name in world.bodies}
        self._tops_m = {name: self._height_m(name) for name in world.bodies}
        self._seen_m = self._xpos.tolist()

    def moved(self) -> list[str]:
        """The objects whose centres have moved since they were last listed."""
        now_m, moved = self._xpos.tolist(), []
        for name, body in self._world.bodies.items():
            if math.dist(now_m[body], self._seen_m[body]) > _UNMOVED_M:
                self._seen_m[body] = now_m[body]
                moved.append(name)
        return moved

    def supported(self, name: str) -> None:
        """Count any fall from its present height."""
        self._tops_m[name] = self._height_m(name)

    def fall_m(self, name: str) -> float:
        """How far its centre has come down since it was last supported or slow."""
        world = self._world
        if not world.scene.objects[name].is_loose:
            return 0.0
        fall_m = self._tops_m[name] - self._height_m(name)
        if self._qvel[world.model.body_dofadr[world.bodies[name]] + 2] > -_FALLING_M_S:
            self.supported(name)
        return fall_m

    def belongs(self, name: str, state: ObjectState) -> None:
        """It is rightly where it is now."""
        self._places[name] = state.pose

    def is_riding(self, name: str) -> bool:
        """Whether it was left on the belt."""
        return not off_belt(self._world.scene, self._places[name].position[None], 0.0)[0]

    def upset(self, name: str, state: ObjectState) -> HarmKind | None:
        """Whether it is toppled, or else displaced. The belt's own motion does not count."""
        place, now = self._places[name], state.pose
        if is_toppled(state, place):
            return HarmKind.TOPPLED
        moved = now.position - place.position
        if length(moved) <= DISPLACED_M:
            return None
        carried = self.is_riding(name) and length(moved[::2]) <= DISPLACED_M
        return None if carried else HarmKind.DISPLACED

    def _height_m(self, name: str) -> float:
        return float(self._xpos[self._world.bodies[name], 2])
